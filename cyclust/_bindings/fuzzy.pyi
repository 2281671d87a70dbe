from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cyclust._bindings.calls import Call
from cyclust._bindings.rows import Rows

_Doubles = NDArray[np.float64]

STARTS: dict[str, int]

def estimate_fuzzifier(n: float, d: float) -> float: ...
def fuzzy_cmeans(
    rows: Rows,
    k: int,
    m: float,
    init: str | _Doubles,
    n_init: int,
    max_iter: int,
    tol: float,
    seed: int,
    call: Call,
) -> dict[str, Any]: ...
def memberships(
    rows: Rows, centers: _Doubles, m: float, call: Call
) -> NDArray[np.floating[Any]]: ...
def chunk_pass(rows: Rows, model: _Doubles, request: int, call: Call) -> _Doubles: ...
def merge(
    frame: Rows, k: int, request: int, into: _Doubles, later: _Doubles, offset: float
) -> None: ...
def fuzzy_over(
    accumulate: Callable[[_Doubles, int], _Doubles],
    frame: Rows,
    init: _Doubles,
    m: float,
    max_iter: int,
    tol: float,
    renumber: bool,
    call: Call,
) -> dict[str, Any]: ...
