"""The result of hierarchical clustering."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from cyclust._bindings.calls import Call, CoreError
from cyclust._bindings.tree import Nodes
from cyclust._input.cells import Cells
from cyclust._input.names import Names, in_row_order
from cyclust._input.options import Progress, real_number, running, whole_number
from cyclust._input.table import Table, as_table
from cyclust._methods.clustering import Clustering
from cyclust._methods.unmeasured import unmeasured_error

# Newick reads an unquoted underscore as a blank.
_PLAIN_NAME = re.compile(r"[A-Za-z0-9.+-]+")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Tree:
    """A binary tree over n rows. It serves as a linkage matrix in SciPy and seaborn.

    Attributes
    ----------
    linkage : ndarray of shape (n - 1, 4)
        SciPy's matrix. Nodes below n are the rows. Line i makes node ``n + i``, and holds its left
        child, its right child, its height and the number of its rows.
    method : str
        The linkage or the divisive method.
    metric : str
    row_names : ndarray or None
        The names that the rows came with.

    Examples
    --------
    >>> tree = Tree(linkage=[[0, 1, 1, 2], [4, 2, 2, 3], [3, 5, 4, 4]], method="single")
    >>> tree.leaves
    array([3, 0, 1, 2])
    >>> tree.cut(height=1.5)
    <Clustering: 4 rows in 3 clusters of 2, 1, 1>
    >>> tree.ordered([[0], [1], [3], [7]]).leaves
    array([3, 2, 1, 0])
    >>> tree.cophenetic()
    array([1., 2., 4., 2., 4., 4.])
    >>> tree.to_newick()
    '(3:4.0,((0:1.0,1:1.0):1.0,2:2.0):2.0);'
    """

    linkage: NDArray[np.float64]
    method: str
    metric: str = "euclidean"
    row_names: Names = None

    def __post_init__(self) -> None:
        linkage = np.ascontiguousarray(self.linkage, np.float64)
        if linkage.ndim != 2 or linkage.shape[1] != 4:
            raise ValueError(f"linkage must have shape (n - 1, 4), not {linkage.shape}")
        object.__setattr__(self, "linkage", linkage)
        if self.row_names is not None:
            if not isinstance(self.row_names, np.ndarray):
                object.__setattr__(self, "row_names", np.fromiter(self.row_names, object))
            if len(self.row_names) != self.n:
                raise ValueError(f"row_names has {len(self.row_names):,} names for {self.n:,} rows")

    @property
    def n(self) -> int:
        """The number of rows."""
        return len(self.linkage) + 1

    @property
    def leaves(self) -> NDArray[np.intp]:
        """The rows from left to right, as a dendrogram draws them."""
        with running(1) as call:
            return Nodes(self.linkage, call).leaves()

    @property
    def coefficient(self) -> float:
        """The agglomerative or divisive coefficient: near 1 for clear clusters, 0 for none.

        It is the mean over the rows of ``1 - h / top``, where h is the height of the row's parent
        and ``top`` is the greatest height.
        """
        with running(1) as call:
            return Nodes(self.linkage, call).coefficient()

    def cut(
        self, k: int | None = None, *, height: float | None = None, max_size: int | None = None
    ) -> Clustering:
        """Flat clusters, numbered largest first. Each is a subtree.

        Parameters
        ----------
        k : int
            Exactly this many clusters: the last ``k - 1`` lines of `linkage` are undone.
        height : float
            The largest subtrees with no node above this height.
        max_size : int
            The largest subtrees of at most this many rows.
        """
        if sum(limit is not None for limit in (k, height, max_size)) != 1:
            raise TypeError("cut takes exactly one of k, height and max_size")
        limit: float
        if k is not None:
            by, limit = "k", whole_number("k", k, 1)
            if limit > self.n:
                raise ValueError(
                    f"k is {k}, but the tree has only {self.n:,} row{'s' * (self.n > 1)}"
                )
        elif height is not None:
            by, limit = "height", real_number("height", height, 0)
        else:
            by, limit = "max_size", whole_number("max_size", max_size, 1)
        with running(1) as call:
            labels, k = Nodes(self.linkage, call).cut(by, limit)
        return Clustering(labels=labels, k=k, row_names=self.row_names)

    def ordered(
        self,
        X: Any,
        *,
        metric: str | None = None,
        n_threads: int | None = None,
        progress: Progress = False,
    ) -> Tree:
        """The same tree, turned so that the distances between neighbouring leaves sum to the least.

        It takes 8 n² bytes and at most O(n³) time.

        Parameters
        ----------
        X : array-like or DataFrame
            What the tree was built from. Named rows are matched to the tree's by name.
        metric : str, optional
            The tree's own by default.
        n_threads : int, optional
        progress : bool or callable

        References
        ----------
        Bar-Joseph, Gifford and Jaakkola (2001), Fast optimal leaf ordering for hierarchical
        clustering.
        """
        with running(n_threads, progress, "leaf order", "pair") as call:
            table = self._table(X, metric, call)
            try:
                return replace(self, linkage=Nodes(self.linkage, call).ordered(table.rows))
            except CoreError:
                raise unmeasured_error(table, call) from None

    def cophenetic(self, *, n_threads: int | None = None) -> NDArray[np.float64]:
        """The height at which each pair of rows joins, in the order of SciPy's ``pdist``."""
        with running(n_threads) as call:
            return Nodes(self.linkage, call).cophenetic()

    def cophenetic_correlation(
        self,
        X: Any,
        *,
        metric: str | None = None,
        n_threads: int | None = None,
        progress: Progress = False,
    ) -> float:
        """How well the tree keeps X's distances: their correlation with the cophenetic ones.

        The arguments are those of `ordered`. Memory is linear, and a pair of rows with no distance
        is left out.
        """
        with running(n_threads, progress, "cophenetic correlation") as call:
            rows = self._table(X, metric, call).rows
            try:
                return Nodes(self.linkage, call).cophenetic_correlation(rows)
            except CoreError:
                raise ValueError(
                    "the cophenetic correlation is undefined: all pairs of rows are equally far "
                    "apart, in X or in the tree"
                ) from None

    def to_newick(self, names: Iterable[Any] | None = None) -> str:
        """The tree in Newick format. A branch is as long as its ends differ in height.

        The leaves are called by ``names``, or else by `row_names` or their numbers.
        """
        if names is None:
            names = range(self.n) if self.row_names is None else self.row_names
        labels = [_newick_name(str(name)) for name in names]
        if len(labels) != self.n:
            raise ValueError(f"names has {len(labels):,} names for {self.n:,} rows")
        with running(1) as call:
            Nodes(self.linkage, call)  # refuses a matrix that is no tree
        children = self.linkage[:, :2].astype(np.intp).tolist()
        heights = [0.0] * self.n + self.linkage[:, 2].tolist()
        text: list[str] = []
        pending: list[int | str] = [";", len(heights) - 1]
        while pending:
            item = pending.pop()
            if isinstance(item, str):
                text.append(item)
            elif item < len(labels):
                text.append(labels[item])
            else:
                left, right = children[item - len(labels)]
                pending += f":{heights[item] - heights[right]})", right
                pending += f":{heights[item] - heights[left]},", left, "("
        return "".join(text)

    def _table(self, X: Any, metric: str | None, call: Call) -> Table:
        """X with its rows in the tree's order."""
        if metric is None and (self.metric != "euclidean" or isinstance(X, Table)):
            metric = self.metric  # otherwise it stays unnamed, so that distances are recognised
        table = as_table(X, metric, call)
        if table.n != self.n:
            raise ValueError(f"X has {table.n:,} rows, but the tree has {self.n:,}")
        given = np.arange(self.n)
        order = in_row_order(given, table.row_names, self.row_names)
        if order is given:
            return table
        square = table.metric == "precomputed"
        values = table.values[np.ix_(order, order) if square else order]
        return as_table(Cells(values, self.row_names), table.metric, call)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return self.linkage.astype(np.float64 if dtype is None else dtype, copy=bool(copy))

    def __repr__(self) -> str:
        return f"<Tree: {self.n:,} rows; {self.method}, {self.metric}>"


def _newick_name(name: str) -> str:
    if _PLAIN_NAME.fullmatch(name):
        return name
    return "'" + " ".join(name.splitlines()).replace("'", "''") + "'"
