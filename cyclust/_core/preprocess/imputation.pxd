from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# Write into the n x d array `filled`, for each missing cell of X, the mean of its column over the k
# nearest rows that have it. Cells that no row with a distance has are left alone, like the rest.
cdef Status impute_from_neighbors(
    const Matrix* X, Py_ssize_t k, double* filled, Run* run
) noexcept nogil
