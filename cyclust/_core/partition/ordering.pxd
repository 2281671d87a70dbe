from cyclust._core.kernels.records cimport Errors
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# order[c] = the cluster that should have label c: heaviest first, ties by first row.
cdef Status order_clusters(
    const Errors* clusters, Py_ssize_t k, Py_ssize_t* order, Run* run
) noexcept nogil

# out[c] = rows[order[c]], for k rows of `width` doubles.
cdef void reorder_rows(
    const double* rows, const Py_ssize_t* order, Py_ssize_t k, Py_ssize_t width, double* out
) noexcept nogil


cdef inline bint in_order(const Py_ssize_t* order, Py_ssize_t k) noexcept nogil:
    cdef Py_ssize_t c
    for c in range(k):
        if order[c] != c:
            return False
    return True
