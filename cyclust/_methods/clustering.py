"""What every flat result has."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cyclust._input.cells import is_lazy
from cyclust._input.chunks import RowTask
from cyclust._input.labels import count_labels
from cyclust._input.names import Names
from cyclust._input.options import running
from cyclust._input.sources import Source, as_new_source, each_row
from cyclust._methods.tasks import Fields, nearest
from cyclust._optional import require


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Clustering:
    """A label for each row.

    Attributes
    ----------
    labels : ndarray of int32
        From 0 to ``k - 1``. If the rows were a Dask array, so are the labels.
    k : int
        The number of clusters.
    row_names : ndarray or None
        The names that the rows came with.
    """

    labels: NDArray[np.int32]
    k: int
    row_names: Names = None

    @property
    def sizes(self) -> NDArray[np.intp]:
        """The number of rows in each cluster."""
        return count_labels(self.labels, self.k)

    def to_frame(self) -> Any:
        """A pandas frame with the rows' names as its index, and their ``cluster``."""
        return require("pandas").DataFrame(self._columns(), index=self.row_names)

    def _columns(self) -> dict[str, Any]:
        return {"cluster": np.asarray(self.labels)}

    def _facts(self) -> list[str]:
        return []

    def __repr__(self) -> str:
        n = len(self.labels)
        counts = f"{n:,} row{'s' * (n != 1)} in {self.k} cluster{'s' * (self.k != 1)}"
        if not is_lazy(self.labels):
            counts += f" of {', '.join(map(str, self.sizes[:8]))}{', ...' * (self.k > 8)}"
        facts = [counts, *self._facts()]
        return f"<{type(self).__name__}: {'; '.join(facts)}>"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Partition(Clustering):
    """A clustering with centres, fitted by iteration.

    Attributes
    ----------
    centers : ndarray of float64
        A row for each cluster. Under cosine and correlation they have length 1.
    column_names : ndarray or None
        The names that the columns came with.
    metric : str
    n_iter : int
        The updates of the centres.
    converged : bool
    seed : int
        As ``rng``, it repeats the fit.
    """

    centers: NDArray[np.float64]
    column_names: Names = None
    metric: str = "euclidean"
    n_iter: int
    converged: bool
    seed: int

    def predict(self, X: Any, *, n_threads: int | None = None) -> NDArray[np.int32]:
        """The label of each row's nearest centre; the lowest, where several are as near."""
        return self._each_row(X, nearest(self.centers), n_threads, np.int32)

    def _each_row(
        self, X: Any, task: RowTask, n_threads: int | None, dtype: Any, width: int | None = None
    ) -> Any:
        """`each_row` of new rows, whose named columns are matched to those of the fit."""
        with running(n_threads) as call:
            source = as_new_source(X, self.centers.shape[1], self.column_names, self.metric, call)
            return each_row(source, task, call, dtype, width)

    def _facts(self) -> list[str]:
        return [] if self.converged else [f"not converged after {self.n_iter} updates"]


def names_of(table: Source) -> Fields:
    """What a partition keeps of its rows: their names, their columns' and their metric's."""
    return {
        "row_names": table.row_names,
        "column_names": table.column_names,
        "metric": table.metric,
    }
