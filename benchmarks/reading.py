"""Time `read_table` against a bare `pandas.read_csv`: ``python -m benchmarks.reading``."""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from cyclust.io import read_table

#: name: (samples, whether the values are counts)
TABLES = {
    "ratios": (100, False),
    "counts": (100, True),
    "tall": (12, False),
    "wide": (10_000, False),
}


def write_table(path: Path, n_samples: int, counts: bool, megabytes: float = 200) -> None:
    """Write a TSV of counts, or of log ratios with 1% missing, by repeating a megabyte of rows."""
    rng = np.random.default_rng(0)
    shape = (max(140_000 // n_samples, 1), n_samples)
    if counts:
        block = rng.negative_binomial(1, 0.002, shape).astype(str)
    else:
        block = np.where(
            rng.random(shape) < 0.01, "NA", rng.normal(size=shape).round(4).astype(str)
        )
    rows = ["\t".join(cells) for cells in block.tolist()]
    with path.open("w") as file:
        size = file.write("\t".join(["gene", *(f"S{j}" for j in range(n_samples))]) + "\n")
        i = 0
        while size < megabytes * 1e6:
            size += file.write(f"ENSG{i:011}\t{rows[i % len(rows)]}\n")
            i += 1


def time_readers(path: Path, repeats: int = 3) -> dict[str, float]:
    """The best time of each reader in seconds. They take turns, so that drift affects both."""
    readers: dict[str, Callable[[], object]] = {
        "read_csv": lambda: pd.read_csv(path, sep="\t", index_col=0),
        "read_table": lambda: read_table(path),
    }
    best = dict.fromkeys(readers, np.inf)
    for _ in range(repeats):
        for name, read in readers.items():
            start = time.perf_counter()
            read()
            best[name] = min(best[name], time.perf_counter() - start)
    return best


def measure(table: str, megabytes: float = 200, repeats: int = 3) -> dict[str, float]:
    """Write one of `TABLES` to a temporary folder and time both readers on it."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.tsv")
        write_table(path, *TABLES[table], megabytes)
        times = time_readers(path, repeats)
    return times | {"ratio": times["read_table"] / times["read_csv"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    for table in arguments.tables:
        figures = measure(table, repeats=arguments.repeats)
        print(table, *(f"{name} {value:.2f}" for name, value in figures.items()), flush=True)


if __name__ == "__main__":
    main()
