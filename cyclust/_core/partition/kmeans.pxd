from libc.stdint cimport int32_t, uint64_t

from cyclust._core.partition.seeding cimport Seeding
from cyclust._core.partition.source cimport Source
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

cdef struct KMeansOptions:
    Py_ssize_t k
    Seeding seeding
    Py_ssize_t n_init
    bint refine
    Py_ssize_t max_iter
    double tol
    uint64_t seed

cdef struct KMeansFit:
    double* centers         # k x d, in the caller's units; also the start, if that is given
    int32_t* labels
    double inertia
    Py_ssize_t n_iter
    bint converged
    Py_ssize_t distinct     # after TOO_FEW_ROWS

# The whole fit, on a surveyed matrix in memory.
cdef Status kmeans(
    const Matrix* X, const KMeansOptions* options, KMeansFit* fit, Run* run
) noexcept nogil

# Lloyd's algorithm over any source, from `fit.centers`. The labels are the source's affair. Unless
# the seeding is GIVEN_CENTERS, the clusters are then numbered largest first.
cdef Status kmeans_from_source(
    Source source, const KMeansOptions* options, KMeansFit* fit, Run* run
) noexcept nogil
