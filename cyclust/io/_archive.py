"""Results in a versioned file without pickle: a ZIP of one JSON document and NumPy arrays."""

import dataclasses
import json
import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

import cyclust
from cyclust._config import __version__
from cyclust._input.cells import is_lazy
from cyclust._input.streams import OnDemand
from cyclust.io._atomic import FilePath, replacing
from cyclust.io._values import PLAIN_KINDS, READERS, describe, restore

VERSION = 1
_DOCUMENT = "cyclust.json"
_ZIP_MAGIC = b"PK\x03\x04"
_MOST_DEFLATION = 1032  # No stream of DEFLATE expands by more.


class _Refusal(Exception):
    """Why a sound file cannot be loaded, worded to follow its name."""


def save(result: Any, path: FilePath) -> None:
    """Save any result of cyclust, so that this version and later ones can `load` it.

    The file holds no pickle, and appears whole or not at all.

    Parameters
    ----------
    result : Clustering, Tree, Selection, Comparison or Consensus
    path : str or path
        Any name will do; ``.cyclust`` is the usual ending.

    Examples
    --------
    >>> import cyclust, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "fit.cyclust")
    ...     save(cyclust.kmeans([[0], [1], [9]], 2), path)
    ...     load(path)
    <KMeansResult: 3 rows in 2 clusters of 2, 1; inertia 0.5>
    """
    if type(result) not in _result_classes().values():
        remedy = "; pass its result_, or pickle it" * hasattr(result, "result_")
        raise TypeError(
            f"result must be one of cyclust's results, not {type(result).__name__}{remedy}"
        )
    with replacing(path) as file, ZipFile(file, "w") as archive:
        packer = _Packer()
        document = {"version": VERSION, "cyclust": __version__, "result": packer.pack(result)}
        with _new_member(archive, _DOCUMENT, ZIP_DEFLATED) as member:
            text = json.dumps(document | {"shared": packer.shared}, separators=(",", ":"))
            member.write(text.encode())
        for name, array in packer.arrays.items():
            method = ZIP_STORED if array.dtype.kind == "f" else ZIP_DEFLATED
            with _new_member(archive, name, method) as member:
                npy.write_array(member, array, (1, 0), allow_pickle=False)


def load(path: FilePath) -> Any:
    """Load a result that `save` wrote. No code in the file is ever run.

    Raises
    ------
    ValueError
        If the file is damaged, is not cyclust's, or needs a newer version.

    Examples
    --------
    >>> load(__file__)
    Traceback (most recent call last):
    ValueError: ... was not written by cyclust.save
    """
    with Path(path).expanduser().open("rb") as file:
        try:
            return _load(file)
        except _Refusal as error:
            raise ValueError(f"{os.fspath(path)} {error}") from None
        except ImportError, MemoryError:
            raise
        except Exception as error:  # The layers below raise a dozen kinds on bad bytes.
            raise ValueError(
                f"{os.fspath(path)} is damaged or cut short ({type(error).__name__}: {error})"
            ) from error


def _result_classes() -> dict[str, type]:
    """The public dataclasses: the only classes that a file can name."""
    return {
        name: value
        for name, value in vars(cyclust).items()
        if isinstance(value, type) and dataclasses.is_dataclass(value)
    }


def _new_member(archive: ZipFile, name: str, method: int) -> IO[bytes]:
    """It carries no date, so that equal results give equal files."""
    member = ZipInfo(name)
    member.compress_type = method
    return archive.open(member, "w", force_zip64=True)


class _Packer:
    """Arrays and results are written once, in `shared`, however many results hold them."""

    def __init__(self) -> None:
        self.shared: list[Any] = []
        self.arrays: dict[str, NDArray[Any]] = {}
        self._places: dict[int, int] = {}
        self._classes = set(_result_classes().values())

    def pack(self, value: Any) -> Any:
        if type(value) is str:
            return value
        array = isinstance(value, np.ndarray | OnDemand) or is_lazy(value)
        if array or type(value) in self._classes:
            if id(value) not in self._places:
                self.shared.append(self._pack_shared(value))
                self._places[id(value)] = len(self.shared) - 1
            return {"shared": self._places[id(value)]}
        if isinstance(value, list):
            return [item if type(item) is str else self.pack(item) for item in value]
        if isinstance(value, tuple):
            return {"tuple": [self.pack(item) for item in value]}
        if isinstance(value, Mapping):
            return {"dict": [[self.pack(key), self.pack(item)] for key, item in value.items()]}
        return describe(value)

    def _pack_shared(self, value: Any) -> Any:
        if type(value) in self._classes:
            fields = (field.name for field in dataclasses.fields(value) if field.init)
            packed = {name: self.pack(getattr(value, name)) for name in fields}
            return {"result": [type(value).__name__, packed]}
        value = np.asarray(value)
        if value.dtype.kind not in PLAIN_KINDS:
            return {"objects": [value.shape, self.pack(value.ravel().tolist())]}
        name = f"{len(self.arrays)}.npy"
        self.arrays[name] = value
        return {"array": name}


def _load(file: IO[bytes]) -> Any:
    start = file.read(64)
    if not (start.startswith(_ZIP_MAGIC) or _ZIP_MAGIC.startswith(start)):
        raise _Refusal("was not written by cyclust.save")
    with ZipFile(file) as archive:
        if _DOCUMENT not in archive.namelist() and _DOCUMENT.encode() not in start:
            raise _Refusal("was not written by cyclust.save")
        most = _MOST_DEFLATION * os.fstat(file.fileno()).st_size
        if sum(member.file_size for member in archive.infolist()) > most:
            raise ValueError("it lists more bytes than it can hold")
        document = json.loads(archive.read(_DOCUMENT))
        unpacker = _Unpacker(archive, document["cyclust"])
        if document["version"] > VERSION:
            raise unpacker.too_new(f"is in format {document['version']}")
        for entry in document["shared"]:
            unpacker.shared.append(unpacker.unpack(entry))
        result = unpacker.unpack(document["result"])
    if not dataclasses.is_dataclass(result):
        raise ValueError("it holds no result")
    return result


class _Unpacker:
    def __init__(self, archive: ZipFile, writer: str) -> None:
        self.shared: list[Any] = []
        self._archive, self._writer = archive, writer

    def too_new(self, fact: str) -> _Refusal:
        return _Refusal(
            f"{fact}, which cyclust {__version__} does not know. It was written by cyclust "
            f"{self._writer}; upgrade to load it"
        )

    def unpack(self, packed: Any) -> Any:
        if isinstance(packed, list):
            return [item if type(item) is str else self.unpack(item) for item in packed]
        if not isinstance(packed, dict):
            return packed
        [(kind, content)] = packed.items()
        match kind:
            case "shared":
                return self.shared[content]
            case "tuple":
                return tuple(self.unpack(content))
            case "dict":
                return dict(self.unpack(content))
            case "array":
                return self._array(content)
            case "objects":
                return np.fromiter(self.unpack(content[1]), object).reshape(content[0])
            case "result":
                return self._result(*content)
        if kind not in READERS:
            raise self.too_new(f"holds a value of the kind {kind!r}")
        return restore(packed)

    def _array(self, name: str) -> NDArray[Any]:
        """The header must account for every byte, so that the checksum is reached and tested."""
        with self._archive.open(name) as member:
            npy.read_magic(member)
            shape, _, dtype = npy.read_array_header_1_0(member)
            size = self._archive.getinfo(name).file_size - member.tell()
            if dtype.kind not in PLAIN_KINDS or math.prod(shape) * dtype.itemsize != size:
                raise ValueError(f"{name} is not a plain array of {size} bytes")
            member.seek(0)
            array = npy.read_array(member, allow_pickle=False)
        return array.astype(dtype.newbyteorder("="), copy=False)

    def _result(self, name: str, fields: dict[str, Any]) -> Any:
        cls = _result_classes().get(name)
        if cls is None:
            raise self.too_new(f"holds a result of the kind {name!r}")
        if unknown := fields.keys() - {field.name for field in dataclasses.fields(cls)}:
            raise self.too_new(f"holds a {name} with the field {min(unknown)!r}")
        return cls(**{field: self.unpack(value) for field, value in fields.items()})
