"""Measures of a clustering. ``labels`` is a `Clustering`, or one hashable label for each row."""

from cyclust._measures.external import (
    Contingency,
    adjusted_rand,
    contingency,
    matched_accuracy,
    normalized_mutual_information,
    redundancy,
)
from cyclust._measures.fuzzy import partition_coefficient, partition_entropy, xie_beni
from cyclust._measures.pairs import connectivity, dunn
from cyclust._measures.scatter import (
    calinski_harabasz,
    davies_bouldin,
    explained_variance,
    homogeneity,
    separation,
)
from cyclust._measures.silhouette import silhouette, silhouette_samples

__all__ = [
    "Contingency",
    "adjusted_rand",
    "calinski_harabasz",
    "connectivity",
    "contingency",
    "davies_bouldin",
    "dunn",
    "explained_variance",
    "homogeneity",
    "matched_accuracy",
    "normalized_mutual_information",
    "partition_coefficient",
    "partition_entropy",
    "redundancy",
    "separation",
    "silhouette",
    "silhouette_samples",
    "xie_beni",
]
