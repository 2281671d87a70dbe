import numpy as np
from numpy.typing import NDArray

from cyclust._bindings.calls import Call
from cyclust._bindings.rows import Rows

LINKAGES: dict[str, int]

def link(rows: Rows, linkage: str, call: Call) -> NDArray[np.float64]: ...
def needs_matrix(rows: Rows, linkage: str) -> bool: ...
def unmeasured_pairs(rows: Rows, call: Call) -> NDArray[np.uint8]: ...
