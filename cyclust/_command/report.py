"""The files that the command writes."""

import json
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from cyclust import io, plot
from cyclust._command.analysis import Analysis
from cyclust._command.cleaning import Cleaning
from cyclust._config import __version__
from cyclust._methods.agglomerative import agglomerative
from cyclust._methods.clustering import Partition
from cyclust._optional import require

TABLES = "assignments", "centers", "criteria", "comparison", "methods", "dropped"
FIGURES = "heatmap", "profiles", "criteria", "silhouettes", "comparison"
FILES = (
    *(f"{name}.tsv" for name in TABLES),
    *(f"{name}.png" for name in FIGURES),
    "clusters.cyclust",
    "settings.json",
)
MOST_PANELS = 36
MOST_TREE_COLUMNS = 10_000


def check_folder(options: Namespace) -> None:
    """Refuse, before any work is done, what would fail or destroy something at the end."""
    folder = options.output
    require("matplotlib")
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file; -o takes a folder")
    earlier = [folder / name for name in FILES if (folder / name).exists()]
    if any(options.table.exists() and path.samefile(options.table) for path in earlier):
        raise ValueError(f"the results would replace {options.table} itself; choose another folder")
    if earlier and not options.overwrite:
        raise ValueError(f"{earlier[0]} exists; choose another folder, or add --overwrite")


def write_report(analysis: Analysis, cleaning: Cleaning, options: Namespace) -> None:
    """An earlier result is touched only once all the new files have been made."""
    options.output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".cyclust-", dir=options.output) as name:
        draft = Path(name)
        _write_tables(draft, analysis, cleaning)
        require("matplotlib").use("agg")
        for title, figure in _figures(analysis, cleaning.units, options):
            figure.savefig(draft / f"{title}.png")
            require("matplotlib.pyplot").close(figure)
        record = _record(analysis, cleaning, options)
        (draft / "settings.json").write_text(json.dumps(record, indent=2, default=str), "utf-8")
        check_folder(options)
        for file in FILES:
            if (draft / file).exists():
                (draft / file).replace(options.output / file)
            else:
                (options.output / file).unlink(missing_ok=True)


def _write_tables(folder: Path, analysis: Analysis, cleaning: Cleaning) -> None:
    result, comparison = analysis.result, analysis.comparison
    io.save(result, folder / "clusters.cyclust")
    io.write_assignments(result, folder / "assignments.tsv")
    if isinstance(result, Partition):
        io.write_centers(result, folder / "centers.tsv")
    else:
        means = analysis.rows.groupby(result.labels).mean().rename_axis("cluster")
        io.write_table(means, folder / "centers.tsv")
    io.write_table(analysis.selection, folder / "criteria.tsv")
    io.write_table(cleaning.dropped, folder / "dropped.tsv")
    if comparison:
        io.write_table(comparison, folder / "comparison.tsv")
        labels = {
            name: fit.labels for (name, k), fit in comparison.results.items() if k == result.k
        }
        io.write_table({"id": analysis.rows.index, **labels}, folder / "methods.tsv")


def _figures(analysis: Analysis, units: str, options: Namespace) -> Iterator[tuple[str, Any]]:
    rows, result = analysis.rows, analysis.result
    yield "heatmap", _heatmap(analysis, units, options)
    yield "criteria", plot.criteria(analysis.selection)
    if not options.samples:
        largest = [c for c in range(result.k) if result.sizes[c]][:MOST_PANELS]
        yield "profiles", plot.profiles(rows, result, clusters=largest, label=units)
    if (result.sizes > 0).sum() > 1:
        axes = plot.silhouettes(rows, result, metric=options.metric, n_threads=options.threads)
        yield "silhouettes", axes.figure
    if analysis.comparison:
        yield "comparison", plot.comparison(analysis.comparison)


def _heatmap(analysis: Analysis, units: str, options: Namespace) -> Any:
    """Genes go down the page, whichever side was clustered."""
    rows, tree = analysis.rows, analysis.selection.tree
    sides: list[Any] = [tree or analysis.result, None]
    counts = [analysis.result.k if tree else None, None]
    # The other side is ordered by a tree, unless some of its pairs share too few values for one.
    if 2 < rows.shape[1] <= MOST_TREE_COLUMNS:
        with suppress(ValueError):
            sides[1] = agglomerative(rows.T, metric="correlation", n_threads=options.threads)
    if options.samples:
        rows, sides, counts = rows.T, sides[::-1], counts[::-1]
    return plot.heatmap(
        rows,
        rows=sides[0],
        columns=sides[1],
        row_k=counts[0],
        column_k=counts[1],
        center=0.0 if (rows < 0).any(axis=None) else None,
        label=units,
    )


def _record(analysis: Analysis, cleaning: Cleaning, options: Namespace) -> dict[str, Any]:
    selection, comparison = analysis.selection, analysis.comparison
    return {
        "cyclust": __version__,
        "seed": selection.seed,
        "options": vars(options),
        "steps": cleaning.steps + analysis.shortcuts,
        "rows": analysis.rows.shape[0],
        "columns": analysis.rows.shape[1],
        "methods": list(comparison.methods) if comparison else [selection.method],
        "ks": selection.ks.tolist(),
        "picks": selection.best,
        "k": analysis.result.k,
    }
