"""Real data for examples. NOTICE, beside this file, gives the authors and the licence."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

__all__ = ["Dataset", "pbmc"]


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """A matrix ``X`` with its authors' ``labels``. It also serves as the array ``X`` itself."""

    X: NDArray[np.float64]
    labels: NDArray[np.str_]
    row_names: NDArray[np.str_]
    column_names: NDArray[np.str_]

    def __array__(self, dtype: np.dtype | None = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.X, dtype) if copy else np.asarray(self.X, dtype)

    def __repr__(self) -> str:
        return f"<Dataset: {len(self.X)} x {self.X.shape[1]}, {len(set(self.labels))} classes>"


def pbmc(*, pca: bool = False) -> Dataset:
    """700 blood cells by 765 log-normalised genes (Zheng et al. 2017), with 10 cell types.

    The cell types were inferred from expression by the authors, not measured independently.

    Parameters
    ----------
    pca : bool
        Give the cells' 50 principal components instead of the genes.

    Examples
    --------
    >>> pbmc()
    <Dataset: 700 x 765, 10 classes>
    >>> pbmc(pca=True).X.shape
    (700, 50)
    """
    cells = _read("pbmc68k_reduced_pca.tsv.gz" if pca else "pbmc68k_reduced.tsv.gz")
    labels = _read("pbmc68k_reduced.labels.tsv")[1:, 1]
    return Dataset(cells[1:, 1:].astype(float), labels.astype(str), *_names(cells))


def _read(name: str) -> NDArray[np.object_]:
    path = Path(__file__).with_name(name)
    return np.loadtxt(path, object, comments=None, delimiter="\t", encoding="utf-8")


def _names(cells: NDArray[np.object_]) -> tuple[NDArray[np.str_], NDArray[np.str_]]:
    return cells[1:, 0].astype(str), cells[0, 1:].astype(str)
