from cyclust._core.hierarchy.dendrogram cimport Merge
from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# The rows at `count` consecutive positions. Its split is merges[line], and those of its
# descendants come just before.
cdef struct Cluster:
    Py_ssize_t first, count, line

# A tree that grows from the root.
cdef struct Division:
    Py_ssize_t n
    Py_ssize_t* order       # the row at each position
    Cluster* clusters       # each unsplit cluster, at its first position
    Merge* merges

# Split a cluster of two rows or more, and any of its descendants. It touches no other positions.
ctypedef Status (*Divide)(void* method, Cluster cluster, Run* run) noexcept nogil

# All rows in one cluster. Test `keep.failed` afterwards.
cdef Division new_division(Py_ssize_t n, Scratch* keep) noexcept nogil

# Split until every row stands alone. One thread can finish a cluster of `grain` rows in a moment.
cdef Status divide_all(
    Division* division, Divide divide, void* method, Py_ssize_t grain, Run* run
) noexcept nogil

# Write SciPy's matrix. Each height is raised to those of its children, and the child that holds
# the lowest row goes left.
cdef Status write_division(Division* division, double* linkage, Run* run) noexcept nogil


cdef inline void record_split(
    Division* division, Cluster cluster, Py_ssize_t left, double height
) noexcept nogil:
    """The first `left` positions of the cluster become one child, and the rest the other."""
    cdef Py_ssize_t middle = cluster.first + left, right = cluster.count - left
    division.merges[cluster.line] = Merge(
        division.order[cluster.first], division.order[middle], height
    )
    division.clusters[cluster.first] = Cluster(cluster.first, left, cluster.line - right)
    division.clusters[middle] = Cluster(middle, right, cluster.line - 1)
