"""Equal rows, found by hashing in O(nd) time. They merge first, in row order, at height zero.

Their distances cancel in a product and so are the slowest to measure, and one of them can stand
for all.
"""

from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcmp, memcpy, memset

from cyclust._core.hierarchy.clusters cimport Space, holder, is_alive, merge
from cyclust._core.kernels.linkages cimport Union
from cyclust._core.kernels.shortlists cimport NOBODY
from cyclust._core.rows.reading cimport exact
from cyclust._core.runtime.memory cimport Scratch, new_scratch, release, take_doubles, take_labels
from cyclust._core.runtime.status cimport NO_MEMORY, OK, STOPPED
from cyclust._core.runtime.threads cimport stopped


cdef Py_ssize_t first_twin(
    const Matrix* X, Py_ssize_t i, int32_t* table, double* buffers
) noexcept nogil:
    """The first row that equals row i. `table` has 2n places for the distinct rows so far."""
    cdef const double* row = exact.read(X, i, 1, buffers)
    cdef uint64_t code = 0, bits
    cdef Py_ssize_t j
    for j in range(X.d):
        memcpy(&bits, row + j, sizeof(double))
        code = (code ^ bits) * 0x9E3779B97F4A7C15ULL
        code ^= code >> 32
    j = code % <uint64_t>(2 * X.n)
    while table[j] != NOBODY:
        if memcmp(row, exact.read(X, table[j], 1, buffers + X.d), X.d * sizeof(double)) == 0:
            return table[j]
        j = (j + 1) % (2 * X.n)
    table[j] = i
    return i


cdef void unite(void* state, Py_ssize_t a, Py_ssize_t b, Union ab) noexcept nogil:
    """The union is as far from every cluster as its parts were."""


cdef Status merge_twins(Clusters* clusters, const Matrix* X, Members* members) noexcept nogil:
    cdef Scratch scratch = new_scratch(clusters.run)
    cdef int32_t* table = take_labels(&scratch, 2 * X.n)
    cdef int32_t* twins = take_labels(&scratch, X.n)
    cdef double* buffers = take_doubles(&scratch, 2 * X.d)
    cdef Py_ssize_t i, distinct = 0, c = 0
    if scratch.failed:
        return release(&scratch, NO_MEMORY)
    memset(table, NOBODY, 2 * X.n * sizeof(int32_t))
    for i in range(X.n):
        twins[i] = first_twin(X, i, table, buffers)
        distinct += twins[i] == i
        if 2 * distinct > X.n:
            return release(&scratch, OK)
        if i % 256 == 255 and stopped(clusters.run):
            return release(&scratch, STOPPED)
    clusters.space = Space(NULL, NULL, unite, NULL)
    for i in range(X.n):
        if twins[i] != i:
            merge(clusters, holder(clusters, twins[i]), i, 0)
    for i in range(X.n):
        if is_alive(clusters, i):
            members.slots[c], members.starts[c], members.rows[c], members.shares[c] = i, c, i, 1
            c += 1
    members.count = members.starts[c] = c
    return release(&scratch, OK)
