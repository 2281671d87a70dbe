from libc.stdint cimport int32_t

from cyclust._core.runtime.matrix cimport Matrix

# What `scan` found in some cells.
cdef struct Scan:
    double peak                 # the largest magnitude
    bint incomplete

# One cluster's errors, over its rows of positive weight.
cdef struct Errors:
    double weight
    double squares              # weighted sum of squared distances to the centre
    double distances            # weighted sum of distances, each rescaled for its missing cells
    double first_row            # infinity if there is none
    double farthest, farthest_row   # the largest squared distance, and the first row to have it

cdef struct ExactKernels:
    # `count` working rows, row-major: in `buffer`, or in place if they need no change.
    const double* (*read)(
        const Matrix* X, Py_ssize_t first, Py_ssize_t count, double* buffer
    ) noexcept nogil
    # Scale to length 1 over the observed cells, after centring if asked. False if it is flat.
    bint (*normalize)(double* row, Py_ssize_t d, bint center) noexcept nogil
    Scan (*scan)(const double* cells, Py_ssize_t count) noexcept nogil
    # Squared distances from a row to `k` vectors, over the cells that both have.
    void (*squared_distances)(
        const double* row, const double* others, Py_ssize_t k, Py_ssize_t d, double* out
    ) noexcept nogil
    # Add rows first..first+count, times `sign`, to the records of their clusters.
    void (*add_rows)(
        const Matrix* X, Py_ssize_t first, Py_ssize_t count, const double* rows,
        const int32_t* labels, double sign, double* records,
    ) noexcept nogil
    # Add the same rows to their clusters' errors. `each`, unless NULL, gets every squared distance.
    void (*add_errors)(
        const Matrix* X, Py_ssize_t first, Py_ssize_t count, const double* rows,
        const int32_t* labels, const double* centers, Errors* errors, double* each,
    ) noexcept nogil

# A cluster's record: its weight, its number of rows of positive weight, the weighted sum of
# (row - origin) in each column and, for incomplete data, the weight observed in each column.
cdef enum:
    WEIGHT = 0
    COUNT = 1
    SUMS = 2


cdef inline Py_ssize_t record_size(const Matrix* X) noexcept nogil:
    return SUMS + (2 * X.d if X.incomplete else X.d)


cdef inline double column_weight(
    const Matrix* X, const double* record, Py_ssize_t j
) noexcept nogil:
    return record[SUMS + X.d + j] if X.incomplete else record[WEIGHT]
