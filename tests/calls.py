"""One call of each public computation, for the promises that all of them make."""

import dataclasses
import inspect

import numpy as np

import cyclust
from cyclust import metrics, preprocess
from cyclust._evaluation.measures import MEASURES as CRITERIA

LINKAGES = ["single", "complete", "average", "weighted", "ward", "centroid", "median"]


def some_labels(X):
    return np.arange(len(X)) % 3


def some_memberships(X):
    return np.array([[0.9, 0.1], [0.5, 0.5], [0.3, 0.7]], X.dtype)[some_labels(X)]


def with_a_hole(X):
    X = X.copy()
    X[0, 0] = np.nan
    return X


def measure(name):
    return lambda X, **options: getattr(metrics, name)(X, some_labels(X), **options)


def fit(name, size, **fixed):
    return lambda X, **options: getattr(cyclust, name)(X, size, rng=0, **fixed, **options)


def tree(name, **fixed):
    return lambda X, **options: getattr(cyclust, name)(X, **fixed, **options)


def use(call, method):
    return lambda X, **options: getattr(call(X, **options), method)(X, **options)


def crispness(name):
    return lambda X, **options: getattr(metrics, name)(some_memberships(X), **options)


def agreement(name):
    return lambda X, **_: getattr(metrics, name)(some_labels(X), np.arange(len(X)) // 4)


def every_measure(X, **options):
    """With few repeats, and on few columns, since each is left out in turn."""
    known = {"truth": some_labels(X), "groups": np.arange(len(X)) // 2}
    few = {"n_references": 2, "n_repeats": 2}
    measures = [name for name, measure in CRITERIA.items() if not measure.methods]
    methods = ["kmeans", "ward"]
    return cyclust.compare(
        X[:, :4], [2], methods=methods, measures=measures, rng=0, **known, **few, **options
    ).scores


def of_distances(call):
    def on_first_column(X, **options):
        column = np.nan_to_num(X[:, :1])
        return call(np.abs(column - column.T), metric="precomputed", **options)

    return on_first_column


PARTITIONS = {
    "kmeans": fit("kmeans", 3),
    "kmeans by correlation": fit("kmeans", 3, metric="correlation", n_init=2),
    "fuzzy_cmeans": fit("fuzzy_cmeans", 3),
    "gaussian_mixture": fit("gaussian_mixture", 3),
    "gaussian_mixture VEV": fit("gaussian_mixture", 2, covariance="VEV"),
    "batch som": fit("som", (2, 3)),
    "online som": fit("som", (2, 3), method="online", epochs=3, tol=0),
}
TREES = {
    **{name: tree("agglomerative", linkage=name) for name in LINKAGES},
    "average by correlation": tree("agglomerative", metric="correlation"),
    "complete by spearman": tree("agglomerative", linkage="complete", metric="spearman"),
    **{name: tree("divisive", method=name) for name in ["diana", "maxcut", "bisecting"]},
    "ordered": lambda X, **options: cyclust.agglomerative(X, **options).ordered(X, **options),
}
MEASURES = {
    name: measure(name)
    for name in [
        *("silhouette", "davies_bouldin", "calinski_harabasz", "homogeneity", "separation"),
        *("dunn", "connectivity"),
    ]
}
OTHERS = {
    "impute": lambda X, **options: preprocess.impute(with_a_hole(X), method="knn", **options),
    "choose_k": fit("choose_k", [2, 3]),
    "consensus": fit("consensus", [2], n_resamples=4),
}
# These reach what the calls above do not: the rest of the measures, and the results' own methods.
FURTHER = {
    **{name: measure(name) for name in ["silhouette_samples", "explained_variance"]},
    **{name: crispness(name) for name in ["partition_coefficient", "partition_entropy"]},
    **{
        name: agreement(name)
        for name in [
            *("adjusted_rand", "normalized_mutual_information", "matched_accuracy"),
            *("contingency", "redundancy"),
        ]
    },
    "xie_beni": lambda X, **options: metrics.xie_beni(
        X, some_memberships(X), centers=np.nan_to_num(X[:2]), m=2, **options
    ),
    "compare": every_measure,
    "weighted kmeans": lambda X, **options: cyclust.kmeans(
        X, 3, sample_weight=some_labels(X), rng=0, **options
    ),
    "slow mixture": fit("gaussian_mixture", 5, covariance="diag", n_init=1, tol=1e-9, max_iter=99),
    "predict": use(PARTITIONS["kmeans"], "predict"),
    "predict_memberships": use(PARTITIONS["fuzzy_cmeans"], "predict_memberships"),
    "log_density": use(fit("gaussian_mixture", 2, n_init=1), "log_density"),
    "cut": lambda X, **options: TREES["average"](X, **options).cut(3),
    "cophenetic": lambda X, **options: TREES["average"](X, **options).cophenetic(**options),
    "cophenetic_correlation": use(TREES["average"], "cophenetic_correlation"),
    "tree of distances": of_distances(TREES["average"]),
    "silhouette of distances": of_distances(MEASURES["silhouette"]),
    "sampled silhouette": lambda X, **options: MEASURES["silhouette"](
        X, sample_size=30, rng=0, **options
    ),
}
CALLS = PARTITIONS | TREES | MEASURES | OTHERS | FURTHER


def public(*modules):
    found = {name: getattr(module, name) for module in modules for name in module.__all__}
    return {name: value for name, value in found.items() if inspect.isfunction(value)}


def numbers_in(result):
    """Every array and number that a result holds, in a fixed order."""
    if dataclasses.is_dataclass(result):
        result = [getattr(result, field.name) for field in dataclasses.fields(result)]
    if isinstance(result, dict):
        result = list(result.values())
    if isinstance(result, list | tuple):
        return [array for part in result for array in numbers_in(part)]
    return [np.asarray(result)] if isinstance(result, np.ndarray | float | int) else []


def bits_of(result):
    return [array.tobytes() for array in numbers_in(result)]
