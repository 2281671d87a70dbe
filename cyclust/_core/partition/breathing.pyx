"""Breathing k-means (Fritzke 2020): move centres from where they help least to where error is high.

A breath splits the m clusters of largest error, runs Lloyd's algorithm, removes the m centres whose
loss would cost least, and runs it again. After a breath that finds no better inertia, m falls by
one. The best centres seen are returned, so the result is never worse than the start.
"""

from libc.math cimport INFINITY
from libc.string cimport memcpy, memset

from cyclust._core.partition.assignment cimport ERRORS
from cyclust._core.partition.lloyd cimport descend, observe, set_centers, statistics_of
from cyclust._core.partition.search cimport find_nearest
from cyclust._core.partition.transfers cimport transfer_rows
from cyclust._core.rows.reading cimport copy_filled_row, exact, project
from cyclust._core.runtime.matrix cimport Matrix, weight_of
from cyclust._core.runtime.memory cimport (
    Scratch, new_scratch, release, take, take_doubles, take_indices,
)
from cyclust._core.runtime.random cimport random_below, random_unit
from cyclust._core.runtime.sorting cimport argsort
from cyclust._core.runtime.status cimport NO_MEMORY, OK, TOO_FEW_ROWS

from libc.stdlib cimport atof, getenv
cdef double knob(const char* name, double default) noexcept nogil:
    return atof(getenv(name)) if getenv(name) else default

cdef enum:
    MOST_UPDATES = 100

cdef enum Fate:
    FREE
    FROZEN
    REMOVED

cdef double IN_TOL = knob("IN_TOL", 1e-4), OUT_TOL = knob("OUT_TOL", 1e-5)
cdef double PROGRESS = knob("PROGRESS", 1e-4)
cdef double DEPTH = knob("DEPTH", 5), PATIENCE = knob("PATIENCE", 1), JITTER = knob("JITTER", 0)
cdef double REVERT = knob("REVERT", 0), HART = knob("HART", 0)
cdef double NUDGE = knob("NUDGE", 0.01)

cdef struct Lungs:
    Lloyd* lloyd
    Search* search
    Random* rng
    double* keys
    Py_ssize_t* order
    char* fates


cdef Py_ssize_t breath_depth(Py_ssize_t k, Py_ssize_t n) noexcept nogil:
    return 0 if k == 1 else min(max(<Py_ssize_t>DEPTH, k // 20), k, n - k)


cdef Py_ssize_t random_member(Lungs* lungs, Py_ssize_t cluster) noexcept nogil:
    cdef const Matrix* X = lungs.search.packed.X
    cdef Py_ssize_t row = random_below(lungs.rng, X.n)
    while lungs.search.labels[row] != cluster or weight_of(X, row) == 0:
        row = row + 1 if row + 1 < X.n else 0
    return row


cdef void breathe_in(Lungs* lungs, Py_ssize_t m) noexcept nogil:
    """Put a new centre beside each of the m with the largest error, a step towards one of its rows."""
    cdef Lloyd* lloyd = lungs.lloyd
    cdef const Matrix* X = lungs.search.packed.X
    cdef Py_ssize_t k = lloyd.k, d = X.d, c, j
    cdef const double* parent
    cdef double* child
    for c in range(k):
        lungs.keys[c] = -statistics_of(lloyd).errors[c].squares * (1 + JITTER * random_unit(lungs.rng))
    argsort(lungs.keys, k, lungs.order, lungs.order + k)
    for c in range(m):
        parent, child = lloyd.centers + lungs.order[c] * d, lloyd.centers + (k + c) * d
        copy_filled_row(X, random_member(lungs, lungs.order[c]), parent, child)
        for j in range(d):
            child[j] = parent[j] + NUDGE * (child[j] - parent[j])
        project(X, child)
    set_centers(lloyd, lloyd.centers, k + m)


cdef Status rank_by_utility(Lungs* lungs) noexcept nogil:
    """Order the centres by how much the inertia would rise if their rows went to the next best."""
    cdef Search* search = lungs.search
    cdef const Matrix* X = search.packed.X
    cdef Py_ssize_t k = lungs.lloyd.k, i
    search.bounded = False
    cdef Status status = find_nearest(search, lungs.lloyd.centers, k)
    if status != OK:
        return status
    memset(lungs.keys, 0, k * sizeof(double))
    for i in range(X.n):
        lungs.keys[search.labels[i]] += weight_of(X, i) * (
            <double>search.lower[i] * search.lower[i] - <double>search.upper[i] * search.upper[i]
        )
    argsort(lungs.keys, k, lungs.order, lungs.order + k)
    return OK


cdef Py_ssize_t nearest_other(Lungs* lungs, Py_ssize_t c) noexcept nogil:
    cdef const Lloyd* lloyd = lungs.lloyd
    cdef Py_ssize_t d = lloyd.source.frame.d, other, nearest = 0
    exact.squared_distances(lloyd.centers + c * d, lloyd.centers, lloyd.k, d, lungs.keys)
    lungs.keys[c] = INFINITY
    for other in range(lloyd.k):
        if lungs.keys[other] < lungs.keys[nearest]:
            nearest = other
    return nearest


cdef void breathe_out(Lungs* lungs, Py_ssize_t m) noexcept nogil:
    """Remove the m least useful centres. Each spares its neighbour, which made it look useless."""
    cdef Lloyd* lloyd = lungs.lloyd
    cdef Py_ssize_t k = lloyd.k - m, d = lloyd.source.frame.d, removed = 0, place, c, other
    memset(lungs.fates, FREE, lloyd.k)
    for place in range(lloyd.k):
        c = lungs.order[place]
        if lungs.fates[c] == FREE and removed < m:
            lungs.fates[c] = REMOVED
            removed += 1
            other = nearest_other(lungs, c)
            if lungs.fates[other] == FREE:
                lungs.fates[other] = FROZEN
    other = k
    for c in range(k):
        if lungs.fates[c] == REMOVED:
            while lungs.fates[other] == REMOVED:
                other += 1
            memcpy(lloyd.centers + c * d, lloyd.centers + other * d, d * sizeof(double))
            other += 1
    set_centers(lloyd, lloyd.centers, k)


cdef Status settle(Lungs* lungs) noexcept nogil:
    cdef Status status = descend(lungs.lloyd, MOST_UPDATES, OUT_TOL, False)
    if status == OK and HART:
        status = transfer_rows(lungs.lloyd, lungs.search, HART)
    return observe(lungs.lloyd, ERRORS) if status == OK else status


cdef Status one_breath(Lungs* lungs, Py_ssize_t m) noexcept nogil:
    breathe_in(lungs, m)
    cdef Status status = descend(lungs.lloyd, MOST_UPDATES, IN_TOL, False)
    if status == OK:
        status = rank_by_utility(lungs)
    if status != OK:
        return status
    breathe_out(lungs, m)
    return settle(lungs)


cdef Status breathe(Lloyd* lloyd, Search* search, Random* rng) noexcept nogil:
    cdef Scratch scratch = new_scratch(lloyd.run)
    cdef Py_ssize_t k = lloyd.k, size = k * lloyd.source.frame.d
    cdef Py_ssize_t m = breath_depth(k, search.packed.n), failures = 0
    cdef Lungs lungs = Lungs(
        lloyd, search, rng, take_doubles(&scratch, k + m), take_indices(&scratch, 2 * (k + m)),
        <char*>take(&scratch, k + m, 1),
    )
    cdef double* best = take_doubles(&scratch, size)
    cdef double lowest = INFINITY
    cdef Status status = NO_MEMORY if scratch.failed else settle(&lungs)
    while status == OK:
        if not lloyd.inertia < lowest * (1 - PROGRESS):
            failures += 1
            if failures >= PATIENCE:
                m, failures = m - max(1, m // 5), 0
        if lloyd.inertia < lowest * (1 - 1e-9):
            lowest = lloyd.inertia
            memcpy(best, lloyd.centers, size * sizeof(double))
        elif REVERT and lloyd.inertia > lowest * (1 + REVERT):
            set_centers(lloyd, best, k)
            status = observe(lloyd, ERRORS)
        if m <= 0 or lowest == 0:
            set_centers(lloyd, best, k)
            break
        status = one_breath(&lungs, m)
        if status == TOO_FEW_ROWS:
            set_centers(lloyd, best, k)
            m = lloyd.distinct - k + 1
            status = observe(lloyd, ERRORS)
            failures = <Py_ssize_t>PATIENCE
    return release(&scratch, status)
