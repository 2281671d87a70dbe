import gc
import itertools
import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

import cyclust
from cyclust._core.runtime.memory import fail_request

from support import FOUR_POINTS, R, blobs, run_python

NAN = np.nan
# One job for each space and order of merging.
ROUTES = [
    ("ward", "euclidean", 2),
    ("ward", "euclidean", 20),
    ("median", "euclidean", 20),
    ("single", "euclidean", 2),
    ("single", "manhattan", 20),
    ("complete", "euclidean", 3),
    ("average", "manhattan", 20),
]


def heights(X, **options):
    return cyclust.agglomerative(X, **options).linkage[:, 2]


@pytest.mark.parametrize("scale", [1e160, 1e-170])
def test_extreme_scales_keep_their_heights(scale):
    np.testing.assert_allclose(heights(FOUR_POINTS * scale, linkage="single") / scale, [1, 2, 4])


def test_heights_beyond_float64_are_refused():
    with pytest.raises(ValueError, match="overflow"):
        heights([[-1e308], [1e308]])


def test_distances_are_not_taken_for_rows():
    D = squareform(pdist(FOUR_POINTS))
    with pytest.raises(ValueError, match='metric="precomputed"'):
        heights(D, linkage="single")
    assert heights(D, linkage="single", metric="precomputed").tolist() == [1, 2, 4]


def test_rounding_in_given_distances_is_zero_and_real_negatives_are_refused():
    assert heights([-2e-16, 0.5, 0.6], metric="precomputed").tolist() == [0, 0.55]
    with pytest.raises(ValueError, match="none negative"):
        heights([-0.1, 0.5, 0.6], metric="precomputed")


def test_flat_rows_are_named():
    with pytest.raises(ValueError, match="constant in rows 0, 2"):
        heights([[0.1] * 3, [1, 2, 4], [0.1] * 3], metric="correlation")


def test_deep_trees_are_built_and_pickled():
    tree = cyclust.agglomerative((np.arange(1000) ** 2.0)[:, None], linkage="single")
    assert pickle.loads(pickle.dumps(tree)).linkage[:, 2].tolist() == list(range(1, 1998, 2))


@pytest.mark.parametrize("linkage", ["single", "average", "ward", "median"])
def test_one_row_and_two(linkage):
    assert cyclust.agglomerative([[1, 2]], linkage=linkage).linkage.shape == (0, 4)
    assert cyclust.agglomerative([[0, 0], [3, 4]], linkage=linkage).linkage.tolist() == [
        [0, 1, 5, 2]
    ]


def test_the_tree_keeps_names_and_options():
    frame = pd.DataFrame(blobs(5, 4, 2), list("abcde"))
    tree = cyclust.agglomerative(frame, metric="cosine")
    assert (tree.method, tree.metric, list(tree.row_names)) == ("average", "cosine", list("abcde"))


@pytest.mark.parametrize(
    "metric", ["manhattan", "chebyshev", "absolute_correlation", "sqeuclidean"]
)
@pytest.mark.parametrize("linkage", ["ward", "centroid", "median"])
def test_linkages_of_means_refuse_other_metrics(linkage, metric):
    with pytest.raises(ValueError, match=f"{linkage} linkage needs Euclidean.*{metric}"):
        heights(blobs(5, 4, 2), linkage=linkage, metric=metric)


def test_unknown_linkages_list_the_known():
    with pytest.raises(ValueError, match="linkage must be one of 'single'.*'upgma'"):
        heights(FOUR_POINTS, linkage="upgma")


def test_a_pair_with_no_shared_column_is_named():
    frame = pd.DataFrame([[1, NAN], [NAN, 900]], ["a", "b"])
    with pytest.raises(ValueError, match="between rows 'a', 'b': they share no observed column"):
        heights(frame)


@pytest.mark.usefixtures("each_route")
@pytest.mark.parametrize("metric", ["euclidean", "chebyshev", "correlation", "spearman"])
@pytest.mark.parametrize("linkage", ["single", "average"])
def test_dropping_the_named_rows_mends_the_data(linkage, metric):
    X = blobs(400, 12, 3)
    X[5:300:9, :6] = X[[7, 399], 6:] = NAN
    with pytest.raises(ValueError, match="drop rows 7, 399, the fewest") as caught:
        heights(X, linkage=linkage, metric=metric)
    assert len(heights(np.delete(X, caught.value.rows, 0), linkage=linkage, metric=metric)) == 397


@pytest.mark.parametrize("seed", range(30))
def test_the_rows_to_drop_are_the_fewest(seed):
    absent = squareform(R(seed).random(45) < 0.3)
    with pytest.raises(ValueError, match="the fewest") as caught:
        heights(np.where(absent, NAN, 1 - np.eye(10)), metric="precomputed")
    kept = (
        list(rows) for size in range(10, 0, -1) for rows in itertools.combinations(range(10), size)
    )
    most = next(rows for rows in kept if not absent[np.ix_(rows, rows)].any())
    assert len(caught.value.rows) == 10 - len(most)
    assert not np.delete(np.delete(absent, caught.value.rows, 0), caught.value.rows, 1).any()


def test_a_cover_that_is_not_proved_smallest_still_mends_the_data():
    absent = squareform(R(0).random(300 * 299 // 2) < 0.05)
    with pytest.raises(ValueError, match="no distance") as caught:
        heights(np.where(absent, NAN, 1 - np.eye(300)), metric="precomputed")
    assert "fewest" not in str(caught.value)
    assert not np.delete(np.delete(absent, caught.value.rows, 0), caught.value.rows, 1).any()


@pytest.mark.skipif(sys.platform != "linux", reason="free memory is known on Linux only")
def test_a_matrix_that_cannot_fit_is_refused_with_its_size_and_the_alternatives():
    with pytest.raises(MemoryError, match="14,901.15 GiB.*by: single, ward, centroid, median"):
        heights(R(0).random((2_000_000, 2)), linkage="complete")


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's peak memory")
def test_memory_is_linear_where_the_mathematics_allows():
    growth = run_python("""
        import re, cyclust, support
        def peak():
            return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
        long, wide = support.blobs(70_000, 2, 9), support.blobs(8_000, 12, 9)
        before = peak()
        for linkage in "single", "ward", "centroid", "median":
            cyclust.agglomerative(long, linkage=linkage, n_threads=2)
        for linkage in "single", "average", "weighted", "ward":
            cyclust.agglomerative(wide, linkage=linkage, metric="correlation", n_threads=2)
        cyclust.agglomerative(wide, linkage="single", metric="manhattan", n_threads=2)
        print(peak() - before)
    """)
    assert int(growth) < 100_000  # kB; the smaller matrix would take 256,000


@pytest.mark.parametrize(("linkage", "metric", "d"), ROUTES)
def test_a_failed_allocation_raises_and_leaks_nothing(linkage, metric, d, each_route):
    X = blobs(400, d, 4)
    gc.collect()  # or rows that earlier errors hold would be freed meanwhile
    for request in itertools.count(1):
        fail_request(request)
        try:
            tree = cyclust.agglomerative(X, linkage=linkage, metric=metric, n_threads=1)
        except MemoryError:
            tree = None
        assert fail_request(0) == 0
        if tree is not None:
            break
    assert request > (5 if each_route == "square" or linkage == "average" else 10)
    assert hierarchy.is_valid_linkage(tree.linkage)


@pytest.mark.parametrize(("linkage", "metric", "d"), ROUTES)
def test_an_interrupt_stops_the_work(linkage, metric, d):
    calls = []

    def interrupt(done, total):
        calls.append((done, total))
        raise KeyboardInterrupt

    X = R(0).normal(size=(400_000 if d == 2 else 20_000, d))
    with pytest.raises(KeyboardInterrupt):
        heights(X, linkage=linkage, metric=metric, n_threads=1, progress=interrupt)
    assert len(calls) == 1
    assert calls[0] != (len(X) - 1, len(X) - 1)
