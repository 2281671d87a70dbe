"""A small result of each kind. ``python tests/examples.py`` saves those that have no file yet."""

from functools import cache

import cyclust
from cyclust.io import save
from cyclust.io._archive import VERSION

from support import DATA, table

FITS = {
    "Clustering": lambda X: cyclust.agglomerative(X).cut(3),
    "KMeansResult": lambda X: cyclust.kmeans(X, 3, rng=0),
    "FuzzyResult": lambda X: cyclust.fuzzy_cmeans(X, 3, rng=0),
    "MixtureResult": lambda X: cyclust.gaussian_mixture(X, 3, rng=0),
    "SOMResult": lambda X: cyclust.som(X, (2, 3), rng=0),
    "MergedMap": lambda X: cyclust.som(X, (2, 3), rng=0).merge(3),
    "Tree": lambda X: cyclust.divisive(X),
    "Selection": lambda X: cyclust.choose_k(X, [2, 3], method="ward", rng=0),
    "Comparison": lambda X: cyclust.compare(X, [2, 3], methods=["kmeans", "average"], rng=0),
    "Consensus": lambda X: cyclust.consensus(X, [2, 3], n_resamples=20, rng=0),
}


def rows():
    return table("iris").iloc[::5].rename(index="flower {}".format)


@cache
def example(kind):
    return FITS[kind](rows())


if __name__ == "__main__":
    for kind in FITS:
        path = DATA / "saved" / f"{kind}.{VERSION}.cyclust"
        if not path.exists():
            save(example(kind), path)
