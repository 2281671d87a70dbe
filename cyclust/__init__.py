"""Fast, exact clustering for gene-expression data and beyond."""

from cyclust._warnings import ClusteringWarning

__all__ = ["ClusteringWarning"]
