from libc.stdint cimport int32_t, uint64_t

from cyclust._core.partition.source cimport Source
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

cdef enum FuzzyStart:
    FROM_KMEANS = 0             # the centres of refined k-means
    FROM_KMEANS_PLUS_PLUS = 1
    FROM_RANDOM_MEMBERSHIPS = 2
    FROM_CENTERS = 3

cdef struct FuzzyOptions:
    Py_ssize_t k
    double m                # above 1, or 0 to choose it
    FuzzyStart start
    Py_ssize_t n_init
    Py_ssize_t max_iter
    double tol
    uint64_t seed

cdef struct FuzzyFit:
    double* centers         # k x d, in the caller's units; also the start, if that is given
    int32_t* labels
    void* memberships       # n x k, float32 if `in_float32`; NULL to leave them out
    double m, objective
    Py_ssize_t n_iter
    bint converged, collapsed
    double advised_m        # after a collapse at a given m, a lower one to try; otherwise `m`
    Py_ssize_t distinct     # after TOO_FEW_ROWS

# The estimate of Schwammle and Jensen (2010), for n rows of d columns.
cdef double estimate_fuzzifier(double n, double d) noexcept nogil

# The whole fit, on a surveyed matrix in memory.
cdef Status fuzzy_cmeans(
    const Matrix* X, const FuzzyOptions* options, FuzzyFit* fit, Run* run
) noexcept nogil

# One fit over any source, from `fit.centers`. Labels and memberships are the source's affair.
# Unless the start is FROM_CENTERS, the clusters are then numbered largest first.
cdef Status fuzzy_from_source(
    Source source, const FuzzyOptions* options, FuzzyFit* fit, Run* run
) noexcept nogil
