"""A k-d tree over points that move and vanish: O(n log n) to build.

Each node is halved at the median of its widest column. Boxes grow to follow a point that moves,
and the tree is built anew once half of its points are gone.
"""

from libc.math cimport INFINITY
from libc.stdint cimport INT32_MAX, uint64_t
from libc.string cimport memcpy

from cyclust._core.hierarchy.clusters cimport count_alive, keep_alive
from cyclust._core.kernels.boxes cimport MOST_COLUMNS, BoxKernels, box_of, first_position
from cyclust._core.kernels.shortlists cimport NOBODY
from cyclust._core.runtime.cpu cimport F64, load_kernels
from cyclust._core.runtime.memory cimport take_doubles, take_labels
from cyclust._core.runtime.selection cimport select
from cyclust._core.runtime.sizes cimport ceil_div
from cyclust._core.runtime.status cimport NO_MEMORY, OK
from cyclust._core.runtime.threads cimport parallel_for

cdef enum:
    LEAF_POINTS = 16
    BRANCH_LEVELS = 8       # one task works through a subtree of this depth
    SAMPLE = 16
    QUERIES_PER_TASK = 128

cdef const BoxKernels* kernels = <const BoxKernels*>load_kernels("boxes", F64)


cdef inline double tagged(double key, uint64_t slot) noexcept nogil:
    """The key with a slot in its low bits: distinct from all others, and roughly in order."""
    cdef uint64_t bits
    memcpy(&bits, &key, 8)
    bits = bits & ~<uint64_t>INT32_MAX | slot
    memcpy(&key, &bits, 8)
    return key


cdef inline int32_t tag_of(double key) noexcept nogil:
    cdef uint64_t bits
    memcpy(&bits, &key, 8)
    return bits & INT32_MAX


cdef inline void empty_box(double* box, Py_ssize_t d) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(d):
        box[j], box[d + j] = INFINITY, -INFINITY
    box[2 * d] = 0


cdef inline void cover(
    double* box, const double* low, const double* high, Py_ssize_t d
) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(d):
        box[j], box[d + j] = min(box[j], low[j]), max(box[d + j], high[j])


cdef void split(KdTree* tree, int level, Py_ssize_t node) noexcept nogil:
    cdef const Boxes* boxes = &tree.boxes
    cdef const double* cells = boxes.points.cells
    cdef Py_ssize_t d = boxes.points.d, first = first_position(boxes, level, node), i, widest = 0
    cdef Py_ssize_t count = first_position(boxes, level, node + 1) - first
    cdef int32_t* slots = boxes.slots + first
    cdef double* keys = tree.keys + first
    cdef double[2 * MOST_COLUMNS + 1] box
    cdef const double* point
    empty_box(box, d)
    for i in range(SAMPLE):
        point = cells + slots[i * count // SAMPLE] * d
        cover(box, point, point, d)
    for i in range(d):
        if box[d + i] - box[i] > box[d + widest] - box[widest]:
            widest = i
    for i in range(count):
        keys[i] = tagged(cells[slots[i] * d + widest] - box[widest], slots[i])
    select(keys, count, first_position(boxes, level + 1, 2 * node + 1) - first)
    for i in range(count):
        slots[i] = tag_of(keys[i])


cdef void fit_box(KdTree* tree, int level, Py_ssize_t node) noexcept nogil:
    cdef Boxes* boxes = &tree.boxes
    cdef Py_ssize_t d = boxes.points.d, i, slot
    cdef double* box = box_of(boxes, node)
    cdef const double* part
    empty_box(box, d)
    if level < boxes.depth:
        for i in range(2):
            part = box_of(boxes, 2 * node + i)
            cover(box, part, part + d, d)
            box[2 * d] = max(box[2 * d], part[2 * d])
        return
    for i in range(first_position(boxes, level, node), first_position(boxes, level, node + 1)):
        slot = boxes.slots[i]
        boxes.homes[slot], part = node, boxes.points.cells + slot * d
        cover(box, part, part, d)
        box[2 * d] = max(box[2 * d], boxes.points.divisors[slot])


cdef void find_group(KdTree* tree, int level, Py_ssize_t node) noexcept nogil:
    cdef Boxes* boxes = &tree.boxes
    cdef const int32_t* parts = boxes.node_groups + 2 * node
    cdef Py_ssize_t count = 2, i
    if level == boxes.depth:    # rows that are grouped never move, so positions are slots
        parts = boxes.groups + first_position(boxes, level, node)
        count = first_position(boxes, level, node + 1) - first_position(boxes, level, node)
    cdef int32_t differ = 0
    for i in range(count):
        differ |= parts[i] ^ parts[0]
    boxes.node_groups[node] = NOBODY if differ else parts[0]


ctypedef void (*Step)(KdTree* tree, int level, Py_ssize_t node) noexcept nogil

# A step for every node of some levels, each subtree on one thread.
cdef struct Walk:
    KdTree* tree
    Step step
    int top, bottom
    bint upwards


cdef void walk_task(void* job, Py_ssize_t index, int thread) noexcept nogil:
    cdef Walk* walk = <Walk*>job
    cdef Py_ssize_t root = (<Py_ssize_t>1 << walk.top) + index, node
    cdef int i, below
    for i in range(walk.bottom - walk.top + 1):
        below = walk.bottom - walk.top - i if walk.upwards else i
        for node in range(root << below, (root + 1) << below):
            walk.step(walk.tree, walk.top + below, node)


cdef Status visit(KdTree* tree, Step step, int top, int bottom, bint upwards) noexcept nogil:
    cdef Walk walk = Walk(tree, step, top, bottom, upwards)
    return parallel_for(
        tree.clusters.run, walk_task, &walk, <Py_ssize_t>1 << top, 10.0 * tree.boxes.count
    )


cdef inline int branch_level(const KdTree* tree) noexcept nogil:
    return max(tree.boxes.depth - BRANCH_LEVELS, min(tree.boxes.depth, 2))


cdef Status from_leaves(KdTree* tree, Step step) noexcept nogil:
    cdef Status status = visit(tree, step, branch_level(tree), tree.boxes.depth, True)
    return visit(tree, step, 0, branch_level(tree) - 1, True) if status == OK else status


cdef int depth_for(Py_ssize_t count) noexcept nogil:
    cdef int depth = 0
    while count > <Py_ssize_t>LEAF_POINTS << depth:
        depth += 1
    return depth


cdef Status arrange(KdTree* tree) noexcept nogil:
    cdef Boxes* boxes = &tree.boxes
    cdef int level
    boxes.count = keep_alive(tree.clusters, boxes.slots, boxes.count)
    boxes.depth = depth_for(boxes.count)
    for level in range(branch_level(tree)):
        visit(tree, split, level, level, False)
    return visit(tree, split, branch_level(tree), boxes.depth - 1, False)


cdef void move_rows(KdTree* tree, int level, Py_ssize_t node) noexcept nogil:
    """`fit_box`, after moving a leaf's points from `keys` to the slots at their positions."""
    cdef Boxes* boxes = &tree.boxes
    cdef Py_ssize_t d = boxes.points.d, i, j
    if level == boxes.depth:
        for i in range(first_position(boxes, level, node), first_position(boxes, level, node + 1)):
            for j in range(d):
                boxes.points.cells[i * d + j] = tree.keys[boxes.slots[i] * d + j]
            tree.clusters.rows[i] = boxes.slots[i]
            boxes.slots[i] = i
    fit_box(tree, level, node)


cdef Status open_kdtree(
    KdTree* tree, Clusters* clusters, Points* points, Scratch* keep
) noexcept nogil:
    cdef Py_ssize_t n = clusters.n, nodes = <Py_ssize_t>2 << depth_for(n), slot
    cdef Boxes boxes = Boxes(
        points[0], take_labels(keep, n), take_labels(keep, n), n, 0,
        take_doubles(keep, nodes * (2 * points.d + 1)), take_labels(keep, nodes), NULL, NULL,
    )
    tree[0] = KdTree(clusters, boxes, take_doubles(keep, n * points.d), NULL, 0)
    if keep.failed:
        return NO_MEMORY
    for slot in range(n):
        boxes.slots[slot] = slot
    cdef Status status = arrange(tree)
    points.cells, tree.keys = tree.keys, points.cells
    tree.boxes.points = points[0]
    return from_leaves(tree, move_rows) if status == OK else status


cdef void update_kdtree(KdTree* tree, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    cdef Boxes* boxes = &tree.boxes
    cdef const double* point = boxes.points.cells + a * boxes.points.d
    cdef Py_ssize_t node = boxes.homes[a], at = first_position(boxes, boxes.depth, boxes.homes[b])
    while boxes.slots[at] != b:
        at += 1
    boxes.slots[at] = NOBODY
    while node and not holds(box_of(boxes, node), point, boxes.points.d):
        cover(box_of(boxes, node), point, point, boxes.points.d)
        node //= 2


cdef inline bint holds(const double* box, const double* point, Py_ssize_t d) noexcept nogil:
    cdef Py_ssize_t j
    cdef bint inside = True
    for j in range(d):
        inside &= (box[j] <= point[j]) & (point[j] <= box[d + j])
    return inside


cdef void search_task(void* job, Py_ssize_t index, int thread) noexcept nogil:
    cdef KdTree* tree = <KdTree*>job
    cdef Py_ssize_t first = index * QUERIES_PER_TASK
    cdef Py_ssize_t count = min(tree.n_queries - first, <Py_ssize_t>QUERIES_PER_TASK)
    kernels.search(&tree.boxes, tree.queries + first, count, &tree.clusters.lists)


cdef Status search_kdtree(KdTree* tree, const int32_t* queries, Py_ssize_t count) noexcept nogil:
    cdef Status status = OK
    tree.boxes.groups, tree.boxes.limits = tree.clusters.groups, tree.clusters.limits
    tree.queries, tree.n_queries = queries, count
    if count and tree.boxes.groups:
        status = from_leaves(tree, find_group)
    elif count and 2 * count_alive(tree.clusters) < tree.boxes.count:
        status = arrange(tree)
        if status == OK:
            status = from_leaves(tree, fit_box)
    return status if status != OK else parallel_for(
        tree.clusters.run, search_task, tree, ceil_div(count, QUERIES_PER_TASK), 1000.0 * count
    )
