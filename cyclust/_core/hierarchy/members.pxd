from cyclust._core.hierarchy.dendrogram cimport Merge
from cyclust._core.hierarchy.rules cimport Linkage
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# The rows, cluster by cluster. The caller provides room for n + 1 of each.
cdef struct Members:
    Py_ssize_t count        # clusters
    Py_ssize_t* starts      # cluster c holds positions starts[c]..starts[c + 1]
    Py_ssize_t* rows        # by position
    double* shares          # by position: the row's weight in its cluster's mean distances

cdef enum:
    MOST_MEMBERS = 32

# Make those merges of complete, average or weighted linkage that one search for near rows proves.
# The rows must be points (see `are_points`).
cdef Status merge_early(
    const Matrix* X, Linkage linkage, Merge* merges, Members* members, Run* run
) noexcept nogil
