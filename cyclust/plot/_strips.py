"""The annotation strips beside a heat map, and their keys."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cyclust._input.cells import is_instance
from cyclust._input.labels import is_missing
from cyclust._input.names import Names, in_row_order
from cyclust._methods.clustering import Clustering
from cyclust._optional import require
from cyclust.io._write import as_column
from cyclust.plot import _canvas as canvas
from cyclust.plot._colors import annotation_colors, ink_on, scale
from cyclust.plot._side import Side, draw_cells

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_KINDS = 12  # Whole numbers of more kinds are a quantity.
_MOST_KEYS = 20
_RAMPS = ("Greens", "Purples", "Oranges")
_LINE = 0.165  # inches


class Strip(NamedTuple):
    """A colour for each row. The key is a colour scale, or else the colours of the kinds."""

    name: str
    colors: NDArray[np.float64]
    key: Any = None


def strips_of(annotations: Any, n: int, names: Names, argument: str, turn: int) -> list[Strip]:
    """`turn` counts the strips made before, so that each gets its own palette."""
    if annotations is None:
        return []
    if is_instance(annotations, "polars", "DataFrame"):
        annotations = annotations.to_dict(as_series=False)
    if not (isinstance(annotations, Mapping) or is_instance(annotations, "pandas", "DataFrame")):
        annotations = {getattr(annotations, "name", None) or "": annotations}
    return [
        _strip(canvas.as_text(name), _aligned(values, n, names, argument), turn + i)
        for i, (name, values) in enumerate(annotations.items())
    ]


def _aligned(given: Any, n: int, names: Names, argument: str) -> NDArray[Any]:
    """A Series is matched by name, and may describe more rows or fewer than are drawn."""
    if isinstance(given, Clustering):
        given = in_row_order(given.labels, given.row_names, names)
    elif is_instance(given, "pandas", "Series") and names is not None and given.index.is_unique:
        found = given.index.isin(names)
        numbered = is_instance(given.index, "pandas", "RangeIndex") and len(given) == n
        if found.all() if numbered else found.any():
            given = given.astype(object).reindex(names)
    values = as_column(given)
    if values.shape != (n,):
        raise ValueError(f"each of {argument} must hold {n:,} values, not shape {values.shape}")
    return values


def _strip(name: str, values: NDArray[Any], turn: int) -> Strip:
    known = np.array([not is_missing(value) for value in values])
    kinds = list(dict.fromkeys(values[known]))
    numeric = all(isinstance(kind, int | float | np.integer | np.floating) for kind in kinds)
    if numeric and (len(kinds) > _MOST_KINDS or not all(float(v).is_integer() for v in kinds)):
        numbers = np.ma.masked_invalid(np.where(known, values, np.nan).astype(float))
        ramp = scale(_RAMPS[turn % len(_RAMPS)], numbers.min(), numbers.max())
        return Strip(name, ramp.to_rgba(numbers), ramp)
    with suppress(TypeError):
        kinds = sorted(kinds)
    key = dict(zip(kinds, annotation_colors(len(kinds), turn), strict=True))
    colors = np.tile(require("matplotlib.colors").to_rgba(canvas.MISSING), (len(values), 1))
    colors[known] = np.reshape([key[value] for value in values[known]], (-1, 4))
    return Strip(name, colors, key)


def draw_strips(ax: Axes, side: Side, strips: list[Strip], upright: bool, length: float) -> None:
    """The clusters come first, next to their tree."""
    layers = [(strip.name, strip.colors[side.order[side.bands]]) for strip in strips]
    if side.labels is not None:
        heading = "cluster" * (side.labels.names.dtype.kind in "iu")
        layers.insert(0, (heading, side.colors[side.codes[side.bands]]))
        _name_clusters(ax, side, upright, length)
    for i, (_, colors) in enumerate(layers):
        cells, bounds = np.nan_to_num(side.with_gaps(colors, 0)), [i + 0.06, i + 0.94]
        if upright:
            draw_cells(ax, side.edges, bounds, cells[None])
        else:
            draw_cells(ax, bounds, side.edges, cells[:, None])
    middles, names = np.arange(len(layers)) + 0.5, [name for name, _ in layers]
    if upright:
        ax.set(xlim=(0, side.length), ylim=(len(layers), 0))
        ax.yaxis.tick_right()
        ax.tick_params(length=0)
        canvas.name_ticks(ax.yaxis, middles, names)
    else:
        ax.set(xlim=(0, len(layers)), ylim=(side.length, 0))
        canvas.name_ticks(ax.xaxis, middles, names, rotation=90)


def _name_clusters(ax: Axes, side: Side, upright: bool, length: float) -> None:
    """Write each cluster's label on its strip, if it fits."""
    assert side.labels is not None
    for code, (start, end) in zip(side.codes[side.blocks], side.block_spans(), strict=True):
        text = canvas.as_text(side.labels.names[code])
        if (end - start) / side.length * length < 0.06 * len(text) + 0.03:
            continue
        x, y = ((start + end) / 2, 0.54) if upright else (0.52, (start + end) / 2)
        ax.text(
            x,
            y,
            text,
            color=ink_on(side.colors[code]),
            size=7,
            ha="center",
            va="center",
            rotation=0 if upright or len(text) < 3 else 90,
            **canvas.PLAIN,
        )


def draw_keys(ax: Axes, strips: list[Strip], height: float) -> None:
    """Stack the keys from the top of axes that are about `height` inches high."""
    lines = [min(len(s.key), _MOST_KEYS + 1) + 2 if isinstance(s.key, dict) else 8 for s in strips]
    shrink = min(1, height / (_LINE * sum(lines)))
    line, size, top = shrink * _LINE / height, canvas.SMALL * shrink, 1.0
    for strip, count in zip(strips, lines, strict=True):
        slot = canvas.bare(ax.inset_axes((0, top - line * count, 1, line * (count - 1))))
        slot.set_title(strip.name, loc="left", size=size, pad=4, y=1, **canvas.PLAIN)
        if isinstance(strip.key, dict):
            _draw_kinds(slot, strip.key, size)
        else:
            bar = slot.inset_axes((0, 0.12, 0.2, 0.86))
            canvas.tidy_bar(ax.figure.colorbar(strip.key, cax=bar), "")
            bar.tick_params(labelsize=size)
        top -= line * count


def _draw_kinds(ax: Axes, key: dict[Any, Any], size: float) -> None:
    patch = require("matplotlib.patches").Patch
    entries = list(key.items())[:_MOST_KEYS]
    if len(key) > _MOST_KEYS:
        entries.append((f"{len(key) - _MOST_KEYS:,} more", "none"))
    canvas.legend(
        ax,
        [patch(facecolor=color, linewidth=0) for _, color in entries],
        [kind for kind, _ in entries],
        loc="upper left",
        fontsize=size,
        borderaxespad=0,
        borderpad=0,
        labelspacing=0.35,
        handlelength=1.1,
        handleheight=1.1,
        handletextpad=0.5,
    )
