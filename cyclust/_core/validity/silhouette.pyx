"""Silhouettes (Rousseeuw 1987), with no matrix of distances.

Each row needs its summed distance to each cluster. The rows are sorted by their labels, so that a
run of them is added up in registers, and one sweep serves every labelling. If the n x k sums fit
the budget, each pair is measured once. Cost: O(n^2 d).

Cosine, correlation and Spearman distances of complete rows are halved squared distances on the
sphere, whose mean over a cluster follows from its mean and variance. Cost: O(n k d).
"""

from libc.math cimport INFINITY, NAN
from libc.string cimport memcmp, memset

from cyclust._core.rows.packing cimport Packed, row_at
from cyclust._core.rows.pairs cimport open_pairs, strip_kernels
from cyclust._core.rows.reading cimport exact
from cyclust._core.rows.sweeps cimport Strip, block_rows, sweep_across, sweep_pairs
from cyclust._core.runtime.matrix cimport (
    ABSOLUTE_CORRELATION, SQUARED_EUCLIDEAN, is_spherical,
)
from cyclust._core.runtime.memory cimport (
    Scratch, new_scratch, release, take, take_doubles, take_indices, take_labels, take_zeros,
)
from cyclust._core.runtime.sizes cimport ceil_div, clamp, round_up
from cyclust._core.runtime.status cimport BAD_ARGUMENT, NO_MEMORY, OK
from cyclust._core.runtime.threads cimport parallel_for
from cyclust._core.validity.scatter cimport Scatter, check_labels, measure_scatter

cdef enum:
    BUDGET = 1 << 23        # sums

# Each cluster of each labelling has a *slot*. Sums are laid out by tile, then slot, then lane.
cdef struct Sums:
    Labellings labellings
    const Packed* rows
    const Packed* scored
    Py_ssize_t n_slots, width, tiles_held
    double* sizes           # by slot
    int32_t* slots          # by position, then labelling
    char* ends              # by position: the next has other slots
    double* sums
    double* gaps            # pairs without a distance; NULL for complete rows
    double* squares         # per thread, for flipping
    double* widths
    bint in_place           # widths go by row, not by position

cdef struct Moments:
    const Matrix* X
    const Scatter* scatter
    const int32_t* labels
    const Py_ssize_t* scored
    Py_ssize_t n_scored, step
    double* buffers
    double* widths


cdef inline double width_of(double own_size, double within, double nearest) noexcept nogil:
    if nearest == INFINITY:
        return NAN
    if own_size == 1 or within == nearest:
        return 0
    return (nearest - within) / (nearest if nearest > within else within)


cdef void moments_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    cdef Moments* job = <Moments*>data
    cdef const Scatter* scatter = job.scatter
    cdef Py_ssize_t d = job.X.d, s, c, row
    cdef double* buffer = job.buffers + thread * round_up(d + scatter.k, 8)
    cdef double* squares = buffer + d
    cdef double mean, size, within = 0, nearest
    for s in range(index * job.step, min((index + 1) * job.step, job.n_scored)):
        row, nearest = job.scored[s] if job.scored else s, INFINITY
        exact.squared_distances(exact.read(job.X, row, 1, buffer), scatter.means, scatter.k, d, squares)
        for c in range(scatter.k):
            size = scatter.errors[c].weight
            mean = squares[c] + scatter.errors[c].squares / size
            if c == job.labels[row]:
                within = mean * size / max(size - 1, 1.0)
            else:
                nearest = min(nearest, mean)
        # Rows that differ only by the rounding of their normalisation are the same row.
        if is_spherical(job.X.metric) and max(within, nearest) < 1e-28:
            within = nearest
        job.widths[s] = width_of(scatter.errors[job.labels[row]].weight, within, nearest)


cdef Status by_moments(Moments job, Py_ssize_t k, Run* run) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef Scatter scatter
    cdef double cycles = k * (8 + job.X.d / 4.0)
    job.scatter, job.step = &scatter, clamp(<Py_ssize_t>(1e5 / cycles), 1, 512)
    job.buffers = take_doubles(&scratch, run.n_threads * round_up(job.X.d + k, 8))
    cdef Status status = measure_scatter(&scatter, job.X, job.labels, k, &scratch)
    if status == OK:
        status = parallel_for(
            run, moments_task, &job, ceil_div(job.n_scored, job.step), cycles * job.n_scored
        )
    return release(&scratch, status)


cdef Py_ssize_t* sort_by_labels(Labellings all, Py_ssize_t n, Scratch* keep) noexcept nogil:
    """The rows in order of their labels, by a counting sort on each labelling from the last."""
    cdef Py_ssize_t* order = take_indices(keep, n)
    cdef Py_ssize_t* sorted = take_indices(keep, n)
    cdef Py_ssize_t* starts
    cdef const int32_t* labels
    cdef Py_ssize_t level, i
    for level in range(all.count - 1, -1, -1):
        starts = <Py_ssize_t*>take_zeros(keep, all.ks[level] + 1, sizeof(Py_ssize_t))
        if keep.failed:
            return NULL
        labels = all.labels + level * n
        for i in range(n):
            starts[labels[i] + 1] += 1
            if level == all.count - 1:
                order[i] = i
        for i in range(all.ks[level]):
            starts[i + 1] += starts[i]
        for i in range(n):
            sorted[starts[labels[order[i]]]] = order[i]
            starts[labels[order[i]]] += 1
        order, sorted = sorted, order
    return order


cdef void fill_slots(Sums* job) noexcept nogil:
    cdef Labellings all = job.labellings
    cdef Py_ssize_t n = job.rows.n, position, level, base
    cdef int32_t* slots
    for position in range(n):
        base, slots = 0, job.slots + position * all.count
        for level in range(all.count):
            slots[level] = base + all.labels[level * n + row_at(job.rows, position)]
            job.sizes[slots[level]] += 1
            base += all.ks[level]
        if position:
            job.ends[position - 1] = memcmp(slots, slots - all.count, all.count * 4) != 0
    job.ends[n - 1] = True


cdef void add_strip(
    Sums* job, const double* distances, Py_ssize_t first, Py_ssize_t count, Py_ssize_t held
) noexcept nogil:
    cdef Py_ssize_t depth = job.labellings.count, offset = held * job.n_slots * job.width
    strip_kernels.add_by_slot(
        distances, count, job.slots + first * depth, depth, job.ends + first, job.sums + offset,
        job.gaps + offset if job.gaps else NULL,
    )


cdef void finish_tile(Sums* job, Py_ssize_t first, Py_ssize_t held) noexcept nogil:
    cdef Labellings all = job.labellings
    cdef Py_ssize_t position, row, level, base, slot, own, at
    cdef double size, within = 0, nearest
    for position in range(first, min(first + job.width, job.scored.n)):
        row, base = row_at(job.scored, position), 0
        for level in range(all.count):
            own, nearest = base + all.labels[level * job.rows.n + row], INFINITY
            for slot in range(base, base + all.ks[level]):
                at = (held * job.n_slots + slot) * job.width + position - first
                size = job.sizes[slot] - (slot == own) - (job.gaps[at] if job.gaps else 0)
                if slot == own:
                    within = job.sums[at] / size if size else NAN
                elif size:
                    nearest = min(nearest, job.sums[at] / size)
            at = level * job.scored.n + (row if job.in_place else position)
            job.widths[at] = width_of(job.sizes[own], within, nearest)
            base += all.ks[level]


cdef void visit_both(void* data, const Strip* strip, int thread) noexcept nogil:
    cdef Sums* job = <Sums*>data
    cdef Py_ssize_t width = strip.width, index
    cdef double* square = job.squares + thread * width * width
    add_strip(job, strip.distances, strip.others_first, strip.others_count, strip.tile_first // width)
    for index in range(ceil_div(strip.others_count, width) if strip.mirrored else 0):
        strip_kernels.flip(strip.distances + index * width * width, square)
        add_strip(job, square, strip.tile_first, strip.tile_count, strip.others_first // width + index)


cdef void visit_one(void* data, const Strip* strip, int thread) noexcept nogil:
    cdef Sums* job = <Sums*>data
    cdef Py_ssize_t held = thread * job.tiles_held + strip.tile_first // job.width % job.tiles_held
    cdef Py_ssize_t size = job.n_slots * job.width
    if strip.others_first == 0:
        memset(job.sums + held * size, 0, size * sizeof(double))
        if job.gaps:
            memset(job.gaps + held * size, 0, size * sizeof(double))
    add_strip(job, strip.distances, strip.others_first, strip.others_count, held)
    if strip.others_first + strip.others_count == job.rows.n:
        finish_tile(job, strip.tile_first, held)


cdef void finish_task(void* data, Py_ssize_t tile, int thread) noexcept nogil:
    finish_tile(<Sums*>data, tile * (<Sums*>data).width, tile)


cdef Status by_sweep(Sums* job, Scratch* keep) noexcept nogil:
    cdef Py_ssize_t n = job.rows.n, tiles = ceil_div(n, job.width)
    cdef bint once = job.in_place and n * job.n_slots <= BUDGET
    cdef Py_ssize_t size = job.n_slots * job.width
    job.tiles_held = block_rows(job.scored) // job.width
    size *= tiles if once else keep.run.n_threads * job.tiles_held
    job.sizes = <double*>take_zeros(keep, job.n_slots, sizeof(double))
    job.slots, job.ends = take_labels(keep, n * job.labellings.count), <char*>take(keep, n, 1)
    job.sums = <double*>take_zeros(keep, size, sizeof(double))
    job.gaps = <double*>take_zeros(keep, size, sizeof(double)) if job.rows.X.incomplete else NULL
    job.squares = take_doubles(keep, keep.run.n_threads * job.width * job.width)
    if keep.failed:
        return NO_MEMORY
    fill_slots(job)
    if not once:
        return sweep_across(job.scored, job.rows, visit_one, job, keep.run)
    cdef Status status = sweep_pairs(job.rows, visit_both, job, keep.run)
    return parallel_for(keep.run, finish_task, job, tiles, 4.0 * size) if status == OK else status


cdef Status silhouettes(
    const Matrix* X, Labellings labellings, const Py_ssize_t* scored, Py_ssize_t n_scored,
    double* widths, Run* run,
) noexcept nogil:
    cdef Py_ssize_t level, n_slots = 0
    cdef Status status = OK
    for level in range(labellings.count):
        n_slots += labellings.ks[level]
        if check_labels(labellings.labels + level * X.n, X.n, labellings.ks[level]) != OK:
            return BAD_ARGUMENT
    if not X.incomplete and X.metric != ABSOLUTE_CORRELATION and (
        is_spherical(X.metric) or X.metric == SQUARED_EUCLIDEAN
    ):
        for level in range(labellings.count):
            status = status if status != OK else by_moments(
                Moments(
                    X, NULL, labellings.labels + level * X.n, scored, n_scored, 0, NULL,
                    widths + level * n_scored,
                ),
                labellings.ks[level], run,
            )
        return status
    cdef Scratch scratch = new_scratch(run)
    cdef Packed rows, sample
    cdef Sums job
    cdef const Py_ssize_t* order = sort_by_labels(labellings, X.n, &scratch)
    status = open_pairs(&rows, X, order, X.n, &scratch) if order else NO_MEMORY
    if status == OK and scored:
        status = open_pairs(&sample, X, scored, n_scored, &scratch)
    if status == OK:
        job.labellings, job.n_slots, job.width = labellings, n_slots, rows.kernels.tile_rows
        job.rows, job.scored = &rows, &sample if scored else &rows
        job.widths, job.in_place = widths, scored == NULL
        status = by_sweep(&job, &scratch)
    return release(&scratch, status)
