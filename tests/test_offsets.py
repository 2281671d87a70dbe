"""Arrays whose cells cannot be counted in 32 bits. Their pages of zeros take no memory."""

import numpy as np
import pytest

import cyclust
from cyclust import metrics

from calls import CALLS, bits_of
from support import blobs

pytestmark = pytest.mark.filterwarnings("ignore::cyclust.ClusteringWarning")


def zeros(shape):
    try:
        return np.zeros(shape, "f4")
    except MemoryError:
        pytest.skip("this system does not grant more addresses than it has memory")


@pytest.fixture(scope="module", params=[(4, 0, 0), (21, 0, 0), (21, 0.03, 0), (21, 0, 1)])
def far_apart(request):
    """Some rows, and the same with a quarter of the rows or columns beyond cell 2**31."""
    d, missing, axis = request.param
    X = blobs(40, d, 3, missing=missing).astype("f4")
    lines = np.moveaxis(X, axis, 0)
    spread = zeros((len(lines), 2**33 // 3 // len(lines)))[:, : lines.shape[1]]
    spread[:] = lines
    spread = np.moveaxis(spread, 0, axis)
    return spread.copy("K"), spread


@pytest.mark.parametrize("name", CALLS)
def test_cells_that_lie_far_apart(name, far_apart):
    near, far = far_apart
    assert bits_of(CALLS[name](far)) == bits_of(CALLS[name](near))


def test_more_cells_than_32_bits_count():
    """The only cells that are not 0 lie beyond cell 2**31."""
    X = zeros((2**22 + 64, 2**9))
    X[-32:], X[-1, -1] = 1, 33
    result = cyclust.kmeans(X, 2, init=X[[0, -2]], refine=False, max_iter=0)
    np.testing.assert_array_equal(np.flatnonzero(result.labels), np.arange(len(X))[-32:])
    assert result.inertia == 32**2
    within, between = 31 * 32, 32 * (511 + 2**2) * (1 - 32 / len(X))
    explained = 100 * between / (within + between)
    assert metrics.explained_variance(X, result) == pytest.approx(explained, 1e-9)
