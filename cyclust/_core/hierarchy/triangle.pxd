from libc.stdint cimport int32_t

from cyclust._core.hierarchy.clusters cimport Clusters
from cyclust._core.hierarchy.pooling cimport Members
from cyclust._core.kernels.linkages cimport Union
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status

cdef enum:
    MOST_PENDING = 128

# A merge that the matrix does not show yet.
cdef struct Pending:
    Py_ssize_t slot, place  # the union's; the latter in `alive`
    Py_ssize_t a, b         # lines; the union takes the first
    Union ab

cdef struct Triangle:
    Clusters* clusters
    double* cells           # the lower triangle and its diagonal, row by row
    const Matrix* X
    bint unmeasured
    int32_t* lines          # by slot: its row and column of the matrix
    int32_t* alive          # the lines still in use, ascending
    int32_t* slots          # of those
    Py_ssize_t n_alive
    Pending[MOST_PENDING] pending
    Py_ssize_t shown        # the number of merges that the matrix shows
    double* newest          # for each pending union, its distance to each of `alive`
    # The search at hand:
    int32_t* queries
    Py_ssize_t n_queries, step

# Give the clusters that `members` lists the space of a matrix, in `cells`. Given distances
# are squared if the linkage asks for it. NO_DISTANCE if a pair of rows has none.
cdef Status open_triangle(
    Triangle* triangle, Clusters* clusters, const Matrix* X, const Members* members, double* cells,
    Scratch* keep,
) noexcept nogil


cdef inline Py_ssize_t row_start(Py_ssize_t row) noexcept nogil:
    """Also the doubles that `cells` must hold for so many rows."""
    return row * (row + 1) >> 1
