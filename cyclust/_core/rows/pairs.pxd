from cyclust._core.kernels.panels cimport Panels
from cyclust._core.kernels.reranking cimport MOST_RERANKED, RERANKING_ROOM
from cyclust._core.kernels.strips cimport StripKernels
from cyclust._core.rows.packing cimport Packed, Stage
from cyclust._core.runtime.matrix cimport SPEARMAN, SQUARED_EUCLIDEAN, Matrix
from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status

cdef const StripKernels* strip_kernels

# Consecutive positions of a Packed, ready to be measured.
cdef struct Block:
    const Packed* packed
    Py_ssize_t first, count
    Panels panels

# Set up the rows `order` (NULL: all) of a surveyed matrix for measuring, in any metric. A packed
# float64 copy is kept, unless that would widen a large float32 matrix or is too large altogether.
cdef Status open_pairs(
    Packed* packed, const Matrix* X, const Py_ssize_t* order, Py_ssize_t n, Scratch* keep
) noexcept nogil

# One thread's stages for `block_at`; see `take_stages`.
cdef Stage* take_block_stages(const Packed* packed, Py_ssize_t count, Scratch* keep) noexcept nogil

# `first` starts a tile.
cdef Block block_at(
    const Packed* packed, Py_ssize_t first, Py_ssize_t count, Stage* stage
) noexcept nogil

# The rest of a block, or its one tile, from `offset` rows on, which are whole tiles.
cdef Block block_from(Block block, Py_ssize_t offset) noexcept nogil
cdef Block tile_of(Block block, Py_ssize_t offset) noexcept nogil

# out[i * tile_rows + j] = the distance from row i of `others` to row j of `tile`, or NaN if they
# have none. `out` has room for others.count rounded up to 4; the padding is arbitrary. The blocks
# may be of two matrices with the same metric, scale, origin and `incomplete`. `spare` is one
# thread's.
cdef void measure_strip(Block others, Block tile, double* out, double* spare) noexcept nogil

# About what one distance of a strip costs.
cdef double pair_cycles(const Matrix* X) noexcept nogil

# The distance from row a of A to row b of B, by direct differences.
cdef double pair_distance(
    const Matrix* A, Py_ssize_t a, const Matrix* B, Py_ssize_t b, double* spare
) noexcept nogil


cdef inline bint reranks_strips(const Matrix* X) noexcept nogil:
    return X.metric == SPEARMAN and X.incomplete and X.d <= MOST_RERANKED


cdef inline Py_ssize_t spare_size(const Matrix* X) noexcept nogil:
    """The doubles that `spare` must hold."""
    return (RERANKING_ROOM if reranks_strips(X) else 2) * X.d + 16


cdef inline double from_working_distance(const Matrix* X, double distance) noexcept nogil:
    distance /= X.scale
    return distance / X.scale if X.metric == SQUARED_EUCLIDEAN else distance
