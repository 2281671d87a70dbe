"""Agglomerative clustering: choose a space for the clusters, and an order for the merges.

The *space* knows the distances: `centers` where one vector can stand for a cluster, `edges` for
single rows in any metric, and otherwise `triangle`, a matrix, which `twins` or `members` first
shrinks. The *order* is `chains` for reducible linkages, `closest` for centroid and median, and
`spanning` for single linkage without a matrix. A few rows skip all this for one kernel, `merging`.
Every merge is of a closest pair, up to float64 rounding.
"""

from libc.math cimport INFINITY, sqrt

from cyclust._core.hierarchy.centers cimport Centers, are_points, open_centers, suits_kdtree
from cyclust._core.hierarchy.chains cimport follow_chains
from cyclust._core.hierarchy.closest cimport merge_closest
from cyclust._core.hierarchy.clusters cimport Clusters, open_clusters
from cyclust._core.hierarchy.dendrogram cimport (
    AS_LISTED, CHILDREN_FIRST, SPANNING_EDGES, Merge, MergeOrder, write_linkage,
)
from cyclust._core.hierarchy.edges cimport Edges, open_edges
from cyclust._core.hierarchy.members cimport merge_early
from cyclust._core.hierarchy.pooling cimport Members, list_rows, take_members
from cyclust._core.hierarchy.spanning cimport span
from cyclust._core.hierarchy.square cimport fill_square, largest_square, square_stride, take_square
from cyclust._core.hierarchy.triangle cimport Triangle, open_triangle, row_start
from cyclust._core.hierarchy.twins cimport merge_twins
from cyclust._core.kernels.linkages cimport (
    AVERAGE, COMPLETE, MEDIAN, SINGLE, WEIGHTED, is_reducible, on_squares,
)
from cyclust._core.kernels.merging cimport SPARE_ROWS, MergingKernels
from cyclust._core.kernels.shortlists cimport MOST_NEIGHBORS
from cyclust._core.rows.packing cimport Packed
from cyclust._core.rows.pairs cimport from_working_distance, open_pairs
from cyclust._core.runtime.cpu cimport F64, load_kernels
from cyclust._core.runtime.matrix cimport (
    EUCLIDEAN, SQUARED_EUCLIDEAN, has_centers, is_given, is_spherical,
)
from cyclust._core.runtime.memory cimport Scratch, new_scratch, release, take, take_doubles
from cyclust._core.runtime.sizes cimport clamp
from cyclust._core.runtime.status cimport BAD_ARGUMENT, INFINITE_CELL, NO_MEMORY, OK

cdef enum:
    MOST_ROWS = 1 << 30

cdef const MergingKernels* kernels = <const MergingKernels*>load_kernels("merging", F64)


cdef inline bint is_wide(const Matrix* X) noexcept nogil:
    """Whether a matrix takes no more room than a copy of the rows."""
    return not is_given(X.metric) and X.n <= 2 * X.d


cdef bint rows_suffice(const Matrix* X, Linkage linkage) noexcept nogil:
    if linkage == SINGLE:
        return True
    if linkage == COMPLETE or not are_points(X):
        return False
    return X.metric != EUCLIDEAN or on_squares(linkage)


cdef inline bint repays_early_merges(const Matrix* X) noexcept nogil:
    """Their searches cost more than filling the matrix does, but less than using a large one."""
    return are_points(X) and X.d <= 128


cdef bint are_few(const Matrix* X, Linkage linkage) noexcept nogil:
    """Whether a square matrix beats the space that these rows would otherwise get."""
    cdef bint boxed = are_points(X) and suits_kdtree(X)
    cdef Py_ssize_t most = largest_square()
    if linkage == SINGLE:
        most = 500 if boxed else 1100 if are_points(X) else 2000
    elif rows_suffice(X, linkage):
        most = 700 if boxed else min(1400 + 25 * X.d, 4000)
    elif repays_early_merges(X):
        most = 3000 if boxed else 4000 + 100 * X.d
    return X.n <= min(most, largest_square())


cdef bint needs_matrix(const Matrix* X, Linkage linkage) noexcept nogil:
    return is_wide(X) or are_few(X, linkage) or not rows_suffice(X, linkage)


cdef Status merge_all(Clusters* clusters) noexcept nogil:
    if is_reducible(clusters.linkage):
        return follow_chains(clusters)
    return merge_closest(clusters)


cdef Status by_rows(const Matrix* X, Linkage linkage, Merge* merges, Run* run) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef Clusters clusters
    cdef Centers centers
    cdef Edges edges
    cdef Py_ssize_t room = 4 if are_points(X) and suits_kdtree(X) else 8
    cdef Status status = open_clusters(&clusters, linkage, X.n, room, merges, &scratch)
    if status == OK and are_points(X):
        status = open_centers(&centers, &clusters, X, &scratch)
    elif status == OK:
        status = open_edges(&edges, &clusters, X, &scratch)
    if status == OK:
        status = span(&clusters) if linkage == SINGLE else merge_all(&clusters)
    return release(&scratch, status)


cdef Status by_square(const Matrix* X, Linkage linkage, Merge* merges, Run* run) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef Py_ssize_t stride = square_stride(X.n)
    cdef double* cells = take_square(&scratch, X.n)
    cdef double* spare = take_doubles(&scratch, SPARE_ROWS * stride)
    cdef bint unsquared = on_squares(linkage) and is_given(X.metric)
    cdef Packed rows
    cdef Status status = NO_MEMORY if scratch.failed else open_pairs(&rows, X, NULL, X.n, &scratch)
    if status == OK:
        status = fill_square(&rows, cells, True, run)
    if status == OK:
        status = kernels.merge_square(linkage, unsquared, cells, X.n, stride, spare, merges, run)
    return release(&scratch, status)


cdef Status by_matrix(const Matrix* X, Linkage linkage, Merge* merges, Run* run) noexcept nogil:
    """Room for all the distances is claimed first, so that a refusal comes at once. Only the part
    that is filled is ever backed by memory."""
    if are_few(X, linkage):
        return by_square(X, linkage, merges, run)
    cdef Scratch scratch = new_scratch(run)
    cdef double* cells = take_doubles(&scratch, row_start(X.n))
    cdef Members members = take_members(&scratch, X.n)
    cdef bint early = repays_early_merges(X)
    cdef Clusters clusters
    cdef Triangle triangle
    cdef Py_ssize_t room = MOST_NEIGHBORS if early else clamp(X.n // 256, 2, 16)
    cdef Status status = open_clusters(&clusters, linkage, X.n, room, merges, &scratch)
    if status == OK:
        list_rows(&members, X.n)
    if status == OK and are_points(X) and not on_squares(linkage):
        status = merge_twins(&clusters, X, &members)
    if status == OK and early and members.count == X.n:
        status = merge_early(&clusters, X, &members)
    if status == OK:
        status = open_triangle(&triangle, &clusters, X, &members, cells, &scratch)
    return release(&scratch, merge_all(&clusters) if status == OK else status)


cdef inline Matrix without_roots(Matrix X, Linkage linkage) noexcept nogil:
    """Only a mean of Euclidean distances needs their roots before the end."""
    if X.metric == EUCLIDEAN and linkage != AVERAGE and linkage != WEIGHTED:
        X.metric = SQUARED_EUCLIDEAN
    return X


cdef Status restore_heights(const Matrix* X, Linkage linkage, Merge* merges) noexcept nogil:
    cdef bint squared = on_squares(linkage) or without_roots(X[0], linkage).metric != X.metric
    cdef double height, factor = 2 if is_spherical(X.metric) else 1     # 1 - r is half a square
    cdef Py_ssize_t i
    for i in range(X.n - 1):
        height = sqrt(factor * merges[i].height) if squared else merges[i].height
        merges[i].height = from_working_distance(X, height)
        if merges[i].height == INFINITY:
            return INFINITE_CELL
    return OK


cdef Status agglomerative(const Matrix* X, Linkage linkage, double* tree, Run* run) noexcept nogil:
    if not (SINGLE <= linkage <= MEDIAN and 1 <= X.n <= MOST_ROWS):
        return BAD_ARGUMENT
    if on_squares(linkage) and not (has_centers(X.metric) or is_given(X.metric)):
        return BAD_ARGUMENT
    cdef Scratch scratch = new_scratch(run)
    cdef Merge* merges = <Merge*>take(&scratch, X.n, sizeof(Merge))
    cdef Matrix rows = without_roots(X[0], linkage)
    cdef bint stored = needs_matrix(X, linkage)
    cdef MergeOrder listed = CHILDREN_FIRST if is_reducible(linkage) else AS_LISTED
    if scratch.failed:
        return release(&scratch, NO_MEMORY)
    if linkage == SINGLE and (are_few(X, linkage) or not stored):
        listed = SPANNING_EDGES
    run.done, run.total = 0, X.n - 1
    cdef Status status = (by_matrix if stored else by_rows)(&rows, linkage, merges, run)
    if status == OK:
        status = restore_heights(X, linkage, merges)
    if status == OK:
        status = write_linkage(merges, X.n, listed, tree, run)
    run.done = run.total = X.n - 1
    return release(&scratch, status)
