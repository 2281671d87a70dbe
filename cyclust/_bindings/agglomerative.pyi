import numpy as np
from numpy.typing import NDArray

from cyclust._bindings.calls import Call
from cyclust._bindings.rows import Rows

def unmeasured_pairs(rows: Rows, call: Call) -> NDArray[np.uint8]: ...
