from libc.stdint cimport int32_t

from cyclust._core.hierarchy.clusters cimport Clusters
from cyclust._core.hierarchy.rules cimport Union
from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status

cdef struct Triangle:
    Clusters* clusters
    double* cells           # the lower triangle, row by row
    int32_t* alive          # ascending
    Py_ssize_t n_alive
    double* newest          # the latest union's distance to each of `alive`
    # The job at hand:
    Py_ssize_t a, b
    Union ab
    const int32_t* queries
    Py_ssize_t n_queries, step

# Give clusters the space of a matrix of their distances, which it overwrites.
cdef Status open_triangle(
    Triangle* triangle, Clusters* clusters, double* cells, Scratch* keep
) noexcept nogil


cdef inline Py_ssize_t row_start(Py_ssize_t row) noexcept nogil:
    return row * (row - 1) >> 1
