"""A linkage matrix, checked and laid out for walking.

Children precede their parent, so a loop up the nodes visits the tree from the leaves and a loop
down from the root: nothing recurses. O(n) time.
"""

from libc.math cimport INFINITY

from cyclust._core.hierarchy.dendrogram cimport stopped_at
from cyclust._core.runtime.memory cimport take, take_indices
from cyclust._core.runtime.status cimport BAD_ARGUMENT, NO_MEMORY, OK, STOPPED
from cyclust._core.runtime.threads cimport Run

cdef enum:
    ORPHAN = -1     # the `start` of a node that has no parent yet


cdef inline bint adopt(Node* nodes, Py_ssize_t parent, double child) noexcept nogil:
    """Whether `child` names an earlier node that had no parent."""
    if not 0 <= child < parent or child != <Py_ssize_t>child:
        return False
    if nodes[<Py_ssize_t>child].start != ORPHAN:
        return False
    nodes[<Py_ssize_t>child].start = 0
    return True


cdef Status place_nodes(Tree* tree, Run* run) noexcept nogil:
    cdef Py_ssize_t v, n = tree.n
    cdef Node* nodes = tree.nodes
    nodes[2 * n - 2].start = 0
    for v in range(2 * n - 2, -1, -1):
        if stopped_at(run, v):
            return STOPPED
        if v < n:
            tree.leaves[nodes[v].start] = v
        else:
            nodes[nodes[v].left].start = nodes[v].start
            nodes[nodes[v].right].start = nodes[v].start + nodes[nodes[v].left].size
    return OK


cdef Status read_tree(
    Tree* tree, const double* linkage, Py_ssize_t n, Scratch* scratch
) noexcept nogil:
    cdef Py_ssize_t v, left, right
    cdef const double* line
    if n < 1:
        return BAD_ARGUMENT
    cdef Node* nodes = <Node*>take(scratch, 2 * n - 1, sizeof(Node))
    tree[0] = Tree(n, nodes, take_indices(scratch, n))
    if scratch.failed:
        return NO_MEMORY
    for v in range(n):
        if stopped_at(scratch.run, v):
            return STOPPED
        nodes[v] = Node(-1, -1, ORPHAN, 1, 0)
    for v in range(n, 2 * n - 1):
        if stopped_at(scratch.run, v):
            return STOPPED
        line = linkage + 4 * (v - n)
        if not (adopt(nodes, v, line[0]) and adopt(nodes, v, line[1]) and 0 <= line[2] < INFINITY):
            return BAD_ARGUMENT
        left, right = <Py_ssize_t>line[0], <Py_ssize_t>line[1]
        nodes[v] = Node(left, right, ORPHAN, nodes[left].size + nodes[right].size, line[2])
        if line[3] != nodes[v].size:
            return BAD_ARGUMENT
    return place_nodes(tree, scratch.run)


cdef double coefficient(const Tree* tree) noexcept nogil:
    cdef Py_ssize_t v, n = tree.n
    cdef double top = 0, total = 0
    cdef Node node
    for v in range(n, 2 * n - 1):
        top = max(top, tree.nodes[v].height)
    if top == 0:
        return 0
    for v in range(n, 2 * n - 1):
        node = tree.nodes[v]
        total += (<int>(node.left < n) + <int>(node.right < n)) * (1 - node.height / top)
    return total / n
