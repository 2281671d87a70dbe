"""Reading, writing and saving over drawn cells, beside pandas and NumPy."""

from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

import cyclust
from benchmarks.cells import EUCLIDEAN, Cell, Data, Kind, close, drawn_jobs
from benchmarks.harness import Job
from cyclust import io


class Files(Data):
    """A table and a fit, each in memory and in a folder that lasts as long as this."""

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        self.keeper = TemporaryDirectory()
        self.folder = Path(self.keeper.name)
        names = [f"gene{i}" for i in range(cell.n)], [f"S{j}" for j in range(cell.d)]
        self.table = pd.DataFrame(self.X.round(4), *names).rename_axis("id")
        self.table.to_csv(self.folder / "table.tsv", sep="\t")
        self.fit = cyclust.kmeans(self.table, cell.k, refine=False, max_iter=1, rng=0)
        cyclust.save(self.fit, self.folder / "fit.cyclust")
        peer_save(self)


def peer_save(data: Files) -> None:
    names = {"rows": data.fit.row_names.astype(str), "columns": data.fit.column_names.astype(str)}
    np.savez(data.folder / "fit.npz", labels=data.fit.labels, centers=data.fit.centers, **names)


def of(
    ours: Callable[[Files], Any], name: str, peer: Callable[[Files], Any], agree: Any = None
) -> Kind:
    return Kind(
        ours,
        {name: peer},
        lambda n, d, k: n * (d + 3) / 2e6,
        EUCLIDEAN,
        agree=agree,
        data=Files,
        forms=("C",),
        peers_take_missing=True,
    )


KINDS = {
    "read_table": of(
        lambda data: io.read_table(data.folder / "table.tsv"),
        "pandas",
        lambda data: pd.read_csv(data.folder / "table.tsv", sep="\t", index_col=0),
        close,
    ),
    "write_table": of(
        lambda data: io.write_table(data.table, data.folder / "out.tsv"),
        "pandas",
        lambda data: data.table.to_csv(data.folder / "out.tsv", sep="\t"),
    ),
    "save": of(lambda data: cyclust.save(data.fit, data.folder / "out"), "NumPy", peer_save),
    "load": of(
        lambda data: cyclust.load(data.folder / "fit.cyclust"),
        "NumPy",
        lambda data: dict(np.load(data.folder / "fit.npz")),
    ),
    "write_assignments": of(
        lambda data: io.write_assignments(data.fit, data.folder / "out.tsv"),
        "pandas",
        lambda data: pd.Series(data.fit.labels, data.table.index).to_csv(
            data.folder / "out.tsv", sep="\t"
        ),
    ),
    "write_centers": of(
        lambda data: io.write_centers(data.fit, data.folder / "out.tsv"),
        "pandas",
        lambda data: pd.DataFrame(data.fit.centers, columns=data.table.columns).to_csv(
            data.folder / "out.tsv", sep="\t"
        ),
    ),
    "write_treeview": of(
        lambda data: io.write_treeview(data.table, data.folder / "out.cdt", data.fit),
        "pandas",
        lambda data: data.table.iloc[data.fit.labels.argsort(kind="stable")].to_csv(
            data.folder / "out.tsv", sep="\t"
        ),
    ),
}


def jobs() -> Iterator[Job]:
    return drawn_jobs(KINDS, count=2)
