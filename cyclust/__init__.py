"""Fast, exact clustering for gene-expression data and beyond."""

from cyclust import datasets, io, metrics, preprocess
from cyclust._config import __version__, show_config
from cyclust._evaluation import *  # noqa: F403
from cyclust._methods.agglomerative import *  # noqa: F403
from cyclust._methods.clustering import Clustering
from cyclust._methods.divisive import *  # noqa: F403
from cyclust._methods.fuzzy import *  # noqa: F403
from cyclust._methods.kmeans import KMeansResult, kmeans
from cyclust._methods.mixture import *  # noqa: F403
from cyclust._methods.som import *  # noqa: F403
from cyclust._methods.tree import *  # noqa: F403
from cyclust._warnings import ClusteringWarning

__all__ = [
    "Clustering",
    "ClusteringWarning",
    "KMeansResult",
    "__version__",
    "datasets",
    "io",
    "kmeans",
    "metrics",
    "preprocess",
    "show_config",
]
