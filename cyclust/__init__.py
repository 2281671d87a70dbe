"""Fast, exact clustering for gene-expression data and beyond."""

from importlib import import_module
from types import ModuleType

try:
    from cyclust._config import __version__, show_config
except ModuleNotFoundError as error:
    if error.name != "cyclust._bindings.calls":
        raise
    raise ImportError(
        f"{__path__[0]} is cyclust's source, with nothing built. Run `pip install -e .` in the "
        "checkout, or start Python elsewhere to use an installed copy"
    ) from error

from cyclust import datasets, io, metrics, preprocess
from cyclust._evaluation import Comparison, Consensus, Selection, choose_k, compare, consensus
from cyclust._methods.agglomerative import agglomerative
from cyclust._methods.clustering import Clustering
from cyclust._methods.divisive import divisive
from cyclust._methods.fuzzy import FuzzyResult, fuzzy_cmeans
from cyclust._methods.kmeans import KMeansResult, kmeans
from cyclust._methods.mixture import MixtureResult, gaussian_mixture
from cyclust._methods.som import MergedMap, SOMResult, som
from cyclust._methods.tree import Tree
from cyclust._warnings import ClusteringWarning
from cyclust.io import load, save

__all__ = [
    "Clustering",
    "ClusteringWarning",
    "Comparison",
    "Consensus",
    "FuzzyResult",
    "KMeansResult",
    "MergedMap",
    "MixtureResult",
    "SOMResult",
    "Selection",
    "Tree",
    "__version__",
    "agglomerative",
    "choose_k",
    "compare",
    "consensus",
    "datasets",
    "divisive",
    "fuzzy_cmeans",
    "gaussian_mixture",
    "io",
    "kmeans",
    "load",
    "metrics",
    "preprocess",
    "save",
    "show_config",
    "som",
]


def __getattr__(name: str) -> ModuleType:
    """``plot`` and ``estimators`` are imported when they are first used."""
    if name not in ("plot", "estimators"):
        raise AttributeError(f"module 'cyclust' has no attribute {name!r}")
    return import_module(f"cyclust.{name}")
