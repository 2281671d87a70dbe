"""All distances between some rows, as a square matrix. Each pair is measured once.

A task fills one block on or below the diagonal, and its mirror image. No distance depends on the
blocks, so their size may follow the threads.
"""

from libc.math cimport sqrt

from cyclust._core.rows.packing cimport Stage, panel_kernels
from cyclust._core.rows.pairs cimport (
    Block, block_at, block_from, measure_strip, pair_cycles, spare_size, strip_kernels,
    take_block_stages, tile_of,
)
from cyclust._core.runtime.cpu cimport F64
from cyclust._core.runtime.memory cimport new_scratch, release, take, take_zeros
from cyclust._core.runtime.sizes cimport ceil_div, clamp, round_up
from cyclust._core.runtime.status cimport NO_DISTANCE, NO_MEMORY, OK
from cyclust._core.runtime.threads cimport parallel_for, stopped

cdef enum:
    LARGEST_SQUARE = 8000       # rows: 512 MB
    MOST_BLOCK_ROWS = 96
    CYCLES_PER_POLL = 1000000

cdef struct Square:
    const Packed* rows
    double* cells
    bint symmetric
    Run* run
    Py_ssize_t step, room
    Stage* row_stages
    Stage* column_stages
    double* workspaces      # per thread: a strip, then the spare doubles
    bint unmeasured         # any thread may set it

cdef Py_ssize_t limit = LARGEST_SQUARE


def limit_square(Py_ssize_t rows=LARGEST_SQUARE) -> None:
    """For tests: send fewer rows down the routes of large trees."""
    global limit
    limit = rows


cdef Py_ssize_t largest_square() noexcept nogil:
    return limit


cdef Py_ssize_t square_stride(Py_ssize_t n) noexcept nogil:
    return round_up(round_up(n, panel_kernels(F64).tile_rows), 8) | 8


cdef double* take_square(Scratch* scratch, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t rows = round_up(n, panel_kernels(F64).tile_rows)
    return <double*>take(scratch, rows, square_stride(n) * sizeof(double))


cdef inline Block block_of(const Square* square, Py_ssize_t index, Stage* stage) noexcept nogil:
    cdef Py_ssize_t first = index * square.step
    return block_at(square.rows, first, min(square.step, square.rows.n - first), stage)


cdef void block_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    cdef Square* square = <Square*>data
    cdef Py_ssize_t width = square.rows.kernels.tile_rows, stride = square_stride(square.rows.n)
    cdef Py_ssize_t a = <Py_ssize_t>((sqrt(8.0 * index + 1) - 1) / 2), b = index - a * (a + 1) // 2
    cdef Py_ssize_t offset
    cdef double* strip = square.workspaces + thread * square.room
    cdef Block tile, others, rows = block_of(square, a, &square.row_stages[thread])
    cdef Block columns = rows if a == b else block_of(square, b, &square.column_stages[thread])
    cdef bint slow = pair_cycles(square.rows.X) * width * square.step > CYCLES_PER_POLL
    for offset from 0 <= offset < columns.count by width:
        if slow and stopped(square.run):
            return
        tile, others = tile_of(columns, offset), block_from(rows, offset if a == b else 0)
        measure_strip(others, tile, strip, strip + square.step * width)
        if not strip_kernels.place(
            strip, others.count, square.cells + others.first * stride + tile.first,
            square.cells + tile.first * stride + others.first if square.symmetric else NULL, stride,
        ):
            square.unmeasured = True


cdef Status fill_square(const Packed* rows, double* out, bint symmetric, Run* run) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef Py_ssize_t n = rows.n, width = rows.kernels.tile_rows
    cdef Py_ssize_t step = clamp(<Py_ssize_t>(n / sqrt(8.0 * run.n_threads)), 1, MOST_BLOCK_ROWS)
    step = round_up(step, width)
    cdef Py_ssize_t room = round_up(step * width + spare_size(rows.X), 8)
    cdef Py_ssize_t blocks = ceil_div(n, step)
    cdef Square square = Square(
        rows, out, symmetric, run, step, room, take_block_stages(rows, step, &scratch),
        take_block_stages(rows, step, &scratch),
        <double*>take_zeros(&scratch, run.n_threads * room, sizeof(double)), False,
    )
    if scratch.failed:
        return release(&scratch, NO_MEMORY)
    cdef Status status = parallel_for(
        run, block_task, &square, blocks * (blocks + 1) // 2, pair_cycles(rows.X) * n * n / 2
    )
    return release(&scratch, NO_DISTANCE if status == OK and square.unmeasured else status)
