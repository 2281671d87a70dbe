"""gaussian_mixture as it is used: defaults, awkward data, the result and its errors."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.linalg import null_space
from sklearn.metrics import adjusted_rand_score

from cyclust import ClusteringWarning, datasets, gaussian_mixture
from cyclust._core.runtime.memory import fail_request
from cyclust._methods.mixture import MODELS

from oracles import mixture as naive
from support import THREE_GROUPS, THREE_LABELS, R, blobs, classes, reference, same_partition, table

unwarned = pytest.mark.filterwarnings("ignore::cyclust.ClusteringWarning")
BANDS = np.repeat([0, 1], 300)
STRETCHED = R(0).normal(size=(600, 2)) * [30, 1] + np.outer(BANDS, [0, 8])


def z_scored(X):
    return (X - X.mean(1, keepdims=True)) / X.std(1, keepdims=True)


def sweep(X, ks, models=MODELS):
    fits = [gaussian_mixture(X, k, covariance=model, rng=0) for model in models for k in ks]
    return min((fit for fit in fits if not fit.collapsed), key=lambda fit: fit.bic)


@unwarned
@pytest.mark.parametrize("name", ["iris", "faithful"])
def test_a_sweep_is_as_good_as_mclusts(name):
    theirs = reference("mclust_bic")["cases"][name]
    best = sweep(table(name), range(1, 10))
    assert (best.model, best.k) == (theirs["best"]["model"], theirs["best"]["G"])
    assert best.bic <= -theirs["best"]["bic"] + 1e-6
    for model in MODELS:
        one = gaussian_mixture(table(name), 1, covariance=model)
        assert one.bic == pytest.approx(-theirs["bic"][model][0], abs=1e-5)


@unwarned
def test_a_collapsed_fit_never_wins():
    assert sweep(np.round(R(0).normal(size=(500, 1)) * 2), range(1, 11), MODELS[:2]).k == 1


@pytest.mark.parametrize(
    ("X", "k", "covariance"),
    [
        (np.repeat(np.eye(3), 20, 0), 3, "auto"),
        (np.r_[THREE_GROUPS, np.full((50, 2), 9)], 4, "tied"),
        (blobs(30, 40, 2), 2, "full"),
        (blobs(30, 40, 2), 1, "tied"),
    ],
)
def test_a_collapse_is_reported(X, k, covariance):
    with pytest.warns(ClusteringWarning, match="collapsed"):
        result = gaussian_mixture(X, k, covariance=covariance, rng=0)
    assert result.collapsed and np.isfinite(result.bic)


@pytest.mark.parametrize("covariance", ["full", "diag"])
def test_a_column_that_is_constant_in_a_cluster_is_no_collapse(covariance):
    X = np.c_[THREE_GROUPS, R(1).random(600) * (THREE_LABELS > 0)]
    result = gaussian_mixture(X, 3, covariance=covariance, rng=0)
    assert same_partition(result, THREE_LABELS) and not result.collapsed


@pytest.mark.parametrize(
    ("load", "ks"),
    [
        (lambda: table("spellman"), [2, 5, 12]),
        (lambda: z_scored(table("golub").to_numpy()), [2, 10]),
        (lambda: table("golub").T, [2, 3, 8]),
        (lambda: datasets.pbmc().X, [10]),
        (lambda: datasets.pbmc(pca=True).X, [2, 10, 20]),
    ],
)
def test_defaults_do_not_collapse_on_expression_data(load, ks):
    X = load()
    for k in ks:
        result = gaussian_mixture(X, k, rng=0)
        assert result.converged and not result.collapsed and result.sizes.min() > 1
        assert np.array_equal(result.predict(X), result.labels)


@pytest.mark.parametrize(("name", "k"), [("iris", 3), ("golub", 2)])
def test_defaults_find_the_known_classes(name, k):
    X = table(name).T if name == "golub" else table(name)
    assert adjusted_rand_score(classes(name), gaussian_mixture(X, k, rng=0).labels) > 0.75


@pytest.mark.parametrize(("n", "chosen"), [(900, "full"), (90, "diag"), (18, "spherical")])
def test_auto_follows_the_number_of_rows(n, chosen):
    X = R(0).normal(size=(n, 20)) + 3 * (np.arange(n) % 2)[:, None]
    assert gaussian_mixture(X, 2, rng=0).covariance == chosen


@pytest.mark.parametrize("seed", range(10))
def test_stretched_clusters_are_found_at_any_angle(seed):
    turn = np.array([[np.cos(seed), np.sin(seed)], [-np.sin(seed), np.cos(seed)]])
    result = gaussian_mixture(STRETCHED @ turn, 2, rng=seed)
    assert same_partition(result, BANDS) and round(result.bic) == 8332


def test_starts_on_a_sample_find_stretched_clusters():
    bands = (R(1).random(20_000) < 0.4).astype(int)
    X = (R(0).normal(size=(20_000, 2)) * [30, 1] + np.outer(bands, [0, 12])) @ [[1, 1], [-1, 1]]
    assert same_partition(gaussian_mixture(X, 2, rng=0), bands)


@pytest.mark.parametrize("covariance", ["full", "diag", "VEV"])
@pytest.mark.parametrize(
    "X",
    [
        (THREE_GROUPS + 1e4).astype("f4"),
        THREE_GROUPS + 1.7e9,
        THREE_GROUPS * 1e160,
        THREE_GROUPS * 1e-170,
        np.c_[THREE_GROUPS, THREE_GROUPS.sum(1)] * 1e6,
    ],
)
def test_units_and_origin_do_not_matter(X, covariance):
    result = gaussian_mixture(X, 3, covariance=covariance, rng=0)
    assert np.array_equal(result.labels, THREE_LABELS) and result.rank == 2
    assert np.array_equal(result.predict(X), THREE_LABELS)
    assert result.log_density(X).sum() == pytest.approx(result.log_likelihood)


def test_a_change_of_unit_moves_the_likelihood_by_its_jacobian():
    X = blobs(300, 5, 2, missing=0.1)
    plain, small = (gaussian_mixture(X * unit, 2, rng=0) for unit in (1, 1e-5))
    shift = np.isfinite(X).sum() * np.log(1e5)
    assert small.log_likelihood == pytest.approx(plain.log_likelihood + shift)
    assert np.allclose(small.covariances * 1e10, plain.covariances)


def test_tight_clusters_far_apart_keep_their_spread():
    result = gaussian_mixture(np.r_[THREE_GROUPS - 1e4, THREE_GROUPS + 1e4].astype("f4"), 6, rng=0)
    assert same_partition(result, np.r_[THREE_LABELS, THREE_LABELS + 3])
    assert np.allclose(result.covariances, np.eye(2) / 100, 0, 0.003)


@unwarned
def test_a_far_row_does_not_flatten_the_others():
    assert gaussian_mixture(np.r_[blobs(200, 4, 1), np.full((1, 4), 1e10)], 1).rank == 4


@pytest.mark.parametrize("model", MODELS)
def test_an_empty_direction_adds_nothing(model):
    Z = z_scored(blobs(400, 6, 2))
    options = {"covariance": model, "init": Z[:, 0] > 0, "tol": 1e-10}
    result = gaussian_mixture(Z, 2, regularization=0, **options)
    assert result.rank == 5 and np.allclose(result.sample(9, rng=0).sum(1), 0, 0, 1e-9)
    for same in Z, Z.astype("f4"), np.c_[np.full(400, 0.1), Z]:
        assert gaussian_mixture(same, 2, **options).bic == pytest.approx(result.bic, abs=1e-3)
    basis = null_space(np.ones((1, 6)))
    matrices = naive.as_matrices(result.covariances)
    if model in MODELS[2:6]:
        matrices = np.linalg.inv(basis.T @ np.linalg.inv(matrices) @ basis)
    else:
        matrices = basis.T @ matrices @ basis
        inside = gaussian_mixture(Z @ basis, 2, regularization=0, **options)
        assert inside.bic == pytest.approx(result.bic, abs=1e-3)
    expected = naive.log_density(Z @ basis, result.weights, result.centers @ basis, matrices)
    assert np.allclose(result.log_density(Z), expected)


@pytest.mark.parametrize("copies", [2, 5])
@pytest.mark.parametrize("covariance", ["full", "diag"])
def test_repeated_columns_only_stretch_the_space(covariance, copies):
    X = blobs(300, 3, 2)
    options = {"covariance": covariance, "init": X[:, 0] > np.median(X[:, 0]), "tol": 1e-11}
    plain, repeated = (gaussian_mixture(np.tile(X, m), 2, **options) for m in (1, copies))
    assert repeated.bic == pytest.approx(plain.bic + 300 * 3 * np.log(copies), abs=1e-3)


@pytest.mark.parametrize("covariance", ["full", "diag"])
def test_missing_cells_in_a_flat_have_their_marginal_density(covariance):
    Z = z_scored(blobs(300, 5, 2))
    Z[R(1).random(Z.shape) < 0.08] = np.nan
    result = gaussian_mixture(Z, 2, covariance=covariance, rng=0)
    matrices = naive.as_matrices(result.covariances)
    if covariance == "diag":
        matrices = [S - np.outer(S.sum(0), S.sum(0)) / S.sum() for S in matrices]
    expected = naive.log_density(Z, result.weights, result.centers, np.array(matrices))
    assert result.rank == 4 and np.allclose(result.log_density(Z), expected, 0, 1e-4)


def test_a_relation_that_incomplete_rows_break_is_not_assumed():
    X = blobs(200, 3, 1)
    X[:100, 1] = X[:100, 0]
    X[100:, 2] = np.nan
    assert gaussian_mixture(X, 1).rank == 3


@pytest.mark.parametrize("model", ["VVV", "VEI", "EVE"])
def test_weights_count_as_copies(model):
    X, w = blobs(300, 5, 3), R(1).integers(0, 4, 300)
    copies = gaussian_mixture(X.repeat(w, 0), 3, covariance=model, init=X[:3])
    weighted = gaussian_mixture(X, 3, covariance=model, init=X[:3], sample_weight=w)
    assert np.allclose(weighted.covariances, copies.covariances)
    assert (weighted.bic, weighted.icl) == pytest.approx((copies.bic, copies.icl))


def test_weights_that_sum_to_one_still_count_their_rows():
    shares = gaussian_mixture(STRETCHED, 2, sample_weight=np.full(600, 1 / 600), rng=0)
    assert shares.bic == pytest.approx(gaussian_mixture(STRETCHED, 2, rng=0).bic)


@pytest.mark.kernels
@pytest.mark.parametrize(("n", "d", "missing"), [(300, 3, 0), (900, 9, 0.1), (9000, 12, 0)])
@pytest.mark.parametrize("model", ["VVV", "VVI", "VEV"])
def test_the_same_bits_on_any_threads_layout_and_float_type(model, n, d, missing):
    X = blobs(n, d, 4, missing=missing).astype("f4")
    first, *others = (
        gaussian_mixture(cells, 4, covariance=model, rng=1, n_threads=threads, tol=1e-4)
        for cells, threads in [(X, 1), (X.astype(float), 2), (np.asfortranarray(X), 3)]
    )
    for other in others:
        assert np.array_equal(other.memberships, first.memberships) and other.bic == first.bic


@pytest.mark.parametrize("init", ["auto", "k-means", "k-means++", "random"])
def test_the_result_is_consistent(init):
    X = pd.DataFrame(blobs(400, 3, 4), columns=list("abc")).rename(index="row{}".format)
    result = pickle.loads(pickle.dumps(gaussian_mixture(X, 4, init=init, rng=R(0))))
    assert (np.diff(result.sizes) <= 0).all() and result.to_frame().index[1] == "row1"
    assert np.array_equal(result.memberships.argmax(1), result.labels)
    assert np.array_equal(result.predict_memberships(X[list("cab")]), result.memberships)
    assert gaussian_mixture(X, 4, init=init, rng=result.seed).bic == result.bic
    assert np.allclose(result.predict_memberships([[1e300, 0, np.nan], [1e300, 0, 0]]).sum(1), 1)


@unwarned
def test_a_given_start_keeps_its_order():
    centers = [[2, 2], [0, 0], [1, 1]]
    assert np.array_equal(
        gaussian_mixture(THREE_GROUPS, 3, init=centers, max_iter=0).centers, centers
    )
    assert np.array_equal(
        gaussian_mixture(THREE_GROUPS, 3, init=2 - THREE_LABELS).labels, 2 - THREE_LABELS
    )
    idle = gaussian_mixture(THREE_GROUPS, 3, init=[[0, 0], [1.4, 1.4], [99, 99]])
    assert same_partition(idle, THREE_LABELS)


@pytest.mark.parametrize("covariance", ["full", "diag"])
def test_samples_follow_the_mixture(covariance):
    result = gaussian_mixture(table("iris"), 3, covariance=covariance, rng=0)
    rows, labels = result.sample(60_000, rng=0, return_labels=True)
    assert np.allclose(np.bincount(labels) / 60_000, result.weights, 0, 0.01)
    for c, matrix in enumerate(naive.as_matrices(result.covariances)):
        assert np.allclose(rows[labels == c].mean(0), result.centers[c], 0, 0.02)
        assert np.allclose(np.cov(rows[labels == c].T), matrix, 0, 0.02)


@unwarned
@given(
    arrays(
        float,
        st.tuples(st.integers(1, 12), st.integers(1, 6)),
        elements=st.sampled_from([0, 1, 2, 0.1, -1e9, 1e-9, np.nan]),
        fill=st.nothing(),
    ),
    st.integers(1, 3),
    st.sampled_from(["auto", *MODELS]),
    st.sampled_from([None, 0]),
)
def test_awkward_rows_give_a_finite_fit_or_a_reason(X, k, covariance, regularization):
    try:
        result = gaussian_mixture(X, k, covariance=covariance, regularization=regularization, rng=0)
    except ValueError as error:
        assert any(word in str(error) for word in ("only", "the same", "singular"))
    else:
        assert np.isfinite([result.bic, result.icl, *result.covariances.flat]).all()
        assert np.allclose(result.memberships.sum(1), 1)


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (np.repeat(np.eye(3), 20, 0), {"k": 5}, "only 3 distinct rows"),
        (np.ones((9, 2)), {"k": 1}, "every row of X is the same"),
        (blobs(8, 9, 2), {"covariance": "full", "regularization": 0}, "singular.*regularization"),
        (STRETCHED, {"covariance": "VIV"}, "covariance must be one of.*'VEV'"),
        (STRETCHED, {"init": "pca"}, "init must be one of"),
        (STRETCHED, {"init": THREE_LABELS}, "3 distinct labels"),
        (STRETCHED, {"init": [0, 1]}, "one label for each of the 600 rows"),
        (STRETCHED, {"regularization": -1}, "regularization must be"),
    ],
)
def test_bad_input_is_explained(X, options, message):
    with pytest.raises(ValueError, match=message):
        gaussian_mixture(X, **{"k": 2, **options})


def test_a_stop_before_convergence_is_reported():
    with pytest.warns(ClusteringWarning, match="max_iter=1 "):
        assert not gaussian_mixture(STRETCHED, 2, max_iter=1).converged


def test_the_progress_callback_can_stop_a_fit():
    def stop(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        gaussian_mixture(R(0).random((20_000, 9)), 9, tol=0, max_iter=10**6, progress=stop)


@unwarned
def test_every_failed_allocation_is_reported_and_leaks_nothing():
    X = z_scored(blobs(40, 4, 2))
    X[0, 0] = np.nan
    failed = []
    for number in range(1, 600):
        fail_request(number)
        try:
            gaussian_mixture(X, 2, covariance="EVE", n_init=2, max_iter=2, rng=0, n_threads=1)
        except MemoryError:
            failed.append(number)
        finally:
            assert fail_request(0) == 0
    assert failed == list(range(1, len(failed) + 1)) and 100 < len(failed) < number
