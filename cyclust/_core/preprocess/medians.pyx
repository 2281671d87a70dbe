"""The median of each line, by selection in a copy. Cost: O(n d)."""

from libc.math cimport INFINITY, fabs, isnan

from cyclust._core.kernels.lines cimport cell_of
from cyclust._core.runtime.memory cimport Scratch, new_scratch, release, take_doubles
from cyclust._core.runtime.selection cimport select
from cyclust._core.runtime.sizes cimport ceil_div, round_up
from cyclust._core.runtime.status cimport INFINITE_CELL, NO_MEMORY, OK
from cyclust._core.runtime.threads cimport parallel_for

cdef enum:
    TASK_CELLS = 1 << 15

cdef struct Job:
    const Lines* X
    double* medians
    Py_ssize_t step, room
    double* copies          # by thread, or by task if those are fewer
    bint by_task, infinite


cdef double median_of(double* values, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t half = count // 2, i
    select(values, count, half)
    cdef double upper = values[half], lower = upper if count % 2 else values[0]
    for i in range(0 if count % 2 else half):
        lower = max(lower, values[i])
    return (lower + upper) / 2 if fabs(lower + upper) < INFINITY else lower / 2 + upper / 2


cdef void median_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    cdef Job* job = <Job*>data
    cdef Lines X = job.X[0]
    cdef double* copy = job.copies + (index if job.by_task else thread) * job.room
    cdef Py_ssize_t line, place, count
    cdef double x
    for line in range(index * job.step, min((index + 1) * job.step, X.count)):
        count = 0
        for place in range(X.length):
            x = copy[count] = cell_of(&X, line, place)
            count += not isnan(x)
            if fabs(x) == INFINITY:
                job.infinite = True
        job.medians[line] = median_of(copy, count) if count else 0


cdef Status find_medians(const Lines* X, double* medians, Run* run) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef Py_ssize_t step = ceil_div(TASK_CELLS, X.length), room = round_up(X.length, 16)
    cdef Py_ssize_t tasks = ceil_div(X.count, step)
    cdef double* copies = take_doubles(&scratch, min(tasks, <Py_ssize_t>run.n_threads) * room)
    cdef Job job = Job(X, medians, step, room, copies, tasks < run.n_threads, False)
    cdef Status status = NO_MEMORY if scratch.failed else parallel_for(
        run, median_task, &job, tasks, 15.0 * X.count * X.length
    )
    return release(&scratch, INFINITE_CELL if status == OK and job.infinite else status)
