from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from cyclust._bindings.calls import Call
from cyclust._bindings.rows import Rows

@disjoint_base
class CallbackSource:
    def __init__(
        self,
        accumulate: Callable[[NDArray[np.float64], int], NDArray[np.float64]],
        frame: Rows,
        model_size: int,
        statistics_size: int,
        call: Call,
    ) -> None: ...
