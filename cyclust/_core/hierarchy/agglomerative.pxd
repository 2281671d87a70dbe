from cyclust._core.kernels.linkages cimport Linkage
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# Build the tree of a surveyed matrix, and write it as SciPy's (n - 1) x 4 matrix in the caller's
# units. Weights are not used. BAD_ARGUMENT if the linkage makes no sense for the metric,
# NO_DISTANCE if a pair of rows has none, INFINITE_CELL if a height overflows.
cdef Status agglomerative(const Matrix* X, Linkage linkage, double* tree, Run* run) noexcept nogil

# Whether `agglomerative` stores the distances between the rows.
cdef bint needs_matrix(const Matrix* X, Linkage linkage) noexcept nogil
