"""Carry distance bounds across a move of the centres (Hamerly 2010).

A distance changes by no more than its centre moves. This holds for an incomplete row too, since its
distance is a true one within its own columns. One far-moving centre would spoil every lower bound,
so the *movers* are set apart and measured. How many is chosen each time, from a sample of the rows;
the choice affects the cost and never the labels.
"""

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int32_t
from libc.string cimport memcmp, memcpy

from cyclust._core.rows.reading cimport exact
from cyclust._core.runtime.cpu cimport F32, load_kernels
from cyclust._core.runtime.memory cimport take_doubles, take_floats, take_indices
from cyclust._core.runtime.sorting cimport argsort

cdef enum:
    SAMPLE = 96

cdef double SIFT_CYCLES = 3

nearest_kernels = <const NearestKernels*>load_kernels("nearest", F32)


cdef Drift new_drift(Py_ssize_t capacity, Py_ssize_t d, Scratch* keep) noexcept nogil:
    return Drift(
        capacity, 0, d, take_doubles(keep, capacity * d), Sieve(take_floats(keep, capacity), 0, 0),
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


cdef double sifting_cycles(
    const Drift* drift, const Packed* packed, Py_ssize_t count, Found sample, Py_ssize_t size
) noexcept nogil:
    """What a row would cost with `count` movers. `sample.upper` is as at the last search."""
    cdef float moved, rest = drift.sieve.moved[drift.movers[count]]
    cdef double gathering = 16 + 0.6 * drift.d
    cdef Py_ssize_t i, unproved = 0
    for i in range(size):
        moved = drift.sieve.moved[sample.nearest[i]]
        unproved += not sample.upper[i] + (moved if moved <= rest else 0) < sample.lower[i] - rest
    return (
        SIFT_CYCLES + (row_cycles(packed, count + 4) if count else 0)
        + (gathering + row_cycles(packed, drift.k)) * unproved / size
    )


cdef bint plan_search(
    Drift* drift, const Packed* packed, Found known, double* cycles
) noexcept nogil:
    cdef int32_t[SAMPLE] labels
    cdef float[SAMPLE] upper, lower
    cdef Py_ssize_t k = drift.k, size = min(packed.n, <Py_ssize_t>SAMPLE), count = 0, best = -1, i
    cdef Py_ssize_t step = packed.n // size
    cdef Found sample = Found(&labels[0], &upper[0], &lower[0])
    cdef double cost
    for i in range(k):
        drift.keys[i] = -drift.sieve.moved[i]
    argsort(drift.keys, k, drift.movers, drift.movers + k)
    for i in range(size):
        labels[i] = known.nearest[i * step]
        upper[i], lower[i] = known.upper[i * step], known.lower[i * step]
    while count < k and row_cycles(packed, count) < cycles[0]:
        cost = sifting_cycles(drift, packed, count, sample, size)
        if cost < cycles[0]:
            best, cycles[0] = count, cost
        count += max(4, count // 16 * 4)
    if best >= 0:
        drift.n_movers = best
        drift.sieve.most = drift.sieve.moved[drift.movers[0]]
        drift.sieve.rest = drift.sieve.moved[drift.movers[best]]
    return best >= 0
