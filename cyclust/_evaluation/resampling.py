"""Consensus clustering (Monti et al. 2003)."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cyclust._bindings.agreement import consensus_matrix
from cyclust._bindings.calls import require_memory
from cyclust._evaluation.crew import Crew, hired
from cyclust._evaluation.methods import as_method, name_of
from cyclust._evaluation.study import Fit, Study, as_counts
from cyclust._input.cells import Floats
from cyclust._input.names import Names
from cyclust._input.options import Progress, Rng, real_number, seed_from, whole_number
from cyclust._input.table import Table, as_table
from cyclust._methods.agglomerative import agglomerative
from cyclust._methods.clustering import Clustering
from cyclust._optional import require
from cyclust._warnings import warn

RESAMPLES = 3  # the purpose of these random numbers
AMBIGUOUS = 10, 90  # percent


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Consensus:
    """The result of `consensus`.

    Attributes
    ----------
    method : str
    ks : ndarray of int
    matrices : dict
        For each k, an n x n float32 matrix: of the resamples that drew both rows, the share that
        put them together; 0 if none drew both.
    cdf : ndarray
        For each k, the share of the pairs whose consensus is at most 0, 0.01, ..., 1.
    area : ndarray
        For each k, the area under the distribution function.
    pac : ndarray
        For each k, the proportion of ambiguous pairs, with a consensus above 0.1 and up to 0.9.
    k : int
        The k with the lowest PAC; of several, the largest.
    results : dict
        For each k, the Clustering that average linkage finds in its matrix.
    orders : dict
        For each k, the leaves of that tree: the order in which to draw the matrix.
    row_names : ndarray or None
    seed : int
        As ``rng``, it repeats the call.
    """

    method: str
    ks: NDArray[np.intp]
    matrices: dict[int, NDArray[np.float32]]
    cdf: NDArray[np.float64]
    area: NDArray[np.float64]
    pac: NDArray[np.float64]
    k: int
    results: dict[int, Clustering]
    orders: dict[int, NDArray[np.intp]]
    row_names: Names
    seed: int

    @property
    def labels(self) -> NDArray[np.int32]:
        """The final labels at the chosen k."""
        return self.results[self.k].labels

    @property
    def delta_area(self) -> NDArray[np.float64]:
        """The area at the first k, and then its relative growth from each k to the next."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.r_[self.area[0], np.diff(self.area) / self.area[:-1]]

    def to_frame(self) -> Any:
        """A pandas frame with a row for each k."""
        pandas = require("pandas")
        columns = {"area": self.area, "delta_area": self.delta_area, "pac": self.pac}
        return pandas.DataFrame(columns, pandas.Index(self.ks, name="k"))

    def __repr__(self) -> str:
        tried = f"{self.ks[0]}..{self.ks[-1]}"
        return f"<Consensus: {self.method}, k={self.k} of {tried}; PAC {self.pac.min():.3g}>"


def consensus(
    X: Any,
    ks: int | Iterable[int],
    *,
    method: str | Callable[..., Any] = "kmeans",
    n_resamples: int = 100,
    fraction: float = 0.8,
    metric: str | None = None,
    rng: Rng = None,
    n_threads: int | None = None,
    progress: Progress = False,
    **options: Any,
) -> Consensus:
    """Cluster many random subsets of the rows, and see how often each pair stays together.

    Parameters
    ----------
    X : array-like or DataFrame
        The rows to cluster. NaN marks a missing cell.
    ks : int or iterable of int
        From 2. Each k keeps an n x n float32 matrix.
    method : str or callable
        As in `choose_k`.
    n_resamples : int
    fraction : float
        The share of the rows in each resample, drawn without replacement.
    metric : str, optional
        Euclidean by default.
    rng : int or numpy.random.Generator, optional
    n_threads : int, optional
    progress : bool or callable
        Show a progress bar, or call ``progress(done, total)``.
    **options
        Passed to the method.

    Examples
    --------
    >>> X = np.repeat([[0, 0], [9, 0], [0, 9]], 50, 0) + np.random.default_rng(0).random((150, 2))
    >>> result = consensus(X, range(2, 6), rng=0)
    >>> result
    <Consensus: kmeans, k=3 of 2..5; PAC 0>
    >>> result.results[3].sizes
    array([50, 50, 50])
    """
    name, chosen = name_of(method), as_method(method, options)
    n_resamples = whole_number("n_resamples", n_resamples, 2, 2**24)
    fraction = real_number("fraction", fraction, 0, 1)
    with hired(n_threads, progress, "consensus") as crew:
        table = as_table(X, metric, crew.call(), metrics=chosen.metrics)
        ks, size = as_counts(ks, table.n, 2), round(fraction * table.n)
        if size < ks[-1]:
            raise ValueError(f"fraction={fraction} draws {size} rows, too few for k={ks[-1]}")
        require_memory(4.0 * table.n * (table.n * (len(ks) + 2) + n_resamples * len(ks)))
        study = Study(table, {name: chosen}, ks, seed_from(rng), crew)
        labels = _resample(study, n_resamples, size)
        small = table.n**2 * crew.n_threads <= 2**25
        found = crew.map(lambda j, crew: _combine(labels[j], crew), range(len(ks)), small)
    matrices, cdfs, areas, trees = zip(*found, strict=True)
    cdf = np.array(cdfs)
    pac = cdf[:, AMBIGUOUS[1]] - cdf[:, AMBIGUOUS[0]]
    cuts = [
        replace(tree.cut(k), row_names=table.row_names) for k, tree in zip(ks, trees, strict=True)
    ]
    return Consensus(
        method=name,
        ks=np.array(ks),
        matrices=dict(zip(ks, matrices, strict=True)),
        cdf=cdf,
        area=np.array(areas),
        pac=pac,
        k=ks[np.flatnonzero(pac == pac.min())[-1]],
        results=dict(zip(ks, cuts, strict=True)),
        orders={k: tree.leaves for k, tree in zip(ks, trees, strict=True)},
        row_names=table.row_names,
        seed=study.seed,
    )


def _resample(study: Study, count: int, size: int) -> NDArray[np.int32]:
    """The labels by k, resample and row; -1 for a row that was not drawn, or a fit that failed."""
    table = study.table
    labels = np.empty((len(study.ks), count, table.n), np.int32)

    def once(number: int, study: Study) -> list[Fit]:
        labels[:, number] = -1  # Filling them all at once would hold off Ctrl-C.
        draws = study.draws(RESAMPLES, number)
        rows = np.sort(draws.choice(table.n, size, replace=False))
        subset = replace(study, seed=int(draws.integers(2**63))).on(_subset(table, rows), rows)
        fits = list(subset.fit().values())
        for j, fit in enumerate(fits):
            if fit.error is None:
                labels[j, number, rows] = fit.result.labels
        return [fit for fit in fits if fit.error is not None]

    failed = [fit for fits in study.repeat(once, count) for fit in fits]
    for k in study.ks:
        errors = [fit.error for fit in failed if fit.k == k and fit.error is not None]
        if len(errors) == count:
            raise errors[0]
    if failed:
        warn(f"{len(failed)} fits failed and are left out (k={failed[0].k}, {failed[0].failure})")
    return labels


def _subset(table: Table, rows: NDArray[np.intp]) -> Floats:
    if table.metric != "precomputed":
        return table.values[rows]
    if table.values.ndim == 2:
        return table.values[np.ix_(rows, rows)]
    starts = rows * (2 * table.n - rows - 3) // 2 - 1
    return np.concatenate([table.values[start + rows[i + 1 :]] for i, start in enumerate(starts)])


def _combine(labels: NDArray[np.int32], crew: Crew) -> tuple[Any, Any, float, Any]:
    matrix, cdf, area = consensus_matrix(labels, crew.call())
    tree = agglomerative(
        1 - matrix, metric="precomputed", n_threads=crew.n_threads, progress=crew.poll
    )
    return matrix, cdf, area, tree
