"""The clustered heat map."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from cyclust._input.options import real_number
from cyclust._optional import require
from cyclust.io._arrangement import arrange, as_matrix
from cyclust.plot import _canvas as canvas
from cyclust.plot._colors import color_map
from cyclust.plot._dendrogram import draw_tree
from cyclust.plot._side import Side, band_means, clear_gaps, draw_cells, name_side
from cyclust.plot._strips import Strip, draw_keys, draw_strips, strips_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import FigureBase

# In inches.
_TREE, _STRIP, _KEYS, _NAMES = 0.9, 0.15, 0.6, 0.9


def heatmap(
    X: Any,
    rows: Any = None,
    columns: Any = None,
    *,
    row_k: int | None = None,
    column_k: int | None = None,
    row_annotations: Any = None,
    column_annotations: Any = None,
    center: float | None = 0.0,
    limits: tuple[float, float] | None = None,
    cmap: Any = None,
    label: str = "",
    row_names: bool | None = None,
    column_names: bool | None = None,
    figure: FigureBase | None = None,
) -> FigureBase:
    """Draw a matrix in clustered order, with its trees, clusters and annotations.

    Missing cells are grey. Beyond 1,500 rows or columns, neighbours in a cluster are averaged.

    Parameters
    ----------
    X : array-like or DataFrame
    rows, columns : Tree, Clustering or labels, optional
        What orders each side. A tree is drawn; clusters are set apart by gaps, with the strongest
        members first. By default a side stays as it is.
    row_k, column_k : int, optional
        Also cut the tree into this many clusters.
    row_annotations, column_annotations : DataFrame, dict, Series or sequence, optional
        A strip of colour for each column or entry. A Series is matched by name.
    center : float or None
        The value drawn in white, between blue and red. None gives a one-way scale.
    limits : (float, float), optional
        The ends of the scale. By default they take in 98% of the cells.
    cmap : str or Colormap, optional
    label : str
        The title of the colour bar.
    row_names, column_names : bool, optional
        Whether names are shown. By default they are if there is room.
    figure : Figure or SubFigure, optional

    Returns
    -------
    Figure or SubFigure
        Its axes are labelled ``"heatmap"``, ``"row tree"``, ``"row strips"``, ``"column tree"``,
        ``"column strips"`` and ``"keys"``.

    Examples
    --------
    >>> import cyclust
    >>> X = np.random.default_rng(0).normal(size=(40, 6))
    >>> figure = heatmap(X, cyclust.kmeans(X, 3), column_annotations={"day": list("aabbcc")})
    >>> [ax.get_label() for ax in figure.axes]
    ['heatmap', 'row strips', 'column strips', 'keys']
    """
    given = as_matrix(X)
    values, names, headings = given.values, given.row_names, given.column_names
    n, d = values.shape
    down = Side(arrange(rows, row_k, n, names, "rows"), names)
    across = Side(arrange(columns, column_k, d, headings, "columns"), headings)
    if down.labels is not None and across.labels is not None:
        across.mute()
    left = strips_of(row_annotations, n, names, "row_annotations", 0)
    top = strips_of(column_annotations, d, headings, "column_annotations", len(left))
    means = band_means(values, down, across)
    norm = _norm(means, center, limits)
    colors = color_map(cmap or ("viridis" if center is None else "RdBu_r"))

    figure, axes, (width, height) = _lay_out(figure, down, across, len(left), len(top))
    ax = axes["heatmap"]
    cells = across.with_gaps(down.with_gaps(means, 0), 1)
    image = draw_cells(ax, across.edges, down.edges, cells, norm=norm, cmap=colors)
    ax.yaxis.tick_right()
    ax.tick_params(length=0)
    for side, strips, noun in (down, left, "row"), (across, top, "column"):
        upright = side is across
        clear_gaps(ax, side, upright)
        if side.tree is not None:
            tree_ax = axes[f"{noun} tree"]
            draw_tree(tree_ax, side.tree, side.places, side.codes, side.colors, upright)
            tree_ax.set(**{"xlim": ax.get_xlim()} if upright else {"ylim": ax.get_ylim()})
        if f"{noun} strips" in axes:
            draw_strips(axes[f"{noun} strips"], side, strips, upright, width if upright else height)
    name_side(ax.yaxis, down, row_names, height, 0)
    name_side(ax.xaxis, across, column_names, width, 90)
    draw_keys(axes["keys"], [Strip(label, means, image), *top, *left], height)
    return figure


def _norm(means: NDArray[Any], center: float | None, limits: Any) -> Any:
    colors = require("matplotlib.colors")
    if center is not None:
        center = real_number("center", center, -np.inf)
    if limits is not None:
        if np.shape(limits) != (2,) or not -np.inf < limits[0] < limits[1] < np.inf:
            raise ValueError(f"limits must be a lower and a higher number, not {limits!r}")
        if center is not None and limits[0] < center < limits[1]:
            return colors.TwoSlopeNorm(center, *limits)
        return colors.Normalize(*limits)
    seen = means[~np.isnan(means)]
    if not seen.size:
        raise ValueError("X has no finite cell to draw")
    if center is None:
        low, high = np.quantile(seen, [0.01, 0.99])
        return colors.Normalize(*((low, high) if low < high else (seen.min(), seen.max())))
    offsets = np.abs(seen - center)
    reach = np.quantile(offsets, 0.98) or offsets.max() or 1
    return colors.Normalize(center - reach, center + reach)


def _lay_out(
    figure: FigureBase | None, down: Side, across: Side, n_left: int, n_top: int
) -> tuple[FigureBase, dict[str, Axes], tuple[float, float]]:
    """The figure, its axes, and about how many inches are left for the cells."""
    left, top = _margins(down, n_left, "row", _TREE), _margins(across, n_top, "column", _TREE * 0.7)
    around = np.array([sum(left.values()) + _KEYS + _NAMES, sum(top.values()) + _NAMES])
    wanted = np.clip([0.14 * across.n, 0.14 * down.n], [2.5, 2.5], [5.5, 5.5])
    figure = canvas.figure_for(figure, *(wanted + around))
    width, height = np.maximum(canvas.inches(figure) - around, 1)
    grid = figure.add_gridspec(
        len(top) + 1,
        len(left) + 2,
        width_ratios=[*left.values(), width, _KEYS],
        height_ratios=[*top.values(), height],
        wspace=0,
        hspace=0,
    )
    cells = {"heatmap": grid[-1, -2]}
    cells |= {name: grid[-1, j] for j, name in enumerate(left)}
    cells |= {name: grid[i, -2] for i, name in enumerate(top)}
    cells["keys"] = grid[-1, -1]
    axes = {name: canvas.bare(figure.add_subplot(at, label=name)) for name, at in cells.items()}
    return figure, axes, (width, height)


def _margins(side: Side, n_annotations: int, noun: str, tree: float) -> dict[str, float]:
    n_strips = n_annotations + (side.labels is not None)
    sizes = {f"{noun} tree": tree * (side.tree is not None), f"{noun} strips": _STRIP * n_strips}
    return {name: size for name, size in sizes.items() if size}
