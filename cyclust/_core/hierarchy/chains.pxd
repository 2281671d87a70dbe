from cyclust._core.hierarchy.clusters cimport Clusters
from cyclust._core.runtime.status cimport Status

# Merge clusters under a reducible linkage, children first, until one is left.
cdef Status follow_chains(Clusters* clusters) noexcept nogil

# Make only those unions, of up to `largest` rows, that the shortlists prove with no search.
cdef Status merge_proved(Clusters* clusters, double largest) noexcept nogil
