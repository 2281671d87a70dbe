"""Each row's nearest centre: exact, and cheap when few labels can change.

A row passes through sieves of rising cost until its centre is proved: the bounds of the last search
(Hamerly 2010), a float32 screen against the centres that moved most, one against all centres, the
same by direct differences, and last float64. Rows that pass a sieve are gathered into dense tiles.
The answer is always that of the last: the least float64 squared distance, ties to the lowest label.
"""

from libc.math cimport INFINITY, sqrt
from libc.string cimport memcpy

from cyclust._core.kernels.nearest cimport DIRECT, EXPANDED, INCOMPLETE, Screen
from cyclust._core.partition.drift cimport (
    bounds_pay, measure_drift, nearest_kernels, new_drift, plan_search, row_cycles, widened,
)
from cyclust._core.rows.packing cimport new_packed, panels_at, take_panels, take_stages
from cyclust._core.rows.reading cimport exact
from cyclust._core.rows.survey cimport admit_centers
from cyclust._core.runtime.cpu cimport F32
from cyclust._core.runtime.memory cimport (
    new_scratch, release, take, take_doubles, take_floats, take_labels,
)
from cyclust._core.runtime.sizes cimport ceil_div, clamp, even_step, round_up
from cyclust._core.runtime.status cimport BAD_ARGUMENT, OK
from cyclust._core.runtime.threads cimport parallel_for, stopped

cdef enum:
    MOST_CHUNK_ROWS = 2048
    PIECE_CELLS = 16384         # rows packed or gathered at a time stay in the cache
    MOST_CHUNK_PRODUCTS = 1 << 29
    MANY_CLOSE_CALLS = 12       # from here on, a direct tile beats settling them one by one
    SHORTLISTED_CENTERS = 32    # from here on, a float32 shortlist pays for a single row
    SHORTLISTED_COLUMNS = 64


cdef Probe new_probe(Py_ssize_t capacity, Py_ssize_t d, Scratch* keep) noexcept nogil:
    return Probe(
        take_floats(keep, capacity * d), take_floats(keep, capacity + 4),
        take_floats(keep, capacity + 4), 0, 0, d,
    )


cdef Desk new_desk(const Search* search, Py_ssize_t capacity, Scratch* keep) noexcept nogil:
    cdef Py_ssize_t room = search.chunk + 16
    cdef float* bounds = take_floats(keep, 2 * room)
    cdef int32_t* lists = take_labels(keep, 3 * room)
    cdef Desk desk
    desk.gathered = take_panels(search.packed, search.piece, keep)
    desk.room = take_doubles(keep, two_nearest_room(capacity, search.packed.X.d))
    if not keep.failed:
        desk.found = Found(lists, bounds, bounds + room)
        desk.open, desk.close = lists + room, lists + 2 * room
    return desk


cdef Search new_search(
    const Packed* packed, Py_ssize_t capacity, bint remember, int32_t* labels, Scratch* keep
) noexcept nogil:
    cdef Py_ssize_t n = packed.n, d = packed.X.d, tile = packed.kernels.tile_rows
    cdef int thread, n_threads = keep.run.n_threads
    cdef Py_ssize_t rows = min(MOST_CHUNK_PRODUCTS // (capacity * d), ceil_div(n, 2 * n_threads))
    cdef Search search
    if not packed.kept.cells:
        rows = min(rows, 4 * PIECE_CELLS // d)
    search.packed, search.run, search.labels, search.bounded = packed, keep.run, labels, False
    search.chunk = round_up(even_step(n, min(rows, <Py_ssize_t>MOST_CHUNK_ROWS), n_threads), tile)
    search.piece = round_up(clamp(PIECE_CELLS // d, 1, search.chunk), tile)
    search.all = new_probe(capacity, d, keep)
    search.upper = search.lower = NULL
    if remember:
        search.upper = take_floats(keep, round_up(n, tile))
        search.lower = take_floats(keep, round_up(n, tile))
        search.drift = new_drift(capacity, d, keep)
        search.movers = new_probe(capacity, d, keep)
    search.stages = take_stages(packed, search.chunk, keep)
    search.desks = <Desk*>take(keep, n_threads, sizeof(Desk))
    if search.desks:
        for thread in range(n_threads):
            search.desks[thread] = new_desk(&search, capacity, keep)
    return search


# The rows of one task. Lists of rows count from `first`.
cdef struct Chunk:
    Search* search
    Desk* desk
    Py_ssize_t first, count
    Panels panels
    Screen screen
    int32_t* labels
    float* upper
    float* lower


cdef Py_ssize_t screen_all(Chunk* chunk) noexcept nogil:
    """Screen every row against every centre. The open list gets the close calls."""
    cdef Found found = chunk.desk.found
    if chunk.upper:
        found.upper, found.lower = chunk.upper, chunk.lower
    cdef Py_ssize_t n_close = nearest_kernels.search(
        chunk.screen, &chunk.search.all, chunk.panels, chunk.count, found, chunk.desk.open
    )
    memcpy(chunk.labels, found.nearest, chunk.count * sizeof(int32_t))
    return n_close


cdef Py_ssize_t screen_open(Chunk* chunk, Py_ssize_t n_open) noexcept nogil:
    """Screen the open list against every centre. It is left with the close calls."""
    cdef Found found = chunk.desk.found
    cdef const Packed* packed = chunk.search.packed
    cdef int32_t* listed = chunk.desk.open
    cdef Py_ssize_t start = 0, left = 0, count, n_close, i
    while start < n_open:
        count = min(chunk.search.piece, n_open - start)
        packed.kernels.gather(chunk.panels, packed.X.d, listed + start, count, chunk.desk.gathered)
        n_close = nearest_kernels.search(
            chunk.screen, &chunk.search.all, chunk.desk.gathered, count, found, chunk.desk.close
        )
        for i in range(count):
            chunk.labels[listed[start + i]] = found.nearest[i]
        if chunk.upper:
            for i in range(count):
                chunk.upper[listed[start + i]] = found.upper[i]
                chunk.lower[listed[start + i]] = found.lower[i]
        for i in range(n_close):
            listed[left + i] = listed[start + chunk.desk.close[i]]
        left += n_close
        start += count
    return left


cdef TwoNearest two_nearest(
    const Packed* packed, Py_ssize_t row, const Probe* probe, const double* centers, double* room
) noexcept nogil:
    cdef TwoNearest two = TwoNearest(0, 0, INFINITY, INFINITY)
    cdef Py_ssize_t k = probe.k, d = probe.d, c
    cdef const double* cells = exact.read(packed.X, row, 1, room + k)
    cdef double* squares = room
    cdef double most
    if k < SHORTLISTED_CENTERS or d < SHORTLISTED_COLUMNS:
        exact.squared_distances(cells, centers, k, d, squares)
    else:
        most = nearest_kernels.shortlist(probe, cells, packed.origin, <float*>(room + k + d), room)
        for c in range(k):
            if squares[c] > most:
                squares[c] = INFINITY
            else:
                exact.squared_distances(cells, centers + c * d, 1, d, squares + c)
    for c in range(k):
        if squares[c] < two.least:
            two = TwoNearest(c, two.first, squares[c], two.least)
        elif squares[c] < two.next:
            two.second, two.next = c, squares[c]
    return two


cdef void settle(Chunk* chunk, Py_ssize_t row) noexcept nogil:
    cdef const Search* search = chunk.search
    cdef TwoNearest two = two_nearest(
        search.packed, chunk.first + row, &search.all, search.centers, chunk.desk.room
    )
    chunk.labels[row] = two.first
    if chunk.upper:
        chunk.upper[row] = widened(sqrt(two.least), 1)
        chunk.lower[row] = widened(sqrt(two.next), -1)


cdef void label_chunk(void* data, Py_ssize_t first, Py_ssize_t count, int thread) noexcept nogil:
    cdef Search* search = <Search*>data
    cdef Py_ssize_t n_open, i
    cdef Chunk chunk = Chunk(
        search, &search.desks[thread], first, count,
        panels_at(search.packed, first, count, &search.stages[thread]),
        INCOMPLETE if search.packed.X.incomplete else EXPANDED, search.labels + first, NULL, NULL,
    )
    if search.upper:
        chunk.upper, chunk.lower = search.upper + first, search.lower + first
    if search.bounded:
        n_open = nearest_kernels.sift(
            chunk.screen, &search.drift.sieve, &search.movers, chunk.panels, count,
            Found(chunk.labels, chunk.upper, chunk.lower), chunk.desk.open,
        )
        n_open = screen_open(&chunk, n_open)
    else:
        n_open = screen_all(&chunk)
    if chunk.screen == EXPANDED and n_open >= MANY_CLOSE_CALLS:
        chunk.screen = DIRECT
        n_open = screen_open(&chunk, n_open)
    for i in range(n_open):
        if i % 16 == 15 and stopped(search.run):
            return
        settle(&chunk, chunk.desk.open[i])


cdef void search_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    cdef Search* search = <Search*>data
    cdef Py_ssize_t first = index * search.chunk
    label_chunk(search, first, min(search.chunk, search.packed.n - first), thread)


cdef void aim_search(Search* search, const double* centers, Py_ssize_t k) noexcept nogil:
    search.centers, search.all.k = centers, k
    nearest_kernels.aim(&search.all, centers, NULL, search.packed.origin)


cdef Status find_nearest(Search* search, const double* centers, Py_ssize_t k) noexcept nogil:
    cdef const Packed* packed = search.packed
    cdef double cycles = row_cycles(packed, k)
    cdef bint known = search.bounded
    if search.upper:
        if not measure_drift(&search.drift, centers, k) and known:
            return OK
        search.bounded = known and bounds_pay(packed, k) and plan_search(
            &search.drift, packed, Found(search.labels, search.upper, search.lower), &cycles
        )
    aim_search(search, centers, k)
    if search.bounded:
        search.movers.k = search.drift.n_movers
        nearest_kernels.aim(&search.movers, centers, search.drift.movers, packed.origin)
    cdef Status status = parallel_for(
        search.run, search_task, search, ceil_div(packed.n, search.chunk), cycles * packed.n
    )
    search.bounded = search.upper != NULL
    return status


cdef Status assign(
    const Matrix* X, const double* centers, Py_ssize_t k, int32_t* labels, Run* run
) noexcept nogil:
    if not 1 <= k <= MOST_CENTERS:
        return BAD_ARGUMENT
    cdef Scratch scratch = new_scratch(run)
    cdef Matrix rows = X[0]
    cdef double* working = take_doubles(&scratch, k * X.d)
    cdef Status status = admit_centers(&rows, centers, k, working, &scratch)
    cdef Packed packed = new_packed(&rows, F32, NULL, X.n)
    cdef Search search = new_search(&packed, k, False, labels, &scratch)
    if status == OK and not scratch.failed:
        status = find_nearest(&search, working, k)
    return release(&scratch, status)
