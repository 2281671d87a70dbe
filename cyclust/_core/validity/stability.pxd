from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run
from cyclust._core.validity.labellings cimport Labellings
from cyclust._core.validity.overlap cimport Labelling

# How a clustering changes when one column is left out. What is undefined is NaN.
cdef struct Change:
    double fom, apn, adm

# X holds all the columns, under the Euclidean metric. Every cluster must have a row.
cdef Status measure_change(
    const Matrix* X, Labelling full, Labelling reduced, Py_ssize_t column, Change* change, Run* run
) noexcept nogil

# means[i * s + c] = the mean distance from row i to the rows of cluster c, itself included, where
# c counts the s clusters of all the labellings. NaN if it has a distance to none.
cdef Status mean_distances(
    const Matrix* X, Labellings labellings, double* means, Run* run
) noexcept nogil

# AD, from the n x full.k mean distances to the full clusters, whose rows are `stride` apart.
cdef Status average_distance(
    const double* means, Py_ssize_t stride, Py_ssize_t n, Labelling full, Labelling reduced,
    double* average, Run* run,
) noexcept nogil
