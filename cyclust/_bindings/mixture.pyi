from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cyclust._bindings.calls import Call
from cyclust._bindings.rows import Rows

_Doubles = NDArray[np.float64]

MODELS: tuple[str, ...]
STARTS: dict[str, int]

def gaussian_mixture(
    rows: Rows,
    k: int,
    model: str | None,
    init: str | _Doubles | NDArray[np.int32],
    n_init: int,
    regularization: float | None,
    max_iter: int,
    tol: float,
    seed: int,
    call: Call,
) -> dict[str, Any]: ...
def evaluate(
    rows: Rows, fields: Mapping[str, Any], with_memberships: bool, call: Call
) -> tuple[NDArray[np.int32], _Doubles, _Doubles]: ...
def chunk_pass(rows: Rows, model: _Doubles, request: int, call: Call) -> _Doubles: ...
def merge(into: _Doubles, later: _Doubles) -> None: ...
def em_over(
    accumulate: Callable[[_Doubles, int], _Doubles],
    frame: Rows,
    fields: Mapping[str, Any],
    max_iter: int,
    tol: float,
    renumber: bool,
    call: Call,
) -> dict[str, Any]: ...
