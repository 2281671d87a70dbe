import inspect
import pickle

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn import cluster, mixture
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import cyclust
from cyclust.estimators import (
    Agglomerative,
    Divisive,
    FuzzyCMeans,
    GaussianMixture,
    KMeans,
    SelfOrganizingMap,
)

from support import THREE_GROUPS, THREE_LABELS, blobs, run_python, same_partition, table

# Each estimator at three clusters, and the call that it stands for.
CALLS = [
    (KMeans(3, random_state=0), lambda X: cyclust.kmeans(X, 3, rng=0)),
    (FuzzyCMeans(3, random_state=0), lambda X: cyclust.fuzzy_cmeans(X, 3, rng=0)),
    (SelfOrganizingMap(3, random_state=0), lambda X: cyclust.som(X, 3, rng=0)),
    (SelfOrganizingMap(n_clusters=3, random_state=0), lambda X: cyclust.som(X, rng=0).merge(3)),
    (GaussianMixture(3, random_state=0), lambda X: cyclust.gaussian_mixture(X, 3, rng=0)),
    (Agglomerative(3), lambda X: cyclust.agglomerative(X).cut(3)),
    (Divisive(3), lambda X: cyclust.divisive(X).cut(3)),
]
MODELS = [model for model, _ in CALLS]
FUNCTIONS = {
    KMeans: cyclust.kmeans,
    FuzzyCMeans: cyclust.fuzzy_cmeans,
    GaussianMixture: cyclust.gaussian_mixture,
    SelfOrganizingMap: cyclust.som,
    Agglomerative: cyclust.agglomerative,
    Divisive: cyclust.divisive,
}
RENAMED = {"rng": "random_state", "epochs": "max_iter", "covariance": "covariance_type"}
each_model = pytest.mark.parametrize("model", MODELS, ids=repr)


def expected_failures(estimator):
    """scikit-learn's KMeans fails this check too. It shuffles the rows, and compares labels."""
    reasons = {
        KMeans: "the random start, and the order of equally heavy clusters, follow the rows' order",
        FuzzyCMeans: "it starts from k-means, and numbers its clusters in the same way",
        SelfOrganizingMap: "the default grid grows with the number of rows, not with their weight",
    }
    reason = reasons.get(type(estimator))
    return {"check_sample_weight_equivalence_on_dense_data": reason} if reason else {}


@pytest.mark.filterwarnings("ignore::cyclust.ClusteringWarning")
@parametrize_with_checks([cls() for cls in FUNCTIONS], expected_failed_checks=expected_failures)
def test_scikit_learn_accepts(estimator, check):
    check(estimator)


@pytest.mark.parametrize("cls", [KMeans, FuzzyCMeans, SelfOrganizingMap])
def test_from_one_start_a_weight_counts_as_copies(cls):
    X, weights = blobs(60, 3, 3), np.arange(60) % 3
    model = cls(3, init=X[:3], random_state=0)
    copies = clone(model).fit(X.repeat(weights, 0)).transform(X)
    np.testing.assert_allclose(model.fit(X, None, weights).transform(X), copies, rtol=1e-4)


@pytest.mark.parametrize("cls", [KMeans, FuzzyCMeans])
def test_too_few_distinct_rows_give_fewer_clusters_and_a_warning(cls):
    with pytest.warns(cyclust.ClusteringWarning, match="is 5, but the distinct rows .* only 3"):
        model = cls(5).fit(np.repeat(np.eye(3), 20, 0))
    assert list(np.bincount(model.labels_)) == [20, 20, 20]


@pytest.mark.parametrize("cls", [Agglomerative, Divisive])
def test_rows_that_share_no_column_are_filled_with_a_warning(cls):
    X = np.array([[0, np.nan], [np.nan, 9], [9, 9], [0, 0], [np.nan, 0]])
    with pytest.warns(cyclust.ClusteringWarning, match="between row 0 and others"):
        tree = cls().fit(X).tree_
    assert np.isnan(X[0, 1])
    X[0, 1] = 4.5
    np.testing.assert_array_equal(tree.linkage, FUNCTIONS[cls](X).linkage)


@pytest.mark.parametrize("cls", FUNCTIONS)
def test_options_and_defaults_are_those_of_the_function(cls):
    parameters = cls().get_params()
    parameters.setdefault("init", parameters.get("init_params"))
    for name, parameter in inspect.signature(FUNCTIONS[cls]).parameters.items():
        if name not in ("X", "k", "sample_weight", "progress"):
            assert parameters[RENAMED.get(name, name)] == parameter.default, name


@pytest.mark.parametrize(("model", "call"), CALLS, ids=map(repr, MODELS))
def test_the_fit_is_that_of_the_function(model, call):
    X = blobs(120, 5, 3, missing=0.05)
    model = pickle.loads(pickle.dumps(clone(model).fit(X)))
    np.testing.assert_array_equal(model.labels_, call(X).labels)
    assert repr(model.result_) == repr(call(X))
    if hasattr(model, "predict"):
        np.testing.assert_array_equal(model.predict(X), model.labels_)


@each_model
@pytest.mark.parametrize("kind", ["pandas", "polars", "anndata"])
def test_frames_keep_their_names(model, kind):
    X = table("iris").rename(index=str)
    wrap = {"pandas": lambda X: X, "polars": lambda X: pl.DataFrame(X.to_dict("list"))}.get(
        kind, anndata.AnnData
    )
    fitted = clone(model).fit(wrap(X))
    assert list(fitted.feature_names_in_) == list(X.columns)
    assert kind == "polars" or list(fitted.result_.row_names) == list(X.index)
    if hasattr(model, "predict"):
        np.testing.assert_array_equal(fitted.predict(wrap(X.iloc[:, ::-1])), fitted.labels_)
    labels = fitted.labels_
    assert same_partition(fitted.fit(X.to_numpy()).labels_, labels)
    assert not hasattr(fitted, "feature_names_in_")


@each_model
def test_in_a_pipeline(model):
    pipeline = make_pipeline(StandardScaler(), clone(model))
    assert same_partition(pipeline.fit_predict(THREE_GROUPS * [1, 1000]), THREE_LABELS)


@pytest.mark.parametrize("cls", [KMeans, FuzzyCMeans, SelfOrganizingMap])
def test_a_grid_search_finds_the_groups(cls):
    pipeline = make_pipeline(StandardScaler(), cls(random_state=0))
    name, folds = f"{cls.__name__.lower()}__n_clusters", KFold(2, shuffle=True, random_state=0)
    search = GridSearchCV(pipeline, {name: [2, 3, 4]}, scoring="adjusted_rand_score", cv=folds)
    assert search.fit(THREE_GROUPS, THREE_LABELS).best_params_ == {name: 3}


@pytest.mark.parametrize("cls", [Agglomerative, Divisive])
def test_a_grid_search_over_trees(cls):
    def silhouette(model, X):
        return cyclust.metrics.silhouette(X, model.labels_)

    everything = [(np.arange(600), np.arange(600))]
    search = GridSearchCV(cls(), {"n_clusters": [2, 3, 4]}, scoring=silhouette, cv=everything)
    assert search.fit(THREE_GROUPS).best_params_ == {"n_clusters": 3}


@pytest.mark.parametrize("wrap", [np.array, pl.DataFrame, anndata.AnnData])
def test_a_grid_search_by_the_estimators_own_score(wrap):
    search = GridSearchCV(KMeans(random_state=0), {"n_clusters": [1, 3]}, error_score="raise")
    assert search.fit(wrap(blobs(100, 3, 3))).best_params_ == {"n_clusters": 3}


def test_kmeans_equals_scikit_learn_from_the_same_start():
    X, weights = blobs(200, 4, 3), np.arange(200) % 3
    ours = KMeans(3, init=X[:3], refine=False, tol=0).fit(X)
    theirs = cluster.KMeans(3, init=X[:3], tol=0).fit(X)
    np.testing.assert_allclose(ours.transform(X), theirs.transform(X))
    assert ours.score(X, None, weights) == pytest.approx(theirs.score(X, None, weights))
    assert list(ours.get_feature_names_out()) == list(theirs.get_feature_names_out())
    assert list(ours.set_output(transform="pandas").transform(X)) == [
        f"kmeans{i}" for i in range(3)
    ]


@pytest.mark.parametrize("model", ["full", "diag", "tied", "spherical"])
def test_the_mixture_equals_scikit_learn_at_convergence(model):
    X = THREE_GROUPS * [1, 2]
    options = {"covariance_type": model, "means_init": X[::200], "tol": 1e-10, "random_state": 0}
    ours = GaussianMixture(3, regularization=0, **options).fit(X)
    theirs = mixture.GaussianMixture(3, reg_covar=0, **options).fit(X)
    for name in "weights_", "means_", "covariances_":
        found, expected = getattr(ours, name), getattr(theirs, name)
        assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
        np.testing.assert_allclose(found, expected, 1e-5)
    for name in "predict_proba", "score_samples", "score", "bic", "aic":
        np.testing.assert_allclose(getattr(ours, name)(X), getattr(theirs, name)(X), 1e-5, 1e-5)
    rows, labels = ours.sample(500)
    assert np.mean(ours.predict(rows) == labels) > 0.99


def test_a_grid_search_over_mixtures_by_likelihood():
    grid = {"n_components": [1, 3], "covariance_type": ["spherical", "diag"]}
    folds = KFold(2, shuffle=True, random_state=0)
    search = GridSearchCV(GaussianMixture(random_state=0), grid, cv=folds)
    assert search.fit(THREE_GROUPS * [1, 9]).best_params_ == {name: grid[name][1] for name in grid}


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "correlation", "spearman"])
def test_distances_are_those_that_the_fit_minimises(metric):
    X = blobs(100, 6, 3, missing=0.1) * 1e40
    model = KMeans(3, metric=metric, random_state=0).fit(X)
    distances = model.transform(X)
    np.testing.assert_array_equal(distances.argmin(1), model.labels_)
    assert np.square(distances.min(1)).sum() == pytest.approx(model.inertia_)
    assert model.score(X) == pytest.approx(-model.inertia_)


@pytest.mark.parametrize(("unit", "cell"), [(1, 1e-200), (1e200, 1), (1e-200, 0), (1e-200, 1)])
def test_distances_from_rows_of_another_size(unit, cell):
    centers = np.c_[[3.0, 8.0]] * unit
    model = KMeans(2, init=centers).fit(centers)
    np.testing.assert_allclose(model.transform([[cell]]), np.abs(centers.T - cell), 1e-15)


@pytest.mark.parametrize(
    ("theirs", "ours"), [("kmeans", "k-means"), ("random_from_data", "random")]
)
def test_scikit_learns_names_of_starts(theirs, ours):
    model = GaussianMixture(3, init_params=theirs, random_state=0).fit(THREE_GROUPS)
    expected = cyclust.gaussian_mixture(THREE_GROUPS, 3, init=ours, rng=0)
    np.testing.assert_array_equal(model.means_, expected.centers)


def test_a_score_beyond_float64_is_minus_infinity():
    X = THREE_GROUPS * 1e200
    assert KMeans(3).fit(X).score(X, sample_weight=THREE_LABELS) == -np.inf


@pytest.mark.parametrize("cls", [KMeans, GaussianMixture])
def test_weights_of_a_score_are_checked_and_matched_by_name(cls):
    X = table("iris")
    model, weights = cls(2, random_state=0).fit(X), X.iloc[:, 0]
    assert model.score(X, sample_weight=weights[::-1]) == model.score(X, sample_weight=weights)
    assert model.score(X, sample_weight=np.arange(150) < 9) == pytest.approx(model.score(X[:9]))
    with pytest.raises(ValueError, match="sample_weight must be finite and not negative"):
        model.score(X, sample_weight=-weights)


@pytest.mark.parametrize(
    "form", [list, lambda X: X.astype(object), lambda X: [[1, 2], [3, pd.NA], [40, 50]]]
)
def test_missing_cells_of_lists_and_objects_stay_missing(form):
    X = np.ma.masked_equal([[1, 2], [3, 99], [40, 50]], 99)
    centers = KMeans(2, random_state=0).fit(form(X)).cluster_centers_
    np.testing.assert_array_equal(centers, [[2, 2], [40, 50]])


@pytest.mark.parametrize("threshold", [0, 1, 2, 2.5])
def test_a_threshold_cuts_as_in_scikit_learn(threshold):
    X = np.c_[[0.0, 0, 1, 3, 7]]
    options = {"linkage": "single", "distance_threshold": threshold}
    theirs = cluster.AgglomerativeClustering(None, **options).fit(X)
    ours = Agglomerative(None, metric="precomputed", **options).fit(squareform(pdist(X)))
    assert same_partition(ours.labels_, theirs.labels_) and ours.n_clusters_ == theirs.n_clusters_
    np.testing.assert_array_equal(ours.distances_, theirs.distances_)


def test_a_legacy_random_state_repeats_the_fit():
    fits = [KMeans(random_state=np.random.RandomState(s)).fit(THREE_GROUPS) for s in (1, 1, 2)]
    assert fits[0].result_.seed == fits[1].result_.seed != fits[2].result_.seed


def test_a_subclass_may_add_parameters():
    class Tagged(KMeans):
        def __init__(self, n_clusters=3, tag=""):
            super().__init__(n_clusters)
            self.tag = tag

    assert same_partition(clone(Tagged(tag="a")).fit_predict(THREE_GROUPS), THREE_LABELS)


def test_errors_use_the_estimators_words():
    with pytest.raises(ValueError, match="n_clusters is 8, but X has only 2 rows"):
        KMeans().fit([[0], [1]])
    with pytest.raises(ValueError, match="exactly one of n_clusters and distance_threshold"):
        Agglomerative(distance_threshold=1).fit(THREE_GROUPS)


def test_without_scikit_learn_the_extra_is_named():
    code = """
        import sys
        sys.modules["sklearn"] = None
        try:
            import cyclust.estimators
        except ImportError as error:
            print(error)
    """
    assert "cyclust[sklearn]" in run_python(code)
