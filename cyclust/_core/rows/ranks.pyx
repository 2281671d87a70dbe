"""Ranks within rows, for Spearman's correlation.

Ties share their mean rank. Ranks are stored doubled, from 2 to 2d, which makes them whole numbers.
"""

from libc.math cimport NAN, isnan, sqrt
from libc.string cimport memset

from cyclust._core.rows.reading cimport exact
from cyclust._core.runtime.matrix cimport cell
from cyclust._core.runtime.memory cimport new_scratch, release, take, take_doubles, take_indices
from cyclust._core.runtime.sizes cimport ceil_div
from cyclust._core.runtime.sorting cimport sort_by_key
from cyclust._core.runtime.status cimport BAD_ARGUMENT, NO_MEMORY
from cyclust._core.runtime.threads cimport parallel_for

cdef enum:
    ROWS_PER_TASK = 16
    MOST_COLUMNS = 1 << 23      # float32 holds whole numbers up to twice this

cdef struct Job:
    const Matrix* X
    float* ranks
    double* values
    Py_ssize_t* orders


cdef void rank_by_sorting(
    const double* values, Py_ssize_t d, Py_ssize_t* order, float* ranks
) noexcept nogil:
    cdef Py_ssize_t j, count = 0, start = 0, stop
    for j in range(d):
        ranks[j], order[count] = NAN, j
        count += not isnan(values[j])
    sort_by_key(order, count, values, order + d)
    while start < count:
        stop = start + 1
        while stop < count and values[order[stop]] == values[order[start]]:
            stop += 1
        for j in range(start, stop):
            ranks[order[j]] = start + stop + 1
        start = stop


cdef void rank_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    cdef Job* job = <Job*>data
    cdef Py_ssize_t d = job.X.d, i, j
    cdef double* values = job.values + thread * d
    for i in range(index * ROWS_PER_TASK, min((index + 1) * ROWS_PER_TASK, job.X.n)):
        for j in range(d):
            values[j] = cell(job.X, i, j)
        if not exact.rank(values, d, job.ranks + i * d):
            rank_by_sorting(values, d, job.orders + thread * 2 * d, job.ranks + i * d)


cdef Status replace_by_ranks(Matrix* X, Scratch* keep) noexcept nogil:
    if X.d > MOST_COLUMNS:
        return BAD_ARGUMENT
    cdef Scratch scratch = new_scratch(keep.run)
    cdef Job job = Job(
        X,
        <float*>take(keep, X.n * X.d, sizeof(float)),
        take_doubles(&scratch, keep.run.n_threads * X.d),
        take_indices(&scratch, keep.run.n_threads * 2 * X.d),
    )
    if scratch.failed or keep.failed:
        return release(&scratch, NO_MEMORY)
    cdef Status status = parallel_for(
        keep.run, rank_task, &job, ceil_div(X.n, ROWS_PER_TASK), 50.0 * X.n * X.d
    )
    X.cells, X.single, X.row_stride, X.column_stride = job.ranks, True, X.d, 1
    return release(&scratch, status)


cdef inline void counts_to_ranks(int* counts, Py_ssize_t size, int shared) noexcept nogil:
    """From how often each old rank occurs to its new rank, doubled and centred."""
    cdef int below = 0, here
    cdef Py_ssize_t rank
    for rank in range(size):
        here = counts[rank]
        counts[rank] = 2 * below + here - shared
        below += here


cdef double shared_rank_distance(
    const float* x, const float* y, Py_ssize_t d, int* counts
) noexcept nogil:
    cdef Py_ssize_t size = 2 * (d + 1), j
    cdef double u, v, xx = 0, yy = 0, xy = 0
    cdef int shared = 0
    memset(counts, 0, 2 * size * sizeof(int))
    for j in range(d):
        if not isnan(x[j] + y[j]):
            counts[<int>x[j]] += 1
            counts[size + <int>y[j]] += 1
            shared += 1
    counts_to_ranks(counts, size, shared)
    counts_to_ranks(counts + size, size, shared)
    for j in range(d):
        if not isnan(x[j] + y[j]):
            u, v = counts[<int>x[j]], counts[size + <int>y[j]]
            xx += u * u
            yy += v * v
            xy += u * v
    if shared < 3 or xx == 0 or yy == 0:
        return NAN
    return max(1 - xy / sqrt(xx * yy), 0.0)
