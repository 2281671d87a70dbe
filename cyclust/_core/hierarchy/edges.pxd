from cyclust._core.hierarchy.clusters cimport Clusters
from cyclust._core.rows.packing cimport Packed
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status

cdef struct Edges:
    Clusters* clusters
    Packed rows
    const Py_ssize_t* queries   # NULL for all the rows
    bint unmeasured

# Give single rows a space in any metric, good for `span` only. A search may return NO_DISTANCE.
cdef Status open_edges(
    Edges* edges, Clusters* clusters, const Matrix* X, Scratch* keep
) noexcept nogil
