"""The estimators that build a tree and cut it."""

import math
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin

from cyclust._input.cells import Cells, as_cells
from cyclust._input.names import name_some
from cyclust._input.options import cluster_count, real_number
from cyclust._methods.agglomerative import agglomerative
from cyclust._methods.divisive import divisive
from cyclust._methods.tree import Tree
from cyclust._warnings import warn
from cyclust.estimators._base import Estimator


def _filled(X: Any, rows: Any) -> Cells:
    """Complete the rows that a tree refuses, since a step of a pipeline cannot drop them."""
    values, row_names, column_names = as_cells(X)
    warn(
        f"X shares too few observed columns between {name_some(rows, row_names)} and others; "
        "the missing cells there are taken as their columns' means"
    )
    means, values = np.ma.masked_invalid(values).mean(0).filled(np.nan), values.copy()
    values[rows] = np.where(np.isnan(values[rows]), means, values[rows])
    return Cells(values, row_names, column_names)


class _TreeEstimator(ClusterMixin, Estimator):
    n_clusters: int | None
    distance_threshold: float | None
    metric: str | None

    def _build(self, X: Any, **options: Any) -> Tree:
        raise NotImplementedError

    def fit(self, X: Any, y: object = None) -> Self:
        """Build the tree over the rows of X, and cut it. ``y`` is ignored."""
        X = self._table(X)
        cut = self._cut(X.shape[0])
        options = self._options("n_clusters", "distance_threshold")
        try:
            tree = self._build(X, **options)
        except ValueError as error:
            if not hasattr(error, "rows") or self.metric == "precomputed":
                raise
            tree = self._build(_filled(X, error.rows), **options)
        self._keep(tree.cut(**cut), X)
        self.tree_, self.n_clusters_, self.n_leaves_ = tree, self.result_.k, tree.n
        self.children_, self.distances_ = tree.linkage[:, :2].astype(np.intp), tree.linkage[:, 2]
        return self

    def _cut(self, n: int) -> dict[str, Any]:
        if (self.n_clusters is None) == (self.distance_threshold is None):
            raise ValueError("exactly one of n_clusters and distance_threshold must be None")
        if self.n_clusters is not None:
            return {"k": cluster_count(self.n_clusters, n, "n_clusters")}
        # scikit-learn leaves clusters apart at the threshold itself, where `cut` joins them.
        threshold = real_number("distance_threshold", self.distance_threshold, 0)
        return {"height": math.nextafter(threshold, 0)} if threshold else {"k": n}


class Agglomerative(_TreeEstimator):
    """`cyclust.agglomerative` and a cut of its tree, as an estimator.

    Parameters
    ----------
    n_clusters : int or None
    linkage, metric, n_threads
        As in `cyclust.agglomerative`.
    distance_threshold : float, optional
        With ``n_clusters=None``, merge only below this height.

    Attributes
    ----------
    labels_, n_clusters_, n_leaves_, children_, distances_, n_features_in_, feature_names_in_
        As in scikit-learn's ``AgglomerativeClustering``.
    tree_ : Tree
    result_ : Clustering

    Examples
    --------
    >>> Agglomerative(None, distance_threshold=2).fit_predict([[0], [1], [3], [7]])
    array([0, 0, 1, 2], dtype=int32)
    """

    def __init__(
        self,
        n_clusters: int | None = 2,
        *,
        linkage: str = "average",
        metric: str | None = None,
        distance_threshold: float | None = None,
        n_threads: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.linkage = linkage
        self.metric = metric
        self.distance_threshold = distance_threshold
        self.n_threads = n_threads

    def _build(self, X: Any, **options: Any) -> Tree:
        return agglomerative(X, **options)


class Divisive(_TreeEstimator):
    """`cyclust.divisive` and a cut of its tree, as an estimator.

    Parameters
    ----------
    n_clusters, distance_threshold
        As in `Agglomerative`, whose attributes it has too.
    method, metric, n_threads
        As in `cyclust.divisive`.

    Examples
    --------
    >>> Divisive(2).fit_predict([[0], [1], [3], [7]])
    array([0, 0, 0, 1], dtype=int32)
    """

    def __init__(
        self,
        n_clusters: int | None = 2,
        *,
        method: str = "diana",
        metric: str | None = None,
        distance_threshold: float | None = None,
        n_threads: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.method = method
        self.metric = metric
        self.distance_threshold = distance_threshold
        self.n_threads = n_threads

    def _build(self, X: Any, **options: Any) -> Tree:
        return divisive(X, **options)
