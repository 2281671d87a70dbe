"""The command beside `benchmarks/pipeline.py`, each in a new process. Memory is not seen."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.data import locate
from benchmarks.harness import Job

SCRIPT = Path(__file__).parents[1] / "pipeline.py"


def launch(arguments: list[object], folder_flags: list[str] | None) -> None:
    with TemporaryDirectory() as folder:
        output = [] if folder_flags is None else [*folder_flags, folder]
        command = [sys.executable, *map(str, arguments), *output]
        subprocess.run(command, check=True, capture_output=True)


def job(name: str, files: bool) -> Job:
    return Job(
        f"command, k-means, k=2..10, {name}{', with tables and figures' * files}",
        lambda: locate(f"{name}.tsv.gz"),
        lambda table: launch(["-m", "cyclust", table, "-m", "kmeans"], ["-o"] if files else None),
        {"script": lambda table: launch([SCRIPT, table], [] if files else None)},
        kind="command",
    )


def jobs() -> Iterator[Job]:
    yield job("spellman", files=False)
    yield job("golub", files=False)
    yield job("golub", files=True)
