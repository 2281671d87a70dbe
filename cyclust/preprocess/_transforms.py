"""Logarithms, centring and standardising."""

import math
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cyclust._input.cells import Cells, as_cells, is_instance
from cyclust._input.options import one_of, real_number, running, whole_number
from cyclust.preprocess._lines import Axis, Lines


def log(
    X: ArrayLike, *, base: float = 2.0, pseudocount: float = 1.0, n_threads: int | None = None
) -> Any:
    """Take the logarithm of ``X + pseudocount``.

    Parameters
    ----------
    X : array-like or DataFrame
        Every cell must exceed ``-pseudocount``.
    base : float
        Greater than 1.
    pseudocount : float
        Added first, so that zeros have a logarithm. Use 0 for ratios.
    n_threads : int, optional

    Examples
    --------
    >>> log([[0, 1, 7]])
    array([[0., 1., 3.]])
    """
    _check_above("base", base, 1)
    pseudocount = real_number("pseudocount", pseudocount, 0)
    with running(n_threads) as call:
        rows = Lines(X, "rows", call)
        logs, least = rows.logarithms(np.ones(1), np.full(1, pseudocount), 1 / math.log2(base))
    if least <= -pseudocount:
        rows.refuse(
            (rows.values <= np.float64(-pseudocount)).any(axis=1),
            f"values that are not positive after adding pseudocount={pseudocount:g}",
            "raise it, unless the values are logarithms already",
        )
    return rows.dressed(logs)


def log_cpm(
    X: ArrayLike,
    *,
    prior_count: float = 2.0,
    library_sizes: ArrayLike | None = None,
    n_threads: int | None = None,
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
    n_threads : int, optional

    Examples
    --------
    >>> log_cpm([[0, 0], [10, 20], [990, 1980]]).round(2)
    array([[10.38, 10.38],
           [13.46, 13.46],
           [19.92, 19.92]])
    """
    _check_above("prior_count", prior_count, 0)
    with running(n_threads) as call:
        columns = Lines(X, "columns", call)
        if library_sizes is None:
            moments = columns.moments()
            with np.errstate(over="ignore"):
                sizes = moments.means() * moments.counts
        else:
            sizes = _library_sizes(library_sizes, columns.cells)
        if not 1e-100 <= sizes.min() <= sizes.max() <= 1e100:
            _refuse_negatives(columns)
            columns.refuse(sizes == 0, "no counts", "drop these samples", "columns")
            extreme = (sizes < 1e-100) | (sizes > 1e100)
            fault = "a library size outside 1e-100..1e100"
            columns.refuse(extreme, fault, "log_cpm takes raw counts", "columns")
        priors = prior_count * (sizes / sizes.mean())
        scales = 1e6 / (sizes + 2 * priors)
        logs, least = columns.logarithms(scales, priors * scales, 1)
    if least < 0:
        _refuse_negatives(columns)
    return columns.dressed(logs)


def center(
    X: ArrayLike,
    *,
    axis: Axis = "rows",
    method: Literal["mean", "median"] = "mean",
    n_threads: int | None = None,
) -> Any:
    """Subtract from each row, or each column, the mean or median of its observed cells.

    Parameters
    ----------
    X : array-like or DataFrame
        Genes by samples.
    axis : {"rows", "columns"}
        What gets a centre of 0.
    method : {"mean", "median"}
        The centre.
    n_threads : int, optional

    Examples
    --------
    >>> center([[1, 2, 6], [4, np.nan, 8]])
    array([[-2., -1.,  3.],
           [-2., nan,  2.]])
    """
    one_of("method", method, ("mean", "median"))
    with running(n_threads) as call:
        lines = Lines(X, axis, call)
        if method == "mean":
            _, scales, pivots, offsets, _ = lines.moments()
        else:
            pivots = lines.medians()
            scales, offsets = np.ones_like(pivots), np.zeros_like(pivots)
        return lines.dressed(lines.linear(scales, pivots, offsets, 1 / scales))


def standardize(
    X: ArrayLike,
    *,
    axis: Axis = "rows",
    ddof: int = 1,
    flat: Literal["raise", "zero"] = "raise",
    n_threads: int | None = None,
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
    n_threads : int, optional

    Examples
    --------
    >>> standardize([[10, 20, 30], [5, 5, 5]], flat="zero")
    array([[-1.,  0.,  1.],
           [ 0.,  0.,  0.]])
    """
    whole_number("ddof", ddof, 0, 1)
    one_of("flat", flat, ("raise", "zero"))
    with running(n_threads) as call:
        lines = Lines(X, axis, call)
        moments = lines.moments()
        spreads = moments.spreads(ddof)
        if not spreads.all():
            drop = "filter_rows(X, drop_flat=True) drops them" if axis == "rows" else "drop them"
            refused = (spreads == 0) & (moments.counts > 0) & (flat == "raise")
            lines.refuse(refused, "no variation", f"{drop}, or pass flat='zero'", axis)
            spreads[spreads == 0] = 1
        scores = lines.linear(moments.scales, moments.pivots, moments.offsets, 1 / spreads)
    return lines.dressed(scores)


def _refuse_negatives(columns: Lines) -> None:
    columns.refuse((columns.values < 0).any(axis=0), "negative values", "log_cpm takes raw counts")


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


def _check_above(argument: str, value: float, bound: float) -> None:
    if real_number(argument, value, -math.inf) <= bound:
        raise ValueError(f"{argument} must be above {bound}, not {value}")
