from cyclust._core.rows.packing cimport Packed
from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# The most rows for which a square matrix may be chosen over a leaner method.
cdef Py_ssize_t largest_square() noexcept nogil

# The doubles from one row of n distances to the next: whole tiles or more, and an odd number of
# cache lines, so that a column does not crowd into a few cache sets.
cdef Py_ssize_t square_stride(Py_ssize_t n) noexcept nogil

# Room for the distances between n rows.
cdef double* take_square(Scratch* scratch, Py_ssize_t n) noexcept nogil

# Set out[p * stride + q] to the distance between positions p >= q and, under `symmetric`, the rest
# too; otherwise the rest is arbitrary. NO_DISTANCE if a pair has none.
cdef Status fill_square(const Packed* rows, double* out, bint symmetric, Run* run) noexcept nogil
