"""The rows on their first two principal components."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cyclust._input.cells import Cells
from cyclust._input.labels import Labels, as_labels
from cyclust._input.options import real_number, running
from cyclust._input.table import as_new_rows
from cyclust._methods.mixture import MixtureResult
from cyclust._optional import require
from cyclust.io._arrangement import as_matrix
from cyclust.plot import _canvas as canvas
from cyclust.plot._colors import label_colors, painted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_KEYS = 40
_LARGEST_EXACT, _PROBES, _POWERS = 500, 24, 8


class _Plane(NamedTuple):
    """A row x is drawn at ``(x - origin) @ axes``."""

    origin: NDArray[np.float64]
    axes: NDArray[np.float64]
    points: NDArray[np.float64]
    captions: list[str]


def scatter(
    X: Any, labels: Any = None, *, level: float | None = 0.95, ax: Axes | None = None
) -> Axes:
    """Draw the rows on their first two principal components, coloured by cluster.

    Two columns are drawn as they are. A missing cell counts as its column's mean.

    Parameters
    ----------
    X : array-like or DataFrame
    labels : Clustering or sequence, optional
        A Gaussian mixture also gets an ellipse for each component.
    level : float or None
        The share of a component, as projected, that its ellipse holds. None draws no ellipses.
    ax : Axes, optional

    Examples
    --------
    >>> scatter([[0, 0, 0], [4, 0, 0], [0, 2, 0], [4, 2, 0]], list("aabb")).get_xlabel()
    'PC 1 (80%)'
    """
    cells = as_matrix(X)
    n, d = cells.values.shape
    if d < 2:
        raise ValueError("X has one column, and a scatter needs two; see profiles")
    ellipses = isinstance(labels, MixtureResult) and level is not None
    if ellipses:
        if real_number("level", level, 0, 1) == 1:
            raise ValueError("level must be below 1")
        with running(1) as call:  # Put the columns in the order of the fit.
            table = as_new_rows(
                cells, labels.centers.shape[1], labels.column_names, "euclidean", call
            )
        cells = Cells(table.values, table.row_names, table.column_names)
    encoded = None if labels is None else as_labels(labels, n, cells.row_names)
    plane = _plane(cells)
    keys: Any = [] if encoded is None or encoded.k > _MOST_KEYS else encoded.names
    width = 5.4 + 0.065 * max((len(canvas.as_text(key)) for key in keys), default=0)
    ax = canvas.tidy(canvas.axes_for(ax, width, 4.2), *plane.captions)
    codes, colors = painted(encoded, n)
    mixed = np.random.default_rng(0).permutation(n)  # So that no cluster hides the others.
    size = float(np.clip(6000 / n, 0.6, 22))
    style: dict[str, Any] = {"linewidths": 0, "alpha": 0.85, "rasterized": n > 5000}
    x, y = plane.points[mixed].T
    ax.scatter(x, y, size, colors[codes[mixed]], **style)
    if ellipses:
        _draw_ellipses(ax, labels, plane, level)
    if d > 2:
        ax.set_aspect("equal", "datalim")
    if encoded is not None and len(keys):
        _draw_key(ax, encoded)
    return ax


def _plane(cells: Cells) -> _Plane:
    values = np.ma.masked_invalid(cells.values)
    origin = values.mean(0, np.float64).filled(0)
    centered = (values - origin).filled(0)
    if centered.shape[1] == 2:
        names = ("column 0", "column 1") if cells.column_names is None else cells.column_names
        return _Plane(np.zeros(2), np.eye(2), centered + origin, list(map(canvas.as_text, names)))
    unit = np.abs(centered).max() or 1
    centered /= unit
    axes = _principal_axes(centered)
    points = centered @ axes
    shares = np.square(points).sum(0) / (np.vdot(centered, centered) or 1)
    captions = [f"PC {i} ({share:.0%})" for i, share in enumerate(shares, 1)]
    return _Plane(origin, axes, points * unit, captions)


def _principal_axes(centered: NDArray[np.float64]) -> NDArray[np.float64]:
    """The first two, each with its largest loading positive.

    Those of a wide table are sought in a subspace from power iteration (Halko et al. 2011).
    """
    d = centered.shape[1]
    if d <= _LARGEST_EXACT:
        axes = np.linalg.eigh(centered.T @ centered)[1][:, :-3:-1]
    else:
        basis = np.random.default_rng(0).normal(size=(d, _PROBES))
        for _ in range(_POWERS):
            basis = np.linalg.qr(centered.T @ (centered @ basis))[0]
        axes = basis @ _principal_axes(centered @ basis)
    return axes * np.sign(axes[np.abs(axes).argmax(0), [0, 1]])


def _draw_ellipses(ax: Axes, mixture: MixtureResult, plane: _Plane, level: Any) -> None:
    radius = np.sqrt(-2 * np.log1p(-level))  # The chi-squared quantile, with 2 degrees of freedom.
    centers = (mixture.centers - plane.origin) @ plane.axes
    colors = label_colors(np.arange(mixture.k))
    for center, covariance, color in zip(centers, mixture.scaled_covariances, colors, strict=True):
        full = covariance.ndim == 2
        turned = covariance @ plane.axes if full else covariance[:, None] * plane.axes
        variances, directions = np.linalg.eigh(plane.axes.T @ turned)
        ellipse = require("matplotlib.patches").Ellipse(
            center,
            *(2 * radius * np.sqrt(variances.clip(0)) / mixture.scale),
            angle=np.degrees(np.arctan2(directions[1, 0], directions[0, 0])),
            facecolor=(*color[:3], 0.07),
            edgecolor=color,
            linewidth=1,
        )
        ax.add_patch(ellipse)
    ax.autoscale_view()


def _draw_key(ax: Axes, labels: Labels) -> None:
    dot = require("matplotlib.lines").Line2D
    handles = [
        dot([], [], c=color, marker="o", ms=5, ls="") for color in label_colors(labels.names)
    ]
    heading = "cluster" if labels.names.dtype.kind in "iu" else None
    canvas.side_legend(ax, handles, labels.names, title=heading, handletextpad=0.1)
