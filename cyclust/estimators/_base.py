"""What the scikit-learn estimators share: their input, their seeds and their distances."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from inspect import signature
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_array

from cyclust._bindings import kmeans
from cyclust._input.cells import as_cells, for_core, is_instance
from cyclust._input.names import Names
from cyclust._input.options import Rng, running
from cyclust._input.table import as_new_rows, as_table

RandomState = Rng | np.random.RandomState


def as_rng(state: RandomState) -> Rng:
    return int(state.randint(2**31)) if isinstance(state, np.random.RandomState) else state


class Estimator(BaseEstimator):
    """Tables go to the function as they are, so that they are checked once and keep their names."""

    n_threads: int | None
    result_: Any

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.pairwise = getattr(self, "metric", None) == "precomputed"
        return tags

    @classmethod
    @cache
    def _own_parameters(cls) -> list[str]:
        """Those of cyclust's class. A user's subclass may add more, which no function takes."""
        own = next(base for base in cls.__mro__ if base.__module__.startswith(__package__))
        return list(signature(own).parameters)

    def _options(self, *others: str) -> dict[str, Any]:
        """The parameters, but for these others, as the function takes them."""
        names = (name for name in self._own_parameters() if name not in others)
        options = {name: getattr(self, name) for name in names}
        if "random_state" in options:
            options["rng"] = as_rng(options.pop("random_state"))
        return options

    def _table(self, X: Any, least_rows: int = 1) -> Any:
        """Leave to scikit-learn what is no plain table, for the errors that its users know."""
        if isinstance(X, list | tuple) or _holds_objects(X):
            with suppress(TypeError, ValueError):
                X = as_cells(X).values
        shape: Any = getattr(X, "shape", ())
        if len(shape) == 2 and shape[0] >= least_rows and shape[1] and not _holds_objects(X):
            return X
        return check_array(
            X,
            dtype=[np.float64, np.float32],
            ensure_all_finite=False,
            ensure_min_samples=least_rows,
            estimator=self,
        )

    def _keep(self, result: Any, X: Any) -> None:
        self.result_, self.labels_, self.n_features_in_ = result, result.labels, X.shape[1]
        names = _column_names(X)
        if names is not None and all(isinstance(name, str) for name in names):
            self.feature_names_in_ = names
        else:
            self.__dict__.pop("feature_names_in_", None)

    def _fitted(self) -> Any:
        if not hasattr(self, "result_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first")
        return self.result_

    def _new_rows(self, X: Any) -> Any:
        self._fitted()
        X = self._table(X)
        if X.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {X.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        return X


class Predictor(Estimator):
    def predict(self, X: Any) -> NDArray[np.int32]:
        """The cluster of each row. Named columns are matched to those of the fit."""
        return self._fitted().predict(self._new_rows(X), n_threads=self.n_threads)


class CenterEstimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, Predictor):
    """Distances are over a row's observed cells, normalised if the metric asks for that."""

    def _partition(self) -> Any:
        return self._fitted()

    @property
    def cluster_centers_(self) -> NDArray[np.float64]:
        return self._partition().centers

    @property
    def n_iter_(self) -> int:
        return self._partition().n_iter

    @property
    def _n_features_out(self) -> int:
        return self._partition().k

    def transform(self, X: Any) -> NDArray[np.float64]:
        """The distance from each row to each centre."""
        return self._measure(kmeans.distances, X)

    def score(self, X: Any, y: object = None, sample_weight: ArrayLike | None = None) -> float:
        """Minus the weighted sum of squared distances from the rows to their nearest centres."""
        return -self._measure(kmeans.inertia, X, sample_weight)

    def _measure[Answer](
        self, task: Callable[..., Answer], X: Any, sample_weight: ArrayLike | None = None
    ) -> Answer:
        fit = self._partition()
        with running(self.n_threads) as call:
            d = fit.centers.shape[1]
            table = as_new_rows(self._new_rows(X), d, fit.column_names, fit.metric, call)
            table = as_table(table, fit.metric, call, sample_weight=sample_weight)
            return task(table.rows, for_core(fit.centers), call)


def _holds_objects(X: Any) -> bool:
    return isinstance(X, np.ndarray) and X.dtype == object


def _column_names(X: Any) -> Names:
    names = X.var_names if is_instance(X, "anndata", "AnnData") else getattr(X, "columns", None)
    return None if names is None else np.fromiter(names, object)
