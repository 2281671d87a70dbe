"""Trees, drawn without recursion as one collection of lines."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from cyclust._input.labels import as_labels
from cyclust._input.options import one_of
from cyclust._methods.tree import Tree
from cyclust._optional import require
from cyclust.plot import _canvas as canvas
from cyclust.plot._colors import painted

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def dendrogram(
    tree: Tree,
    k: int | None = None,
    *,
    height: float | None = None,
    max_size: int | None = None,
    orientation: str = "top",
    names: bool | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a tree, with the clusters of a cut in colour and the cut as a dashed line.

    Parameters
    ----------
    tree : Tree
    k, height, max_size : optional
        The cut, as in `Tree.cut`. It has no line if no one height gives its clusters.
    orientation : {"top", "left"}
        Where the root is.
    names : bool, optional
        Whether the leaves are named. By default they are if there is room.
    ax : Axes, optional

    Examples
    --------
    >>> import cyclust
    >>> ax = dendrogram(cyclust.agglomerative([[0], [1], [3], [7]]), 2)
    >>> ax.get_ylabel()
    'height (average, euclidean)'
    """
    canvas.require_result("tree", tree, Tree, "agglomerative or divisive")
    upright = one_of("orientation", orientation, ("top", "left")) == "top"
    leaves, labels = tree.leaves, None
    if (k, height, max_size) != (None, None, None):
        labels = as_labels(tree.cut(k, height=height, max_size=max_size).labels[leaves])
    ax = canvas.axes_for(ax, *((7, 3.6) if upright else (4.5, 7)))
    inside = draw_tree(ax, tree, np.arange(tree.n) + 0.5, *painted(labels, tree.n), upright)
    caption = f"height ({tree.method}, {tree.metric})".replace("_", " ")
    canvas.tidy(ax, *(("", caption) if upright else (caption, "")))
    ax.spines["bottom" if upright else "left"].set_visible(False)
    if height is None and labels is not None:
        height = _level_between(tree.linkage[inside, 2], tree.linkage[~inside, 2])
    if height is not None:
        (ax.axhline if upright else ax.axvline)(height, color=canvas.INK, lw=0.7, ls=(0, (5, 3)))

    axis, length = (ax.xaxis, ax.bbox.width) if upright else (ax.yaxis, ax.bbox.height)
    if upright:
        ax.set_xlim(-0.01 * tree.n, 1.01 * tree.n)
    else:
        ax.set_ylim(1.01 * tree.n, -0.01 * tree.n)
        ax.yaxis.tick_right()
    axis.set_ticks([])
    axis.set_tick_params(length=0)
    size = canvas.type_size(tree.n, length / ax.figure.dpi)
    if size if names is None else names:
        shown = leaves if tree.row_names is None else tree.row_names[leaves]
        places = np.arange(tree.n) + 0.5
        canvas.name_ticks(axis, places, shown, size=size or 4, rotation=90 * upright)
    return ax


def draw_tree(
    ax: Axes, tree: Tree, places: NDArray[Any], codes: NDArray[Any], colors: Any, upright: bool
) -> NDArray[np.bool_]:
    """Stand the leaves, from left to right, at `places`. Returns which nodes lie in one cluster."""
    leaves = tree.leaves.argsort()
    children = tree.linkage[:, :2].astype(np.intp)
    across = places[leaves].tolist()
    cluster = codes[leaves].tolist()
    for left, right in children.tolist():
        across.append((across[left] + across[right]) / 2)
        cluster.append(cluster[left] if cluster[left] == cluster[right] else -1)
    heights = np.r_[np.zeros(tree.n), tree.linkage[:, 2]]
    x = np.array(across)[children[:, [0, 0, 1, 1]]]
    feet, tops = heights[children], heights[tree.n :]
    y = np.c_[feet[:, 0], tops, tops, feet[:, 1]]
    owners = np.array(cluster[tree.n :], np.intp)
    palette = np.r_[colors, require("matplotlib.colors").to_rgba_array(canvas.INK)]
    lines = require("matplotlib.collections").LineCollection(
        np.stack((x, y) if upright else (y, x), -1),
        colors=palette[owners],
        linewidths=np.interp(np.log10(tree.n), [1.5, 3.5], [1.0, 0.35]),
        joinstyle="miter",
        rasterized=tree.n > 5000,
    )
    ax.add_collection(lines, autolim=False)
    top = 1.03 * heights.max() or 1
    if upright:
        ax.set_ylim(0, top)
    else:
        ax.set_xlim(top, 0)
    return owners >= 0


def _level_between(kept: NDArray[Any], cut: NDArray[Any]) -> float | None:
    low = kept.max(initial=0)
    return float(low + cut.min()) / 2 if cut.size and low < cut.min() else None
