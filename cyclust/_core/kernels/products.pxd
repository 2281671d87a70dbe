# The outer products of rows' deviations from a mean, at d^2 / 2 products a row.

from cyclust._core.kernels.deviations cimport line_start
from cyclust._core.kernels.gaussians cimport padded
from cyclust._core.kernels.vector cimport LANES, add_to, load, splat, vec
from cyclust._core.runtime.sizes cimport ceil_div

# Row-major and padded, each times the root of its share.
cdef struct Deviations:
    const double* cells
    Py_ssize_t count, d


cdef inline void add_patch(
    Deviations rows, Py_ssize_t line, int lines, Py_ssize_t column, int vectors, double* squares
) noexcept nogil:
    """The products of a constant number of columns from `line` with as constant a number of
    vectors of columns from `column`."""
    cdef vec[24] sums
    cdef vec[3] x
    cdef const double* row = rows.cells
    cdef Py_ssize_t _
    cdef int i, v
    for i in range(lines * vectors):
        sums[i] = splat(0)
    for _ in range(rows.count):
        for v in range(vectors):
            x[v] = load(row + column + v * LANES)
        for i in range(lines):
            for v in range(vectors):
                sums[i * vectors + v] += splat(row[line + i]) * x[v]
        row += padded(rows.d)
    for i in range(lines):
        for v in range(vectors):
            add_to(squares + line_start(line + i) + column + v * LANES, sums[i * vectors + v])


cdef inline void add_band(
    Deviations rows, Py_ssize_t line, int lines, double* squares
) noexcept nogil:
    cdef Py_ssize_t column, left
    for column from 0 <= column < line + lines by 3 * LANES:
        left = ceil_div(line + lines - column, LANES)
        if left >= 3:
            add_patch(rows, line, lines, column, 3, squares)
        elif left == 2:
            add_patch(rows, line, lines, column, 2, squares)
        else:
            add_patch(rows, line, lines, column, 1, squares)


cdef inline void add_products(Deviations rows, double* squares) noexcept nogil:
    """Add each row's outer product to a lower triangle; see `line_start`."""
    cdef Py_ssize_t line = 0
    while LANES == 8 and line + 4 < rows.d:
        add_band(rows, line, 8, squares)
        line += 8
    while line < rows.d:
        add_band(rows, line, 4, squares)
        line += 4
