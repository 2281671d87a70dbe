"""Square matrices: the consensus between rows, and the agreement between methods."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from cyclust._evaluation import Comparison, Consensus
from cyclust._input.labels import as_labels
from cyclust.io._arrangement import Arrangement
from cyclust.plot import _canvas as canvas
from cyclust.plot._colors import color_map, ink_on
from cyclust.plot._side import Side, band_means, draw_cells, name_side
from cyclust.plot._strips import draw_strips

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def consensus_matrix(result: Consensus, k: int | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw how often each two rows fell together, in clustered order, beside the final clusters.

    Parameters
    ----------
    result : Consensus
    k : int, optional
        By default the chosen one.
    ax : Axes, optional

    Examples
    --------
    >>> import cyclust
    >>> result = cyclust.consensus(np.c_[[0, 1, 2, 3, 20, 21, 22, 23]], [2], rng=0)
    >>> consensus_matrix(result).get_title("left")
    'k = 2, PAC 0.00'
    """
    canvas.require_result("result", result, Consensus, "consensus")
    k = result.k if k is None else _tried(k, result.ks)
    order = result.orders[k]
    labels = as_labels(result.results[k].labels[order])
    side = Side(Arrangement(order, None, labels), result.row_names, gap=0)
    ax = canvas.bare(canvas.axes_for(ax, 5.2, 4.6))
    means = side.with_gaps(side.with_gaps(band_means(result.matrices[k], side, side), 0), 1)
    image = draw_cells(ax, side.edges, side.edges, means, cmap=color_map("Blues"))
    image.set_clim(0, 1)
    ax.set(aspect="equal", frame_on=True)
    ax.spines[:].set_linewidth(0.4)
    length = 0.9 * min(ax.bbox.size) / ax.figure.dpi
    strip = canvas.bare(ax.inset_axes((-0.055, 0, 0.045, 1)))
    draw_strips(strip, side, [], False, length)
    strip.set_xticks([])
    name_side(strip.yaxis, side, None, length, 0)
    name_side(ax.xaxis, side, None, length, 90)
    canvas.side_bar(image, ax, "consensus")
    canvas.title(ax, f"k = {k}, PAC {result.pac[result.ks == k][0]:.2f}")
    return ax


def agreement(result: Comparison, k: int | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw the adjusted Rand index between each two methods.

    Parameters
    ----------
    result : Comparison
    k : int, optional
        By default the mean over all that were tried.
    ax : Axes, optional

    Examples
    --------
    >>> import cyclust
    >>> result = cyclust.compare(np.c_[[0, 1, 2, 20, 21]], [2], methods=["kmeans", "average"])
    >>> [text.get_text() for text in agreement(result).texts]
    ['1.00', '1.00', '1.00', '1.00']
    """
    canvas.require_result("result", result, Comparison, "compare")
    ks = result.ks if k is None else [_tried(k, result.ks)]
    indices = np.ma.masked_invalid([result.agreement[k] for k in ks]).mean(0)
    ax = canvas.bare(canvas.axes_for(ax, 5, 4.2))
    image = ax.imshow(indices, color_map("Blues"), vmin=0, vmax=1, interpolation="nearest")
    for (i, j), index in np.ma.ndenumerate(indices):
        color = ink_on(image.to_rgba(index))
        ax.text(j, i, f"{index:.2f}", color=color, size=canvas.SMALL, ha="center", va="center")
    places = np.arange(len(result.methods))
    canvas.name_ticks(ax.yaxis, places, result.methods)
    slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    canvas.name_ticks(ax.xaxis, places, result.methods, **slant)
    canvas.side_bar(image, ax, "adjusted Rand index")
    canvas.title(ax, f"k = {ks[0]}" if len(ks) == 1 else f"mean over k = {ks[0]}–{ks[-1]}")
    return ax


def _tried(k: Any, ks: Any) -> int:
    if k not in ks.tolist():
        raise ValueError(f"k must be one of {ks.tolist()}, not {k!r}")
    return int(k)
