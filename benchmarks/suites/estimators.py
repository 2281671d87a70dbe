"""The estimators over drawn cells, beside scikit-learn's, or else the peers of their functions."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from benchmarks.cells import (
    EUCLIDEAN,
    Cell,
    Data,
    Kind,
    close,
    drawn_jobs,
    same_labels,
    same_partition,
    sklearn,
)
from benchmarks.harness import Job
from benchmarks.suites import grid, results, variants
from benchmarks.suites.grid import STEPS
from cyclust import estimators


class Models(Data):
    """Our k-means and scikit-learn's, with the same centres."""

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        few = self.filled[: 4 * cell.k]
        self.ours = estimators.KMeans(cell.k, init=self.start, refine=False, max_iter=1).fit(few)
        self.theirs = sklearn("cluster.KMeans")(cell.k, init=self.start, max_iter=1).fit(few)
        self.theirs.cluster_centers_ = self.ours.cluster_centers_.astype(cell.dtype)


class Mixtures(Data):
    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        name = results.covariance_for(cell.n, cell.d, cell.k)
        options = {"covariance_type": name, "means_init": self.start, "max_iter": 1}
        self.ours = estimators.GaussianMixture(cell.k, **options).fit(self.filled)
        self.theirs = sklearn("mixture.GaussianMixture")(
            cell.k, init_params="random_from_data", reg_covar=0.1, **options
        ).fit(self.filled)


def fit(data: Data, name: str, size: Any, **options: Any) -> Any:
    model = getattr(estimators, name)(size, max_iter=STEPS, tol=0, **options)
    return model.fit(data.X, sample_weight=data.weights)


def fit_centers(data: Data, name: str, **options: Any) -> Any:
    return fit(data, name, data.cell.k, init=data.start, metric=data.cell.metric, **options)


def fit_map(data: Data) -> Any:
    side = int(data.cell.k**0.5)
    shape, start = (side, data.cell.k // side), data.start[: data.cell.k // side * side]
    return fit(data, "SelfOrganizingMap", shape, init=start, metric=data.cell.metric)


def fit_tree(data: Data, model: Any, X: Any) -> Any:
    return model(data.cell.k, linkage="average", metric=data.cell.metric).fit_predict(X)


def method(name: str, **more: Any) -> Kind:
    kind = Kind(
        lambda data: getattr(data.ours, name)(data.X),
        {"scikit-learn": lambda data: getattr(data.theirs, name)(data.filled)},
        lambda n, d, k: (n + 30 * k) * k * (d + 100) / 1e10 + n * d / 5e7,
        EUCLIDEAN,
        agree=close,
        data=Models,
    )
    return replace(kind, **more)


KINDS = {
    "KMeans.fit": replace(
        grid.KINDS["Lloyd"],
        ours=lambda data: fit_centers(data, "KMeans", refine=False),
        agree=lambda data, ours, theirs: grid.as_low(data, ours.result_, theirs),
    ),
    "KMeans.predict": method("predict", agree=same_labels),
    "KMeans.transform": method("transform"),
    "KMeans.score": method("score"),
    "FuzzyCMeans.fit": replace(
        grid.KINDS["fuzzy c-means"], ours=lambda data: fit_centers(data, "FuzzyCMeans", m=1.3)
    ),
    "GaussianMixture.fit": replace(
        grid.KINDS["EM, diagonal"],
        ours=lambda data: fit(
            data, "GaussianMixture", data.cell.k, covariance_type="diag", means_init=data.start
        ),
    ),
    **{
        f"GaussianMixture.{name}": method(
            name, cost=results.mixture_cost, agree=None, data=Mixtures
        )
        for name in ("predict_proba", "bic")
    },
    "SelfOrganizingMap.fit": replace(grid.KINDS["batch map"], ours=fit_map),
    "Agglomerative.fit": replace(
        grid.KINDS["average"],
        ours=lambda data: fit_tree(data, estimators.Agglomerative, data.X),
        peers={
            "scikit-learn": lambda data: fit_tree(
                data, sklearn("cluster.AgglomerativeClustering"), np.asarray(data.filled)
            )
        },
        agree=same_partition,
    ),
    "Divisive.fit": replace(
        variants.KINDS["diana"],
        ours=lambda data: estimators.Divisive(data.cell.k, metric=data.cell.metric).fit(data.X),
    ),
}


def jobs() -> Iterator[Job]:
    return drawn_jobs(KINDS, count=3)
