"""The comparison of methods."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement, product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cyclust._bindings.agreement import Overlap
from cyclust._evaluation.crew import hired
from cyclust._evaluation.measures import MEASURES, as_measures, score
from cyclust._evaluation.methods import Method, as_method, name_of
from cyclust._evaluation.study import (
    Columns,
    Fit,
    Settings,
    Study,
    as_counts,
    report_trouble,
    require_some,
)
from cyclust._input.labels import as_labels
from cyclust._input.options import Progress, Rng, one_of, seed_from
from cyclust._input.table import Table, as_table
from cyclust._measures.groups import as_groups
from cyclust._optional import require

DEFAULT_METHODS = ("kmeans", "fuzzy_cmeans", "som", "gaussian_mixture", "average", "diana")
DEFAULT_MEASURES = (
    *("homogeneity", "separation", "silhouette", "davies_bouldin", "calinski_harabasz"),
    *("adjusted_rand", "normalized_mutual_information", "matched_accuracy", "redundancy"),
)

Named = str | Callable[..., Any]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison:
    """The result of `compare`. Its tables have a row for each method and a column for each k.

    Attributes
    ----------
    methods : tuple of str
    ks : ndarray of int
    metric : str
    scores : dict
        For each measure, a table; NaN where it is undefined or the fit failed.
    higher_is_better : dict
        For each measure, its direction.
    mean_rank : ndarray
        The table of each fit's rank among all the fits, from 1, averaged over the measures. Equal
        scores share their ranks, and NaN comes last.
    method_ranks : dict
        For each method, best first, its rank among the methods at the same k, averaged over the
        measures and the ks.
    agreement : dict
        For each k, the adjusted Rand index between each two methods.
    seconds : ndarray
        The table of the time that each fit took. A tree's whole time stands at each k.
    results : dict
        For each ``(method, k)``, the fit, with its ``n_iter`` and ``converged`` if it iterates.
    trees : dict
        For each hierarchical method, its Tree.
    failures : dict
        For each ``(method, k)`` that has no scores, the reason.
    seed : int
        As ``rng``, it repeats the call.
    """

    methods: tuple[str, ...]
    ks: NDArray[np.intp]
    metric: str
    scores: Columns
    higher_is_better: dict[str, bool]
    mean_rank: NDArray[np.float64]
    method_ranks: dict[str, float]
    agreement: dict[int, NDArray[np.float64]]
    seconds: NDArray[np.float64]
    results: dict[tuple[str, int], Any]
    trees: dict[str, Any]
    failures: dict[tuple[str, int], str]
    seed: int

    @property
    def ranking(self) -> tuple[tuple[str, int], ...]:
        """Each ``(method, k)`` that has scores, in order of `mean_rank`."""
        pairs = self._pairs()
        order = self.mean_rank.ravel().argsort(kind="stable")
        return tuple(pairs[i] for i in order if pairs[i] not in self.failures)

    @property
    def best(self) -> dict[str, tuple[str, int] | None]:
        """For each measure, the ``(method, k)`` with the best score, or None if none has one."""
        pairs = self._pairs()
        return {
            name: None
            if np.isnan(table).all()
            else pairs[_ranks(table.ravel(), self.higher_is_better[name]).argmin()]
            for name, table in self.scores.items()
        }

    def to_frame(self) -> Any:
        """A pandas frame by method and k: the measures, the mean rank, and how each fit went."""
        pandas, pairs = require("pandas"), self._pairs()
        tables = self.scores | {"mean_rank": self.mean_rank, "seconds": self.seconds}
        columns = {name: table.ravel() for name, table in tables.items()}
        for fact, dtype in ("n_iter", "Int64"), ("converged", "boolean"):
            facts = [getattr(self.results.get(pair), fact, None) for pair in pairs]
            columns[fact] = pandas.array(facts, dtype)
        columns["failure"] = pandas.array([self.failures.get(pair) for pair in pairs], "string")
        return pandas.DataFrame(
            columns, pandas.MultiIndex.from_tuples(pairs, names=["method", "k"])
        )

    def agreement_frame(self, k: int | None = None) -> Any:
        """`agreement` at one k, or its mean over the ks, as a pandas frame."""
        if k is not None and k not in self.agreement:
            raise ValueError(f"k must be one of {list(self.agreement)}, not {k!r}")
        chosen = np.ma.masked_invalid([a for at, a in self.agreement.items() if k in (None, at)])
        names = list(self.methods)
        return require("pandas").DataFrame(chosen.mean(0).filled(np.nan), names, names)

    def _pairs(self) -> list[tuple[str, int]]:
        return list(product(self.methods, self.ks.tolist()))

    def __repr__(self) -> str:
        facts = [f"{', '.join(self.methods)} at k={self.ks[0]}..{self.ks[-1]}"]
        facts += [f"best {method} at k={k}" for method, k in self.ranking[:1]]
        facts += [f"{len(self.failures)} failed"] * bool(self.failures)
        return f"<Comparison: {'; '.join(facts)}>"


def compare(
    X: Any,
    ks: int | Iterable[int],
    *,
    methods: Named | Sequence[Named] | Mapping[str, Named] | None = None,
    measures: str | Sequence[str] | None = None,
    metric: str | None = None,
    truth: Any = None,
    groups: Any = None,
    options: Mapping[str, Mapping[str, Any]] | None = None,
    sample_weight: ArrayLike | None = None,
    sample_size: int | None = None,
    n_neighbors: int = Settings.n_neighbors,
    n_repeats: int = Settings.n_repeats,
    noise: float = Settings.noise,
    n_references: int = Settings.n_references,
    reference: str = Settings.reference,
    rng: Rng = None,
    n_threads: int | None = None,
    progress: Progress = False,
) -> Comparison:
    """Fit several methods for each k, and score them all in one metric.

    A fit that fails is recorded with its reason, and the rest go on.

    Parameters
    ----------
    X : array-like or DataFrame
        The rows to cluster. NaN marks a missing cell.
    ks : int or iterable of int
    methods : sequence or mapping, optional
        Names or functions, as in `choose_k`; a mapping gives them names of your own. By default
        k-means, fuzzy c-means, SOM, the mixture, average linkage and DIANA, as far as they take
        the metric and weights.
    measures : sequence of str, optional
        By default homogeneity, separation, silhouette, Davies-Bouldin and Calinski-Harabasz, as
        far as the metric allows, and those that ``truth`` and ``groups`` make possible. On
        request: the other names in `metrics`, ``"bic"``, ``"icl"``, and those that fit again,
        ``"gap"``, ``"wadp"``, ``"seed_stability"``, ``"fom"``, ``"apn"``, ``"ad"`` and ``"adm"``.
    metric : str, optional
        For the methods and the measures alike. Euclidean by default.
    truth : sequence, optional
        The known class of each row.
    groups : sequence or mapping, optional
        The rows that measure the same gene, as in `metrics.redundancy`.
    options : mapping, optional
        For some of the methods, their options: ``{"kmeans": {"refine": False}}``.
    sample_weight, sample_size, n_references, reference
        As in `choose_k`.
    n_neighbors : int
        For the connectivity.
    n_repeats : int
        The refits behind ``"wadp"`` and ``"seed_stability"``.
    noise : float
        The standard deviation of WADP's noise, as a share of the columns' typical one.
    rng : int or numpy.random.Generator, optional
    n_threads : int, optional
    progress : bool or callable
        Show a progress bar, or call ``progress(done, total)``.

    Examples
    --------
    >>> X = np.repeat([[0, 0], [9, 0], [0, 9]], 50, 0) + np.random.default_rng(0).random((150, 2))
    >>> comparison = compare(X, [2, 3, 4], methods=["kmeans"], rng=0)
    >>> comparison.ranking[0]
    ('kmeans', 3)
    >>> comparison.scores["silhouette"].round(2)
    array([[0.68, 0.94, 0.77]])
    """
    with hired(n_threads, progress, "compare") as crew:
        table = as_table(X, metric, crew.call(), sample_weight=sample_weight)
        settings = Settings(
            *(sample_size, n_neighbors, n_repeats, noise, n_references, reference),
            truth=None if truth is None else as_labels(truth, table.n, table.row_names, "truth"),
            groups=None if groups is None else as_groups(groups, table.n, table.row_names),
        )
        chosen = _as_methods(methods, options or {}, table)
        study = Study(table, chosen, as_counts(ks, table.n), seed_from(rng), crew, settings)
        measures = as_measures(measures, DEFAULT_MEASURES, study, "measures")
        fits = list(study.fit().values())
        require_some(fits)
        columns = score(study, fits, measures)
        comparison = _comparison(study, fits, {name: columns[name] for name in measures})
    report_trouble(fits)
    return comparison


def _as_methods(
    given: Any, options: Mapping[str, Mapping[str, Any]], table: Table
) -> dict[str, Method]:
    if given is None:
        given = [name for name in DEFAULT_METHODS if not as_method(name, {}).refusal(table)]
    if not isinstance(given, Mapping):
        listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        given = {}
        for method in listed:
            name, copies = name_of(method), 1
            while given.setdefault(name, method) != method:
                copies += 1
                name = f"{name_of(method)} {copies}"
    if not given:
        raise ValueError("there is no method to compare; name some in methods")
    for name in options:
        one_of("each key of options", name, given)
    return {
        name: as_method(method, options.get(name, {}), "each of methods")
        for name, method in given.items()
    }


def _comparison(study: Study, fits: Sequence[Fit], columns: Columns) -> Comparison:
    shape = len(study.methods), len(study.ks)
    scores = {name: column.reshape(shape) for name, column in columns.items()}
    higher = {name: MEASURES[name].better > 0 for name in scores}
    overall = np.mean([_ranks(columns[name], higher[name]) for name in scores], 0)
    by_k = np.mean([_ranks(at_k, higher[name]) for name in scores for at_k in scores[name].T], 0)
    names = tuple(study.methods)
    return Comparison(
        methods=names,
        ks=np.array(study.ks),
        metric=study.table.metric,
        scores=scores,
        higher_is_better=higher,
        mean_rank=overall.reshape(shape),
        method_ranks={names[i]: float(by_k[i]) for i in by_k.argsort(kind="stable")},
        agreement={k: _agreement(study, fits[j :: shape[1]]) for j, k in enumerate(study.ks)},
        seconds=np.reshape([fit.seconds for fit in fits], shape),
        results={(fit.method, fit.k): fit.result for fit in fits if fit.error is None},
        trees={fit.method: fit.tree for fit in fits if fit.tree is not None},
        failures={(fit.method, fit.k): fit.failure for fit in fits if fit.failure},
        seed=study.seed,
    )


def _ranks(scores: NDArray[np.float64], higher_is_better: bool) -> NDArray[np.float64]:
    """From 1 for the best. Equal scores share the mean of their ranks, and NaN comes last."""
    keys = -scores if higher_is_better else scores
    ordered = np.sort(keys)
    return (ordered.searchsorted(keys, "left") + ordered.searchsorted(keys, "right") + 1) / 2


def _agreement(study: Study, fits: Sequence[Fit]) -> NDArray[np.float64]:
    indices, call = np.full((len(fits), len(fits)), np.nan), study.crew.call()
    made = [i for i, fit in enumerate(fits) if fit.error is None]
    for i, j in combinations_with_replacement(made, 2):
        indices[i, j] = indices[j, i] = Overlap(
            fits[i].labels, fits[j].labels, call
        ).adjusted_rand()
    return indices
