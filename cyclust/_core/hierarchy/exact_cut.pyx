"""The maximum cut of a few rows, by branch and bound.

Subsets grow by rows in ascending order. Distances are not negative, so what a row would add to the
cut can only fall as others join, and the sum of the positive gains bounds a whole branch. At worst
2^(count - 1) subsets are tried. Of equal cuts, the first in dictionary order wins.
"""

cdef double TIE = 1e-13

cdef struct Search:
    int count
    double[MOST_EXACT_ROWS][MOST_EXACT_ROWS] doubled    # twice each distance
    double to_beat
    uint32_t best


cdef void extend(
    Search* search, uint32_t subset, double cut, int start, const double* gains
) noexcept nogil:
    """Try each row from `start` as the next member; gains[i] is what row i adds to the cut."""
    cdef double[MOST_EXACT_ROWS] after
    cdef double bound
    cdef int i, j
    for i in range(start, search.count):
        if gains[i] <= 0:
            continue
        bound = cut + gains[i]
        if bound > search.to_beat:
            search.best, search.to_beat = subset | 1u << i, bound * (1 + TIE)
        for j in range(i + 1, search.count):
            after[j] = gains[j] - search.doubled[i][j]
            bound += max(after[j], 0.0)
        if bound > search.to_beat:
            extend(search, subset | 1u << i, cut + gains[i], i + 1, after)


cdef uint32_t greatest_cut(
    const double* square, Py_ssize_t stride, const int32_t* places, int count
) noexcept nogil:
    cdef Search search
    cdef double[MOST_EXACT_ROWS] totals
    cdef int i, j
    search.count, search.to_beat, search.best = count, 0, 2
    for i in range(count):
        totals[i] = 0
        for j in range(count):
            totals[i] += square[places[i] * stride + places[j]]
            search.doubled[i][j] = 2 * square[places[i] * stride + places[j]]
    extend(&search, 0, 0, 1, totals)
    return search.best
