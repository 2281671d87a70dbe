"""Find the pairs of rows that have no distance, to explain why a tree was refused: O(n^2 d)."""

from libc.math cimport isnan

from cyclust._core.rows.packing cimport Packed
from cyclust._core.rows.pairs cimport open_pairs
from cyclust._core.rows.sweeps cimport Strip, sweep_pairs
from cyclust._core.runtime.memory cimport Scratch, new_scratch, release
from cyclust._core.runtime.sizes cimport ceil_div
from cyclust._core.runtime.status cimport OK


cdef struct Marks:
    uint8_t* bits
    Py_ssize_t stride


cdef void mark(void* job, const Strip* strip, int thread) noexcept nogil:
    cdef Marks* marks = <Marks*>job
    cdef Py_ssize_t i, j, a, b
    for i in range(strip.others_count):
        for j in range(strip.tile_count):
            a, b = strip.others_first + i, strip.tile_first + j
            if a != b and isnan(strip.distances[i * strip.width + j]):
                marks.bits[a * marks.stride + b // 8] |= 1 << b % 8
                marks.bits[b * marks.stride + a // 8] |= 1 << a % 8


cdef Status mark_unmeasured(const Matrix* X, uint8_t* bits, Run* run) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef Marks marks = Marks(bits, ceil_div(X.n, 8))
    cdef Packed rows
    cdef Status status = open_pairs(&rows, X, NULL, X.n, &scratch)
    if status == OK:
        status = sweep_pairs(&rows, mark, &marks, run)
    return release(&scratch, status)
