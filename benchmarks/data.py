"""The rows that the benchmarks run on."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cyclust import io

TEST_DATA = Path(__file__).parents[1] / "tests" / "data"


def blobs(
    n: int, d: int, k: int, dtype: Any = "f8", *, missing: float = 0.0, seed: int | None = None
) -> NDArray[Any]:
    """Overlapping Gaussian clusters of unequal size and spread, in random order."""
    rng = np.random.default_rng(int(os.environ.get("BENCHMARK_SEED", 0)) if seed is None else seed)
    labels = rng.choice(k, n, p=rng.dirichlet(np.full(k, 2.0)))
    # The centres stand a few standard deviations apart in any dimension.
    centers = rng.normal(size=(k, d)) * max(3 * k ** (1 / d) / d**0.5, d**-0.25)
    X = rng.standard_normal((n, d), dtype)
    X *= rng.uniform(0.5, 1.5, k).astype(dtype)[labels, None]
    X += centers.astype(dtype)[labels]
    if missing:
        X[:, 1:][rng.random((n, d - 1)) < missing] = np.nan
    return X


def locate(name: str) -> Path | None:
    """A file from the tests' data, or from anywhere in the folder given with ``--data``."""
    folders = TEST_DATA, Path(os.environ.get("BENCHMARK_DATA", TEST_DATA))
    return next((path for folder in folders for path in folder.rglob(name)), None)


def real(name: str) -> NDArray[np.float64]:
    path = locate(f"{name}.tsv.gz")
    if path is None:
        raise FileNotFoundError(f"{name}.tsv.gz is not in the data folder")
    return np.ascontiguousarray(io.read_table(path), float)


def shape(n: int, d: int, dtype: Any = "f8") -> str:
    return f"{n:,} × {d:,}{', float32' if np.dtype(dtype) == np.float32 else ''}"
