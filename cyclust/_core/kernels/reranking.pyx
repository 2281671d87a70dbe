"""Spearman's distances between incomplete rows, each pair ranked afresh over its shared columns.

A row walks its columns in ascending order, and counts those that each row of a panel has too. That
gives its ranks against the whole panel at once. Two panels do so against each other, and one side
is transposed for the products. A pair costs O(d / LANES) at any share of gaps. All sums are exact.
"""
# precision: f64

from cpython.pycapsule cimport PyCapsule_New
from libc.math cimport isnan
from libc.stdint cimport int32_t
from libc.string cimport memset

from cyclust._core.kernels.distances cimport settle_marked
from cyclust._core.kernels.vector cimport (
    LANES, MOST_LANES, TILE_PANELS, both, choose, lanes_of, less, load, real, splat, store,
    transpose, vec, vmax, vsqrt,
)

cdef struct Step:
    int32_t column
    int32_t tied        # at the first of equal cells: how many they are

# LANES rows.
cdef struct Panel:
    real* observed      # 1 or 0, column by column
    Step* steps         # d for each row: its cells in ascending order
    int32_t* places     # column by column: where each cell's rank stands in `Reranked.ranks`
    Py_ssize_t[MOST_LANES] lengths      # the observed cells of each

# What the rows of one panel are against those of another, which go across the lanes.
cdef struct Reranked:
    real* ranks                     # less a half: d vectors a row, by step, and zero for its gaps
    const int32_t* places
    vec[MOST_LANES] shared
    vec[MOST_LANES] spreads         # 12 times the sum of squares about the mean


cdef void sort_row(
    const float* row, Py_ssize_t d, Panel* panel, Py_ssize_t i, int32_t* counts
) noexcept nogil:
    """A doubled rank and the number of cells that share it tell where they start."""
    cdef Step* steps = panel.steps + i * d
    cdef int32_t* placed = counts + 2 * d + 1
    cdef Py_ssize_t j, rank, start, length
    memset(counts, 0, (3 * d + 1) * sizeof(int32_t))
    for j in range(d):
        panel.observed[j * LANES + i] = not isnan(row[j])
        counts[0 if isnan(row[j]) else <Py_ssize_t>row[j]] += 1
    panel.lengths[i] = length = d - counts[0]
    for j in range(d):
        start = length
        if not isnan(row[j]):
            rank = <Py_ssize_t>row[j]
            start = (rank - 1 - counts[rank]) >> 1
            placed[start] += 1
            start += placed[start] - 1
            steps[start] = Step(j, counts[rank])
        panel.places[j * LANES + i] = (i * d + start) * LANES


cdef void fill_panel(
    Ranks rows, Py_ssize_t offset, Py_ssize_t d, Panel* panel, int32_t* counts
) noexcept nogil:
    """Lanes past the end repeat the last row."""
    cdef Py_ssize_t i, row
    for i in range(LANES):
        row = rows.first + min(offset + i, rows.count - 1)
        sort_row(rows.cells + (rows.order[row] if rows.order else row) * d, d, panel, i, counts)


cdef void rerank(
    const Panel* panel, const real* observed, Py_ssize_t d, Reranked* out
) noexcept nogil:
    cdef const Step* steps
    cdef real* ranks
    cdef vec below, ties, here, rank
    cdef Py_ssize_t i, at, j, tied, length
    out.places = panel.places
    for i in range(LANES):
        steps, ranks, length = panel.steps + i * d, out.ranks + i * d * LANES, panel.lengths[i]
        below, ties, at = splat(0), splat(0), 0
        while at < length:
            j, tied = steps[at].column, steps[at].tied
            here = load(observed + j * LANES)
            if tied == 1:
                store(ranks + at * LANES, (below + splat(0.5)) * here)
                below, at = below + here, at + 1
                continue
            for j in range(at + 1, at + tied):
                here = here + load(observed + steps[j].column * LANES)
            rank, ties = below + splat(0.5) * here, ties + (here * here * here - here)
            for j in range(at, at + tied):
                store(ranks + j * LANES, rank * load(observed + steps[j].column * LANES))
            below, at = below + here, at + tied
        if length < d:
            store(ranks + length * LANES, splat(0))
        out.shared[i], out.spreads[i] = below, below * below * below - below - ties


cdef bint correlate(Reranked* x, const Reranked* y, Py_ssize_t d, real* out) noexcept nogil:
    """From each row of y to the lanes of x. Whether a pair is marked as having no distance."""
    cdef vec[MOST_LANES] sums, flipped
    cdef vec shared, spreads, value
    cdef Py_ssize_t i, j
    cdef unsigned marked = 0
    for i in range(LANES):
        sums[i] = splat(0)
    for j in range(d):
        for i in range(LANES):
            flipped[i] = load(x.ranks + x.places[j * LANES + i])
        transpose(flipped)
        for i in range(LANES):
            sums[i] = sums[i] + flipped[i] * load(y.ranks + y.places[j * LANES + i])
    transpose(x.spreads)
    for i in range(LANES):
        shared, spreads = y.shared[i], x.spreads[i] * y.spreads[i]
        value = splat(12) * sums[i] - splat(3) * shared * shared * shared
        value = vmax(splat(1) - value / vsqrt(spreads), splat(0))
        value = choose(both(less(splat(2), shared), less(splat(0), spreads)), value, splat(-1))
        marked |= lanes_of(less(value, splat(0)))
        store(out + i * LANES * TILE_PANELS, value)
    return marked != 0


cdef void measure(
    Ranks others, Ranks tile, Py_ssize_t d, Unsettled strip, double* spare
) noexcept nogil:
    cdef Py_ssize_t width = LANES * TILE_PANELS, first, i
    cdef Panel[5] panels
    cdef Panel* some = &panels[TILE_PANELS]
    cdef Reranked x, y
    cdef vec[4 * MOST_LANES] distances
    cdef bint marked = False
    cdef int p
    x.ranks, y.ranks = <real*>spare, <real*>spare + LANES * LANES * d
    spare += 2 * LANES * LANES * d
    for p in range(TILE_PANELS + 1):
        panels[p].observed, panels[p].steps = <real*>spare, <Step*>(spare + LANES * d)
        panels[p].places = <int32_t*>(spare + 2 * LANES * d)
        spare += (5 * LANES + 1) // 2 * d
    for p in range(TILE_PANELS):
        fill_panel(tile, p * LANES, d, &panels[p], <int32_t*>spare)
    for first from 0 <= first < others.count by LANES:
        fill_panel(others, first, d, some, <int32_t*>spare)
        for p in range(TILE_PANELS):
            rerank(&panels[p], some.observed, d, &x)
            rerank(some, panels[p].observed, d, &y)
            marked |= correlate(&x, &y, d, <real*>&distances[p])
        for i in range(min(others.count - first, <Py_ssize_t>LANES) * TILE_PANELS):
            store(<real*>strip.out + first * width + i * LANES, distances[i])
    if marked:
        settle_marked(strip, 0, others.count)


cdef RerankingKernels kernels = RerankingKernels(measure)
table = PyCapsule_New(&kernels, NULL, NULL)
