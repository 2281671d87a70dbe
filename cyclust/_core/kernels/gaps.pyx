"""Distances between incomplete rows, over their shared columns, as in R's `dist` and `cor`.

With zeros in the gaps, one product gives x.y over the shared columns. A row's own sums there are
those of the whole row, less what it has in the other's gaps, which are listed. So a pair costs d
products, and a few more for each missing cell. Where a difference cancels, the pair is settled
directly. Metrics that do not expand take direct differences, and only their count from the lists.
"""
# precision: f64

from cpython.pycapsule cimport PyCapsule_New
from libc.math cimport NAN, isnan
from libc.stdint cimport int32_t

from cyclust._core.kernels.distances cimport (
    flip_tile, folded, from_square, settle_marked, too_little,
)
from cyclust._core.kernels.panels cimport Panels
from cyclust._core.kernels.strips cimport Unsettled
from cyclust._core.kernels.tile cimport (
    BATCH_SUMS, PRODUCT, SHARED_ABSOLUTE, SHARED_LARGEST, SHARED_SQUARE, SLICE, Others, Term,
    power, tile_batch,
)
from cyclust._core.kernels.vector cimport (
    LANES, TILE_PANELS, both, choose, lanes_of, less, load, load_indices, mask, or_zero, real,
    splat, store, store_indices, vec, vmin, vsqrt,
)
from cyclust._core.runtime.matrix cimport CHEBYSHEV, COSINE, MANHATTAN, Matrix, Metric, is_spherical

# One tile of packed rows.
cdef struct Tile:
    real* cells
    int32_t* missing    # 1 or 0, laid out as the cells are
    int32_t* lists      # d places a row: its missing columns
    real* norms
    real* counts        # of the missing cells

# What the rows of one tile have in the gaps of some others: entry o * TILE_PANELS + p is for other
# o and panel p.
cdef struct Unshared:
    vec[BATCH_SUMS] sums, squares, missing


cdef inline Tile tile_at(Panels panels, Py_ssize_t first, Py_ssize_t d) noexcept nogil:
    cdef Py_ssize_t width = LANES * TILE_PANELS
    cdef real* cells = <real*>panels.cells + 2 * first * d
    cdef int32_t* missing = <int32_t*>(cells + width * d)
    cdef real* norms = <real*>panels.norms + 2 * first
    return Tile(cells, missing, missing + width * d, norms, norms + width)


cdef inline void pack(
    bint zeroed, const double* rows, Py_ssize_t count, Py_ssize_t d, const double* origin,
    Panels target, Py_ssize_t panel,
) noexcept nogil:
    cdef Py_ssize_t at = panel % TILE_PANELS * LANES, start, listed, i, j
    cdef Tile tile = tile_at(target, panel * LANES - at, d)
    cdef real* cells = tile.cells + at * d
    cdef vec x, part, norms = splat(0)
    for i in range(LANES):
        listed = 0
        for j in range(d if i < count else 0):
            tile.lists[(at + i) * d + listed] = j
            listed += isnan(rows[i * d + j]) != 0
        tile.counts[at + i] = listed
    for start from 0 <= start < d by SLICE:
        part = splat(0)
        for i in range(LANES):
            for j in range(start, min(start + SLICE, d)):
                cells[j * LANES + i] = rows[i * d + j] - origin[j] if i < count else 0
        for j in range(start, min(start + SLICE, d)):
            x = load(cells + j * LANES)
            store_indices(tile.missing + at * d + j * LANES, splat(1) - power(x, 0))
            x = or_zero(x)
            part = part + x * x
            if zeroed:
                store(cells + j * LANES, x)
        norms = norms + part
    store(tile.norms + at, norms)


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


cdef inline void sum_unshared(
    bint sums, bint squares, bint missing, Tile tile, Tile others, Py_ssize_t count, Py_ssize_t d,
    Unshared* out,
) noexcept nogil:
    """The flags, which are constants, say which parts of `out` to fill."""
    cdef vec[4] sum, square, absent
    cdef vec x
    cdef Py_ssize_t o, i, at
    cdef int p
    for o in range(count):
        for p in range(TILE_PANELS):
            sum[p] = square[p] = absent[p] = splat(0)
        for i in range(<Py_ssize_t>others.counts[o]):
            for p in range(TILE_PANELS):
                at = (p * d + others.lists[o * d + i]) * LANES
                x = load(tile.cells + at)
                sum[p], square[p] = sum[p] + x, square[p] + x * x
                absent[p] = absent[p] + load_indices(tile.missing + at)
        for p in range(TILE_PANELS):
            if sums:
                out.sums[o * TILE_PANELS + p] = sum[p]
            if squares:
                out.squares[o * TILE_PANELS + p] = square[p]
            if missing:
                out.missing[o * TILE_PANELS + p] = absent[p]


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
    cdef Py_ssize_t d = X.d, width = LANES * TILE_PANELS, o, i
    cdef unsigned marked = 0
    cdef int p
    tile_batch(term, tile.cells, d, Others(others.cells, count, True), 0, d, sums)
    sum_unshared(centered, term == PRODUCT, True, tile, others, count, d, &x)
    if term == PRODUCT:
        sum_unshared(centered, True, False, others, tile, width, d, &flipped)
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
kernels.plain.cell_bytes, kernels.plain.pack = 2 * sizeof(real), pack_plain
kernels.zeroed = kernels.plain
kernels.zeroed.pack = pack_zeroed
table = PyCapsule_New(&kernels, NULL, NULL)
