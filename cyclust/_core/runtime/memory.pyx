"""Scratch memory. Every allocation in the core passes through here.

Linux grants almost any request and kills the process when the pages are touched, so a large
request is compared with the memory available before it is made.
"""

from libc.stdint cimport uintptr_t
from libc.stdlib cimport free, malloc
from libc.string cimport memset

from cyclust._core.runtime.limits cimport available_memory
from cyclust._core.runtime.status cimport NO_MEMORY


cdef extern from * nogil:
    """
    #ifdef __linux__
    #include <sys/mman.h>
    #define ask_for_huge_pages(start, bytes) madvise(start, bytes, MADV_HUGEPAGE)
    #else
    #define ask_for_huge_pages(start, bytes)
    #endif
    """
    void ask_for_huge_pages(void* start, size_t size)

cdef enum:
    CACHE_LINE = 64
    HUGE_PAGE = 1 << 21
    UNCHECKED_BYTES = 1 << 26

cdef double LARGEST_REQUEST = 2.0 ** 47

# For tests, on one thread: requests left until one fails, and blocks not yet freed.
cdef bint watching = False
cdef Py_ssize_t countdown = 0, live_blocks = 0


def fail_request(Py_ssize_t number) -> int:
    """Make the `number`-th request from now fail (0: stop). Return the blocks leaked since the
    previous call."""
    global watching, countdown, live_blocks
    leaked = live_blocks
    watching, countdown, live_blocks = number > 0, number, 0
    return leaked


def requests_left() -> int:
    """Those until the one that is to fail."""
    return countdown


cdef Scratch new_scratch(Run* run) noexcept nogil:
    return Scratch(run, NULL, 0, 0, False)


cdef bint affordable(Scratch* scratch) noexcept nogil:
    global countdown
    if watching:
        countdown -= 1
        if countdown == 0:
            return False
    if scratch.taken <= UNCHECKED_BYTES:
        return True
    if not scratch.allowance:
        scratch.allowance = min(available_memory(), LARGEST_REQUEST)
    return scratch.taken <= scratch.allowance


cdef void* take(Scratch* scratch, Py_ssize_t count, Py_ssize_t size) noexcept nogil:
    global live_blocks
    cdef void** block = NULL
    cdef uintptr_t alignment = CACHE_LINE, start
    cdef Run* run = scratch.run
    scratch.taken += <double>count * size
    if not scratch.failed and affordable(scratch):
        if count * size >= HUGE_PAGE:
            alignment = HUGE_PAGE
        block = <void**>malloc(count * size + alignment + sizeof(void*))
    if not block:
        scratch.failed = True
        while run:
            run.bytes_needed = scratch.taken
            run = run.parent
        return NULL
    if watching:
        live_blocks += 1
    block[0] = scratch.newest
    scratch.newest = block
    start = (<uintptr_t>(block + 1) + alignment - 1) & ~(alignment - 1)
    if alignment == HUGE_PAGE:
        ask_for_huge_pages(<void*>start, count * size)
    return <void*>start


cdef void* take_zeros(Scratch* scratch, Py_ssize_t count, Py_ssize_t size) noexcept nogil:
    cdef void* start = take(scratch, count, size)
    if start:
        memset(start, 0, count * size)
    return start


cdef Status release(Scratch* scratch, Status status) noexcept nogil:
    global live_blocks
    cdef void** block
    while scratch.newest:
        block = <void**>scratch.newest
        scratch.newest = block[0]
        free(block)
        if watching:
            live_blocks -= 1
    return NO_MEMORY if scratch.failed else status
