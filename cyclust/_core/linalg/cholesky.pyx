"""Cholesky's factorisation and the inverse of its factor.

Golub and Van Loan, Matrix Computations, section 4.2. Each costs d^3 / 6 multiplications. A pivot is
judged against its own diagonal cell, so the units of a column do not matter.
"""

from libc.float cimport DBL_EPSILON
from libc.math cimport log, sqrt

from cyclust._core.linalg.vectors cimport add_multiple, dot, set_multiple, set_zero
from cyclust._core.runtime.status cimport DEGENERATE, OK, STOPPED
from cyclust._core.runtime.threads cimport stopped

cdef enum:
    UNPOLLED_ROWS = 128


cdef Status cholesky(double* matrix, Py_ssize_t d, Run* run) noexcept nogil:
    """A column at a time, because its cells need not wait for each other."""
    cdef Py_ssize_t i, j
    cdef double* row
    cdef double pivot
    for i in range(d):
        if d > UNPOLLED_ROWS and stopped(run):
            return STOPPED
        row = matrix + i * d
        pivot = row[i] - dot(row, row, i)
        if not pivot > 4 * (i + 1) * DBL_EPSILON * row[i]:
            return DEGENERATE
        row[i] = sqrt(pivot)
        for j in range(i + 1, d):
            matrix[j * d + i] = (matrix[j * d + i] - dot(matrix + j * d, row, i)) / row[i]
        set_zero(row + i + 1, d - i - 1)
    return OK


cdef Status invert_lower(double* lower, Py_ssize_t d, double* spare, Run* run) noexcept nogil:
    cdef Py_ssize_t i, j
    cdef double* row
    for i in range(d):
        if i > UNPOLLED_ROWS and stopped(run):
            return STOPPED
        row = lower + i * d
        set_zero(spare, i)
        for j in range(i):
            add_multiple(spare, row[j], lower + j * d, j + 1)
        row[i] = 1 / row[i]
        set_multiple(row, -row[i], spare, i)
        set_zero(row + i + 1, d - i - 1)
    return OK


cdef double log_determinant(const double* lower, Py_ssize_t d) noexcept nogil:
    cdef Py_ssize_t i
    cdef double total = 0
    for i in range(d):
        total += log(lower[i * d + i])
    return 2 * total
