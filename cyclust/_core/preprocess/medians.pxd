from cyclust._core.kernels.lines cimport Lines
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# The median of each line's observed cells, or 0 if it has none. INFINITE_CELL if there is one.
cdef Status find_medians(const Lines* X, double* medians, Run* run) noexcept nogil
