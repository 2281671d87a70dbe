"""Min-plus matrix products, blocked as a fast ordinary product is.

Columns of b go across the lanes, packed in strips as wide as the tile. Four rows of a are
broadcast, and their minima stay in registers. No minimum depends on the order of its terms.
"""
# precision: f64

from cpython.pycapsule cimport PyCapsule_New
from libc.math cimport INFINITY

from cyclust._core.kernels.tile cimport TILE_OTHERS, TILE_SUMS, fill_tile
from cyclust._core.kernels.vector cimport LANES, TILE_PANELS, load, real, splat, store, vec, vmin
from cyclust._core.runtime.sizes cimport round_up


cdef inline void copy_cells(
    View source, View target, Py_ssize_t rows, Py_ssize_t columns
) noexcept nogil:
    cdef Py_ssize_t i, j
    if source.across == 1 and target.across == 1:
        for i in range(rows):
            for j in range(columns):
                target.cells[i * target.down + j] = source.cells[i * source.down + j]
    else:
        for j in range(columns):
            for i in range(rows):
                view_from(target, i, j).cells[0] = view_from(source, i, j).cells[0]


cdef inline void lower_tile(
    View a, Py_ssize_t rows, const real* strip, Py_ssize_t depth, bint fresh, View best
) noexcept nogil:
    cdef const double* row[TILE_OTHERS]
    cdef vec[TILE_SUMS] least
    cdef vec[4] x
    cdef vec y
    cdef Py_ssize_t k
    cdef int o, p
    fill_tile(least, splat(INFINITY))
    for o in range(TILE_OTHERS):
        row[o] = a.cells + min(o, rows - 1) * a.down
    for k in range(depth):
        for p in range(TILE_PANELS):
            x[p] = load(strip + (k * TILE_PANELS + p) * LANES)
        for o in range(TILE_OTHERS):
            y = splat(row[o][k * a.across])
            for p in range(TILE_PANELS):
                least[o * TILE_PANELS + p] = vmin(least[o * TILE_PANELS + p], x[p] + y)
    for o in range(TILE_OTHERS):
        for p in range(TILE_PANELS):
            y = least[o * TILE_PANELS + p]
            if not fresh:
                y = vmin(y, load(<real*>best.cells + o * best.down + p * LANES))
            store(<real*>best.cells + o * best.down + p * LANES, y)


cdef void multiply(
    View a, View b, View out, Py_ssize_t rows, Py_ssize_t columns, Py_ssize_t depth,
    double* workspace,
) noexcept nogil:
    cdef Py_ssize_t width = LANES * TILE_PANELS, start, here, i, j
    cdef View strip = View(workspace, width, 1)
    cdef View best = View(workspace + PATCH * width, round_up(columns, width), 1)
    for start from 0 <= start < depth by PATCH:
        here = min(depth - start, <Py_ssize_t>PATCH)
        for j from 0 <= j < columns by width:
            copy_cells(view_from(b, start, j), strip, here, min(width, columns - j))
            for i from 0 <= i < rows by TILE_OTHERS:
                lower_tile(
                    view_from(a, i, start), rows - i, <real*>strip.cells, here, start == 0,
                    view_from(best, i, j),
                )
    copy_cells(best, out, rows, columns)


cdef MinPlusKernels kernels = MinPlusKernels(multiply)
table = PyCapsule_New(&kernels, NULL, NULL)
