"""Float64 arithmetic on whole rows: reading, normalising, ranking, and direct differences.

Columns go across the lanes here. These loops cost O(d) a row, but for ranking, and define the
answers that the tile's shortcuts must reproduce.
"""
# precision: f64

from cpython.pycapsule cimport PyCapsule_New
from libc.math cimport NAN, fabs, frexp, isnan, ldexp, sqrt

from cyclust._core.kernels.vector cimport (
    LANES, MOST_LANES, choose, either, equal, lane, less, load, load_upto, load_wide, observed,
    only_first, or_zero, real, splat, store, total, transpose, vabs, vec, vmax,
)
from cyclust._core.runtime.cache cimport LOOK_AHEAD, prefetch
from cyclust._core.runtime.matrix cimport COSINE, is_spherical, stored

cdef enum:
    RANKED_VECTORS = 48
    OTHERS = 4              # measured from a row at once

# A row's mean: one of its cells, and the rest. Subtracted in turn, they leave a constant row zero.
cdef struct Level:
    double cell, rest


cdef inline void widen_run(
    const stored* cells, Py_ssize_t count, double scale, double* out
) noexcept nogil:
    cdef Py_ssize_t j, whole = count - count % LANES
    for j from 0 <= j < whole by LANES:
        prefetch(cells + j, LOOK_AHEAD, 1)
        store(<real*>out + j, load_wide(cells + j) * splat(scale))
    for j in range(whole, count):
        out[j] = cells[j] * scale


cdef inline void widen_columns(
    const stored* cells, Py_ssize_t across, Py_ssize_t count, Py_ssize_t d, double scale,
    double* out,
) noexcept nogil:
    """Column-major cells, a square at a time. The last squares overlap the ones before."""
    cdef vec[MOST_LANES] square
    cdef Py_ssize_t top, left, i, j
    cdef int p
    for left from 0 <= left < d by LANES:
        j = min(left, d - LANES)
        # There are too many columns for the hardware to see that each is read in order.
        for p in range(LANES):
            prefetch(cells + (j + p) * across, count * sizeof(stored), count * sizeof(stored))
        for top from 0 <= top < count by LANES:
            i = min(top, count - LANES)
            for p in range(LANES):
                square[p] = load_wide(cells + i + (j + p) * across) * splat(scale)
            transpose(square)
            for p in range(LANES):
                store(<real*>out + (i + p) * d + j, square[p])


cdef inline void widen(
    const stored* cells, const Matrix* X, Py_ssize_t count, double scale, double* out
) noexcept nogil:
    cdef Py_ssize_t i, j, d = X.d, down = X.row_stride, across = X.column_stride
    if across == 1 and down == d:
        widen_run(cells, count * d, scale, out)
    elif down == 1 and count >= LANES and d >= LANES:
        widen_columns(cells, across, count, d, scale, out)
    elif down == 1 and count > 1:
        for j in range(d):
            for i in range(count):
                out[i * d + j] = cells[i + j * across] * scale
    else:
        for i in range(count):
            for j in range(d):
                out[i * d + j] = cells[i * down + j * across] * scale


cdef const double* read(
    const Matrix* X, Py_ssize_t first, Py_ssize_t count, double* buffer
) noexcept nogil:
    cdef Py_ssize_t i, offset = first * X.row_stride
    cdef bint spherical = is_spherical(X.metric)
    if X.working:
        return X.working + first * X.d
    if X.single:
        widen(<const float*>X.cells + offset, X, count, X.scale, buffer)
    elif spherical or X.scale != 1 or X.column_stride != 1 or (count > 1 and X.row_stride != X.d):
        widen(<const double*>X.cells + offset, X, count, X.scale, buffer)
    else:
        return <const double*>X.cells + offset
    if spherical:
        for i in range(count):
            normalize(buffer + i * X.d, X.d, X.metric != COSINE)
    return buffer


cdef inline vec load_last(const double* cells, Py_ssize_t j, Py_ssize_t d) noexcept nogil:
    """The same with missing cells."""
    return choose(only_first(min(d - j, <Py_ssize_t>LANES)), load_upto(cells, j, d), splat(NAN))


cdef inline void add_observed(vec gap, bint squared, vec* sum, vec* count) noexcept nogil:
    count[0] += choose(observed(gap), splat(1), splat(0))
    gap = or_zero(gap)
    sum[0] += gap * gap if squared else gap


cdef inline double sum_about(
    const double* row, Py_ssize_t d, Level level, bint squared, double* count
) noexcept nogil:
    """Sum the observed cells' deviations from a level, or their squares, and count them."""
    cdef vec[4] sums, counts
    cdef vec cell = splat(level.cell), rest = splat(level.rest)
    cdef Py_ssize_t j, whole = d - d % (4 * LANES)
    cdef int v
    for v in range(4):
        sums[v] = counts[v] = splat(0)
    for j from 0 <= j < whole by 4 * LANES:
        for v in range(4):
            add_observed(
                load(<const real*>row + j + v * LANES) - cell - rest, squared, sums + v, counts + v
            )
    for j from whole <= j < d by LANES:
        add_observed(load_last(row, j, d) - cell - rest, squared, sums, counts)
    count[0] = total((counts[0] + counts[1]) + (counts[2] + counts[3]))
    return total((sums[0] + sums[1]) + (sums[2] + sums[3]))


cdef inline double squares_about(
    const double* row, Py_ssize_t d, bint center, Level* level
) noexcept nogil:
    cdef Py_ssize_t j = 0
    cdef double sum, count
    level[0] = Level(0, 0)
    if not center:
        return sum_about(row, d, Level(0, 0), True, &count)
    while j < d - 1 and isnan(row[j]):
        j += 1
    sum = sum_about(row, d, Level(row[j], 0), False, &count)
    level[0] = Level(row[j], sum / count)
    return sum_about(row, d, level[0], True, &count)


cdef inline void rescale(double* row, Py_ssize_t d, Level level, double factor) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(d):
        row[j] = (row[j] - level.cell - level.rest) * factor


cdef bint normalize(double* row, Py_ssize_t d, bint center) noexcept nogil:
    cdef Level level
    cdef int exponent
    cdef double squares = squares_about(row, d, center, &level)
    if not 1e-200 < squares < 1e200:
        frexp(scan(row, d).peak, &exponent)
        rescale(row, d, Level(0, 0), ldexp(1, min(-exponent, 1000)))
        squares = squares_about(row, d, center, &level)
    rescale(row, d, level, 1 / sqrt(squares) if squares > 0 else 1.0)
    return squares > 0


cdef bint rank(const double* row, Py_ssize_t d, float* out) noexcept nogil:
    cdef vec x, y, below, within, one = splat(1), zero = splat(0)
    cdef Py_ssize_t first, j
    if d > RANKED_VECTORS * LANES:
        return False
    for first from 0 <= first < d by LANES:
        x, below, within = load_upto(row, first, d), one, zero
        for j in range(d):
            y = splat(row[j])
            below += choose(less(y, x), one, zero)
            within += choose(either(less(y, x), equal(y, x)), one, zero)
        x = choose(observed(x), below + within, x)
        for j in range(min(d - first, <Py_ssize_t>LANES)):
            out[first + j] = lane(x, j)
    return True


cdef Scan scan(const double* cells, Py_ssize_t count) noexcept nogil:
    cdef vec x, y, peak = splat(0), missing = splat(0)
    cdef Py_ssize_t j, paired = count - count % (2 * LANES)
    cdef Scan found = Scan(0, False)
    for j from 0 <= j < paired by 2 * LANES:
        prefetch(cells + j, LOOK_AHEAD, 2 * LANES * sizeof(real))
        x = vabs(load(<const real*>cells + j))
        y = vabs(load(<const real*>cells + j + LANES))
        missing = choose(observed(x + y), missing, splat(1))
        peak = vmax(vmax(x, or_zero(y)), peak)
    for j in range(LANES):
        found.peak = max(found.peak, <double>lane(peak, j))
    found.incomplete = total(missing) > 0
    for j in range(paired, count):
        found.incomplete |= cells[j] != cells[j]
        if fabs(cells[j]) > found.peak:
            found.peak = fabs(cells[j])
    return found


cdef inline double narrow_square(const double* a, const double* b, Py_ssize_t d) noexcept nogil:
    cdef double difference, sum = 0
    cdef Py_ssize_t j
    for j in range(d):
        difference = a[j] - b[j]
        if difference == difference:
            sum += difference * difference
    return sum


cdef inline vec add_square(vec sum, vec gap, bint incomplete) noexcept nogil:
    if incomplete:
        gap = or_zero(gap)
    return sum + gap * gap


cdef inline bint some_squares(
    const double* row, const double* others, int count, Py_ssize_t d, bint incomplete, double* out
) noexcept nogil:
    """To a constant `count` of others, each summed in the same order. Whether any is NaN."""
    cdef vec[OTHERS] even, odd
    cdef vec x, y
    cdef Py_ssize_t j, paired = d - d % (2 * LANES)
    cdef const real* other
    cdef bint missing = False
    cdef int o
    for o in range(count):
        even[o] = odd[o] = splat(0)
    for j from 0 <= j < paired by 2 * LANES:
        x, y = load(<const real*>row + j), load(<const real*>row + j + LANES)
        for o in range(count):
            other = <const real*>others + o * d + j
            even[o] = add_square(even[o], x - load(other), incomplete)
            odd[o] = add_square(odd[o], y - load(other + LANES), incomplete)
    for j from paired <= j < d by LANES:
        x = load_upto(row, j, d)
        for o in range(count):
            even[o] = add_square(even[o], x - load_upto(others + o * d, j, d), incomplete)
    for o in range(count):
        out[o] = total(even[o] + odd[o])
        missing |= isnan(out[o]) != 0
    return missing


cdef void squared_distances(
    const double* row, const double* others, Py_ssize_t k, Py_ssize_t d, double* out
) noexcept nogil:
    cdef Py_ssize_t c, grouped = k - k % OTHERS
    cdef bint incomplete = False
    if d < 4:
        for c in range(k):
            out[c] = narrow_square(row, others + c * d, d)
        return
    for c from 0 <= c < grouped by OTHERS:
        incomplete = incomplete or some_squares(row, others + c * d, OTHERS, d, False, out + c)
        if incomplete:
            some_squares(row, others + c * d, OTHERS, d, True, out + c)
    for c in range(grouped, k):
        some_squares(row, others + c * d, 1, d, True, out + c)


cdef ExactKernels kernels = ExactKernels(read, normalize, rank, scan, squared_distances)
table = PyCapsule_New(&kernels, NULL, NULL)
