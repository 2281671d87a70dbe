import numpy as np

from oracles.distances import distance


def silhouettes(D, labels):
    widths = np.zeros(len(D))
    for i, own in enumerate(labels):
        means = {}
        for c in set(labels):
            known = D[i, (labels == c) & (np.arange(len(D)) != i) & ~np.isnan(D[i])]
            if known.size:
                means[c] = known.mean()
        a = means.pop(own, np.nan)
        b = min(means.values(), default=np.nan)
        if np.isnan(b) or ((labels == own).sum() > 1 and a != b):
            widths[i] = (b - a) / max(a, b)
    return widths


def means_of(X, labels):
    return np.array(
        [np.ma.masked_invalid(X[labels == c]).mean(0).filled(np.nan) for c in np.unique(labels)]
    )


def calinski_harabasz(X, labels):
    means = means_of(X, labels)
    within = np.nansum((X - means[np.unique(labels, return_inverse=True)[1]]) ** 2)
    between = np.nansum((X - np.nanmean(X, 0)) ** 2) - within
    return between / (len(means) - 1) / (within / (len(X) - len(means)))


def davies_bouldin(X, labels):
    means = means_of(X, labels)
    spreads = [
        np.mean([distance(x, mean, "euclidean") for x in X[labels == c]])
        for c, mean in zip(np.unique(labels), means, strict=True)
    ]
    k = range(len(means))
    return np.mean(
        [
            max(
                (spreads[a] + spreads[b]) / distance(means[a], means[b], "euclidean")
                for b in k
                if b != a
            )
            for a in k
        ]
    )
