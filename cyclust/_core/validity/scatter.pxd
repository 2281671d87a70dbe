from libc.stdint cimport int32_t

from cyclust._core.kernels.records cimport Errors
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status

# How labelled rows lie about their clusters' means, in working units.
cdef struct Scatter:
    const Matrix* frame
    Py_ssize_t k
    double* records
    double* means           # NaN where a cluster has no observed cell
    Errors* errors          # NULL after `measure_means`

# Every cluster must have a row of positive weight. The arrays live in `keep`.
cdef Status measure_scatter(
    Scatter* scatter, const Matrix* X, const int32_t* labels, Py_ssize_t k, Scratch* keep
) noexcept nogil

# The same without the errors, in one pass.
cdef Status measure_means(
    Scatter* scatter, const Matrix* X, const int32_t* labels, Py_ssize_t k, Scratch* keep
) noexcept nogil

# The means, from the records.
cdef void find_means(Scatter* scatter) noexcept nogil

cdef double within_squares(const Scatter* scatter) noexcept nogil
cdef double between_squares(const Scatter* scatter) noexcept nogil

# Both are NaN where they are undefined.
cdef double calinski_harabasz(const Scatter* scatter) noexcept nogil
cdef Status davies_bouldin(const Scatter* scatter, double* index, Scratch* keep) noexcept nogil
