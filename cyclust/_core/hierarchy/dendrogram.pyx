"""From merges, named by a row of each side, to SciPy's linkage matrix.

A union-find forest gives the cluster that holds a row (Müllner 2011, "Modern hierarchical,
agglomerative clustering algorithms"). Children always precede their parent. O(n log n) time.
Merges of equal height keep the order in which they were listed.
"""

from cyclust._core.runtime.memory cimport (
    Scratch, new_scratch, release, take, take_doubles, take_indices,
)
from cyclust._core.runtime.sorting cimport argsort
from cyclust._core.runtime.status cimport BAD_ARGUMENT, OK, STOPPED
from cyclust._core.runtime.threads cimport stopped

cdef enum:
    POLL_MERGES = 1 << 16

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
        if i % POLL_MERGES == 0 and stopped(run):
            return STOPPED
        a, b = cluster_of(forest, merges[i].left), cluster_of(forest, merges[i].right)
        if a.node >= n:
            merges[i].height = max(merges[i].height, merges[a.node - n].height)
        if b.node >= n:
            merges[i].height = max(merges[i].height, merges[b.node - n].height)
        unite(a, b, n + i)
    return OK


cdef Status write_lines(
    const Merge* merges, const Py_ssize_t* order, Py_ssize_t n, Member* forest, double* linkage,
    Run* run,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef Merge merge
    cdef Member* a
    cdef Member* b
    separate(forest, n)
    for i in range(n - 1):
        if i % POLL_MERGES == 0 and stopped(run):
            return STOPPED
        merge = merges[order[i] if order else i]
        a, b = cluster_of(forest, merge.left), cluster_of(forest, merge.right)
        if a == b:
            return BAD_ARGUMENT
        linkage[4 * i], linkage[4 * i + 1] = min(a.node, b.node), max(a.node, b.node)
        linkage[4 * i + 2], linkage[4 * i + 3] = merge.height, a.size + b.size
        unite(a, b, n + i)
    return OK


cdef Status write_linkage(
    Merge* merges, Py_ssize_t n, MergeOrder listed, double* linkage, Run* run
) noexcept nogil:
    cdef Scratch scratch = new_scratch(run)
    cdef Member* forest = <Member*>take(&scratch, n, sizeof(Member))
    cdef Py_ssize_t* order = NULL
    cdef Py_ssize_t* spare = NULL
    cdef double* heights = NULL
    cdef Py_ssize_t i
    if listed != AS_LISTED:
        order, spare = take_indices(&scratch, n), take_indices(&scratch, n)
        heights = take_doubles(&scratch, n)
    if scratch.failed:
        return release(&scratch, OK)
    if listed == CHILDREN_FIRST and raise_parents(merges, n, forest, run) != OK:
        return release(&scratch, STOPPED)
    if order:
        for i in range(n - 1):
            heights[i] = merges[i].height
        argsort(heights, n - 1, order, spare)
    return release(&scratch, write_lines(merges, order, n, forest, linkage, run))
