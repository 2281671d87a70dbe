"""Measures that fit again: with noise, with other seeds, and with each column left out.

A repeat in which a method fails is left out of its mean.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cyclust._bindings import agreement, validity
from cyclust._evaluation.study import Columns, Fit, Study
from cyclust._input.labels import Labels, as_labels
from cyclust._input.table import Table, as_table, is_flat
from cyclust._measures.labelled import stacked

NOISE, SEEDS = 1, 2  # the purposes of random numbers
LEFT_OUT = ("fom", "apn", "adm", "ad")


def wadp(study: Study, fits: Sequence[Fit], _: Collection[str]) -> Columns:
    """The share of pairs that noise parts. The seed stays the same, and so do the missing cells."""
    rows = study.table.rows.working()
    spread = np.sqrt(np.ma.masked_invalid(rows).var(0).mean())

    def with_noise(number: int, study: Study) -> Study:
        noise = study.draws(NOISE, number).normal(0, study.settings.noise * spread, rows.shape)
        return study.on(rows + noise)

    return {"wadp": _parted_pairs(study, fits, with_noise)}


def seed_stability(study: Study, fits: Sequence[Fit], _: Collection[str]) -> Columns:
    """The share of pairs that another seed parts; 0 for a method that draws no random numbers."""

    def reseeded(number: int, study: Study) -> Study:
        return replace(study, seed=int(study.draws(SEEDS, number).integers(2**63)))

    random = np.array([study.methods[fit.method].random for fit in fits])
    shares = np.zeros(len(fits))
    if random.any():
        methods = {name: method for name, method in study.methods.items() if method.random}
        chosen = [fit for fit in fits if fit.method in methods]
        shares[random] = _parted_pairs(replace(study, methods=methods), chosen, reseeded)
    return {"seed_stability": shares}


def columns_left_out(study: Study, fits: Sequence[Fit], wanted: Collection[str]) -> Columns:
    """FOM, APN, ADM and AD, each a mean over the columns, all from the same fits."""
    table, call = study.table, study.crew.call()
    plain = as_table(table, "euclidean", call)
    distances: Sequence[NDArray[np.float64] | None] = [None] * len(fits)
    if "ad" in wanted:
        codes, ks = stacked([fit.labels for fit in fits])
        distances = np.hsplit(
            validity.mean_distances(table.rows, codes, ks, call), ks.cumsum()[:-1]
        )

    def without(column: int, study: Study) -> NDArray[np.float64]:
        found = np.full((len(fits), len(LEFT_OUT)), np.nan)
        reduced = np.delete(table.values, column, 1)
        kept, call = _usable_rows(reduced, table.metric), study.crew.call()
        if not kept.any():
            return found
        whole = bool(kept.all())
        rows = plain if whole else as_table(table.values[kept], "euclidean", call)
        refits = study.on(reduced if whole else reduced[kept], kept).fit()
        for i, (fit, means) in enumerate(zip(fits, distances, strict=True)):
            if (refit := refits[fit.method, fit.k]).counts():
                full = fit.labels if whole else as_labels(fit.labels.codes[kept])
                if means is not None and not whole:
                    means = means[kept].take(full.names, 1)
                found[i] = _changes(study, rows, full, refit.labels, column, means)
        return found

    means = _mean(study.repeat(without, table.d))
    return {name: means[:, j] for j, name in enumerate(LEFT_OUT) if name in wanted}


def _changes(
    study: Study,
    table: Table,
    full: Labels,
    reduced: Labels,
    column: int,
    distances: NDArray[np.float64] | None,
) -> list[float]:
    call = study.crew.call()
    found = agreement.change(table.rows, full, reduced, column, call)
    if distances is not None:
        found["ad"] = agreement.average_distance(distances, full, reduced, call)
    return [found.get(name, np.nan) for name in LEFT_OUT]


def _usable_rows(values: NDArray[np.floating], metric: str) -> NDArray[np.bool_]:
    """Those that losing a column has left neither empty nor, where that matters, flat."""
    usable = ~np.isnan(values).all(1)
    if usable.any() and metric in ("cosine", "correlation", "absolute_correlation", "spearman"):
        usable &= ~is_flat(values, metric)
    return usable


def _parted_pairs(
    study: Study, fits: Sequence[Fit], alter: Callable[[int, Study], Study]
) -> NDArray[np.float64]:
    def once(number: int, study: Study) -> list[float]:
        refits, call = alter(number, study).fit(), study.crew.call()
        return [
            agreement.Overlap(fit.labels, refit.labels, call).parted_pairs()
            if (refit := refits[fit.method, fit.k]).counts()
            else np.nan
            for fit in fits
        ]

    return _mean(study.repeat(once, study.settings.n_repeats))


def _mean(repeats: ArrayLike) -> NDArray[np.float64]:
    """Huge distances are first divided by a power of two, which keeps their sum finite."""
    known = np.ma.masked_invalid(repeats)
    unit = np.where(known.filled(0).max(0) > 1e100, 2.0**64, 1.0)
    return np.asarray((known / unit).mean(0).filled(np.nan) * unit)
