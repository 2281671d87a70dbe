"""Bisecting k-means (Steinbach, Karypis and Kumar 2000), down to single rows.

One copy of the working rows is reordered as the clusters split, so that each cluster is contiguous
and the small ones stay in cache. A level of the tree costs O(n d) for each pass of 2-means. Rows
that no plane parts, such as copies of one row, are split in halves.
"""

from cyclust._core.hierarchy.dendrogram cimport stopped_at
from cyclust._core.hierarchy.division cimport Cluster, divide_all, record_split
from cyclust._core.hierarchy.two_means cimport TwoMeans, is_one_chunk, new_two_means, two_means
from cyclust._core.rows.reading cimport exact, rows_per_read
from cyclust._core.runtime.matrix cimport EUCLIDEAN, dense_matrix, row_range, stored
from cyclust._core.runtime.memory cimport Scratch, new_scratch, release, take, take_doubles
from cyclust._core.runtime.sizes cimport ceil_div
from cyclust._core.runtime.status cimport OK, STOPPED
from cyclust._core.runtime.threads cimport parallel_for, stopped

cdef enum:
    SMALL_COPY = 1 << 22        # cells; up to here float32 rows are copied as float64
    TASK_CELLS = 1 << 19

cdef struct Bisecting:
    const Matrix* X
    Matrix rows                 # the copy, a row for each position
    Division* division
    char* beyond
    double* buffers             # for the copying, one per thread


cdef inline Py_ssize_t task_rows(const Matrix* X) noexcept nogil:
    return ceil_div(TASK_CELLS, X.d + 8)


cdef inline void copy_cells(const double* source, Py_ssize_t count, stored* target) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        target[i] = source[i]


cdef void copy_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    cdef Bisecting* state = <Bisecting*>data
    cdef const Matrix* X = state.X
    cdef Py_ssize_t step = rows_per_read(X), start = index * task_rows(X), first, count
    cdef Py_ssize_t stop = min(start + task_rows(X), X.n)
    cdef const double* rows
    for first from start <= first < stop by step:
        count = min(step, stop - first)
        rows = exact.read(X, first, count, state.buffers + thread * step * X.d)
        if state.rows.single:
            copy_cells(rows, count * X.d, <float*>state.rows.cells + first * X.d)
        else:
            copy_cells(rows, count * X.d, <double*>state.rows.cells + first * X.d)


cdef inline void swap_rows(stored* cells, Py_ssize_t d, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(d):
        cells[a * d + j], cells[b * d + j] = cells[b * d + j], cells[a * d + j]


cdef Status part_sides(Bisecting* state, Cluster cluster, Py_ssize_t near, Run* run) noexcept nogil:
    """Bring the `near` rows that are not beyond the plane to the front."""
    cdef Py_ssize_t* order = state.division.order
    cdef Py_ssize_t a, b = cluster.first + near
    for a in range(cluster.first, cluster.first + near):
        if stopped_at(run, a) or (state.rows.d > 256 and stopped(run)):
            return STOPPED
        if not state.beyond[a]:
            continue
        while state.beyond[b]:
            b += 1
        order[a], order[b] = order[b], order[a]
        if state.rows.single:
            swap_rows(<float*>state.rows.cells, state.rows.d, a, b)
        else:
            swap_rows(<double*>state.rows.cells, state.rows.d, a, b)
        b += 1
    return OK


cdef Status bisect(Bisecting* state, Cluster cluster, TwoMeans* fit) noexcept nogil:
    cdef Matrix rows = row_range(&state.rows, cluster.first, cluster.count)
    cdef Status status = two_means(fit, &rows, state.beyond + cluster.first)
    cdef Py_ssize_t near = cluster.count - fit.count
    if not 0 < near < cluster.count:
        near = cluster.count // 2
    elif status == OK:
        status = part_sides(state, cluster, near, fit.run)
    record_split(state.division, cluster, near, fit.squares)
    return status


cdef Status divide(void* method, Cluster cluster, Run* run) noexcept nogil:
    """Split a large cluster once, or a small one to the end."""
    cdef Bisecting* state = <Bisecting*>method
    cdef Scratch scratch = new_scratch(run)
    cdef Matrix rows = row_range(&state.rows, cluster.first, cluster.count)
    cdef TwoMeans fit = new_two_means(&rows, &scratch)
    cdef Cluster* clusters = state.division.clusters
    cdef Py_ssize_t position
    if scratch.failed:
        return release(&scratch, OK)
    if not is_one_chunk(&rows):
        return release(&scratch, bisect(state, cluster, &fit))
    for position in range(cluster.first, cluster.first + cluster.count):
        while clusters[position].count > 1:
            if bisect(state, clusters[position], &fit) != OK:
                return release(&scratch, STOPPED)
    return release(&scratch, STOPPED if stopped(run) else OK)


cdef Status bisect_all(const Matrix* X, Division* division, Run* run) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef bint single = X.single and X.n * X.d > SMALL_COPY
    cdef void* cells = take(&scratch, X.n, X.d * (4 if single else 8))
    cdef Bisecting state = Bisecting(
        X, dense_matrix(cells, single, X.n, X.d, EUCLIDEAN), division,
        <char*>take(&scratch, X.n, 1),
        take_doubles(&scratch, run.n_threads * rows_per_read(X) * X.d),
    )
    if scratch.failed:
        return release(&scratch, OK)
    state.rows.incomplete = X.incomplete
    cdef Py_ssize_t tasks = ceil_div(X.n, task_rows(X))
    cdef Status status = parallel_for(run, copy_task, &state, tasks, X.n * X.d)
    if status == OK:
        status = divide_all(division, divide, &state, task_rows(X), run)
    return release(&scratch, status)
