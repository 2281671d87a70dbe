"""Nearest-neighbour imputation (Troyanskaya et al. 2001), with the plain mean of the neighbours.

One search gives each incomplete row more neighbours than it needs, which settles nearly every cell.
The rest are settled column by column, by a search among the rows that have the column.
Cost: O(n^2 d). Of two neighbours as near, the lower row is taken.
"""

from libc.math cimport isnan

from cyclust._core.runtime.matrix cimport cell, is_given
from cyclust._core.runtime.memory cimport Scratch, new_scratch, release, take_indices, take_zeros
from cyclust._core.runtime.status cimport BAD_ARGUMENT, NO_MEMORY, OK
from cyclust._core.runtime.threads cimport parallel_for
from cyclust._core.validity.neighbors cimport Subset, find_neighbors

cdef struct Filling:
    const Matrix* X
    Py_ssize_t k, listed        # the neighbours wanted, and those in a list
    Subset queries
    Py_ssize_t first_column, stop_column
    bint final                  # the lists hold all that can be had
    Py_ssize_t* neighbors
    double* filled
    char* pending               # by cell: its list had too few rows with that column


cdef void fill_task(void* data, Py_ssize_t query, int thread) noexcept nogil:
    cdef Filling* job = <Filling*>data
    cdef const Matrix* X = job.X
    cdef const Py_ssize_t* neighbors = job.neighbors + query * job.listed
    cdef Py_ssize_t row = job.queries.rows[query] if job.queries.rows else query, j, i, found
    cdef double sum, value
    for j in range(job.first_column, job.stop_column):
        if not isnan(cell(X, row, j)):
            continue
        sum = found = i = 0
        while i < job.listed and neighbors[i] >= 0 and found < job.k:
            value = cell(X, neighbors[i], j)
            if not isnan(value):
                sum += value * X.scale
                found += 1
            i += 1
        if found < job.k and not job.final and neighbors[job.listed - 1] >= 0:
            job.pending[row * X.d + j] = True
        elif found:
            job.filled[row * X.d + j] = sum / found / X.scale


cdef Status fill(Filling* job, Subset donors, Run* run) noexcept nogil:
    if job.queries.count == 0 or donors.count == 0:
        return OK
    cdef double work = 20.0 * job.queries.count * (job.stop_column - job.first_column)
    cdef Status status = find_neighbors(job.X, job.queries, donors, job.listed, job.neighbors, run)
    return parallel_for(run, fill_task, job, job.queries.count, work) if status == OK else status


cdef Subset incomplete_rows(const Matrix* X, Py_ssize_t* rows) noexcept nogil:
    """Or all rows if most are incomplete, since each pair is then measured only once."""
    cdef Py_ssize_t count = 0, i, j
    for i in range(X.n):
        for j in range(X.d):
            if isnan(cell(X, i, j)):
                rows[count] = i
                count += 1
                break
    return Subset(NULL, X.n) if 2 * count > X.n else Subset(rows, count)


cdef Status fill_column(
    Filling* job, Py_ssize_t j, Py_ssize_t* queries, Py_ssize_t* donors, Run* run
) noexcept nogil:
    cdef Py_ssize_t n_queries = 0, n_donors = 0, i
    for i in range(job.X.n):
        queries[n_queries] = donors[n_donors] = i
        n_queries += job.pending[i * job.X.d + j]
        n_donors += not isnan(cell(job.X, i, j))
    job.queries, job.first_column, job.stop_column = Subset(queries, n_queries), j, j + 1
    job.listed, job.final = job.k, True
    return fill(job, Subset(donors, n_donors), run)


cdef Status impute_from_neighbors(
    const Matrix* X, Py_ssize_t k, double* filled, Run* run
) noexcept nogil:
    if k < 1 or is_given(X.metric):
        return BAD_ARGUMENT
    k = min(k, X.n)
    cdef Scratch scratch = new_scratch(run)
    cdef Py_ssize_t listed = min(2 * k + 12, X.n), j
    cdef Py_ssize_t* rows = take_indices(&scratch, 2 * X.n)
    cdef Filling job = Filling(
        X, k, listed, Subset(NULL, 0), 0, X.d, False, take_indices(&scratch, X.n * listed), filled,
        <char*>take_zeros(&scratch, X.n * X.d, 1),
    )
    if scratch.failed:
        return release(&scratch, NO_MEMORY)
    job.queries = incomplete_rows(X, rows)
    cdef Status status = fill(&job, Subset(NULL, X.n), run)
    for j in range(X.d):
        status = fill_column(&job, j, rows, rows + X.n, run) if status == OK else status
    return release(&scratch, status)
