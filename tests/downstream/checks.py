"""The C API gives what Python gives. tests/test_wheel.py runs this against an installed wheel."""

import itertools
import os
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import downstream as c
import numpy as np
import pytest

import cyclust
from cyclust._core.runtime.memory import fail_request

DECLARED = Path(cyclust.__file__).with_name("capi.pxd").read_text("utf-8")
NAMED = {name: int(value) for name, value in re.findall(r"^ +([A-Z_]+) = (\d+)", DECLARED, re.M)}
CASES = 25 * int(os.environ.get("CYCLUST_CASES", 60))
LINKAGES = ["single", "complete", "average", "weighted", "ward", "centroid", "median"]


def options(seed=0, weights=None, **values):
    numbers = {
        NAMED[k.upper()]: NAMED[v.upper()] if isinstance(v, str) else v for k, v in values.items()
    }
    return c.Options(numbers, seed, weights)


def assert_same(fit, result, **facts):
    np.testing.assert_array_equal(fit.labels, result.labels)
    np.testing.assert_array_equal(fit.centers, result.centers)
    for name, value in {"n_iter": result.n_iter, "converged": result.converged, **facts}.items():
        assert fit.facts[NAMED[name.upper()]] == value


@pytest.fixture(params=["f4", "f8"])
def X(request):
    rng = np.random.default_rng(0)
    rows = np.repeat(rng.normal(size=(4, 6)) * 2, 50, 0) + rng.normal(size=(200, 6))
    rows[::9, 2] = np.nan
    return rows.astype(request.param)


def test_defaults_are_pythons(X):
    X = X.astype(float)
    np.testing.assert_array_equal(c.plainest_kmeans(X, 7), cyclust.kmeans(X, 7, rng=0).labels)


@pytest.mark.parametrize("metric", ["euclidean", "correlation"])
def test_kmeans(X, metric):
    weights = np.arange(200.0) % 3
    chosen = options(5, weights, metric=metric, init="farthest", n_init=3, refine=False)
    result = cyclust.kmeans(
        X, 6, metric=metric, init="farthest", n_init=3, refine=False, sample_weight=weights, rng=5
    )
    assert_same(c.kmeans(X, 6, chosen), result, inertia=result.inertia)
    np.testing.assert_array_equal(c.assign(X, result.centers, chosen), result.labels)
    again = cyclust.kmeans(X, 6, init=result.centers, rng=0)
    assert_same(c.kmeans(X, 6, options(init="given_centers"), result.centers), again)


def test_fuzzy_cmeans(X):
    fit, result = c.fuzzy_cmeans(X, 4, options()), cyclust.fuzzy_cmeans(X, 4, rng=0)
    assert_same(fit, result, objective=result.objective, fuzzifier_used=result.m)
    np.testing.assert_array_equal(fit.memberships, result.memberships)
    again = c.fuzzy_memberships(X, result.centers, result.m, options())
    np.testing.assert_array_equal(again, result.predict_memberships(X))


@pytest.mark.parametrize("model", [None, "VVI", "VEV"])
def test_gaussian_mixture(X, model):
    fit = c.gaussian_mixture(X, 3, options(covariance=model) if model else options())
    result = cyclust.gaussian_mixture(X, 3, covariance=model or "auto", rng=0)
    assert_same(fit, result, bic=result.bic, log_likelihood=result.log_likelihood)
    np.testing.assert_array_equal(fit.weights, result.weights)
    np.testing.assert_array_equal(fit.memberships, result.memberships)
    full = result.covariances[..., None] * np.eye(6) if model == "VVI" else result.covariances
    np.testing.assert_array_equal(fit.covariances, full.ravel())


def test_som(X):
    result = cyclust.som(X, (3, 4), rng=0)
    assert_same(c.som(X, 3, 4, options()), result, topographic_error=result.topographic_error)
    chosen = options(online=1, rectangular=1, epochs=3, tol=0, first_radius=2, last_radius=0.5)
    result = cyclust.som(
        X, (3, 4), method="online", grid="rectangular", epochs=3, tol=0, radius=(2, 0.5), rng=0
    )
    assert_same(c.som(X, 3, 4, chosen), result, quantization_error=result.quantization_error)


@pytest.mark.parametrize("name", [*LINKAGES, "diana", "maxcut", "bisecting"])
def test_trees(X, name):
    if name in LINKAGES:
        built, tree = c.agglomerative, cyclust.agglomerative(X, linkage=name)
    else:
        built, tree = c.divisive, cyclust.divisive(X, method=name)
    np.testing.assert_array_equal(built(X, NAMED[name.upper()], options()), tree.linkage)
    np.testing.assert_array_equal(c.cut_tree(tree.linkage, 5), tree.cut(5).labels)
    np.testing.assert_array_equal(
        c.order_leaves(X, tree.linkage, options()), tree.ordered(X).linkage
    )


@pytest.mark.parametrize("name", ["silhouette", "davies_bouldin", "calinski_harabasz", "dunn"])
def test_indices(X, name):
    labels = np.repeat(np.arange(4, dtype=np.intc), 50)
    expected = getattr(cyclust.metrics, name)(X, labels)
    assert c.score(X, labels, 4, NAMED[name.upper()], options()) == pytest.approx(expected, 1e-13)


@pytest.mark.parametrize(
    "metric",
    ["manhattan", "chebyshev", "cosine", "absolute_correlation", "spearman", "sqeuclidean"],
)
def test_every_metric_has_pythons_number(X, metric):
    labels = np.arange(200, dtype=np.intc) % 3
    np.testing.assert_array_equal(
        c.silhouette_samples(X, labels, 3, options(metric=metric)),
        cyclust.metrics.silhouette_samples(X, labels, metric=metric),
    )


@pytest.mark.parametrize(
    ("status", "call"),
    [
        ("BAD_ARGUMENT", lambda: c.kmeans(np.eye(3), 4, options())),
        ("BAD_ARGUMENT", lambda: c.kmeans(np.eye(3), 2, options(metric="manhattan"))),
        ("BAD_ARGUMENT", lambda: c.kmeans(np.eye(3), 2, options(init="pca"))),
        ("BAD_ARGUMENT", lambda: c.kmeans(np.eye(3), 2, options(weights=np.full(3, 1e300)))),
        ("BAD_ARGUMENT", lambda: options(max_iter=2.5)),
        ("BAD_ARGUMENT", lambda: c.agglomerative(np.eye(3), 9, options())),
        ("BAD_ARGUMENT", lambda: c.agglomerative(np.eye(3), 0, options(weights=np.ones(3)))),
        ("BAD_ARGUMENT", lambda: c.score(np.eye(3), np.intc([0, 1, 2]), 2, 0, options())),
        ("BAD_ARGUMENT", lambda: c.cut_tree(np.zeros((3, 4)), 2)),
        ("INFINITE_CELL", lambda: c.kmeans(np.full((3, 2), np.inf), 2, options())),
        ("EMPTY_ROW", lambda: c.kmeans(np.full((3, 2), np.nan), 2, options())),
        ("FLAT_ROW", lambda: c.kmeans(np.ones((3, 3)), 2, options(metric="correlation"))),
        ("TOO_FEW_ROWS", lambda: c.kmeans(np.ones((3, 3)), 2, options())),
        ("BAD_DISTANCES", lambda: c.divisive(np.eye(3), 0, options(metric="precomputed"))),
        ("NO_DISTANCE", lambda: c.divisive(np.where(np.eye(2), 1, np.nan), 0, options())),
        ("STOPPED", lambda: c.divisive(np.sin(np.c_[:40_000]), 0, c.Options(impatient=True))),
    ],
)
def test_statuses(status, call):
    with pytest.raises(ValueError) as raised:
        call()
    assert raised.value.args[0] == NAMED[status]


@pytest.mark.parametrize("metric", ["manhattan", "absolute_correlation", "precomputed"])
def test_given_centres_need_a_metric_that_has_them(metric):
    X, chosen = 1 - np.eye(3), options(metric=metric)
    for call in lambda: c.assign(X, X, chosen), lambda: c.fuzzy_memberships(X, X, 2, chosen):
        with pytest.raises(ValueError, match="out of range"):
            call()


def test_null_pointers_are_refused():
    assert c.statuses_of_null_pointers() == {NAMED["BAD_ARGUMENT"]}


def every_function(X, k, chosen, centers, labels, tree, m=2.0):
    """Calls that return what they wrote. For the trees, k picks the method."""

    def parts(fit):
        return np.concatenate(
            [np.ravel(part) for part in (fit.centers, fit.memberships, fit.labels)]
        )

    return {
        "kmeans": lambda: parts(c.kmeans(X, k, chosen, centers)),
        "fuzzy_cmeans": lambda: parts(c.fuzzy_cmeans(X, k, chosen, centers)),
        "gaussian_mixture": lambda: parts(c.gaussian_mixture(X, k, chosen, centers, labels)),
        "som": lambda: parts(c.som(X, 1, k, chosen, centers)),
        "assign": lambda: c.assign(X, centers, chosen),
        "fuzzy_memberships": lambda: c.fuzzy_memberships(X, centers, m, chosen),
        "agglomerative": lambda: c.agglomerative(X, k, chosen),
        "divisive": lambda: c.divisive(X, k - 1, chosen),
        "order_leaves": lambda: c.order_leaves(X, tree, chosen),
        "cut_tree": lambda: c.cut_tree(tree, k),
        "silhouette_samples": lambda: c.silhouette_samples(X, labels, k, chosen),
        **{f"score {i}": lambda i=i: c.score(X, labels, k, i, chosen) for i in range(4)},
    }


def ordinary_calls(X, chosen):
    X, labels = X[::4].copy(), np.arange(50, dtype=np.intc) % 3
    centers, tree = np.nan_to_num(X[::17]).astype(float), cyclust.agglomerative(X).linkage
    return every_function(X, 3, chosen, centers, labels, tree)


def test_each_failed_allocation_is_a_status_and_leaks_nothing(X):
    for name, call in ordinary_calls(X, options(n_threads=1, n_init=1)).items():
        expected = call()
        for number in itertools.count(1):
            fail_request(number)
            try:
                np.testing.assert_array_equal(call(), expected)
                break
            except ValueError as error:
                assert error.args[0] == NAMED["NO_MEMORY"], name
            finally:
                assert fail_request(0) == 0, name
        assert number > 1


def test_threads_share_one_options(X):
    calls = [*ordinary_calls(X, options(n_threads=2)).values()] * 4
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda call: call(), calls))
    np.testing.assert_equal(found, [call() for call in calls])


def awkward_calls(seed):
    random = np.random.default_rng(seed)

    def pick(*choices):
        return choices[random.integers(len(choices))]

    def spoiled(array, *values):
        if array.size and random.random() < 0.2:
            array.flat[random.integers(array.size)] = pick(*values)
        return array

    def cells(*shape):
        values = pick([0, 1], np.arange(99) / 7, [0, 1, -1, 0.1, 7, 1e-300, 1e300, np.nan])
        return spoiled(random.choice(values, shape).astype(float), np.nan, np.nan, np.inf, 1e200)

    n, d, k = pick(1, 2, 3, 5, 9, 40), pick(1, 2, 3, 5, 20), pick(-1, 0, 1, 2, 2, 3, 3, 4, 5, 6)
    values = {
        pick(*range(19), *[NAMED["METRIC"], NAMED["INIT"]] * 8): pick(*range(10), 0, 0, 7, 14)
        for _ in range(pick(0, 1, 2, 3))
    }
    X = cells(n, d)
    with np.errstate(all="ignore"):
        if values.get(NAMED["METRIC"]) == NAMED["PRECOMPUTED"]:
            X = spoiled(np.abs(X[:, :1] - X[:, 0]), -1, 1)
        X = X.astype(pick("f4", "f8"))
    weights = spoiled(random.choice([0, 1, 2.5], n), -1, np.nan, np.inf, 1e300, 1e99, 1e-300)
    weights *= pick(1, 1, 1, 1e-99)
    chosen = c.Options(values, seed, pick(None, None, weights))
    labels = spoiled(np.arange(n, dtype=np.intc) % max(k, 1), -1, k, 2**31 - 1)
    tree = np.array(cyclust.agglomerative(random.random((n, 1))))
    tree = spoiled(tree, -1, 0, 0.5, n, 1e300, np.nan, np.inf)
    m = pick(1.01, 2, 2, 2, 50, 1, 0, np.nan, np.inf)
    return every_function(X, k, chosen, cells(max(k, 1), X.shape[1]), labels, tree, m)


def test_awkward_calls_give_a_result_or_a_status():
    answers = Counter()
    for seed in range(CASES):
        for name, call in awkward_calls(seed).items():
            try:
                found = call()
            except ValueError as error:
                assert NAMED["BAD_ARGUMENT"] <= error.args[0] <= NAMED["DEGENERATE"]
            else:
                answers[name] += 1
                # Where an index is undefined, NaN is its value.
                assert name.startswith(("score", "sil")) or not np.isnan(found).any(), (name, seed)
    assert answers.keys() == awkward_calls(0).keys()
    assert min(answers.values()) > CASES / 20
