"""Clusters that merge, and the shortlists that spare most searches for a nearest neighbour.

Under a reducible linkage (Bruynooghe 1978) a union is no nearer than the nearer of its parts, so a
key outlives its cluster as a lower bound for the one that absorbed it. Keys are measured again only
when they come first. A list whose first key is a true distance proves a nearest neighbour.
"""

from libc.math cimport INFINITY
from libc.stdint cimport INT32_MAX

from cyclust._core.kernels.linkages cimport is_reducible, to_union, union_of
from cyclust._core.kernels.shortlists cimport BOUND, MOST_NEIGHBORS, clear, offer
from cyclust._core.runtime.memory cimport take, take_doubles, take_indices, take_labels
from cyclust._core.runtime.sizes cimport ceil_div
from cyclust._core.runtime.status cimport NO_MEMORY
from cyclust._core.runtime.threads cimport parallel_for

cdef enum:
    SLOTS_PER_TASK = 1 << 15


cdef void open_task(void* job, Py_ssize_t index, int thread) noexcept nogil:
    cdef Clusters* clusters = <Clusters*>job
    cdef Py_ssize_t slot
    for slot in range(index * SLOTS_PER_TASK, min((index + 1) * SLOTS_PER_TASK, clusters.n)):
        clusters.parents[slot] = clusters.rows[slot] = slot
        clusters.changed[slot], clusters.sizes[slot] = 0, 1
        clear(list_of(&clusters.lists, slot), clusters.lists.room, 0)


cdef Status open_clusters(
    Clusters* clusters, Linkage linkage, Py_ssize_t n, Py_ssize_t room, Merge* merges, Scratch* keep
) noexcept nogil:
    clusters[0] = Clusters(
        linkage, n, Space(NULL, NULL, NULL, NULL),
        Shortlists(<Neighbor*>take(keep, n * room, sizeof(Neighbor)), room, 0),
        take_labels(keep, n), take_labels(keep, n), take_doubles(keep, n), take_indices(keep, n),
        merges, keep.run, NULL, NULL,
    )
    if keep.failed:
        return NO_MEMORY
    return parallel_for(keep.run, open_task, clusters, ceil_div(n, SLOTS_PER_TASK), 10.0 * n * room)


cdef void measure_first(const Clusters* clusters, Py_ssize_t a) noexcept nogil:
    """Replace every entry that leads where the first does by one true distance."""
    cdef Neighbor* entries = list_of(&clusters.lists, a)
    cdef Py_ssize_t room = clusters.lists.room, i, kept = 0
    cdef double floor = entries[room - 1].key
    cdef Neighbor new = Neighbor(INFINITY, holder(clusters, entries[0].slot), clusters.lists.now)
    if new.slot != a:
        new.key = clusters.space.distance(clusters.space.state, a, new.slot)
    cdef bint due = new.slot != a and new.key <= floor
    cdef Neighbor entry
    for i in range(1, room):
        entry = entries[i]
        if entry.slot == NOBODY:
            break
        if holder(clusters, entry.slot) == new.slot:
            continue
        if due and new.key <= entry.key:
            entries[kept], due = new, False
            kept += 1
        entries[kept] = entry
        kept += 1
    if due:
        entries[kept] = new
        kept += 1
    clear(entries + kept, room - kept, floor)


cdef Neighbor nearest(const Clusters* clusters, Py_ssize_t a) noexcept nogil:
    while needs_measuring(clusters, a):
        measure_first(clusters, a)
    return list_of(&clusters.lists, a)[0]


cdef Py_ssize_t merge(Clusters* clusters, Py_ssize_t a, Py_ssize_t b, double height) noexcept nogil:
    if clusters.sizes[a] < clusters.sizes[b] or (clusters.sizes[a] == clusters.sizes[b] and a < b):
        a, b = b, a
    cdef Union ab = union_of(clusters.linkage, height, clusters.sizes[a], clusters.sizes[b])
    clusters.merges[clusters.lists.now] = Merge(clusters.rows[a], clusters.rows[b], height)
    clusters.lists.now += 1
    clusters.run.done += 1
    clusters.parents[b] = a
    clusters.changed[a], clusters.changed[b] = clusters.lists.now, INT32_MAX
    clusters.sizes[a] += clusters.sizes[b]
    clusters.space.unite(clusters.space.state, a, b, ab)
    return a


cdef struct Bounds:
    int32_t slot
    double[2] to


cdef void pool_lists(const Clusters* clusters, Py_ssize_t a, Py_ssize_t b, Union ab) noexcept nogil:
    cdef Py_ssize_t room = clusters.lists.room, count = 0, i, j
    cdef Neighbor* pooled = list_of(&clusters.lists, a)
    cdef Neighbor* sides[2]
    cdef Bounds[2 * MOST_NEIGHBORS] known
    cdef int32_t slot
    cdef int side
    if not is_reducible(ab.linkage):
        clear(pooled, room, 0)
        return
    sides[0], sides[1] = pooled, list_of(&clusters.lists, b)
    cdef double floor_a = sides[0][room - 1].key, floor_b = sides[1][room - 1].key
    for side in range(2):
        for i in range(room):
            if sides[side][i].slot == NOBODY:
                break
            slot = holder(clusters, sides[side][i].slot)
            known[count].slot, known[count].to[0], known[count].to[1] = slot, floor_a, floor_b
            j = 0
            while known[j].slot != slot:
                j += 1
            known[j].to[side] = min(known[j].to[side], sides[side][i].key)
            count += j == count and slot != a
    # Ward's update is monotone in the third cluster's size, so the floor is least at one end.
    clear(pooled, room, min(
        to_union(ab, floor_a, floor_b, 1), to_union(ab, floor_a, floor_b, clusters.n)
    ))
    for j in range(count):
        slot = known[j].slot
        offer(pooled, room, Neighbor(
            to_union(ab, known[j].to[0], known[j].to[1], clusters.sizes[slot]), slot, BOUND
        ))
