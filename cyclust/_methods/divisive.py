"""Divisive hierarchical clustering."""

from typing import Any

from cyclust._bindings import divisive as core
from cyclust._bindings.calls import CoreError
from cyclust._bindings.rows import METRICS
from cyclust._input.options import Progress, one_of, running
from cyclust._input.table import CENTER_METRICS, as_table
from cyclust._methods.tree import Tree
from cyclust._methods.unmeasured import unmeasured_error

METHODS = tuple(core.METHODS)


def divisive(
    X: Any,
    *,
    method: str = "diana",
    metric: str | None = None,
    n_threads: int | None = None,
    progress: Progress = False,
) -> Tree:
    """Build a tree from the top, by splitting clusters in two until each row stands alone.

    Parameters
    ----------
    X : array-like or DataFrame
        The rows to cluster, where NaN marks a missing cell; or their distances, square or
        condensed, under ``metric="precomputed"``.
    method : {"diana", "maxcut", "bisecting"}
        ``"diana"`` grows a splinter group from the most remote row, as R's ``diana`` does.
        ``"maxcut"`` splits where the sum of the distances across the cut is greatest: exactly up
        to 20 rows, and by local search above. Both take about n² steps and linear memory, and
        their heights are diameters. ``"bisecting"`` repeats 2-means, for millions of rows; its
        heights are sums of squares.
    metric : str, optional
        "euclidean" (the default), "cosine", "correlation" or "spearman"; except for bisecting,
        also "sqeuclidean", "manhattan", "chebyshev", "absolute_correlation" or "precomputed".
    n_threads : int, optional
    progress : bool or callable
        Show a progress bar, or call ``progress(done, total)``.

    Raises
    ------
    ValueError
        If DIANA or maxcut meets a pair of rows with no distance. It names the rows to drop.

    References
    ----------
    Kaufman and Rousseeuw (1990), Finding Groups in Data, chapter 6.

    Examples
    --------
    >>> tree = divisive([[0], [1], [3], [7]])
    >>> tree.linkage[:, 2]
    array([1., 3., 7.])
    >>> tree.cut(2).labels
    array([0, 0, 0, 1], dtype=int32)
    """
    method = one_of("method", method, METHODS)
    with running(n_threads, progress, method, "row") as call:
        table = as_table(
            X, metric, call, metrics=CENTER_METRICS if method == "bisecting" else METRICS
        )
        if table.weights is not None:
            raise ValueError("a divisive tree takes no sample_weight")
        try:
            linkage = core.divisive(table.rows, method, call)
        except CoreError as error:
            if error.args[0] == "no distance":
                raise unmeasured_error(table, call) from None
            if error.args[0] == "degenerate":
                message = "the heights of this tree are beyond the range of float64; rescale X"
                raise ValueError(message) from None
            raise
    return Tree(linkage=linkage, method=method, metric=table.metric, row_names=table.row_names)
