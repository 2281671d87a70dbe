"""Gaussian mixtures: the whole fit, verdicts on rows, and the pass for chunked rows.

A fit travels as a dict, whose keys are fields of the result.
"""

import numpy as np

cimport cython
from libc.stdint cimport int32_t

from cyclust._bindings.calls cimport Call
from cyclust._bindings.rows cimport Rows
from cyclust._bindings.sources cimport CallbackSource
from cyclust._core.partition.mixture cimport fit as core
from cyclust._core.partition.mixture cimport parameters
from cyclust._core.partition.mixture.contest cimport MixtureOptions
from cyclust._core.partition.mixture.expectation cimport (
    Verdicts, expectation_pass, gaussians_in, model_size, statistics_size,
)
from cyclust._core.partition.mixture.models cimport AUTOMATIC, Model, is_oriented
from cyclust._core.partition.mixture.starts cimport (
    CENTERS, KMEANS, LABELS, RANDOM_SEEDS, SPREAD_SEEDS, VARIED,
)
from cyclust._core.partition.source cimport Source
from cyclust._core.runtime.status cimport TOO_FEW_ROWS, Status

from cyclust._bindings.calls import require_memory, too_few_rows

MODELS = (
    "EII", "VII", "EEI", "VEI", "EVI", "VVI", "EEE", "VEE", "EVE", "VVE", "EEV", "VEV", "EVV", "VVV"
)
STARTS = {"auto": VARIED, "k-means": KMEANS, "k-means++": SPREAD_SEEDS, "random": RANDOM_SEEDS}


cdef double* start_of(array) except? NULL:
    cdef const double[::1] cells = array.reshape(-1)
    return <double*>&cells[0] if cells.shape[0] else NULL


cdef tuple covariance_shape(Model model, k, d):
    return (k, d, d) if is_oriented(model) else (k, d)


@cython.internal
cdef class Fit:
    """The core's MixtureFit, and the arrays that it points to."""

    cdef core.MixtureFit fit
    cdef object weights, means, covariances, empty, prior

    def __init__(self, weights, means, covariances, empty, prior):
        self.weights, self.means, self.covariances = weights, means, covariances
        self.empty, self.prior = empty, prior
        self.fit.mixture.weights, self.fit.mixture.means = start_of(weights), start_of(means)
        self.fit.mixture.covariances = start_of(covariances)
        self.fit.mixture.empty = start_of(empty)
        self.fit.prior.variances = start_of(prior)

    cdef dict fields(self):
        cdef parameters.Mixture* mixture = &self.fit.mixture
        k, d = self.means.shape
        shape = covariance_shape(mixture.model, k, d)
        used = self.covariances.reshape(-1)[: k * d ** (len(shape) - 1)].reshape(shape)
        return {
            "model": MODELS[<int>mixture.model],
            "weights": self.weights,
            "centers": self.means / mixture.scale,
            "scaled_covariances": used if used.size == self.covariances.size else used.copy(),
            "scale": mixture.scale,
            "empty_directions": self.empty[: mixture.n_empty].copy(),
            "prior_variances": self.prior,
            "regularization": self.fit.prior.strength / self.fit.prior.row_weight,
            "row_weight": self.fit.prior.row_weight,
            "log_likelihood": self.fit.log_likelihood,
            "objective": self.fit.objective,
            "bic": self.fit.bic,
            "aic": self.fit.aic,
            "icl": self.fit.icl,
            "n_parameters": self.fit.n_parameters,
            "rank": self.fit.rank,
            "n_iter": self.fit.n_iter,
            "converged": self.fit.converged,
            "collapsed": self.fit.collapsed,
        }


cdef Fit copy_of(fields, Py_ssize_t d):
    names = "weights", "centers", "scaled_covariances", "empty_directions", "prior_variances"
    arrays = [np.array(fields[name], float, order="C") for name in names]
    cdef Model model = <Model><int>MODELS.index(fields["model"])
    k, n_empty = len(arrays[0]), len(arrays[3])
    shapes = [(k,), (k, d), covariance_shape(model, k, d), (n_empty, d), (d,)]
    if [array.shape for array in arrays] != shapes:
        raise ValueError("the mixture's arrays do not have the shapes of its model")
    arrays[1] *= fields["scale"]
    cdef Fit copy = Fit(*arrays)
    copy.fit.mixture.model, copy.fit.mixture.scale = model, fields["scale"]
    copy.fit.mixture.k, copy.fit.mixture.d, copy.fit.mixture.n_empty = k, d, n_empty
    copy.fit.prior.row_weight = fields["row_weight"]
    copy.fit.prior.strength = fields["regularization"] * fields["row_weight"]
    return copy


def gaussian_mixture(
    Rows rows, k, model, init, n_init, regularization, max_iter, tol, seed, Call call
):
    """Return the fit, with labels and memberships. `init` is a name, k centres or n labels."""
    cdef MixtureOptions options = MixtureOptions(
        k, AUTOMATIC if model is None else <Model><int>MODELS.index(model), VARIED, n_init,
        -1 if regularization is None else regularization, max_iter, tol, seed, NULL, NULL,
    )
    cdef const int32_t[::1] given
    if isinstance(init, str):
        options.start = STARTS[init]
    elif init.ndim == 2:
        options.start, options.centers = CENTERS, start_of(init)
    else:
        given = init
        options.start, options.labels = LABELS, &given[0]
    n, d, room = rows.n, rows.d, core.covariance_room(&rows.matrix, &options)
    require_memory(8.0 * (n * k + room))
    cdef Fit out = Fit(
        np.empty(k), np.empty((k, d)), np.empty(room),
        np.empty((core.empty_room(&rows.matrix, &options), d)), np.empty(d),
    )
    cdef int32_t[::1] labels = np.empty(n, np.int32)
    cdef Status status
    memberships = np.empty((n, k))
    out.fit.labels, out.fit.memberships = &labels[0], start_of(memberships)
    with nogil:
        status = core.gaussian_mixture(&rows.matrix, &options, &out.fit, &call.run)
    if status == TOO_FEW_ROWS:
        raise too_few_rows(k, out.fit.distinct)
    call.check(status)
    return {**out.fields(), "labels": labels.base, "memberships": memberships}


def evaluate(Rows rows, fields, bint with_memberships, Call call):
    """Return labels, log densities and, if they are asked for, memberships."""
    cdef Fit given = copy_of(fields, rows.matrix.d)
    shape = rows.n, given.fit.mixture.k * with_memberships
    require_memory(8.0 * shape[0] * shape[1])
    log_densities, memberships = np.empty(rows.n), np.empty(shape)
    cdef int32_t[::1] labels = np.empty(rows.n, np.int32)
    cdef Verdicts verdicts = Verdicts(&labels[0], start_of(memberships), start_of(log_densities))
    cdef Status status
    with nogil:
        status = parameters.evaluate(&rows.matrix, &given.fit.mixture, verdicts, &call.run)
    call.check(status)
    return labels.base, log_densities, memberships


def chunk_pass(Rows rows, const double[::1] model, int request, Call call):
    """The statistics of some rows, which must have the scale of the frame."""
    shape = gaussians_in(&model[0], rows.matrix.d)
    cdef double[::1] statistics = np.zeros(statistics_size(shape.k, shape.d, shape.oriented))
    cdef Status status
    with nogil:
        status = expectation_pass(
            &rows.matrix, &model[0], request, &statistics[0], Verdicts(NULL, NULL, NULL), &call.run
        )
    call.check(status)
    return statistics.base


def merge(into, later):
    """Add the statistics of later rows."""
    into += later


def em_over(accumulate, Rows frame, fields, max_iter, double tol, bint renumber, Call call):
    """Return the fit that goes on from an earlier one. The pass is `accumulate(model, request)`."""
    cdef Fit out = copy_of(fields, frame.matrix.d)
    cdef parameters.Mixture* start = &out.fit.mixture
    cdef bint oriented = is_oriented(start.model)
    cdef CallbackSource callback = CallbackSource(
        accumulate, frame, model_size(start.k, start.d, oriented, start.n_empty),
        statistics_size(start.k, start.d, oriented), call,
    )
    cdef Source source = callback.source()
    cdef Py_ssize_t steps = max_iter
    cdef Status status
    with nogil:
        status = core.mixture_from_source(source, steps, tol, renumber, &out.fit, &call.run)
    call.check(status)
    return out.fields()
