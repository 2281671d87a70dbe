"""Labels of any hashable kind as numbers from 0."""

from dataclasses import is_dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cyclust._bindings.labels import add_counts
from cyclust._input.cells import for_core, is_instance, is_lazy
from cyclust._input.names import IndexNames, LazyNames, Names, in_row_order, name_some


class Labels(NamedTuple):
    """``names[codes[i]]`` is the label of row i. Every name is in use."""

    codes: NDArray[np.int32]
    names: NDArray[Any]

    @property
    def k(self) -> int:
        return len(self.names)


def names_on(labels: Any) -> LazyNames:
    """The row names of a Series or a Clustering."""
    if is_instance(labels, "pandas", "Series"):
        return IndexNames(labels.index)
    return getattr(labels, "row_names", None)


def as_labels(
    labels: Any, n: int | None = None, row_names: LazyNames = None, argument: str = "labels"
) -> Labels:
    """Take a sequence, a Series or a Clustering, with one label for each of n rows."""
    names = names_on(labels)
    if is_instance(labels, "pandas", "Series"):
        labels = labels.to_numpy()
    elif hasattr(labels, "labels"):
        labels = labels.labels
    elif is_dataclass(labels) or isinstance(labels, str) or not _is_array_like(labels):
        raise TypeError(
            f"{argument} must be labels or a flat clustering, such as tree.cut(k), "
            f"selection.result or estimator.result_; not {type(labels).__name__}"
        )
    if isinstance(labels, list | tuple) and set(map(type, labels)) - {int, np.int64}:
        values = np.fromiter(labels, object, len(labels))
    else:
        values = np.ma.filled(labels.astype(object), np.nan) if np.ma.is_masked(labels) else labels
        values = np.asarray(values)
    if values.ndim != 1 or not len(values) or len(values) != (n or len(values)):
        count = f"each of the {n:,} rows" if n else "each row"
        raise ValueError(f"{argument} must hold one label for {count}; its shape is {values.shape}")
    encoded = _encode(in_row_order(values, names, row_names), argument)
    if encoded.names.dtype.kind in "fOMm":
        absent = [code for code, name in enumerate(encoded.names) if is_missing(name)]
        if absent:
            rows = name_some(np.flatnonzero(np.isin(encoded.codes, absent)), row_names)
            raise ValueError(f"{argument} is missing in {rows}; drop them or give them a label")
    return encoded


def as_lazy_labels(
    labels: Any, n: int, row_names: Names = None, argument: str = "labels"
) -> Labels:
    """As `as_labels`, but the codes of labels in a Dask array are one too."""
    values = getattr(labels, "labels", labels)
    lazy = is_instance(values, "dask.array", "Array") and values.dtype.kind in "biuUS"
    if not lazy or values.shape != (n,):
        return as_labels(labels, n, row_names, argument)
    names = np.asarray(np.unique(values))
    return Labels(values.map_blocks(partial(_codes_in, names), dtype=np.int32), names)


def relabelled(labels: Any, table: NDArray[np.int32]) -> Any:
    """``table[labels]``, which is lazy if they are."""
    return labels.map_blocks(table.take, dtype=table.dtype) if is_lazy(labels) else table[labels]


def first_rows(labels: Any, k: int) -> NDArray[np.intp]:
    """Where each of 0..k-1 first occurs, reading no further than need be."""
    found, start = np.full(k, len(labels)), 0
    step = 2**22 if is_lazy(labels) else 2**10
    while start < len(labels) and found.max() == len(labels):
        seen, places = np.unique(np.asarray(labels[start : start + step]), return_index=True)
        found[seen] = np.minimum(found[seen], start + places)
        start, step = start + step, min(2 * step, 2**22)
    return found


def count_labels(labels: Any, k: int) -> NDArray[np.intp]:
    """How often each of 0..k-1 occurs, with no wide copy of all the labels."""
    if is_lazy(labels):
        return np.asarray(np.bincount(labels, minlength=k))
    counts = np.zeros(k, np.intp)
    for start in range(0, len(labels), 2**20):
        some = np.asarray(labels[start : start + 2**20])
        add_counts(for_core(some if some.dtype == np.int32 else _narrowed(some, k)), counts)
    return counts


def _narrowed(labels: NDArray[Any], k: int) -> NDArray[np.int32]:
    """Those out of range stay so."""
    return labels.astype(np.int64, casting="same_kind").clip(-1, k).astype(np.int32)


def _is_array_like(value: Any) -> bool:
    return hasattr(value, "__len__") or hasattr(value, "__array__")


def _codes_in(names: NDArray[Any], values: NDArray[Any]) -> NDArray[np.int32]:
    return np.searchsorted(names, values).astype(np.int32)


def _encode(values: NDArray[Any], argument: str) -> Labels:
    most = min(len(values), 2**31)
    if values.dtype.kind in "iu" and values.min() >= 0 and (last := int(values.max())) < most:
        codes = for_core(values.astype(np.int32, copy=False))
        used = count_labels(codes, last + 1) > 0
        if not used.all():
            codes = (np.cumsum(used, dtype=np.int32) - 1).take(codes)
        return Labels(codes, np.flatnonzero(used))
    if values.dtype.kind in "US":  # Sorting the names alone is much faster.
        found = _encode(values.astype(object), argument)
        names, places = np.unique(found.names.astype(values.dtype), return_inverse=True)
        return Labels(places.astype(np.int32)[found.codes], names)
    if values.dtype.kind != "O":
        names, codes = np.unique(values, return_inverse=True)
        return Labels(codes.astype(np.int32), names)
    listed = values.tolist()
    try:
        seen = {label: code for code, label in enumerate(dict.fromkeys(listed))}
    except TypeError as error:
        raise TypeError(f"{argument} must hold one hashable label a row: {error}") from error
    codes = np.fromiter(map(seen.__getitem__, listed), np.int32, len(listed))
    return Labels(codes, np.fromiter(seen, object, len(seen)))


def is_missing(label: Any) -> bool:
    return label is None or type(label).__name__ == "NAType" or bool(label != label)
