from libc.stdint cimport int32_t

from cyclust._core.hierarchy.clusters cimport Clusters
from cyclust._core.kernels.shortlists cimport Points
from cyclust._core.kernels.sifting cimport Sketches
from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status

# A float32 copy of the clusters' points, for searching them all.
cdef struct Screen:
    Clusters* clusters
    Points points
    const double* origin
    Sketches sketches
    int32_t* positions      # by slot
    double* rows            # per thread: a panel's worth of points
    float* probes           # per thread: the cells of its queries
    const int32_t* queries
    Py_ssize_t n_queries, step

cdef Status open_screen(
    Screen* screen, Clusters* clusters, Points points, const double* origin, Scratch* keep
) noexcept nogil

# Point a has moved, and point b is gone.
cdef void update_screen(Screen* screen, Py_ssize_t a, Py_ssize_t b) noexcept nogil

cdef Status search_screen(Screen* screen, const int32_t* queries, Py_ssize_t count) noexcept nogil
