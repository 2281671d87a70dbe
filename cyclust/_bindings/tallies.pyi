from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from cyclust._bindings.calls import Call
from cyclust._bindings.rows import Rows

_Codes = NDArray[np.int32]
_Indices = NDArray[np.intp]
_Doubles = NDArray[np.float64]

def sums_by_label(
    rows: Rows, labels: _Codes, k: int, means: _Doubles | None, call: Call
) -> _Doubles: ...
def means_of(frame: Rows, records: _Doubles) -> _Doubles: ...
def scatter(
    frame: Rows,
    records: _Doubles,
    means: _Doubles,
    errors: _Doubles,
    wanted: Collection[str],
    call: Call,
) -> dict[str, float]: ...
def distance_sums(
    scored: Rows, rows: Rows, labels: _Codes, ks: _Indices, call: Call
) -> _Doubles: ...
def silhouettes(scored: Rows, labels: _Codes, ks: _Indices, sums: _Doubles) -> _Doubles: ...
