from libc.stdint cimport int32_t

from cyclust._core.kernels.shortlists cimport Points, Shortlists

cdef enum:
    MOST_COLUMNS = 12

# A complete k-d tree. Node 1 is the root, and node i has children 2i and 2i + 1.
cdef struct Boxes:
    Points points
    int32_t* slots          # by position; NOBODY for a point that is gone
    int32_t* homes          # by slot: its leaf
    Py_ssize_t count        # positions
    int depth
    double* bounds          # by node: d lows, d highs, and the largest divisor
    int32_t* node_groups    # by node: the group of all its points, or NOBODY
    const int32_t* groups   # by slot, or NULL; points of one group are not neighbours
    const double* limits    # by group: how far to look

cdef struct BoxKernels:
    # Fill the queries' lists with their nearest points. Fastest when they come in the tree's order.
    void (*search)(
        const Boxes* tree, const int32_t* queries, Py_ssize_t count, const Shortlists* lists
    ) noexcept nogil


cdef inline Py_ssize_t first_position(const Boxes* tree, int level, Py_ssize_t node) noexcept nogil:
    """Where a node's points start; they end where the next node's start."""
    return (node - (<Py_ssize_t>1 << level)) * tree.count >> level


cdef inline double* box_of(const Boxes* tree, Py_ssize_t node) noexcept nogil:
    return tree.bounds + node * (2 * tree.points.d + 1)
