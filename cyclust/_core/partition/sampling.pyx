"""Importance sampling of rows, each drawn on its own with a chance p and then weighted by 1 / p.

Any sum over the sample is an unbiased estimate of the sum over all rows. A row's random number
follows from the seed and its row number alone, so the cut into blocks does not matter.
Cost: O(n k d).
"""

from libc.stdint cimport int32_t

from cyclust._core.kernels.records cimport Errors
from cyclust._core.partition.search cimport Search, find_nearest, new_search
from cyclust._core.rows.packing cimport Packed, new_packed
from cyclust._core.rows.tally cimport Tally, new_tally, tally_errors
from cyclust._core.runtime.cpu cimport F32
from cyclust._core.runtime.matrix cimport weight_of
from cyclust._core.runtime.memory cimport Scratch, new_scratch, release, take, take_labels
from cyclust._core.runtime.random cimport Random, random_stream, random_unit
from cyclust._core.runtime.status cimport NO_MEMORY, OK


cdef Status find_rates(const Matrix* X, Odds odds, double* rates, Run* run) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef int32_t* labels = take_labels(&scratch, X.n)
    cdef Errors* errors = <Errors*>take(&scratch, odds.k, sizeof(Errors))
    cdef Packed packed = new_packed(X, F32, NULL, X.n)
    cdef Search search = new_search(&packed, odds.k, False, labels, &scratch)
    cdef Tally tally = new_tally(X, odds.k, False, &scratch)
    if scratch.failed:
        return release(&scratch, NO_MEMORY)
    cdef Status status = find_nearest(&search, odds.centers, odds.k)
    cdef Py_ssize_t i
    if status == OK:
        status = tally_errors(&tally, labels, odds.centers, odds.k, errors, rates)
    if status == OK:
        for i in range(X.n):
            rates[i] = odds.by_cluster[labels[i]] + odds.by_square * rates[i]
    return release(&scratch, status)


cdef Status draw_rows(
    const Matrix* X, Odds odds, uint64_t seed, Py_ssize_t first, double* weights, Run* run
) noexcept nogil:
    cdef Status status = find_rates(X, odds, weights, run) if odds.centers else OK
    cdef Random rng
    cdef double chance
    cdef Py_ssize_t i
    if status != OK:
        return status
    for i in range(X.n):
        chance = weight_of(X, i) * (weights[i] if odds.centers else odds.by_cluster[0])
        rng = random_stream(seed, first + i)
        weights[i] = weight_of(X, i) / min(chance, 1.0) if random_unit(&rng) < chance else 0
    return OK
