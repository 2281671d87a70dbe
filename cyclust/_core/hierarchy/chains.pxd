from cyclust._core.hierarchy.clusters cimport Clusters
from cyclust._core.runtime.status cimport Status

# Merge clusters under a reducible linkage, children first, until one is left. If the space cannot
# search, stop when the shortlists prove no more unions of up to `largest` rows.
cdef Status follow_chains(Clusters* clusters, double largest) noexcept nogil
