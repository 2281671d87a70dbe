"""Distances between small clusters, pooled from those between their rows: O(d) a pair of rows.

Clusters go across the lanes. A tile of them is a stack of *layers*, the i-th with each cluster's
i-th row, so a mean or a maximum is vertical. A task measures a *band* of whole clusters against
every layer.
"""

from libc.string cimport memset

from cyclust._core.kernels.linkages cimport COMPLETE
from cyclust._core.rows.packing cimport Packed, Stage, panel_kernels
from cyclust._core.rows.pairs cimport (
    Block, block_at, measure_strip, open_pairs, pair_cycles, spare_size, take_block_stages,
)
from cyclust._core.rows.sweeps cimport Strip
from cyclust._core.runtime.cpu cimport F64
from cyclust._core.runtime.memory cimport new_scratch, release
from cyclust._core.runtime.sizes cimport ceil_div, clamp, round_up
from cyclust._core.runtime.status cimport NO_MEMORY, OK
from cyclust._core.runtime.threads cimport parallel_for, stopped

cdef enum:
    MOST_BAND_ROWS = 128

cdef struct Sweep:
    const Members* some
    const Members* all
    bint largest            # pool by the maximum rather than the mean
    Visit visit
    void* job
    Run* run
    Py_ssize_t width
    Packed layers, band_rows
    double* layer_shares
    Stage* layer_stages
    Stage* band_stages
    Py_ssize_t* bands       # the first cluster of each, and the end
    Py_ssize_t n_bands, strip_size, room
    double* workspaces      # per thread: two strips, then the spare doubles


cdef inline Py_ssize_t depth_at(const Sweep* sweep, Py_ssize_t first) noexcept nogil:
    return size_of(sweep.all, min(first + sweep.width, sweep.all.count) - 1)


cdef void pool(
    const Sweep* sweep, const Strip* pooled, const double* strip, const double* layer_shares
) noexcept nogil:
    cdef Py_ssize_t width = sweep.width, cluster, i, j
    cdef double* target = <double*>pooled.distances
    cdef double share
    for cluster in range(pooled.others_first, pooled.others_first + pooled.others_count):
        for i in range(sweep.some.starts[cluster], sweep.some.starts[cluster + 1]):
            share = sweep.some.shares[i]
            if sweep.largest:
                for j in range(width):
                    target[j] = max(target[j], strip[j])
            else:
                for j in range(width):
                    target[j] += share * layer_shares[j] * strip[j]
            strip += width
        target += width


cdef void band_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    cdef Sweep* sweep = <Sweep*>data
    cdef const Py_ssize_t* ends = sweep.bands + sweep.n_bands - 1 - index   # the longest first
    cdef Py_ssize_t first = sweep.some.starts[ends[0]], width = sweep.width, at = 0, _
    cdef Py_ssize_t stop = ends[1] if sweep.some == sweep.all else sweep.all.count
    cdef double* distances = sweep.workspaces + thread * sweep.room
    cdef double* pooled = distances + sweep.strip_size
    cdef Block layer, band = block_at(
        &sweep.band_rows, first, sweep.some.starts[ends[1]] - first, &sweep.band_stages[thread]
    )
    cdef Strip strip = Strip(NULL, width, ends[0], ends[1] - ends[0], 0, 0, False)
    cdef bint plain
    while strip.tile_first < stop and not stopped(sweep.run):
        plain = band.count == strip.others_count and depth_at(sweep, strip.tile_first) == 1
        strip.distances = distances if plain else pooled
        strip.tile_count = min(width, sweep.all.count - strip.tile_first)
        memset(pooled, 0, 0 if plain else strip.others_count * width * sizeof(double))
        for _ in range(depth_at(sweep, strip.tile_first)):
            layer = block_at(&sweep.layers, at, strip.tile_count, &sweep.layer_stages[thread])
            measure_strip(band, layer, distances, pooled + sweep.strip_size)
            if not plain:
                pool(sweep, &strip, distances, sweep.layer_shares + at)
            at += width
        sweep.visit(sweep.job, &strip, thread)
        strip.tile_first += width


cdef Status open_layers(Sweep* sweep, const Matrix* X, Scratch* keep) noexcept nogil:
    """A cluster with too few rows for its tile repeats the first, with no share."""
    cdef const Members* all = sweep.all
    cdef Py_ssize_t width = sweep.width, at = 0, tile, depth, cluster, i, j
    if all.count == X.n:
        return open_pairs(&sweep.layers, X, NULL, X.n, keep)
    cdef Py_ssize_t* order = take_indices(keep, X.n + 2 * width * MOST_MEMBERS)
    sweep.layer_shares = take_doubles(keep, X.n + 2 * width * MOST_MEMBERS)
    if keep.failed:
        return NO_MEMORY
    for tile in range(ceil_div(all.count, width)):
        for depth in range(depth_at(sweep, tile * width)):
            for j in range(width):
                cluster = min(tile * width + j, all.count - 1)
                i = all.starts[cluster] + (depth if depth < size_of(all, cluster) else 0)
                order[at] = all.rows[i]
                sweep.layer_shares[at] = all.shares[i] if depth < size_of(all, cluster) else 0
                at += 1
    return open_pairs(&sweep.layers, X, order, at, keep)


cdef void cut_bands(Sweep* sweep, Py_ssize_t rows) noexcept nogil:
    """Each band is the fewest clusters that have so many rows."""
    cdef const Members* some = sweep.some
    cdef Py_ssize_t end
    sweep.bands[0] = sweep.n_bands = 0
    for end in range(1, some.count + 1):
        if end == some.count or some.starts[end] - some.starts[sweep.bands[sweep.n_bands]] >= rows:
            sweep.n_bands += 1
            sweep.bands[sweep.n_bands] = end


cdef Status sweep_clusters(
    const Matrix* X, Linkage linkage, const Members* some, const Members* all, Visit visit,
    void* job, Run* run,
) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef Sweep sweep
    cdef Py_ssize_t n = some.starts[some.count], width = panel_kernels(F64).tile_rows
    cdef Py_ssize_t step = round_up(clamp(n // 16, 1, MOST_BAND_ROWS), width)
    cdef Py_ssize_t band_size = round_up(step + size_of(some, some.count - 1) - 1, 4)
    sweep.some, sweep.all, sweep.largest, sweep.width = some, all, linkage == COMPLETE, width
    sweep.visit, sweep.job, sweep.run = visit, job, run
    cdef Status status = open_layers(&sweep, X, &scratch)
    if status != OK:
        return release(&scratch, status)
    sweep.band_rows = sweep.layers
    if some.count < X.n:        # then a band is packed when it is needed
        sweep.band_rows.order, sweep.band_rows.kept.cells = some.rows, NULL
    sweep.layer_stages = take_block_stages(&sweep.layers, width, &scratch)
    sweep.band_stages = take_block_stages(&sweep.band_rows, band_size, &scratch)
    sweep.strip_size = band_size * width
    sweep.room = round_up(2 * sweep.strip_size + spare_size(X), 8)
    sweep.workspaces = take_doubles(&scratch, run.n_threads * sweep.room)
    sweep.bands = take_indices(&scratch, n // step + 2)
    if scratch.failed:
        return release(&scratch, NO_MEMORY)
    cut_bands(&sweep, step)
    return release(
        &scratch, parallel_for(run, band_task, &sweep, sweep.n_bands, pair_cycles(X) * n * X.n)
    )
