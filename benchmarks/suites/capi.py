"""Each function of the C API over drawn cells, beside the peers of its twin in Python.

``benchmarks/caller.pyx`` is compiled on first use, into ``build/``. Making the outputs is timed.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

import cyclust
from benchmarks.cells import Kind, drawn_jobs
from benchmarks.harness import Job
from benchmarks.suites import grid, measures, results, variants

ROOT = Path(__file__).parents[2]

# What a function writes, unless it is given.
OUTPUTS: dict[str, Callable[[int, int], Any]] = {
    "labels": lambda n, k: np.empty(n, np.intc),
    "memberships": lambda n, k: np.empty((n, k)),
    "values": lambda n, k: np.empty(n),
    "tree": lambda n, k: np.empty((n - 1, 4)),
    "ordered": lambda n, k: np.empty((n - 1, 4)),
}


@cache
def caller() -> Any:
    import pyximport

    importers = pyximport.install(build_dir=str(ROOT / "build" / "caller"), language_level=3)
    try:
        return import_module("benchmarks.caller")
    finally:
        pyximport.uninstall(*importers)


def through(
    kind: Kind,
    function: str,
    outputs: str,
    given: Callable[[Any], dict[str, Any]] = lambda _: {},
    answer: Callable[[Any], Any] = lambda first: first,
    steps: int | None = None,
) -> Kind:
    """The kind with its job done by a C function, whose first output makes the answer."""

    def ours(data: Any) -> Any:
        call = caller().Call(data.cell.metric, data.weights, steps)
        made = {name: OUTPUTS[name](data.cell.n, data.cell.k) for name in outputs.split()}
        for name, array in (made | given(data)).items():
            setattr(call, name, array)
        call.run(caller().Function[function.upper()], data.X, data.cell.k)
        return answer(next(iter(made.values())))

    metrics = tuple(metric for metric in kind.metrics if metric in caller().METRICS)
    return replace(kind, ours=ours, forms=("C",), metrics=metrics)


def kinds() -> Iterator[tuple[str, Kind]]:
    def start(data: Any) -> dict[str, Any]:
        return {"centers": data.start.copy()}

    def centers(data: Any) -> dict[str, Any]:
        return {"centers": data.kmeans.centers}

    def labels(data: Any) -> dict[str, Any]:
        return {"labels": data.labels.astype(np.intc)}

    def tree(data: Any) -> dict[str, Any]:
        return {"tree": data.tree.linkage.copy()}

    def leaves(linkage: Any) -> Any:
        return cyclust.Tree(linkage=linkage, method="ward").leaves

    for function, name, outputs in [
        ("kmeans", "Lloyd", "labels"),
        ("fuzzy_cmeans", "fuzzy c-means", "labels memberships"),
        ("gaussian_mixture", "EM, diagonal", "labels memberships values"),
        ("som", "batch map", "labels"),
    ]:
        kind = replace(grid.KINDS[name], agree=None)
        yield function, through(kind, function, outputs, start, steps=grid.STEPS)
    for function, kind, *rest in [
        ("assign", results.KINDS["k-means predict"], "labels", centers),
        ("fuzzy_memberships", results.KINDS["fuzzy predict_memberships"], "memberships", centers),
        ("agglomerative", grid.KINDS["average"], "tree"),
        ("divisive", variants.KINDS["diana"], "tree"),
        ("order_leaves", results.KINDS["tree ordered"], "ordered", tree, leaves),
        ("cut_tree", results.KINDS["tree cut"], "labels", tree),
        ("score", grid.KINDS["Davies-Bouldin"], "values", labels, lambda values: values[0]),
        ("silhouette_samples", measures.KINDS["silhouette_samples"], "values", labels),
    ]:
        yield function, through(kind, function, *rest)


def jobs() -> Iterator[Job]:
    return drawn_jobs({f"C {function}": kind for function, kind in kinds()}, count=3)
