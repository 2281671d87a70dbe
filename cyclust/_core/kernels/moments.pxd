# Weighted sums of a block's columns, for every cluster at once: the product shares' x rows.
#
# A *share* is a row's weight in one cluster. Shares lie as the tile leaves its sums: that of tile
# t, cluster c and panel p is shares[t * shares_per_tile(k) + c * TILE_PANELS + p]. Rows that only
# pad a tile need shares of zero. The shares of clusters that pad k are read, but change no sum.
#
# A few clusters by a few columns are summed down the block in registers, and only then across the
# lanes and into float64. So blocks should have 16 panels or more. Cost: k d products a row.
#
# Everything here is inlined into its kernel. Pass `incomplete` as a constant.

from cyclust._core.kernels.tile cimport SLICE, TILE_OTHERS, TILE_SUMS, power
from cyclust._core.kernels.vector cimport (
    LANES, TILE_PANELS, load, real, splat, store, total, totals, vec,
)
from cyclust._core.runtime.cache cimport prefetch
from cyclust._core.runtime.sizes cimport round_up

# What a cell x adds, times its row's share.
cdef enum Moment:
    OBSERVED_COUNTS = 0     # 1 unless x is missing
    OBSERVED_CELLS = 1      # x unless it is missing
    CELLS                   # x

# A block of rows, and their shares in k clusters.
cdef struct Shared:
    const real* panels
    const vec* shares
    Py_ssize_t tiles, k, d


cdef inline Py_ssize_t shares_per_tile(Py_ssize_t k) noexcept nogil:
    return round_up(k, TILE_OTHERS) * TILE_PANELS


cdef inline vec moment_of(Moment moment, vec x) noexcept nogil:
    if moment == CELLS:
        return x
    return power(x, moment)


cdef inline void add_patch(
    Moment moment, Shared block, Py_ssize_t first, Py_ssize_t column, int width, double* out,
    Py_ssize_t stride,
) noexcept nogil:
    """TILE_OTHERS clusters from `first`, by a constant `width` of columns from `column`."""
    cdef const real* cells = block.panels + column * LANES
    cdef const vec* shares = block.shares + first * TILE_PANELS
    cdef vec[TILE_SUMS] sums
    cdef real[TILE_SUMS] summed
    cdef vec[4] x
    cdef double* target
    cdef Py_ssize_t _
    cdef int i, p, o, j
    for i in range(TILE_SUMS):
        sums[i] = splat(0)
    for _ in range(block.tiles):
        for p in range(TILE_PANELS):
            for j in range(width):
                x[j] = moment_of(moment, load(cells + j * LANES))
            for o in range(TILE_OTHERS):
                for j in range(width):
                    sums[o * 4 + j] = sums[o * 4 + j] + shares[o * TILE_PANELS + p] * x[j]
            cells += block.d * LANES
        shares += shares_per_tile(block.k)
    for i in range(TILE_SUMS // LANES):
        store(summed + i * LANES, totals(sums + i * LANES))
    for o in range(min(block.k - first, <Py_ssize_t>TILE_OTHERS)):
        target = out + (first + o) * stride + column
        prefetch(target, 256, 1)
        for j in range(width):
            target[j] += summed[o * 4 + j]


cdef inline void add_columns(
    bint incomplete, Shared block, Py_ssize_t column, int width, double* out, Py_ssize_t stride
) noexcept nogil:
    cdef Py_ssize_t first, panel, size = LANES * sizeof(real)
    # There are too many panels for the hardware to see that each is read in order.
    for panel in range(block.tiles * TILE_PANELS if block.d > SLICE else 0):
        prefetch(block.panels, (panel * block.d + column + 2 * width) * size, width * size)
    for first from 0 <= first < block.k by TILE_OTHERS:
        if incomplete:
            add_patch(OBSERVED_CELLS, block, first, column, width, out, stride)
            add_patch(OBSERVED_COUNTS, block, first, column, width, out + block.d, stride)
        else:
            add_patch(CELLS, block, first, column, width, out, stride)


cdef inline void add_moments(
    bint incomplete, Shared block, double* out, Py_ssize_t stride
) noexcept nogil:
    """Add the sum of cluster c in column j to out[c * stride + j], and if the rows are `incomplete`
    its observed share d places on."""
    cdef Py_ssize_t j, left = block.d % TILE_PANELS, whole = block.d - left
    for j from 0 <= j < whole by TILE_PANELS:
        add_columns(incomplete, block, j, TILE_PANELS, out, stride)
    if left == 3:
        add_columns(incomplete, block, whole, 3, out, stride)
    elif left == 2:
        add_columns(incomplete, block, whole, 2, out, stride)
    elif left == 1:
        add_columns(incomplete, block, whole, 1, out, stride)


cdef inline void add_shares(Shared block, double* out, Py_ssize_t stride) noexcept nogil:
    """Add the total share of cluster c to out[c * stride]."""
    cdef const vec* shares
    cdef vec part, sums
    cdef Py_ssize_t c, t
    cdef int p
    for c in range(block.k):
        sums = splat(0)
        for t in range(block.tiles):
            shares = block.shares + t * shares_per_tile(block.k) + c * TILE_PANELS
            part = shares[0]
            for p in range(1, TILE_PANELS):
                part = part + shares[p]
            sums = sums + part
        out[c * stride] += total(sums)
