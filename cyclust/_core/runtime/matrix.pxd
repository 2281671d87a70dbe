# The rows to be clustered, as every algorithm sees them.
#
# The cells stay where the caller has them, in float32 or float64 and with any strides. Algorithms
# read them as float64 *working rows*: cells times `scale`, or under a spherical metric each row
# normalised to length 1 over its observed cells. Centres and distances inside the core are in the
# same working units. NaN marks a missing cell.

from libc.math cimport INFINITY


cdef enum Metric:
    EUCLIDEAN = 0
    MANHATTAN = 1
    CHEBYSHEV = 2
    COSINE = 3
    CORRELATION = 4
    ABSOLUTE_CORRELATION = 5
    SPEARMAN = 6
    PRECOMPUTED = 7             # the cells are an n x n matrix of distances
    CONDENSED = 8               # the cells are its upper triangle, `column_stride` apart
    SQUARED_EUCLIDEAN = 9

# Cells as a caller keeps them.
ctypedef fused stored:
    float
    double

cdef struct Matrix:
    const void* cells
    bint single                 # float32 cells
    Py_ssize_t n, d
    Py_ssize_t row_stride, column_stride    # in cells
    const double* weights       # one per row, or NULL
    Metric metric
    # Filled in by `survey`:
    bint incomplete             # some cell is missing
    double peak                 # the largest magnitude of a cell
    double scale                # a power of two that keeps squares in range; 1 for usual data
    const double* origin        # a point amid the working rows, from which sums are taken
    const double* working       # a row-major copy of the working rows, or NULL; see `keep_working`


cdef inline Matrix dense_matrix(
    const void* cells, bint single, Py_ssize_t n, Py_ssize_t d, Metric metric
) noexcept nogil:
    """Row-major cells, not yet surveyed."""
    return Matrix(cells, single, n, d, d, 1, NULL, metric, False, INFINITY, 1.0, NULL, NULL)


cdef inline Matrix row_range(const Matrix* X, Py_ssize_t first, Py_ssize_t count) noexcept nogil:
    """Some consecutive rows, in the working units of the whole."""
    cdef Matrix part = X[0]
    part.cells = <const char*>X.cells + first * X.row_stride * (4 if X.single else 8)
    part.n = count
    if X.weights:
        part.weights = X.weights + first
    if X.working:
        part.working = X.working + first * X.d
    return part


cdef inline bint is_spherical(Metric metric) noexcept nogil:
    return COSINE <= metric <= SPEARMAN


cdef inline bint has_centers(Metric metric) noexcept nogil:
    """Whether the metric is Euclidean distance between working rows, or a function of it."""
    return metric in (EUCLIDEAN, COSINE, CORRELATION, SPEARMAN)


cdef inline bint is_given(Metric metric) noexcept nogil:
    return metric == PRECOMPUTED or metric == CONDENSED


cdef inline double cell_at(const Matrix* X, Py_ssize_t offset) noexcept nogil:
    if X.single:
        return (<const float*>X.cells)[offset]
    return (<const double*>X.cells)[offset]


cdef inline double cell(const Matrix* X, Py_ssize_t row, Py_ssize_t column) noexcept nogil:
    """A cell in the caller's units."""
    return cell_at(X, row * X.row_stride + column * X.column_stride)


cdef inline double weight_of(const Matrix* X, Py_ssize_t row) noexcept nogil:
    return X.weights[row] if X.weights else 1.0
