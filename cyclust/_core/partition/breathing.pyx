"""Breathing k-means (Fritzke 2020): move centres from where they help least to where error is high.

A breath splits m clusters of large error, runs Lloyd's algorithm, takes m centres away and runs it
again. Breaths alternate between Fritzke's way of taking them, by least utility, and merging the
pairs that cost least by Ward's criterion: each leaves minima that the other stays in. After a few
breaths without progress m falls. The result is the best seen, so never worse than the start.
"""

from libc.math cimport INFINITY
from libc.string cimport memcpy, memset

from cyclust._core.kernels.records cimport WEIGHT, record_size
from cyclust._core.partition.assignment cimport ERRORS, RECORDS
from cyclust._core.partition.lloyd cimport descend, observe, set_centers, statistics_of
from cyclust._core.partition.search cimport find_nearest
from cyclust._core.partition.transfers cimport transfer_rows
from cyclust._core.rows.reading cimport copy_filled_row, exact, project
from cyclust._core.runtime.matrix cimport Matrix, weight_of
from cyclust._core.runtime.memory cimport (
    Scratch, new_scratch, release, take, take_doubles, take_indices, take_zeros,
)
from cyclust._core.runtime.random cimport random_below, random_unit
from cyclust._core.runtime.sorting cimport argsort
from cyclust._core.runtime.status cimport NO_MEMORY, OK, STOPPED, TOO_FEW_ROWS
from cyclust._core.runtime.threads cimport stopped

cdef enum:
    DEPTH = 6
    TINY = 2048             # cells; breaths are then so cheap that more may fail
    MOST_UPDATES = 100
    SMALL_CLUSTER = 32      # rows; in clusters this small, Lloyd's algorithm alone stays put

cdef enum Fate:
    FREE
    FROZEN
    REMOVED

# Shares of the inertia: an update too small to go on for, with and without the extra centres; a
# gain that counts as progress; and a loss after which the next breath starts from the best centres.
cdef double IN_TOL = 3e-4, OUT_TOL = 3e-5, PROGRESS = 2e-5, SETBACK = 5e-4

cdef struct Lungs:
    Lloyd* lloyd
    Search* search
    Random* rng
    double* keys            # these arrays go by centre
    double* squares
    double* weights
    Py_ssize_t* order
    Py_ssize_t* partners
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
    """Put a new centre beside m of large error, a small step towards one of their rows."""
    cdef Lloyd* lloyd = lungs.lloyd
    cdef const Matrix* X = lungs.search.packed.X
    cdef Py_ssize_t k = lloyd.k, d = X.d, c, j
    cdef const double* parent
    cdef double* child
    for c in range(k):
        lungs.keys[c] = -statistics_of(lloyd).errors[c].squares * (1 + random_unit(lungs.rng))
    argsort(lungs.keys, k, lungs.order, lungs.order + k)
    for c in range(m):
        parent, child = lloyd.centers + lungs.order[c] * d, lloyd.centers + (k + c) * d
        copy_filled_row(X, random_member(lungs, lungs.order[c]), parent, child)
        for j in range(d):
            child[j] = parent[j] + 0.01 * (child[j] - parent[j])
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


cdef double find_partner(Lungs* lungs, Py_ssize_t c, bint by_ward) noexcept nogil:
    """Note the centre nearest to c, or cheapest to merge with it, and return the square or cost."""
    cdef const Lloyd* lloyd = lungs.lloyd
    cdef Py_ssize_t d = lloyd.source.frame.d, other
    cdef double cost, least = INFINITY, weight = lungs.weights[c]
    exact.squared_distances(lloyd.centers + c * d, lloyd.centers, lloyd.k, d, lungs.squares)
    for other in range(lloyd.k):
        cost = lungs.squares[other]
        if by_ward:
            cost *= weight / (weight + lungs.weights[other]) * lungs.weights[other]
        if other != c and not cost >= least:
            least, lungs.partners[c] = cost, other
    return least


cdef void close_ranks(Lungs* lungs, Py_ssize_t removed) noexcept nogil:
    """Fill the places of the removed centres with the last ones, so the rest keep their labels."""
    cdef Lloyd* lloyd = lungs.lloyd
    cdef Py_ssize_t k = lloyd.k - removed, d = lloyd.source.frame.d, c, spare = k
    for c in range(k):
        if lungs.fates[c] == REMOVED:
            while lungs.fates[spare] == REMOVED:
                spare += 1
            memcpy(lloyd.centers + c * d, lloyd.centers + spare * d, d * sizeof(double))
            lungs.weights[c] = lungs.weights[spare]
            spare += 1
    set_centers(lloyd, lloyd.centers, k)


cdef Status remove_useless(Lungs* lungs, Py_ssize_t m) noexcept nogil:
    """Each centre removed spares its neighbour, which is what made it look useless."""
    cdef Py_ssize_t removed = 0, place, c
    cdef Status status = rank_by_utility(lungs)
    if status != OK:
        return status
    memset(lungs.fates, FREE, lungs.lloyd.k)
    for place in range(lungs.lloyd.k):
        c = lungs.order[place]
        if lungs.fates[c] == FREE and removed < m:
            lungs.fates[c] = REMOVED
            removed += 1
            find_partner(lungs, c, False)
            if lungs.fates[lungs.partners[c]] == FREE:
                lungs.fates[lungs.partners[c]] = FROZEN
    close_ranks(lungs, removed)
    return OK


cdef void merge_pair(Lungs* lungs, Py_ssize_t kept, Py_ssize_t gone) noexcept nogil:
    cdef const Matrix* frame = lungs.lloyd.source.frame
    cdef double* center = lungs.lloyd.centers + kept * frame.d
    cdef const double* other = lungs.lloyd.centers + gone * frame.d
    cdef Py_ssize_t j
    lungs.weights[kept] += lungs.weights[gone]
    for j in range(frame.d):
        center[j] += lungs.weights[gone] / lungs.weights[kept] * (other[j] - center[j])
    project(frame, center)
    lungs.fates[kept], lungs.fates[gone] = FROZEN, REMOVED


cdef Status merge_cheapest(Lungs* lungs, Py_ssize_t k) noexcept nogil:
    """Merge disjoint pairs, cheapest first, until k centres are left."""
    cdef Lloyd* lloyd = lungs.lloyd
    cdef Py_ssize_t size = record_size(lloyd.source.frame), removed, place, c, other
    cdef Status status = observe(lloyd, RECORDS)
    for c in range(lloyd.k if status == OK else 0):
        lungs.weights[c] = max(statistics_of(lloyd).records[c * size + <int>WEIGHT], 1e-300)
    while status == OK and lloyd.k > k:
        for c in range(lloyd.k):
            lungs.keys[c], lungs.fates[c] = find_partner(lungs, c, True), FREE
            if c % 16 == 15 and stopped(lloyd.run):
                return STOPPED
        argsort(lungs.keys, lloyd.k, lungs.order, lungs.order + lloyd.k)
        removed = 0
        # A pair shows up once from each side, so the rest of the order is dearer than a new round.
        for place in range(min(2 * (lloyd.k - k), lloyd.k)):
            c, other = lungs.order[place], lungs.partners[lungs.order[place]]
            if removed < lloyd.k - k and lungs.fates[c] == lungs.fates[other] == FREE:
                merge_pair(lungs, min(c, other), max(c, other))
                removed += 1
        close_ranks(lungs, removed)
    return status


cdef Status come_to_rest(Lungs* lungs) noexcept nogil:
    cdef Lloyd* lloyd = lungs.lloyd
    cdef Status status = descend(lloyd, MOST_UPDATES, OUT_TOL, False)
    if status == OK and lungs.search.packed.n <= SMALL_CLUSTER * lloyd.k:
        status = transfer_rows(lloyd, lungs.search, IN_TOL)
    return observe(lloyd, ERRORS) if status == OK else status


cdef Status one_breath(Lungs* lungs, Py_ssize_t m, bint by_merging) noexcept nogil:
    cdef Py_ssize_t k = lungs.lloyd.k
    cdef Status status = observe(lungs.lloyd, ERRORS)
    if status == OK:
        breathe_in(lungs, m)
        status = descend(lungs.lloyd, MOST_UPDATES, IN_TOL, False)
    if status == OK:
        status = merge_cheapest(lungs, k) if by_merging else remove_useless(lungs, m)
    return come_to_rest(lungs) if status == OK else status


cdef Status breathe(Lloyd* lloyd, Search* search, Random* rng) noexcept nogil:
    cdef Scratch scratch = new_scratch(lloyd.run)
    cdef Py_ssize_t k = lloyd.k, size = k * lloyd.source.frame.d, breaths = 0, failures = 0
    cdef Py_ssize_t m = breath_depth(k, search.packed.n), room = k + m
    cdef bint tiny = search.packed.n <= 64 and search.packed.n * lloyd.source.frame.d <= TINY
    cdef Py_ssize_t patience = 8 if tiny else 2
    cdef Lungs lungs = Lungs(
        lloyd, search, rng, take_doubles(&scratch, room), take_doubles(&scratch, room),
        <double*>take_zeros(&scratch, room, sizeof(double)), take_indices(&scratch, 2 * room),
        take_indices(&scratch, room), <char*>take(&scratch, room, 1),
    )
    cdef double* best = take_doubles(&scratch, size)
    cdef double lowest = INFINITY
    cdef Status status = NO_MEMORY if scratch.failed else come_to_rest(&lungs)
    while status == OK:
        failures += not lloyd.inertia < lowest * (1 - PROGRESS)
        if failures == patience:
            m, failures = m - max(1, m // 4), 0
        if breaths == 0 or lloyd.inertia < lowest * (1 - 1e-9):
            lowest = lloyd.inertia
            memcpy(best, lloyd.centers, size * sizeof(double))
        if m <= 0 or lowest == 0:
            set_centers(lloyd, best, k)
            break
        if lloyd.inertia > lowest * (1 + SETBACK):
            set_centers(lloyd, best, k)
        breaths += 1
        status = one_breath(&lungs, m, breaths % 2)
        if status == TOO_FEW_ROWS:
            m, status, lloyd.inertia = min(m - 1, lloyd.distinct - k), OK, INFINITY
    return release(&scratch, status)
