"""The Gaussian mixture as an estimator."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import DensityMixin

from cyclust._input.cells import Cells, is_instance
from cyclust._input.options import cluster_count
from cyclust._input.table import as_weights
from cyclust._methods.mixture import gaussian_mixture
from cyclust.estimators._base import Predictor, RandomState, as_rng

# scikit-learn's names for the same starts.
SPELLINGS = {"kmeans": "k-means", "random_from_data": "random"}


class GaussianMixture(DensityMixin, Predictor):
    """`cyclust.gaussian_mixture` as an estimator.

    Parameters
    ----------
    n_components : int
    covariance_type, init_params
        The ``covariance`` and ``init`` of `cyclust.gaussian_mixture`.
    means_init : array of shape (n_components, d), optional
        A start, in place of ``init_params``.
    n_init, regularization, max_iter, tol, n_threads
        As in `cyclust.gaussian_mixture`.
    random_state : int, RandomState or Generator, optional

    Attributes
    ----------
    weights_, means_, covariances_, converged_, n_iter_, n_features_in_, feature_names_in_
        As in scikit-learn. Models named by their letters have the shapes of `MixtureResult`.
    covariance_type_ : str
        The model, which ``"auto"`` chose if it was asked to.
    labels_ : ndarray
    result_ : MixtureResult

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(300, 2)) + np.repeat([[0], [0], [9]], 100, 0)
    >>> model = GaussianMixture(2, random_state=0).fit(X)
    >>> model.weights_.round(2), model.covariance_type_
    (array([0.67, 0.33]), 'full')
    """

    def __init__(
        self,
        n_components: int = 1,
        *,
        covariance_type: str = "auto",
        init_params: str = "auto",
        means_init: ArrayLike | None = None,
        n_init: int = 6,
        regularization: float | None = None,
        max_iter: int = 1000,
        tol: float = 1e-6,
        random_state: RandomState = None,
        n_threads: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.covariance_type = covariance_type
        self.init_params = init_params
        self.means_init = means_init
        self.n_init = n_init
        self.regularization = regularization
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_threads = n_threads

    def fit(self, X: Any, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the mixture to the rows of X. ``y`` is ignored."""
        X = self._table(X, least_rows=2)
        start = self.init_params
        start = SPELLINGS.get(start, start) if isinstance(start, str) else start
        fit = gaussian_mixture(
            X,
            cluster_count(self.n_components, X.shape[0], "n_components"),
            covariance=self.covariance_type,
            init=start if self.means_init is None else self.means_init,
            sample_weight=sample_weight,
            **self._options("n_components", "covariance_type", "init_params", "means_init"),
        )
        self._keep(fit, X)
        self.weights_, self.means_, self.covariance_type_ = fit.weights, fit.centers, fit.covariance
        self.converged_, self.n_iter_ = fit.converged, fit.n_iter
        self.covariances_ = fit.covariances
        if fit.covariance == "tied":
            self.covariances_ = fit.covariances[0]
        elif fit.covariance == "spherical":
            self.covariances_ = fit.covariances.max(1)  # A constant column has none.
        return self

    def fit_predict(self, X: Any, y: object = None, **options: Any) -> NDArray[np.int32]:
        """Fit, and return the likeliest component of each row."""
        return self.fit(X, **options).labels_

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The probability of each component for each row."""
        return self._fitted().predict_memberships(self._new_rows(X), n_threads=self.n_threads)

    def score_samples(self, X: Any) -> NDArray[np.float64]:
        """The logarithm of the density at each row."""
        return self._fitted().log_density(self._new_rows(X), n_threads=self.n_threads)

    def score(self, X: Any, y: object = None, sample_weight: ArrayLike | None = None) -> float:
        """The mean of `score_samples`."""
        densities = self.score_samples(X)
        if sample_weight is None:
            return float(densities.mean())
        row_names = X.index.to_numpy() if is_instance(X, "pandas", "DataFrame") else None
        weights = as_weights(sample_weight, Cells(densities, row_names))
        return float(densities @ (weights / weights.sum()))

    def bic(self, X: Any) -> float:
        """The Bayesian information criterion on X. Lower is better."""
        densities = self.score_samples(X)
        return float(self.result_.n_parameters * np.log(len(densities)) - 2 * densities.sum())

    def aic(self, X: Any) -> float:
        """Akaike's information criterion on X. Lower is better."""
        return float(2 * (self._fitted().n_parameters - self.score_samples(X).sum()))

    def sample(self, n_samples: int = 1) -> tuple[NDArray[np.float64], NDArray[np.int32]]:
        """Random rows from the mixture, and the component of each."""
        return self._fitted().sample(n_samples, rng=as_rng(self.random_state), return_labels=True)
