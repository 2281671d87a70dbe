"""Whatever form the rows come in, they mean the same; and bad ones are named."""

import anndata
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from scipy.spatial.distance import pdist, squareform

from cyclust import Clustering, agglomerative, datasets, kmeans, metrics
from cyclust._input.names import IndexNames

from support import FOUR_POINTS, R, blobs

WHOLE = np.round(blobs(120, 5, 3) * 8)
HOLED = np.where(R(0).random(WHOLE.shape) < 0.1, np.nan, WHOLE)
GENES = pd.DataFrame(WHOLE[:8], [f"g{i}" for i in range(8)], list("abcde"))
DAYS = np.array(["2020-01-01", "2020-01-02", "2020-01-09"], "M8[ms]")


def unaligned(X):
    cells = np.empty(X.nbytes + 1, "u1")[1:].view(X.dtype).reshape(X.shape)
    cells[:] = X
    return cells


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


def assert_same_fit(given, plain):
    result, expected = kmeans(given, 4, rng=0), kmeans(plain, 4, rng=0)
    np.testing.assert_array_equal(result.labels, expected.labels)
    np.testing.assert_array_equal(result.centers, expected.centers)


@pytest.mark.parametrize(
    "form",
    [
        *(lambda X, t=t: X.astype(t) for t in ["f2", "f4", ">f4", ">f8", "g", "i2", "i8", "O"]),
        np.asfortranarray,
        lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
        lambda X: np.repeat(X, 2, 1)[:, ::2],
        lambda X: X.tolist(),
        unaligned,
        read_only,
        pd.DataFrame,
        lambda X: pd.DataFrame(X).astype({0: "i4", 1: "f4"}),
        pl.DataFrame,
        anndata.AnnData,
    ],
)
def test_any_dtype_layout_or_container(form):
    assert_same_fit(form(WHOLE), WHOLE)


@pytest.mark.parametrize(
    "form",
    [
        lambda X: np.ma.masked_array(np.nan_to_num(X, nan=99).astype(int), np.isnan(X)),
        lambda X: list(np.ma.masked_array(np.nan_to_num(X, nan=99), np.isnan(X))),
        lambda X: pd.DataFrame(X).astype("Int64"),
        lambda X: pd.DataFrame(X).astype("Float32"),
        lambda X: pd.DataFrame(X).astype("Int64").astype(object),
        lambda X: np.where(np.isnan(X), None, X).tolist(),
        lambda X: pl.DataFrame(X, nan_to_null=True),
    ],
)
def test_any_mark_of_a_missing_cell(form):
    assert_same_fit(form(HOLED), HOLED)


def test_input_is_not_changed():
    X = HOLED.copy()
    kmeans(X, 3, metric="correlation")
    np.testing.assert_array_equal(X, HOLED)


def spoiled(row, value):
    X = GENES.astype(object if isinstance(value, str) else float)
    X.loc[row] = value
    return X


@pytest.mark.parametrize(
    ("X", "options", "error", "message"),
    [
        (spoiled("g3", np.inf), {}, ValueError, "infinite values in row 'g3'"),
        (spoiled(["g1", "g5"], np.nan), {}, ValueError, "only missing values in rows 'g1', 'g5'"),
        (spoiled("g2", "n/a"), {}, TypeError, "text \\('n/a'\\) in row 'g2', column 'a'"),
        (spoiled(["g0", "g4"], 0.1), {"metric": "correlation"}, ValueError, "in rows 'g0', 'g4'"),
        (spoiled("g7", 0), {"metric": "cosine"}, ValueError, "all zero in row 'g7'"),
        ([[1, "2"], [3, 4]], {}, TypeError, "text \\('2'\\) in row 0, column 1"),
        (spoiled("g6", 1e300), {}, ValueError, r"up to 1e\+300 in row 'g6'.*would vanish"),
        (pl.DataFrame({"day": DAYS, "x": [1, 2, 3]}), {}, TypeError, "no numbers in column 'day'"),
        (dd.from_pandas(GENES.astype({"b": str})), {}, TypeError, "no numbers in column 'b'"),
        (anndata.AnnData(scipy.sparse.csr_matrix(WHOLE)), {}, TypeError, r"pass X.to_df\(\)"),
        (anndata.AnnData(obs=GENES), {}, ValueError, "X.X is None"),
        ([[1, 2], [3]], {}, ValueError, "same length"),
        (WHOLE + 1j, {}, ValueError, "complex"),
        (WHOLE[:, 0], {}, ValueError, "reshape"),
        (WHOLE[:0], {}, ValueError, "empty"),
        (WHOLE[:1], {}, ValueError, "k is 2, but X has only 1 row"),
        ("table.tsv", {}, TypeError, "table of numbers"),
        (scipy.sparse.eye(5), {}, TypeError, "sparse.*toarray"),
        (WHOLE, {"metric": "manhattan"}, ValueError, "'euclidean', 'cosine', 'correlation'"),
        (WHOLE, {"init": "best"}, ValueError, "'k-means\\+\\+', 'random', 'farthest'"),
        (WHOLE, {"init": WHOLE[:3]}, ValueError, "init must have shape \\(2, 5\\)"),
        (WHOLE, {"init": WHOLE[:2] * np.nan}, ValueError, "init has missing"),
        (WHOLE, {"n_init": 2.5}, TypeError, "n_init must be a whole number"),
        (WHOLE, {"refine": "no"}, TypeError, "refine must be True or False"),
        (WHOLE, {"n_threads": 0}, ValueError, "n_threads must be at least 1"),
        (WHOLE, {"tol": np.nan}, ValueError, "tol must be a finite number"),
        (WHOLE, {"rng": -1}, ValueError, "rng must be"),
        (GENES, {"sample_weight": [1] * 7 + [-1]}, ValueError, "sample_weight.*row 'g7'"),
        (GENES, {"sample_weight": [0] * 8}, ValueError, "all zero"),
        (GENES, {"sample_weight": [1]}, ValueError, "shape \\(8,\\)"),
    ],
)
def test_bad_input_is_named(X, options, error, message):
    with pytest.raises(error, match=message):
        kmeans(X, 2, **options)


@pytest.mark.parametrize("giant", [1e120, 1e149, 1e151, 1e200, np.finfo(float).max])
def test_a_giant_cell_is_refused_before_it_hides_the_other_distances(giant):
    X, fit = np.r_[FOUR_POINTS, [[-giant]]], kmeans(FOUR_POINTS, 4, init=FOUR_POINTS)
    for call, expected in [
        (lambda: agglomerative(X, linkage="single").linkage[:3, 2], [1, 2, 4]),
        (lambda: fit.predict(X)[:4], [0, 1, 2, 3]),
    ]:
        if giant < 1e150:
            np.testing.assert_allclose(call(), expected, 1e-15)
        else:
            with pytest.raises(ValueError, match="in row 4, beside which"):
                call()
    heights = agglomerative(X / 8, linkage="single", metric="manhattan").linkage[:3, 2]
    np.testing.assert_allclose(heights * 8, [1, 2, 4], 1e-15)


def test_distances_are_not_taken_for_data():
    D, labels = squareform(pdist(FOUR_POINTS)), [0, 0, 1, 1]
    with pytest.raises(ValueError, match='metric="precomputed"'):
        metrics.silhouette(D, labels)
    with pytest.raises(ValueError, match="looks like a matrix of distances"):
        kmeans(D, 2)
    assert kmeans(D, 2, metric="euclidean").k == 2


@pytest.mark.parametrize(
    "D", [[-0.1, 0.5, 0.6], [[0, 1, 2], [1, 0, 3], [2, 4, 0]], np.ones((3, 3))]
)
def test_what_cannot_be_distances_is_refused(D):
    with pytest.raises(ValueError, match="must hold distances"):
        metrics.silhouette(D, [0, 0, 1], metric="precomputed")


def test_named_columns_and_rows_are_matched_by_name():
    result = kmeans(GENES, 3, rng=0)
    np.testing.assert_array_equal(result.predict(GENES[list("edcba")]), result.labels)
    with pytest.raises(ValueError, match="lacks the fit's column 'a'"):
        result.predict(GENES.rename(columns={"a": "z"}))
    backwards = result.to_frame()["cluster"][::-1]
    assert metrics.silhouette(GENES, backwards) == metrics.silhouette(GENES, result)


@pytest.mark.parametrize(
    "labels", [list("aabb"), [-5, -5, 10**12, 10**12], [1, 1, "1", "1"], [(0, 1), (0, 1), 2.5, 2.5]]
)
def test_labels_of_any_hashable_kind(labels):
    assert metrics.silhouette(FOUR_POINTS, labels) == metrics.silhouette(FOUR_POINTS, [0, 0, 1, 1])


@pytest.mark.parametrize(
    "labels",
    [*([0, 0, 1, absent] for absent in (None, np.nan, pd.NA)), np.array([0, 0, 1, "NaT"], "M8[D]")],
)
def test_missing_labels_are_refused(labels):
    with pytest.raises(ValueError, match="labels is missing in row 3"):
        metrics.silhouette(FOUR_POINTS, labels)


@pytest.mark.parametrize("labels", [agglomerative(FOUR_POINTS), "abab", None])
def test_what_is_no_labelling_is_named(labels):
    with pytest.raises(TypeError, match=rf"such as tree.cut\(k\).*not {type(labels).__name__}"):
        metrics.silhouette(FOUR_POINTS, labels)


def test_a_bundled_dataset_keeps_its_names():
    cells = datasets.pbmc(pca=True)
    result = kmeans(cells, 2, rng=0)
    np.testing.assert_array_equal(result.to_frame().index, cells.row_names)
    np.testing.assert_array_equal(result.column_names, cells.column_names)


@pytest.mark.parametrize("label", [-1, 3, 2**32 + 1])
def test_sizes_refuse_a_label_out_of_range(label):
    assert Clustering(labels=np.array([2, 0, 2]), k=3).sizes.tolist() == [1, 0, 2]
    with pytest.raises(ValueError, match="from 0 to k - 1"):
        _ = Clustering(labels=np.array([0, label]), k=3).sizes


def test_measures_and_predictions_leave_the_names_unread(monkeypatch):
    X = pd.DataFrame(blobs(40, 3, 2), [f"g{i}" for i in range(40)])
    fit = kmeans(X, 2, rng=0)
    assert fit.row_names.tolist() == list(X.index)
    labels, expected = pd.Series(fit.labels, X.index), metrics.davies_bouldin(X, fit)
    monkeypatch.delattr(IndexNames, "array")
    assert metrics.davies_bouldin(X, labels) == expected
    assert metrics.adjusted_rand(labels, labels.copy()) == 1
    assert fit.predict(X).tolist() == fit.labels.tolist()
