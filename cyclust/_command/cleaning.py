"""From the table as read to the rows that are clustered, with an account of every step."""

from argparse import Namespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cyclust import preprocess
from cyclust._input.names import name_some
from cyclust._warnings import warn
from cyclust.io._names import is_doubtful

# Logarithms of expression stay below about 25, in any base that is in use.
LARGEST_LOGARITHM = 50
# Samples of one study seldom differ by this factor in the spread of their values.
WIDEST_SPREADS = 30


class Cleaning:
    """``table`` is genes by samples. ``steps`` says what was done, and ``dropped`` to whom."""

    def __init__(self, table: Any, options: Namespace) -> None:
        self.table = table
        self.steps: list[str] = []
        self.dropped: dict[str, list[str]] = {"id": [], "kind": [], "reason": []}
        self.units = "value"
        self._drop(table.notna().any().to_numpy(), "no values", "sample")
        if options.scale != "none":
            _doubt_odd_samples(self.table, options.keep)
        log = _guess_log(self.table) if options.log == "auto" else options.log
        library_sizes = self.table.sum().to_numpy()
        usable = preprocess.rows_to_keep(self.table, max_missing=options.max_missing)
        self._drop(usable, f"over {options.max_missing:.0%} missing")
        self._drop_flat()
        if log == "cpm":
            enough = self.table.sum(axis=1).to_numpy() >= options.min_count
            self._drop(enough, f"under {options.min_count} reads (--min-count)")
        self._take_log(log, library_sizes, guessed=options.log == "auto")
        if options.top:
            variable = preprocess.rows_to_keep(self.table, top=options.top)
            self._drop(variable, f"not among the {options.top:,} most variable (--top)")
        self._scale(options.scale)

    def _drop(self, keep: NDArray[np.bool_], reason: str, kind: str = "gene") -> None:
        if keep.all():
            return
        if not keep.any():
            raise ValueError(f"no {kind} is left: all {len(keep):,} are dropped as {reason}")
        names = (self.table.index if kind == "gene" else self.table.columns).to_numpy()
        gone = np.flatnonzero(~keep)
        self.steps.append(f"Dropped {len(gone):,}, {reason}: {name_some(gone, names, kind)}.")
        self.dropped["id"] += names[gone].tolist()
        self.dropped["kind"] += [kind] * len(gone)
        self.dropped["reason"] += [reason] * len(gone)
        self.table = self.table.loc[keep] if kind == "gene" else self.table.loc[:, keep]

    def _drop_flat(self) -> None:
        self._drop(preprocess.rows_to_keep(self.table, drop_flat=True), "flat")

    def _take_log(self, log: str, library_sizes: NDArray[np.float64], guessed: bool) -> None:
        undo = " (--log none keeps them as they are)" * guessed
        if log == "cpm":
            self.table = preprocess.log_cpm(self.table, library_sizes=library_sizes)
            self.units = "log2 CPM"
            self.steps.append(f"Took the values for raw counts, and made them log2 CPM{undo}.")
        elif log == "log2":
            self.table, self.units = preprocess.log(self.table), "log2(value + 1)"
            self.steps.append(f"Took the values for unlogged, and made them log2(x + 1){undo}.")
        elif guessed and (largest := np.nanmax(np.abs(self.table))) > LARGEST_LOGARITHM:
            self.steps.append(
                f"The values reach {largest:,.0f} and are hardly logarithms, but some are "
                "negative, so no logarithm was taken."
            )
        if log != "none":
            self._drop_flat()

    def _scale(self, scale: str) -> None:
        if scale == "standardize":
            if self.table.shape[1] < 3:
                raise ValueError("standardising genes needs at least 3 samples; use --scale none")
            self.table, self.units = preprocess.standardize(self.table), "z-score"
            self.steps.append("Standardised each gene.")
        elif scale == "center":
            self.table, self.units = preprocess.center(self.table), f"centred {self.units}"
            self.steps.append("Centred each gene.")


def _doubt_odd_samples(table: Any, confirmed: list[str]) -> None:
    """Warn of a few columns with another spread than the rest, or with fractions among counts."""
    if table.shape[0] < 10 or table.shape[1] < 4:
        return
    values = table.to_numpy()
    with np.errstate(all="ignore"):
        spreads = np.nanstd(values, 0)
        odd = np.abs(np.log(spreads / np.median(spreads))) > np.log(WIDEST_SPREADS)
        fractions = (values > np.floor(values)).any(0)
    if 4 * fractions.sum() <= len(fractions):
        odd |= fractions
    # The reader has warned of the doubtful names already.
    odd &= [name not in confirmed and not is_doubtful(str(name)) for name in table.columns]
    if odd.any():
        warn(
            f"the values of {name_some(np.flatnonzero(odd), table.columns.to_numpy(), 'column')} "
            "are unlike those of the other samples. Pass --ignore to set a column aside, or --keep "
            "to confirm"
        )


def _guess_log(table: Any) -> str:
    values = table.to_numpy()
    low, high = np.nanmin(values), np.nanmax(values)
    if low >= 0 and high > 1 and np.array_equal(values, values.round(), equal_nan=True):
        return "cpm"
    return "log2" if low >= 0 and high > LARGEST_LOGARITHM else "none"
