from cyclust._core.hierarchy.nodes cimport Tree
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# Write the tree's linkage matrix with children swapped so that the sum of the distances between
# neighbouring leaves is least. NO_DISTANCE if a pair of X's rows has none.
cdef Status order_leaves(
    const Tree* tree, const Matrix* X, double* linkage, Run* run
) noexcept nogil
