"""Where figures are drawn, and the look that they share. No global setting is changed."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from cyclust._input.cells import is_instance
from cyclust._optional import require

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import FigureBase

INK, FAINT, MISSING = "#262626", "#d9d9d9", "#a6a6a6"
FONT, SMALL = 9, 8
#: Keeps a name such as ``$a_1$`` from being typeset.
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
_LONGEST_NAME = 40


def _new_figure(width: float, height: float, layout: str) -> FigureBase:
    return require("matplotlib.pyplot").figure(figsize=(width, height), dpi=150, layout=layout)


def figure_for(figure: FigureBase | None, width: float, height: float) -> FigureBase:
    """A new figure of this size in inches, or the caller's at its own size."""
    if figure is None:
        return _new_figure(width, height, "constrained")
    if not is_instance(figure, "matplotlib.figure", "FigureBase"):
        raise TypeError(
            f"figure must be a Figure or SubFigure, not {type(figure).__name__}: this plot has "
            "several panels. Make room for it with Figure.subfigures"
        )
    root: Any = figure.figure
    if not root.axes and root.get_layout_engine() is None:
        root.set_layout_engine("constrained")
    return figure


def axes_for(ax: Axes | None, width: float, height: float) -> Axes:
    if ax is None:
        return _new_figure(width, height, "compressed").add_subplot()
    if not is_instance(ax, "matplotlib.axes", "Axes"):
        raise TypeError(f"ax must be a matplotlib Axes, not {type(ax).__name__}")
    return ax


def panels(
    figure: FigureBase | None,
    count: int,
    size: tuple[float, float],
    margin: float = 0.0,
    footer: float = 0.0,
) -> tuple[FigureBase, list[Axes]]:
    """A compact grid of panels, each of this size in inches if the figure is new."""
    across = count if count <= 3 else math.ceil(count**0.5)
    down = math.ceil(count / across)
    figure = figure_for(figure, across * size[0] + 0.4 + margin, down * size[1] + 0.4 + footer)
    grid = figure.add_gridspec(down, across)
    return figure, [tidy(figure.add_subplot(grid[i])) for i in range(count)]


def inches(figure: Any) -> tuple[float, float]:
    return figure.bbox.width / figure.dpi, figure.bbox.height / figure.dpi


def tidy(ax: Axes, x: str = "", y: str = "") -> Axes:
    """An open frame with small type, and these labels on its axes."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[:].set_linewidth(0.6)
    ax.tick_params(labelsize=SMALL, width=0.6, length=2.5)
    ax.set_xlabel(x, size=FONT, **PLAIN)
    ax.set_ylabel(y, size=FONT, **PLAIN)
    return ax


def bare(ax: Axes) -> Axes:
    """No frame and no ticks, though ticks may be added."""
    ax.set(xticks=[], yticks=[], frame_on=False)
    ax.tick_params(length=0, pad=2, labelsize=SMALL)
    ax.grid(False)
    return ax


def title(ax: Axes, text: str) -> None:
    ax.set_title(text, loc="left", size=FONT, pad=4, **PLAIN)


def as_text(name: Any) -> str:
    """A name on one line. A long one loses its middle, since paths differ at their ends."""
    if isinstance(name, np.datetime64):
        name = np.datetime_as_string(name, unit="auto")
    text = " ".join((" ".join(map(str, name)) if isinstance(name, tuple) else str(name)).split())
    half = _LONGEST_NAME // 2
    return text if len(text) <= _LONGEST_NAME else f"{text[: half - 1]}…{text[-half:]}"


def name_ticks(axis: Any, places: Any, names: Iterable[Any], **style: Any) -> None:
    axis.set_ticks(places, [as_text(name) for name in names], **PLAIN, **style)


def type_size(count: int, length: float) -> float:
    """The points at which so many names fit side by side in this many inches; 0 if illegible."""
    size = min(SMALL, 0.9 * 72 * length / count)
    return size if size >= 4 else 0


def whole_ticks(axis: Any) -> None:
    locator = require("matplotlib.ticker").MaxNLocator
    axis.set_major_locator(locator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))


def legend(owner: Any, handles: Sequence[Any], names: Iterable[Any], **options: Any) -> Any:
    """The names are set afterwards, since matplotlib hides those that begin with ``_``."""
    style = {"frameon": False, "fontsize": SMALL, "title_fontsize": SMALL, "alignment": "left"}
    key = owner.legend(handles, ["-"] * len(handles), **style | options)
    for text, name in zip(key.get_texts(), names, strict=True):
        text.set(text=as_text(name), **PLAIN)
    key.get_title().set(**PLAIN)
    return key


def side_legend(ax: Axes, handles: Sequence[Any], names: Iterable[Any], **options: Any) -> None:
    place = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "borderaxespad": 0}
    legend(ax, handles, names, ncols=math.ceil(len(handles) / 20), **place, **options)


def tidy_bar(bar: Any, label: str) -> None:
    bar.set_label(label, size=SMALL, **PLAIN)
    bar.ax.spines[:].set_linewidth(0.4)
    bar.ax.tick_params(labelsize=SMALL, width=0.4, length=2)


def side_bar(mappable: Any, ax: Axes, label: str, **options: Any) -> None:
    """A colour bar that keeps to the right of these axes, whatever their aspect."""
    cax = ax.inset_axes((1.04, 0.2, 0.035, 0.6))
    tidy_bar(ax.figure.colorbar(mappable, cax=cax, **options), label)


def require_result(argument: str, value: Any, cls: type, source: str) -> None:
    if not isinstance(value, cls):
        raise TypeError(f"{argument} must be the result of {source}, not {type(value).__name__}")
