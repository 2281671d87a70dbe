from cyclust._capi.session cimport Input

cdef int kmeans(
    Input input, Py_ssize_t k, double* centers, int* labels, double* facts
) noexcept nogil
cdef int assign(Input input, Py_ssize_t k, const double* centers, int* labels) noexcept nogil
cdef int fuzzy_cmeans(
    Input input, Py_ssize_t k, double* centers, int* labels, double* memberships, double* facts
) noexcept nogil
cdef int fuzzy_memberships(
    Input input, Py_ssize_t k, const double* centers, double m, double* memberships
) noexcept nogil
cdef int som(
    Input input, Py_ssize_t rows, Py_ssize_t columns, double* centers, int* labels, double* facts
) noexcept nogil
