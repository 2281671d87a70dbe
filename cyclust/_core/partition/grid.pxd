# The grid of a map. Nodes are numbered row by row, and neighbours lie 1 apart. In a hexagonal grid
# the odd rows are shifted right by a half.

from libc.math cimport sqrt

from cyclust._core.runtime.matrix cimport Matrix

cdef struct Grid:
    Py_ssize_t rows, columns
    bint hexagonal, toroidal

# Whether the grid has nodes, not too many, and closes up if it is a torus.
cdef bint grid_usable(const Grid* grid) noexcept nogil

# Write each node's x and y.
cdef void place_nodes(const Grid* grid, double* positions) noexcept nogil

# Write each node's mean distance to its neighbours, from k centres in working units.
cdef void u_matrix(
    const Grid* grid, const Matrix* frame, const double* centers, double* out
) noexcept nogil


cdef inline Py_ssize_t node_count(const Grid* grid) noexcept nogil:
    return grid.rows * grid.columns


cdef inline double row_spacing(const Grid* grid) noexcept nogil:
    return sqrt(0.75) if grid.hexagonal else 1.0


cdef inline Py_ssize_t shift_of(const Grid* grid, Py_ssize_t row) noexcept nogil:
    """In half steps."""
    return row & 1 if grid.hexagonal else 0


cdef inline Py_ssize_t shorter_way(
    const Grid* grid, Py_ssize_t gap, Py_ssize_t period
) noexcept nogil:
    gap = max(gap, -gap)
    return min(gap, period - gap) if grid.toroidal else gap


cdef inline double grid_square(const Grid* grid, Py_ssize_t down, Py_ssize_t halves) noexcept nogil:
    """The squared length of so many rows down and half steps across."""
    return (0.75 if grid.hexagonal else 1.0) * down * down + 0.25 * halves * halves


cdef inline bint adjacent(const Grid* grid, unsigned a, unsigned b) noexcept nogil:
    cdef unsigned columns = grid.columns
    cdef Py_ssize_t row_a = a // columns, row_b = b // columns
    cdef Py_ssize_t halves = 2 * (<Py_ssize_t>(a % columns) - <Py_ssize_t>(b % columns))
    halves += shift_of(grid, row_a) - shift_of(grid, row_b)
    halves = shorter_way(grid, halves, 2 * grid.columns)
    return grid_square(grid, shorter_way(grid, row_a - row_b, grid.rows), halves) == 1
