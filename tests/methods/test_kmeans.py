"""The default fit: its starts, its refinement and its result."""

import dataclasses
import pickle

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.cluster import KMeans

from cyclust import ClusteringWarning, kmeans

from oracles.distances import squares, working_rows
from oracles.kmeans import least_inertia
from support import THREE_GROUPS, R, blobs, same_partition, table

INITS = ["k-means++", "random", "farthest"]


@given(
    n=st.integers(2, 150),
    d=st.integers(1, 6),
    k=st.integers(1, 12),
    init=st.sampled_from(INITS),
    refine=st.booleans(),
    tied=st.booleans(),
    seed=st.integers(0, 999),
)
def test_result_is_a_numbered_fixed_point(n, d, k, init, refine, tied, seed):
    X = R(seed).integers(0, 4, (n, d)).astype(float) if tied else blobs(n, d, 3, seed)
    assume(len(np.unique(X, axis=0)) >= k)
    result = kmeans(X, k, init=init, refine=refine, tol=0, rng=seed)
    np.testing.assert_array_equal(result.predict(X), result.labels)
    means = [X[result.labels == c].mean(0) for c in range(k)]
    np.testing.assert_allclose(result.centers, means, atol=1e-12)
    assert result.inertia == pytest.approx(squares(X, result.centers).min(1).sum())
    ranks = list(zip(-result.sizes, np.unique(result.labels, return_index=True)[1], strict=True))
    assert ranks == sorted(ranks)


@pytest.mark.parametrize("seed", range(8))
def test_default_finds_the_optimum_of_small_problems(seed):
    X = R(seed).normal(size=(9, 2 + 3 * seed))
    assert kmeans(X, 3, rng=seed).inertia == pytest.approx(least_inertia(X, 3))


@pytest.mark.parametrize("seed", range(4))
def test_wide_rows_reach_the_optimum_of_their_narrow_form(seed):
    """Such rows are searched in their span. These have duplicates, and lie far from the origin."""
    narrow = R(seed).normal(size=(7, 4))[[0, 1, 2, 3, 4, 5, 6, 0, 3]]
    basis = np.linalg.qr(R(seed).normal(size=(300, 4)))[0]
    result = kmeans(narrow @ basis.T + 1000, 3, rng=seed)
    assert result.inertia == pytest.approx(least_inertia(narrow, 3))


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "correlation", "spearman"])
@pytest.mark.parametrize("outlier", [1, 1e9])
def test_wide_rows_find_their_groups(metric, outlier):
    truth = np.r_[4, np.arange(70) % 4]
    X = R(0).normal(size=(5, 400))[truth] + 0.3 * R(1).normal(size=(71, 400))
    X[0] *= outlier
    weights = 1.0 + np.arange(71) % 3
    result = kmeans(X, 5, metric=metric, sample_weight=weights, rng=0)
    assert same_partition(result, truth)
    np.testing.assert_array_equal(result.predict(X), result.labels)
    nearest = squares(working_rows(X, metric), result.centers).min(1)
    assert result.inertia == pytest.approx(nearest @ weights)


def test_wide_rows_count_their_duplicates():
    with pytest.raises(ValueError, match="3 distinct"):
        kmeans(R(0).normal(size=(3, 200))[np.arange(12) % 3], 4, rng=0)


@pytest.mark.parametrize("seed", range(5))
def test_default_finds_every_cluster_of_a_grid(seed):
    means = np.indices((7, 7)).reshape(2, -1).T * 8.0
    truth = np.repeat(np.arange(49), 60)
    X = means[truth] + R(0).normal(size=(len(truth), 2)) * 0.8
    assert same_partition(kmeans(X, 49, rng=seed), truth)


def test_default_beats_ten_restarts_on_golub():
    X = table("golub").to_numpy()
    mean = np.mean([kmeans(X, 30, rng=seed).inertia for seed in range(10)])
    assert mean <= min(30_894, KMeans(30, n_init=10, random_state=0).fit(X).inertia_)


def test_restarts_keep_the_best():
    X = blobs(500, 3, 12)
    inertias = [kmeans(X, 12, refine=False, n_init=n, rng=1).inertia for n in (1, 3, 20)]
    assert inertias[0] >= inertias[1] >= inertias[2] < inertias[0]


@pytest.mark.filterwarnings("ignore:k-means had not converged")
class TestStarts:
    @staticmethod
    def start(X, k, init, seed, **options):
        return kmeans(X, k, init=init, max_iter=0, rng=seed, **options).centers

    @pytest.mark.parametrize("init", INITS)
    def test_are_distinct_rows_of_positive_weight(self, init):
        X, weights = blobs(3000, 5, 4), np.arange(3000) % 3
        gaps = squares(X, self.start(X, 40, init, 0, sample_weight=weights))
        assert not gaps.min(0).any()
        assert len(set(gaps.argmin(0))) == 40
        assert weights[gaps.argmin(0)].all()

    def test_random_rows_follow_the_weights(self):
        drawn = [self.start([[0], [1]], 1, "random", s, sample_weight=[1, 3]) for s in range(1000)]
        assert np.mean(drawn) == pytest.approx(0.75, abs=0.04)

    def test_farthest_first_leaves_no_row_farther_than_the_closest_pair(self):
        X = blobs(2000, 3, 5)
        centers = self.start(X, 25, "farthest", 0)
        assert squares(X, centers).min(1).max() <= np.sort(squares(centers, centers))[:, 1].min()

    def test_plus_plus_is_as_good_as_scikit_learns(self):
        from sklearn.cluster import kmeans_plusplus

        X = blobs(3000, 4, 30)
        ours = [self.start(X, 30, "k-means++", seed) for seed in range(20)]
        theirs = [kmeans_plusplus(X, 30, random_state=seed)[0] for seed in range(20)]
        cost = [np.mean([squares(X, c).min(1).sum() for c in starts]) for starts in (ours, theirs)]
        assert cost[0] == pytest.approx(cost[1], rel=0.03)


def test_a_given_start_keeps_its_order():
    result = kmeans(THREE_GROUPS[100:], 3, init=[[0, 0], [2, 2], [1, 1]], rng=0)
    np.testing.assert_allclose(result.centers[:, 0], [0, 2, 1], atol=0.05)


def test_weights_count_as_copies():
    X, weights = blobs(300, 4, 5), R(0).integers(0, 4, 300)
    weighted = kmeans(X, 5, init=X[:5], refine=False, sample_weight=weights)
    copied = kmeans(np.repeat(X, weights, 0), 5, init=X[:5], refine=False)
    np.testing.assert_allclose(weighted.centers, copied.centers)
    assert weighted.inertia == pytest.approx(copied.inertia)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "correlation", "spearman"])
@pytest.mark.parametrize("k", [2, 5, 12, 40])
def test_spellman_with_its_missing_cells(metric, k):
    X = table("spellman")
    result = kmeans(X, k, metric=metric, rng=k)
    gaps = squares(working_rows(X, metric), result.centers)
    np.testing.assert_array_equal(result.labels, gaps.argmin(1))
    assert result.inertia == pytest.approx(gaps.min(1).sum())
    assert result.to_frame().index.equals(X.index.rename(None))


@pytest.mark.parametrize("refine", [True, False])
@pytest.mark.parametrize("init", INITS)
def test_too_few_distinct_rows(init, refine):
    X = np.repeat(np.eye(3) * 0.1, 20, 0)
    with pytest.raises(ValueError, match="only 3 distinct rows"):
        kmeans(X, 5, init=init, refine=refine)
    assert kmeans(X, 3, init=init, refine=refine).sizes.tolist() == [20, 20, 20]
    assert kmeans(X, 2, init=init, refine=refine).sizes.tolist() == [40, 20]


@pytest.mark.parametrize("change", [lambda X: X * 1e160, lambda X: X * 1e-170, lambda X: X + 1e6])
def test_units_do_not_matter(change):
    X = blobs(700, 6, 8)
    np.testing.assert_array_equal(kmeans(change(X), 11, rng=0).labels, kmeans(X, 11, rng=0).labels)


def test_predicts_rows_on_another_scale():
    result = kmeans([[0.0], [0], [1], [-3]], 3, rng=0)
    assert result.predict([[1e-200], [-1e-200]]).tolist() == [0, 0]
    assert result.predict([[1e12], [-1e12]]).tolist() == [1, 2]


def test_stopping_early_is_reported():
    with pytest.warns(ClusteringWarning, match="max_iter=2") as caught:
        result = kmeans(blobs(2000, 2, 3), 20, refine=False, max_iter=2, rng=0)
    assert (result.converged, result.n_iter) == (False, 2)
    assert caught[0].filename == __file__


def test_result_is_frozen_pickles_and_holds_its_seed():
    X = blobs(400, 3, 9)
    result = pickle.loads(pickle.dumps(kmeans(X, 14, refine=False, rng=R(5))))
    np.testing.assert_array_equal(
        kmeans(X, 14, refine=False, rng=result.seed).centers, result.centers
    )
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.k = 3


@pytest.mark.parametrize("heavy", [1e18, 1e99])
def test_a_very_heavy_row_leaves_the_sums_of_the_others_intact(heavy):
    for seed in range(60):
        X, weights = R(seed).choice([0, 1, -1, 0.1, 7], (9 + seed % 2 * 31, 20)), np.ones(40)
        weights[[2, 5, 7][: 1 + seed % 3]] = heavy
        result = kmeans(X, 5, sample_weight=weights[: len(X)], rng=seed)
        for c, center in enumerate(result.centers):
            own = np.flatnonzero(result.labels == c)
            np.testing.assert_allclose(center, np.average(X[own], 0, weights[own]), atol=1e-12)
