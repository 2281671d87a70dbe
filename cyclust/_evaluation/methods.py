"""The one table of methods."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from cyclust._bindings.agglomerative import LINKAGES
from cyclust._bindings.rows import METRICS
from cyclust._input.cells import Cells
from cyclust._input.labels import as_labels, count_labels, first_rows
from cyclust._input.options import one_of
from cyclust._input.sources import Source
from cyclust._input.table import CENTER_METRICS, Table
from cyclust._methods.agglomerative import CENTER_LINKAGES, EUCLIDEAN_METRICS, agglomerative
from cyclust._methods.clustering import Clustering
from cyclust._methods.divisive import divisive
from cyclust._methods.fuzzy import fuzzy_cmeans
from cyclust._methods.kmeans import kmeans
from cyclust._methods.mixture import ALIASES, MODELS, gaussian_mixture
from cyclust._methods.som import som

CRITERIA = ("elbow", "silhouette", "calinski_harabasz", "davies_bouldin")


@dataclass(frozen=True)
class Method:
    """``fit(table, k, **options)``, or for a tree ``fit(table, **options)``."""

    fit: Callable[..., Any]
    metrics: Collection[str] = CENTER_METRICS
    criteria: tuple[str, ...] = CRITERIA  # the default ones
    tree: bool = False
    random: bool = True
    foreign: bool = False  # the user's own, which may not be safe on another thread
    chunked: Collection[str] = ()  # the metrics under which it can take its rows in chunks
    name: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)

    def scales(self, metric: str | None) -> bool:
        return (metric or "euclidean") in self.chunked and self.options.get("method") != "online"

    def refusal(self, table: Source) -> str | None:
        """Why the method cannot be fitted to these rows, if it cannot."""
        if table.metric not in self.metrics:
            return f"takes the metrics {', '.join(map(repr, self.metrics))}; not {table.metric!r}"
        if table.weights is not None and (self.tree or self.foreign):
            return "takes no sample_weight"
        return None


def _mixture(table: Table, k: int, **options: Any) -> Clustering:
    """Under cosine and correlation, a mixture of the normalised rows."""
    if table.metric == "euclidean":
        return gaussian_mixture(table, k, **options)
    cells = Cells(table.rows.working(), table.row_names, table.column_names)
    fit = gaussian_mixture(cells, k, sample_weight=table.weights, **options)
    return replace(fit, metric=table.metric)


def _tree(build: Callable[..., Any], metrics: Collection[str]) -> Method:
    return Method(build, metrics, tree=True, random=False)


METHODS = {
    "kmeans": Method(kmeans, chunked=CENTER_METRICS),
    "fuzzy_cmeans": Method(fuzzy_cmeans, criteria=(*CRITERIA, "xie_beni"), chunked=CENTER_METRICS),
    "gaussian_mixture": Method(_mixture, criteria=("bic",), chunked=("euclidean",)),
    "som": Method(som, chunked=CENTER_METRICS),  # k nodes on the squarest grid
    **{
        name: _tree(
            partial(agglomerative, linkage=name),
            EUCLIDEAN_METRICS if name in CENTER_LINKAGES else METRICS,
        )
        for name in LINKAGES
    },
    "diana": _tree(partial(divisive, method="diana"), METRICS),
    "maxcut": _tree(partial(divisive, method="maxcut"), METRICS),
    "bisecting": _tree(partial(divisive, method="bisecting"), CENTER_METRICS),
}


def as_method(method: Any, options: Mapping[str, Any], argument: str = "method") -> Method:
    """A name from the table or a callable ``(X, k) -> labels``, with the options of its fits."""
    if callable(method):
        fit = partial(_call_foreign, partial(method, **options))
        return Method(fit, METRICS, foreign=True)
    return replace(METHODS[one_of(argument, method, METHODS)], name=method, options=options)


def models_of(method: Method) -> dict[str, Method]:
    """A method for each model, if this is the mixture and its ``covariance`` names several."""
    given = method.options.get("covariance", "auto") if method.name == "gaussian_mixture" else ""
    if isinstance(given, str) and given != "all":
        return {}
    names = MODELS if isinstance(given, str) else list(given) if isinstance(given, Iterable) else []
    if not names:
        raise ValueError(f'covariance must be a model, a list of models or "all"; not {given!r}')
    return {
        one_of("covariance", name, ("auto", *ALIASES, *MODELS)): replace(
            method, options={**method.options, "covariance": name}
        )
        for name in names
    }


def name_of(method: Any) -> str:
    while isinstance(method, partial):
        method = method.func
    return method if isinstance(method, str) else getattr(method, "__name__", type(method).__name__)


def _call_foreign(function: Callable[..., Any], table: Table, k: int, **_: Any) -> Clustering:
    values = table.values.view()
    values.flags.writeable = False
    answer = function(values, k)
    labels = as_labels(answer, table.n, table.row_names, "what the method returns")
    if isinstance(answer, Clustering):
        return replace(answer, row_names=table.row_names)
    firsts, sizes = first_rows(labels.codes, labels.k), count_labels(labels.codes, labels.k)
    places = np.lexsort((firsts, -sizes)).argsort().astype(np.int32)
    return Clustering(labels=places[labels.codes], k=labels.k, row_names=table.row_names)
