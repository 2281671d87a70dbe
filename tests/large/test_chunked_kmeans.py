"""Memory maps and Dask arrays through the door, with k-means as the method."""

import sys
import tracemalloc

import anndata
import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist, squareform

from cyclust import agglomerative, kmeans, metrics
from cyclust._bindings.calls import Call
from cyclust._input import cells, streams
from cyclust._input.sources import as_source
from cyclust._methods.sampling import seeding_sample

from support import THREE_GROUPS, THREE_LABELS, R, blobs, run_python, same_partition

LLOYD = {"refine": False, "tol": 0}


def assert_same_fit(result, expected, rtol=1e-10):
    np.testing.assert_array_equal(result.labels, expected.labels)
    np.testing.assert_allclose(
        result.centers, expected.centers, rtol, 1e-13 * abs(expected.centers).max()
    )
    assert result.inertia == pytest.approx(expected.inertia, rel=rtol)
    assert result.n_iter == expected.n_iter


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "correlation", "spearman"])
@pytest.mark.parametrize("missing", [0, 0.1])
def test_from_the_same_start_it_is_the_fit_in_memory(chunked, metric, missing):
    X, weights = blobs(1500, 7, 5), R(0).integers(0, 3, 1500)
    X[1000:] = blobs(1500, 7, 5, missing=missing)[1000:]  # The first blocks are complete.
    weights[200:800] = 0  # Whole blocks weigh nothing.
    options = {"init": X[[0, 0, 1, 2, 3]], "metric": metric, **LLOYD}  # One centre starts idle.
    expected = kmeans(X, 5, sample_weight=weights, **options)
    result = kmeans(chunked(X), 5, sample_weight=chunked(weights), **options)
    assert_same_fit(result, expected)
    np.testing.assert_array_equal(result.sizes, expected.sizes)
    np.testing.assert_array_equal(result.predict(chunked(X)), expected.labels)


@pytest.mark.kernels
@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("d", [1, 3, 4, 5, 8, 15, 16, 17, 33, 130])
def test_one_update_gives_the_means_of_the_nearest_rows(small_limits, mapped, d, dtype):
    X, weights = (blobs(700, d, 4) + 100).astype(dtype), R(0).random(700)
    labels = cdist(X, X[:4]).argmin(1)
    for w in None, weights:
        with pytest.warns(match="not converged"):
            result = kmeans(mapped(X), 4, init=X[:4], sample_weight=w, max_iter=1, **LLOYD)
        each = [labels == c for c in range(4)]
        means = [np.average(X[i].astype(float), 0, None if w is None else w[i]) for i in each]
        np.testing.assert_allclose(result.centers, means, 1e-13)
        np.testing.assert_array_equal(result.labels, cdist(X, means).argmin(1))


@settings(max_examples=15)
@given(st.lists(st.integers(0, 6), min_size=1, max_size=70), st.integers(1, 5))
def test_any_chunking_gives_the_same_fit(heights, width):
    X = blobs(sum(heights) + 9, 5, 3, missing=0.1)
    result = kmeans(da.from_array(X, ((9, *heights), width)), 3, rng=0, tol=0)
    expected = kmeans(X, 3, rng=0, tol=0)
    np.testing.assert_array_equal(result.labels, expected.labels)
    np.testing.assert_allclose(result.centers, expected.centers, atol=1e-12)


@pytest.mark.parametrize("dtype", ["i2", "u1", ">f4", ">f8", "f2"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_any_dtype_or_layout(chunked, dtype, order):
    X = np.round(blobs(600, 5, 3) * 8) + 100
    result = kmeans(chunked(X.astype(dtype, order)), 3, init=X[:3], **LLOYD)
    assert_same_fit(result, kmeans(X, 3, init=X[:3], **LLOYD))


def test_a_small_memory_map_gives_exactly_the_fit_in_memory(mapped):
    X = np.round(blobs(50_000, 4, 6) * 50).astype("i2")
    result, expected = kmeans(mapped(X), 6, rng=0), kmeans(X, 6, rng=0)
    np.testing.assert_array_equal(result.labels, expected.labels)
    np.testing.assert_array_equal(result.centers, expected.centers)


@pytest.mark.parametrize("in_a_file", [True, False])
def test_streamed_rows_are_never_converted_whole(monkeypatch, mapped, in_a_file):
    monkeypatch.setattr(cells, "LARGEST_MAP", 2**20)
    monkeypatch.setattr(cells, "LARGEST_ARRAY", 2**30 if in_a_file else 2**20)
    monkeypatch.setattr(streams, "BLOCK_CELLS", 2**16)
    X = R(0).integers(0, 100, (100_000, 50), "i2")
    X[::2] += 1000
    start, X = X[:2].copy(), np.asarray(mapped(X)) if in_a_file else X
    tracemalloc.start()
    result = kmeans(X, 2, init=start, n_threads=2, **LLOYD)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert list(result.sizes) == [50_000, 50_000]
    assert peak < X.nbytes / 4


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_file_larger_than_the_memory_allowed(tmp_path):
    printed = run_python(
        f"""
        import re, resource, numpy as np, cyclust
        X = np.memmap({str(tmp_path / "rows")!r}, "f4", "w+", shape=(2_000_000, 50))
        X[:3000, 0], X[3000:5000, 1] = 1, 1  # The rest of the file stays a hole.
        used = int(re.search(r"VmData:\\s+(\\d+)", open("/proc/self/status").read())[1]) * 1024
        resource.setrlimit(resource.RLIMIT_DATA, (used + X.nbytes // 3,) * 2)
        print(*cyclust.kmeans(X, 3, rng=0, n_threads=2).sizes)
        """
    )
    assert printed.split() == ["1995000", "3000", "2000"]


def test_the_same_bits_on_any_number_of_threads(chunked):
    X = chunked(blobs(3000, 9, 6).astype("f4"))
    first, *others = (kmeans(X, 6, rng=0, n_threads=count) for count in (1, 2, 40))
    for other in others:
        np.testing.assert_array_equal(other.centers, first.centers)


@pytest.mark.parametrize("change", [lambda X: X * 1e160, lambda X: X * 1e-170, lambda X: X + 1.7e9])
def test_units_do_not_matter(chunked, change):
    X = np.tile(THREE_GROUPS, (3, 1))
    assert same_partition(kmeans(chunked(change(X)), 3, rng=0), np.tile(THREE_LABELS, 3))


def test_blocks_of_very_different_size_and_a_far_start(chunked):
    X = np.r_[np.zeros((300, 2)), THREE_GROUPS * 1e-30, THREE_GROUPS * 1e20]
    options = {"init": np.r_[X[[0, -1]], [[1e40, 0]]], **LLOYD}
    assert_same_fit(kmeans(chunked(X), 3, **options), kmeans(X, 3, **options))


def test_a_column_that_is_nearly_all_missing(chunked):
    X = THREE_GROUPS + 1e12
    X[np.arange(600) % 25 != 7, 1] = np.nan
    options = {"init": THREE_GROUPS[::200] + 1e12, **LLOYD}
    result, expected = kmeans(chunked(X), 3, **options), kmeans(X, 3, **options)
    np.testing.assert_allclose(result.centers, expected.centers, 0, 2e-4)


@pytest.mark.parametrize("sort", [False, True])
def test_seeding_on_a_sample_is_within_a_percent(mapped, monkeypatch, sort):
    X = blobs(60_000, 4, 12)
    errors = [kmeans(X, 12, rng=seed, tol=1e-5) for seed in range(5)]
    monkeypatch.setattr(cells, "LARGEST_MAP", 0)
    X = mapped(X[errors[0].labels.argsort()] if sort else X)
    streamed = [kmeans(X, 12, rng=seed, tol=1e-5).inertia for seed in range(5)]
    assert np.median(streamed) < 1.01 * np.median([fit.inertia for fit in errors])


@pytest.mark.parametrize("seed", range(3))
def test_a_few_far_rows_get_their_cluster(chunked, seed):
    X = np.r_[np.tile(THREE_GROUPS, (30, 1)), [[90, 0], [90, 1]]]
    assert list(kmeans(chunked(X), 4, rng=seed).sizes) == [6000, 6000, 6000, 2]


def test_the_sample_is_bounded_and_stands_for_the_rows(chunked):
    X, weights = blobs(20_000, 3, 4), R(0).exponential(size=20_000)
    sample = seeding_sample(
        as_source(chunked(X), None, Call(0), sample_weight=weights), 4, 0, Call(0)
    )
    assert 850 < sample.n < 1150
    assert sample.weights.sum() == pytest.approx(weights.sum(), rel=0.15)
    np.testing.assert_allclose(
        np.average(sample.values, 0, sample.weights), np.average(X, 0, weights), atol=0.25
    )


def test_rare_distinct_rows_are_found_and_counted(chunked):
    X = np.r_[np.zeros((4000, 2)), np.full((4000, 2), 1e6), [[1, 0], [0, 1e-3]]]
    assert kmeans(chunked(X), 4, rng=0).inertia == 0
    with pytest.raises(ValueError, match="only 4 distinct rows"):
        kmeans(chunked(X), 5, rng=0)
    with pytest.raises(ValueError, match="only 2 distinct rows"):
        kmeans(chunked(X), 3, sample_weight=np.arange(8002) >= 8000, rng=0)


@pytest.mark.parametrize(
    ("value", "metric", "message"),
    [
        (np.inf, None, "infinite values in row 517;"),
        (np.nan, None, "only missing values in row 517;"),
        (0.1, "correlation", "constant in row 517,"),
    ],
)
def test_a_bad_row_is_named(chunked, value, metric, message):
    X = blobs(2000, 4, 3)
    result = kmeans(X, 3, metric=metric, rng=0)
    X[[517, 1900]] = value
    with pytest.raises(ValueError, match=message):
        kmeans(chunked(X), 3, metric=metric)
    with pytest.raises(ValueError, match=message):
        np.asarray(result.predict(chunked(X[:1000])))


@pytest.mark.parametrize(
    ("X", "options", "error", "message"),
    [
        (THREE_GROUPS, {"sample_weight": np.r_[np.ones(599), -1]}, ValueError, "not in row 599"),
        (THREE_GROUPS, {"sample_weight": np.zeros(600)}, ValueError, "all zero"),
        (THREE_GROUPS, {"sample_weight": [1, 2]}, ValueError, r"shape \(600,\)"),
        (THREE_GROUPS, {"metric": "manhattan"}, ValueError, "metric must be one of"),
        (THREE_GROUPS[:, 0], {}, ValueError, "reshape"),
        (THREE_GROUPS.astype(str), {}, TypeError, "must hold"),
        (squareform(pdist(THREE_GROUPS[:50])), {}, ValueError, "matrix of distances"),
    ],
)
def test_bad_input_is_refused(chunked, X, options, error, message):
    with pytest.raises(error, match=message):
        kmeans(chunked(X), 3, **options)


def test_a_progress_function_can_stop_the_fit(chunked):
    def stop(done, total):
        if done >= 2:
            raise KeyboardInterrupt

    X = blobs(2000, 3, 1)
    with pytest.raises(KeyboardInterrupt):
        kmeans(chunked(X), 9, init=X[:9], progress=stop, **LLOYD)


def unreadable():
    def fail(block):
        raise AssertionError("the array was read")

    return da.zeros((600, 2), chunks=100).map_blocks(fail, meta=np.empty((0, 0)))


def test_what_cannot_scale_does_not_read_a_dask_array():
    for function in agglomerative, lambda X: metrics.silhouette_samples(X, THREE_LABELS):
        with pytest.raises(TypeError, match=r"Dask.*X.compute\(\).*over their centers"):
            function(unreadable())


def test_what_cannot_scale_does_not_convert_a_large_map(small_limits, mapped):
    with pytest.raises(TypeError, match=r"large memory map of int16.*np.array\(X\)"):
        agglomerative(mapped(THREE_GROUPS.astype("i2")))
    assert same_partition(agglomerative(mapped(THREE_GROUPS)).cut(3), THREE_LABELS)


def test_labels_of_a_dask_array_are_lazy():
    result = kmeans(da.from_array(THREE_GROUPS, 200), 3, rng=0)
    assert result.labels.chunks == ((200, 200, 200),)
    with dask.config.set(scheduler=lambda *_, **__: pytest.fail("something was computed")):
        assert repr(result).startswith("<KMeansResult: 600 rows in 3 clusters; inertia")
        assert result.predict(unreadable()).dtype == np.int32
    assert same_partition(result.to_frame()["cluster"], THREE_LABELS)


def test_dask_frames_unknown_lengths_masks_and_anndata():
    X = blobs(400, 4, 3, missing=0.1)
    frame, expected = pd.DataFrame(X, columns=list("abcd")), kmeans(X, 3, rng=0)
    result = kmeans(dd.from_pandas(frame, 3), 3, rng=0)
    np.testing.assert_array_equal(
        result.predict(dd.from_pandas(frame[list("dcba")], 2)), expected.labels
    )
    padded = da.from_array(np.r_[X, X[:50]], 100)[da.arange(450, chunks=100) < 400]
    masked = da.ma.masked_equal(da.from_array(np.nan_to_num(X, nan=99), 150), 99)
    for form in padded, masked, anndata.AnnData(da.from_array(X, 150)):
        np.testing.assert_array_equal(kmeans(form, 3, rng=0).labels, expected.labels)
