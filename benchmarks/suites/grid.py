"""Random cells of shape, type, layout, metric, weights and missing share, to find weak spots.

``--seed`` draws other cells. No peer takes missing cells, so peers get them filled with zeros: an
easier job. Peers without a metric get normalised rows, and the normalising is timed.
"""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import cyclust
from benchmarks.data import blobs, shape
from benchmarks.harness import Job

CELLS = 10  # for each kind of job
STEPS = 10
SCIPY_NAMES = {"manhattan": "cityblock"}


@dataclass(frozen=True)
class Cell:
    n: int
    d: int
    k: int
    dtype: str
    form: str
    metric: str
    weighted: bool
    missing: float

    def __str__(self) -> str:
        facts = [shape(self.n, self.d, self.dtype), f"k={self.k}"] + [self.form] * (
            self.form != "C"
        )
        facts += [self.metric] * (self.metric != "euclidean") + ["weights"] * self.weighted
        return ", ".join(facts + [f"{self.missing:.0%} missing"] * bool(self.missing))


class Data:
    def __init__(self, cell: Cell) -> None:
        X = blobs(cell.n, cell.d, min(cell.k, 200), cell.dtype, missing=cell.missing)
        form: Any = {"C": np.asarray, "Fortran": np.asfortranarray, "frame": pd.DataFrame}[
            cell.form
        ]
        self.cell, self.X, self.filled = cell, form(X), form(np.nan_to_num(X))
        self.start = np.nan_to_num(X[: cell.k]).astype(float)
        self.labels = np.arange(cell.n) % cell.k
        self.weights = 1.0 + np.arange(cell.n) % 3 if cell.weighted else None
        self.options: Any = {"metric": cell.metric, "sample_weight": self.weights}

    def plain(self) -> Any:
        """The rows for a peer that is only Euclidean."""
        if self.cell.metric == "euclidean":
            return self.filled
        X = np.asarray(self.filled)
        X = X - X.mean(1, keepdims=True) if self.cell.metric == "correlation" else X
        return X / np.linalg.norm(X, axis=1, keepdims=True)


@dataclass(frozen=True)
class Kind:
    """``cost(n, d, k)`` is about the peer's time in seconds. It keeps the cells affordable."""

    ours: Callable[[Data], Any]
    peers: dict[str, Callable[[Data], Any]]
    cost: Callable[[int, int, int], float]
    metrics: tuple[str, ...] = ("euclidean", "euclidean", "cosine", "correlation")
    weights: bool = False


def sklearn(name: str) -> Any:
    module, _, attribute = name.rpartition(".")
    return getattr(__import__(f"sklearn.{module}", fromlist=[attribute]), attribute)


def peer_lloyd(data: Data) -> Any:
    X = data.plain()
    start = np.asarray(X)[: data.cell.k]
    model = sklearn("cluster.KMeans")(len(start), init=start, max_iter=STEPS, tol=0)
    return model.fit(X, sample_weight=data.weights)


def peer_restarts(data: Data) -> Any:
    model = sklearn("cluster.KMeans")(data.cell.k, n_init=10, random_state=0)
    return model.fit(data.plain(), sample_weight=data.weights)


def peer_fuzzy(data: Data) -> Any:
    from fcmeans import FCM

    model = FCM(n_clusters=data.cell.k, m=1.3, max_iter=STEPS, error=1e-9)
    return model.fit(np.asarray(data.plain()))


def em(covariance: str, cost: Callable[[int, int, int], float]) -> Kind:
    options: Any = {"max_iter": STEPS, "tol": 0}

    def peer(data: Data) -> Any:
        start = {"means_init": data.start, "init_params": "random_from_data", "reg_covar": 0.1}
        model = sklearn("mixture.GaussianMixture")
        return model(data.cell.k, covariance_type=covariance, **start, **options).fit(data.filled)

    def ours(data: Data) -> Any:
        start = {"init": data.labels, "sample_weight": data.weights}
        return cyclust.gaussian_mixture(
            data.X, data.cell.k, covariance=covariance, **start, **options
        )

    return Kind(ours, {"scikit-learn": peer}, cost, ("euclidean",), weights=True)


def peer_som(data: Data) -> Any:
    from fastersom import SOM

    X, side = np.asarray(data.plain()), int(data.cell.k**0.5)
    return SOM(side, data.cell.k // side, n_epochs=STEPS, init=X[: data.cell.k // side * side]).fit(
        X
    )


def our_som(data: Data) -> Any:
    side = int(data.cell.k**0.5)
    start, grid = data.start[: data.cell.k // side * side], (side, data.cell.k // side)
    return cyclust.som(data.X, grid, init=start, epochs=STEPS, **data.options)


def tree(linkage: str) -> Kind:
    def matrix(data: Data) -> Any:
        import fastcluster

        metric = SCIPY_NAMES.get(data.cell.metric, data.cell.metric)
        return fastcluster.linkage(data.filled, linkage, metric)

    def vector(data: Data) -> Any:
        import fastcluster

        if (
            linkage in ("complete", "average")
            or data.cell.metric != "euclidean"
            or data.cell.d > 20
        ):
            raise NotImplementedError
        return fastcluster.linkage_vector(data.filled, linkage)

    metrics = ("euclidean", "euclidean", "correlation", "manhattan")
    return Kind(
        lambda data: cyclust.agglomerative(data.X, linkage=linkage, metric=data.cell.metric),
        {"fastcluster": matrix, "fastcluster vector": vector},
        lambda n, d, k: n * n * (d + 50) / 5e9,
        metrics[:1] if linkage in ("ward", "centroid") else metrics,
    )


def index(name: str, cost: Callable[[int, int, int], float], metrics: tuple[str, ...]) -> Kind:
    def peer(data: Data) -> Any:
        options = {"metric": data.cell.metric} if len(metrics) > 1 else {}
        return sklearn(f"metrics.{name}_score")(data.filled, data.labels, **options)

    ours = getattr(cyclust.metrics, name)
    return Kind(
        lambda data: ours(data.X, data.labels, metric=data.cell.metric),
        {"scikit-learn": peer},
        cost,
        metrics,
    )


KINDS = {
    "Lloyd": Kind(
        lambda data: cyclust.kmeans(
            data.X,
            data.cell.k,
            init=data.start,
            refine=False,
            max_iter=STEPS,
            tol=0,
            **data.options,
        ),
        {"scikit-learn": peer_lloyd},
        lambda n, d, k: n * (k + 20) * (d + 20) / 5e9,
        weights=True,
    ),
    "default k-means": Kind(
        lambda data: cyclust.kmeans(data.X, data.cell.k, rng=0, **data.options),
        {"scikit-learn, 10 starts": peer_restarts},
        lambda n, d, k: n * (k + 20) * (d + 20) / 1e8 + k / 500,
        weights=True,
    ),
    "fuzzy c-means": Kind(
        lambda data: cyclust.fuzzy_cmeans(
            data.X, data.cell.k, m=1.3, init=data.start, max_iter=STEPS, tol=0, **data.options
        ),
        {"fuzzy-c-means": peer_fuzzy},
        lambda n, d, k: n * (k + 5) * (d + 300) / 1e9,
        weights=True,
    ),
    "EM, full": em(
        "full", lambda n, d, k: k * ((n + d) * (d + 50) ** 2 / 1e9) + 9 * (n < 3 * k * d)
    ),
    "EM, diagonal": em("diag", lambda n, d, k: n * (k + 20) * (d + 200) / 1e9),
    "batch map": Kind(
        our_som,
        {"fastersom": peer_som},
        lambda n, d, k: n * (k + 20) * (d + 20) / 3e9,
        weights=True,
    ),
    **{name: tree(name) for name in ("single", "complete", "average", "ward", "centroid")},
    "silhouette": index(
        "silhouette",
        lambda n, d, k: n * n * (d + 30) / 4e9,
        ("euclidean", "euclidean", "cosine", "manhattan"),
    ),
    "Davies-Bouldin": index(
        "davies_bouldin", lambda n, d, k: n * (d + k / 5 + 20) / 1e8, ("euclidean",)
    ),
}


def draw(kind: Kind, rng: np.random.Generator) -> Cell:
    """Sizes are uniform in the logarithm, among those that the peer can do in about a second."""
    while True:
        n, d, k = (
            np.exp(rng.uniform(np.log([50, 1, 2]), np.log([2e6, 2e4, 2e3]))).astype(int).tolist()
        )
        if 4 * k <= n and n * d <= 3e7 and kind.cost(n, d, k) <= 1:
            break
    return Cell(
        *(n, d, k, str(rng.choice(["f4", "f8"])), str(rng.choice(["C", "C", "Fortran", "frame"]))),
        str(rng.choice(kind.metrics)) if d > 15 else "euclidean",
        kind.weights and rng.random() < 0.25,
        0.05 if d > 15 and rng.random() < 0.25 else 0.0,
    )


def jobs() -> Iterator[Job]:
    for number, (name, kind) in enumerate(KINDS.items()):
        rng = np.random.default_rng([number, int(os.environ.get("BENCHMARK_SEED", 0))])
        for cell in (draw(kind, rng) for _ in range(CELLS)):
            yield Job(f"{name}, {cell}", lambda cell=cell: Data(cell), kind.ours, kind.peers)
