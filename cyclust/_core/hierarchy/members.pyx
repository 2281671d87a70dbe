"""The space of members: small clusters are measured row against row, with no matrix.

It serves the early merges of the linkages that need a matrix, which then holds only the clusters
that are left. The first search is for near rows, by their index; later ones pool every distance.
"""

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int32_t
from libc.string cimport memset

from cyclust._core.hierarchy.centers cimport Centers, open_centers
from cyclust._core.hierarchy.chains cimport merge_proved
from cyclust._core.hierarchy.clusters cimport Space, is_alive, pool_lists
from cyclust._core.hierarchy.pooling cimport MOST_MEMBERS, sweep_clusters, take_members
from cyclust._core.kernels.linkages cimport COMPLETE, Union
from cyclust._core.kernels.shortlists cimport NOBODY, Points, Shortlists, clear, list_of, offer_all
from cyclust._core.rows.reading cimport exact
from cyclust._core.rows.sweeps cimport Strip
from cyclust._core.runtime.matrix cimport EUCLIDEAN
from cyclust._core.runtime.memory cimport Scratch, new_scratch, release, take_doubles, take_labels
from cyclust._core.runtime.status cimport OK

cdef enum:
    MOST_SWEEPS = 3         # of all the rows: what later searches may cost in all
    SETUP_SHARE = 64        # setting up a search is charged as this fraction of a sweep

cdef struct Rosters:
    Clusters* clusters
    Points points
    bint rooted         # distances are square roots
    int32_t* next       # by slot: the next member of its cluster
    double* shares
    Members unproved, all


cdef double distance(void* state, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    cdef const Rosters* rosters = <Rosters*>state
    cdef const double* cells = rosters.points.cells
    cdef Py_ssize_t d = rosters.points.d, j
    cdef double between, largest = 0, mean = 0, scale = 0.5 / rosters.points.divisors[0]
    while a != NOBODY:
        j = b
        while j != NOBODY:
            exact.squared_distances(cells + a * d, cells + j * d, 1, d, &between)
            between = sqrt(between) if rosters.rooted else between * scale
            largest = max(largest, between)
            mean += rosters.shares[a] * rosters.shares[j] * between
            j = rosters.next[j]
        a = rosters.next[a]
    return largest if rosters.clusters.linkage == COMPLETE else mean


cdef Py_ssize_t rescale(Rosters* rosters, Py_ssize_t slot, double share) noexcept nogil:
    """Multiply the shares of a cluster's members, and return the last."""
    rosters.shares[slot] *= share
    while rosters.next[slot] != NOBODY:
        slot = rosters.next[slot]
        rosters.shares[slot] *= share
    return slot


cdef void unite(void* state, Py_ssize_t a, Py_ssize_t b, Union ab) noexcept nogil:
    cdef Rosters* rosters = <Rosters*>state
    rescale(rosters, b, ab.share_b)
    rosters.next[rescale(rosters, a, ab.share_a)] = b
    pool_lists(rosters.clusters, a, b, ab)


cdef Status open_rosters(Rosters* rosters, const Matrix* X, Scratch* keep) noexcept nogil:
    cdef Clusters* clusters = rosters.clusters
    cdef Centers centers
    cdef Py_ssize_t i
    rosters.next, rosters.shares = take_labels(keep, X.n), take_doubles(keep, X.n)
    cdef Status status = open_centers(&centers, clusters, X, keep)
    if status != OK:
        return status
    for i in range(X.n):
        rosters.next[i] = i
    status = clusters.space.search(&centers, rosters.next, X.n)
    rosters.points, rosters.rooted = centers.points, X.metric == EUCLIDEAN
    for i in range(X.n):
        rosters.next[i], rosters.shares[i] = NOBODY, 1
    for i in range(X.n * clusters.lists.room if rosters.rooted else 0):
        clusters.lists.entries[i].key = sqrt(clusters.lists.entries[i].key)
    clusters.space = Space(rosters, distance, unite, NULL)
    return status


cdef inline bint is_listed(const Clusters* clusters, Py_ssize_t slot, bint all) noexcept nogil:
    return is_alive(clusters, slot) and (all or list_of(&clusters.lists, slot).slot == NOBODY)


cdef void list_members(const Rosters* rosters, bint all, Members* members) noexcept nogil:
    """List all the clusters, or those with no proved neighbour, by a counting sort on size."""
    cdef const Clusters* clusters = rosters.clusters
    cdef Py_ssize_t[MOST_MEMBERS + 2] places
    cdef Py_ssize_t slot, size, cluster, position = 0
    memset(places, 0, sizeof(places))
    for slot in range(clusters.n):
        places[<Py_ssize_t>clusters.sizes[slot] + 1] += is_listed(clusters, slot, all)
    for size in range(MOST_MEMBERS + 1):
        places[size + 1] += places[size]
    members.count = places[MOST_MEMBERS + 1]
    for slot in range(clusters.n):
        if is_listed(clusters, slot, all):
            size = <Py_ssize_t>clusters.sizes[slot]
            members.slots[places[size]] = slot
            places[size] += 1
    for cluster in range(members.count):
        members.starts[cluster], slot = position, members.slots[cluster]
        while slot != NOBODY:
            members.rows[position] = clusters.rows[slot]
            members.shares[position] = rosters.shares[slot]
            position, slot = position + 1, rosters.next[slot]
    members.starts[members.count] = position


cdef void shortlist(void* job, const Strip* strip, int thread) noexcept nogil:
    cdef const Rosters* rosters = <Rosters*>job
    cdef const Shortlists* lists = &rosters.clusters.lists
    cdef Py_ssize_t i, slot
    for i in range(strip.others_count):
        slot = rosters.unproved.slots[strip.others_first + i]
        if strip.tile_first == 0:
            clear(list_of(lists, slot), lists.room, INFINITY)
        offer_all(
            lists, slot, strip.distances + i * strip.width, rosters.all.slots + strip.tile_first,
            strip.tile_count,
        )


cdef Status shrink(Rosters* rosters, const Matrix* X) noexcept nogil:
    """Merge and search until half of the clusters are gone, or that is seen to cost too much."""
    cdef Clusters* clusters = rosters.clusters
    cdef Py_ssize_t spent = 0
    cdef Status status = OK
    while status == OK:
        status = merge_proved(clusters, MOST_MEMBERS)
        list_members(rosters, True, &rosters.all)
        list_members(rosters, False, &rosters.unproved)
        spent += rosters.unproved.starts[rosters.unproved.count] + X.n // SETUP_SHARE
        if not rosters.unproved.count or 2 * rosters.all.count < X.n or spent > MOST_SWEEPS * X.n:
            break
        if status == OK:
            status = sweep_clusters(
                X, clusters.linkage, &rosters.unproved, &rosters.all, shortlist, rosters,
                clusters.run,
            )
    return status


cdef Status merge_early(Clusters* clusters, const Matrix* X, Members* members) noexcept nogil:
    cdef Scratch scratch = new_scratch(clusters.run)
    cdef Rosters rosters
    rosters.clusters = clusters
    rosters.all, rosters.unproved = members[0], take_members(&scratch, X.n)
    cdef Status status = open_rosters(&rosters, X, &scratch)
    if status == OK:
        status = shrink(&rosters, X)
    members.count = rosters.all.count
    return release(&scratch, status)
