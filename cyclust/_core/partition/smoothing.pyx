"""The update of a batch map (Kohonen 1995): blend the nodes' records, and take their means.

A Gaussian factors into one down the grid and one across it, also on a torus, and on a hexagonal
grid once even and odd rows are kept apart. A node with no row in reach stays where it is. Cost: O(k
d) times the sides of the grid for a Gaussian, and times the nodes in a bubble.
"""

from libc.math cimport exp
from libc.string cimport memcpy

from cyclust._core.kernels.maps cimport bubble_reach
from cyclust._core.kernels.records cimport COUNT, record_size
from cyclust._core.partition.grid cimport (
    grid_square, node_count, row_spacing, shift_of, shorter_way,
)
from cyclust._core.partition.moves cimport move_to_mean
from cyclust._core.rows.reading cimport exact
from cyclust._core.runtime.cpu cimport F32, F64, load_kernels
from cyclust._core.runtime.memory cimport take, take_doubles
from cyclust._core.runtime.sizes cimport ceil_div, clamp
from cyclust._core.runtime.status cimport OK
from cyclust._core.runtime.threads cimport parallel_for

cdef const MapKernels* narrow = <const MapKernels*>load_kernels("maps", F32)
cdef const MapKernels* wide = <const MapKernels*>load_kernels("maps", F64)

cdef double GAUSSIAN_REACH = 20     # standard deviations; products of two factors stay normal
cdef double TASK_CYCLES = 50000

cdef struct Job:
    Smoother* smoother
    const double* records
    double* centers
    double radius
    Py_ssize_t reach_down, reach_across, step

# Some consecutive rows or columns, which may run round a torus.
cdef struct Span:
    Py_ssize_t first, count, period


cdef const MapKernels* map_kernels(bint single) noexcept nogil:
    return narrow if single else wide


cdef inline Py_ssize_t parities(const Grid* grid) noexcept nogil:
    return 2 if grid.hexagonal and grid.rows > 1 else 1


cdef Smoother new_smoother(
    const Matrix* frame, const Grid* grid, bint bubble, Scratch* keep
) noexcept nogil:
    cdef Py_ssize_t k = node_count(grid), size = record_size(frame)
    cdef Py_ssize_t longest = k if bubble else max(grid.rows, 2 * grid.columns)
    cdef Palette* palettes = <Palette*>take(keep, keep.run.n_threads, sizeof(Palette))
    cdef int thread
    for thread in range(keep.run.n_threads if palettes else 0):
        palettes[thread] = Palette(
            <const double**>take(keep, longest, sizeof(double*)), take_doubles(keep, longest), 0,
            take_doubles(keep, size), take_doubles(keep, frame.d),
        )
    return Smoother(
        frame, keep.run, grid, bubble, take_doubles(keep, grid.rows),
        take_doubles(keep, 2 * grid.columns),
        take_doubles(keep, 0 if bubble else k * parities(grid) * size), take_doubles(keep, k),
        palettes,
    )


cdef inline Span span(
    const Grid* grid, Py_ssize_t middle, Py_ssize_t reach, Py_ssize_t period
) noexcept nogil:
    if not grid.toroidal:
        return Span(
            max(middle - reach, 0), min(middle + reach + 1, period) - max(middle - reach, 0), period
        )
    if 2 * reach >= period:
        return Span(0, period, period)
    return Span((middle - reach + period) % period, 2 * reach + 1, period)


cdef inline Py_ssize_t at(Span span, Py_ssize_t i) noexcept nogil:
    return span.first + i - (span.period if span.first + i >= span.period else 0)


cdef inline void offer(Palette* palette, const double* record, double factor) noexcept nogil:
    palette.sources[palette.count], palette.factors[palette.count] = record, factor
    palette.count += factor > 0 and record[<int>COUNT] > 0


cdef void blend_column(const Job* job, Palette* palette, Py_ssize_t node) noexcept nogil:
    cdef const Smoother* smoother = job.smoother
    cdef const Grid* grid = smoother.grid
    cdef Py_ssize_t size = record_size(smoother.frame), row = node // grid.columns, parity, i, other
    cdef const double* column = job.records + node % grid.columns * size
    cdef Span rows = span(grid, row, job.reach_down, grid.rows)
    for parity in range(parities(grid)):
        palette.count = 0
        for i in range(rows.count):
            other = at(rows, i)
            if shift_of(grid, other) == parity:
                offer(
                    palette, column + other * grid.columns * size,
                    smoother.down[shorter_way(grid, other - row, grid.rows)],
                )
        wide.blend(
            palette.sources, palette.factors, palette.count, size,
            smoother.columns + (parity * node_count(grid) + node) * size,
        )


cdef void list_gaussian(const Job* job, Palette* palette, Py_ssize_t node) noexcept nogil:
    cdef const Smoother* smoother = job.smoother
    cdef const Grid* grid = smoother.grid
    cdef Py_ssize_t size = record_size(smoother.frame), column = node % grid.columns, parity, i
    cdef Py_ssize_t x = 2 * column + shift_of(grid, node // grid.columns), halves
    cdef Span columns = span(grid, column, job.reach_across, grid.columns)
    cdef const double* blended
    for parity in range(parities(grid)):
        blended = smoother.columns + (parity * node_count(grid) + node - column) * size
        for i in range(columns.count):
            halves = shorter_way(grid, 2 * at(columns, i) + parity - x, 2 * grid.columns)
            offer(palette, blended + at(columns, i) * size, smoother.across[halves])


cdef void list_bubble(const Job* job, Palette* palette, Py_ssize_t node) noexcept nogil:
    cdef const Grid* grid = job.smoother.grid
    cdef Py_ssize_t size = record_size(job.smoother.frame), row = node // grid.columns, i, j
    cdef Py_ssize_t x = 2 * (node % grid.columns) + shift_of(grid, row), other, down, halves
    cdef Span rows = span(grid, row, job.reach_down, grid.rows)
    cdef Span columns = span(grid, node % grid.columns, job.reach_across, grid.columns)
    cdef double reach = bubble_reach(job.radius)
    for i in range(rows.count):
        other = at(rows, i)
        down = shorter_way(grid, other - row, grid.rows)
        for j in range(columns.count):
            halves = shorter_way(
                grid, 2 * at(columns, j) + shift_of(grid, other) - x, 2 * grid.columns
            )
            if grid_square(grid, down, halves) <= reach:
                offer(palette, job.records + (other * grid.columns + at(columns, j)) * size, 1)


cdef void move_node(const Job* job, Palette* palette, Py_ssize_t node) noexcept nogil:
    cdef const Matrix* frame = job.smoother.frame
    cdef double* center = job.centers + node * frame.d
    palette.count = 0
    if job.smoother.bubble:
        list_bubble(job, palette, node)
    else:
        list_gaussian(job, palette, node)
    wide.blend(palette.sources, palette.factors, palette.count, record_size(frame), palette.blend)
    move_to_mean(frame, palette.blend, center, palette.mean)
    exact.squared_distances(center, palette.mean, 1, frame.d, job.smoother.moves + node)
    memcpy(center, palette.mean, frame.d * sizeof(double))


cdef void column_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    cdef Job* job = <Job*>data
    cdef Palette palette = job.smoother.palettes[thread]
    cdef Py_ssize_t node
    for node in range(index * job.step, min((index + 1) * job.step, node_count(job.smoother.grid))):
        blend_column(job, &palette, node)


cdef void move_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    cdef Job* job = <Job*>data
    cdef Palette palette = job.smoother.palettes[thread]
    cdef Py_ssize_t node
    for node in range(index * job.step, min((index + 1) * job.step, node_count(job.smoother.grid))):
        move_node(job, &palette, node)


cdef inline double gaussian(double square, double radius) noexcept nogil:
    if square > (GAUSSIAN_REACH * radius) ** 2:
        return 0
    return exp(-square / (2 * radius * radius)) if square else 1


cdef Status smooth(
    Smoother* smoother, const double* records, double radius, double* centers, double* moved
) noexcept nogil:
    cdef const Grid* grid = smoother.grid
    cdef Py_ssize_t k = node_count(grid), i
    cdef double reach = min(radius if smoother.bubble else GAUSSIAN_REACH * radius, <double>k)
    cdef Job job = Job(
        smoother, records, centers, radius, <Py_ssize_t>(reach / row_spacing(grid)) + 1,
        <Py_ssize_t>reach + 1, 0,
    )
    cdef double down = min(2 * job.reach_down, grid.rows)
    cdef double across = min(2 * job.reach_across, grid.columns)
    cdef double cycles = (down * across if smoother.bubble else down + across) + 8
    cdef Status status = OK
    cycles *= record_size(smoother.frame) / 4.0 + 4
    job.step = clamp(<Py_ssize_t>(TASK_CYCLES / cycles), 1, k)
    if not smoother.bubble:
        for i in range(grid.rows):
            smoother.down[i] = gaussian(grid_square(grid, i, 0), radius)
        for i in range(2 * grid.columns):
            smoother.across[i] = gaussian(grid_square(grid, 0, i), radius)
        status = parallel_for(smoother.run, column_task, &job, ceil_div(k, job.step), k * cycles)
    if status == OK:
        status = parallel_for(smoother.run, move_task, &job, ceil_div(k, job.step), k * cycles)
    moved[0] = 0
    for i in range(k if status == OK else 0):
        moved[0] += smoother.moves[i]
    return status
