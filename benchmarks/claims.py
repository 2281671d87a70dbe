"""Put the papers' claims to the test: ``python -m benchmarks.claims [PART ...]``.

Each part prints Markdown tables of means over the seeds; docs/claims.md discusses them.
"""

import argparse
import os
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr

import cyclust
from benchmarks.data import blobs, locate, real
from cyclust import metrics, preprocess

METHODS = {
    "k-means": "kmeans",
    "Lloyd": "kmeans",
    "fuzzy": "fuzzy_cmeans",
    "SOM": "som",
    "SOM r=1": "som",
    "average": "average",
    "centroid": "centroid",
    "Ward": "ward",
    "DIANA": "diana",
}
OPTIONS = {"Lloyd": {"refine": False, "init": "random"}, "SOM r=1": {"radius": (None, 1)}}
CRITERIA = ("elbow", "davies_bouldin", "silhouette", "calinski_harabasz")


class Case(NamedTuple):
    name: str
    X: Any
    truth: Any
    k: int


def labelled(name: str, X: Any, truth: Any) -> Case:
    return Case(name, X, np.asarray(truth), len(set(truth)))


def classes(name: str) -> Any:
    return pd.read_csv(locate(f"{name}.labels.tsv"), sep="\t")["label"].to_numpy()


def expression() -> Iterator[Case]:
    """Genes are standardised, after dropping those that are over a quarter missing."""
    yeast, golub, cells = real("spellman"), real("golub"), cyclust.datasets.pbmc(pca=True)
    keep = preprocess.rows_to_keep(yeast, max_missing=0.25)
    yield labelled("Spellman", preprocess.standardize(yeast[keep]), classes("spellman")[keep])
    yield Case("Golub genes", preprocess.standardize(golub), None, 12)
    yield labelled("Golub samples", golub.T, classes("golub"))
    yield labelled("pbmc", cells.X, cells.labels)


def benchmarks() -> Iterator[Case]:
    """Those that the data folders hold."""
    for name in "iris", "s1", "s4", "a3", "unbalance":
        if locate(f"{name}.tsv.gz"):
            yield labelled(name, real(name), classes(name))


def nested() -> Iterator[Case]:
    """Two senses of the word: groups within groups, of unequal sizes, and rings within rings."""
    rng = np.random.default_rng(0)
    centers = np.zeros((1, 10))
    for spread in 20, 6, 2:
        centers = centers.repeat(3, 0) + spread * rng.normal(size=(3 * len(centers), 10))
    truth = np.arange(27).repeat(rng.geometric(1 / 40, 27))
    yield labelled("groups in groups", centers[truth] + rng.normal(size=(len(truth), 10)), truth)
    truth, angles = np.arange(3).repeat(400), rng.uniform(0, 2 * np.pi, 1200)
    radii = 1 + truth + 0.06 * rng.normal(size=1200)
    yield labelled("rings", np.c_[radii * np.cos(angles), radii * np.sin(angles)], truth)


def show(title: str, header: Sequence[Any], rows: Iterable[Sequence[Any]]) -> None:
    print(f"\n{title}\n")
    for row in header, ["---"] * len(header), *rows:
        print("|", " | ".join(f"{x:.3f}" if isinstance(x, float) else str(x) for x in row), "|")


def scores(case: Case, ks: Any, methods: dict[str, str], seeds: range, **more: Any) -> Any:
    options = {name: OPTIONS[name] for name in methods if name in OPTIONS}
    found = [
        cyclust.compare(
            case.X, ks, methods=methods, options=options, truth=case.truth, rng=seed, **more
        ).scores
        for seed in seeds
    ]
    return {name: np.mean([each[name] for each in found], 0) for name in found[0]}


def structure(seeds: range) -> None:
    """Structure and agreement with the authors' labels, at their number of classes."""
    cases = [*expression(), *benchmarks(), *nested()]
    methods = METHODS | {"single": "single"}
    found = {case.name: scores(case, case.k, methods, seeds) for case in cases}
    for measure in "homogeneity", "separation", "silhouette", "adjusted_rand":
        rows = []
        for case in cases:
            if measure in found[case.name]:
                values = found[case.name][measure][:, 0]
                relative = measure in ("homogeneity", "separation")
                rows.append([case.name, case.k, *values / (values[0] if relative else 1)])
        show(measure + ", relative to k-means" * relative, ["data", "k", *methods], rows)


def noise(seeds: range) -> None:
    methods = {name: METHODS[name] for name in ("k-means", "Lloyd", "SOM", "SOM r=1")}
    rows = []
    for case in *expression(), *benchmarks():
        ks = sorted({case.k, 30}) if case.name in ("Spellman", "Golub genes", "pbmc") else [case.k]
        level = 0.1 if case.X.shape[1] > 2 else 0.01
        measures = ["wadp", "seed_stability"]
        found = scores(case, ks, methods, seeds, measures=measures, noise=level, n_repeats=4)
        for j, k in enumerate(ks):
            pairs = zip(found["wadp"][:, j], found["seed_stability"][:, j], strict=True)
            rows.append([case.name, k, *(f"{a:.3f} ({b:.3f})" for a, b in pairs)])
    show("WADP (and the same share from reseeding alone)", ["data", "k", *methods], rows)


def radius(seeds: range) -> None:
    ks, rows = (4, 9, 25, 64), []
    for case in *expression(), *benchmarks():
        if len(case.X) < 500:
            continue
        complete, same = preprocess.impute(case.X), 0
        excess, agreement = np.zeros((2, len(ks)))
        for seed in seeds:
            start = cyclust.kmeans(complete, 9, refine=False, max_iter=0, rng=seed).centers
            flat = cyclust.som(case.X, 9, init=start, radius=0, tol=0, epochs=1000)
            lloyd = cyclust.kmeans(case.X, 9, init=start, refine=False, tol=0)
            same += np.array_equal(flat.labels, lloyd.labels)
            for j, k in enumerate(ks):
                fits = cyclust.som(case.X, k, rng=seed), cyclust.kmeans(case.X, k, rng=seed)
                excess[j] += np.divide(*(metrics.homogeneity(case.X, fit) for fit in fits))
                agreement[j] += metrics.adjusted_rand(*fits)
        cells = zip(excess / len(seeds), agreement / len(seeds), strict=True)
        rows.append(
            [case.name, f"{same} of {len(seeds)}", *(f"{e:.3f} ({a:.2f})" for e, a in cells)]
        )
    title = "The default SOM's homogeneity over that of k-means (and their adjusted Rand index)"
    show(title, ["data", "radius 0 equals Lloyd", *(f"k={k}" for k in ks)], rows)


def topography(seeds: range) -> None:
    rows = []
    for case in *expression(), *benchmarks():
        if len(case.X) < 500:
            continue
        some = np.linspace(0, len(case.X) - 1, 300).astype(int)
        distances, found = pdist(preprocess.impute(case.X)[some]), []
        for seed in seeds:
            for end in 0.0, 0.4, 0.7, 1.0:
                for start in end, 1.2, 3.0:
                    fit = cyclust.som(case.X, (6, 6), radius=(start, end), init="sample", rng=seed)
                    order = spearmanr(distances, pdist(fit.positions[fit.labels[some]]))[0]
                    found.append([fit.topographic_error, fit.quantization_error, order])
        rows.append([case.name, *spearmanr(found)[0][0, 1:]])
    title = "Rank correlation of the topographic error, over 6 x 6 maps of 12 schedules, with"
    show(title, ["data", "quantization error", "preservation of distances"], rows)


def accuracy(seeds: range) -> None:
    """k-means and EM are told k. The four criteria choose it from 2 to 1.5 k + 3."""
    rows, speeds = [], []
    for case in *expression(), *benchmarks():
        if case.truth is None:
            continue
        found, work = [], []
        for seed in seeds:
            fits, times = zip(*(timed(fit, case.X, case.k, seed) for fit in FITS), strict=True)
            ks = range(2, case.k * 3 // 2 + 4)
            selection, seconds = timed(cyclust.choose_k, case.X, ks, seed)
            picks = [selection.best[name] for name in CRITERIA]
            chosen = [selection.results[k].labels if k else np.zeros(len(case.X)) for k in picks]
            found.append([metrics.matched_accuracy(case.truth, fit) for fit in (*fits, *chosen)])
            work.append([fits[0].n_iter, fits[2].n_iter, *np.multiply([*times, seconds], 1000)])
        means = np.mean(found, 0)
        cells = [f"{a:.3f} ({k or 'none'})" for a, k in zip(means[3:], picks, strict=True)]
        rows.append([case.name, case.k, *means[:3], *cells])
        speeds.append([case.name, *(f"{x:.0f}" if x > 9 else f"{x:.1f}" for x in np.mean(work, 0))])
    title = "Matched accuracy (and the k chosen on the last seed)"
    show(title, ["data", "k", "Lloyd", "k-means", "EM", *CRITERIA], rows)
    header = ["data", "Lloyd's updates", "EM's last updates", "Lloyd", "k-means", "EM", "choose_k"]
    show("Updates, and milliseconds", header, speeds)


def size(seeds: range) -> None:
    rows = []
    for n in 1_000, 10_000, 100_000, 1_000_000:
        X = blobs(n, 8, 6, seed=0)
        seconds = [timed(fit, X, 6, seeds[0])[1] for fit in FITS]
        for name in "calinski_harabasz", "silhouette":
            sample = {"sample_size": 1000} if n > 10_000 else {}
            seconds += [
                timed(cyclust.choose_k, X, range(2, 9), seeds[0], criteria=name, **sample)[1]
            ]
        rows.append([f"{n:,}", *seconds])
    header = ["rows", "Lloyd", "k-means", "EM", "choose_k, from means", "choose_k, silhouette"]
    show(
        "Seconds at 8 columns and k=6, or k=2..8; over 10,000 rows, 1,000 silhouettes", header, rows
    )


def lloyd(X: Any, k: int, rng: int) -> Any:
    return cyclust.kmeans(X, k, rng=rng, **OPTIONS["Lloyd"])


def timed(fit: Callable[..., Any], X: Any, k: Any, seed: int, **options: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return fit(X, k, rng=seed, **options), time.perf_counter() - start


FITS = lloyd, cyclust.kmeans, cyclust.gaussian_mixture
PARTS = {part.__name__: part for part in (structure, noise, radius, topography, accuracy, size)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.claims")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--seeds", type=int, default=5, help="how many")
    parser.add_argument("--data", help="a folder with s1, s4, a3 and unbalance, and their labels")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {', '.join(unknown)}")
    if options.data:
        os.environ["BENCHMARK_DATA"] = options.data
    # Textbook settings are tried on purpose, and some of them end unconverged.
    warnings.simplefilter("ignore", cyclust.ClusteringWarning)
    for name in options.parts or PARTS:
        PARTS[name](range(options.seeds))


if __name__ == "__main__":
    main()
