"""Go through all distances without storing them: O(n^2 d) time, and a strip of memory a thread.

`sweep_pairs` plays the blocks against each other as a round-robin tournament: in round r, block i
meets block r - i. No block plays twice in a round, so a visit may write to the rows on both sides.
"""

from cyclust._core.rows.packing cimport Stage
from cyclust._core.rows.pairs cimport (
    Block, block_at, measure_strip, pair_cycles, spare_size, take_block_stages, tile_of,
)
from cyclust._core.runtime.memory cimport Scratch, new_scratch, release, take_doubles
from cyclust._core.runtime.sizes cimport ceil_div, clamp, round_up
from cyclust._core.runtime.status cimport NO_MEMORY, OK
from cyclust._core.runtime.threads cimport parallel_for, stopped

cdef enum:
    MOST_BLOCK_ROWS = 256

cdef struct Side:
    const Packed* rows
    Py_ssize_t step, blocks
    Stage* stages

cdef struct Sweep:
    Side tiles, others
    Visit visit
    void* job
    Run* run
    Py_ssize_t round, room
    double* workspaces      # per thread: a strip, then the spare doubles


cdef Py_ssize_t block_rows(const Packed* rows) noexcept nogil:
    return round_up(clamp(rows.n // 32, 1, MOST_BLOCK_ROWS), rows.kernels.tile_rows)


cdef Side new_side(const Packed* rows, Scratch* scratch) noexcept nogil:
    cdef Py_ssize_t step = block_rows(rows)
    return Side(rows, step, ceil_div(rows.n, step), take_block_stages(rows, step, scratch))


cdef Sweep new_sweep(
    const Packed* tiles, const Packed* others, Visit visit, void* job, Scratch* scratch
) noexcept nogil:
    cdef Py_ssize_t room = block_rows(others) * tiles.kernels.tile_rows + spare_size(tiles.X)
    room = round_up(room, 8)
    return Sweep(
        new_side(tiles, scratch), new_side(others, scratch), visit, job, scratch.run, 0, room,
        take_doubles(scratch, scratch.run.n_threads * room),
    )


cdef inline Block block_of(Side side, Py_ssize_t index, int thread) noexcept nogil:
    cdef Py_ssize_t first = index * side.step
    return block_at(side.rows, first, min(side.step, side.rows.n - first), &side.stages[thread])


cdef void meet(Sweep* sweep, Block tiles, Block others, bint mirrored, int thread) noexcept nogil:
    cdef Py_ssize_t width = tiles.packed.kernels.tile_rows, index
    cdef double* distances = sweep.workspaces + thread * sweep.room
    cdef Block tile
    cdef Strip strip
    for index in range(ceil_div(tiles.count, width)):
        if stopped(sweep.run):
            return
        tile = tile_of(tiles, index * width)
        measure_strip(others, tile, distances, distances + sweep.others.step * width)
        strip = Strip(
            distances, width, others.first, others.count, tile.first, tile.count, mirrored
        )
        sweep.visit(sweep.job, &strip, thread)


cdef void match_task(void* data, Py_ssize_t a, int thread) noexcept nogil:
    cdef Sweep* sweep = <Sweep*>data
    cdef Py_ssize_t b = (sweep.round - a + sweep.tiles.blocks) % sweep.tiles.blocks
    cdef Block tiles, others
    if a <= b:
        tiles, others = block_of(sweep.tiles, a, thread), block_of(sweep.others, b, thread)
        meet(sweep, tiles, others, a != b, thread)


cdef Status sweep_pairs(const Packed* rows, Visit visit, void* job, Run* run) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef Sweep sweep = new_sweep(rows, rows, visit, job, &scratch)
    cdef double work = 0.5 * rows.n * sweep.tiles.step * pair_cycles(rows.X)
    cdef Status status = NO_MEMORY if scratch.failed else OK
    run.total = sweep.tiles.blocks
    while status == OK and sweep.round < sweep.tiles.blocks:
        run.done = sweep.round
        status = parallel_for(run, match_task, &sweep, sweep.tiles.blocks, work)
        sweep.round += 1
    return release(&scratch, status)


cdef void across_task(void* data, Py_ssize_t a, int thread) noexcept nogil:
    cdef Sweep* sweep = <Sweep*>data
    cdef Block tiles = block_of(sweep.tiles, a, thread)
    cdef Py_ssize_t b
    if thread == 0:
        sweep.run.done = a
    for b in range(sweep.others.blocks):
        if stopped(sweep.run):
            return
        meet(sweep, tiles, block_of(sweep.others, b, thread), False, thread)


cdef Status sweep_across(
    const Packed* tiles, const Packed* others, Visit visit, void* job, Run* run
) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef Sweep sweep = new_sweep(tiles, others, visit, job, &scratch)
    cdef double work = pair_cycles(tiles.X) * tiles.n * others.n
    if scratch.failed:
        return release(&scratch, NO_MEMORY)
    run.total = sweep.tiles.blocks
    return release(&scratch, parallel_for(run, across_task, &sweep, sweep.tiles.blocks, work))
