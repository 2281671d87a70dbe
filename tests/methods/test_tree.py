import copy
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from cyclust import Clustering, Tree
from cyclust._core.runtime.memory import fail_request

from oracles import divisive as oracle
from oracles.distances import distances
from support import FOUR_POINTS, R, blobs, same_partition

LINKAGES = ["single", "complete", "average", "ward", "centroid"]


def scipy_tree(X, method="average", **fields):
    return Tree(linkage=hierarchy.linkage(pdist(X), method), method=method, **fields)


def chain(n):
    """Row i joins all those before it, at height i."""
    rows = np.arange(1, n)
    return Tree(linkage=np.c_[np.r_[0, n + rows[:-1] - 1], rows, rows, rows + 1], method="single")


def subtrees(tree):
    return {frozenset(left + right): height for left, right, height in oracle.splits(tree.linkage)}


def read_newick(text):
    """Each leaf's name and its distance from the root."""
    groups = [[]]
    for token in re.findall(r"'(?:[^']|'')*'|:[^,);]+|[(),;]|[^(),;:']+", text):
        if token == "(":
            groups.append([])
        elif token == ")":
            last = groups.pop()
            groups[-1] += last
        elif token[0] == ":":
            for leaf in last:
                leaf[1] += float(token[1:])
        elif token not in ",;":
            name = token[1:-1].replace("''", "'") if token[0] == "'" else token.replace("_", " ")
            last = [[name, 0.0]]
            groups[-1] += last
    (leaves,) = groups
    return leaves


small_tables = st.builds(
    lambda n, levels, seed: R(seed).integers(0, levels, (n, 3)).astype(float),
    st.integers(2, 10),
    st.sampled_from([2, 4, 10**6]),
    st.integers(0, 10**6),
)


def test_scipy_takes_a_tree_for_its_matrix():
    X = blobs(40, 3, 3)
    tree = scipy_tree(X)
    assert hierarchy.is_valid_linkage(tree) and hierarchy.is_monotonic(tree)
    assert hierarchy.dendrogram(tree, no_plot=True)["leaves"] == tree.leaves.tolist()
    assert hierarchy.to_tree(tree).pre_order() == hierarchy.leaves_list(tree).tolist()
    assert same_partition(hierarchy.fcluster(tree, 4, "maxclust"), tree.cut(4))
    assert same_partition(hierarchy.cut_tree(tree, 4)[:, 0], tree.cut(4))
    np.testing.assert_array_equal(hierarchy.cophenet(tree), tree.cophenetic())
    np.testing.assert_array_equal(
        hierarchy.inconsistent(tree), hierarchy.inconsistent(tree.linkage)
    )


def test_seaborn_takes_a_tree_for_its_matrix():
    seaborn = pytest.importorskip("seaborn")
    pyplot = pytest.importorskip("matplotlib.pyplot")
    pyplot.switch_backend("agg")
    X = blobs(12, 5, 2)
    rows, columns = scipy_tree(X).ordered(X), scipy_tree(X.T)
    grid = seaborn.clustermap(X, row_linkage=rows, col_linkage=columns)
    pyplot.close(grid.figure)
    np.testing.assert_array_equal(grid.data2d, X[rows.leaves][:, columns.leaves])


def test_numpy_copies_only_when_asked():
    tree = chain(5)
    assert np.asarray(tree) is tree.linkage
    assert not np.shares_memory(np.array(tree), tree.linkage)
    assert np.asarray(tree, "f4").dtype == np.float32


@pytest.mark.parametrize(
    "X, method",
    [(R(0).normal(size=(100, 10)), "centroid"), (np.arange(10.0)[:, None], "single")],
    ids=["inversions", "ties"],
)
def test_a_cut_has_exactly_k_subtrees_largest_first(X, method):
    tree = scipy_tree(X, method)
    known = subtrees(tree)
    for k in range(1, len(X) + 1):
        cut = tree.cut(k)
        members = [np.flatnonzero(cut.labels == label) for label in range(k)]
        assert isinstance(cut, Clustering) and cut.k == k == len(set(cut.labels))
        assert all(len(rows) == 1 or frozenset(rows) in known for rows in members)
        keys = [(-len(rows), rows[0]) for rows in members]
        assert keys == sorted(keys)


@pytest.mark.parametrize("method", LINKAGES)
def test_a_cut_by_height_is_scipys(method):
    tree = scipy_tree(R(0).normal(size=(60, 10)), method)
    for height in [0, *tree.linkage[:, 2], 1e9]:
        expected = hierarchy.fcluster(tree.linkage, height, "distance")
        assert same_partition(tree.cut(height=height), expected)


@pytest.mark.parametrize("limit", [1, 2, 7, 59, 60, 1000])
def test_a_cut_by_size_takes_the_largest_subtrees_that_fit(limit):
    tree = scipy_tree(blobs(60, 3, 4))
    fitting = [rows for rows in subtrees(tree) if len(rows) <= limit]
    labels = tree.cut(max_size=limit).labels
    for row in range(60):
        expected = max((rows for rows in fitting if row in rows), key=len, default={row})
        assert set(np.flatnonzero(labels == labels[row])) == expected


@pytest.mark.parametrize(
    "options, error, message",
    [
        ({}, TypeError, "exactly one"),
        ({"k": 2, "height": 1}, TypeError, "exactly one"),
        ({"k": 0}, ValueError, "k must be at least 1"),
        ({"k": 6}, ValueError, "only 5 rows"),
        ({"k": 1.5}, TypeError, "whole number"),
        ({"height": np.nan}, ValueError, "height"),
        ({"max_size": 0}, ValueError, "max_size"),
    ],
)
def test_bad_cuts_are_refused(options, error, message):
    with pytest.raises(error, match=message):
        chain(5).cut(**options)


@pytest.mark.parametrize(
    "column, value", [(0, 7), (0, -1), (0, 0), (1, 2.5), (1, np.nan), (2, np.inf), (2, -1), (3, 9)]
)
def test_a_matrix_that_is_no_tree_is_refused(column, value):
    tree = chain(5)
    tree.linkage[1, column] = value
    for use in tree.cophenetic, tree.to_newick, lambda: tree.cut(2):
        with pytest.raises(ValueError, match="not a tree's matrix"):
            use()


def test_wrong_shapes_are_refused():
    with pytest.raises(ValueError, match="shape"):
        Tree(linkage=np.zeros((3, 3)), method="single")
    with pytest.raises(ValueError, match="2 names for 4 rows"):
        scipy_tree(FOUR_POINTS, row_names=["a", "b"])
    with pytest.raises(ValueError, match="X has 4 rows, but the tree has 5"):
        chain(5).ordered(FOUR_POINTS)
    with pytest.raises(ValueError, match="looks like a matrix of distances"):
        chain(4).ordered(squareform(pdist(FOUR_POINTS)))


def test_the_coefficient_is_the_mean_depth_of_the_rows():
    assert scipy_tree(FOUR_POINTS, "single").coefficient == (0.75 + 0.75 + 0.5 + 0) / 4
    assert scipy_tree(np.ones((5, 2))).coefficient == 0


def test_one_row_is_a_tree():
    tree = Tree(linkage=np.empty((0, 4)), method="single")
    assert tree.ordered([[1.0]]).leaves.tolist() == tree.cut(1).labels.tolist() == [0]
    assert (tree.cophenetic().size, tree.to_newick(), tree.coefficient) == (0, "0;", 0)


def test_nothing_recurses_on_a_deep_tree():
    tree = copy.deepcopy(pickle.loads(pickle.dumps(chain(100_000))))
    assert np.array_equal(tree.leaves, np.arange(100_000))
    assert tree.cut(3).sizes.tolist() == tree.cut(max_size=99_998).sizes.tolist() == [99_998, 1, 1]
    assert tree.to_newick().startswith("(" * 99_999 + "0:1.0,1:1.0):1.0,2:2.0)")
    assert repr(tree) == "<Tree: 100,000 rows; single, euclidean>"


def test_what_cannot_fit_is_refused_with_its_size():
    tree = chain(1_000_000)
    for use in tree.cophenetic, lambda: tree.ordered(np.zeros((1_000_000, 1))):
        with pytest.raises(MemoryError, match="GiB"):
            use()


@pytest.mark.kernels
class TestLeafOrder:
    def test_finds_the_order_that_scipy_misses(self):
        X = R(88).normal(size=(8, 3))
        length = oracle.path_length(squareform(pdist(X)), scipy_tree(X).ordered(X).leaves)
        assert length == pytest.approx(8.222, abs=5e-4)

    @given(small_tables, st.sampled_from(LINKAGES))
    def test_equals_brute_force(self, X, method):
        tree, D = scipy_tree(X, method), squareform(pdist(X))
        ordered = tree.ordered(X, metric="euclidean")
        assert subtrees(ordered) == subtrees(tree)
        shortest = oracle.shortest_path(tree.linkage, D)
        assert oracle.path_length(D, ordered.leaves) == pytest.approx(shortest)

    @pytest.mark.parametrize(
        "method, n", [("ward", 610), ("average", 333), ("single", 150), ("centroid", 300)]
    )
    def test_is_optimal_on_many_rows(self, method, n):
        X = blobs(n, 7, 4)
        tree, D = scipy_tree(X, method), squareform(pdist(X))
        ordered = tree.ordered(X, n_threads=1)
        shortest = oracle.shortest_path_by_ends(tree.linkage, D)
        assert oracle.path_length(D, ordered.leaves) == pytest.approx(shortest, rel=1e-12)
        np.testing.assert_array_equal(ordered.linkage, tree.ordered(X, n_threads=3).linkage)

    @pytest.mark.parametrize(
        "X, method", [(np.c_[np.arange(1000) ** 2.0], "single"), (R(0).random((4500, 1)), "ward")]
    )
    def test_sorts_points_on_a_line(self, X, method):
        steps = np.diff(X[scipy_tree(X, method).ordered(X).leaves, 0])
        assert (steps > 0).all() or (steps < 0).all()

    @pytest.mark.parametrize("metric", ["manhattan", "correlation", "spearman"])
    def test_uses_the_trees_metric_on_incomplete_rows(self, metric):
        X = blobs(11, 12, 2, missing=0.1)
        D = distances(X, metric)
        tree = Tree(linkage=hierarchy.average(squareform(D)), method="average", metric=metric)
        shortest = oracle.shortest_path(tree.linkage, D)
        for ordered in tree.ordered(X), tree.ordered(squareform(D), metric="precomputed"):
            assert oracle.path_length(D, ordered.leaves) == pytest.approx(shortest)

    def test_a_long_chain_has_the_same_length_from_either_side(self):
        X = R(0).normal(size=(1_200, 5))
        tree, D = chain(1_200), squareform(pdist(X))
        mirrored = Tree(linkage=tree.linkage[:, [1, 0, 2, 3]], method="single")
        lengths = [oracle.path_length(D, t.ordered(X).leaves) for t in (tree, mirrored)]
        assert lengths[0] == pytest.approx(lengths[1], rel=1e-12)
        assert lengths[0] < oracle.path_length(D, tree.leaves)

    def test_matches_rows_by_name(self):
        X = pd.DataFrame(blobs(30, 4, 3), [f"gene {i}" for i in range(30)])
        tree = scipy_tree(X, row_names=X.index)
        D = pd.DataFrame(squareform(pdist(X[::-1])), X.index[::-1], X.index[::-1])
        for ordered in tree.ordered(X[::-1]), tree.ordered(D, metric="precomputed"):
            np.testing.assert_array_equal(ordered.leaves, tree.ordered(X).leaves)
            assert ordered.cut(2).to_frame().index.equals(X.index)

    def test_names_a_pair_with_no_distance(self):
        with pytest.raises(ValueError, match="no distance between rows 0, 2"):
            chain(3).ordered([[1, np.nan], [1, 2], [np.nan, 900]])


@pytest.mark.parametrize("method", LINKAGES)
@pytest.mark.parametrize("n", [3, 33, 1_300])
def test_cophenetic_distances_and_correlation_are_scipys(method, n):
    X = blobs(n, 8, 3)
    tree = scipy_tree(X, method)
    correlation, expected = hierarchy.cophenet(tree.linkage, pdist(X))
    np.testing.assert_array_equal(tree.cophenetic(), expected)
    assert tree.cophenetic_correlation(X) == pytest.approx(correlation, rel=1e-10)
    assert tree.cophenetic_correlation(X, n_threads=1) == tree.cophenetic_correlation(
        X, n_threads=3
    )


def test_cophenetic_correlation_leaves_out_pairs_with_no_distance():
    X = blobs(20, 2, 2)
    tree = scipy_tree(X)
    X[:5, 0] = X[5:9, 1] = np.nan
    known = ~np.isnan(D := squareform(distances(X), checks=False))
    expected = np.corrcoef(D[known], tree.cophenetic()[known])[0, 1]
    assert tree.cophenetic_correlation(X) == pytest.approx(expected)


@pytest.mark.parametrize("scale", [1e160, 1e-170])
def test_cophenetic_correlation_ignores_units(scale):
    tree = scipy_tree(FOUR_POINTS)
    scaled = Tree(linkage=tree.linkage * [1, 1, scale, 1], method="average")
    expected = tree.cophenetic_correlation(FOUR_POINTS)
    assert scaled.cophenetic_correlation(FOUR_POINTS * scale) == pytest.approx(expected)


@pytest.mark.parametrize("X", [[[0], [1]], np.eye(4), np.arange(5.0)[:, None]])
def test_an_undefined_cophenetic_correlation_is_an_error(X):
    with pytest.raises(ValueError, match="undefined"):
        scipy_tree(X, "single").cophenetic_correlation(X)


def test_newick_keeps_awkward_names_and_heights():
    names = ["YAL001C", "1007_s_at", "5'UTR", "a b", "(x,y):z;", "[c]", "", "é", "'"]
    tree = scipy_tree(blobs(9, 2, 2), row_names=names)
    read, depths = zip(*read_newick(tree.to_newick()), strict=True)
    assert list(read) == [names[row] for row in tree.leaves]
    np.testing.assert_allclose(depths, tree.linkage[-1, 2])
    assert chain(2).to_newick(["a\nb", 7]) == "('a b':1.0,7:1.0);"


@pytest.mark.parametrize("use", ["ordered", "cophenetic_correlation"])
def test_nothing_leaks_when_memory_runs_out(use):
    X = blobs(50, 3, 2)
    tree = scipy_tree(X)
    for request in range(1, 100):
        fail_request(request)
        try:
            getattr(tree, use)(X, n_threads=1)
            break
        except MemoryError:
            pass
        finally:
            assert fail_request(0) == 0
    assert 5 < request < 99
