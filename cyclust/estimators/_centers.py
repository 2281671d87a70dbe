"""The estimators that send a row to its nearest centre."""

from collections.abc import Callable
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cyclust._input.options import cluster_count
from cyclust._methods.fuzzy import fuzzy_cmeans
from cyclust._methods.kmeans import kmeans
from cyclust._methods.som import MergedMap, Range, som
from cyclust._warnings import warn
from cyclust.estimators._base import CenterEstimator, RandomState


def _fit_clusters(model: CenterEstimator, method: Callable[..., Any], X: Any, weights: Any) -> Any:
    """On too few distinct rows, scikit-learn expects a fit and a warning, not a refusal."""
    X, options = model._table(X), model._options("n_clusters")
    k = cluster_count(model.n_clusters, X.shape[0], "n_clusters")
    try:
        fit = method(X, k, sample_weight=weights, **options)
    except ValueError as error:
        distinct = getattr(error, "distinct", 0)
        if not distinct or not isinstance(model.init, str):
            raise
        warn(f"n_clusters is {k}, but the distinct rows of X allow only {distinct}")
        fit = method(X, distinct, sample_weight=weights, **options)
    model._keep(fit, X)
    return fit


class KMeans(CenterEstimator):
    """`cyclust.kmeans` as an estimator.

    Parameters
    ----------
    n_clusters : int
    metric, init, n_init, refine, max_iter, tol, n_threads
        As in `cyclust.kmeans`.
    random_state : int, RandomState or Generator, optional

    Attributes
    ----------
    labels_, cluster_centers_, inertia_, n_iter_, n_features_in_, feature_names_in_
        As in scikit-learn.
    result_ : KMeansResult

    Examples
    --------
    >>> model = KMeans(2, random_state=0).fit([[0], [2], [9]])
    >>> model.transform([[3]]), model.score([[3]])
    (array([[2., 6.]]), -4.0)
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: str | None = None,
        init: str | ArrayLike = "k-means++",
        n_init: int = 1,
        refine: bool = True,
        max_iter: int = 1000,
        tol: float | None = None,
        random_state: RandomState = None,
        n_threads: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.init = init
        self.n_init = n_init
        self.refine = refine
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_threads = n_threads

    def fit(self, X: Any, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the rows of X. ``y`` is ignored."""
        self.inertia_ = _fit_clusters(self, kmeans, X, sample_weight).inertia
        return self


class FuzzyCMeans(CenterEstimator):
    """`cyclust.fuzzy_cmeans` as an estimator.

    Parameters
    ----------
    n_clusters : int
    m, metric, init, n_init, max_iter, tol, n_threads
        As in `cyclust.fuzzy_cmeans`.
    random_state : int, RandomState or Generator, optional

    Attributes
    ----------
    labels_, cluster_centers_, n_iter_, n_features_in_, feature_names_in_
        As in scikit-learn.
    memberships_, m_, objective_
        As in `FuzzyResult`.
    result_ : FuzzyResult

    Examples
    --------
    >>> FuzzyCMeans(2, random_state=0).fit([[0], [0], [4]]).predict_proba([[1]]).round(2)
    array([[0.9, 0.1]])
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        m: float | Literal["auto"] = "auto",
        metric: str | None = None,
        init: str | ArrayLike = "k-means",
        n_init: int = 1,
        max_iter: int = 5000,
        tol: float = 1e-10,
        random_state: RandomState = None,
        n_threads: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.m = m
        self.metric = metric
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_threads = n_threads

    def fit(self, X: Any, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the rows of X. ``y`` is ignored."""
        fit = _fit_clusters(self, fuzzy_cmeans, X, sample_weight)
        self.memberships_, self.m_, self.objective_ = fit.memberships, fit.m, fit.objective
        return self

    def predict_proba(self, X: Any) -> NDArray[np.floating[Any]]:
        """Each row's membership in each cluster."""
        return self._fitted().predict_memberships(self._new_rows(X), n_threads=self.n_threads)


class SelfOrganizingMap(CenterEstimator):
    """`cyclust.som` as an estimator.

    Parameters
    ----------
    shape, method, grid, toroidal, neighborhood, radius, learning_rate, tol, init, metric, n_threads
        As in `cyclust.som`.
    n_clusters : int, optional
        Merge the nodes into this many clusters. By default each node is a cluster.
    max_iter : int, optional
        The ``epochs`` of `cyclust.som`.
    random_state : int, RandomState or Generator, optional

    Attributes
    ----------
    labels_, n_iter_, n_features_in_, feature_names_in_
        As in scikit-learn.
    cluster_centers_ : ndarray
        The centres of the nodes, merged or not. `transform` and `score` measure from these.
    quantization_error_, topographic_error_
        As in `SOMResult`.
    result_ : SOMResult, or with ``n_clusters`` MergedMap

    Examples
    --------
    >>> SelfOrganizingMap((1, 4), n_clusters=2).fit_predict([[0], [1], [2], [20], [22]])
    array([0, 0, 0, 1, 1], dtype=int32)
    """

    def __init__(
        self,
        shape: tuple[int, int] | int | None = None,
        *,
        n_clusters: int | None = None,
        method: str = "batch",
        grid: str = "hexagonal",
        toroidal: bool = False,
        neighborhood: str = "gaussian",
        radius: Range = None,
        learning_rate: Range = None,
        max_iter: int | None = None,
        tol: float | None = None,
        init: str | ArrayLike = "pca",
        metric: str | None = None,
        random_state: RandomState = None,
        n_threads: int | None = None,
    ) -> None:
        self.shape = shape
        self.n_clusters = n_clusters
        self.method = method
        self.grid = grid
        self.toroidal = toroidal
        self.neighborhood = neighborhood
        self.radius = radius
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.tol = tol
        self.init = init
        self.metric = metric
        self.random_state = random_state
        self.n_threads = n_threads

    def fit(self, X: Any, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Map the rows of X. ``y`` is ignored."""
        X, options = self._table(X), self._options("n_clusters", "max_iter")
        k = self.n_clusters
        k = None if k is None else cluster_count(k, X.shape[0], "n_clusters")
        fit = som(X, epochs=self.max_iter, sample_weight=sample_weight, **options)
        self._keep(fit if k is None else fit.merge(k, n_threads=self.n_threads), X)
        self.quantization_error_ = fit.quantization_error
        self.topographic_error_ = fit.topographic_error
        return self

    def _partition(self) -> Any:
        fit = self._fitted()
        return fit.map if isinstance(fit, MergedMap) else fit
