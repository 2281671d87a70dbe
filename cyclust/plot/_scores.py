"""Scores against k."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from cyclust._evaluation import Selection
from cyclust._evaluation.measures import HIGHER, MEASURES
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
    >>> import cyclust, numpy as np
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
        _label(ax, name, ks)
        ax.set_title(f"k = {best}" if best else "no pick", loc="right", size=canvas.FONT, pad=4)
    if handles:
        canvas.legend(figure, handles, models, loc="outside right upper", title="model")
    return figure


def _draw_lines(ax: Axes, curves: list[tuple[Any, Any]]) -> list[Any]:
    return [
        ax.plot(*curve, color=color, lw=1.1, marker=_MARKERS[i % len(_MARKERS)], ms=3.2)[0]
        for i, (curve, color) in enumerate(zip(curves, cluster_colors(len(curves)), strict=True))
    ]


def _label(ax: Axes, measure: str, ks: Any) -> None:
    """The arrow points to the better scores."""
    usual = measure.upper() if measure in _ACRONYMS else measure.replace("_", " ").capitalize()
    text = _TITLES.get(measure, usual.replace(" rand", " Rand"))
    if measure in MEASURES and measure != "elbow":
        text += " ↑" if MEASURES[measure].better == HIGHER else " ↓"
    canvas.title(ax, text)
    canvas.tidy(ax, "k")
    canvas.whole_ticks(ax.xaxis)
    margin = max(0.04 * (max(ks) - min(ks)), 0.4)
    ax.set_xlim(min(ks) - margin, max(ks) + margin)
    ax.margins(y=0.08)
