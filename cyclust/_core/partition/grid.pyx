"""What follows from a map's grid: positions, and the U-matrix (Ultsch and Siemon 1990)."""

from cyclust._core.partition.search cimport MOST_CENTERS
from cyclust._core.rows.reading cimport exact


cdef bint grid_usable(const Grid* grid) noexcept nogil:
    return (
        grid.rows >= 1 and 1 <= grid.columns <= MOST_CENTERS // 2 // grid.rows
        and not (grid.hexagonal and grid.toroidal and grid.rows > 1 and grid.rows % 2)
    )


cdef void place_nodes(const Grid* grid, double* positions) noexcept nogil:
    cdef Py_ssize_t node, row
    for node in range(node_count(grid)):
        row = node // grid.columns
        positions[2 * node] = node % grid.columns + 0.5 * shift_of(grid, row)
        positions[2 * node + 1] = row * row_spacing(grid)


cdef void u_matrix(
    const Grid* grid, const Matrix* frame, const double* centers, double* out
) noexcept nogil:
    cdef Py_ssize_t d = frame.d, node, row, column, other, count
    cdef double square, total
    for node in range(node_count(grid)):
        count, total = 0, 0
        # The nine nodes around, each once however narrow the grid.
        for row in range(-1, min(grid.rows, 3) - 1):
            for column in range(-1, min(grid.columns, 3) - 1):
                other = (node // grid.columns + row + grid.rows) % grid.rows * grid.columns
                other += (node + column + grid.columns) % grid.columns
                if adjacent(grid, node, other):
                    exact.squared_distances(centers + node * d, centers + other * d, 1, d, &square)
                    count, total = count + 1, total + sqrt(square)
        out[node] = total / max(count, 1) / frame.scale
