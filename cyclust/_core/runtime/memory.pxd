from libc.stdint cimport int32_t

from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# Memory that is freed all at once. Take what a step needs, test `failed` once, and end with
# `return release(&scratch, status)`. One Scratch serves one thread.
cdef struct Scratch:
    Run* run
    void* newest
    double taken, allowance
    bint failed

cdef Scratch new_scratch(Run* run) noexcept nogil

# `count` items of `size` bytes, aligned to a cache line; NULL once anything has failed.
cdef void* take(Scratch* scratch, Py_ssize_t count, Py_ssize_t size) noexcept nogil
cdef void* take_zeros(Scratch* scratch, Py_ssize_t count, Py_ssize_t size) noexcept nogil

# Free everything. Returns NO_MEMORY if a `take` failed, and `status` otherwise.
cdef Status release(Scratch* scratch, Status status) noexcept nogil


cdef inline double* take_doubles(Scratch* scratch, Py_ssize_t count) noexcept nogil:
    return <double*>take(scratch, count, sizeof(double))


cdef inline Py_ssize_t* take_indices(Scratch* scratch, Py_ssize_t count) noexcept nogil:
    return <Py_ssize_t*>take(scratch, count, sizeof(Py_ssize_t))


cdef inline float* take_floats(Scratch* scratch, Py_ssize_t count) noexcept nogil:
    return <float*>take(scratch, count, sizeof(float))


cdef inline int32_t* take_labels(Scratch* scratch, Py_ssize_t count) noexcept nogil:
    return <int32_t*>take(scratch, count, sizeof(int32_t))
