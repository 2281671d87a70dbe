"""The choice of k, the comparison, stability and consensus, beside the same jobs in scripts."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

import cyclust
from benchmarks.data import blobs, shape
from benchmarks.harness import Job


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
        GaussianMixture(k, random_state=0).fit_predict(X),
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


def choice(n: int, d: int, top: int, target: float | None = None) -> Job:
    ks = range(2, top + 1)
    return Job(
        f"choose_k, k=2..{top}, {shape(n, d)}",
        partial(blobs, n, d, 8),
        lambda X: cyclust.choose_k(X, ks, rng=0),
        {"scikit-learn": lambda X: [peer_scores(X, each) for each in peer_kmeans(X, ks)]},
        lambda _, ours, theirs: all(
            ours.results[k].inertia <= found["squares"] * 1.001
            for k, found in zip(ks, theirs, strict=True)
        ),
        target,
    )


def comparison(n: int, d: int, top: int, target: float | None = None) -> Job:
    """The script computes the distances once, and is told a fuzzifier that does not collapse."""
    ks = range(2, top + 1)

    def script(X: Any) -> list[dict[str, float]]:
        from sklearn.metrics import pairwise_distances

        found = peer_average(X, ks) + peer_kmeans(X, ks)
        found += [labels for k in ks for labels in peer_others(X, k, 1.05)]
        D = pairwise_distances(X)
        return [peer_scores(X, labels, D) for labels in found]

    return Job(
        f"compare, k=2..{top}, {shape(n, d)}",
        partial(blobs, n, d, 8),
        lambda X: cyclust.compare(X, ks, rng=0),
        {"script": script},
        lambda _, ours, theirs: np.allclose(
            ours.scores["silhouette"][ours.methods.index("average")],
            [found["silhouette"] for found in theirs[: len(ks)]],
        ),
        target,
    )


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


PEERS = {"kmeans": ("scikit-learn", peer_kmeans), "average": ("fastcluster", peer_average)}


def stability(n: int, d: int, method: str, target: float) -> Job:
    ks, (name, cluster), measures = range(2, 7), PEERS[method], ["fom", "apn", "ad", "adm"]

    def agree(_: Any, ours: Any, theirs: Any) -> bool:
        if method == "kmeans":  # The peer stops in other local minima, and a lower AD is better.
            return bool((ours.scores["ad"][0] <= theirs[:, 2] * 1.01).all())
        return np.allclose([ours.scores[each][0] for each in measures], theirs.T)

    return Job(
        f"stability, {method}, k=2..6, {shape(n, d)}",
        partial(blobs, n, d, 5),
        lambda X: cyclust.compare(X, ks, methods=method, measures=measures, rng=0),
        {name: partial(scripted_stability, ks=ks, cluster=cluster)},
        agree,
        target,
    )


def consensus(n: int, d: int, method: str, target: float) -> Job:
    ks, (name, cluster) = range(2, 7), PEERS[method]
    return Job(
        f"consensus, {method}, 100 resamples, k=2..6, {shape(n, d)}",
        partial(blobs, n, d, 5),
        lambda X: cyclust.consensus(X, ks, method=method, rng=0),
        {name: partial(scripted_consensus, ks=ks, cluster=cluster)},
        lambda _, ours, theirs: np.allclose(ours.pac, [pac for pac, _ in theirs], atol=0.1),
        target,
    )


def imputation(n: int, d: int, missing: float) -> Job:
    def peer(X: Any) -> Any:
        from sklearn.impute import KNNImputer

        return KNNImputer(n_neighbors=10).fit_transform(X)

    return Job(
        f"impute, 10 neighbours, {shape(n, d)}, {missing:.0%} missing",
        partial(blobs, n, d, 8, missing=missing),
        lambda X: cyclust.preprocess.impute(X, method="knn"),
        {"scikit-learn": peer},
        lambda _, ours, theirs: np.allclose(ours, theirs),
    )


def jobs() -> Iterator[Job]:
    yield choice(10_000, 60, 15, target=15)
    yield choice(1_500, 17, 9)
    yield comparison(6_000, 60, 12, target=10)
    for method in PEERS:
        yield stability(1_000, 60, method, target=10)
        yield consensus(1_000, 60, method, target=10)
    yield imputation(6_000, 60, 0.05)
