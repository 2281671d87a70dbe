"""The space of a stored matrix, for any linkage and metric: 4 m^2 bytes for m clusters.

A merge or a search costs O(m). Half of a cluster's distances lie down a column, a cache line each,
so those are prefetched. Merges are *pending* until a search or a full batch, and are then entered
side by side. A pending union has no shortlist, and so cannot merge again.
"""

from libc.math cimport INFINITY, isnan
from libc.string cimport memmove

from cyclust._core.hierarchy.clusters cimport Space
from cyclust._core.hierarchy.pooling cimport sweep_clusters
from cyclust._core.kernels.linkages cimport is_reducible, on_squares, to_union, union_of
from cyclust._core.kernels.shortlists cimport Shortlists, clear, list_of, offer_all
from cyclust._core.rows.sweeps cimport Strip
from cyclust._core.runtime.cache cimport prefetch_line
from cyclust._core.runtime.matrix cimport is_given
from cyclust._core.runtime.memory cimport take_doubles, take_labels
from cyclust._core.runtime.sizes cimport ceil_div, clamp
from cyclust._core.runtime.status cimport NO_DISTANCE, NO_MEMORY, OK, STOPPED
from cyclust._core.runtime.threads cimport Run, parallel_for

cdef enum:
    AHEAD = 64              # rows to prefetch
    LINES_PER_TASK = 512
    MOST_QUERIES = 32


cdef void fill(void* job, const Strip* strip, int thread) noexcept nogil:
    cdef Triangle* triangle = <Triangle*>job
    cdef bint squared = on_squares(triangle.clusters.linkage) and is_given(triangle.X.metric)
    cdef const double* distances = strip.distances
    cdef double* row
    cdef Py_ssize_t i, j, count
    for i in range(strip.others_first, strip.others_first + strip.others_count):
        row = triangle.cells + row_start(i) + strip.tile_first
        count = min(strip.tile_count, i + 1 - strip.tile_first)
        for j in range(count):
            row[j] = distances[j] * (distances[j] if squared else 1)
        for j in range(count if triangle.X.incomplete else 0):
            if isnan(distances[j]):
                triangle.unmeasured = True
        distances += strip.width


cdef inline double* cell(const Triangle* triangle, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    return triangle.cells + row_start(max(a, b)) + min(a, b)


cdef inline Py_ssize_t turn_of(const Triangle* triangle, Py_ssize_t slot) noexcept nogil:
    """A cluster's place among the pending unions; negative if it is not one."""
    return triangle.clusters.changed[slot] - triangle.shown - 1


cdef inline double to_line(
    const Triangle* triangle, Py_ssize_t slot, Py_ssize_t line, double size
) noexcept nogil:
    """The distance from a cluster to the one of `size` rows that the matrix shows in a line."""
    if turn_of(triangle, slot) < 0:
        return cell(triangle, triangle.lines[slot], line)[0]
    cdef const Pending* new = &triangle.pending[turn_of(triangle, slot)]
    return to_union(new.ab, cell(triangle, new.a, line)[0], cell(triangle, new.b, line)[0], size)


cdef double distance(void* state, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    cdef const Triangle* triangle = <Triangle*>state
    if turn_of(triangle, a) < turn_of(triangle, b):
        a, b = b, a
    if turn_of(triangle, a) < 0:
        return cell(triangle, triangle.lines[a], triangle.lines[b])[0]
    cdef const Pending* new = &triangle.pending[turn_of(triangle, a)]
    return to_union(
        new.ab, to_line(triangle, b, new.a, new.ab.size_a),
        to_line(triangle, b, new.b, new.ab.size_b), triangle.clusters.sizes[b],
    )


cdef inline Py_ssize_t count_below(
    const int32_t* lines, Py_ssize_t count, Py_ssize_t line
) noexcept nogil:
    cdef Py_ssize_t low = 0, middle
    if lines[count - 1] < line:
        return count
    while low < count and lines[low] < line:
        middle = (low + count) // 2
        if lines[middle] < line:
            low = middle + 1
        else:
            count = middle
    return low


cdef inline void read_line(
    const Triangle* triangle, Py_ssize_t a, Py_ssize_t first, Py_ssize_t count, double* values
) noexcept nogil:
    """The distances from line a to some that are alive, itself included."""
    cdef const int32_t* lines = triangle.alive + first
    cdef const double* row = triangle.cells + row_start(a)
    cdef const double* column = triangle.cells + a
    cdef Py_ssize_t before = count_below(lines, count, a), i
    for i in range(before, min(before + AHEAD, count)):
        prefetch_line(column + row_start(lines[i]), 0)
    for i in range(before):
        values[i] = row[lines[i]]
    for i in range(before, count):
        if i + AHEAD < count:
            prefetch_line(column + row_start(lines[i + AHEAD]), 0)
        values[i] = column[row_start(lines[i])]


cdef void update_task(void* job, Py_ssize_t index, int thread) noexcept nogil:
    """Part of one union's line. The cell between two unions is left to the later one."""
    cdef const Triangle* triangle = <Triangle*>job
    cdef Py_ssize_t parts = ceil_div(triangle.n_alive, LINES_PER_TASK), turn = index // parts
    cdef Py_ssize_t first = index % parts * LINES_PER_TASK, i, slot
    cdef Py_ssize_t count = min(triangle.n_alive - first, <Py_ssize_t>LINES_PER_TASK)
    cdef Pending new = triangle.pending[turn]
    cdef double* to_a = triangle.newest + turn * triangle.n_alive + first
    cdef double[LINES_PER_TASK] to_b
    read_line(triangle, new.a, first, count, to_a)
    read_line(triangle, new.b, first, count, to_b)
    for i in range(count):
        slot = triangle.slots[first + i]
        if turn_of(triangle, slot) < 0:
            to_a[i] = to_union(new.ab, to_a[i], to_b[i], triangle.clusters.sizes[slot])
        elif turn_of(triangle, slot) < turn:
            to_a[i] = distance(job, new.slot, slot)
        else:
            continue
        cell(triangle, new.a, triangle.alive[first + i])[0] = to_a[i]


cdef void shortlist_task(void* job, Py_ssize_t turn, int thread) noexcept nogil:
    cdef const Triangle* triangle = <Triangle*>job
    cdef const Shortlists* lists = &triangle.clusters.lists
    cdef const Pending* new = &triangle.pending[turn]
    cdef Py_ssize_t m = triangle.n_alive, later
    cdef double* distances = triangle.newest + turn * m
    for later in range(turn + 1, lists.now - triangle.shown):
        distances[triangle.pending[later].place] = triangle.newest[later * m + new.place]
    clear(list_of(lists, new.slot), lists.room, INFINITY)
    offer_all(lists, new.slot, distances, triangle.slots, m)


cdef Status enter_pending(Triangle* triangle) noexcept nogil:
    cdef Run* run = triangle.clusters.run
    cdef Py_ssize_t count = triangle.clusters.lists.now - triangle.shown, m = triangle.n_alive, turn
    for turn in range(count):
        triangle.pending[turn].place = count_below(triangle.alive, m, triangle.pending[turn].a)
    cdef Status status = parallel_for(
        run, update_task, triangle, count * ceil_div(m, LINES_PER_TASK), 15.0 * count * m
    )
    if status == OK:
        status = parallel_for(run, shortlist_task, triangle, count, count * (2000 + 2.0 * m))
    triangle.shown += count
    return status


cdef void unite(void* state, Py_ssize_t a, Py_ssize_t b, Union ab) noexcept nogil:
    cdef Triangle* triangle = <Triangle*>state
    cdef const Shortlists* lists = &triangle.clusters.lists
    cdef Pending new = Pending(a, 0, triangle.lines[a], triangle.lines[b], ab)
    if new.a < new.b:       # the later line has the shorter column
        new = Pending(a, 0, new.b, new.a, union_of(ab.linkage, ab.distance, ab.size_b, ab.size_a))
        triangle.lines[a] = new.a
        triangle.slots[count_below(triangle.alive, triangle.n_alive, new.a)] = a
    cdef Py_ssize_t i = count_below(triangle.alive, triangle.n_alive, new.b)
    triangle.n_alive -= 1
    memmove(triangle.alive + i, triangle.alive + i + 1, (triangle.n_alive - i) * sizeof(int32_t))
    memmove(triangle.slots + i, triangle.slots + i + 1, (triangle.n_alive - i) * sizeof(int32_t))
    triangle.pending[turn_of(triangle, a)] = new
    clear(list_of(lists, a), lists.room, -INFINITY)
    if turn_of(triangle, a) == MOST_PENDING - 1 or not is_reducible(ab.linkage):
        enter_pending(triangle)


cdef void search_task(void* job, Py_ssize_t index, int thread) noexcept nogil:
    """Queries that are close share cache lines, so they go through the matrix together."""
    cdef const Triangle* triangle = <Triangle*>job
    cdef const Shortlists* lists = &triangle.clusters.lists
    cdef const int32_t* queries = triangle.queries + index * triangle.step
    cdef Py_ssize_t n_queries = min(triangle.step, triangle.n_queries - index * triangle.step)
    cdef Py_ssize_t parts = ceil_div(triangle.n_alive, LINES_PER_TASK), part, first, count, q
    cdef Py_ssize_t home = count_below(triangle.alive, triangle.n_alive, triangle.lines[queries[0]])
    cdef double[LINES_PER_TASK] values
    for q in range(n_queries):
        clear(list_of(lists, queries[q]), lists.room, INFINITY)
    for part in range(parts):
        first = (home // LINES_PER_TASK + part) % parts * LINES_PER_TASK
        count = min(triangle.n_alive - first, <Py_ssize_t>LINES_PER_TASK)
        for q in range(n_queries):
            read_line(triangle, triangle.lines[queries[q]], first, count, values)
            offer_all(lists, queries[q], values, triangle.slots + first, count)


cdef Status search(void* state, const int32_t* queries, Py_ssize_t count) noexcept nogil:
    cdef Triangle* triangle = <Triangle*>state
    cdef Py_ssize_t i
    triangle.n_queries = 0
    for i in range(count):      # entering a union searches it
        triangle.queries[triangle.n_queries] = queries[i]
        triangle.n_queries += turn_of(triangle, queries[i]) < 0
    if enter_pending(triangle) != OK:
        return STOPPED
    count = triangle.n_queries
    triangle.step = clamp(count // 128, 1, MOST_QUERIES)
    return parallel_for(
        triangle.clusters.run, search_task, triangle, ceil_div(count, triangle.step),
        4.0 * count * triangle.n_alive,
    )


cdef Status open_triangle(
    Triangle* triangle, Clusters* clusters, const Matrix* X, const Members* members, double* cells,
    Scratch* keep,
) noexcept nogil:
    cdef Py_ssize_t n = members.count, i
    triangle.clusters, triangle.cells, triangle.n_alive = clusters, cells, n
    triangle.shown, triangle.newest = clusters.lists.now, take_doubles(keep, MOST_PENDING * n)
    triangle.alive, triangle.queries = take_labels(keep, n), take_labels(keep, n)
    triangle.lines, triangle.slots = take_labels(keep, clusters.n), take_labels(keep, n)
    if keep.failed:
        return NO_MEMORY
    for i in range(n):
        triangle.alive[i] = triangle.lines[members.slots[i]] = i
        triangle.slots[i] = members.slots[i]
    clusters.space = Space(triangle, distance, unite, search)
    triangle.X, triangle.unmeasured = X, False
    cdef Status status = sweep_clusters(
        X, clusters.linkage, members, members, fill, triangle, keep.run
    )
    return NO_DISTANCE if status == OK and triangle.unmeasured else status
