"""Self-organizing maps, with each node as its own hexagon or square."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from cyclust._methods.som import MergedMap, SOMResult
from cyclust._optional import require
from cyclust.plot import _canvas as canvas
from cyclust.plot._colors import cluster_colors, color_map, ink_on

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The corners of a node's cell, when neighbouring nodes are 1 apart.
_ANGLES = np.radians(np.arange(30, 390, 60))
_CORNERS = {
    "hexagonal": np.c_[np.cos(_ANGLES), np.sin(_ANGLES)] / 3**0.5,
    "rectangular": np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]]) / 2,
}


def som_u_matrix(result: SOMResult | MergedMap, *, ax: Axes | None = None) -> Axes:
    """Draw each node's mean distance to its neighbours. Dark ridges part the clusters.

    Examples
    --------
    >>> import cyclust
    >>> ax = som_u_matrix(cyclust.som(cyclust.datasets.pbmc(pca=True), (3, 4)))
    >>> len(ax.collections[0].get_paths())
    12
    """
    result, ax, cells = _draw_nodes(result, ax)
    cells.set(array=np.ravel(result.u_matrix), cmap=color_map("magma_r"))
    canvas.side_bar(cells, ax, "distance to neighbours")
    return ax


def som_hits(result: SOMResult | MergedMap, *, ax: Axes | None = None) -> Axes:
    """Draw how many rows each node wins, with the numbers where they fit. Empty nodes are grey.

    Examples
    --------
    >>> import cyclust
    >>> ax = som_hits(cyclust.som(cyclust.datasets.pbmc(pca=True), (3, 4)))
    >>> sum(int(text.get_text()) for text in ax.texts)
    700
    """
    result, ax, cells = _draw_nodes(result, ax)
    hits = result.hits
    colors = color_map("YlGnBu").with_extremes(bad=canvas.FAINT)
    cells.set(array=np.ma.masked_equal(hits, 0), cmap=colors, clim=(0, hits.max()))
    canvas.side_bar(
        cells, ax, "rows", ticks=require("matplotlib.ticker").MaxNLocator(5, integer=True)
    )
    size = min(canvas.SMALL, 72 * _spacing(ax) / max(0.7 * len(_count(hits.max())), 1.6))
    for node in np.flatnonzero(hits) if size >= 4 else ():
        x, y = result.positions[node]
        color = ink_on(cells.to_rgba(hits[node]))
        ax.text(x, y, _count(hits[node]), color=color, size=size, ha="center", va="center")
    return ax


def som_codes(result: SOMResult | MergedMap, *, ax: Axes | None = None) -> Axes:
    """Draw each node's centre as a profile in its cell, all on one scale.

    Parameters
    ----------
    result : SOMResult or MergedMap
        The nodes of a merged map are tinted by their clusters.
    ax : Axes, optional

    Examples
    --------
    >>> import cyclust
    >>> ax = som_codes(cyclust.som(cyclust.datasets.pbmc(pca=True), (3, 4)))
    >>> ax.collections[1].get_segments()[0].shape
    (50, 2)
    """
    merged = result if isinstance(result, MergedMap) else None
    result, ax, cells = _draw_nodes(result, ax)
    cells.set_facecolor("#f0f0f0")
    if merged is not None:
        tints, names = 0.45 * cluster_colors(merged.k) + 0.55, range(merged.k)
        cells.set_facecolor(tints[merged.node_labels])
        patch = require("matplotlib.patches").Patch
        canvas.side_legend(ax, [patch(color=tint) for tint in tints], names, title="cluster")
    centers = result.centers.repeat(2, 1) if result.centers.shape[1] == 1 else result.centers
    heights = (centers - centers.min()) / (np.ptp(centers) or 1) - 0.5
    x = result.positions[:, :1] + np.linspace(-0.42, 0.42, centers.shape[1])
    y = result.positions[:, 1:] - heights * (0.64 if result.grid == "hexagonal" else 0.84)
    lines = require("matplotlib.collections").LineCollection(
        np.stack((x, y), -1), colors=canvas.INK, linewidths=np.clip(2 * _spacing(ax), 0.2, 0.9)
    )
    ax.add_collection(lines, autolim=False)
    return ax


def _draw_nodes(result: Any, ax: Axes | None) -> tuple[SOMResult, Axes, Any]:
    """The map, whose first row is drawn at the top, its axes and its cells."""
    result = result.map if isinstance(result, MergedMap) else result
    canvas.require_result("result", result, SOMResult, "som")
    corners: NDArray[Any] = result.positions[:, None] + _CORNERS[result.grid]
    low, high = corners.min((0, 1)) - 0.05, corners.max((0, 1)) + 0.05
    width, height = np.maximum((high - low) * min(0.8, 4.6 / (high - low).max()), 1.5)
    ax = canvas.bare(canvas.axes_for(ax, width + 1.1, height + 0.2))
    ax.set(xlim=(low[0], high[0]), ylim=(high[1], low[1]), aspect="equal")
    cells = require("matplotlib.collections").PolyCollection(
        corners, edgecolors="white", linewidths=min(3 * _spacing(ax), 1)
    )
    ax.add_collection(cells, autolim=False)
    return result, ax, cells


def _count(weight: float) -> str:
    return f"{weight:.0f}" if weight >= 100 else f"{weight:.2g}"


def _spacing(ax: Axes) -> float:
    """About how many inches lie between neighbouring nodes."""
    return float(np.abs(np.divide(ax.bbox.size, ax.viewLim.size)).min() / ax.figure.dpi)
