"""Wide rows in a basis of their own span, which has no more columns than there are rows.

The distances give the rows' inner products (Young and Householder 1938), whose Cholesky factor has
rows with the same inner products. A little on the diagonal lets rows depend on each other. Cost:
n^2 d / 2 products and n^3 / 6.
"""

from libc.math cimport INFINITY

from cyclust._core.linalg.cholesky cimport cholesky
from cyclust._core.rows.packing cimport Packed
from cyclust._core.rows.pairs cimport open_pairs
from cyclust._core.rows.survey cimport survey
from cyclust._core.rows.sweeps cimport Strip, sweep_pairs
from cyclust._core.runtime.matrix cimport COSINE, EUCLIDEAN, dense_matrix, is_spherical
from cyclust._core.runtime.memory cimport new_scratch, release, take_doubles
from cyclust._core.runtime.status cimport DEGENERATE, NO_MEMORY, OK
from cyclust._core.runtime.threads cimport Run, serial_run

# Shares of the largest squared distance or length: what is added to the diagonal, and the least
# squared distance of two distinct rows.
cdef double RIDGE = 1e-11, LEAST_SQUARE = 1e-6


cdef void store_squares(void* data, const Strip* strip, int thread) noexcept nogil:
    """Into the lower triangle of a matrix that has the rows' metric."""
    cdef const Matrix* span = <Matrix*>data
    cdef Py_ssize_t i, j, a, b
    cdef double distance
    for i in range(strip.others_count):
        for j in range(strip.tile_count):
            a, b = strip.others_first + i, strip.tile_first + j
            distance = strip.distances[i * strip.width + j] if a != b else 0.0
            if strip.mirrored or a >= b:
                (<double*>span.cells)[max(a, b) * span.n + min(a, b)] = distance * (
                    2.0 if is_spherical(span.metric) else distance
                )


cdef Status measure_squares(const Matrix* X, Matrix* span, Run* run) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef Packed packed
    cdef Status status = open_pairs(&packed, X, NULL, X.n, &scratch)
    cdef Run silent = serial_run(run)   # the sweep's progress is not the fit's
    silent.n_threads = run.n_threads
    if status == OK:
        status = sweep_pairs(&packed, store_squares, span, &silent)
    return release(&scratch, status)


cdef Status to_products(double* matrix, Py_ssize_t n, bint spherical) noexcept nogil:
    """Squared distances become inner products, about zero on the sphere and else the first row."""
    cdef double largest = spherical, least = INFINITY, square
    cdef Py_ssize_t i, j
    for i in range(n - 1, -1, -1):
        for j in range(i, -1, -1):
            square = matrix[i * n + j]
            largest, least = max(largest, square), min(least, square if square else INFINITY)
            matrix[i * n + j] = (
                (2.0 if spherical else matrix[i * n] + matrix[j * n]) - square
            ) / 2
    for i in range(n):
        matrix[i * n + i] += RIDGE * largest
    return OK if LEAST_SQUARE * largest <= least < INFINITY else DEGENERATE


cdef Status span_rows(const Matrix* X, Matrix* span, Scratch* keep) noexcept nogil:
    cdef bint spherical = is_spherical(X.metric)
    cdef double* cells = take_doubles(keep, X.n * X.n)
    span[0] = dense_matrix(cells, False, X.n, X.n, COSINE if spherical else EUCLIDEAN)
    span.weights = X.weights
    cdef Status status = NO_MEMORY if keep.failed else measure_squares(X, span, keep.run)
    if status == OK:
        status = to_products(cells, X.n, spherical)
    if status == OK:
        status = cholesky(cells, X.n, keep.run)
    return survey(span, keep) if status == OK else status
