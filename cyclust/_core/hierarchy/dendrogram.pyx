"""From merges, named by a row of each side, to SciPy's linkage matrix.

A union-find forest gives the cluster that holds a row (Müllner 2011, "Modern hierarchical,
agglomerative clustering algorithms"). Children always precede their parent. Nearly O(n) time.
Merges of equal height keep the order in which they were listed.
"""

from libc.stdint cimport uint64_t
from libc.string cimport memcpy, memset

from cyclust._core.runtime.memory cimport Scratch, new_scratch, release, take
from cyclust._core.runtime.status cimport BAD_ARGUMENT, NO_MEMORY, OK, STOPPED

cdef enum:
    FEW_MERGES = 512

# The bits of a height, which sort as it does.
cdef struct Ranked:
    uint64_t key
    Py_ssize_t merge

# One for each row. `node` and `size` describe the cluster, and hold at its root only.
cdef struct Member:
    Py_ssize_t parent, node, size


cdef void separate(Member* forest, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t row
    for row in range(n):
        forest[row] = Member(row, row, 1)


cdef inline Member* cluster_of(Member* forest, Py_ssize_t row) noexcept nogil:
    while forest[row].parent != row:
        forest[row].parent = forest[forest[row].parent].parent
        row = forest[row].parent
    return forest + row


cdef inline void unite(Member* a, Member* b, Py_ssize_t node) noexcept nogil:
    if a.size < b.size:
        a, b = b, a
    b.parent = a.parent
    a.node = node
    a.size += b.size


cdef Status raise_parents(Merge* merges, Py_ssize_t n, Member* forest, Run* run) noexcept nogil:
    cdef Py_ssize_t i
    cdef Member* a
    cdef Member* b
    separate(forest, n)
    for i in range(n - 1):
        if stopped_at(run, i):
            return STOPPED
        a, b = cluster_of(forest, merges[i].left), cluster_of(forest, merges[i].right)
        if a.node >= n:
            merges[i].height = max(merges[i].height, merges[a.node - n].height)
        if b.node >= n:
            merges[i].height = max(merges[i].height, merges[b.node - n].height)
        unite(a, b, n + i)
    return OK


cdef Status write_lines(
    const Merge* merges, const Ranked* order, Py_ssize_t n, Member* forest, double* linkage,
    Run* run,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef Merge merge
    cdef Member* a
    cdef Member* b
    separate(forest, n)
    for i in range(n - 1):
        if stopped_at(run, i):
            return STOPPED
        merge = merges[order[i].merge if order else i]
        a, b = cluster_of(forest, merge.left), cluster_of(forest, merge.right)
        if a == b:
            return BAD_ARGUMENT
        linkage[4 * i], linkage[4 * i + 1] = min(a.node, b.node), max(a.node, b.node)
        linkage[4 * i + 2], linkage[4 * i + 3] = merge.height, a.size + b.size
        unite(a, b, n + i)
    return OK


cdef Status spread_by_byte(
    const Ranked* source, Py_ssize_t count, uint64_t base, int shift, Ranked* target, Run* run
) noexcept nogil:
    cdef Py_ssize_t[256] starts
    cdef Py_ssize_t i, byte, before = 0
    memset(starts, 0, sizeof(starts))
    for i in range(count):
        starts[(source[i].key - base) >> shift & 255] += 1
    for byte in range(256):
        starts[byte], before = before, before + starts[byte]
    for i in range(count):
        if stopped_at(run, i):
            return STOPPED
        byte = (source[i].key - base) >> shift & 255
        target[starts[byte]] = source[i]
        starts[byte] += 1
    return OK


cdef Status sort_few(Ranked* order, Py_ssize_t count, Ranked* spare, Run* run) noexcept nogil:
    """Spread them by the leading byte of their range, and finish by insertion."""
    cdef uint64_t lowest = order[0].key, highest = lowest
    cdef Py_ssize_t i, j
    cdef int shift = 56
    for i in range(count):
        lowest, highest = min(lowest, order[i].key), max(highest, order[i].key)
    while shift and (highest - lowest) >> (shift - 1) < 256:
        shift -= 1
    cdef Status status = spread_by_byte(order, count, lowest, shift, spare, run)
    for i in range(count if status == OK else 0):
        j = i
        while j and spare[i].key < order[j - 1].key:
            order[j] = order[j - 1]
            j -= 1
        order[j] = spare[i]
    return status


cdef Status rank_by_height(
    const Merge* merges, Py_ssize_t count, Ranked* order, Ranked* spare, Run* run
) noexcept nogil:
    """A radix sort, which is quick on millions of merges and can be interrupted."""
    cdef Py_ssize_t i
    cdef int shift
    cdef double height
    cdef bint rising = True
    for i in range(count):
        if stopped_at(run, i):
            return STOPPED
        height = merges[i].height if merges[i].height > 0 else 0
        memcpy(&order[i].key, &height, sizeof(double))
        order[i].merge = i
        rising &= i == 0 or order[i - 1].key <= order[i].key
    if rising:
        return OK
    if count <= FEW_MERGES:
        return sort_few(order, count, spare, run)
    for shift in range(0, 64, 8):
        if spread_by_byte(order, count, 0, shift, spare, run) != OK:
            return STOPPED
        order, spare = spare, order
    return OK


cdef Status write_linkage(
    Merge* merges, Py_ssize_t n, MergeOrder listed, double* linkage, Run* run
) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef Member* forest = <Member*>take(&scratch, n, sizeof(Member))
    cdef Ranked* order = NULL if listed == AS_LISTED else <Ranked*>take(&scratch, n, sizeof(Ranked))
    cdef Status status = NO_MEMORY if scratch.failed else OK
    if status == OK and listed == CHILDREN_FIRST:
        status = raise_parents(merges, n, forest, run)
    if status == OK and order:
        # The forest is idle meanwhile, and large enough to lend.
        status = rank_by_height(merges, n - 1, order, <Ranked*>forest, run)
    if status == OK:
        status = write_lines(merges, order, n, forest, linkage, run)
    return release(&scratch, status)
