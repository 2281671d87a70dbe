"""Carry distance bounds across a move of the centres (Hamerly 2010).

A distance changes by no more than its centre moves. This holds for an incomplete row too, since its
distance is a true one within its own columns. One far-moving centre would spoil every lower bound,
so the *movers* are set apart and measured. How many is chosen each time, from a sample of the rows;
the choice affects the cost and never the labels.
"""

from libc.math cimport INFINITY, sqrt
from libc.string cimport memcmp, memcpy

from cyclust._core.rows.reading cimport exact
from cyclust._core.runtime.cpu cimport F32, load_kernels
from cyclust._core.runtime.memory cimport take, take_doubles, take_floats, take_indices
from cyclust._core.runtime.sorting cimport argsort

cdef enum:
    SAMPLE = 96

cdef double SIFT_CYCLES = 2

nearest_kernels = <const NearestKernels*>load_kernels("nearest", F32)


cdef Drift new_drift(Py_ssize_t capacity, Py_ssize_t d, Scratch* keep) noexcept nogil:
    cdef Sieve sieve = Sieve(take_floats(keep, capacity), take_floats(keep, capacity), 0, 0)
    return Drift(
        capacity, 0, d, take_doubles(keep, capacity * d), sieve, <char*>take(keep, capacity, 1),
        take_indices(keep, 2 * capacity), 0, take_doubles(keep, capacity),
    )


cdef bint measure_drift(Drift* drift, const double* centers, Py_ssize_t k) noexcept nogil:
    cdef Py_ssize_t c, d = drift.d
    cdef double square
    cdef bint changed = k != drift.k
    for c in range(drift.capacity):
        drift.sieve.moved[c] = INFINITY
    for c in range(k):
        if c < drift.k and not memcmp(centers + c * d, drift.previous + c * d, d * sizeof(double)):
            drift.sieve.moved[c] = 0
            continue
        if c < drift.k:
            exact.squared_distances(centers + c * d, drift.previous + c * d, 1, d, &square)
            drift.sieve.moved[c] = widened(sqrt(square), 1)
        memcpy(drift.previous + c * d, centers + c * d, d * sizeof(double))
        changed = True
    drift.k = k
    return changed


cdef void choose_movers(Drift* drift, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t c
    drift.n_movers = count
    drift.sieve.most = drift.sieve.moved[drift.movers[0]]
    drift.sieve.rest = drift.sieve.moved[drift.movers[count]]
    for c in range(drift.capacity):
        drift.is_mover[c], drift.sieve.doubt[c] = False, drift.sieve.moved[c]
    for c in range(count):
        drift.is_mover[drift.movers[c]], drift.sieve.doubt[drift.movers[c]] = True, 0


cdef bint plan_search(
    Drift* drift, const Packed* packed, const int32_t* labels, const float* upper,
    const float* lower, double* cycles,
) noexcept nogil:
    cdef int32_t[SAMPLE] some_labels
    cdef int32_t[SAMPLE + 16] open, near
    cdef float[SAMPLE] some_upper, some_lower
    cdef Py_ssize_t k = drift.k, count = 0, best = -1
    cdef Py_ssize_t size = min(packed.n, <Py_ssize_t>SAMPLE), n_open, n_near, i
    cdef double cost, gathering = 8 + drift.d / 4.0
    cdef Py_ssize_t step = packed.n // size
    for i in range(k):
        drift.keys[i] = -drift.sieve.moved[i]
    argsort(drift.keys, k, drift.movers, drift.movers + k)
    while count < k:
        choose_movers(drift, count)
        for i in range(size):
            some_labels[i] = labels[i * step]
            some_upper[i], some_lower[i] = upper[i * step], lower[i * step]
        n_open = nearest_kernels.sift(
            &drift.sieve, some_labels, some_upper, some_lower, size, open, near, &n_near
        )
        cost = SIFT_CYCLES + (
            n_open * (gathering + row_cycles(packed, k))
            + n_near * (gathering + row_cycles(packed, count) + 0.05 * row_cycles(packed, k))
        ) / size
        if cost < cycles[0]:
            best, cycles[0] = count, cost
        if drift.sieve.rest == 0 or n_open == 0:
            break
        count += max(4, count // 8 * 4)
    if best >= 0:
        choose_movers(drift, best)
    return best >= 0
