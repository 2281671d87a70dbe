from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from pytest import approx
from scipy.optimize import linear_sum_assignment
from sklearn import metrics as peer

from cyclust import metrics

from oracles import validation
from support import R


@pytest.mark.filterwarnings("ignore:The number of unique classes")
@given(st.integers(1, 300), st.integers(1, 40), st.integers(1, 40), st.integers(0, 999))
def test_agreement_equals_the_peers(n, classes, clusters, seed):
    rng = R(seed)
    truth = rng.integers(classes, size=n)
    labels = np.where(rng.random(n) < seed / 999, truth % clusters, rng.integers(clusters, size=n))
    counts = peer.cluster.contingency_matrix(truth, labels)
    assert_array_equal(metrics.contingency(truth, labels), counts)
    assert metrics.adjusted_rand(truth, labels) == approx(peer.adjusted_rand_score(truth, labels))
    assert metrics.normalized_mutual_information(truth, labels) == approx(
        peer.normalized_mutual_info_score(truth, labels)
    )
    assert (
        metrics.matched_accuracy(truth, labels) == counts[linear_sum_assignment(-counts)].sum() / n
    )


def test_many_clusters_need_no_table():
    labels = np.arange(400_000)
    assert metrics.adjusted_rand(labels // 2, labels[::-1] // 2) == 1
    assert metrics.adjusted_rand(labels // 2, labels) == 0
    with pytest.raises(MemoryError, match="GiB"):
        metrics.contingency(labels, labels)


def test_named_rows_are_matched_and_labels_sorted():
    truth = pd.Series(list("bbaac"), list("vwxyz"), object)
    labels = pd.Series([5, 5, 2, 2, 2], truth.index)
    expected = pd.crosstab(truth.rename("class"), labels.rename("cluster"))
    pd.testing.assert_frame_equal(metrics.contingency(truth, labels[::-1]).to_frame(), expected)


def test_redundancy_is_set_against_every_rearrangement():
    labels, groups = [0, 0, 0, 1, 1, 2, 0], [[0, 1, 3], [2, 6]]
    raw = validation.redundancy(labels, groups)
    chance = np.mean([validation.redundancy(each, groups) for each in permutations(labels)])
    assert metrics.redundancy(labels, groups, adjusted=False) == approx(raw)
    named = pd.Series(labels, list("abcdefg"))
    for same in (
        groups,
        {"x": list("abd"), "y": {"c", "g"}, "alone": ["e"]},
        ["x", "x", "y", "x", None, np.nan, "y"],
        pd.Series([1, 1, 2, 1, np.nan, np.nan, 2], named.index)[::-1],
    ):
        assert metrics.redundancy(named, same) == approx(chance - raw)


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ([[0, 1], [1, 2]], "row 1 in two groups"),
        ([[0, 3]], "3, which is no row's name or position"),
        (["a", "a"], "each of the 3 rows"),
        (["a", "b", None], "no group of two rows"),
    ],
)
def test_bad_groups_are_explained(groups, message):
    with pytest.raises(ValueError, match=message):
        metrics.redundancy([0, 0, 1], groups)
