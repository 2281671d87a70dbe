from cyclust._core.hierarchy.division cimport Division
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# Split down to single rows by 2-means. The heights are sums of squares of the working rows.
cdef Status bisect_all(const Matrix* X, Division* division, Run* run) noexcept nogil
