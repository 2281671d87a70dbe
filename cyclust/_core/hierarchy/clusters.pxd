from libc.stdint cimport int32_t

from cyclust._core.kernels.linkages cimport Linkage, Merge, Union
from cyclust._core.kernels.shortlists cimport NOBODY, Neighbor, Shortlists, list_of
from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# How the distances between clusters are known: from centres, from members, or from a matrix.
cdef struct Space:
    void* state
    double (*distance)(void* state, Py_ssize_t a, Py_ssize_t b) noexcept nogil
    # Make slot a stand for the union, and give it a valid shortlist.
    void (*unite)(void* state, Py_ssize_t a, Py_ssize_t b, Union ab) noexcept nogil
    # Fill the shortlists of the queries anew, so that each starts with a nearest neighbour.
    Status (*search)(void* state, const int32_t* queries, Py_ssize_t count) noexcept nogil

# The clusters so far. Each lives in the slot of one of its rows.
cdef struct Clusters:
    Linkage linkage
    Py_ssize_t n            # slots
    Space space
    Shortlists lists
    int32_t* parents        # the slot that absorbed this one, or itself
    int32_t* changed        # the number of merges made when it last changed
    double* sizes
    Py_ssize_t* rows        # by slot: one of the cluster's rows
    Merge* merges
    Run* run
    # Under `span` only, where slots stay single rows. A search leaves out the query's group, and
    # may stop at that group's limit.
    const int32_t* groups
    const double* limits

# `n` single rows with empty shortlists of `room` entries, and no space yet.
cdef Status open_clusters(
    Clusters* clusters, Linkage linkage, Py_ssize_t n, Py_ssize_t room, Merge* merges, Scratch* keep
) noexcept nogil

# A nearest neighbour if the shortlist proves one, or else NOBODY at a lower bound. Threads may ask
# for different clusters at once.
cdef Neighbor nearest(const Clusters* clusters, Py_ssize_t a) noexcept nogil

# Merge two clusters, record it, and return the slot of the union.
cdef Py_ssize_t merge(Clusters* clusters, Py_ssize_t a, Py_ssize_t b, double height) noexcept nogil

# For `Space.unite`: derive the union's shortlist from those of its parts.
cdef void pool_lists(const Clusters* clusters, Py_ssize_t a, Py_ssize_t b, Union ab) noexcept nogil


cdef inline bint is_alive(const Clusters* clusters, Py_ssize_t slot) noexcept nogil:
    return clusters.parents[slot] == slot


cdef inline bint needs_measuring(const Clusters* clusters, Py_ssize_t slot) noexcept nogil:
    """Whether a shortlist starts with a mere bound."""
    cdef const Neighbor* first = list_of(&clusters.lists, slot)
    return first.slot != NOBODY and first.time < clusters.changed[first.slot]


cdef inline Py_ssize_t count_alive(const Clusters* clusters) noexcept nogil:
    return clusters.n - clusters.lists.now


cdef inline int32_t label_of(const Clusters* clusters, Py_ssize_t slot) noexcept nogil:
    """Slots with one label are not each other's neighbours."""
    return clusters.groups[slot] if clusters.groups else <int32_t>slot


cdef inline int32_t holder(const Clusters* clusters, int32_t slot) noexcept nogil:
    """The slot of the cluster that now holds `slot`: at most log2(n) steps away."""
    while clusters.parents[slot] != slot:
        slot = clusters.parents[slot]
    return slot


cdef inline Py_ssize_t keep_alive(
    const Clusters* clusters, int32_t* slots, Py_ssize_t count
) noexcept nogil:
    """Strike the absorbed slots from a list, and count the rest."""
    cdef Py_ssize_t i, kept = 0
    for i in range(count):
        slots[kept] = slots[i]
        kept += slots[i] >= 0 and is_alive(clusters, slots[i])
    return kept
