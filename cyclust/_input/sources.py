"""The door for functions that scale: it gives a Table if the rows fit, and Chunks otherwise."""

from collections.abc import Collection
from typing import Any

import numpy as np

from cyclust._bindings.calls import Call
from cyclust._bindings.rows import METRICS
from cyclust._input import cells as limits
from cyclust._input.cells import (
    Cells,
    as_cells,
    for_core,
    is_instance,
    is_lazy,
    is_streamed,
    load_cells,
    parts_of_anndata,
)
from cyclust._input.chunks import Chunks, RowTask
from cyclust._input.dask_arrays import DaskRows, as_dask_array
from cyclust._input.names import Names, in_row_order
from cyclust._input.options import one_of
from cyclust._input.streams import Stream
from cyclust._input.table import (
    Table,
    as_new_rows,
    as_table,
    check_shape,
    check_weight_shape,
    refuse_distances,
    with_columns,
)

Source = Table | Chunks


def as_source(
    X: Any,
    metric: str | None,
    call: Call,
    *,
    metrics: Collection[str] = METRICS,
    sample_weight: Any = None,
) -> Source:
    """As `as_table`, but Dask arrays, large memory maps and very large arrays are not loaded."""
    if type(X) is np.ndarray and X.size <= limits.LARGEST_MAP:
        return as_table(X, metric, call, metrics=metrics, sample_weight=sample_weight)
    if isinstance(X, Chunks):
        if metric in (None, X.metric) and X.metric in metrics and sample_weight is None:
            return X
        metric = metric or X.metric
        sample_weight = X.weights if sample_weight is None else sample_weight
    cells, chunked = (X, False) if metric == "precomputed" else _opened(X)
    if not chunked:
        return as_table(cells, metric, call, metrics=metrics, sample_weight=sample_weight)
    if metric is None and cells.values.shape[0] == cells.values.shape[1]:
        refuse_distances(load_cells(cells.values[:200, :200]).values, metrics)
    metric = one_of("metric", "euclidean" if metric is None else metric, metrics)
    weights = None if sample_weight is None else _unread_weights(sample_weight, cells)
    return _chunks(cells, metric, weights).surveyed(call)


def as_new_source(X: Any, d: int, column_names: Names, metric: str, call: Call) -> Source:
    """As `as_new_rows`. Chunks are not surveyed: each block is checked when it is read."""
    cells, chunked = _opened(X)
    if not chunked:
        return as_new_rows(cells, d, column_names, metric, call)
    return _chunks(with_columns(cells, d, column_names, "X"), metric, None)


def each_row(
    source: Source, task: RowTask, call: Call, dtype: Any, width: int | None = None
) -> Any:
    """``task(rows, call=call)``, which gives each row one entry, or ``width``. Their ``dtype``
    is None if it is the rows' own float type."""
    if isinstance(source, Table):
        return for_core(task)(source.rows, call=call)
    return source.map(task, call, dtype or source.float_type, width)


def _opened(X: Any) -> tuple[Any, bool]:
    """X as Cells or a Table, and whether it is to be read in blocks."""
    if isinstance(X, Table):
        return X, False
    if isinstance(X, Chunks):
        return Cells(X.values, X.row_names, X.column_names), True
    if type(X) is np.ndarray and not is_streamed(X):
        return as_cells(X), False
    if is_instance(X, "anndata", "AnnData"):
        unread = parts_of_anndata(X)
        inner, chunked = _opened(unread.values)
        return unread._replace(values=inner.values), chunked
    if is_lazy(X):
        cells = as_dask_array(X)
        if cells.values.dtype.kind not in "biuf":
            raise TypeError(f"X holds {cells.values.dtype}; it must hold real numbers")
    else:
        cells = X if isinstance(X, Cells) else Cells(X) if is_streamed(X) else as_cells(X)
        if not is_streamed(cells.values):
            return cells, False
    check_shape(cells.values, False)
    return cells, True


def _chunks(cells: Cells, metric: str, weights: Any) -> Chunks:
    parts = cells.values, cells.row_names, cells.column_names, metric, weights
    return DaskRows(*parts).aligned() if is_lazy(cells.values) else Stream(*parts)


def _unread_weights(weights: Any, cells: Cells) -> Any:
    """One weight a row. Their values are checked with the blocks."""
    if is_lazy(weights) and is_lazy(cells.values):
        weights = as_dask_array(weights).values
    elif not isinstance(weights, np.ndarray):
        given = as_cells(weights, "sample_weight")
        check_weight_shape(given.values, len(cells.values))
        weights = in_row_order(given.values, given.row_names, cells.row_names)
    check_weight_shape(weights, len(cells.values))
    return weights
