from cyclust._core.hierarchy.clusters cimport Clusters
from cyclust._core.hierarchy.pooling cimport Members
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.status cimport Status

# If at most half of the rows are distinct, merge the equal ones and list one row of each cluster.
# Otherwise do nothing. Not for the linkages on squares, which cannot start from such rows.
cdef Status merge_twins(Clusters* clusters, const Matrix* X, Members* members) noexcept nogil
