"""Nearest-neighbour chains (Benzécri 1982; Murtagh 1983), many at a time.

A chain goes from each cluster to its nearest until two are each other's nearest, and those merge.
A chain whose tip has no proved neighbour waits. When all wait, their tips are searched together.

One *lead* chain is never given up, which alone takes at most 3n steps. The other chains are
followed only while merges pay for them, so there are O(n) searches on any data.
Ties: a tip turns back to the cluster before it, and otherwise takes the first on its shortlist.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from cyclust._core.hierarchy.clusters cimport (
    count_alive, holder, is_alive, keep_alive, merge, nearest, needs_measuring,
)
from cyclust._core.kernels.shortlists cimport NOBODY, Neighbor, list_of
from cyclust._core.runtime.memory cimport Scratch, new_scratch, release, take, take_labels
from cyclust._core.runtime.sizes cimport ceil_div
from cyclust._core.runtime.status cimport NO_MEMORY, OK, STOPPED
from cyclust._core.runtime.threads cimport parallel_for, stopped

cdef enum:
    SLOTS_PER_TASK = 128
    SEARCHES_PER_MERGE = 4
    VISITS_PER_SEARCH = 16      # looking at this many shortlists is charged as one search

# What a cluster is doing.
cdef enum:
    FREE = 0
    FOLLOWED = 1
    WAITING = 2
    LEADING = 3

cdef struct Link:
    Py_ssize_t slot
    double distance     # to the cluster before it

cdef struct Chains:
    Clusters* clusters
    double largest
    Link* links         # the lead chain, then the one being followed
    Py_ssize_t lead     # its length
    char* states
    int32_t* alive
    Py_ssize_t n_alive


cdef Py_ssize_t follow(Chains* chains, Link* links, Py_ssize_t length) noexcept nogil:
    """Extend and merge until the chain must wait, and return its length."""
    cdef Clusters* clusters = chains.clusters
    cdef Neighbor next
    cdef Py_ssize_t tip, before
    while count_alive(clusters) > 1:
        tip = links[length - 1].slot
        next = nearest(clusters, tip)
        # Only rounding can lead back into the chain; that is a tie too.
        if length > 1 and (
            links[length - 1].distance <= next.key
            or (next.slot != NOBODY and chains.states[next.slot] == FOLLOWED)
        ):
            before = links[length - 2].slot
            if clusters.sizes[tip] + clusters.sizes[before] > chains.largest:
                break
            chains.states[tip] = chains.states[before] = FREE
            tip = merge(clusters, tip, before, links[length - 1].distance)
            length -= 2
            if length == 0:
                links[0].slot, chains.states[tip], length = tip, FOLLOWED, 1
            if clusters.lists.now % 16 == 0 and stopped(clusters.run):
                break
        elif next.slot == NOBODY or chains.states[next.slot] != FREE:
            break
        else:
            links[length], chains.states[next.slot] = Link(next.slot, next.key), FOLLOWED
            length += 1
    return length


cdef void mark(Chains* chains, const Link* links, Py_ssize_t length, char state) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(length):
        chains.states[links[i].slot] = state


cdef void refresh_task(void* job, Py_ssize_t index, int thread) noexcept nogil:
    cdef Chains* chains = <Chains*>job
    cdef Py_ssize_t i
    for i in range(index * SLOTS_PER_TASK, min((index + 1) * SLOTS_PER_TASK, chains.n_alive)):
        nearest(chains.clusters, chains.alive[i])


cdef Status refresh(Chains* chains) noexcept nogil:
    chains.n_alive = keep_alive(chains.clusters, chains.alive, chains.n_alive)
    return parallel_for(
        chains.clusters.run, refresh_task, chains, ceil_div(chains.n_alive, SLOTS_PER_TASK),
        200.0 * chains.n_alive,
    )


cdef Status follow_others(Chains* chains) noexcept nogil:
    """Follow a chain from every cluster outside the lead chain. One whose neighbour has just merged
    is left to `refresh`, where all the threads measure."""
    cdef Link* links = chains.links + chains.lead
    cdef Py_ssize_t i, slot
    mark(chains, chains.links, chains.lead, LEADING)
    for i in range(chains.n_alive):
        slot = chains.alive[i]
        if i % 64 == 0 and stopped(chains.clusters.run):
            return STOPPED
        if chains.states[slot] != FREE or not is_alive(chains.clusters, slot):
            continue
        if not needs_measuring(chains.clusters, slot):
            links[0].slot, chains.states[slot] = slot, FOLLOWED
            mark(chains, links, follow(chains, links, 1), WAITING)
    for i in range(chains.n_alive):
        chains.states[chains.alive[i]] = FREE
    mark(chains, chains.links, chains.lead, FOLLOWED)
    return refresh(chains)


cdef Py_ssize_t list_unproved(const Chains* chains, int32_t* queries) noexcept nogil:
    cdef Py_ssize_t i, count = 0
    for i in range(chains.n_alive):
        queries[count] = chains.alive[i]
        count += list_of(&chains.clusters.lists, chains.alive[i]).slot == NOBODY
    return count


cdef Status merge_all(Chains* chains, int32_t* queries) noexcept nogil:
    cdef Clusters* clusters = chains.clusters
    cdef Py_ssize_t spent = 0, count
    cdef Status status = OK
    chains.links[0].slot, chains.lead = holder(clusters, 0), 1
    mark(chains, chains.links, 1, FOLLOWED)
    while status == OK:
        chains.lead = follow(chains, chains.links, chains.lead)
        if count_alive(clusters) == 1:
            break
        queries[0], count = chains.links[chains.lead - 1].slot, 1
        if stopped(clusters.run):
            return STOPPED
        if spent < 2 * clusters.n + SEARCHES_PER_MERGE * <Py_ssize_t>clusters.lists.now:
            if follow_others(chains) != OK:
                return STOPPED
            count = list_unproved(chains, queries)
            spent += count + chains.n_alive // VISITS_PER_SEARCH
        status = clusters.space.search(clusters.space.state, queries, count)
    return status


cdef Chains new_chains(Clusters* clusters, double largest, Scratch* scratch) noexcept nogil:
    cdef Py_ssize_t n = clusters.n, slot
    cdef Chains chains = Chains(
        clusters, largest, <Link*>take(scratch, n, sizeof(Link)), 0, <char*>take(scratch, n, 1),
        take_labels(scratch, n), n,
    )
    for slot in range(0 if scratch.failed else n):
        chains.alive[slot], chains.states[slot] = slot, FREE
    return chains


cdef Status follow_chains(Clusters* clusters) noexcept nogil:
    cdef Scratch scratch = new_scratch(clusters.run)
    cdef Chains chains = new_chains(clusters, INFINITY, &scratch)
    cdef int32_t* queries = take_labels(&scratch, clusters.n)
    return release(&scratch, NO_MEMORY if scratch.failed else merge_all(&chains, queries))


cdef Status merge_proved(Clusters* clusters, double largest) noexcept nogil:
    cdef Scratch scratch = new_scratch(clusters.run)
    cdef Chains chains = new_chains(clusters, largest, &scratch)
    cdef Py_ssize_t before = 2 * clusters.n
    cdef Status status = NO_MEMORY if scratch.failed else refresh(&chains)
    while status == OK and chains.n_alive < before - before // 256:
        before = chains.n_alive
        status = follow_others(&chains)
    return release(&scratch, status)
