"""Fill missing cells."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from cyclust._bindings import preprocess as core
from cyclust._input.options import Progress, one_of, running, whole_number
from cyclust._input.table import as_table
from cyclust.preprocess._lines import Lines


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
    with running(n_threads, progress, "impute", "block") as call:
        rows = Lines(X, "rows", call)
        moments = rows.moments()
        rows.refuse(moments.counts == 0, "no observed value", "filter_rows(X) drops them")
        filled = rows.filled(moments.means())
        if method == "knn" and moments.counts.min() < rows.values.shape[1]:
            filled = np.ascontiguousarray(filled, np.float64)
            core.impute(as_table(rows.cells, "euclidean", call).rows, n_neighbors, filled, call)
    return rows.dressed(filled)
