from cyclust._core.runtime.matrix cimport CONDENSED, Matrix, cell, cell_at
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# Check given distances, set `incomplete`, and find the largest.
cdef Status check_distances(Matrix* X, Run* run) noexcept nogil


cdef inline Py_ssize_t condensed_index(Py_ssize_t n, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
    """Where the pair i < j stands in the upper triangle, read row by row."""
    return i * (2 * n - i - 3) // 2 + j - 1


cdef inline double given_distance(const Matrix* X, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
    """One distance in working units. Negatives, which can only be rounding, count as zero."""
    cdef double distance
    if i == j:
        return 0
    if X.metric == CONDENSED:
        distance = cell_at(X, condensed_index(X.n, min(i, j), max(i, j)) * X.column_stride)
    else:
        distance = cell(X, i, j)
    return 0 if distance < 0 else distance * X.scale
