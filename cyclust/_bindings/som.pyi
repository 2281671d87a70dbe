from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cyclust._bindings.calls import Call
from cyclust._bindings.rows import Rows

_Doubles = NDArray[np.float64]

STARTS: dict[str, int]

def default_shape(
    rows: Rows, n: float, hexagonal: bool, toroidal: bool, call: Call
) -> tuple[int, int]: ...
def som(rows: Rows, plan: Any, init: str | _Doubles, seed: int, call: Call) -> dict[str, Any]: ...
def chunk_pass(rows: Rows, model: _Doubles, request: int, call: Call) -> _Doubles: ...
def merge(
    frame: Rows, k: int, request: int, into: _Doubles, later: _Doubles, offset: float
) -> None: ...
def som_over(
    accumulate: Callable[[_Doubles, int], _Doubles],
    frame: Rows,
    plan: Any,
    init: _Doubles,
    call: Call,
) -> dict[str, Any]: ...
