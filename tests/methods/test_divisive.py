from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import is_monotonic, is_valid_linkage
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import KMeans

from cyclust import divisive
from cyclust._core.runtime.memory import fail_request

from oracles import divisive as oracle
from oracles.distances import distances, working_rows
from support import (
    FOUR_POINTS,
    THREE_GROUPS,
    THREE_LABELS,
    R,
    blobs,
    reference,
    same_partition,
    table,
)

pytestmark = pytest.mark.kernels

METHODS = ["diana", "maxcut", "bisecting"]
CENTER_METRICS = ["euclidean", "cosine", "correlation", "spearman"]
METRICS = [*CENTER_METRICS, "sqeuclidean", "manhattan", "chebyshev", "absolute_correlation"]
R_CASES = {
    "agriculture": (lambda: table("agriculture"), "euclidean"),
    "ruspini": (lambda: table("ruspini"), "euclidean"),
    "iris": (lambda: table("iris"), "euclidean"),
    "mouse": (lambda: table("mouse"), "euclidean"),
    "mouse_manhattan": (lambda: table("mouse"), "manhattan"),
    "golub_samples": (lambda: table("golub").T, "euclidean"),
    "spellman300_pearson_na": (lambda: table("spellman")[:300], "correlation"),
}
# Large enough that, without a square matrix, distances come a few rows at a time.
HARD = {
    "blobs": lambda: blobs(700, 9, 5),
    "ties": lambda: R(0).integers(0, 3, (400, 4)).astype(float),
    "copies": lambda: np.repeat(R(0).normal(size=(5, 8)), 70, 0),
    "chain": lambda: np.c_[1.7 ** np.arange(330)],
    "outliers": lambda: np.r_[blobs(400, 8, 3), [[1e15] * 8, [-1e9] * 8]],
    "far groups": lambda: np.r_[blobs(300, 8, 3) - 1e7, blobs(300, 8, 3, 1) + 1e7],
    "equidistant": lambda: np.eye(40),
}

small_tables = st.builds(
    lambda n, d, levels, seed: R(seed).integers(0, levels, (n, d)).astype(float),
    st.integers(2, 14),
    st.integers(1, 9),
    st.sampled_from([1, 2, 4, 10**6]),
    st.integers(0, 10**6),
)


def clusters(tree, D):
    """Each split's distances and sides, once its height has been found to be its diameter."""
    assert is_valid_linkage(tree.linkage) and is_monotonic(tree.linkage)
    for left, right, height in oracle.splits(tree.linkage):
        rows = np.sort(left + right)
        within = D[np.ix_(rows, rows)]
        assert height == pytest.approx(within.max(), rel=1e-9, abs=1e-15)
        yield within, np.isin(rows, right)


def check_diana(tree, D):
    for within, right in clusters(tree, D):
        moved = oracle.splinter(within)
        assert np.array_equal(moved != moved[0], right)


def check_maxcut(tree, D, exact_up_to=14):
    for within, right in clusters(tree, D):
        signs = np.where(right, 1.0, -1.0)
        cut = right @ within @ ~right
        assert (signs * (within @ signs)).max() <= 1e-9 * cut
        if len(within) <= exact_up_to:
            assert cut == pytest.approx(oracle.greatest_cut(within), rel=1e-9)


def check_bisecting(tree, X):
    """Heights are sums of squares, and one more step of Lloyd's algorithm would gain little."""
    assert is_valid_linkage(tree.linkage) and is_monotonic(tree.linkage)
    for left, right, height in oracle.splits(tree.linkage):
        rows = X[left + right] - np.nan_to_num(X[left[0]])
        assert height == pytest.approx(oracle.sum_of_squares(rows), rel=1e-7, abs=1e-25)
        sides = np.split(rows, [len(left)])
        means = np.array([oracle.column_means(side) for side in sides])
        means = np.where(np.isnan(means), oracle.column_means(rows), means)
        nearest = np.nansum((rows[:, None] - means) ** 2, 2).min(1).sum()
        assert sum(map(oracle.sum_of_squares, sides)) - nearest <= 1e-4 * height + 1e-25


@pytest.mark.parametrize("name", R_CASES)
def test_diana_builds_the_tree_of_r(name):
    load, metric = R_CASES[name]
    expected = reference("diana")["cases"][name]
    tree = divisive(load(), metric=metric)
    np.testing.assert_allclose(tree.linkage[:, 2], expected["height_sorted"], 1e-9)
    assert tree.coefficient == pytest.approx(expected["dc"], rel=1e-12)
    assert (tree.leaves + 1).tolist() == expected["order"]
    # R's cutree may make a split before its parent of equal height.
    heights = expected["height_sorted"]
    for k, labels in expected["cutree"].items():
        if heights[-int(k)] < heights[1 - int(k)]:
            assert same_partition(tree.cut(int(k)), labels)
    joins = squareform(tree.cophenetic())[tree.leaves[:-1], tree.leaves[1:]]
    np.testing.assert_allclose(joins, expected["height_banner"], 1e-9)


@pytest.mark.parametrize("missing", [0, 0.1])
@pytest.mark.parametrize("metric", METRICS)
def test_every_metric_follows_the_definitions(metric, missing):
    X = blobs(45, 21, 3, missing=missing)
    D = distances(X, metric)
    check_diana(divisive(X, metric=metric), D)
    check_maxcut(divisive(X, method="maxcut", metric=metric), D)


@pytest.mark.usefixtures("each_route")
@pytest.mark.parametrize("name", HARD)
def test_hard_data_follow_the_definitions(name):
    X = HARD[name]()
    D = squareform(pdist(X))
    check_diana(divisive(X), D)
    check_maxcut(divisive(X, method="maxcut"), D, exact_up_to=10)
    check_bisecting(divisive(X, method="bisecting"), X)


@given(small_tables)
def test_small_tables_follow_the_definitions(X):
    D = squareform(pdist(X))
    check_diana(divisive(X, metric="euclidean"), D)
    check_maxcut(divisive(X, method="maxcut", metric="euclidean"), D)
    check_bisecting(divisive(X, method="bisecting", metric="euclidean"), X)


@pytest.mark.usefixtures("no_square")
@pytest.mark.parametrize("metric", ["manhattan", "correlation"])
def test_many_incomplete_rows_follow_the_definition(metric):
    X = blobs(500, 8, 4)
    X[:, 4:][R(0).random((500, 4)) < 0.2] = np.nan
    if metric == "correlation":
        D = 1 - pd.DataFrame(X.T).corr().to_numpy()
    else:
        D = np.nanmean(np.abs(X[:, None] - X), 2) * 8
    np.fill_diagonal(D, 0)
    check_diana(divisive(X, metric=metric), D)


def test_maxcut_is_exact_at_twenty_rows():
    X = R(3).normal(size=(20, 12))
    check_maxcut(divisive(X, method="maxcut"), squareform(pdist(X)), exact_up_to=20)


@pytest.mark.parametrize("n", [5, 8, 9, 13])
@pytest.mark.parametrize(("least", "most"), [(1, 1), (1, 2), (0, 1)])
def test_of_equal_cuts_the_first_in_dictionary_order_wins(n, least, most):
    D = squareform(R(n).integers(least, most + 1, n * (n - 1) // 2))
    subsets = sorted(rows for size in range(1, n) for rows in combinations(range(1, n), size))
    first = max(subsets, key=lambda rows: np.delete(D[list(rows)], rows, 1).sum())
    labels = divisive(D, method="maxcut", metric="precomputed").cut(2).labels
    assert tuple(np.flatnonzero(labels != labels[0])) == first


@pytest.mark.usefixtures("each_route")
@pytest.mark.parametrize("method", ["diana", "maxcut"])
@pytest.mark.parametrize("form", [np.asarray, squareform])
def test_given_distances_build_the_same_tree(method, form):
    X = blobs(600, 5, 4)
    tree = divisive(form(pdist(X)), method=method, metric="precomputed")
    np.testing.assert_allclose(tree.cophenetic(), divisive(X, method=method).cophenetic())


@pytest.mark.parametrize("missing", [0, 0.2])
@pytest.mark.parametrize("metric", CENTER_METRICS)
def test_bisecting_repeats_two_means(metric, missing):
    X = blobs(200, 11, 4, missing=missing)
    check_bisecting(divisive(X, method="bisecting", metric=metric), working_rows(X, metric))


@pytest.mark.parametrize("n, d", [(30_000, 3), (3_000, 70), (40, 3_000)])
def test_bisecting_splits_as_well_as_scikit_learn(n, d):
    X = blobs(n, d, 5)
    labels = divisive(X, method="bisecting").cut(2).labels
    ours = sum(oracle.sum_of_squares(X[labels == side]) for side in (0, 1))
    theirs = [KMeans(2, n_init=1, random_state=seed).fit(X).inertia_ for seed in range(5)]
    assert ours <= np.median(theirs) * 1.001


@pytest.mark.parametrize("method", ["diana", "bisecting"])
def test_a_float32_table_too_large_to_widen_gives_the_same_tree(method):
    X = R(0).standard_normal((4_200, 1_000), "f4") + np.repeat(
        np.eye(3, 1_000, dtype="f4") * 30, 1_400, 0
    )
    narrow, wide = divisive(X, method=method), divisive(X.astype(float), method=method)
    np.testing.assert_array_equal(narrow.linkage, wide.linkage)
    assert same_partition(narrow.cut(3), np.arange(4_200) // 1_400)


@pytest.mark.usefixtures("no_square")
@pytest.mark.parametrize("method", METHODS)
class TestEveryMethod:
    def test_gives_the_same_bits_on_any_threads(self, method):
        X = blobs(20_000 if method == "bisecting" else 1_500, 13, 6)
        first, *others = (divisive(X, method=method, n_threads=t).linkage for t in (1, 2, 5))
        assert all(np.array_equal(first, other) for other in others)

    def test_ignores_layout_and_float_type(self, method):
        X = blobs(400, 7, 3).astype("f4")
        expected = divisive(X.astype(float), method=method).linkage
        for same in X, np.asfortranarray(X), np.repeat(X, 2, 1)[:, ::2].astype(">f8"):
            np.testing.assert_allclose(divisive(same, method=method).linkage, expected, 1e-12)

    @pytest.mark.parametrize("factor", [1e-120, 3.7, 1e120])
    def test_ignores_units(self, method, factor):
        X = blobs(300, 7, 3)
        power = 2 if method == "bisecting" else 1
        heights = divisive((X + 100) * factor, method=method).cophenetic() / factor**power
        np.testing.assert_allclose(heights, divisive(X, method=method).cophenetic(), 1e-9)

    def test_takes_one_row_and_two(self, method):
        assert divisive([[1.0, 2.0]], method=method).linkage.shape == (0, 4)
        height = 12.5 if method == "bisecting" else 5
        assert divisive([[0, 0], [3, 4]], method=method).linkage.tolist() == [[0, 1, height, 2]]

    def test_takes_rows_that_are_all_the_same(self, method):
        tree = divisive(np.full((600, 9), 0.1), method=method)
        assert not tree.linkage[:, 2].any() and tree.cut(7).k == 7

    def test_keeps_names_and_reports_progress(self, method):
        reports = []
        tree = divisive(table("mouse"), method=method, progress=lambda *both: reports.append(both))
        assert tree.row_names.tolist() == table("mouse").index.tolist()
        assert (tree.method, tree.metric, reports[-1]) == (method, "euclidean", (147, 147))

    def test_refuses_flat_rows_under_correlation(self, method):
        with pytest.raises(ValueError, match="constant in rows 0, 2"):
            divisive([[0.1] * 3, [1, 2, 4], [0.1] * 3], method=method, metric="correlation")

    def test_leaks_nothing_when_memory_runs_out(self, method):
        X = blobs(300, 3, 2)
        for request in range(1, 1000):
            fail_request(request)
            try:
                divisive(X, method=method, n_threads=1)
                break
            except MemoryError:
                pass
            finally:
                assert fail_request(0) == 0
        assert 10 < request < 999

    def test_stops_when_the_callback_raises(self, method):
        def stop(done, total):
            raise KeyboardInterrupt

        X = R(0).normal(size=(1_000_000 if method == "bisecting" else 100_000, 4))
        with pytest.raises(KeyboardInterrupt):
            divisive(X, method=method, progress=stop)


@pytest.mark.parametrize("method", ["diana", "bisecting"])
def test_groups_far_from_the_origin_are_found(method):
    groups = THREE_GROUPS + (THREE_LABELS == 2)[:, None] * 3
    for X in (groups + 1e4).astype("f4"), groups + 1.7e9:
        assert same_partition(divisive(X, method=method).cut(3), THREE_LABELS)


@pytest.mark.parametrize("scale", [1e160, 1e-170])
def test_extreme_scales_give_diameters_or_a_clear_error(scale):
    heights = divisive(FOUR_POINTS * scale).linkage[:, 2]
    np.testing.assert_allclose(heights, np.array([1, 3, 7]) * scale)
    with pytest.raises(ValueError, match="rescale X"):
        divisive(FOUR_POINTS * scale, method="bisecting")


def test_distances_are_not_taken_for_data():
    D = squareform(pdist(FOUR_POINTS))
    with pytest.raises(ValueError, match='metric="precomputed"'):
        divisive(D)
    assert divisive(D, metric="precomputed").linkage[:, 2].tolist() == [1, 3, 7]


def test_rounding_in_given_distances_counts_as_zero():
    assert divisive([-2e-16, 0.5, 0.6], metric="precomputed").linkage[:, 2].tolist() == [0, 0.6]
    with pytest.raises(ValueError, match="none negative"):
        divisive([-0.1, 0.5, 0.6], metric="precomputed")


@pytest.mark.parametrize("method", ["diana", "maxcut"])
@pytest.mark.parametrize("complete_rows", [0, 400])
def test_a_pair_with_no_distance_is_named(method, complete_rows):
    X = np.r_[[[1, np.nan], [np.nan, 900]], R(0).normal(size=(complete_rows, 2))]
    with pytest.raises(ValueError, match="no distance between rows 0, 1"):
        divisive(X, method=method)


def test_unknown_options_list_the_valid_ones():
    with pytest.raises(ValueError, match="'diana', 'maxcut', 'bisecting'"):
        divisive(FOUR_POINTS, method="ward")
    with pytest.raises(ValueError, match="'spearman'; not 'manhattan'"):
        divisive(FOUR_POINTS, method="bisecting", metric="manhattan")
