# Operations on contiguous vectors and small row-major matrices, in a fixed order of summation.

from libc.string cimport memset


cdef inline double dot(const double* a, const double* b, Py_ssize_t n) noexcept nogil:
    cdef double[8] sums = [0, 0, 0, 0, 0, 0, 0, 0]
    cdef Py_ssize_t i, j, whole = n - n % 8
    cdef double rest = 0
    for i from 0 <= i < whole by 8:
        for j in range(8):
            sums[j] += a[i + j] * b[i + j]
    for i in range(whole, n):
        rest += a[i] * b[i]
    for j in range(4 if whole else 0):
        rest += sums[j] + sums[j + 4]
    return rest


cdef inline void add_multiple(
    double* target, double factor, const double* source, Py_ssize_t n
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        target[i] += factor * source[i]


cdef inline void set_multiple(
    double* target, double factor, const double* source, Py_ssize_t n
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        target[i] = factor * source[i]


cdef inline void rotate(
    double* a, double* b, double cosine, double sine, Py_ssize_t n
) noexcept nogil:
    """(a, b) becomes (cosine a + sine b, cosine b - sine a)."""
    cdef Py_ssize_t i
    for i in range(n):
        a[i], b[i] = cosine * a[i] + sine * b[i], cosine * b[i] - sine * a[i]


cdef inline void set_zero(double* target, Py_ssize_t n) noexcept nogil:
    memset(target, 0, n * sizeof(double))


cdef inline void mirror_lower(double* matrix, Py_ssize_t d) noexcept nogil:
    """Copy the lower triangle onto the upper."""
    cdef Py_ssize_t i, j
    for i in range(d):
        for j in range(i):
            matrix[j * d + i] = matrix[i * d + j]
