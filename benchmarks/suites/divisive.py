"""Divisive trees, the optimal leaf order and cophenetic distances.

Python has no other DIANA, so its yardstick is agglomerative average linkage on the same rows.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import cyclust
from benchmarks.data import blobs, shape
from benchmarks.harness import Job


def fastcluster_average(X: Any, metric: str) -> Any:
    import fastcluster

    return fastcluster.linkage(X, "average", metric)


def scipy_hierarchy() -> Any:
    from scipy.cluster import hierarchy

    return hierarchy


def scipy_ordered(X: Any, linkage: str) -> Any:
    hierarchy = scipy_hierarchy()
    return hierarchy.leaves_list(hierarchy.linkage(X, linkage, optimal_ordering=True))


def scipy_cophenet(data: Any) -> float:
    from scipy.spatial.distance import pdist

    return float(scipy_hierarchy().cophenet(data[1].linkage, pdist(data[0]))[0])


def sklearn_bisecting(X: Any, k: int) -> Any:
    from sklearn.cluster import BisectingKMeans

    return BisectingKMeans(k, random_state=0).fit(X)


def path_length(X: Any, leaves: Any) -> float:
    return float(np.linalg.norm(np.diff(X[leaves], axis=0), axis=1).sum())


def shells(n: int, d: int, span: float) -> Any:
    """Nearly orthogonal rows whose lengths grow apart, so that DIANA peels them off singly."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, d))
    return X / np.linalg.norm(X, axis=1, keepdims=True) * span ** (rng.permutation(n) / n)[:, None]


def splinters(
    name: str,
    data: Callable[[], Any],
    method: str = "diana",
    metric: str = "euclidean",
    target: float | None = None,
    peer: bool = True,
) -> Job:
    peers = {"fastcluster average": partial(fastcluster_average, metric=metric)}
    return Job(
        f"{method}, {metric}, {name}",
        data,
        partial(cyclust.divisive, method=method, metric=metric),
        peers if peer else {},
        target=target,
    )


def bisecting(n: int, d: int, dtype: str = "f8", k: int = 1024) -> Job:
    """The peer stops at k clusters, as it would take too long to reach single rows."""
    return Job(
        f"bisecting, whole tree, {shape(n, d, dtype)}",
        partial(blobs, n, d, 30, dtype),
        partial(cyclust.divisive, method="bisecting"),
        {f"scikit-learn to {k:,} clusters": partial(sklearn_bisecting, k=k)},
    )


def leaf_order(n: int, d: int, linkage: str, target: float | None = None) -> Job:
    return Job(
        f"{linkage} linkage with optimal leaf order, {shape(n, d)}",
        partial(blobs, n, d, 30),
        lambda X: cyclust.agglomerative(X, linkage=linkage).ordered(X).leaves,
        {"SciPy": partial(scipy_ordered, linkage=linkage)},
        lambda X, ours, theirs: path_length(X, ours) <= path_length(X, theirs) * (1 + 1e-12),
        target,
    )


def bisected(n: int, d: int) -> Any:
    X = blobs(n, d, 30)
    return X, cyclust.divisive(X, method="bisecting")


def cophenetic_correlation(n: int, d: int) -> Job:
    return Job(
        f"cophenetic correlation, {shape(n, d)}",
        partial(bisected, n, d),
        lambda data: data[1].cophenetic_correlation(data[0]),
        {"SciPy": scipy_cophenet},
        lambda _, ours, theirs: abs(ours - theirs) < 1e-9,
    )


def jobs() -> Iterator[Job]:
    genes = partial(blobs, 20_000, 60, 30)
    yield splinters(shape(20_000, 60), genes, target=1.5)
    yield splinters(shape(20_000, 60), genes, metric="correlation", peer=False)
    yield splinters(f"{shape(20_000, 60)}, 5% missing", partial(genes, missing=0.05), peer=False)
    for span in 1e3, 1e80:
        name = f"{shape(5_000, 60)}, peeled row by row, lengths from 1 to {span:g}"
        yield splinters(name, partial(shells, 5_000, 60, span))
    for n, d in (150, 4), (2_000, 37), (500, 10_000):
        yield splinters(shape(n, d), partial(blobs, n, d, 5))
    yield splinters(shape(20_000, 60), genes, "maxcut", peer=False)
    yield bisecting(2_000, 37, k=2_000)
    yield bisecting(300_000, 3)
    yield bisecting(100_000, 50, "f4")
    yield leaf_order(3_000, 60, "average", target=20)
    yield leaf_order(1_000, 60, "ward")
    yield leaf_order(1_000, 60, "single")
    yield leaf_order(150, 4, "average")
    yield cophenetic_correlation(5_000, 60)
    yield Job(
        "cophenetic distances, 5,000 rows",
        partial(bisected, 5_000, 60),
        lambda data: data[1].cophenetic(),
        {"SciPy": lambda data: scipy_hierarchy().cophenet(data[1].linkage)},
        lambda _, ours, theirs: np.array_equal(ours, theirs),
    )
    yield Job(
        "cut into 30 clusters, 20,000 rows",
        partial(bisected, 20_000, 60),
        lambda data: data[1].cut(30).labels,
        {"SciPy": lambda data: scipy_hierarchy().fcluster(data[1].linkage, 30, "maxclust")},
        lambda _, ours, theirs: len(set(zip(ours, theirs, strict=True))) == 30,
    )
