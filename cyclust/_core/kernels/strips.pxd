from libc.stdint cimport int32_t

from cyclust._core.kernels.panels cimport Panels
from cyclust._core.runtime.matrix cimport Matrix

# The distance between other `i` and lane `j`, by direct differences.
ctypedef double (*Settle)(void* context, Py_ssize_t i, Py_ssize_t j) noexcept nogil

cdef struct StripKernels:
    # out[i * tile_rows + j] = the distance in X's metric from row i of `count` others to row j of
    # one tile. `out` has room for `count` rounded up to 4. Under `expand`, complete rows are
    # measured by products, and must have been packed about the origin.
    void (*measure)(
        const Matrix* X, bint expand, Panels others, Py_ssize_t count, Panels tile, double* out,
        Settle settle, void* context,
    ) noexcept nogil
    # Transpose tile_rows x tile_rows distances.
    void (*flip)(const double* square, double* out) noexcept nogil
    # For each of `count` rows of a strip and each of its `depth` slots, add the row to
    # sums[slot * tile_rows:], skipping NaN, which is counted in `gaps` unless that is NULL.
    # `ends[i]` says that row i + 1 has other slots than row i.
    void (*add_by_slot)(
        const double* strip, Py_ssize_t count, const int32_t* slots, Py_ssize_t depth,
        const char* ends, double* sums, double* gaps,
    ) noexcept nogil

# Up to this many columns, direct differences cost no more than products and their check.
cdef enum:
    DIRECT_COLUMNS = 6
