"""Figures of results. Drawing needs the extra ``cyclust[plot]``.

A function that draws one panel takes ``ax`` and returns it. One that draws several takes
``figure``, which may be a SubFigure, and returns that. Without either, pyplot makes a new figure.
"""

from cyclust.plot._clusters import profiles, silhouettes
from cyclust.plot._colors import cluster_colors
from cyclust.plot._dendrogram import dendrogram
from cyclust.plot._heatmap import heatmap
from cyclust.plot._scores import criteria

__all__ = [
    "cluster_colors",
    "criteria",
    "dendrogram",
    "heatmap",
    "profiles",
    "silhouettes",
]
