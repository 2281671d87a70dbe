"""What a user of the peers would write to choose k, compare methods and resample."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np


def peer_kmeans(X: Any, ks: Sequence[int], n_init: int = 10) -> list[Any]:
    from sklearn.cluster import KMeans

    return [KMeans(k, n_init=n_init, random_state=0).fit_predict(X) for k in ks]


def peer_average(X: Any, ks: Sequence[int]) -> list[Any]:
    from fastcluster import linkage
    from scipy.cluster.hierarchy import fcluster

    tree = linkage(X, "average")
    return [fcluster(tree, k, "maxclust") - 1 for k in ks]


def peer_others(X: Any, k: int, m: float) -> list[Any]:
    """Fuzzy c-means, a map and a mixture."""
    from fcmeans import FCM
    from minisom import MiniSom
    from sklearn.mixture import GaussianMixture

    rows = max(r for r in range(1, int(k**0.5) + 1) if k % r == 0)
    grid = MiniSom(rows, k // rows, X.shape[1], random_seed=0)
    grid.random_weights_init(X)
    grid.train(X, 2 * len(X), random_order=True)
    fuzzy = FCM(n_clusters=k, m=m, random_state=0)
    fuzzy.fit(X)
    return [
        fuzzy.u.argmax(1),
        grid._distance_from_weights(X).argmin(1),
        GaussianMixture(k, random_state=0).fit_predict(X.astype(float)),  # It fails in float32.
    ]


def means_of(X: Any, labels: Any) -> Any:
    return np.array([X[labels == c].mean(0) for c in range(labels.max() + 1)])


def crossed(a: Any, b: Any) -> Any:
    width = b.max() + 1
    return np.bincount(a * width + b, minlength=(a.max() + 1) * width).reshape(-1, width)


def peer_scores(X: Any, labels: Any, D: Any = None) -> dict[str, float]:
    from scipy.spatial.distance import pdist
    from sklearn import metrics

    labels = np.unique(labels, return_inverse=True)[1]
    means, sizes = means_of(X, labels), np.bincount(labels)
    errors = np.linalg.norm(X - means[labels], axis=1)
    products = np.outer(sizes, sizes)[np.triu_indices(len(sizes), 1)]
    return {
        "squares": errors @ errors,
        "homogeneity": errors.mean(),
        "separation": np.average(pdist(means), weights=products),
        "silhouette": metrics.silhouette_score(X, labels)
        if D is None
        else metrics.silhouette_score(D, labels, metric="precomputed"),
        "davies_bouldin": metrics.davies_bouldin_score(X, labels),
        "calinski_harabasz": metrics.calinski_harabasz_score(X, labels),
    }


def scripted_comparison(X: Any, ks: Sequence[int]) -> list[dict[str, float]]:
    """It computes the distances once, and is told a fuzzifier that does not collapse."""
    from sklearn.metrics import pairwise_distances

    found = peer_average(X, ks) + peer_kmeans(X, ks)
    found += [labels for k in ks for labels in peer_others(X, k, 1.05)]
    D = pairwise_distances(X)
    return [peer_scores(X, labels, D) for labels in found]


def scripted_stability(X: Any, ks: Sequence[int], cluster: Callable[..., list[Any]]) -> Any:
    """FOM, APN, AD and ADM at each k."""
    from scipy.spatial.distance import cdist

    full, D, n = cluster(X, ks), cdist(X, X), len(X)
    sums = [D @ np.eye(labels.max() + 1)[labels] for labels in full]
    found = np.zeros((len(ks), 4))
    for j in range(X.shape[1]):
        for i, (a, b) in enumerate(zip(full, cluster(np.delete(X, j, 1), ks), strict=True)):
            counts, after = crossed(a, b), means_of(X, b)
            between = sums[i].T @ np.eye(len(after))[b] / np.outer(counts.sum(1), counts.sum(0))
            found[i] += (
                np.sqrt(((X[:, j] - after[b, j]) ** 2).sum() / (n - len(after))),
                1 - (counts**2 / counts.sum(1, keepdims=True)).sum() / n,
                (counts * between).sum() / n,
                (counts * cdist(means_of(X, a), after)).sum() / n,
            )
    return found / X.shape[1]


def scripted_noise(X: Any, ks: Sequence[int], repeats: int) -> Any:
    """WADP at each k, for average linkage."""
    rng, full, found = np.random.default_rng(0), peer_average(X, ks), np.zeros(len(ks))
    for _ in range(repeats):
        noisy = X + rng.normal(0, 0.1 * X.var(0).mean() ** 0.5, X.shape)
        for i, counts in enumerate(map(crossed, full, peer_average(noisy, ks), strict=True)):
            sizes = counts.sum(1, keepdims=True)
            found[i] += (counts * (sizes - counts) / np.maximum(sizes - 1, 1)).sum() / len(X)
    return found / repeats


def scripted_consensus(X: Any, ks: Sequence[int], cluster: Callable[..., list[Any]]) -> list[Any]:
    """The matrices, by products of indicators, with their PAC and trees."""
    from fastcluster import linkage
    from scipy.spatial.distance import squareform

    rng, n = np.random.default_rng(0), len(X)
    members = [np.zeros((n, 100, k), "f4") for k in ks]
    for r in range(100):
        rows = rng.choice(n, round(0.8 * n), replace=False)
        for marks, labels in zip(members, cluster(X[rows], ks), strict=True):
            marks[rows, r, labels] = 1
    drawn, found = members[0].sum(2), []
    both = drawn @ drawn.T
    for marks in members:
        pairs = squareform(marks.reshape(n, -1) @ marks.reshape(n, -1).T / both, checks=False)
        found.append((((pairs > 0.1) & (pairs <= 0.9)).mean(), linkage(1 - pairs, "average")))
    return found
