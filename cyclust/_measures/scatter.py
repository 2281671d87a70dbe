"""Indices from the clusters' means. Under cosine and correlation they use the normalised rows."""

import math
from typing import Any

from cyclust._bindings import validity
from cyclust._input.labels import Labels, as_labels
from cyclust._input.options import running
from cyclust._input.table import CENTER_METRICS, as_table


def calinski_harabasz(
    X: Any, labels: Any, *, metric: str | None = None, n_threads: int | None = None
) -> float:
    """The variance ratio of Calinski and Harabasz (1974). Higher is better.

    It is (B / (k - 1)) / (W / (n - k)), with B and W the sums of squares between and within the
    clusters, and infinite if W is zero.

    Examples
    --------
    >>> calinski_harabasz([[0], [2], [10], [12]], ["a", "a", "b", "b"])
    50.0
    """
    return scatter_of(X, labels, metric, n_threads, least=2)["calinski_harabasz"]


def davies_bouldin(
    X: Any, labels: Any, *, metric: str | None = None, n_threads: int | None = None
) -> float:
    """The index of Davies and Bouldin (1979). Lower is better.

    It is the mean over the clusters of the largest (s_a + s_b) / d_ab, with s a cluster's mean
    distance to its centre and d the distance between centres, and infinite if two centres coincide.

    Examples
    --------
    >>> davies_bouldin([[0], [2], [10], [12]], [0, 0, 1, 1])
    0.2
    """
    return scatter_of(X, labels, metric, n_threads, least=2, rivals=True)["davies_bouldin"]


def explained_variance(
    X: Any, labels: Any, *, metric: str | None = None, n_threads: int | None = None
) -> float:
    """The percentage of the total sum of squares that lies between the clusters.

    Examples
    --------
    >>> round(explained_variance([[0], [2], [10], [12]], [0, 0, 1, 1]), 2)
    96.15
    """
    return scatter_of(X, labels, metric, n_threads)["explained_variance"]


def scatter_of(
    X: Any,
    labels: Any,
    metric: str | None,
    n_threads: int | None,
    *,
    least: int = 1,
    rivals: bool = False,
) -> dict[str, float]:
    """All the indices from one pair of passes; NaN where undefined. Sums are in working units."""
    with running(n_threads) as call:
        table = as_table(X, metric, call, metrics=CENTER_METRICS)
        encoded = as_labels(labels, table.n, table.row_names)
        require_clusters(encoded, least)
        found = validity.scatter(table.rows, encoded.codes, encoded.k, rivals, call)
    total = found["within"] + found["between"]
    return {**found, "explained_variance": 100 * found["between"] / total if total else math.nan}


def require_clusters(labels: Labels, least: int = 2) -> None:
    if labels.k < least:
        raise ValueError(f"this measure needs at least {least} clusters, but labels has {labels.k}")
