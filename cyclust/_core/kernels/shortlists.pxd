# Each cluster's shortlist of neighbours, nearest first.
#
# Invariant: a cluster is no nearer than the least key of the entries that lead to it, or than the
# last key, the *floor*, if there is none. A list is padded with entries for nobody, at its floor.

from libc.stdint cimport int32_t


cdef enum:
    NOBODY = -1
    BOUND = -1          # the `time` of a key that is only a lower bound
    MOST_NEIGHBORS = 32

cdef struct Neighbor:
    double key
    int32_t slot
    int32_t time        # the number of merges made when the key was measured

cdef struct Shortlists:
    Neighbor* entries
    Py_ssize_t room     # entries in each list
    int32_t now         # the number of merges made

# Clusters that one vector each can stand for. The distance between a and b is
# (|cells[a] - cells[b]|^2 + spreads[a] + spreads[b]) / (divisors[a] + divisors[b]).
cdef struct Points:
    double* cells
    double* spreads
    double* divisors    # at most 1
    Py_ssize_t d


cdef inline Neighbor* list_of(const Shortlists* lists, Py_ssize_t slot) noexcept nogil:
    return lists.entries + slot * lists.room


cdef inline void clear(Neighbor* entries, Py_ssize_t room, double floor) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(room):
        entries[i] = Neighbor(floor, NOBODY, BOUND)


cdef inline double offer(Neighbor* entries, Py_ssize_t room, Neighbor new) noexcept nogil:
    """List a neighbour that is below the floor, after its equals. Return the floor."""
    cdef Py_ssize_t i = room - 1
    if new.key < entries[i].key:
        while i > 0 and new.key < entries[i - 1].key:
            entries[i] = entries[i - 1]
            i -= 1
        entries[i] = new
    return entries[room - 1].key


cdef inline void offer_all(
    const Shortlists* lists, Py_ssize_t slot, const double* distances, const int32_t* others,
    Py_ssize_t count,
) noexcept nogil:
    cdef Neighbor* entries = list_of(lists, slot)
    cdef double floor = entries[lists.room - 1].key
    cdef Py_ssize_t i
    for i in range(count):
        if distances[i] < floor and others[i] != slot:
            floor = offer(entries, lists.room, Neighbor(distances[i], others[i], lists.now))


cdef inline void drop_first(Neighbor* entries, Py_ssize_t room) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(room - 1):
        entries[i] = entries[i + 1]
    entries[room - 1].slot = NOBODY
