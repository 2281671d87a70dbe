"""Lloyd's algorithm is exact, whatever shortcuts the search takes."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.cluster import KMeans

from cyclust import kmeans

from oracles.distances import squares, working_rows
from oracles.kmeans import lloyd
from support import THREE_GROUPS, THREE_LABELS, R, blobs, same_partition

pytestmark = [
    pytest.mark.kernels,
    pytest.mark.filterwarnings("ignore:k-means had not converged"),
]


def textbook(X, start, steps=300, **options):
    return kmeans(X, len(start), init=start, refine=False, max_iter=steps, tol=0, **options)


def assert_fits(expected, X, start, steps, weights=None, metric="euclidean"):
    result = textbook(X, start, steps, sample_weight=weights, metric=metric)
    np.testing.assert_array_equal(result.labels, expected[0])
    np.testing.assert_allclose(result.centers, expected[1], rtol=1e-10, atol=1e-12)
    assert result.inertia == pytest.approx(expected[2], rel=1e-10, abs=1e-20)
    np.testing.assert_array_equal(result.predict(X), result.labels)


@given(
    n=st.integers(40, 700),
    d=st.sampled_from([1, 2, 3, 5, 8, 15, 16, 17, 40, 129, 300]),
    k=st.integers(1, 37),
    steps=st.integers(0, 12),
    dtype=st.sampled_from(["f4", "f8"]),
    order=st.sampled_from("CF"),
    missing=st.sampled_from([0, 0, 0.2]),
    weighted=st.booleans(),
    metric=st.sampled_from(["euclidean", "euclidean", "cosine", "correlation"]),
    seed=st.integers(0, 999),
)
def test_equals_the_oracle(n, d, k, steps, dtype, order, missing, weighted, metric, seed):
    assume(d > 3 or metric == "euclidean")
    X = np.asarray(blobs(n, d, k, seed, missing), dtype, order)
    weights = R(seed).integers(0, 4, n) * 0.7 if weighted else None
    problem = X, np.nan_to_num(X[:k]).astype(float), steps, weights, metric
    expected = lloyd(*problem)
    assume(expected)
    assert_fits(expected, *problem)


@pytest.mark.parametrize(
    ("n", "d", "k", "missing"),
    [(9000, 2, 150, 0), (6000, 33, 41, 0), (5000, 20, 30, 0.1), (1500, 270, 70, 0)],
)
def test_bounds_change_no_label(n, d, k, missing):
    X = blobs(n, d, k // 2, 1, missing)
    start = np.nan_to_num(X[:k])
    assert_fits(lloyd(X, start, 25), X, start, 25)


@pytest.mark.parametrize(("n", "d", "k"), [(150, 4, 3), (20000, 7, 23), (3000, 61, 12)])
def test_equals_scikit_learn(n, d, k):
    X = blobs(n, d, k)
    peer = KMeans(k, init=X[:k], n_init=1, tol=0, max_iter=1000).fit(X)
    result = textbook(X, X[:k], 1000)
    np.testing.assert_array_equal(result.labels, peer.labels_)
    np.testing.assert_allclose(result.centers, peer.cluster_centers_, atol=1e-10)
    assert (result.n_iter, result.converged) == (peer.n_iter_, True)


@pytest.mark.parametrize("d", [2, 30, 400])
def test_rows_too_close_for_float32_are_settled(d):
    rng = R(d)
    centers = rng.normal(size=(9, d))
    a, b = rng.integers(9, size=(2, 3000))
    X = (centers[a] + centers[b]) / 2 + rng.normal(size=(3000, d)) * 1e-11
    fitted = textbook(centers, centers, 0)
    np.testing.assert_array_equal(fitted.predict(X), squares(X, centers).argmin(1))


def test_ties_go_to_the_lowest_label():
    X = R(0).integers(0, 4, (500, 3)).astype(float)
    start = np.array([[2.0, 2, 2], [0, 0, 0], [2, 0, 2], [0, 2, 0]])
    np.testing.assert_array_equal(textbook(X, start, 0).labels, squares(X, start).argmin(1))


@pytest.mark.parametrize("X", [(THREE_GROUPS + 1e4).astype("f4"), THREE_GROUPS + 1.7e9])
def test_far_from_the_origin(X):
    result = kmeans(X, 3, rng=0)
    assert same_partition(result, THREE_LABELS)
    np.testing.assert_array_equal(result.predict(X), result.labels)


def test_groups_far_from_each_other():
    X = np.r_[THREE_GROUPS - 1e4, THREE_GROUPS + 1e4].astype("f4")
    means = X.astype(float).reshape(6, 200, 2).mean(1)
    for result in textbook(X, means), kmeans(X, 6, rng=0):
        assert result.sizes.tolist() == [200] * 6
        assert result.inertia == pytest.approx(22.90, abs=0.005)


def test_float32_is_summed_in_float64():
    X = R(0).random((2_000_000, 2), "f4")
    result = textbook(X, X[:3], 2)
    assert result.inertia == pytest.approx(((X - result.centers[result.labels]) ** 2).sum(), 1e-12)


def test_an_outlier_passing_through_leaves_no_drift():
    X = np.r_[R(0).normal(size=(400, 1)), [[3e15], [9e15], [1e16]]]
    result = textbook(X, np.c_[[0.0, 6.5e15]])
    for c in range(2):
        assert result.centers[c] == pytest.approx(X[result.labels == c].mean(), rel=1e-12)


def test_emptied_clusters_are_reseated():
    X = np.c_[[8.0, 0, 1, 2, 1, 8]]
    result = textbook(X, np.c_[[12.0, 6, -5, -4]])
    assert (result.sizes > 0).all()
    assert result.inertia == 0
    np.testing.assert_array_equal(result.predict(X), result.labels)


@pytest.mark.parametrize("place", [0, 1e30])
def test_no_cluster_is_empty_even_after_one_update(place):
    assert textbook(blobs(300, 4, 5), np.full((40, 4), place), 1).sizes.all()


@pytest.mark.parametrize("d", [7, 95, 190, 383, 385])
def test_ranks_with_ties_and_gaps_by_counting_and_by_sorting(d):
    X = R(d).integers(0, d // 2, (1, d)).astype(float)
    X[0, 1::9] = np.nan
    center = kmeans(X, 1, metric="spearman").centers
    np.testing.assert_allclose(center, np.nan_to_num(working_rows(X, "spearman")), atol=1e-12)
