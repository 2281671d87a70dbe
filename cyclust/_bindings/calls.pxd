from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# One call into the core: pass `&call.run` without the GIL, then `call.check(status)`.
cdef class Call:
    cdef Run run
    cdef object report
    cdef object error       # what a callback raised

    cdef int check(self, Status status) except -1
