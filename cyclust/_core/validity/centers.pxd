from libc.stdint cimport int32_t

from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status
from cyclust._core.validity.scatter cimport Scatter

# The clusters' means as rows for `pair_distance`, whose distances are in the working units.
cdef Matrix means_of(const Scatter* scatter) noexcept nogil

# Both are in the rows' metric and the caller's units, and NaN if no pair has a distance.
cdef Status homogeneity(
    const Scatter* scatter, const int32_t* labels, double* mean, Scratch* keep
) noexcept nogil
cdef Status separation(const Scatter* scatter, double* mean, Scratch* keep) noexcept nogil
