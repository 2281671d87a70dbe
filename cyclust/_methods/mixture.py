"""Gaussian mixtures."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cyclust._bindings import mixture as core
from cyclust._bindings.calls import CoreError, require_memory
from cyclust._input.chunks import Doubles
from cyclust._input.labels import as_lazy_labels, count_labels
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
from cyclust._input.sources import Source, as_source
from cyclust._input.table import Table, as_centers
from cyclust._methods.chunked import fit_to, stand_in
from cyclust._methods.clustering import Clustering, names_of
from cyclust._methods.soft import SoftPartition
from cyclust._methods.tasks import LABELS, LOG_DENSITIES, MEMBERSHIPS, Fields, verdict
from cyclust._warnings import warn

MODELS = core.MODELS
ALIASES = {"full": "VVV", "diag": "VVI", "tied": "EEE", "spherical": "VII"}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MixtureResult(SoftPartition):
    """The result of `gaussian_mixture`.

    Attributes
    ----------
    labels, k, sizes, row_names, centers, column_names, memberships, n_iter, converged, seed
        As for every soft partition.
    covariance : str
        The model, by the name given or by the one that ``"auto"`` chose.
    model : str
        The same in mclust's letters.
    weights : ndarray of shape (k,)
        The components' shares, which sum to 1.
    covariances : ndarray of shape (k, d, d) or (k, d)
        The variances alone if the model has no orientation: its last letter is I.
    log_likelihood : float
        The weighted total over the rows.
    objective : float
        The same plus the log of the prior, up to a constant. Plain EM never lowers it.
    n_parameters : int
    bic, aic, icl : float
        Lower is better.
    collapsed : bool
        A component has too few rows for its model, or all its rows are the same. The likelihood
        is then bounded by the prior alone, and must not be ranked against others.
    rank : int
        The dimension of the flat in which the rows lie, and on which the density is.
    empty_directions : ndarray of shape (m, d)
        Orthonormal combinations of columns that are the same in every row. Constant columns are
        not listed: their variances are zero.
    regularization, prior_variances, row_weight
        The prior's strength in rows, its variances, and the weight that counts as one row.
    scale, scaled_covariances
        A power of two, and the covariances of the rows times it, as ``prior_variances`` are. It is
        1 unless the squares of the cells might leave the range of float64.
    """

    covariance: str
    model: str
    weights: Doubles
    log_likelihood: float
    objective: float
    n_parameters: int
    bic: float
    aic: float
    icl: float
    collapsed: bool
    rank: int
    empty_directions: Doubles
    regularization: float
    prior_variances: Doubles
    row_weight: float
    scale: float
    scaled_covariances: Doubles

    @property
    def covariances(self) -> Doubles:
        if self.scale == 1:
            return self.scaled_covariances
        with np.errstate(over="ignore", under="ignore"):
            return self.scaled_covariances / self.scale / self.scale

    def predict(self, X: Any, *, n_threads: int | None = None) -> NDArray[np.int32]:
        """The likeliest component for each row; the lowest, where several are as likely."""
        return self._each_row(X, verdict(vars(self), LABELS), n_threads, np.int32)

    def predict_memberships(self, X: Any, *, n_threads: int | None = None) -> Doubles:
        """The probability of each component for each row, as an array of shape (n, k)."""
        return self._each_row(X, verdict(vars(self), MEMBERSHIPS), n_threads, np.float64, self.k)

    def log_density(self, X: Any, *, n_threads: int | None = None) -> Doubles:
        """The logarithm of the mixture's density at each row's observed cells."""
        return self._each_row(X, verdict(vars(self), LOG_DENSITIES), n_threads, np.float64)

    def sample(self, n: int = 1, *, rng: Rng = None, return_labels: bool = False) -> Any:
        """Draw an array of n rows, and with ``return_labels`` also the component of each."""
        n, d = whole_number("n", n, 0), self.centers.shape[1]
        require_memory(16.0 * n * (d + 1))
        generator = np.random.default_rng(seed_from(rng))
        labels = generator.choice(self.k, n, p=self.weights).astype(np.int32)
        rows = generator.standard_normal((n, d))
        members = np.split(labels.argsort(kind="stable"), count_labels(labels, self.k).cumsum())
        with np.errstate(over="ignore"):
            for c, chosen in enumerate(members):
                if len(chosen):
                    rows[chosen] = self.centers[c] + self._color(rows[chosen], c) / self.scale
        return (rows, labels) if return_labels else rows

    def _color(self, noise: Doubles, c: int) -> Doubles:
        """Give standard normal rows the covariance of component c, within the rows' flat."""
        covariance, empty = self.scaled_covariances[c], self.empty_directions
        spreads = np.sqrt(covariance if covariance.ndim == 1 else covariance.diagonal())
        if covariance.ndim == 2:
            divisors = np.where(spreads > 0, spreads, 1)
            values, vectors = np.linalg.eigh(covariance / divisors / divisors[:, None])
            noise = noise * np.sqrt(values.clip(0)) @ vectors.T
        if len(empty):
            forbidden = np.linalg.qr((empty * spreads).T)[0]
            noise = noise - noise @ forbidden @ forbidden.T
        return np.asarray(noise * spreads)

    def _facts(self) -> list[str]:
        facts = [f"{self.covariance} covariance", f"BIC {self.bic:.6g}"]
        return facts + ["collapsed"] * self.collapsed + super()._facts()


def gaussian_mixture(
    X: Any,
    k: int,
    *,
    covariance: str = "auto",
    init: str | ArrayLike | Clustering = "auto",
    n_init: int = 6,
    regularization: float | None = None,
    max_iter: int = 1000,
    tol: float = 1e-6,
    sample_weight: ArrayLike | None = None,
    rng: Rng = None,
    n_threads: int | None = None,
    progress: Progress = False,
) -> MixtureResult:
    """Fit a mixture of k Gaussians by expectation-maximisation.

    Parameters
    ----------
    X : array-like, DataFrame, memory map or Dask array
        The rows to cluster. NaN marks a missing cell.
    k : int
        The number of components.
    covariance : str
        ``"full"``, ``"diag"``, ``"tied"``, ``"spherical"``, or one of mclust's 14 models by its
        letters, such as ``"VEV"``. ``"auto"`` is full where the rows suffice, else diagonal, else
        spherical.
    init : {"auto", "k-means", "k-means++", "random"}, array of shape (k, d) or (n,), or Clustering
        Starts of several kinds, or all of one: k-means, or the rows nearest to k-means++ seeds or
        to random rows. Otherwise the centres themselves, or a label for each row.
    n_init : int
        The number of starts. Each has a short run, and the best goes on. A given one is used once.
    regularization : float, optional
        The strength of the prior: each component counts this many more rows, with the variances
        that the clusters of the first start have. By default it rises from 0.0001, where rows are
        plentiful, to 1, where a component has no more rows than columns. 0 is textbook EM.
    max_iter : int
        The most updates after the start.
    tol : float
        Stop when an update gains at most this much log likelihood a row.
    sample_weight : array-like of shape (n,), optional
        A weight of 2 counts as two copies of the row.
    rng : int or numpy.random.Generator, optional
    n_threads : int, optional
    progress : bool or callable
        Show a progress bar, or call ``progress(done, total)``.

    Raises
    ------
    ValueError
        If X has fewer than k distinct rows or only one, or if every start ends in a singular
        covariance, as it may with no regularization.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(600, 2)) * [30, 1]
    >>> X[400:, 1] += 8
    >>> result = gaussian_mixture(X, 2, rng=0)
    >>> result.covariance, result.sizes
    ('full', array([400, 200]))
    >>> result.predict_memberships([[50, 7], [50, np.nan]]).round(1)
    array([[0. , 1. ],
           [0.7, 0.3]])
    """
    one_of("covariance", covariance, ("auto", *ALIASES, *MODELS))
    model = None if covariance == "auto" else ALIASES.get(covariance, covariance)
    n_init = whole_number("n_init", n_init, 1, 2**20)
    max_iter = whole_number("max_iter", max_iter, 0)
    tol, seed = real_number("tol", tol, 0), seed_from(rng)
    if regularization is not None:
        regularization = real_number("regularization", regularization, 0, 1e100)
    with running(n_threads, progress, "Gaussian mixture") as call:
        table = as_source(X, None, call, metrics=("euclidean",), sample_weight=sample_weight)
        k = cluster_count(k, table.n)
        start = _as_start(init, k, table)
        try:
            fit = fit_to(
                table,
                core.gaussian_mixture,
                k,
                model,
                start,
                n_init,
                regularization,
                max_iter,
                tol,
                seed,
                call,
            )
        except CoreError:
            raise ValueError(_why_no_fit(stand_in(table, seed, call), covariance)) from None
    if model is None:
        covariance = next(name for name, letters in ALIASES.items() if letters == fit["model"])
    _warn_about(fit, covariance)
    return MixtureResult(k=k, covariance=covariance, seed=seed, **names_of(table), **fit)


def _as_start(init: Any, k: int, table: Source) -> str | Doubles | NDArray[np.int32]:
    if isinstance(init, str):
        return one_of("init", init, core.STARTS)
    if not isinstance(init, Clustering) and np.ndim(init) == 2:
        return as_centers(init, k, table)
    labels = as_lazy_labels(init, table.n, table.row_names, "init")
    if labels.k != k:
        raise ValueError(f"init has {labels.k} distinct labels, but k is {k}")
    return labels.codes


def _why_no_fit(table: Table, covariance: str) -> str:
    rows = table.values if table.weights is None else table.values[table.weights > 0]
    if not (np.fmax.reduce(rows) > np.fmin.reduce(rows)).any():
        return "every row of X is the same, so it has no density"
    return (
        f"a component's covariance is singular under covariance={covariance!r}; "
        "raise regularization, lower k or choose a simpler model"
    )


def _warn_about(fit: Fields, covariance: str) -> None:
    if fit["collapsed"]:
        warn(
            f"a component has collapsed: it has too few rows for covariance={covariance!r}, "
            "or all its rows are the same; lower k or choose a simpler model"
        )
    if not fit["converged"]:
        warn(f"the mixture had not converged after max_iter={fit['n_iter']} updates")
