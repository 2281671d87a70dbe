"""Min-plus matrix products, blocked as a fast ordinary product is.

Columns of b go across the lanes, packed in strips as wide as the tile. Four rows of a are
broadcast, and their minima stay in registers. A lopsided tree asks mostly for thin products, which
get smaller tiles, or the depth across the lanes. No minimum depends on the order of its terms.
"""
# precision: f64

from cpython.pycapsule cimport PyCapsule_New
from libc.math cimport INFINITY

from cyclust._core.kernels.tile cimport TILE_OTHERS, TILE_SUMS, fill_tile
from cyclust._core.kernels.vector cimport (
    LANES, TILE_PANELS, lane, load, real, splat, store, vec, vmin,
)
from cyclust._core.runtime.sizes cimport round_up


cdef inline void copy_cells(
    View source, View target, Py_ssize_t rows, Py_ssize_t columns
) noexcept nogil:
    cdef Py_ssize_t i, j
    if source.across == 1 and target.across == 1 and columns >= LANES:
        for i in range(rows):
            for j in range(columns):
                target.cells[i * target.down + j] = source.cells[i * source.down + j]
        return
    if rows < columns:
        source, target, rows, columns = transposed(source), transposed(target), columns, rows
    for j in range(columns):
        for i in range(rows):
            view_from(target, i, j).cells[0] = view_from(source, i, j).cells[0]


cdef inline void lower_tile(
    int others, int panels, View a, Py_ssize_t rows, View strip, Py_ssize_t depth, bint fresh,
    View best,
) noexcept nogil:
    """Lower `best` in a tile of `others` rows by `panels` vectors, which are constants."""
    cdef const double* row[TILE_OTHERS]
    cdef vec[TILE_SUMS] least
    cdef vec[4] x
    cdef vec y
    cdef Py_ssize_t k
    cdef int o, p
    fill_tile(least, splat(INFINITY))
    for o in range(others):
        row[o] = a.cells + min(o, rows - 1) * a.down
    for k in range(depth):
        for p in range(panels):
            x[p] = load(<real*>strip.cells + k * strip.down + p * LANES)
        for o in range(others):
            y = splat(row[o][k * a.across])
            for p in range(panels):
                least[o * panels + p] = vmin(least[o * panels + p], x[p] + y)
    for o in range(others):
        for p in range(panels):
            y = least[o * panels + p]
            if not fresh:
                y = vmin(y, load(<real*>best.cells + o * best.down + p * LANES))
            store(<real*>best.cells + o * best.down + p * LANES, y)


cdef inline void lower_strip(
    int panels, View a, Py_ssize_t rows, View strip, Py_ssize_t depth, bint fresh, View best
) noexcept nogil:
    cdef Py_ssize_t i
    cdef View part, target
    for i from 0 <= i < rows by TILE_OTHERS:
        part, target = view_from(a, i, 0), view_from(best, i, 0)
        if rows - i == 1:
            lower_tile(1, panels, part, 1, strip, depth, fresh, target)
        else:
            lower_tile(TILE_OTHERS, panels, part, rows - i, strip, depth, fresh, target)


cdef inline void by_strips(
    View a, View b, View best, Py_ssize_t rows, Py_ssize_t columns, Py_ssize_t depth, double* room
) noexcept nogil:
    cdef Py_ssize_t width = LANES * TILE_PANELS, start, here, j
    cdef View part, strip
    for start from 0 <= start < depth by PATCH:
        part, here = view_from(a, 0, start), min(depth - start, <Py_ssize_t>PATCH)
        for j from 0 <= j < columns by width:
            strip = view_from(b, start, j)
            # A strip that is read once is not worth packing.
            if rows > TILE_OTHERS or b.across != 1 or j + width > columns:
                copy_cells(strip, View(room, width, 1), here, min(width, columns - j))
                strip = View(room, width, 1)
            if columns - j <= LANES:
                lower_strip(1, part, rows, strip, here, start == 0, view_from(best, 0, j))
            else:
                lower_strip(TILE_PANELS, part, rows, strip, here, start == 0, view_from(best, 0, j))


cdef inline double least_sum(const double* x, const double* y, Py_ssize_t depth) noexcept nogil:
    """There are at least LANES terms."""
    cdef vec least = load(<real*>x + depth - LANES) + load(<real*>y + depth - LANES)
    cdef Py_ssize_t k
    for k from 0 <= k < depth - LANES by LANES:
        least = vmin(least, load(<real*>x + k) + load(<real*>y + k))
    for k in range(LANES):
        least = vmin(least, splat(lane(least, k)))
    return lane(least, 0)


cdef void multiply(
    View a, View b, View out, Py_ssize_t rows, Py_ssize_t columns, Py_ssize_t depth,
    double* workspace,
) noexcept nogil:
    cdef Py_ssize_t width = LANES * TILE_PANELS, i, j
    cdef View best = View(workspace + PATCH * width, round_up(columns, width), 1)
    if rows <= TILE_OTHERS and a.across == 1 and b.down == 1 and depth >= 4 * LANES:
        for j in range(columns):
            for i in range(rows):
                view_from(out, i, j).cells[0] = least_sum(
                    view_from(a, i, 0).cells, view_from(b, 0, j).cells, depth
                )
    else:
        by_strips(a, b, best, rows, columns, depth, workspace)
        copy_cells(best, out, rows, columns)


cdef MinPlusKernels kernels = MinPlusKernels(multiply)
table = PyCapsule_New(&kernels, NULL, NULL)
