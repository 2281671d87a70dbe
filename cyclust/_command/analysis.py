"""The clustering that the command runs, and its summary."""

from argparse import Namespace
from dataclasses import dataclass
from typing import Any

from cyclust._evaluation import Comparison, Selection, choose_k, compare
from cyclust._evaluation.comparison import DEFAULT_METHODS
from cyclust._evaluation.methods import METHODS
from cyclust._methods.clustering import Clustering

MOST_DEFAULT_K = 10
# Exact EM costs about d^2 for each incomplete row, several times what a complete row does.
COSTLY_EM = 5e6


@dataclass(frozen=True)
class Analysis:
    rows: Any
    selection: Selection
    result: Clustering
    comparison: Comparison | None
    shortcuts: list[str]


def analyse(rows: Any, options: Namespace, progress: bool) -> Analysis:
    if len(rows) < 3:
        raise ValueError(f"clustering needs at least 3 rows, and {len(rows)} are left")
    ks = options.k or range(2, min(MOST_DEFAULT_K, len(rows) - 1) + 1)
    methods = options.method or [m for m in DEFAULT_METHODS if options.metric in METHODS[m].metrics]
    common = {
        "metric": options.metric,
        "rng": options.seed,
        "n_threads": options.threads,
        "progress": progress,
    }
    selection = choose_k(rows, ks, method=methods[0], **common)
    # With k=1 alone no criterion is defined, and there is nothing to choose.
    result = selection.results[ks[0]] if len(ks) == 1 else selection.result
    if len(methods) == 1:
        return Analysis(rows, selection, result, None, [])
    shortcuts, own = [], {}
    incomplete = rows.isna().any(axis=1).sum()
    if "gaussian_mixture" in methods[1:] and incomplete * rows.shape[1] ** 2 > COSTLY_EM:
        own["gaussian_mixture"] = {"n_init": 1, "tol": 1e-4}
        shortcuts += ["With so many cells missing, the mixture had one start and tol=1e-4."]
    comparison = compare(rows, ks, methods=methods, options=own, **common)
    return Analysis(rows, selection, result, comparison, shortcuts)


def summary(analysis: Analysis) -> str:
    selection, comparison, result = analysis.selection, analysis.comparison, analysis.result
    picks = ", ".join(f"{name} {k or 'none'}" for name, k in selection.best.items())
    key = " (elbow: % of variance explained)" * ("elbow" in selection.best)
    lines = [
        f"Criteria for {selection.method}{key}",
        _text(selection.to_frame().reset_index()),
        f"Picks: {picks}",
        f"Chosen k: {result.k}",
        f"Cluster sizes: {', '.join(map(str, result.sizes))}",
    ]
    if comparison:
        table = comparison.to_frame().xs(result.k, level="k")[list(comparison.scores)]
        table["rank"] = table.index.map(comparison.method_ranks)
        lines += ["", f"Methods at k={result.k} (rank: the mean over all measures and k)"]
        lines += [_text(table.reset_index()), *analysis.shortcuts]
        reasons = {method: reason for (method, _), reason in comparison.failures.items()}
        for method, reason in reasons.items():
            ks = ", ".join(str(k) for failed, k in comparison.failures if failed == method)
            lines += [f"{method} has no scores at k={ks}: {reason}"]
    return "\n".join(lines)


def _text(frame: Any) -> str:
    return str(frame.to_string(index=False, float_format="{:.3f}".format, na_rep="-"))
