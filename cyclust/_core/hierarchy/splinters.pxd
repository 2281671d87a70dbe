from cyclust._core.hierarchy.division cimport Division
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# Split down to single rows by DIANA's rule, or by the greatest cut. Once `write_division` has
# raised them, the heights are diameters in working units. NO_DISTANCE if a pair has none.
cdef Status splinter_all(const Matrix* X, bint maxcut, Division* division, Run* run) noexcept nogil
