from cyclust._core.hierarchy.clusters cimport Clusters
from cyclust._core.hierarchy.kdtree cimport KdTree
from cyclust._core.hierarchy.screen cimport Screen
from cyclust._core.kernels.shortlists cimport Points
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status

cdef struct Centers:
    Clusters* clusters
    Points points
    double divisor      # of a single row
    bint boxed          # which of the two indexes is in use
    KdTree tree
    Screen screen

# Whether the distances are squared Euclidean distances between complete working rows, or rise with
# them.
cdef bint are_points(const Matrix* X) noexcept nogil

# Whether a k-d tree beats looking at every point.
cdef bint suits_kdtree(const Matrix* X) noexcept nogil

# Give single rows, which `are_points`, the space of their centres. Its distances are the
# metric's, except that Euclidean ones are squared.
cdef Status open_centers(
    Centers* centers, Clusters* clusters, const Matrix* X, Scratch* keep
) noexcept nogil
