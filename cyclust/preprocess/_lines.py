"""A table's rows or columns, which are its *lines*: their checks, statistics and transforms."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

from cyclust._bindings import preprocess as core
from cyclust._bindings.calls import Call, CoreError
from cyclust._input.cells import Floats, as_cells, is_instance
from cyclust._input.chunks import Doubles
from cyclust._input.names import name_some
from cyclust._input.options import one_of
from cyclust._optional import require

Axis = Literal["rows", "columns"]


class Moments(NamedTuple):
    """By line, over its observed cells times its scale. Their mean is pivot + offset."""

    counts: Doubles
    scales: Doubles
    pivots: Doubles
    offsets: Doubles
    squares: Doubles

    def means(self) -> Doubles:
        """In the caller's units."""
        return (self.pivots + self.offsets) / self.scales

    def spreads(self, ddof: int) -> Doubles:
        """The scaled standard deviations; exactly 0 for a flat line."""
        return np.sqrt(self.squares / np.maximum(self.counts - ddof, 1))


class Lines:
    """``values`` has a row for each line, and may be the caller's own memory."""

    def __init__(self, X: Any, axis: Axis, call: Call) -> None:
        one_of("axis", axis, ("rows", "columns"))
        self.X, self.cells, self.axis, self.call = X, as_cells(X), axis, call
        values = self.cells.values
        if values.ndim != 2 or values.size == 0:
            raise ValueError(f"X must have rows and columns, but its shape is {values.shape}")
        values = values if values.flags.forc else values.copy("K")
        self.values = values if axis == "rows" else values.T

    def moments(self) -> Moments:
        return Moments(*self._statistic(core.moments))

    def medians(self) -> Doubles:
        return self._statistic(core.medians)

    def linear(
        self, scales: Doubles, pivots: Doubles, offsets: Doubles, factors: Doubles
    ) -> Floats:
        """The table of ``(cell * scale - pivot - offset) * factor``."""
        terms = scales, pivots, offsets, factors
        return self._upright(core.transform(self.values, "linear", *terms, self.call)[0])

    def filled(self, fillers: Doubles) -> Floats:
        """The table with its missing cells replaced."""
        terms = fillers, fillers, fillers, fillers  # It reads only the pivots.
        return self._upright(core.transform(self.values, "fill", *terms, self.call)[0])

    def logarithms(self, scales: Doubles, shifts: Doubles, factor: float) -> tuple[Floats, float]:
        """The table of ``factor * log2(cell * scale + shift)``, and the least cell.

        With one scale and one shift, they serve all lines.
        """
        order: Any = "C" if self.values.flags.c_contiguous else "F"
        cells = self.values.reshape(len(scales), -1, order=order)
        terms = scales, -shifts, np.zeros(len(scales)), np.full(len(scales), factor, float)
        result, low, high = core.transform(cells, "logarithm", *terms, self.call)
        if low == -np.inf or high == np.inf:
            self._refuse_infinities()
        return self._upright(result.reshape(self.values.shape, order=order)), low

    def refuse(self, bad: Any, fault: str, remedy: str, axis: Axis = "rows") -> None:
        """Raise an error that names the first rows or columns marked ``bad``, if any is."""
        if bad.any():
            names = self.cells.row_names if axis == "rows" else self.cells.column_names
            where = name_some(np.flatnonzero(bad), names, axis[:-1])
            raise ValueError(f"X has {fault} in {where}; {remedy}") from None

    def dressed(self, result: Floats, rows: Any = slice(None)) -> Any:
        """Give a new array the precision and the names of the input."""
        X, result = self.X, result.astype(self.values.dtype, copy=False)
        if not is_instance(X, "pandas", "DataFrame"):
            return result
        frame = require("pandas").DataFrame
        return frame(result, X.index[rows].copy(), X.columns.copy(), copy=False)

    def _upright(self, lines: Floats) -> Floats:
        return lines if self.axis == "rows" else lines.T

    def _statistic(self, find: Callable[[Floats, Call], Doubles]) -> Doubles:
        try:
            return find(self.values, self.call)
        except CoreError:
            self._refuse_infinities()
            raise

    def _refuse_infinities(self) -> None:
        self.refuse(np.isinf(self.cells.values).any(axis=1), "infinities", "replace them with NaN")
