"""The choice of k, the comparison, stability and consensus, beside the same jobs in scripts."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import cyclust
from benchmarks.data import blobs, shape
from benchmarks.harness import Job
from benchmarks.scripts import (
    peer_average,
    peer_kmeans,
    peer_scores,
    scripted_comparison,
    scripted_consensus,
    scripted_stability,
)


def choice(n: int, d: int, top: int, target: float | None = None) -> Job:
    ks = range(2, top + 1)
    return Job(
        f"choose_k, k=2..{top}, {shape(n, d)}",
        partial(blobs, n, d, 8),
        lambda X: cyclust.choose_k(X, ks, rng=0),
        {"scikit-learn": lambda X: [peer_scores(X, each) for each in peer_kmeans(X, ks)]},
        lambda _, ours, theirs: all(
            ours.results[k].inertia <= found["squares"] * 1.001
            for k, found in zip(ks, theirs, strict=True)
        ),
        target,
    )


def comparison(n: int, d: int, top: int, target: float | None = None) -> Job:
    ks = range(2, top + 1)

    return Job(
        f"compare, k=2..{top}, {shape(n, d)}",
        partial(blobs, n, d, 8),
        lambda X: cyclust.compare(X, ks, rng=0),
        {"script": partial(scripted_comparison, ks=ks)},
        lambda _, ours, theirs: np.allclose(
            ours.scores["silhouette"][ours.methods.index("average")],
            [found["silhouette"] for found in theirs[: len(ks)]],
        ),
        target,
    )


PEERS = {"kmeans": ("scikit-learn", peer_kmeans), "average": ("fastcluster", peer_average)}


def stability(n: int, d: int, method: str, target: float) -> Job:
    ks, (name, cluster), measures = range(2, 7), PEERS[method], ["fom", "apn", "ad", "adm"]

    def agree(_: Any, ours: Any, theirs: Any) -> bool:
        if method == "kmeans":  # The peer stops in other local minima, and a lower AD is better.
            return bool((ours.scores["ad"][0] <= theirs[:, 2] * 1.01).all())
        return np.allclose([ours.scores[each][0] for each in measures], theirs.T)

    return Job(
        f"stability, {method}, k=2..6, {shape(n, d)}",
        partial(blobs, n, d, 5),
        lambda X: cyclust.compare(X, ks, methods=method, measures=measures, rng=0),
        {name: partial(scripted_stability, ks=ks, cluster=cluster)},
        agree,
        target,
    )


def consensus(n: int, d: int, method: str, target: float) -> Job:
    ks, (name, cluster) = range(2, 7), PEERS[method]
    return Job(
        f"consensus, {method}, 100 resamples, k=2..6, {shape(n, d)}",
        partial(blobs, n, d, 5),
        lambda X: cyclust.consensus(X, ks, method=method, rng=0),
        {name: partial(scripted_consensus, ks=ks, cluster=cluster)},
        lambda _, ours, theirs: np.allclose(ours.pac, [pac for pac, _ in theirs], atol=0.1),
        target,
    )


def jobs() -> Iterator[Job]:
    yield choice(10_000, 60, 15, target=15)
    yield choice(1_500, 17, 9)
    yield comparison(6_000, 60, 12, target=10)
    for method in PEERS:
        yield stability(1_000, 60, method, target=10)
        yield consensus(1_000, 60, method, target=10)
