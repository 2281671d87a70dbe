"""Gaussian mixtures for the C API."""

from libc.stdint cimport int32_t
from libc.string cimport memset

from cyclust cimport capi
from cyclust._capi.session cimport (
    Session, begin, both, seed_of, setting, start_facts, start_of, whole,
)
from cyclust._core.partition.mixture cimport fit as core
from cyclust._core.partition.mixture cimport starts
from cyclust._core.partition.mixture.contest cimport MixtureOptions
from cyclust._core.partition.mixture.models cimport AUTOMATIC, Model, is_oriented
from cyclust._core.partition.mixture.parameters cimport Mixture
from cyclust._core.runtime.memory cimport Scratch, release, take_doubles
from cyclust._core.runtime.status cimport OK, Status

cdef int[9] STARTS = [
    starts.CENTERS, starts.SPREAD_SEEDS, starts.RANDOM_SEEDS, -1, starts.KMEANS, -1, -1,
    starts.LABELS, starts.VARIED,
]


cdef void take_fit(
    Session* session, const MixtureOptions* options, core.MixtureFit* fit
) noexcept nogil:
    cdef Scratch* keep = &session.scratch
    cdef Py_ssize_t d = session.X.d
    fit.mixture.means = take_doubles(keep, options.k * d)
    fit.mixture.covariances = take_doubles(keep, core.covariance_room(&session.X, options))
    fit.mixture.empty = take_doubles(keep, core.empty_room(&session.X, options) * d)
    fit.prior.variances = take_doubles(keep, d)


cdef void write_out(const Mixture* mixture, double* centers, double* covariances) noexcept nogil:
    cdef Py_ssize_t k = mixture.k, d = mixture.d, i
    cdef double scale = mixture.scale
    for i in range(k * d):
        centers[i] = mixture.means[i] / scale
    if covariances and is_oriented(mixture.model):
        for i in range(k * d * d):
            covariances[i] = mixture.covariances[i] / scale / scale
    elif covariances:
        memset(covariances, 0, k * d * d * sizeof(double))
        for i in range(k * d):
            covariances[i * d + i % d] = mixture.covariances[i] / scale / scale


cdef int gaussian_mixture(
    Input input, Py_ssize_t k, double* centers, int* labels, double* weights, double* covariances,
    double* memberships, double* facts,
) noexcept nogil:
    cdef int start = start_of(input, STARTS, capi.VARIED)
    cdef int model = whole(input, capi.COVARIANCE, AUTOMATIC)
    cdef MixtureOptions options = MixtureOptions(
        k, <Model>model, <starts.Start>start, whole(input, capi.N_INIT, 6),
        setting(input, capi.REGULARIZATION, -1), whole(input, capi.MAX_ITER, 1000),
        setting(input, capi.TOL, 1e-6), seed_of(input), centers, <int32_t*>labels,
    )
    cdef bint usable = start >= 0 and model <= capi.VVV and 1 <= k <= input.n and weights != NULL
    cdef core.MixtureFit fit
    cdef Session session
    cdef Status status = begin(&session, input, usable and both(centers, labels), True)
    if status == OK:
        fit.mixture.weights, fit.labels, fit.memberships = weights, <int32_t*>labels, memberships
        take_fit(&session, &options, &fit)
    if status != OK or session.scratch.failed:
        return release(&session.scratch, status)
    status = core.gaussian_mixture(&session.X, &options, &fit, &session.run)
    if status == OK:
        write_out(&fit.mixture, centers, covariances)
    if status == OK and facts:
        start_facts(facts, fit.n_iter, fit.converged)
        facts[<int>capi.LOG_LIKELIHOOD], facts[<int>capi.BIC] = fit.log_likelihood, fit.bic
        facts[<int>capi.N_PARAMETERS], facts[<int>capi.COLLAPSED] = fit.n_parameters, fit.collapsed
        facts[<int>capi.COVARIANCE_USED] = <int>fit.mixture.model
    return release(&session.scratch, status)
