from cyclust._core.hierarchy.clusters cimport Clusters
from cyclust._core.runtime.status cimport Status

# List the edges of a minimum spanning tree as merges, in no order. The space needs no `unite`.
cdef Status span(Clusters* clusters) noexcept nogil
