"""The shape of a map (Vesanto and others 2000) and its first codebook."""

from libc.math cimport lround, sqrt
from libc.string cimport memcpy

from cyclust._core.linalg.vectors cimport add_multiple
from cyclust._core.partition.grid cimport node_count, row_spacing, shift_of
from cyclust._core.partition.principal cimport Outline, outline_rows
from cyclust._core.partition.seeding cimport RANDOM_ROWS, seed_centers
from cyclust._core.rows.packing cimport Packed, new_packed
from cyclust._core.rows.reading cimport copy_filled_row, project
from cyclust._core.runtime.cpu cimport F32
from cyclust._core.runtime.memory cimport Scratch, new_scratch, release
from cyclust._core.runtime.random cimport Random, random_stream, random_unit
from cyclust._core.runtime.status cimport OK, STOPPED
from cyclust._core.runtime.threads cimport stopped

cdef double MOST_NODES = 1600
cdef double MOST_STRETCH = 2
cdef double HALF_WIDTH = 3 ** 0.5   # of a uniform spread, in standard deviations


cdef Status default_shape(const Matrix* X, double n, Grid* grid, Run* run) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef Outline outline
    cdef Status status = outline_rows(X, &outline, &scratch)
    if status != OK:
        return release(&scratch, status)
    cdef double nodes = min(5 * sqrt(n), n, MOST_NODES), stretch = MOST_STRETCH
    if outline.deviations[0] < MOST_STRETCH * outline.deviations[1]:
        stretch = outline.deviations[0] / outline.deviations[1]
    grid.rows = 1 if X.d == 1 else max(1, lround(sqrt(nodes / stretch / row_spacing(grid))))
    if grid.hexagonal and grid.toroidal and grid.rows > 1:
        grid.rows -= grid.rows % 2
    grid.columns = max(1, min(lround(nodes / grid.rows), <Py_ssize_t>(n / grid.rows)))
    return release(&scratch, OK)


cdef inline double spread_out(double place, Py_ssize_t count) noexcept nogil:
    return HALF_WIDTH * (2 * (place + 0.5) / count - 1)


cdef void add_plane(
    const Grid* grid, const Outline* outline, Py_ssize_t node, Py_ssize_t d, double* center
) noexcept nogil:
    """The longer side of the grid follows the first component."""
    cdef Py_ssize_t row = node // grid.columns
    cdef double x = node % grid.columns, y = spread_out(row, grid.rows)
    cdef bint tall = grid.rows * row_spacing(grid) > grid.columns
    if grid.hexagonal and grid.rows > 1:
        x += 0.5 * shift_of(grid, row) - 0.25
    add_multiple(center, spread_out(x, grid.columns), outline.axes + tall * d, d)
    add_multiple(center, y, outline.axes + (not tall) * d, d)


cdef Status sample_rows(
    const Matrix* X, Py_ssize_t k, Random* rng, double* centers, Run* run
) noexcept nogil:
    """Rows repeat only if there are more nodes than rows."""
    cdef Packed packed = new_packed(X, F32, NULL, X.n)
    cdef Py_ssize_t first = 0
    cdef Status status = OK
    while status == OK and first < k:
        status = seed_centers(
            &packed, RANDOM_ROWS, min(X.n, k - first), rng, centers + first * X.d, run
        )
        first += X.n
        if stopped(run):
            return STOPPED
    return status


cdef Status start_codebook(
    const Matrix* X, const Grid* grid, MapStart start, uint64_t seed, double* centers, Run* run
) noexcept nogil:
    cdef Random rng = random_stream(seed, 0)
    if start == SAMPLED_ROWS:
        return sample_rows(X, node_count(grid), &rng, centers, run)
    cdef Scratch scratch = new_scratch(run)
    cdef Outline outline
    cdef Status status = outline_rows(X, &outline, &scratch)
    cdef Py_ssize_t d = X.d, node, j
    cdef double* center
    for node in range(node_count(grid) if status == OK else 0):
        center = centers + node * d
        memcpy(center, outline.mean, d * sizeof(double))
        if start == PRINCIPAL_PLANE:
            add_plane(grid, &outline, node, d, center)
        else:
            for j in range(d):
                center[j] += outline.spreads[j] * HALF_WIDTH * (2 * random_unit(&rng) - 1)
        if not project(X, center):
            copy_filled_row(X, node % X.n, X.origin, center)
    return release(&scratch, status)
