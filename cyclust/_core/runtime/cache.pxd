# Ask for memory before it is needed. Any address is safe.

cdef extern from * nogil:
    """
    #ifdef __GNUC__
    /* Without the empty asm, GCC drops a function that only prefetches. */
    static inline void prefetch_line(const void* base, Py_ssize_t offset) {
        __builtin_prefetch((void*)((size_t)base + offset));
        __asm__ volatile("");
    }
    #define prefetch_later(base, at) __builtin_prefetch((void*)((size_t)(base) + (at)), 0, 2)
    #else
    #define prefetch_later(base, at)
    #define prefetch_line(base, offset)
    #endif
    """
    void prefetch_line(const void* base, Py_ssize_t offset)
    void prefetch_later(const void* base, Py_ssize_t offset)    # into the second-level cache

cdef enum:
    LOOK_AHEAD = 4096       # bytes, for a loop that reads memory in order


cdef inline void prefetch(const void* base, Py_ssize_t offset, Py_ssize_t size) noexcept nogil:
    """`size` bytes, from `offset` bytes past `base`."""
    cdef Py_ssize_t line
    for line in range(offset, offset + size, 64):
        prefetch_line(base, line)
