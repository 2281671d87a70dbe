from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# `memberships` is n x k, and need not be surveyed. BAD_ARGUMENT unless its rows are shares of 1.

cdef Status partition_coefficient(const Matrix* memberships, double* index, Run* run) noexcept nogil
cdef Status partition_entropy(const Matrix* memberships, double* index, Run* run) noexcept nogil

# X's weights count, and `centers` are in the caller's units.
cdef Status xie_beni(
    const Matrix* memberships, const Matrix* X, const double* centers, double m, double* index,
    Run* run,
) noexcept nogil
