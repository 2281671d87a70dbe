"""The best one-to-one matching of two sets of clusters: the Hungarian method (Kuhn 1955).

Each cluster of the smaller side in turn is matched along a shortest augmenting path. Prices keep
every reduced cost at 0 or more, and at 0 on the matching. Counts are whole, so nothing is rounded.
Cost: O(k^3) at worst, and k^2 numbers.
"""

from libc.math cimport INFINITY

from cyclust._core.runtime.memory cimport take, take_doubles, take_indices, take_zeros
from cyclust._core.runtime.status cimport NO_MEMORY, OK, STOPPED
from cyclust._core.runtime.threads cimport Run, stopped
from cyclust._core.validity.overlap cimport Cell

cdef enum:
    NOBODY = -1

# Column `columns` is a spare one, where each path starts.
cdef struct Matching:
    Py_ssize_t rows, columns
    double* costs
    double* row_prices
    double* column_prices
    Py_ssize_t* owners      # by column
    Py_ssize_t* before      # by column: the previous one on its shortest path
    double* slack
    char* reached


cdef Py_ssize_t extend(Matching* m, Py_ssize_t column) noexcept nogil:
    """Reach out from the owner of `column` to the nearest new column, and adjust the prices."""
    cdef Py_ssize_t row = m.owners[column], nearest = NOBODY, j
    cdef double step = INFINITY, cost
    m.reached[column] = True
    for j in range(m.columns):
        if not m.reached[j]:
            cost = m.costs[row * m.columns + j] - m.row_prices[row] - m.column_prices[j]
            if cost < m.slack[j]:
                m.slack[j], m.before[j] = cost, column
            if m.slack[j] < step or (m.slack[j] == step and m.owners[j] == NOBODY):
                step, nearest = m.slack[j], j
    for j in range(m.columns + 1):
        if m.reached[j]:
            m.row_prices[m.owners[j]] += step
            m.column_prices[j] -= step
        else:
            m.slack[j] -= step
    return nearest


cdef Status match_row(Matching* m, Py_ssize_t row, Run* run) noexcept nogil:
    cdef Py_ssize_t column = m.columns, j
    m.owners[column] = row
    for j in range(m.columns + 1):
        m.slack[j], m.reached[j] = INFINITY, False
    while m.owners[column] != NOBODY:
        if stopped(run):
            return STOPPED
        column = extend(m, column)
    while column != m.columns:
        m.owners[column] = m.owners[m.before[column]]
        column = m.before[column]
    return OK


cdef Status matched_accuracy(const Overlap* overlap, double* share, Scratch* keep) noexcept nogil:
    cdef Py_ssize_t rows = min(overlap.k_a, overlap.k_b), columns = max(overlap.k_a, overlap.k_b), i
    cdef Matching m = Matching(
        rows, columns, <double*>take_zeros(keep, rows * columns, sizeof(double)),
        <double*>take_zeros(keep, rows, sizeof(double)),
        <double*>take_zeros(keep, columns + 1, sizeof(double)), take_indices(keep, columns + 1),
        take_indices(keep, columns), take_doubles(keep, columns + 1),
        <char*>take(keep, columns + 1, 1),
    )
    cdef Cell cell
    cdef double right = 0
    if keep.failed:
        return NO_MEMORY
    for i in range(overlap.n_cells):
        cell = overlap.cells[i]
        if overlap.k_a > overlap.k_b:
            cell.a, cell.b = cell.b, cell.a
        m.costs[cell.a * columns + cell.b] = -cell.size
    for i in range(columns):
        m.owners[i] = NOBODY
    for i in range(rows):
        if match_row(&m, i, keep.run) != OK:
            return STOPPED
    for i in range(columns):
        if m.owners[i] != NOBODY:
            right -= m.costs[m.owners[i] * columns + i]
    share[0] = right / overlap.n
    return OK
