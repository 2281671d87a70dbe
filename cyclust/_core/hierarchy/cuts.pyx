"""Flat clusters from a tree.

A node is whole if it meets the rule and both its children are whole, so every cluster is a
subtree, also where heights fall towards the root. O(n) time. Clusters are numbered largest first,
ties by first row.
"""

from cyclust._core.hierarchy.dendrogram cimport stopped_at
from cyclust._core.hierarchy.nodes cimport Node
from cyclust._core.runtime.memory cimport (
    Scratch, new_scratch, release, take, take_indices, take_zeros,
)
from cyclust._core.runtime.status cimport BAD_ARGUMENT, OK, STOPPED

cdef enum:
    BROKEN = -1
    UNNUMBERED = -1


cdef inline bint meets(const Tree* tree, Py_ssize_t v, CutRule rule, double limit) noexcept nogil:
    if rule == BY_COUNT:
        return v < 2 * tree.n - limit
    return (tree.nodes[v].height if rule == BY_HEIGHT else tree.nodes[v].size) <= limit


cdef Status find_tops(
    const Tree* tree, CutRule rule, double limit, Py_ssize_t* top, Run* run
) noexcept nogil:
    """top[v] = the highest whole node at or above v, or BROKEN."""
    cdef Py_ssize_t v, n = tree.n
    cdef const Node* nodes = tree.nodes
    cdef bint whole
    for v in range(n):
        top[v] = v
    for v in range(n, 2 * n - 1):
        if stopped_at(run, v):
            return STOPPED
        whole = top[nodes[v].left] != BROKEN and top[nodes[v].right] != BROKEN
        top[v] = v if whole and meets(tree, v, rule, limit) else BROKEN
    for v in range(2 * n - 2, n - 1, -1):
        if stopped_at(run, v):
            return STOPPED
        if top[v] != BROKEN:
            top[nodes[v].left] = top[nodes[v].right] = top[v]
    return OK


cdef Status cut_tree(
    const Tree* tree, CutRule rule, double limit, int32_t* labels, Py_ssize_t* k, Run* run
) noexcept nogil:
    cdef Py_ssize_t v, size, n = tree.n
    if not BY_COUNT <= rule <= BY_SIZE or not limit >= (0 if rule == BY_HEIGHT else 1):
        return BAD_ARGUMENT
    if rule == BY_COUNT and limit > n:
        return BAD_ARGUMENT
    cdef Scratch scratch = new_scratch(run)
    cdef Py_ssize_t* top = take_indices(&scratch, 2 * n - 1)
    cdef int32_t* number = <int32_t*>take(&scratch, 2 * n - 1, sizeof(int32_t))
    cdef int32_t* next_of_size = <int32_t*>take_zeros(&scratch, n + 1, sizeof(int32_t))
    if scratch.failed:
        return release(&scratch, OK)
    if find_tops(tree, rule, limit, top, run) != OK:
        return release(&scratch, STOPPED)
    for v in range(2 * n - 1):
        number[v] = UNNUMBERED
        next_of_size[tree.nodes[v].size] += top[v] == v
    k[0] = 0
    for size in range(n, 0, -1):
        next_of_size[size], k[0] = k[0], k[0] + next_of_size[size]
    for v in range(n):
        if stopped_at(run, v):
            return release(&scratch, STOPPED)
        if number[top[v]] == UNNUMBERED:
            size = tree.nodes[top[v]].size
            number[top[v]] = next_of_size[size]
            next_of_size[size] += 1
        labels[v] = number[top[v]]
    return release(&scratch, OK)
