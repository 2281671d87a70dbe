"""k-means and silhouettes."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import cyclust
from benchmarks.data import blobs, shape
from benchmarks.harness import Job

STEPS = 20


def sklearn_lloyd(X: Any, k: int, module: str = "sklearn.cluster") -> Any:
    KMeans = __import__(module, fromlist=["KMeans"]).KMeans
    return KMeans(k, init=X[:k], n_init=1, max_iter=STEPS, tol=0).fit(X).cluster_centers_


def mlpack_lloyd(X: Any, k: int) -> Any:
    import mlpack

    options = {"algorithm": "pelleg-moore", "max_iterations": STEPS, "labels_only": True}
    return mlpack.kmeans(input_=X, clusters=k, initial_centroids=X[:k].copy(), **options)[
        "centroid"
    ]


def bkmeans(X: Any, k: int) -> Any:
    from bkmeans import BKMeans

    return BKMeans(k, random_state=0).fit(X).cluster_centers_


def inertia(X: Any, centers: Any) -> float:
    from sklearn.metrics import pairwise_distances_argmin

    nearest = centers[pairwise_distances_argmin(X, centers)]
    return float(np.square(X - nearest).sum(dtype=float))


def lloyd(n: int, d: int, k: int, dtype: str = "f8", target: float | None = None) -> Job:
    peers = {
        "scikit-learn": partial(sklearn_lloyd, k=k),
        "intelex": partial(sklearn_lloyd, k=k, module="sklearnex.cluster"),
    }
    if d <= 3:
        peers["mlpack"] = partial(mlpack_lloyd, k=k)
    return Job(
        f"Lloyd, {STEPS} updates, {shape(n, d, dtype)}, k={k}",
        partial(blobs, n, d, k, dtype),
        lambda X: cyclust.kmeans(X, k, init=X[:k], refine=False, max_iter=STEPS, tol=0),
        peers,
        lambda X, ours, centers: ours.inertia <= inertia(X, centers) * 1.001,
        target,
    )


def silhouette(n: int, d: int, k: int, metric: str, target: float | None = None) -> Job:
    def data() -> tuple[Any, Any]:
        X = blobs(n, d, k)
        return X, cyclust.kmeans(X, k, refine=False, rng=0).labels

    def peer(data: tuple[Any, Any]) -> float:
        from sklearn.metrics import silhouette_score

        return float(silhouette_score(*data, metric=metric))

    return Job(
        f"silhouette, {metric}, {shape(n, d)}",
        data,
        lambda data: cyclust.metrics.silhouette(*data, metric=metric),
        {"scikit-learn": peer},
        lambda _, ours, theirs: abs(ours - theirs) < 1e-8,
        target,
    )


def jobs() -> Iterator[Job]:
    yield lloyd(1_000_000, 2, 100, target=10)
    yield lloyd(1_000_000, 8, 16, target=4)
    yield lloyd(20_000, 60, 30, target=4)
    yield lloyd(200_000, 50, 64, "f4", target=3)
    yield lloyd(50_000, 768, 512, "f4", target=2)
    yield lloyd(500, 10_000, 8, target=3)
    yield lloyd(150, 4, 3, target=5)
    yield Job(
        f"default k-means, {shape(20_000, 60)}, k=30",
        partial(blobs, 20_000, 60, 30),
        lambda X: cyclust.kmeans(X, 30, rng=0),
        {"bkmeans": partial(bkmeans, k=30)},
        lambda X, ours, centers: ours.inertia <= inertia(X, centers) * (1 + 1e-9),
        target=5,
    )
    yield silhouette(20_000, 60, 30, "euclidean", target=15)
    yield silhouette(20_000, 60, 30, "correlation", target=200)
