from cyclust._core.partition.mixture.em cimport Em
from cyclust._core.runtime.status cimport Status

# As `climb`, to the same test of convergence, but in fewer updates where EM is slow.
cdef Status hasten(Em* em, Py_ssize_t max_iter, double tol) noexcept nogil
