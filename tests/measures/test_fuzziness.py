import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import entropy

from cyclust import fuzzy_cmeans, kmeans
from cyclust.metrics import partition_coefficient, partition_entropy, xie_beni

from oracles.distances import squares, working_rows
from support import THREE_GROUPS, R, blobs


@pytest.mark.kernels
@pytest.mark.parametrize(("k", "order"), [(1, "C"), (7, "C"), (41, "F")])
def test_coefficient_and_entropy_follow_their_formulas(k, order):
    U = np.r_[R(0).dirichlet(np.ones(k), 9000), np.eye(k)].copy(order)
    assert partition_coefficient(U) == pytest.approx((U**2).sum(1).mean(), 1e-12)
    assert partition_entropy(U) == pytest.approx(entropy(U, axis=1).mean(), 1e-12)


@pytest.mark.parametrize("metric", ["euclidean", "correlation"])
def test_xie_beni_follows_its_formula(metric):
    X = blobs(4000, 9, 4, missing=0.05)
    fit = fuzzy_cmeans(X, 4, m=1.3, metric=metric, rng=0)
    D, gap = squares(working_rows(X, metric), fit.centers), pdist(fit.centers).min() ** 2
    assert xie_beni(X, fit) == pytest.approx(fit.objective / 4000 / gap, 1e-10)
    found = xie_beni(X, fit.memberships, centers=fit.centers, metric=metric)
    assert found == pytest.approx((fit.memberships**2 * D).sum() / 4000 / gap, 1e-10)


@pytest.mark.kernels
@pytest.mark.parametrize(("n", "d", "k"), [(3, 1, 2), (2003, 16, 5), (61, 601, 19)])
def test_xie_beni_of_any_memberships(n, d, k):
    X, centers = blobs(n + k, d, 2)[:n], blobs(n + k, d, 2)[n:]
    U = np.r_[R(0).dirichlet(np.ones(k), n - 2), np.eye(k)[:2]]
    for m in 1, 2, 3.7:
        expected = (U**m * squares(X, centers)).sum() / n / pdist(centers).min() ** 2
        assert xie_beni(X, U, centers=centers, m=m) == pytest.approx(expected, 1e-12)


@pytest.mark.kernels
@pytest.mark.parametrize("row", [0, 13, 5002])
@pytest.mark.parametrize("change", [[0.1, 0], [1, -1], [np.nan, 0]])
def test_one_improper_row_is_found(row, change):
    U = np.full((5003, 11), 1 / 11)
    U[row, -2:] += change
    with pytest.raises(ValueError, match="sum to 1"):
        partition_coefficient(U)


def test_xie_beni_is_free_of_units_and_infinite_for_centres_that_meet():
    fit = fuzzy_cmeans(THREE_GROUPS, 3, rng=0)
    for unit in 1e-170, 1e160:
        found = xie_beni(THREE_GROUPS * unit, fit, centers=fit.centers * unit)
        assert found == pytest.approx(xie_beni(THREE_GROUPS, fit), 1e-12)
    assert xie_beni(THREE_GROUPS, fit, centers=np.ones((3, 2))) == np.inf


@pytest.mark.parametrize("U", [[[0.5, 0.2]], [[1.5, -0.5]], [[np.nan, 1]], [[np.inf, 0]], [0, 1]])
def test_improper_memberships_are_refused(U):
    with pytest.raises(ValueError, match="memberships must be rows by clusters"):
        partition_entropy(U)


def test_missing_arguments_are_named():
    with pytest.raises(TypeError, match="has no memberships"):
        partition_coefficient(kmeans(THREE_GROUPS, 3, rng=0))
    with pytest.raises(TypeError, match="needs centers"):
        xie_beni([[0], [1]], np.eye(2))
    with pytest.raises(ValueError, match="2 rows, but X has 3"):
        xie_beni([[0], [1], [2]], np.eye(2), centers=[[0], [1]])
