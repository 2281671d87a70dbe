"""The engine: fit some methods for some k, on the rows and on altered copies of them."""

import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cyclust._evaluation.crew import Crew
from cyclust._evaluation.methods import Method
from cyclust._input.cells import Cells, Floats
from cyclust._input.labels import Labels
from cyclust._input.options import cluster_count, one_of, real_number, whole_number
from cyclust._input.table import Table, as_table
from cyclust._measures.labelled import labels_for
from cyclust._warnings import muted, warn

Columns = dict[str, NDArray[np.float64]]  # by measure, a number for each fit

# Jobs run side by side only while all of them together hold no more cells than this.
SHARED_CELLS = 2**24
# So many repeats of jobs so small may be too brief to share.
MANY_REPEATS, FEW_CELLS = 20, 2**16


@dataclass(frozen=True, eq=False)
class Fit:
    """One method at one k: its result, or the error that it raised."""

    table: Table
    method: str
    k: int
    seconds: float
    result: Any = None
    error: Exception | None = None
    tree: Any = None

    @cached_property
    def labels(self) -> Labels:
        return labels_for(self.table, self.result.labels)

    def counts(self) -> bool:
        """Whether a repeat enters its mean. Data may defeat a method, but a score must not depend
        on the memory that was free."""
        if isinstance(self.error, MemoryError):
            raise self.error
        return self.error is None

    @property
    def failure(self) -> str | None:
        """Why the fit gets no scores, if it gets none."""
        if self.error is not None:
            return f"{type(self.error).__name__}: {self.error}"
        return "the fit collapsed" if getattr(self.result, "collapsed", False) else None


@dataclass(frozen=True)
class Settings:
    """The options of the measures."""

    sample_size: int | None = None
    n_neighbors: int = 10
    n_repeats: int = 10
    noise: float = 0.1
    n_references: int = 50
    reference: str = "pca"
    truth: Labels | None = None
    groups: Labels | None = None

    def __post_init__(self) -> None:
        if self.sample_size is not None:
            whole_number("sample_size", self.sample_size, 1)
        whole_number("n_neighbors", self.n_neighbors, 1)
        whole_number("n_repeats", self.n_repeats, 1)
        whole_number("n_references", self.n_references, 2)
        real_number("noise", self.noise, 0)
        one_of("reference", self.reference, ("pca", "box"))


@dataclass(frozen=True)
class Study:
    """What is to be fitted, and by whom. Every fit gets the same seed."""

    table: Table
    methods: Mapping[str, Method]
    ks: Sequence[int]
    seed: int
    crew: Crew
    settings: Settings = Settings()

    def fit(self) -> dict[tuple[str, int], Fit]:
        """Every method at every k, in that order. A tree is built once."""
        jobs = [(name, self.ks) for name, method in self.methods.items() if method.tree]
        flat = [name for name, method in self.methods.items() if not method.tree]
        jobs += [(name, [k]) for k in reversed(self.ks) for name in flat]  # the slowest first
        found = {}
        for shared in (False, True):
            chosen = [job for job in jobs if self.shares([job[0]]) == shared]
            for fits in self.crew.map(self._fit_job, chosen, shared):
                found.update({(fit.method, fit.k): fit for fit in fits})
        return {(name, k): found[name, k] for name in self.methods for k in self.ks}

    def repeat[Answer](self, work: Callable[[int, Study], Answer], count: int) -> list[Answer]:
        """``work(number, study)`` for each repeat, where the study has that repeat's threads."""

        def once(number: int, crew: Crew) -> Answer:
            return work(number, replace(self, crew=crew))

        shared = self.shares(self.methods)
        if shared and count >= MANY_REPEATS and self._cells(self.methods) <= FEW_CELLS:
            return self.crew.map_brief(once, range(count))
        return self.crew.map(once, range(count), shared)

    def on(self, values: Floats, rows: Any = slice(None)) -> Study:
        """The same study of other values, which stand for those of its ``rows``."""
        names, weights = (
            None if each is None else each[rows]
            for each in (self.table.row_names, self.table.weights)
        )
        cells, call = Cells(values, names), self.crew.call()
        table = as_table(cells, self.table.metric, call, sample_weight=weights)
        return replace(self, table=table)

    def draws(self, purpose: int, number: int) -> np.random.Generator:
        """The random numbers of one repeat, whichever thread runs it."""
        return np.random.default_rng([self.seed, purpose, number])

    def shares(self, names: Collection[str] = ()) -> bool:
        """Whether jobs that fit these methods may run side by side."""
        small = self._cells(names) * min(self.crew.n_threads, 16) <= SHARED_CELLS
        return small and not any(self.methods[name].foreign for name in names)

    def _cells(self, names: Collection[str]) -> int:
        n, trees = self.table.n, any(self.methods[name].tree for name in names)
        return n * self.table.d + (n * n // 2 if trees else 0)

    def _fit_job(self, job: tuple[str, Sequence[int]], crew: Crew) -> list[Fit]:
        name, ks = job
        method = self.methods[name]
        options = {**method.options, "n_threads": crew.n_threads, "progress": crew.poll}
        if method.random:
            options["rng"] = self.seed
        start = time.perf_counter()
        try:
            if refusal := method.refusal(self.table):
                raise ValueError(f"the method {name!r} {refusal}")
            with muted():
                made = method.fit(self.table, *([] if method.tree else ks), **options)
            seconds = time.perf_counter() - start
            if method.tree:
                return [Fit(self.table, name, k, seconds, made.cut(k), tree=made) for k in ks]
            return [Fit(self.table, name, ks[0], seconds, made)]
        except Exception as error:
            if isinstance(error, TypeError) and not method.foreign:
                raise  # a wrong option
            seconds = time.perf_counter() - start
            return [Fit(self.table, name, k, seconds, error=error.with_traceback(None)) for k in ks]


def as_counts(ks: Any, n: int, least: int = 1) -> list[int]:
    """One k or several, in ascending order."""
    given = list(ks) if isinstance(ks, Iterable) and not isinstance(ks, str) else [ks]
    if not given:
        raise ValueError("ks is empty; give the numbers of clusters to try, such as range(2, 11)")
    argument = "each k in ks"
    return sorted({cluster_count(whole_number(argument, k, least), n, "a k in ks") for k in given})


def require_some(fits: Iterable[Fit]) -> None:
    """Raise the first error if there is nothing else."""
    errors = [fit.error for fit in fits]
    if errors[0] is not None and None not in errors:
        raise errors[0]


def report_trouble(fits: Sequence[Fit]) -> None:
    """One warning for the fits that raised an error, and one for those that did not converge."""

    def listed(some: list[Fit]) -> str:
        more = f" and {len(some) - 3} more" if len(some) > 3 else ""
        return ", ".join(f"{fit.method} at k={fit.k}" for fit in some[:3]) + more

    if failed := [fit for fit in fits if fit.error is not None]:
        warn(f"no result for {listed(failed)} ({failed[0].failure}); see `failures`")
    scored = [fit for fit in fits if not fit.failure]
    if restless := [fit for fit in scored if not getattr(fit.result, "converged", True)]:
        warn(f"not converged: {listed(restless)}")
