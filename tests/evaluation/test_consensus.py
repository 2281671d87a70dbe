import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx
from scipy.spatial.distance import pdist, squareform

from cyclust import ClusteringWarning, consensus

from oracles import validation
from support import THREE_GROUPS, R, blobs, same_partition, table


@settings(max_examples=30)
@given(st.integers(20, 70), st.integers(2, 140), st.integers(2, 9), st.integers(0, 999))
def test_the_matrix_and_its_summaries_equal_their_definitions(n, n_resamples, k, seed):
    seen, rng = [], R(seed)

    def by_chance(X, k):
        seen.append((X[:, 0].astype(int), rng.integers(k, size=len(X))))
        return seen[-1][1]

    found = consensus(
        np.c_[:n], k, method=by_chance, n_resamples=n_resamples, fraction=0.5, rng=seed
    )
    assert [len(set(rows)) for rows, _ in seen] == [round(n / 2)] * n_resamples
    expected = validation.consensus(n, seen)
    np.fill_diagonal(expected, 1)
    assert_allclose(found.matrices[k], np.nan_to_num(expected), rtol=1e-7)
    pairs = np.sort(expected[np.triu(~np.isnan(expected), 1)])
    assert_allclose(found.cdf[0], [(pairs <= b / 100).mean() for b in range(101)])
    assert found.pac[0] == approx(((pairs > 0.1) & (pairs <= 0.9)).mean())
    heights = np.arange(1, len(pairs) + 1) / len(pairs)
    assert found.area[0] == approx(np.diff(pairs, append=1) @ heights)


@pytest.mark.parametrize("method", ["kmeans", "average", "ward"])
def test_ruspinis_four_groups(method):
    X = table("ruspini")
    found = consensus(X, range(2, 7), method=method, n_resamples=30, rng=0)
    groups = np.repeat(range(4), [20, 23, 17, 15])
    assert same_partition(found.results[4], groups)
    assert list(found.results[4].to_frame().index) == list(X.index)
    assert np.count_nonzero(np.diff(found.results[4].labels[found.orders[4]])) == 3
    assert pickle.loads(pickle.dumps(found)).to_frame().equals(found.to_frame())


def test_of_two_unambiguous_ks_the_larger_is_chosen():
    X = np.repeat([0, 10, 100], 30)[:, None] + R(0).normal(size=(90, 5))
    found = consensus(X, range(2, 6), n_resamples=20, rng=0)
    assert (found.k, found.pac[:2].tolist()) == (3, [0, 0])


def test_distances_and_threads_change_nothing():
    X, options = blobs(80, 3, 3), {"method": "average", "n_resamples": 10, "rng": 1}
    expected = consensus(X, 3, n_threads=1, **options).matrices[3]
    for D in pdist(X), squareform(pdist(X)):
        found = consensus(D, 3, metric="precomputed", n_threads=3, **options)
        assert_array_equal(found.matrices[3], expected)


def test_failed_resamples_are_left_out():
    X = np.c_[[0.0] * 10 + [5] * 10 + [9]]
    with pytest.warns(ClusteringWarning, match="fits failed.*2 distinct rows"):
        assert consensus(X, 3, rng=0).results[3].sizes.tolist() == [10, 10, 1]
    with pytest.raises(ValueError, match="distinct rows"):
        consensus(X, 4, rng=0)


def test_refusals():
    with pytest.raises(MemoryError, match="GiB"):
        consensus(np.zeros((2_000_000, 1), "f4"), 2)
    with pytest.raises(ValueError, match="draws 6 rows, too few for k=7"):
        consensus(THREE_GROUPS, 7, fraction=0.01)
    with pytest.raises(ValueError, match="at least 2"):
        consensus(THREE_GROUPS, [1, 2])
