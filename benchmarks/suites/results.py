"""The methods of fitted results and of trees, over drawn cells."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

import cyclust
from benchmarks.cells import (
    EUCLIDEAN,
    Cell,
    Data,
    Kind,
    close,
    drawn_jobs,
    same_labels,
    same_partition,
    sklearn,
)
from benchmarks.harness import Job
from benchmarks.suites.divisive import path_length

FUZZIFIER = 1.3


class Centers(Data):
    """A k-means, a fuzzy c-means, a map and scikit-learn's model, all with the same centres."""

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        few = np.asarray(self.filled)[: 4 * cell.k]
        start = few.reshape(cell.k, 4, cell.d).mean(1, float)
        given: Any = {"init": start, "metric": cell.metric}
        self.kmeans = cyclust.kmeans(few, cell.k, refine=False, max_iter=0, **given)
        given["init"] = self.kmeans.centers  # It moves a centre that has no rows.
        self.fuzzy = cyclust.fuzzy_cmeans(few, cell.k, m=FUZZIFIER, max_iter=0, **given)
        self.map = cyclust.som(few, (1, cell.k), epochs=0, **given)
        self.model = sklearn("cluster.KMeans")(cell.k, init=start, max_iter=1).fit(few)
        self.model.cluster_centers_ = self.kmeans.centers.astype(cell.dtype)


class Mixture(Data):
    """Ours and scikit-learn's, with the same parameters: full ones if the rows are enough."""

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        name = covariance_for(cell.n, cell.d, cell.k)
        self.fit = fit = cyclust.gaussian_mixture(
            self.filled, cell.k, covariance=name, init=self.labels, max_iter=1
        )
        self.model = model = sklearn("mixture.GaussianMixture")(cell.k, covariance_type=name)
        spread = fit.covariances
        roots = np.linalg.inv(np.linalg.cholesky(spread)).mT if name == "full" else spread**-0.5
        model.weights_, model.covariances_ = fit.weights, spread
        model.means_, model.precisions_cholesky_ = (
            a.astype(cell.dtype) for a in (fit.centers, roots)
        )


class Fitted(Data):
    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        self.fit = cyclust.fuzzy_cmeans(self.X, cell.k, m=2, init=self.start, max_iter=0)


class Mapped(Data):
    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        self.map = cyclust.som(self.X, 4 * cell.k, epochs=3, rng=0)
        self.k = min(cell.k, np.count_nonzero(self.map.hits))


class Grown(Data):
    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        self.tree = cyclust.agglomerative(self.X, linkage="ward")
        self.height = self.tree.linkage[-cell.k : -cell.k + 2 or None, 2].mean()


def covariance_for(n: int, d: int, k: int) -> str:
    return "full" if n > 3 * k * d else "diag"


def peer_memberships(data: Centers) -> Any:
    squares = sklearn("metrics.euclidean_distances")(data.plain(), data.fuzzy.centers, squared=True)
    squares += np.finfo(squares.dtype).tiny  # A row may be a centre.
    shares = (squares.min(1, keepdims=True) / squares) ** (1 / (FUZZIFIER - 1))
    return shares / shares.sum(1, keepdims=True)


def peer_merge(data: Mapped) -> Any:
    model = sklearn("cluster.KMeans")(data.k, n_init=10, random_state=0)
    return model.fit(data.map.centers, sample_weight=data.map.hits).labels_[data.map.labels]


def of_centers(ours: Callable[[Centers], Any], **more: Any) -> Kind:
    kind = Kind(
        ours,
        {"scikit-learn": lambda data: data.model.predict(data.plain())},
        lambda n, d, k: (n + 30 * k) * k * (d + 20) / 2e10 + n * d / 5e7,
        agree=same_labels,
        data=Centers,
    )
    return replace(kind, **more)


def mixture_cost(n: int, d: int, k: int) -> float:
    return n * (k + 5) * (d + 50) * (1 + d / 10 * (covariance_for(n, d, k) == "full")) / 1e9


def of_mixture(ours: str, theirs: str, agree: Callable[..., bool] = close) -> Kind:
    return Kind(
        lambda data: getattr(data.fit, ours)(data.X),
        {"scikit-learn": lambda data: getattr(data.model, theirs)(data.filled)},
        mixture_cost,
        EUCLIDEAN,
        agree=agree,
        data=Mixture,
        describe=lambda cell: f"{covariance_for(cell.n, cell.d, cell.k)}, {cell}",
    )


def of_rows(cell: Cell) -> str:
    return f"{cell.n:,} rows, k={cell.k}"


def of_tree(ours: Callable[[Grown], Any], peer: Any = None, **more: Any) -> Kind:
    """By default, for a method that needs the tree alone."""
    kind = Kind(
        ours,
        {"SciPy": peer} if peer else {},
        lambda n, d, k: n / 5e5 + (d > 3),
        EUCLIDEAN,
        agree=close,
        data=Grown,
        incomplete=0,
        describe=of_rows,
    )
    return replace(kind, **more)


KINDS = {
    "k-means predict": of_centers(lambda data: data.kmeans.predict(data.X)),
    "fuzzy predict": of_centers(lambda data: data.fuzzy.predict(data.X)),
    "map predict": of_centers(lambda data: data.map.predict(data.X)),
    "fuzzy predict_memberships": of_centers(
        lambda data: data.fuzzy.predict_memberships(data.X),
        peers={"NumPy": peer_memberships},
        cost=lambda n, d, k: (n + 30 * k) * k * (d + 200) / 1e10 + n * d / 5e7,
        agree=close,
    ),
    "mixture predict": of_mixture("predict", "predict", same_labels),
    "mixture predict_memberships": of_mixture("predict_memberships", "predict_proba"),
    "mixture log_density": of_mixture("log_density", "score_samples"),
    "mixture sample": replace(
        of_mixture("", ""),
        ours=lambda data: data.fit.sample(data.cell.n, rng=0),
        peers={"scikit-learn": lambda data: data.model.sample(data.cell.n)},
        agree=None,
        incomplete=0,
    ),
    "map merge": Kind(
        lambda data: data.map.merge(data.k, rng=0),
        {"scikit-learn, 10 starts": peer_merge},
        lambda n, d, k: n * (k + 20) * (d + 20) / 2e9 + k / 1000 + k * k * d / 2e7,
        EUCLIDEAN,
        data=Mapped,
    ),
    **{
        name: Kind(
            ours,
            {"NumPy": peer},
            lambda n, d, k: n * k / 5e7 + (d > 3),
            agree=same_labels,
            data=Fitted,
            describe=of_rows,
        )
        for name, ours, peer in [
            (
                "sizes",
                lambda data: data.fit.sizes,
                lambda data: np.bincount(data.fit.labels, minlength=data.cell.k),
            ),
            (
                "fuzzy cores",
                lambda data: data.fit.cores(),
                lambda data: np.where(data.fit.memberships.max(1) < 0.5, -1, data.fit.labels),
            ),
        ]
    },
    "tree cut": of_tree(
        lambda data: data.tree.cut(data.cell.k),
        lambda data: hierarchy.fcluster(data.tree.linkage, data.cell.k, "maxclust"),
        agree=same_partition,
    ),
    "tree cut at a height": of_tree(
        lambda data: data.tree.cut(height=data.height),
        lambda data: hierarchy.fcluster(data.tree.linkage, data.height, "distance"),
        agree=same_partition,
    ),
    "tree cut by size": of_tree(
        lambda data: data.tree.cut(max_size=data.cell.n // data.cell.k),
        lambda data: hierarchy.fcluster(
            data.tree.linkage,
            data.cell.n // data.cell.k,
            "monocrit",
            monocrit=data.tree.linkage[:, 3].copy(),
        ),
        agree=same_partition,
    ),
    "tree leaves": of_tree(
        lambda data: data.tree.leaves, lambda data: hierarchy.leaves_list(data.tree.linkage)
    ),
    "tree coefficient": of_tree(lambda data: data.tree.coefficient),
    "tree to_newick": of_tree(lambda data: data.tree.to_newick()),
    "tree cophenetic": of_tree(
        lambda data: data.tree.cophenetic(),
        lambda data: hierarchy.cophenet(data.tree.linkage),
        cost=lambda n, d, k: n * n / 1e8 + (d > 3),
    ),
    "tree cophenetic_correlation": of_tree(
        lambda data: data.tree.cophenetic_correlation(data.X),
        lambda data: hierarchy.cophenet(data.tree.linkage, pdist(data.X))[0],
        cost=lambda n, d, k: n * n * (d + 50) / 4e9,
        describe=Cell.without_k,
    ),
    "tree ordered": of_tree(
        lambda data: data.tree.ordered(data.X).leaves,
        lambda data: hierarchy.leaves_list(
            hierarchy.optimal_leaf_ordering(data.tree.linkage, np.asarray(data.X))
        ),
        cost=lambda n, d, k: n * n * (d + n) / 4e9,
        agree=lambda data, ours, theirs: (
            path_length(np.asarray(data.X, float), ours)
            <= path_length(np.asarray(data.X, float), theirs) * (1 + 1e-6)
        ),
        describe=Cell.without_k,
    ),
}


def jobs() -> Iterator[Job]:
    return drawn_jobs(KINDS, count=4)
