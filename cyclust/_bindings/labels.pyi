import numpy as np
from numpy.typing import NDArray

def add_counts(labels: NDArray[np.int32], counts: NDArray[np.intp]) -> None: ...
