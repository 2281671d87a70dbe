"""Silhouettes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cyclust._bindings import validity
from cyclust._bindings.calls import Call
from cyclust._input.labels import Labels
from cyclust._input.options import Progress, Rng, running, seed_from, whole_number
from cyclust._input.sources import Source
from cyclust._input.table import Table
from cyclust._measures import chunked
from cyclust._measures.labelled import labelled_rows, labelled_source, stacked


def silhouette_samples(
    X: Any,
    labels: Any,
    *,
    metric: str | None = None,
    sample_weight: ArrayLike | None = None,
    n_threads: int | None = None,
    progress: Progress = False,
) -> NDArray[np.float64]:
    """Each row's silhouette width (Rousseeuw 1987), from -1 to 1.

    It is (b - a) / max(a, b), with a the row's mean distance to the rest of its cluster and b the
    least of its mean distances to the other clusters. A row alone in its cluster gets 0. Pairs that
    have no distance are left out, and a row left with no a or no b gets NaN.

    Parameters
    ----------
    X : array-like or DataFrame
        The rows, or under ``metric="precomputed"`` their distances, square or condensed.
    labels : Clustering or sequence
    metric : str, optional
        ``"euclidean"`` (the default), ``"sqeuclidean"``, ``"manhattan"``, ``"chebyshev"``,
        ``"cosine"``, ``"correlation"``, ``"absolute_correlation"``, ``"spearman"`` or
        ``"precomputed"``.
    sample_weight : array-like of shape (n,), optional
        A weight of 2 counts as two copies of the row.

    Examples
    --------
    >>> silhouette_samples([[0], [1], [5]], [0, 0, 1])
    array([0.8 , 0.75, 0.  ])
    """
    with running(n_threads, progress, "silhouette", "block") as call:
        table, encoded = labelled_rows(X, labels, metric, call, sample_weight=sample_weight)
        return validity.silhouettes(table.rows, *stacked([encoded]), None, call)[0]


def silhouette(
    X: Any,
    labels: Any,
    *,
    metric: str | None = None,
    sample_weight: ArrayLike | None = None,
    sample_size: int | None = None,
    rng: Rng = None,
    n_threads: int | None = None,
    progress: Progress = False,
) -> float:
    """The mean of `silhouette_samples`. Higher is better.

    Parameters
    ----------
    X, labels, metric, sample_weight
        As in `silhouette_samples`.
    sample_size : int, optional
        Score only this many random rows, each still against all the rows. For Dask arrays and
        streamed rows it is 2,000 by default.

    Examples
    --------
    >>> round(silhouette([[0], [1], [5], [6]], [0, 0, 1, 1]), 4)
    0.798
    """
    with running(n_threads, progress, "silhouette", "block") as call:
        table, encoded = labelled_source(X, labels, metric, call, sample_weight=sample_weight)
        mean = float(mean_silhouettes(table, [encoded], sample_size, rng, call)[0])
    if np.isnan(mean):
        raise ValueError("no row shares enough columns with the others to have a silhouette")
    return mean


def mean_silhouettes(
    table: Source, labellings: Sequence[Labels], sample_size: int | None, rng: Rng, call: Call
) -> NDArray[np.float64]:
    """The mean width under each labelling, from one sweep of the distances; NaN if it has none."""
    size = table.n if isinstance(table, Table) else chunked.SCORED_ROWS
    size = size if sample_size is None else whole_number("sample_size", sample_size, 1)

    def draw(pool: int) -> NDArray[np.intp]:
        """Which to score, of the rows that have any weight."""
        generator = np.random.default_rng(seed_from(rng))
        return np.sort(generator.choice(pool, min(size, pool), replace=False))

    if isinstance(table, Table):
        weights, scored = table.weights, None
        if size < table.n:
            pool = np.arange(table.n) if weights is None else np.flatnonzero(weights)
            scored = pool[draw(len(pool))]
            weights = None if weights is None else weights[scored]
        found = validity.silhouettes(table.rows, *stacked(labellings), scored, call)
    else:
        found, weights = chunked.silhouettes(table, labellings, draw, call)
    means = np.full(len(labellings), np.nan)
    for i, widths in enumerate(found):
        known = ~np.isnan(widths) if weights is None else ~np.isnan(widths) & (weights > 0)
        if known.any():
            means[i] = np.average(
                widths[known], weights=None if weights is None else weights[known]
            )
    return means
