"""The numbered lines of a local text file."""

import bz2
import codecs
import gzip
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

Line = tuple[int, str]  # counted from 1

_OPENERS: dict[str, Callable[..., IO[str]]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


class TableError(ValueError):
    """A fault in a table, worded to follow the name of its file."""


@dataclass(frozen=True)
class TextFile:
    """A file that can be read from the top more than once."""

    path: Path
    encoding: str

    def __post_init__(self) -> None:
        try:
            codecs.lookup(self.encoding)
        except LookupError as error:
            raise ValueError(f"{error}; try 'utf-8', 'cp1252' or 'utf-16'") from None

    @contextmanager
    def opened(self) -> Iterator[IO[str]]:
        """Lines end in a newline, whatever the file uses."""
        opener = _OPENERS.get(self.path.suffix.lower(), open)
        with opener(self.path, "rt", encoding=self.encoding) as handle:
            try:
                yield handle
            except UnicodeError as error:
                raise TableError(
                    f"not {self.encoding} text. Pass encoding=, such as "
                    "'cp1252' or 'utf-16'. Save a workbook as CSV first, and end the name of a "
                    "compressed file in .gz, .bz2 or .xz"
                ) from error
            except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
                raise TableError(f"the file is damaged or misnamed: {error}") from error
