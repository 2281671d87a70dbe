import numpy as np

from oracles.distances import squares, working_rows


def positions(shape, grid):
    row, column = np.divmod(np.arange(shape[0] * shape[1]), shape[1])
    return (
        np.c_[column + row % 2 / 2, row * 0.75**0.5] if grid == "hexagonal" else np.c_[column, row]
    )


def grid_distances(shape, grid, toroidal):
    P = positions(shape, grid)
    period = np.array([shape[1], shape[0] * (0.75**0.5 if grid == "hexagonal" else 1)])
    images = [period * (i, j) * toroidal for i in (-1, 0, 1) for j in (-1, 0, 1)]
    if shape[0] == 1:
        images = [image * (1, 0) for image in images]
    return np.min([np.linalg.norm(P[:, None] - P + image, axis=2) for image in images], 0)


def pull(G, radius, neighborhood):
    if neighborhood == "bubble" or radius == 0:
        return 1.0 * (radius + 1e-9 >= G)
    return np.exp(-(G**2) / (2 * radius**2))


def radii(start, end, steps):
    return np.geomspace(1 + end, 1 + start, steps)[::-1] - 1


def onto_sphere(centers, metric):
    return working_rows(centers, {"spearman": "correlation"}.get(metric, metric))


def mean_distance(X, nearest_squares, weights):
    stretch = X.shape[1] / (~np.isnan(X)).sum(1)
    return np.average(np.sqrt(nearest_squares * stretch), weights=weights)


def batch(X, start, G, neighborhood, radius, epochs, weights, metric):
    """The codebook and the training curve."""
    X, centers, curve = working_rows(X, metric), onto_sphere(start, metric), []
    for r in radii(*radius, epochs):
        D = squares(X, centers)
        curve.append(mean_distance(X, D.min(1), weights))
        H = pull(G, r, neighborhood)[:, D.argmin(1)] * weights
        seen = H @ ~np.isnan(X)
        kept = centers if metric == "euclidean" else centers * ~seen.any(1, keepdims=True)
        means = np.divide(H @ np.nan_to_num(X), seen, out=kept.copy(), where=seen > 0)
        centers = onto_sphere(means, metric)
    return centers, curve


def split_mix(state):
    while True:
        z = state = (state + 0x9E3779B97F4A7C15) % 2**64
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        yield z ^ z >> 31


def shuffles(rows, seed):
    """The orders of successive epochs: Fisher and Yates' shuffle, on stream 1 of the seed."""
    bits = split_mix(next(split_mix(next(split_mix(seed)) + 1)))
    rows = list(rows)
    while True:
        for i in range(len(rows) - 1, 0, -1):
            j = next(bits) % (i + 1)
            rows[i], rows[j] = rows[j], rows[i]
        yield rows


def online(X, start, G, neighborhood, radius, epochs, weights, metric, rate, seed):
    """The codebook and the training curve."""
    X, centers, curve = working_rows(X, metric), onto_sphere(start, metric), []
    shown = np.flatnonzero(weights)
    steps, orders = epochs * len(shown), shuffles(shown, seed)
    schedule = zip(radii(*radius, steps), np.linspace(*rate, steps), strict=True)
    for _ in range(epochs):
        nearest = np.zeros(len(X))
        for i in next(orders):
            r, eta = next(schedule)
            eta = 1 - (1 - eta) ** (weights[i] / weights[shown].mean())
            gaps = np.nan_to_num(X[i] - centers)
            D = (gaps**2).sum(1)
            nearest[i] = D.min()
            centers = centers + eta * pull(G[D.argmin()], r, neighborhood)[:, None] * gaps
            centers = onto_sphere(centers, metric)
        curve.append(mean_distance(X, nearest, weights))
    return centers, curve


def measures(X, centers, G, weights, metric):
    """Labels, hits, the two errors and the U-matrix of a codebook."""
    X = working_rows(X, metric)
    D, touching = squares(X, centers), np.isclose(G, 1)
    best = D.argsort(1, kind="stable")
    torn = ~touching[best[:, 0], best[:, 1]] if len(centers) > 1 else np.zeros(len(X))
    heights = (np.sqrt(squares(centers, centers)) * touching).sum(1)
    return {
        "labels": best[:, 0],
        "hits": np.bincount(best[:, 0], weights, len(centers)),
        "quantization_error": mean_distance(X, D.min(1), weights),
        "topographic_error": np.average(torn, weights=weights),
        "u_matrix": heights / np.maximum(touching.sum(1), 1),
    }
