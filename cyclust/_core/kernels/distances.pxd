# What the two kernels of distances share: `strips` for complete rows, and `gaps` for the rest.

from cyclust._core.kernels.strips cimport Unsettled
from cyclust._core.kernels.vector cimport (
    LANES, MOST_LANES, TILE_PANELS, load, real, splat, store, transpose, vec, vmax, vmin, vsqrt,
)
from cyclust._core.runtime.matrix cimport ABSOLUTE_CORRELATION, EUCLIDEAN, Metric, is_spherical


cdef inline vec too_little(vec terms) noexcept nogil:
    """A difference of such terms that is less than this has lost too many digits."""
    return terms * splat(1e-4)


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


cdef inline void settle_marked(Unsettled strip, Py_ssize_t first, Py_ssize_t stop) noexcept nogil:
    """Measure anew the pairs of others first..stop that are marked by a negative distance."""
    cdef Py_ssize_t i, j, width = LANES * TILE_PANELS
    for i in range(first, stop):
        for j in range(width):
            if strip.out[i * width + j] < 0:
                strip.out[i * width + j] = strip.settle(strip.context, i, j)


cdef inline void flip_tile(const real* square, real* out, Py_ssize_t stride) noexcept nogil:
    """Transpose tile_rows x tile_rows numbers into rows that are `stride` apart."""
    cdef vec[MOST_LANES] part
    cdef int down, across, i
    for across in range(TILE_PANELS):
        for down in range(TILE_PANELS):
            for i in range(LANES):
                part[i] = load(square + ((down * LANES + i) * TILE_PANELS + across) * LANES)
            transpose(part)
            for i in range(LANES):
                store(out + (across * LANES + i) * stride + down * LANES, part[i])
