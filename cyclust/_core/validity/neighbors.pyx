"""Exact nearest neighbours, and the connectivity of Handl, Knowles and Kell (2005).

Each query keeps a sorted list, whose last distance bounds what can still enter; a kernel picks out
the few distances within their bounds. The lists are ordered by distance and then by row, so they
do not depend on the order of the sweep. Cost: O(n^2 d), or less where boxes pay.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from cyclust._core.kernels.reductions cimport DOUBLE_LANES, ReductionKernels
from cyclust._core.rows.packing cimport Packed, row_at
from cyclust._core.rows.pairs cimport open_pairs
from cyclust._core.rows.sweeps cimport Strip, block_rows, sweep_across, sweep_pairs
from cyclust._core.runtime.cpu cimport F64, load_kernels
from cyclust._core.runtime.memory cimport (
    Scratch, new_scratch, release, take_doubles, take_indices, take_labels,
)
from cyclust._core.runtime.sizes cimport ceil_div, round_up
from cyclust._core.runtime.status cimport BAD_ARGUMENT, NO_MEMORY, OK
from cyclust._core.runtime.threads cimport parallel_for
from cyclust._core.validity.labellings cimport check_labellings
from cyclust._core.validity.nearby cimport Nearby, boxes_pay, open_nearby, sweep_nearby

cdef enum:
    TASK_ROWS = 1024

cdef const ReductionKernels* kernels = <const ReductionKernels*>load_kernels("reductions", F64)

cdef struct Lists:
    const Packed* queries
    const Packed* candidates
    const Nearby* tree      # or NULL; with one, `neighbors` goes by row and not by position
    Py_ssize_t k, room
    Py_ssize_t* neighbors
    double* distances
    double* bounds          # by query, padded to whole tiles
    int32_t* places         # `room` for each thread

cdef struct Strays:
    Labellings labellings
    Py_ssize_t n, k
    const Py_ssize_t* neighbors
    double* parts           # by labelling, then task


cdef inline void offer(
    Lists* lists, Py_ssize_t query, Py_ssize_t row, double distance
) noexcept nogil:
    if distance > lists.bounds[query] or row == row_at(lists.queries, query):
        return
    cdef Py_ssize_t place = row_at(lists.queries, query) if lists.tree else query
    cdef Py_ssize_t* rows = lists.neighbors + place * lists.k
    cdef double* distances = lists.distances + query * lists.k
    cdef Py_ssize_t j = lists.k - 1
    if distance == distances[j] and row > rows[j]:
        return
    while j and distance <= distances[j - 1] and (distance < distances[j - 1] or row < rows[j - 1]):
        rows[j], distances[j] = rows[j - 1], distances[j - 1]
        j -= 1
    rows[j], distances[j] = row, distance
    lists.bounds[query] = distances[lists.k - 1]


cdef void visit(void* data, const Strip* strip, int thread) noexcept nogil:
    cdef Lists* lists = <Lists*>data
    cdef int32_t* places = lists.places + thread * lists.room
    cdef int32_t width = strip.width
    cdef Py_ssize_t index, query, other, count = kernels.within_bounds(
        strip.distances, strip.others_count, lists.bounds + strip.tile_first,
        lists.bounds + strip.others_first if strip.mirrored else NULL, places,
    )
    for index in range(count):
        query = strip.tile_first + places[index] % width
        other = strip.others_first + places[index] // width
        if query < lists.queries.n:
            offer(lists, query, row_at(lists.candidates, other), strip.distances[places[index]])
            if strip.mirrored:
                offer(lists, other, query, strip.distances[places[index]])


cdef void clear_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    cdef Lists* lists = <Lists*>data
    cdef Py_ssize_t stop = min((index + 1) * TASK_ROWS, lists.queries.n), i
    for i in range(index * TASK_ROWS * lists.k, stop * lists.k):
        lists.neighbors[i], lists.distances[i] = -1, INFINITY


cdef Status fill_lists(Lists* lists, Scratch* keep) noexcept nogil:
    cdef Py_ssize_t n = lists.queries.n, width = lists.queries.kernels.tile_rows, i
    lists.room = block_rows(lists.candidates) * width + 2 * DOUBLE_LANES
    lists.distances = take_doubles(keep, n * lists.k)
    lists.bounds = take_doubles(keep, round_up(n, width))
    lists.places = take_labels(keep, keep.run.n_threads * lists.room)
    if keep.failed:
        return NO_MEMORY
    parallel_for(keep.run, clear_task, lists, ceil_div(n, TASK_ROWS), 2.0 * n * lists.k)
    for i in range(round_up(n, width)):
        lists.bounds[i] = INFINITY if i < n else 0
    if lists.tree:
        return sweep_nearby(lists.tree, lists.bounds, visit, lists, keep.run)
    if lists.queries == lists.candidates:
        return sweep_pairs(lists.queries, visit, lists, keep.run)
    return sweep_across(lists.queries, lists.candidates, visit, lists, keep.run)


cdef Status find_neighbors(
    const Matrix* X, Subset queries, Subset candidates, Py_ssize_t k, Py_ssize_t* neighbors,
    Run* run,
) noexcept nogil:
    if k < 1 or queries.count < 1 or candidates.count < 1:
        return BAD_ARGUMENT
    cdef Scratch scratch = new_scratch(run)
    cdef Packed asking, offered
    cdef Nearby tree
    cdef Lists lists = Lists(&offered, &offered, NULL, k, 0, neighbors, NULL, NULL, NULL)
    cdef Status status
    if queries.rows or candidates.rows or not boxes_pay(X):
        status = open_pairs(&offered, X, candidates.rows, candidates.count, &scratch)
    else:
        lists.tree, lists.queries, lists.candidates = &tree, &tree.rows, &tree.rows
        status = open_nearby(&tree, X, &scratch)
    if status == OK and (queries.rows or candidates.rows):
        lists.queries = &asking
        status = open_pairs(&asking, X, queries.rows, queries.count, &scratch)
    return release(&scratch, fill_lists(&lists, &scratch) if status == OK else status)


cdef void strays_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    cdef Strays* job = <Strays*>data
    cdef Py_ssize_t tasks = ceil_div(job.n, TASK_ROWS), first = index % tasks * TASK_ROWS
    cdef const int32_t* labels = job.labellings.labels + index // tasks * job.n
    cdef Py_ssize_t i, j, neighbor
    cdef double sum = 0
    for i in range(first, min(first + TASK_ROWS, job.n)):
        for j in range(job.k):
            neighbor = job.neighbors[i * job.k + j]
            if neighbor >= 0 and labels[neighbor] != labels[i]:
                sum += 1.0 / (j + 1)
    job.parts[index] = sum


cdef Status connectivity(
    const Matrix* X, Labellings labellings, Py_ssize_t n_neighbors, double* sums, Run* run
) noexcept nogil:
    if check_labellings(labellings, X.n) != OK:
        return BAD_ARGUMENT
    cdef Scratch scratch = new_scratch(run)
    cdef Py_ssize_t k = min(n_neighbors, X.n), tasks = ceil_div(X.n, TASK_ROWS), level, i
    cdef Py_ssize_t* neighbors = take_indices(&scratch, X.n * max(k, 0))
    cdef double* parts = take_doubles(&scratch, labellings.count * tasks)
    cdef Strays job = Strays(labellings, X.n, k, neighbors, parts)
    cdef Subset all = Subset(NULL, X.n)
    if scratch.failed:
        return release(&scratch, NO_MEMORY)
    cdef Status status = find_neighbors(X, all, all, k, neighbors, run)
    if status == OK:
        status = parallel_for(
            run, strays_task, &job, labellings.count * tasks, 3.0 * X.n * k * labellings.count
        )
    for level in range(labellings.count if status == OK else 0):
        sums[level] = 0
        for i in range(tasks):
            sums[level] += parts[level * tasks + i]
    return release(&scratch, status)
