"""Each row's summed distance to each cluster, with no matrix of distances.

One sweep serves every labelling. If the n x k sums fit the budget, each pair is measured once.
Cost: O(n^2 d).
"""

from libc.math cimport isnan
from libc.stdint cimport int32_t
from libc.string cimport memset

from cyclust._core.rows.packing cimport Packed, row_at
from cyclust._core.rows.pairs cimport open_pairs, strip_kernels
from cyclust._core.rows.sweeps cimport Strip, block_rows, sweep_across, sweep_pairs
from cyclust._core.runtime.matrix cimport weight_of
from cyclust._core.runtime.memory cimport (
    Scratch, new_scratch, release, take_doubles, take_labels, take_zeros,
)
from cyclust._core.runtime.sizes cimport ceil_div, round_up
from cyclust._core.runtime.status cimport BAD_ARGUMENT, NO_MEMORY, OK
from cyclust._core.runtime.threads cimport parallel_for
from cyclust._core.validity.labellings cimport (
    check_labellings, count_clusters, run_ends, sort_by_labels,
)

cdef enum:
    BUDGET = 1 << 24        # sums

# Sums are laid out by tile, then slot, then lane. So is `pairs`: with weights, the weight of the
# pairs that have a distance, and without, the number of those that have none.
cdef struct Sums:
    Labellings labellings
    const Packed* rows
    const Packed* scored
    Py_ssize_t n_slots, width, tiles_held, room
    double* sizes           # by slot
    int32_t* slots          # by position, then labelling
    char* ends              # by position: the next has other slots
    double* sums
    double* pairs           # NULL for complete rows
    double* workspaces      # per thread: a flipped square, then a weighted strip or one RowSums
    Receive receive
    void* receiver


cdef void fill_slots(Sums* job) noexcept nogil:
    cdef Labellings all = job.labellings
    cdef Py_ssize_t n = job.rows.n, position, row, level, base
    cdef int32_t* slots
    for position in range(n):
        base, slots, row = 0, job.slots + position * all.count, row_at(job.rows, position)
        for level in range(all.count):
            slots[level] = base + all.labels[level * n + row]
            job.sizes[slots[level]] += weight_of(job.rows.X, row)
            base += all.ks[level]


cdef inline double* spare_of(Sums* job, int thread) noexcept nogil:
    return job.workspaces + thread * job.room + job.width * job.width


cdef const double* weighted(
    Sums* job, const double* distances, Py_ssize_t first, Py_ssize_t count, bint ones, int thread
) noexcept nogil:
    """Each distance, or 1 in its place, times the weight of its row; 0 where there is none."""
    cdef double* out = spare_of(job, thread)
    cdef double weight
    cdef Py_ssize_t i, at
    for i in range(count):
        weight = job.rows.X.weights[row_at(job.rows, first + i)]
        for at in range(i * job.width, (i + 1) * job.width):
            out[at] = 0 if isnan(distances[at]) else weight * (1 if ones else distances[at])
    return out


cdef void add_strip(
    Sums* job, const double* distances, Py_ssize_t first, Py_ssize_t count, Py_ssize_t held,
    int thread,
) noexcept nogil:
    cdef Py_ssize_t depth = job.labellings.count, offset = held * job.n_slots * job.width
    cdef const int32_t* slots = job.slots + first * depth
    cdef const char* ends = job.ends + first
    cdef double* pairs = job.pairs + offset if job.pairs else NULL
    if job.rows.X.weights:
        if pairs:
            strip_kernels.add_by_slot(
                weighted(job, distances, first, count, True, thread), count, slots, depth, ends,
                pairs, NULL,
            )
        distances, pairs = weighted(job, distances, first, count, False, thread), NULL
    strip_kernels.add_by_slot(distances, count, slots, depth, ends, job.sums + offset, pairs)


cdef void finish_tile(Sums* job, Py_ssize_t first, Py_ssize_t held, int thread) noexcept nogil:
    cdef double* distances = spare_of(job, thread)
    cdef double* weights = distances + job.n_slots if job.pairs else job.sizes
    cdef RowSums found = RowSums(0, 0, distances, weights, job.sizes)
    cdef Py_ssize_t position, slot, at
    for position in range(first, min(first + job.width, job.scored.n)):
        for slot in range(job.n_slots):
            at = (held * job.n_slots + slot) * job.width + position - first
            distances[slot] = job.sums[at]
            if job.pairs and job.rows.X.weights:
                weights[slot] = job.pairs[at]
            elif job.pairs:
                weights[slot] = job.sizes[slot] - job.pairs[at]
        found.row = row_at(job.scored, position)
        found.place = found.row if job.scored == job.rows else position
        job.receive(job.receiver, &found)


cdef void visit_both(void* data, const Strip* strip, int thread) noexcept nogil:
    cdef Sums* job = <Sums*>data
    cdef Py_ssize_t width = strip.width, index, first = strip.others_first
    cdef double* square = job.workspaces + thread * job.room
    add_strip(job, strip.distances, first, strip.others_count, strip.tile_first // width, thread)
    for index in range(ceil_div(strip.others_count, width) if strip.mirrored else 0):
        strip_kernels.flip(strip.distances + index * width * width, square)
        add_strip(job, square, strip.tile_first, strip.tile_count, first // width + index, thread)


cdef void visit_one(void* data, const Strip* strip, int thread) noexcept nogil:
    cdef Sums* job = <Sums*>data
    cdef Py_ssize_t held = thread * job.tiles_held + strip.tile_first // job.width % job.tiles_held
    cdef Py_ssize_t size = job.n_slots * job.width
    if strip.others_first == 0:
        memset(job.sums + held * size, 0, size * sizeof(double))
        if job.pairs:
            memset(job.pairs + held * size, 0, size * sizeof(double))
    add_strip(job, strip.distances, strip.others_first, strip.others_count, held, thread)
    if strip.others_first + strip.others_count == job.rows.n:
        finish_tile(job, strip.tile_first, held, thread)


cdef void finish_task(void* data, Py_ssize_t tile, int thread) noexcept nogil:
    finish_tile(<Sums*>data, tile * (<Sums*>data).width, tile, thread)


cdef Status sweep(Sums* job, Scratch* keep) noexcept nogil:
    cdef Py_ssize_t n = job.rows.n, width = job.width, tiles = ceil_div(n, width)
    cdef bint once = job.scored == job.rows and n * job.n_slots <= BUDGET
    cdef Py_ssize_t size = job.n_slots * width
    job.tiles_held = block_rows(job.scored) // width
    job.room = round_up(width * width + max(block_rows(job.rows) * width, 2 * job.n_slots), 8)
    size *= tiles if once else keep.run.n_threads * job.tiles_held
    job.sizes = <double*>take_zeros(keep, job.n_slots, sizeof(double))
    job.slots = take_labels(keep, n * job.labellings.count)
    job.ends = run_ends(job.labellings, job.rows.order, n, keep)
    job.sums = <double*>take_zeros(keep, size, sizeof(double))
    job.pairs = <double*>take_zeros(keep, size, sizeof(double)) if job.rows.X.incomplete else NULL
    job.workspaces = take_doubles(keep, keep.run.n_threads * job.room)
    if keep.failed:
        return NO_MEMORY
    fill_slots(job)
    if not once:
        return sweep_across(job.scored, job.rows, visit_one, job, keep.run)
    cdef Status status = sweep_pairs(job.rows, visit_both, job, keep.run)
    return parallel_for(keep.run, finish_task, job, tiles, 4.0 * size) if status == OK else status


cdef Status sum_distances(
    const Matrix* X, Labellings labellings, const Py_ssize_t* scored, Py_ssize_t n_scored,
    Receive receive, void* job, Run* run,
) noexcept nogil:
    if check_labellings(labellings, X.n) != OK:
        return BAD_ARGUMENT
    return sum_distances_from(X, scored, n_scored, X, labellings, receive, job, run)


cdef Status sum_distances_from(
    const Matrix* Y, const Py_ssize_t* scored, Py_ssize_t n_scored, const Matrix* X,
    Labellings labellings, Receive receive, void* job, Run* run,
) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef Packed rows, sample
    cdef Sums sums
    cdef const Py_ssize_t* order = sort_by_labels(labellings, X.n, &scratch)
    cdef Status status = open_pairs(&rows, X, order, X.n, &scratch) if order else NO_MEMORY
    if status == OK and scored:
        status = open_pairs(&sample, Y, scored, n_scored, &scratch)
    if status == OK:
        sums.labellings, sums.n_slots = labellings, count_clusters(labellings)
        sums.rows, sums.scored = &rows, &sample if scored else &rows
        sums.width, sums.receive, sums.receiver = rows.kernels.tile_rows, receive, job
        status = sweep(&sums, &scratch)
    return release(&scratch, status)
