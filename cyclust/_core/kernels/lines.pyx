"""Sums by row or column, and transforms of cells, in float64 and in the order of memory.

A vector may run past its line into the next cells of the table, but never past the table. Lanes
that are written too far are written again by the next line.
"""
# precision: f64

from cpython.pycapsule cimport PyCapsule_New
from libc.math cimport INFINITY, NAN

from cyclust._core.kernels.transcendental cimport vlog2
from cyclust._core.kernels.vector cimport (
    LANES, MOST_LANES, choose, lane, less, load, load_first, load_upto, load_wide, observed, real,
    splat, store, times_two_to, total, vabs, vec, vmax, vmin,
)
from cyclust._core.runtime.cache cimport prefetch_line
from cyclust._core.runtime.matrix cimport stored

cdef struct Terms:
    vec scale, pivot, offset, factor

cdef enum:
    STREAMS = 8     # stretches of memory that are read side by side


cdef inline vec fetch(const stored* cells, Py_ssize_t room) noexcept nogil:
    """NaN in the lanes from `room` on."""
    cdef real[MOST_LANES] last
    cdef int i
    if room >= LANES:
        return load_wide(cells)
    store(last, splat(NAN))
    for i in range(room):
        last[i] = cells[i]
    return load(last)


cdef inline void put(stored* cells, vec values, Py_ssize_t room) noexcept nogil:
    cdef real[MOST_LANES] wide, last
    cdef int i
    if room >= LANES:
        store(wide, values)
        for i in range(LANES):
            cells[i] = <stored>wide[i]
        return
    store(last, values)
    for i in range(room):
        cells[i] = <stored>last[i]


cdef inline void add_gaps(vec* sums, vec x, vec pivot) noexcept nogil:
    cdef vec gap = choose(observed(x), x - pivot, splat(0))
    sums[<int>OBSERVED] += choose(observed(x), splat(1), splat(0))
    sums[<int>GAPS] += gap
    sums[<int>SQUARES] += gap * gap
    sums[<int>MAGNITUDES] += vabs(gap)


cdef inline void sum_along(
    const stored* cells, const Lines* X, Py_ssize_t start, Py_ssize_t stop, Group* group
) noexcept nogil:
    cdef Py_ssize_t whole = (stop - start) // LANES * LANES, size = X.count * X.length, i, j, at
    cdef real[MOST_LANES] zeros
    cdef vec[N_SUMS] sums
    cdef int s
    store(zeros, splat(0))
    cdef vec pivot, padding = fetch(<double*>zeros, stop - start - whole)
    for i in range(group.count):
        at, pivot = (group.first + i) * X.length + start, splat(group.pivots[i])
        for s in range(N_SUMS):
            sums[s] = splat(0)
        for j from at <= j < at + whole by LANES:
            add_gaps(sums, fetch(cells + j, LANES), pivot)
        add_gaps(sums, fetch(cells + at + whole, size - at - whole) + padding, pivot)
        for s in range(N_SUMS):
            group.sums[s][i] = total(sums[s])


cdef inline void sum_across(
    const stored* cells, const Lines* X, Py_ssize_t start, Py_ssize_t stop, Group* group
) noexcept nogil:
    cdef Py_ssize_t width = X.count, size = X.count * X.length, top, i, place, at, ahead
    cdef vec[N_SUMS] sums
    cdef vec pivots
    cdef int s
    for top from start <= top < stop by STREAMS:
        # The stretches are too short for the hardware to foresee: those below, or the next group's.
        ahead = STREAMS * width if top + STREAMS < stop else (start - top) * width + group.count
        for i from 0 <= i < group.count by LANES:
            pivots = load_upto(group.pivots, i, group.count)
            for s in range(N_SUMS):
                sums[s] = splat(0) if top == start else load(<real*>&group.sums[s][i])
            for place in range(top, min(top + STREAMS, stop)):
                at = place * width + group.first + i
                prefetch_line(cells, (at + ahead) * <Py_ssize_t>sizeof(stored))
                add_gaps(sums, fetch(cells + at, size - at), pivots)
            for s in range(N_SUMS):
                store(<real*>&group.sums[s][i], sums[s])


cdef void sum_gaps(const Lines* X, Py_ssize_t start, Py_ssize_t stop, Group* group) noexcept nogil:
    if X.across and X.single:
        sum_across(<const float*>X.cells, X, start, stop, group)
    elif X.across:
        sum_across(<const double*>X.cells, X, start, stop, group)
    elif X.single:
        sum_along(<const float*>X.cells, X, start, stop, group)
    else:
        sum_along(<const double*>X.cells, X, start, stop, group)


cdef inline vec any_log2(vec y) noexcept nogil:
    """`vlog2` of any positive number. Infinity and NaN stay."""
    cdef vec shift = choose(
        less(y, splat(1e-300)), splat(64), choose(less(splat(1e300), y), splat(-64), splat(0))
    )
    return choose(less(y, splat(INFINITY)), vlog2(times_two_to(y, shift)) - shift, y)


cdef inline Terms terms_at(Formula f, Py_ssize_t line, int count) noexcept nogil:
    """Those of `count` lines, or with a count of 0, one line's in every lane."""
    if count == 0:
        return Terms(
            splat(f.scales[line]), splat(f.pivots[line]), splat(f.offsets[line]),
            splat(f.factors[line]),
        )
    return Terms(
        load_first(<real*>f.scales + line, count), load_first(<real*>f.pivots + line, count),
        load_first(<real*>f.offsets + line, count), load_first(<real*>f.factors + line, count),
    )


cdef inline vec apply(Transform transform, Terms terms, vec x, vec* ends) noexcept nogil:
    cdef vec y = x * terms.scale - terms.pivot - terms.offset
    if transform == FILL:
        return choose(observed(x), x, terms.pivot)
    if transform == LOGARITHM:
        y, ends[0], ends[1] = any_log2(y), vmin(x, ends[0]), vmax(x, ends[1])
    return y * terms.factor


cdef inline Range transform_cells(
    const stored* cells, stored* out, Py_ssize_t width, bint across, Formula f, Transform transform,
    Py_ssize_t start, Py_ssize_t stop,
) noexcept nogil:
    """Memory is taken as rows of `width` cells."""
    cdef Py_ssize_t row, j, at, end
    cdef vec[2] ends
    cdef Terms terms
    cdef Range found = Range(INFINITY, -INFINITY)
    ends[0], ends[1] = splat(INFINITY), splat(-INFINITY)
    for row in range(start // width, (stop - 1) // width + 1):
        at, end = max(start, row * width), min(stop, (row + 1) * width)
        terms = terms_at(f, 0 if across else row, 0)
        while at + LANES <= end:
            if across:
                terms = terms_at(f, at - row * width, LANES)
            put(out + at, apply(transform, terms, fetch(cells + at, LANES), ends), LANES)
            at += LANES
        if at < end:
            if across:
                terms = terms_at(f, at - row * width, end - at)
            put(out + at, apply(transform, terms, fetch(cells + at, stop - at), ends), stop - at)
    for j in range(LANES):
        found.low = min(found.low, <double>lane(ends[0], j))
        found.high = max(found.high, <double>lane(ends[1], j))
    return found


cdef inline Range transform_typed(
    const stored* cells, stored* out, const Lines* X, Formula f, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    """Each call is compiled for its own constants."""
    cdef Py_ssize_t width = X.count if X.across else X.length
    if f.transform == FILL:
        return transform_cells(cells, out, width, X.across, f, FILL, start, stop)
    if f.transform == LOGARITHM and X.across:
        return transform_cells(cells, out, width, True, f, LOGARITHM, start, stop)
    if f.transform == LOGARITHM:
        return transform_cells(cells, out, width, False, f, LOGARITHM, start, stop)
    if X.across:
        return transform_cells(cells, out, width, True, f, LINEAR, start, stop)
    return transform_cells(cells, out, width, False, f, LINEAR, start, stop)


cdef Range transform(
    const Lines* X, const Formula* formula, Py_ssize_t start, Py_ssize_t stop, void* out
) noexcept nogil:
    if X.single:
        return transform_typed(<const float*>X.cells, <float*>out, X, formula[0], start, stop)
    return transform_typed(<const double*>X.cells, <double*>out, X, formula[0], start, stop)


cdef LineKernels kernels = LineKernels(sum_gaps, transform)
table = PyCapsule_New(&kernels, NULL, NULL)
