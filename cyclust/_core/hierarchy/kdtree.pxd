from libc.stdint cimport int32_t

from cyclust._core.hierarchy.clusters cimport Clusters
from cyclust._core.kernels.boxes cimport Boxes
from cyclust._core.kernels.shortlists cimport Points
from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status

cdef struct KdTree:
    Clusters* clusters
    Boxes boxes
    double* keys            # by position, while building
    const int32_t* queries
    Py_ssize_t n_queries

# Index the points of single rows. They are put in the tree's order: `points.cells` is replaced, and
# `clusters.rows` says where each came from.
cdef Status open_kdtree(
    KdTree* tree, Clusters* clusters, Points* points, Scratch* keep
) noexcept nogil

# Point a has moved, and point b is gone.
cdef void update_kdtree(KdTree* tree, Py_ssize_t a, Py_ssize_t b) noexcept nogil

cdef Status search_kdtree(KdTree* tree, const int32_t* queries, Py_ssize_t count) noexcept nogil
