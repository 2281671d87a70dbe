"""A stable merge sort of indices, so that ties fall the same way on every platform."""

from libc.string cimport memcpy


cdef void sort_by_key(
    Py_ssize_t* order, Py_ssize_t n, const double* keys, Py_ssize_t* spare
) noexcept nogil:
    cdef Py_ssize_t half = n // 2, left = 0, right = half, out = 0
    cdef bint from_right
    if n < 2:
        return
    sort_by_key(order, half, keys, spare)
    sort_by_key(order + half, n - half, keys, spare)
    memcpy(spare, order, half * sizeof(Py_ssize_t))
    while left < half and right < n:
        from_right = keys[order[right]] < keys[spare[left]]
        order[out] = order[right] if from_right else spare[left]
        right += from_right
        left += not from_right
        out += 1
    memcpy(order + out, spare + left, (half - left) * sizeof(Py_ssize_t))
