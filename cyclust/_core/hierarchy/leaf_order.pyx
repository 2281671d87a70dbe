"""The optimal leaf order (Bar-Joseph, Gifford and Jaakkola 2001), with no pruning heuristic.

Let path[u, w] be the shortest order of the lowest subtree that holds leaves u and w, from u to w.
It leaves u's half at some m and enters w's half at some k, so

    path[u, w] = min over m and k of path[u, m] + distance[m, k] + path[k, w],

where m lies in the other child of that half than u, and k likewise. With the leaves in tree order
these are min-plus products of blocks. One n x n matrix holds the paths above its diagonal and the
distances below. The time is at most O(n^3), and O(n^2) for a chain. Of equal paths the first
found wins, and the root keeps its sides.

Small subtrees are solved side by side, and then each node above them by all the threads.
"""

from libc.math cimport INFINITY

from cyclust._core.hierarchy.nodes cimport Node
from cyclust._core.hierarchy.square cimport fill_square, square_stride, take_square
from cyclust._core.kernels.min_plus cimport (
    PATCH, PATCH_ROOM, MinPlusKernels, View, patch_columns, transposed, view_from,
)
from cyclust._core.rows.packing cimport Packed
from cyclust._core.rows.pairs cimport open_pairs
from cyclust._core.runtime.cpu cimport F64, load_kernels
from cyclust._core.runtime.memory cimport (
    Scratch, new_scratch, release, take, take_doubles, take_indices, take_zeros,
)
from cyclust._core.runtime.sizes cimport ceil_div, clamp, round_up
from cyclust._core.runtime.status cimport BAD_ARGUMENT, OK, STOPPED
from cyclust._core.runtime.threads cimport parallel_for, serial_run, stopped

cdef const MinPlusKernels* kernels = <const MinPlusKernels*>load_kernels("min_plus", F64)

cdef enum:
    BAND = 8 * PATCH        # the leaves u that are taken at once
    SMALL_SUBTREE = 512     # the most leaves that are left to one thread

# Consecutive places in the leaf order.
cdef struct Span:
    Py_ssize_t start, size

# The places at the two ends of a path.
cdef struct Ends:
    Py_ssize_t first, last

cdef struct Paths:
    const Tree* tree
    View square
    double* band            # BAND x n: the shortest ways from u through its half to k
    double* workspaces      # one per thread
    Run* run
    Status status

# The nodes of the small subtrees, in lists that have children first.
cdef struct Subtrees:
    const Paths* paths
    Py_ssize_t limit        # of their leaves
    Py_ssize_t* firsts      # by subtree
    Py_ssize_t* nexts       # by node; 0 ends a list
    double* bands           # one per thread

cdef struct Product:
    View a, b, out
    Py_ssize_t rows, columns, depth
    Py_ssize_t step         # the columns of a patch
    double* workspaces


cdef void patch_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    cdef Product* job = <Product*>data
    cdef Py_ssize_t step = job.step, across = ceil_div(job.columns, step)
    cdef Py_ssize_t i = index // across * PATCH, j = index % across * step
    kernels.multiply(
        view_from(job.a, i, 0), view_from(job.b, 0, j), view_from(job.out, i, j),
        min(job.rows - i, <Py_ssize_t>PATCH), min(job.columns - j, step), job.depth,
        job.workspaces + thread * PATCH_ROOM,
    )


cdef void multiply(
    Paths* paths, View a, View b, View out, Py_ssize_t rows, Py_ssize_t columns, Py_ssize_t depth
) noexcept nogil:
    if columns < min(rows, 32):     # the longer side goes across the lanes
        a, b, out, rows, columns = transposed(b), transposed(a), transposed(out), columns, rows
    cdef Py_ssize_t down = ceil_div(rows, PATCH), step = patch_columns(rows)
    if paths.run.n_threads > 1:
        step = min(step, round_up(ceil_div(down * columns, paths.run.n_threads), 32))
    cdef Product job = Product(a, b, out, rows, columns, depth, step, paths.workspaces)
    cdef Py_ssize_t patches = down * ceil_div(columns, step)
    cdef double work = (rows / 8.0 + 0.5) * depth * columns
    if paths.status == OK:
        paths.status = parallel_for(paths.run, patch_task, &job, patches, work)


cdef inline Span span_of(const Tree* tree, Py_ssize_t v) noexcept nogil:
    return Span(tree.nodes[v].start, tree.nodes[v].size)


cdef inline Span near_part(const Tree* tree, Py_ssize_t v, Py_ssize_t place) noexcept nogil:
    """The child of v that holds a place. A leaf is its own child."""
    cdef Node node = tree.nodes[v]
    if node.size == 1:
        return span_of(tree, v)
    return span_of(tree, node.left if place < tree.nodes[node.right].start else node.right)


cdef inline Span far_part(const Tree* tree, Py_ssize_t v, Py_ssize_t place) noexcept nogil:
    """Where a path through v that starts at a place may end."""
    cdef Node node = tree.nodes[v]
    if node.size == 1:
        return span_of(tree, v)
    return span_of(tree, node.right if place < tree.nodes[node.right].start else node.left)


cdef inline View path_block(const Paths* paths, Py_ssize_t u, Py_ssize_t w) noexcept nogil:
    """path[u.., w..], for two spans that are apart or both the same leaf."""
    return view_from(paths.square if u <= w else transposed(paths.square), u, w)


cdef inline View distance_block(const Paths* paths, Py_ssize_t m, Py_ssize_t k) noexcept nogil:
    return view_from(paths.square if m >= k else transposed(paths.square), m, k)


cdef void join_band(Paths* paths, Span us, Span ms, Py_ssize_t half) noexcept nogil:
    """Find the paths from `us`, by way of `ms`, to every leaf of the other half."""
    cdef Span ks, ws, whole = span_of(paths.tree, half)
    cdef View band = View(paths.band, whole.size, 1)
    cdef Py_ssize_t w = whole.start
    multiply(
        paths, path_block(paths, us.start, ms.start), distance_block(paths, ms.start, whole.start),
        band, us.size, whole.size, ms.size,
    )
    while w < whole.start + whole.size:
        ws, ks = near_part(paths.tree, half, w), far_part(paths.tree, half, w)
        multiply(
            paths, view_from(band, 0, ks.start - whole.start), path_block(paths, ks.start, w),
            path_block(paths, us.start, w), us.size, ws.size, ks.size,
        )
        w += ws.size


cdef void join_halves(Paths* paths, Node node) noexcept nogil:
    cdef Span us, part, left = span_of(paths.tree, node.left)
    cdef Py_ssize_t u = left.start
    while u < left.start + left.size:
        part = near_part(paths.tree, node.left, u)
        us = Span(u, min(part.start + part.size - u, <Py_ssize_t>BAND))
        join_band(paths, us, far_part(paths.tree, node.left, u), node.right)
        u += us.size
        paths.run.done += us.size * (node.size - left.size)


cdef inline Py_ssize_t band_size(Py_ssize_t leaves) noexcept nogil:
    return min(leaves // 2 + 1, <Py_ssize_t>BAND) * leaves


cdef void subtree_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    cdef const Subtrees* subtrees = <Subtrees*>data
    cdef Paths paths = subtrees.paths[0]
    cdef Run run = serial_run(paths.run)
    cdef Py_ssize_t v = subtrees.firsts[index]
    paths.run, paths.band = &run, subtrees.bands + thread * band_size(subtrees.limit)
    paths.workspaces += thread * PATCH_ROOM
    while v:
        join_halves(&paths, paths.tree.nodes[v])
        v = subtrees.nexts[v]


cdef Py_ssize_t list_subtrees(Subtrees* subtrees, Py_ssize_t* owners) noexcept nogil:
    """From the root down. `owners` is zero, and gets each node's subtree, counted from 1."""
    cdef const Tree* tree = subtrees.paths.tree
    cdef Py_ssize_t v, count = 0
    for v in range(2 * tree.n - 2, tree.n - 1, -1):
        if tree.nodes[v].size > subtrees.limit:
            continue
        if not owners[v]:
            subtrees.firsts[count] = 0
            count += 1
            owners[v] = count
        owners[tree.nodes[v].left] = owners[tree.nodes[v].right] = owners[v]
        subtrees.nexts[v], subtrees.firsts[owners[v] - 1] = subtrees.firsts[owners[v] - 1], v
    return count


cdef Status join_all(Paths* paths) noexcept nogil:
    cdef Scratch scratch = new_scratch(paths.run)
    cdef const Node* nodes = paths.tree.nodes
    cdef Py_ssize_t v, n = paths.tree.n, limit = clamp(n // 4, 1, SMALL_SUBTREE)
    cdef Subtrees subtrees = Subtrees(
        paths, limit, take_indices(&scratch, n), take_indices(&scratch, 2 * n),
        take_doubles(&scratch, paths.run.n_threads * band_size(limit)),
    )
    cdef Py_ssize_t* owners = <Py_ssize_t*>take_zeros(&scratch, 2 * n, sizeof(Py_ssize_t))
    if scratch.failed:
        return release(&scratch, OK)
    paths.run.done, paths.run.total = 0, n * (n - 1) // 2
    paths.status = parallel_for(
        paths.run, subtree_task, &subtrees, list_subtrees(&subtrees, owners), 500.0 * n
    )
    for v in range(n, 2 * n - 1):
        if nodes[v].size > limit:
            join_halves(paths, nodes[v])
        else:
            paths.run.done += nodes[nodes[v].left].size * nodes[nodes[v].right].size
    return release(&scratch, paths.status)


cdef Ends best_ends(Paths* paths) noexcept nogil:
    cdef Node root = paths.tree.nodes[2 * paths.tree.n - 2]
    cdef Py_ssize_t u, w, middle = paths.tree.nodes[root.right].start
    cdef Ends best = Ends(0, middle)
    cdef double shortest = INFINITY
    cdef const double* lengths
    for u in range(middle):
        if stopped(paths.run):
            break
        lengths = view_from(paths.square, u, 0).cells
        for w in range(middle, root.size):
            if lengths[w] < shortest:
                shortest, best = lengths[w], Ends(u, w)
    return best


cdef Ends best_step(Paths* paths, Node node, Py_ssize_t u, Py_ssize_t w) noexcept nogil:
    """The m and k of the shortest path from u in the node's left half to w in its right."""
    cdef Span ms = far_part(paths.tree, node.left, u), ks = far_part(paths.tree, node.right, w)
    cdef View there = path_block(paths, u, ms.start), onward = path_block(paths, w, ks.start)
    cdef Ends best = Ends(ms.start, ks.start)
    cdef double length, rest, shortest = INFINITY, known = path_block(paths, u, w).cells[0]
    cdef const double* steps
    cdef Py_ssize_t m, k
    for k in range(ks.size):
        if shortest <= known or (k % 256 == 255 and stopped(paths.run)):
            break
        steps = view_from(paths.square, ks.start + k, ms.start).cells
        rest = onward.cells[k * onward.across]
        for m in range(ms.size):
            length = there.cells[m * there.across] + steps[m] + rest
            if length < shortest:
                shortest, best = length, Ends(ms.start + m, ks.start + k)
    return best


cdef Status trace_back(Paths* paths, Ends* ends, double* linkage) noexcept nogil:
    """From the root down, hand each child the ends of its path, and write its parent's line."""
    cdef Py_ssize_t v, n = paths.tree.n
    cdef Node node
    cdef Ends path, step
    cdef double* line
    ends[2 * n - 2] = best_ends(paths)
    for v in range(2 * n - 2, n - 1, -1):
        if stopped(paths.run):
            break
        node, path, line = paths.tree.nodes[v], ends[v], linkage + 4 * (v - n)
        if path.first < path.last:
            step = best_step(paths, node, path.first, path.last)
        else:
            step = best_step(paths, node, path.last, path.first)
            step.first, step.last = step.last, step.first
            node.left, node.right = node.right, node.left
        ends[node.left], ends[node.right] = Ends(path.first, step.first), Ends(step.last, path.last)
        line[0], line[1], line[2], line[3] = node.left, node.right, node.height, node.size
    return STOPPED if stopped(paths.run) else OK


cdef Status order_leaves(
    const Tree* tree, const Matrix* X, double* linkage, Run* run
) noexcept nogil:
    cdef Py_ssize_t n = tree.n
    if X.n != n or n == 1:
        return OK if X.n == n else BAD_ARGUMENT
    cdef Scratch scratch = new_scratch(run)
    cdef View square = View(take_square(&scratch, n), square_stride(n), 1)
    cdef Paths paths = Paths(
        tree, square, take_doubles(&scratch, band_size(n)),
        <double*>take_zeros(&scratch, run.n_threads * PATCH_ROOM, sizeof(double)), run, OK,
    )
    cdef Ends* ends = <Ends*>take(&scratch, 2 * n, sizeof(Ends))
    cdef Packed rows
    if scratch.failed:
        return release(&scratch, OK)
    paths.status = open_pairs(&rows, X, tree.leaves, n, &scratch)
    if paths.status == OK:
        paths.status = fill_square(&rows, square.cells, False, run)
    if paths.status == OK:
        paths.status = join_all(&paths)
    if paths.status == OK:
        paths.status = trace_back(&paths, ends, linkage)
    return release(&scratch, paths.status)
