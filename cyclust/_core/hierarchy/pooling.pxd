from libc.stdint cimport int32_t

from cyclust._core.kernels.linkages cimport Linkage
from cyclust._core.rows.sweeps cimport Visit
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.memory cimport Scratch, take_doubles, take_indices, take_labels
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

cdef enum:
    MOST_MEMBERS = 64

# The rows of some clusters, which come in ascending order of size.
cdef struct Members:
    Py_ssize_t count        # clusters
    int32_t* slots          # by cluster
    Py_ssize_t* starts      # cluster c holds positions starts[c]..starts[c + 1]
    Py_ssize_t* rows        # by position
    double* shares          # by position: the row's weight in its cluster's mean distances

# Visit the distances from the clusters `some` to the clusters `all`, as strips that count clusters
# rather than rows. One thread makes all the visits to a cluster of `some`, in ascending order. If
# the two are the same, the strips end soon after the diagonal. Clusters that are all single rows
# must be the rows in order.
cdef Status sweep_clusters(
    const Matrix* X, Linkage linkage, const Members* some, const Members* all, Visit visit,
    void* job, Run* run,
) noexcept nogil


cdef inline Members take_members(Scratch* scratch, Py_ssize_t n) noexcept nogil:
    return Members(
        0, take_labels(scratch, n), take_indices(scratch, n + 1), take_indices(scratch, n),
        take_doubles(scratch, n),
    )


cdef inline void list_rows(Members* members, Py_ssize_t n) noexcept nogil:
    """Each row as a cluster of its own."""
    cdef Py_ssize_t row
    members.count = members.starts[n] = n
    for row in range(n):
        members.slots[row] = members.starts[row] = members.rows[row] = row


cdef inline Py_ssize_t size_of(const Members* members, Py_ssize_t cluster) noexcept nogil:
    return members.starts[cluster + 1] - members.starts[cluster]
