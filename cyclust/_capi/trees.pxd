from cyclust._capi.session cimport Input

cdef int agglomerative(Input input, int linkage, double* tree) noexcept nogil
cdef int divisive(Input input, int rule, double* tree) noexcept nogil
cdef int order_leaves(Input input, const double* tree, double* ordered) noexcept nogil
cdef int cut(const double* tree, Py_ssize_t n, Py_ssize_t k, int* labels) noexcept nogil
