import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.colors import to_rgba
from scipy.cluster import hierarchy

import cyclust
from cyclust import plot

from support import R, blobs, table

GREY = to_rgba("#a6a6a6")


def axes(figure, label):
    return next(ax for ax in figure.axes if ax.get_label() == label)


def names(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


def pixels(ax, x, y):
    """The colours that are really drawn at a grid of data coordinates."""
    ax.figure.canvas.draw()
    picture = np.asarray(ax.figure.canvas.buffer_rgba())[::-1] / 255
    places = ax.transData.transform(np.stack(np.meshgrid(x, y), -1).reshape(-1, 2)).astype(int)
    return picture[places[:, 1], places[:, 0]].reshape(len(y), len(x), 4)


@pytest.fixture(scope="module")
def X():
    rows, columns = [f"g{i}" for i in range(20)], [f"s{j}" for j in range(7)]
    return pd.DataFrame(blobs(20, 7, 3, missing=0.05), rows, columns)


def test_each_cell_has_its_colour_beside_its_names_and_leaves(X):
    rows, columns = cyclust.agglomerative(X), cyclust.agglomerative(X.T)
    figure = plot.heatmap(X.iloc[::-1], rows, columns, row_k=3, column_k=2)
    ax = axes(figure, "heatmap")
    assert names(ax.yaxis) == list(X.index[hierarchy.leaves_list(rows.linkage)])
    assert names(ax.xaxis) == list(X.columns[hierarchy.leaves_list(columns.linkage)])
    shown = X.loc[names(ax.yaxis), names(ax.xaxis)].to_numpy()
    drawn = pixels(ax, ax.get_xticks(), ax.get_yticks())
    np.testing.assert_allclose(drawn, ax.images[0].to_rgba(shown), atol=0.01)
    np.testing.assert_allclose(drawn[np.isnan(shown)][0], GREY, atol=0.01)
    assert ax.images[0].norm(0) == 0.5

    tree = axes(figure, "row tree")
    feet = np.concatenate(tree.collections[0].get_segments())
    on_page = tree.transData.transform(feet[feet[:, 0] == 0])[:, 1]
    expected = ax.transData.transform(np.c_[np.zeros(20), ax.get_yticks()])[:, 1]
    np.testing.assert_allclose(np.sort(on_page), np.sort(expected))


def test_gaps_part_the_clusters_with_the_strongest_members_first(X):
    result = cyclust.fuzzy_cmeans(X, 3, m=2, rng=0)
    ax = axes(plot.heatmap(X, result), "heatmap")
    expected = result.to_frame().sort_values(["cluster", "membership"], ascending=[True, False])
    assert names(ax.yaxis) == list(expected.index)
    places = ax.get_yticks()
    gaps = np.diff(places) > 1.01
    np.testing.assert_array_equal(gaps, np.diff(expected["cluster"]) > 0)
    assert (pixels(ax, [3.5], (places[:-1] + places[1:])[gaps] / 2) == 1).all()


def test_annotations_are_matched_by_name_and_grey_where_missing(X):
    kinds = pd.Series({"s6": "b", "s0": "a", "s1": "b", "other": "c"}, dtype="category")
    figure = plot.heatmap(X, column_annotations={"kind": kinds, "dose": np.arange(7) / 2})
    kind, dose = pixels(axes(figure, "column strips"), np.arange(7) + 0.5, [0.5, 1.5])
    key = axes(figure, "keys").child_axes[1].get_legend()
    assert [text.get_text() for text in key.get_texts()] == ["a", "b"]
    a, b = (patch.get_facecolor() for patch in key.get_patches())
    np.testing.assert_allclose(kind, [a, b, GREY, GREY, GREY, GREY, b], atol=0.01)
    assert (np.diff(dose.sum(1)) < 0).all()


@pytest.mark.parametrize(("index", "shades"), [([2, 1, 0], [2, 1, 0]), ([1, 2, 3], [0, 1, 2])])
def test_a_numbered_series_goes_by_position_unless_the_rows_have_its_numbers(index, shades):
    figure = plot.heatmap(pd.DataFrame(np.eye(3), index), row_annotations=pd.Series([0, 0.5, 1]))
    drawn = pixels(axes(figure, "row strips"), [0.5], [0.5, 1.5, 2.5])[:, 0]
    assert list(np.argsort(-drawn.sum(1))) == shades


def test_each_column_of_a_polars_frame_is_a_strip(X):
    figure = plot.heatmap(X, column_annotations=pl.DataFrame({"a": range(7), "b": list("uvuvuvu")}))
    assert names(axes(figure, "column strips").yaxis) == ["a", "b"]


def test_many_rows_are_averaged_within_their_clusters():
    labels = R(0).integers(0, 3, 20_000)
    X = np.c_[labels, labels].astype("f4")
    X[::2, 1] = np.nan
    cells = axes(plot.heatmap(X, labels), "heatmap").images[0].get_array()
    assert len(cells) < 1510
    assert set(cells.compressed()) == {0, 1, 2}


@pytest.mark.parametrize(
    ("options", "values", "shares"),
    [
        ({"limits": (-1, 4)}, [-1, 0, 2], [0, 0.5, 0.75]),
        ({"limits": (0, 4)}, [0, 1], [0, 0.25]),
        ({"center": 50}, [50], [0.5]),
        ({"center": None}, [1, 99], [0, 1]),
    ],
)
def test_the_colour_scale(options, values, shares):
    image = axes(plot.heatmap(np.c_[:101], **options), "heatmap").images[0]
    np.testing.assert_allclose(image.norm(values), shares, atol=1e-12)


@pytest.mark.parametrize("X", [[[0.0]], np.zeros((3, 2)), [[np.inf, 1]], np.eye(2) * 1e300])
def test_degenerate_matrices_are_drawn(X):
    ax = axes(plot.heatmap(X, row_annotations=[None] * len(X)), "heatmap")
    assert pixels(ax, [0.5], [0.5])[0, 0, :3].min() < 1


def test_names_are_left_out_when_there_is_no_room():
    X = table("spellman").iloc[:200, :5]
    assert not names(axes(plot.heatmap(X), "heatmap").yaxis)
    assert len(names(axes(plot.heatmap(X, row_names=True), "heatmap").yaxis)) == 200


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rows": [0, 1]}, "rows must hold one label for each of the 20"),
        ({"row_annotations": {"a": [1]}}, "row_annotations must hold 20 values"),
        ({"limits": (1, 0)}, "limits must be a lower and a higher"),
    ],
)
def test_mistakes_are_named(X, options, message):
    with pytest.raises(ValueError, match=message):
        plot.heatmap(X, **options)
