from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cyclust._bindings.calls import Call
from cyclust._bindings.rows import Rows

_Floats = NDArray[np.floating[Any]]
_Codes = NDArray[np.int32]
_Indices = NDArray[np.intp]
_Doubles = NDArray[np.float64]

def silhouettes(
    rows: Rows, labels: _Codes, ks: _Indices, scored: _Indices | None, call: Call
) -> _Doubles: ...
def dunn(rows: Rows, labels: _Codes, ks: _Indices, call: Call) -> _Doubles: ...
def connectivity(
    rows: Rows, labels: _Codes, ks: _Indices, n_neighbors: int, call: Call
) -> _Doubles: ...
def mean_distances(rows: Rows, labels: _Codes, ks: _Indices, call: Call) -> _Doubles: ...
def scatter(
    rows: Rows, labels: _Codes, k: int, wanted: Collection[str], call: Call
) -> dict[str, float]: ...
def bezdek_index(memberships: _Floats, entropy: bool, call: Call) -> float: ...
def xie_beni(memberships: _Floats, rows: Rows, points: _Doubles, m: float, call: Call) -> float: ...

__pyx_capi__: dict[str, object]
