"""Sift all points for a few queries' nearest neighbours, by float32 products.

With u the roundoff and m the additions in a sum, an expanded squared distance is off by less than
(2 m + 32) u (|x|^2 + |y|^2). That much is taken off the squared lengths beforehand, so every score
is a lower bound. Cost: d products a pair. Of equal keys, the first offered stays first.
"""
# precision: f32

from cpython.pycapsule cimport PyCapsule_New

from cyclust._core.kernels.shortlists cimport BOUND, Neighbor, list_of, offer
from cyclust._core.kernels.tile cimport (
    BATCH, BATCH_SUMS, MINUS_PRODUCT, TILE_OTHERS, TILE_SUMS, Others, additions, finish_tile,
    leading_slices,
)
from cyclust._core.kernels.vector cimport (
    LANES, MOST_LANES, ROUNDOFF, TILE_PANELS, equal, lanes_of, less, list_lanes, load, real, splat,
    store, vec, vmin,
)

cdef double UNDERFLOW = 1e-30
cdef double FAR = 1e37

cdef struct Sieve:
    const Sketches* points
    const Sketches* queries
    const Shortlists* lists
    Measure measure
    void* context
    # A pair passes if its score, less floor x the point's divisor, is under the query's bar.
    float[MOST_QUERIES] floors, bars


cdef double half(double squared_length, double spread, Py_ssize_t d) noexcept nogil:
    return (squared_length + spread) * (0.5 - (additions(d) + 16) * ROUNDOFF) - UNDERFLOW


cdef inline void set_floor(Sieve* sieve, Py_ssize_t q, double floor) noexcept nogil:
    sieve.floors[q] = min(floor, FAR) if floor > 0 else -FAR
    sieve.bars[q] = sieve.floors[q] * sieve.queries.divisors[q] - sieve.queries.halves[q]


cdef inline vec excess(
    const Sieve* sieve, Py_ssize_t q, const real* divisors, vec score
) noexcept nogil:
    return score - splat(sieve.floors[q]) * load(divisors)


cdef void admit(Sieve* sieve, Py_ssize_t q, Py_ssize_t start, const real* scores) noexcept nogil:
    """Offer those points of one tile that pass."""
    cdef const Sketches* points = sieve.points
    cdef const Sketches* queries = sieve.queries
    cdef Neighbor* entries = list_of(sieve.lists, queries.slots[q])
    cdef int32_t[5 * MOST_LANES] passed
    cdef Neighbor new
    cdef Py_ssize_t at, i, count = 0
    cdef unsigned lanes
    cdef int p
    for p in range(TILE_PANELS):
        at = start + p * LANES
        lanes = lanes_of(less(
            excess(sieve, q, <real*>points.divisors + at, load(scores + p * LANES)),
            splat(sieve.bars[q]),
        ))
        lanes &= ~lanes_of(equal(load(<real*>points.labels + at), splat(queries.labels[q])))
        count += list_lanes(passed + count, lanes, p * LANES)
    for i in range(count):
        at = start + passed[i]
        new = Neighbor(0, points.slots[at], BOUND)
        if sieve.measure:
            new.key = sieve.measure(sieve.context, queries.slots[q], new.slot)
            new.time = sieve.lists.now
        else:
            new.key = max(0.0, scores[passed[i]] + queries.halves[q])
            new.key /= points.divisors[at] + queries.divisors[q]
        set_floor(sieve, q, offer(entries, sieve.lists.room, new))


cdef inline void sift_tile(Sieve* sieve, Py_ssize_t start) noexcept nogil:
    cdef Py_ssize_t d = sieve.points.d, count = sieve.queries.count, batch, first, q
    cdef const real* panels = <real*>sieve.points.cells + start * d
    cdef const real* halves = <real*>sieve.points.halves + start
    cdef const real* divisors = <real*>sieve.points.divisors + start
    cdef Others queries = Others(<real*>sieve.queries.cells, count, False)
    cdef vec[BATCH_SUMS] partial
    cdef vec[TILE_SUMS] sums
    cdef vec[BATCH_SUMS] scores
    cdef int32_t[BATCH] hits
    cdef vec least
    cdef int o, p, n_hits
    for batch from 0 <= batch < count by BATCH:
        leading_slices(MINUS_PRODUCT, panels, d, queries, batch, partial)
        n_hits = 0
        for first from batch <= first < min(batch + BATCH, count) by TILE_OTHERS:
            for o in range(TILE_OTHERS):
                for p in range(TILE_PANELS):
                    sums[o * TILE_PANELS + p] = load(halves + p * LANES)
            finish_tile(MINUS_PRODUCT, panels, d, queries, first, partial, sums)
            for o in range(TILE_OTHERS):
                q, least = first + o, splat(FAR)
                for p in range(TILE_PANELS):
                    store(<real*>&scores[n_hits * TILE_PANELS + p], sums[o * TILE_PANELS + p])
                    least = vmin(
                        excess(sieve, q, divisors + p * LANES, sums[o * TILE_PANELS + p]), least
                    )
                hits[n_hits] = q
                n_hits += (lanes_of(less(least, splat(sieve.bars[q]))) != 0) & (q < count)
        for o in range(n_hits):
            admit(sieve, hits[o], start, <real*>&scores[o * TILE_PANELS])


cdef void sift(
    const Sketches* points, Py_ssize_t first, Py_ssize_t stop, const Sketches* queries,
    const Shortlists* lists, Measure measure, void* context,
) noexcept nogil:
    cdef Sieve sieve
    cdef Py_ssize_t q
    sieve.points, sieve.queries, sieve.lists = points, queries, lists
    sieve.measure, sieve.context = measure, context
    for q in range(MOST_QUERIES):
        sieve.floors[q] = sieve.bars[q] = 0
    for q in range(queries.count):
        set_floor(&sieve, q, list_of(lists, queries.slots[q])[lists.room - 1].key)
    while first < stop:
        sift_tile(&sieve, first)
        first += TILE_PANELS * LANES


cdef SiftingKernels kernels
kernels.sift, kernels.half = sift, half
table = PyCapsule_New(&kernels, NULL, NULL)
