import numpy as np

from oracles.distances import squares, working_rows


def memberships(D, m):
    """Equation 2 of the paper, from squared distances. A row on centres is shared among them."""
    U = (D == 0).astype(float)
    free = ~U.any(1)
    with np.errstate(over="ignore"):
        U[free] = 1 / ((D[free, :, None] / D[free, None, :]) ** (1 / (m - 1))).sum(2)
    return U / U.sum(1, keepdims=True)


def cmeans(X, start, m, steps, weights=None, metric="euclidean"):
    """Memberships, centres and objective after `steps` updates."""
    X = working_rows(X, metric)
    sphere = {"spearman": "correlation"}.get(metric, metric)
    centers = working_rows(start, sphere)
    weights = np.ones(len(X)) if weights is None else weights
    for _ in range(steps):
        shares = weights[:, None] * memberships(squares(X, centers), m) ** m
        centers = working_rows(shares.T @ np.nan_to_num(X) / (shares.T @ ~np.isnan(X)), sphere)
    D = squares(X, centers)
    U = memberships(D, m)
    return U, centers, weights @ (U**m * D).sum(1)
