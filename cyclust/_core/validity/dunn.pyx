"""The index of Dunn (1974): the least distance between clusters over the greatest within one.

One sweep serves every labelling. Extremes do not depend on the order in which they are met, so
each thread keeps its own. Cost: O(n^2 d).
"""

from libc.math cimport INFINITY, NAN

from cyclust._core.kernels.reductions cimport DOUBLE_LANES, ReductionKernels, StripLabels
from cyclust._core.rows.packing cimport Packed
from cyclust._core.rows.pairs cimport open_pairs
from cyclust._core.rows.sweeps cimport Strip, sweep_pairs
from cyclust._core.runtime.cpu cimport F64, load_kernels
from cyclust._core.runtime.memory cimport Scratch, new_scratch, release, take_doubles
from cyclust._core.runtime.sizes cimport round_up
from cyclust._core.runtime.status cimport BAD_ARGUMENT, NO_MEMORY, OK
from cyclust._core.validity.labellings cimport check_labellings, run_ends, sort_by_labels

cdef const ReductionKernels* kernels = <const ReductionKernels*>load_kernels("reductions", F64)

cdef struct Extremes:
    Py_ssize_t depth, stride
    double* labels          # by labelling, then position
    const char* ends
    double* gaps            # by thread, then labelling, then lane
    double* spans


cdef void visit(void* data, const Strip* strip, int thread) noexcept nogil:
    cdef Extremes* job = <Extremes*>data
    cdef Py_ssize_t mine = thread * job.depth * DOUBLE_LANES
    cdef StripLabels labels = StripLabels(
        job.labels + strip.tile_first, job.labels + strip.others_first,
        job.ends + strip.others_first, job.stride, job.depth,
    )
    kernels.extremes(strip.distances, strip.others_count, labels, job.gaps + mine, job.spans + mine)


cdef Status open_extremes(
    Extremes* job, const Packed* rows, Labellings all, Scratch* keep
) noexcept nogil:
    cdef Py_ssize_t n = rows.n, stride = round_up(n, rows.kernels.tile_rows), level, i
    cdef Py_ssize_t lanes = keep.run.n_threads * all.count * DOUBLE_LANES
    job[0] = Extremes(
        all.count, stride, take_doubles(keep, all.count * stride),
        run_ends(all, rows.order, n, keep), take_doubles(keep, lanes), take_doubles(keep, lanes),
    )
    if keep.failed:
        return NO_MEMORY
    for level in range(all.count):
        for i in range(stride):
            job.labels[level * stride + i] = all.labels[level * n + rows.order[i]] if i < n else NAN
    for i in range(lanes):
        job.gaps[i], job.spans[i] = INFINITY, 0
    return OK


cdef double index_of(const Extremes* job, Py_ssize_t level, int n_threads) noexcept nogil:
    cdef double gap = INFINITY, span = 0
    cdef Py_ssize_t thread, first, i
    for thread in range(n_threads):
        first = (thread * job.depth + level) * DOUBLE_LANES
        for i in range(first, first + DOUBLE_LANES):
            gap, span = min(gap, job.gaps[i]), max(span, job.spans[i])
    if gap == INFINITY:
        return NAN
    return gap / span if gap else 0


cdef Status dunn(const Matrix* X, Labellings labellings, double* indices, Run* run) noexcept nogil:
    if check_labellings(labellings, X.n) != OK:
        return BAD_ARGUMENT
    cdef Scratch scratch = new_scratch(run)
    cdef Packed rows
    cdef Extremes job
    cdef Py_ssize_t level
    cdef const Py_ssize_t* order = sort_by_labels(labellings, X.n, &scratch)
    cdef Status status = open_pairs(&rows, X, order, X.n, &scratch) if order else NO_MEMORY
    if status == OK:
        status = open_extremes(&job, &rows, labellings, &scratch)
    if status == OK:
        status = sweep_pairs(&rows, visit, &job, run)
    for level in range(labellings.count if status == OK else 0):
        indices[level] = index_of(&job, level, run.n_threads)
    return release(&scratch, status)
