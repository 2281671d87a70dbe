import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import calinski_harabasz_score, davies_bouldin_score

from cyclust import kmeans, metrics

from oracles import indices
from oracles.distances import working_rows
from support import THREE_GROUPS, THREE_LABELS, R, blobs

pytestmark = pytest.mark.kernels
HALVES = [0, 0, 1, 1]


@given(n=st.integers(50, 3000), d=st.integers(1, 40), k=st.integers(2, 20), seed=st.integers(0, 99))
def test_equal_scikit_learn(n, d, k, seed):
    X, labels = blobs(n, d, 4, seed), R(seed).permutation(n) % k
    assert metrics.calinski_harabasz(X, labels) == pytest.approx(calinski_harabasz_score(X, labels))
    assert metrics.davies_bouldin(X, labels) == pytest.approx(davies_bouldin_score(X, labels), 1e-5)


@pytest.mark.parametrize("metric", ["euclidean", "correlation"])
@pytest.mark.parametrize("name", ["calinski_harabasz", "davies_bouldin"])
def test_missing_cells_equal_the_oracle(name, metric):
    X, labels = blobs(200, 9, 3, missing=0.2), np.arange(200) % 4
    X[labels == 0, 0] = np.nan
    expected = getattr(indices, name)(working_rows(X, metric), labels)
    assert getattr(metrics, name)(X, labels, metric=metric) == pytest.approx(expected, 1e-10)


def test_explained_variance_is_what_the_inertia_leaves():
    X = blobs(300, 5, 3)
    result = kmeans(X, 3, rng=0)
    expected = 100 * (1 - result.inertia / ((X - X.mean(0)) ** 2).sum())
    assert metrics.explained_variance(X, result) == pytest.approx(expected)


def test_degenerate_scores():
    assert metrics.davies_bouldin(np.c_[[-1.0, 1, -2, 2]], HALVES) == np.inf
    assert metrics.calinski_harabasz(np.c_[[0.0, 0, 5, 5]], HALVES) == np.inf


@pytest.mark.parametrize("scale", [1e-9, 1e-170, 1e160])
def test_units_do_not_matter(scale):
    X = np.c_[[0.0, 2, 10, 12]] * scale
    assert metrics.davies_bouldin(X, HALVES) == pytest.approx(0.2)
    assert metrics.calinski_harabasz(X, HALVES) == pytest.approx(50)


def test_far_from_the_origin():
    assert metrics.davies_bouldin(THREE_GROUPS + 1.7e9, THREE_LABELS) == pytest.approx(
        0.175, abs=5e-4
    )
