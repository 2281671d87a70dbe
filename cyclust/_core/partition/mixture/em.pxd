from cyclust._core.partition.mixture.covariances cimport Scatter
from cyclust._core.partition.mixture.models cimport Model
from cyclust._core.partition.mixture.parameters cimport Expression, Mixture, Prior
from cyclust._core.partition.mixture.space cimport Space
from cyclust._core.partition.source cimport Source
from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# A mixture on its way up, with all that EM needs to go on from it.
cdef struct Estimate:
    Mixture mixture
    double* volumes         # see Scatter
    double* axes
    bint warm
    Py_ssize_t n_iter
    bint converged
    # Set by `assess`:
    double log_likelihood, best_scores, objective
    double n_rows           # the total weight, in rows
    double* sizes           # the weight that has each label
    bint collapsed

# EM's workspace, over any source of the mixture's pass.
cdef struct Em:
    Source source
    Estimate* estimate
    const Space* space
    const Prior* prior
    Run* run
    Expression expression
    Scatter scatter
    double* statistics
    double* spare
    bint moved              # the last update changed a mean

cdef Estimate new_estimate(
    Model model, Py_ssize_t k, double scale, const Space* space, Scratch* keep
) noexcept nogil

cdef Em new_em(
    Source source, Estimate* estimate, const Space* space, const Prior* prior, Scratch* keep
) noexcept nogil

# Fill the statistics, for the present mixture.
cdef Status expect(Em* em, int request) noexcept nogil

# From now on, leave out of the moments the memberships that are too faint to matter at `tol`.
cdef void skip_faint(Em* em, double tol) noexcept nogil

# The objective and the total weight, from the EXPECTED statistics.
cdef double objective_of(const Em* em) noexcept nogil
cdef double weight_in(const Em* em) noexcept nogil

# Replace the mixture by the best one for the EXPECTED statistics.
cdef Status maximize(Em* em) noexcept nogil

# Update until the objective gains at most `tol` a unit of weight, or `n_iter` reaches `max_iter`.
cdef Status climb(Em* em, Py_ssize_t max_iter, double tol) noexcept nogil

# Measure the present mixture, by a CENSUS.
cdef Status assess(Em* em) noexcept nogil
