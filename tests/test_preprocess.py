import math
import statistics
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from sklearn.impute import KNNImputer, SimpleImputer

from cyclust.preprocess import (
    center,
    filter_rows,
    impute,
    log,
    log_cpm,
    rows_to_keep,
    standardize,
)

from oracles.distances import distances
from support import R, blobs

nan = np.nan
X = np.array([[1, 2, 6, 3], [4, nan, 8, 0], [0, 10, 25, 7]])
FRAME = pd.DataFrame(X, pd.Index(["x", "y", "x"], name="gene"), list("abcd"))
STEPS = [filter_rows, log, log_cpm, center, partial(center, method="median"), standardize, impute]
STEPS += [partial(impute, method="knn")]

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
tables = arrays(
    np.float64,
    array_shapes(min_dims=2, max_dims=2, max_side=6),
    elements=st.one_of(st.just(nan), st.integers(-50, 50).map(lambda n: n / 10)),
)


def observed(row):
    return [x for x in row.tolist() if not math.isnan(x)]


@pytest.mark.parametrize("step", STEPS)
class TestEveryStep:
    def test_a_frame_keeps_its_names(self, step):
        expected = pd.DataFrame(step(X), FRAME.index, FRAME.columns)
        pd.testing.assert_frame_equal(step(FRAME), expected)

    @pytest.mark.parametrize("data", [X.astype("f4"), X.astype(">f4"), FRAME.astype("Float32")])
    def test_float32_stays_float32(self, step, data):
        result = np.asarray(step(data))
        assert result.dtype == np.float32
        assert_allclose(result, step(X), rtol=1e-6)

    @pytest.mark.parametrize("data", [X, FRAME])
    def test_the_input_is_neither_changed_nor_shared(self, step, data):
        given = data.copy()
        assert not np.shares_memory(step(given), given)
        assert_array_equal(given, data)

    @pytest.mark.parametrize(
        "data",
        [
            FRAME.astype("Int64"),
            FRAME.astype("Int64").astype(object),
            np.ma.array(np.nan_to_num(X, nan=-7).astype(int), mask=np.isnan(X)),
            np.ma.array(np.nan_to_num(X, nan=np.inf), mask=np.isnan(X)),
            np.where(np.isnan(X), None, X).tolist(),
        ],
    )
    def test_all_marks_of_a_missing_cell_agree(self, step, data):
        assert_allclose(step(data), step(X), rtol=1e-14)

    @pytest.mark.parametrize(
        ("data", "error", "message"),
        [
            (FRAME.replace(8, np.inf), ValueError, "infinities in row 'y'"),
            (np.full((7, 2), np.inf), ValueError, "rows 0, 1, 2, 3, 4 and 2 more"),
            (FRAME.assign(note="1"), TypeError, "text .* in row 'x', column 'note'"),
            (X + 1j, ValueError, "complex.*real numbers"),
            (sparse.csr_array(X), TypeError, "sparse"),
            (X[0], ValueError, r"shape is \(4,\)"),
            (FRAME[:0], ValueError, r"shape is \(0, 4\)"),
            ([[1, 2], [3]], ValueError, "rows of X must all have the same length"),
        ],
    )
    def test_bad_input_is_named(self, step, data, error, message):
        with pytest.raises(error, match=message):
            step(data)


@quick
@given(
    tables, st.sampled_from([0, 0.25, 0.5, 1]), st.sampled_from([None, 0, 1.0001]), st.booleans()
)
def test_filters_agree_with_exact_arithmetic(table, max_missing, min_variance, drop_flat):
    expected = []
    for cells in map(observed, table):
        variance = statistics.variance(cells) if len(cells) > 1 else 0
        expected.append(
            bool(cells)
            and table.shape[1] - len(cells) <= max_missing * table.shape[1]
            and variance >= (min_variance or 0)
            and not (drop_flat and variance == 0)
        )
    options = {"max_missing": max_missing, "min_variance": min_variance, "drop_flat": drop_flat}
    assert rows_to_keep(table, **options).tolist() == expected


def test_top_ranks_the_remaining_rows_and_keeps_their_order():
    frame = pd.DataFrame([[0, 1, 2], [0, nan, 99], [1, 2, 3], [0, 5, 9]], list("pqrs"))
    assert list(filter_rows(frame, max_missing=0, top=2).index) == ["p", "s"]
    assert len(filter_rows(frame, top=10)) == 4


def test_the_least_variance_itself_passes():
    assert rows_to_keep([[0, 2], [0, 1.999]], min_variance=2).tolist() == [True, False]


@quick
@given(tables)
def test_centring_agrees_with_pandas(table):
    frame = pd.DataFrame(table)
    assert_allclose(center(table), frame.sub(frame.mean(axis=1), axis=0), atol=1e-13)
    medians = [statistics.median(observed(column) or [nan]) for column in table.T]
    assert_allclose(center(table, axis="columns", method="median"), table - medians, atol=1e-13)


@quick
@given(tables, st.sampled_from([1e-300, 1, 1e300]))
def test_standardized_rows_have_unit_variance_in_any_unit(table, unit):
    result = standardize(table * unit, flat="zero")
    assert_array_equal(np.isnan(result), np.isnan(table))
    for before, after in zip(map(observed, table), map(observed, result), strict=True):
        if len(set(before)) > 1:
            mean, spread = statistics.mean(before), statistics.stdev(before)
            assert_allclose(after, [(x - mean) / spread for x in before], atol=1e-12)
        else:
            assert not any(after)


@pytest.mark.parametrize("ddof", [0, 1])
def test_standardized_columns_agree_with_scipy(ddof):
    expected = stats.zscore(X, axis=0, ddof=ddof, nan_policy="omit")
    assert_allclose(standardize(X + 1e12, axis="columns", ddof=ddof), expected, atol=1e-14)


@quick
@given(tables)
def test_imputing_agrees_with_scikit_learn(table):
    table = np.column_stack([table, np.ones(len(table))])
    result = impute(table)
    assert_allclose(result, SimpleImputer().fit_transform(table.T).T, atol=1e-14)
    assert_array_equal(result[~np.isnan(table)], table[~np.isnan(table)])


@pytest.mark.kernels
@pytest.mark.parametrize(("missing", "n_neighbors"), [(0.01, 10), (0.3, 3), (0.8, 5), (0.2, 999)])
def test_imputing_from_neighbors_agrees_with_scikit_learn(missing, n_neighbors):
    table = blobs(400, 11, 4, missing=missing)
    table[R(1).random(400) < 0.9, 3] = nan  # most neighbours lack this column
    expected = KNNImputer(n_neighbors=n_neighbors).fit_transform(table)
    result = impute(table, method="knn", n_neighbors=n_neighbors, n_threads=1)
    assert_allclose(result, expected, atol=1e-12)
    assert_array_equal(result, impute(table, method="knn", n_neighbors=n_neighbors, n_threads=3))


@quick
@given(tables, st.integers(1, 3), st.sampled_from([2.0**-900, 1, 2.0**900]))
def test_imputing_from_neighbors_takes_the_earlier_of_two_as_near(table, n_neighbors, unit):
    table = np.round(table[~np.isnan(table).all(1)] / 3)
    assume(len(table))
    D, expected = distances(table).round(9), impute(table)
    for i, j in np.argwhere(np.isnan(table)):
        donors = [r for r in D[i].argsort(kind="stable") if not np.isnan(D[i, r] + table[r, j])]
        if donors:
            expected[i, j] = table[donors[:n_neighbors], j].mean()
    assert_allclose(impute(table * unit, method="knn", n_neighbors=n_neighbors) / unit, expected)


LAYOUTS = [np.ascontiguousarray, np.asfortranarray, lambda X: np.repeat(X, 2, 1)[::-1, ::2]]


@pytest.mark.kernels
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("dtype", "tolerance"), [("f4", 1e-7), ("f8", 1e-11)])
@pytest.mark.parametrize("shape", [(1, 9), (21, 2), (700, 531), (3, 140_001)])
def test_every_shape_and_layout_agrees_with_numpy(shape, dtype, tolerance, layout):
    table = R(0).lognormal(2, 1, shape).round(1)
    table[1:, 1:][R(1).random(table[1:, 1:].shape) < 0.05] = nan
    table = layout(table.astype(dtype))
    exact = np.ma.masked_invalid(table).astype(float)
    mean, spread = exact.mean(1, keepdims=True), exact.std(1, keepdims=True)
    sizes = exact.sum(0)
    prior = 2 * sizes / sizes.mean()
    for step, expected in [
        (center, exact - mean),
        (partial(center, method="median"), exact - np.ma.median(exact, 1, keepdims=True)),
        (lambda X, **o: center(X.T, axis="columns", **o).T, exact - mean),
        (partial(standardize, ddof=0, flat="zero"), (exact - mean) / np.ma.maximum(spread, 1e-9)),
        (impute, np.ma.where(exact.mask, mean, exact)),
        (log, np.ma.log2(exact + 1)),
        (log_cpm, np.ma.log2(1e6 * (exact + prior) / (sizes + 2 * prior))),
    ]:
        found = step(table, n_threads=1)
        assert np.allclose(found, expected.filled(nan), tolerance, 1e-11, equal_nan=True)
        assert found.tobytes() == step(table, n_threads=3).tobytes()


def test_a_far_first_cell_costs_no_digits():
    row = np.r_[1e9, R(0).normal(size=100_000)]
    expected = (row - statistics.fmean(row)) / statistics.stdev(row)
    assert_allclose(standardize([row])[0], expected, rtol=1e-11)


def test_the_same_counts_in_another_order_tie():
    counts = np.r_[R(0).poisson(2, 98), 500]
    table = [np.roll(counts, shift) for shift in range(99)]
    for top in 1, 2, 50:
        assert_array_equal(rows_to_keep(table, top=top), np.arange(99) < top)


@pytest.mark.kernels
def test_logarithms_and_medians_over_the_whole_range():
    row = np.r_[5e-324, 10.0 ** np.arange(-320, 309), 1.79e308, 1 + 1e-12]
    assert_allclose(log([row], pseudocount=0)[0], np.log2(row), rtol=1e-15)
    assert_allclose(center([[1.2e308, 1.6e308]], method="median"), [[-2e307, 2e307]])


def test_top_must_be_whole():
    with pytest.raises(TypeError, match="top must be a whole number"):
        filter_rows(X, top=0.5)


def test_logarithms():
    assert_array_equal(log(np.array([[255, 0]], dtype=np.uint8)), [[8, 0]])
    assert_array_equal(log([2.0 ** np.arange(1, 50) - 1]), [np.arange(1, 50)])
    assert_allclose(log([[0.01, 1000]], base=10, pseudocount=0), [[-2, 3]])


def test_log_cpm_of_a_worked_example():
    # Libraries of 10 and 30 have the priors 1 and 3, and so the sizes 12 and 36.
    expected = np.log2(1e6 * np.array([[1 / 12, 3 / 36], [3 / 12, 24 / 36], [9 / 12, 12 / 36]]))
    assert_allclose(log_cpm([[0, 0], [2, 21], [8, 9]]), expected)


def test_library_sizes_are_matched_by_name():
    part = log_cpm(FRAME[:2], library_sizes=FRAME.sum()[::-1])
    pd.testing.assert_frame_equal(part, log_cpm(FRAME)[:2])


@pytest.mark.parametrize(
    ("step", "data", "options", "message"),
    [
        (standardize, pd.DataFrame([[0.1] * 3], ["g"]), {}, "no variation in row 'g'.*drop_flat"),
        (standardize, FRAME.assign(b=1), {"axis": "columns"}, "no variation in column 'b'"),
        (impute, [[1, 2], [nan, nan]], {}, "no observed value in row 1"),
        (log, FRAME, {"pseudocount": 0}, "not positive.* rows 'y', 'x'"),
        (log_cpm, FRAME.replace(8, -1), {}, "negative values in row 'y'"),
        (log_cpm, FRAME.assign(b=0), {}, "no counts in column 'b'"),
        (log_cpm, FRAME.assign(b=1e308), {}, "library size outside .* column 'b'"),
        (log_cpm, X, {"library_sizes": [1, 2]}, "library_sizes"),
        (log_cpm, X, {"prior_count": 0}, "prior_count must be above 0"),
        (log, X, {"base": 1}, "base must be above 1"),
        (filter_rows, X, {"min_variance": 1e9}, "no row of X passes"),
        (filter_rows, X, {"max_missing": 25}, "max_missing must be a finite number from 0 to 1"),
        (filter_rows, X, {"top": 0}, "top must be at least 1"),
        (center, X, {"axis": 0}, "axis must be one of 'rows', 'columns'"),
        (impute, X, {"method": "zero"}, "method must be one of 'mean', 'knn'"),
        (impute, X, {"method": "knn", "n_neighbors": 0}, "n_neighbors must be at least 1"),
    ],
)
def test_a_refusal_names_its_cause(step, data, options, message):
    with pytest.raises(ValueError, match=message):
        step(data, **options)


def test_arrays_need_no_pandas():
    code = (
        "import sys; sys.modules['pandas'] = None\n"
        "from cyclust.preprocess import impute; print(impute([[1, None]]))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[[1. 1.]]"
