"""How far each method could go on many cores: ``python -m benchmarks.scaling [REGEX]``.

The work is cut as for that many threads, and the tasks are run and timed one after another. A
parallel loop then counts as its even share or its longest task, whichever is more. This finds
serial work and too few tasks. It knows nothing of memory bandwidth or of waking threads, so it is
an upper bound. Many short loops read too low, since any interrupt lengthens a longest task.
"""

import re
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import cyclust
from benchmarks.data import blobs
from benchmarks.harness import header
from cyclust import metrics, preprocess
from cyclust._core.runtime.threads import rehearse

THREADS = 8, 32, 128


def speed_up(job: Callable[..., Any], n_threads: int) -> float:
    rehearse(True)
    start = time.perf_counter()
    job(n_threads=n_threads)
    whole = time.perf_counter() - start
    return float(whole / (whole - rehearse(False)))


def main(pattern: str = "") -> None:
    tall, genes = blobs(1_000_000, 30, 30, "f4"), blobs(20_000, 60, 30)
    steps: Any = {"init": tall[:30], "max_iter": 20, "tol": 0}
    labels = np.arange(1_000_000) % 30
    trees = partial(cyclust.agglomerative, genes)
    jobs = {
        "Lloyd, 1,000,000 × 30": partial(cyclust.kmeans, tall, 30, refine=False, **steps),
        "default k-means, 1,000,000 × 30": partial(cyclust.kmeans, tall, 30, rng=0),
        "fuzzy c-means, 1,000,000 × 30": partial(cyclust.fuzzy_cmeans, tall, 30, m=1.2, **steps),
        "EM, diagonal, 1,000,000 × 30": partial(
            cyclust.gaussian_mixture, tall, 30, covariance="diag", **steps
        ),
        "batch map, 1,000,000 × 30": partial(cyclust.som, tall, (10, 10), epochs=10),
        "Ward, 20,000 × 60": partial(trees, linkage="ward"),
        "single, 20,000 × 60": partial(trees, linkage="single"),
        "complete, 20,000 × 60": partial(trees, linkage="complete"),
        "DIANA, 20,000 × 60": partial(cyclust.divisive, genes),
        **{
            f"{name}, 20,000 × 60": partial(getattr(metrics, name), genes, labels[:20_000])
            for name in ("silhouette", "dunn", "connectivity")
        },
        "silhouette by correlation, 1,000,000 × 30": partial(
            metrics.silhouette, tall, labels, metric="correlation"
        ),
        "connectivity, 1,000,000 × 3": partial(metrics.connectivity, tall[:, :3], labels),
        "Davies-Bouldin, 1,000,000 × 30": partial(metrics.davies_bouldin, tall, labels),
        "standardize, 1,000,000 × 30": partial(preprocess.standardize, tall),
    }
    print(header("job", *(f"{count} threads" for count in THREADS)))
    with warnings.catch_warnings(action="ignore"):
        for name, job in jobs.items():
            if not re.search(pattern, name):
                continue
            cells = " | ".join(f"{speed_up(job, count):.1f}x" for count in THREADS)
            print(f"| {name} | {cells} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
