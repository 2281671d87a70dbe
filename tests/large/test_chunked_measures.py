"""The indices and the choice of k over memory maps and Dask arrays."""

import dask.array as da
import numpy as np
import pytest
from sklearn import metrics as peer

from cyclust import choose_k, kmeans, metrics

from support import THREE_GROUPS, THREE_LABELS, R, blobs

LABELS = np.r_[R(0).integers(0, 4, 1495), [7] * 5]  # The last cluster lies in one block.
WEIGHTS = np.where((LABELS == 2) | (np.arange(1500) < 300), 0, R(1).random(1500) * 2)
INDICES = ["calinski_harabasz", "davies_bouldin", "explained_variance", "separation"]


def test_the_values_are_scikit_learns(chunked):
    X = blobs(1500, 5, 4) + LABELS[:, None]
    for name in "calinski_harabasz", "davies_bouldin", "silhouette":
        expected = getattr(peer, f"{name}_score")(X, LABELS)
        for labels in LABELS, chunked(LABELS), LABELS.astype(str):
            assert getattr(metrics, name)(chunked(X), labels) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("metric", ["euclidean", "correlation"])
@pytest.mark.parametrize("name", INDICES)
def test_indices_with_weights_and_missing_cells(chunked, name, metric):
    X, index = blobs(1500, 5, 4, missing=0.2) + 1e6, getattr(metrics, name)
    expected = index(X, LABELS, metric=metric, sample_weight=WEIGHTS)
    found = index(chunked(X), chunked(LABELS), metric=metric, sample_weight=chunked(WEIGHTS))
    assert found == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "correlation", "spearman"])
@pytest.mark.parametrize(("missing", "weights"), [(0, None), (0.1, WEIGHTS)])
def test_the_same_sample_gives_the_same_silhouette(chunked, metric, missing, weights):
    X = blobs(1500, 8, 4, missing=missing)
    options = {"metric": metric, "sample_weight": weights, "sample_size": 60, "rng": 0}
    found, expected = (metrics.silhouette(x, LABELS, **options) for x in (chunked(X), X))
    assert found == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("method", ["kmeans", "fuzzy_cmeans", "gaussian_mixture", "som"])
def test_choose_k(chunked, method):
    X = np.tile(THREE_GROUPS, (2, 1)) + R(0).normal(size=(1200, 2)) * 0.01
    options = {"method": method, "rng": 0, "sample_size": 100}
    options |= {} if method == "som" else {"tol": 1e-4}
    found, expected = (choose_k(x, [2, 3, 4], **options) for x in (chunked(X), X))
    assert found.k == expected.k == 3
    for name, scores in found.scores.items():
        assert scores[1] == pytest.approx(expected.scores[name][1], rel=1e-6)


def test_the_elbow(chunked):
    assert choose_k(chunked(THREE_GROUPS), range(1, 8), criteria="elbow", rng=0, tol=1e-3).k == 3


def test_what_cannot_scale_is_refused():
    X = da.from_array(THREE_GROUPS, 200)
    with pytest.raises(ValueError, match="'gap' in criteria needs all the rows in memory"):
        choose_k(X, [2, 3], criteria="gap")
    with pytest.raises(TypeError, match="Dask"):
        choose_k(X, [2, 3], method="average")
    with pytest.raises(TypeError, match="Dask"):
        metrics.homogeneity(X, THREE_LABELS)
    with pytest.raises(ValueError, match="one label for each of the 600 rows"):
        metrics.davies_bouldin(X, da.zeros(599, dtype=int))


def test_lazy_labels_do_not_read_the_rows_a_second_time():
    reads = []

    def read(block):
        reads.append(len(block))
        return block

    X = da.from_array(THREE_GROUPS, 200).map_blocks(read, meta=np.empty((0, 0)))
    result = kmeans(X, 3, rng=0)
    reads.clear()
    assert metrics.davies_bouldin(X, result) == pytest.approx(0.175, abs=1e-3)
    assert sum(reads) == 4 * 600  # the check, the labels in use, the means and the errors


@pytest.mark.parametrize("metric", ["cosine", "correlation", "spearman"])
def test_a_mixture_of_normalised_rows_takes_new_rows(chunked, metric):
    X = blobs(400, 6, 3)
    result = choose_k(X, 3, method="gaussian_mixture", metric=metric, rng=0).result
    for rows in X * 4, chunked(X):
        np.testing.assert_array_equal(result.predict(rows), result.labels)
        np.testing.assert_allclose(result.predict_memberships(rows), result.memberships, atol=1e-9)
        assert np.asarray(result.log_density(rows)).sum() == pytest.approx(result.log_likelihood)


def test_an_undefined_index_is_an_error(chunked):
    for X in np.ones((600, 2)), chunked(np.ones((600, 2))):
        with pytest.raises(ValueError, match="calinski_harabasz is undefined"):
            metrics.calinski_harabasz(X, THREE_LABELS)
