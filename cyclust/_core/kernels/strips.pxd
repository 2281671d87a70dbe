from libc.stdint cimport int32_t

from cyclust._core.kernels.panels cimport Panels
from cyclust._core.runtime.matrix cimport Matrix

# A strip that is being filled: out[i * tile_rows + j] is the distance from other i to lane j.
cdef struct Unsettled:
    double* out
    # That distance by direct differences.
    double (*settle)(void* context, Py_ssize_t i, Py_ssize_t j) noexcept nogil
    void* context

# Fill a strip in X's metric, from `count` others to one tile. It has room for `count` rounded up
# to 4. Under `expand` the rows are measured by products, and should lie about the origin.
ctypedef void (*Measure)(
    const Matrix* X, bint expand, Panels others, Py_ssize_t count, Panels tile, Unsettled strip
) noexcept nogil

cdef struct StripKernels:
    Measure measure         # for complete rows
    # Transpose tile_rows x tile_rows distances.
    void (*flip)(const double* square, double* out) noexcept nogil
    # Copy `count` rows of a strip to `straight` and, unless it is NULL, whole tiles of them
    # transposed to `flipped`. Both have rows `stride` apart. False if a distance is NaN.
    bint (*place)(
        const double* strip, Py_ssize_t count, double* straight, double* flipped, Py_ssize_t stride
    ) noexcept nogil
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
