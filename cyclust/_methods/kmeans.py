"""k-means."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from cyclust._bindings import kmeans as core
from cyclust._input.options import (
    Progress,
    Rng,
    cluster_count,
    one_of,
    real_number,
    running,
    seed_from,
    true_or_false,
    whole_number,
)
from cyclust._input.sources import as_source
from cyclust._input.table import CENTER_METRICS, as_centers
from cyclust._methods.chunked import fit_to
from cyclust._methods.clustering import Partition, names_of
from cyclust._warnings import warn


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class KMeansResult(Partition):
    """The result of `kmeans`.

    Attributes
    ----------
    labels, k, sizes, row_names, centers, column_names, metric, n_iter, converged, seed
        As for every partition.
    inertia : float
        The weighted sum of squared distances from the rows to their centres, over the observed
        cells. Under cosine and correlation, the rows are the normalised ones.
    """

    inertia: float

    def _facts(self) -> list[str]:
        return [f"inertia {self.inertia:.6g}", *super()._facts()]


def kmeans(
    X: Any,
    k: int,
    *,
    metric: str | None = None,
    init: str | ArrayLike = "k-means++",
    n_init: int = 1,
    refine: bool = True,
    max_iter: int = 1000,
    tol: float | None = None,
    sample_weight: ArrayLike | None = None,
    rng: Rng = None,
    n_threads: int | None = None,
    progress: Progress = False,
) -> KMeansResult:
    """Find k centres with the least sum of squared distances from each row to its nearest.

    Parameters
    ----------
    X : array-like, DataFrame, memory map or Dask array
        The rows to cluster. NaN marks a missing cell. For Dask arrays and rows that are streamed,
        the starts and their refinement use a weighted sample, and Lloyd's algorithm all the rows.
    k : int
        The number of clusters.
    metric : {"euclidean", "cosine", "correlation", "spearman"}, optional
        Euclidean by default.
    init : {"k-means++", "random", "farthest"} or array of shape (k, d)
        Greedy k-means++, random rows, farthest-first, or the centres themselves.
    n_init : int
        The number of starts, of which the best is kept.
    refine : bool
        Escape local minima by breathing (Fritzke 2020) and Hartigan's transfers before Lloyd's
        algorithm runs. ``False`` is textbook Lloyd.
    max_iter : int
        The most updates of the centres by Lloyd's algorithm.
    tol : float, optional
        Stop when an update lowers the inertia by at most this share of it. The default is 1e-8, or
        1e-5 after a start from a sample, since each update then reads all the rows again.
    sample_weight : array-like of shape (n,), optional
        A weight of 2 counts as two copies of the row.
    rng : int or numpy.random.Generator, optional
    n_threads : int, optional
    progress : bool or callable
        Show a progress bar, or call ``progress(done, total)``.

    Raises
    ------
    ValueError
        If X has fewer than k distinct rows.

    Examples
    --------
    >>> result = kmeans([[0, 0], [9, 9], [0, 2], [9, None], [9, 7]], 2, rng=0)
    >>> result
    <KMeansResult: 5 rows in 2 clusters of 3, 2; inertia 4>
    >>> result.centers
    array([[9., 8.],
           [0., 1.]])
    >>> result.predict([[1, 1]])
    array([1], dtype=int32)
    """
    n_init, max_iter = whole_number("n_init", n_init, 1), whole_number("max_iter", max_iter, 0)
    tol, seed = None if tol is None else real_number("tol", tol, 0), seed_from(rng)
    refine = true_or_false("refine", refine)
    with running(n_threads, progress, "k-means") as call:
        table = as_source(X, metric, call, metrics=CENTER_METRICS, sample_weight=sample_weight)
        k = cluster_count(k, table.n)
        named = isinstance(init, str)
        start = one_of("init", init, core.SEEDINGS) if named else as_centers(init, k, table)
        n_init = n_init if named or refine else 1
        labels, centers, inertia, n_iter, converged = fit_to(
            table, core.kmeans, k, start, n_init, refine, max_iter, tol, seed, call
        )
    if not converged:
        warn(f"k-means had not converged after max_iter={max_iter} updates")
    return KMeansResult(
        labels=labels,
        k=k,
        centers=centers,
        n_iter=n_iter,
        converged=converged,
        seed=seed,
        inertia=inertia,
        **names_of(table),
    )
