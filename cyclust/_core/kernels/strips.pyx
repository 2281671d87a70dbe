"""Float64 distances between rows, a strip at a time: one tile of rows against many others.

Complete rows use |x|^2 + |y|^2 - 2 x.y. Where that cancels, and wherever a correlation over shared
columns does, the pair is settled by direct differences, so every distance is good to about 1e-11
of itself. Incomplete rows use their shared columns, rescaled as R's `dist` and `cor` do.
A distance does not depend on which of its rows is in the tile.
"""
# precision: f64

from cpython.pycapsule cimport PyCapsule_New
from libc.math cimport NAN

from cyclust._core.kernels.tile cimport (
    BATCH, BATCH_SUMS, PRODUCT, SHARED_ABSOLUTE, SHARED_COUNT, SHARED_LARGEST, SHARED_SQUARE,
    SHARED_X, SHARED_XX, SHARED_XY, SHARED_Y, SHARED_YY, SQUARE, TILE_OTHERS, TILE_SUMS, Others,
    Term, fill_tile, finish_tile, leading_slices, power, tile_batch,
)
from cyclust._core.kernels.vector cimport (
    LANES, MOST_LANES, TILE_PANELS, both, choose, lanes_of, less, load, mask, or_zero, real, splat,
    store, transpose, vec, vmax, vmin, vsqrt,
)
from cyclust._core.runtime.matrix cimport (
    ABSOLUTE_CORRELATION, CHEBYSHEV, COSINE, EUCLIDEAN, MANHATTAN, Metric, is_spherical,
)

# A difference this much smaller than its terms has lost too many digits.
cdef double CANCELLED = 1e-4

cdef struct Strip:
    const Matrix* X
    const real* tile
    const real* tile_norms
    const real* norms
    real* out
    Settle settle
    void* context


cdef inline vec folded(Metric metric, vec distance) noexcept nogil:
    """From 1 - r to 1 - |r|, if that is the metric."""
    if metric == ABSOLUTE_CORRELATION:
        return vmax(splat(0), vmin(splat(2) - distance, distance))
    return distance


cdef inline vec from_square(Metric metric, vec square) noexcept nogil:
    if metric == EUCLIDEAN:
        return vsqrt(square)
    if is_spherical(metric):
        return folded(metric, square * splat(0.5))
    return square


cdef void settle_marked(const Strip* strip, Py_ssize_t first, Py_ssize_t stop) noexcept nogil:
    cdef Py_ssize_t i, j, width = LANES * TILE_PANELS
    for i in range(first, stop):
        for j in range(width):
            if strip.out[i * width + j] < 0:
                strip.out[i * width + j] = strip.settle(strip.context, i, j)


cdef inline void complete_rows(Term term, Metric metric, Strip strip, Others others) noexcept nogil:
    cdef vec[BATCH_SUMS] partial
    cdef vec[TILE_SUMS] sums
    cdef vec value, norms
    cdef mask cancelled
    cdef unsigned marked
    cdef Py_ssize_t d = strip.X.d, batch, first
    cdef int o, p
    for batch from 0 <= batch < others.count by BATCH:
        leading_slices(term, strip.tile, d, others, batch, partial)
        for first from batch <= first < min(batch + BATCH, others.count) by TILE_OTHERS:
            fill_tile(sums, splat(0))
            finish_tile(term, strip.tile, d, others, first, partial, sums)
            marked = 0
            for o in range(TILE_OTHERS):
                for p in range(TILE_PANELS):
                    value = sums[o * TILE_PANELS + p]
                    if term == PRODUCT:
                        norms = load(strip.tile_norms + p * LANES) + splat(
                            strip.norms[min(first + o, others.count - 1)]
                        )
                        value = norms - splat(2) * value
                        cancelled = less(value, norms * splat(CANCELLED))
                        marked |= lanes_of(cancelled)
                        value = choose(cancelled, splat(-1), from_square(metric, value))
                    elif term == SQUARE:
                        value = from_square(metric, value)
                    store(strip.out + ((first + o) * TILE_PANELS + p) * LANES, value)
            if marked:
                settle_marked(&strip, first, min(first + TILE_OTHERS, others.count))


cdef inline void shared_differences(Term term, Strip strip, Others others) noexcept nogil:
    cdef vec[BATCH_SUMS] sums, shared
    cdef vec value
    cdef Py_ssize_t d = strip.X.d, batch, i
    for batch from 0 <= batch < others.count by BATCH:
        tile_batch(term, strip.tile, d, others, batch, d, sums)
        tile_batch(SHARED_COUNT, strip.tile, d, others, batch, d, shared)
        for i in range(min(others.count - batch, <Py_ssize_t>BATCH) * TILE_PANELS):
            value = sums[i]
            if term != SHARED_LARGEST:
                value = value / (shared[i] / splat(d))
            value = from_square(strip.X.metric, value)
            value = choose(less(shared[i], splat(1)), splat(NAN), value)
            store(strip.out + (batch * TILE_PANELS + i) * LANES, value)


cdef void shared_angles(Strip strip, const real* cells, Py_ssize_t count) noexcept nogil:
    cdef Others others = Others(cells, count, True)
    cdef vec[BATCH_SUMS] n, x, y, xx, yy, xy
    cdef vec sxx, syy, sxy, distance, small = splat(CANCELLED)
    cdef mask sound
    cdef bint center = strip.X.metric != COSINE, marked
    cdef Py_ssize_t d = strip.X.d, batch, i
    for batch from 0 <= batch < count by BATCH:
        tile_batch(SHARED_XX, strip.tile, d, others, batch, d, xx)
        tile_batch(SHARED_YY, strip.tile, d, others, batch, d, yy)
        tile_batch(SHARED_XY, strip.tile, d, others, batch, d, xy)
        if center:
            tile_batch(SHARED_COUNT, strip.tile, d, others, batch, d, n)
            tile_batch(SHARED_X, strip.tile, d, others, batch, d, x)
            tile_batch(SHARED_Y, strip.tile, d, others, batch, d, y)
        marked = False
        for i in range(min(count - batch, <Py_ssize_t>BATCH) * TILE_PANELS):
            sxx, syy, sxy = xx[i], yy[i], xy[i]
            if center:
                sxx = choose(less(n[i], splat(3)), splat(0), sxx - x[i] * x[i] / n[i])
                syy = choose(less(n[i], splat(3)), splat(0), syy - y[i] * y[i] / n[i])
                sxy = sxy - x[i] * y[i] / n[i]
            distance = folded(strip.X.metric, splat(1) - sxy / vsqrt(sxx * syy))
            sound = both(both(less(small, sxx), less(small, syy)), less(small, distance))
            marked |= lanes_of(sound) != (1u << LANES) - 1
            store(strip.out + (batch * TILE_PANELS + i) * LANES, choose(sound, distance, splat(-1)))
        if marked:
            settle_marked(&strip, batch, min(batch + BATCH, count))


cdef void measure(
    const Matrix* X, bint expand, Panels others, Py_ssize_t count, Panels tile, double* out,
    Settle settle, void* context,
) noexcept nogil:
    cdef Strip strip = Strip(
        X, <real*>tile.cells, <real*>tile.norms, <real*>others.norms, <real*>out, settle, context
    )
    cdef Others rows = Others(<real*>others.cells, count, True)
    if X.incomplete and is_spherical(X.metric):
        shared_angles(strip, rows.cells, count)
    elif X.incomplete and X.metric == MANHATTAN:
        shared_differences(SHARED_ABSOLUTE, strip, rows)
    elif X.incomplete and X.metric == CHEBYSHEV:
        shared_differences(SHARED_LARGEST, strip, rows)
    elif X.incomplete:
        shared_differences(SHARED_SQUARE, strip, rows)
    elif X.metric == MANHATTAN:
        complete_rows(SHARED_ABSOLUTE, MANHATTAN, strip, rows)
    elif X.metric == CHEBYSHEV:
        complete_rows(SHARED_LARGEST, CHEBYSHEV, strip, rows)
    elif X.metric == EUCLIDEAN and expand:
        complete_rows(PRODUCT, EUCLIDEAN, strip, rows)
    elif X.metric == EUCLIDEAN:
        complete_rows(SQUARE, EUCLIDEAN, strip, rows)
    elif expand:
        complete_rows(PRODUCT, X.metric, strip, rows)
    else:
        complete_rows(SQUARE, X.metric, strip, rows)


cdef void flip(const double* square, double* out) noexcept nogil:
    cdef vec[MOST_LANES] part
    cdef int down, across, i
    for down in range(TILE_PANELS):
        for across in range(TILE_PANELS):
            for i in range(LANES):
                part[i] = load(<real*>square + ((down * LANES + i) * TILE_PANELS + across) * LANES)
            transpose(part)
            for i in range(LANES):
                store(<real*>out + ((across * LANES + i) * TILE_PANELS + down) * LANES, part[i])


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


cdef StripKernels kernels = StripKernels(measure, flip, add_by_slot)
table = PyCapsule_New(&kernels, NULL, NULL)
