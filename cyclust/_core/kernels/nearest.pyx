"""Screen for each row's nearest centre in float32, with bounds that hold despite the rounding.

With u the roundoff and m the additions in a sum, a screened squared distance s from row x to centre
c is off by at most (m + 4) u (|x| + |c|)^2 when expanded, and by (m + 4) u s + 2 u sqrt(s) (|x| +
|c|) when direct. Both are bounded through |c| <= |x| + sqrt(s), which lets one slack, taken at the
second-nearest centre, cover every centre. Cost: k d products a row.
"""
# precision: f32

from cpython.pycapsule cimport PyCapsule_New
from libc.math cimport INFINITY
from libc.string cimport memcpy, memset

from cyclust._core.kernels.tile cimport (
    BATCH, BATCH_SUMS, MINUS_PRODUCT, OBSERVED_SQUARE, SLICE, SQUARE, TILE_OTHERS, TILE_SUMS,
    Others, Term, add_slices, add_term, additions, clear_batch, finish_tile, leading_slices,
    other_at, power,
)
from cyclust._core.kernels.vector cimport (
    LANES, MOST_LANES, ROUNDOFF, TILE_PANELS, choose, first_lanes, lane, lanes_of, less, list_lanes,
    load, load_difference, load_first, load_indices, look_up, mask, real, splat, store,
    store_indices, total, vec, vmax, vmin, vsqrt,
)
from cyclust._core.runtime.cache cimport prefetch
from cyclust._core.runtime.sizes cimport round_up

# More than the squares that underflow can add up to, and less than any that matter.
cdef float UNDERFLOW = 1e-30
cdef float FAR = 1e37

# The two lowest scores of one tile's rows, and who has the lowest.
cdef struct Podium:
    vec[4] best, second, winner

# Bounds on the squared distance to the winner, to any other centre, and to any at all.
cdef struct Bounds:
    vec upper, lower, floor


cdef void aim(
    Probe* probe, const double* centers, const Py_ssize_t* listed, const double* origin
) noexcept nogil:
    cdef Py_ssize_t d = probe.d, whole = d - d % LANES, c, j
    cdef const double* center
    cdef real* cells
    cdef double norm
    cdef vec x
    probe.largest_norm = 0
    for c in range(probe.k):
        center, cells = centers + (listed[c] if listed else c) * d, <real*>probe.cells + c * d
        norm = 0
        for j from 0 <= j < whole by LANES:
            x = load_difference(center + j, origin + j)
            store(cells + j, x)
            norm += total(x * x)
        for j in range(whole, d):
            cells[j] = center[j] - origin[j]
            norm += cells[j] * cells[j]
        probe.half_norms[c], probe.labels[c] = norm / 2, listed[c] if listed else c
        probe.largest_norm = max(probe.largest_norm, <float>norm)
    for c in range(probe.k, round_up(probe.k, TILE_OTHERS)):
        probe.half_norms[c], probe.labels[c] = INFINITY, 0


cdef inline Podium rank_centers(Term term, const Probe* probe, const real* panels) noexcept nogil:
    cdef Others centers = Others(<real*>probe.cells, probe.k, False)
    cdef vec[BATCH_SUMS] partial
    cdef vec[TILE_SUMS] sums
    cdef Podium top
    cdef vec score, index
    cdef Py_ssize_t batch, first, size = TILE_PANELS * LANES * probe.d * sizeof(real)
    # Each group of centres fetches its share of the next tile.
    cdef Py_ssize_t share = min(round_up(size * TILE_OTHERS // probe.k, 64), 2048), fetched = size
    cdef int o, p
    for p in range(TILE_PANELS):
        top.best[p] = top.second[p] = splat(FAR)
        top.winner[p] = splat(probe.labels[0])
    for batch from 0 <= batch < probe.k by BATCH:
        leading_slices(term, panels, probe.d, centers, batch, partial)
        for first from batch <= first < min(batch + BATCH, probe.k) by TILE_OTHERS:
            for o in range(TILE_OTHERS):
                if term == MINUS_PRODUCT or first + o >= probe.k:
                    score = splat(probe.half_norms[first + o])
                else:
                    score = splat(0)
                for p in range(TILE_PANELS):
                    sums[o * TILE_PANELS + p] = score
            prefetch(panels, fetched, share)
            fetched += share
            finish_tile(term, panels, probe.d, centers, first, partial, sums)
            for o in range(TILE_OTHERS):
                index = splat(probe.labels[first + o])
                for p in range(TILE_PANELS):
                    score = sums[o * TILE_PANELS + p]
                    top.winner[p] = choose(less(score, top.best[p]), index, top.winner[p])
                    top.second[p] = vmin(top.second[p], vmax(top.best[p], score))
                    top.best[p] = vmin(top.best[p], score)
    return top


cdef inline vec slack(Term term, const Probe* probe, vec norm, vec square) noexcept nogil:
    """How far a screened squared distance of at most `square` may be off."""
    cdef vec error = splat((additions(probe.d) + 12) * ROUNDOFF)
    if term == MINUS_PRODUCT:
        return splat(UNDERFLOW) + error * vmin(
            splat(7) * norm + splat(4) * square, splat(2) * (norm + splat(probe.largest_norm))
        )
    return splat(UNDERFLOW) + error * square + splat(6 * ROUNDOFF) * (
        vsqrt(norm) * vsqrt(square) + splat(8 * ROUNDOFF) * norm
    )


cdef inline Bounds bounds_of(
    Term term, const Probe* probe, vec norm, vec best, vec second
) noexcept nogil:
    cdef vec zero = splat(0)
    if term == MINUS_PRODUCT:
        best, second = vmax(norm + best + best, zero), vmax(norm + second + second, zero)
    cdef vec margin = slack(term, probe, norm, second if probe.k > 1 else best)
    return Bounds(best + margin, vmax(second - margin, zero), vmax(best - margin, zero))


cdef inline Py_ssize_t search_by(
    Term term, const Probe* probe, Panels rows, Py_ssize_t count, Found found, int32_t* close
) noexcept nogil:
    cdef Podium top
    cdef Bounds squares
    cdef Py_ssize_t start, at, n_close = 0
    cdef vec norm
    cdef unsigned unproved
    cdef int p
    for start from 0 <= start < count by TILE_PANELS * LANES:
        top = rank_centers(term, probe, <real*>rows.cells + start * probe.d)
        for p in range(TILE_PANELS):
            at = start + p * LANES
            norm = load(<real*>rows.norms + at)
            squares = bounds_of(term, probe, norm, top.best[p], top.second[p])
            store_indices(found.nearest + at, top.winner[p])
            store(<real*>found.upper + at, vsqrt(squares.upper))
            store(<real*>found.lower + at, vsqrt(squares.lower))
            unproved = ~lanes_of(less(squares.upper, squares.lower)) & first_lanes(count - at)
            if unproved:
                n_close += list_lanes(close + n_close, unproved, at)
    return n_close


cdef Py_ssize_t search(
    Screen screen, const Probe* probe, Panels rows, Py_ssize_t count, Found found, int32_t* close
) noexcept nogil:
    if screen == EXPANDED:
        return search_by(MINUS_PRODUCT, probe, rows, count, found, close)
    if screen == DIRECT:
        return search_by(SQUARE, probe, rows, count, found, close)
    return search_by(OBSERVED_SQUARE, probe, rows, count, found, close)


cdef inline void sift_tile(
    Term term, const Sieve* sieve, const Probe* movers, const real* panels, const real* norms,
    Found known,
) noexcept nogil:
    cdef vec up = splat(1 + 4 * ROUNDOFF), down = splat(1 - 4 * ROUNDOFF), upper, lower
    cdef vec[4] moved
    cdef unsigned proved = first_lanes(LANES)
    cdef mask moving
    cdef Podium top
    cdef Bounds squares
    cdef int p
    for p in range(TILE_PANELS):
        moved[p] = look_up(<real*>sieve.moved, known.nearest + p * LANES, LANES)
        upper = (load(<real*>known.upper + p * LANES) + moved[p]) * up
        store(<real*>known.upper + p * LANES, upper)
        lower = load(<real*>known.lower + p * LANES) - splat(sieve.most)
        proved &= lanes_of(less(upper, lower * down))
    if proved == first_lanes(LANES) or movers.k == 0:
        for p in range(TILE_PANELS):
            lower = load(<real*>known.lower + p * LANES) - splat(sieve.most)
            store(<real*>known.lower + p * LANES, lower * down)
        return
    top = rank_centers(term, movers, panels)
    for p in range(TILE_PANELS):
        # A row whose own centre is a mover takes the nearest mover. Any other keeps its centre.
        moving = less(splat(sieve.rest), moved[p])
        squares = bounds_of(term, movers, load(norms + p * LANES), top.best[p], top.second[p])
        upper = choose(moving, vsqrt(squares.upper), load(<real*>known.upper + p * LANES))
        lower = (load(<real*>known.lower + p * LANES) - splat(sieve.rest)) * down
        lower = vmin(lower, vsqrt(choose(moving, squares.lower, squares.floor)))
        store(<real*>known.upper + p * LANES, upper)
        store(<real*>known.lower + p * LANES, lower)
        store_indices(
            known.nearest + p * LANES,
            choose(moving, top.winner[p], load_indices(known.nearest + p * LANES)),
        )


cdef Py_ssize_t sift(
    Screen screen, const Sieve* sieve, const Probe* movers, Panels rows, Py_ssize_t count,
    Found known, int32_t* open,
) noexcept nogil:
    cdef int32_t[4 * MOST_LANES] last_labels
    cdef Py_ssize_t start, at, here, n_open = 0
    cdef const real* panels
    cdef Found part
    cdef unsigned proved
    for start from 0 <= start < count by TILE_PANELS * LANES:
        here, panels = count - start, <real*>rows.cells + start * movers.d
        part = Found(known.nearest + start, known.upper + start, known.lower + start)
        if here < TILE_PANELS * LANES:
            memset(last_labels, 0, sizeof(last_labels))
            part.nearest = <int32_t*>memcpy(last_labels, part.nearest, here * sizeof(int32_t))
        if screen == INCOMPLETE:
            sift_tile(OBSERVED_SQUARE, sieve, movers, panels, <real*>rows.norms + start, part)
        else:
            sift_tile(MINUS_PRODUCT, sieve, movers, panels, <real*>rows.norms + start, part)
        if here < TILE_PANELS * LANES:
            memcpy(known.nearest + start, last_labels, here * sizeof(int32_t))
        for at from start <= at < start + TILE_PANELS * LANES by LANES:
            proved = lanes_of(less(load(<real*>known.upper + at), load(<real*>known.lower + at)))
            n_open += list_lanes(open + n_open, ~proved & first_lanes(count - at), at)
    return n_open


cdef inline void screen_row(
    const real* row, Others centers, Py_ssize_t first, Py_ssize_t d, vec* squares
) noexcept nogil:
    """Columns go across the lanes here."""
    cdef vec[TILE_OTHERS] sums
    cdef Py_ssize_t whole = d - d % LANES, start, j
    cdef vec end = load_first(row + whole, d - whole)
    cdef int o
    for o in range(TILE_OTHERS):
        squares[o] = add_term(
            OBSERVED_SQUARE, splat(0), end,
            load_first(other_at(centers, first + o, d) + whole, d - whole),
        )
    for start from 0 <= start < whole by SLICE:
        for o in range(TILE_OTHERS):
            sums[o] = splat(0)
        for j from start <= j < min(start + SLICE, whole) by LANES:
            for o in range(TILE_OTHERS):
                sums[o] = add_term(
                    OBSERVED_SQUARE, sums[o], load(row + j),
                    load(other_at(centers, first + o, d) + j),
                )
        for o in range(TILE_OTHERS):
            squares[o] = squares[o] + sums[o]


cdef double shortlist(
    const Probe* probe, const double* row, const double* origin, float* room, double* least
) noexcept nogil:
    cdef Others centers = Others(<real*>probe.cells, probe.k, False)
    cdef vec[TILE_OTHERS] squares
    cdef double norm = 0, best = FAR, second = FAR
    cdef Py_ssize_t first, c, j
    for j in range(probe.d):
        room[j] = row[j] - origin[j]
    for j from 0 <= j < probe.d by LANES:
        squares[0] = power(load_first(<real*>room + j, min(probe.d - j, <Py_ssize_t>LANES)), 2)
        norm += total(squares[0])
    for first from 0 <= first < probe.k by TILE_OTHERS:
        screen_row(<real*>room, centers, first, probe.d, squares)
        for c in range(first, min(first + TILE_OTHERS, probe.k)):
            least[c] = total(squares[c - first])
            best, second = min(best, least[c]), min(second, max(best, least[c]))
    cdef double margin = lane(slack(SQUARE, probe, splat(norm), splat(second)), 0)
    for c in range(probe.k):
        least[c] -= margin
    return second + margin


cdef void potentials(
    bint incomplete, const Probe* probe, Panels rows, Py_ssize_t count, const float* weights,
    float* gaps, double* out,
) noexcept nogil:
    cdef Others centers = Others(<real*>probe.cells, probe.k, False)
    cdef vec[BATCH_SUMS] squares
    cdef vec[BATCH] sums
    cdef vec gap, weight = splat(1)
    cdef const real* panels
    cdef Py_ssize_t d = probe.d, start = 0, at, c
    cdef int p
    for c in range(probe.k):
        sums[c] = splat(0)
    while start < count:
        panels = <real*>rows.cells + start * d
        clear_batch(centers, 0, squares)
        if incomplete:
            add_slices(OBSERVED_SQUARE, panels, d, centers, 0, 0, d, squares)
        else:
            add_slices(SQUARE, panels, d, centers, 0, 0, d, squares)
        for p in range(TILE_PANELS):
            at = start + p * LANES
            gap = vmin(load(<real*>gaps + at), squares[p])
            store(<real*>gaps + at, gap)
            if weights:
                weight = load(<const real*>weights + at)
            for c in range(probe.k):
                sums[c] = sums[c] + weight * vmin(gap, squares[c * TILE_PANELS + p])
        start += TILE_PANELS * LANES
    for c in range(probe.k):
        out[c] = total(sums[c])


cdef NearestKernels kernels = NearestKernels(aim, search, sift, shortlist, potentials)
table = PyCapsule_New(&kernels, NULL, NULL)
