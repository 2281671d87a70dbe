"""The space of a stored matrix, for any linkage and metric: 4 m^2 bytes for m clusters.

A merge or a search costs O(m). Half of a cluster's distances lie down a column, a cache line each,
so those are prefetched, and a union's shortlist is filled while its distances are at hand.
"""

from libc.math cimport INFINITY
from libc.string cimport memmove

from cyclust._core.hierarchy.clusters cimport Space
from cyclust._core.hierarchy.rules cimport to_union
from cyclust._core.kernels.shortlists cimport Neighbor, Shortlists, clear, list_of, offer
from cyclust._core.runtime.memory cimport take_doubles, take_labels
from cyclust._core.runtime.sizes cimport ceil_div, clamp
from cyclust._core.runtime.status cimport NO_MEMORY, OK
from cyclust._core.runtime.threads cimport parallel_for


cdef extern from * nogil:
    """
    #ifdef __GNUC__
    #define prefetch(address) __builtin_prefetch(address)
    #else
    #define prefetch(address)
    #endif
    """
    void prefetch(const void* address)

cdef enum:
    AHEAD = 32              # rows
    SLOTS_PER_TASK = 1024
    MOST_QUERIES = 32


cdef inline double* cell_of(double* cells, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    return cells + row_start(max(a, b)) + min(a, b)


cdef double distance(void* state, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    return cell_of((<Triangle*>state).cells, a, b)[0]


cdef Py_ssize_t place_of(const Triangle* triangle, Py_ssize_t slot) noexcept nogil:
    """Where a slot stands in `alive`."""
    cdef Py_ssize_t low = 0, high = triangle.n_alive, middle
    while low < high:
        middle = (low + high) // 2
        if triangle.alive[middle] < slot:
            low = middle + 1
        else:
            high = middle
    return low


cdef void update_task(void* job, Py_ssize_t index, int thread) noexcept nogil:
    cdef Triangle triangle = (<Triangle*>job)[0]
    cdef const double* sizes = triangle.clusters.sizes
    cdef Py_ssize_t a = triangle.a, b = triangle.b, i, slot
    cdef double* cell
    for i in range(index * SLOTS_PER_TASK, min((index + 1) * SLOTS_PER_TASK, triangle.n_alive)):
        slot = triangle.alive[i + AHEAD]
        prefetch(cell_of(triangle.cells, a, slot))
        prefetch(cell_of(triangle.cells, b, slot))
        slot = triangle.alive[i]
        if slot == a:
            triangle.newest[i] = INFINITY
            continue
        cell = cell_of(triangle.cells, a, slot)
        cell[0] = triangle.newest[i] = to_union(
            triangle.ab, cell[0], cell_of(triangle.cells, b, slot)[0], sizes[slot]
        )


cdef void unite(void* state, Py_ssize_t a, Py_ssize_t b, Union ab) noexcept nogil:
    cdef Triangle* triangle = <Triangle*>state
    cdef const Shortlists* lists = &triangle.clusters.lists
    cdef Neighbor* entries = list_of(lists, a)
    cdef Py_ssize_t i = place_of(triangle, b)
    cdef double floor = INFINITY
    triangle.n_alive -= 1
    memmove(triangle.alive + i, triangle.alive + i + 1, (triangle.n_alive - i) * sizeof(int32_t))
    triangle.a, triangle.b, triangle.ab = a, b, ab
    cdef Status status = parallel_for(
        triangle.clusters.run, update_task, triangle, ceil_div(triangle.n_alive, SLOTS_PER_TASK),
        10.0 * triangle.n_alive,
    )
    clear(entries, lists.room, INFINITY if status == OK else 0)
    for i in range(triangle.n_alive if status == OK else 0):
        if triangle.newest[i] < floor:
            floor = offer(
                entries, lists.room, Neighbor(triangle.newest[i], triangle.alive[i], lists.now)
            )


cdef inline double consider(
    const Triangle* triangle, Py_ssize_t query, int32_t slot, double key
) noexcept nogil:
    cdef const Shortlists* lists = &triangle.clusters.lists
    return offer(list_of(lists, query), lists.room, Neighbor(key, slot, lists.now))


cdef void search_task(void* job, Py_ssize_t index, int thread) noexcept nogil:
    """Scan the rows of some ascending queries, then their columns together."""
    cdef const Triangle* triangle = <Triangle*>job
    cdef const Shortlists* lists = &triangle.clusters.lists
    cdef const int32_t* queries = triangle.queries + index * triangle.step
    cdef const int32_t* alive = triangle.alive
    cdef Py_ssize_t count = min(triangle.step, triangle.n_queries - index * triangle.step), q, i
    cdef Py_ssize_t passed = 0
    cdef double[MOST_QUERIES] floors
    cdef const double* row
    cdef const double* coming
    cdef double floor
    for q in range(count):
        clear(list_of(lists, queries[q]), lists.room, INFINITY)
        row, floor = triangle.cells + row_start(queries[q]), INFINITY
        for i in range(place_of(triangle, queries[q]) - 1, -1, -1):
            if row[alive[i]] < floor:
                floor = consider(triangle, queries[q], alive[i], row[alive[i]])
        floors[q] = floor
    for i in range(place_of(triangle, queries[0]) + 1, triangle.n_alive):
        row = triangle.cells + row_start(alive[i])
        coming = triangle.cells + row_start(alive[i + AHEAD // 2])
        passed += passed < count and queries[passed] < alive[i]
        for q in range(passed):
            prefetch(coming + queries[q])
            if row[queries[q]] < floors[q]:
                floors[q] = consider(triangle, queries[q], alive[i], row[queries[q]])


cdef Status search(void* state, const int32_t* queries, Py_ssize_t count) noexcept nogil:
    cdef Triangle* triangle = <Triangle*>state
    triangle.queries, triangle.n_queries = queries, count
    triangle.step = clamp(count // 16, 1, MOST_QUERIES)
    return parallel_for(
        triangle.clusters.run, search_task, triangle, ceil_div(count, triangle.step),
        4.0 * count * triangle.n_alive,
    )


cdef Status open_triangle(
    Triangle* triangle, Clusters* clusters, double* cells, Scratch* keep
) noexcept nogil:
    cdef Py_ssize_t n = clusters.n, i
    triangle.clusters, triangle.cells, triangle.n_alive = clusters, cells, n
    triangle.alive, triangle.newest = take_labels(keep, n + AHEAD), take_doubles(keep, n)
    if keep.failed:
        return NO_MEMORY
    for i in range(n + AHEAD):
        triangle.alive[i] = min(i, n - 1)
    clusters.space = Space(triangle, distance, unite, search)
    return OK
