"""The fit loop needs nothing from its rows but a pass."""

import numpy as np
import pytest

from cyclust import kmeans
from cyclust._bindings import kmeans as core
from cyclust._bindings.calls import Call
from cyclust._input.table import as_table

from support import blobs


def fit_in_two_chunks(X, start, metric="euclidean", weights=None, tol=0.0):
    rows = as_table(X, metric, Call(0), sample_weight=weights).rows
    cut = len(X) // 3

    def accumulate(model, request):
        first = core.chunk_pass(rows.part(0, cut), model, request, Call(0))
        second = core.chunk_pass(rows.part(cut, len(X) - cut), model, request, Call(0))
        core.merge(rows, len(start), request, first, second, cut)
        return first

    return core.lloyd_over(accumulate, rows, start, 500, tol, False, Call(0))


@pytest.mark.parametrize("metric", ["euclidean", "correlation"])
@pytest.mark.parametrize("missing", [0, 0.1])
@pytest.mark.parametrize("tol", [0.0, 1e-4])
def test_two_chunks_equal_one_array(metric, missing, tol):
    X, weights = blobs(2000, 7, 6, missing=missing), np.arange(2000) % 3
    start = np.nan_to_num(X[[0, 0, 0, 1, 2, 3]])  # Two centres must be reseated.
    centers, inertia, n_iter, converged = fit_in_two_chunks(X, start, metric, weights, tol)
    whole = kmeans(X, 6, init=start, refine=False, tol=tol, metric=metric, sample_weight=weights)
    np.testing.assert_allclose(centers, whole.centers, atol=1e-12)
    assert (inertia, n_iter, converged) == (pytest.approx(whole.inertia), whole.n_iter, True)


def test_an_error_in_the_pass_reaches_the_caller():
    def accumulate(model, request):
        raise OSError("the chunk is gone")

    X = blobs(20, 2, 2)
    with pytest.raises(OSError, match="the chunk is gone"):
        core.lloyd_over(accumulate, as_table(X, None, Call(0)).rows, X[:2], 5, 0, False, Call(0))
