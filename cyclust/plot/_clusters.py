"""Figures of one clustering: its profiles and its silhouettes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cyclust._input.cells import as_cells
from cyclust._input.labels import Labels, as_labels
from cyclust._input.names import Names
from cyclust._input.options import whole_number
from cyclust._measures.silhouette import silhouette_samples
from cyclust._optional import require
from cyclust.io._arrangement import as_matrix, strengths
from cyclust.plot import _canvas as canvas
from cyclust.plot._colors import label_colors, membership_scale

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import FigureBase

_MOST_PANELS, _MOST_STEPS = 100, 1000


def profiles(
    X: Any,
    labels: Any,
    *,
    clusters: Any = None,
    x: ArrayLike | None = None,
    max_lines: int = 300,
    label: str = "",
    figure: FigureBase | None = None,
) -> FigureBase:
    """Draw a panel for each cluster, with its rows as lines and their mean in black.

    The lines of a fuzzy result or a mixture are coloured by membership, the strongest on top.

    Parameters
    ----------
    X : array-like or DataFrame
        Drawn as it is. Standardise rows that were clustered by correlation.
    labels : Clustering or sequence
    clusters : label or iterable of labels, optional
        The labels of the clusters to draw. By default all, which may be up to 100.
    x : array-like of shape (d,), optional
        Where the columns stand, such as their times. By default they are evenly spaced and named.
    max_lines : int
        Of a larger cluster, this many evenly chosen rows are drawn. The mean is that of all.
    label : str
        The title of the vertical axis.
    figure : Figure or SubFigure, optional

    Examples
    --------
    >>> figure = profiles([[0, 1, 2], [0, 2, 3], [2, 1, 0]], ["up", "up", "down"])
    >>> [ax.get_title("left") for ax in figure.axes]
    ['up (n = 2)', 'down (n = 1)']
    """
    cells = as_matrix(X)
    values, names, headings = cells.values, cells.row_names, cells.column_names
    encoded, strength = as_labels(labels, len(values), names), strengths(labels, names)
    chosen, max_lines = _chosen(encoded, clusters), whole_number("max_lines", max_lines, 0)
    places = np.arange(values.shape[1]) if x is None else np.asarray(x, float)
    if places.shape != values.shape[1:] or not np.isfinite(places).all():
        raise ValueError(f"x must hold a finite number for each of the {values.shape[1]} columns")
    columns = places.argsort(kind="stable")
    headings = headings if x is None else None
    footer = 0 if headings is None else 0.06 * max(len(canvas.as_text(name)) for name in headings)
    margin = 0.6 * (strength is not None)
    figure, axes = canvas.panels(figure, len(chosen), (2.3, 1.7), margin, footer)
    colors, ramp = label_colors(encoded.names), membership_scale()
    for ax, code in zip(axes, chosen, strict=True):
        members = np.flatnonzero(encoded.codes == code)
        if strength is not None:
            members = members[strength[members].argsort()]
        shown = np.linspace(len(members) - 1, 0, min(len(members), max_lines)).astype(int)[::-1]
        color = colors[code] if strength is None else ramp.to_rgba(strength[members[shown]])
        block = np.ma.masked_invalid(values[np.ix_(members, columns)])
        _draw_profiles(ax, places[columns], block, shown, color, strength is not None)
        name = canvas.as_text(encoded.names[code])
        prefix = "cluster " * (encoded.names.dtype.kind in "iu")
        canvas.title(ax, f"{prefix}{name} (n = {len(members):,})")
    _share_scales(axes, headings, x is None)
    if label:
        figure.supylabel(label, size=canvas.FONT, **canvas.PLAIN)
    if strength is not None:
        bar = figure.colorbar(ramp, ax=axes, shrink=0.5, aspect=22, pad=0.02)
        canvas.tidy_bar(bar, "membership")
    return figure


def _chosen(labels: Labels, clusters: Any) -> list[int]:
    codes = {name: code for code, name in enumerate(labels.names)}
    if isinstance(clusters, str) or not (clusters is None or np.iterable(clusters)):
        clusters = [clusters]
    wanted = list(codes if clusters is None else clusters)
    if absent := [name for name in wanted if name not in codes]:
        raise ValueError(f"clusters names {absent[0]!r}, but no row has that label")
    if not 0 < len(wanted) <= _MOST_PANELS:
        raise ValueError(f"{len(wanted)} panels cannot be drawn; name 1 to 100 in clusters=")
    return [codes[name] for name in wanted]


def _draw_profiles(
    ax: Axes, x: NDArray[Any], block: Any, shown: NDArray[Any], color: Any, graded: bool
) -> None:
    rows = block[shown].filled(np.nan)
    points = np.stack(np.broadcast_arrays(x, rows), -1)
    if len(x) == 1:  # A single column has no slope, so each row is a dash.
        points, x = points + [[-0.3, 0], [0.3, 0]], x + [-0.3, 0.3]
    alpha = 0.75 if graded else np.interp(len(shown), [10, 300], [0.7, 0.2])
    lines = require("matplotlib.collections").LineCollection(
        points, colors=color, linewidths=0.5, alpha=alpha, rasterized=rows.size > 5000
    )
    ax.add_collection(lines)
    ax.plot(x, np.broadcast_to(block.mean(0, float).filled(np.nan), x.shape), c=canvas.INK, lw=1.2)
    ax.margins(x=0.01)


def _share_scales(axes: list[Axes], headings: Names, numbered: bool) -> None:
    """Give all panels one scale, with numbers only on the outer ones."""
    low, high = np.array([ax.get_ylim() for ax in axes]).T
    across = axes[0].get_gridspec().ncols  # type: ignore[union-attr]
    for i, ax in enumerate(axes):
        ax.set_ylim(low.min(), high.max())
        ax.tick_params(labelleft=i % across == 0, labelbottom=i + across >= len(axes))
        if headings is not None:
            places = np.arange(0, len(headings), -(-len(headings) // 12))
            canvas.name_ticks(ax.xaxis, places, headings[places], rotation=90, size=7)
        elif numbered:
            canvas.whole_ticks(ax.xaxis)


def silhouettes(
    X: Any,
    labels: Any,
    *,
    metric: str | None = None,
    n_threads: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw each row's silhouette width, by cluster and widest first, and their mean as a line.

    Parameters
    ----------
    X, labels, n_threads
        As in `metrics.silhouette_samples`.
    metric : str, optional
        By default that of `labels`, if it is a fit, or else Euclidean.
    ax : Axes, optional

    Examples
    --------
    >>> silhouettes([[0], [1], [5], [6]], [0, 0, 1, 1]).get_title("left")
    'mean silhouette 0.80'
    """
    metric = metric or getattr(labels, "metric", None)
    cells = as_cells(X)
    widths = silhouette_samples(cells, labels, metric=metric, n_threads=n_threads)
    encoded, known = as_labels(labels, len(widths), cells.row_names), ~np.isnan(widths)
    if not known.any():
        raise ValueError("no row shares enough columns with the others to have a silhouette")
    ax = canvas.tidy(canvas.axes_for(ax, 4.2, 4.6), "silhouette width", "cluster")
    gap = len(widths) * min(0.015, 0.3 / encoded.k)
    top, middles, summaries = 0.0, [], []
    for code, color in enumerate(label_colors(encoded.names)):
        own = np.sort(widths[known & (encoded.codes == code)])[::-1]
        if own.size:
            edges = np.linspace(0, len(own), min(len(own), _MOST_STEPS) + 1).astype(int)
            ax.stairs(own[edges[:-1]], top + edges, orientation="horizontal", fill=True, fc=color)
        middles.append(top + len(own) / 2)
        summaries.append(f"{own.mean():.2f} (n = {len(own):,})" if own.size else "")
        top += len(own) + gap
    mean = widths[known].mean()
    ax.axvline(mean, color=canvas.INK, lw=0.7, ls=(0, (5, 3)))
    ax.use_sticky_edges = False
    ax.set_ylim(top, -gap)
    ax.spines["left"].set_visible(False)
    ax.tick_params(axis="y", length=0)
    roomy = _spaced(middles, top * 0.13 / (ax.bbox.height / ax.figure.dpi))
    canvas.name_ticks(ax.yaxis, np.take(middles, roomy), encoded.names[roomy])
    beside = ax.get_yaxis_transform()
    for i in roomy:
        ax.text(1.01, middles[i], summaries[i], size=canvas.SMALL, va="center", transform=beside)
    canvas.title(ax, f"mean silhouette {mean:.2f}")
    return ax


def _spaced(places: list[float], room: float) -> list[int]:
    """Those of the ascending places whose labels do not collide."""
    kept = [0]
    for i, place in enumerate(places):
        if place - places[kept[-1]] >= room:
            kept.append(i)
    return kept
