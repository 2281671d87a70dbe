import numpy as np
from numpy.typing import NDArray

from cyclust._bindings.calls import Call
from cyclust._bindings.rows import Rows

METHODS: dict[str, int]

def divisive(rows: Rows, method: str, call: Call) -> NDArray[np.float64]: ...
