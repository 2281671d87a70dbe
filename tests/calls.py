"""One call of each public computation, for the promises that all of them make."""

import dataclasses

import numpy as np

import cyclust
from cyclust import metrics, preprocess

LINKAGES = ["single", "complete", "average", "weighted", "ward", "centroid", "median"]


def some_labels(X):
    return np.arange(len(X)) % 3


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
CALLS = PARTITIONS | TREES | MEASURES | OTHERS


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
