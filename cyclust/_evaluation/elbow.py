"""The elbow of the curve of explained variance.

Without clusters, the unexplained variance falls as a power of k: a straight line on logarithmic
axes. An elbow is a k at which that line flattens sharply. The bend at k is taken from its
neighbours alone, not from the ends of the curve, so it does not move with the range tried.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

LEAST_BEND = 2.5  # Uniform rows in a square reach 2.2, where four clusters tile it.
STEEP, LEAST_STEEP_BEND = 2.2, 1.5  # Without clusters the slope is at most 2, in one dimension.
LEAST_ROWS = 15  # Chance alone makes bends that save the variance of a few rows.
LOOK_AHEAD = 2  # steps, so that one idle split is not taken for the end of the descent
ROUNDING = 1e-10  # percent


def elbow(ks: Sequence[int], explained: ArrayLike, n: int) -> int | None:
    """The k with the deepest of the sharp bends, or None.

    ``explained`` is in percent, of n rows. NaN is skipped.

    Examples
    --------
    >>> elbow([2, 3, 4, 5], [50, 90, 92, 93], 100)
    3
    >>> elbow([2, 3, 4, 5], [100 - 100 / k for k in (2, 3, 4, 5)], 100) is None
    True
    """
    curve = {1: 0.0} | {
        k: share for k, share in zip(ks, np.asarray(explained), strict=True) if not np.isnan(share)
    }
    x = np.log(list(curve))
    y = np.log(np.maximum(100 - np.array(list(curve.values())), ROUNDING))
    best, most_saved = None, min(LEAST_ROWS, n / 2)
    for i, k in list(enumerate(curve))[1:-1]:
        ahead = slice(i + 1, i + 1 + LOOK_AHEAD)
        before = (y[i - 1] - y[i]) / (x[i] - x[i - 1])
        after = ((y[i] - y[ahead]) / (x[ahead] - x[i])).max()
        bend = before / max(after, ROUNDING)
        sharp = bend > (LEAST_STEEP_BEND if before > STEEP else LEAST_BEND)
        rows_saved = (before - after) * (x[i] - x[i - 1]) * n
        if sharp and rows_saved > most_saved:
            best, most_saved = k, rows_saved
    return best
