"""The pass of a map: that of k-means, and the search for each row's best two nodes.

The two are screened in float32 and close calls are settled in float64, so the answer is always that
of the least float64 squared distances, ties to the lowest node. Cost: O(n k d).
"""

from libc.string cimport memcpy

from cyclust._core.kernels.nearest cimport Probe
from cyclust._core.partition.assignment cimport (
    ERRORS, assignment_source, merge_statistics, pass_once, statistics_in,
)
from cyclust._core.partition.drift cimport nearest_kernels
from cyclust._core.partition.grid cimport adjacent
from cyclust._core.partition.search cimport TwoNearest, new_probe, two_nearest, two_nearest_room
from cyclust._core.partition.slabs cimport Block, Slabs, new_slabs, sum_slabs
from cyclust._core.partition.smoothing cimport map_kernels
from cyclust._core.rows.packing cimport Packed
from cyclust._core.rows.tally cimport tally_errors
from cyclust._core.runtime.matrix cimport weight_of
from cyclust._core.runtime.memory cimport Scratch, new_scratch, release, take_doubles, take_labels
from cyclust._core.runtime.sizes cimport round_up
from cyclust._core.runtime.status cimport NO_MEMORY, OK
from cyclust._core.runtime.threads cimport stopped

cdef enum:
    BLOCK_CELLS = 1 << 14
    MOST_BLOCK_PRODUCTS = 1 << 27

cdef struct Job:
    const Packed* packed
    Run* run
    const Grid* grid
    const double* centers
    Probe probe
    int32_t* labels
    Py_ssize_t block_rows, room
    int32_t* pairs          # by thread: a block's best nodes, then its second best
    double* rooms           # by thread, for `two_nearest`


cdef void rank_block(void* data, const Block* block, double* torn) noexcept nogil:
    cdef Job* job = <Job*>data
    cdef const Matrix* X = job.packed.X
    cdef int32_t* first = job.pairs + 2 * block.thread * job.block_rows
    cdef int32_t* second = first + job.block_rows
    cdef double* room = job.rooms + block.thread * job.room
    cdef double apart = 0
    cdef TwoNearest two
    cdef Py_ssize_t i
    map_kernels(True).nearest_two(
        X.incomplete, &job.probe, block.panels, block.count, first, second
    )
    for i in range(block.count):
        if second[i] < 0:
            if stopped(job.run):
                return
            two = two_nearest(job.packed, block.first + i, &job.probe, job.centers, room)
            first[i], second[i] = two.first, two.second
        apart += weight_of(X, block.first + i) * (not adjacent(job.grid, first[i], second[i]))
    if job.probe.k > 1:
        torn[0] += apart
    memcpy(job.labels + block.first, first, block.count * sizeof(int32_t))


cdef Status rank_rows(
    Assignment* state, const double* model, Py_ssize_t k, double* torn
) noexcept nogil:
    cdef Run* run = state.search.run
    cdef Scratch scratch = new_scratch(run)
    cdef Py_ssize_t d = state.packed.X.d, room = round_up(two_nearest_room(k, d), 16)
    cdef Slabs slabs = new_slabs(
        &state.packed, min(BLOCK_CELLS // d, MOST_BLOCK_PRODUCTS // (k * d)), 1, &scratch
    )
    cdef Grid grid = read_grid(model + k * d)
    cdef Job job = Job(
        &state.packed, run, &grid, model, new_probe(k, d, &scratch),
        state.search.labels, slabs.block_rows, room,
        take_labels(&scratch, 2 * run.n_threads * slabs.block_rows),
        take_doubles(&scratch, run.n_threads * room),
    )
    if scratch.failed:
        return release(&scratch, NO_MEMORY)
    job.probe.k, state.search.bounded = k, False
    nearest_kernels.aim(&job.probe, model, NULL, state.packed.origin)
    return release(&scratch, sum_slabs(&slabs, rank_block, &job, 20 + k * (d + 4) / 16.0, torn))


cdef Status accumulate(
    void* data, const double* model, Py_ssize_t k, int request, double* flat
) noexcept nogil:
    cdef Assignment* state = <Assignment*>data
    cdef const Matrix* X = state.packed.X
    if not request & TOPOLOGY:
        return assignment_source(state).accumulate(state, model, k, request, flat)
    cdef Status status = rank_rows(state, model, k, torn_weight(flat, X, k))
    if status != OK:
        return status
    return tally_errors(
        &state.tally, state.search.labels, model, k, statistics_in(flat, X, k).errors, NULL
    )


cdef Source mapping_source(Assignment* state) noexcept nogil:
    return Source(accumulate, state, state.packed.X)


cdef Status mapping_pass(
    const Matrix* X, const double* model, Py_ssize_t k, int request, double* statistics,
    int32_t* labels, Run* run,
) noexcept nogil:
    return pass_once(accumulate, X, model, k, request, statistics, labels, run)


cdef void merge_mappings(
    const Matrix* frame, Py_ssize_t k, int request, double* into, const double* later, double offset
) noexcept nogil:
    merge_statistics(frame, k, ERRORS if request & TOPOLOGY else request, into, later, offset)
    if request & TOPOLOGY:
        torn_weight(into, frame, k)[0] += torn_weight(later, frame, k)[0]
