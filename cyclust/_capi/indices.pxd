from cyclust._capi.session cimport Input

cdef int score(
    Input input, Py_ssize_t k, const int* labels, int index, double* value
) noexcept nogil
cdef int silhouette_samples(
    Input input, Py_ssize_t k, const int* labels, double* widths
) noexcept nogil
