import numpy as np
from scipy.stats import rankdata


def distance(x, y, metric):
    """Over the shared columns, rescaled as R does. NaN if there is none."""
    shared = ~(np.isnan(x) | np.isnan(y))
    incomplete, stretch = not shared.all(), len(x) / max(shared.sum(), 1)
    x, y = x[shared], y[shared]
    if not len(x):
        return np.nan
    if metric in ("euclidean", "sqeuclidean"):
        return (((x - y) ** 2).sum() * stretch) ** (0.5 if metric == "euclidean" else 1)
    if metric == "manhattan":
        return np.abs(x - y).sum() * stretch
    if metric == "chebyshev":
        return np.abs(x - y).max()
    if metric == "spearman":
        x, y = rankdata(x), rankdata(y)
    if metric != "cosine":
        if (incomplete and len(x) < 3) or np.ptp(x) == 0 or np.ptp(y) == 0:
            return np.nan
        x, y = x - x.mean(), y - y.mean()
    if not x.any() or not y.any():
        return np.nan
    r = x @ y / np.sqrt((x @ x) * (y @ y))
    return max(0, 1 - (abs(r) if metric == "absolute_correlation" else r))


def distances(X, metric="euclidean"):
    X = np.asarray(X, float)
    D = np.zeros((len(X), len(X)))
    for i in range(len(X)):
        for j in range(i):
            D[i, j] = D[j, i] = distance(X[i], X[j], metric)
    return D


def working_rows(X, metric):
    """The rows between which `metric` is Euclidean."""
    X = np.asarray(X, float)
    if metric == "euclidean":
        return X
    if metric == "spearman":
        X = rankdata(X, axis=1, nan_policy="omit")
    if metric != "cosine":
        X = X - np.nanmean(X, 1, keepdims=True)
    return X / np.sqrt(np.nansum(X**2, 1, keepdims=True))


def squares(X, centers):
    """Squared distances from each row to each centre, over the row's observed cells."""
    return np.stack([np.nansum((X - center) ** 2, 1) for center in centers], 1)
