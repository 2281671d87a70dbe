from cyclust._core.partition.mixture.expectation cimport Verdicts
from cyclust._core.partition.mixture.models cimport Model
from cyclust._core.partition.mixture.space cimport Space
from cyclust._core.runtime.matrix cimport Matrix
from cyclust._core.runtime.memory cimport Scratch
from cyclust._core.runtime.status cimport Status
from cyclust._core.runtime.threads cimport Run

# A mixture, in the units of the rows times `scale`.
cdef struct Mixture:
    Model model
    Py_ssize_t k, d
    double scale
    double* weights
    double* means           # k x d
    # k x d x d under an oriented model, with zero in the directions in which no row spreads.
    # Otherwise k x d variances, zero in constant columns, of a Gaussian held to the rows' flat.
    double* covariances
    Py_ssize_t n_empty
    double* empty           # n_empty x d: the empty directions

# Each component counts `strength` more rows, with these variances about its mean.
cdef struct Prior:
    double strength
    double* variances
    double row_weight       # the weight that counts as one row

# What `express` needs, for one shape of mixture.
cdef struct Expression:
    const Mixture* mixture
    const Space* space
    const Prior* prior      # or NULL
    Run* run
    double* flat            # the model for the pass
    double log_prior        # up to a constant
    double* log_priors
    double* spare
    double filler           # the variance that stands in for none, in the empty directions
    bint failed

cdef Expression new_expression(
    const Mixture* mixture, const Space* space, const Prior* prior, Scratch* keep
) noexcept nogil

# Fill `flat` and `log_prior`. DEGENERATE if a covariance is singular in the space.
cdef Status express(Expression* job) noexcept nogil

# The space on which a mixture lives.
cdef Status space_of(const Mixture* mixture, Space* space, Scratch* keep) noexcept nogil

# Change the units. `scale` is a power of two.
cdef void rescale(Mixture* mixture, double scale) noexcept nogil

# Labels, memberships and log densities for any surveyed rows.
cdef Status evaluate(
    const Matrix* X, const Mixture* mixture, Verdicts verdicts, Run* run
) noexcept nogil
