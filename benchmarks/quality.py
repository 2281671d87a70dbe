"""The default k-means beside the lowest known errors: ``python -m benchmarks.quality [FOLDER]``.

FOLDER holds the sets of Fränti and colleagues, and birch1, as NAME.tsv.gz. Absent ones are skipped.
"""

import os
import sys

import numpy as np

import cyclust
from benchmarks.data import locate, real
from benchmarks.harness import header

# name: k, the error to compare with, and how many seeds to try
SETS = {
    "s2": (15, 1.32792e13, 200),
    "s3": (15, 1.68896e13, 200),
    "s4": (15, 1.57032e13, 200),
    "a3": (50, 2.89374e10, 200),
    "unbalance": (8, 2.14492e11, 200),
    "birch1": (100, 9.27728e13, 30),
    "golub": (30, 30_894, 50),
}


def main() -> None:
    if len(sys.argv) > 1:
        os.environ["BENCHMARK_DATA"] = sys.argv[1]
    print(header("set", "k", "seeds", "mean", "worst"))
    for name, (k, known, seeds) in SETS.items():
        if locate(f"{name}.tsv.gz"):
            X = real(name)
            errors = np.array([cyclust.kmeans(X, k, rng=seed).inertia for seed in range(seeds)])
            excess = errors / known - 1
            print(f"| {name} | {k} | {seeds} | {excess.mean():+.3%} | {excess.max():+.3%} |")


if __name__ == "__main__":
    main()
