# Integer arithmetic for cutting work into pieces.

cdef inline Py_ssize_t ceil_div(Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    return (a + b - 1) // b


cdef inline Py_ssize_t round_up(Py_ssize_t a, Py_ssize_t step) noexcept nogil:
    return ceil_div(a, step) * step


cdef inline Py_ssize_t clamp(Py_ssize_t a, Py_ssize_t low, Py_ssize_t high) noexcept nogil:
    """`a` brought into [low, high]; `low` wins if they cross."""
    return max(low, min(a, high))


cdef inline Py_ssize_t even_step(Py_ssize_t n, Py_ssize_t most, int n_threads) noexcept nogil:
    """The step of at most `most`, or 1, that gives each thread as many tasks."""
    return ceil_div(n, round_up(ceil_div(n, max(most, 1)), n_threads))


cdef inline Py_ssize_t even_count(Py_ssize_t count) noexcept nogil:
    """For tasks that must not depend on the threads: if they are few, the nearest power of two."""
    cdef Py_ssize_t power = 1
    while count < 64 and 3 * power <= 2 * count:
        power *= 2
    return power if count < 64 else count


cdef inline Py_ssize_t merge_step(Py_ssize_t parts) noexcept nogil:
    """How many numbers one task should total, when each is a sum of so many parts."""
    return round_up(clamp(16384 // parts, 64, 2048), 8)
