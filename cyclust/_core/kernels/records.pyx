"""Add labelled rows to their clusters' sums and errors, in float64 and in one read.

Columns go across the lanes. The sums have the same bits with or without the errors, and the errors
with or without the sums. Cost: O(d) a row.
"""
# precision: f64

from cpython.pycapsule cimport PyCapsule_New
from libc.math cimport INFINITY, sqrt

from cyclust._core.kernels.vector cimport (
    LANES, both, choose, load, load_first, load_wide, mask, observed, only_first, real, splat,
    store, total, vec,
)
from cyclust._core.runtime.cache cimport LOOK_AHEAD, prefetch
from cyclust._core.runtime.matrix cimport stored, weight_of

# What is to be done. Pass it as a constant.
cdef struct Plan:
    bint summed, measured, incomplete

# A row on its way into its cluster.
cdef struct Entry:
    Py_ssize_t d
    const real* origin
    const real* center
    real* sums
    double weight

# Its squared distance to the centre, and its number of observed cells.
cdef struct Gap:
    double square, seen

cdef struct Running:
    vec squares, seen


cdef inline vec load_some(const real* cells, int count) noexcept nogil:
    return load(cells) if count == 0 else load_first(cells, count)


cdef inline void add_vector(
    Plan plan, Entry entry, vec x, Py_ssize_t j, int last, Running* running
) noexcept nogil:
    """Add the cells from column j: a whole vector, or the `last` so many. The other lanes of those
    add zero to what follows the sums."""
    cdef vec gap, weight = splat(entry.weight), zero = splat(0)
    cdef mask counts = observed(x)
    if last:
        counts = both(counts, only_first(last)) if plan.incomplete else only_first(last)
    if plan.measured:
        gap = x - load_some(entry.center + j, last)
        if plan.incomplete or last:
            gap = choose(counts, gap, zero)
        running.squares += gap * gap
        if plan.incomplete:
            running.seen += choose(counts, splat(1), zero)
    if plan.summed:
        gap = x - load_some(entry.origin + j, last)
        if plan.incomplete:
            gap = choose(counts, gap, zero)
        store(entry.sums + j, load(entry.sums + j) + weight * gap)
        if plan.incomplete:
            j += entry.d
            store(entry.sums + j, load(entry.sums + j) + choose(counts, weight, zero))


cdef inline Gap add_vectors(Plan plan, Entry entry, const stored* row) noexcept nogil:
    cdef Py_ssize_t whole = <size_t>(entry.d - 1) // LANES * LANES, j
    cdef int last = entry.d - whole
    cdef Running even, odd
    even.squares = even.seen = odd.squares = odd.seen = splat(0)
    for j from 0 <= j < whole - LANES by 2 * LANES:
        prefetch(row + j, LOOK_AHEAD, 2 * LANES * sizeof(stored))
        add_vector(plan, entry, load_wide(row + j), j, 0, &even)
        add_vector(plan, entry, load_wide(row + j + LANES), j + LANES, 0, &odd)
    if <size_t>whole % (2 * LANES):
        add_vector(plan, entry, load_wide(row + whole - LANES), whole - LANES, 0, &even)
    prefetch(row + whole, LOOK_AHEAD, 1)
    last = max(last, 1)     # tells the compiler that it is not zero
    if stored is float:
        add_vector(plan, entry, load_wide(row + whole), whole, last, &odd)
    else:
        add_vector(plan, entry, load_first(<const real*>row + whole, last), whole, last, &odd)
    return Gap(total(even.squares + odd.squares), total(even.seen + odd.seen))


cdef inline Gap add_cells(Plan plan, Entry entry, const stored* row) noexcept nogil:
    cdef Gap gap = Gap(0, 0)
    cdef Py_ssize_t j
    for j in range(<Py_ssize_t>(<size_t>entry.d % PADDED_COLUMNS)):
        if plan.incomplete and row[j] != row[j]:
            continue
        if plan.measured:
            gap.square += (row[j] - entry.center[j]) * (row[j] - entry.center[j])
            gap.seen += 1
        if plan.summed:
            entry.sums[j] += entry.weight * (row[j] - entry.origin[j])
        if plan.summed and plan.incomplete:
            entry.sums[entry.d + j] += entry.weight
    return gap


cdef inline real* enter(double* record, double weight, double sign) noexcept nogil:
    """Count a row in or out, and return the record's sums."""
    record[<int>WEIGHT] += weight
    record[<int>COUNT] += sign if weight else 0.0
    return <real*>record + <int>SUMS


cdef inline void add_error(
    Errors* cluster, Py_ssize_t row, double weight, double square, double stretch
) noexcept nogil:
    cluster.weight += weight
    cluster.squares += weight * square
    cluster.distances += weight * sqrt(square * stretch)
    if cluster.first_row == INFINITY:
        cluster.first_row = row
    if square > cluster.farthest:
        cluster.farthest, cluster.farthest_row = square, row


cdef inline void add_rows(
    Plan plan, bint narrow, const Matrix* X, Py_ssize_t first, Py_ssize_t stop, const stored* row,
    Ledger ledger,
) noexcept nogil:
    cdef Py_ssize_t d = X.d, stride = record_stride(X), i, label, coming = ledger.labels[first]
    cdef const double* weights = X.weights
    cdef Entry entry = Entry(d, <const real*>X.origin, NULL, NULL, 1)
    cdef Gap gap
    for i in range(first, stop):
        # A label read after the last row's stores might have to wait for them.
        label, coming = coming, ledger.labels[min(i + 1, stop - 1)]
        if weights:
            entry.weight = weights[i]
        if plan.summed:
            entry.sums = enter(ledger.records + label * stride, entry.weight, 1)
        if plan.measured:
            entry.center = <const real*>ledger.centers + label * d
        gap = add_cells(plan, entry, row) if narrow else add_vectors(plan, entry, row)
        row += d
        if plan.measured and ledger.each != NULL:
            ledger.each[i] = gap.square
        if plan.measured and entry.weight:
            add_error(
                ledger.errors + label, i, entry.weight, gap.square,
                d / gap.seen if plan.incomplete else 1.0,
            )


cdef inline void add_by_plan(
    Plan plan, const Matrix* X, Py_ssize_t first, Py_ssize_t stop, const double* rows, Ledger ledger
) noexcept nogil:
    if X.d < PADDED_COLUMNS:
        add_rows(plan, True, X, first, stop, rows, ledger)
    elif rows:
        add_rows(plan, False, X, first, stop, rows, ledger)
    else:
        add_rows(plan, False, X, first, stop, <const float*>X.cells + first * X.d, ledger)


cdef inline void add_as_asked(
    bint incomplete, const Matrix* X, Py_ssize_t first, Py_ssize_t stop, const double* rows,
    Ledger ledger,
) noexcept nogil:
    if not ledger.centers:
        add_by_plan(Plan(True, False, incomplete), X, first, stop, rows, ledger)
    elif not ledger.records:
        add_by_plan(Plan(False, True, incomplete), X, first, stop, rows, ledger)
    else:
        add_by_plan(Plan(True, True, incomplete), X, first, stop, rows, ledger)


cdef void add(
    const Matrix* X, Py_ssize_t first, Py_ssize_t count, const double* rows, const Ledger* ledger
) noexcept nogil:
    if X.incomplete:
        add_as_asked(True, X, first, first + count, rows, ledger[0])
    else:
        add_as_asked(False, X, first, first + count, rows, ledger[0])


cdef inline void amend(
    bint incomplete, const Matrix* X, Py_ssize_t i, const double* row, double sign, double* record
) noexcept nogil:
    cdef Plan plan = Plan(True, False, incomplete)
    if not record:
        return
    cdef double weight = sign * weight_of(X, i)
    cdef Entry entry = Entry(X.d, <const real*>X.origin, NULL, enter(record, weight, sign), weight)
    if X.d < PADDED_COLUMNS:
        add_cells(plan, entry, row)
    elif row:
        add_vectors(plan, entry, row)
    else:
        add_vectors(plan, entry, <const float*>X.cells + i * X.d)


cdef void move(
    const Matrix* X, Py_ssize_t i, const double* row, double* source, double* target
) noexcept nogil:
    if X.incomplete:
        amend(True, X, i, row, -1, source)
        amend(True, X, i, row, 1, target)
    else:
        amend(False, X, i, row, -1, source)
        amend(False, X, i, row, 1, target)


cdef RecordKernels kernels = RecordKernels(add, move)
table = PyCapsule_New(&kernels, NULL, NULL)
