import os
import pickle
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx
from scipy.stats import rankdata
from sklearn.metrics import adjusted_rand_score

from cyclust import ClusteringWarning, compare, metrics

from oracles import validation
from oracles.distances import distances
from support import THREE_GROUPS, R, blobs, classes, reference, run_python, table

CLVALID = ["APN", "AD", "ADM", "FOM", "Connectivity", "Dunn", "Silhouette"]


def stored_labels(case):
    return lambda X, k: case["labels"][str(k)]


@pytest.mark.kernels
@pytest.mark.parametrize("metric", reference("clvalid")["cases"])
def test_trees_equal_clvalid(metric):
    methods, names = {"hierarchical": "average", "diana": "diana"}, [n.lower() for n in CLVALID]
    found = compare(table("mouse"), range(2, 7), methods=methods, measures=names, metric=metric)
    for method in methods:
        expected = reference("clvalid")["cases"][metric]["methods"][method]
        for name in CLVALID:
            ours = found.to_frame().loc[method, name.lower()]
            assert_allclose(ours, expected[name], rtol=1e-9, atol=1e-12, err_msg=name)


def test_the_published_table():
    published, fitted = (
        reference("clvalid")["published"],
        reference("clvalid")["cases"]["euclidean"],
    )
    methods = {name: stored_labels(fitted["methods"][name]) for name in ("kmeans", "pam")}
    methods["hierarchical"] = "average"
    names = ["connectivity", "dunn", "silhouette"]
    frame = compare(table("mouse"), range(2, 7), methods=methods, measures=names).to_frame()
    for method in methods:
        for name, values in published[method].items():
            assert_allclose(frame.loc[method, name.lower()], values, atol=5.1e-5)


@pytest.mark.kernels
@pytest.mark.parametrize("metric", ["euclidean", "correlation"])
def test_one_sweep_gives_what_each_measure_gives_alone(metric):
    X, truth, groups = (
        blobs(300, 8, 4, missing=0.03),
        R(0).integers(3, size=300),
        np.arange(300) // 3,
    )
    internal = ["homogeneity", "separation", "silhouette", "davies_bouldin", "calinski_harabasz"]
    internal += ["dunn", "connectivity"]
    external = ["adjusted_rand", "normalized_mutual_information", "matched_accuracy"]
    measures = [*internal, *external, "redundancy"]
    found = compare(X, [2, 5], measures=measures, metric=metric, truth=truth, groups=groups, rng=0)
    for pair, row in found.to_frame().iterrows():
        result = found.results[pair]
        expected = [getattr(metrics, name)(X, result, metric=metric) for name in internal]
        expected += [getattr(metrics, name)(truth, result) for name in external]
        assert row[measures].tolist() == approx([*expected, metrics.redundancy(result, groups)])


def test_the_defaults_rank_and_agree_as_documented():
    found = compare(table("iris"), range(2, 5), truth=classes("iris")[::-1], rng=0)
    frame = found.to_frame()
    signed = {
        name: -scores if found.higher_is_better[name] else scores
        for name, scores in found.scores.items()
    }
    assert [name for name, higher in found.higher_is_better.items() if not higher] == [
        "homogeneity",
        "davies_bouldin",
    ]
    assert_allclose(frame["mean_rank"], np.mean([rankdata(s) for s in signed.values()], 0))
    assert list(found.ranking) == list(frame["mean_rank"].sort_values(kind="stable").index)
    by_k = np.mean([rankdata(s, axis=0) for s in signed.values()], (0, 2))
    assert found.method_ranks == approx(dict(zip(found.methods, by_k, strict=True)))
    assert found.best["silhouette"] == frame["silhouette"].idxmax()
    labels = [found.results[method, 3].labels for method in ("kmeans", "diana")]
    assert found.agreement_frame(3).loc["diana", "kmeans"] == approx(adjusted_rand_score(*labels))
    assert frame.loc[("kmeans", 3), "adjusted_rand"] == approx(0.7302, abs=1e-4)
    assert frame.loc["kmeans", "converged"].all() and (frame["seconds"] > 0).all()
    assert pickle.loads(pickle.dumps(found)).to_frame().equals(frame)


def test_a_metric_without_centres_keeps_the_trees():
    found = compare(THREE_GROUPS, [2, 3], metric="manhattan")
    assert (found.methods, list(found.scores)) == (("average", "diana"), ["silhouette"])


def test_a_failure_is_recorded_and_loses_no_other_work():
    def fragile(X, k):
        return np.arange(len(X)) % k if k != 3 else 1 / 0

    with pytest.warns(ClusteringWarning, match="fragile at k=3"):
        found = compare(THREE_GROUPS, [2, 3], methods=["ward", fragile])
    assert found.failures == {("fragile", 3): "ZeroDivisionError: division by zero"}
    assert found.ranking == (("ward", 3), ("ward", 2), ("fragile", 2))
    assert_array_equal(np.isnan(found.scores["silhouette"]), [[False, False], [False, True]])


@pytest.mark.parametrize("unit", [1, 1e160])
def test_leaving_out_columns_with_missing_cells(unit):
    def by_rank(X, k):
        return rankdata(np.nanmean(X, 1), "ordinal").astype(int) * k // (len(X) + 1)

    X = blobs(40, 4, 3, missing=0.2)
    X[:2] = [[1, np.nan, np.nan, np.nan], [np.nan, np.nan, 2, np.nan]]
    expected = validation.left_out(X, distances(X), lambda X: by_rank(X, 3))
    found = compare(X * unit, 3, methods=by_rank, measures=list(expected))
    for name, value in expected.items():
        assert found.scores[name].item() == approx(value * (1 if name == "apn" else unit))


def test_wadp_adds_noise_in_proportion_and_counts_the_parted_pairs():
    seen = []

    def thirds(X, k):
        seen.append((X.copy(), np.digitize(X[:, 0], [0, 1000])))
        return seen[-1][1]

    X = blobs(200, 20, 3) * 1000
    found = compare(X, 3, methods=thirds, measures="wadp", noise=0.3, n_repeats=4, rng=0)
    expected = np.mean([validation.parted_pairs(seen[0][1], labels) for _, labels in seen[1:]])
    assert len(seen) == 5 and found.scores["wadp"].item() == approx(expected) != 0
    assert np.std([rows - X for rows, _ in seen[1:]]) == approx(0.3 * X.var(0).mean() ** 0.5, 0.03)


def test_reseeding_is_told_apart_from_noise():
    found = compare(
        R(0).random((300, 4)),
        7,
        methods=["kmeans", "ward"],
        measures=["wadp", "seed_stability"],
        options={"kmeans": {"refine": False}},
        noise=0,
        rng=0,
    )
    assert not found.scores["wadp"].any()
    assert found.scores["seed_stability"][0, 0] > 0.2
    assert found.scores["seed_stability"][1, 0] == 0


def test_the_same_bits_on_any_threads():
    X, names = blobs(150, 3, 3), ["silhouette", "gap", "wadp", "seed_stability", "ad", "fom"]
    options = {"measures": names, "n_repeats": 2, "n_references": 2, "rng": 1}
    first, *others = (compare(X, [2, 3], n_threads=t, **options) for t in (1, 2, 7))
    for other in others:
        assert_array_equal(list(other.scores.values()), list(first.scores.values()))


@pytest.mark.parametrize("n_threads", [1, 2])
@pytest.mark.parametrize("error", [KeyboardInterrupt, ValueError])
def test_progress_that_raises_stops_every_thread(n_threads, error):
    def stop(done, total):
        raise error

    endless = {"kmeans": {"n_init": 10**9}}
    with pytest.raises(error):
        compare(
            THREE_GROUPS,
            [2, 3],
            methods="kmeans",
            options=endless,
            n_threads=n_threads,
            progress=stop,
        )
    assert not [thread for thread in threading.enumerate() if "cyclust" in thread.name]


def test_progress_counts_up_on_the_calling_thread():
    reports = []
    compare(THREE_GROUPS, [2, 3], progress=lambda *r: reports.append((threading.get_ident(), *r)))
    assert reports == sorted(reports) and {r[0] for r in reports} == {threading.get_ident()}
    assert reports[-1][1] == reports[-1][2] > 0


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_finishes():
    code = """
        import os, cyclust
        from support import THREE_GROUPS
        def best():
            return cyclust.compare(THREE_GROUPS, [2, 3], n_threads=2, rng=0).ranking[0][1]
        best()
        if not (child := os.fork()):
            os._exit(best())
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    """
    assert run_python(code).strip() == "3"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": []}, "no method"),
        ({"measures": ["adjusted_rand"]}, "needs the argument truth"),
        ({"measures": ["redundancy"]}, "needs the argument groups"),
        ({"truth": [1, 2]}, "truth must hold one label for each of the 600 rows"),
        ({"options": {"ward": {}}}, "each key of options must be one of 'kmeans'"),
        ({"truth": np.arange(600), "sample_weight": np.ones(600)}, "takes no sample_weight"),
        ({"noise": -1}, "noise must be"),
    ],
)
def test_bad_arguments_are_explained(options, message):
    with pytest.raises(ValueError, match=message):
        compare(THREE_GROUPS, 3, **options)


def test_the_mean_of_huge_figures_of_merit_is_finite():
    X = R(0).uniform(-1, 1, (30, 8))
    options = {"methods": ["kmeans"], "measures": ["fom"], "rng": 0}
    small, huge = (compare(X * unit, [2], **options).to_frame()["fom"] for unit in (1, 2.0**1023))
    assert huge.iloc[0] == pytest.approx(small.iloc[0] * 2.0**1023)
