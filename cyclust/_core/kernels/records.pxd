from libc.stdint cimport int32_t

from cyclust._core.kernels.exact cimport is_plain_single
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.sizes cimport round_up

# A cluster's record: its weight, its number of rows of positive weight, the weighted sum of
# (row - origin) in each column and, for incomplete data, the weight observed in each column.
cdef enum:
    WEIGHT = 0
    COUNT = 1
    SUMS = 2
    PADDED_COLUMNS = 4          # from here on, rows are added as whole vectors

# One cluster's errors, over its rows of positive weight.
cdef struct Errors:
    double weight
    double squares              # weighted sum of squared distances to the centre
    double distances            # weighted sum of distances, each rescaled for its missing cells
    double first_row            # infinity if there is none
    double farthest, farthest_row   # the largest squared distance, and the first row to have it

# Where labelled rows are added.
cdef struct Ledger:
    const int32_t* labels       # of all rows
    double* records             # `record_stride` apart; or NULL
    const double* centers       # NULL for no errors
    Errors* errors
    double* each                # unless NULL, gets every row's squared distance

cdef struct RecordKernels:
    # Add the working `rows` first..first+count. They may be NULL where `adds_in_place`.
    void (*add)(
        const Matrix* X, Py_ssize_t first, Py_ssize_t count, const double* rows,
        const Ledger* ledger,
    ) noexcept nogil
    # Take row i out of one record and add it to another. Either may be NULL, and so may the row.
    void (*move)(
        const Matrix* X, Py_ssize_t i, const double* row, double* source, double* target
    ) noexcept nogil


cdef inline Py_ssize_t record_size(const Matrix* X) noexcept nogil:
    return SUMS + (2 * X.d if X.incomplete else X.d)


cdef inline Py_ssize_t record_stride(const Matrix* X) noexcept nogil:
    """While being filled, the sums of all but the narrowest rows take whole cache lines."""
    if X.d < PADDED_COLUMNS:
        return record_size(X)
    return round_up(record_size(X) - SUMS, 8) + 8


cdef inline bint adds_in_place(const Matrix* X, Py_ssize_t stop) noexcept nogil:
    """For rows up to `stop`. Their last vectors run into the next row, so there must be one."""
    return X.d >= PADDED_COLUMNS and is_plain_single(X) and X.row_stride == X.d and stop < X.n


cdef inline double column_weight(
    const Matrix* X, const double* record, Py_ssize_t j
) noexcept nogil:
    return record[SUMS + X.d + j] if X.incomplete else record[WEIGHT]
