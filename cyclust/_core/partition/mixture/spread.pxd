from libc.stdint cimport int32_t

from cyclust._core.partition.mixture.space cimport Space
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# The k means of labelled rows, and each column's pooled variance about them: zero if it is no more
# than rounding. `means` holds a guess, which is kept where a cluster has no observed cell.
cdef Status measure_spread(
    const Matrix* X, const int32_t* labels, Py_ssize_t k, double* means, double* variances, Run* run
) noexcept nogil

# The same for column j, from a CENSUS about `means`. False if they were too far off to trust it.
cdef bint pool_column(
    const double* records, Py_ssize_t k, Py_ssize_t d, Py_ssize_t j, double* means,
    double* variances,
) noexcept nogil

# The flat in which the rows lie, and each column's variance. Empty directions are sought only with
# `relations`, which costs n d^2. `labels` is space for n.
cdef Status find_space(
    const Matrix* X, bint relations, Space* space, double* variances, int32_t* labels, Scratch* keep
) noexcept nogil
