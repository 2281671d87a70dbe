"""Trees built by merging the closest clusters."""

from typing import Any

from cyclust._bindings.agglomerative import LINKAGES, link, needs_matrix
from cyclust._bindings.calls import CoreError
from cyclust._input.options import Progress, one_of, running
from cyclust._input.table import CENTER_METRICS, Table, as_table
from cyclust._methods.tree import Tree
from cyclust._methods.unmeasured import unmeasured_error

# These are defined by the clusters' means, so their distances must be Euclidean ones.
CENTER_LINKAGES = ("ward", "centroid", "median")
EUCLIDEAN_METRICS = (*CENTER_METRICS, "precomputed")


def agglomerative(
    X: Any,
    *,
    linkage: str = "average",
    metric: str | None = None,
    n_threads: int | None = None,
    progress: Progress = False,
) -> Tree:
    """Build a tree by merging the two closest clusters until one is left.

    The tree is exact. Where several pairs are closest, the choice follows from the rows and their
    order, never from the threads.

    Parameters
    ----------
    X : array-like or DataFrame
        The rows, or under ``metric="precomputed"`` their distances, square or condensed. Rows with
        missing cells are compared over the columns that they share, as in R.
    linkage : str
        The distance between two clusters: the least between their rows (``"single"``), the
        greatest (``"complete"``) or the mean (``"average"``, UPGMA); the mean of those of a
        cluster's two parts (``"weighted"``); the distance between their means (``"centroid"``) or
        midpoints (``"median"``); or the root of twice the rise in the sum of squares (``"ward"``).
    metric : str, optional
        ``"euclidean"`` (the default), ``"sqeuclidean"``, ``"manhattan"``, ``"chebyshev"``,
        ``"cosine"``, ``"correlation"``, ``"absolute_correlation"``, ``"spearman"`` or
        ``"precomputed"``. Ward, centroid and median take cosine, correlation and Spearman as the
        Euclidean distance between normalised rows, ``sqrt(2 (1 - r))``, and given distances as
        Euclidean. They refuse the other metrics.
    n_threads : int, optional
    progress : bool or callable
        Show a bar, or call ``progress(done, total)``.

    Returns
    -------
    Tree

    Raises
    ------
    ValueError
        If a pair of rows has no distance. The error's ``rows`` are the positions to drop.
    MemoryError
        If the linkage needs a matrix of distances that cannot fit.

    Examples
    --------
    >>> tree = agglomerative([[0], [1], [3], [7]], linkage="single")
    >>> tree.linkage[:, 2]
    array([1., 2., 4.])
    >>> tree.cut(2).labels.tolist()
    [0, 0, 0, 1]
    """
    one_of("linkage", linkage, LINKAGES)
    with running(n_threads, progress, "agglomerative", "merge") as call:
        table = as_table(X, metric, call)
        if not _suits(linkage, table):
            raise ValueError(
                f"{linkage} linkage needs Euclidean distances, so metric must be one of "
                f"{', '.join(map(repr, EUCLIDEAN_METRICS))}; not {table.metric!r}. "
                "Single, complete, average and weighted linkage take any metric"
            )
        try:
            merges = link(table.rows, linkage, call)
        except CoreError as error:
            if error.args[0] == "no distance":
                raise unmeasured_error(table, call) from None
            if error.args[0] == "infinite cell":
                raise ValueError("the distances in X overflow float64; scale it down") from None
            raise ValueError(f"X has {table.n:,} rows, too many for a tree") from None
        except MemoryError as error:
            if not needs_matrix(table.rows, linkage):
                raise
            raise MemoryError(_too_large(table, linkage, error)) from None
    return Tree(linkage=merges, method=linkage, metric=table.metric, row_names=table.row_names)


def _suits(linkage: str, table: Table) -> bool:
    return linkage not in CENTER_LINKAGES or table.metric in EUCLIDEAN_METRICS


def _too_large(table: Table, linkage: str, error: MemoryError) -> str:
    lean = [name for name in LINKAGES if _suits(name, table) and not needs_matrix(table.rows, name)]
    here = f"For these data, no matrix is needed by: {', '.join(lean)}. " if lean else ""
    return (
        f"{linkage} linkage of {table.n:,} rows needs a matrix of their distances, at least "
        f"{4 * table.n * (table.n - 1) / 2**30:,.2f} GiB: {error}. {here}"
        "Without missing values, single, ward, centroid and median linkage need none, nor do "
        "average and weighted linkage by cosine, correlation or spearman"
    )
