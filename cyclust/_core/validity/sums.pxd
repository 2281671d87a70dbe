from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run
from cyclust._core.validity.labellings cimport Labellings

# One row against every cluster of every labelling, in order. Each cluster has a *slot*.
cdef struct RowSums:
    Py_ssize_t row, place       # `place` counts the scored rows
    const double* distances     # the weighted sum of the distances to the cluster's rows
    const double* weights       # of the rows that it has a distance to, itself included
    const double* sizes         # the weight of the whole cluster

ctypedef void (*Receive)(void* job, const RowSums* sums) noexcept nogil

# Hand over the sums of each of the rows `scored` (NULL: every row), on any thread.
cdef Status sum_distances(
    const Matrix* X, Labellings labellings, const Py_ssize_t* scored, Py_ssize_t n_scored,
    Receive receive, void* job, Run* run,
) noexcept nogil

# The same for the rows `scored` of another matrix in X's working units. The labels are not checked.
cdef Status sum_distances_from(
    const Matrix* Y, const Py_ssize_t* scored, Py_ssize_t n_scored, const Matrix* X,
    Labellings labellings, Receive receive, void* job, Run* run,
) noexcept nogil
