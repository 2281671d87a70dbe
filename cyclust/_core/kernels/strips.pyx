"""Float64 distances between complete rows, a strip at a time: one tile against many others.

They are |x|^2 + |y|^2 - 2 x.y, and where that cancels the pair is settled by direct differences, so
every distance is good to about 1e-11 of itself. It does not depend on which row is in the tile.
"""
# precision: f64

from cpython.pycapsule cimport PyCapsule_New

from cyclust._core.kernels.distances cimport flip_tile, from_square, settle_marked, too_little
from cyclust._core.kernels.tile cimport (
    BATCH, BATCH_SUMS, PRODUCT, SHARED_ABSOLUTE, SHARED_LARGEST, SQUARE, TILE_OTHERS, TILE_SUMS,
    Others, Term, fill_tile, finish_tile, leading_slices, power,
)
from cyclust._core.kernels.vector cimport (
    LANES, TILE_PANELS, choose, first_lanes, lanes_of, less, load, mask, observed, or_zero, real,
    splat, store, vec,
)
from cyclust._core.runtime.matrix cimport CHEBYSHEV, EUCLIDEAN, MANHATTAN, Metric


cdef void settle_some(const Unsettled* strip, Py_ssize_t first, Py_ssize_t stop) noexcept nogil:
    """Out of line, so that the tile keeps its registers."""
    settle_marked(strip[0], first, stop)


cdef inline void measure_by(
    Term term, Metric metric, Py_ssize_t d, Panels rows, Py_ssize_t count, Panels tile,
    Unsettled strip,
) noexcept nogil:
    cdef Others others = Others(<real*>rows.cells, count, True)
    cdef vec[BATCH_SUMS] partial
    cdef vec[TILE_SUMS] sums
    cdef vec value, norms
    cdef mask cancelled
    cdef unsigned marked
    cdef Py_ssize_t batch, first
    cdef int o, p
    for batch from 0 <= batch < count by BATCH:
        leading_slices(term, <real*>tile.cells, d, others, batch, partial)
        for first from batch <= first < min(batch + BATCH, count) by TILE_OTHERS:
            fill_tile(sums, splat(0))
            finish_tile(term, <real*>tile.cells, d, others, first, partial, sums)
            marked = 0
            for o in range(TILE_OTHERS):
                for p in range(TILE_PANELS):
                    value = sums[o * TILE_PANELS + p]
                    if term == PRODUCT:
                        norms = load(<real*>tile.norms + p * LANES) + splat(
                            (<real*>rows.norms)[min(first + o, count - 1)]
                        )
                        value = norms - splat(2) * value
                        cancelled = less(value, too_little(norms))
                        marked |= lanes_of(cancelled)
                        value = choose(cancelled, splat(-1), from_square(metric, value))
                    elif term == SQUARE:
                        value = from_square(metric, value)
                    store(<real*>strip.out + ((first + o) * TILE_PANELS + p) * LANES, value)
            if marked:
                settle_some(&strip, first, min(first + TILE_OTHERS, count))


cdef void measure(
    const Matrix* X, bint expand, Panels others, Py_ssize_t count, Panels tile, Unsettled strip
) noexcept nogil:
    if X.metric == MANHATTAN:
        measure_by(SHARED_ABSOLUTE, MANHATTAN, X.d, others, count, tile, strip)
    elif X.metric == CHEBYSHEV:
        measure_by(SHARED_LARGEST, CHEBYSHEV, X.d, others, count, tile, strip)
    elif X.metric == EUCLIDEAN and expand:
        measure_by(PRODUCT, EUCLIDEAN, X.d, others, count, tile, strip)
    elif X.metric == EUCLIDEAN:
        measure_by(SQUARE, EUCLIDEAN, X.d, others, count, tile, strip)
    elif expand:
        measure_by(PRODUCT, X.metric, X.d, others, count, tile, strip)
    else:
        measure_by(SQUARE, X.metric, X.d, others, count, tile, strip)


cdef void flip(const double* square, double* out) noexcept nogil:
    flip_tile(<real*>square, <real*>out, LANES * TILE_PANELS)


cdef bint place(
    const double* strip, Py_ssize_t count, double* straight, double* flipped, Py_ssize_t stride
) noexcept nogil:
    cdef Py_ssize_t width = LANES * TILE_PANELS, i
    cdef vec value, line, sum = splat(0)
    cdef int p
    for i in range(count):
        line = splat(0)
        for p in range(TILE_PANELS):
            value = load(<real*>strip + i * width + p * LANES)
            store(<real*>straight + i * stride + p * LANES, value)
            line = line + value
        sum = sum + line
    for i from 0 <= i < (count if flipped else 0) by width:
        flip_tile(<real*>strip + i * width, <real*>flipped + i, stride)
    return lanes_of(observed(sum)) == first_lanes(LANES)


cdef enum Part:
    WHOLE
    OBSERVED
    MISSING


cdef inline void add_part(
    Part part, const real* strip, Py_ssize_t count, const int32_t* slots, Py_ssize_t depth,
    const char* ends, real* sums,
) noexcept nogil:
    cdef vec[4] run
    cdef vec value
    cdef real* target
    cdef Py_ssize_t i, level
    cdef int p
    for p in range(TILE_PANELS):
        run[p] = splat(0)
    for i in range(count):
        for p in range(TILE_PANELS):
            value = load(strip + (i * TILE_PANELS + p) * LANES)
            if part == OBSERVED:
                value = or_zero(value)
            if part == MISSING:
                value = splat(1) - power(value, 0)
            run[p] = run[p] + value
        if ends[i] or i == count - 1:
            for level in range(depth):
                target = sums + <Py_ssize_t>slots[i * depth + level] * TILE_PANELS * LANES
                for p in range(TILE_PANELS):
                    store(target + p * LANES, load(target + p * LANES) + run[p])
            for p in range(TILE_PANELS):
                run[p] = splat(0)


cdef void add_by_slot(
    const double* strip, Py_ssize_t count, const int32_t* slots, Py_ssize_t depth,
    const char* ends, double* sums, double* gaps,
) noexcept nogil:
    if gaps:
        add_part(OBSERVED, <real*>strip, count, slots, depth, ends, <real*>sums)
        add_part(MISSING, <real*>strip, count, slots, depth, ends, <real*>gaps)
    else:
        add_part(WHOLE, <real*>strip, count, slots, depth, ends, <real*>sums)


cdef StripKernels kernels = StripKernels(measure, flip, place, add_by_slot)
table = PyCapsule_New(&kernels, NULL, NULL)
