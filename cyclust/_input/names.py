"""The names of rows and columns."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Names = NDArray[Any] | None


class IndexNames:
    """A pandas index, not yet read. Turning its text into objects takes longer than a measure."""

    def __init__(self, index: Any) -> None:
        self.index = index

    @cached_property
    def array(self) -> NDArray[Any]:
        """Threads that ask at once get the same array."""
        return vars(self).setdefault("array", self.index.to_numpy())


LazyNames = Names | IndexNames


def read_names(names: LazyNames) -> Names:
    return names.array if isinstance(names, IndexNames) else names


def name_some(indices: Any, names: LazyNames, noun: str = "row") -> str:
    """'rows 3, 8, 9 and 4 more', by name where there are names."""
    known = read_names(names)
    shown = [str(i) if known is None else repr(str(known[i])) for i in indices[:5]]
    more = f" and {len(indices) - 5:,} more" if len(indices) > 5 else ""
    return f"{noun}{'s' if len(indices) != 1 else ''} {', '.join(shown)}{more}"


def in_row_order(values: NDArray[Any], names: LazyNames, row_names: LazyNames) -> NDArray[Any]:
    """Values that carry the rows' own names, in another order, are matched by name."""
    if names is None or row_names is None or _same_index(names, row_names):
        return values
    own, wanted = np.asarray(read_names(names)), np.asarray(read_names(row_names))
    if np.array_equal(own, wanted):
        return values
    place = {name: i for i, name in enumerate(own)}
    if len(place) == len(wanted) and place.keys() == set(wanted):
        return values[[place[name] for name in wanted]]
    return values


def _same_index(a: LazyNames, b: LazyNames) -> bool:
    return isinstance(a, IndexNames) and isinstance(b, IndexNames) and a.index.equals(b.index)
