"""Arrays, frames and their kin as a float array with names. Nothing is copied without need."""

import mmap
import sys
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cyclust._input.names import IndexNames, LazyNames, Names, name_some, read_names

Floats = NDArray[np.floating[Any]]

# Arrays of more cells than these are streamed: memory maps, and any other.
LARGEST_MAP = 2**25
LARGEST_ARRAY = 2**30

WHAT_SCALES = (
    "kmeans, fuzzy_cmeans, gaussian_mixture and batch som take it block by block, and a tree can "
    "be built over their centers"
)


class Cells(NamedTuple):
    """Native, aligned float32 or float64, with NaN for what is missing."""

    values: Floats
    lazy_row_names: LazyNames = None
    column_names: Names = None

    @property
    def row_names(self) -> Names:
        return read_names(self.lazy_row_names)


def is_instance(value: object, module: str, name: str) -> bool:
    """Test for a class of an optional package, without importing it."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_lazy(X: Any) -> bool:
    """Whether X is a Dask collection, or wraps one."""
    return hasattr(X, "__dask_graph__") and X.__dask_graph__() is not None


def is_large_map(X: Any) -> bool:
    """Whether X is an array of more than LARGEST_MAP cells that lie in a memory map."""
    if not isinstance(X, np.ndarray) or X.size <= LARGEST_MAP:
        return False
    while isinstance(X, np.ndarray | memoryview):
        X = X.base if isinstance(X, np.ndarray) else X.obj
    return isinstance(X, mmap.mmap)


def is_streamed(X: Any) -> bool:
    large = is_large_map(X) or (isinstance(X, np.ndarray) and X.size > LARGEST_ARRAY)
    return large and X.dtype.kind in "biuf"


def as_cells(X: Any, argument: str = "X") -> Cells:
    """All the cells at once. A table that is out of memory is not loaded for that."""
    if type(X) is np.ndarray and _is_ready(X):
        return Cells(X)
    if is_lazy(X) and X.ndim > 1:
        raise TypeError(
            f"{argument} is a Dask collection, and this needs all its rows in memory at once. Pass "
            f"{argument}.compute() if it fits; otherwise {WHAT_SCALES}"
        )
    if is_large_map(X) and X.ndim > 1 and X.dtype.kind in "biuf" and not _is_ready(X):
        raise TypeError(
            f"{argument} is a large memory map of {X.dtype}, and this needs all its rows at once "
            f"as native floats. Pass np.array({argument}) if it fits; otherwise {WHAT_SCALES}"
        )
    return load_cells(X, argument)


def load_cells(X: Any, argument: str = "X") -> Cells:
    if type(X) is np.ndarray:
        return Cells(_floats(X, argument))
    if is_instance(X, "pandas", "DataFrame"):
        return Cells(_from_pandas(X, argument), IndexNames(X.index), X.columns.to_numpy())
    if is_instance(X, "pandas", "Series"):
        return Cells(_from_pandas(X.to_frame(), argument)[:, 0], IndexNames(X.index))
    if is_instance(X, "anndata", "AnnData"):
        unread = parts_of_anndata(X, argument)
        return unread._replace(values=as_cells(unread.values, argument).values)
    if is_instance(X, "cyclust.datasets", "Dataset"):
        return Cells(_floats(X.X, argument), X.row_names, X.column_names)
    if is_instance(X, "polars", "DataFrame"):
        columns = np.array(X.columns, object)
        refuse_columns([dtype.is_temporal() for dtype in X.dtypes], columns, argument)
        return Cells(_floats(X.to_numpy(), argument, None, columns), None, columns)
    if hasattr(X, "nnz"):
        raise TypeError(f"{argument} is sparse, which is not supported; pass {argument}.toarray()")
    if isinstance(X, list | tuple) and X and is_instance(X[0], "numpy.ma", "MaskedArray"):
        X = np.ma.array(X)
    if is_instance(X, "numpy.ma", "MaskedArray"):
        return Cells(np.where(np.ma.getmaskarray(X), np.nan, _floats(X.filled(0), argument)))
    try:
        array = np.asarray(X)
    except ValueError as error:
        raise ValueError(f"the rows of {argument} must all have the same length") from error
    if array.dtype.kind in "US" and not isinstance(X, np.ndarray):
        array = np.array(X, object)
    return Cells(_floats(array, argument))


def parts_of_anndata(X: Any, argument: str = "X") -> Cells:
    """The matrix, unread, and the names of its rows and columns."""
    if X.X is None:
        raise ValueError(f"{argument}.X is None; pass a matrix of its layers or its obsm")
    if hasattr(X.X, "nnz"):
        raise TypeError(
            f"{argument}.X is sparse, which is not supported; pass {argument}.to_df(), or a dense "
            f'matrix such as {argument}.obsm["X_pca"]'
        )
    return Cells(X.X, IndexNames(X.obs_names), X.var_names.to_numpy())


def for_core(value: Any) -> Any:
    """The same, with every array in it aligned and row-major, as the core needs all but the cells.

    An array that has come from another process may lie at any address in its message.
    """
    if isinstance(value, np.ndarray):
        return value if value.flags.aligned and value.flags.c_contiguous else value.copy()
    if isinstance(value, partial):
        return partial(for_core(value.func), *for_core(value.args), **for_core(value.keywords))
    if type(value) is dict:
        return {key: for_core(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return getattr(value, "_make", type(value))(map(for_core, value))
    return value


def refuse_columns(unfit: list[bool], names: Names, argument: str) -> None:
    """For frames that would turn dates or text into numbers unasked."""
    if any(unfit):
        where = name_some(np.flatnonzero(unfit), names, "column")
        raise TypeError(f"{argument} has no numbers in {where}; keep only the numeric columns")


def _is_ready(array: NDArray[Any]) -> bool:
    return array.dtype.char in "fd" and array.dtype.isnative and array.flags.aligned


def float_type(dtypes: Any) -> type:
    return np.float32 if all(t.kind == "f" and t.itemsize <= 4 for t in dtypes) else np.float64


def _from_pandas(frame: Any, argument: str) -> Floats:
    if _is_ready(values := frame.to_numpy()):  # Listing the dtypes takes longer than a small fit.
        return values
    dtypes = set(frame.dtypes)
    if not all(dtype.kind in "biuf" for dtype in dtypes):
        cells = frame.to_numpy(object)
        return _floats(cells, argument, frame.index.to_numpy(), frame.columns.to_numpy())
    if all(isinstance(dtype, np.dtype) for dtype in dtypes):
        return _floats(frame.to_numpy(float_type(dtypes)), argument)
    return frame.to_numpy(float_type(dtypes), na_value=np.nan)


def _floats(
    array: NDArray[Any], argument: str, rows: Names = None, columns: Names = None
) -> Floats:
    dtype = array.dtype
    if _is_ready(array):
        return array
    if dtype.kind in "biuf":
        with np.errstate(over="ignore"):
            return array.astype(float_type([dtype]))
    if dtype.kind == "c":
        raise ValueError(f"{argument} is complex. Complex data not supported: pass real numbers")
    if dtype.kind != "O":
        kind = "text" if dtype.kind in "UST" else str(dtype)
        raise TypeError(f"{argument} holds {kind}; it must hold numbers")
    absent = (None, np.ma.masked, getattr(sys.modules.get("pandas"), "NA", None))
    values = np.empty(array.shape)
    for place, cell in np.ndenumerate(array):
        if isinstance(cell, Real | np.bool_) or type(cell).__name__ == "Decimal":
            values[place] = float(cell)
        elif any(cell is marker for marker in absent):
            values[place] = np.nan
        else:
            raise TypeError(_not_a_number(argument, cell, place, rows, columns))
    return values


def _not_a_number(
    argument: str, cell: object, place: tuple[int, ...], rows: Names, columns: Names
) -> str:
    kind = "text" if isinstance(cell, str | bytes) else type(cell).__name__
    if not place:
        return f"{argument} must be a table of numbers, not {kind} ({cell!r:.60})"
    where = name_some(place[:1], rows)
    if len(place) > 1:
        where += f", {name_some(place[1:2], columns, 'column')}"
    return (
        f"{argument} has {kind} ({cell!r:.60}) in {where}; keep only the numeric columns, "
        "with names in the index and NaN for missing values"
    )
