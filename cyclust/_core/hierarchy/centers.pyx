"""The space of centres: one vector stands for each cluster, in O(nd) memory.

Centroid and median linkage are the squared distance s between two centres. Ward's is
2 s / (1 / size + 1 / size'). The mean squared distance between the rows of two clusters is s plus
their spreads, the mean squared distances to their own centres; and 1 - r is half a squared distance
between normalised rows. So average and weighted linkage fit too, under those metrics.
"""

from libc.math cimport fabs
from libc.stdint cimport int32_t

from cyclust._core.hierarchy.clusters cimport Space, pool_lists
from cyclust._core.hierarchy.kdtree cimport open_kdtree, search_kdtree, update_kdtree
from cyclust._core.hierarchy.screen cimport open_screen, search_screen, update_screen
from cyclust._core.kernels.boxes cimport MOST_COLUMNS
from cyclust._core.kernels.linkages cimport WARD, Union, on_squares
from cyclust._core.rows.reading cimport exact, rows_per_read
from cyclust._core.runtime.matrix cimport SQUARED_EUCLIDEAN, has_centers, is_spherical
from cyclust._core.runtime.memory cimport take, take_doubles
from cyclust._core.runtime.sizes cimport ceil_div
from cyclust._core.runtime.status cimport NO_MEMORY, OK
from cyclust._core.runtime.threads cimport Run, parallel_for, stopped

cdef enum:
    READS_PER_TASK = 32

cdef struct Copy:
    const Matrix* X
    Points points
    const double* shift
    double divisor


cdef bint are_points(const Matrix* X) noexcept nogil:
    return not X.incomplete and (has_centers(X.metric) or X.metric == SQUARED_EUCLIDEAN)


cdef bint suits_kdtree(const Matrix* X) noexcept nogil:
    return X.d <= 4 or (X.d <= MOST_COLUMNS and X.n >= 128 << X.d)


cdef inline double between(const Points* points, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    cdef double square
    exact.squared_distances(
        points.cells + a * points.d, points.cells + b * points.d, 1, points.d, &square
    )
    return square


cdef double distance(void* state, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    cdef const Points* points = &(<Centers*>state).points
    return (between(points, a, b) + (points.spreads[a] + points.spreads[b])) / (
        points.divisors[a] + points.divisors[b]
    )


cdef void unite(void* state, Py_ssize_t a, Py_ssize_t b, Union ab) noexcept nogil:
    cdef Centers* centers = <Centers*>state
    cdef Points points = centers.points
    cdef double* center = points.cells + a * points.d
    cdef const double* other = points.cells + b * points.d
    cdef Py_ssize_t j
    if ab.linkage == WARD:
        points.divisors[a] = centers.divisor / (ab.size_a + ab.size_b)
    elif not on_squares(ab.linkage):
        points.spreads[a] = (
            ab.share_a * points.spreads[a] + ab.share_b * points.spreads[b]
            + ab.share_a * ab.share_b * between(&points, a, b)
        )
    for j in range(points.d):
        center[j] += ab.share_b * (other[j] - center[j])
    if centers.boxed:
        update_kdtree(&centers.tree, a, b)
    else:
        update_screen(&centers.screen, a, b)
    pool_lists(centers.clusters, a, b, ab)


cdef Status search(void* state, const int32_t* queries, Py_ssize_t count) noexcept nogil:
    cdef Centers* centers = <Centers*>state
    if centers.boxed:
        return search_kdtree(&centers.tree, queries, count)
    return search_screen(&centers.screen, queries, count)


cdef void find_shift(const Matrix* X, double* shift, double* buffer, Run* run) noexcept nogil:
    """The origin, in the columns that lie so near it that subtracting it is exact (Sterbenz).

    Their means then keep the digits that a large offset would take.
    """
    cdef Py_ssize_t i, j
    cdef const double* row
    cdef bint some
    for j in range(X.d):
        shift[j] = X.origin[j]
    for i in range(X.n):
        row, some = exact.read(X, i, 1, buffer), False
        for j in range(X.d):
            shift[j] = shift[j] if 2 * fabs(row[j] - shift[j]) <= fabs(shift[j]) else 0.0
            some |= shift[j] != 0
        if not some or (i % 256 == 255 and stopped(run)):
            return


cdef void copy_task(void* job, Py_ssize_t index, int thread) noexcept nogil:
    cdef Copy* copy = <Copy*>job
    cdef Py_ssize_t d = copy.X.d, step = rows_per_read(copy.X) * READS_PER_TASK, i, j
    cdef Py_ssize_t first = index * step, count = min(step, copy.X.n - first)
    cdef double* cells = copy.points.cells + first * d
    cdef const double* rows = exact.read(copy.X, first, count, cells)
    for i in range(count):
        for j in range(d):
            cells[i * d + j] = rows[i * d + j] - copy.shift[j]
        copy.points.spreads[first + i], copy.points.divisors[first + i] = 0, copy.divisor


cdef Status open_centers(
    Centers* centers, Clusters* clusters, const Matrix* X, Scratch* keep
) noexcept nogil:
    cdef Py_ssize_t n = X.n, d = X.d, j
    cdef double* shift = take_doubles(keep, d)
    cdef double* origin = take_doubles(keep, d)
    centers.clusters, centers.boxed = clusters, suits_kdtree(X)
    centers.divisor = 1.0 if is_spherical(X.metric) else 0.5
    centers.points = Points(
        <double*>take(keep, n, d * sizeof(double)), take_doubles(keep, n), take_doubles(keep, n), d
    )
    clusters.space = Space(centers, distance, unite, search)
    if keep.failed:
        return NO_MEMORY
    find_shift(X, shift, origin, keep.run)
    for j in range(d):
        origin[j] = X.origin[j] - shift[j]
    cdef Copy copy = Copy(X, centers.points, shift, centers.divisor)
    cdef Status status = parallel_for(
        keep.run, copy_task, &copy, ceil_div(n, rows_per_read(X) * READS_PER_TASK), 2.0 * n * d
    )
    if status != OK:
        return status
    if centers.boxed:
        return open_kdtree(&centers.tree, clusters, &centers.points, keep)
    return open_screen(&centers.screen, clusters, centers.points, origin, keep)
