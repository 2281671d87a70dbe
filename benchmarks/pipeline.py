"""``cyclust TABLE -m kmeans [-o DIR]`` as a script: ``python pipeline.py TABLE [DIR]``."""

import sys
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn import metrics
from sklearn.cluster import KMeans


def cleaned(path: str) -> Any:
    table = pd.read_csv(path, sep="\t", index_col=0)
    table = table[table.isna().mean(axis=1) <= 0.25]
    table = table.loc[table.var(axis=1).nlargest(8000).index]
    return table.sub(table.mean(axis=1), axis=0).div(table.std(axis=1), axis=0).fillna(0)


def report(folder: Path, rows: Any, D: Any, criteria: Any, fit: Any) -> None:
    import matplotlib

    matplotlib.use("agg")
    import seaborn
    from matplotlib import pyplot

    pd.Series(fit.labels_, rows.index).to_csv(folder / "assignments.tsv", sep="\t")
    pd.DataFrame(fit.cluster_centers_).to_csv(folder / "centers.tsv", sep="\t")
    criteria.to_csv(folder / "criteria.tsv", sep="\t")
    in_order = rows.iloc[fit.labels_.argsort()]
    seaborn.clustermap(in_order, row_cluster=False, metric="correlation").savefig(
        folder / "heatmap.png"
    )
    criteria.plot(subplots=True)[0].figure.savefig(folder / "criteria.png")
    figure, panels = pyplot.subplots(fit.n_clusters)
    for cluster, panel in enumerate(panels):
        panel.plot(rows[fit.labels_ == cluster].to_numpy().T, color="grey", linewidth=0.2)
    figure.savefig(folder / "profiles.png")
    widths = pd.Series(metrics.silhouette_samples(D, fit.labels_, metric="precomputed"))
    figure, axes = pyplot.subplots()
    for _, part in widths.groupby(fit.labels_):
        axes.fill_between(range(len(part)), part.sort_values())
    figure.savefig(folder / "silhouettes.png")


def main(path: str, folder: str = "") -> None:
    rows = cleaned(path)
    D = metrics.pairwise_distances(rows)
    fits = {k: KMeans(k, n_init=10, random_state=0).fit(rows) for k in range(2, 11)}
    scores = {
        k: {
            "inertia": fit.inertia_,
            "silhouette": metrics.silhouette_score(D, fit.labels_, metric="precomputed"),
            "calinski_harabasz": metrics.calinski_harabasz_score(rows, fit.labels_),
            "davies_bouldin": metrics.davies_bouldin_score(rows, fit.labels_),
        }
        for k, fit in fits.items()
    }
    criteria = pd.DataFrame(scores).T
    print(criteria)
    if folder:
        report(Path(folder), rows, D, criteria, fits[criteria["silhouette"].idxmax()])


if __name__ == "__main__":
    main(*sys.argv[1:])
