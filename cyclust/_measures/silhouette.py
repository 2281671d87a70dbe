"""Silhouettes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cyclust._bindings import validity
from cyclust._bindings.calls import Call
from cyclust._input.labels import Labels, as_labels
from cyclust._input.options import Progress, Rng, running, seed_from, whole_number
from cyclust._input.table import Table, as_table
from cyclust._measures.scatter import require_clusters


def silhouette_samples(
    X: Any,
    labels: Any,
    *,
    metric: str | None = None,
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

    Examples
    --------
    >>> silhouette_samples([[0], [1], [5]], [0, 0, 1])
    array([0.8 , 0.75, 0.  ])
    """
    return _widths(X, labels, metric, None, 0, n_threads, progress)


def silhouette(
    X: Any,
    labels: Any,
    *,
    metric: str | None = None,
    sample_size: int | None = None,
    rng: Rng = None,
    n_threads: int | None = None,
    progress: Progress = False,
) -> float:
    """The mean of `silhouette_samples`. Higher is better.

    Parameters
    ----------
    X, labels, metric
        As in `silhouette_samples`.
    sample_size : int, optional
        Score only this many random rows, each still against all the rows.

    Examples
    --------
    >>> round(silhouette([[0], [1], [5], [6]], [0, 0, 1, 1]), 4)
    0.798
    """
    mean = mean_width(_widths(X, labels, metric, sample_size, rng, n_threads, progress))
    if np.isnan(mean):
        raise ValueError("no row shares enough columns with the others to have a silhouette")
    return mean


def widths_of(
    table: Table, labellings: Sequence[Labels], sample_size: int | None, rng: Rng, call: Call
) -> NDArray[np.float64]:
    """The widths under several labellings, from one sweep of the distances."""
    scored = None
    if sample_size is not None and whole_number("sample_size", sample_size, 1) < table.n:
        draw = np.random.default_rng(seed_from(rng))
        scored = np.sort(draw.choice(table.n, sample_size, replace=False)).astype(np.intp)
    codes = np.stack([labels.codes for labels in labellings])
    ks = np.array([labels.k for labels in labellings], np.intp)
    return validity.silhouettes(table.rows, codes, ks, scored, call)


def mean_width(widths: NDArray[np.float64]) -> float:
    known = widths[~np.isnan(widths)]
    return float(known.mean()) if known.size else np.nan


def _widths(
    X: Any,
    labels: Any,
    metric: str | None,
    sample_size: int | None,
    rng: Rng,
    n_threads: int | None,
    progress: Progress,
) -> NDArray[np.float64]:
    with running(n_threads, progress, "silhouette", "block") as call:
        table = as_table(X, metric, call)
        encoded = as_labels(labels, table.n, table.row_names)
        require_clusters(encoded)
        return widths_of(table, [encoded], sample_size, rng, call)[0]
