"""Screen for each row's nearest centre in float32, with bounds that hold despite the rounding.

With u the roundoff and m the additions in a sum, a screened squared distance s from row x to centre
c is off by at most (m + 4) u (|x| + |c|)^2 when expanded, and by (m + 4) u s + 2 u sqrt(s) (|x| +
|c|) when direct. Both are bounded through |c| <= |x| + sqrt(s), which lets one slack, taken at the
second-nearest centre, cover every centre. Cost: k d products a row.
"""
# precision: f32

from cpython.pycapsule cimport PyCapsule_New
from libc.math cimport INFINITY

from cyclust._core.kernels.tile cimport (
    BATCH, BATCH_SUMS, MINUS_PRODUCT, OBSERVED_SQUARE, SQUARE, TILE_OTHERS, TILE_SUMS, Others, Term,
    additions, finish_tile, leading_slices, tile_batch,
)
from cyclust._core.kernels.vector cimport (
    LANES, ROUNDOFF, TILE_PANELS, choose, first_lanes, lanes_of, less, list_lanes, load,
    load_difference, load_first, look_up, real, splat, store, store_first, store_indices, total,
    vec, vmax, vmin, vsqrt,
)
from cyclust._core.runtime.sizes cimport round_up

# More than the squares that underflow can add up to, and less than any that matter.
cdef float UNDERFLOW = 1e-30
cdef float FAR = 1e37

# The two lowest scores of one tile's rows, and who has the lowest.
cdef struct Podium:
    vec[4] best, second, winner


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
        probe.half_norms[c] = norm / 2
        probe.largest_norm = max(probe.largest_norm, <float>norm)
    for c in range(probe.k, round_up(probe.k, TILE_OTHERS)):
        probe.half_norms[c] = INFINITY


cdef inline Podium rank_centers(Term term, const Probe* probe, const real* panels) noexcept nogil:
    cdef Others centers = Others(<real*>probe.cells, probe.k, False)
    cdef vec[BATCH_SUMS] partial
    cdef vec[TILE_SUMS] sums
    cdef Podium top
    cdef vec score, index = splat(0)
    cdef Py_ssize_t batch, first
    cdef int o, p
    for p in range(TILE_PANELS):
        top.best[p] = top.second[p] = splat(FAR)
        top.winner[p] = splat(0)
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
            finish_tile(term, panels, probe.d, centers, first, partial, sums)
            for o in range(TILE_OTHERS):
                for p in range(TILE_PANELS):
                    score = sums[o * TILE_PANELS + p]
                    top.winner[p] = choose(less(score, top.best[p]), index, top.winner[p])
                    top.second[p] = vmin(top.second[p], vmax(top.best[p], score))
                    top.best[p] = vmin(top.best[p], score)
                index = index + splat(1)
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


cdef inline Py_ssize_t search_by(
    Term term, const Probe* probe, Panels rows, Py_ssize_t count, Found found, int32_t* close
) noexcept nogil:
    cdef Podium top
    cdef vec norm, best, second, margin, upper, lower, zero = splat(0)
    cdef Py_ssize_t start = 0, at, n_close = 0
    cdef unsigned unproved
    cdef int p
    while start < count:
        top = rank_centers(term, probe, <real*>rows.cells + start * probe.d)
        for p in range(TILE_PANELS):
            at = start + p * LANES
            norm, best, second = load(<real*>rows.norms + at), top.best[p], top.second[p]
            if term == MINUS_PRODUCT:
                best, second = vmax(norm + best + best, zero), vmax(norm + second + second, zero)
            margin = slack(term, probe, norm, second if probe.k > 1 else best)
            upper, lower = vsqrt(best + margin), vsqrt(vmax(second - margin, zero))
            store_indices(found.nearest + at, top.winner[p])
            store(<real*>found.upper + at, upper)
            store(<real*>found.lower + at, lower)
            if found.floor:
                store(<real*>found.floor + at, vsqrt(vmax(best - margin, zero)))
            unproved = ~lanes_of(less(upper, lower)) & first_lanes(count - at)
            if unproved:
                n_close += list_lanes(close + n_close, unproved, at)
        start += TILE_PANELS * LANES
    return n_close


cdef Py_ssize_t search(
    Screen screen, const Probe* probe, Panels rows, Py_ssize_t count, Found found, int32_t* close
) noexcept nogil:
    if screen == EXPANDED:
        return search_by(MINUS_PRODUCT, probe, rows, count, found, close)
    if screen == DIRECT:
        return search_by(SQUARE, probe, rows, count, found, close)
    return search_by(OBSERVED_SQUARE, probe, rows, count, found, close)


cdef Py_ssize_t sift(
    const Sieve* sieve, const int32_t* labels, float* upper, float* lower, Py_ssize_t count,
    int32_t* open, int32_t* near, Py_ssize_t* n_near,
) noexcept nogil:
    cdef vec up = splat(1 + 4 * ROUNDOFF), down = splat(1 - 4 * ROUNDOFF)
    cdef vec before, high, low, low_rest
    cdef Py_ssize_t at, n_open = 0, n_kept = 0
    cdef unsigned doubtful, safe
    cdef int here
    for at from 0 <= at < count by LANES:
        here = min(count - at, <Py_ssize_t>LANES)
        before = load_first(<real*>upper + at, here)
        high = (before + look_up(<real*>sieve.moved, labels + at, here)) * up
        low = load_first(<real*>lower + at, here)
        low_rest, low = (low - splat(sieve.rest)) * down, (low - splat(sieve.most)) * down
        store_first(<real*>upper + at, high, here)
        store_first(<real*>lower + at, choose(less(high, low), low, low_rest), here)
        doubtful = ~lanes_of(less(high, low)) & first_lanes(here)
        if sieve.rest < sieve.most:
            safe = lanes_of(less(before + look_up(<real*>sieve.doubt, labels + at, here), low_rest))
            n_kept += list_lanes(near + n_kept, doubtful & safe, at)
            doubtful &= ~safe
        n_open += list_lanes(open + n_open, doubtful, at)
    n_near[0] = n_kept
    return n_open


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
        if incomplete:
            tile_batch(OBSERVED_SQUARE, panels, d, centers, 0, d, squares)
        else:
            tile_batch(SQUARE, panels, d, centers, 0, d, squares)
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


cdef NearestKernels kernels = NearestKernels(aim, search, sift, potentials)
table = PyCapsule_New(&kernels, NULL, NULL)
