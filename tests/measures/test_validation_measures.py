import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx
from scipy.spatial.distance import pdist, squareform

from cyclust import metrics

from oracles import validation
from oracles.distances import distances
from support import THREE_GROUPS, THREE_LABELS, R, blobs, reference, table

pytestmark = pytest.mark.kernels
CENTER_METRICS = ["euclidean", "cosine", "correlation", "spearman"]
WEIGHTED = [
    metrics.silhouette,
    metrics.davies_bouldin,
    metrics.calinski_harabasz,
    metrics.explained_variance,
    metrics.homogeneity,
    metrics.separation,
]


@pytest.mark.parametrize("metric", reference("clvalid")["cases"])
def test_internal_measures_equal_clvalid(metric):
    X = table("mouse")
    for found in reference("clvalid")["cases"][metric]["methods"].values():
        for name in "Connectivity", "Dunn", "Silhouette":
            measure = getattr(metrics, name.lower())
            ours = [measure(X, labels, metric=metric) for labels in found["labels"].values()]
            assert_allclose(ours, found[name], rtol=1e-9)


@pytest.mark.parametrize("missing", [0, 0.5])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine", "absolute_correlation"])
def test_dunn_and_connectivity_equal_their_definitions(metric, missing):
    X, labels = blobs(90, 17, 3, missing=missing), R(1).integers(4, size=90)
    if metric == "cosine":  # Pairs that share one column tie at 0, where rounding decides.
        X[:, :2] = blobs(90, 2, 3)
    D = distances(X, metric)
    for given_as, name in (X, metric), (D, "precomputed"):
        assert metrics.dunn(given_as, labels, metric=name) == approx(validation.dunn(D, labels))
        ours = metrics.connectivity(given_as, labels, metric=name)
        assert ours == approx(validation.connectivity(D, labels))


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "manhattan", "chebyshev"])
@pytest.mark.parametrize(("n", "d", "step"), [(500, 1, 1), (1031, 2, 1), (2050, 3, 2**-10)])
def test_many_rows_of_few_columns_have_the_same_neighbours(n, d, step, metric):
    X, labels = np.round(blobs(n, d, 5) / step), R(1).integers(4, size=n)
    D = squareform(pdist(X, metric.replace("manhattan", "cityblock")))
    np.fill_diagonal(D, np.inf)
    strays = labels[D.argsort(kind="stable")] != labels[:, None]
    for count, unit, threads in (1, 1, 1), (10, 2.0**-600, 2), (70, 1, 3):
        options = {"n_neighbors": count, "metric": metric, "n_threads": threads}
        expected = strays[:, :count].sum(0) @ (1 / np.arange(1, count + 1))
        assert metrics.connectivity(X * unit, labels, **options) == approx(expected, 1e-12)


@given(st.integers(2, 80), st.integers(1, 9), st.integers(1, 90), st.integers(0, 999))
def test_ties_go_to_the_earlier_row(n, d, n_neighbors, seed):
    X, labels = R(seed).integers(3, size=(n, d)), np.r_[0, 1, R(seed).integers(5, size=n - 2)]
    D = squareform(pdist(X))
    ours = metrics.connectivity(X, labels, n_neighbors=n_neighbors, metric="euclidean")
    assert ours == approx(validation.connectivity(D, labels, n_neighbors))
    assert metrics.dunn(X, labels, metric="euclidean") == approx(validation.dunn(D, labels))


def test_many_blocks_give_the_same_bits_on_any_threads():
    X = blobs(1500, 9, 5).astype("f4")
    labels, D = (X[:, 0] > 0) + 2 * (X[:, 1] > 0), squareform(pdist(X.astype(float)))
    for name in "dunn", "connectivity":
        (ours,) = {getattr(metrics, name)(X, labels, n_threads=t) for t in (1, 2, 5)}
        assert ours == approx(getattr(validation, name)(D, labels))


@pytest.mark.parametrize("missing", [0, 0.2])
@pytest.mark.parametrize("metric", CENTER_METRICS)
def test_homogeneity_and_separation_equal_their_definitions(metric, missing):
    X, labels = blobs(300, 8, 3, missing=missing), R(1).integers(5, size=300)
    ours = [f(X, labels, metric=metric) for f in (metrics.homogeneity, metrics.separation)]
    assert_allclose(ours, validation.homogeneity_and_separation(X, labels, metric), rtol=1e-9)


@pytest.mark.parametrize(("unit", "offset"), [(1e160, 0), (1e-170, 0), (1, 1.7e9)])
def test_units_do_not_matter(unit, offset):
    X = THREE_GROUPS * unit + offset
    for name, scale in {"homogeneity": unit, "separation": unit, "dunn": 1}.items():
        measure = getattr(metrics, name)
        assert measure(X, THREE_LABELS) / scale == approx(measure(THREE_GROUPS, THREE_LABELS), 1e-5)


@pytest.mark.parametrize("measure", WEIGHTED)
@pytest.mark.parametrize("missing", [0, 0.3])
@pytest.mark.parametrize("metric", ["euclidean", "correlation"])
def test_a_weight_counts_as_copies(measure, metric, missing):
    X, labels = blobs(200, 7, 3, missing=missing), np.r_[7, 8, 9, R(1).integers(4, size=197)]
    weights = np.r_[0, 1, 3, R(2).integers(4, size=197)]
    copies = measure(X.repeat(weights, 0), labels.repeat(weights), metric=metric)
    assert measure(X, labels, metric=metric, sample_weight=weights) == approx(copies, 1e-9)


def test_small_weights_leave_the_silhouette_as_it_is():
    widths = metrics.silhouette_samples(THREE_GROUPS, THREE_LABELS)
    small = metrics.silhouette_samples(THREE_GROUPS, THREE_LABELS, sample_weight=np.full(600, 1e-3))
    assert_allclose(small, widths)


def test_degenerate_clusters():
    X = np.c_[[0.0, 0, 5, 5]]
    assert_array_equal([metrics.dunn(X, [0, 0, 1, 1]), metrics.dunn(X, [0, 1, 2, 2])], [np.inf, 0])
    with pytest.raises(ValueError, match="at least 2 clusters"):
        metrics.dunn(X, [0, 0, 0, 0])
    with pytest.raises(ValueError, match="share enough columns"):
        metrics.dunn([[1, np.nan], [np.nan, 900]], [0, 1])
