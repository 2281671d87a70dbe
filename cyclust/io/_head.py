"""The top of a file: its preamble, its header and enough rows to judge the columns by."""

from collections.abc import Iterator
from dataclasses import dataclass

from cyclust.io._dialect import (
    COMMENTS,
    MISSING,
    Row,
    find_separator,
    is_fraction,
    is_numeric,
    split,
    usual_width,
)
from cyclust.io._formats import Preamble
from cyclust.io._names import is_id_name
from cyclust.io._options import Options
from cyclust.io._source import Line, TableError

_MIN_LINES, _MAX_LINES, _MAX_CHARACTERS = 12, 200, 200_000


@dataclass(frozen=True)
class Head:
    """`names` has one entry for each cell of a row, and is empty where a column has no name."""

    preamble: Preamble
    sep: str
    header: Row | None
    names: list[str]
    rows: list[Row]


def read_head(lines: Iterator[Line], options: Options) -> Head:
    """Read the first lines and find the header among them."""
    preamble, top = _read_top(lines)
    sep = options.sep or find_separator(top)
    rows = [row for row in (split(line, sep) for line in top) if any(row.cells)]
    if not rows:
        raise TableError("the file holds no table")
    if options.header is False:
        width = usual_width(rows)
        start = next(i for i, row in enumerate(rows) if len(row.cells) >= min(width, 2))
        return Head(preamble, sep, None, [""] * width, rows[start:])
    header = rows[0] if preamble.fixes_header else _find_header(rows, preamble, sep, options)
    rows = [row for row in rows if row.line > header.line]
    return Head(preamble, sep, header, _align(header, rows), rows)


def _read_top(lines: Iterator[Line]) -> tuple[Preamble, list[Line]]:
    preamble = Preamble()
    top: list[Line] = []
    size = 0
    for number, text in lines:
        text = text.removeprefix("\ufeff")
        if text.startswith("%%MatrixMarket"):
            raise TableError("Matrix Market files are sparse, and only dense tables are read")
        if not text.strip('\t\n ,;|"'):
            continue
        if text.startswith(COMMENTS):
            if not top:
                preamble.comments.append((number, text))
        elif not top and preamble.awaits_gct_size:
            preamble.read_gct_size((number, text))
        else:
            top.append((number, text))
            size += len(text)
            n_lines = len(top) - (preamble.gct.n_annotation_rows if preamble.gct else 0)
            if n_lines >= (_MIN_LINES if size > _MAX_CHARACTERS else _MAX_LINES):
                break
    preamble.refuse_other_formats()
    return preamble, top


def _extent(row: Row) -> int:
    """The number of cells up to the last that is not empty."""
    return next((j + 1 for j in reversed(range(len(row.cells))) if row.cells[j]), 0)


def _filled(row: Row) -> int:
    return len(row.cells) - row.cells.count("")


def _find_header(rows: list[Row], preamble: Preamble, sep: str, options: Options) -> Row:
    """Pass over titles to the line that names the columns.

    The header is no lower than the first line of numbers. A title fills at most half the columns.
    """
    with_numbers = [row for row in rows if any(map(is_numeric, row.cells))]
    if not with_numbers:
        return max(rows, key=_extent)
    lower = with_numbers[len(with_numbers) // 2 :]
    width = usual_width(lower)
    used = [j for j in range(width) if any(row.cell(j) for row in lower)]
    numeric = [j for j in used[1:] if any(is_numeric(row.cell(j)) for row in lower)] or used

    def is_values(row: Row) -> bool:
        return 2 * sum(is_numeric(row.cell(j)) for j in numeric) >= len(numeric)

    def has_words(row: Row) -> bool:
        cells = row.cells if len(row.cells) < width else map(row.cell, numeric)
        missing = MISSING | options.missing
        return any(cell not in missing and not is_numeric(cell) for cell in cells)

    filled = next((row for row in rows if _filled(row) >= len(used)), rows[0])
    if is_id_name(filled.cells[0]) and has_words(filled) and _filled(filled) > 1:
        return filled
    end = next((i for i, row in enumerate(rows) if is_values(row)), len(rows) - 1)
    above = [row for row in rows[: end + 1] if has_words(row) or len(row.cells) == width - 1]
    full = [row for row in above if _filled(row) >= len(used) - 1 and _extent(row) <= width]
    loose = [row for row in above if 2 * _filled(row) > len(used)]
    exact = [row for row in full + loose if len(row.cells) >= width and _extent(row) > 1]
    labelled = [row for row in exact if is_id_name(row.cells[0]) or not row.cells[0]]
    if labelled:
        return labelled[0]
    if not exact and is_id_name(rows[end].cells[0]):
        return rows[end]
    if full or loose:
        return ([row for row in full if _filled(row) > 1] or loose or full[::-1])[0]
    commented = _commented_header(preamble, sep, width)
    return commented or _numeric_header(rows[end], rows[end + 1 :], numeric, options)


def _commented_header(preamble: Preamble, sep: str, width: int) -> Row | None:
    """The last comment, if it has a name for every column, as in ``#gene  a  b``."""
    if not preamble.comments:
        return None
    number, text = preamble.comments[-1]
    row = split((number, text.replace('"', "").lstrip("# ")), sep)
    return row if _extent(row) == width > 1 and all(row.cells[1:width]) else None


def _numeric_header(row: Row, below: list[Row], numeric: list[int], options: Options) -> Row:
    """Accept numbers as names only where they cannot well be the first gene."""
    names = [row.cell(j) for j in numeric]
    whole = all(map(str.isdecimal, names)) and len(set(names)) == len(names) > 2
    whole |= row.cells == [str(j) for j in range(len(row.cells))]
    fractions = below and all(is_fraction(r.cell(j)) for r in below[:3] for j in numeric)
    corner = not row.cells[0] and not any(is_fraction(r.cells[0]) for r in below)
    if options.header or corner or (whole and fractions):
        return row
    raise TableError(
        f"line {row.line} holds numbers, which could be sample names or a first row of values. "
        "Pass header=True or header=False"
    )


def _align(header: Row, rows: list[Row]) -> list[str]:
    """Put each name over its column. R's ``write.table`` writes none over the ids."""
    names = header.cells[: _extent(header)]
    if not rows:
        return names
    width = usual_width(rows)
    usual = [row for row in rows if len(row.cells) == width]
    if len(header.cells) == width - 1 and max(map(_extent, usual)) == len(names) + 1:
        if (
            is_id_name(names[0])
            and not usual[0].cells[0].isdigit()
            and is_numeric(usual[0].cells[1])
        ):
            raise TableError(
                f"line {header.line} has {len(names)} names, but the rows have {width} cells"
            )
        names = ["", *names]
    return names + [""] * (width - len(names))
