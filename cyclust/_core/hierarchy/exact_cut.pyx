"""The maximum cut of a few rows, by Russian doll search (Verfaillie, Lemaître and Schiex 1996).

Subsets grow by rows in ascending order. The rows that are still open can add no more than their own
greatest cut, which was found before, plus what each gains against the rows already placed. At worst
2^count subsets are tried. Of equal cuts, the first in dictionary order wins.
"""

cdef double TIE = 1e-13

cdef struct Search:
    int count
    double[MOST_EXACT_ROWS][MOST_EXACT_ROWS] distances
    # Of the rows from i on:
    double[MOST_EXACT_ROWS + 1][MOST_EXACT_ROWS] totals     # the distances to them from row j
    double[MOST_EXACT_ROWS] ceilings                        # just over their greatest cut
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
        bound = cut + search.ceilings[i]
        for j in range(i, search.count):
            bound += gains[j] - min(search.totals[i][j], gains[j])
            after[j] = gains[j] - 2 * search.distances[i][j]
        if bound <= search.to_beat:
            return
        if cut + gains[i] > search.to_beat:
            search.best, search.to_beat = subset | 1u << i, (cut + gains[i]) * (1 + TIE)
        extend(search, subset | 1u << i, cut + gains[i], i + 1, after)


cdef void add_row(Search* search, int row) noexcept nogil:
    """From the best cut of the later rows to the best with this one too."""
    cdef double[2] sides = [0, 0]
    cdef int j
    for j in range(search.count):
        search.totals[row][j] = search.totals[row + 1][j] + search.distances[row][j]
    for j in range(row + 1, search.count):
        sides[search.best >> j & 1] += search.distances[row][j]
    search.to_beat = (search.to_beat + max(sides[0], sides[1])) * (1 - 100 * TIE)
    search.best = 2u << row
    extend(search, 0, 0, row + 1, search.totals[row])
    search.ceilings[row] = search.to_beat


cdef uint32_t greatest_cut(
    const double* square, Py_ssize_t stride, const int32_t* places, int count
) noexcept nogil:
    cdef Search search
    cdef int i, j
    search.count, search.to_beat, search.best = count, 0, 0
    for i in range(count):
        search.totals[count][i] = 0
        for j in range(count):
            search.distances[i][j] = square[places[i] * stride + places[j]]
    for i in range(count - 1, -1, -1):
        add_row(&search, i)
    return search.best
