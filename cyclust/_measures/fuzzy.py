"""Indices of a soft partition, from its memberships."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cyclust._bindings import validity
from cyclust._bindings.calls import CoreError
from cyclust._input.cells import Cells, as_cells
from cyclust._input.names import in_row_order
from cyclust._input.options import real_number, running
from cyclust._input.table import CENTER_METRICS, as_centers, as_table


def partition_coefficient(memberships: Any, *, n_threads: int | None = None) -> float:
    """Bezdek's (1974) mean over the rows of the sum of squared memberships. Higher is crisper.

    It runs from 1 / k to 1. ``memberships`` is an n x k array, or a result that has one.

    Examples
    --------
    >>> partition_coefficient([[1, 0], [0.5, 0.5]])
    0.75
    """
    with running(n_threads) as call:
        return _index(validity.bezdek_index, _as_memberships(memberships).values, False, call)


def partition_entropy(memberships: Any, *, n_threads: int | None = None) -> float:
    """Bezdek's (1974) mean over the rows of the entropy of their memberships. Lower is crisper.

    It runs from 0 to ln k. ``memberships`` is an n x k array, or a result that has one.

    Examples
    --------
    >>> round(partition_entropy([[1, 0], [0.5, 0.5]]), 4)
    0.3466
    """
    with running(n_threads) as call:
        return _index(validity.bezdek_index, _as_memberships(memberships).values, True, call)


def xie_beni(
    X: Any,
    memberships: Any,
    *,
    centers: Any = None,
    m: float | None = None,
    metric: str | None = None,
    n_threads: int | None = None,
) -> float:
    """The index of Xie and Beni (1991). Lower is better.

    It is the sum of ``memberships ** m`` times squared distances to the centres, over n times the
    least squared distance between two centres, and infinite if two coincide.

    Parameters
    ----------
    X : array-like or DataFrame
    memberships : array of shape (n, k), or a result that has one
    centers : array of shape (k, d), optional
        The result's by default.
    m : float, optional
        The result's by default, or else 2.
    metric : {"euclidean", "cosine", "correlation", "spearman"}, optional
        The result's by default, or else Euclidean.
    n_threads : int, optional

    Examples
    --------
    >>> xie_beni([[0], [2], [10], [12]], [[1, 0], [1, 0], [0, 1], [0, 1]], centers=[[1], [11]])
    0.01
    """
    cells = _as_memberships(memberships)
    n, k = cells.values.shape
    if hasattr(memberships, "memberships"):
        centers = memberships.centers if centers is None else centers
        m = getattr(memberships, "m", None) if m is None else m
        metric = metric or memberships.metric
    if centers is None:
        raise TypeError("xie_beni needs centers, unless memberships is a fitted result")
    if k < 2:
        raise ValueError("this measure needs at least 2 clusters, but memberships has 1")
    m = 2.0 if m is None else real_number("m", m, 1)
    with running(n_threads) as call:
        table = as_table(X, metric, call, metrics=CENTER_METRICS)
        if n != table.n:
            raise ValueError(f"memberships has {n:,} rows, but X has {table.n:,}")
        shares = in_row_order(cells.values, cells.lazy_row_names, table.lazy_row_names)
        centers = as_centers(centers, k, table, "centers")
        return _index(validity.xie_beni, shares, table.rows, centers, m, call)


def _as_memberships(given: Any) -> Cells:
    if hasattr(given, "labels") and hasattr(given, "sizes"):
        if not hasattr(given, "memberships"):
            raise TypeError(
                f"a {type(given).__name__} has no memberships; use fuzzy_cmeans or gaussian_mixture"
            )
        return Cells(np.asarray(given.memberships), given.row_names, None)
    cells = as_cells(given, "memberships")
    if cells.values.ndim != 2 or not cells.values.size:
        raise ValueError(f"memberships must be rows by clusters; its shape is {cells.values.shape}")
    return cells


def _index(compute: Callable[..., float], *arguments: Any) -> float:
    try:
        return compute(*arguments)
    except CoreError:
        raise ValueError(
            "memberships must be rows by clusters, none negative or missing, and each row's must "
            "sum to 1"
        ) from None
