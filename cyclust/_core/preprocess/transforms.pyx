"""Apply a formula to each cell, with the terms of its line. Cost: O(n d)."""

from libc.math cimport INFINITY

from cyclust._core.kernels.lines cimport LineKernels
from cyclust._core.runtime.cpu cimport F64, load_kernels
from cyclust._core.runtime.memory cimport Scratch, new_scratch, release, take
from cyclust._core.runtime.sizes cimport ceil_div, clamp
from cyclust._core.runtime.status cimport NO_MEMORY, OK
from cyclust._core.runtime.threads cimport parallel_for

cdef enum:
    LEAST_CELLS = 1 << 14
    MOST_CELLS = 1 << 20    # so that threads seldom fault in the same huge page

cdef const LineKernels* kernels = <const LineKernels*>load_kernels("lines", F64)

cdef struct Job:
    const Lines* X
    Formula formula
    void* out
    Py_ssize_t step
    Range* ranges           # by task


cdef void transform_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    cdef Job* job = <Job*>data
    cdef Py_ssize_t stop = min((index + 1) * job.step, job.X.count * job.X.length)
    job.ranges[index] = kernels.transform(job.X, &job.formula, index * job.step, stop, job.out)


cdef Status transform_lines(
    const Lines* X, Formula formula, void* out, Range* seen, Run* run
) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef Py_ssize_t size = X.count * X.length, index
    cdef Py_ssize_t step = clamp(ceil_div(size, 4 * run.n_threads), LEAST_CELLS, MOST_CELLS)
    cdef Py_ssize_t tasks = ceil_div(size, step)
    cdef Job job = Job(X, formula, out, step, <Range*>take(&scratch, tasks, sizeof(Range)))
    cdef Status status = NO_MEMORY if scratch.failed else parallel_for(
        run, transform_task, &job, tasks, size
    )
    seen[0] = Range(INFINITY, -INFINITY)
    for index in range(tasks if status == OK else 0):
        seen.low = min(seen.low, job.ranges[index].low)
        seen.high = max(seen.high, job.ranges[index].high)
    return release(&scratch, status)
