"""Eigenvalues and eigenvectors of a symmetric matrix.

Householder's reduction to tridiagonal form, then implicit QR steps with Wilkinson's shift (Golub
and Van Loan, Matrix Computations, section 8.3). Throughout, A = V' T V with orthonormal rows in V.
It costs about 9 d^3 operations, and each eigenvalue is exact to rounding in the largest.
"""

from libc.float cimport DBL_EPSILON
from libc.math cimport copysign, fabs, frexp, isfinite, ldexp, sqrt
from libc.string cimport memcpy

from cyclust._core.linalg.vectors cimport add_multiple, dot, rotate, set_multiple, set_zero
from cyclust._core.runtime.status cimport DEGENERATE, OK, STOPPED
from cyclust._core.runtime.threads cimport stopped

cdef enum:
    UNPOLLED_ROWS = 64
    STEPS_PER_VALUE = 60

# Beside a largest cell near 1, smaller cells are zero, so that no square underflows.
cdef double NEGLIGIBLE = 1e-70

cdef struct Tridiagonal:
    double* diagonal
    double* beside          # beside[i] joins i - 1 and i
    double* vectors
    Py_ssize_t d


cdef double normalize(double* matrix, Py_ssize_t d) noexcept nogil:
    """Divide the lower triangle by a power of two near its largest cell; 0 if one is not finite."""
    cdef Py_ssize_t i, j
    cdef double largest = 0, unit
    cdef int exponent
    for i in range(d):
        for j in range(i + 1):
            if not isfinite(matrix[i * d + j]):
                return 0
            largest = max(largest, fabs(matrix[i * d + j]))
    frexp(largest, &exponent)
    unit = ldexp(1, max(exponent - 1, -1000))
    for i in range(d):
        set_multiple(matrix + i * d, 1 / unit, matrix + i * d, i + 1)
    return unit


cdef double reflect(double* matrix, Py_ssize_t d, Py_ssize_t last, double* image) noexcept nogil:
    """Clear row `last` up to the cell beside the diagonal, which is returned, by I - u u'.

    The row is left holding u.
    """
    cdef double* u = matrix + last * d
    cdef double* row
    cdef double beside = u[last - 1], rest = dot(u, u, last - 1), length
    cdef Py_ssize_t i
    if rest < NEGLIGIBLE * NEGLIGIBLE:
        set_zero(u, last)
        return beside
    length = copysign(sqrt(rest + beside * beside), beside)
    u[last - 1] += length
    set_multiple(u, 1 / sqrt(length * u[last - 1]), u, last)
    for i in range(last):
        row = matrix + i * d
        image[i] = dot(row, u, i + 1)
        add_multiple(image, u[i], row, i)
    add_multiple(image, -dot(image, u, last) / 2, u, last)
    for i in range(last):
        add_multiple(matrix + i * d, -u[i], image, i + 1)
        add_multiple(matrix + i * d, -image[i], u, i + 1)
    return -length


cdef Status tridiagonalize(Tridiagonal T, double* spare, Run* run) noexcept nogil:
    cdef Py_ssize_t d = T.d, last, i
    cdef double* u
    for last in range(d - 1, 0, -1):
        if last > UNPOLLED_ROWS and stopped(run):
            return STOPPED
        T.beside[last] = reflect(T.vectors, d, last, spare)
    for last in range(d):
        if last > UNPOLLED_ROWS and stopped(run):
            return STOPPED
        u = T.vectors + last * d
        T.diagonal[last] = u[last]
        for i in range(last):
            add_multiple(T.vectors + i * d, -dot(T.vectors + i * d, u, last), u, last)
        set_zero(u, d)
        u[last] = 1
    return OK


cdef void qr_step(Tridiagonal T, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    """Chase the bulge from row `first` to row `last`."""
    cdef double* a = T.diagonal
    cdef double* b = T.beside
    cdef double half = (a[last - 1] - a[last]) / 2, square = b[last] * b[last]
    cdef double shift = a[last] - square / (half + copysign(sqrt(half * half + square), half))
    cdef double x = a[first] - shift, bulge = b[first + 1], length, cosine, sine, mixed
    cdef Py_ssize_t i
    for i in range(first, last):
        length = sqrt(x * x + bulge * bulge)
        cosine, sine = (x / length, bulge / length) if length else (1.0, 0.0)
        if i > first:
            b[i] = length
        mixed = (a[i + 1] - a[i]) * sine + 2 * cosine * b[i + 1]
        a[i] += sine * mixed
        a[i + 1] -= sine * mixed
        x = b[i + 1] = cosine * mixed - b[i + 1]
        if i + 1 < last:
            bulge = sine * b[i + 2]
            b[i + 2] *= cosine
        rotate(T.vectors + i * T.d, T.vectors + (i + 1) * T.d, cosine, sine, T.d)


cdef inline bint splits(Tridiagonal T, Py_ssize_t i) noexcept nogil:
    cdef double around = fabs(T.diagonal[i - 1]) + fabs(T.diagonal[i])
    return fabs(T.beside[i]) <= DBL_EPSILON * (around + DBL_EPSILON)


cdef Status diagonalize(Tridiagonal T, Run* run) noexcept nogil:
    cdef Py_ssize_t last = T.d - 1, first, steps = STEPS_PER_VALUE * T.d
    while last > 0 and steps:
        if T.d > UNPOLLED_ROWS and stopped(run):
            return STOPPED
        first = last
        while first > 0 and not splits(T, first):
            first -= 1
        T.beside[first] = 0
        if first == last:
            last -= 1
        else:
            qr_step(T, first, last)
            steps -= 1
    return OK if steps else DEGENERATE


cdef void arrange(Tridiagonal T, double* spare) noexcept nogil:
    """Largest eigenvalue first, and each vector's largest cell positive."""
    cdef Py_ssize_t d = T.d, i, j, best, peak
    for i in range(d):
        best, peak = i, 0
        for j in range(i + 1, d):
            if T.diagonal[j] > T.diagonal[best]:
                best = j
        T.diagonal[i], T.diagonal[best] = T.diagonal[best], T.diagonal[i]
        memcpy(spare, T.vectors + best * d, d * sizeof(double))
        if best != i:
            memcpy(T.vectors + best * d, T.vectors + i * d, d * sizeof(double))
        for j in range(d):
            if fabs(spare[j]) > fabs(spare[peak]):
                peak = j
        set_multiple(T.vectors + i * d, copysign(1, spare[peak]), spare, d)


cdef Status symmetric_eigen(
    double* matrix, Py_ssize_t d, double* values, double* spare, Run* run
) noexcept nogil:
    cdef Tridiagonal T = Tridiagonal(values, spare, matrix, d)
    cdef double unit = normalize(matrix, d)
    cdef Status status = tridiagonalize(T, spare + d, run) if unit else DEGENERATE
    if status == OK:
        status = diagonalize(T, run)
    if status == OK:
        arrange(T, spare)
        set_multiple(values, unit, values, d)
    return status
