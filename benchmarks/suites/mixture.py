"""Gaussian mixtures."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import cyclust
from benchmarks.data import blobs, real, shape
from benchmarks.harness import Job

STEPS = 20


class Problem(NamedTuple):
    """The rows, a partition for cyclust, and for the peers the mixture that fits that partition."""

    X: Any
    labels: Any
    start: cyclust.MixtureResult


def our_steps(X: Any, labels: Any, k: int, covariance: str, steps: int) -> cyclust.MixtureResult:
    """With a prior as slight as the peers' floor, whatever the shape."""
    return cyclust.gaussian_mixture(
        X, k, covariance=covariance, init=labels, regularization=1e-6, max_iter=steps, tol=0
    )


def problem(n: int, d: int, k: int, covariance: str, dtype: str) -> Problem:
    X = blobs(n, d, k, dtype)
    labels = cyclust.kmeans(X, k, refine=False, max_iter=2, tol=1, rng=0).labels
    with warnings.catch_warnings(action="ignore"):
        return Problem(X, labels, our_steps(X, labels, k, covariance, 0))


def sklearn_steps(data: Problem) -> float:
    from sklearn.mixture import GaussianMixture

    start, spread = data.start, data.start.covariances
    precisions = np.linalg.inv(spread) if spread.ndim == 3 else 1 / spread
    own = {"tied": precisions[0], "spherical": precisions[:, 0]}.get(start.covariance, precisions)
    peer = GaussianMixture(
        start.k,
        covariance_type=start.covariance,
        init_params="random_from_data",
        weights_init=start.weights,
        means_init=start.centers,
        precisions_init=own,
        max_iter=STEPS,
        tol=0,
    )
    return float(peer.fit(data.X).lower_bound_ * len(data.X))


def daal_steps(data: Problem) -> float:
    import daal4py

    start, dtype = data.start, data.X.dtype
    peer = daal4py.em_gmm(
        start.k,
        fptype="float" if dtype == np.float32 else "double",
        maxIterations=STEPS,
        accuracyThreshold=0,
        covarianceStorage="full" if start.covariance == "full" else "diagonal",
    )
    covariances = [np.atleast_2d(each).astype(dtype) for each in start.covariances]
    fit = peer.compute(
        data.X, start.weights[None].astype(dtype), start.centers.astype(dtype), covariances
    )
    return float(fit.goalFunction[0, 0])


def steps(
    covariance: str, n: int, d: int, k: int, dtype: str = "f8", target: float | None = None
) -> Job:
    peers: dict[str, Callable[[Any], Any]] = {"scikit-learn": sklearn_steps}
    # With few rows for its columns, daal4py stops at a singular covariance.
    if covariance in ("full", "diag") and n > k * d:
        peers["daal4py"] = daal_steps
    return Job(
        f"EM, {STEPS} updates, {covariance}, {shape(n, d, dtype)}, k={k}",
        partial(problem, n, d, k, covariance, dtype),
        lambda data: our_steps(data.X, data.labels, k, covariance, STEPS),
        peers,
        lambda _, ours, theirs: ours.log_likelihood >= theirs - 1e-5 * abs(theirs),
        target,
    )


def default_fit(name: str, k: int) -> Job:
    def peer(X: Any) -> float:
        from sklearn.mixture import GaussianMixture

        return float(
            GaussianMixture(k, n_init=6, tol=1e-6, random_state=0).fit(X).score(X) * len(X)
        )

    return Job(
        f"default mixture, six starts, {name}, k={k}",
        partial(real, name),
        lambda X: cyclust.gaussian_mixture(X, k, rng=0),
        {"scikit-learn": peer},
        lambda _, ours, theirs: ours.log_likelihood >= theirs - 1e-5 * abs(theirs),
    )


def jobs() -> Iterator[Job]:
    yield steps("full", 100_000, 20, 16, target=5)
    yield steps("full", 500_000, 3, 8, target=3)
    yield steps("diag", 100_000, 60, 30, target=3)
    yield steps("full", 30_000, 7, 5)
    yield steps("full", 20_000, 101, 7)
    yield steps("diag", 50_000, 11, 13, "f4")
    yield steps("diag", 3_000, 1_001, 9)
    yield steps("spherical", 30_000, 33, 11)
    yield steps("tied", 30_000, 17, 9)
    yield default_fit("iris", 3)
    yield default_fit("golub", 4)
