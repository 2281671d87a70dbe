"""Figures of results. Drawing needs the extra ``cyclust[plot]``.

A function that draws one panel takes ``ax`` and returns it. One that draws several takes
``figure``, which may be a SubFigure, and returns that. Without either, pyplot makes a new figure.
"""

from cyclust.plot._clusters import profiles, silhouettes
from cyclust.plot._colors import cluster_colors
from cyclust.plot._dendrogram import dendrogram
from cyclust.plot._heatmap import heatmap
from cyclust.plot._maps import som_codes, som_hits, som_u_matrix
from cyclust.plot._matrices import agreement, consensus_matrix
from cyclust.plot._scatter import scatter
from cyclust.plot._scores import comparison, consensus_cdf, criteria

__all__ = [
    "agreement",
    "cluster_colors",
    "comparison",
    "consensus_cdf",
    "consensus_matrix",
    "criteria",
    "dendrogram",
    "heatmap",
    "profiles",
    "scatter",
    "silhouettes",
    "som_codes",
    "som_hits",
    "som_u_matrix",
]
