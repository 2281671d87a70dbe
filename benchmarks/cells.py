"""Random cells of shape, type, layout, metric, weights and missing share, to find weak spots.

``--seed`` draws other cells. A peer that takes no missing cells gets them filled with zeros, which
is an easier job, and its answer is not compared.
"""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

import cyclust
from benchmarks.data import blobs, shape
from benchmarks.harness import Job

SCIPY_NAMES = {"manhattan": "cityblock"}
FORMS: Any = {"C": np.asarray, "Fortran": np.asfortranarray, "frame": pd.DataFrame}
EUCLIDEAN = ("euclidean",)


@dataclass(frozen=True)
class Cell:
    n: int
    d: int
    k: int
    dtype: str = "f8"
    form: str = "C"
    metric: str = "euclidean"
    weighted: bool = False
    missing: float = 0.0

    def __str__(self) -> str:
        return self.describe(shape(self.n, self.d, self.dtype), f"k={self.k}")

    def without_k(self) -> str:
        return self.describe(shape(self.n, self.d, self.dtype))

    def describe(self, *sizes: str) -> str:
        facts = [*sizes] + [self.form] * (self.form != "C")
        facts += [self.metric] * (self.metric != "euclidean") + ["weights"] * self.weighted
        return ", ".join(facts + [f"{self.missing:.0%} missing"] * bool(self.missing))


class Data:
    """A cell's rows, synthetic unless they are given. The labels are arbitrary."""

    def __init__(self, cell: Cell, X: Any = None) -> None:
        if X is None:
            X = blobs(cell.n, cell.d, min(cell.k, 200), cell.dtype, missing=cell.missing)
        self.cell, self.X = cell, FORMS[cell.form](X)
        self.filled = FORMS[cell.form](np.nan_to_num(X)) if cell.missing else self.X
        self.start = np.nan_to_num(X[: cell.k]).astype(float)
        self.labels = np.arange(cell.n) % cell.k
        self.weights = 1.0 + np.arange(cell.n) % 3 if cell.weighted else None
        self.options: Any = {"metric": cell.metric, "sample_weight": self.weights}

    def plain(self) -> Any:
        """The rows for a peer that is only Euclidean."""
        if self.cell.metric == "euclidean":
            return self.filled
        X = np.asarray(self.filled)
        if self.cell.metric == "spearman":
            X = import_module("scipy.stats").rankdata(X, axis=1)
        X = X if self.cell.metric == "cosine" else X - X.mean(1, keepdims=True)
        return X / np.linalg.norm(X, axis=1, keepdims=True)


class Clustered(Data):
    """The labels are those of the nearest of the first k rows."""

    def __init__(self, cell: Cell, X: Any = None) -> None:
        super().__init__(cell, X)
        self.fit: Any = cyclust.kmeans(
            self.filled, cell.k, init=self.start, refine=False, max_iter=0
        )
        self.labels = np.unique(self.fit.labels, return_inverse=True)[1]


@dataclass(frozen=True)
class Kind:
    """``cost(n, d, k)`` is about the peer's time in seconds. It keeps the cells affordable."""

    ours: Callable[[Any], Any]
    peers: dict[str, Callable[[Any], Any]]
    cost: Callable[[int, int, int], float]
    metrics: tuple[str, ...] = ("euclidean", "euclidean", "cosine", "correlation")
    weights: bool = False
    agree: Callable[[Any, Any, Any], bool | None] | None = None
    data: Callable[..., Any] = Data
    forms: tuple[str, ...] = ("C", "C", "Fortran", "frame")
    incomplete: float = 0.25  # the share of the cells of over 15 columns that have missing values
    peers_take_missing: bool = False
    describe: Callable[[Cell], str] = str

    def job(self, name: str, cell: Cell, title: str = "", **given: Any) -> Job:
        return Job(
            f"{name}, {title}{self.describe(cell)}",
            partial(self.data, cell, **given),
            self.ours,
            self.peers,
            self.agree if self.peers_take_missing or not cell.missing else None,
            kind=name,
        )

    def draw(self, rng: np.random.Generator, longest: float) -> Cell:
        """Sizes are uniform in the logarithm, among those that cost at most ``longest``."""
        while True:
            sizes = np.exp(rng.uniform(np.log([50, 1, 2]), np.log([2e6, 2e4, 2e3])))
            n, d, k = sizes.astype(int).tolist()
            if 4 * k <= n and n * d <= 3e7 and self.cost(n, d, k) <= longest:
                break
        return Cell(
            *(n, d, k, str(rng.choice(["f4", "f8"])), str(rng.choice(self.forms))),
            str(rng.choice(self.metrics)) if d > 15 else "euclidean",
            self.weights and rng.random() < 0.25,
            0.05 if d > 15 and rng.random() < self.incomplete else 0.0,
        )


def drawn_jobs(kinds: Mapping[str, Kind], count: int = 5, longest: float = 0.2) -> Iterator[Job]:
    """``count`` cells of each kind. They follow from the seed and the kind's place in the list."""
    for number, (name, kind) in enumerate(kinds.items()):
        rng = np.random.default_rng([number, int(os.environ.get("BENCHMARK_SEED", 0))])
        for _ in range(count):
            yield kind.job(name, kind.draw(rng, longest))


def sklearn(name: str) -> Any:
    module, _, attribute = name.rpartition(".")
    return getattr(import_module(f"sklearn.{module}"), attribute)


def close(data: Any, ours: Any, theirs: Any) -> bool:
    """Equal, as far as a peer gets that expands squares in the data's own precision."""
    ours, theirs = np.asarray(ours, float), np.asarray(theirs, float)
    tolerance = 2e-3 if data.cell.dtype == "f4" else 1e-6
    return ours.shape == theirs.shape and np.allclose(
        ours, theirs, tolerance, tolerance * np.nanmean(np.abs(theirs)), equal_nan=True
    )


def same_labels(_: Any, ours: Any, theirs: Any) -> bool:
    """But for the close calls that a peer's rounding turns."""
    return bool(np.sum(ours != theirs) <= 1 + len(ours) / 1000)


def same_partition(_: Any, ours: Any, theirs: Any) -> bool:
    return cyclust.metrics.adjusted_rand(ours, theirs) == 1
