"""The choice of k."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cyclust._evaluation.crew import hired
from cyclust._evaluation.measures import as_measures, pick, score
from cyclust._evaluation.methods import as_method, models_of, name_of
from cyclust._evaluation.study import (
    Columns,
    Fit,
    Settings,
    Study,
    as_counts,
    report_trouble,
    require_some,
)
from cyclust._input.options import Progress, Rng, seed_from
from cyclust._input.sources import as_source
from cyclust._input.table import as_table
from cyclust._optional import require


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Selection:
    """The result of `choose_k`.

    Attributes
    ----------
    method : str
    ks : ndarray of int
        The numbers of clusters tried, in ascending order.
    scores : dict
        For each criterion, its score at each k; NaN where it is undefined. That of ``"elbow"`` is
        the percentage of variance explained.
    best : dict
        For each criterion, the k that it picks, or None.
    k : int or None
        The k that most criteria pick. A tie goes to the criterion listed first.
    results : dict
        For each k, the fit.
    failures : dict
        For each k that has no scores, the reason.
    details : dict
        With the gap, ``"gap_error"`` and ``"log_within"`` at each k.
    models : dict
        With several mixture models: ``models[model]["bic"]`` and so on, at each k.
    tree : Tree or None
        The tree that was cut, if the method builds one.
    seed : int
        As ``rng``, it repeats the call.
    """

    method: str
    ks: NDArray[np.intp]
    scores: Columns
    best: dict[str, int | None]
    k: int | None
    results: dict[int, Any]
    failures: dict[int, str]
    details: Columns
    models: dict[str, Columns]
    tree: Any
    seed: int

    @property
    def result(self) -> Any:
        """The fit at the chosen k."""
        if self.k is None:
            raise ValueError("no criterion picked a k; take a fit from `results`")
        return self.results[self.k]

    def to_frame(self) -> Any:
        """A pandas frame with a row for each k and a column for each criterion."""
        pandas = require("pandas")
        return pandas.DataFrame(self.scores | self.details, pandas.Index(self.ks, name="k"))

    def __repr__(self) -> str:
        picks = ", ".join(f"{name} {k}" for name, k in self.best.items())
        model = f" ({self.result.covariance})" if self.models and self.k else ""
        return (
            f"<Selection: {self.method}{model}, k={self.k} of {self.ks[0]}..{self.ks[-1]}; {picks}>"
        )


def choose_k(
    X: Any,
    ks: int | Iterable[int],
    *,
    method: str | Callable[..., Any] = "kmeans",
    criteria: str | Sequence[str] | None = None,
    metric: str | None = None,
    sample_weight: ArrayLike | None = None,
    sample_size: int | None = None,
    n_references: int = Settings.n_references,
    reference: str = Settings.reference,
    n_neighbors: int = Settings.n_neighbors,
    n_repeats: int = Settings.n_repeats,
    noise: float = Settings.noise,
    rng: Rng = None,
    n_threads: int | None = None,
    progress: Progress = False,
    **options: Any,
) -> Selection:
    """Fit a method for each k, and let each criterion pick one.

    The chosen k is the one that most criteria pick. A tie goes to the criterion listed first.

    Parameters
    ----------
    X : array-like, DataFrame, memory map or Dask array
        The rows to cluster. NaN marks a missing cell.
    ks : iterable of int
        The numbers of clusters to try.
    method : str or callable
        ``"kmeans"``, ``"fuzzy_cmeans"``, ``"gaussian_mixture"``, ``"som"`` (k nodes on the
        squarest grid), a linkage or a divisive method (one tree serves all k), or a function
        ``(X, k) -> labels``, which is given an array.
    criteria : str or sequence of str, optional
        By default ``"elbow"``, ``"silhouette"``, ``"calinski_harabasz"`` and ``"davies_bouldin"``,
        as far as the metric allows; for fuzzy c-means also ``"xie_beni"``; for the mixture
        ``"bic"`` alone. ``"gap"``, ``"icl"`` and the measures of `compare` are there on request.
    metric : str, optional
        For the method and the criteria alike. Euclidean by default.
    sample_weight : array-like of shape (n,), optional
        A weight of 2 counts as two copies of the row.
    sample_size : int, optional
        Take the silhouette of only this many random rows, each still against all the rows. For
        Dask arrays and streamed rows it is 2,000 by default.
    n_references : int
        The number of uniform data sets behind the gap.
    reference : {"pca", "box"}
        Whether their box follows the principal axes or the columns.
    n_neighbors, n_repeats, noise
        As in `compare`.
    rng : int or numpy.random.Generator, optional
    n_threads : int, optional
    progress : bool or callable
        Show a progress bar, or call ``progress(done, total)``.
    **options
        Passed to the method. For the mixture, ``covariance`` may be a list of models or ``"all"``:
        each k keeps the model with the lowest BIC, or ICL if that criterion is listed before it.

    Examples
    --------
    >>> X = np.repeat([[0, 0], [9, 0], [0, 9]], 50, 0) + np.random.default_rng(0).random((150, 2))
    >>> selection = choose_k(X, range(1, 8), rng=0)
    >>> selection
    <Selection: kmeans, k=3 of 1..7; elbow 3, silhouette 3, calinski_harabasz 3, davies_bouldin 3>
    >>> selection.result.sizes
    array([50, 50, 50])
    """
    name, chosen = name_of(method), as_method(method, options)
    settings = Settings(sample_size, n_neighbors, n_repeats, noise, n_references, reference)
    with hired(n_threads, progress, "choose_k") as crew:
        # A study takes chunks for a table, with the methods and measures that scale.
        table: Any = (as_source if chosen.scales(metric) else as_table)(
            X, metric, crew.call(), metrics=chosen.metrics, sample_weight=sample_weight
        )
        methods = models_of(chosen)
        study = Study(
            table, methods or {name: chosen}, as_counts(ks, table.n), seed_from(rng), crew, settings
        )
        criteria = as_measures(criteria, chosen.criteria, study, "criteria")
        fits = list(study.fit().values())
        require_some(fits)
        fits, models = _best_models(study, fits, criteria) if methods else (fits, {})
        study = replace(study, methods={fit.method: study.methods[fit.method] for fit in fits})
        columns = score(study, fits, criteria)
    report_trouble(fits)
    return _selection(name, study, fits, criteria, columns, models)


def _best_models(
    study: Study, fits: list[Fit], criteria: Sequence[str]
) -> tuple[list[Fit], dict[str, Columns]]:
    """The best mixture at each k, and the scores of all. One that collapsed is the last resort."""
    names, step = ("bic", "icl", "aic"), len(study.ks)
    tables = {name: column.reshape(-1, step) for name, column in score(study, fits, names).items()}
    leading = tables[next((name for name in criteria if name in names), "bic")]
    errors = np.reshape([fit.error is not None for fit in fits], leading.shape)
    winners = np.lexsort((leading, errors), axis=0)[0]
    models = {
        model: {name: tables[name][i] for name in names} for i, model in enumerate(study.methods)
    }
    return [fits[i * step + j] for j, i in enumerate(winners)], models


def _selection(
    name: str,
    study: Study,
    fits: Sequence[Fit],
    criteria: Sequence[str],
    columns: Columns,
    models: dict[str, Columns],
) -> Selection:
    best = {criterion: pick(criterion, study, columns) for criterion in criteria}
    votes = [k for k in best.values() if k is not None]
    return Selection(
        method=name,
        ks=np.array(study.ks),
        scores={criterion: columns[criterion] for criterion in criteria},
        best=best,
        k=max(votes, key=votes.count, default=None),
        results={fit.k: fit.result for fit in fits if fit.error is None},
        failures={fit.k: fit.failure for fit in fits if fit.failure},
        details={key: column for key, column in columns.items() if key not in criteria},
        models=models,
        tree=fits[0].tree,
        seed=study.seed,
    )
