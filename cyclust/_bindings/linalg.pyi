import numpy as np
from numpy.typing import ArrayLike, NDArray

from cyclust._bindings.calls import Call

def eigen(matrix: ArrayLike, call: Call) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...
def inverse_factor(matrix: ArrayLike, call: Call) -> NDArray[np.float64]: ...
