import inspect
from dataclasses import replace

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA
from sklearn.metrics import silhouette_samples

import cyclust
from cyclust import plot

from examples import example, rows
from support import FOUR_POINTS, THREE_GROUPS, R, blobs, run_python

X = rows()
ARGUMENTS = {
    "agreement": ["Comparison"],
    "comparison": ["Comparison"],
    "consensus_cdf": ["Consensus"],
    "consensus_matrix": ["Consensus"],
    "criteria": ["Selection"],
    "dendrogram": ["Tree"],
    "heatmap": [X, "Tree"],
    "profiles": [X, "FuzzyResult"],
    "scatter": [X, "MixtureResult"],
    "silhouettes": [X, "KMeansResult"],
    "som_codes": ["MergedMap"],
    "som_hits": ["SOMResult"],
    "som_u_matrix": ["SOMResult"],
}


@pytest.mark.parametrize("name", sorted(set(plot.__all__) - {"cluster_colors"}))
def test_each_draws_into_the_callers_object_and_nowhere_else(name):
    draw, settings = getattr(plot, name), matplotlib.rcParams.copy()
    arguments = [example(a) if isinstance(a, str) else a for a in ARGUMENTS[name]]
    figure = Figure((12, 5), dpi=30)
    theirs, ours = figure.subfigures(1, 2)
    key = "ax" if "ax" in inspect.signature(draw).parameters else "figure"
    target = ours.add_subplot() if key == "ax" else ours
    assert draw(*arguments, **{key: target}) is target
    figure.draw_without_rendering()
    assert any(ax.has_data() for ax in ours.axes) and not theirs.axes
    assert not pyplot.get_fignums() and matplotlib.rcParams == settings
    with pytest.raises(TypeError, match=f"{key} must be"):
        draw(*arguments, **{key: "the wrong thing"})
    with pytest.raises((TypeError, ValueError)):
        draw(*[{}] * len(arguments))


def test_names_are_never_typeset():
    odd = [r"$\bad{$", r"_$\worse$"]
    frame = pd.DataFrame([[0, 1.0], [2, 5]], odd, odd)
    tree = cyclust.agglomerative(frame)
    compared = replace(example("Comparison"), methods=tuple(odd))
    for drawn in (
        plot.heatmap(frame, tree, odd, row_annotations={odd[0]: odd}, label=odd[0]),
        plot.profiles(frame, odd, label=odd[0]),
        plot.dendrogram(tree),
        plot.silhouettes(frame.iloc[[0, 1, 1]], [*odd, odd[1]]),
        plot.scatter(frame, odd),
        plot.comparison(compared, "silhouette"),
        plot.agreement(compared),
    ):
        drawn.figure.draw_without_rendering()
        assert set(odd) <= {text.get_text() for text in drawn.figure.findobj(matplotlib.text.Text)}


@pytest.mark.parametrize("orientation", ["top", "left"])
def test_the_dendrogram_has_scipys_links(orientation):
    tree = cyclust.agglomerative(blobs(30, 3, 3), linkage="centroid")
    ax = plot.dendrogram(tree, orientation=orientation)
    links = np.array(ax.collections[0].get_segments())[..., :: 1 if orientation == "top" else -1]
    theirs = hierarchy.dendrogram(tree.linkage, no_plot=True)
    expected = np.stack([np.divide(theirs["icoord"], 10), theirs["dcoord"]], -1)
    np.testing.assert_allclose(*(a[a[:, 1, 1].argsort()] for a in (links, expected)))


def test_the_cut_is_drawn_between_the_merges_that_it_parts():
    tree = cyclust.agglomerative(FOUR_POINTS, linkage="single")
    ax = plot.dendrogram(tree, 2)
    assert ax.lines[0].get_ydata()[0] == 3
    inside = (ax.collections[0].get_colors() == plot.cluster_colors(1)).all(1)
    assert list(inside) == [True, True, False]
    assert plot.dendrogram(tree, height=1.25).lines[0].get_ydata()[0] == 1.25
    assert not plot.dendrogram(cyclust.agglomerative(np.c_[:4], linkage="single"), 2).lines


@pytest.mark.parametrize("n", [2, 5000])
def test_the_shallowest_and_the_deepest_trees(n):
    ax = plot.dendrogram(cyclust.agglomerative(np.c_[:n] ** 2, linkage="single"), 2)
    ax.figure.canvas.draw()
    assert len(ax.collections[0].get_segments()) == n - 1


def test_profiles_show_the_rows_by_membership_and_their_mean():
    X = blobs(60, 5, 2, missing=0.1)
    result = cyclust.fuzzy_cmeans(X, 2, m=2, rng=0)
    ax = plot.profiles(X, result, clusters=[1], x=[4, 3, 2, 1, 0]).axes[0]
    assert plot.profiles(X, result, clusters=1).axes[0].get_title("left") == ax.get_title("left")
    members = X[result.labels == 1][result.memberships[result.labels == 1, 1].argsort(), ::-1]
    lines = ax.collections[0]
    np.testing.assert_array_equal([path.vertices[:, 1] for path in lines.get_paths()], members)
    np.testing.assert_allclose(ax.lines[0].get_ydata(), np.nanmean(members, 0))
    assert lines.get_colors()[0, 1] > lines.get_colors()[-1, 1]  # The last is the reddest.
    thinned = plot.profiles(X[:, :1], result.labels, max_lines=4).axes[0]
    assert len(thinned.collections[0].get_paths()) == 4
    assert thinned.lines[0].get_ydata()[0] == pytest.approx(np.nanmean(X[result.labels == 0, 0]))


def test_silhouettes_are_in_the_metric_of_the_fit():
    X = blobs(80, 5, 3)
    result = cyclust.kmeans(X, 3, metric="correlation", rng=0)
    widths = silhouette_samples(X, result.labels, metric="correlation")
    ax = plot.silhouettes(X, result)
    for c, steps in enumerate(ax.patches):
        np.testing.assert_allclose(steps.get_data().values, -np.sort(-widths[result.labels == c]))
    assert ax.lines[0].get_xdata()[0] == pytest.approx(widths.mean())


@pytest.mark.parametrize("d", [5, 700])
def test_the_scatter_is_scikit_learns_pca(d):
    X = blobs(90, d, 4)
    pca = PCA(2, svd_solver="full").fit(X)
    ax = plot.scatter(X)
    drawn = np.sort(ax.collections[0].get_offsets(), 0)
    np.testing.assert_allclose(drawn, np.sort(pca.transform(X), 0), atol=1e-4)
    assert ax.get_ylabel() == f"PC 2 ({pca.explained_variance_ratio_[1]:.0%})"


@pytest.mark.parametrize(("covariance", "d"), [("full", 2), ("full", 4), ("diag", 4)])
def test_an_ellipse_holds_its_share_of_the_component(covariance, d):
    mixing = R(1).normal(size=(d, d)) if covariance == "full" else np.diag(np.arange(1, d + 1))
    X = pd.DataFrame(R(0).normal(size=(4000, d)) @ mixing + np.repeat([[0], [40]], 2000, 0))
    result = cyclust.gaussian_mixture(X, 2, covariance=covariance, rng=0)
    ax = plot.scatter(X.iloc[:, ::-1], result, level=0.8)
    for ellipse in ax.patches:
        radii = ellipse.get_patch_transform().inverted().transform(ax.collections[0].get_offsets())
        assert (np.hypot(*radii.T) < 1).sum() == pytest.approx(1600, abs=60)
    assert len(ax.patches) == 2


@pytest.mark.parametrize(("grid", "sides"), [("hexagonal", 6), ("rectangular", 4)])
def test_the_cells_of_a_map_are_regular_and_meet_their_neighbours(grid, sides):
    result = cyclust.som(X, (3, 4), grid=grid, rng=0)
    ax = plot.som_u_matrix(result)
    cells = [path.vertices[:sides] for path in ax.collections[0].get_paths()]
    edges = np.linalg.norm(cells[5] - np.roll(cells[5], 1, 0), axis=1)
    np.testing.assert_allclose(edges, edges[0])
    shared = [np.sum(pdist(np.r_[cells[5], other]) < 1e-9) for other in cells]
    assert shared.count(2) == sides and ax.get_aspect() == 1
    np.testing.assert_array_equal(ax.collections[0].get_array(), result.u_matrix.ravel())
    hits = plot.som_hits(result).collections[0].get_array()
    np.testing.assert_array_equal(hits.filled(0), np.bincount(result.labels, minlength=12))
    codes = plot.som_codes(result).collections
    for cell, line, center in zip(*(c.get_paths() for c in codes), result.centers, strict=True):
        assert np.corrcoef(-line.vertices[:, 1], center)[0, 1] == pytest.approx(1)
        assert cell.contains_points(line.vertices).all()


def test_criteria_ring_their_own_picks():
    names = ["elbow", "davies_bouldin", "gap"]
    selection = cyclust.choose_k(THREE_GROUPS, range(1, 7), criteria=names, rng=0)
    for ax, name in zip(plot.criteria(selection).axes, names, strict=True):
        np.testing.assert_array_equal(ax.lines[1].get_ydata(), selection.scores[name])
        assert ax.lines[-1].get_xydata().tolist() == [[3, selection.scores[name][2]]]


def test_criteria_have_a_line_for_each_mixture_model():
    options = {"method": "gaussian_mixture", "covariance": ["EII", "VVI"], "rng": 0}
    selection = cyclust.choose_k(THREE_GROUPS, range(1, 4), **options)
    figure = plot.criteria(selection)
    for line, text in zip(figure.axes[0].lines[1:3], figure.legends[0].get_texts(), strict=True):
        np.testing.assert_array_equal(line.get_ydata(), selection.models[text.get_text()]["bic"])


def test_the_comparison_has_a_line_for_each_method():
    result = example("Comparison")
    figure = plot.comparison(result, ["davies_bouldin"])
    drawn = [line.get_ydata() for line in figure.axes[0].lines]
    np.testing.assert_array_equal(drawn, result.scores["davies_bouldin"])
    assert figure.axes[0].get_title("left") == "Davies–Bouldin ↓"
    image = plot.agreement(result).images[0]
    np.testing.assert_allclose(image.get_array(), result.agreement_frame())
    with pytest.raises(ValueError, match="each of measures must be one of"):
        plot.comparison(result, "beauty")


def test_the_consensus_matrix_is_in_clustered_order():
    result = example("Consensus")
    ax = plot.consensus_matrix(result, 3)
    order = [list(X.index).index(label.get_text()) for label in ax.get_xticklabels()]
    cells = ax.images[0].get_array().compressed().reshape(len(X), len(X))
    np.testing.assert_array_equal(cells, result.matrices[3][np.ix_(order, order)])
    assert np.count_nonzero(np.diff(result.results[3].labels[order])) == 2
    with pytest.raises(ValueError, match=r"k must be one of \[2, 3\]"):
        plot.consensus_matrix(result, 4)


def test_a_cluster_keeps_its_colour_however_many_there_are():
    colors = plot.cluster_colors(60)
    np.testing.assert_array_equal(colors[:5], plot.cluster_colors(5))
    assert len(np.unique(colors, axis=0)) == 60


def test_matplotlib_is_needed_only_to_draw():
    code = """
        import sys
        sys.modules["matplotlib"] = sys.modules["pandas"] = sys.modules["scipy"] = None
        import cyclust.plot
        try:
            cyclust.plot.heatmap([[1]])
        except ImportError as error:
            print(error)
    """
    assert "cyclust[plot]" in run_python(code)


@pytest.mark.filterwarnings("error")
def test_profiles_leave_room_for_long_column_names():
    names = [f"yB1n{j} E1 vs CP1AB genomic DNA, replicate {j}" for j in range(4)]
    figure = plot.profiles(pd.DataFrame(np.eye(4), columns=names), [0, 0, 1, 1])
    figure.canvas.draw()
    assert figure.axes[0].get_position().height * figure.get_figheight() > 1.2
