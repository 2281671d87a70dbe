from cyclust._core.hierarchy.nodes cimport Tree
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# The height at which each pair of rows joins, as n (n - 1) / 2 condensed distances.
cdef Status cophenetic(const Tree* tree, double* distances, Run* run) noexcept nogil

# Pearson's correlation of those with X's distances, over the pairs that have one. DEGENERATE if
# either kind is constant.
cdef Status cophenetic_correlation(
    const Tree* tree, const Matrix* X, double* correlation, Run* run
) noexcept nogil
