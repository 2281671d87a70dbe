from itertools import combinations

import numpy as np

from oracles.distances import distance, working_rows
from oracles.indices import means_of


def dunn(D, labels):
    same = labels[:, None] == labels
    gap, span = np.nanmin(D[~same]), np.nanmax(D[same])
    return gap / span if span else np.inf * gap if gap else 0


def connectivity(D, labels, n_neighbors=10):
    total = 0
    for i, row in enumerate(D):
        near = [j for j in row.argsort(kind="stable") if j != i and not np.isnan(row[j])]
        total += sum((labels[j] != labels[i]) / r for r, j in enumerate(near[:n_neighbors], 1))
    return total


def homogeneity_and_separation(X, labels, metric):
    rows = working_rows(X, metric)
    means, sizes = means_of(rows, labels), np.bincount(labels)
    metric = metric.replace("spearman", "correlation")
    pairs = list(combinations(range(len(means)), 2))
    return (
        np.nanmean([distance(x, means[c], metric) for x, c in zip(rows, labels, strict=True)]),
        np.average(
            [distance(means[a], means[b], metric) for a, b in pairs],
            weights=[sizes[a] * sizes[b] for a, b in pairs],
        ),
    )


def redundancy(labels, groups):
    return sum(len({labels[i] for i in group}) / len(group) for group in groups)


def parted_pairs(before, after):
    total = 0
    for c in set(before):
        members = np.flatnonzero(before == c)
        parted = [after[i] != after[j] for i, j in combinations(members, 2)]
        total += len(members) * np.mean(parted or [0])
    return total / len(before)


def left_out(X, D, cluster):
    """FOM, APN, AD and ADM, row by row. `cluster` labels the rows of a matrix."""
    full, found = cluster(X), []
    for j in range(X.shape[1]):
        kept = np.flatnonzero(~np.isnan(np.delete(X, j, 1)).all(1))
        reduced = cluster(np.delete(X, j, 1)[kept])
        errors, apn, ad, adm = [], [], [], []
        for place, i in enumerate(kept):
            before, after = kept[full[kept] == full[i]], kept[reduced == reduced[place]]
            means = [
                np.ma.masked_invalid(X[rows]).mean(0).filled(np.nan) for rows in (before, after)
            ]
            errors.append(X[i, j] - means[1][j])
            apn.append(1 - len(set(before) & set(after)) / len(before))
            ad.append(np.nanmean(D[np.ix_(after, full == full[i])], 1).mean())
            adm.append(distance(*means, "euclidean"))
        freedom = np.isfinite(errors).sum() - len(set(reduced))
        found.append([np.sqrt(np.nansum(np.square(errors)) / freedom), *np.mean([apn, ad, adm], 1)])
    return dict(zip(["fom", "apn", "ad", "adm"], np.mean(found, 0), strict=True))


def consensus(n, resamples):
    """From the rows and the labels of each resample. NaN for a pair that was never drawn."""
    drawn, joined = np.zeros((n, n)), np.zeros((n, n))
    for rows, labels in resamples:
        drawn[np.ix_(rows, rows)] += 1
        joined[np.ix_(rows, rows)] += labels[:, None] == labels
    return np.divide(joined, drawn, out=np.full((n, n), np.nan), where=drawn > 0)
