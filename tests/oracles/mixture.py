"""EM for Gaussian mixtures, a row at a time and straight from the conditional formulas."""

import numpy as np
from scipy.special import logsumexp
from scipy.stats import multivariate_normal


def as_matrices(covariances):
    if covariances.ndim == 3:
        return covariances
    return np.array([np.diag(variances) for variances in covariances])


def scores(X, weights, means, covariances):
    """The log of each component's weight times its density at each row's observed cells."""
    out = np.empty((len(X), len(weights)))
    for seen in np.unique(~np.isnan(X), axis=0):
        rows = (~np.isnan(X) == seen).all(1)
        for c, matrix in enumerate(as_matrices(covariances)):
            normal = multivariate_normal(means[c, seen], matrix[seen][:, seen], allow_singular=True)
            out[rows, c] = np.log(weights[c]) + normal.logpdf(X[rows][:, seen])
    return out


def log_density(X, *mixture):
    return logsumexp(scores(X, *mixture), 1)


def memberships(X, *mixture):
    return np.exp(scores(X, *mixture) - log_density(X, *mixture)[:, None])


def step(X, row_weights, weights, means, covariances):
    """One update, with a full covariance for each component."""
    shares = memberships(X, weights, means, covariances) * row_weights[:, None]
    counts = shares.sum(0)
    new_means, new_covariances = [], []
    for c, matrix in enumerate(as_matrices(covariances)):
        filled, doubt = X.copy(), np.zeros_like(matrix)
        for row, share in zip(filled, shares[:, c], strict=True):
            lost = np.isnan(row)
            slopes = np.linalg.solve(matrix[~lost][:, ~lost], matrix[~lost][:, lost]).T
            row[lost] = means[c, lost] + slopes @ (row - means[c])[~lost]
            left = matrix[lost][:, lost] - slopes @ matrix[~lost][:, lost]
            doubt[np.ix_(lost, lost)] += share * left
        new_means.append(shares[:, c] @ filled / counts[c])
        gaps = filled - new_means[-1]
        new_covariances.append((gaps.T * shares[:, c] @ gaps + doubt) / counts[c])
    return counts / counts.sum(), np.array(new_means), np.array(new_covariances)
