# Fill one panel, as both kinds of packed rows do: `panels` for most, and `gaps` for the rest.

from libc.string cimport memset

from cyclust._core.kernels.tile cimport SLICE
from cyclust._core.kernels.vector cimport (
    LANES, MOST_LANES, load, load_difference, or_zero, real, splat, store, transpose, vec,
)


cdef inline void fill_panel(
    const double* rows, Py_ssize_t count, Py_ssize_t d, const double* origin, real* cells
) noexcept nogil:
    """With row - origin for `count` row-major rows, and zeros in the other lanes."""
    cdef vec[MOST_LANES] square
    cdef Py_ssize_t i, j, start
    if count < LANES:
        memset(cells, 0, d * LANES * sizeof(real))
        for i in range(count):
            for j in range(d):
                cells[j * LANES + i] = rows[i * d + j] - origin[j]
    elif d < LANES:
        for j in range(d):
            for i in range(LANES):
                cells[j * LANES + i] = rows[i * d + j] - origin[j]
    else:
        for start from 0 <= start < d by LANES:
            j = min(start, d - LANES)   # the last square overlaps the one before
            for i in range(LANES):
                square[i] = load_difference(rows + i * d + j, origin + j)
            transpose(square)
            for i in range(LANES):
                store(cells + (j + i) * LANES, square[i])


cdef inline vec squared_lengths(const real* cells, Py_ssize_t d) noexcept nogil:
    cdef vec x, part, sums = splat(0)
    cdef Py_ssize_t start, j
    for start from 0 <= start < d by SLICE:
        part = splat(0)
        for j in range(start, min(start + SLICE, d)):
            x = or_zero(load(cells + j * LANES))
            part = part + x * x
        sums = sums + part
    return sums
