"""The gap statistic of Tibshirani, Walther and Hastie (2001), with squared distances."""

from collections.abc import Callable, Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from cyclust._evaluation.study import Columns, Fit, Study
from cyclust._measures.scatter import scatter_of

REFERENCES = 0  # the purpose of these random numbers


def gaps(study: Study, fits: Sequence[Fit], _: Collection[str]) -> Columns:
    """The gap of each fit, its standard error, and the logarithm that it starts from."""
    draw = _uniform_rows(study)

    def on_reference(number: int, study: Study) -> list[float]:
        study = study.on(draw(study.draws(REFERENCES, number)))
        refits = study.fit()
        return [_log_within(study, refits[fit.method, fit.k]) for fit in fits]

    observed = np.array([_log_within(study, fit) for fit in fits])
    simulated = np.ma.masked_invalid(study.repeat(on_reference, study.settings.n_references))
    simulated -= _log_unit(study)  # The references are drawn in working units.
    error = simulated.std(0, ddof=1) * np.sqrt(1 + 1 / simulated.count(0).clip(1))
    return {
        "gap": simulated.mean(0).filled(np.nan) - observed,
        "gap_error": error.filled(np.nan),
        "log_within": observed,
    }


def first_gap(study: Study, columns: Columns) -> int | None:
    """The least k whose gap is within one standard error of the next, or None if there is none."""
    known = np.flatnonzero(~np.isnan(columns["gap"]))
    gap, error = columns["gap"][known], columns["gap_error"][known]
    enough = np.isposinf(gap)
    enough[:-1] |= gap[:-1] >= (gap - error)[1:]
    return study.ks[int(known[enough.argmax()])] if enough.any() else None


def _log_within(study: Study, fit: Fit) -> float:
    if not fit.counts():
        return np.nan
    within = scatter_of(study.table, fit.labels, study.crew.call())["within"]
    return np.log(within) - _log_unit(study) if within else -np.inf


def _log_unit(study: Study) -> float:
    return 2 * np.log(study.table.rows.scale) if study.table.metric == "euclidean" else 0.0


def _uniform_rows(study: Study) -> Callable[[np.random.Generator], NDArray[np.float64]]:
    """Draws working rows from the box around the real ones, with the same cells missing."""
    rows = study.table.rows.working()
    missing = np.isnan(rows)
    center = np.nansum(rows, 0) / np.maximum((~missing).sum(0), 1)
    rows -= center
    rows[missing] = 0
    axes = None
    if study.settings.reference == "pca":
        axes = np.linalg.svd(rows, full_matrices=False)[2]
        rows = rows @ axes.T
    low, span, shape = rows.min(0), np.ptp(rows, axis=0), rows.shape

    def draw(rng: np.random.Generator) -> NDArray[np.float64]:
        drawn = low + span * rng.random(shape)
        if axes is not None:
            drawn = np.einsum("ij,jk", drawn, axes)  # not BLAS, whose bits vary with its threads
        drawn += center
        drawn[missing] = np.nan
        return drawn

    return draw
