"""Nearest neighbours in a k-d tree (Friedman, Bentley and Finkel 1977), by direct differences.

Queries go across the lanes, and walk the tree as a packet: first their own leaves, then outwards,
entering a box if any lane may have a neighbour there. Of equal keys, the first found stays first.
"""
# precision: f64

from cpython.pycapsule cimport PyCapsule_New
from libc.math cimport INFINITY

from cyclust._core.kernels.shortlists cimport MOST_NEIGHBORS, NOBODY, Neighbor, list_of
from cyclust._core.kernels.vector cimport (
    LANES, choose, equal, lane, lanes_of, less, mask, real, splat, vec, vmax, vmin,
)

cdef enum:
    MOST_DEPTH = 32

cdef struct Packet:
    vec[MOST_COLUMNS] cells
    vec spread, divisor, label, home, floor
    vec[MOST_NEIGHBORS] keys, slots
    Py_ssize_t room


cdef inline int32_t label_of(const Boxes* tree, int32_t slot) noexcept nogil:
    return tree.groups[slot] if tree.groups else slot


cdef inline void open_packet(
    Packet* packet, const Boxes* tree, Py_ssize_t d, const int32_t* queries, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t i, j, slot
    for i in range(LANES):
        slot = queries[min(i, count - 1)]
        for j in range(d):
            (<real*>&packet.cells[j])[i] = tree.points.cells[slot * d + j]
        (<real*>&packet.spread)[i] = tree.points.spreads[slot]
        (<real*>&packet.divisor)[i] = tree.points.divisors[slot]
        (<real*>&packet.label)[i] = label_of(tree, slot)
        (<real*>&packet.home)[i] = tree.homes[slot]
        (<real*>&packet.floor)[i] = tree.limits[tree.groups[slot]] if tree.groups else INFINITY
    for i in range(packet.room):
        packet.keys[i], packet.slots[i] = packet.floor, splat(NOBODY)


cdef inline void insert(Packet* packet, Py_ssize_t room, vec key, vec slot) noexcept nogil:
    cdef mask before, here = less(key, packet.keys[room - 1])
    cdef Py_ssize_t i
    for i in range(room - 1, 0, -1):
        before = less(key, packet.keys[i - 1])
        packet.keys[i] = vmin(vmax(key, packet.keys[i - 1]), packet.keys[i])
        packet.slots[i] = choose(before, packet.slots[i - 1], choose(here, slot, packet.slots[i]))
        here = before
    packet.keys[0] = vmin(key, packet.keys[0])
    packet.slots[0] = choose(here, slot, packet.slots[0])
    packet.floor = packet.keys[room - 1]


cdef inline void scan_leaf(
    Packet* packet, const Boxes* tree, Py_ssize_t d, Py_ssize_t leaf
) noexcept nogil:
    cdef Py_ssize_t position, j, slot
    cdef vec gap, key
    for position in range(
        first_position(tree, tree.depth, leaf), first_position(tree, tree.depth, leaf + 1)
    ):
        slot = tree.slots[position]
        if slot == NOBODY:
            continue
        key = packet.spread + splat(tree.points.spreads[slot])
        for j in range(d):
            gap = packet.cells[j] - splat(tree.points.cells[slot * d + j])
            key = key + gap * gap
        key = key / (packet.divisor + splat(tree.points.divisors[slot]))
        key = choose(equal(packet.label, splat(label_of(tree, slot))), splat(INFINITY), key)
        if lanes_of(less(key, packet.floor)):
            insert(packet, packet.room, key, splat(slot))


cdef inline vec reach(
    const Packet* packet, const Boxes* tree, Py_ssize_t d, Py_ssize_t node
) noexcept nogil:
    """A lower bound for the keys of a node's points."""
    cdef const double* box = box_of(tree, node)
    cdef vec gap, key = packet.spread
    cdef Py_ssize_t j
    for j in range(d):
        gap = packet.cells[j] - vmin(vmax(packet.cells[j], splat(box[j])), splat(box[d + j]))
        key = key + gap * gap
    key = key / (packet.divisor + splat(box[2 * d]))
    if tree.groups:
        return choose(equal(packet.label, splat(tree.node_groups[node])), splat(INFINITY), key)
    return key


cdef inline void explore(
    Packet* packet, const Boxes* tree, Py_ssize_t d, Py_ssize_t node
) noexcept nogil:
    """Search a subtree, nearer child first, leaving out the packet's own leaves."""
    cdef Py_ssize_t[MOST_DEPTH] nodes
    cdef vec[MOST_DEPTH] reaches
    cdef vec left, right
    cdef unsigned active
    cdef int top = 0, near
    nodes[0], reaches[0] = node, reach(packet, tree, d, node)
    while top >= 0:
        node, active = nodes[top], lanes_of(less(reaches[top], packet.floor))
        if active and not node >> tree.depth:
            left, right = reach(packet, tree, d, 2 * node), reach(packet, tree, d, 2 * node + 1)
            near = (active & -active & lanes_of(less(left, right))) != 0
            nodes[top + near], reaches[top + near] = 2 * node, left
            nodes[top + 1 - near], reaches[top + 1 - near] = 2 * node + 1, right
            top += 1
            continue
        if active and not lanes_of(equal(packet.home, splat(node))):
            scan_leaf(packet, tree, d, node)
        top -= 1


cdef inline void search_packet(
    const Boxes* tree, Py_ssize_t d, const int32_t* queries, Py_ssize_t count,
    const Shortlists* lists,
) noexcept nogil:
    cdef Packet packet
    cdef Neighbor* entries
    cdef Py_ssize_t i, j, node
    packet.room = lists.room
    open_packet(&packet, tree, d, queries, count)
    for i in range(count):
        node = tree.homes[queries[i]]
        if not lanes_of(equal(packet.home, splat(node))) & ((1u << i) - 1):
            scan_leaf(&packet, tree, d, node)
    node = tree.homes[queries[count // 2]]
    while node > 1:
        explore(&packet, tree, d, node ^ 1)
        node //= 2
    for i in range(count):
        entries = list_of(lists, queries[i])
        for j in range(lists.room):
            entries[j] = Neighbor(
                lane(packet.keys[j], i), <int32_t>lane(packet.slots[j], i), lists.now
            )


cdef void search(
    const Boxes* tree, const int32_t* queries, Py_ssize_t count, const Shortlists* lists
) noexcept nogil:
    cdef Py_ssize_t first, here
    for first from 0 <= first < count by LANES:
        here = min(count - first, <Py_ssize_t>LANES)
        if tree.points.d == 2:
            search_packet(tree, 2, queries + first, here, lists)
        elif tree.points.d == 3:
            search_packet(tree, 3, queries + first, here, lists)
        else:
            search_packet(tree, tree.points.d, queries + first, here, lists)


cdef BoxKernels kernels = BoxKernels(search)
table = PyCapsule_New(&kernels, NULL, NULL)
