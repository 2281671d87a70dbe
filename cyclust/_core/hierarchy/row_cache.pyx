"""Rows of a cluster's distance matrix, without the matrix.

One row of distances alone runs at the speed of memory, and a batch at the speed of the tile. So the
caller names the rows that it expects to need, and they wait here. A small cluster, or one whose
rows are wide enough to dwarf it, gets its whole matrix at once. Memory is linear in the members.
"""

from libc.math cimport INFINITY
from libc.string cimport memcpy

from cyclust._core.hierarchy.square cimport fill_square, largest_square, square_stride, take_square
from cyclust._core.rows.given cimport given_distance
from cyclust._core.rows.pairs cimport (
    block_at, measure_strip, open_pairs, pair_cycles, pair_distance, spare_size, take_block_stages,
    tile_of,
)
from cyclust._core.rows.reading cimport copy_filled_row
from cyclust._core.rows.sweeps cimport block_rows
from cyclust._core.runtime.matrix cimport is_given
from cyclust._core.runtime.memory cimport take_doubles, take_indices, take_labels
from cyclust._core.runtime.sizes cimport ceil_div, clamp, round_up
from cyclust._core.runtime.status cimport NO_MEMORY, OK
from cyclust._core.runtime.threads cimport parallel_for, serial_run, stopped

cdef enum:
    ALWAYS_WHOLE = 256
    NEVER_WHOLE = 4096
    MOST_SAMPLED = 24
    CACHED_CELLS = 1 << 21


cdef inline Py_ssize_t whole_limit(const Matrix* X) noexcept nogil:
    return max(min(clamp(32 * X.d, 1024, NEVER_WHOLE), largest_square()), <Py_ssize_t>ALWAYS_WHOLE)


cdef inline Py_ssize_t workspace_size(const RowCache* cache) noexcept nogil:
    return round_up(MOST_FETCHED * cache.members.kernels.tile_rows + spare_size(&cache.X), 8)


cdef Status open_slots(RowCache* cache, Scratch* keep) noexcept nogil:
    cdef Py_ssize_t i
    cdef Run one = serial_run(keep.run)
    cache.slots = take_labels(keep, cache.members.n)
    cache.stages = take_block_stages(&cache.members, block_rows(&cache.members), keep)
    cache.workspaces = take_doubles(keep, keep.run.n_threads * workspace_size(cache))
    cache.wanted = cache.members
    cache.wanted.order = take_indices(keep, MOST_FETCHED)
    cache.wanted.kept.cells = NULL
    keep.run = &one     # one stage will do
    cache.wanted_stage = take_block_stages(&cache.wanted, MOST_FETCHED, keep)
    keep.run = cache.run
    if keep.failed:
        return NO_MEMORY
    for i in range(cache.members.n):
        cache.slots[i] = ABSENT
    for i in range(SLOTS):
        cache.places[i], cache.arrivals[i] = ABSENT, 0
    return OK


cdef Py_ssize_t crowded_row(
    const Matrix* X, const Py_ssize_t* members, Py_ssize_t count, double* spare
) noexcept nogil:
    """One of the closest pair in a sample. About such an origin, few products cancel."""
    cdef Py_ssize_t size = clamp(count // 32, 3, MOST_SAMPLED), i, j, row, best = members[0]
    cdef double distance, least = INFINITY
    for i in range(size):
        row = members[i * count // size]
        for j in range(i):
            distance = pair_distance(X, row, X, members[j * count // size], spare)
            if distance < least:
                least, best = distance, row
    return best


cdef Status open_cache(
    RowCache* cache, const Matrix* X, const Py_ssize_t* members, Py_ssize_t count, Scratch* keep
) noexcept nogil:
    cdef Py_ssize_t* order = take_indices(keep, count)
    cdef double* origin = take_doubles(keep, spare_size(X))
    cache.X, cache.run, cache.fetched, cache.used = X[0], keep.run, 0, 0
    cache.whole, cache.stride = count <= whole_limit(X), square_stride(count)
    if cache.whole:
        cache.rows = take_square(keep, count)
    else:
        cache.rows = take_doubles(keep, SLOTS * cache.stride)
    if keep.failed:
        return NO_MEMORY
    memcpy(order, members, count * sizeof(Py_ssize_t))
    if not is_given(X.metric):
        copy_filled_row(X, crowded_row(X, members, count, origin), X.origin, origin)
        cache.X.origin = origin
    cdef Status status = open_pairs(&cache.members, &cache.X, order, count, keep)
    if status != OK:
        return status
    if cache.whole:
        return fill_square(&cache.members, cache.rows, True, keep.run)
    return open_slots(cache, keep)


cdef Py_ssize_t batch_size(const RowCache* cache) noexcept nogil:
    """A few more than were used of late, unless reading the members costs more than bad guesses."""
    cdef Py_ssize_t least = 16 if cache.members.n * cache.X.d > CACHED_CELLS else 4
    if not (cache.members.kept.cells != NULL or is_given(cache.X.metric)):
        return MOST_FETCHED
    return clamp(round_up(cache.used + 1, 4), least, MOST_FETCHED)


cdef void claim_slot(RowCache* cache, int32_t place) noexcept nogil:
    cdef int32_t slot, oldest = 0
    for slot in range(SLOTS):
        if cache.arrivals[slot] < cache.arrivals[oldest]:
            oldest = slot
    if cache.places[oldest] != ABSENT:
        forget_row(cache, cache.places[oldest])
    cache.fetched += 1
    cache.slots[place], cache.places[oldest], cache.arrivals[oldest] = oldest, place, cache.fetched


cdef struct Fetch:
    RowCache* cache
    Py_ssize_t step
    double* targets[MOST_FETCHED]


cdef void look_up_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    cdef Fetch* fetch = <Fetch*>data
    cdef const RowCache* cache = fetch.cache
    cdef Matrix X = cache.X
    cdef Py_ssize_t first = index * fetch.step, i, place
    for i in range(cache.block.count):
        for place in range(first, min(first + fetch.step, cache.members.n)):
            fetch.targets[i][place] = given_distance(
                &X, cache.wanted.order[i], cache.members.order[place]
            )


cdef void measure_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    cdef Fetch* fetch = <Fetch*>data
    cdef RowCache* cache = fetch.cache
    cdef Py_ssize_t first = index * fetch.step, width = cache.members.kernels.tile_rows, offset, i
    cdef double* strip = cache.workspaces + thread * workspace_size(cache)
    cdef Block tile, block = block_at(
        &cache.members, first, min(fetch.step, cache.members.n - first), &cache.stages[thread]
    )
    for offset from 0 <= offset < block.count by width:
        if offset and stopped(cache.run):
            return
        tile = tile_of(block, offset)
        measure_strip(cache.block, tile, strip, strip + MOST_FETCHED * width)
        for i in range(cache.block.count):
            memcpy(fetch.targets[i] + tile.first, strip + i * width, tile.count * sizeof(double))


cdef Status fetch_rows(RowCache* cache, const int32_t* places, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t n = cache.members.n, i
    cdef Fetch fetch
    fetch.cache, fetch.step = cache, block_rows(&cache.members)
    for i in range(count):
        claim_slot(cache, places[i])
        fetch.targets[i] = <double*>cached_row(cache, places[i])
        (<Py_ssize_t*>cache.wanted.order)[i] = cache.members.order[places[i]]
    cache.used = 0
    cache.block = block_at(&cache.wanted, 0, count, cache.wanted_stage)
    return parallel_for(
        cache.run, look_up_task if is_given(cache.X.metric) else measure_task, &fetch,
        ceil_div(n, fetch.step), pair_cycles(&cache.X) * n * count,
    )
