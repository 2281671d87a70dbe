# The tile: sums over the columns, from a block of rows to a few other vectors, in registers.
#
# Rows go across the lanes. A *panel* holds LANES rows column by column, and a tile reads
# TILE_PANELS consecutive panels. The other vectors (centres, nodes, more rows) are broadcast,
# TILE_OTHERS at a time. So an arg-min or a sum over the others is vertical, at any d and k.
#
# Wide rows are cut into slices that fit the cache. A kernel that consumes the tile in registers
# takes the others in batches:
#
#     for batch from 0 <= batch < others.count by BATCH:
#         leading_slices(term, panels, d, others, batch, partial)
#         for first from batch <= first < min(batch + BATCH, others.count) by TILE_OTHERS:
#             (set the sums to their starting values)
#             finish_tile(term, panels, d, others, first, partial, sums)
#
# Everything here is inlined into its kernel. Pass `term` and `others.packed` as constants.

from cyclust._core.kernels.vector cimport (
    LANES, TILE_PANELS, choose, load, observed, or_zero, real, splat, vabs, vec, vmax,
)
from cyclust._core.runtime.cache cimport prefetch_later


cdef enum:
    TILE_OTHERS = 4
    TILE_SUMS = 16          # room for TILE_OTHERS x TILE_PANELS vectors
    SLICE = 128             # columns
    BATCH = 32              # others
    BATCH_SUMS = 128        # room for BATCH x TILE_PANELS vectors

# What one column adds, for a cell x of a row and a cell y of another vector.
cdef enum Term:
    PRODUCT                 # x y
    MINUS_PRODUCT           # -x y
    SQUARE                  # (x - y)^2
    OBSERVED_SQUARE         # (x - y)^2 unless x is missing
    # The rest add nothing where either is missing.
    SHARED_SQUARE           # (x - y)^2
    SHARED_ABSOLUTE         # |x - y|
    SHARED_LARGEST          # the running maximum of that

# The broadcast vectors: row-major, or `packed` in panels. Those past `count` repeat the last.
cdef struct Others:
    const real* cells
    Py_ssize_t count
    bint packed


cdef inline const real* other_at(Others others, Py_ssize_t index, Py_ssize_t d) noexcept nogil:
    cdef size_t o = min(index, others.count - 1)
    if others.packed:
        return others.cells + (o - o % LANES) * d + o % LANES
    return others.cells + o * d


cdef inline vec power(vec x, int exponent) noexcept nogil:
    """x to the power 0, 1 or 2, or zero where it is missing."""
    if exponent == 0:
        return choose(observed(x), splat(1), splat(0))
    x = or_zero(x)
    if exponent == 1:
        return x
    return x * x


cdef inline vec add_term(Term term, vec sum, vec x, vec y) noexcept nogil:
    cdef vec gap = x - y
    if term == PRODUCT:
        return sum + x * y
    if term == MINUS_PRODUCT:
        return sum - x * y
    if term == SHARED_ABSOLUTE:
        return sum + vmax(vabs(gap), splat(0))
    if term == SHARED_LARGEST:
        return vmax(vabs(gap), sum)
    if term == OBSERVED_SQUARE:
        gap = choose(observed(x), gap, splat(0))
    if term == SHARED_SQUARE:
        gap = or_zero(gap)
    return sum + gap * gap


cdef inline void fill_tile(vec* sums, vec value) noexcept nogil:
    cdef int i
    for i in range(TILE_OTHERS * TILE_PANELS):
        sums[i] = value


cdef inline void tile(
    Term term, const real* panels, Py_ssize_t d, Others others, Py_ssize_t first,
    Py_ssize_t start, Py_ssize_t stop, bint look_ahead, vec* sums,
) noexcept nogil:
    """Add columns start..stop to sums[o * TILE_PANELS + p], for other first + o and panel p.

    With `look_ahead`, a constant, the calls of a batch fetch the next slice between them.
    """
    cdef const real* ahead = panels + <size_t>first // TILE_OTHERS % TILE_PANELS * d * LANES
    cdef const real* other[TILE_OTHERS]
    cdef vec[4] x
    cdef vec y
    cdef Py_ssize_t j
    cdef int o, p
    for o in range(TILE_OTHERS):
        other[o] = other_at(others, first + o, d)
    for j in range(start, stop):
        if look_ahead:
            prefetch_later(ahead + j * LANES, SLICE * sizeof(vec))
            prefetch_later(other[0] + j * LANES, SLICE * sizeof(vec))
        for p in range(TILE_PANELS):
            x[p] = load(panels + (p * d + j) * LANES)
        for o in range(TILE_OTHERS):
            y = splat(other[o][j * LANES if others.packed else j])
            for p in range(TILE_PANELS):
                sums[o * TILE_PANELS + p] = add_term(term, sums[o * TILE_PANELS + p], x[p], y)


cdef inline void join_tiles(Term term, const vec* a, const vec* b, vec* out) noexcept nogil:
    cdef int i
    for i in range(TILE_OTHERS * TILE_PANELS):
        if term == SHARED_LARGEST:
            out[i] = vmax(a[i], b[i])
        else:
            out[i] = a[i] + b[i]


cdef inline void clear_batch(Others others, Py_ssize_t batch, vec* out) noexcept nogil:
    cdef Py_ssize_t first
    for first from 0 <= first < min(others.count - batch, <Py_ssize_t>BATCH) by TILE_OTHERS:
        fill_tile(out + first * TILE_PANELS, splat(0))


cdef inline void add_slices(
    Term term, const real* panels, Py_ssize_t d, Others others, Py_ssize_t batch,
    Py_ssize_t begin, Py_ssize_t end, vec* out,
) noexcept nogil:
    """Add columns begin..end to out[o * TILE_PANELS + p], for others batch + o.

    Each slice serves the whole batch before the next is read, and is summed from zero, which keeps
    rounding errors small.
    """
    cdef vec[TILE_SUMS] sums
    cdef vec* target
    cdef Py_ssize_t start, stop, first
    for start from begin <= start < end by SLICE:
        stop = min(start + SLICE, end)
        for first from 0 <= first < min(others.count - batch, <Py_ssize_t>BATCH) by TILE_OTHERS:
            fill_tile(sums, splat(0))
            tile(term, panels, d, others, batch + first, start, stop, others.packed, sums)
            target = out + first * TILE_PANELS
            join_tiles(term, target, sums, target)


cdef inline Py_ssize_t last_slice(Py_ssize_t d) noexcept nogil:
    return (d - 1) // SLICE * SLICE


cdef inline void leading_slices(
    Term term, const real* panels, Py_ssize_t d, Others others, Py_ssize_t batch, vec* partial
) noexcept nogil:
    if d > SLICE:
        clear_batch(others, batch, partial)
        add_slices(term, panels, d, others, batch, 0, last_slice(d), partial)


cdef inline void finish_tile(
    Term term, const real* panels, Py_ssize_t d, Others others, Py_ssize_t first,
    const vec* partial, vec* sums,
) noexcept nogil:
    tile(term, panels, d, others, first, last_slice(d), d, False, sums)
    if d > SLICE:
        join_tiles(term, sums, partial + first % BATCH * TILE_PANELS, sums)


cdef inline double additions(Py_ssize_t d) noexcept nogil:
    """The most roundings that one column's term passes through."""
    return min(d, <Py_ssize_t>SLICE) + d // SLICE + 1
