"""Replay a tree's merges on a full matrix of distances."""

import numpy as np

SQUARED = ("ward", "centroid", "median")


def to_union(linkage, to_a, to_b, between, size_a, size_b, sizes):
    """Lance and Williams's table."""
    both = size_a + size_b
    match linkage:
        case "single":
            return np.minimum(to_a, to_b)
        case "complete":
            return np.maximum(to_a, to_b)
        case "average":
            return (size_a * to_a + size_b * to_b) / both
        case "weighted":
            return (to_a + to_b) / 2
        case "ward":
            rise = (size_a + sizes) * to_a + (size_b + sizes) * to_b - sizes * between
            return rise / (both + sizes)
        case "centroid":
            return (size_a * to_a + size_b * to_b) / both - size_a * size_b * between / both**2
        case "median":
            return (to_a + to_b) / 2 - between / 4


def replay(tree, distances, linkage, rtol=1e-9, atol=0.0):
    """Assert that each merge joins a closest pair, at its distance. Any tie-break passes.

    `atol` applies to the values that the linkage works on, which may be squares.
    """
    power = 2 if linkage in SQUARED else 1
    D = np.array(distances, float) ** power
    n = len(D)
    assert tree.shape == (n - 1, 4)
    np.fill_diagonal(D, np.inf)
    slots, sizes = {row: row for row in range(n)}, np.ones(n)
    floors = D.min(1)  # never above the least of each row
    for step, (left, right, height, size) in enumerate(tree):
        a, b = slots.pop(int(left)), slots.pop(int(right))
        between = D[a, b]
        slack = rtol * between + atol
        doubtful = np.flatnonzero(floors < between - slack)
        floors[doubtful] = D[doubtful].min(1)
        assert floors.min() >= between - slack, f"merge {step}: {between}, not {floors.min()}"
        assert abs(height**power - between) <= slack, f"merge {step}: {height**power}, {between}"
        union = to_union(linkage, D[a], D[b], between, sizes[a], sizes[b], sizes)
        union[[a, b]] = np.inf
        D[a], D[:, a], D[b], D[:, b] = union, union, np.inf, np.inf
        floors = np.minimum(floors, union)
        floors[a], floors[b] = union.min(), np.inf
        sizes[a] += sizes[b]
        slots[n + step] = a
        assert size == sizes[a]
