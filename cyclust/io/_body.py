"""The rows of values, parsed by pandas.

pandas pads a short row with NaN and lets an open quote swallow the rows below, so each line is
checked on its way in. A line with the right number of separators passes untouched.
"""

from __future__ import annotations

import io
import re
from collections.abc import Buffer, Iterator
from itertools import islice, repeat
from typing import IO, TYPE_CHECKING

import numpy as np

from cyclust._optional import require
from cyclust.io._dialect import COMMENTS, Row, is_numeric, split
from cyclust.io._formats import closes_table
from cyclust.io._layout import Layout
from cyclust.io._source import Line, TableError, TextFile

if TYPE_CHECKING:
    from pandas import DataFrame

_PIECE = 2**17  # characters


class _Stream(io.RawIOBase):
    """Pieces of text as a file of UTF-8."""

    def __init__(self, pieces: Iterator[str]) -> None:
        self._pieces, self._piece = filter(None, pieces), io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer, /) -> int:
        if size := self._piece.readinto(buffer):
            return size
        self._piece = io.BytesIO(next(self._pieces, "").encode())
        return self._piece.readinto(buffer)


def read_body(source: TextFile, layout: Layout) -> DataFrame:
    """Read every column, labelled by position: samples as float64 and the rest as text."""
    if not layout.numbers.thousands:  # pandas drops the mark anywhere, so that 1,5 becomes 15.
        with source.opened() as file:
            try:
                body = _parse(_checked(file, layout, False), layout, layout.numbers.decimal)
                if not _may_hide_booleans(body, layout):
                    return body
            except TableError, UnicodeError:
                raise
            except ValueError:
                pass  # pandas does not say where. Going cell by cell mends the fault or finds it.
    with source.opened() as file:
        return _parse(_checked(file, layout, True), layout, ".")


def _parse(lines: Iterator[str], layout: Layout, decimal: str) -> DataFrame:
    columns = range(len(layout.head.names))
    return require("pandas").read_csv(
        io.BufferedReader(_Stream(lines)),
        sep=layout.head.sep,
        decimal=decimal,
        header=None,
        names=columns,
        index_col=False,
        dtype=dict.fromkeys(columns, str) | dict.fromkeys(layout.samples, np.dtype("f8")),
        na_values=dict.fromkeys(layout.samples, layout.numbers.missing),
        keep_default_na=False,
        engine="c",
        low_memory=len(columns) < 1000,  # Each chunk has a fixed cost for each column.
    )


def _may_hide_booleans(body: DataFrame, layout: Layout) -> bool:
    """pandas casts TRUE and FALSE to 1 and 0 in a column that holds no numbers."""
    rows = layout.head.rows
    unseen = (j for j in layout.samples if not any(is_numeric(row.cell(j)) for row in rows))
    return any(body[j].count() and body[j].dropna().isin((0, 1)).all() for j in unseen)


def _checked(file: IO[str], layout: Layout, by_cell: bool) -> Iterator[str]:
    """Yield the rows of values, some at a time, each with one cell for each column."""
    sep, n_separators = layout.head.sep, len(layout.head.names) - 1
    unnamed = layout.unnamed
    padding = sep * len(unnamed) + "\n"
    by_line = by_cell or unnamed != list(range(n_separators + 1 - len(unnamed), n_separators + 1))
    starts = (*COMMENTS, sep, " ", "\n", f'""{sep}""')
    spaced = re.compile(f"{re.escape(sep)} +")
    closed = not layout.head.preamble.promises_end

    def untouched(texts: list[str]) -> str | None:
        whole = "".join(texts)
        needs_care = (
            by_line
            or set(map(str.count, texts, repeat(sep), strict=False)) != {n_separators}
            or any(map(str.startswith, texts, repeat(starts), strict=False))
            or (unnamed and whole.count(padding) < len(texts))
            or "\0" in whole
            or (sep == " " and "  " in whole)
            or ('"' in whole and any(_has_odd_quoting(text, sep) for text in texts))
        )
        return None if needs_care else spaced.sub(sep, whole) if " " in whole else whole

    def mended(line: Line) -> str:
        nonlocal closed
        if closes_table(line[1]):
            closed = True
        elif not _is_comment(line, layout) and any((row := split(line, sep)).cells):
            cells = _fitted(row, layout, unnamed)
            if by_cell:
                _respell(line[0], cells, layout)
            return '"' + f'"{sep}"'.join([cell.replace('"', '""') for cell in cells]) + '"\n'
        return ""

    number = 1 + sum(1 for _ in islice(file, layout.first_line - 1))
    while texts := file.readlines(_PIECE):
        yield untouched(texts) or "".join(
            [untouched([line[1]]) or mended(line) for line in enumerate(texts, number)]
        )
        number += len(texts)
    if not closed:
        raise TableError("the line that ends a GEO table is missing: the file is cut short")


def _has_odd_quoting(text: str, sep: str) -> bool:
    """Whether a quote is left open or hides a separator."""
    parts = text.split('"')
    return len(parts) % 2 == 0 or sep in "".join(parts[1::2])


def _is_comment(line: Line, layout: Layout) -> bool:
    """Whether a line is a remark. With values under the samples, ``#NAME?`` is an id."""
    if not line[1].startswith(COMMENTS):
        return False
    try:
        cells = split(line, layout.head.sep).cells
    except TableError:  # A remark may hold a lone quote.
        return True
    return len(cells) <= layout.samples[-1] or not any(
        cells[j] and layout.numbers.plain(cells[j]) for j in layout.samples
    )


def _fitted(row: Row, layout: Layout, unnamed: list[int]) -> list[str]:
    """Check the length of a row. Only empty cells without a heading may come and go."""
    width = len(layout.head.names)
    needed = max(layout.samples[-1], layout.ids or 0, *layout.annotations) + 1
    if len(row.cells) < needed or any(row.cells[width:]):
        raise TableError(
            f"line {row.line}, {row.cells[0][:40]!r}, has {len(row.cells)} cells where the table "
            f"has {needed}. Mend the row, or begin it with # if it is a remark"
        )
    for j in unnamed:
        if row.cell(j):
            raise TableError(
                f"line {row.line} has {row.cell(j)!r} in column {j + 1}, which has no name"
            )
    return row.cells[:width] + [""] * (width - len(row.cells))


def _respell(line: int, cells: list[str], layout: Layout) -> None:
    """Put the values of a row in their plain form, or name the one that is no number."""
    for j in layout.samples:
        plain = layout.numbers.plain(cells[j])
        if plain is None:
            row = "" if layout.ids is None else f" (row {cells[layout.ids]!r})"
            remedy = (
                f"The decimal mark is taken to be {layout.numbers.decimal!r}: see decimal= and "
                "thousands="
                if is_numeric("".join(cells[j].replace("'", "").split()))
                else "Mend it, or see missing=, annotation_columns= and annotation_rows="
            )
            place = f"line {line}{row}, {layout.describe(j)}"
            raise TableError(f"{place}: {cells[j][:40]!r} is not a number. {remedy}")
        cells[j] = plain
