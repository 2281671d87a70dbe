from cyclust._core.rows.packing cimport Packed
from cyclust._core.runtime.sizes cimport round_up
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# Set out[p * stride + q] to the distance between positions p >= q and, under `symmetric`, the rest
# too; otherwise the rest is arbitrary. NO_DISTANCE if a pair has none.
cdef Status fill_square(
    const Packed* rows, double* out, Py_ssize_t stride, bint symmetric, Run* run
) noexcept nogil


cdef inline Py_ssize_t square_stride(Py_ssize_t n) noexcept nogil:
    """An odd number of cache lines, so that a column does not crowd into a few cache sets."""
    return round_up(n, 8) | 8
