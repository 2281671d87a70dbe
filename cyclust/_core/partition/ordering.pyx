"""The numbering of clusters that every family shares."""

from libc.string cimport memcpy

from cyclust._core.runtime.memory cimport Scratch, new_scratch, release, take_doubles, take_indices
from cyclust._core.runtime.sorting cimport argsort, sort_by_key
from cyclust._core.runtime.status cimport OK


cdef Status order_clusters(
    const Errors* clusters, Py_ssize_t k, Py_ssize_t* order, Run* run
) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef double* keys = take_doubles(&scratch, k)
    cdef Py_ssize_t* spare = take_indices(&scratch, k)
    cdef Py_ssize_t c
    if not scratch.failed:
        for c in range(k):
            keys[c] = clusters[c].first_row
        argsort(keys, k, order, spare)
        for c in range(k):
            keys[c] = -clusters[c].weight
        sort_by_key(order, k, keys, spare)
    return release(&scratch, OK)


cdef void reorder_rows(
    const double* rows, const Py_ssize_t* order, Py_ssize_t k, Py_ssize_t width, double* out
) noexcept nogil:
    cdef Py_ssize_t c
    for c in range(k):
        memcpy(out + c * width, rows + order[c] * width, width * sizeof(double))
