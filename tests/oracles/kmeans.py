import numpy as np

from oracles.distances import squares, working_rows


def lloyd(X, start, steps, weights=None, metric="euclidean"):
    """Labels, centres and inertia after `steps` updates, or None if a cluster empties."""
    X = working_rows(X, metric)
    sphere = {"spearman": "correlation"}.get(metric, metric)
    centers = working_rows(start, sphere).copy()
    weights = np.ones(len(X)) if weights is None else weights
    for step in range(steps + 1):
        D = squares(X, centers)
        labels = D.argmin(1)
        if not np.bincount(labels, weights, len(centers)).all():
            return None
        if step == steps:
            return labels, centers, weights @ D.min(1)
        for c in range(len(centers)):
            rows, w = X[labels == c], weights[labels == c]
            seen = w @ ~np.isnan(rows)
            if metric != "euclidean":
                centers[c] = 0
            centers[c, seen > 0] = (w @ np.nan_to_num(rows))[seen > 0] / seen[seen > 0]
        centers = working_rows(centers, sphere)
    return None


def least_inertia(X, k):
    """By trying every labelling."""
    labellings = np.indices((k,) * len(X)).reshape(len(X), -1).T
    members = labellings[:, None] == np.arange(k)[:, None]
    explained = ((members @ X) ** 2).sum(2) / np.maximum(members.sum(2), 1)
    return (X**2).sum() - explained.sum(1).max()
