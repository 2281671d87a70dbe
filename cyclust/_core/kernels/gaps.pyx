"""Distances between incomplete rows, over their shared columns, as in R's `dist` and `cor`.

With zeros in the gaps, one product gives x.y over the shared columns. A row's own sums there are
those of the whole row, less what it has in the other's gaps, which are listed. So a pair costs d
products, and a few more for each missing cell. Where a difference cancels, the pair is settled
directly. Metrics that do not expand take direct differences, and only their count from the lists.
"""
# precision: f64

from cpython.pycapsule cimport PyCapsule_New
from libc.math cimport NAN
from libc.stdint cimport uint16_t, uint64_t

from cyclust._core.kernels.distances cimport (
    flip_tile, folded, from_square, settle_marked, too_little,
)
from cyclust._core.kernels.filling cimport fill_panel, squared_lengths
from cyclust._core.kernels.panels cimport STRETCH, Panels, listing_size
from cyclust._core.kernels.strips cimport Unsettled
from cyclust._core.kernels.tile cimport (
    BATCH_SUMS, PRODUCT, SHARED_ABSOLUTE, SHARED_LARGEST, SHARED_SQUARE, Others, Term, add_slices,
    clear_batch,
)
from cyclust._core.kernels.vector cimport (
    LANES, TILE_PANELS, both, choose, first_lanes, lanes_of, less, load, load_upto, lowest_bit,
    mask, observed, real, same_bits, splat, store, vec, vmin, vsqrt,
)
from cyclust._core.runtime.matrix cimport CHEBYSHEV, COSINE, MANHATTAN, Matrix, Metric, is_spherical
from cyclust._core.runtime.sizes cimport round_up

# One tile of packed rows. A missing cell is NaN or, if the rows are zeroed, the only kind of -0.
cdef struct Tile:
    real* cells
    real* norms
    real* counts        # of the missing cells
    # By panel: for each stretch of columns and each row, how many are missing and then which.
    uint16_t* lists[4]

# What the rows of one tile have in the gaps of some others: entry o * TILE_PANELS + p is for other
# o and panel p.
cdef struct Unshared:
    vec[BATCH_SUMS] sums, squares, missing


cdef inline Tile tile_at(Panels panels, Py_ssize_t first, Py_ssize_t d) noexcept nogil:
    cdef Py_ssize_t width = LANES * TILE_PANELS
    cdef Tile tile
    cdef int p
    tile.cells = <real*>panels.cells + first * (d + listing_size(d))
    tile.norms, tile.counts = <real*>panels.norms + first, tile.cells + width * d
    for p in range(TILE_PANELS):
        tile.lists[p] = <uint16_t*>(tile.counts + width + p * LANES * (listing_size(d) - 1))
    return tile


cdef inline Py_ssize_t list_missing(
    const double* cells, Py_ssize_t count, uint16_t* listed
) noexcept nogil:
    cdef Py_ssize_t found = 0, start, j
    cdef uint64_t missing
    cdef vec x
    for start from 0 <= start < count by 64:
        missing = 0
        for j from start <= j < min(start + 64, count) by LANES:
            x = load_upto(cells, j, count)
            missing |= <uint64_t>(lanes_of(observed(x)) ^ first_lanes(LANES)) << (j - start)
        while missing:
            listed[found] = start + lowest_bit(missing)
            found, missing = found + 1, missing & (missing - 1)
    return found


cdef inline void pack(
    bint zeroed, const double* rows, Py_ssize_t count, Py_ssize_t d, const double* origin,
    Panels target, Py_ssize_t panel,
) noexcept nogil:
    cdef Py_ssize_t at = panel % TILE_PANELS * LANES, start, length, i, j
    cdef Tile tile = tile_at(target, panel * LANES - at, d)
    cdef real* cells = tile.cells + at * d
    cdef uint16_t* lists = tile.lists[panel % TILE_PANELS]
    cdef vec x
    fill_panel(rows, count, d, origin, cells)
    store(tile.norms + at, squared_lengths(cells, d))
    store(tile.counts + at, splat(0))
    for start from 0 <= start < d by STRETCH:
        length = min(d - start, <Py_ssize_t>STRETCH)
        for i in range(LANES):
            lists[0] = list_missing(rows + i * d + start, length, lists + 1) if i < count else 0
            tile.counts[at + i] += lists[0]
            lists += 1 + lists[0]
    for j in range(d if zeroed else 0):
        x = load(cells + j * LANES)
        store(cells + j * LANES, choose(observed(x), x + splat(0), splat(-0.0)))


cdef void pack_plain(
    const double* rows, Py_ssize_t count, Py_ssize_t d, const double* origin, Panels target,
    Py_ssize_t panel,
) noexcept nogil:
    pack(False, rows, count, d, origin, target, panel)


cdef void pack_zeroed(
    const double* rows, Py_ssize_t count, Py_ssize_t d, const double* origin, Panels target,
    Py_ssize_t panel,
) noexcept nogil:
    pack(True, rows, count, d, origin, target, panel)


cdef inline void add_unshared(
    bint sums, bint zeroed, bint missing, const real* cells, Py_ssize_t d, Py_ssize_t start,
    Tile* others, Py_ssize_t count, Unshared* out,
) noexcept nogil:
    """Add the stretch from `start`, and move the others' lists past it.

    The flags, which are constants, say which parts of `out` to fill: the squares if `zeroed`.
    """
    cdef vec[4] sum, square, absent
    cdef vec x
    cdef uint16_t* listed
    cdef Py_ssize_t o, i, at
    cdef int p
    for o in range(round_up(count, LANES)):
        listed = others.lists[o // LANES]
        others.lists[o // LANES] += 1 + listed[0]
        for p in range(TILE_PANELS):
            sum[p] = square[p] = absent[p] = splat(0)
        for i in range(1, 1 + listed[0]):
            for p in range(TILE_PANELS):
                x = load(cells + (p * d + start + listed[i]) * LANES)
                sum[p], square[p] = sum[p] + x, square[p] + x * x
                if zeroed:
                    absent[p] += choose(same_bits(x, splat(-0.0)), splat(1), splat(0))
                else:
                    absent[p] += choose(observed(x), splat(0), splat(1))
        for p in range(TILE_PANELS):
            at = o * TILE_PANELS + p
            if sums:
                out.sums[at] = out.sums[at] + sum[p] if start else sum[p]
            if zeroed:
                out.squares[at] = out.squares[at] + square[p] if start else square[p]
            if missing:
                out.missing[at] = out.missing[at] + absent[p] if start else absent[p]


cdef inline vec angle(
    Metric metric, vec shared, vec x, vec y, vec xx, vec yy, vec xy
) noexcept nogil:
    """1 - r from the sums over the shared columns of two rows of length 1; -1 where it cancels."""
    cdef vec share = splat(1) / shared, least = too_little(splat(1))
    if metric != COSINE:
        xx, yy, xy = xx - x * x * share, yy - y * y * share, xy - x * y * share
        xx = choose(less(shared, splat(3)), splat(0), xx)
    cdef vec distance = folded(metric, splat(1) - xy / vsqrt(xx * yy))
    cdef mask sound = both(less(least, distance), less(least, distance * vmin(xx, yy)))
    return choose(sound, distance, splat(-1))


cdef inline bint measure_tile(
    Term term, bint centered, const Matrix* X, Tile others, Py_ssize_t count, Tile tile, real* out
) noexcept nogil:
    """Whether some pair is marked."""
    cdef vec[BATCH_SUMS] sums
    cdef Unshared x, y, flipped
    cdef vec value, shared, xx, yy, norms
    cdef Metric metric = X.metric
    cdef Py_ssize_t d = X.d, width = LANES * TILE_PANELS, start, o, i
    cdef unsigned marked = 0
    cdef int p
    cdef Others batch = Others(others.cells, count, True)
    clear_batch(batch, 0, sums)
    for start from 0 <= start < d by STRETCH:
        add_slices(term, tile.cells, d, batch, 0, start, min(start + STRETCH, d), sums)
        add_unshared(centered, term == PRODUCT, True, tile.cells, d, start, &others, count, &x)
        if term == PRODUCT:
            add_unshared(centered, True, False, others.cells, d, start, &tile, width, &flipped)
    if term == PRODUCT:
        flip_tile(<real*>&flipped.squares[0], <real*>&y.squares[0], width)
    if centered:
        flip_tile(<real*>&flipped.sums[0], <real*>&y.sums[0], width)
    for o in range(count):
        for p in range(TILE_PANELS):
            i = o * TILE_PANELS + p
            value = sums[i]
            shared = splat(d - others.counts[o]) - load(tile.counts + p * LANES) + x.missing[i]
            if term == PRODUCT:
                xx, yy = load(tile.norms + p * LANES), splat(others.norms[o])
                xx, yy, norms = xx - x.squares[i], yy - y.squares[i], xx + yy
            if centered:    # a whole row sums to zero, so the shared part is minus the rest
                value = angle(metric, shared, x.sums[i], y.sums[i], xx, yy, value)
            elif term == PRODUCT and metric == COSINE:
                value = angle(COSINE, shared, splat(0), splat(0), xx, yy, value)
            elif term == PRODUCT:
                value = (xx + yy) - splat(2) * value
                value = choose(
                    less(value, too_little(norms)), splat(-1), rescaled(metric, value, shared, d)
                )
            else:
                value = rescaled(metric, value, shared, d)
            marked |= lanes_of(less(value, splat(0)))
            store(out + i * LANES, value)
    return marked != 0


cdef inline vec rescaled(Metric metric, vec sum, vec shared, Py_ssize_t d) noexcept nogil:
    if metric != CHEBYSHEV:
        sum = from_square(metric, sum / (shared / splat(d)))
    return choose(less(shared, splat(1)), splat(NAN), sum)


cdef void measure(
    const Matrix* X, bint expand, Panels others, Py_ssize_t count, Panels panels, Unsettled strip
) noexcept nogil:
    cdef Py_ssize_t width = LANES * TILE_PANELS, first, here
    cdef Tile some, tile = tile_at(panels, 0, X.d)
    cdef real* out
    cdef bint marked
    for first from 0 <= first < count by width:
        some, here = tile_at(others, first, X.d), min(count - first, width)
        out = <real*>strip.out + first * width
        if is_spherical(X.metric) and X.metric != COSINE:
            marked = measure_tile(PRODUCT, True, X, some, here, tile, out)
        elif expand:
            marked = measure_tile(PRODUCT, False, X, some, here, tile, out)
        elif X.metric == MANHATTAN:
            marked = measure_tile(SHARED_ABSOLUTE, False, X, some, here, tile, out)
        elif X.metric == CHEBYSHEV:
            marked = measure_tile(SHARED_LARGEST, False, X, some, here, tile, out)
        else:
            marked = measure_tile(SHARED_SQUARE, False, X, some, here, tile, out)
        if marked:
            settle_marked(strip, first, first + here)


cdef GapKernels kernels
kernels.measure = measure
kernels.plain.lanes, kernels.plain.tile_rows = LANES, LANES * TILE_PANELS
kernels.plain.cell_bytes, kernels.plain.lists_gaps = sizeof(real), True
kernels.plain.pack = pack_plain
kernels.zeroed = kernels.plain
kernels.zeroed.pack = pack_zeroed
table = PyCapsule_New(&kernels, NULL, NULL)
