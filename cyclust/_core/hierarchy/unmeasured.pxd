from libc.stdint cimport uint8_t

from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# Set bit j of row i for each pair that has no distance. `bits` is n rows of ceil(n / 8) zero bytes.
cdef Status mark_unmeasured(const Matrix* X, uint8_t* bits, Run* run) noexcept nogil
