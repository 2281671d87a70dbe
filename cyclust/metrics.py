"""Measures of a clustering. ``labels`` is a `Clustering`, or one hashable label for each row."""

from cyclust._measures.fuzzy import *  # noqa: F403
from cyclust._measures.scatter import calinski_harabasz, davies_bouldin, explained_variance
from cyclust._measures.silhouette import silhouette, silhouette_samples

__all__ = [
    "calinski_harabasz",
    "davies_bouldin",
    "explained_variance",
    "silhouette",
    "silhouette_samples",
]
