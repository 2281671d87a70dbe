"""The main jobs on real data: the tests', the package's, and with ``--data`` some more.

Tied distances allow many right trees, so the heights are not compared.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from benchmarks.cells import Cell
from benchmarks.data import locate, real
from benchmarks.harness import Job
from benchmarks.suites import grid, measures
from cyclust import datasets, preprocess

LONGEST = 0.5
CLUSTERS = {"iris": 3, "spellman": 5, "golub": 12, "cho": 16, "a3": 50, "birch1": 100}
KINDS = {
    **{
        name: grid.KINDS[name]
        for name in ("default k-means", "fuzzy c-means", "EM, diagonal", "batch map")
    },
    **{name: replace(grid.KINDS[name], agree=None) for name in ("average", "ward")},
    "silhouette_samples": measures.KINDS["silhouette_samples"],
}


def sets() -> Iterator[tuple[str, Any, int]]:
    for name, k in CLUSTERS.items():
        if locate(f"{name}.tsv.gz"):
            yield name, preprocess.filter_rows(real(name), max_missing=0.25), k
    yield "golub's samples", np.ascontiguousarray(real("golub").T), 3
    yield "pbmc", datasets.pbmc().X, 10
    if locate("airway.tsv.gz"):
        yield "airway", preprocess.log_cpm(preprocess.filter_rows(real("airway"), top=20_000)), 8


def jobs() -> Iterator[Job]:
    for title, X, k in sets():
        cell = Cell(*X.shape, k, X.dtype.str[1:], missing=float(np.isnan(X).mean()))
        for name, kind in KINDS.items():
            if kind.cost(*X.shape, k) <= LONGEST:
                yield kind.job(f"real {name}", cell, f"{title}, ", X=X)
