from typing import Any

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

from cyclust._bindings.calls import Call

METRICS: dict[str, int]

@disjoint_base
class Rows:
    def __init__(
        self, cells: NDArray[Any], metric: str, weights: NDArray[np.float64] | None, call: Call
    ) -> None: ...
    @property
    def n(self) -> int: ...
    @property
    def d(self) -> int: ...
    @property
    def incomplete(self) -> bool: ...
    @property
    def scale(self) -> float: ...
    @property
    def peak(self) -> float: ...
    @property
    def origin(self) -> NDArray[np.float64]: ...
    def part(self, first: int, count: int) -> Rows: ...
    def working(self) -> NDArray[np.float64]: ...

@disjoint_base
class Frame(Rows):
    def __init__(
        self,
        n: int,
        metric: str,
        single: bool,
        incomplete: bool,
        peak: float,
        origin: NDArray[np.float64],
    ) -> None: ...
    def covering(self, centers: NDArray[np.float64]) -> Frame: ...
    def rows(
        self, cells: NDArray[Any], weights: NDArray[np.float64] | None, call: Call
    ) -> Rows: ...

__pyx_capi__: dict[str, object]
