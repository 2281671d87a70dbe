"""Scores against k."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from cyclust._evaluation import Comparison, Consensus, Selection
from cyclust._evaluation.measures import HIGHER, MEASURES
from cyclust._input.options import one_of
from cyclust.plot import _canvas as canvas
from cyclust.plot._colors import cluster_colors

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import FigureBase

_TITLES = {
    "elbow": "Variance explained (%)",
    "explained_variance": "Variance explained (%)",
    "calinski_harabasz": "Calinski–Harabasz",
    "davies_bouldin": "Davies–Bouldin",
    "xie_beni": "Xie–Beni",
}
_ACRONYMS = ("bic", "icl", "aic", "wadp", "fom", "apn", "ad", "adm", "nmi", "pac")
_MARKERS = "osD^vPX<>"


def criteria(selection: Selection, *, figure: FigureBase | None = None) -> FigureBase:
    """Draw each criterion against k. A ring marks its own pick, and a grey band the chosen k.

    The gap has its standard errors, and BIC and ICL a line for each model that was tried.

    Parameters
    ----------
    selection : Selection
    figure : Figure or SubFigure, optional

    Examples
    --------
    >>> import cyclust
    >>> X = np.repeat([[0, 0], [9, 0], [0, 9]], 20, 0) + np.random.default_rng(0).random((60, 2))
    >>> figure = criteria(cyclust.choose_k(X, range(2, 7), criteria="silhouette"))
    >>> figure.axes[0].get_title("left"), figure.axes[0].get_title("right")
    ('Silhouette ↑', 'k = 3')
    """
    canvas.require_result("selection", selection, Selection, "choose_k")
    models, ks = selection.models, selection.ks
    size = (3.6, 3.0) if models else (2.9, 2.2)
    figure, axes = canvas.panels(figure, len(selection.scores), size, 0.8 * bool(models))
    blue, *_, red = cluster_colors(6)
    handles = []
    for ax, (name, scores) in zip(axes, selection.scores.items(), strict=True):
        if selection.k is not None:
            ax.axvline(selection.k, color=canvas.FAINT, lw=6, alpha=0.6, zorder=0)
        if models and all(name in columns for columns in models.values()):
            handles = _draw_lines(ax, [(ks, columns[name]) for columns in models.values()])
        else:
            _draw_lines(ax, [(ks, scores)])
        if name == "gap":
            ax.errorbar(ks, scores, selection.details["gap_error"], fmt="none", c=blue, lw=0.8)
        best = selection.best[name]
        if best is not None:
            ax.plot(best, scores[ks == best][0], "o", ms=10, mfc="none", mec=red, mew=1.3)
        _label(ax, name, ks, None if name == "elbow" else MEASURES[name].better == HIGHER)
        ax.set_title(f"k = {best}" if best else "no pick", loc="right", size=canvas.FONT, pad=4)
    if handles:
        canvas.legend(figure, handles, models, loc="outside right upper", title="model")
    return figure


def _draw_lines(ax: Axes, curves: list[tuple[Any, Any]], size: float = 3.2) -> list[Any]:
    """Several curves have open markers, so that one does not hide another that it equals."""
    style: dict[str, Any] = {"lw": 1.1, "ms": size, "mew": 0.8}
    if len(curves) > 1:
        style |= {"ms": size + 1, "mfc": "none"}
    return [
        ax.plot(*curve, color=color, marker=_MARKERS[i % len(_MARKERS)], **style)[0]
        for i, (curve, color) in enumerate(zip(curves, cluster_colors(len(curves)), strict=True))
    ]


def _label(ax: Axes, measure: str, ks: Any, higher_is_better: bool | None) -> None:
    """The arrow points to the better scores."""
    usual = measure.upper() if measure in _ACRONYMS else measure.replace("_", " ").capitalize()
    text = _TITLES.get(measure, usual.replace(" rand", " Rand"))
    if higher_is_better is not None:
        text += " ↑" if higher_is_better else " ↓"
    canvas.title(ax, text)
    canvas.tidy(ax, "k")
    canvas.whole_ticks(ax.xaxis)
    margin = max(0.04 * (max(ks) - min(ks)), 0.4)
    ax.set_xlim(min(ks) - margin, max(ks) + margin)
    ax.margins(y=0.08)


def comparison(
    result: Comparison,
    measures: str | Iterable[str] | None = None,
    *,
    figure: FigureBase | None = None,
) -> FigureBase:
    """Draw a panel for each measure, with a line for each method against k.

    An arrow points to the better scores. With a single k, the methods stand side by side.

    Parameters
    ----------
    result : Comparison
    measures : str or iterable of str, optional
        Any of the measures, ``"mean_rank"`` and ``"seconds"``. By default all but the seconds.
    figure : Figure or SubFigure, optional

    Examples
    --------
    >>> import cyclust
    >>> result = cyclust.compare(cyclust.datasets.pbmc(pca=True), [2, 3], methods="kmeans")
    >>> [ax.get_title("left") for ax in comparison(result, ["silhouette", "mean_rank"]).axes]
    ['Silhouette ↑', 'Mean rank ↓']
    """
    canvas.require_result("result", result, Comparison, "compare")
    failed = [[(method, k) in result.failures for k in result.ks] for method in result.methods]
    extras = {"mean_rank": result.mean_rank, "seconds": result.seconds}
    tables = result.scores | {name: np.where(failed, np.nan, t) for name, t in extras.items()}
    if measures is None:
        measures = [*result.scores, "mean_rank"]
    names = [measures] if isinstance(measures, str) else list(measures)
    for name in names or [""]:
        one_of("each of measures", name, tables)
    figure, axes = canvas.panels(figure, len(names), (2.6, 2.1), 1.3)
    single = len(result.ks) == 1
    for ax, name in zip(axes, names, strict=True):
        curves = [([i] if single else result.ks, row) for i, row in enumerate(tables[name])]
        handles = _draw_lines(ax, curves, 6 if single else 3.2)
        _label(ax, name, result.ks, result.higher_is_better.get(name, False))
        if single:
            ax.set(xlim=(-0.6, len(curves) - 0.4), xticks=[], xlabel=f"k = {result.ks[0]}")
    canvas.legend(figure, handles, result.methods, loc="outside right upper", title="method")
    return figure


def consensus_cdf(result: Consensus, *, ax: Axes | None = None) -> Axes:
    """Draw the distribution of the consensus at each k. The flatter its middle, the clearer that k.

    Examples
    --------
    >>> import cyclust
    >>> result = cyclust.consensus(np.c_[[0, 1, 2, 3, 20, 21, 22, 23]], [2], rng=0)
    >>> consensus_cdf(result).get_legend().get_texts()[0].get_text()
    'k = 2, PAC 0.00'
    """
    canvas.require_result("result", result, Consensus, "consensus")
    ax = canvas.tidy(canvas.axes_for(ax, 5, 3.2), "consensus", "share of pairs")
    levels = np.linspace(0, 1, result.cdf.shape[1])
    handles = [
        ax.step(levels, cdf, where="post", color=color, lw=2 if k == result.k else 1)[0]
        for k, cdf, color in zip(result.ks, result.cdf, cluster_colors(len(result.ks)), strict=True)
    ]
    ax.set_ylim(0, 1.02)
    names = (f"k = {k}, PAC {pac:.2f}" for k, pac in zip(result.ks, result.pac, strict=True))
    canvas.side_legend(ax, handles, names)
    return ax
