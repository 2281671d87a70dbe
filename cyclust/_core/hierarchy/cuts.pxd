from libc.stdint cimport int32_t

from cyclust._core.hierarchy.nodes cimport Tree
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# The clusters are the largest subtrees...
cdef enum CutRule:
    BY_COUNT = 0    # left when the last `limit` - 1 merges are undone
    BY_HEIGHT = 1   # with no merge above `limit`
    BY_SIZE = 2     # of at most `limit` rows

# Write a label for each row, and the number of clusters.
cdef Status cut_tree(
    const Tree* tree, CutRule rule, double limit, int32_t* labels, Py_ssize_t* k, Run* run
) noexcept nogil
