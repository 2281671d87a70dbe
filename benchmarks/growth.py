"""Time and peak memory at ten times the rows: ``python -m benchmarks.growth [REGEX]``.

Each job runs in a new process, so that no memory is left over from another. Growth is in bold if it
passes what the job needs by more than caches and noise explain.
"""

import multiprocessing
import re
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import cyclust
from benchmarks import harness
from benchmarks.data import blobs, shape
from cyclust import metrics, preprocess

K = 12
LINEAR, QUADRATIC, CUBIC = 10, 100, 1000
LEEWAY = 2
LEAST_MEGABYTES = 5  # A smaller peak is lost in what the process already holds.


class Job(NamedTuple):
    """``run`` takes what ``prepare`` makes of the rows. ``time`` and ``memory`` are the growth that
    it needs."""

    run: Callable[[Any], Any]
    n: int = 20_000
    d: int = 60
    time: int = LINEAR
    memory: int = LINEAR
    missing: float = 0.0
    prepare: Callable[[Any], Any] = lambda X: X


def fit(name: str, size: Any = K, **options: Any) -> Callable[[Any], Any]:
    return lambda X: getattr(cyclust, name)(X, size, rng=0, **options)


def pairwise(run: Callable[[Any], Any], n: int = 3_000, **more: Any) -> Job:
    return Job(run, n, time=QUADRATIC, **more)


def tree(linkage: str, **options: Any) -> Callable[[Any], Any]:
    return partial(cyclust.agglomerative, linkage=linkage, **options)


def measure(name: str, **options: Any) -> Callable[[Any], Any]:
    return lambda X: getattr(metrics, name)(X, np.arange(len(X)) % K, **options)


def with_tree(X: Any) -> tuple[Any, cyclust.Tree]:
    return X, cyclust.agglomerative(X, linkage="ward")


JOBS = {
    "k-means": Job(fit("kmeans")),
    "k-means, 5% missing": Job(fit("kmeans"), missing=0.05),
    "fuzzy c-means": Job(fit("fuzzy_cmeans")),
    "mixture": Job(fit("gaussian_mixture"), d=20),
    "mixture, diagonal": Job(fit("gaussian_mixture", covariance="diag")),
    "batch map": Job(fit("som", (10, 10))),
    "online map": Job(fit("som", (10, 10), method="online")),
    **{name: pairwise(tree(name)) for name in ("single", "ward", "centroid", "median")},
    **{
        name: pairwise(tree(name), memory=QUADRATIC) for name in ("complete", "average", "weighted")
    },
    "average by correlation": pairwise(tree("average", metric="correlation")),
    "average, 5% missing": pairwise(tree("average"), 2_000, memory=QUADRATIC, missing=0.05),
    **{f"{name}, few columns": Job(tree(name), d=3) for name in ("single", "ward")},
    **{name: pairwise(partial(cyclust.divisive, method=name)) for name in ("diana", "maxcut")},
    "bisecting": Job(partial(cyclust.divisive, method="bisecting")),
    "cut": Job(lambda both: both[1].cut(K), d=3, prepare=with_tree),
    "leaf order": Job(
        lambda both: both[1].ordered(both[0]), 1_000, 60, CUBIC, QUADRATIC, prepare=with_tree
    ),
    "cophenetic correlation": pairwise(
        lambda both: both[1].cophenetic_correlation(both[0]), prepare=with_tree
    ),
    **{name: pairwise(measure(name), 5_000) for name in ("silhouette", "dunn", "connectivity")},
    "silhouette by correlation": Job(measure("silhouette", metric="correlation")),
    "connectivity, few columns": Job(measure("connectivity"), d=3),
    **{name: Job(measure(name), 100_000) for name in ("davies_bouldin", "calinski_harabasz")},
    "standardize": Job(preprocess.standardize, 100_000),
    "impute by neighbours": pairwise(partial(preprocess.impute, method="knn"), missing=0.05),
    "choose_k": pairwise(fit("choose_k", range(2, K)), 5_000),
    "compare": pairwise(fit("compare", range(2, 6)), 1_500, memory=QUADRATIC),
    "consensus": pairwise(fit("consensus", range(2, 5)), 500, memory=QUADRATIC),
}


def growth(before: float, after: float, needed: int) -> str:
    mark = "**" * (after > LEEWAY * needed * before)
    return f"{mark}{after / before:.0f}x{mark} of {needed}x"


def row(name: str) -> str:
    job = JOBS[name]
    X = blobs(10 * job.n, job.d, K, missing=job.missing)
    small, large = (harness.measure(job.run, job.prepare(rows), 0.1) for rows in (X[: job.n], X))
    time = growth(small.seconds, large.seconds, job.time)
    memory = growth(max(small.megabytes, LEAST_MEGABYTES), large.megabytes, job.memory)
    return f"| {name}, {shape(job.n, job.d)} | {small} | {large} | {time} | {memory} |"


def main(pattern: str = "") -> None:
    print(harness.header("job", "usual", "ten times the rows", "time grows", "memory grows"))
    names = [name for name in JOBS if re.search(pattern, name)]
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for line in pool.imap(row, names):
            print(line, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
