"""Colours. A cluster has the same one in every figure."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cyclust._input.labels import Labels
from cyclust._input.options import whole_number
from cyclust._optional import require
from cyclust.plot._canvas import INK, MISSING

# Six of the first seven are Okabe and Ito's, which stay distinct to colour-blind readers.
_CLUSTERS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#6a3d9a", "#d55e00"),
    *("#56b4e9", "#b5bd22", "#8c564b", "#1b3a4b", "#f4a9a8", "#8fd9b6"),
)
_ANNOTATIONS = ("Set2", "Dark2", "Accent")
_MANY = [0, 2, 4, 6, 8, 10, 12, 16, 18, 1, 3, 5, 7, 9, 11, 13, 17, 19]  # tab20, less its greys
_GOLDEN = (5**0.5 - 1) / 2


def cluster_colors(k: int) -> NDArray[np.float64]:
    """The colours of k clusters, as rows of red, green, blue and alpha.

    Examples
    --------
    >>> cluster_colors(3).shape
    (3, 4)
    """
    colors, k = require("matplotlib.colors"), whole_number("k", k, 0)
    steps = np.arange(max(k - len(_CLUSTERS), 0))
    hsv = np.c_[steps * _GOLDEN % 1, 0.45 + 0.2 * (steps % 3), 0.9 - 0.25 * (steps % 2)]
    more = np.c_[colors.hsv_to_rgb(hsv), np.ones(len(steps))]
    return np.r_[colors.to_rgba_array(_CLUSTERS), more][:k]


def label_colors(names: NDArray[Any]) -> NDArray[np.float64]:
    """Clusters keep the colours of their numbers, though some numbers be unused."""
    if names.dtype.kind in "iu" and names.min() >= 0 and names.max() < 2**16:
        return cluster_colors(int(names.max()) + 1)[names]
    return cluster_colors(len(names))


def painted(labels: Labels | None, n: int) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
    """The cluster of each of n rows, and the colour of each cluster. Without labels all are ink."""
    if labels is None:
        return np.zeros(n, np.int32), require("matplotlib.colors").to_rgba_array(INK)
    return labels.codes, label_colors(labels.names)


def annotation_colors(count: int, turn: int) -> NDArray[np.float64]:
    """Colours unlike the clusters' and the last annotation's. Grey is kept for what is missing."""
    if count > len(_MANY):
        return cluster_colors(count)
    if count > 7:
        return color_map("tab20")(_MANY[:count])
    return color_map(_ANNOTATIONS[turn % len(_ANNOTATIONS)])(np.arange(count))


def ink_on(color: Any) -> str:
    """The colour of text that can be read on this one."""
    return "white" if np.dot(color[:3], [0.3, 0.59, 0.11]) < 0.55 else INK


def color_map(cmap: Any) -> Any:
    """A copy that draws missing values in grey."""
    return require("matplotlib").colormaps.get_cmap(cmap).with_extremes(bad=MISSING)


def scale(cmap: Any, low: float, high: float) -> Any:
    norm = require("matplotlib.colors").Normalize(low, high)
    return require("matplotlib.cm").ScalarMappable(norm, color_map(cmap))


def membership_scale() -> Any:
    """Weak members are cool and pale, and strong ones red; a black line shows on them all."""
    stops = "#d5e3ef", "#9cc3e0", "#7fb8b5", "#f2c14e", "#ee8434", "#cf3030"
    ramp = require("matplotlib.colors").LinearSegmentedColormap.from_list("membership", stops)
    return scale(ramp, 0, 1)
