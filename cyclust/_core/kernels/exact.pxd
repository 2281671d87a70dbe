from cyclust._core.runtime.matrix cimport Matrix, is_spherical

# What `scan` found in some cells.
cdef struct Scan:
    double peak                 # the largest magnitude
    bint incomplete

cdef struct ExactKernels:
    # `count` working rows, row-major: in `buffer`, or in place if they need no change.
    const double* (*read)(
        const Matrix* X, Py_ssize_t first, Py_ssize_t count, double* buffer
    ) noexcept nogil
    # Scale to length 1 over the observed cells, after centring if asked. False if it is flat.
    bint (*normalize)(double* row, Py_ssize_t d, bint center) noexcept nogil
    # Twice each cell's mean rank among the observed ones. False, with nothing done, if the row is
    # so wide that sorting it is faster.
    bint (*rank)(const double* row, Py_ssize_t d, float* out) noexcept nogil
    Scan (*scan)(const double* cells, Py_ssize_t count) noexcept nogil
    # Squared distances from a row to `k` vectors, over the cells that both have.
    void (*squared_distances)(
        const double* row, const double* others, Py_ssize_t k, Py_ssize_t d, double* out
    ) noexcept nogil


cdef inline bint is_plain_single(const Matrix* X) noexcept nogil:
    """Whether the working rows are float32 cells as they lie."""
    return X.single and X.column_stride == 1 and X.scale == 1 and not is_spherical(X.metric)
