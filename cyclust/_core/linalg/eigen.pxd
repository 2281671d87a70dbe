from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# Replace a symmetric d x d row-major matrix, of which the lower triangle is read, by its
# eigenvectors, one a row, and write their eigenvalues, largest first. Each vector has length 1, and
# its first cell of the largest size is positive. `spare` holds 2 d numbers. Returns OK, STOPPED, or
# DEGENERATE if a cell is not finite.
cdef Status symmetric_eigen(
    double* matrix, Py_ssize_t d, double* values, double* spare, Run* run
) noexcept nogil
