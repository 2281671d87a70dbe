"""How a file separates its cells and spells its numbers."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from cyclust.io._options import Options
from cyclust.io._source import Line, TableError

MISSING = frozenset(
    spell(word)
    for word in ("", "NA", "N/A", "#N/A", "<NA>", "NaN", "-nan", "null", "None")
    for spell in (str, str.upper, str.lower, str.title)
)
#: How comments and GEO's metadata lines begin, also after a spreadsheet has quoted them.
COMMENTS = ("#", "!", "^", '"#', '"!', '"^')

_QUOTED = re.compile(r'"[^"]*"|"')
_NUMERIC = re.compile(r"[-+−]?([.,]?\d+([.,]\d+)*\.?(e[-+−]?\d+)?|inf(inity)?)", re.I | re.ASCII)
_GROUPED = re.compile(r"[-+−]?[1-9]\d{0,2}([.,]\d{3})+")


class Row(NamedTuple):
    """The cells of one line."""

    line: int
    cells: list[str]

    def cell(self, j: int) -> str:
        """Cell `j`, which is empty if the line ends before it."""
        return self.cells[j] if j < len(self.cells) else ""


def is_numeric(cell: str) -> bool:
    """Whether a cell looks like a number, with either decimal mark."""
    return _NUMERIC.fullmatch(cell) is not None


def is_fraction(cell: str) -> bool:
    """Whether a cell is a number written with a decimal mark."""
    return ("." in cell or "," in cell) and is_numeric(cell)


def split(line: Line, sep: str) -> Row:
    """Cut a line into cells, without their quotes and the spaces around them."""
    number, text = line
    if "\0" in text:
        raise TableError(f"line {number} holds NUL bytes. If the file is UTF-16, pass encoding=")
    text = text.strip() if sep == " " else text.rstrip("\n")
    if '"' not in text:
        cells = text.split(None if sep == " " else sep)
    else:
        try:
            cells = next(csv.reader([text + "\n"], delimiter=sep, skipinitialspace=True))
        except csv.Error as error:
            raise TableError(f"line {number}: {error}") from error
        if cells[-1].endswith("\n"):
            raise TableError(
                f"line {number} opens a quote that it does not close. Remove the quote, or the "
                "line break inside the cell"
            )
    return Row(number, list(map(str.strip, cells)))


def usual_width(rows: Sequence[Row]) -> int:
    """The commonest number of cells; among equals, that of the lowest row."""
    return Counter(len(row.cells) for row in reversed(rows)).most_common(1)[0][0]


def find_separator(lines: Sequence[Line]) -> str:
    """Choose the separator that uncovers the most digits in rows of equal length.

    A tab wins outright if it uncovers any, or divides every line: cells seldom hold one.
    They often hold spaces, which yield to any separator that does both.
    """

    def uncovered(sep: str) -> tuple[Iterator[str], int]:
        """The numbers, and how many lines are divided."""
        unquoted = [(n, _QUOTED.sub(_mask, text)) for n, text in lines if sep in text]
        if not unquoted or 2 * len(unquoted) < len(lines) - 2:
            return iter(()), 0
        rows = [split(line, sep) for line in unquoted]
        width = usual_width(rows)
        cells = (cell for row in rows if len(row.cells) == width for cell in row.cells)
        return filter(is_numeric, cells), len(rows)

    numbers, divided = uncovered("\t")
    if any(numbers) or divided == len(lines):
        return "\t"
    scores = {"\t": (0, divided)}
    for sep in ";,| ":
        numbers, divided = uncovered(sep)
        scores[sep] = sum(map(len, numbers)), divided
    if any(digits and n == len(lines) for sep, (digits, n) in scores.items() if sep != " "):
        del scores[" "]
    return max(scores, key=scores.__getitem__)


def _mask(quoted: re.Match[str]) -> str:
    return "0" if is_numeric(quoted[0].strip('"')) else "x"


@dataclass(frozen=True)
class Numbers:
    """The spelling of values."""

    decimal: str
    thousands: str | None
    missing: frozenset[str]

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        point = re.escape(self.decimal)
        whole = rf"\d+|\d{{1,3}}({re.escape(self.thousands)}\d{{3}})+" if self.thousands else r"\d+"
        number = rf"[-+]?((({whole})({point}\d*)?|{point}\d+)(e[-+]?\d+)?|inf(inity)?)"
        return re.compile(number, re.IGNORECASE | re.ASCII)

    @property
    def codes(self) -> list[float]:
        """The numbers that stand for a missing value, such as -999."""
        spelling = replace(self, missing=frozenset())
        return [float(plain) for plain in map(spelling.plain, self.missing) if plain]

    def plain(self, cell: str) -> str | None:
        """Respell a value as `float` reads it, or give None if it is text."""
        if cell in self.missing:
            return "nan"
        cell = cell.replace("−", "-")
        if not self._pattern.fullmatch(cell):
            return None
        return cell.replace(self.thousands or "", "").replace(self.decimal, ".")


def find_numbers(
    rows: Sequence[Row], samples: Sequence[int], sep: str, options: Options
) -> Numbers:
    """Tell decimal points from decimal commas by the first values."""
    missing = MISSING | options.missing
    if options.decimal or options.thousands in (".", ","):
        decimal = options.decimal or ("," if options.thousands == "." else ".")
        return Numbers(decimal, options.thousands, missing)
    usual, other = (",", ".") if sep == ";" else (".", ",")
    if not any(other in "".join(row.cells) for row in rows) and any(
        is_fraction(cell := row.cell(j)) and not _GROUPED.fullmatch(cell)
        for row in rows
        for j in samples
    ):
        return Numbers(usual, options.thousands, missing)
    cells = [(row.line, row.cell(j)) for j in samples for row in rows]
    numbers = [(line, cell) for line, cell in cells if is_numeric(cell)]
    marked = {mark: [pair for pair in numbers if mark in pair[1]] for mark in ".,"}
    mark = other if len(marked[other]) > len(marked[usual]) else usual
    # The usual mark is in doubt only among counts: many cells like 1.234, and the rest below 1000.
    whole = [cell for _, cell in numbers if cell.isdecimal() and cell != "0"]
    like_counts = len(marked[mark]) >= 8 and whole and max(map(len, whole)) <= 3
    if (mark == other or like_counts) and all(_GROUPED.fullmatch(c) for _, c in marked[mark]):
        line, cell = min(marked[mark])
        raise TableError(
            f"line {line}: the {mark!r} in {cell!r} could mark decimals or thousands. "
            f"Pass decimal={mark!r} or thousands={mark!r}"
        )
    return Numbers(mark, options.thousands, missing)
