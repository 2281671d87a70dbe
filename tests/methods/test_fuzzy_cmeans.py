import pickle
import re
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist
from scipy.stats import zscore
from sklearn.metrics import adjusted_rand_score

from cyclust import ClusteringWarning, datasets, fuzzy_cmeans, metrics
from cyclust._bindings import fuzzy as core
from cyclust._input.options import running
from cyclust._input.table import as_table

from oracles import fuzzy as oracle
from support import THREE_GROUPS, THREE_LABELS, R, blobs, reference, same_partition, table


def quietly(X, k, **options):
    with warnings.catch_warnings(action="ignore", category=ClusteringWarning):
        return fuzzy_cmeans(X, k, **options)


def steps(X, start, m, count, **options):
    return quietly(X, len(start), m=m, init=start, max_iter=count, tol=0, **options)


def faint_groups():
    r = R(0)
    return np.repeat(r.normal(size=(8, 50)) * 0.7, 100, 0) + r.normal(size=(800, 50))


def reference_rows(case):
    if case.startswith("spellman"):
        return zscore(table("spellman").filter(regex="^alpha").dropna().to_numpy(), 1, 1)
    X = table(case.partition("_")[0]).to_numpy(float)
    return X.T if case.startswith("golub") else X


@pytest.mark.kernels
@given(
    n=st.integers(30, 700),
    d=st.sampled_from([1, 2, 3, 4, 5, 9, 18, 131]),
    k=st.sampled_from([1, 2, 3, 5, 8, 35]),
    m=st.sampled_from([1.05, 1.125, 1.25, 1.3, 2, 3.7]),
    metric=st.sampled_from(["euclidean", "euclidean", "cosine", "correlation", "spearman"]),
    missing=st.sampled_from([0, 0.1]),
    weighted=st.booleans(),
    dtype=st.sampled_from(["f4", "f8"]),
)
def test_each_update_is_the_textbook_one(n, d, k, m, metric, missing, weighted, dtype):
    d = d if metric == "euclidean" else max(d, 9)
    X, start = blobs(n + k, d, 4, n, missing).astype(dtype), blobs(k, d, 1, n)
    weights = R(n).integers(0, 4, n + k).astype(float) if weighted else None
    U, centers, objective = oracle.cmeans(X.astype(float), start, m, 2, weights, metric)
    result = steps(X, start, m, 2, metric=metric, sample_weight=weights)
    slack = 1e-8 if dtype == "f8" else 2e-3
    assert_allclose(result.centers, centers, atol=slack)
    assert_allclose(result.memberships, U, atol=20 * slack)
    assert result.objective == pytest.approx(objective, slack)
    assert result.memberships.dtype == ("f8" if metric == "spearman" else dtype)
    assert_array_equal(result.predict(X), result.labels)
    assert_array_equal(
        result.memberships[np.arange(n + k), result.labels], result.memberships.max(1)
    )
    assert_allclose(result.predict_memberships(X), result.memberships, atol=1e-9)


@pytest.mark.kernels
@pytest.mark.parametrize("case", reference("cmeans")["cases"])
def test_results_equal_those_of_r(case):
    X, known = reference_rows(case), reference("cmeans")["cases"][case]
    start, m = X[np.array(known["init_rows"]) - 1], known["m"]
    first = steps(X, start, m, 1).centers[:, :20]
    assert_allclose(first, known["centers_after_one_iteration"], atol=1e-9)
    result = quietly(X, len(start), m=m, init=start, tol=1e-18)
    assert result.objective == pytest.approx(known["objective"], 1e-6)
    assert result.collapsed == (known["smallest_centre_distance"] < 1e-3)
    if not result.collapsed:
        assert_allclose(result.centers[:, :20], known["centers"], atol=1e-5)
        assert_allclose(result.memberships[:10], known["membership_first10"], atol=1e-5)
        assert_array_equal(result.labels + 1, known["cluster"])
        for name in "partition_coefficient", "partition_entropy":
            assert getattr(metrics, name)(result) == pytest.approx(known[name], 1e-5)


@pytest.mark.parametrize("case", reference("mestimate")["cases"].values())
def test_the_estimate_of_m_equals_that_of_r(case):
    assert core.estimate_fuzzifier(case["N"], case["D"]) == pytest.approx(case["m"], 1e-12)
    X = blobs(case["N"], case["D"], 2)
    assert fuzzy_cmeans(X, 1, rng=0).m == pytest.approx(min(case["m"], 2), 1e-12)


def test_far_groups_do_not_collapse_at_m_2():
    r = R(0)
    X = np.repeat(r.normal(size=(20, 30)) * 10, 50, 0) + r.normal(size=(1000, 30))
    for init in "k-means", "k-means++":
        result = fuzzy_cmeans(X, 20, m=2, init=init, rng=0)
        assert same_partition(result, np.arange(1000) // 50)
        assert result.objective == pytest.approx(26_439, abs=1)


@pytest.mark.parametrize("seed", range(4))
def test_defaults_find_faint_groups(seed):
    result = fuzzy_cmeans(faint_groups(), 8, rng=seed)
    assert adjusted_rand_score(np.arange(800) // 100, result.labels) > 0.95


def test_a_collapse_is_reported_with_an_m_that_does():
    with pytest.warns(ClusteringWarning, match="collapsed at m=2") as caught:
        result = fuzzy_cmeans(faint_groups(), 8, m=2, rng=0)
    assert result.collapsed
    assert result.m == 2
    assert "collapsed" in repr(result)
    assert_allclose(result.memberships, 1 / 8, atol=1e-3)
    advised = float(re.search(r"Try m=([\d.]+)", str(caught[0].message))[1])
    assert not fuzzy_cmeans(faint_groups(), 8, m=advised, rng=0).collapsed


def test_m_is_lowered_when_the_estimate_collapses():
    X = R(0).normal(size=(100, 5))
    assert quietly(X, 6, m=2, rng=0).collapsed
    result = fuzzy_cmeans(X, 6, rng=0)
    assert result.m < 2 < core.estimate_fuzzifier(100, 5)
    assert pdist(result.centers).min() > 0.1


@pytest.mark.parametrize(
    ("rows", "k"),
    [
        (lambda: table("spellman"), 8),
        (lambda: table("golub"), 12),
        (lambda: table("golub").T, 3),
        (lambda: datasets.pbmc().X, 10),
    ],
)
def test_defaults_do_not_collapse_on_expression_data(rows, k):
    result = fuzzy_cmeans(rows(), k, rng=0)
    assert result.sizes.all()
    assert metrics.partition_coefficient(result) > 2 / k
    assert pdist(result.centers).min() > 0.2 * np.median(pdist(result.centers))


@pytest.mark.kernels
@pytest.mark.parametrize("m", [1 + 1e-12, 1.001, 50, 1e6])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_any_m_above_1_stays_finite(m, dtype):
    result = quietly(THREE_GROUPS.astype(dtype), 3, m=m, rng=0)
    assert same_partition(result, THREE_LABELS)
    assert_allclose(result.memberships.sum(1), 1, 1e-6)
    assert np.isfinite(result.objective)


@pytest.mark.kernels
def test_a_row_on_a_centre_belongs_to_it_alone():
    X = blobs(200, 20, 3)
    assert_array_equal(steps(X, X[:3], 3, 0).memberships[:3], np.eye(3))
    assert_array_equal(steps(X, X[[0, 0, 1]], 2, 0).memberships[0], [0.5, 0.5, 0])
    assert fuzzy_cmeans(np.repeat(np.eye(3), 20, 0), 3, rng=0).objective == 0


@pytest.mark.kernels
@pytest.mark.parametrize(
    "X",
    [
        (THREE_GROUPS + 1e4).astype("f4"),
        THREE_GROUPS + 1.7e9,
        THREE_GROUPS * 1e150,
        THREE_GROUPS * 1e-170,
    ],
)
def test_units_do_not_matter(X):
    result = fuzzy_cmeans(X, 3, rng=0)
    assert_array_equal(result.predict(X), THREE_LABELS)
    assert_allclose(result.memberships, fuzzy_cmeans(THREE_GROUPS, 3, rng=0).memberships, atol=2e-3)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_a_row_of_zeros_has_the_same_memberships_in_any_unit(unit):
    centers = np.array([[1.0, 0], [0, 2], [4, 0]])
    result = quietly(centers * unit, 3, m=2, init=centers * unit, max_iter=0)
    assert_allclose(result.predict_memberships(np.zeros((1, 2))), [[16 / 21, 4 / 21, 1 / 21]])


@pytest.mark.kernels
@pytest.mark.parametrize("copies", [1, 10])
def test_groups_far_from_each_other_keep_their_digits(copies):
    X = np.tile(np.r_[THREE_GROUPS - 1e4, THREE_GROUPS + 1e4], copies).astype("f4")
    means = X.astype(float).reshape(6, 200, -1).mean(1)
    U, _, objective = oracle.cmeans(X.astype(float), means, 2, 3)
    result = steps(X, means, 2, 3)
    assert_allclose(result.memberships, U, atol=1e-6)
    assert result.objective == pytest.approx(objective, 1e-9)


def test_float32_converges_as_far_as_float64():
    X = blobs(3000, 12, 4).astype("f4")
    narrow, wide = (fuzzy_cmeans(X, 4, m=1.3, init=X[:4], tol=1e-20) for X in (X, X.astype(float)))
    assert_allclose(narrow.centers, wide.centers, atol=1e-8)


def test_one_missing_cell_changes_little():
    X = THREE_GROUPS.copy()
    X[5, 1] = np.nan
    assert same_partition(fuzzy_cmeans(X, 3, rng=0), THREE_LABELS)


@pytest.mark.parametrize("unit", [1, 1e-80, 1e80])
def test_a_weight_counts_as_copies(unit):
    X, copies = blobs(300, 12, 3).astype("f4"), R(0).integers(0, 4, 300)
    plain = steps(np.repeat(X, copies, 0), X[:3], 1.4, 5)
    weighted = steps(X, X[:3], 1.4, 5, sample_weight=copies * unit)
    assert_allclose(weighted.centers, plain.centers, atol=1e-4)
    assert weighted.objective == pytest.approx(plain.objective * unit, 1e-5, 0)


def test_a_centre_out_of_reach_is_reseated():
    result = fuzzy_cmeans(THREE_GROUPS, 3, m=1.001, init=[[0, 0], [1.5, 1.5], [900, 900]])
    assert same_partition(result, THREE_LABELS)


@pytest.mark.parametrize("init", ["k-means", "k-means++", "random"])
def test_each_start_gives_ordered_clusters_and_the_same_bits_on_any_threads(init):
    X = blobs(6000, 11, 5, missing=0.02)
    one, *others = (fuzzy_cmeans(X, 5, init=init, rng=3, n_threads=t) for t in (1, 2, 4))
    assert (np.diff(one.sizes) <= 0).all()
    assert_array_equal(one.predict(X), one.labels)
    for other in others:
        assert_array_equal(other.centers, one.centers)
        assert other.objective == one.objective


def test_restarts_keep_the_best():
    X = blobs(500, 2, 12) * 4
    fits = [fuzzy_cmeans(X, 12, m=1.1, init="random", n_init=n, rng=0) for n in (1, 3, 12)]
    assert fits[2].objective <= fits[1].objective <= fits[0].objective
    assert fits[2].objective < fits[0].objective
    assert_array_equal(fits[2].predict(X), fits[2].labels)


@pytest.mark.parametrize("init", ["k-means", "random", R(0).random((5, 3))])
def test_too_few_distinct_rows_are_counted(init):
    with pytest.raises(ValueError, match="only 3 distinct rows"):
        fuzzy_cmeans(np.repeat(np.eye(3), 20, 0), 5, init=init, rng=0)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"m": 0.5}, ValueError, "m must be above 1"),
        ({"m": 1}, ValueError, "m must be above 1"),
        ({"m": np.inf}, ValueError, "m must be a finite"),
        ({"m": "best"}, ValueError, '"auto"'),
        ({"m": None}, TypeError, "m must be a number"),
        ({"init": "pca"}, ValueError, "'random'"),
        ({"metric": "manhattan"}, ValueError, "'cosine'"),
    ],
)
def test_bad_options_are_named(options, error, words):
    with pytest.raises(error, match=words):
        fuzzy_cmeans(THREE_GROUPS, 3, **options)


def test_an_unconverged_fit_says_so():
    with pytest.warns(ClusteringWarning, match="max_iter=2 "):
        assert not fuzzy_cmeans(table("iris"), 3, max_iter=2, rng=0).converged


def test_the_result_has_names_cores_and_its_seed():
    X = table("iris")
    result = pickle.loads(pickle.dumps(fuzzy_cmeans(X, 3)))
    assert_array_equal(fuzzy_cmeans(X, 3, rng=result.seed).memberships, result.memberships)
    frame = result.to_frame()
    pd.testing.assert_index_equal(frame.index, X.index, check_names=False, exact=False)
    assert_array_equal(frame["membership_2"], result.memberships[:, 2])
    assert_array_equal(result.cores(0.8), frame["cluster"].where(frame["membership"] >= 0.8, -1))
    assert 0 < (result.cores(0.8) < 0).sum() < 100


@pytest.mark.parametrize(("m", "missing"), [(0, 0), (1.3, 0.1)])
def test_two_chunks_give_the_fit_of_the_whole(m, missing):
    X, start = blobs(900, 7, 4, missing=missing), blobs(4, 7, 1)
    with running(None) as call:
        rows = as_table(X, None, call).rows

        def accumulate(model, request):
            first = core.chunk_pass(rows.part(0, 333), model, request, call)
            later = core.chunk_pass(rows.part(333, 567), model, request, call)
            core.merge(rows, 4, request, first, later, 333)
            return first

        fit = core.fuzzy_over(accumulate, rows, start, m, 500, 1e-10, False, call)
    whole = fuzzy_cmeans(X, 4, m=m or "auto", init=start)
    assert_allclose(fit["centers"], whole.centers, atol=1e-10)
    assert (fit["m"], fit["n_iter"]) == (whole.m, whole.n_iter)
    assert fit["objective"] == pytest.approx(whole.objective, 1e-12)
