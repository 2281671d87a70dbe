"""Alternating optimisation for fuzzy c-means (Dunn 1973, Bezdek 1981).

The loop sees the rows only through a pass, and no update raises the objective. Float32 arithmetic
serves until its rounding could matter; convergence is always judged in float64. A fit has
*collapsed* if a centre is nearest to no row, or if two centres are so close, beside the distances
to their rows, that the memberships cannot tell them apart.
"""

from libc.math cimport INFINITY, log2
from libc.string cimport memcpy

from cyclust._core.kernels.memberships cimport OBJECTIVE
from cyclust._core.kernels.records cimport WEIGHT, Errors, record_size
from cyclust._core.partition.assignment cimport ERRORS
from cyclust._core.partition.lloyd cimport new_lloyd, observe, set_centers, statistics_of
from cyclust._core.partition.moves cimport move_to_mean
from cyclust._core.partition.sharing cimport FUZZY, PRECISE, in_float32
from cyclust._core.rows.reading cimport exact
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.memory cimport take_doubles
from cyclust._core.runtime.status cimport OK, STOPPED
from cyclust._core.runtime.threads cimport stopped

cdef double MEETING = 0.05          # a gap between centres, over their rows' mean distance
cdef double FLOAT32_NOISE = 1e-12   # a squared move, over the centre's squared length
cdef double FLOAT32_REACH = 1e6     # a squared length, over the least squared gap between centres
cdef double FLOAT32_LEAST_M = 1.002
cdef double FLOAT32_HALVINGS = 40   # of a share, which is at least k^-m in the nearest cluster


cdef Status relay(
    void* data, const double* centers, Py_ssize_t k, int request, double* statistics
) noexcept nogil:
    """Pass a request of Lloyd's on to the source, with the whole model that it expects."""
    cdef Bezdek* bezdek = <Bezdek*>data
    memcpy(bezdek.centers, centers, k * bezdek.source.frame.d * sizeof(double))
    return ask(bezdek, request)


cdef void open_bezdek(Bezdek* bezdek, Source source, Py_ssize_t k, Scratch* keep) noexcept nogil:
    cdef Py_ssize_t size = k * source.frame.d
    bezdek[0] = Bezdek(
        source, new_lloyd(Source(relay, bezdek, source.frame), k, keep), k,
        take_doubles(keep, size + 1), 2, INFINITY, 0, False, False, take_doubles(keep, size),
    )
    bezdek.hard.k = k


cdef Status ask(Bezdek* bezdek, int request) noexcept nogil:
    bezdek.centers[bezdek.k * bezdek.source.frame.d] = bezdek.m
    return bezdek.source.accumulate(
        bezdek.source.state, bezdek.centers, bezdek.k, request, bezdek.hard.statistics
    )


cdef Status reseat_idle(Bezdek* bezdek) noexcept nogil:
    set_centers(&bezdek.hard, bezdek.centers, bezdek.k)
    return observe(&bezdek.hard, ERRORS)


cdef inline const double* record_of(const Bezdek* bezdek, Py_ssize_t c) noexcept nogil:
    return statistics_of(&bezdek.hard).records + c * record_size(bezdek.source.frame)


cdef inline double square_between(
    const Bezdek* bezdek, Py_ssize_t c, const double* to
) noexcept nogil:
    cdef Py_ssize_t d = bezdek.source.frame.d
    cdef double square
    exact.squared_distances(bezdek.centers + c * d, to, 1, d, &square)
    return square


cdef double move_centers(Bezdek* bezdek) noexcept nogil:
    cdef const Matrix* frame = bezdek.source.frame
    cdef double gain = 0
    cdef Py_ssize_t c
    for c in range(bezdek.k):
        move_to_mean(frame, record_of(bezdek, c), bezdek.centers + c * frame.d, bezdek.spare)
        gain += record_of(bezdek, c)[<int>WEIGHT] * square_between(bezdek, c, bezdek.spare)
        memcpy(bezdek.centers + c * frame.d, bezdek.spare, frame.d * sizeof(double))
    return gain


cdef const double* squared_gaps(Bezdek* bezdek, Py_ssize_t c) noexcept nogil:
    """From centre c to each before it."""
    cdef Py_ssize_t d = bezdek.source.frame.d
    exact.squared_distances(bezdek.centers + c * d, bezdek.centers, c, d, bezdek.spare)
    return bezdek.spare


cdef bint float32_serves(Bezdek* bezdek) noexcept nogil:
    cdef const Matrix* frame = bezdek.source.frame
    cdef double farthest = 0, closest = INFINITY
    cdef const double* gaps
    cdef Py_ssize_t a, b
    if not in_float32(frame):
        return False
    if bezdek.m < FLOAT32_LEAST_M or bezdek.m * log2(bezdek.k) > FLOAT32_HALVINGS:
        return False
    for a in range(bezdek.k):
        if stopped(bezdek.hard.run):
            break
        farthest = max(farthest, square_between(bezdek, a, frame.origin))
        gaps = squared_gaps(bezdek, a)
        for b in range(a):
            closest = min(closest, gaps[b])
    return farthest < FLOAT32_REACH * closest


cdef double float32_noise(const Bezdek* bezdek) noexcept nogil:
    """The gain that rounding alone may show."""
    cdef double spread = bezdek.objective
    cdef Py_ssize_t c
    for c in range(bezdek.k):
        spread += record_of(bezdek, c)[<int>WEIGHT] * square_between(
            bezdek, c, bezdek.source.frame.origin
        )
    return FLOAT32_NOISE * spread


cdef bint any_weightless(const Bezdek* bezdek) noexcept nogil:
    cdef Py_ssize_t c
    for c in range(bezdek.k):
        if not record_of(bezdek, c)[<int>WEIGHT] > 0:
            return True
    return False


cdef Status weigh(Bezdek* bezdek, bint* precise) noexcept nogil:
    """Fill the fuzzy records. A centre so far out that all its shares underflow is reseated."""
    cdef Status status = ask(bezdek, FUZZY | (PRECISE if precise[0] else 0))
    if status == OK and not precise[0] and any_weightless(bezdek):
        precise[0] = True
        status = ask(bezdek, FUZZY | PRECISE)
    if status == OK and any_weightless(bezdek):
        status = reseat_idle(bezdek)
        if status == OK:
            status = ask(bezdek, FUZZY | PRECISE)
    bezdek.objective = record_of(bezdek, 0)[<int>OBJECTIVE]
    return status


cdef bint any_idle(const Bezdek* bezdek) noexcept nogil:
    cdef Py_ssize_t c
    for c in range(bezdek.k):
        if statistics_of(&bezdek.hard).errors[c].weight == 0:
            return True
    return False


cdef Status detect_collapse(Bezdek* bezdek) noexcept nogil:
    cdef Status status = ask(bezdek, ERRORS)
    cdef const Errors* errors = statistics_of(&bezdek.hard).errors
    cdef double meeting = min(MEETING, (bezdek.m - 1) / 2), reach
    cdef const double* gaps
    cdef Py_ssize_t a, b
    if status != OK:
        return status
    bezdek.collapsed = any_idle(bezdek)
    for a in range(0 if bezdek.collapsed else bezdek.k):
        if stopped(bezdek.hard.run):
            return STOPPED
        gaps = squared_gaps(bezdek, a)
        for b in range(a):
            reach = min(
                errors[a].distances / errors[a].weight, errors[b].distances / errors[b].weight
            )
            bezdek.collapsed |= gaps[b] < (meeting * reach) ** 2
    return OK


cdef Status alternate(Bezdek* bezdek, Py_ssize_t max_iter, double tol) noexcept nogil:
    cdef bint precise = not float32_serves(bezdek)
    cdef Status status
    cdef double gain
    bezdek.n_iter, bezdek.converged = 0, False
    while bezdek.n_iter < max_iter and not bezdek.converged:
        status = weigh(bezdek, &precise)
        if status != OK:
            return status
        gain = move_centers(bezdek)
        if precise:
            bezdek.converged = gain <= tol * bezdek.objective
        else:
            precise = gain <= max(tol * bezdek.objective, float32_noise(bezdek))
        bezdek.n_iter += 1
        bezdek.hard.run.done += 1
    return detect_collapse(bezdek)


cdef Status measure_objective(Bezdek* bezdek) noexcept nogil:
    cdef Status status = ask(bezdek, FUZZY | PRECISE)
    bezdek.objective = record_of(bezdek, 0)[<int>OBJECTIVE]
    return status
