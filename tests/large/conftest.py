"""Small arrays that take the paths of large ones."""

import dask.array as da
import numpy as np
import pytest

from cyclust._input import cells, streams
from cyclust._methods import sampling


@pytest.fixture
def small_limits(monkeypatch):
    """Every memory map is streamed, in blocks of 256 rows, and 1,000 rows make a sample."""
    monkeypatch.setattr(cells, "LARGEST_MAP", 0)
    monkeypatch.setattr(streams, "BLOCK_CELLS", 1)
    monkeypatch.setattr(sampling, "FEWEST_ROWS", 1000)
    monkeypatch.setattr(sampling, "ROWS_PER_CLUSTER", 100)


@pytest.fixture
def mapped(tmp_path):
    def save_and_map(X):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.npy"
        np.save(path, X)
        return np.load(path, mmap_mode="r")

    return save_and_map


@pytest.fixture(params=["memory map", "dask"])
def chunked(request, small_limits, mapped):
    """Puts an array out of memory. The Dask chunks are ragged, and cut the columns too."""

    def as_dask(X):
        third = len(X) // 3
        return da.from_array(
            X, ((1, third, 0, third // 2, len(X) - third - third // 2 - 1), 2)[: X.ndim]
        )

    return mapped if request.param == "memory map" else as_dask
