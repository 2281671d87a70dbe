# Integer arithmetic for cutting work into pieces.

cdef inline Py_ssize_t ceil_div(Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    return (a + b - 1) // b


cdef inline Py_ssize_t round_up(Py_ssize_t a, Py_ssize_t step) noexcept nogil:
    return ceil_div(a, step) * step


cdef inline Py_ssize_t clamp(Py_ssize_t a, Py_ssize_t low, Py_ssize_t high) noexcept nogil:
    """`a` brought into [low, high]; `low` wins if they cross."""
    return max(low, min(a, high))


cdef inline Py_ssize_t merge_step(Py_ssize_t parts) noexcept nogil:
    """How many numbers one task should total, when each is a sum of so many parts."""
    return round_up(clamp(16384 // parts, 64, 2048), 8)
