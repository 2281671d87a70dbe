"""The sums behind the indices of a soft partition. Columns go across the lanes."""
# precision: f64

from cpython.pycapsule cimport PyCapsule_New

from cyclust._core.kernels.transcendental cimport vexp2, vlog2
from cyclust._core.kernels.vector cimport (
    LANES, MOST_LANES, SMALLEST_NORMAL, choose, first_lanes, lanes_of, less, load, load_upto,
    or_zero, real, splat, store_first, total, totals, vabs, vec, vmax, vmin,
)

cdef enum:
    ROWS = 8        # that meet a centre at once
    COLUMNS = 256   # of those rows, which stay in the nearest cache

cdef double SUM_TOLERANCE = 0.02    # memberships may have been rounded for a file


cdef inline vec floored_log2(vec u) noexcept nogil:
    return vlog2(vmax(u, splat(SMALLEST_NORMAL)))


cdef inline bint add_rows(
    const double* shares, Py_ssize_t count, Py_ssize_t k, vec* squares
) noexcept nogil:
    """Up to LANES rows. Whether they are proper."""
    cdef vec[MOST_LANES] wholes
    cdef vec u, whole, own, least = splat(0), all = splat(0)
    cdef Py_ssize_t last = (k - 1) // LANES * LANES, j
    cdef int i
    for i in range(LANES):
        whole = load_upto(shares + i * k, last, k) if i < count else splat(0)
        own, least = whole * whole, vmin(whole, least)
        for j from 0 <= j < (last if i < count else 0) by LANES:
            u = load(<const real*>shares + i * k + j)
            whole, own, least = whole + u, own + u * u, vmin(u, least)
        wholes[i], all = whole, all + own
    squares[0] += all
    cdef unsigned near = lanes_of(less(vabs(totals(wholes) - splat(1)), splat(SUM_TOLERANCE)))
    return near == first_lanes(count) and not lanes_of(less(least, splat(0)))


cdef void add_shares(
    const double* shares, Py_ssize_t count, Py_ssize_t k, bint entropy, Shares* sums
) noexcept nogil:
    cdef vec u, squares = splat(0), terms = splat(0)
    cdef Py_ssize_t i, whole = count - count % LANES
    for i from 0 <= i < whole by LANES:
        sums.improper |= not add_rows(shares + i * k, LANES, k, &squares)
    sums.improper |= not add_rows(shares + whole * k, count - whole, k, &squares)
    for i from 0 <= i < (count * k if entropy else 0) by LANES:
        u = load_upto(shares, i, count * k)
        terms += u * floored_log2(u)
    sums.squares += total(squares)
    sums.entropy -= total(terms)


cdef void raise_shares(
    const double* shares, Py_ssize_t count, double m, double* powers
) noexcept nogil:
    cdef Py_ssize_t i
    cdef vec u
    for i from 0 <= i < count by LANES:
        u = load_upto(shares, i, count)
        if m == 2:
            u = u * u
        else:
            u = choose(less(splat(0), u), vexp2(splat(m) * floored_log2(u)), splat(0))
        store_first(<real*>powers + i, u, min(count - i, <Py_ssize_t>LANES))


cdef inline vec add_square(vec sum, vec x, vec center, bint incomplete) noexcept nogil:
    cdef vec gap = or_zero(x - center) if incomplete else x - center
    return sum + gap * gap


cdef inline double some_squares(
    const double* rows, int count, const double* centers, Py_ssize_t k, Py_ssize_t d,
    Py_ssize_t width, bint incomplete, const double* weights,
) noexcept nogil:
    """Over the first `width` columns."""
    cdef Py_ssize_t whole = (width - 1) // LANES * LANES, c, j
    cdef vec[ROWS] ends, squares, sums
    cdef vec center
    cdef int i
    for i in range(count):
        ends[i], sums[i] = load_upto(rows + i * d, whole, width), splat(0)
    for c in range(k):
        center = load_upto(centers + c * d, whole, width)
        for i in range(count):
            squares[i] = add_square(splat(0), ends[i], center, incomplete)
        for j from 0 <= j < whole by LANES:
            center = load(<const real*>centers + c * d + j)
            for i in range(count):
                squares[i] = add_square(
                    squares[i], load(<const real*>rows + i * d + j), center, incomplete
                )
        for i in range(count):
            sums[i] += squares[i] * splat(weights[i * k + c])
    for i in range(1, count):
        sums[0] += sums[i]
    return total(sums[0])


cdef double weighted_squares(
    const double* rows, Py_ssize_t count, const double* centers, Py_ssize_t k, Py_ssize_t d,
    bint incomplete, const double* weights,
) noexcept nogil:
    cdef Py_ssize_t whole = count - count % ROWS, i, j, width
    cdef const double* some
    cdef double sum = 0
    for j from 0 <= j < d by COLUMNS:
        width = min(d - j, <Py_ssize_t>COLUMNS)
        for i from 0 <= i < whole by ROWS:
            some = rows + i * d + j
            if incomplete:
                sum += some_squares(some, ROWS, centers + j, k, d, width, True, weights + i * k)
            else:
                sum += some_squares(some, ROWS, centers + j, k, d, width, False, weights + i * k)
        for i in range(whole, count):
            some = rows + i * d + j
            sum += some_squares(some, 1, centers + j, k, d, width, True, weights + i * k)
    return sum


cdef ShareKernels kernels = ShareKernels(add_shares, raise_shares, weighted_squares)
table = PyCapsule_New(&kernels, NULL, NULL)
