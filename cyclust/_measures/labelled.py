"""Rows with their labels, as the measures take them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cyclust._bindings.calls import Call
from cyclust._input.labels import Labels, as_labels, as_lazy_labels
from cyclust._input.sources import Source, as_source
from cyclust._input.table import Table, as_table


def labelled_rows(
    X: Any, labels: Any, metric: str | None, call: Call, least: int = 2, **options: Any
) -> tuple[Table, Labels]:
    """Check both, and that there are ``least`` clusters. The options are those of `as_table`."""
    table = as_table(X, metric, call, **options)
    return table, labels_for(table, labels, least)


def labelled_source(
    X: Any, labels: Any, metric: str | None, call: Call, least: int = 2, **options: Any
) -> tuple[Source, Labels]:
    """The same for a measure that can take its rows in chunks."""
    source = as_source(X, metric, call, **options)
    return source, labels_for(source, labels, least)


def labels_for(source: Source, labels: Any, least: int = 1) -> Labels:
    """Over chunks, clusters that weigh nothing are left for the measures to pass over."""
    if isinstance(source, Table):
        encoded = weighty(source, as_labels(labels, source.n, source.lazy_row_names))
    else:
        encoded = as_lazy_labels(labels, source.n, source.row_names)
    if encoded.k < least:
        raise ValueError(
            f"this measure needs at least {least} clusters, but labels has {encoded.k}"
        )
    return encoded


def weighty(table: Table, labels: Labels) -> Labels:
    """Without the clusters that weigh nothing. Their rows count for nothing, and join the first."""
    if table.weights is None or table.weights.min() > 0:
        return labels
    used = np.bincount(labels.codes, table.weights) > 0
    codes = np.where(used, used.cumsum() - 1, 0).astype(np.int32)
    return Labels(codes[labels.codes], labels.names[used])


def stacked(labellings: Sequence[Labels]) -> tuple[NDArray[np.int32], NDArray[np.intp]]:
    """The codes and the numbers of clusters of several labellings, for one sweep."""
    codes = np.stack([labels.codes for labels in labellings])
    return codes, np.array([labels.k for labels in labellings], np.intp)
