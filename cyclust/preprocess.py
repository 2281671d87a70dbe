"""Filter, transform and complete a table of genes by samples before clustering.

A pandas frame gives a frame with the same names, and anything else gives an array. float32 stays
float32 and other numbers become float64. NaN, ``pd.NA`` and masked cells are missing, and come
back as NaN. The input is never changed.
"""

import math
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cyclust._bindings import validity
from cyclust._input.cells import Cells, as_cells, is_instance, name_some
from cyclust._input.options import Progress, one_of, real_number, running, whole_number
from cyclust._input.table import as_table
from cyclust._optional import require

__all__ = ["center", "filter_rows", "impute", "log", "log_cpm", "rows_to_keep", "standardize"]

Axis = Literal["rows", "columns"]
_AXES = ("rows", "columns")


def rows_to_keep(
    X: ArrayLike,
    *,
    max_missing: float = 1.0,
    min_variance: float | None = None,
    drop_flat: bool = False,
    top: int | None = None,
) -> NDArray[np.bool_]:
    """Mark the rows that `filter_rows` keeps, to filter annotations alike or to list the others.

    Parameters
    ----------
    X, max_missing, min_variance, drop_flat, top
        As in `filter_rows`.

    Returns
    -------
    ndarray of bool
        One entry for each row.

    Examples
    --------
    >>> rows_to_keep([[1, 2], [3, 3], [0, 9]], drop_flat=True)
    array([ True, False,  True])
    """
    real_number("max_missing", max_missing, 0, 1)
    if min_variance is not None:
        real_number("min_variance", min_variance, 0)
    if top is not None:
        whole_number("top", top, 1)
    values = _checked(X).values
    missing = np.isnan(values).mean(axis=1)
    keep = (missing <= max_missing) & (missing < 1)
    if min_variance is None and top is None and not drop_flat:
        return keep
    deviations, unit = _deviations(values)
    with np.errstate(over="ignore"):
        spread = _spread(deviations, ddof=1) * unit
    if drop_flat:
        keep &= spread > 0
    if min_variance is not None:
        keep &= spread >= math.sqrt(min_variance) * (1 - 1e-14)  # The bound itself passes.
    if top is not None:
        rows = np.flatnonzero(keep)
        keep[rows[np.argsort(-spread[rows], kind="stable")[top:]]] = False
    return keep


def filter_rows(
    X: ArrayLike,
    *,
    max_missing: float = 1.0,
    min_variance: float | None = None,
    drop_flat: bool = False,
    top: int | None = None,
) -> Any:
    """Keep the rows that are complete and variable enough, in their order.

    Rows with no value at all are always dropped.

    Parameters
    ----------
    X : array-like or DataFrame
        Genes by samples.
    max_missing : float
        The largest share of missing cells in a row, from 0 to 1.
    min_variance : float, optional
        The least variance of a row's observed cells, with divisor n - 1. One cell has variance 0.
    drop_flat : bool
        Drop the rows whose observed cells are all equal.
    top : int, optional
        Of the rows that remain, keep at most this many with the highest variance. The earlier row
        wins a tie.

    Raises
    ------
    ValueError
        If no row remains.

    Examples
    --------
    >>> filter_rows([[1, 2, 3], [0, np.nan, 50], [0, 5, 9]], max_missing=0.25, top=1)
    array([[0., 5., 9.]])
    """
    table = _checked(X)
    keep = rows_to_keep(
        table.values,
        max_missing=max_missing,
        min_variance=min_variance,
        drop_flat=drop_flat,
        top=top,
    )
    if not keep.any():
        raise ValueError(
            f"no row of X passes {max_missing=}, {min_variance=} and {drop_flat=}; loosen them"
        )
    return _like(X, table, table.values[keep], keep)


def log(X: ArrayLike, *, base: float = 2.0, pseudocount: float = 1.0) -> Any:
    """Take the logarithm of ``X + pseudocount``.

    Parameters
    ----------
    X : array-like or DataFrame
        Every cell must exceed ``-pseudocount``.
    base : float
        Greater than 1.
    pseudocount : float
        Added first, so that zeros have a logarithm. Use 0 for ratios.

    Examples
    --------
    >>> log([[0, 1, 7]])
    array([[0., 1., 3.]])
    """
    _check_above("base", base, 1)
    real_number("pseudocount", pseudocount, 0)
    table = _checked(X)
    shifted = np.add(table.values, pseudocount, dtype=np.float64)
    _refuse(
        table,
        (shifted <= 0).any(axis=1),
        f"values that are not positive after adding pseudocount={pseudocount}",
        "raise it, unless the values are logarithms already",
    )
    return _like(X, table, np.log2(shifted, out=shifted) / math.log2(base))


def log_cpm(
    X: ArrayLike, *, prior_count: float = 2.0, library_sizes: ArrayLike | None = None
) -> Any:
    """Turn counts into log2 counts per million, by the formula of edgeR's ``cpm(log=TRUE)``.

    A count y in a library of size L becomes ``log2(1e6 * (y + p) / (L + 2 * p))``, where
    ``p = prior_count * L / mean(L)``. A zero thus has the same value in every sample.

    Parameters
    ----------
    X : array-like or DataFrame
        Counts, genes by samples.
    prior_count : float
        The count added in a library of average size. Greater than 0.
    library_sizes : array-like, optional
        One size for each column; by default its sum. Pass the sums of the whole table if rows have
        been dropped. A Series is matched to the columns of a frame by name.

    Examples
    --------
    >>> log_cpm([[0, 0], [10, 20], [990, 1980]]).round(2)
    array([[10.38, 10.38],
           [13.46, 13.46],
           [19.92, 19.92]])
    """
    _check_above("prior_count", prior_count, 0)
    table = _checked(X)
    _refuse(table, (table.values < 0).any(axis=1), "negative values", "log_cpm takes raw counts")
    if library_sizes is None:
        sizes = np.nansum(table.values, axis=0, dtype=np.float64)
        _refuse(table, sizes == 0, "no counts", "drop these samples", "columns")
    else:
        sizes = _library_sizes(library_sizes, table)
    prior = prior_count * (sizes / sizes.mean())
    shares = table.values + prior
    shares *= 1e6 / (sizes + 2 * prior)
    return _like(X, table, np.log2(shares, out=shares))


def center(X: ArrayLike, *, axis: Axis = "rows", method: Literal["mean", "median"] = "mean") -> Any:
    """Subtract from each row, or each column, the mean or median of its observed cells.

    Parameters
    ----------
    X : array-like or DataFrame
        Genes by samples.
    axis : {"rows", "columns"}
        What gets a centre of 0.
    method : {"mean", "median"}
        The centre.

    Examples
    --------
    >>> center([[1, 2, 6], [4, np.nan, 8]])
    array([[-2., -1.,  3.],
           [-2., nan,  2.]])
    """
    one_of("method", method, ("mean", "median"))
    table = _checked(X)
    values = _along(table.values, axis)
    if method == "mean":
        centered, unit = _deviations(values)
        centered *= unit[:, None]
    else:
        centered = values.astype(np.float64)
        observed = ~np.isnan(values).all(axis=1)
        centered[observed] -= np.nanmedian(centered[observed], axis=1, keepdims=True)
    return _like(X, table, _along(centered, axis))


def standardize(
    X: ArrayLike, *, axis: Axis = "rows", ddof: int = 1, flat: Literal["raise", "zero"] = "raise"
) -> Any:
    """Give each row, or each column, mean 0 and standard deviation 1 over its observed cells.

    Parameters
    ----------
    X : array-like or DataFrame
        Genes by samples.
    axis : {"rows", "columns"}
        What is standardised.
    ddof : {1, 0}
        The variance has divisor ``n - ddof``: 1 as in R, 0 as in scikit-learn.
    flat : {"raise", "zero"}
        What to do where all observed cells are equal: name those rows in an error, or give zeros.

    Examples
    --------
    >>> standardize([[10, 20, 30], [5, 5, 5]], flat="zero")
    array([[-1.,  0.,  1.],
           [ 0.,  0.,  0.]])
    """
    whole_number("ddof", ddof, 0, 1)
    one_of("flat", flat, ("raise", "zero"))
    table = _checked(X)
    deviations, _ = _deviations(_along(table.values, axis))
    spread = _spread(deviations, ddof)
    if flat == "raise":
        drop = "filter_rows(X, drop_flat=True) drops them" if axis == "rows" else "drop them"
        is_flat = (spread == 0) & ~np.isnan(deviations).all(axis=1)
        _refuse(table, is_flat, "no variation", f"{drop}, or pass flat='zero'", axis)
    deviations /= np.where(spread > 0, spread, 1)[:, None]
    return _like(X, table, _along(deviations, axis))


def impute(
    X: ArrayLike,
    *,
    method: Literal["mean", "knn"] = "mean",
    n_neighbors: int = 10,
    n_threads: int | None = None,
    progress: Progress = False,
) -> Any:
    """Fill the missing cells. The observed ones keep their values.

    Parameters
    ----------
    X : array-like or DataFrame
        Genes by samples. Every row needs an observed cell.
    method : {"mean", "knn"}
        ``"mean"`` fills in the mean of the row. ``"knn"`` fills in the mean of the cell's column
        over the nearest rows that have it, by Euclidean distance over the shared columns; where no
        such row shares a column, the mean of the row.
    n_neighbors : int
        The number of those rows. Of two as near, the earlier is taken.
    n_threads : int, optional
    progress : bool or callable
        Show a progress bar, or call ``progress(done, total)``.

    Examples
    --------
    >>> impute([[1, np.nan, 3]])
    array([[1., 2., 3.]])
    >>> impute([[1, np.nan], [2, 7], [9, 0]], method="knn", n_neighbors=1)[0]
    array([1., 7.])
    """
    one_of("method", method, ("mean", "knn"))
    n_neighbors = whole_number("n_neighbors", n_neighbors, 1)
    table = _checked(X)
    missing = np.isnan(table.values)
    _refuse(table, missing.all(axis=1), "no observed value", "filter_rows(X) drops them")
    scaled, unit = _scaled(table.values)
    filled = np.where(missing, (_means(scaled) * unit)[:, None], table.values)
    if method == "knn" and missing.any():
        filled = np.ascontiguousarray(filled)
        with running(n_threads, progress, "impute", "block") as call:
            validity.impute(as_table(table, "euclidean", call).rows, n_neighbors, filled, call)
    return _like(X, table, filled)


def _checked(X: Any) -> Cells:
    """The values may be the caller's own memory."""
    cells = as_cells(X)
    if cells.values.ndim != 2 or cells.values.size == 0:
        raise ValueError(f"X must have rows and columns, but its shape is {cells.values.shape}")
    _refuse(cells, np.isinf(cells.values).any(axis=1), "infinities", "replace them with NaN")
    return cells


def _refuse(cells: Cells, bad: Any, fault: str, remedy: str, axis: Axis = "rows") -> None:
    """Raise an error that names the first rows or columns marked `bad`, if any is."""
    if bad.any():
        names = cells.row_names if axis == "rows" else cells.column_names
        where = name_some(np.flatnonzero(bad), names, axis[:-1])
        raise ValueError(f"X has {fault} in {where}; {remedy}")


def _like(X: Any, cells: Cells, result: NDArray[Any], rows: Any = slice(None)) -> Any:
    """Give a new array the precision and the names of the input."""
    result = result.astype(cells.values.dtype, copy=False)
    if not is_instance(X, "pandas", "DataFrame"):
        return result
    return require("pandas").DataFrame(result, X.index[rows].copy(), X.columns.copy(), copy=False)


def _library_sizes(given: Any, table: Cells) -> NDArray[np.float64]:
    names = table.column_names
    named = is_instance(given, "pandas", "Series")
    if named and names is not None and list(given.index) != list(names):
        given = given.reindex(names)
    sizes = as_cells(given, "library_sizes").values.astype(np.float64)
    n_columns = table.values.shape[1]
    if sizes.shape != (n_columns,) or not (np.isfinite(sizes) & (sizes > 0)).all():
        raise ValueError(f"library_sizes must give a positive size for all {n_columns} columns")
    return sizes


def _along(values: NDArray[Any], axis: Axis) -> NDArray[Any]:
    one_of("axis", axis, _AXES)
    return values if axis == "rows" else values.T


def _scaled(values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Divide each row by a power of two, which is exact, so that no sum or square overflows."""
    largest = np.fmax.reduce(np.abs(values), axis=1, initial=0).astype(np.float64)
    unit = np.ldexp(0.5, np.frexp(largest)[1])
    return values / unit[:, None], unit


def _means(values: NDArray[Any]) -> NDArray[Any]:
    observed = ~np.isnan(values)
    return values.sum(axis=1, where=observed) / np.maximum(observed.sum(axis=1), 1)


def _deviations(values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each row less its mean, in the unit that is returned too. A flat row gives exact zeros."""
    scaled, unit = _scaled(values)
    scaled -= np.fmax.reduce(scaled, axis=1, keepdims=True)
    scaled -= _means(scaled)[:, None]
    return scaled, unit


def _spread(deviations: NDArray[Any], ddof: int) -> NDArray[Any]:
    """The standard deviation of each row; 0 where it has fewer than two cells."""
    observed = ~np.isnan(deviations)
    squares = np.square(deviations).sum(axis=1, where=observed)
    return np.sqrt(squares / np.maximum(observed.sum(axis=1) - ddof, 1))


def _check_above(argument: str, value: float, bound: float) -> None:
    if real_number(argument, value, -math.inf) <= bound:
        raise ValueError(f"{argument} must be above {bound}, not {value}")
