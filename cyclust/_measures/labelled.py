"""Rows with their labels, as the measures take them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cyclust._bindings.calls import Call
from cyclust._input.labels import Labels, as_labels
from cyclust._input.table import Table, as_table


def labelled_rows(
    X: Any, labels: Any, metric: str | None, call: Call, least: int = 2, **options: Any
) -> tuple[Table, Labels]:
    """Check both, and that there are ``least`` clusters. The options are those of `as_table`."""
    table = as_table(X, metric, call, **options)
    encoded = weighty(table, as_labels(labels, table.n, table.row_names))
    if encoded.k < least:
        raise ValueError(
            f"this measure needs at least {least} clusters, but labels has {encoded.k}"
        )
    return table, encoded


def weighty(table: Table, labels: Labels) -> Labels:
    """Without the clusters that weigh nothing. Their rows count for nothing, and join the first."""
    if table.weights is None or (used := np.bincount(labels.codes, table.weights) > 0).all():
        return labels
    codes = np.where(used, used.cumsum() - 1, 0).astype(np.int32)
    return Labels(codes[labels.codes], labels.names[used])


def stacked(labellings: Sequence[Labels]) -> tuple[NDArray[np.int32], NDArray[np.intp]]:
    """The codes and the numbers of clusters of several labellings, for one sweep."""
    codes = np.stack([labels.codes for labels in labellings])
    return codes, np.array([labels.k for labels in labellings], np.intp)
