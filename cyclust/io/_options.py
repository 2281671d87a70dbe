"""What the caller says about a table, where the file leaves room for doubt."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    """The arguments of `read_table` that steer the parsing. None means "find out"."""

    sep: str | None
    decimal: str | None
    thousands: str | None
    header: bool | None
    ids: bool | str | None
    missing: frozenset[str]
    annotation_columns: frozenset[str]
    annotation_rows: frozenset[str]
    keep: frozenset[str]

    def __post_init__(self) -> None:
        for name, mark in (("sep", self.sep), ("thousands", self.thousands)):
            if mark is not None and (not isinstance(mark, str) or len(mark) != 1):
                raise ValueError(f"{name} must be one character, not {mark!r}")
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', not {self.decimal!r}")
        if self.decimal is not None and self.decimal == self.thousands:
            raise ValueError("decimal and thousands must differ")
        if not isinstance(self.header, bool | None):
            raise TypeError(f"header must be True, False or None, not {self.header!r}")
        if not isinstance(self.ids, bool | str | None):
            raise TypeError(f"ids must be a column's name, True, False or None, not {self.ids!r}")


def as_names(names: str | Iterable[str]) -> frozenset[str]:
    """Take one name or several."""
    several = isinstance(names, Iterable) and not isinstance(names, str)
    return frozenset(map(str, names) if several else [str(names)])
