"""Tables, assignments and centres as tab-separated text."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cyclust._input.cells import as_cells, is_instance
from cyclust._input.names import Names, read_names
from cyclust._methods.clustering import Clustering, Partition
from cyclust.io._atomic import FilePath, replacing
from cyclust.io._text import Spelling, write_text

Column = tuple[Any, NDArray[Any]]


def write_table(table: Any, path: FilePath, *, escape: bool = True) -> None:
    """Write a table as TSV. The file appears whole or not at all.

    Parameters
    ----------
    table : DataFrame, Series, dict of columns, or matrix
        Each level of a frame's index becomes a leading column, headed ``id`` if it has no name.
        Anything else that has a ``to_frame()``, such as a `Selection`, is written as that frame.
    path : str or path
        The file is compressed if its name ends in ``.gz``, ``.bz2`` or ``.xz``.
    escape : bool
        Put an apostrophe before text that a spreadsheet would take for a formula: what begins
        with ``=``, ``+``, ``-`` or ``@`` and is not a number.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "dropped.tsv")
    ...     write_table({"gene": ["CLN2", "=1+1"], "sd": [0.0, np.nan]}, path)
    ...     print(path.read_text())
    gene   sd
    CLN2   0.0
    '=1+1  NA
    """
    _write(_columns_of(table), path, escape)


def write_assignments(result: Clustering, path: FilePath, *, escape: bool = True) -> None:
    """Write each row's ``id`` and ``cluster`` as TSV, and the rest of ``result.to_frame()``.

    Rows that have no names are numbered from 0. The options are those of `write_table`.

    Examples
    --------
    >>> import cyclust, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "clusters.tsv")
    ...     write_assignments(cyclust.kmeans([[9], [0], [1]], 2), path)
    ...     print(path.read_text())
    id  cluster
    0   1
    1   0
    2   0
    """
    if not isinstance(result, Clustering):
        raise TypeError(
            "result must be a flat clustering, such as tree.cut(k) or selection.result; "
            f"not {type(result).__name__}"
        )
    ids = names_or_numbers(result.row_names, len(result.labels))
    columns = ((name, np.asarray(column)) for name, column in result._columns().items())
    _write([("id", ids), *columns], path, escape)


def write_centers(result: Partition, path: FilePath, *, escape: bool = True) -> None:
    """Write a line for each ``cluster`` as TSV, with its centre under the columns' names.

    Columns that have no names are numbered from 0. The options are those of `write_table`.

    Examples
    --------
    >>> import cyclust, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "centers.tsv")
    ...     write_centers(cyclust.kmeans([[9, 9], [0, 2], [1, 2]], 2), path)
    ...     print(path.read_text())
    cluster  0    1
    0        0.5  2.0
    1        9.0  9.0
    """
    if not isinstance(result, Partition):
        raise TypeError(
            f"a {type(result).__name__} has no centres; for the clusters' means, pass "
            "X.groupby(labels).mean() to write_table"
        )
    ids = "cluster", np.arange(len(result.centers))
    _write([ids, *_matrix_columns(result.centers, result.column_names)], path, escape)


def names_or_numbers(names: Names, n: int) -> NDArray[Any]:
    return np.arange(n) if names is None else np.asarray(names)


def as_column(values: Any) -> NDArray[Any]:
    """Items of a list keep their types, and masked cells are missing."""
    if isinstance(values, list | tuple):
        return np.fromiter(values, object, len(values))
    if np.ma.is_masked(values):
        return np.where(values.mask, np.array(None), values.data)
    numpy_typed = isinstance(getattr(values, "dtype", None), np.dtype)
    return np.asarray(values, None if numpy_typed else object)


def _matrix_columns(values: NDArray[Any], names: Names) -> list[Column]:
    return list(zip(names_or_numbers(names, values.shape[1]), values.T, strict=True))


def _columns_of(table: Any) -> list[Column]:
    if isinstance(table, Mapping):
        return [(name, as_column(values)) for name, values in table.items()]
    if hasattr(table, "to_frame") and not hasattr(table, "columns"):
        table = table.to_frame()
    if is_instance(table, "pandas", "DataFrame"):
        levels = (table.index.get_level_values(i) for i in range(table.index.nlevels))
        ids = [("id" if level.name is None else level.name, level) for level in levels]
        return [(name, as_column(values)) for name, values in chain(ids, table.items())]
    if is_instance(table, "polars", "DataFrame"):
        return _columns_of(table.to_dict(as_series=False))
    values, row_names, column_names = as_cells(table, "table")
    if values.ndim != 2:
        raise ValueError(f"table must be 2-D, rows by columns, not {values.ndim}-D")
    numbers = names_or_numbers(read_names(row_names), len(values))
    return [("id", numbers), *_matrix_columns(values, column_names)]


def _write(columns: Sequence[Column], path: FilePath, escape: bool) -> None:
    if not columns:
        raise ValueError("table has no columns")
    names, values = zip(*columns, strict=True)
    for name, column in columns:
        if column.ndim != 1 or column.shape != values[0].shape:
            raise ValueError(
                f"the columns of table must be 1-D and equally long, but {name!r} has shape "
                f"{column.shape}"
            )
    spelling = Spelling(escape)
    with replacing(path) as file:
        write_text(file, path, chain([spelling.line(names)], spelling.lines(values)))
