"""The reader's public face, and the frames that it returns."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np

from cyclust._optional import require
from cyclust.io._atomic import FilePath
from cyclust.io._body import read_body
from cyclust.io._head import read_head
from cyclust.io._layout import Layout, find_layout
from cyclust.io._names import RESERVED_ROWS, is_quantity, is_statistic, key
from cyclust.io._options import Options, as_names
from cyclust.io._source import TableError, TextFile

if TYPE_CHECKING:
    from pandas import DataFrame, Index


@dataclass(frozen=True, eq=False)
class AnnotatedTable:
    """A table with what its file says about the genes and the samples.

    Attributes
    ----------
    values : DataFrame
        Genes by samples.
    genes : DataFrame
        A row for each row of `values`, and a column for each annotation column of the file.
    samples : DataFrame
        A row for each column of `values`, and a column for each annotation row of the file.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from cyclust.io import read_table
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "yeast.csv")
    ...     _ = path.write_text("YORF,NAME,a,b\\nTIME,,0,10\\nYAL001C,TFC3,0.5,-1\\n")
    ...     table = read_table(path, annotations=True)
    >>> table.genes["NAME"].tolist(), table.samples["TIME"].tolist()
    (['TFC3'], [0.0, 10.0])
    """

    values: DataFrame
    genes: DataFrame
    samples: DataFrame


@overload
def read_table(
    path: FilePath, *, annotations: Literal[False] = False, **options: Any
) -> DataFrame: ...
@overload
def read_table(path: FilePath, *, annotations: Literal[True], **options: Any) -> AnnotatedTable: ...
def read_table(  # type: ignore[misc]
    path: FilePath,
    *,
    annotations: bool = False,
    sep: str | None = None,
    decimal: str | None = None,
    thousands: str | None = None,
    encoding: str = "utf-8",
    header: bool | None = None,
    ids: bool | str | None = None,
    missing: str | Iterable[str] = (),
    annotation_columns: str | Iterable[str] = (),
    annotation_rows: str | Iterable[str] = (),
    keep: str | Iterable[str] = (),
    allow_empty: bool = False,
) -> DataFrame | AnnotatedTable:
    """Read an expression table as a frame of genes by samples.

    Reads TSV, CSV, R's ``write.table`` and ``write.csv``, GEO series matrices and GDS SOFT, GCT 1.2
    and 1.3, Eisen, PCL and CDT tables and featureCounts output. The content tells which it is.

    Parameters
    ----------
    path : str or path
        A local file. It is decompressed if its name ends in ``.gz``, ``.bz2`` or ``.xz``.
    annotations : bool
        Return the annotations too, in an `AnnotatedTable`.
    sep, decimal : str, optional
        The separator of cells and the decimal mark. By default the first rows tell.
    thousands : str, optional
        The mark that groups digits, if there is one.
    encoding : str
        The encoding of the text. A byte-order mark is skipped.
    header : bool, optional
        Whether a line names the samples. Without one they are numbered from 0.
    ids : bool or str, optional
        Whether the first column holds ids, or the name of the column that does. Without one the
        rows are numbered from 0.
    missing : str or iterable of str
        Cells that mean "not measured", besides the empty cell, ``NA``, ``NaN``, ``null`` and so on.
    annotation_columns, annotation_rows : str or iterable of str
        Names of annotations, besides the known ones.
    keep : str or iterable of str
        Rows and columns that are values, though they are named like annotations.
    allow_empty : bool
        Accept a header with no rows, as in GEO's series matrices of sequencing studies.

    Returns
    -------
    DataFrame or AnnotatedTable
        Values are float64, and NaN where missing. Ids and sample names are text, in the order of
        the file and with their duplicates.

    Raises
    ------
    ValueError
        If the file is faulty or can be read in two ways. The message gives the place and remedy.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "ratios.csv")
    ...     _ = path.write_text("Heat\\ngene;Length;a;b\\n007;900;0,5;NA\\nNA;750;2;-1,25\\n")
    ...     read_table(path)
            a     b
    gene
    007   0.5   NaN
    NA    2.0 -1.25
    """
    require("pandas")
    lists = map(as_names, (missing, annotation_columns, annotation_rows, keep))
    options = Options(sep, decimal, thousands, header, ids, *lists)
    try:
        table = _read(TextFile(_local_file(path), encoding), options, allow_empty)
    except TableError as error:
        raise ValueError(f"{os.fspath(path)}: {error}") from error.__cause__
    return table if annotations else table.values


def _local_file(path: FilePath) -> Path:
    file = Path(path).expanduser()
    if "://" in os.fspath(path) and not file.exists():
        raise TableError("only local files are read. Download it first")
    if file.is_dir():
        raise TableError("this is a folder, not a table. Sparse 10x matrices are not read")
    if file.exists() and not file.is_file():
        raise TableError("a pipe or device cannot be read twice. Save the table to a file")
    return file


def _read(source: TextFile, options: Options, allow_empty: bool) -> AnnotatedTable:
    with source.opened() as file:
        head = read_head(enumerate(file, 1), options)
    layout = find_layout(head, options)
    body = read_body(source, layout)
    if head.preamble.gct:
        declared = head.preamble.gct.n_rows, head.preamble.gct.n_samples
        found = len(body), len(layout.samples) + len(options.annotation_columns)
        if declared[0] != found[0] or not len(layout.samples) <= declared[1] <= found[1]:
            raise TableError(
                f"the GCT size line declares {declared[0]} rows and {declared[1]} samples, but the "
                f"table has {len(body)} and {len(layout.samples)}"
            )
    table = _assemble(body, layout, options)
    if table.values.empty and not allow_empty:
        hint = " GEO keeps sequencing counts in supplementary files." * head.preamble.is_geo_series
        raise TableError(
            f"the table has {len(layout.samples)} samples but no rows after line "
            f"{layout.first_line - 1}.{hint} Pass allow_empty=True to read it all the same"
        )
    return table


def _assemble(body: DataFrame, layout: Layout, options: Options) -> AnnotatedTable:
    pd = require("pandas")
    head = layout.head
    names = [head.names[j] for j in layout.samples]
    columns = pd.Index(names) if head.header else pd.RangeIndex(len(names))
    index = pd.RangeIndex(len(body))
    if layout.ids is not None:
        index = pd.Index(body[layout.ids].str.strip().array, name=head.names[layout.ids] or None)
    about_genes = [
        (head.names[j], list(map(str.strip, body[j].tolist()))) for j in layout.annotations
    ]
    for j in set(body.columns).difference(layout.samples):
        del body[j]
    body.index, body.columns = index, columns
    if layout.numbers.codes:
        body = body.mask(body.isin(layout.numbers.codes))

    about_samples: list[tuple[str, Any]] = head.preamble.sample_annotations(names, head.sep)
    for label, row in layout.annotation_rows:
        about_samples.append((label, [row.cell(j) for j in layout.samples]))
    genes = _annotation_frame(about_genes, index, layout)
    labels = index
    if layout.annotations[:1] == [0]:  # A CDT labels its annotation rows in the GID column.
        labels = index.where(index != "", about_genes[0][1])
    aside = _lower_annotation_rows(labels, options)
    if aside.any():
        about_samples += zip(labels[aside], body[aside].to_numpy(), strict=True)
        body, genes = body.loc[~aside].copy(), genes.loc[~aside].copy()
    samples = _annotation_frame(about_samples, columns, layout)
    if absent := options.annotation_rows.difference(samples.columns):
        raise TableError(f"annotation_rows names {min(absent)!r}, but the table has no such row")
    return AnnotatedTable(body, genes, samples)


def _lower_annotation_rows(index: Index, options: Options) -> np.ndarray:
    """Mark the reserved and requested rows, and a last row of totals."""
    aside = index.isin((RESERVED_ROWS | options.annotation_rows) - options.keep)
    last = str(index[-1]) if len(index) > 2 else ""
    if key(last) in ("total", "totals", "grandtotal", "sum") and last not in options.keep:
        aside[-1] = True
    return aside


def _annotation_frame(
    annotations: Sequence[tuple[str, Any]], index: Index, layout: Layout
) -> DataFrame:
    """Annotations stay text, except weights, lengths, times and statistics that are all numbers."""
    columns = {}
    for position, (name, cells) in enumerate(annotations):
        columns[position] = cells
        if (is_quantity(name) or is_statistic(name)) and isinstance(cells, list):
            plain = {cell: layout.numbers.plain(cell) for cell in set(cells)}
            if None not in plain.values():
                columns[position] = np.array([plain[cell] for cell in cells], dtype=np.float64)
    frame = require("pandas").DataFrame(columns, index=index)
    return frame.set_axis([name for name, _ in annotations], axis=1)
