"""Lloyd's algorithm (1982): label each row by its nearest centre, move each centre to its mean.

The loop sees the rows only through a pass. No statistics that it uses have an empty cluster: an
idle centre is moved onto the farthest row of another cluster, farthest first, and the pass is run
again. That lowers the inertia, so it ends, unless every row lies on a centre already.
"""

from libc.math cimport INFINITY
from libc.string cimport memcmp, memcpy, memmove

from cyclust._core.kernels.records cimport COUNT, WEIGHT, record_size
from cyclust._core.partition.assignment cimport ERRORS, FAR_ROWS, FRESH, RECORDS, statistics_size
from cyclust._core.partition.moves cimport move_to_mean
from cyclust._core.partition.ordering cimport in_order, order_clusters, reorder_rows
from cyclust._core.rows.reading cimport exact, fill_missing
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.memory cimport take_doubles, take_indices
from cyclust._core.runtime.sorting cimport argsort
from cyclust._core.runtime.status cimport OK, TOO_FEW_ROWS

cdef enum:
    MOST_RENUMBERINGS = 100


cdef Lloyd new_lloyd(Source source, Py_ssize_t capacity, Scratch* keep) noexcept nogil:
    cdef Py_ssize_t size = capacity * source.frame.d
    return Lloyd(
        source, keep.run, 0, take_doubles(keep, size),
        take_doubles(keep, statistics_size(source.frame, capacity)), 0, INFINITY, 0, False, 0,
        take_doubles(keep, size), take_indices(keep, 2 * capacity),
    )


cdef void set_centers(Lloyd* lloyd, const double* centers, Py_ssize_t k) noexcept nogil:
    memmove(lloyd.centers, centers, k * lloyd.source.frame.d * sizeof(double))
    lloyd.k, lloyd.known = k, 0


cdef inline bint is_empty(const Lloyd* lloyd, Py_ssize_t c) noexcept nogil:
    cdef Statistics statistics = statistics_of(lloyd)
    if lloyd.known & ERRORS:
        return statistics.errors[c].weight == 0
    return statistics.records[c * record_size(lloyd.source.frame) + <int>COUNT] == 0


cdef Py_ssize_t count_empty(const Lloyd* lloyd) noexcept nogil:
    cdef Py_ssize_t c, empty = 0
    for c in range(lloyd.k):
        empty += is_empty(lloyd, c)
    return empty


cdef Status reseat(Lloyd* lloyd) noexcept nogil:
    cdef const Matrix* frame = lloyd.source.frame
    cdef Statistics statistics = statistics_of(lloyd)
    cdef Py_ssize_t d = frame.d, c, donor, moved = 0
    cdef double* keys = lloyd.means
    for c in range(lloyd.k):
        keys[c] = -statistics.errors[c].farthest
    argsort(keys, lloyd.k, lloyd.order, lloyd.order + lloyd.k)
    for c in range(lloyd.k):
        donor = lloyd.order[moved]
        if is_empty(lloyd, c) and keys[donor] < 0:
            memcpy(lloyd.centers + c * d, statistics.far_rows + donor * d, d * sizeof(double))
            fill_missing(frame, lloyd.centers + c * d, lloyd.centers + donor * d)
            moved += 1
    lloyd.distinct = lloyd.k - count_empty(lloyd)
    lloyd.known = 0
    return OK if moved else TOO_FEW_ROWS


cdef Status run_pass(Lloyd* lloyd, int request) noexcept nogil:
    cdef Statistics statistics = statistics_of(lloyd)
    cdef Py_ssize_t c
    request &= ~lloyd.known
    if not request:
        return OK
    request |= (RECORDS if request & FRESH else 0) | (ERRORS if request & FAR_ROWS else 0)
    cdef Status status = lloyd.source.accumulate(
        lloyd.source.state, lloyd.centers, lloyd.k, request, lloyd.statistics
    )
    if status != OK:
        return status
    lloyd.known |= request
    if request & RECORDS and not statistics.drifted[0]:
        lloyd.known |= FRESH
    if request & ERRORS:
        lloyd.inertia = 0
        for c in range(lloyd.k):
            lloyd.inertia += statistics.errors[c].squares
    return OK


cdef Status observe(Lloyd* lloyd, int request) noexcept nogil:
    cdef Status status = run_pass(lloyd, request)
    while status == OK and count_empty(lloyd):
        status = run_pass(lloyd, ERRORS | FAR_ROWS)
        if status == OK:
            status = reseat(lloyd)
        if status == OK:
            status = run_pass(lloyd, request)
    return status


cdef double propose(Lloyd* lloyd) noexcept nogil:
    """Compute the means, and return how much moving the centres there lowers the inertia."""
    cdef const Matrix* frame = lloyd.source.frame
    cdef Py_ssize_t d = frame.d, c
    cdef const double* record
    cdef double* mean
    cdef double shift, gain = 0
    for c in range(lloyd.k):
        mean, record = lloyd.means + c * d, statistics_of(lloyd).records + c * record_size(frame)
        move_to_mean(frame, record, lloyd.centers + c * d, mean)
        exact.squared_distances(mean, lloyd.centers + c * d, 1, d, &shift)
        gain += max(record[<int>WEIGHT], 0.0) * shift
    return gain


cdef void accept(Lloyd* lloyd) noexcept nogil:
    if memcmp(lloyd.means, lloyd.centers, lloyd.k * lloyd.source.frame.d * sizeof(double)):
        set_centers(lloyd, lloyd.means, lloyd.k)


cdef inline bint small(const Lloyd* lloyd, double gain, double tol) noexcept nogil:
    return gain == 0 or (tol > 0 and gain <= tol * lloyd.inertia)


cdef Status confirm(Lloyd* lloyd, double tol, double* gain) noexcept nogil:
    """Propose again, from fresh sums and a fresh inertia."""
    cdef Status status = OK
    if gain[0] == 0 and not lloyd.known & FRESH:
        # No label changed. Shedding the drift repeats the last update, and is not a new one.
        status = observe(lloyd, RECORDS | FRESH)
        if status == OK:
            propose(lloyd)
            accept(lloyd)
    if status == OK:
        status = observe(lloyd, RECORDS | FRESH | (ERRORS if tol > 0 and gain[0] > 0 else 0))
    if status == OK:
        gain[0] = propose(lloyd)
    return status


cdef Status descend(Lloyd* lloyd, Py_ssize_t max_iter, double tol, bint fresh) noexcept nogil:
    cdef Status status = OK
    cdef double gain
    lloyd.n_iter, lloyd.converged = 0, False
    while lloyd.n_iter < max_iter and not lloyd.converged:
        status = observe(lloyd, RECORDS | (ERRORS if tol > 0 and lloyd.inertia == INFINITY else 0))
        if status != OK:
            break
        gain = propose(lloyd)
        if fresh and (small(lloyd, gain, tol) or lloyd.n_iter + 1 == max_iter):
            status = confirm(lloyd, tol, &gain)
            if status != OK:
                break
        accept(lloyd)
        lloyd.converged = small(lloyd, gain, tol)
        lloyd.n_iter += 1
        lloyd.run.done += 1
    return status


cdef Status renumber(Lloyd* lloyd) noexcept nogil:
    """A row tied between two centres goes to the lower label, so a new numbering may change the
    sizes. It moves rows only to larger clusters, and so comes to rest."""
    cdef Status status = OK
    cdef int _
    for _ in range(MOST_RENUMBERINGS):
        status = observe(lloyd, ERRORS)
        if status == OK:
            status = order_clusters(statistics_of(lloyd).errors, lloyd.k, lloyd.order, lloyd.run)
        if status != OK or in_order(lloyd.order, lloyd.k):
            return status
        reorder_rows(lloyd.centers, lloyd.order, lloyd.k, lloyd.source.frame.d, lloyd.means)
        accept(lloyd)
    return observe(lloyd, ERRORS)
