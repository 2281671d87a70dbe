from cyclust._core.hierarchy.clusters cimport Clusters
from cyclust._core.hierarchy.pooling cimport Members
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.status cimport Status

# Make those merges of complete, average or weighted linkage that are cheaper without a matrix, and
# list the clusters that are left, which then need another space. The rows must be points.
cdef Status merge_early(Clusters* clusters, const Matrix* X, Members* members) noexcept nogil
