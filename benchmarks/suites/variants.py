"""The fits that `grid` leaves out, over drawn cells: other linkages, metrics and models.

Python has no other DIANA or maximum cut, so their yardstick is average linkage on the same rows.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial.distance import pdist, squareform

import cyclust
from benchmarks.cells import EUCLIDEAN, SCIPY_NAMES, Cell, Data, Kind, drawn_jobs, sklearn
from benchmarks.harness import Job
from benchmarks.suites import grid, som


class Distances(Data):
    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        self.distances = pdist(self.filled).astype(cell.dtype)


def condensed(data: Data) -> Any:
    """By matrix products wherever the metric allows."""
    metric = data.cell.metric
    if metric in ("manhattan", "chebyshev"):
        return pdist(data.filled, SCIPY_NAMES.get(metric, metric))
    if metric in ("euclidean", "sqeuclidean"):
        D = sklearn("metrics.euclidean_distances")(data.filled, squared=metric != "euclidean")
        return squareform(D, checks=False)
    X = data.plain()
    products = squareform(X @ X.T, checks=False)
    return 1 - (np.abs(products) if metric == "absolute_correlation" else products)


def link(data: Data, linkage: str, distances: Callable[[Any], Any]) -> Any:
    import fastcluster

    return fastcluster.linkage(distances(data), linkage)


def tree(linkage: str, metrics: tuple[str, ...]) -> Kind:
    peers = {"BLAS and fastcluster": partial(link, linkage=linkage, distances=condensed)}
    if metrics == EUCLIDEAN:
        peers |= grid.tree(linkage).peers
    return replace(grid.tree(linkage), peers=peers, metrics=metrics, describe=Cell.without_k)


def splinters(method: str) -> Kind:
    return replace(
        tree("average", ("euclidean", "euclidean", "correlation", "manhattan")),
        ours=lambda data: cyclust.divisive(data.X, method=method, metric=data.cell.metric),
        agree=None,
    )


def by_ranks(kind: Kind) -> Kind:
    return replace(
        kind,
        metrics=("spearman",),
        cost=lambda n, d, k: kind.cost(n, d, k) + n * d / 1e7 + (d < 16),
    )


def peer_default_mixture(data: Data) -> Any:
    model = sklearn("mixture.GaussianMixture")(data.cell.k, n_init=6, tol=1e-6, random_state=0)
    return model.fit(np.asarray(data.filled, float))


def side_of(data: Data) -> int:
    return max(int(data.cell.k**0.5), 2)


OTHER_METRICS = "sqeuclidean", "chebyshev", "cosine", "absolute_correlation"
KINDS = {
    "weighted": tree("weighted", ("euclidean", "euclidean", "correlation", "manhattan")),
    "median": tree("median", EUCLIDEAN),
    "average, other metrics": replace(
        tree("average", OTHER_METRICS), cost=lambda n, d, k: n * n * (d + 50) / 5e9 + (d < 16)
    ),
    # Many rank distances tie, which allows many right trees.
    "average by ranks": replace(by_ranks(tree("average", ())), agree=None),
    "average, precomputed": replace(
        tree("average", EUCLIDEAN),
        ours=lambda data: cyclust.agglomerative(data.distances, metric="precomputed"),
        peers={
            "fastcluster": partial(link, linkage="average", distances=lambda data: data.distances)
        },
        data=Distances,
        forms=("C",),
        incomplete=0,
    ),
    "diana": splinters("diana"),
    "maxcut": splinters("maxcut"),
    "bisecting": Kind(
        lambda data: cyclust.divisive(data.X, method="bisecting", metric=data.cell.metric),
        {
            "scikit-learn, to a quarter of the clusters": lambda data: sklearn(
                "cluster.BisectingKMeans"
            )(data.cell.n // 4, random_state=0).fit(data.plain())
        },
        lambda n, d, k: n / 8e3 + n * d / 1e7,
        describe=Cell.without_k,
    ),
    "Lloyd by ranks": by_ranks(grid.KINDS["Lloyd"]),
    "EM, spherical": grid.em("spherical", grid.KINDS["EM, diagonal"].cost),
    "EM, tied": grid.em("tied", grid.KINDS["EM, full"].cost),
    "default mixture": Kind(
        lambda data: cyclust.gaussian_mixture(data.X, data.cell.k, rng=0),
        {"scikit-learn, 6 starts": peer_default_mixture},
        lambda n, d, k: k * (n + 500) * (d + 20) ** 2 / 2e7 + (n < 3 * k * d),
        EUCLIDEAN,
    ),
    "online map": Kind(
        lambda data: som.ours(data.X, side_of(data), epochs=2, method="online", rng=0),
        {"MiniSom": lambda data: som.minisom(np.asarray(data.filled), side_of(data), 2)},
        lambda n, d, k: n * (1 + k * d / 1e4) / 2e4,
        EUCLIDEAN,
        forms=("C", "Fortran"),
        incomplete=0,
    ),
}


def jobs() -> Iterator[Job]:
    return drawn_jobs(KINDS, count=4)
