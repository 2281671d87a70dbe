"""Single linkage as a minimum spanning tree (Gower and Ross 1969), by Borůvka's rounds.

In each round every group of rows but the largest takes its shortest edge to another, so there are
at most log2(n) + 1 rounds. A row is searched again only if its shortlist has run out below its
group's best edge. Of equal edges a group takes the first that it found; one that would close a
cycle can only be tied with the rest of the cycle, and is left out.
"""

from libc.math cimport INFINITY, fabs, signbit
from libc.stdint cimport int32_t

from cyclust._core.hierarchy.clusters cimport nearest
from cyclust._core.hierarchy.dendrogram cimport Merge
from cyclust._core.kernels.shortlists cimport NOBODY, Neighbor, drop_first, list_of
from cyclust._core.runtime.memory cimport (
    Scratch, new_scratch, release, take_doubles, take_labels,
)
from cyclust._core.runtime.sizes cimport ceil_div
from cyclust._core.runtime.status cimport NO_MEMORY, OK
from cyclust._core.runtime.threads cimport Task, parallel_for

cdef enum:
    ROWS_PER_TASK = 4096
    SCOUTS = 32             # one row in this many is searched first, to set limits for the rest

cdef struct Forest:
    Clusters* clusters
    Py_ssize_t count        # groups, numbered from 0
    Py_ssize_t largest
    # By row:
    int32_t* groups
    double* keys            # the first on its shortlist: negated if that is only a floor
    int32_t* queries
    # By group:
    double* best            # the length of its shortest known edge
    int32_t* ends           # the row where that starts
    int32_t* parents
    int32_t* sizes


cdef inline void advance(Forest* forest, Py_ssize_t row) noexcept nogil:
    """Bring a row of another group, or the floor, to the front of the shortlist."""
    cdef const Clusters* clusters = forest.clusters
    cdef Neighbor* first = list_of(&clusters.lists, row)
    while first.slot != NOBODY:
        if forest.groups[first.slot] == forest.groups[row]:
            drop_first(first, clusters.lists.room)
        elif first.time < 0:
            nearest(clusters, row)
        else:
            forest.keys[row] = fabs(first.key)
            return
    forest.keys[row] = -fabs(first.key)


cdef void advance_task(void* job, Py_ssize_t index, int thread) noexcept nogil:
    cdef Forest* forest = <Forest*>job
    cdef Py_ssize_t row
    for row in range(index * ROWS_PER_TASK, min((index + 1) * ROWS_PER_TASK, forest.clusters.n)):
        if not signbit(forest.keys[row]):
            advance(forest, row)


cdef void relabel_task(void* job, Py_ssize_t index, int thread) noexcept nogil:
    cdef Forest* forest = <Forest*>job
    cdef Py_ssize_t row
    for row in range(index * ROWS_PER_TASK, min((index + 1) * ROWS_PER_TASK, forest.clusters.n)):
        forest.groups[row] = forest.ends[forest.groups[row]]


cdef Status for_rows(Forest* forest, Task task) noexcept nogil:
    cdef Py_ssize_t n = forest.clusters.n
    return parallel_for(forest.clusters.run, task, forest, ceil_div(n, ROWS_PER_TASK), 10.0 * n)


cdef inline void bid(Forest* forest, Py_ssize_t row) noexcept nogil:
    cdef int32_t group = forest.groups[row]
    cdef double key = INFINITY if signbit(forest.keys[row]) else forest.keys[row]
    forest.ends[group] = row if key < forest.best[group] else forest.ends[group]
    forest.best[group] = min(key, forest.best[group])


cdef inline bint is_open(const Forest* forest, Py_ssize_t row) noexcept nogil:
    """Whether a row may have a shorter edge than its group knows of."""
    cdef int32_t group = forest.groups[row]
    return (
        (signbit(forest.keys[row]) != 0) & (-forest.keys[row] < forest.best[group])
        & (group != forest.largest)
    )


cdef Status search_rows(Forest* forest, const int32_t* rows, Py_ssize_t count) noexcept nogil:
    cdef Status status = forest.clusters.space.search(forest.clusters.space.state, rows, count)
    cdef Py_ssize_t i
    for i in range(count if status == OK else 0):
        advance(forest, rows[i])
        bid(forest, rows[i])
    return status


cdef Py_ssize_t list_open(Forest* forest, Py_ssize_t step) noexcept nogil:
    cdef Py_ssize_t row = 0, count = 0
    while row < forest.clusters.n:
        forest.queries[count] = row
        count += is_open(forest, row)
        row += step
    return count


cdef Status find_edges(Forest* forest) noexcept nogil:
    cdef Py_ssize_t n = forest.clusters.n, i
    cdef Status status = for_rows(forest, advance_task)
    for i in range(forest.count):
        forest.best[i] = INFINITY
    for i in range(n):
        bid(forest, i)
    if status == OK and forest.count * SCOUTS < n:
        status = search_rows(forest, forest.queries, list_open(forest, SCOUTS))
    return search_rows(forest, forest.queries, list_open(forest, 1)) if status == OK else status


cdef inline int32_t root_of(int32_t* parents, int32_t group) noexcept nogil:
    while parents[group] != group:
        parents[group] = parents[parents[group]]
        group = parents[group]
    return group


cdef void take_edges(Forest* forest) noexcept nogil:
    """Join the groups. A root is always the lowest of its set."""
    cdef Clusters* clusters = forest.clusters
    cdef Merge* edge = clusters.merges + clusters.n - forest.count
    cdef int32_t group, row, other, a, b
    for group in range(forest.count):
        forest.parents[group] = group
    for group in range(forest.count):
        if group == forest.largest:
            continue
        row = forest.ends[group]
        other = list_of(&clusters.lists, row).slot
        a, b = root_of(forest.parents, group), root_of(forest.parents, forest.groups[other])
        if a != b:
            forest.parents[max(a, b)] = min(a, b)
            edge[0] = Merge(clusters.rows[row], clusters.rows[other], forest.best[group])
            edge += 1


cdef Status renumber(Forest* forest) noexcept nogil:
    """Number the joined groups from 0, through `ends`, and find the largest."""
    cdef Py_ssize_t group, count = 0
    cdef int32_t size
    forest.largest = 0
    for group in range(forest.count):
        size = forest.sizes[group]
        if forest.parents[group] == group:
            forest.ends[group], forest.sizes[count] = count, size
            count += 1
        else:
            forest.ends[group] = forest.ends[forest.parents[group]]
            forest.sizes[forest.ends[group]] += size
    for group in range(count):
        if forest.sizes[group] > forest.sizes[forest.largest]:
            forest.largest = group
    forest.count = count
    return for_rows(forest, relabel_task)


cdef Status span(Clusters* clusters) noexcept nogil:
    cdef Scratch scratch = new_scratch(clusters.run)
    cdef Py_ssize_t n = clusters.n, row
    cdef Forest forest = Forest(
        clusters, n, NOBODY, take_labels(&scratch, n), take_doubles(&scratch, n),
        take_labels(&scratch, n), take_doubles(&scratch, n), take_labels(&scratch, n),
        take_labels(&scratch, n), take_labels(&scratch, n),
    )
    if scratch.failed:
        return release(&scratch, NO_MEMORY)
    for row in range(n):
        forest.groups[row] = forest.queries[row] = row
        forest.keys[row], forest.sizes[row] = 0, 1
    cdef Status status = clusters.space.search(clusters.space.state, forest.queries, n)
    clusters.groups, clusters.limits = forest.groups, forest.best
    while status == OK and forest.count > 1:
        clusters.run.done, clusters.run.total = n - forest.count, n - 1
        status = find_edges(&forest)
        if status == OK:
            take_edges(&forest)
            status = renumber(&forest)
    clusters.groups, clusters.limits = NULL, NULL
    return release(&scratch, status)
