"""The space of members: small clusters are measured row against row, with no matrix.

It serves the early merges of the linkages that need a matrix, which then holds only the clusters
that are left. The only search is the first, for each row's nearest rows.
"""

from libc.math cimport sqrt
from libc.stdint cimport int32_t

from cyclust._core.hierarchy.centers cimport Centers, open_centers, suits_kdtree
from cyclust._core.hierarchy.chains cimport follow_chains
from cyclust._core.hierarchy.clusters cimport Clusters, Space, is_alive, open_clusters, pool_lists
from cyclust._core.hierarchy.rules cimport COMPLETE, Union
from cyclust._core.kernels.shortlists cimport NOBODY, Points
from cyclust._core.rows.reading cimport exact
from cyclust._core.runtime.matrix cimport EUCLIDEAN
from cyclust._core.runtime.memory cimport Scratch, new_scratch, release, take_doubles, take_labels
from cyclust._core.runtime.status cimport OK

cdef struct Rosters:
    Clusters* clusters
    Points points
    bint rooted         # distances are square roots
    int32_t* next       # by slot: the next member of its cluster
    double* shares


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


cdef void list_members(const Rosters* rosters, Members* members) noexcept nogil:
    cdef Py_ssize_t slot, member, position = 0
    members.count = 0
    for slot in range(rosters.clusters.n):
        if is_alive(rosters.clusters, slot):
            members.starts[members.count], member = position, slot
            members.count += 1
            while member != NOBODY:
                members.rows[position] = rosters.clusters.rows[member]
                members.shares[position] = rosters.shares[member]
                position, member = position + 1, rosters.next[member]
    members.starts[members.count] = position


cdef Status merge_early(
    const Matrix* X, Linkage linkage, Merge* merges, Members* members, Run* run
) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef Clusters clusters
    cdef Rosters rosters
    cdef Status status = open_clusters(&clusters, linkage, X.n, 32, merges, &scratch)
    rosters.clusters = &clusters
    if status == OK:
        status = open_rosters(&rosters, X, &scratch)
    if status == OK:
        status = follow_chains(&clusters, MOST_MEMBERS)
    if status == OK:
        list_members(&rosters, members)
    return release(&scratch, status)
