import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx
from scipy.spatial.distance import pdist
from sklearn import metrics as peer
from sklearn.cluster import AgglomerativeClustering

import cyclust
from cyclust import ClusteringWarning, choose_k
from cyclust._evaluation.elbow import elbow
from cyclust._evaluation.methods import METHODS

from oracles.distances import working_rows
from support import THREE_GROUPS, THREE_LABELS, R, blobs, reference, same_partition, table


def ward(X, k, linkage="ward"):
    return AgglomerativeClustering(k, linkage=linkage).fit_predict(X)


def test_scores_equal_scikit_learns():
    X = blobs(400, 5, 4)
    selection = choose_k(X, [5, 2, 4, 3, 1, 3], rng=3)
    assert selection.ks.tolist() == [1, 2, 3, 4, 5]
    fits = [selection.results[k] for k in (2, 3, 4, 5)]
    for name, best in ("silhouette", max), ("calinski_harabasz", max), ("davies_bouldin", min):
        expected = [getattr(peer, f"{name}_score")(X, fit.labels) for fit in fits]
        assert_allclose(selection.scores[name], [np.nan, *expected])
        assert selection.best[name] == 2 + expected.index(best(expected))
    explained = [100 - 100 * fit.inertia / X.var(0).sum() / 400 for fit in fits]
    assert_allclose(selection.scores["elbow"], [0, *explained], atol=1e-10)
    assert_array_equal(fits[2].centers, cyclust.kmeans(X, 4, rng=3).centers)


@pytest.mark.parametrize("method", sorted(set(METHODS) - {"maxcut"}))  # It halves the middle one.
def test_every_method_finds_three_groups(method):
    selection = choose_k(THREE_GROUPS, range(1, 7), method=method, rng=0)
    assert selection.k == 3
    assert same_partition(selection.result, THREE_LABELS)
    assert repr(pickle.loads(pickle.dumps(selection))) == repr(selection)


def test_a_tree_serves_every_k():
    selection = choose_k(THREE_GROUPS, range(2, 6), method="maxcut")
    tree = cyclust.divisive(THREE_GROUPS, method="maxcut")
    assert_array_equal(selection.tree, tree)
    assert all(same_partition(fit, tree.cut(k)) for k, fit in selection.results.items())


def test_fuzzy_criteria():
    X, names = table("iris").to_numpy(), ["xie_beni", "partition_coefficient", "partition_entropy"]
    selection = choose_k(X, range(1, 5), method="fuzzy_cmeans", criteria=names, m=2, rng=0)
    assert selection.best == dict.fromkeys(names, 2)
    fit = selection.results[3]
    u = fit.memberships
    expected = [
        fit.objective / 150 / pdist(fit.centers).min() ** 2,
        (u**2).sum() / 150,
        -(u * np.log(u)).sum() / 150,
    ]
    assert selection.to_frame().loc[3].tolist() == approx(expected)


def test_a_map_has_k_nodes_on_the_squarest_grid():
    results = choose_k(THREE_GROUPS, [5, 9, 12], method="som", rng=0).results
    for k, shape in {5: (1, 5), 9: (3, 3), 12: (3, 4)}.items():
        assert_array_equal(results[k].centers, cyclust.som(THREE_GROUPS, shape, rng=0).centers)


@pytest.mark.parametrize("name", ["iris", "faithful"])
def test_the_sweep_of_models_is_as_good_as_mclusts(name):
    bic = -reference("mclust_bic")["cases"][name]["best"]["bic"]
    selection = choose_k(
        table(name), range(1, 10), method="gaussian_mixture", covariance="all", rng=0
    )
    assert len(selection.models) == 14 and selection.result.bic <= bic + 1e-3
    lowest = np.nanmin([scores["bic"] for scores in selection.models.values()], 0)
    assert_array_equal(selection.scores["bic"], lowest)
    assert selection.result.bic == lowest.min()


def test_icl_ranks_the_models_if_it_comes_first():
    options = {"method": "gaussian_mixture", "covariance": ["tied", "VVV"], "rng": 0}
    selection = choose_k(table("faithful"), range(1, 5), criteria=["icl", "bic"], **options)
    lowest = np.nanmin([scores["icl"] for scores in selection.models.values()], 0)
    assert_array_equal(selection.scores["icl"], lowest)
    assert (selection.k, selection.result.covariance) == (2, "VVV")


@pytest.mark.filterwarnings("ignore:not converged")  # EM crawls when it splits one Gaussian.
@pytest.mark.parametrize("covariance", ["auto", "full", ["full", "diag"]])
def test_a_collapsed_mixture_never_wins(covariance):
    X = np.round(R(0).normal(size=(500, 1)) * 2)
    selection = choose_k(X, range(1, 11), method="gaussian_mixture", covariance=covariance, rng=0)
    assert selection.k == 1
    assert [k for k, fit in selection.results.items() if fit.collapsed] == list(selection.failures)


@pytest.mark.parametrize("metric", ["cosine", "correlation", "spearman"])
def test_a_mixture_under_an_angle_is_one_of_the_normalised_rows(metric):
    X = blobs(300, 6, 3)
    fit = choose_k(X, 3, method="gaussian_mixture", metric=metric, rng=0).result
    assert fit.bic == approx(cyclust.gaussian_mixture(working_rows(X, metric), 3, rng=0).bic)


def test_most_votes_win_and_then_the_first_criterion():
    X, names = table("iris"), ["calinski_harabasz", "silhouette", "davies_bouldin"]
    assert choose_k(X, range(2, 8), criteria=names, rng=0).best == dict(
        zip(names, [3, 2, 2], strict=True)
    )
    picks = [
        choose_k(X, range(2, 8), criteria=c, rng=0).k for c in (names, names[:2], names[1::-1])
    ]
    assert picks == [2, 3, 2]


@pytest.mark.parametrize("top", [6, 10, 30, 100])
@pytest.mark.parametrize("power", [0.1, 1, 2])
def test_a_smooth_curve_has_no_elbow(top, power):
    ks = range(1, top)
    assert elbow(ks, [100 - 100 / k**power for k in ks], 10**6) is None


@pytest.mark.parametrize(
    ("X", "expected"),
    [
        (table("ruspini"), 4),
        (table("faithful"), 2),
        (THREE_GROUPS * 1e-170, 3),
        (R(0).random((500, 2)), None),
        (R(0).normal(size=(200, 10)), None),
    ],
)
def test_the_elbow_does_not_move_with_the_range(X, expected):
    for ks in range(1, 6), range(2, 12), range(1, 31):
        assert choose_k(X, ks, criteria="elbow", rng=0).k == expected


@pytest.mark.parametrize("case", [name for name in reference("gap")["cases"] if "power2" in name])
def test_the_gap_equals_rs(case):
    expected, (name, _, space) = reference("gap")["cases"][case], case.split("_")
    options = {"reference": "box" if space == "original" else "pca", "n_references": 100, "rng": 0}
    selection = choose_k(table(name), range(1, 9), method="average", criteria="gap", **options)
    assert_allclose(selection.details["log_within"] - np.log(2), expected["logW"], rtol=1e-12)
    error = np.array(expected["SE.sim"])
    assert (abs(selection.scores["gap"] - expected["gap"]) < 0.6 * error).all()  # 4 sd
    assert_allclose(selection.details["gap_error"], error, rtol=0.4)
    assert selection.k == expected["chosen_k"]["Tibs2001SEmax"]


def test_the_gap_can_say_one_cluster_in_any_unit():
    X = np.where(R(1).random((200, 4)) < 0.05, np.nan, R(0).normal(size=(200, 4)))
    found = [
        choose_k(X * unit, range(1, 4), criteria="gap", n_references=10, rng=0)
        for unit in (1, 2.0**600)
    ]
    assert found[0].k == 1
    assert_allclose(found[1].scores["gap"], found[0].scores["gap"], atol=1e-9)


def test_weights_count_as_copies():
    weights = R(0).integers(4, size=600)
    weighted = choose_k(THREE_GROUPS, [1, 3], sample_weight=weights, rng=0)
    copied = choose_k(THREE_GROUPS.repeat(weights, 0), [1, 3], rng=0)
    assert_allclose(weighted.to_frame(), copied.to_frame(), atol=1e-9)


def test_a_sample_is_scored_against_all_rows():
    X = np.r_[R(0).normal(size=(5000, 2)), np.full((5, 2), 99.0)]
    selection = choose_k(X, [2, 3], criteria="silhouette", sample_size=200, rng=0)
    assert selection.scores["silhouette"][0] == approx(0.987, abs=0.003)


def test_a_function_is_a_method_and_takes_the_options():
    X = table("mouse")
    theirs = choose_k(X, range(2, 6), method=ward, linkage="complete")
    ours = choose_k(X, range(2, 6), method="complete")
    assert theirs.method == "ward"
    assert_allclose(theirs.to_frame(), ours.to_frame())
    assert theirs.result.to_frame().equals(ours.tree.cut(ours.k).to_frame())


def test_distances_keep_the_criteria_that_need_no_centres():
    selection = choose_k(pdist(THREE_GROUPS), range(2, 6), method="average", metric="precomputed")
    assert selection.best == {"silhouette": 3}


def test_a_k_that_fails_loses_no_other():
    with pytest.warns(ClusteringWarning, match="k=4.*3 distinct rows") as caught:
        selection = choose_k(np.repeat(np.eye(3), 20, 0), range(2, 6), rng=0)
    assert (selection.k, list(selection.failures), len(caught)) == (3, [4, 5], 1)
    assert caught[0].filename == __file__


def test_unconverged_fits_give_one_warning_and_mute_no_later_one():
    X = blobs(500, 4, 6)
    with pytest.warns(ClusteringWarning) as caught:
        choose_k(X, range(4, 9), refine=False, max_iter=1, rng=0, n_threads=2)
        cyclust.kmeans(X, 8, refine=False, max_iter=1, rng=0)
    assert [str(w.message)[:13] for w in caught] == ["not converged", "k-means had n"]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"ks": []}, ValueError, "ks is empty"),
        ({"ks": [2, 601]}, ValueError, "only 600 rows"),
        ({"ks": [2.5]}, TypeError, "each k in ks must be a whole number"),
        ({"method": "pam"}, ValueError, "method must be one of 'kmeans'.*'diana'"),
        ({"criteria": ["dun"]}, ValueError, "criteria must be one of.*'dunn'"),
        ({"criteria": []}, ValueError, "criteria is empty"),
        ({"metric": "manhattan"}, ValueError, "metric must be one of"),
        ({"method": "single", "metric": "manhattan", "criteria": "elbow"}, ValueError, "metrics"),
        ({"method": "ward", "sample_weight": np.ones(600)}, ValueError, "takes no sample_weight"),
        ({"criteria": "dunn", "sample_weight": np.ones(600)}, ValueError, "takes no sample_weight"),
        ({"method": lambda X, k: [0, 1]}, ValueError, "one label for each of the 600 rows"),
        ({"criteria": "bic"}, ValueError, "needs the method 'gaussian_mixture'"),
        ({"method": "gaussian_mixture", "covariance": ["VVX"]}, ValueError, "must be one of"),
        ({"n_int": 3}, TypeError, "n_int"),
        ({"n_init": 0}, ValueError, "n_init must be at least 1"),
    ],
)
def test_bad_arguments_are_explained(options, error, message):
    with pytest.raises(error, match=message):
        choose_k(THREE_GROUPS, **{"ks": [2, 3], **options})
