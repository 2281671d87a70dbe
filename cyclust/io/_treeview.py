"""CDT, GTR and ATR files, as the "File Formats" section of Java TreeView's manual defines them."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cyclust._input.cells import Cells, is_instance
from cyclust._input.names import in_row_order
from cyclust._methods.tree import Tree
from cyclust.io._arrangement import Arrangement, arrange, as_matrix
from cyclust.io._atomic import FilePath, replacing
from cyclust.io._text import Spelling, write_text
from cyclust.io._write import as_column, names_or_numbers

_CORRELATIONS = ("correlation", "absolute_correlation", "cosine", "spearman")
# The methods whose heights are distances between rows, or means of them.
_DISTANCE_HEIGHTS = ("single", "complete", "average", "weighted", "diana", "maxcut")


def write_treeview(
    X: Any,
    path: FilePath,
    rows: Any = None,
    columns: Any = None,
    *,
    row_k: int | None = None,
    column_k: int | None = None,
    descriptions: Any = None,
    escape: bool = True,
) -> list[Path]:
    """Write a clustered matrix for Java TreeView: a CDT file, and a GTR and an ATR for its trees.

    Parameters
    ----------
    X : array-like or DataFrame
        Genes by samples.
    path : str or path
        The files' common name, with or without ``.cdt``. A GTR or ATR of that name from an earlier
        call is removed if there is no such tree now, since TreeView would open it.
    rows, columns : Tree, Clustering or labels, optional
        What orders each side. Flat clusters are written as ``GROUP``, which TreeView sets apart.
    row_k, column_k : int, optional
        Also cut the tree into this many groups.
    descriptions : sequence or Series, optional
        The ``NAME`` that TreeView shows for each gene. By default its id.
    escape : bool
        As in `write_table`.

    Returns
    -------
    list of Path
        The files written, the CDT first.

    Examples
    --------
    >>> import cyclust, pathlib, tempfile
    >>> X = [[9, 8], [0, 1], [1, 1]]
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     [cdt] = write_treeview(X, pathlib.Path(folder, "yeast"), cyclust.kmeans(X, 2))
    ...     print(cdt.read_text())
    ID       NAME  GROUP  GWEIGHT  0    1
    EWEIGHT                        1    1
    1        1     0      1        0.0  1.0
    2        2     0      1        1.0  1.0
    0        0     1      1        9.0  8.0
    """
    cells, spelling = as_matrix(X), Spelling(escape, missing="")
    genes = arrange(rows, row_k, len(cells.values), cells.row_names, "rows")
    samples = arrange(columns, column_k, cells.values.shape[1], cells.column_names, "columns")
    stem = Path(path).expanduser()
    stem = stem.with_suffix("") if stem.suffix.lower() == ".cdt" else stem
    cdt, gtr, atr = (stem.with_name(stem.name + suffix) for suffix in (".cdt", ".gtr", ".atr"))
    contents = {cdt: _table(cells, genes, samples, descriptions, spelling)}
    for file, side, prefix in (gtr, genes, "GENE"), (atr, samples, "ARRY"):
        if side.tree is not None:
            contents[file] = spelling.lines(_nodes(side.tree, prefix))
    with ExitStack() as drafts:  # No file takes its place until all are written.
        for file, blocks in contents.items():
            write_text(drafts.enter_context(replacing(file)), file, blocks)
    for stale in {gtr, atr} - contents.keys():
        stale.unlink(missing_ok=True)
    return list(contents)


def _table(
    cells: Cells, genes: Arrangement, samples: Arrangement, descriptions: Any, spelling: Spelling
) -> Iterator[str]:
    n, d = cells.values.shape
    ids = names_or_numbers(cells.row_names, n)
    names = ids if descriptions is None else _descriptions(descriptions, ids)
    about = {} if genes.tree is None else {"GID": _tags("GENE", genes.tree.leaves)}
    about |= {"ID": ids[genes.order], "NAME": names[genes.order]}
    if genes.labels is not None:
        about["GROUP"] = genes.labels.names[genes.labels.codes]
    about["GWEIGHT"] = np.ones(n, int)
    padding = [""] * (len(about) - 1)

    yield spelling.line([*about, *names_or_numbers(cells.column_names, d)[samples.order]])
    if samples.tree is not None:
        yield spelling.line(["AID", *padding, *_tags("ARRY", samples.tree.leaves)])
    if samples.labels is not None:
        yield spelling.line(["GROUP", *padding, *samples.labels.names[samples.labels.codes]])
    yield spelling.line(["EWEIGHT", *padding, *[1] * d])
    yield from spelling.lines(
        [*about.values(), *cells.values[np.ix_(genes.order, samples.order)].T]
    )


def _descriptions(given: Any, ids: NDArray[Any]) -> NDArray[Any]:
    names = as_column(given)
    if names.shape != ids.shape:
        raise ValueError(f"descriptions must have shape {ids.shape}, not {names.shape}")
    named = is_instance(given, "pandas", "Series")
    return in_row_order(names, given.index.to_numpy() if named else None, ids)


def _tags(prefix: str, numbers: Any) -> NDArray[np.object_]:
    return np.array([f"{prefix}{number}X" for number in numbers], object)


def _nodes(tree: Tree, prefix: str) -> list[NDArray[Any]]:
    """Each node, its two children and their similarity, which is 1 at the leaves."""
    tags = np.r_[_tags(prefix, range(tree.n)), _tags("NODE", range(1, tree.n))]
    left, right = tree.linkage[:, :2].astype(np.intp).T
    heights = tree.linkage[:, 2]
    if tree.metric not in _CORRELATIONS or tree.method not in _DISTANCE_HEIGHTS:
        heights = heights / (heights.max(initial=0) or 1)
    return [tags[tree.n :], tags[left], tags[right], 1 - heights]
