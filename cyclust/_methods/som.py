"""Self-organizing maps."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cyclust._bindings import som as core
from cyclust._input.labels import first_rows, relabelled
from cyclust._input.options import (
    Progress,
    Rng,
    one_of,
    real_number,
    running,
    seed_from,
    true_or_false,
    whole_number,
)
from cyclust._input.sources import as_source
from cyclust._input.table import CENTER_METRICS, as_centers, as_table
from cyclust._methods.chunked import fit_to, stand_in
from cyclust._methods.clustering import Clustering, Partition, names_of
from cyclust._methods.kmeans import kmeans
from cyclust._warnings import warn

DEFAULT = -1  # asks the core for its own value
MOST_NODES = 2**23

Range = float | tuple[float | None, float | None] | None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SOMResult(Partition):
    """The result of `som`. Each node is a cluster, and nodes are numbered row by row.

    Attributes
    ----------
    labels, k, sizes, row_names, centers, column_names, metric, converged, seed
        As for every partition. ``centers`` is the codebook.
    n_iter : int
        The epochs of training.
    shape : (int, int)
        The rows and columns of the grid.
    grid : str
    toroidal : bool
    positions : ndarray of shape (k, 2)
        Each node's x and y. Neighbours lie 1 apart.
    hits : ndarray of shape (k,)
        The weight of the rows that each node wins.
    u_matrix : ndarray of the grid's shape
        The mean distance from each node's centre to those of its neighbours.
    curve : ndarray of shape (n_iter,)
        For each epoch, the mean distance from the rows to the nodes that won them in it.
    quantization_error : float
        The mean distance from the rows to their nodes.
    topographic_error : float
        The share of the rows whose best two nodes are not neighbours.
    """

    shape: tuple[int, int]
    grid: str
    toroidal: bool
    positions: NDArray[np.float64]
    hits: NDArray[np.float64]
    u_matrix: NDArray[np.float64]
    curve: NDArray[np.float64]
    quantization_error: float
    topographic_error: float

    def merge(self, k: int, *, rng: Rng = None, n_threads: int | None = None) -> MergedMap:
        """Merge the nodes into k clusters, by k-means on their centres weighted by their hits.

        ``rng`` is the map's own seed by default.

        Examples
        --------
        >>> som([[0], [1], [2], [3], [20], [22]], (1, 5)).merge(2)
        <MergedMap: 6 rows in 2 clusters of 4, 2>
        """
        k, used = whole_number("k", k, 1), np.count_nonzero(self.hits)
        if k > used:
            raise ValueError(f"k is {k}, but only {used} of the map's nodes have rows; lower k")
        nodes = kmeans(
            self.centers,
            k,
            metric="correlation" if self.metric == "spearman" else self.metric,
            n_init=3,
            sample_weight=self.hits / self.hits.max(),
            rng=self.seed if rng is None else rng,
            n_threads=n_threads,
        ).labels
        firsts = first_rows(relabelled(self.labels, nodes), k)
        order = np.lexsort((firsts, -np.bincount(nodes, self.hits)))
        nodes = np.argsort(order).astype(np.int32)[nodes]
        return MergedMap(
            labels=relabelled(self.labels, nodes),
            k=k,
            row_names=self.row_names,
            node_labels=nodes,
            map=self,
        )

    def _columns(self) -> dict[str, Any]:
        x, y = self.positions[self.labels].T
        return {**super()._columns(), "x": x, "y": y}

    def _facts(self) -> list[str]:
        return [
            f"{self.shape[0]} x {self.shape[1]} {self.grid}{' torus' * self.toroidal}",
            f"quantization error {self.quantization_error:.4g}",
            f"topographic error {self.topographic_error:.3g}",
            *super()._facts(),
        ]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MergedMap(Clustering):
    """A map whose nodes are merged into clusters.

    Attributes
    ----------
    labels, k, sizes, row_names
        As for every clustering.
    node_labels : ndarray of int32
        The cluster of each node.
    map : SOMResult
    """

    node_labels: NDArray[np.int32]
    map: SOMResult

    def predict(self, X: Any, *, n_threads: int | None = None) -> NDArray[np.int32]:
        """The cluster of each row's nearest node."""
        return relabelled(self.map.predict(X, n_threads=n_threads), self.node_labels)

    def _columns(self) -> dict[str, Any]:
        return {**super()._columns(), "node": np.asarray(self.map.labels)}


class Plan(NamedTuple):
    """Checked options, as the binding reads them."""

    shape: tuple[int, int]
    hexagonal: bool = True
    toroidal: bool = False
    online: bool = False
    bubble: bool = False
    radius: tuple[float, float] = (DEFAULT, DEFAULT)
    rate: tuple[float, float] = (DEFAULT, DEFAULT)
    epochs: int = DEFAULT
    tol: float = DEFAULT


def som(
    X: Any,
    shape: tuple[int, int] | int | None = None,
    *,
    method: str = "batch",
    grid: str = "hexagonal",
    toroidal: bool = False,
    neighborhood: str = "gaussian",
    radius: Range = None,
    learning_rate: Range = None,
    epochs: int | None = None,
    tol: float | None = None,
    init: str | ArrayLike = "pca",
    metric: str | None = None,
    sample_weight: ArrayLike | None = None,
    rng: Rng = None,
    n_threads: int | None = None,
    progress: Progress = False,
) -> SOMResult:
    """Fit a grid of nodes to the rows, so that neighbouring nodes stand for similar rows.

    Parameters
    ----------
    X : array-like, DataFrame, memory map or Dask array
        The rows to map. NaN marks a missing cell.
    shape : (int, int) or int, optional
        The rows and columns of the grid, or a number of nodes for the squarest grid. By default
        there are about 5 sqrt(n) nodes, up to 1,600, in the proportions of the data.
    method : {"batch", "online"}
        Update the nodes once an epoch, or after each row of a shuffled epoch.
    grid : {"hexagonal", "rectangular"}
    toroidal : bool
        Join the opposite edges.
    neighborhood : {"gaussian", "bubble"}
    radius : (start, end) or float, optional
        The Gaussian's standard deviation or the bubble's radius, where neighbours lie 1 apart. It
        reaches ``end`` in the last epoch. By default it falls from a third of the longer side (a
        half for a bubble) to 0.4. A higher end gives a smoother map, a lower one a closer fit.
    learning_rate : (start, end) or float, optional
        For online training; from 0.1 to 0.005 by default.
    epochs : int, optional
        The passes over the rows. By default, enough to order the map, and then more at the final
        radius until it no longer changes.
    tol : float, optional
        At the final radius, stop when the nodes' mean squared move in an epoch is at most this
        share of the rows' mean squared error.
    init : {"pca", "sample", "random"} or array of shape (nodes, d)
        The plane of the first two principal components, sampled rows, random values, or the
        codebook itself.
    metric : {"euclidean", "cosine", "correlation", "spearman"}, optional
        Euclidean by default.
    sample_weight : array-like of shape (n,), optional
        In batch training, a weight of 2 counts as two copies of the row.
    rng : int or numpy.random.Generator, optional
    n_threads : int, optional
    progress : bool or callable
        Show a progress bar, or call ``progress(done, total)``.

    Examples
    --------
    >>> result = som([[0], [1], [4], [5], [8], [9]], (1, 3), radius=(1, 0))
    >>> result.centers.ravel()
    array([0.5, 4.5, 8.5])
    >>> result.quantization_error, result.topographic_error
    (0.5, 0.0)
    >>> result.predict([[3], [20]])
    array([1, 2], dtype=int32)
    """
    toroidal = true_or_false("toroidal", toroidal)
    hexagonal = one_of("grid", grid, ("hexagonal", "rectangular")) == "hexagonal"
    plan = Plan(
        (0, 0) if shape is None else _as_shape(shape, hexagonal and toroidal),
        hexagonal,
        toroidal,
        one_of("method", method, ("batch", "online")) == "online",
        one_of("neighborhood", neighborhood, ("gaussian", "bubble")) == "bubble",
        _as_range("radius", radius, 1e9),
        _as_range("learning_rate", learning_rate, 1),
        DEFAULT if epochs is None else whole_number("epochs", epochs, 0),
        DEFAULT if tol is None else real_number("tol", tol, 0),
    )
    if plan.rate[0] == 0:
        raise ValueError("learning_rate must start above 0")
    named, seed = isinstance(init, str), seed_from(rng)
    with running(n_threads, progress, "map", "epoch") as call:
        door = as_table if plan.online else as_source
        table = door(X, metric, call, metrics=CENTER_METRICS, sample_weight=sample_weight)
        if shape is None and not named:
            raise ValueError("a codebook as init needs the shape of its grid too")
        if shape is None:
            found = core.default_shape(
                stand_in(table, seed, call).rows, table.n, hexagonal, toroidal, call
            )
            plan = plan._replace(shape=found)
        k = math.prod(plan.shape)
        if isinstance(init, np.ndarray) and init.shape == (*plan.shape, table.d):
            init = init.reshape(k, table.d)
        start = one_of("init", init, core.STARTS) if named else as_centers(init, k, table)
        fit = fit_to(table, core.som, plan, start, seed, call)
    if epochs is None and not fit["converged"]:
        warn(f"the map was still changing after {fit['n_iter']} epochs")
    return SOMResult(
        k=k,
        seed=seed,
        shape=plan.shape,
        grid=grid,
        toroidal=toroidal,
        **names_of(table),
        **fit,
    )


def squarest_grid(k: int, even_rows: bool = False) -> tuple[int, int]:
    """The rows and columns, as near equal as can be, of a grid of exactly k nodes.

    With ``even_rows``, which a hexagonal torus needs, there is one row or an even number.

    Examples
    --------
    >>> squarest_grid(12), squarest_grid(7), squarest_grid(12, even_rows=True)
    ((3, 4), (1, 7), (4, 3))
    """
    for rows in range(math.isqrt(k), 1, -1):
        if k % rows == 0 and not (even_rows and k % 2):
            return (k // rows, rows) if even_rows and rows % 2 else (rows, k // rows)
    return 1, k


def _as_shape(shape: Any, even_rows: bool) -> tuple[int, int]:
    if not np.iterable(shape):
        return squarest_grid(whole_number("shape", shape, 1, MOST_NODES), even_rows)
    if len(sides := tuple(shape)) != 2 or isinstance(shape, str):
        raise ValueError(f"shape must be (rows, columns) or a number of nodes, not {shape!r}")
    rows, columns = (whole_number("each side of shape", side, 1) for side in sides)
    if rows * columns > MOST_NODES:
        raise ValueError(f"shape has {rows * columns:,} nodes; the limit is {MOST_NODES:,}")
    if even_rows and rows > 1 and rows % 2:
        raise ValueError(
            f"a hexagonal torus needs an even number of rows, but shape has {rows}; add a row, or "
            'use grid="rectangular"'
        )
    return rows, columns


def _as_range(argument: str, value: Any, most: float) -> tuple[float, float]:
    ends = tuple(value) if np.iterable(value) and not isinstance(value, str) else (value, value)
    if len(ends) != 2:
        raise ValueError(f"{argument} must be (start, end) or one number, not {value!r}")
    start, end = (DEFAULT if x is None else real_number(argument, x, 0, most) for x in ends)
    if DEFAULT < start < end:
        raise ValueError(f"{argument} must not grow, but it is (start, end) = {value!r}")
    return start, end
