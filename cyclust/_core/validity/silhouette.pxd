from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run
from cyclust._core.validity.labellings cimport Labellings
from cyclust._core.validity.sums cimport RowSums

cdef struct Widths:
    const Matrix* X
    Labellings labellings
    Py_ssize_t n_scored
    double* widths

# Set one row's Widths from its sums, wherever those were gathered.
cdef void receive_sums(void* data, const RowSums* sums) noexcept nogil

# widths[l * n_scored + s] = the silhouette of row scored[s] (NULL: every row) under labelling l,
# against all the rows. It is 0 for a row alone in its cluster, and NaN for one that has no
# distance to its own cluster or to any other. A row of weight w counts as w rows, of which it
# leaves at most one out of its own cluster.
cdef Status silhouettes(
    const Matrix* X, Labellings labellings, const Py_ssize_t* scored, Py_ssize_t n_scored,
    double* widths, Run* run,
) noexcept nogil
