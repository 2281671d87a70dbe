"""The one table of criteria and measures, and the scoring of fits by them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cyclust._bindings import validity
from cyclust._bindings.agreement import Overlap
from cyclust._bindings.rows import METRICS
from cyclust._evaluation.elbow import elbow
from cyclust._evaluation.gap import first_gap, gaps
from cyclust._evaluation.methods import Method
from cyclust._evaluation.stability import columns_left_out, seed_stability, wadp
from cyclust._evaluation.study import Columns, Fit, Study
from cyclust._input.options import one_of
from cyclust._input.table import CENTER_METRICS, Table
from cyclust._measures.fuzzy import partition_coefficient, partition_entropy, xie_beni
from cyclust._measures.labelled import stacked
from cyclust._measures.scatter import scatter_of
from cyclust._measures.silhouette import mean_silhouettes

HIGHER, LOWER = 1, -1
FUZZY, MIXTURE = ("fuzzy_cmeans",), ("gaussian_mixture",)
ROW_METRICS = tuple(metric for metric in METRICS if metric != "precomputed")

# Scores all the fits at once, by the wanted measures of one family and perhaps by more.
Family = Callable[[Study, Sequence[Fit], Collection[str]], Columns]


@dataclass(frozen=True)
class Measure:
    family: Family
    better: int
    metrics: Collection[str] = tuple(METRICS)
    weighted: bool = False  # it honours sample_weight
    scales: bool = False  # it can take its rows in chunks
    setting: str | None = None  # the argument that it cannot do without
    methods: tuple[str, ...] = ()  # the only ones that have it, if not all do
    least_k: int = 2  # below this it is undefined, or perfect for no merit
    rule: Callable[[Study, Columns], int | None] | None = None  # if not the best score

    def refusal(self, study: Study) -> str | None:
        """Why the measure cannot be taken, if it cannot."""
        metric = study.table.metric
        if metric not in self.metrics:
            return f"takes the metrics {', '.join(map(repr, self.metrics))}; not {metric!r}"
        if study.table.weights is not None and not self.weighted:
            return "takes no sample_weight"
        if not self.scales and not isinstance(study.table, Table):
            return "needs all the rows in memory; pass np.array(X) if they fit, or else a sample"
        if self.setting and getattr(study.settings, self.setting) is None:
            return f"needs the argument {self.setting}"
        if self.family is columns_left_out and study.table.d < 2:
            return "leaves out a column, so X needs at least two"
        if not any(map(self.suits, study.methods.values())):
            return f"needs the method {' or '.join(map(repr, self.methods))}"
        return None

    def suits(self, method: Method) -> bool:
        return not self.methods or method.name in self.methods


def _scatters(study: Study, fits: Sequence[Fit], wanted: Collection[str]) -> Columns:
    found = study.crew.map(
        lambda fit, crew: scatter_of(study.table, fit.labels, crew.call(), wanted),
        fits,
        study.shares(),
    )
    return {
        name: np.array([row["explained_variance" if name == "elbow" else name] for row in found])
        for name in wanted
    }


def _silhouettes(study: Study, fits: Sequence[Fit], _: Collection[str]) -> Columns:
    labellings, size = [fit.labels for fit in fits], study.settings.sample_size
    means = mean_silhouettes(study.table, labellings, size, study.seed, study.crew.call())
    return {"silhouette": means}


def _dunn(study: Study, fits: Sequence[Fit], _: Collection[str]) -> Columns:
    labellings = stacked([fit.labels for fit in fits])
    return {"dunn": validity.dunn(study.table.rows, *labellings, study.crew.call())}


def _connectivity(study: Study, fits: Sequence[Fit], _: Collection[str]) -> Columns:
    labellings, count = stacked([fit.labels for fit in fits]), study.settings.n_neighbors
    sums = validity.connectivity(study.table.rows, *labellings, count, study.crew.call())
    return {"connectivity": sums}


def _against_truth(study: Study, fits: Sequence[Fit], wanted: Collection[str]) -> Columns:
    assert study.settings.truth is not None
    overlaps = [Overlap(study.settings.truth, fit.labels, study.crew.call()) for fit in fits]
    return {name: np.array([getattr(each, name)() for each in overlaps]) for name in wanted}


def _redundancy(study: Study, fits: Sequence[Fit], _: Collection[str]) -> Columns:
    assert study.settings.groups is not None
    overlaps = [Overlap(study.settings.groups, fit.labels, study.crew.call()) for fit in fits]
    observed, expected = np.transpose([each.redundancy() for each in overlaps])
    return {"redundancy": expected - observed}


def _fuzziness(study: Study, fits: Sequence[Fit], wanted: Collection[str]) -> Columns:
    def of(fit: Fit, name: str) -> float:
        study.crew.poll()
        if name == "xie_beni":
            return (
                xie_beni(study.table, fit.result, n_threads=study.crew.n_threads)
                if fit.k > 1
                else np.nan
            )
        index = partition_entropy if name == "partition_entropy" else partition_coefficient
        return index(fit.result, n_threads=study.crew.n_threads)

    return {name: np.array([of(fit, name) for fit in fits]) for name in wanted}


def _likelihoods(_: Study, fits: Sequence[Fit], wanted: Collection[str]) -> Columns:
    return {name: np.array([getattr(fit.result, name) for fit in fits]) for name in wanted}


def _elbow(study: Study, columns: Columns) -> int | None:
    return elbow(study.ks, columns["elbow"], study.table.n)


def _from_means(better: int, scales: bool = True, **more: Any) -> Measure:
    return Measure(_scatters, better, CENTER_METRICS, weighted=True, scales=scales, **more)


_PENALISED = Measure(_likelihoods, LOWER, weighted=True, scales=True, methods=MIXTURE, least_k=1)

MEASURES = {
    "elbow": _from_means(HIGHER, least_k=1, rule=_elbow),
    "explained_variance": _from_means(HIGHER, least_k=1),
    "calinski_harabasz": _from_means(HIGHER),
    "davies_bouldin": _from_means(LOWER),
    "silhouette": Measure(_silhouettes, HIGHER, weighted=True, scales=True),
    "gap": Measure(gaps, HIGHER, CENTER_METRICS, weighted=True, least_k=1, rule=first_gap),
    "homogeneity": _from_means(LOWER, scales=False, least_k=1),
    "separation": _from_means(HIGHER),
    "dunn": Measure(_dunn, HIGHER),
    "connectivity": Measure(_connectivity, LOWER),
    "xie_beni": Measure(_fuzziness, LOWER, methods=FUZZY),
    "partition_coefficient": Measure(_fuzziness, HIGHER, methods=FUZZY),
    "partition_entropy": Measure(_fuzziness, LOWER, methods=FUZZY),
    "bic": _PENALISED,
    "icl": _PENALISED,
    "aic": _PENALISED,
    "adjusted_rand": Measure(_against_truth, HIGHER, setting="truth", least_k=1),
    "normalized_mutual_information": Measure(_against_truth, HIGHER, setting="truth", least_k=1),
    "matched_accuracy": Measure(_against_truth, HIGHER, setting="truth", least_k=1),
    "redundancy": Measure(_redundancy, HIGHER, setting="groups", least_k=1),
    "wadp": Measure(wadp, LOWER, ROW_METRICS),
    "seed_stability": Measure(seed_stability, LOWER),
    "fom": Measure(columns_left_out, LOWER, ROW_METRICS, least_k=1),
    "apn": Measure(columns_left_out, LOWER, ROW_METRICS),
    "ad": Measure(columns_left_out, LOWER, ROW_METRICS, least_k=1),
    "adm": Measure(columns_left_out, LOWER, ROW_METRICS),
}


def as_measures(
    given: Any, defaults: Iterable[str], study: Study, argument: str
) -> tuple[str, ...]:
    """The names given, or else those of the defaults that suit the study."""
    if given is None:
        given = [name for name in defaults if _by_default(MEASURES[name], study)]
    names = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not names:
        raise ValueError(f"{argument} is empty; name at least one, or pass None for the defaults")
    for name in names:
        if refusal := MEASURES[one_of(argument, name, MEASURES)].refusal(study):
            raise ValueError(f"{name!r} in {argument} {refusal}")
    return tuple(dict.fromkeys(names))


def _by_default(measure: Measure, study: Study) -> bool:
    """An argument such as ``truth`` asks for its measures, even if they must then be refused."""
    if measure.setting:
        return getattr(study.settings, measure.setting) is not None
    return not measure.refusal(study)


def score(study: Study, fits: Sequence[Fit], names: Sequence[str]) -> Columns:
    """A column for each measure, and any by-products. What is undefined is NaN."""
    columns: Columns = defaultdict(lambda: np.full(len(fits), np.nan))
    for family in dict.fromkeys(MEASURES[name].family for name in names):
        wanted = [name for name in names if MEASURES[name].family is family]
        suits = MEASURES[wanted[0]].suits
        places = [
            i for i, fit in enumerate(fits) if not fit.failure and suits(study.methods[fit.method])
        ]
        if places:
            for name, values in family(study, [fits[i] for i in places], wanted).items():
                columns[name][places] = values
    for name in names:
        columns[name][[fit.k < MEASURES[name].least_k for fit in fits]] = np.nan
    return dict(columns)


def pick(name: str, study: Study, columns: Columns) -> int | None:
    """The k that one criterion chooses. The least k wins a tie, and NaN never wins."""
    measure = MEASURES[name]
    known = np.flatnonzero(~np.isnan(columns[name]))
    if not known.size:
        return None
    if measure.rule:
        return measure.rule(study, columns)
    return study.ks[int(known[np.argmax(measure.better * columns[name][known])])]
