"""Indices of a soft partition: Bezdek's coefficient and entropy (1974), and Xie and Beni's (1991).

Rows are summed in chunks that follow from the data alone. Cost: O(n k), or O(n k d) for Xie-Beni.
"""

from libc.math cimport INFINITY, M_LN2

from cyclust._core.kernels.shares cimport ShareKernels, Shares
from cyclust._core.rows.reading cimport exact
from cyclust._core.rows.survey cimport admit_centers
from cyclust._core.runtime.cpu cimport F64, load_kernels
from cyclust._core.runtime.matrix cimport has_centers, weight_of
from cyclust._core.runtime.memory cimport Scratch, new_scratch, release, take, take_doubles
from cyclust._core.runtime.sizes cimport ceil_div, clamp, round_up
from cyclust._core.runtime.status cimport BAD_ARGUMENT, NO_MEMORY, OK
from cyclust._core.runtime.threads cimport parallel_for

cdef enum:
    CHUNK_CYCLES = 1 << 16
    STEP_CELLS = 2048

cdef const ShareKernels* kernels = <const ShareKernels*>load_kernels("shares", F64)

cdef struct Sums:
    Shares shares
    double weight, objective    # only with rows

cdef struct Job:
    const Matrix* memberships
    bint entropy
    const Matrix* X             # or NULL
    const double* centers
    double m
    Py_ssize_t step, chunk      # the rows read at once, and those of a task
    Py_ssize_t room
    double* rooms               # by thread: a step's memberships, then its rows
    Sums* sums                  # by chunk

cdef struct Gaps:
    const double* centers
    Py_ssize_t d
    double* least               # by centre: the squared distance to the nearest earlier one


cdef void add_step(
    const Job* job, Py_ssize_t first, Py_ssize_t count, double* room, Sums* sums
) noexcept nogil:
    cdef Py_ssize_t k = job.memberships.d, i, c
    cdef const double* shares = exact.read(job.memberships, first, count, room)
    kernels.add_shares(shares, count, k, job.entropy, &sums.shares)
    if not job.X:
        return
    kernels.raise_shares(shares, count * k, job.m, room)
    for i in range(count):
        sums.weight += weight_of(job.X, first + i)
        for c in range(k if job.X.weights else 0):
            room[i * k + c] *= job.X.weights[first + i]
    sums.objective += kernels.weighted_squares(
        exact.read(job.X, first, count, room + job.step * k), count, job.centers, k, job.X.d,
        job.X.incomplete, room,
    )


cdef void sum_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    cdef Job* job = <Job*>data
    cdef Sums sums = Sums(Shares(0, 0, False), 0, 0)
    cdef Py_ssize_t first = index * job.chunk, stop = min(first + job.chunk, job.memberships.n)
    while first < stop:
        add_step(job, first, min(job.step, stop - first), job.rooms + thread * job.room, &sums)
        first += job.step
    job.sums[index] = sums


cdef Status sum_up(Job job, Sums* all, Run* run) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef Py_ssize_t n = job.memberships.n, k = job.memberships.d, d = job.X.d if job.X else 0, i
    cdef Py_ssize_t cycles = 4 + k * (1 + 2 * job.entropy + ceil_div(d, 4)) + d
    job.step = clamp(round_up(STEP_CELLS // (k + d) + 1, 16), 1, n)
    job.chunk = job.step * ceil_div(CHUNK_CYCLES, job.step * cycles)
    job.room = round_up(job.step * (k + d), 16)
    job.rooms = take_doubles(&scratch, run.n_threads * job.room)
    job.sums = <Sums*>take(&scratch, ceil_div(n, job.chunk), sizeof(Sums))
    cdef Status status = NO_MEMORY if scratch.failed else parallel_for(
        run, sum_task, &job, ceil_div(n, job.chunk), <double>cycles * n
    )
    all[0] = Sums(Shares(0, 0, False), 0, 0)
    for i in range(ceil_div(n, job.chunk) if status == OK else 0):
        all.shares.squares += job.sums[i].shares.squares
        all.shares.entropy += job.sums[i].shares.entropy
        all.shares.improper |= job.sums[i].shares.improper
        all.weight += job.sums[i].weight
        all.objective += job.sums[i].objective
    return release(&scratch, BAD_ARGUMENT if all.shares.improper else status)


cdef inline Job new_job(const Matrix* memberships, bint entropy) noexcept nogil:
    return Job(memberships, entropy, NULL, NULL, 0, 0, 0, 0, NULL, NULL)


cdef Status partition_coefficient(
    const Matrix* memberships, double* index, Run* run
) noexcept nogil:
    cdef Sums all
    cdef Status status = sum_up(new_job(memberships, False), &all, run)
    index[0] = all.shares.squares / memberships.n
    return status


cdef Status partition_entropy(const Matrix* memberships, double* index, Run* run) noexcept nogil:
    cdef Sums all
    cdef Status status = sum_up(new_job(memberships, True), &all, run)
    index[0] = M_LN2 * all.shares.entropy / memberships.n
    return status


cdef void gap_task(void* data, Py_ssize_t a, int thread) noexcept nogil:
    cdef Gaps* job = <Gaps*>data
    cdef double square, least = INFINITY
    cdef Py_ssize_t d = job.d, b
    for b in range(a):
        exact.squared_distances(job.centers + a * d, job.centers + b * d, 1, d, &square)
        least = min(least, square)
    job.least[a] = least


cdef Status xie_beni(
    const Matrix* memberships, const Matrix* X, const double* centers, double m, double* index,
    Run* run,
) noexcept nogil:
    cdef Py_ssize_t k = memberships.d, c
    if X.n != memberships.n or k < 2 or not has_centers(X.metric) or not m >= 1:
        return BAD_ARGUMENT
    cdef Scratch scratch = new_scratch(run)
    cdef Matrix rows = X[0]
    cdef double* working = take_doubles(&scratch, k * X.d)
    cdef Gaps gaps = Gaps(working, X.d, take_doubles(&scratch, k))
    cdef Job job = new_job(memberships, False)
    cdef double gap = INFINITY
    cdef Sums all
    job.X, job.centers, job.m = &rows, working, m
    cdef Status status = admit_centers(&rows, centers, k, working, &scratch)
    if status == OK:
        status = parallel_for(run, gap_task, &gaps, k, (5 + X.d / 8.0) * k * k)
    if status == OK:
        status = sum_up(job, &all, run)
    if status == OK:
        for c in range(k):
            gap = min(gap, gaps.least[c])
        index[0] = all.objective / all.weight / gap if gap > 0 else INFINITY
    return release(&scratch, status)
