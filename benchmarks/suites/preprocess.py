"""All of `cyclust.preprocess` over drawn cells, beside NumPy's one-liners, which check nothing.

They get the bare array, and use NumPy's slower functions for NaN only if cells are missing.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from benchmarks.cells import EUCLIDEAN, FORMS, Cell, Data, Kind, close, drawn_jobs, sklearn
from benchmarks.data import blobs
from benchmarks.harness import Job
from cyclust import preprocess


class Counts(Data):
    def __init__(self, cell: Cell) -> None:
        X = blobs(cell.n, cell.d, 5, cell.dtype, missing=cell.missing)
        self.cell, self.X = cell, FORMS[cell.form](np.round(np.exp(X / X[:, 0].std() + 3)))


def reduced(data: Data, name: str, axis: int, **options: Any) -> Any:
    function = getattr(np, f"nan{name}" if data.cell.missing else name)
    return function(np.asarray(data.X), axis, keepdims=True, **options)


def peer_keep(data: Data) -> Any:
    keep, top = np.zeros(data.cell.n, bool), data.cell.n // 4
    keep[np.argpartition(-reduced(data, "var", 1, ddof=1)[:, 0], top)[:top]] = True
    return keep


def peer_cpm(data: Data) -> Any:
    sizes = reduced(data, "sum", 0)
    prior = 2 * sizes / sizes.mean()
    return np.log2((np.asarray(data.X) + prior) * (1e6 / (sizes + 2 * prior)))


def peer_center(data: Data, axis: int, method: str = "mean") -> Any:
    return np.asarray(data.X) - reduced(data, method, axis)


def peer_standardize(data: Data, axis: int) -> Any:
    return peer_center(data, axis) / reduced(data, "std", axis, ddof=1)


def peer_fill(data: Data) -> Any:
    return np.where(np.isnan(np.asarray(data.X)), reduced(data, "mean", 1), data.X)


def of(ours: Callable[[Any], Any], peer: Callable[[Data], Any], **more: Any) -> Kind:
    kind = Kind(
        lambda data: ours(data.X),
        {"NumPy": peer},
        lambda n, d, k: n * d / 4e7 + (d < 3),
        EUCLIDEAN,
        agree=close,
        peers_take_missing=True,
        describe=Cell.without_k,
    )
    return replace(kind, **more)


KINDS = {
    "rows_to_keep": of(lambda X: preprocess.rows_to_keep(X, top=len(X) // 4), peer_keep),
    "filter_rows": of(
        lambda X: preprocess.filter_rows(X, top=len(X) // 4),
        lambda data: np.asarray(data.X)[peer_keep(data)],
    ),
    "log": of(preprocess.log, lambda data: np.log2(np.asarray(data.X) + 1), data=Counts),
    "log_cpm": of(preprocess.log_cpm, peer_cpm, data=Counts),
    **{
        f"center {name} by the {method}": of(
            partial(preprocess.center, axis=name, method=method),
            partial(peer_center, axis=axis, method=method),
        )
        for method in ("mean", "median")
        for axis, name in enumerate(["columns", "rows"])
    },
    **{
        f"standardize {name}": of(
            partial(preprocess.standardize, axis=name), partial(peer_standardize, axis=axis)
        )
        for axis, name in enumerate(["columns", "rows"])
    },
    "impute by the mean": of(
        preprocess.impute, peer_fill, cost=lambda n, d, k: n * d / 4e7 + (d < 16), incomplete=1
    ),
    "impute by neighbours": of(
        partial(preprocess.impute, method="knn"),
        peer_fill,
        peers={
            "scikit-learn": lambda data: sklearn("impute.KNNImputer")(n_neighbors=10).fit_transform(
                data.X
            )
        },
        cost=lambda n, d, k: n * n * (d + 30) / 1e9 + d / 5e3 + (d < 16),
        incomplete=1,
    ),
}


def jobs() -> Iterator[Job]:
    return drawn_jobs(KINDS, count=4)
