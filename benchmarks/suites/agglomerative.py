"""Agglomerative trees."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import cyclust
from benchmarks.data import blobs, shape
from benchmarks.harness import Job

Heights = Callable[[Any], Any]


def fastcluster(X: Any, linkage: str, metric: str = "euclidean") -> Any:
    from fastcluster import linkage as link

    return link(X, linkage, {"manhattan": "cityblock"}.get(metric, metric))[:, 2]


def fastcluster_vector(X: Any, linkage: str) -> Any:
    from fastcluster import linkage_vector

    return linkage_vector(X, linkage)[:, 2]


def by_products(X: Any, linkage: str) -> Any:
    """Distances from BLAS, over the shared columns if cells are missing; then fastcluster."""
    from scipy.spatial.distance import squareform
    from sklearn.metrics.pairwise import euclidean_distances, nan_euclidean_distances

    distances = nan_euclidean_distances if np.isnan(X[:50]).any() else euclidean_distances
    return fastcluster(squareform(distances(X), checks=False), linkage)


def quitefastmst(X: Any) -> Any:
    from quitefastmst import mst_euclid

    return mst_euclid(X)[0]


def clusters(n: int, d: int) -> Any:
    return blobs(n, d, 30)


def given(n: int) -> Any:
    from scipy.spatial.distance import pdist

    return pdist(blobs(n, 10, 30))


def chain(n: int, d: int) -> Any:
    """Gaps that grow along a line, so that only one pair at a time are each other's nearest."""
    return np.outer(np.random.default_rng(0).permutation(n) ** 2.0, np.ones(d))


def star(n: int, d: int) -> Any:
    """Shells about one centre, which is every row's nearest and absorbs them one by one."""
    return np.random.default_rng(0).normal(size=(n, d)) * np.geomspace(1, 100, n)[:, None]


def duplicates(n: int, d: int) -> Any:
    return blobs(10, d, 3)[np.random.default_rng(0).integers(0, 10, n)]


def ties(n: int, d: int) -> Any:
    return np.random.default_rng(0).integers(0, 2, (n, d)).astype(float)


def same_heights(_: Any, tree: Any, heights: Any) -> bool:
    return np.allclose(np.sort(tree.linkage[:, 2]), np.sort(heights), 1e-7, 1e-7)


def job(
    linkage: str,
    n: int,
    d: int,
    metric: str = "euclidean",
    *,
    data: Callable[[int, int], Any] = clusters,
    kind: str = "",
    peers: dict[str, Heights] | None = None,
    target: float | None = None,
) -> Job:
    if peers is None:
        peers = {"fastcluster": partial(fastcluster, linkage=linkage, metric=metric)}
    return Job(
        ", ".join(filter(None, [linkage, metric, shape(n, d), kind])),
        partial(data, n, d),
        partial(cyclust.agglomerative, linkage=linkage, metric=metric),
        peers,
        None if data is ties else same_heights,  # ties have many right trees
        target,
    )


def jobs() -> Iterator[Job]:
    products = {"BLAS and fastcluster": partial(by_products, linkage="average")}
    vector = {"fastcluster": partial(fastcluster_vector, linkage="ward")}
    incomplete = partial(blobs, k=30, missing=0.05)
    yield job("ward", 20_000, 60, target=10)
    yield job("average", 20_000, 60, "correlation", target=10)
    yield job("complete", 20_000, 60, target=4)
    yield job("average", 20_000, 60, target=4)
    yield job("average", 1_000, 10_000, peers=products, target=1.2)
    yield job("ward", 100_000, 3, peers=vector, target=20)
    yield job("single", 20_000, 60, peers={"quitefastmst": quitefastmst}, target=4)
    yield job("single", 1_000_000, 3, peers={"quitefastmst": quitefastmst}, target=1.5)
    yield job("centroid", 5_000, 60)
    yield job("average", 5_000, 60, "manhattan")
    yield job("average", 10_000, 10_000, "precomputed", data=lambda n, _: given(n))
    yield job("average", 40_000, 100, "correlation", peers={})
    yield job("average", 5_000, 60, data=incomplete, kind="5% missing", peers=products)
    yield job("average", 5_000, 60, "correlation", data=incomplete, kind="5% missing", peers={})
    for n in 50, 300, 2_000:
        for linkage in "average", "ward":
            yield job(linkage, n, 20, kind="small")
    for worst in chain, star, duplicates, ties:
        yield job("average", 4_000, 30, data=worst, kind=worst.__name__)
        for linkage in "single", "ward", "centroid":
            yield job(linkage, 4_000, 30, data=worst, kind=worst.__name__, peers={})
