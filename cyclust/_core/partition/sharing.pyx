"""The pass of fuzzy c-means: share each row among the clusters, and sum the shares.

Memberships exist for one block of rows at a time. Float32 cells are summed in float32 within a
block and in float64 across blocks. Cost: O(n k d).
"""

from libc.math cimport INFINITY

from cyclust._core.kernels.memberships cimport FuzzyRows
from cyclust._core.kernels.records cimport record_size
from cyclust._core.partition.assignment cimport assignment_pass, statistics_in
from cyclust._core.partition.slabs cimport Block, kept_apart, new_slabs, sum_slabs
from cyclust._core.rows.packing cimport keep_packed, new_packed
from cyclust._core.rows.reading cimport slow_to_read
from cyclust._core.rows.survey cimport admit_centers
from cyclust._core.runtime.cpu cimport F32, F64, load_kernels
from cyclust._core.runtime.memory cimport new_scratch, release, take, take_doubles
from cyclust._core.runtime.sizes cimport clamp, round_up
from cyclust._core.runtime.status cimport BAD_ARGUMENT, NO_MEMORY, OK

cdef const MembershipKernels* narrow = <const MembershipKernels*>load_kernels("memberships", F32)
cdef const MembershipKernels* wide = <const MembershipKernels*>load_kernels("memberships", F64)

cdef enum:
    LEAST_BLOCK_PANELS = 24         # narrow rows gain more from the cache than from long sums
    MOST_BLOCK_PANELS = 64
    MOST_BLOCK_SHARES = 1 << 16
    MOST_BLOCK_PRODUCTS = 1 << 26
    MOST_WIDE_CELLS = 1 << 23       # a larger float64 copy is not worth its memory

cdef struct Job:
    Sharing* state
    uint64_t seed
    char* out


cdef bint weights_fit_float32(const Matrix* X) noexcept nogil:
    cdef Py_ssize_t i
    cdef bint fit = True
    for i in range(X.n if X.weights else 0):
        fit &= X.weights[i] == 0 or 1e-9 < X.weights[i] < 1e6
    return fit


cdef Status open_sharing(
    Sharing* state, const Matrix* X, Py_ssize_t k, bint precise, bint remember, int32_t* labels,
    Scratch* keep,
) noexcept nogil:
    cdef bint single = in_float32(X) and not precise and weights_fit_float32(X)
    cdef Status status = OK
    state.packed = new_packed(X, F32 if single else F64, NULL, X.n)
    state.kernels, state.labels = narrow if single else wide, labels
    cdef bint worth_keeping = slow_to_read(X) or X.n * (X.d - 2) <= MOST_WIDE_CELLS
    if remember and (single or (worth_keeping and not in_float32(X))):
        status = keep_packed(&state.packed, keep)
    cdef Py_ssize_t size = state.packed.kernels.cell_bytes, padded = round_up(k, 4)
    cdef Py_ssize_t block_rows = min(
        clamp(4 * X.d, LEAST_BLOCK_PANELS, MOST_BLOCK_PANELS) * state.packed.kernels.lanes,
        MOST_BLOCK_SHARES // k, MOST_BLOCK_PRODUCTS // (k * X.d),
    )
    state.slabs = new_slabs(&state.packed, block_rows, k * record_size(X), keep)
    state.model = Fuzzifier(
        take(keep, k * X.d, size), take(keep, padded, size), k, X.d, record_size(X), X.incomplete, 2
    )
    state.room_bytes = kept_apart(state.slabs.block_rows * padded * size)
    state.rooms = <char*>take(keep, keep.run.n_threads, state.room_bytes)
    return NO_MEMORY if keep.failed else status


cdef inline FuzzyRows rows_of(const Sharing* state, const Block* block) noexcept nogil:
    return FuzzyRows(
        block.panels, block.weights, state.rooms + block.thread * state.room_bytes, block.count
    )


cdef void add_block(void* data, const Block* block, double* records) noexcept nogil:
    cdef Sharing* state = <Sharing*>data
    state.kernels.add_rows(&state.model, rows_of(state, block), records)


cdef void draw_block(void* data, const Block* block, double* records) noexcept nogil:
    cdef Job* job = <Job*>data
    job.state.kernels.add_rows_at_random(
        &job.state.model, rows_of(job.state, block), job.seed + block.first, records
    )


cdef void write_block(void* data, const Block* block, double* objective) noexcept nogil:
    cdef Job* job = <Job*>data
    cdef Sharing* state = job.state
    cdef bint single = in_float32(state.packed.X)
    objective[0] += state.kernels.write(
        &state.model, rows_of(state, block),
        job.out + block.first * state.model.k * (4 if single else 8), single,
    )


cdef inline double row_cycles(const Sharing* state) noexcept nogil:
    return (state.model.k + 2.0) * (state.model.d + 20) / state.packed.kernels.lanes


cdef void aim(Sharing* state, const double* model) noexcept nogil:
    state.model.m = model[state.model.k * state.model.d]
    state.kernels.aim(&state.model, model, state.packed.origin)


cdef Status accumulate(
    void* data, const double* model, Py_ssize_t k, int request, double* statistics
) noexcept nogil:
    cdef Sharing* state = <Sharing*>data
    cdef const Matrix* X = state.packed.X
    if not request & FUZZY or (request & PRECISE and state.kernels != wide):
        return sharing_pass(X, model, k, request, statistics, state.labels, state.slabs.run)
    aim(state, model)
    return sum_slabs(
        &state.slabs, add_block, state, row_cycles(state), statistics_in(statistics, X, k).records
    )


cdef Source sharing_source(Sharing* state) noexcept nogil:
    return Source(accumulate, state, state.packed.X)


cdef Status sharing_pass(
    const Matrix* X, const double* model, Py_ssize_t k, int request, double* statistics,
    int32_t* labels, Run* run,
) noexcept nogil:
    if not request & FUZZY:
        return assignment_pass(X, model, k, request, statistics, labels, run)
    cdef Scratch scratch = new_scratch(run)
    cdef Sharing state
    cdef Status status = open_sharing(&state, X, k, request & PRECISE, False, NULL, &scratch)
    if status == OK:
        status = accumulate(&state, model, k, request, statistics)
    return release(&scratch, status)


cdef Status random_records(Sharing* state, double m, uint64_t seed, double* records) noexcept nogil:
    cdef Job job = Job(state, seed, NULL)
    state.model.m = m
    return sum_slabs(&state.slabs, draw_block, &job, row_cycles(state), records)


cdef Status write_memberships(
    Sharing* state, const double* model, void* memberships, double* objective
) noexcept nogil:
    cdef Scratch scratch = new_scratch(state.slabs.run)
    cdef Sharing precise
    cdef Status status = OK
    if state.kernels != wide:
        status = open_sharing(&precise, state.packed.X, state.model.k, True, False, NULL, &scratch)
        state = &precise
    cdef Job job = Job(state, 0, <char*>memberships)
    cdef Slabs slabs = state.slabs
    slabs.size = 1
    if status == OK:
        aim(state, model)
        status = sum_slabs(&slabs, write_block, &job, row_cycles(state), objective)
    return release(&scratch, status)


cdef Status fuzzy_memberships(
    const Matrix* X, const double* centers, Py_ssize_t k, double m, void* memberships,
    double* objective, Run* run,
) noexcept nogil:
    if k < 1 or not 1 < m < INFINITY:
        return BAD_ARGUMENT
    cdef Scratch scratch = new_scratch(run)
    cdef Matrix rows = X[0]
    cdef Sharing state
    cdef double* model = take_doubles(&scratch, k * X.d + 1)
    cdef Status status = admit_centers(&rows, centers, k, model, &scratch)
    if status == OK:
        status = open_sharing(&state, &rows, k, True, False, NULL, &scratch)
    if status == OK:
        model[k * X.d] = m
        status = write_memberships(&state, model, memberships, objective)
        objective[0] = objective[0] / rows.scale / rows.scale
    return release(&scratch, status)


cdef void measure_block(void* data, const Block* block, double* sums) noexcept nogil:
    cdef Job* job = <Job*>data
    cdef Sharing* state = job.state
    state.kernels.write_distances(
        &state.model, rows_of(state, block), 1 / state.packed.X.scale,
        <double*>job.out + block.first * state.model.k,
    )


cdef Status center_distances(
    const Matrix* X, const double* centers, Py_ssize_t k, double* distances, Run* run
) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef Matrix rows = X[0]
    cdef Sharing state
    cdef Job job = Job(&state, 0, <char*>distances)
    cdef double* working = take_doubles(&scratch, k * X.d)
    cdef Status status = admit_centers(&rows, centers, k, working, &scratch)
    if status == OK:
        status = open_sharing(&state, &rows, k, True, False, NULL, &scratch)
    if status == OK:
        state.slabs.size = 0
        state.kernels.aim(&state.model, working, rows.origin)
        status = sum_slabs(&state.slabs, measure_block, &job, row_cycles(&state), NULL)
    return release(&scratch, status)
