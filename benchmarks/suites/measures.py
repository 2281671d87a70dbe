"""All of `cyclust.metrics` over drawn cells. Where no library has a measure, its peer is NumPy."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize, sparse
from scipy.spatial.distance import pdist

import cyclust
from benchmarks.cells import (
    EUCLIDEAN,
    FORMS,
    Cell,
    Clustered,
    Data,
    Kind,
    close,
    drawn_jobs,
    sklearn,
)
from benchmarks.data import shape
from benchmarks.harness import Job
from cyclust import metrics
from cyclust._bindings.calls import configuration

THREADS = configuration()["threads"]
PAIR_METRICS = (*EUCLIDEAN * 3, "sqeuclidean", "manhattan", "chebyshev", "cosine", "correlation")
LABEL_FORMS: Any = {
    "integers": np.asarray,
    "text": lambda codes: np.char.add("type ", codes.astype(str)),
    "Series of text": lambda codes: pd.Series(LABEL_FORMS["text"](codes), dtype=object),
}


class Soft(Data):
    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        self.fit = cyclust.fuzzy_cmeans(self.X, cell.k, m=2, init=self.start + 0.1, max_iter=0)
        self.memberships = FORMS[cell.form](self.fit.memberships)


class Labellings:
    """Two that agree on half the rows, and groups of about three rows."""

    def __init__(self, cell: Cell) -> None:
        rng = np.random.default_rng(0)
        truth, other = rng.integers(0, cell.k, (2, cell.n))
        labels = np.where(rng.random(cell.n) < 0.5, rng.permutation(cell.k)[truth], other)
        self.cell, self.labels = replace(cell, dtype="f8"), labels
        self.truth = LABEL_FORMS[cell.form](truth)
        self.groups = LABEL_FORMS[cell.form](rng.integers(0, cell.n // 3, cell.n))


def distances(data: Data) -> Any:
    """By matrix products wherever the metric allows."""
    pairwise, metric = sklearn("metrics.pairwise_distances"), data.cell.metric
    if metric in ("cosine", "correlation", "spearman"):
        return pairwise(data.plain(), metric="cosine")
    if metric == "sqeuclidean":
        return pairwise(data.filled, squared=True)
    return pairwise(data.filled, metric=metric)


def peer_widths(data: Data) -> Any:
    return sklearn("metrics.silhouette_samples")(distances(data), data.labels, metric="precomputed")


def peer_dunn(data: Data) -> float:
    D, same = distances(data), data.labels[:, None] == data.labels
    return D.min(where=~same, initial=np.inf) / D.max(where=same, initial=0)


def peer_connectivity(data: Data) -> float:
    unit = data.cell.metric in ("cosine", "correlation")
    metric = "euclidean" if unit or data.cell.metric == "sqeuclidean" else data.cell.metric
    search = sklearn("neighbors.NearestNeighbors")(n_neighbors=10, metric=metric, n_jobs=THREADS)
    nearest = search.fit(data.plain() if unit else data.filled).kneighbors(return_distance=False)
    return (data.labels[nearest] != data.labels[:, None]).sum(0) @ (1 / np.arange(1, 11))


def peer_scatter(data: Data, name: str) -> float:
    X, labels, n = np.asarray(data.filled), data.labels, data.cell.n
    weights = np.ones(n, X.dtype) if data.weights is None else data.weights.astype(X.dtype)
    sizes = np.bincount(labels, weights)
    means = sparse.csc_array((weights, labels, np.arange(n + 1))) @ X / sizes[:, None]
    if name == "separation":
        return np.average(
            pdist(means), weights=np.outer(sizes, sizes)[np.triu_indices(len(sizes), 1)]
        )
    errors = X - means.astype(X.dtype)[labels]
    squares = np.einsum("ij,ij->i", errors, errors)
    if name == "homogeneity":
        return np.sqrt(squares) @ weights / sizes.sum()
    within = squares @ weights
    between = sizes @ np.square(means - sizes @ means / sizes.sum()).sum(1)
    if name == "explained_variance":
        return 100 * between / (between + within)
    return between / (len(sizes) - 1) / (within / (sizes.sum() - len(sizes)))


def peer_entropy(data: Soft) -> float:
    shares = np.asarray(data.memberships).ravel("K")
    return -(shares @ np.log(shares + np.finfo(shares.dtype).tiny)) / data.cell.n


def peer_coefficient(data: Soft) -> float:
    shares = np.asarray(data.memberships).ravel("K")
    return shares @ shares / data.cell.n


def peer_xie_beni(data: Soft) -> float:
    centers = data.fit.centers
    squares = sklearn("metrics.euclidean_distances")(data.filled, centers, squared=True)
    nearest = pdist(centers, "sqeuclidean").min()
    return np.vdot(np.square(data.fit.memberships), squares) / (data.cell.n * nearest)


def peer_counts(data: Labellings) -> Any:
    return sklearn("metrics.cluster.contingency_matrix")(data.truth, data.labels)


def peer_matching(data: Labellings) -> float:
    counts = peer_counts(data)
    return counts[optimize.linear_sum_assignment(counts, maximize=True)].sum() / data.cell.n


def peer_redundancy(data: Labellings) -> float:
    groups = pd.Series(data.labels).groupby(data.groups, sort=False)
    spans, sizes = groups.nunique(), groups.size()
    return (spans / sizes)[sizes > 1].sum()


def of_pairs(name: str, peer: Callable[[Data], Any], names: tuple[str, ...] = PAIR_METRICS) -> Kind:
    return Kind(
        lambda data: getattr(metrics, name)(data.X, data.labels, metric=data.cell.metric),
        {"scikit-learn": peer},
        lambda n, d, k: n * n * (d + 30) / 4e9 + n * d / 3e7,
        names,
        agree=close,
        data=Clustered,
    )


def of_means(name: str) -> Kind:
    return Kind(
        lambda data: getattr(metrics, name)(data.X, data.labels, sample_weight=data.weights),
        {"NumPy": partial(peer_scatter, name=name)},
        lambda n, d, k: n * (d + 5) / 5e7 + k * k * d / 1e9,
        EUCLIDEAN,
        weights=True,
        agree=close,
        data=Clustered,
    )


def of_memberships(name: str, peer: Callable[[Soft], float]) -> Kind:
    return Kind(
        lambda data: getattr(metrics, name)(data.memberships),
        {"NumPy": peer},
        lambda n, d, k: n * k / 5e7 + (d > 3),
        agree=close,
        data=Soft,
        describe=lambda cell: cell.describe(shape(cell.n, cell.k, cell.dtype)),
    )


def of_labels(
    ours: Callable[[Any], Any], peer: Callable[[Any], Any], by: str = "scikit-learn"
) -> Kind:
    return Kind(
        ours,
        {by: peer},
        lambda n, d, k: n / 2e6 + k * k / 2e7 + (d > 15),
        agree=close,
        data=Labellings,
        forms=("integers", *LABEL_FORMS),
        describe=lambda cell: cell.describe(f"{cell.n:,} rows", f"k={cell.k}"),
    )


def against_truth(name: str, peer: Callable[[Any], Any] | str) -> Kind:
    def score(data: Labellings) -> float:
        return sklearn(f"metrics.{peer}")(data.truth, data.labels)

    return of_labels(
        lambda data: getattr(metrics, name)(data.truth, data.labels),
        peer if callable(peer) else score,
    )


KINDS = {
    "silhouette_samples": of_pairs("silhouette_samples", peer_widths),
    "silhouette by ranks": replace(
        of_pairs("silhouette", lambda data: peer_widths(data).mean(), ("spearman",)),
        cost=lambda n, d, k: n * n * (d + 30) / 4e9 + n * d / 1e7 + (d < 16),
    ),
    "dunn": of_pairs("dunn", peer_dunn),
    "connectivity": replace(
        of_pairs("connectivity", peer_connectivity),
        cost=lambda n, d, k: min(n * n * (d + 10) / 4e9, n * 2 ** min(d, 30) / 2e6) + n * d / 3e7,
    ),
    **{
        name: of_means(name)
        for name in ("calinski_harabasz", "explained_variance", "homogeneity", "separation")
    },
    "partition_coefficient": of_memberships("partition_coefficient", peer_coefficient),
    "partition_entropy": of_memberships("partition_entropy", peer_entropy),
    "xie_beni": Kind(
        lambda data: metrics.xie_beni(data.X, data.fit),
        {"scikit-learn": peer_xie_beni},
        lambda n, d, k: n * (k + d) / 5e7 + (n + 10 * k) * k * d / 1e10,
        EUCLIDEAN,
        agree=close,
        data=Soft,
    ),
    "adjusted_rand": against_truth("adjusted_rand", "adjusted_rand_score"),
    "normalized_mutual_information": against_truth(
        "normalized_mutual_information", "normalized_mutual_info_score"
    ),
    "matched_accuracy": against_truth("matched_accuracy", peer_matching),
    "contingency": against_truth("contingency", peer_counts),
    "redundancy": of_labels(
        lambda data: metrics.redundancy(data.labels, data.groups, adjusted=False),
        peer_redundancy,
        "pandas",
    ),
}


def jobs() -> Iterator[Job]:
    return drawn_jobs(KINDS, count=4)
