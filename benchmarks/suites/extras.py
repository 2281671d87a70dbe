"""The reader beside a bare ``read_csv``, heat maps, and the estimators beside their functions.

Here a target below 1 is an allowance: 0.67 is within 1.5 times the peer, and 0.91 within 10%.
"""

import io
from collections.abc import Callable, Iterator
from functools import partial
from tempfile import NamedTemporaryFile
from typing import Any

import numpy as np

import cyclust
from benchmarks.data import blobs, shape
from benchmarks.harness import Job

MEGABYTES = 200


def table_file(n_samples: int, counts: bool) -> Any:
    """A TSV of counts, or of log ratios with 1% missing, that repeats a megabyte of rows."""
    rng = np.random.default_rng(0)
    size = (max(140_000 // n_samples, 1), n_samples)
    if counts:
        block = rng.negative_binomial(1, 0.002, size).astype(str)
    else:
        block = np.where(rng.random(size) < 0.01, "NA", rng.normal(size=size).round(4).astype(str))
    rows = ["\t".join(cells) for cells in block.tolist()]
    file = NamedTemporaryFile("w", suffix=".tsv")  # noqa: SIM115 (it goes when the job is done)
    written = file.write("\t".join(["gene", *(f"S{j}" for j in range(n_samples))]) + "\n")
    i = 0
    while written < MEGABYTES * 1e6:
        written += file.write(f"ENSG{i:011}\t{rows[i % len(rows)]}\n")
        i += 1
    file.flush()
    return file


def reading(n_samples: int, counts: bool = False) -> Job:
    def read_csv(file: Any) -> Any:
        import pandas

        return pandas.read_csv(file.name, sep="\t", index_col=0)

    return Job(
        f"read {MEGABYTES} MB of {'counts' if counts else 'log ratios'}, {n_samples:,} samples",
        partial(table_file, n_samples, counts),
        lambda file: cyclust.io.read_table(file.name),
        {"pandas": read_csv},
        lambda _, ours, theirs: ours.equals(theirs.astype(float)),
        target=0.67,
    )


def heat_map(n: int, d: int) -> Job:
    def data() -> tuple[Any, Any, Any]:
        X = blobs(n, d, 12)
        return X, *(cyclust.agglomerative(side, metric="correlation") for side in (X, X.T))

    def ours(data: tuple[Any, Any, Any]) -> None:
        from matplotlib import pyplot

        from cyclust import plot

        figure: Any = plot.heatmap(*data, row_k=12, column_annotations={"batch": np.arange(d) % 3})
        figure.savefig(io.BytesIO(), format="png")
        pyplot.close(figure)

    def seaborn(data: tuple[Any, Any, Any]) -> None:
        import seaborn
        from matplotlib import pyplot

        X, rows, columns = data
        grid = seaborn.clustermap(X, row_linkage=rows.linkage, col_linkage=columns.linkage)
        grid.figure.savefig(io.BytesIO(), format="png")
        pyplot.close(grid.figure)

    return Job(f"heat map with both trees as PNG, {shape(n, d)}", data, ours, {"seaborn": seaborn})


def estimator(name: str, function: Callable[[Any], Any], n: int, d: int, **options: Any) -> Job:
    def data() -> tuple[Any, Any]:
        from cyclust import estimators

        return blobs(n, d, 8), getattr(estimators, name)

    return Job(
        f"estimator {name}, {shape(n, d)}",
        data,
        lambda data: data[1](**options).fit(data[0]),
        {"function": lambda data: function(data[0])},
        lambda _, model, result: np.array_equal(model.labels_, result.labels),
        target=0.91,
    )


def estimators(n: int, d: int) -> Iterator[Job]:
    for name, argument, function in (
        ("KMeans", "n_clusters", cyclust.kmeans),
        ("FuzzyCMeans", "n_clusters", cyclust.fuzzy_cmeans),
        ("GaussianMixture", "n_components", cyclust.gaussian_mixture),
    ):
        yield estimator(name, partial(function, k=8, rng=0), n, d, random_state=0, **{argument: 8})
    yield estimator("SelfOrganizingMap", partial(cyclust.som, rng=0), n, d, random_state=0)
    yield estimator("Agglomerative", lambda X: cyclust.agglomerative(X).cut(8), n, d, n_clusters=8)
    yield estimator("Divisive", lambda X: cyclust.divisive(X).cut(8), n, d, n_clusters=8)


def jobs() -> Iterator[Job]:
    yield reading(100)
    yield reading(100, counts=True)
    yield reading(12)
    yield reading(10_000)
    yield heat_map(20_000, 60)
    yield from estimators(150, 4)
    yield from estimators(5_000, 30)
