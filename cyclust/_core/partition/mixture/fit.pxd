from libc.stdint cimport int32_t

from cyclust._core.partition.mixture.contest cimport MixtureOptions
from cyclust._core.partition.mixture.parameters cimport Mixture, Prior
from cyclust._core.partition.source cimport Source
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# The caller provides the arrays, and the fit sets the rest.
cdef struct MixtureFit:
    # Its scale is 1, for the caller's units, unless the covariances might be out of range.
    # `covariances` has room for `covariance_room` numbers, and `empty` for `empty_room` rows.
    Mixture mixture
    Prior prior             # d variances, in the mixture's units
    int32_t* labels
    double* memberships     # n x k, or NULL
    double log_likelihood
    double objective        # with the log of the prior
    double bic, aic, icl    # lower is better
    Py_ssize_t n_parameters, rank, n_iter
    bint converged, collapsed
    Py_ssize_t distinct     # after TOO_FEW_ROWS

cdef Py_ssize_t covariance_room(const Matrix* X, const MixtureOptions* options) noexcept nogil
cdef Py_ssize_t empty_room(const Matrix* X, const MixtureOptions* options) noexcept nogil

# The whole fit, on a surveyed Euclidean matrix in memory. DEGENERATE if all rows are the same, or
# if every start ends in a singular covariance.
cdef Status gaussian_mixture(
    const Matrix* X, const MixtureOptions* options, MixtureFit* fit, Run* run
) noexcept nogil

# EM over any source, from the `mixture` and `prior` of an earlier fit, as to a sample. Labels and
# memberships are left to `evaluate`. With `renumber`, the components end largest first.
cdef Status mixture_from_source(
    Source source, Py_ssize_t max_iter, double tol, bint renumber, MixtureFit* fit, Run* run
) noexcept nogil
