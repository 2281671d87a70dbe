"""Choose rows by how complete and how variable they are."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cyclust._input.options import real_number, running, whole_number
from cyclust.preprocess._lines import Lines


def rows_to_keep(
    X: ArrayLike,
    *,
    max_missing: float = 1.0,
    min_variance: float | None = None,
    drop_flat: bool = False,
    top: int | None = None,
    n_threads: int | None = None,
) -> NDArray[np.bool_]:
    """Mark the rows that `filter_rows` keeps, to filter annotations alike or to list the others.

    Parameters
    ----------
    X, max_missing, min_variance, drop_flat, top, n_threads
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
    with running(n_threads) as call:
        return _passing(Lines(X, "rows", call), max_missing, min_variance, drop_flat, top)


def filter_rows(
    X: ArrayLike,
    *,
    max_missing: float = 1.0,
    min_variance: float | None = None,
    drop_flat: bool = False,
    top: int | None = None,
    n_threads: int | None = None,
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
    n_threads : int, optional

    Raises
    ------
    ValueError
        If no row remains.

    Examples
    --------
    >>> filter_rows([[1, 2, 3], [0, np.nan, 50], [0, 5, 9]], max_missing=0.25, top=1)
    array([[0., 5., 9.]])
    """
    with running(n_threads) as call:
        rows = Lines(X, "rows", call)
        keep = _passing(rows, max_missing, min_variance, drop_flat, top)
    if not keep.any():
        raise ValueError(
            f"no row of X passes {max_missing=}, {min_variance=} and {drop_flat=}; loosen them"
        )
    kept = np.flatnonzero(keep)
    return rows.dressed(rows.values[kept], kept)


def _passing(
    rows: Lines, max_missing: float, min_variance: float | None, drop_flat: bool, top: int | None
) -> NDArray[np.bool_]:
    real_number("max_missing", max_missing, 0, 1)
    if min_variance is not None:
        real_number("min_variance", min_variance, 0)
    if top is not None:
        whole_number("top", top, 1)
    moments, d = rows.moments(), rows.values.shape[1]
    keep = moments.counts > 0
    if max_missing < 1:
        keep &= (d - moments.counts) / d <= max_missing
    if drop_flat:
        keep &= moments.squares > 0
    if min_variance is None and top is None:
        return keep
    with np.errstate(over="ignore"):
        spreads = moments.spreads(ddof=1) / moments.scales
    if min_variance is not None:
        keep &= spreads >= math.sqrt(min_variance) * (1 - 1e-14)  # The bound itself passes.
    if top is not None and top < np.count_nonzero(keep):
        last = np.partition(spreads[keep], -int(top))[-int(top)]
        tied = np.flatnonzero(keep & (spreads == last))
        keep &= spreads > last
        keep[tied[: top - np.count_nonzero(keep)]] = True
    return keep
