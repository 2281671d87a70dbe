"""Groups of rows that measure the same thing, as a labelling."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cyclust._input.cells import is_instance
from cyclust._input.labels import Labels, as_labels, is_missing, names_on
from cyclust._input.names import LazyNames, Names, in_row_order, name_some, read_names

NO_GROUP = -1


def as_groups(groups: Any, n: int, row_names: LazyNames) -> Labels:
    """Take a label for each row, or collections of rows. A row in no group gets one of its own."""
    if isinstance(groups, str) or not isinstance(groups, Iterable):
        raise TypeError(f"groups must hold a label for each row, or lists of rows; not {groups!r}")
    items = _items(groups)
    if all(isinstance(item, Iterable) and not isinstance(item, str | bytes) for item in items):
        codes = _from_members(items, n, read_names(row_names))
    elif len(items) == n and not isinstance(groups, Mapping):
        codes = in_row_order(_from_labels(items), names_on(groups), row_names)
    else:
        raise ValueError(f"groups must hold a label for each of the {n:,} rows, or lists of rows")
    alone = codes == NO_GROUP
    codes[alone] = codes.max() + 1 + np.arange(np.count_nonzero(alone))
    encoded = as_labels(codes)
    if encoded.k == n:
        raise ValueError("groups has no group of two rows or more")
    return encoded


def _items(groups: Any) -> Any:
    """A list, or an array if they are whole numbers."""
    if is_instance(groups, "pandas", "Series"):
        groups = groups.to_numpy(None if isinstance(groups.dtype, np.dtype) else object)
    if type(groups) is np.ndarray:
        return groups if groups.dtype.kind in "iu" else groups.tolist()
    return list(groups.values() if isinstance(groups, Mapping) else groups)


def _from_labels(items: Any) -> NDArray[np.intp]:
    if isinstance(items, np.ndarray):
        return as_labels(items).codes.astype(np.intp)
    first: dict[Any, int] = {}  # Each label's code is its first row.
    codes = np.fromiter(map(first.setdefault, items, range(len(items)), strict=True), np.intp)
    absent = [row for label, row in first.items() if type(label) is not str and is_missing(label)]
    return np.where(np.isin(codes, absent), NO_GROUP, codes)


def _from_members(groups: Any, n: int, row_names: Names) -> NDArray[np.intp]:
    places: dict[Any, list[int]] = {}
    for row, name in enumerate(() if row_names is None else row_names):
        places.setdefault(name, []).append(row)
    codes = np.full(n, NO_GROUP)
    for code, members in enumerate(groups):
        for member in members:
            position = isinstance(member, Integral) and 0 <= int(member) < n
            if member not in places and not position:
                raise ValueError(f"groups has {member!r}, which is no row's name or position")
            rows = places.get(member, [member])
            if codes[rows[0]] not in (NO_GROUP, code):
                raise ValueError(f"groups has {name_some(rows, row_names)} in two groups")
            codes[rows] = code
    return codes
