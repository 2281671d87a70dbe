import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import silhouette_samples

from cyclust import metrics

from oracles.distances import distances
from oracles.indices import silhouettes
from support import FOUR_POINTS, THREE_GROUPS, THREE_LABELS, R, blobs

pytestmark = pytest.mark.kernels

ANGLES = ["cosine", "correlation", "absolute_correlation", "spearman"]
METRICS = ["euclidean", "sqeuclidean", "manhattan", "chebyshev", *ANGLES]


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("d", "missing"), [(4, 0), (19, 0), (140, 0), (7, 0.5), (133, 0.1)])
def test_equals_the_oracle(metric, d, missing):
    X, labels = blobs(70, d, 3, d, missing), R(0).integers(5, size=70)
    labels[0] = 7
    np.testing.assert_allclose(
        metrics.silhouette_samples(X, labels, metric=metric),
        silhouettes(distances(X, metric), labels),
        atol=1e-10,
    )


@given(n=st.integers(3, 900), d=st.integers(1, 40), k=st.integers(2, 60), seed=st.integers(0, 99))
def test_equals_scikit_learn(n, d, k, seed):
    X, labels = blobs(n, d, 4, seed), R(seed).permutation(n) % min(k, n - 1)
    expected = silhouette_samples(squareform(pdist(X)), labels, metric="precomputed")
    np.testing.assert_allclose(metrics.silhouette_samples(X, labels), expected, atol=1e-11)


@pytest.mark.parametrize("k", [3, 2400])
def test_any_number_of_clusters(k):
    X, labels = blobs(4000, 9, 4).astype("f4"), R(0).integers(k, size=4000)
    expected = silhouette_samples(X.astype(float), labels)
    np.testing.assert_allclose(metrics.silhouette_samples(X, labels), expected, atol=1e-9)


def test_given_distances_square_or_condensed():
    X, labels = blobs(90, 5, 3), np.arange(90) % 4
    expected = silhouette_samples(X, labels)
    for D in pdist(X), squareform(pdist(X)):
        np.testing.assert_allclose(
            metrics.silhouette_samples(D, labels, metric="precomputed"), expected
        )


@pytest.mark.parametrize("width", [2, 12])
def test_far_from_the_origin_and_from_each_other(width):
    X = np.c_[THREE_GROUPS, np.zeros((600, width - 2))]
    assert metrics.silhouette(X + 1.7e9, THREE_LABELS) == pytest.approx(0.875, abs=5e-4)
    apart, labels = np.r_[X - 1e8, X + 1e8], np.r_[THREE_LABELS, THREE_LABELS + 3]
    assert metrics.silhouette(apart, labels) == pytest.approx(0.875, abs=5e-4)


@pytest.mark.parametrize("scale", [1e160, 1e-170])
def test_extreme_scales(scale):
    expected = silhouette_samples(FOUR_POINTS, [0, 0, 1, 1])
    np.testing.assert_allclose(
        metrics.silhouette_samples(FOUR_POINTS * scale, [0, 0, 1, 1]), expected
    )


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_sampled_rows_are_scored_against_all(metric):
    X = np.r_[R(0).normal(size=(5000, 2)), R(1).normal(size=(5, 2)) + 50]
    labels = np.repeat([0, 1], [5000, 5])
    widths = metrics.silhouette_samples(X, labels, metric=metric)
    sampled = metrics.silhouette(X, labels, metric=metric, sample_size=200, rng=0)
    assert sampled == pytest.approx(widths[R(0).choice(5005, 200, replace=False)].mean())


@pytest.mark.parametrize(("d", "k"), [(5, 3), (301, 19), (2100, 9)])
@pytest.mark.parametrize("order", "CF")
def test_wide_rows_by_cosine_in_many_clusters(d, k, order):
    X, labels = np.asarray(blobs(75, d, 4), order=order), np.arange(75) % k
    expected = silhouette_samples(X, labels, metric="cosine")
    widths = metrics.silhouette_samples(X, labels, metric="cosine")
    np.testing.assert_allclose(widths, expected, atol=1e-9)


def test_identical_rows_score_zero():
    for metric in "euclidean", "correlation":
        X = np.tile([0.1, 0.7, 0.3], (7, 1))
        assert not metrics.silhouette_samples(X, np.arange(7) % 2, metric=metric).any()


def test_needs_two_clusters():
    with pytest.raises(ValueError, match="at least 2 clusters"):
        metrics.silhouette(FOUR_POINTS, [1, 1, 1, 1])
