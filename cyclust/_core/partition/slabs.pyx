"""The parallel pass of the soft methods, to the same bits on any number of threads.

The rows are cut into slabs whose number follows from the data and a byte budget alone. Each slab is
summed a block at a time, in row order, and the slabs are added in order.
"""

from libc.string cimport memcpy, memset

from cyclust._core.rows.packing cimport panels_at, row_at, take_stages
from cyclust._core.runtime.matrix cimport stored
from cyclust._core.runtime.memory cimport take, take_doubles
from cyclust._core.runtime.sizes cimport ceil_div, clamp, even_count, merge_step, round_up
from cyclust._core.runtime.status cimport OK
from cyclust._core.runtime.threads cimport parallel_for, stopped

cdef enum:
    BUDGET = 1 << 22        # doubles for all slabs' sums, unless FEW_SLABS need more
    FEW_SLABS = 4
    MOST_SLABS = 256
    CYCLES_PER_POLL = 1 << 22

cdef struct Job:
    Slabs* slabs
    AddBlock add
    void* inner
    double row_cycles
    double* statistics


cdef Slabs new_slabs(
    const Packed* packed, Py_ssize_t block_rows, Py_ssize_t size, Scratch* keep
) noexcept nogil:
    cdef Py_ssize_t n = packed.n, tile = packed.kernels.tile_rows
    # Clearing and adding up the slabs must cost little beside filling them.
    cdef Py_ssize_t count = max(n // 512, min(n // 96, 16), min(n // 32, packed.X.d // 512, 4))
    cdef Slabs slabs
    count = min(even_count(count), clamp(BUDGET // max(size, 1), FEW_SLABS, MOST_SLABS))
    slabs.packed, slabs.run, slabs.size = packed, keep.run, size
    slabs.slab_rows = round_up(ceil_div(n, count), tile)
    slabs.count = ceil_div(n, slabs.slab_rows)
    count = ceil_div(slabs.slab_rows, round_up(max(block_rows, 1), tile))
    slabs.block_rows = round_up(ceil_div(slabs.slab_rows, count), tile)
    slabs.sums = take_doubles(keep, slabs.count * stride_of(&slabs))
    slabs.stages = take_stages(packed, slabs.block_rows, keep)
    slabs.weights = <char*>take(keep, keep.run.n_threads, kept_apart(8 * slabs.block_rows))
    return slabs


cdef inline Py_ssize_t stride_of(const Slabs* slabs) noexcept nogil:
    return kept_apart(8 * slabs.size) // 8


cdef inline void fill_weights(const Packed* packed, const Block* block, stored* out) noexcept nogil:
    cdef const double* weights = packed.X.weights
    cdef Py_ssize_t i
    if weights:
        for i in range(block.count):
            out[i] = weights[row_at(packed, block.first + i)]
    else:
        for i in range(block.count):
            out[i] = 1
    for i in range(block.count, round_up(block.count, packed.kernels.tile_rows)):
        out[i] = 0


cdef void slab_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    cdef Job* job = <Job*>data
    cdef Slabs* slabs = job.slabs
    cdef const Packed* packed = slabs.packed
    cdef Py_ssize_t stop = min((index + 1) * slabs.slab_rows, packed.n)
    cdef double* sums = slabs.sums + index * stride_of(slabs)
    cdef char* weights = slabs.weights + thread * kept_apart(8 * slabs.block_rows)
    cdef Block block = Block(Panels(NULL, NULL), weights, index * slabs.slab_rows, 0, thread)
    cdef double cycles = 0
    memset(sums, 0, slabs.size * sizeof(double))
    while block.first < stop:
        block.count = min(slabs.block_rows, stop - block.first)
        block.panels = panels_at(packed, block.first, block.count, &slabs.stages[thread])
        if packed.kernels.cell_bytes == sizeof(float):
            fill_weights(packed, &block, <float*>weights)
        else:
            fill_weights(packed, &block, <double*>weights)
        job.add(job.inner, &block, sums)
        block.first += block.count
        cycles += job.row_cycles * block.count
        if cycles > CYCLES_PER_POLL:
            cycles = 0
            if stopped(slabs.run):
                return


cdef void merge_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    cdef Job* job = <Job*>data
    cdef Py_ssize_t step = merge_step(job.slabs.count), first = index * step, _, j
    cdef Py_ssize_t count = min(job.slabs.size - first, step)
    cdef double* out = job.statistics + first
    cdef const double* part = job.slabs.sums + first
    memcpy(out, part, count * sizeof(double))
    for _ in range(1, job.slabs.count):
        part += stride_of(job.slabs)
        for j in range(count):
            out[j] += part[j]


cdef Status sum_slabs(
    Slabs* slabs, AddBlock add, void* job, double row_cycles, double* statistics
) noexcept nogil:
    cdef Job whole = Job(slabs, add, job, row_cycles, statistics)
    cdef Status status = parallel_for(
        slabs.run, slab_task, &whole, slabs.count, row_cycles * slabs.packed.n
    )
    if status != OK:
        return status
    return parallel_for(
        slabs.run, merge_task, &whole, ceil_div(slabs.size, merge_step(slabs.count)),
        0.5 * slabs.size * slabs.count,
    )
