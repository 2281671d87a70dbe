from cyclust._core.kernels.linkages cimport Merge
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run, stopped

# How a list of merges is to be read.
cdef enum MergeOrder:
    AS_LISTED = 0       # the order is final, and heights may fall (centroid, median)
    CHILDREN_FIRST = 1  # each merge follows those that made its sides; to be sorted by height
    SPANNING_EDGES = 2  # the edges of a spanning tree in any order; to be sorted by height

# Write the n - 1 merges of n rows as SciPy's (n - 1) x 4 matrix: the lower node, the higher node,
# the height and the size, where node n + i is made by line i. Sorting is stable. Under
# CHILDREN_FIRST a merge that rounding left below one of its sides is raised to that height, in
# `merges` too. No height may be negative or NaN.
cdef Status write_linkage(
    Merge* merges, Py_ssize_t n, MergeOrder listed, double* linkage, Run* run
) noexcept nogil


cdef inline bint stopped_at(Run* run, Py_ssize_t step) noexcept nogil:
    """`stopped`, for a loop of very many small steps."""
    return step & 0xFFFF == 0xFFFF and stopped(run)
