"""The top-down loop that the divisive methods share.

A cluster is a run of positions, so a scan from left to right finds the unsplit ones and nothing
recurses. Large clusters are split one at a time by all threads, and then the small ones side by
side. A split depends on its cluster alone, so the schedule does not show in the result.
"""

from cyclust._core.hierarchy.dendrogram cimport CHILDREN_FIRST, stopped_at, write_linkage
from cyclust._core.runtime.memory cimport new_scratch, release, take, take_indices
from cyclust._core.runtime.sizes cimport clamp
from cyclust._core.runtime.status cimport OK, STOPPED
from cyclust._core.runtime.threads cimport parallel_for, serial_run

cdef enum:
    CYCLES_PER_ROW = 500
    TEAM_GAIN = 4           # about the most that threads can speed up one small split

cdef struct Job:
    Division* division
    Divide divide
    void* method
    Run* run
    Py_ssize_t* starts      # the first position of each small cluster, and then n
    Status* outcomes        # one per thread


cdef Division new_division(Py_ssize_t n, Scratch* keep) noexcept nogil:
    cdef Division division = Division(
        n, take_indices(keep, n), <Cluster*>take(keep, n, sizeof(Cluster)),
        <Merge*>take(keep, n, sizeof(Merge)),
    )
    cdef Py_ssize_t row
    if not keep.failed:
        for row in range(n):
            division.order[row] = row
        division.clusters[0] = Cluster(0, n, n - 2)
    return division


cdef inline Status shrink(Job* job, Py_ssize_t first, Py_ssize_t limit, Run* run) noexcept nogil:
    """Split the cluster at `first` until it has at most `limit` rows."""
    cdef Status status = OK
    while status == OK and job.division.clusters[first].count > limit:
        status = job.divide(job.method, job.division.clusters[first], run)
    return status


cdef void finish_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    cdef Job* job = <Job*>data
    cdef Run run = serial_run(job.run)
    cdef Py_ssize_t position
    cdef Status status = job.outcomes[thread]
    for position in range(job.starts[index], job.starts[index + 1]):
        if status == OK:
            status = shrink(job, position, 1, &run)
    job.outcomes[thread] = status
    if thread == 0:
        job.run.done = (job.division.n + job.starts[index + 1]) // 2


cdef Status divide_all(
    Division* division, Divide divide, void* method, Py_ssize_t grain, Run* run
) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef Py_ssize_t n = division.n, position = 0, tasks = 0, thread
    cdef Job job = Job(
        division, divide, method, run, take_indices(&scratch, n + 1),
        <Status*>take(&scratch, run.n_threads, sizeof(Status)),
    )
    cdef Status status = OK
    cdef Run team = serial_run(run)     # all the threads, but not the progress
    if scratch.failed:
        return release(&scratch, OK)
    team.n_threads = run.n_threads
    grain = clamp(n // (4 * min(run.n_threads, <int>TEAM_GAIN)), 1, grain)
    run.done, run.total = 0, n
    while status == OK and position < n:
        status = shrink(&job, position, grain, &team)
        if tasks == 0 or position - job.starts[tasks - 1] >= grain // run.n_threads:
            job.starts[tasks] = position
            tasks += 1
        position += division.clusters[position].count
        run.done = position // 2
    job.starts[tasks] = n
    for thread in range(run.n_threads):
        job.outcomes[thread] = OK
    if status == OK:
        status = parallel_for(run, finish_task, &job, tasks, <double>CYCLES_PER_ROW * n)
    for thread in range(run.n_threads):
        if status == OK:
            status = job.outcomes[thread]
    return release(&scratch, status)


cdef Status write_division(Division* division, double* linkage, Run* run) noexcept nogil:
    cdef Py_ssize_t n = division.n, i, left, right
    cdef Py_ssize_t* lowest = division.order    # now the lowest row under each line
    cdef double* line
    cdef Status status = write_linkage(division.merges, n, CHILDREN_FIRST, linkage, run)
    if status != OK:
        return status
    for i in range(n - 1):
        if stopped_at(run, i):
            return STOPPED
        line = linkage + 4 * i
        left = <Py_ssize_t>line[0] if line[0] < n else lowest[<Py_ssize_t>line[0] - n]
        right = <Py_ssize_t>line[1] if line[1] < n else lowest[<Py_ssize_t>line[1] - n]
        lowest[i] = min(left, right)
        if right < left:
            line[0], line[1] = line[1], line[0]
    return OK
