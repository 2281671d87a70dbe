"""A sweep of the distances that passes over tiles too far apart to matter.

The tiles are the leaves of a k-d tree (Friedman, Bentley and Finkel 1977), and are measured as in
any sweep. Cost: about O(n log n) for few columns, and O(n^2 d) at worst.
"""

from libc.math cimport INFINITY, fabs

from cyclust._core.rows.packing cimport Stage, panel_kernels
from cyclust._core.rows.pairs cimport (
    Block, block_at, measure_strip, open_pairs, spare_size, take_block_stages,
)
from cyclust._core.rows.reading cimport copy_row
from cyclust._core.rows.sweeps cimport Strip
from cyclust._core.runtime.cpu cimport F64
from cyclust._core.runtime.matrix cimport (
    CHEBYSHEV, EUCLIDEAN, MANHATTAN, cell, is_given, is_spherical,
)
from cyclust._core.runtime.memory cimport new_scratch, release, take_doubles, take_indices
from cyclust._core.runtime.selection cimport select
from cyclust._core.runtime.sizes cimport ceil_div, round_up
from cyclust._core.runtime.status cimport NO_MEMORY, OK
from cyclust._core.runtime.threads cimport parallel_for, stopped

cdef enum:
    MOST_COLUMNS = 16
    TASK_TILES = 16

cdef double SLACK = 1 + 1e-6        # for the rounding of a measured distance

cdef struct Splitting:
    Nearby* tree
    int level
    Py_ssize_t* order
    double* keys            # by position

cdef struct Sweep:
    const Nearby* tree
    const double* bounds
    Visit visit
    void* job
    Run* run
    Stage* stages[2]        # for the tile, and for the others
    Py_ssize_t room
    double* rooms           # by thread: a strip, the tile's rows, then the spare doubles


cdef bint boxes_pay(const Matrix* X) noexcept nogil:
    if X.incomplete or is_spherical(X.metric) or is_given(X.metric):
        return False
    return X.d <= MOST_COLUMNS and X.n >= 250 << X.d


cdef inline Py_ssize_t start_of(const Nearby* tree, int level, Py_ssize_t node) noexcept nogil:
    """A node's first position; its last is just before the next node's."""
    cdef Py_ssize_t tile = (node - (<Py_ssize_t>1 << level)) * tree.tiles >> level
    return min(tile * tree.width, tree.X.n)


cdef Py_ssize_t fit_box(
    const Matrix* X, const Py_ssize_t* rows, Py_ssize_t count, double* box
) noexcept nogil:
    """Returns its widest column."""
    cdef Py_ssize_t d = X.d, i, j, widest = 0
    for j in range(d):
        box[j], box[d + j] = INFINITY, -INFINITY
    for i in range(count):
        for j in range(d):
            box[j] = min(box[j], cell(X, rows[i], j) * X.scale)
            box[d + j] = max(box[d + j], cell(X, rows[i], j) * X.scale)
    for j in range(d):
        if box[d + j] - box[j] > box[d + widest] - box[widest]:
            widest = j
    return widest


cdef void split_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    cdef Splitting* job = <Splitting*>data
    cdef Matrix X = job.tree.X[0]
    cdef Py_ssize_t node = (<Py_ssize_t>1 << job.level) + index, i, row, front = 0
    cdef Py_ssize_t first = start_of(job.tree, job.level, node)
    cdef Py_ssize_t count = start_of(job.tree, job.level, node + 1) - first
    cdef Py_ssize_t half = start_of(job.tree, job.level + 1, 2 * node + 1) - first
    cdef Py_ssize_t* rows = job.order + first
    cdef Py_ssize_t column = fit_box(&X, rows, count, job.tree.boxes + node * 2 * X.d)
    cdef double* keys = job.keys + first
    cdef int equals
    if job.level == job.tree.depth or not 0 < half < count:
        return
    for i in range(count):
        keys[i] = cell(&X, rows[i], column)
    select(keys, count, half)
    for equals in range(2):
        for i in range(front, count if front < half else 0):
            row = rows[i]
            rows[i] = rows[front]
            rows[front] = row
            if equals:
                front += cell(&X, row, column) == keys[half]
            else:
                front += cell(&X, row, column) < keys[half]


cdef Status open_nearby(Nearby* tree, const Matrix* X, Scratch* keep) noexcept nogil:
    cdef Scratch scratch = new_scratch(keep.run)
    cdef Splitting job = Splitting(tree, 0, take_indices(keep, X.n), take_doubles(&scratch, X.n))
    cdef Py_ssize_t i
    tree.X, tree.width, tree.depth = X, panel_kernels(F64).tile_rows, 0
    tree.tiles = ceil_div(X.n, tree.width)
    while <Py_ssize_t>1 << tree.depth < tree.tiles:
        tree.depth += 1
    tree.boxes = take_doubles(keep, 4 * X.d << tree.depth)
    cdef Status status = NO_MEMORY if keep.failed or scratch.failed else OK
    for i in range(X.n if status == OK else 0):
        job.order[i] = i
    while status == OK and job.level <= tree.depth:
        status = parallel_for(keep.run, split_task, &job, <Py_ssize_t>1 << job.level, 30.0 * X.n)
        job.level += 1
    status = release(&scratch, status)
    return open_pairs(&tree.rows, X, job.order, X.n, keep) if status == OK else status


cdef inline Py_ssize_t strip_size(const Nearby* tree) noexcept nogil:
    return round_up(tree.width, 4) * tree.width


cdef inline bint reaches(
    const Matrix* X, const double* row, double bound, const double* box
) noexcept nogil:
    cdef double gap, far = 0
    cdef Py_ssize_t j
    for j in range(X.d):
        gap = row[j] - min(max(row[j], box[j]), box[X.d + j])
        if X.metric == CHEBYSHEV:
            far = max(far, fabs(gap))
        else:
            far += fabs(gap) if X.metric == MANHATTAN else gap * gap
    return far <= (bound * bound if X.metric == EUCLIDEAN else bound) * SLACK


cdef void search(Sweep* sweep, Block tile, int level, Py_ssize_t node, int thread) noexcept nogil:
    cdef const Nearby* tree = sweep.tree
    cdef Py_ssize_t first = start_of(tree, level, node), d = tree.X.d, i = 0
    cdef Py_ssize_t count = start_of(tree, level, node + 1) - first
    cdef double* distances = sweep.rooms + thread * sweep.room
    cdef double* rows = distances + strip_size(tree)
    cdef const double* box = tree.boxes + node * 2 * d
    while i < tile.count and not reaches(tree.X, rows + i * d, sweep.bounds[tile.first + i], box):
        i += 1
    if i == tile.count or count == 0:
        return
    if level < tree.depth:
        i = tile.first >= start_of(tree, level + 1, 2 * node + 1)
        search(sweep, tile, level + 1, 2 * node + i, thread)
        search(sweep, tile, level + 1, 2 * node + 1 - i, thread)
        return
    cdef Block others = block_at(&tree.rows, first, count, &sweep.stages[1][thread])
    cdef Strip strip = Strip(distances, tree.width, first, count, tile.first, tile.count, False)
    measure_strip(others, tile, distances, rows + tree.width * d)
    sweep.visit(sweep.job, &strip, thread)


cdef void search_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    cdef Sweep* sweep = <Sweep*>data
    cdef const Nearby* tree = sweep.tree
    cdef double* rows = sweep.rooms + thread * sweep.room + strip_size(tree)
    cdef Py_ssize_t place, first, count, i
    if thread == 0:
        sweep.run.done = index
    for place in range(index * TASK_TILES, min((index + 1) * TASK_TILES, tree.tiles)):
        if stopped(sweep.run):
            return
        first = place * tree.width
        count = min(tree.width, tree.X.n - first)
        for i in range(count):
            copy_row(tree.X, tree.rows.order[first + i], rows + i * tree.X.d)
        search(sweep, block_at(&tree.rows, first, count, &sweep.stages[0][thread]), 0, 1, thread)


cdef Status sweep_nearby(
    const Nearby* tree, const double* bounds, Visit visit, void* job, Run* run
) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef Sweep sweep
    cdef Py_ssize_t tasks = ceil_div(tree.tiles, TASK_TILES), side
    sweep.tree, sweep.bounds, sweep.visit, sweep.job, sweep.run = tree, bounds, visit, job, run
    sweep.room = round_up(strip_size(tree) + tree.width * tree.X.d + spare_size(tree.X), 8)
    sweep.rooms = take_doubles(&scratch, run.n_threads * sweep.room)
    for side in range(2):
        sweep.stages[side] = take_block_stages(&tree.rows, tree.width, &scratch)
    if scratch.failed:
        return release(&scratch, NO_MEMORY)
    run.total = tasks
    return release(&scratch, parallel_for(run, search_task, &sweep, tasks, 3000.0 * tree.X.n))
