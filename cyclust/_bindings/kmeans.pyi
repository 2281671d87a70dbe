from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from cyclust._bindings.calls import Call
from cyclust._bindings.rows import Rows

SEEDINGS: dict[str, int]
TOL: float
ERRORS_ALONE: int

def kmeans(
    rows: Rows,
    k: int,
    init: str | NDArray[np.float64],
    n_init: int,
    refine: bool,
    max_iter: int,
    tol: float | None,
    seed: int,
    call: Call,
) -> tuple[NDArray[np.int32], NDArray[np.float64], float, int, bool]: ...
def assign(rows: Rows, centers: NDArray[np.float64], call: Call) -> NDArray[np.int32]: ...
def distances(rows: Rows, centers: NDArray[np.float64], call: Call) -> NDArray[np.float64]: ...
def inertia(rows: Rows, centers: NDArray[np.float64], call: Call) -> float: ...
def chunk_pass(
    rows: Rows, model: NDArray[np.float64], request: int, call: Call
) -> NDArray[np.float64]: ...
def merge(
    frame: Rows,
    k: int,
    request: int,
    into: NDArray[np.float64],
    later: NDArray[np.float64],
    offset: float,
) -> None: ...
def lloyd_over(
    accumulate: Callable[[NDArray[np.float64], int], NDArray[np.float64]],
    frame: Rows,
    init: NDArray[np.float64],
    max_iter: int,
    tol: float,
    renumber: bool,
    call: Call,
) -> tuple[NDArray[np.float64], float, int, bool]: ...
