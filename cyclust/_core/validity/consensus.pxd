from libc.stdint cimport int32_t

from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

cdef enum:
    BINS = 100

# labels[r * n + i] is the cluster of row i in resample r, or negative if it was not drawn.
# matrix[i * n + j] becomes the share of the resamples with both rows that join them, or 0 if there
# is none. Over the other pairs, cdf[b] is the share with a consensus of at most b / BINS, for b up
# to BINS, and `area` the area under the exact distribution function.
cdef Status consensus_matrix(
    const int32_t* labels, Py_ssize_t n_resamples, Py_ssize_t n, float* matrix, double* cdf,
    double* area, Run* run,
) noexcept nogil
