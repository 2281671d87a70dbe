import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from scipy.stats import rankdata
from sklearn.metrics.pairwise import nan_euclidean_distances

import cyclust

from oracles.distances import distances
from oracles.linkage import SQUARED, replay
from support import R, blobs, reference, same_partition, table

pytestmark = pytest.mark.kernels

LINKAGES = ("single", "complete", "average", "weighted", "ward", "centroid", "median")
ANGULAR = ("cosine", "correlation", "spearman")
METRICS = ("euclidean", *ANGULAR, "sqeuclidean", "manhattan", "chebyshev", "absolute_correlation")
CASES = [(a, m) for a in LINKAGES for m in (METRICS[:4] if a in SQUARED else METRICS)]

SHAPES = {
    "random": lambda n, d: blobs(n, d, 5),
    "tied": lambda n, d: R(1).integers(0, 3, (n, d)).astype(float),
    "duplicated": lambda n, d: R(2).normal(size=(7, d))[R(3).integers(0, 7, n)],
    "identical": lambda n, d: np.ones((n, d)),
    "chain": lambda n, d: np.outer(np.arange(n) ** 2.0, R(4).normal(size=d)),
    "geometric": lambda n, d: np.outer(1e40 ** np.linspace(1, 0, n), R(5).normal(size=d)),
    "star": lambda n, d: R(6).normal(size=(n, d)) * np.geomspace(1, 1e4, n)[:, None],
    "far apart": lambda n, d: R(7).normal(size=(n, d)) + R(8).choice([-1e4, 1e4], (n, 1)),
    "far away": lambda n, d: R(9).normal(size=(n, d)) * 0.1 + 1.7e9,
}


def tree_of(X, linkage, metric="euclidean", **options):
    return cyclust.agglomerative(X, linkage=linkage, metric=metric, **options).linkage


def condensed(X, metric, linkage="average"):
    """SciPy's distances between complete rows, as the linkage takes them."""
    name = {"manhattan": "cityblock", "spearman": "correlation"}.get(metric, metric)
    D = pdist(rankdata(X, axis=1) if metric == "spearman" else X, name.removeprefix("absolute_"))
    if metric == "absolute_correlation":
        D = np.minimum(D, 2 - D)
    return np.sqrt(2 * D) if linkage in SQUARED and metric in ANGULAR else D


def assert_same_tree(ours, theirs, rtol=1e-9):
    np.testing.assert_array_equal(ours[:, [0, 1, 3]], theirs[:, [0, 1, 3]])
    np.testing.assert_allclose(ours[:, 2], theirs[:, 2], rtol)


# Without a square matrix, these sizes reach the k-d tree, the screen and the triangle of wide rows.
@pytest.mark.usefixtures("each_route")
@pytest.mark.parametrize(("n", "d"), [(60, 7), (333, 2), (401, 19), (130, 149)])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("linkage", LINKAGES)
def test_every_merge_is_of_a_closest_pair(linkage, shape, n, d):
    X = SHAPES[shape](n, d)
    replay(tree_of(X, linkage), squareform(pdist(X)), linkage)


@pytest.mark.usefixtures("no_square")
@pytest.mark.parametrize("linkage", LINKAGES)
def test_the_triangle_enters_merges_in_batches(linkage):
    D = pdist(blobs(1100, 3, 5), "cityblock")
    tree = tree_of(D, linkage, "precomputed", n_threads=3)
    replay(tree, squareform(D), linkage)
    np.testing.assert_array_equal(tree_of(D, linkage, "precomputed", n_threads=1), tree)


@pytest.mark.usefixtures("no_square")
@pytest.mark.parametrize(
    ("linkage", "metric"),
    [("complete", "cosine"), ("average", "euclidean"), ("weighted", "euclidean")],
)
def test_equal_rows_merge_first_and_keep_their_weight(linkage, metric):
    X = blobs(700, 4, 5)[R(0).integers(0, 700, 1510)]
    D = squareform(pdist(X, metric))
    replay(tree_of(X, linkage, metric), D, linkage, atol=1e-13)


@pytest.mark.usefixtures("no_square")
@pytest.mark.parametrize(
    ("shape", "n", "d"),
    [*((shape, 903, 3) for shape in SHAPES), ("random", 2003, 30), ("tied", 2001, 9)],
)
@pytest.mark.parametrize("linkage", ["complete", "average", "weighted"])
def test_merges_made_before_the_matrix_are_of_closest_pairs(linkage, shape, n, d):
    X = SHAPES[shape](n, d)
    replay(tree_of(X, linkage), squareform(pdist(X)), linkage)


@pytest.mark.usefixtures("each_route")
@pytest.mark.parametrize("d", [4, 11])
@pytest.mark.parametrize("shape", ["random", "tied", "duplicated"])
@pytest.mark.parametrize(("linkage", "metric"), [case for case in CASES if case[1] != "euclidean"])
def test_every_metric_merges_closest_pairs(linkage, metric, shape, d):
    X = SHAPES[shape](140, d)
    X = X[np.ptp(X, axis=1) > 0]
    D = squareform(condensed(X, metric, linkage))
    replay(tree_of(X, linkage, metric), D, linkage, atol=1e-13)


@pytest.mark.usefixtures("each_route")
@pytest.mark.parametrize("shape", ["random", "tied", "duplicated", "chain"])
@pytest.mark.parametrize("linkage", LINKAGES)
def test_given_distances_need_not_be_euclidean(linkage, shape):
    D = pdist(SHAPES[shape](270, 5), "cityblock")
    tree = tree_of(D, linkage, "precomputed")
    replay(tree, squareform(D), linkage)
    np.testing.assert_array_equal(tree_of(squareform(D), linkage, "precomputed"), tree)


@pytest.mark.usefixtures("each_route")
@pytest.mark.parametrize("metric", METRICS)
def test_missing_cells_are_left_out_pair_by_pair(metric):
    X = blobs(110, 14, 4, missing=0.08)
    D = distances(X, metric)
    for linkage in (linkage for linkage, other in CASES if other == metric):
        taken = np.sqrt(2 * D) if linkage in SQUARED and metric in ANGULAR else D
        replay(tree_of(X, linkage, metric), taken, linkage, atol=1e-13)


@pytest.mark.parametrize(("d", "missing"), [(23, 0.1), (140, 0.6), (530, 0.05)])
@pytest.mark.parametrize("shape", ["spikes", "near twins", "far away", "tied"])
@pytest.mark.parametrize("metric", METRICS)
def test_no_digits_are_lost_in_the_gaps_of_another_row(metric, shape, d, missing):
    X = SHAPES.get(shape, SHAPES["random"])(45, d)
    if shape == "spikes":
        X[np.arange(45), R(0).integers(d, size=45)] *= np.geomspace(1, 1e9, 45)
    if shape == "near twins":
        X = X[np.arange(45) % 4] + X * np.geomspace(1e-4, 0.1, 45)[:, None]
    if shape == "tied":
        X *= R(2).choice([-1, 1], X.shape)  # -0.0 is an observed cell
    X[R(1).random(X.shape) < missing] = np.nan
    D = distances(X - 1.7e9 if shape == "far away" and "correlation" in metric else X, metric)
    for linkage in LINKAGES[:3]:
        replay(tree_of(X, linkage, metric), D, linkage, atol=1e-14)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.sampled_from(LINKAGES),
    st.integers(2, 12) | st.integers(190, 330),
    st.integers(1, 9) | st.just(131),
    st.sampled_from([2, 5, 1000]),
    st.integers(0, 2**32),
)
def test_any_lattice_gives_a_valid_tree(linkage, n, d, levels, seed):
    X = R(seed).integers(0, levels, (n, d))
    tree = tree_of(X, linkage)
    assert hierarchy.is_valid_linkage(tree)
    replay(tree, squareform(pdist(X)), linkage, atol=1e-13)


@pytest.mark.usefixtures("each_route")
@pytest.mark.parametrize(("n", "d"), [(1600, 3), (400, 4), (1550, 37), (700, 300), (90, 700)])
@pytest.mark.parametrize("linkage", LINKAGES)
def test_equals_scipy_without_ties(linkage, n, d):
    X = blobs(n, d, 9)
    assert_same_tree(tree_of(X, linkage), hierarchy.linkage(X, linkage))


@pytest.mark.parametrize("linkage", ["single", "ward"])
def test_equals_scipy_in_a_kd_tree_of_five_columns(linkage):
    X = blobs(4000, 5, 9)
    assert_same_tree(tree_of(X, linkage), hierarchy.linkage(X, linkage))


@pytest.mark.usefixtures("no_square")
@pytest.mark.parametrize("linkage", LINKAGES)
def test_equals_scipy_by_correlation(linkage):
    X = blobs(1510, 21, 9)
    theirs = hierarchy.linkage(condensed(X, "correlation", linkage), linkage)
    assert_same_tree(tree_of(X, linkage, "correlation"), theirs)


@pytest.mark.usefixtures("each_route")
@pytest.mark.parametrize("linkage", ["average", "ward"])
def test_wide_rows_leave_missing_cells_out(linkage):
    X = blobs(130, 2049, 4, missing=0.03)
    replay(tree_of(X, linkage), nan_euclidean_distances(X), linkage)


@pytest.mark.parametrize("d", [8192, 8193])
def test_the_widest_rows_are_ranked_afresh_too(d):
    X = blobs(7, d, 2, missing=0.2).round(1)
    replay(tree_of(X, "average", "spearman"), distances(X, "spearman"), "average")


def spellman():
    return table("spellman").iloc[:300]


@pytest.mark.parametrize("name", reference("hclust_missing")["cases"])
def test_equals_hclust_with_missing_values(name):
    case = reference("hclust_missing")["cases"][name]
    metric, method = name.replace("pearson", "correlation").split("_")
    linkage = {"mcquitty": "weighted"}.get(method, method.split(".")[0])
    X = spellman()
    if name == "pearson_ward.D2":
        X, metric = 1 - X.T.corr(), "precomputed"
    tree = cyclust.agglomerative(X, linkage=linkage, metric=metric)
    heights = tree.linkage[:, 2] ** 2 / 2 if method == "ward.D" else tree.linkage[:, 2]
    np.testing.assert_allclose(heights, case["height"], 1e-9)
    merge = np.array(case["merge"])
    children = np.sort(np.where(merge < 0, -merge - 1, merge + 299), 1)
    np.testing.assert_array_equal(tree.linkage[:, :2], children)
    for k, labels in case["cutree"].items():
        assert same_partition(tree.cut(int(k)), labels)


@pytest.mark.parametrize("name", reference("dist_missing")["cases"])
def test_uses_the_distances_of_r(name):
    case = reference("dist_missing")["cases"][name]
    metric = {"pearson": "correlation", "maximum": "chebyshev"}.get(name, name)
    for linkage in LINKAGES[:4]:
        replay(tree_of(spellman()[:40], linkage, metric), squareform(case["first40"]), linkage)
    assert tree_of(spellman(), "single", metric)[0, 2] == pytest.approx(case["min"], 1e-9)
    assert tree_of(spellman(), "complete", metric)[-1, 2] == pytest.approx(case["max"], 1e-9)


@pytest.mark.usefixtures("each_route")
@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("d", [3, 12])
def test_threads_change_no_bit_even_with_ties(d, metric):
    X = R(0).integers(0, 9, (1700, d))
    for linkage in (linkage for linkage, other in CASES if other == metric):
        one, many = (tree_of(X, linkage, metric, n_threads=count) for count in (1, 9))
        np.testing.assert_array_equal(one, many)


@pytest.mark.usefixtures("each_route")
@pytest.mark.parametrize("d", [3, 12])
@pytest.mark.parametrize("linkage", LINKAGES)
def test_float32_and_layout_change_nothing(linkage, d):
    X = blobs(400, d, 4).astype("f4")
    tree = tree_of(X.astype("f8"), linkage)
    for same in X, np.asfortranarray(X), np.repeat(X.astype("f8"), 2, 1)[:, ::2]:
        np.testing.assert_array_equal(tree_of(same, linkage), tree)


@pytest.mark.usefixtures("each_route")
@pytest.mark.parametrize("scale", [1e160, 1e-170, 3e11, 2e-3])
@pytest.mark.parametrize("linkage", LINKAGES)
def test_units_scale_the_heights_only(linkage, scale):
    for X in blobs(260, 2, 3), blobs(260, 10, 3):
        assert_same_tree(tree_of(X * scale, linkage), tree_of(X, linkage) * [1, 1, scale, 1])
