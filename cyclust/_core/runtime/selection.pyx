"""Hoare's FIND (1961), with no branch on a key in its loops. Expected cost: O(n)."""

from cyclust._core.runtime.random cimport Random, random_bits

cdef enum:
    FEW = 12


cdef inline Py_ssize_t partition(
    double* keys, Py_ssize_t count, double pivot, bint equals
) noexcept nogil:
    """Bring the keys below the pivot to the front, and its equals too if asked. Count them."""
    cdef Py_ssize_t i, front = 0
    cdef double key
    for i in range(count):
        key = keys[i]
        keys[i] = keys[front]
        keys[front] = key
        front += key <= pivot if equals else key < pivot
    return front


cdef inline void sort_few(double* keys, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i, j
    cdef double key, other
    for i in range(1, count):
        key = keys[i]
        for j in range(i):
            other = keys[j]
            keys[j] = key if key < other else other
            key = key if key > other else other
        keys[i] = key


cdef void select(double* keys, Py_ssize_t count, Py_ssize_t rank) noexcept nogil:
    cdef Random rng = Random(count)
    cdef Py_ssize_t i, front
    cdef double pivot, a, b
    while count > FEW:
        i = (random_bits(&rng) >> 32) * count >> 32
        a, b = keys[i], keys[count - 1 - i]
        pivot = max(min(a, b), min(max(a, b), keys[count // 2]))
        front = partition(keys, count, pivot, False)
        if front == 0:
            front = partition(keys, count, pivot, True)
            if rank < front:
                return
        if rank < front:
            count = front
        else:
            keys, count, rank = keys + front, count - front, rank - front
    sort_few(keys, count)
