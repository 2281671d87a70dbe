from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run
from cyclust._core.validity.labellings cimport Labellings

# Some rows of a matrix. NULL stands for all of them.
cdef struct Subset:
    const Py_ssize_t* rows
    Py_ssize_t count

# neighbors[q * k + j] = the j-th nearest of the candidates to query q, itself aside, or -1 where
# too few have a distance to it. Of two as near, the lower row comes first.
cdef Status find_neighbors(
    const Matrix* X, Subset queries, Subset candidates, Py_ssize_t k, Py_ssize_t* neighbors,
    Run* run,
) noexcept nogil

# For each labelling, the sum of 1 / j over the j-th neighbours that lie in another cluster.
cdef Status connectivity(
    const Matrix* X, Labellings labellings, Py_ssize_t n_neighbors, double* sums, Run* run
) noexcept nogil
