"""The soft methods and maps over memory maps and Dask arrays, beside the same in memory."""

import pickle

import dask.array as da
import numpy as np
import pytest

from cyclust import fuzzy_cmeans, gaussian_mixture, load, save, som

from support import THREE_GROUPS, THREE_LABELS, R, blobs, same_partition

pytestmark = pytest.mark.filterwarnings("ignore:.*not converged")

WEIGHTS = np.where(np.arange(2000) // 600 == 1, 0, R(0).random(2000))


def assert_close(result, expected, names, rtol=1e-8):
    np.testing.assert_array_equal(result.labels, expected.labels)
    for name in "centers", "n_iter", *names:
        found = getattr(result, name)
        np.testing.assert_allclose(found, getattr(expected, name), rtol, rtol, err_msg=name)


@pytest.mark.parametrize("metric", ["euclidean", "spearman"])
@pytest.mark.parametrize(("missing", "weights"), [(0, None), (0.1, WEIGHTS)])
def test_fuzzy_cmeans_from_the_same_start(chunked, metric, missing, weights):
    X = blobs(2000, 6, 4, missing=missing)
    options = {"init": blobs(2000, 6, 4)[:4], "metric": metric, "sample_weight": weights}
    result, expected = (fuzzy_cmeans(x, 4, max_iter=8, **options) for x in (chunked(X), X))
    assert_close(result, expected, ["m", "objective", "memberships"])
    assert result.memberships.dtype == expected.memberships.dtype
    np.testing.assert_allclose(
        result.predict_memberships(chunked(X)), expected.memberships, atol=1e-8
    )
    np.testing.assert_array_equal(result.cores(0.8), expected.cores(0.8))


@pytest.mark.parametrize("covariance", ["full", "diag", "EVV"])
@pytest.mark.parametrize(("missing", "weights"), [(0, None), (0.1, WEIGHTS)])
@pytest.mark.parametrize("by_labels", [False, True])
def test_a_mixture_from_the_same_start(chunked, covariance, missing, weights, by_labels):
    X = blobs(2000, 5, 3, missing=missing) * 1e15
    init = np.arange(2000) % 2 + (X[:, 0] > 0) if by_labels else blobs(2000, 5, 3)[:3] * 1e15
    options = {"covariance": covariance, "sample_weight": weights, "max_iter": 4, "tol": 0}
    result = gaussian_mixture(chunked(X), 3, init=chunked(init) if by_labels else init, **options)
    expected = gaussian_mixture(X, 3, init=init, **options)
    names = ["weights", "covariances", "log_likelihood", "bic", "icl", "memberships"]
    assert_close(result, expected, names)
    np.testing.assert_allclose(result.log_density(chunked(X)), expected.log_density(X), 1e-8)


@pytest.mark.parametrize(("missing", "weights"), [(0, None), (0.1, WEIGHTS)])
def test_a_map_from_the_same_start(chunked, missing, weights):
    X = blobs(2000, 5, 4, missing=missing)
    options = {"init": blobs(12, 5, 4), "epochs": 6, "sample_weight": weights}
    result, expected = (som(x, (3, 4), **options) for x in (chunked(X), X))
    assert_close(result, expected, ["hits", "curve", "quantization_error", "topographic_error"])
    merged, wanted = result.merge(3, rng=0), expected.merge(3, rng=0)
    assert type(merged.labels) is type(result.labels)
    np.testing.assert_array_equal(merged.predict(chunked(X)), wanted.labels)
    np.testing.assert_allclose(merged.map.to_frame(), wanted.map.to_frame())


def test_the_defaults_are_as_good_as_in_memory(chunked):
    X = blobs(5000, 6, 4, seed=1).astype("f4")
    result, expected = (fuzzy_cmeans(x, 4, rng=0) for x in (chunked(X), X))
    assert (result.m, result.memberships.dtype) == (pytest.approx(expected.m), np.float32)
    assert result.objective == pytest.approx(expected.objective, rel=1e-5)
    np.testing.assert_allclose(result.centers, expected.centers, atol=1e-2)
    result, expected = (gaussian_mixture(x, 4, rng=0) for x in (chunked(X), X))
    assert (result.covariance, result.bic) == ("full", pytest.approx(expected.bic, rel=1e-5))
    np.testing.assert_allclose(result.centers, expected.centers, atol=1e-2)
    result, expected = (som(x, epochs=10, rng=0) for x in (chunked(X), X))
    assert result.k == pytest.approx(expected.k, rel=0.1)
    assert result.quantization_error == pytest.approx(expected.quantization_error, rel=0.03)


def test_a_mixture_finds_stretched_clusters(chunked):
    bands = np.repeat([0, 1], [3500, 2500])
    X = R(0).normal(size=(6000, 2)) * [30, 1] + np.c_[0 * bands, 12 * bands]
    np.testing.assert_array_equal(gaussian_mixture(chunked(X), 2, rng=0).labels, bands)


def test_fuzzy_centres_do_not_collapse(chunked):
    rng, groups = R(0), np.repeat(np.arange(8), 200)
    X = rng.normal(size=(8, 50))[groups] * 1.2 + rng.normal(size=(1600, 50))
    assert same_partition(fuzzy_cmeans(chunked(X), 8, rng=0), groups)


def test_rows_that_are_all_the_same_have_no_mixture(chunked):
    with pytest.raises(ValueError, match="every row of X is the same"):
        gaussian_mixture(chunked(np.ones((2000, 3))), 1)


def test_an_online_map_refuses_a_dask_array():
    with pytest.raises(TypeError, match="Dask.*batch som"):
        som(da.from_array(THREE_GROUPS), (2, 2), method="online")


@pytest.mark.parametrize("method", [fuzzy_cmeans, gaussian_mixture])
def test_results_are_pickled_and_saved_with_their_memberships(chunked, method, tmp_path):
    result = method(chunked(THREE_GROUPS), 3, rng=0)
    assert not isinstance(result.memberships, np.ndarray)
    assert same_partition(result.to_frame()["cluster"], THREE_LABELS)
    save(result, tmp_path / "fit")
    for copy in pickle.loads(pickle.dumps(result)), load(tmp_path / "fit"):
        np.testing.assert_allclose(
            copy.memberships, result.predict_memberships(THREE_GROUPS), atol=1e-12
        )


@pytest.mark.parametrize(
    "key",
    [
        5,
        -1,
        np.s_[100:500:7],
        np.s_[:0],
        np.s_[:, 1],
        np.s_[..., ::-1],
        np.s_[7, 2],
        [599, 0, 0],
        [],
        ([1, 2], [0, 2]),
        THREE_LABELS == 1,
    ],
)
def test_memberships_on_demand_index_like_an_array(small_limits, mapped, key):
    result = fuzzy_cmeans(mapped(THREE_GROUPS), 3, rng=0)
    expected = result.predict_memberships(THREE_GROUPS)[key]
    found = result.memberships[key]
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_allclose(found, expected, atol=1e-12)
