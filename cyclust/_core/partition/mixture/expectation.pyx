"""The pass of EM: score a block of rows, turn the scores into memberships, and sum the moments.

Memberships live no longer than their block, and all but narrow rows are packed as they are read.
Rows whose missing cells depend on the others are listed on a slate, and filled in one by one.
"""

from libc.math cimport isnan
from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memset

from cyclust._core.kernels.conditionals cimport (
    BATCH_ROWS, UNPOLLED_COLUMNS, ConditionalKernels, coupled, group_size, system_size,
)
from cyclust._core.kernels.deviations cimport (
    INCOMPLETE, PRODUCTS, SQUARES, DeviationKernels, Moments, Summing, aligns_rows, moments_of,
)
from cyclust._core.kernels.gaussians cimport MOST_ROWS, NARROW, GaussianKernels
from cyclust._core.linalg.vectors cimport add_multiple, set_zero
from cyclust._core.partition.slabs cimport Block, new_slabs, sum_slabs
from cyclust._core.rows.packing cimport keep_packed, new_packed
from cyclust._core.rows.reading cimport FEW_CELLS, exact, keep_working
from cyclust._core.runtime.cpu cimport F64, load_kernels
from cyclust._core.runtime.matrix cimport row_range
from cyclust._core.runtime.memory cimport (
    new_scratch, release, take, take_doubles, take_labels, take_zeros,
)
from cyclust._core.runtime.sizes cimport clamp, round_up
from cyclust._core.runtime.status cimport NO_MEMORY, OK
from cyclust._core.runtime.threads cimport parallel_for, stopped

cdef const GaussianKernels* tiles = <const GaussianKernels*>load_kernels("gaussians", F64)
cdef const DeviationKernels* moments = <const DeviationKernels*>load_kernels("deviations", F64)
cdef const ConditionalKernels* gaps = <const ConditionalKernels*>load_kernels("conditionals", F64)

cdef enum:
    FETCHED_BYTES = 1 << 17
    KEPT_CELLS = 1 << 22


cdef inline Py_ssize_t block_rows(Py_ssize_t k, Py_ssize_t d, bint oriented) noexcept nogil:
    """Few enough to stay in cache, and enough to repay adding to the moments."""
    return clamp(4096 // (d + k), 128 if oriented and d < 1024 else 64, MOST_ROWS)


cdef Sheet new_sheet(
    Py_ssize_t rows, Py_ssize_t k, Py_ssize_t d, bint oriented, Scratch* keep
) noexcept nogil:
    cdef Sheet sheet
    sheet.panels, sheet.weights, sheet.count, sheet.stride = NULL, NULL, 0, 0
    sheet.upcoming, sheet.upcoming_bytes = NULL, 0
    sheet.scores = take_doubles(keep, k * rows)
    sheet.factors = take_doubles(keep, rows)
    sheet.log_densities = take_doubles(keep, rows)
    sheet.shares = take_doubles(keep, rows)
    sheet.labels = <int32_t*>take_zeros(keep, rows, sizeof(int32_t))
    sheet.listed = <uint8_t*>take(keep, rows + PADDING, 1)
    sheet.rows = take_doubles(keep, rows * padded(d) * aligns_rows(k, d))
    sheet.deviations = <double*>take_zeros(keep, rows * padded(d) * oriented, sizeof(double))
    return sheet


cdef Slate new_slate(
    const double* groups, Py_ssize_t rows, Py_ssize_t d, bint oriented, Scratch* keep
) noexcept nogil:
    cdef Py_ssize_t vector = gaps.lanes * sizeof(double)
    return Slate(
        keep.run, groups, NULL, take_labels(keep, rows), 0, take_labels(keep, rows + 1),
        take_labels(keep, rows * d), <double*>take_zeros(keep, gaps.lanes * padded(d), vector),
        <double*>take(keep, system_size(d), vector),
        <double*>take(keep, group_size(d, oriented), vector),
        <double*>take_zeros(keep, BATCH_ROWS * padded(d) * oriented, vector),
    )


cdef void open_expectation(
    Expectation* state, const Matrix* X, Py_ssize_t k, bint oriented, Py_ssize_t n_empty,
    Scratch* keep,
) noexcept nogil:
    cdef Py_ssize_t d = X.d, rows = block_rows(k, d, oriented)
    cdef Desk* desk
    cdef int thread
    memset(state, 0, sizeof(Expectation))
    state.rows = X[0]
    state.packed = new_packed(&state.rows, F64, NULL, X.n)
    state.packed.origin = <double*>take_zeros(keep, d, sizeof(double))
    state.slabs = new_slabs(&state.packed, rows, statistics_size(k, d, oriented), keep)
    state.desks = <Desk*>take(keep, keep.run.n_threads, sizeof(Desk))
    if X.incomplete and coupled(oriented, n_empty):
        state.groups = take_doubles(keep, round_up(k, gaps.lanes) * group_size(d, oriented))
    elif X.incomplete:
        state.absences = take_doubles(keep, k * padded(d))
    if not state.desks:
        return
    rows = state.slabs.block_rows
    for thread in range(keep.run.n_threads):
        desk = &state.desks[thread]
        desk.sheet = new_sheet(rows, k, d, oriented, keep)
        desk.buffer = take_doubles(keep, rows * d)
        if state.groups:
            desk.slate = new_slate(state.groups, rows, d, oriented, keep)


cdef Status keep_rows(Expectation* state, Scratch* keep) noexcept nogil:
    cdef Matrix* X = &state.rows
    cdef Status status = keep_working(X, FEW_CELLS, keep) if X.d > NARROW else OK
    if status == OK and (X.n * X.d <= KEPT_CELLS or (X.d <= NARROW and not X.single)):
        return keep_packed(&state.packed, keep)
    return status


cdef void interleave_task(void* data, Py_ssize_t c, int thread) noexcept nogil:
    """Lay out one lane of the groups. The precision is root' root."""
    cdef Expectation* state = <Expectation*>data
    cdef const Gaussians* model = &state.model
    cdef Py_ssize_t d = model.d, lanes = gaps.lanes, source = min(c, model.k - 1), i, j
    cdef double* out = state.groups + (c - c % lanes) * group_size(d, model.oriented) + c % lanes
    cdef double* precision = out + (1 + d) * lanes
    cdef double* line = state.desks[thread].buffer
    cdef const double* root = model.roots + source * root_size(d, model.oriented)
    out[0] = model.constants[source]
    for i in range(d):
        out[(1 + i) * lanes] = model.means[source * padded(d) + i]
        if not model.oriented:
            precision[i * lanes] = root[i] * root[i]
            continue
        if i > UNPOLLED_COLUMNS and stopped(state.slabs.run):
            return
        set_zero(line, i + 1)
        line[i] = c >= model.k
        for j in range(i, d if c < model.k else i):
            add_multiple(line, root[j * d + i], root + j * d, i + 1)
        for j in range(i + 1):
            precision[(i * d + j) * lanes] = precision[(j * d + i) * lanes] = line[j]


cdef Py_ssize_t list_incomplete(
    const Expectation* state, Slate* slate, const double* rows, Py_ssize_t count
) noexcept nogil:
    """And count them. A few complete rows among them are not worth a tile of their own."""
    cdef Py_ssize_t d = state.model.d, i, found = 0
    cdef bint fills = state.request == EXPECTED or state.request == TOTALS
    for i in range(count):
        slate.listed[found] = i
        found += exact.scan(rows + i * d, d).incomplete
    if fills and state.model.oriented and (count - found) * 100 < count * min(d, 60):
        found = count
        for i in range(count):
            slate.listed[i] = i
    slate.rows, slate.count = rows, found
    if fills or not state.given:
        list_columns(&state.model, slate)
    return found


cdef void list_columns(const Gaussians* model, Slate* slate) noexcept nogil:
    cdef Py_ssize_t d = model.d, step = d + 1 if model.oriented else 1, t, j, found = 0
    cdef const double* row
    for t in range(slate.count):
        row, slate.starts[t] = slate.rows + slate.listed[t] * d, found
        for j in range(d):
            slate.columns[found] = j
            found += (isnan(row[j]) != 0) & (model.roots[j * step] != 0)
    slate.starts[slate.count] = found


cdef void add_absent(const Gaussians* model, double* records) noexcept nogil:
    """An independent missing cell is expected at the mean, with its column's variance."""
    cdef const double* root
    cdef Moments out
    cdef Py_ssize_t c, j
    for c in range(model.k):
        root, out = model.roots + c * padded(model.d), moments_of(records, c, model.d, False)
        for j in range(model.d):
            out.squares[j] += out.missing[j] / (root[j] * root[j]) if root[j] else 0.0


cdef void write_verdicts(
    Verdicts verdicts, Py_ssize_t k, const Sheet* sheet, Py_ssize_t first
) noexcept nogil:
    """The rows must be unweighted."""
    cdef Py_ssize_t i, c
    cdef double* out
    if verdicts.labels:
        memcpy(verdicts.labels + first, sheet.labels, sheet.count * sizeof(int32_t))
    if verdicts.log_densities:
        memcpy(verdicts.log_densities + first, sheet.log_densities, sheet.count * sizeof(double))
    if verdicts.memberships:
        for i in range(sheet.count):
            out = verdicts.memberships + (first + i) * k
            for c in range(k):
                out[c] = sheet.scores[c * sheet.stride + i] * sheet.factors[i]


cdef void weigh(
    const Expectation* state, Desk* desk, Py_ssize_t n_incomplete, double* totals
) noexcept nogil:
    """Set the memberships of a block."""
    cdef const Gaussians* model = &state.model
    cdef Sheet* sheet = &desk.sheet
    if n_incomplete < sheet.count:
        tiles.score(model, sheet)
    else:
        set_zero(sheet.scores, model.k * sheet.stride)
    if n_incomplete:
        gaps.score(model, &desk.slate, sheet)
    tiles.normalize(model.k, sheet, totals)
    if state.request == CENSUS or state.verdicts.labels:
        tiles.label(model.k, sheet)


cdef inline void look_ahead(const Matrix* X, const Block* block, Sheet* sheet) noexcept nogil:
    cdef Py_ssize_t size = block.count * X.d * (4 if X.single else 8)
    sheet.upcoming = row_range(X, block.first + block.count, 0).cells
    sheet.upcoming_bytes = size if X.row_stride == X.d and size <= FETCHED_BYTES else 0


cdef void add_moments(
    const Expectation* state, Desk* desk, const double* rows, Py_ssize_t n_incomplete,
    double* records,
) noexcept nogil:
    cdef const Gaussians* model = &state.model
    cdef Sheet* sheet = &desk.sheet
    cdef Summing summing = PRODUCTS if model.oriented and state.request != CENSUS else SQUARES
    cdef Py_ssize_t t
    if state.given or state.request == CENSUS:
        tiles.harden(model.k, sheet)
    if state.absences != NULL or (n_incomplete and state.request == CENSUS):
        moments.add_rows(model, sheet, rows, INCOMPLETE, records)
        return
    if n_incomplete and state.request == EXPECTED:
        gaps.add(model, &desk.slate, sheet, records)
    for t in range(n_incomplete):
        sheet.factors[desk.slate.listed[t]] = 0
    if model.d <= NARROW and not n_incomplete:
        moments.add_panels(model, sheet, summing == PRODUCTS, records)
    elif n_incomplete < sheet.count:
        moments.add_rows(model, sheet, rows, summing, records)


cdef void add_block(void* data, const Block* block, double* sums) noexcept nogil:
    cdef const Expectation* state = <Expectation*>data
    cdef const Matrix* X = state.packed.X
    cdef Desk* desk = &state.desks[block.thread]
    cdef Sheet* sheet = &desk.sheet
    cdef const double* rows = NULL
    cdef Py_ssize_t n_incomplete = 0
    sheet.panels, sheet.weights = <double*>block.panels.cells, <const double*>block.weights
    sheet.count, sheet.stride = block.count, round_up(block.count, state.packed.kernels.tile_rows)
    look_ahead(X, block, sheet)
    if X.incomplete or (X.d > NARROW and state.request != TOTALS):
        rows = exact.read(X, block.first, block.count, desk.buffer)
    if state.groups:
        n_incomplete = list_incomplete(state, &desk.slate, rows, block.count)
    if state.given:
        memcpy(sheet.labels, state.given + block.first, block.count * sizeof(int32_t))
    else:
        weigh(state, desk, n_incomplete, sums)
    if state.request == TOTALS:
        write_verdicts(state.verdicts, state.model.k, sheet, block.first)
    else:
        add_moments(state, desk, rows, n_incomplete, sums + <int>RECORDS)


cdef Status accumulate(
    void* data, const double* flat, Py_ssize_t k, int request, double* statistics
) noexcept nogil:
    cdef Expectation* state = <Expectation*>data
    cdef const Matrix* X = state.packed.X
    cdef Status status = OK
    state.model, state.request = gaussians_in(flat, X.d), request
    cdef bint oriented = state.model.oriented
    cdef double cycles = k * (3 + (X.d * X.d / 12.0 if oriented else X.d / 4.0))
    if state.absences:
        state.model.absences = state.absences
        tiles.set_absences(&state.model)
    elif state.groups != NULL and (request == EXPECTED or not state.given):
        status = parallel_for(
            state.slabs.run, interleave_task, state, round_up(k, gaps.lanes), cycles * X.d
        )
        cycles *= 4
    cdef Py_ssize_t records = 0 if request == TOTALS else k
    state.slabs.size = statistics_size(records, X.d, oriented and request != CENSUS)
    if status == OK:
        status = sum_slabs(&state.slabs, add_block, state, cycles, statistics)
    if status == OK and state.absences != NULL and request == EXPECTED:
        add_absent(&state.model, statistics + <int>RECORDS)
    return status


cdef Source expectation_source(Expectation* state) noexcept nogil:
    return Source(accumulate, state, state.packed.X)


cdef Status expectation_pass(
    const Matrix* X, const double* model, int request, double* statistics, Verdicts verdicts,
    Run* run,
) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef Gaussians shape = gaussians_in(model, X.d)
    cdef Expectation state
    open_expectation(&state, X, shape.k, shape.oriented, shape.n_empty, &scratch)
    state.verdicts = verdicts
    if scratch.failed:
        return release(&scratch, NO_MEMORY)
    return release(&scratch, accumulate(&state, model, shape.k, request, statistics))
