from cyclust._bindings.calls cimport Call
from cyclust._bindings.rows cimport Rows
from cyclust._core.partition.source cimport Source

# A Python function as a fit loop's pass: `accumulate(model, request) -> statistics`.
cdef class CallbackSource:
    cdef object accumulate
    cdef Rows frame
    cdef Call call
    cdef Py_ssize_t model_size, statistics_size

    cdef Source source(self)
