"""Divisive rules and leaf orders, straight from their definitions."""

from itertools import product

import numpy as np


def splits(linkage):
    """The rows on the left, the rows on the right and the height of each line."""
    members = [[row] for row in range(len(linkage) + 1)]
    for left, right, height, size in linkage:
        members.append(members[int(left)] + members[int(right)])
        assert len(members[-1]) == size
        yield members[int(left)], members[int(right)], height


def first_largest(values):
    return int(np.argmax(values >= values.max() - 1e-11 * np.abs(values).max()))


def splinter(D):
    """Kaufman and Rousseeuw's splinter group, as a mask. Ties go to the lowest row."""
    moved = np.zeros(len(D), bool)
    moved[first_largest(D.sum(1))] = True
    while (rest := np.flatnonzero(~moved)).size > 1:
        within = D[rest] @ ~moved / (len(rest) - 1)
        gains = within - D[rest] @ moved / moved.sum()
        if gains.max() <= 1e-11 * within.max():
            break
        moved[rest[first_largest(gains)]] = True
    return moved


def greatest_cut(D):
    """The greatest sum of distances across a split, of all splits."""
    sides = (np.arange(2 ** (len(D) - 1))[:, None] >> np.arange(len(D)) & 1).astype(float)
    return ((sides @ D) * (1 - sides)).sum(1).max()


def column_means(X):
    """NaN where a column has no cell."""
    with np.errstate(invalid="ignore"):
        return np.nansum(X, 0) / (~np.isnan(X)).sum(0)


def sum_of_squares(X):
    return np.nansum((X - column_means(X)) ** 2)


def path_length(D, order):
    return D[order[:-1], order[1:]].sum()


def shortest_path(linkage, D):
    """The least path length of all 2^(n - 1) leaf orders."""
    orders = [[[row]] for row in range(len(D))]
    for left, right in linkage[:, :2].astype(int):
        pairs = list(product(orders[left], orders[right]))
        orders.append([a + b for a, b in pairs] + [b + a for a, b in pairs])
    return min(path_length(D, order) for order in orders[-1])


def shortest_path_by_ends(linkage, D):
    """The same from each subtree's shortest path between every two of its leaves."""
    paths = [np.zeros((1, 1)) for _ in D]
    for (i, j), (left, right, _) in zip(linkage[:, :2].astype(int), splits(linkage), strict=True):
        steps = D[np.ix_(left, right)]
        entered = np.array([(row[:, None] + steps).min(0) for row in paths[i]])
        through = np.array([(row[:, None] + paths[j]).min(0) for row in entered])
        paths.append(np.full((len(left) + len(right),) * 2, np.inf))
        paths[-1][: len(left), len(left) :] = through
        paths[-1][len(left) :, : len(left)] = through.T
        paths[i] = paths[j] = None
    return paths[-1].min()
