"""The space of a stored matrix, for any linkage and metric: 4 m^2 bytes for m clusters.

A merge or a search costs O(m). Half of a cluster's distances lie down a column, a cache line each,
so those are prefetched, and a union's shortlist is filled while its distances are at hand.
"""

from libc.math cimport INFINITY, isnan
from libc.string cimport memmove

from cyclust._core.hierarchy.clusters cimport Space
from cyclust._core.hierarchy.pooling cimport sweep_clusters
from cyclust._core.kernels.linkages cimport on_squares, to_union
from cyclust._core.kernels.shortlists cimport Shortlists, clear, list_of, offer_all
from cyclust._core.rows.sweeps cimport Strip
from cyclust._core.runtime.matrix cimport is_given
from cyclust._core.runtime.memory cimport take_doubles, take_labels
from cyclust._core.runtime.sizes cimport ceil_div, clamp
from cyclust._core.runtime.status cimport NO_DISTANCE, NO_MEMORY, OK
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


cdef double distance(void* state, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    cdef const Triangle* triangle = <Triangle*>state
    a, b = triangle.lines[a], triangle.lines[b]
    return triangle.cells[row_start(max(a, b)) + min(a, b)]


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


cdef inline void exchange(bint write, double* cell, double* value) noexcept nogil:
    if write:
        cell[0] = value[0]
    else:
        value[0] = cell[0]


cdef inline void transfer(
    const Triangle* triangle, bint write, Py_ssize_t a, Py_ssize_t first, Py_ssize_t count,
    double* values,
) noexcept nogil:
    """Read or write the distances from line a to some that are alive, itself included."""
    cdef const int32_t* lines = triangle.alive + first
    cdef double* row = triangle.cells + row_start(a)
    cdef double* column = triangle.cells + a
    cdef Py_ssize_t before = count_below(lines, count, a), i
    for i in range(before, before if write else min(before + AHEAD, count)):
        prefetch(column + row_start(lines[i]))
    for i in range(before):
        exchange(write, row + lines[i], values + i)
    for i in range(before, count):
        if not write and i + AHEAD < count:
            prefetch(column + row_start(lines[i + AHEAD]))
        exchange(write, column + row_start(lines[i]), values + i)


cdef void update_task(void* job, Py_ssize_t index, int thread) noexcept nogil:
    cdef const Triangle* triangle = <Triangle*>job
    cdef const double* sizes = triangle.clusters.sizes
    cdef Py_ssize_t first = index * LINES_PER_TASK, i
    cdef Py_ssize_t count = min(triangle.n_alive - first, <Py_ssize_t>LINES_PER_TASK)
    cdef double* to_a = triangle.newest + first
    cdef double[LINES_PER_TASK] to_b
    cdef Union ab = triangle.ab
    transfer(triangle, False, triangle.a, first, count, to_a)
    transfer(triangle, False, triangle.b, first, count, to_b)
    for i in range(count):
        to_a[i] = to_union(ab, to_a[i], to_b[i], sizes[triangle.slots[first + i]])
    transfer(triangle, True, triangle.a, first, count, to_a)


cdef void unite(void* state, Py_ssize_t a, Py_ssize_t b, Union ab) noexcept nogil:
    cdef Triangle* triangle = <Triangle*>state
    cdef const Shortlists* lists = &triangle.clusters.lists
    cdef Py_ssize_t i = count_below(triangle.alive, triangle.n_alive, triangle.lines[b])
    triangle.n_alive -= 1
    memmove(triangle.alive + i, triangle.alive + i + 1, (triangle.n_alive - i) * sizeof(int32_t))
    memmove(triangle.slots + i, triangle.slots + i + 1, (triangle.n_alive - i) * sizeof(int32_t))
    triangle.a, triangle.b, triangle.ab = triangle.lines[a], triangle.lines[b], ab
    cdef Status status = parallel_for(
        triangle.clusters.run, update_task, triangle, ceil_div(triangle.n_alive, LINES_PER_TASK),
        10.0 * triangle.n_alive,
    )
    clear(list_of(lists, a), lists.room, INFINITY if status == OK else 0)
    if status == OK:
        offer_all(lists, a, triangle.newest, triangle.slots, triangle.n_alive)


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
            transfer(triangle, False, triangle.lines[queries[q]], first, count, values)
            offer_all(lists, queries[q], values, triangle.slots + first, count)


cdef Status search(void* state, const int32_t* queries, Py_ssize_t count) noexcept nogil:
    cdef Triangle* triangle = <Triangle*>state
    triangle.queries, triangle.n_queries = queries, count
    triangle.step = clamp(count // 16, 1, MOST_QUERIES)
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
    triangle.alive, triangle.newest = take_labels(keep, n), take_doubles(keep, n)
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
