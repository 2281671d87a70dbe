"""Indices from the distances between rows, in any metric and with no matrix of them."""

import math
from typing import Any

from cyclust._bindings import validity
from cyclust._input.options import Progress, running, whole_number
from cyclust._measures.labelled import labelled_rows, stacked


def dunn(
    X: Any,
    labels: Any,
    *,
    metric: str | None = None,
    n_threads: int | None = None,
    progress: Progress = False,
) -> float:
    """The index of Dunn (1974). Higher is better.

    It is the least distance between rows of two clusters over the greatest distance within a
    cluster: 0 if two clusters touch, or else infinite if none has any extent. The metrics are
    those of `silhouette_samples`.

    Examples
    --------
    >>> dunn([[0], [2], [10], [11]], [0, 0, 1, 1])
    4.0
    """
    with running(n_threads, progress, "Dunn", "block") as call:
        table, encoded = labelled_rows(X, labels, metric, call)
        index = float(validity.dunn(table.rows, *stacked([encoded]), call)[0])
    if math.isnan(index):
        raise ValueError(
            "no two rows of different clusters share enough columns to have a distance"
        )
    return index


def connectivity(
    X: Any,
    labels: Any,
    *,
    n_neighbors: int = 10,
    metric: str | None = None,
    n_threads: int | None = None,
    progress: Progress = False,
) -> float:
    """The connectivity of Handl, Knowles and Kell (2005). Lower is better.

    Each row adds 1 / j if its j-th nearest neighbour lies in another cluster, for j up to
    ``n_neighbors``. Of two neighbours as near, the earlier row comes first. The metrics are those
    of `silhouette_samples`.

    Examples
    --------
    >>> connectivity([[0], [2], [10], [11]], [0, 0, 1, 1], n_neighbors=2)
    2.0
    """
    n_neighbors = whole_number("n_neighbors", n_neighbors, 1)
    with running(n_threads, progress, "connectivity", "block") as call:
        table, encoded = labelled_rows(X, labels, metric, call, 1)
        return float(validity.connectivity(table.rows, *stacked([encoded]), n_neighbors, call)[0])
