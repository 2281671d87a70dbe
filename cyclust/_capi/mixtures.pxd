from cyclust._capi.session cimport Input

cdef int gaussian_mixture(
    Input input, Py_ssize_t k, double* centers, int* labels, double* weights, double* covariances,
    double* memberships, double* facts,
) noexcept nogil
