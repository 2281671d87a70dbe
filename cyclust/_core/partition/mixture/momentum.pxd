from cyclust._core.partition.mixture.em cimport Em
from cyclust._core.partition.mixture.models cimport Model
from cyclust._core.runtime.status cimport Status

# Whether the line through two mixtures of this model stays in it.
cdef bint takes_momentum(Model model) noexcept nogil

# As `climb`, to the same test of convergence, but in fewer updates where EM is slow.
cdef Status hasten(Em* em, Py_ssize_t max_iter, double tol) noexcept nogil
