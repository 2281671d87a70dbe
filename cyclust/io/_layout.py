"""Which columns and leading rows hold ids, annotations and values."""

import re
from dataclasses import dataclass

from cyclust._warnings import warn
from cyclust.io._dialect import MISSING, Numbers, Row, find_numbers, is_fraction, is_numeric
from cyclust.io._head import Head
from cyclust.io._names import (
    RESERVED_ROWS,
    is_doubtful,
    is_id_name,
    is_quantity,
    is_statistic,
    key,
    known_columns,
)
from cyclust.io._options import Options
from cyclust.io._source import TableError


@dataclass(frozen=True)
class Layout:
    """The role of each column. Those with no role have no name, and must be empty."""

    head: Head
    numbers: Numbers
    ids: int | None
    samples: list[int]
    annotations: list[int]
    annotation_rows: list[tuple[str, Row]]

    @property
    def first_line(self) -> int:
        """The line at which values may start."""
        if self.annotation_rows:
            return self.annotation_rows[-1][1].line + 1
        return self.head.header.line + 1 if self.head.header else self.head.rows[0].line

    @property
    def unnamed(self) -> list[int]:
        return sorted(
            set(range(len(self.head.names))) - {self.ids, *self.samples, *self.annotations}
        )

    def describe(self, j: int) -> str:
        """Name a column in a message."""
        name = self.head.names[j]
        return f"column {name!r}" if name else f"column {j + 1}"


def find_layout(head: Head, options: Options) -> Layout:
    """Give every column and every row under the header its role."""
    columns = [j for j, name in enumerate(head.names) if name or any(r.cell(j) for r in head.rows)]
    if head.header is None:
        columns = list(range(columns[0], columns[-1] + 1))
    ids = _id_column(head, columns, options)
    others = [j for j in columns if j != ids]
    known = _named_annotations(head, others, options)
    candidates = [j for j in others if j not in known]
    label_columns = sorted(known) if ids is None else [ids, *sorted(known)]
    labels = [next(filter(None, map(row.cell, label_columns)), "") for row in head.rows]
    n_leading = _count_annotation_rows(head, labels, candidates, options)
    rows = head.rows[n_leading:]
    text = set() if head.preamble.fixes_header else _text_columns(head, rows, candidates, options)
    samples = [j for j in candidates if j not in text]
    statistics = _statistics(head, samples, options)
    samples = [j for j in samples if j not in statistics]
    if not samples:
        raise TableError(
            f"no column of values was found with the separator {head.sep!r}. Pass sep= if that is "
            "wrong, or keep= for a sample that is named like an annotation"
        )
    numbers = find_numbers(rows, samples, head.sep, options)
    annotations = [j for j in others if j in known or j in text or j in statistics]
    leading = list(zip(labels[:n_leading], head.rows, strict=False))
    layout = Layout(head, numbers, ids, samples, annotations, leading)
    if head.header and (unnamed := [j for j in samples if not head.names[j]]):
        raise TableError(
            f"line {head.header.line} has no name for column {unnamed[0] + 1}. Name it, or, if "
            "R wrote the header one cell short, move the names one column to the right"
        )
    doubtful = {j for j in samples if is_doubtful(head.names[j])}
    doubtful = {j for j in doubtful if head.names[j] not in options.keep}
    for found, message in (
        (text, "text, not values, in {}: read as annotation. Pass annotation_columns= to confirm"),
        (
            statistics,
            "a statistic, not a sample, in {}: read as annotation. Pass annotation_columns= to "
            "confirm, or keep= for a sample",
        ),
        (
            doubtful,
            "read as a sample, though named like an annotation: {}. Pass annotation_columns= to "
            "set it aside, or keep= to confirm",
        ),
    ):
        if found:
            warn(message.format(", ".join(map(layout.describe, sorted(found)))))
    return layout


def _statistics(head: Head, columns: list[int], options: Options) -> set[int]:
    """Columns named like statistics, unless the table holds nothing else."""
    named = {j for j in columns if is_statistic(head.names[j])}
    if head.preamble.fixes_header or len(named) == len(columns):
        return set()
    return {j for j in named if head.names[j] not in options.keep}


def _find_column(head: Head, name: str, argument: str) -> int:
    if name not in head.names:
        raise TableError(f"{argument} names {name!r}, but the header has no such column")
    return head.names.index(name)


def _id_column(head: Head, columns: list[int], options: Options) -> int | None:
    if options.ids is False:
        return None
    if isinstance(options.ids, str):
        return _find_column(head, options.ids, "ids")
    first = columns[0]
    name = head.names[first]
    if key(name) == "gid" and "gweight" in map(key, head.names):  # A CDT's tree leaves.
        return columns[1]
    if options.ids or head.preamble.fixes_header or not head.rows or name in ("cluster", "k"):
        return first
    if is_id_name(name) or re.search(r"(\b|_)id$", name, re.I) or (head.header and not name):
        return first
    if not _holds_values(head, columns) and not known_columns([name]):
        return first
    named = [j for j in columns if is_id_name(head.names[j])]
    unnamed = [j for j in columns if head.header and not head.names[j]]
    named += [j for j in unnamed if _is_text([row.cell(j) for row in head.rows], options)]
    if named:
        return min(named, key=lambda j: key(head.names[j]) in ("name", "identifier"))
    return first if known_columns([name]) and not is_quantity(name) else None


def _holds_values(head: Head, columns: list[int]) -> bool:
    """Whether the first column is a sample. Whole numbers are, if it is named like the others."""
    name = head.names[columns[0]]
    cells = [cell for row in head.rows if (cell := row.cell(columns[0])) not in MISSING]
    if 2 * sum(map(is_numeric, cells)) < len(cells):
        return False
    stem, *stems = (re.sub(r"\d+", "", head.names[j]) for j in columns)
    if any(map(is_fraction, cells)) or (name and stem in stems):
        return True
    if is_quantity(name):
        return False
    raise TableError(
        f"the first column{f', {name!r},' if name else ''} holds numbers, which could be ids or "
        "values. Pass ids=True or ids=False"
    )


def _named_annotations(head: Head, columns: list[int], options: Options) -> set[int]:
    """The columns that the caller, the format or their own names mark as annotations."""
    names, gct = head.names, head.preamble.gct
    if gct:
        found = set(columns[: gct.n_annotation_columns])
    elif head.preamble.is_geo_dataset:
        found = {j for j in columns if not re.fullmatch(r"gsm\d+", key(names[j]))}
    else:
        found = known_columns(names)
        weight = next((j for j in found if key(names[j]) == "gweight"), 0)
        found |= {j for j in range(weight) if not any(is_fraction(r.cell(j)) for r in head.rows)}
    if head.header and not names[0] and isinstance(options.ids, str):
        found.add(0)
    found = {j for j in found if names[j] not in options.keep}
    return found | {_find_column(head, n, "annotation_columns") for n in options.annotation_columns}


def _is_text(cells: list[str], options: Options) -> bool:
    """Whether there are words here, and nothing like a number: ``12%`` is a faulty value."""
    words = [cell for cell in cells if cell not in MISSING and cell not in options.missing]
    has_letters = any(map(str.isalpha, "".join(words)))
    return has_letters and not any(is_numeric(word.strip("<>%$€£*() ")) for word in words)


def _text_columns(head: Head, rows: list[Row], columns: list[int], options: Options) -> set[int]:
    """Columns of words, as long as others hold values; if none does, the first word is an error."""
    text = {
        j
        for j in columns
        if rows
        and not is_numeric(rows[0].cell(j))
        and head.names[j] not in options.keep
        and _is_text([row.cell(j) for row in rows], options)
    }
    return text if len(text) < len(columns) else set()


def _count_annotation_rows(
    head: Head, labels: list[str], columns: list[int], options: Options
) -> int:
    """Count the annotations directly under the header. Lower down, TIME and AID are genes."""
    if head.preamble.gct:
        return head.preamble.gct.n_annotation_rows
    if head.header is None or head.preamble.fixes_header:
        return 0
    numeric = [j for j in columns if any(is_numeric(row.cell(j)) for row in reversed(head.rows))]
    for count, row in enumerate(head.rows):
        label, cells = labels[count], [row.cell(j) for j in numeric]
        if label in options.keep:
            return count
        if label in options.annotation_rows or label in RESERVED_ROWS:
            continue
        if label == "GROUP" and "EWEIGHT" in labels[count:]:  # The clusters of a CDT's samples.
            continue
        if key(label) == "time":
            if not _is_ascending(cells):
                warn(
                    f"line {row.line}, {label!r}, is read as the samples' times, though they do "
                    f"not ascend. Pass keep={label!r} for a gene, or annotation_rows= to confirm"
                )
        elif not _is_text(cells, options):
            return count
        elif key(label) != "aid":
            if len(cells) < 2 or MISSING.intersection(cells):
                return count
            warn(
                f"text, not values, in line {row.line}, {label!r}: read as annotation. "
                "Pass annotation_rows= to confirm"
            )
    return len(head.rows)


def _is_ascending(cells: list[str]) -> bool:
    plain = (Numbers(".", None, frozenset()).plain(cell.replace(",", ".")) for cell in cells)
    times = [float(time) for time in plain if time]
    return times == sorted(times)
