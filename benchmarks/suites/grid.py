"""The fits and two measures over drawn cells.

Peers without a metric get normalised rows, and the normalising is timed. Those of fuzzy c-means,
EM and maps take another start or schedule, so their answers are compared in the families' suites.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import cyclust
from benchmarks.cells import SCIPY_NAMES, Data, Kind, close, drawn_jobs, sklearn
from benchmarks.harness import Job

STEPS = 10


def as_low(data: Data, ours: Any, model: Any) -> bool | None:
    if data.cell.metric != "euclidean":
        return None
    return bool(ours.inertia <= model.inertia_ * 1.001)


def same_heights(data: Data, ours: Any, theirs: Any) -> bool:
    return close(data, np.sort(np.asarray(ours)[:, 2]), np.sort(theirs[:, 2]))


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
        agree=same_heights,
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
        agree=close,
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
        agree=as_low,
    ),
    "default k-means": Kind(
        lambda data: cyclust.kmeans(data.X, data.cell.k, rng=0, **data.options),
        {"scikit-learn, 10 starts": peer_restarts},
        lambda n, d, k: n * (k + 20) * (d + 20) / 1e8 + k / 500,
        weights=True,
        agree=as_low,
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


def jobs() -> Iterator[Job]:
    return drawn_jobs(KINDS, count=10, longest=1)
