"""Checked rows: what every method and measure starts from."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from cyclust._bindings.calls import Call, CoreError
from cyclust._bindings.rows import METRICS, Rows
from cyclust._input.cells import Cells, Floats, as_cells, load_cells
from cyclust._input.names import LazyNames, Names, in_row_order, name_some, read_names
from cyclust._input.options import one_of

if TYPE_CHECKING:
    from cyclust._input.chunks import Chunks

# The metrics under which a cluster has a mean.
CENTER_METRICS = ("euclidean", "cosine", "correlation", "spearman")
MOST_ROWS = 2**40
# Float64 cannot hold the squares of two rows that differ more in size, in any one unit.
WIDEST_RATIO = 1e150


@dataclass(frozen=True, eq=False)
class Table:
    """Rows that have passed the door. Given in place of ``X``, they are not checked again."""

    values: Floats
    lazy_row_names: LazyNames
    column_names: Names
    metric: str
    weights: NDArray[np.float64] | None
    rows: Rows

    @property
    def row_names(self) -> Names:
        return read_names(self.lazy_row_names)

    @property
    def n(self) -> int:
        return self.rows.n

    @property
    def d(self) -> int:
        return self.rows.d


def as_table(
    X: Any,
    metric: str | None,
    call: Call,
    *,
    metrics: Collection[str] = METRICS,
    sample_weight: Any = None,
) -> Table:
    """Check X for one of ``metrics``. None is Euclidean, unless X looks like distances."""
    if isinstance(X, Table):
        if metric in (None, X.metric) and X.metric in metrics and sample_weight is None:
            return X
        metric = metric or X.metric
        sample_weight = X.weights if sample_weight is None else sample_weight
        cells = Cells(X.values, X.lazy_row_names, X.column_names)
    else:
        cells = X if isinstance(X, Cells) else as_cells(X)
    if metric is None:
        refuse_distances(cells.values, metrics)
    metric = one_of("metric", "euclidean" if metric is None else metric, metrics)
    if metric == "precomputed":
        _check_distance_shape(cells.values)
    else:
        check_shape(cells.values, "precomputed" in metrics)
    weights = None if sample_weight is None else as_weights(sample_weight, cells)
    return Table(*cells, metric, weights, checked_rows(cells, metric, weights, call))


def checked_rows(
    cells: Cells, metric: str, weights: NDArray[np.float64] | None, call: Call, first_row: int = 0
) -> Rows:
    """Survey cells of a checked shape, which may be a block that begins at ``first_row``."""
    try:
        rows = Rows(cells.values, metric, weights, call)
    except CoreError as error:
        raise ValueError(_explain(error.args[0], cells, metric, first_row)) from None
    if rows.peak > 1e100 and metric in ("euclidean", "sqeuclidean"):
        _refuse_giants(cells, first_row)
    return rows


def _refuse_giants(cells: Cells, first_row: int) -> None:
    """One stand-in for infinity would silently put all the ordinary rows at distance 0."""
    sizes = np.maximum(np.fmax.reduce(cells.values, 1), -np.fmin.reduce(cells.values, 1))
    giants = np.flatnonzero(sizes / WIDEST_RATIO > sizes.min(where=sizes > 0, initial=np.inf))
    if giants.size:
        raise ValueError(
            f"X has values of up to {sizes.max():.2g} in "
            f"{name_some(first_row + giants, cells.row_names)}, beside which the distances of its "
            "smallest rows would vanish; replace them, or mark them as missing with NaN"
        )


def as_new_rows(X: Any, d: int, column_names: Names, metric: str, call: Call) -> Table:
    """Rows for a fitted model. Named columns are matched to those of the fit."""
    if isinstance(X, Table):
        X = Cells(X.values, X.lazy_row_names, X.column_names)
    cells = X if isinstance(X, Cells) else as_cells(X)
    check_shape(cells.values, False)
    return as_table(with_columns(cells, d, column_names, "X"), metric, call)


def as_centers(
    init: Any, k: int, table: Table | Chunks, argument: str = "init"
) -> NDArray[np.float64]:
    """A given start, as k finite rows as wide as the table."""
    cells = load_cells(init, argument)
    if cells.values.shape != (k, table.d):
        raise ValueError(f"{argument} must have shape {(k, table.d)}, not {cells.values.shape}")
    centers = with_columns(cells, table.d, table.column_names, argument).values
    centers = np.ascontiguousarray(centers, np.float64)
    if not np.isfinite(centers).all():
        bad = name_some(np.flatnonzero(~np.isfinite(centers).all(1)), None)
        raise ValueError(f"{argument} has missing or infinite cells in {bad}; fill them in")
    if table.metric != "euclidean" and (flat := is_flat(centers, table.metric)).any():
        raise ValueError(f"{argument} has no direction in {name_some(np.flatnonzero(flat), None)}")
    return centers


def _explain(fault: str, cells: Cells, metric: str, first_row: int) -> str:
    """Say what the core found wrong with the cells, where, and what to do."""

    def rows(test: Callable[[Floats], Any]) -> str:
        step = max(1, 2**22 // cells.values.shape[1])
        starts = range(0, len(cells.values), step)
        found = [i + np.flatnonzero(test(cells.values[i : i + step])) for i in starts]
        return name_some(first_row + np.concatenate(found), cells.row_names)

    if fault == "bad distances":
        return (
            'under metric="precomputed", X must hold distances: none negative and, if square, '
            "symmetric with a zero diagonal"
        )
    if fault == "infinite cell":
        where = f" in {rows(lambda block: np.isinf(block).any(1))}" if cells.values.ndim > 1 else ""
        return f"X has infinite values{where}; replace them, or mark them as missing with NaN"
    if fault == "empty row":
        return (
            f"X has only missing values in {rows(lambda block: np.isnan(block).all(1))}; drop them"
        )
    if fault == "flat row":
        return (
            f"X is {'all zero' if metric == 'cosine' else 'constant'} in "
            f"{rows(lambda block: is_flat(block, metric))}, where {metric} distance is undefined; "
            "drop them or use another metric"
        )
    return f"X cannot be used: {fault}"


def is_flat(block: Floats, metric: str) -> NDArray[np.bool_]:
    high, low = np.fmax.reduce(block, 1), np.fmin.reduce(block, 1)
    return (high == low) & ((high == 0) | (metric != "cosine"))


def with_columns(cells: Cells, d: int, wanted: Names, argument: str) -> Cells:
    given = cells.column_names
    if cells.values.shape[1] != d:
        raise ValueError(f"{argument} has {cells.values.shape[1]} columns, but the fit has {d}")
    if given is None or wanted is None or np.array_equal(given, wanted):
        return cells
    place = {name: j for j, name in enumerate(given)}
    if absent := [j for j, name in enumerate(wanted) if name not in place]:
        raise ValueError(
            f"{argument} lacks the fit's {name_some(absent, wanted, 'column')}; "
            "rename its columns, or pass an array to go by position"
        )
    if len(set(wanted)) < d or len(place) < d:
        raise ValueError(f"{argument} has repeated column names in another order than the fit's")
    return Cells(cells.values[:, [place[name] for name in wanted]], cells.lazy_row_names, wanted)


def check_shape(values: Floats, takes_distances: bool) -> None:
    if values.ndim != 2:
        remedy = "; use X.reshape(-1, 1) for one column or X.reshape(1, -1) for one row"
        if takes_distances:
            remedy += ', or metric="precomputed" for condensed distances'
        remedy *= values.ndim == 1
        raise ValueError(f"X must be 2-D, rows by columns, not {values.ndim}-D{remedy}")
    if not values.size:
        raise ValueError(f"X is empty: its shape is {values.shape}")
    if len(values) > MOST_ROWS:
        raise ValueError(f"X has {len(values):,} rows; the limit is {MOST_ROWS:,}")


def _check_distance_shape(values: Floats) -> None:
    n = round((1 + (1 + 8 * values.size) ** 0.5) / 2)
    square = values.ndim == 2 and values.shape[0] == values.shape[1]
    if not values.size or not (square or (values.ndim == 1 and n * (n - 1) // 2 == values.size)):
        raise ValueError(
            'under metric="precomputed", X must be an n x n matrix or its n (n - 1) / 2 condensed '
            f"distances; its shape is {values.shape}"
        )


def refuse_distances(values: Floats, metrics: Collection[str]) -> None:
    if values.ndim != 2 or not values.shape[0] == values.shape[1] > 2:
        return
    corner = values[:200, :200]
    if not np.isfinite(largest := np.fmax.reduce(corner, None)) or largest <= 0:
        return
    rounding = 1e-6 * largest
    if (
        (np.abs(values.diagonal()) <= rounding).all()
        and not (corner < -rounding).any()
        and np.allclose(corner, corner.T, 0, rounding, equal_nan=True)
    ):
        remedy = 'metric="precomputed"' if "precomputed" in metrics else "the rows themselves"
        raise ValueError(
            f"X looks like a matrix of distances. Pass {remedy}, or name a metric to treat "
            "its rows as data"
        )


def as_weights(sample_weight: Any, cells: Cells) -> NDArray[np.float64]:
    given = as_cells(sample_weight, "sample_weight")
    check_weight_shape(given.values, len(cells.values))
    weights = np.ascontiguousarray(
        in_row_order(given.values, given.lazy_row_names, cells.lazy_row_names), np.float64
    )
    check_heaviest(heaviest_of(weights, cells.lazy_row_names))
    return weights


def check_weight_shape(weights: Any, n: int) -> None:
    if weights.shape != (n,):
        raise ValueError(f"sample_weight must have shape ({n},), not {weights.shape}")


def heaviest_of(weights: NDArray[np.float64], row_names: LazyNames, first_row: int = 0) -> float:
    """The largest of some weights, all of which must be usable."""
    heaviest = float(weights.max())
    if not (weights.min() >= 0 and heaviest < np.inf):
        bad = first_row + np.flatnonzero(~((weights >= 0) & (weights < np.inf)))
        where = name_some(bad, row_names)
        raise ValueError(
            f"sample_weight must be finite and not negative, which it is not in {where}"
        )
    return heaviest


def check_heaviest(heaviest: float) -> None:
    if not 1e-100 <= heaviest <= 1e100:
        problem = "must not be all zero" if heaviest == 0 else "must peak within 1e-100..1e100"
        raise ValueError(f"sample_weight {problem}")
