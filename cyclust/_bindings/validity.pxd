from libc.stdint cimport int32_t

from cyclust._bindings.calls cimport Call
from cyclust._core.validity.scatter cimport Scatter

# What `scatter` returns. Only homogeneity reads the labels and the frame's cells.
cdef dict indices_of(const Scatter* found, const int32_t* labels, wanted, Call call)
