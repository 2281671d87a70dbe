from libc.stdint cimport uint64_t

from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# A row's chance for each unit of its weight: by_cluster[c] + by_square s, where s is its squared
# distance to the nearest centre c. Without centres it is by_cluster[0].
cdef struct Odds:
    const double* centers   # in working units, or NULL
    Py_ssize_t k
    const double* by_cluster
    double by_square

# weights[i] = the weight that row i stands for if it is drawn, and otherwise 0. X starts at row
# `first` of the whole.
cdef Status draw_rows(
    const Matrix* X, Odds odds, uint64_t seed, Py_ssize_t first, double* weights, Run* run
) noexcept nogil
