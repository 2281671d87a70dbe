"""The rows of values, parsed by pandas.

pandas pads a short row with NaN and lets an open quote swallow the rows below, so each line is
checked on its way in. A line with the right number of separators passes untouched.
"""

from __future__ import annotations

import io
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from cyclust._optional import require
from cyclust.io._dialect import COMMENTS, Row, is_numeric, split
from cyclust.io._formats import closes_table
from cyclust.io._layout import Layout
from cyclust.io._source import Line, TableError, TextFile

if TYPE_CHECKING:
    from pandas import DataFrame


class _Stream(io.TextIOBase):
    """Lines as a file for pandas, which takes chunks of any length."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._lines = lines

    def read(self, size: int | None = -1, /) -> str:
        return "".join(islice(self._lines, 256))


def read_body(source: TextFile, layout: Layout) -> DataFrame:
    """Read every column, labelled by position: samples as float64 and the rest as text."""
    if not layout.numbers.thousands:  # pandas drops the mark anywhere, so that 1,5 becomes 15.
        with source.lines() as lines:
            try:
                body = _parse(_checked(lines, layout, False), layout, layout.numbers.decimal)
                if not _may_hide_booleans(body, layout):
                    return body
            except TableError, UnicodeError:
                raise
            except ValueError:
                pass  # pandas does not say where. Going cell by cell mends the fault or finds it.
    with source.lines() as lines:
        return _parse(_checked(lines, layout, True), layout, ".")


def _parse(lines: Iterator[str], layout: Layout, decimal: str) -> DataFrame:
    columns = range(len(layout.head.names))
    return require("pandas").read_csv(
        _Stream(lines),
        sep=layout.head.sep,
        decimal=decimal,
        header=None,
        names=columns,
        index_col=False,
        dtype=dict.fromkeys(columns, object) | dict.fromkeys(layout.samples, "float64"),
        na_values=dict.fromkeys(layout.samples, layout.numbers.missing),
        keep_default_na=False,
        skipinitialspace=True,
        engine="c",
        low_memory=len(columns) < 1000,  # Each chunk has a fixed cost for each column.
    )


def _may_hide_booleans(body: DataFrame, layout: Layout) -> bool:
    """pandas casts TRUE and FALSE to 1 and 0 in a column that holds no numbers."""
    rows = layout.head.rows
    unseen = (j for j in layout.samples if not any(is_numeric(row.cell(j)) for row in rows))
    return any(body[j].count() and body[j].dropna().isin((0, 1)).all() for j in unseen)


def _checked(lines: Iterator[Line], layout: Layout, by_cell: bool) -> Iterator[str]:
    """Yield the rows of values, each with one cell for each column."""
    sep, n_separators = layout.head.sep, len(layout.head.names) - 1
    unnamed = layout.unnamed
    padding = sep * len(unnamed) + "\n"
    by_line = by_cell or unnamed != list(range(n_separators + 1 - len(unnamed), n_separators + 1))
    suspect = (*COMMENTS, sep, " ", "\n", f'""{sep}""')
    closed = not layout.head.preamble.promises_end
    for number, text in islice(lines, layout.first_line - 1, None):
        if not (
            by_line
            or text.count(sep) != n_separators
            or text.startswith(suspect)
            or (unnamed and not text.endswith(padding))
            or "\0" in text
            or ('"' in text and _has_odd_quoting(text, sep))
        ):
            yield text
        elif closes_table(text):
            closed = True
        elif not _is_comment((number, text), layout) and any(
            (row := split((number, text), sep)).cells
        ):
            cells = _fitted(row, layout, unnamed)
            if by_cell:
                _respell(number, cells, layout)
            yield '"' + f'"{sep}"'.join([cell.replace('"', '""') for cell in cells]) + '"\n'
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
