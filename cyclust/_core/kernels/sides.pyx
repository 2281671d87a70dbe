"""Running sums of distances for a cluster that is being split. Each step is O(rows)."""
# precision: f64

from cpython.pycapsule cimport PyCapsule_New

from cyclust._core.kernels.vector cimport (
    LANES, TILE_PANELS, lane, lanes_of, less, load, load_first, look_up, real, splat,
    store_first, total, vec, vmax,
)
from cyclust._core.runtime.sizes cimport clamp


cdef inline vec read(const double* cells, int count) noexcept nogil:
    if count == LANES:
        return load(<const real*>cells)
    return load_first(<const real*>cells, count)


cdef inline double largest(vec v) noexcept nogil:
    cdef double top = 0
    cdef int i
    for i in range(LANES):
        top = max(top, lane(v, i))
    return top


cdef inline vec add_lanes(
    Sides sides, const double* row, bint gapless, double sign, Py_ssize_t i, int count
) noexcept nogil:
    cdef vec distances
    if gapless:
        distances = read(row + i, count)
    else:
        distances = look_up(<const real*>row, sides.places + i, count)
    store_first(
        <real*>sides.across + i, read(sides.across + i, count) + splat(sign) * distances, count
    )
    return distances


cdef double add_row(const Sides* given, const double* row, double sign) noexcept nogil:
    cdef Sides sides = given[0]
    cdef Py_ssize_t i, whole = sides.count - sides.count % LANES
    cdef bint gapless = sides.places[sides.count - 1] == sides.count - 1
    cdef vec top = add_lanes(sides, row, gapless, sign, whole, sides.count - whole)
    for i from 0 <= i < whole by LANES:
        top = vmax(top, add_lanes(sides, row, gapless, sign, i, LANES))
    return largest(top)


cdef inline vec rate_lanes(Sides sides, vec a, vec b, Py_ssize_t i, int count) noexcept nogil:
    cdef vec gains = read(sides.signs + i, count) * (
        a * read(sides.totals + i, count) - b * read(sides.across + i, count)
    )
    store_first(<real*>sides.gains + i, gains, count)
    return gains


cdef double rate(const Sides* given, double a, double b) noexcept nogil:
    cdef Sides sides = given[0]
    cdef Py_ssize_t i, whole = sides.count - sides.count % LANES
    cdef vec top = rate_lanes(sides, splat(a), splat(b), whole, sides.count - whole)
    for i from 0 <= i < whole by LANES:
        top = vmax(top, rate_lanes(sides, splat(a), splat(b), i, LANES))
    return largest(top)


cdef Py_ssize_t next_above(const Sides* sides, Py_ssize_t start, double floor) noexcept nogil:
    cdef const double* gains = sides.gains
    cdef Py_ssize_t i = start, count = sides.count
    while i + LANES <= count and not lanes_of(less(splat(floor), read(gains + i, LANES))):
        i += LANES
    while i < count and not gains[i] > floor:
        i += 1
    return i


cdef void add_strip(
    const double* strip, Py_ssize_t count, Py_ssize_t columns, double* down, double* along
) noexcept nogil:
    cdef vec[4] sums
    cdef int[4] filled
    cdef vec x, line
    cdef Py_ssize_t i
    cdef int p
    for p in range(TILE_PANELS):
        sums[p], filled[p] = splat(0), clamp(columns - p * LANES, 0, LANES)
    for i in range(count):
        line = splat(0)
        for p in range(TILE_PANELS):
            x = load_first(<const real*>strip + (i * TILE_PANELS + p) * LANES, filled[p])
            sums[p] = sums[p] + x
            line = line + x
        if along:
            along[i] += total(line)
    for p in range(TILE_PANELS):
        if filled[p]:
            x = read(down + p * LANES, filled[p]) + sums[p]
            store_first(<real*>down + p * LANES, x, filled[p])


cdef SideKernels kernels = SideKernels(add_row, rate, next_above, add_strip)
table = PyCapsule_New(&kernels, NULL, NULL)
