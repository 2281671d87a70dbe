"""The mean and variance of each line, from one pass that sums its gaps from its first cell.

A line is summed again with care if its squares may have left the range, or if that cell lies so far
out that the variance would lose digits. Sums of whole numbers are exact, so their ties are kept.
Long lines are cut into slabs that follow from the shape alone. Cost: O(n d).
"""

from libc.math cimport INFINITY, fabs, frexp, isnan, ldexp

from cyclust._core.kernels.lines cimport (
    GAPS, GROUP_LINES, MAGNITUDES, N_SUMS, OBSERVED, SQUARES, Group, LineKernels, cell_of,
)
from cyclust._core.runtime.cpu cimport F64, load_kernels
from cyclust._core.runtime.memory cimport Scratch, new_scratch, release, take
from cyclust._core.runtime.sizes cimport ceil_div, clamp
from cyclust._core.runtime.status cimport INFINITE_CELL, NO_MEMORY, OK
from cyclust._core.runtime.threads cimport parallel_for

cdef enum:
    TASK_CELLS = 1 << 16
    MOST_SLABS = 256
    FARTHEST_PIVOT = 16     # its squared distance from the mean, in variances

cdef const LineKernels* kernels = <const LineKernels*>load_kernels("lines", F64)

cdef struct Job:
    const Lines* X
    Moments out
    Py_ssize_t group_lines, slabs
    Group* parts            # by group, then slab; unused with one slab
    bint infinite


cdef inline double first_observed(const Lines* X, Py_ssize_t line) noexcept nogil:
    cdef Py_ssize_t place
    for place in range(X.length):
        if not isnan(cell_of(X, line, place)):
            return cell_of(X, line, place)
    return 0


cdef inline void record(
    Moments out, Py_ssize_t line, double scale, double pivot, double gaps, double squares
) noexcept nogil:
    cdef double count = max(out.counts[line], 1.0)
    out.scales[line], out.pivots[line], out.offsets[line] = scale, pivot, gaps / count
    out.squares[line] = (count * squares - gaps * gaps) / count


cdef void sum_with_care(Job* job, Py_ssize_t line) noexcept nogil:
    """Near a size of 1, and about the cell nearest the mean. NaN fails every comparison."""
    cdef const Lines* X = job.X
    cdef double x, peak = 0, mean = 0, pivot = INFINITY, gaps = 0, squares = 0
    cdef Py_ssize_t place
    cdef int exponent
    for place in range(X.length):
        x = fabs(cell_of(X, line, place))
        peak = x if x > peak else peak
    if peak == INFINITY:
        job.infinite = True
        return
    frexp(peak, &exponent)
    cdef double scale = ldexp(1, clamp(-exponent, -1000, 1000))
    for place in range(X.length):
        x = cell_of(X, line, place) * scale
        mean += 0 if isnan(x) else x
    mean /= job.out.counts[line]
    for place in range(X.length):
        x = cell_of(X, line, place) * scale
        pivot = x if fabs(x - mean) < fabs(pivot - mean) else pivot
    for place in range(X.length):
        x = cell_of(X, line, place) * scale - pivot
        if not isnan(x):
            gaps += x
            squares += x * x
    record(job.out, line, scale, pivot, gaps, squares)


cdef void finish(Job* job, const Group* group) noexcept nogil:
    cdef Moments out = job.out
    cdef Py_ssize_t i, line
    cdef double gaps, size
    for i in range(group.count):
        line, gaps, size = group.first + i, group.sums[<int>GAPS][i], group.sums[<int>MAGNITUDES][i]
        out.counts[line] = group.sums[<int>OBSERVED][i]
        record(out, line, 1, group.pivots[i], gaps, group.sums[<int>SQUARES][i])
        if size != 0 and not (
            1e-100 < size < 1e100 and gaps * out.offsets[line] <= FARTHEST_PIVOT * out.squares[line]
        ):
            sum_with_care(job, line)


cdef void sum_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    cdef Job* job = <Job*>data
    cdef Py_ssize_t slab = index % job.slabs, length = job.X.length, i
    cdef Group whole
    cdef Group* group = &whole if job.slabs == 1 else job.parts + index
    group.first = index // job.slabs * job.group_lines
    group.count = min(job.group_lines, job.X.count - group.first)
    for i in range(group.count):
        group.pivots[i] = first_observed(job.X, group.first + i)
    kernels.sum_gaps(job.X, slab * length // job.slabs, (slab + 1) * length // job.slabs, group)
    if job.slabs == 1:
        finish(job, group)


cdef void merge_task(void* data, Py_ssize_t index, int thread) noexcept nogil:
    cdef Job* job = <Job*>data
    cdef Group* parts = job.parts + index * job.slabs
    cdef Py_ssize_t slab, s, i
    for slab in range(1, job.slabs):
        for s in range(N_SUMS):
            for i in range(parts.count):
                parts.sums[s][i] += parts[slab].sums[s][i]
    finish(job, parts)


cdef Status find_moments(const Lines* X, Moments out, Run* run) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef Py_ssize_t lines = clamp(X.count if X.across else TASK_CELLS // X.length, 1, GROUP_LINES)
    cdef Py_ssize_t groups = ceil_div(X.count, lines)
    cdef Py_ssize_t slabs = clamp(X.length * lines // TASK_CELLS, 1, MOST_SLABS)
    cdef Job job = Job(X, out, lines, slabs, NULL, False)
    if slabs > 1:
        job.parts = <Group*>take(&scratch, groups * slabs, sizeof(Group))
    cdef Status status = NO_MEMORY if scratch.failed else parallel_for(
        run, sum_task, &job, groups * slabs, X.count * (20 + 0.6 * X.length)
    )
    if status == OK and slabs > 1:
        status = parallel_for(run, merge_task, &job, groups, 4.0 * X.count * slabs)
    return release(&scratch, INFINITE_CELL if status == OK and job.infinite else status)
