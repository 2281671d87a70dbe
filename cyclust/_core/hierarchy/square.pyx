"""All distances between some rows, as a square matrix. Each pair is measured once."""

from libc.math cimport isnan
from libc.string cimport memcpy

from cyclust._core.rows.sweeps cimport Strip, sweep_pairs
from cyclust._core.runtime.status cimport NO_DISTANCE, OK

cdef struct Square:
    double* cells
    Py_ssize_t stride
    bint symmetric, incomplete
    bint unmeasured         # any thread may set it


cdef void store_strip(void* data, const Strip* strip, int thread) noexcept nogil:
    cdef Square* square = <Square*>data
    cdef Py_ssize_t stride = square.stride, size = strip.tile_count * sizeof(double), i, j
    cdef double* below = square.cells + strip.others_first * stride + strip.tile_first
    cdef double* above = square.cells + strip.tile_first * stride + strip.others_first
    cdef bint unmeasured = False
    for i in range(strip.others_count):
        memcpy(below + i * stride, strip.distances + i * strip.width, size)
        if square.incomplete:
            for j in range(strip.tile_count):
                unmeasured |= isnan(below[i * stride + j]) != 0
    if unmeasured:
        square.unmeasured = True
    if square.symmetric and strip.mirrored:
        for j in range(strip.tile_count):
            for i in range(strip.others_count):
                above[j * stride + i] = strip.distances[i * strip.width + j]


cdef Status fill_square(
    const Packed* rows, double* out, Py_ssize_t stride, bint symmetric, Run* run
) noexcept nogil:
    cdef Square square = Square(out, stride, symmetric, rows.X.incomplete, False)
    cdef Status status = sweep_pairs(rows, store_strip, &square, run)
    return NO_DISTANCE if status == OK and square.unmeasured else status
