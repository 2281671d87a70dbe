from cyclust._core.hierarchy.clusters cimport Clusters
from cyclust._core.runtime.status cimport Status

# Merge the closest pair until one cluster is left. The merges are listed in their final order.
cdef Status merge_closest(Clusters* clusters) noexcept nogil
