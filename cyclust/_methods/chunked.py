"""The four families over chunks: a start from a sample, then the family's own loop over all rows.

Each takes the arguments of the binding that fits rows in memory, and returns what that does.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, Concatenate

import numpy as np

from cyclust._bindings import blocks, fuzzy, kmeans, mixture, som
from cyclust._bindings.calls import Call
from cyclust._bindings.rows import Rows
from cyclust._input.chunks import Block, Chunks, Doubles, added
from cyclust._input.sources import Source
from cyclust._input.table import Table
from cyclust._methods.sampling import seeding_sample
from cyclust._methods.tasks import LABELS, MEMBERSHIPS, Fields, nearest, shares, verdict

TOL_AFTER_SAMPLE = 1e-5  # for k-means; smaller gains can go on for hundreds of passes
ROUGH_CLUSTERS = 32  # for a sample that is to show only how the rows spread


def fit_to[**Options, Fit](
    source: Source,
    whole: Callable[Concatenate[Rows, Options], Fit],
    *args: Options.args,
    **kwargs: Options.kwargs,
) -> Fit:
    """Call the binding ``whole``, or for chunks its counterpart."""
    if isinstance(source, Table):
        return whole(source.rows, *args, **kwargs)
    return _COUNTERPARTS[whole](source, *args, **kwargs)


def stand_in(source: Source, seed: int, call: Call, least: int = 0) -> Table:
    """The rows themselves, or for chunks a weighted sample."""
    if isinstance(source, Table):
        return source
    return seeding_sample(source, min(ROUGH_CLUSTERS, source.n), seed, call, least=least)


def _kmeans(
    chunks: Chunks,
    k: int,
    start: Any,
    n_init: int,
    refine: bool,
    max_iter: int,
    tol: float | None,
    seed: int,
    call: Call,
) -> tuple[Any, ...]:
    named, default_tol = isinstance(start, str), kmeans.TOL
    if named or (refine and max_iter):
        sample = seeding_sample(chunks, k, seed, call).rows
        start = kmeans.kmeans(sample, k, start, n_init, refine, max_iter, tol, seed, call)[1]
        default_tol = TOL_AFTER_SAMPLE
    chunks, tol = chunks.covering(start), default_tol if tol is None else tol
    accumulate = chunks.passes(kmeans.chunk_pass, kmeans.merge, k, call)
    centers, *rest = kmeans.lloyd_over(accumulate, chunks.frame, start, max_iter, tol, named, call)
    return chunks.map(nearest(centers), call, np.int32), centers, *rest


def _fuzzy_cmeans(
    chunks: Chunks,
    k: int,
    m: float,
    start: Any,
    n_init: int,
    max_iter: int,
    tol: float,
    seed: int,
    call: Call,
) -> Fields:
    named = isinstance(start, str)
    if named:
        sample = seeding_sample(chunks, k, seed, call, width=k).rows
        fit = fuzzy.fuzzy_cmeans(sample, k, m, start, n_init, max_iter, tol, seed, call)
        start, n = fit["centers"], max(chunks.n, chunks.total_weight)
        # An m that had to be lowered on the sample is kept: a collapse takes many passes to show.
        if fit["m"] - 1 < 0.8 * (min(fuzzy.estimate_fuzzifier(n, chunks.d), 2) - 1):
            m = fit["m"]
    chunks = chunks.covering(start)
    accumulate = chunks.passes(fuzzy.chunk_pass, fuzzy.merge, k, call)
    fit = fuzzy.fuzzy_over(accumulate, chunks.frame, start, m, max_iter, tol, named, call)
    return fit | {
        "labels": chunks.map(nearest(fit["centers"]), call, np.int32),
        "memberships": chunks.map(shares(fit["centers"], fit["m"]), call, chunks.float_type, k),
    }


def _som(chunks: Chunks, plan: Any, start: Any, seed: int, call: Call) -> Fields:
    k = plan.shape[0] * plan.shape[1]
    if isinstance(start, str):
        sample = stand_in(chunks, seed, call, 2 * k).rows
        start = som.som(sample, plan._replace(epochs=0), start, seed, call)["centers"]
    chunks = chunks.covering(start)
    fit = som.som_over(
        chunks.passes(som.chunk_pass, som.merge, k, call), chunks.frame, plan, start, call
    )
    return fit | {"labels": chunks.map(nearest(fit["centers"]), call, np.int32)}


def _gaussian_mixture(
    chunks: Chunks,
    k: int,
    model: str | None,
    start: Any,
    n_init: int,
    regularization: float | None,
    max_iter: int,
    tol: float,
    seed: int,
    call: Call,
) -> Fields:
    named, room = isinstance(start, str), 2 * k * chunks.d
    oriented = chunks.n >= room if model is None else model[2] != "I"
    sample = seeding_sample(chunks, k, seed, call, width=k, least=room * oriented)
    row_weight = min(chunks.total_weight / sum(chunks.counts.values()), 1)
    weights = np.ones(sample.n) if sample.weights is None else sample.weights
    accumulate = chunks.passes(mixture.chunk_pass, _add, k, call)

    def attempt(weight_of_a_row: float) -> Fields:
        rows = Rows(sample.values, "euclidean", weights / weight_of_a_row, call)
        if named:
            fit = mixture.gaussian_mixture(
                rows, k, model, start, n_init, regularization, max_iter, tol, seed, call
            )
        else:  # The sample gives only the model and the flat in which the rows lie.
            fit = mixture.gaussian_mixture(rows, k, model, "auto", 1, None, 0, tol, seed, call)
        fit["row_weight"] = row_weight
        if regularization is not None:
            fit["regularization"] = regularization
        if not named:
            fit = _from_given_start(chunks, fit, start, call)
        return mixture.em_over(accumulate, chunks.frame, fit, max_iter, tol, named, call)

    fit = attempt(row_weight)
    if fit["collapsed"] and named and sample.n < chunks.n:
        # A few heavy rows of the sample may have passed for a component. Let each count as one.
        fit = min(fit, attempt(weights.mean()), key=lambda fit: fit["collapsed"])
    return fit | {
        "labels": chunks.map(verdict(fit, LABELS), call, np.int32),
        "memberships": chunks.map(verdict(fit, MEMBERSHIPS), call, np.float64, k),
    }


def _from_given_start(chunks: Chunks, fit: Fields, start: Any, call: Call) -> Fields:
    """The sample's model, with the prior and the first update that all the rows give by label."""
    k, labels, frame, passes = len(fit["weights"]), start, chunks.frame, []
    if start.ndim == 2:
        labels, start = _kmeans(chunks, k, start, 1, False, 0, 0.0, 0, call)[:2]

    def by_label(model: Doubles, request: int) -> Doubles:
        passes.append(chunks.reduce(partial(_moments, model, request), added, call, [labels]))
        return passes[-1]

    for _ in range(3):
        fit = mixture.em_over(by_label, frame, fit, 0, 0.0, False, call)
        means, variances = fit["centers"] * frame.scale, np.empty(chunks.d)
        near = blocks.pool_columns(passes.pop(), means, variances)
        fit["centers"] = means / frame.scale
        if near:
            break
    variances *= (fit["scale"] / frame.scale) ** 2
    prior = fit["prior_variances"] = np.where(variances > 0, variances, fit["prior_variances"])
    covariances = fit["scaled_covariances"]
    covariances[:] = prior if covariances.ndim == 2 else np.diag(prior)
    fit = mixture.em_over(
        by_label, frame, fit | {"weights": np.full(k, 1 / k)}, 1, 0.0, False, call
    )
    return fit | {"centers": np.where(prior > 0, start, fit["centers"])} if start.ndim == 2 else fit


def _moments(model: Doubles, request: int, block: Block, call: Call) -> Doubles:
    return blocks.labelled_moments(block.rows, block.labels[0], model, request, call)


def _add(_frame: Rows, _k: int, _request: int, into: Doubles, later: Doubles, _offset: int) -> None:
    mixture.merge(into, later)


_COUNTERPARTS: dict[Any, Callable[..., Any]] = {
    kmeans.kmeans: _kmeans,
    fuzzy.fuzzy_cmeans: _fuzzy_cmeans,
    som.som: _som,
    mixture.gaussian_mixture: _gaussian_mixture,
}
