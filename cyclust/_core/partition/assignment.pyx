"""The pass of k-means and batch maps: label the rows, then sum them by label."""

from libc.string cimport memcpy

from cyclust._core.partition.search cimport aim_search, find_nearest, label_chunk, new_search
from cyclust._core.rows.packing cimport keep_packed, new_packed
from cyclust._core.rows.reading cimport copy_row
from cyclust._core.rows.survey cimport admit_centers
from cyclust._core.rows.tally cimport (
    Labeller, label_and_tally, merge_errors, new_tally, tally_errors, tally_sums,
)
from cyclust._core.runtime.cpu cimport F32
from cyclust._core.runtime.memory cimport new_scratch, release, take_doubles, take_labels
from cyclust._core.runtime.sizes cimport round_up
from cyclust._core.runtime.status cimport NO_MEMORY, OK

cdef enum:
    STEP_CELLS = 3072       # labelled and then summed, within the fastest cache


cdef Status open_assignment(
    Assignment* state, const Matrix* X, Py_ssize_t capacity, Keeping keeping, int32_t* labels,
    Scratch* keep,
) noexcept nogil:
    cdef bint remember = keeping != KEEP_NOTHING
    state.packed = new_packed(X, F32, NULL, X.n)
    cdef Status status = keep_packed(&state.packed, keep) if remember else OK
    state.search = new_search(&state.packed, capacity, remember, labels, keep)
    state.tally = new_tally(X, capacity, keeping == KEEP_SUMS, keep)
    return NO_MEMORY if keep.failed else status


cdef Status in_steps(
    Assignment* state, const double* centers, Py_ssize_t k, int request, Statistics statistics
) noexcept nogil:
    cdef const int32_t* labels = state.search.labels
    cdef Status status = find_nearest(&state.search, centers, k)
    if status == OK and request & RECORDS and request & ERRORS and not state.tally.counted:
        return label_and_tally(
            &state.tally, Labeller(NULL, NULL, 0), labels, centers, k, statistics.records,
            statistics.errors,
        )
    if status == OK and request & RECORDS:
        status = tally_sums(&state.tally, labels, k, request & FRESH, statistics.records)
    if status == OK and request & ERRORS:
        status = tally_errors(&state.tally, labels, centers, k, statistics.errors, NULL)
    return status


cdef Status in_one_read(
    Assignment* state, const double* centers, Py_ssize_t k, int request, Statistics statistics
) noexcept nogil:
    cdef Py_ssize_t tile = state.packed.kernels.tile_rows
    cdef Py_ssize_t step = round_up(STEP_CELLS // state.packed.X.d + 1, tile)
    aim_search(&state.search, centers, k)
    return label_and_tally(
        &state.tally, Labeller(label_chunk, &state.search, min(step, state.search.chunk)),
        state.search.labels, centers, k, statistics.records if request & RECORDS else NULL,
        statistics.errors if request & ERRORS else NULL,
    )


cdef Status accumulate(
    void* data, const double* centers, Py_ssize_t k, int request, double* flat
) noexcept nogil:
    """Both ways give the same bits. One read needs slabs enough to keep the threads busy."""
    cdef Assignment* state = <Assignment*>data
    cdef const Matrix* X = state.packed.X
    cdef Statistics statistics = statistics_in(flat, X, k)
    cdef Py_ssize_t c, row
    cdef Status status
    if state.packed.kept.cells or state.tally.slabs < 2 * state.tally.run.n_threads - 1:
        status = in_steps(state, centers, k, request, statistics)
    else:
        status = in_one_read(state, centers, k, request, statistics)
    if request & RECORDS:
        statistics.drifted[0] = state.tally.drifted
    if status == OK and request & FAR_ROWS:
        for c in range(k):
            row = <Py_ssize_t>statistics.errors[c].farthest_row
            copy_row(X, row, statistics.far_rows + c * X.d)
    return status


cdef Source assignment_source(Assignment* state) noexcept nogil:
    return Source(accumulate, state, state.packed.X)


cdef Status pass_once(
    Pass step, const Matrix* X, const double* model, Py_ssize_t k, int request, double* statistics,
    int32_t* labels, Run* run,
) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef Assignment state
    cdef Status status = open_assignment(&state, X, k, KEEP_NOTHING, labels, &scratch)
    if status == OK:
        status = step(&state, model, k, request, statistics)
    return release(&scratch, status)


cdef Status assignment_pass(
    const Matrix* X, const double* centers, Py_ssize_t k, int request, double* statistics,
    int32_t* labels, Run* run,
) noexcept nogil:
    return pass_once(accumulate, X, centers, k, request, statistics, labels, run)


cdef Status measure_inertia(
    const Matrix* X, const double* centers, Py_ssize_t k, double* inertia, Run* run
) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef Matrix rows = X[0]
    cdef double* working = take_doubles(&scratch, k * X.d)
    cdef double* flat = take_doubles(&scratch, statistics_size(X, k))
    cdef int32_t* labels = take_labels(&scratch, X.n)
    cdef Status status = admit_centers(&rows, centers, k, working, &scratch)
    cdef double squares = 0
    cdef Py_ssize_t c
    if status == OK:
        status = assignment_pass(&rows, working, k, ERRORS, flat, labels, run)
    for c in range(k if status == OK else 0):
        squares += statistics_in(flat, X, k).errors[c].squares
    inertia[0] = squares / rows.scale / rows.scale
    return release(&scratch, status)


cdef void merge_statistics(
    const Matrix* frame, Py_ssize_t k, int request, double* into, const double* later, double offset
) noexcept nogil:
    cdef Statistics a = statistics_in(into, frame, k), b = statistics_in(later, frame, k)
    cdef Py_ssize_t d = frame.d, i
    if request & RECORDS:
        for i in range(k * record_size(frame)):
            a.records[i] += b.records[i]
    if request & ERRORS:
        for i in range(k):
            if request & FAR_ROWS and b.errors[i].farthest > a.errors[i].farthest:
                memcpy(a.far_rows + i * d, b.far_rows + i * d, d * sizeof(double))
            merge_errors(a.errors + i, b.errors + i, offset)
