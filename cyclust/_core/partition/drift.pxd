from cyclust._core.kernels.nearest cimport Found, NearestKernels, Sieve
from cyclust._core.rows.packing cimport Packed
from cyclust._core.runtime.memory cimport Scratch

cdef const NearestKernels* nearest_kernels

# How far the centres have moved since the last search, and which of them count as movers.
cdef struct Drift:
    Py_ssize_t capacity, k, d
    double* previous
    Sieve sieve
    Py_ssize_t* movers      # all centres, farthest moved first; the first n_movers are the movers
    Py_ssize_t n_movers
    double* keys

cdef Drift new_drift(Py_ssize_t capacity, Py_ssize_t d, Scratch* keep) noexcept nogil

# Compare the centres with the previous ones, and remember them. Returns whether any changed.
cdef bint measure_drift(Drift* drift, const double* centers, Py_ssize_t k) noexcept nogil

# Choose the movers. False if screening every row is cheaper; otherwise `cycles` becomes the cost
# of a row.
cdef bint plan_search(
    Drift* drift, const Packed* packed, Found known, double* cycles
) noexcept nogil


cdef inline float widened(double bound, int direction) noexcept nogil:
    """A bound in float32, moved up (1) or down (-1) past any rounding."""
    return <float>(bound * (1 + direction * 2.5e-7) + direction * 1e-30)


cdef inline double row_cycles(const Packed* packed, Py_ssize_t k) noexcept nogil:
    """About what it costs to screen one row against k centres."""
    cdef Py_ssize_t terms = 2 * packed.X.d if packed.X.incomplete else packed.X.d
    return (k * (terms + 5.0) + 40) / (2 * packed.kernels.lanes)


cdef inline bint bounds_pay(const Packed* packed, Py_ssize_t k) noexcept nogil:
    return row_cycles(packed, k) > 5 and row_cycles(packed, k) * packed.n > 10000
