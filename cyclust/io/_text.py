"""Values as cells of tab-separated text."""

import bz2
import gzip
import lzma
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from numbers import Real
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from cyclust._input.labels import is_missing
from cyclust.io._atomic import FilePath

_BLOCK_CELLS = 2**18
_BREAKS = re.compile(r"[\x00-\x1f\x7f\x85\u2028\u2029]")
_FORMULA = re.compile(r'[\s"]*[-=+@＝＋－＠]')
_NUMBER = re.compile(r"[-+](\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.ASCII | re.IGNORECASE)
# Spreadsheets also offer to split at commas and semicolons, unless these stand in quotes.
_NEEDS_QUOTES = re.compile(rf'"|[,;]{_FORMULA.pattern}')
_UNUSUAL = re.compile(r"[^A-Za-z0-9_.:/| -]| -")
_PACKERS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": lambda file: gzip.GzipFile("", "wb", 6, file, mtime=0),
    ".bz2": partial(bz2.BZ2File, mode="wb"),
    ".xz": partial(lzma.LZMAFile, mode="wb"),
}


@dataclass(frozen=True)
class Spelling:
    """How values are written. With `escape`, no cell can be taken for a formula."""

    escape: bool
    missing: str = "NA"

    def cell(self, value: Any) -> str:
        if isinstance(value, str):
            return self._text(value)
        if is_missing(value):
            return self.missing
        if isinstance(value, Real):
            return str(value).replace("inf", "Inf")
        if isinstance(value, tuple):
            return self._text(" ".join(map(str, value)))
        return self._text(value.decode(errors="replace") if type(value) is bytes else str(value))

    def _text(self, text: str) -> str:
        text = _BREAKS.sub(" ", text)
        if self.escape and _FORMULA.match(text) and not _NUMBER.fullmatch(text):
            text = f"'{text}"
        return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text

    def cells(self, values: NDArray[Any]) -> list[str]:
        """Floats get the fewest digits that identify them in their own precision."""
        if values.dtype.kind not in "biuf":
            items = values.tolist() if values.dtype.kind in "OSU" else list(values)
            plain = set(map(type, items)) == {str} and _all_plain(items)
            return items if plain else list(map(self.cell, items))
        narrow = values.dtype.kind == "f" and values.itemsize < 8
        cells = list(map(str, values if narrow else values.tolist()))
        for i in (~np.isfinite(values)).nonzero()[0]:
            cells[i] = self.cell(values[i])
        return cells

    def line(self, values: Iterable[Any]) -> str:
        return "\t".join(self.cells(np.fromiter(values, object))) + "\n"

    def lines(self, columns: Sequence[NDArray[Any]]) -> Iterator[str]:
        """The rows of these columns, a block at a time."""
        step = max(_BLOCK_CELLS // len(columns), 16)
        for start in range(0, len(columns[0]), step):
            block = (self.cells(column[start : start + step]) for column in columns)
            yield "\n".join(map("\t".join, zip(*block, strict=True))) + "\n"


def _all_plain(texts: list[str]) -> bool:
    """Whether they are usual ids, which are written as they are."""
    return not _UNUSUAL.search(" " + " ".join(texts))


def write_text(file: IO[bytes], path: FilePath, blocks: Iterable[str]) -> None:
    """Write UTF-8, compressed if the file's name says so."""
    pack = _PACKERS.get(Path(path).suffix.lower(), nullcontext)
    with pack(file) as stream:
        for block in blocks:
            stream.write(block.encode(errors="backslashreplace"))
