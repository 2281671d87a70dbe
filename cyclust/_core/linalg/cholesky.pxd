from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# Matrices are d x d and row-major. Only lower triangles are read, and upper ones are set to zero.

# Replace A by L, where A = L L'. DEGENERATE unless A is positive definite beyond rounding.
cdef Status cholesky(double* matrix, Py_ssize_t d, Run* run) noexcept nogil

# Replace L by its inverse. `spare` holds d numbers.
cdef Status invert_lower(double* lower, Py_ssize_t d, double* spare, Run* run) noexcept nogil

# The logarithm of the determinant of L L'.
cdef double log_determinant(const double* lower, Py_ssize_t d) noexcept nogil
