from libc.stdint cimport int32_t

from cyclust._core.runtime.matrix cimport Matrix, is_spherical
from cyclust._core.runtime.sizes cimport round_up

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
    # Add rows first..first+count, times `sign`, to their clusters' records, `record_stride` apart.
    void (*add_rows)(
        const Matrix* X, Py_ssize_t first, Py_ssize_t count, const double* rows,
        const int32_t* labels, double sign, double* records,
    ) noexcept nogil
    # The same with a sign of 1 and no need to read the rows, where `adds_in_place`.
    void (*add_singles)(
        const Matrix* X, Py_ssize_t first, Py_ssize_t count, const int32_t* labels, double* records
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
    PADDED_COLUMNS = 4          # from here on, rows are added as whole vectors


cdef inline Py_ssize_t record_size(const Matrix* X) noexcept nogil:
    return SUMS + (2 * X.d if X.incomplete else X.d)


cdef inline bint is_padded(const Matrix* X) noexcept nogil:
    """Whether each record's sums take whole cache lines while they are being filled."""
    return not X.incomplete and X.d >= PADDED_COLUMNS


cdef inline Py_ssize_t record_stride(const Matrix* X) noexcept nogil:
    return round_up(X.d, 8) + 8 if is_padded(X) else record_size(X)


cdef inline bint adds_in_place(const Matrix* X, Py_ssize_t stop) noexcept nogil:
    """For rows up to `stop`. Their last vectors run into the next row, so there must be one."""
    return is_padded(X) and is_plain_single(X) and X.row_stride == X.d and stop < X.n


cdef inline bint is_plain_single(const Matrix* X) noexcept nogil:
    """Whether the working rows are float32 cells as they lie."""
    return X.single and X.column_stride == 1 and X.scale == 1 and not is_spherical(X.metric)


cdef inline double column_weight(
    const Matrix* X, const double* record, Py_ssize_t j
) noexcept nogil:
    return record[SUMS + X.d + j] if X.incomplete else record[WEIGHT]
