"""Fuzzy c-means."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cyclust._bindings import fuzzy as core
from cyclust._input.options import (
    Progress,
    Rng,
    cluster_count,
    one_of,
    real_number,
    running,
    seed_from,
    whole_number,
)
from cyclust._input.sources import as_source
from cyclust._input.table import CENTER_METRICS, as_centers
from cyclust._methods.chunked import fit_to
from cyclust._methods.clustering import names_of
from cyclust._methods.soft import SoftPartition
from cyclust._methods.tasks import Fields, shares
from cyclust._warnings import warn


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FuzzyResult(SoftPartition):
    """The result of `fuzzy_cmeans`.

    Attributes
    ----------
    labels, k, sizes, row_names, centers, column_names, metric, n_iter, converged, seed
        As for every partition.
    memberships : ndarray of shape (n, k)
        Float32 if the rows were, except under Spearman.
    m : float
        The fuzzifier that was used.
    objective : float
        The weighted sum of ``memberships ** m`` times squared distances, over the observed cells.
    collapsed : bool
        Centres have met, or one is nearest to no row: there are fewer than k real clusters.
    """

    m: float
    objective: float
    collapsed: bool

    def predict_memberships(
        self, X: Any, *, n_threads: int | None = None
    ) -> NDArray[np.floating[Any]]:
        """Each row's membership in each cluster."""
        return self._each_row(X, shares(self.centers, self.m), n_threads, None, self.k)

    def cores(self, threshold: float = 0.5) -> NDArray[np.int32]:
        """The labels, with -1 for rows whose largest membership is below ``threshold``."""
        threshold = real_number("threshold", threshold, 0, 1)
        return np.where(self.memberships.max(1) >= threshold, self.labels, np.int32(-1))

    def _facts(self) -> list[str]:
        facts = [f"m {self.m:.4g}", f"objective {self.objective:.6g}", *super()._facts()]
        return facts + ["collapsed"] * self.collapsed


def fuzzy_cmeans(
    X: Any,
    k: int,
    *,
    m: float | Literal["auto"] = "auto",
    metric: str | None = None,
    init: str | ArrayLike = "k-means",
    n_init: int = 1,
    max_iter: int = 5000,
    tol: float = 1e-10,
    sample_weight: ArrayLike | None = None,
    rng: Rng = None,
    n_threads: int | None = None,
    progress: Progress = False,
) -> FuzzyResult:
    """Share each row among k clusters, minimising the sum of ``u ** m`` times squared distances.

    Parameters
    ----------
    X : array-like, DataFrame, memory map or Dask array
        The rows to cluster. NaN marks a missing cell.
    k : int
        The number of clusters.
    m : float or "auto"
        The fuzzifier, above 1. Near 1 the memberships ``u`` are nearly 0 or 1. ``"auto"`` is the
        estimate of Schwämmle and Jensen (2010), capped at 2, and lowered while centres meet.
    metric : {"euclidean", "cosine", "correlation", "spearman"}, optional
        Euclidean by default.
    init : {"k-means", "k-means++", "random"} or array of shape (k, d)
        The centres of `kmeans`, greedy k-means++, random memberships, or the centres themselves.
    n_init : int
        The number of starts, of which the best is kept.
    max_iter : int
        The most updates of the centres.
    tol : float
        Stop when moving the centres lowers the objective by at most this share of it.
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

    Warns
    -----
    ClusteringWarning
        If the centres collapse at a given m. It names an m to try.

    Examples
    --------
    >>> result = fuzzy_cmeans([[0], [1], [2], [5], [9], [10]], 2, rng=0)
    >>> result
    <FuzzyResult: 6 rows in 2 clusters of 4, 2; m 2; objective 10.561>
    >>> result.memberships[:, 0].round(2)
    array([0.98, 1.  , 0.99, 0.56, 0.  , 0.01])
    >>> result.cores(0.9)
    array([ 0,  0,  0, -1,  1,  1], dtype=int32)
    """
    n_init, max_iter = whole_number("n_init", n_init, 1), whole_number("max_iter", max_iter, 0)
    fuzzifier, tol, seed = _as_fuzzifier(m), real_number("tol", tol, 0), seed_from(rng)
    with running(n_threads, progress, "fuzzy c-means") as call:
        table = as_source(X, metric, call, metrics=CENTER_METRICS, sample_weight=sample_weight)
        k = cluster_count(k, table.n)
        named = isinstance(init, str)
        start = one_of("init", init, core.STARTS) if named else as_centers(init, k, table)
        n_init = n_init if named else 1
        fit = fit_to(
            table, core.fuzzy_cmeans, k, fuzzifier, start, n_init, max_iter, tol, seed, call
        )
    _warn_about(fit, fit.pop("advised_m"))
    return FuzzyResult(k=k, seed=seed, **names_of(table), **fit)


def _as_fuzzifier(m: Any) -> float:
    """The core's form of ``m``, in which 0 is automatic."""
    if isinstance(m, str):
        if m != "auto":
            raise ValueError(f'm must be a number above 1 or "auto", not {m!r}')
        return 0.0
    if not real_number("m", m, -math.inf) > 1:
        raise ValueError(f"m must be above 1, not {m}; the limit at 1 is kmeans")
    return float(m)


def _warn_about(fit: Fields, advised_m: float) -> None:
    if fit["collapsed"]:
        digits = 2 - math.floor(math.log10(max(advised_m - 1, 1e-12)))
        advice = (
            f'm={round(advised_m, digits)} or m="auto"' if advised_m < fit["m"] else "a lower k"
        )
        warn(f"fuzzy c-means collapsed at m={fit['m']:.6g}: centres have met. Try {advice}")
    if not fit["converged"]:
        warn(f"fuzzy c-means had not converged after max_iter={fit['n_iter']} updates")
