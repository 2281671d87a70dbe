"""The closest pair, again and again, from a heap of lower bounds (Müllner 2011, "generic").

Centroid and median linkage need this, because a union may be nearer than both its parts. A union
starts with an empty shortlist, so each pair is covered by the list of its younger cluster, and the
least key in the heap bounds every distance. A search is made only for the cluster at the top:
O(n) of them in practice, though that is not proved. Of equal keys, the top one stays there.
"""

from libc.stdint cimport int32_t

from cyclust._core.hierarchy.clusters cimport count_alive, merge, nearest
from cyclust._core.kernels.shortlists cimport NOBODY, Neighbor
from cyclust._core.runtime.memory cimport Scratch, new_scratch, release, take, take_labels
from cyclust._core.runtime.status cimport NO_MEMORY, OK, STOPPED
from cyclust._core.runtime.threads cimport stopped


cdef void sink(Neighbor* heap, Py_ssize_t size, Py_ssize_t at) noexcept nogil:
    cdef Neighbor entry = heap[at]
    cdef Py_ssize_t child = 2 * at + 1
    while child < size:
        child += child + 1 < size and heap[child + 1].key < heap[child].key
        if entry.key <= heap[child].key:
            break
        heap[at] = heap[child]
        at, child = child, 2 * child + 1
    heap[at] = entry


cdef Status drain(Clusters* clusters, Neighbor* heap) noexcept nogil:
    """An entry of the heap holds a cluster, and lapses when that changes."""
    cdef Py_ssize_t size = clusters.n, steps = 0
    cdef Neighbor next
    cdef Status status = OK
    while status == OK and count_alive(clusters) > 1:
        steps += 1
        if steps % 32 == 0 and stopped(clusters.run):
            return STOPPED
        if heap.time < clusters.changed[heap.slot]:
            size -= 1
            heap[0] = heap[size]
        else:
            next = nearest(clusters, heap.slot)
            if next.key > heap.key:
                heap.key = next.key
            elif next.slot == NOBODY:
                status = clusters.space.search(clusters.space.state, &heap.slot, 1)
            else:
                heap.slot = merge(clusters, heap.slot, next.slot, next.key)
                heap.key, heap.time = 0, clusters.lists.now
        sink(heap, size, 0)
    return status


cdef Status merge_closest(Clusters* clusters) noexcept nogil:
    cdef Scratch scratch = new_scratch(clusters.run)
    cdef Neighbor* heap = <Neighbor*>take(&scratch, clusters.n, sizeof(Neighbor))
    cdef int32_t* slots = take_labels(&scratch, clusters.n)
    cdef Py_ssize_t slot
    if scratch.failed:
        return release(&scratch, NO_MEMORY)
    for slot in range(clusters.n):
        slots[slot], heap[slot] = slot, Neighbor(0, slot, 0)
    cdef Status status = clusters.space.search(clusters.space.state, slots, clusters.n)
    return release(&scratch, drain(clusters, heap) if status == OK else status)
