# The linkages, as the updates of Lance and Williams (1967).
#
# Ward, centroid and median work on squared distances; the rest on the distances themselves.

cdef enum Linkage:
    SINGLE = 0
    COMPLETE = 1
    AVERAGE = 2
    WEIGHTED = 3
    WARD = 4
    CENTROID = 5
    MEDIAN = 6

# The union of the cluster that holds row `left` and the one that holds row `right`.
cdef struct Merge:
    Py_ssize_t left, right
    double height

# Clusters a and b, about to merge.
cdef struct Union:
    Linkage linkage
    double distance
    double size_a, size_b
    double share_a, share_b     # of each in the union's mean; they add up to 1


cdef inline bint on_squares(Linkage linkage) noexcept nogil:
    return linkage >= WARD


cdef inline bint is_reducible(Linkage linkage) noexcept nogil:
    """Whether a union of mutual nearest neighbours is never nearer to a third than both were."""
    return linkage <= WARD


cdef inline Union union_of(
    Linkage linkage, double distance, double size_a, double size_b
) noexcept nogil:
    if linkage == WEIGHTED or linkage == MEDIAN:
        return Union(linkage, distance, size_a, size_b, 0.5, 0.5)
    return Union(
        linkage, distance, size_a, size_b, size_a / (size_a + size_b), size_b / (size_a + size_b)
    )


cdef inline double to_union(Union ab, double to_a, double to_b, double size) noexcept nogil:
    """The distance to the union from a cluster of `size` rows. It rises with `to_a` and `to_b`."""
    if ab.linkage == SINGLE:
        return min(to_a, to_b)
    if ab.linkage == COMPLETE:
        return max(to_a, to_b)
    if ab.linkage == WARD:
        return (
            (ab.size_a + size) * to_a + (ab.size_b + size) * to_b - size * ab.distance
        ) / (ab.size_a + ab.size_b + size)
    if on_squares(ab.linkage):
        return ab.share_a * to_a + ab.share_b * to_b - ab.share_a * ab.share_b * ab.distance
    return ab.share_a * to_a + ab.share_b * to_b
