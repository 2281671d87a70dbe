"""What the Dunn index and the neighbour search keep of a strip of distances. NaN is passed over."""
# precision: f64

from cpython.pycapsule cimport PyCapsule_New
from libc.math cimport INFINITY

from cyclust._core.kernels.vector cimport (
    LANES, TILE_PANELS, choose, either, equal, lanes_of, less, list_lanes, load, real, splat, store,
    vec, vmax, vmin,
)


cdef inline void close_run(
    const vec* least, const vec* most, StripLabels labels, Py_ssize_t i, real* gaps, real* spans
) noexcept nogil:
    cdef vec own, theirs, gap, span
    cdef Py_ssize_t level
    cdef int p
    for level in range(labels.depth):
        theirs = splat(labels.others[level * labels.stride + i])
        gap, span = load(gaps + level * DOUBLE_LANES), load(spans + level * DOUBLE_LANES)
        for p in range(TILE_PANELS):
            own = load(<real*>labels.tile + level * labels.stride + p * LANES)
            gap = choose(less(splat(0), (own - theirs) * (own - theirs)), vmin(least[p], gap), gap)
            span = choose(equal(own, theirs), vmax(most[p], span), span)
        store(gaps + level * DOUBLE_LANES, gap)
        store(spans + level * DOUBLE_LANES, span)


cdef void extremes(
    const double* strip, Py_ssize_t count, StripLabels labels, double* gaps, double* spans
) noexcept nogil:
    cdef vec[4] least, most
    cdef vec value
    cdef Py_ssize_t i
    cdef int p
    for i in range(count):
        if i == 0 or labels.ends[i - 1]:
            for p in range(TILE_PANELS):
                least[p], most[p] = splat(INFINITY), splat(0)
        for p in range(TILE_PANELS):
            value = load(<real*>strip + (i * TILE_PANELS + p) * LANES)
            least[p], most[p] = vmin(value, least[p]), vmax(value, most[p])
        if labels.ends[i] or i == count - 1:
            close_run(least, most, labels, i, <real*>gaps, <real*>spans)


cdef Py_ssize_t within_bounds(
    const double* strip, Py_ssize_t count, const double* lane_bounds, const double* row_bounds,
    int32_t* places,
) noexcept nogil:
    cdef vec value, bound, row_bound
    cdef Py_ssize_t i, place, found = 0
    cdef unsigned near
    cdef int p
    for i in range(count):
        row_bound = splat(row_bounds[i] if row_bounds else 0)
        for p in range(TILE_PANELS):
            place = (i * TILE_PANELS + p) * LANES
            value = load(<real*>strip + place)
            bound = vmax(load(<real*>lane_bounds + p * LANES), row_bound)
            near = lanes_of(either(less(value, bound), equal(value, bound)))
            if near:
                found += list_lanes(places + found, near, place)
    return found


cdef ReductionKernels kernels = ReductionKernels(extremes, within_bounds)
table = PyCapsule_New(&kernels, NULL, NULL)
