"""The maximum cut of a few rows, by trying all 2^(count - 1) subsets.

A subset's cut is the sum of its rows' totals, less twice the distances within it. The subsets of
the first few rows go across the lanes, so each subset of the later rows costs one sum of two
tables. Of equal cuts, the first in dictionary order wins.
"""
# precision: f64

from cpython.pycapsule cimport PyCapsule_New

from cyclust._core.kernels.vector cimport LANES, lanes_of, less, load, real, splat, store, vec, vmax

cdef enum:
    TABLE_ROWS = 7
    TABLE = 1 << TABLE_ROWS     # entry t is for the subset 2 t

cdef double TIE = 1e-13

cdef struct Search:
    int count
    double[MOST_EXACT_ROWS][MOST_EXACT_ROWS] doubled    # twice each distance
    double[MOST_EXACT_ROWS][TABLE] losses               # their sums, from a row to each entry
    double greatest
    uint32_t best


cdef inline bint precedes(uint32_t a, uint32_t b) noexcept nogil:
    cdef uint32_t first = (a ^ b) & (0u - (a ^ b))      # the first row that only one has
    return b > first if a & first else a < first


cdef void consider(
    Search* search, uint32_t later, double cut, const double* table, int size
) noexcept nogil:
    cdef uint32_t subset
    cdef double value
    cdef int t
    for t in range(size):
        subset, value = later | 2 * t, cut + table[t]
        if subset and value >= search.greatest * (1 - TIE):
            if value > search.greatest * (1 + TIE) or precedes(subset, search.best):
                search.best, search.greatest = subset, max(search.greatest, value)


cdef void extend(
    Search* search, uint32_t later, double cut, int start, const double* gains, const double* table
) noexcept nogil:
    """Try each row from `start` as the next member. With the subset `later` alone, row i would add
    gains[i] to its cut, and entry t would add table[t]."""
    cdef double[MOST_EXACT_ROWS] next_gains
    cdef double[TABLE] next_table
    cdef vec[4] tops
    cdef vec values
    cdef int i, j, t, p
    for i in range(start, search.count):
        for p in range(4):
            tops[p] = splat(0)
        for t from 0 <= t < TABLE by 4 * LANES:
            for p in range(4):
                j = t + p * LANES
                values = load(<real*>table + j) - load(<real*>search.losses[i] + j)
                store(<real*>next_table + j, values)
                tops[p] = vmax(tops[p], values)
        values = vmax(vmax(tops[0], tops[1]), vmax(tops[2], tops[3])) + splat(cut + gains[i])
        if lanes_of(less(splat(search.greatest * (1 - 2 * TIE)), values)):
            consider(search, later | 1u << i, cut + gains[i], next_table, TABLE)
        for j in range(i + 1, search.count):
            next_gains[j] = gains[j] - search.doubled[i][j]
        if i + 1 < search.count:
            extend(search, later | 1u << i, cut + gains[i], i + 1, next_gains, next_table)


cdef uint32_t greatest_cut(
    const double* square, Py_ssize_t stride, const int32_t* places, int count
) noexcept nogil:
    cdef Search search
    cdef double[MOST_EXACT_ROWS] totals
    cdef double[TABLE] table
    cdef int i, j, t, size = 1
    search.count, search.greatest, search.best, table[0] = count, 0, 2, 0
    for i in range(count):
        totals[i] = search.losses[i][0] = 0
        for j in range(count):
            totals[i] += square[places[i] * stride + places[j]]
            search.doubled[i][j] = 2 * square[places[i] * stride + places[j]]
    for j in range(1, min(count, TABLE_ROWS + 1)):
        for t in range(size):
            table[size + t] = table[t] + totals[j] - search.losses[j][t]
        for i in range(j + 1, count):
            for t in range(size):
                search.losses[i][size + t] = search.losses[i][t] + search.doubled[i][j]
        size *= 2
    consider(&search, 0, 0, table, size)
    extend(&search, 0, 0, TABLE_ROWS + 1, totals, table)
    return search.best


cdef SubsetKernels kernels = SubsetKernels(greatest_cut)
table = PyCapsule_New(&kernels, NULL, NULL)
