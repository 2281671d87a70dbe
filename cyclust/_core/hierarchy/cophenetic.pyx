"""Cophenetic distances (Sokal and Rohlf 1962), and their correlation with the rows' own.

Each gap between neighbouring leaves belongs to one node, and two leaves join at the latest node
among the gaps between them. O(n^2) time. The correlation stores neither kind of distance.
"""

from libc.math cimport isnan, sqrt
from libc.string cimport memcpy

from cyclust._core.rows.given cimport condensed_index
from cyclust._core.rows.packing cimport Packed
from cyclust._core.rows.pairs cimport open_pairs, pair_distance, spare_size
from cyclust._core.rows.sweeps cimport Strip, sweep_pairs
from cyclust._core.runtime.memory cimport (
    Scratch, new_scratch, release, take_doubles, take_indices, take_zeros,
)
from cyclust._core.runtime.sizes cimport ceil_div
from cyclust._core.runtime.status cimport BAD_ARGUMENT, DEGENERATE, OK
from cyclust._core.runtime.threads cimport parallel_for

cdef enum:
    TASK_ROWS = 16
    STRETCH = 128           # gaps

cdef double FLAT = 1e-12    # of the sum of squares: a variance that is all rounding

# Gap p lies between places p and p + 1.
cdef struct Gaps:
    const Tree* tree
    Py_ssize_t* nodes
    Py_ssize_t* latest      # the latest node of each STRETCH gaps

cdef struct Listing:
    Gaps gaps
    double* distances
    double* rows            # n heights for each thread

# Sums over pairs, of x = distance - its shift and y = (height - its shift) * its factor.
cdef struct Moments:
    double count, x, y, xx, yy, xy

cdef struct Correlation:
    Gaps gaps
    double shift
    double* heights         # y, for each node
    Moments* moments        # for each tile


cdef Gaps find_gaps(const Tree* tree, Scratch* keep) noexcept nogil:
    cdef Py_ssize_t v, gap, n = tree.n
    cdef Gaps gaps = Gaps(tree, take_indices(keep, n), take_indices(keep, ceil_div(n, STRETCH)))
    if not keep.failed:
        for v in range(n, 2 * n - 1):
            gap = tree.nodes[tree.nodes[v].right].start - 1
            gaps.nodes[gap] = gaps.latest[gap // STRETCH] = v
    return gaps


cdef Py_ssize_t latest_node(Gaps gaps, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    """Where the leaves at places start <= stop join; 0 if they are one."""
    cdef Py_ssize_t node = 0
    while start < stop:
        if start % STRETCH == 0 and start + STRETCH <= stop:
            node = max(node, gaps.latest[start // STRETCH])
            start += STRETCH
        else:
            node = max(node, gaps.nodes[start])
            start += 1
    return node


cdef void list_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    cdef Listing* job = <Listing*>data
    cdef Tree tree = job.gaps.tree[0]
    cdef Py_ssize_t n = tree.n, row, place, node
    cdef double* heights = job.rows + thread * n
    for row in range(index * TASK_ROWS, min((index + 1) * TASK_ROWS, n - 1)):
        node = 0
        for place in range(tree.nodes[row].start - 1, -1, -1):
            node = max(node, job.gaps.nodes[place])
            heights[tree.leaves[place]] = tree.nodes[node].height
        node = 0
        for place in range(tree.nodes[row].start + 1, n):
            node = max(node, job.gaps.nodes[place - 1])
            heights[tree.leaves[place]] = tree.nodes[node].height
        memcpy(
            job.distances + condensed_index(n, row, row + 1), heights + row + 1,
            (n - 1 - row) * sizeof(double),
        )


cdef Status cophenetic(const Tree* tree, double* distances, Run* run) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef Py_ssize_t n = tree.n, tasks = ceil_div(n, TASK_ROWS)
    cdef Listing job = Listing(
        find_gaps(tree, &scratch), distances, take_doubles(&scratch, run.n_threads * n)
    )
    if scratch.failed:
        return release(&scratch, OK)
    return release(&scratch, parallel_for(run, list_task, &job, tasks, 2.0 * n * n))


cdef inline void add_moments(Moments* total, Moments part) noexcept nogil:
    total[0] = Moments(
        total.count + part.count, total.x + part.x, total.y + part.y, total.xx + part.xx,
        total.yy + part.yy, total.xy + part.xy,
    )


cdef void add_strip(void* data, const Strip* strip, int thread) noexcept nogil:
    """Add the pairs whose place in the tile is the lower."""
    cdef Correlation* job = <Correlation*>data
    cdef Moments sums = Moments(0, 0, 0, 0, 0, 0)
    cdef Py_ssize_t i, j, start, node, before = 0, place
    cdef double x, y
    for j in range(strip.tile_count - 1, -1, -1):
        place = strip.tile_first + j
        start = max(place - strip.others_first, 0)
        if start == 0 and j == strip.tile_count - 1:
            before = latest_node(job.gaps, place, strip.others_first)
        elif place < strip.others_first:
            before = max(before, job.gaps.nodes[place])
        node = before
        for i in range(start + (not strip.mirrored), strip.others_count):
            if i:
                node = max(node, job.gaps.nodes[strip.others_first + i - 1])
            x, y = strip.distances[i * strip.width + j] - job.shift, job.heights[node]
            if not isnan(x):
                add_moments(&sums, Moments(1, x, y, x * x, y * y, x * y))
    add_moments(&job.moments[strip.tile_first // strip.width], sums)


cdef void standardize_heights(const Tree* tree, double* heights) noexcept nogil:
    """Bring the heights into -1..1, about their mean over all pairs."""
    cdef Py_ssize_t v, n = tree.n
    cdef double pairs, top = 0, mean = 0, root = tree.nodes[2 * n - 2].height
    for v in range(n, 2 * n - 1):
        top = max(top, tree.nodes[v].height)
    for v in range(n, 2 * n - 1):
        heights[v] = (tree.nodes[v].height - root) / top if top else 0
        pairs = <double>tree.nodes[tree.nodes[v].left].size * tree.nodes[tree.nodes[v].right].size
        mean += heights[v] * pairs / (0.5 * n * (n - 1))
    for v in range(n, 2 * n - 1):
        heights[v] -= mean


cdef Status correlate(const Moments* parts, Py_ssize_t count, double* correlation) noexcept nogil:
    cdef Moments all = Moments(0, 0, 0, 0, 0, 0)
    cdef Py_ssize_t i
    for i in range(count):
        add_moments(&all, parts[i])
    cdef double xx = all.xx - all.x * all.x / all.count, yy = all.yy - all.y * all.y / all.count
    if not (xx > FLAT * all.xx and yy > FLAT * all.yy):
        return DEGENERATE
    correlation[0] = max(-1.0, min((all.xy - all.x * all.y / all.count) / sqrt(xx * yy), 1.0))
    return OK


cdef Status cophenetic_correlation(
    const Tree* tree, const Matrix* X, double* correlation, Run* run
) noexcept nogil:
    cdef Py_ssize_t n = tree.n
    if X.n != n:
        return BAD_ARGUMENT
    cdef Scratch scratch = new_scratch(run)
    cdef Packed rows
    cdef Status status = open_pairs(&rows, X, tree.leaves, n, &scratch)
    cdef Py_ssize_t tiles = ceil_div(n, rows.kernels.tile_rows)
    cdef double* spare = take_doubles(&scratch, spare_size(X))
    cdef Correlation job = Correlation(
        find_gaps(tree, &scratch), 0, take_doubles(&scratch, 2 * n),
        <Moments*>take_zeros(&scratch, tiles, sizeof(Moments)),
    )
    if scratch.failed or status != OK:
        return release(&scratch, status)
    standardize_heights(tree, job.heights)
    job.shift = pair_distance(X, tree.leaves[n // 4], X, tree.leaves[3 * n // 4], spare)
    if isnan(job.shift):
        job.shift = 0
    status = sweep_pairs(&rows, add_strip, &job, run)
    if status == OK:
        status = correlate(job.moments, tiles, correlation)
    return release(&scratch, status)
