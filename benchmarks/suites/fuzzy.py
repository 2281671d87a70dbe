"""Fuzzy c-means."""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import cyclust
from benchmarks.data import blobs, real, shape
from benchmarks.harness import Job

STEPS = 20


def untrained(X: Any, centers: Any, m: float) -> Any:
    with warnings.catch_warnings(action="ignore"):
        return cyclust.fuzzy_cmeans(X, len(centers), m=m, init=centers, max_iter=0)


def prepare(n: int, d: int, k: int, m: float, dtype: str) -> tuple[Any, Any, Any]:
    """Rows, first centres, and the memberships that they give, from which the peers start."""
    X = blobs(n, d, k, dtype)
    centers = (X[:k] + X[k : 2 * k]) / 2
    return X, centers, untrained(X, centers, m).memberships


def fuzzy_c_means(data: tuple[Any, Any, Any], m: float) -> Any:
    """Its `fit` always starts at random, so this is the loop of `fit` from the given start."""
    from fcmeans import FCM

    X, centers, memberships = data
    model = FCM(n_clusters=len(centers), m=m)
    model.u, model.trained = memberships, True
    for _ in range(STEPS):
        model._update_centers(X)
        model._update_u(X)
    return model.centers


def scikit_fuzzy(data: tuple[Any, Any, Any], m: float) -> Any:
    from skfuzzy import cmeans

    X, centers, memberships = data
    return cmeans(X.T, len(centers), m, 0, STEPS + 1, init=memberships.T)[0]


def updates(n: int, d: int, k: int, m: float, dtype: str = "f8", target: float = 2) -> Job:
    return Job(
        f"fuzzy c-means, {STEPS} updates, {shape(n, d, dtype)}, k={k}, m={m}",
        partial(prepare, n, d, k, m, dtype),
        lambda data: cyclust.fuzzy_cmeans(data[0], k, m=m, init=data[1], max_iter=STEPS, tol=0),
        {"fuzzy-c-means": partial(fuzzy_c_means, m=m), "scikit-fuzzy": partial(scikit_fuzzy, m=m)},
        lambda data, ours, centers: (
            ours.objective <= untrained(data[0], centers, m).objective * 1.001
        ),
        target,
    )


def jobs() -> Iterator[Job]:
    yield updates(20_000, 60, 30, 1.25, target=6)
    yield updates(500_000, 3, 10, 2, target=40)
    yield updates(20_000, 57, 27, 1.13, target=6)
    yield updates(50_000, 23, 13, 1.3, "f4")
    yield updates(300, 5_000, 7, 1.05)
    yield updates(150, 4, 3, 2)
    yield Job(
        "default fuzzy c-means, Golub's genes, k=12",
        partial(real, "golub"),
        lambda X: cyclust.fuzzy_cmeans(X, 12, rng=0),
    )
