"""Indices of a soft partition: Bezdek's coefficient and entropy (1974), and Xie and Beni's (1991).

Rows are summed in chunks that follow from the data alone. Cost: O(n k), or O(n k d) for Xie-Beni.
"""

from libc.math cimport INFINITY, fabs, log, pow

from cyclust._core.rows.reading cimport exact, to_working
from cyclust._core.rows.survey cimport cover
from cyclust._core.runtime.matrix cimport cell, has_centers, weight_of
from cyclust._core.runtime.memory cimport Scratch, new_scratch, release, take, take_doubles
from cyclust._core.runtime.sizes cimport ceil_div, clamp, round_up
from cyclust._core.runtime.status cimport BAD_ARGUMENT, NO_MEMORY, OK
from cyclust._core.runtime.threads cimport parallel_for, stopped

cdef enum:
    CHUNK_CYCLES = 1 << 19

cdef double SUM_TOLERANCE = 0.02    # memberships may have been rounded for a file

cdef struct Sums:
    double weight, squares, entropy, objective
    bint improper

cdef struct Job:
    const Matrix* memberships
    const Matrix* X
    double* centers
    double m
    Py_ssize_t chunk, room
    double* rooms           # by thread: k squared distances, then a row
    Sums* sums              # by chunk


cdef inline void add_row(const Job* job, Py_ssize_t i, double* room, Sums* sums) noexcept nogil:
    cdef Py_ssize_t k = job.memberships.d, c
    cdef double u, whole = 0, weight = weight_of(job.X if job.X else job.memberships, i)
    if job.X:
        exact.squared_distances(exact.read(job.X, i, 1, room + k), job.centers, k, job.X.d, room)
    for c in range(k):
        u = cell(job.memberships, i, c)
        sums.improper |= u < 0
        whole += u
        sums.squares += weight * u * u
        if u > 0:
            sums.entropy -= weight * u * log(u)
        if job.X:
            sums.objective += weight * room[c] * (u * u if job.m == 2 else pow(u, job.m))
    sums.weight += weight
    sums.improper |= not fabs(whole - 1) <= SUM_TOLERANCE


cdef void sum_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    cdef Job* job = <Job*>data
    cdef Sums sums = Sums(0, 0, 0, 0, False)
    cdef Py_ssize_t i
    for i in range(index * job.chunk, min((index + 1) * job.chunk, job.memberships.n)):
        add_row(job, i, job.rooms + thread * job.room, &sums)
    job.sums[index] = sums


cdef double least_gap(const Job* job, Run* run) noexcept nogil:
    cdef Py_ssize_t d = job.X.d, a, b
    cdef double least = INFINITY
    for a in range(job.memberships.d):
        if stopped(run):
            break
        exact.squared_distances(job.centers + a * d, job.centers, a, d, job.rooms)
        for b in range(a):
            least = min(least, job.rooms[b])
    return least


cdef Status sum_up(Job* job, Fuzziness* out, Scratch* scratch) noexcept nogil:
    cdef Py_ssize_t n = job.memberships.n, k = job.memberships.d, d = job.X.d if job.X else 0, i
    cdef Sums all = Sums(0, 0, 0, 0, False)
    job.chunk, job.room = clamp(CHUNK_CYCLES // (k * (d + 20)), 1, n), round_up(k + d, 16)
    job.rooms = take_doubles(scratch, scratch.run.n_threads * job.room)
    job.sums = <Sums*>take(scratch, ceil_div(n, job.chunk), sizeof(Sums))
    if scratch.failed:
        return NO_MEMORY
    cdef double gap = least_gap(job, scratch.run) if job.X else 0
    cdef Status status = parallel_for(
        scratch.run, sum_task, job, ceil_div(n, job.chunk), (d + 20.0) * n * k
    )
    if status != OK:
        return status
    for i in range(ceil_div(n, job.chunk)):
        all.weight += job.sums[i].weight
        all.squares += job.sums[i].squares
        all.entropy += job.sums[i].entropy
        all.objective += job.sums[i].objective
        all.improper |= job.sums[i].improper
    out.coefficient, out.entropy = all.squares / all.weight, all.entropy / all.weight
    out.xie_beni = all.objective / all.weight / gap if gap > 0 else INFINITY
    return BAD_ARGUMENT if all.improper else OK


cdef Status fuzziness(
    const Matrix* memberships, const Matrix* X, const double* centers, double m, Fuzziness* out,
    Run* run,
) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef Job job = Job(memberships, NULL, NULL, m, 0, 0, NULL, NULL)
    cdef Py_ssize_t k = memberships.d
    cdef Status status = OK
    cdef Matrix rows
    if X:
        if X.n != memberships.n or k < 2 or not has_centers(X.metric) or not m >= 1:
            return BAD_ARGUMENT
        rows = X[0]
        job.X, job.centers = &rows, take_doubles(&scratch, k * X.d)
        status = NO_MEMORY if scratch.failed else cover(&rows, centers, k, &scratch)
        if status == OK and not to_working(&rows, centers, k, job.centers):
            status = BAD_ARGUMENT
    return release(&scratch, sum_up(&job, out, &scratch) if status == OK else status)
