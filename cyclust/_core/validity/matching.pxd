from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status
from cyclust._core.validity.overlap cimport Overlap

# The largest share of the rows that a one-to-one matching of the clusters can get right.
cdef Status matched_accuracy(const Overlap* overlap, double* share, Scratch* keep) noexcept nogil
