"""What the results of the soft methods share."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cyclust._methods.clustering import Partition


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SoftPartition(Partition):
    """A partition in which each row belongs to every cluster to some degree.

    Attributes
    ----------
    memberships : ndarray of shape (n, k)
        Each row's sum to 1, and its label is that of the largest. ``to_frame()`` holds the largest
        as ``membership``, and all of them as ``membership_0`` and so on.
        For a Dask array they are one too; for streamed rows they are computed when indexed.
    """

    memberships: NDArray[np.floating[Any]]

    def _columns(self) -> dict[str, Any]:
        shares = np.asarray(self.memberships)
        each = {f"membership_{c}": column for c, column in enumerate(shares.T)}
        return {**super()._columns(), "membership": shares.max(1), **each}
