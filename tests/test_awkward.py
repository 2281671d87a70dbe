"""Every public function, estimator and method of a result, on awkward shapes and values.

Each gives a sound result, or an error that cyclust itself words. They are found by inspection, and
their arguments are drawn by name. CYCLUST_CASES=2000 tries more than the usual few.
"""

import inspect
import os
import traceback
from contextlib import contextmanager

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.cluster.hierarchy import is_valid_linkage

import cyclust
from cyclust import estimators, io, metrics, plot, preprocess
from cyclust._bindings.rows import METRICS
from cyclust._evaluation.measures import MEASURES
from cyclust._evaluation.methods import METHODS
from cyclust._methods.mixture import MODELS

from calls import LINKAGES, bits_of, numbers_in, public
from support import R

pytestmark = pytest.mark.filterwarnings("ignore::cyclust.ClusteringWarning")

CASES = int(os.environ.get("CYCLUST_CASES", 60))
LARGEST = np.float64(1.7e308)  # Matplotlib cannot lay out an axis that reaches it.
CELLS = [
    [0, 1],
    [0, 1, 2, 3, 5, 8],
    [0, 1, 2, 3, 5, 8, np.nan],
    [1, 1 + 2e-16, 1 + 4e-16],
    [0, 1, -1, 0.1, 7, 1e-300, 1e30, np.nan],
    [1e300, -1e300, 3e299, LARGEST, 0],
    [1e300, -1e300, 3e299, 0],
    [0, 5e-324, 1e-310, -1e-308],
    [*range(40), np.inf, -1e300],
]
WEIGHTS = [[0, 1, 1e-30, 3e9], [0, 1, 2, 1e100], [1e-100, 1e-300, 0]]
# What is drawn for an argument of this name: in any function, and in one alone.
OPTIONS = {
    "metric": [None, None, None, *METRICS],
    "k": [1, 2, 2, 3, 5],
    "ks": [[2], [1, 2, 3], [2, 5]],
    "shape": [None, 1, (1, 3), (2, 2), (4, 5)],
    "linkage": LINKAGES,
    "covariance": ["auto", *MODELS],
    "regularization": [None, None, 0, 5],
    "m": [1.001, 2, 30],
    "method": list(METHODS),
    "methods": [["kmeans", "average"], ["gaussian_mixture", "diana"], ["fuzzy_cmeans", "som"]],
    "measures": [None, *([name] for name in MEASURES)],
    "criteria": [None, *([name] for name in MEASURES)],
    "axis": ["rows", "columns"],
    "flat": ["raise", "zero"],
    "top": [None, 2],
    "sample_size": [None, 3],
    "n_neighbors": [1, 10],
    **{name: [False, True] for name in ("refine", "toroidal", "drop_flat", "adjusted")},
    **{name: [3] for name in ("n_references", "n_repeats", "n_resamples", "n")},
    "rng": [0],
    "random_state": [0],
}
OPTIONS |= {"n_clusters": OPTIONS["k"], "n_components": OPTIONS["k"]}
OPTIONS |= {"covariance_type": OPTIONS["covariance"]}
SPLITS = {"method": ["diana", "maxcut", "bisecting"]}
MAPS = {"method": ["batch", "online"], "init": ["pca", "sample", "random"]}
OWN = {
    "kmeans": {"init": ["k-means++", "random", "farthest"]},
    "fuzzy_cmeans": {"init": ["k-means", "k-means++", "random"], "m": ["auto", *OPTIONS["m"]]},
    "gaussian_mixture": {"init": ["auto", "k-means", "k-means++", "random"]},
    "som": MAPS,
    "SelfOrganizingMap": MAPS,
    "divisive": SPLITS,
    "Divisive": SPLITS,
    "center": {"method": ["mean", "median"]},
    "impute": {"method": ["mean", "knn"]},
}
# These mark with NaN what is missing or undefined.
WITH_NAN = {"choose_k", "compare", "consensus", "silhouette_samples", *preprocess.__all__}
WITH_NAN -= {"impute"}


class Case:
    """A table, and what goes with it."""

    def __init__(self, seed):
        self.random = random = R(seed)
        n, d = self.pick([1, 2, 3, 4, 7, 17, 33]), self.pick([1, 2, 3, 4, 9, 40])
        X = self.cells(n, d)
        shares = random.random((n, 2)).round(self.pick([0, 3]))[:, :1]
        self.values = {
            "X": X,
            "table": X,
            "sample_weight": self.pick([None, None, random.choice(self.pick(WEIGHTS), n)]),
            "memberships": np.c_[shares, 1 - shares],
            "centers": self.cells(2, d),
            **{name: random.integers(0, self.pick([1, 2, 3, n]), n) for name in LABELLINGS},
        }

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def cells(self, n, d):
        cells = self.random.choice(self.pick(CELLS), (n, d))
        if self.pick([False, False, True]):
            cells = np.where(np.isnan(cells), np.nan, self.random.normal(size=(n, d)))
        narrow = np.abs(np.nan_to_num(cells)).max() < 1e38 and self.pick([False, True])
        return cells.astype("f4" if narrow else "f8", order=self.pick("CF"))

    def call(self, function, **given):
        choices = OPTIONS | OWN.get(function.__name__, {})
        names = inspect.signature(function).parameters
        drawn = {name: self.pick(choices[name]) for name in names if name in choices}
        drawn |= {name: self.values[name] for name in names if name in self.values}
        if drawn.get("metric") == "precomputed" and "X" in drawn:
            column = self.values["X"][:, :1]
            with np.errstate(all="ignore"):
                drawn["X"] = self.values["X"] = np.abs(column - column.T)
        return function(**drawn | {name: given[name] for name in names if name in given})


LABELLINGS = "labels", "truth", "groups"


@contextmanager
def refusal_allowed(seed):
    try:
        yield
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        worded = place.filename.endswith(".pyx") or place.line.startswith("raise ")
        ours = "cyclust" in place.filename.split(os.sep) or "sklearn" in place.filename
        if not (type(error) is ValueError and worded and ours and len(str(error).split()) > 3):
            error.add_note(f"in Case({seed})")
            raise


def assert_no_nan(result):
    assert not any(part.dtype.kind == "f" and np.isnan(part).any() for part in numbers_in(result))


def assert_sound(result, X):
    if isinstance(result, cyclust.Tree):
        assert len(X) == result.n
        assert result.n == 1 or is_valid_linkage(result.linkage)
    if isinstance(result, cyclust.Clustering):
        assert len(X) == len(result.labels) == result.sizes.sum()
        assert len(result.sizes) == result.k
    if isinstance(result, cyclust.Clustering) and hasattr(result, "predict"):
        np.testing.assert_array_equal(result.predict(X), result.labels)
    if hasattr(result, "memberships"):
        np.testing.assert_allclose(result.memberships.sum(1), 1, 1e-5)
    if hasattr(result, "centers"):
        assert np.isfinite(result.centers).all()


def use(result, case, seed, nan_allowed):
    """Read every property and call every method, on the fitted rows or on others."""
    X = case.values["X"]
    for name in dir(type(result)):
        if name.startswith(("_", "fit", "set_", "get_")):
            continue
        with refusal_allowed(seed):
            found = getattr(result, name)
            if callable(found):
                found = case.call(found, X=case.pick([X, case.cells(*X.shape)]))
            if not nan_allowed:
                assert_no_nan(found)
            if name in ("cut", "merge", "ordered"):
                assert_sound(found, X)


COMPUTATIONS = public(cyclust, metrics, preprocess)
for name in "save", "load", "show_config":
    del COMPUTATIONS[name]


@pytest.mark.parametrize("name", COMPUTATIONS)
def test_functions_and_their_results(name):
    answers = 0
    for seed in range(CASES):
        case = Case(seed)
        before = case.values["X"], case.values["X"].tobytes()
        with refusal_allowed(seed):
            result = case.call(COMPUTATIONS[name])
            answers += 1
            if name not in WITH_NAN:
                assert_no_nan(result)
            assert_sound(result, case.values["X"])
            if type(result).__module__.startswith("cyclust"):
                use(result, case, seed, name in WITH_NAN)
        assert before[0].tobytes() == before[1]
    assert answers > CASES / 20


def needed(function):
    """The arguments after X that have no default."""
    soft = cyclust.fuzzy_cmeans(np.eye(3), 2, rng=0)
    usual = {"k": 2, "ks": [2], "labels": soft, "memberships": soft}
    _, *rest = inspect.signature(function).parameters.values()
    return [usual[each.name] for each in rest if each.default is each.empty and each.name in usual]


@pytest.mark.parametrize("shape", [(), (0,), (0, 3), (3, 0), (4,), (3, 2, 2)])
def test_what_is_no_table_is_refused(shape):
    for function in (COMPUTATIONS | public(plot)).values():
        if "X" in inspect.signature(function).parameters:
            with pytest.raises(ValueError, match="X is empty|X must be 2-D|X must have rows and"):
                function(np.ones(shape), *needed(function))


@pytest.mark.parametrize("name", estimators.__all__)
def test_estimators(name):
    answers = 0
    for seed in range(CASES):
        case = Case(seed)
        with refusal_allowed(seed):
            model = case.call(getattr(estimators, name))
            labels = case.call(model.fit).labels_
            answers += 1
            assert_no_nan(vars(model))
            assert_sound(model.result_, case.values["X"])
            assert len(labels) == len(case.values["X"])
            use(model, case, seed, False)
    assert answers > CASES / 20


# The function whose result a figure or a writer takes, under the name of its argument.
SOURCES = {
    "dendrogram": {"tree": "agglomerative"},
    "heatmap": {"rows": "divisive"},
    "write_treeview": {"rows": "agglomerative"},
    "scatter": {"labels": "gaussian_mixture"},
    "profiles": {"labels": "fuzzy_cmeans"},
    "criteria": {"selection": "choose_k"},
    **{name: {"result": "compare"} for name in ("agreement", "comparison")},
    **{name: {"result": "consensus"} for name in ("consensus_cdf", "consensus_matrix")},
    **{name: {"result": "som"} for name in ("som_codes", "som_hits", "som_u_matrix")},
    **{name: {"result": "fuzzy_cmeans"} for name in ("write_assignments", "write_centers")},
    "save": {"result": "gaussian_mixture"},
}


@pytest.mark.parametrize("name", sorted(public(plot, io).keys() - {"load", "read_table"}))
def test_figures_and_files(name, tmp_path):
    """Files are read back. Drawing is slow, so there are fewer cases."""
    function, answers, path = public(plot, io)[name], 0, tmp_path / "file.cdt"
    for seed in range(10 * CASES):
        case, figure = Case(seed), Figure((4, 3), 30)
        if name in plot.__all__ and (case.values["X"] == LARGEST).any():
            continue
        with refusal_allowed(seed):
            given = {key: case.call(COMPUTATIONS[f]) for key, f in SOURCES.get(name, {}).items()}
            takes_axes = "ax" in inspect.signature(function).parameters
            room = {"ax": figure.add_subplot()} if takes_axes else {"figure": figure}
            case.call(function, **given, **room, path=path, measures=None)
            answers += 1
            if name == "save":
                assert bits_of(io.load(path)) == bits_of(given["result"])
            elif name.startswith("write"):
                found = io.read_table(path, header=True, ids=name != "write_treeview" or None)
                if name == "write_table":
                    np.testing.assert_allclose(found, case.values["X"], 1e-7, 1e-307)
        if answers >= CASES / 15:
            return
    pytest.fail("too few cases had a result")
