"""The result of hierarchical clustering."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from cyclust._bindings.tree import Nodes
from cyclust._input.cells import Names
from cyclust._input.options import real_number, running, whole_number
from cyclust._methods.clustering import Clustering

__all__ = ["Tree"]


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
    """

    linkage: NDArray[np.float64]
    method: str
    metric: str = "euclidean"
    row_names: Names = None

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
        """The agglomerative or divisive coefficient: near 1 for clear clusters, 0 for none."""
        with running(1) as call:
            return Nodes(self.linkage, call).coefficient()

    def cut(
        self, k: int | None = None, *, height: float | None = None, max_size: int | None = None
    ) -> Clustering:
        """Flat clusters, numbered largest first."""
        if sum(limit is not None for limit in (k, height, max_size)) != 1:
            raise TypeError("cut takes exactly one of k, height and max_size")
        limit: float
        if k is not None:
            by, limit = "k", whole_number("k", k, 1, self.n)
        elif height is not None:
            by, limit = "height", real_number("height", height, 0)
        else:
            by, limit = "max_size", whole_number("max_size", max_size, 1)
        with running(1) as call:
            labels, k = Nodes(self.linkage, call).cut(by, limit)
        return Clustering(labels=labels, k=k, row_names=self.row_names)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return self.linkage.astype(np.float64 if dtype is None else dtype, copy=bool(copy))

    def __repr__(self) -> str:
        return f"<Tree: {self.n:,} rows; {self.method}, {self.metric}>"
