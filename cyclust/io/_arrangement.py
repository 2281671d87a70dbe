"""The order in which a tree or a clustering lays out one side of a matrix."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cyclust._input.cells import Cells, as_cells
from cyclust._input.labels import Labels, as_labels
from cyclust._input.names import Names, in_row_order
from cyclust._methods.tree import Tree


class Arrangement(NamedTuple):
    """``order[i]`` is the row in place i. With a tree, that is its leaf ``tree.leaves[i]``.

    ``labels`` follows the places, not the rows.
    """

    order: NDArray[np.intp]
    tree: Tree | None = None
    labels: Labels | None = None


def as_matrix(X: Any) -> Cells:
    cells = as_cells(X)
    if cells.values.ndim != 2 or not cells.values.size:
        raise ValueError(f"X must have rows and columns; its shape is {cells.values.shape}")
    return cells


def arrange(by: Any, k: int | None, n: int, names: Names, argument: str) -> Arrangement:
    """Lay out n rows by nothing, by labels, or by a tree that may be cut into k clusters."""
    if isinstance(by, Tree):
        if by.n != n:
            raise ValueError(f"{argument} is a tree of {by.n:,} leaves, but X has {n:,} {argument}")
        leaves = by.leaves
        order = in_row_order(np.arange(n), names, by.row_names)[leaves]
        return Arrangement(order, by, None if k is None else as_labels(by.cut(k).labels[leaves]))
    if k is not None:
        raise TypeError(f"{argument[:-1]}_k cuts a tree, but {argument} is not a Tree")
    if by is None:
        return Arrangement(np.arange(n))
    codes, kinds = as_labels(by, n, names, argument)
    strength = strengths(by, names)
    order = np.lexsort([codes] if strength is None else [-strength, codes])
    return Arrangement(order, None, Labels(codes[order], kinds))


def strengths(result: Any, names: Names) -> NDArray[Any] | None:
    """Each named row's largest membership, if the result has memberships."""
    if not hasattr(result, "memberships"):
        return None
    return in_row_order(np.asarray(result.memberships.max(1)), result.row_names, names)
