from libc.stdint cimport int32_t

from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# Several labellings of the same rows: labels[l * n + i] lies in 0..ks[l]-1.
cdef struct Labellings:
    const int32_t* labels
    const Py_ssize_t* ks
    Py_ssize_t count

# widths[l * n_scored + s] = the silhouette of row scored[s] (NULL: every row) under labelling l,
# against all the rows. It is 0 for a row alone in its cluster, and NaN for one that has no
# distance to its own cluster or to any other.
cdef Status silhouettes(
    const Matrix* X, Labellings labellings, const Py_ssize_t* scored, Py_ssize_t n_scored,
    double* widths, Run* run,
) noexcept nogil
