from typing import Any

import numpy as np
from numpy.typing import NDArray

from cyclust._bindings.calls import Call
from cyclust._bindings.rows import Rows

_Floats = NDArray[np.floating[Any]]
_Doubles = NDArray[np.float64]

TRANSFORMS: dict[str, int]

def moments(cells: _Floats, call: Call) -> _Doubles: ...
def medians(cells: _Floats, call: Call) -> _Doubles: ...
def transform(
    cells: _Floats,
    name: str,
    scales: _Doubles,
    pivots: _Doubles,
    offsets: _Doubles,
    factors: _Doubles,
    call: Call,
) -> tuple[_Floats, float, float]: ...
def impute(rows: Rows, n_neighbors: int, filled: _Doubles, call: Call) -> None: ...
