"""`choose_k`, `compare` and `consensus` over drawn cells, beside scripts, from 2 to k."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import cyclust
from benchmarks import scripts
from benchmarks.cells import EUCLIDEAN, Data, Kind, close, drawn_jobs, sklearn
from benchmarks.harness import Job

REPEATS = 5
LEFT_OUT = ["fom", "apn", "ad", "adm"]


def peer_choice(X: Any, ks: range, cluster: Callable[..., list[Any]]) -> list[float]:
    D = sklearn("metrics.pairwise_distances")(X)
    return [scripts.peer_scores(X, labels, D)["silhouette"] for labels in cluster(X, ks)]


def peer_bic(X: Any, ks: range) -> list[float]:
    model = sklearn("mixture.GaussianMixture")
    return [model(k, covariance_type="diag", n_init=6, random_state=0).fit(X).bic(X) for k in ks]


def peer_gap(X: Any, ks: range) -> Any:
    def logs(X: Any) -> Any:
        model = sklearn("cluster.KMeans")
        return np.log([model(k, n_init=10, random_state=0).fit(X).inertia_ for k in ks])

    rng, centered = np.random.default_rng(0), X - X.mean(0)
    turned = centered @ np.linalg.svd(centered, full_matrices=False)[2].T
    low, high = turned.min(0), turned.max(0)
    simulated = [logs(rng.uniform(low, high, turned.shape)) for _ in range(REPEATS)]
    return np.mean(simulated, 0) - logs(X)


def of(
    ours: Callable[[Any, range], Any],
    script: Callable[[Any, range], Any],
    cost: Callable[[int, int, int], float],
    agree: Callable[[Data, Any, Any], bool] | None = None,
) -> Kind:
    return Kind(
        lambda data: ours(data.X, range(2, data.cell.k + 1)),
        {"script": lambda data: script(np.asarray(data.filled), range(2, data.cell.k + 1))},
        lambda n, d, k: cost(n, d, k) + (k > 20),
        EUCLIDEAN,
        agree=agree,
    )


def restarts(n: int, d: int, k: int) -> float:
    return k * (0.01 + n * (d + 20) / 5e6)


def trees(n: int, d: int, _: int) -> float:
    return n * n * (d + 50) / 4e9


KINDS = {
    "choose_k": of(
        lambda X, ks: cyclust.choose_k(X, ks, rng=0),
        lambda X, ks: peer_choice(X, ks, scripts.peer_kmeans),
        lambda n, d, k: restarts(n, d, k) + k * n * n / 2e8,
    ),
    "choose_k of a tree": of(
        lambda X, ks: cyclust.choose_k(X, ks, method="average").scores["silhouette"],
        lambda X, ks: peer_choice(X, ks, scripts.peer_average),
        lambda n, d, k: trees(n, d, k) + k * n * n / 2e8,
        close,
    ),
    "choose_k by BIC": of(
        lambda X, ks: cyclust.choose_k(X, ks, method="gaussian_mixture", covariance="diag", rng=0),
        peer_bic,
        lambda n, d, k: 3 * restarts(n, d, k),
    ),
    "choose_k by the gap": of(
        lambda X, ks: cyclust.choose_k(X, ks, criteria="gap", n_references=REPEATS, rng=0),
        peer_gap,
        lambda n, d, k: (REPEATS + 1) * restarts(n, d, k),
    ),
    "compare": of(
        lambda X, ks: cyclust.compare(X, ks, rng=0),
        scripts.scripted_comparison,
        lambda n, d, k: 3 * restarts(n, d, k) + k * (n / 1e4 + k * d**3 / 1e9),
    ),
    "compare by stability": of(
        lambda X, ks: cyclust.compare(X, ks, methods="average", measures=LEFT_OUT, rng=0),
        lambda X, ks: scripts.scripted_stability(X, ks, scripts.peer_average),
        lambda n, d, k: d * (trees(n, d, k) + k / 2e3) + (d < 2),
        lambda data, ours, theirs: close(data, [ours.scores[m][0] for m in LEFT_OUT], theirs.T),
    ),
    "consensus of trees": of(
        lambda X, ks: cyclust.consensus(X, ks, method="average", rng=0),
        lambda X, ks: scripts.scripted_consensus(X, ks, scripts.peer_average),
        lambda n, d, k: 60 * trees(n, d, k) + k / 50,
    ),
    "consensus of k-means": of(
        lambda X, ks: cyclust.consensus(X, ks, refine=False, rng=0),
        lambda X, ks: scripts.scripted_consensus(
            X, ks, lambda X, ks: scripts.peer_kmeans(X, ks, 1)
        ),
        lambda n, d, k: 10 * restarts(n, d, k) + k * n * n / 5e7,
    ),
    "compare by noise": of(
        lambda X, ks: cyclust.compare(
            X, ks, methods="average", measures="wadp", n_repeats=REPEATS, rng=0
        ),
        lambda X, ks: scripts.scripted_noise(X, ks, REPEATS),
        lambda n, d, k: (REPEATS + 1) * trees(n, d, k),
    ),
}


def jobs() -> Iterator[Job]:
    return drawn_jobs(KINDS, count=3, longest=0.5)
