import pickle

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import zscore
from sklearn.cluster import KMeans

from cyclust import datasets, kmeans, som
from cyclust._bindings import som as core
from cyclust._input.options import running
from cyclust._input.table import as_table
from cyclust._methods.som import Plan, squarest_grid

from oracles import som as oracle
from support import THREE_GROUPS, THREE_LABELS, R, blobs, reference, same_partition, table

METHODS = ["batch", "online"]
SHAPES = [(1, 1), (1, 2), (2, 2), (1, 9), (6, 1), (2, 5), (3, 3), (4, 6), (5, 8), (8, 9)]
SETTINGS = {
    "shape": st.sampled_from(SHAPES),
    "grid": st.sampled_from(["hexagonal", "rectangular"]),
    "toroidal": st.booleans(),
    "neighborhood": st.sampled_from(["gaussian", "bubble"]),
    "radius": st.sampled_from([(3, 0.7), (2, 0), (0, 0), (1, 1), (2, 2)]),
    "metric": st.sampled_from(["euclidean", "euclidean", "cosine", "correlation", "spearman"]),
}
ROWS = {
    "d": st.sampled_from([1, 2, 7, 30, 70, 140]),
    "missing": st.sampled_from([0, 0.1]),
    "weighted": st.booleans(),
}


def example(n, d, missing, weighted, shape, grid, toroidal, metric, **_):
    assume(not (toroidal and grid == "hexagonal" and shape[0] in (3, 5)))
    d = d if metric == "euclidean" else max(d, 7)
    weights = R(d).integers(0, 4, n).astype(float) if weighted else np.ones(n)
    start = blobs(shape[0] * shape[1], d, 4, d)
    return blobs(n, d, 4, d, missing), start, weights, oracle.grid_distances(shape, grid, toroidal)


def check_measures(result, X, G, weights):
    for name, value in oracle.measures(X, result.centers, G, weights, result.metric).items():
        assert_allclose(np.ravel(getattr(result, name)), value, 1e-9, 1e-12, err_msg=name)
    assert_allclose(result.positions, oracle.positions(result.shape, result.grid))
    assert_array_equal(result.predict(X), result.labels)


@pytest.mark.kernels
@given(settings=st.fixed_dictionaries(SETTINGS), rows=st.fixed_dictionaries(ROWS))
def test_batch_training_equals_the_oracle(settings, rows):
    X, start, weights, G = example(300, **rows, **settings)
    # Bubbles give nodes that tie but for rounding, and so only the first epoch is determined.
    epochs = 1 if settings["neighborhood"] == "bubble" else 3
    given_weights = weights if rows["weighted"] else None
    result = som(X, init=start, epochs=epochs, sample_weight=given_weights, **settings)
    centers, curve = oracle.batch(
        X, start, G, settings["neighborhood"], settings["radius"], epochs, weights, result.metric
    )
    assert_allclose(result.centers, centers, atol=1e-9)
    assert_allclose(result.curve, curve[: result.n_iter], 1e-9)
    if epochs > 1:
        check_measures(result, X, G, weights)


@pytest.mark.kernels
@given(settings=st.fixed_dictionaries(SETTINGS), rows=st.fixed_dictionaries(ROWS))
def test_online_training_equals_the_oracle(settings, rows):
    X, start, weights, G = example(40, **rows, **settings)
    options = {"learning_rate": (0.3, 0.02), "epochs": 2, "rng": 5, **settings}
    given_weights = weights if rows["weighted"] else None
    result = som(X, method="online", init=start, sample_weight=given_weights, **options)
    how = settings["neighborhood"], settings["radius"], 2, weights, result.metric, (0.3, 0.02), 5
    centers, curve = oracle.online(X, start, G, *how)
    assert_allclose(result.centers, centers, atol=1e-9)
    assert_allclose(result.curve, curve, 1e-9)
    check_measures(result, X, G, weights)


@pytest.mark.kernels
@pytest.mark.parametrize("metric", ["euclidean", "correlation"])
@pytest.mark.parametrize("missing", [0, 0.1])
def test_online_training_in_float32_follows_float64(metric, missing):
    X = blobs(700, 19, 5, missing=missing).astype("f4")
    options = {"method": "online", "epochs": 1, "init": "sample", "metric": metric, "rng": 0}
    narrow, wide = (som(X, (7, 11), radius=(1, 0.5), **options) for X in (X, X.astype(float)))
    assert_allclose(narrow.centers, wide.centers, atol=1e-4)


@pytest.mark.kernels
@pytest.mark.parametrize(
    "X", [R(0).integers(0, 3, (500, 4)), blobs(500, 4, 3) + np.eye(2)[[0, 1] * 250, :1] * 1e6]
)
def test_the_best_two_nodes_are_exact_among_ties_and_far_rows(X):
    result = som(X, (4, 6), init=X[:24], epochs=0)
    G = oracle.grid_distances((4, 6), "hexagonal", False)
    check_measures(result, X.astype(float), G, np.ones(500))


@pytest.mark.kernels
@pytest.mark.parametrize("d", [64, 133, 700])
@pytest.mark.parametrize("missing", [0, 0.2])
@pytest.mark.parametrize(("spread", "offset"), [(1e-9, 0), (1e-6, 0), (1e-4, 1e3), (1, 1e7)])
def test_wide_nodes_too_close_for_float32_are_told_apart(d, missing, spread, offset):
    X = R(0).normal(size=(90, d)) + R(1).choice([-offset, offset], (90, 1))
    nodes = X[np.arange(35) % 6] + spread * R(2).normal(size=(35, d))
    X[R(3).random(X.shape) < missing] = np.nan
    X[:6] += R(4).normal(size=(6, d))
    result = som(X, (5, 7), init=nodes, epochs=0)
    check_measures(result, X, oracle.grid_distances((5, 7), "hexagonal", False), np.ones(90))


@pytest.mark.parametrize("neighborhood", ["gaussian", "bubble"])
def test_radius_zero_is_lloyd(neighborhood):
    X = blobs(2000, 5, 6)
    result = som(X, (2, 3), radius=0, init=X[:6], neighborhood=neighborhood, tol=0)
    peer = KMeans(6, init=X[:6], n_init=1, tol=0).fit(X)
    assert_array_equal(result.labels, peer.labels_)
    assert_array_equal(result.centers, kmeans(X, 6, init=X[:6], refine=False, tol=0).centers)


@pytest.mark.parametrize("method", METHODS)
def test_a_node_that_wins_nothing_stays_where_it_is(method):
    start = np.array([[0, 0], [1, 1], [2, 2], [50.0, 50]])
    result = som(THREE_GROUPS, (1, 4), method=method, radius=0, init=start, rng=0)
    assert_allclose(result.centers[3], 50, 1e-15)
    assert_array_equal(result.hits, [200, 200, 200, 0])


def test_one_online_epoch_sees_all_of_sorted_rows():
    X = np.linspace(0, 1, 1000)[:, None]
    centers = som(X, (1, 10), method="online", epochs=1, init="sample", rng=0).centers.ravel()
    assert centers.min() < 0.15
    assert centers.max() > 0.85


@pytest.mark.parametrize("method", METHODS)
def test_tol_stops_training_only_at_the_final_radius(method):
    options = {"method": method, "epochs": 50, "tol": 0.5, "rng": 0}
    assert som(THREE_GROUPS, (3, 3), radius=(2, 0.5), **options).n_iter == 50
    level = som(THREE_GROUPS, (3, 3), radius=0.5, **options)
    assert level.converged
    assert len(level.curve) == level.n_iter < 50


def test_long_online_epochs_come_to_rest():
    """In a round cloud the map is free to turn, and does so further in a longer epoch."""
    X = R(0).normal(size=(60_000, 30)).astype(np.float32)
    result = som(X, (4, 4), method="online", rng=0)
    assert result.converged
    assert result.n_iter <= 5


def spellman_errors(shape, grid, **options):
    X = zscore(table("spellman").filter(regex="^alpha").dropna().to_numpy(), 1, 1)
    fits = [som(X, shape, grid=grid, rng=seed, **options) for seed in range(10)]
    return np.mean([(fit.quantization_error, fit.topographic_error) for fit in fits], 0)


KOHONEN = {name: case["mean"] for name, case in reference("som")["cases"].items()}
GRIDS = {
    "6x6_hexagonal": ((6, 6), "hexagonal"),
    "6x6_rectangular": ((6, 6), "rectangular"),
    "4x3_rectangular": ((3, 4), "rectangular"),
}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("grid", GRIDS)
def test_defaults_fit_nearly_as_well_as_kohonen_and_tear_less(grid, method):
    best = min((v for name, v in KOHONEN.items() if name.startswith(grid)), key=lambda v: v["qe"])
    quantization, topographic = spellman_errors(*GRIDS[grid], method=method)
    assert quantization < 1.05 * best["qe"]
    assert topographic < best["te"]


@pytest.mark.parametrize("grid", GRIDS)
def test_some_setting_matches_each_of_kohonen(grid):
    ours = [
        spellman_errors(*GRIDS[grid], method=method, radius=(None, end))
        for method in METHODS
        for end in (0, 0.3, 0.4, 0.5)
    ]
    for name, theirs in KOHONEN.items():
        if name.startswith(grid):
            assert any(
                qe <= 1.01 * theirs["qe"] and te <= theirs["te"] + 0.02 for qe, te in ours
            ), name


@pytest.mark.parametrize("d", [3, 50])
def test_the_principal_start_spans_the_first_two_components(d):
    X = (
        R(0).normal(size=(400, d))
        * np.r_[9, 5, np.ones(d - 2)]
        @ np.linalg.qr(R(1).random((d, d)))[0]
    )
    nodes = som(X, (3, 5), grid="rectangular", epochs=0).centers.reshape(3, 5, d)
    axes = np.linalg.svd(X - X.mean(0))[2]
    assert_allclose(nodes[1, 2], X.mean(0), atol=1e-12)
    for step, axis in (nodes[0, 1] - nodes[0, 0], axes[0]), (nodes[1, 0] - nodes[0, 0], axes[1]):
        assert abs(step @ axis) == pytest.approx(np.linalg.norm(step), 1e-9)


def test_the_sampled_start_takes_distinct_rows_of_positive_weight():
    X = blobs(60, 3, 2)
    nodes = som(X, (4, 5), init="sample", epochs=0, sample_weight=np.arange(60) % 2, rng=0).centers
    assert len(set(map(tuple, nodes)) & set(map(tuple, X[1::2]))) == 20


def test_the_default_shape_follows_the_data():
    round_cloud = R(0).normal(size=(1600, 2))
    assert som(round_cloud, grid="rectangular", epochs=0).shape == (14, 14)
    assert som(round_cloud * [9, 1], grid="rectangular", epochs=0).shape == (10, 20)
    assert som(round_cloud[:, :1], epochs=0).shape == (1, 200)
    assert som(round_cloud, toroidal=True, epochs=0).shape[0] % 2 == 0
    assert [squarest_grid(k) for k in (1, 6, 13, 16)] == [(1, 1), (2, 3), (1, 13), (4, 4)]
    assert som(round_cloud, 12, toroidal=True, epochs=0).shape == (4, 3)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("init", ["pca", "sample", "random"])
@pytest.mark.parametrize("X", [[[1, 2]], np.ones((9, 3)), np.eye(2), [[1], [-1]], blobs(7, 900, 2)])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_tiny_and_flat_data_give_finite_maps(X, init, method, metric):
    for shape in None, (3, 3):
        result = som(X, shape, init=init, method=method, metric=metric, rng=0)
        assert np.isfinite(result.centers).all()
        assert_array_equal(result.predict(X), result.labels)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("metric", ["euclidean", "correlation"])
def test_defaults_converge_on_expression_data(method, metric):
    for X in table("spellman"), table("golub").T, datasets.pbmc(pca=True).X:
        result = som(X, method=method, metric=metric, rng=0)
        assert result.converged
        assert result.topographic_error < 0.4


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("scale", "shift"), [(1e160, 0), (1e-170, 0), (1, 1.7e9)])
def test_units_do_not_matter(method, scale, shift):
    X = blobs(300, 4, 3).round(3)
    plain, other = (som(X, (3, 4), method=method, rng=0) for X in (X, X * scale + shift))
    assert_array_equal(other.labels, plain.labels)
    assert_allclose(other.u_matrix / scale, plain.u_matrix, 1e-5)
    assert other.quantization_error / scale == pytest.approx(plain.quantization_error, 1e-5)


@pytest.mark.parametrize("method", METHODS)
def test_float32_groups_far_from_each_other(method):
    X = np.r_[THREE_GROUPS - 1e4, THREE_GROUPS + 1e4].astype("f4")
    means = X.astype(float).reshape(6, 200, 2).mean(1)
    result = som(X, (1, 6), method=method, init=means + 0.2, radius=0, rng=0)
    assert_array_equal(result.labels, np.arange(1200) // 200)
    assert_allclose(result.centers, means, 0, 0.01)


@pytest.mark.parametrize("method", METHODS)
def test_one_missing_cell_changes_little(method):
    X = THREE_GROUPS.copy()
    X[5, 1] = np.nan
    assert same_partition(som(X, method=method, rng=0).merge(3), THREE_LABELS)


@pytest.mark.parametrize("method", METHODS)
def test_the_same_bits_on_any_threads(method):
    X = blobs(9000, 12, 5)
    options = {"method": method, "epochs": 4, "sample_weight": R(0).random(9000), "rng": 1}
    one, *others = (som(X, (9, 12), n_threads=t, **options) for t in (1, 2, 4))
    for other in others:
        for name in "centers", "curve", "hits", "topographic_error":
            assert_array_equal(getattr(other, name), getattr(one, name))


def test_nodes_are_merged_by_their_hits():
    X = np.c_[[0.0] * 50 + [4] * 50 + [10]]
    merged = som(X, (1, 4), init=np.c_[[10, 4, 0, -90]], epochs=0).merge(2)
    assert_array_equal(merged.node_labels, [0, 0, 1, 1])
    assert_array_equal(merged.labels, [1] * 50 + [0] * 51)
    assert_array_equal(merged.predict([[9], [-1]]), [0, 1])
    with pytest.raises(ValueError, match="only 3 of the map's nodes"):
        merged.map.merge(4)


def test_the_result_has_names_and_its_seed():
    X = table("iris")
    result = pickle.loads(pickle.dumps(som(X, (3, 4), method="online", init="random")))
    again = som(X, (3, 4), method="online", init="random", rng=result.seed)
    assert_array_equal(again.centers, result.centers)
    assert_array_equal(result.to_frame()[["x", "y"]], result.positions[result.labels])
    assert_array_equal(result.merge(3).to_frame()["node"].index, X.index)
    assert "3 x 4 hexagonal" in repr(result)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"shape": (0, 3)}, ValueError, "side of shape must be at least 1"),
        ({"shape": (2.5, 3)}, TypeError, "whole number"),
        ({"shape": (2, 3, 4)}, ValueError, r"\(rows, columns\)"),
        ({"shape": (10**6, 10**6)}, ValueError, "the limit"),
        ({"shape": (3, 4), "toroidal": True}, ValueError, "even number of rows"),
        ({"radius": (1, 2)}, ValueError, "radius must not grow"),
        ({"radius": (1, -1)}, ValueError, "radius must be"),
        ({"radius": np.nan}, ValueError, "radius must be"),
        ({"radius": (3, 2, 1)}, ValueError, r"\(start, end\)"),
        ({"learning_rate": (2, 0.1)}, ValueError, "learning_rate must be"),
        ({"learning_rate": 0}, ValueError, "above 0"),
        ({"epochs": -1}, ValueError, "epochs must be"),
        ({"grid": "round"}, ValueError, "'rectangular'"),
        ({"init": np.zeros((4, 2))}, ValueError, "needs the shape"),
        ({"init": np.zeros((4, 2)), "shape": (2, 3)}, ValueError, r"shape \(6, 2\)"),
    ],
)
def test_bad_options_are_named(options, error, words):
    with pytest.raises(error, match=words):
        som(THREE_GROUPS, **options)


@pytest.mark.parametrize("missing", [0, 0.1])
def test_two_chunks_give_the_map_of_the_whole(missing):
    X, start = blobs(900, 7, 4, missing=missing), blobs(20, 7, 1)
    with running(None) as call:
        rows = as_table(X, None, call).rows

        def accumulate(model, request):
            first = core.chunk_pass(rows.part(0, 333), model, request, call)
            later = core.chunk_pass(rows.part(333, 567), model, request, call)
            core.merge(rows, 20, request, first, later, 333)
            return first

        fit = core.som_over(accumulate, rows, Plan((4, 5)), start, call)
    whole = som(X, (4, 5), init=start)
    assert whole.topographic_error > 0
    for name, value in fit.items():
        assert_allclose(value, getattr(whole, name), atol=1e-10, err_msg=name)
