"""Indices from the clusters' means. Under cosine and correlation they use the normalised rows."""

import math
from collections.abc import Collection
from typing import Any

from numpy.typing import ArrayLike

from cyclust._bindings import validity
from cyclust._bindings.calls import Call
from cyclust._input.labels import Labels
from cyclust._input.options import running
from cyclust._input.sources import Source
from cyclust._input.table import CENTER_METRICS, Table
from cyclust._measures import chunked
from cyclust._measures.labelled import labelled_rows, labelled_source


def calinski_harabasz(
    X: Any,
    labels: Any,
    *,
    metric: str | None = None,
    sample_weight: ArrayLike | None = None,
    n_threads: int | None = None,
) -> float:
    """The variance ratio of Calinski and Harabasz (1974). Higher is better.

    It is (B / (k - 1)) / (W / (n - k)), with B and W the sums of squares between and within the
    clusters, and infinite if W is zero.

    Examples
    --------
    >>> calinski_harabasz([[0], [2], [10], [12]], ["a", "a", "b", "b"])
    50.0
    """
    return _index("calinski_harabasz", 2, X, labels, metric, sample_weight, n_threads)


def davies_bouldin(
    X: Any,
    labels: Any,
    *,
    metric: str | None = None,
    sample_weight: ArrayLike | None = None,
    n_threads: int | None = None,
) -> float:
    """The index of Davies and Bouldin (1979). Lower is better.

    It is the mean over the clusters of the largest (s_a + s_b) / d_ab, with s a cluster's mean
    distance to its centre and d the distance between centres, and infinite if two centres coincide.

    Examples
    --------
    >>> davies_bouldin([[0], [2], [10], [12]], [0, 0, 1, 1])
    0.2
    """
    return _index("davies_bouldin", 2, X, labels, metric, sample_weight, n_threads)


def explained_variance(
    X: Any,
    labels: Any,
    *,
    metric: str | None = None,
    sample_weight: ArrayLike | None = None,
    n_threads: int | None = None,
) -> float:
    """The percentage of the total sum of squares that lies between the clusters.

    Examples
    --------
    >>> round(explained_variance([[0], [2], [10], [12]], [0, 0, 1, 1]), 2)
    96.15
    """
    return _index("explained_variance", 1, X, labels, metric, sample_weight, n_threads)


def homogeneity(
    X: Any,
    labels: Any,
    *,
    metric: str | None = None,
    sample_weight: ArrayLike | None = None,
    n_threads: int | None = None,
) -> float:
    """The mean distance from a row to its cluster's centre (Chen et al. 2002). Lower is better.

    Under cosine and correlation, the distance is one less the cosine or the correlation.

    Examples
    --------
    >>> homogeneity([[0], [2], [10], [14]], [0, 0, 1, 1])
    1.5
    """
    return _index("homogeneity", 1, X, labels, metric, sample_weight, n_threads)


def separation(
    X: Any,
    labels: Any,
    *,
    metric: str | None = None,
    sample_weight: ArrayLike | None = None,
    n_threads: int | None = None,
) -> float:
    """The mean distance between two centres (Chen et al. 2002). Higher is better.

    Each pair of clusters is weighted by the product of their sizes. Under cosine and correlation,
    the distance is one less the cosine or the correlation.

    Examples
    --------
    >>> separation([[0], [2], [10], [14]], [0, 0, 1, 1])
    11.0
    """
    return _index("separation", 2, X, labels, metric, sample_weight, n_threads)


def scatter_of(
    table: Source, labels: Labels, call: Call, wanted: Collection[str] = ()
) -> dict[str, float]:
    """The indices from one pair of passes; NaN where undefined. Sums are in working units.

    Those that cost more than the passes are there only if they are ``wanted``.
    """
    if isinstance(table, Table):
        found = validity.scatter(table.rows, labels.codes, labels.k, wanted, call)
    else:
        found = chunked.scatter(table, labels, wanted, call)
    total = found["within"] + found["between"]
    return {**found, "explained_variance": 100 * found["between"] / total if total else math.nan}


def _index(
    name: str,
    least: int,
    X: Any,
    labels: Any,
    metric: str | None,
    sample_weight: ArrayLike | None,
    n_threads: int | None,
) -> float:
    with running(n_threads) as call:
        door = labelled_rows if name == "homogeneity" else labelled_source
        table, encoded = door(
            X, labels, metric, call, least, metrics=CENTER_METRICS, sample_weight=sample_weight
        )
        index = scatter_of(table, encoded, call, [name])[name]
    if math.isnan(index):
        raise ValueError(
            f"{name} is undefined here: it needs rows that differ, more rows (or weight) than "
            "clusters, and at least two clusters that have weight and share a column"
        )
    return index
