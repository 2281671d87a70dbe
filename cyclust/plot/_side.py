"""One side of a heat map: where its rows stand, with gaps between the clusters."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from cyclust._input.names import Names
from cyclust._optional import require
from cyclust.io._arrangement import Arrangement
from cyclust.plot import _canvas as canvas
from cyclust.plot._colors import painted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_BANDS = 1500  # More than a page shows at 300 dpi would be skipped, not averaged.
_SLATE = "#55606b"
_GAP, _ALL_GAPS = 0.008, 0.12  # as shares of the side


class Side:
    """Each row is 1 long. Neighbours in one cluster share a band when there are too many to show.

    Attributes
    ----------
    places : the middle of each row, in the order of drawing
    codes, colors : the cluster of each place, and the colour of each cluster
    blocks : the first place of each cluster
    bands : the first place of each band
    edges : the bounds of the bands and gaps
    """

    def __init__(self, arrangement: Arrangement, names: Names, gap: float = _GAP) -> None:
        self.order, self.tree, self.labels = arrangement
        self.names = None if names is None else names[self.order]
        self.n = n = len(self.order)
        self.codes, self.colors = painted(self.labels, n)
        opens = np.r_[True, self.codes[1:] != self.codes[:-1]]
        self.blocks = np.flatnonzero(opens)
        gap = n * min(gap, _ALL_GAPS / len(self.blocks))
        starts = np.arange(n) + gap * (opens.cumsum() - 1)
        self.places, self.length = starts + 0.5, starts[-1] + 1
        self.bands = np.union1d(self.blocks, np.arange(0, n, -(-n // _MOST_BANDS)))
        self.gaps = np.c_[starts[self.blocks[1:]] - gap, starts[self.blocks[1:]]]
        self.edges = np.sort(np.r_[starts[self.bands], self.gaps[:, 0], self.length])
        self._after_gaps = np.searchsorted(self.bands, self.blocks[1:])

    def mute(self) -> None:
        """Draw the clusters in slate, so that they are not taken for those of the other side."""
        self.colors[:] = require("matplotlib.colors").to_rgba(_SLATE)

    def with_gaps(self, bands: NDArray[Any], axis: int) -> NDArray[Any]:
        return np.insert(bands, self._after_gaps, np.nan, axis)

    def block_spans(self) -> NDArray[np.float64]:
        return np.r_[0, self.gaps.ravel(), self.length].reshape(-1, 2)


def band_means(values: NDArray[Any], rows: Side, columns: Side) -> NDArray[np.float64]:
    """The mean of the observed cells where two bands cross. No whole copy of `values` is made."""
    means = np.full((len(rows.bands), len(columns.bands)), np.nan)
    for mean, members in zip(means, np.split(rows.order, rows.bands[1:]), strict=True):
        block = values[members]
        seen = np.isfinite(block)
        sums = block.sum(0, np.float64, where=seen)[columns.order]
        counts = np.add.reduceat(seen.sum(0)[columns.order], columns.bands)
        np.divide(np.add.reduceat(sums, columns.bands), counts, out=mean, where=counts > 0)
    return means


def draw_cells(ax: Axes, x: Any, y: Any, cells: NDArray[Any], **options: Any) -> Any:
    """An image whose cells lie between these edges, with its first row at the top."""
    image = require("matplotlib.image").PcolorImage(ax, x, y, cells, **options)
    ax.add_image(image)
    image.set_extent((x[0], x[-1], y[-1], y[0]))
    image.set_clip_path(ax.patch)
    return image


def clear_gaps(ax: Axes, side: Side, across: bool) -> None:
    """Paint the gaps in the colour of the page. `across` is for the gaps between columns."""
    boxes = np.array([[(a, 0), (b, 0), (b, 1), (a, 1)] for a, b in side.gaps]).reshape(-1, 4, 2)
    gaps = require("matplotlib.collections").PolyCollection(
        boxes if across else boxes[..., ::-1],
        transform=ax.get_xaxis_transform() if across else ax.get_yaxis_transform(),
        facecolors=ax.get_facecolor(),
        linewidths=0,
    )
    ax.add_collection(gaps, autolim=False)


def name_side(axis: Any, side: Side, wanted: bool | None, length: float, rotation: float) -> None:
    """By default, name the rows if they have names and there is room in `length` inches."""
    size = canvas.type_size(side.n, length * side.n / side.length)
    if (size and side.names is not None) if wanted is None else wanted:
        names = side.order if side.names is None else side.names
        canvas.name_ticks(axis, side.places, names, size=size or 4, rotation=rotation)
