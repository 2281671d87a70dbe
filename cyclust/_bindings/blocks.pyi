import numpy as np
from numpy.typing import NDArray

from cyclust._bindings.calls import Call
from cyclust._bindings.rows import Rows

def rough_centers(rows: Rows, k: int, seed: int, call: Call) -> NDArray[np.float64]: ...
def cluster_errors(frame: Rows, k: int, statistics: NDArray[np.float64]) -> NDArray[np.float64]: ...
def draw_rows(
    rows: Rows,
    centers: NDArray[np.float64] | None,
    by_cluster: NDArray[np.float64],
    by_square: float,
    seed: int,
    first: int,
    call: Call,
) -> tuple[NDArray[np.intp], NDArray[np.float64]]: ...
def labelled_moments(
    rows: Rows, labels: NDArray[np.int32], model: NDArray[np.float64], request: int, call: Call
) -> NDArray[np.float64]: ...
def pool_columns(
    census: NDArray[np.float64], means: NDArray[np.float64], variances: NDArray[np.float64]
) -> bool: ...
def check_block_labels(rows: Rows, labels: NDArray[np.int32], k: int) -> None: ...
