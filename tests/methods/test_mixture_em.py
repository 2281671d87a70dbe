"""The steps of EM, against scikit-learn, mclust and the naive formulas."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.mixture import GaussianMixture

from cyclust import gaussian_mixture
from cyclust._bindings import mixture as core
from cyclust._input.options import running
from cyclust._input.table import as_table
from cyclust._methods.mixture import ALIASES, MODELS

from oracles import mixture as naive
from support import R, blobs, reference, table

pytestmark = [pytest.mark.kernels, pytest.mark.filterwarnings("ignore:.*converge")]


def parameters(result):
    return result.weights, result.centers, result.covariances


def after(steps, X, k, covariance, **options):
    labels = np.nan_to_num(X[:, 0]).argsort().argsort() * k // len(X)
    return gaussian_mixture(
        X, k, covariance=covariance, init=labels, max_iter=steps, tol=0, **options
    )


@pytest.mark.parametrize("covariance", ALIASES)
@pytest.mark.parametrize(("d", "k"), [(1, 2), (2, 3), (3, 5), (4, 2), (5, 3), (13, 9), (37, 2)])
def test_each_step_equals_scikit_learns(covariance, d, k):
    X = blobs(901, d, k)
    weights, means, spread = parameters(after(0, X, k, covariance, regularization=0))
    own = {"tied": lambda a: a[0], "spherical": lambda a: a[:, 0]}.get(covariance, lambda a: a)
    peer = GaussianMixture(
        k,
        covariance_type=covariance,
        reg_covar=0,
        max_iter=1,
        warm_start=True,
        weights_init=weights,
        means_init=means,
        precisions_init=own(np.linalg.inv(spread) if spread.ndim == 3 else 1 / spread),
    )
    for steps in range(1, 5):
        result = after(steps, X, k, covariance, regularization=0)
        peer.fit(X)
        assert result.n_iter == steps
        assert np.allclose(result.weights, peer.weights_, 1e-9, 0)
        assert np.allclose(result.centers, peer.means_, 0, 1e-9)
        assert np.allclose(own(result.covariances), peer.covariances_, 0, 1e-9)
    assert np.allclose(result.memberships, peer.predict_proba(X), 0, 1e-8)
    assert np.allclose(result.log_density(X), peer.score_samples(X), 0, 1e-8)
    assert (result.bic, result.aic) == pytest.approx((peer.bic(X), peer.aic(X)), 1e-11)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("name", ["iris", "faithful", "mouse"])
def test_the_limit_is_mclusts(name, model):
    case = reference("mclust_me")["cases"][name]
    theirs, labels = case["models"][model], case["init_labels"]
    result = gaussian_mixture(
        table(name), max(labels), covariance=model, init=labels, regularization=0, tol=1e-13,
        max_iter=10**5,
    )  # fmt: skip
    assert result.n_parameters == theirs["df"]
    if model == "VVE":
        maximum = {"iris": -214.05321, "faithful": -1132.11264}.get(name, theirs["loglik"])
        assert result.log_likelihood >= maximum - 1e-5
        return
    assert result.bic == pytest.approx(-theirs["bic"], abs=1e-5)
    assert np.allclose(result.weights, theirs["weights"], 0, 1e-4)
    assert np.allclose(result.centers, theirs["means"], 1e-4, 1e-4)
    assert np.allclose(naive.as_matrices(result.covariances), theirs["covariances"], 1e-3, 1e-4)


@pytest.mark.parametrize("covariance", ["full", "diag"])
@pytest.mark.parametrize(
    ("d", "k", "missing"), [(4, 3, 0.5), (9, 10, 0.3), (7, 2, 0.01), (6, 3, 0)]
)
def test_weighted_steps_with_missing_cells_are_exact(covariance, d, k, missing):
    X, w = blobs(400, d, k, missing=missing), R(1).integers(0, 4, 400).astype(float)
    before, result = (after(t, X, k, covariance, regularization=0, sample_weight=w) for t in (2, 3))
    weights, means, covariances = naive.step(X, w, *parameters(before))
    if covariance == "diag":
        covariances = covariances.diagonal(0, 1, 2)
    assert np.allclose(result.weights, weights, 0, 1e-10)
    assert np.allclose(result.centers, means, 0, 1e-10)
    assert np.allclose(result.covariances, covariances, 0, 1e-10)
    scores = naive.scores(X, *parameters(result))
    assert np.allclose(result.memberships, naive.memberships(X, *parameters(result)), 0, 1e-9)
    assert result.log_likelihood == pytest.approx(w @ naive.log_density(X, *parameters(result)))
    assert result.icl == pytest.approx(
        result.n_parameters * np.log(w.sum()) - 2 * w @ scores.max(1)
    )


@given(
    st.sampled_from(MODELS), st.integers(1, 7), st.integers(1, 4), st.sampled_from([0, 0.15]),
    st.sampled_from([None, 3.0]), st.booleans(), st.integers(0, 99),
)  # fmt: skip
@pytest.mark.filterwarnings("ignore:.*collapsed")
def test_the_objective_never_falls(model, d, k, missing, regularization, collinear, seed):
    X = blobs(120, d, k, seed, missing)
    X = np.c_[X, X.sum(1)] if collinear else X
    path = [after(t, X, k, model, regularization=regularization).objective for t in range(10)]
    assert np.diff(path).min() > (-1e-4 if collinear and missing else -1e-9)


def test_the_prior_is_rows_with_the_variances_within_the_first_clusters():
    X, labels = blobs(90, 3, 2), np.arange(90) % 2
    result = gaussian_mixture(X, 2, covariance="full", init=labels, regularization=5, max_iter=0)
    own = np.array([np.cov(X[labels == c].T, ddof=0) for c in range(2)])
    assert np.allclose(result.covariances, (45 * own + 5 * np.diag(own.mean(0).diagonal())) / 50)


def over_two_chunks(X, start, steps):
    with running(None) as call:
        rows = as_table(X, None, call).rows
        chunks = rows.part(0, 333), rows.part(333, len(X) - 333)

        def accumulate(model, request):
            first, second = (core.chunk_pass(chunk, model, request, call) for chunk in chunks)
            core.merge(first, second)
            return first

        fit = core.em_over(accumulate, rows, vars(start), steps, 0, False, call)
        return fit, np.r_[*(core.evaluate(chunk, fit, True, call)[2] for chunk in chunks)]


@pytest.mark.parametrize("model", ["VVV", "VVI", "EEV"])
@pytest.mark.parametrize(("missing", "unit"), [(0, 1), (0.1, 1e-9), (0, 1e200)])
def test_two_chunks_give_the_fit_of_the_whole(model, missing, unit):
    X = blobs(800, 6, 3, missing=missing) * unit
    whole = after(5, X, 3, model)
    fit, memberships = over_two_chunks(X, after(0, X, 3, model), 5)
    assert np.allclose(fit["centers"] / unit, whole.centers / unit, 0, 1e-10)
    assert (fit["bic"], fit["icl"]) == pytest.approx((whole.bic, whole.icl), 1e-12)
    assert np.allclose(memberships, whole.memberships, 0, 1e-9)


@pytest.mark.parametrize("covariance", ["full", "diag"])
def test_chunks_use_a_column_that_was_constant_in_the_sample(covariance):
    X = blobs(800, 3, 1)
    X[:200, 1] = 0
    fit, _ = over_two_chunks(X, gaussian_mixture(X[:200], 1, covariance=covariance), 5)
    assert fit["bic"] == pytest.approx(gaussian_mixture(X, 1, covariance=covariance).bic)


@pytest.mark.parametrize("covariance", ["full", "tied", "diag", "spherical", "VEV"])
@pytest.mark.parametrize(("n", "d"), [(600, 6), (3000, 24)])
def test_the_shortcuts_end_where_plain_em_stays(covariance, n, d):
    X = R(0).normal(size=(n, d)) + 2 * np.eye(d)[np.arange(n) % 3]
    result = gaussian_mixture(X, 3, covariance=covariance, regularization=0, tol=1e-8, rng=0)
    memberships = result.memberships
    assert result.converged
    assert np.allclose(memberships.mean(0), result.weights, 0, 2e-4)
    assert np.allclose(memberships.T @ X / memberships.sum(0)[:, None], result.centers, 0, 1e-3)
