"""Rows that are read a block at a time: what the streaming and the Dask driver share.

A driver does two things. It reduces the blocks to one value in a fixed order, and it maps them to
a value for each row. Tasks and merges may run in other processes, so they must pickle.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from cyclust._bindings.calls import Call
from cyclust._bindings.rows import Frame, Rows
from cyclust._input.cells import Cells, Floats, float_type, for_core, load_cells
from cyclust._input.names import Names
from cyclust._input.table import check_heaviest, checked_rows, heaviest_of

Doubles = NDArray[np.float64]
RowTask = Callable[..., NDArray[Any]]  # task(rows, call=call) has an entry for each row
# merge(earlier, later, the rows from one's start to the other's)
type Merge[Value] = Callable[[Value, Value, int], Value]

PROBES = 24  # rows from which the origin is chosen


class Block(NamedTuple):
    """Consecutive rows from row ``first``, with their share of each labelling."""

    first: int
    values: Floats
    weights: Doubles | None
    labels: Sequence[NDArray[np.int32]]
    rows: Rows


class Job(NamedTuple):
    """A task, and what it takes to open a block for it. Without a frame each block is checked."""

    task: Callable[[Block, Call], Any]
    metric: str
    frame: Frame | None
    row_names: Names

    def run(self, call: Call, first: int, values: Any, weights: Any = None, *labels: Any) -> Any:
        values = load_cells(values).values
        if weights is not None:
            weights = np.ascontiguousarray(load_cells(weights, "sample_weight").values, np.float64)
        if self.frame is not None:
            rows = self.frame.rows(values, weights, call)
        else:
            rows = checked_rows(Cells(values, self.row_names), self.metric, None, call, first)
        codes = [for_core(np.asarray(each, np.int32)) for each in labels]
        return self.task(Block(first, values, weights, codes, rows), call)


class Survey(NamedTuple):
    peak: float
    incomplete: bool
    probes: Floats
    filler: Floats  # an observed cell of each column, or NaN
    weight: float
    heaviest: float
    counts: dict[int, int]  # the rows of positive weight in the block from each first row


@dataclass(frozen=True, eq=False)
class Chunks(ABC):
    """A `Table` that is never whole in memory. Once surveyed, it is not checked again."""

    values: Any
    row_names: Names
    column_names: Names
    metric: str
    weights: Any = None
    shared: Frame | None = None
    total_weight: float = 0.0
    counts: dict[int, int] = field(default_factory=dict)

    @property
    def n(self) -> int:
        return int(self.values.shape[0])

    @property
    def d(self) -> int:
        return int(self.values.shape[1])

    @property
    def float_type(self) -> type:
        """That of arithmetic on the rows. Ranks are whole numbers, so they count as float64."""
        return np.float64 if self.metric == "spearman" else float_type([self.values.dtype])

    @property
    def frame(self) -> Frame:
        assert self.shared is not None, "the rows have not been surveyed"
        return self.shared

    @abstractmethod
    def reduce[Value](
        self,
        task: Callable[[Block, Call], Value],
        merge: Merge[Value],
        call: Call,
        labels: Sequence[Any] = (),
    ) -> Value:
        """Merge the blocks' values, in an order that follows from the blocks alone.

        A merge may be run again after a failure, so it must not change its arguments.
        """

    @abstractmethod
    def map(self, task: RowTask, call: Call, dtype: Any, width: int | None = None) -> Any:
        """One entry for each row, or ``width`` of them. It may be computed only when it is used."""

    def job(self, task: Callable[[Block, Call], Any]) -> Job:
        return Job(task, self.metric, self.shared, self.row_names)

    def surveyed(self, call: Call) -> Self:
        """Check every cell and weight, and find the working units that the blocks share."""
        found = self.reduce(partial(_survey, self.n, self.row_names), _merge_surveys, call)
        check_heaviest(found.heaviest)
        probes = found.probes
        if self.metric == "euclidean":
            probes[0] = np.where(np.isnan(probes).all(0), found.filler, probes[0])
        origin = Rows(probes, self.metric, None, call).origin
        single = self.float_type is np.float32
        frame = Frame(self.n, self.metric, single, found.incomplete, found.peak, origin)
        return replace(self, shared=frame, total_weight=found.weight, counts=found.counts)

    def covering(self, centers: Doubles) -> Self:
        """The same rows, in working units that suit these centres too."""
        frame = self.frame.covering(centers)
        return self if frame is self.frame else replace(self, shared=frame)

    def passes(
        self, chunk_pass: Callable[..., Doubles], merge: Callable[..., None], k: int, call: Call
    ) -> Callable[[Doubles, int], Doubles]:
        """The pass for a family's fit loop, from its binding's ``chunk_pass(rows, model, request,
        call)`` and ``merge(frame, k, request, into, later, offset)``."""

        def accumulate(model: Doubles, request: int) -> Doubles:
            task = partial(_pass, chunk_pass, model, request)
            return self.reduce(task, partial(_merged, merge, self.frame, k, request), call)

        return accumulate


def on_rows(task: RowTask, block: Block, call: Call) -> NDArray[Any]:
    return task(block.rows, call=call)


def joined[Value](earlier: list[Value], later: list[Value], _: int) -> list[Value]:
    return earlier + later


def added(earlier: Doubles, later: Doubles, _: int) -> Doubles:
    return earlier + later


def _pass(chunk_pass: Any, model: Doubles, request: int, block: Block, call: Call) -> Any:
    return chunk_pass(block.rows, model, request, call)


def _merged(
    merge: Any, frame: Frame, k: int, request: int, earlier: Doubles, later: Doubles, offset: int
) -> Doubles:
    merged = earlier.copy()
    merge(frame, k, request, merged, later, offset)
    return merged


def _survey(n: int, row_names: Names, block: Block, _: Call) -> Survey:
    values, weights, rows = block.values, block.weights, block.rows
    places = np.arange(min(n, PROBES)) * n // min(n, PROBES) - block.first
    probes = values[places[(places >= 0) & (places < rows.n)]]
    filler = np.fmax.reduce(values, 0) if rows.incomplete else values[0].copy()
    heaviest = 1.0 if weights is None else heaviest_of(weights, row_names, block.first)
    weight = rows.n if weights is None else float(np.minimum(weights, 1e100).sum())
    counts = {block.first: rows.n if weights is None else int(np.count_nonzero(weights))}
    return Survey(rows.peak, rows.incomplete, probes, filler, weight, heaviest, counts)


def _merge_surveys(a: Survey, b: Survey, _: int) -> Survey:
    return Survey(
        max(a.peak, b.peak),
        a.incomplete or b.incomplete,
        np.concatenate([a.probes, b.probes]),
        np.fmax(a.filler, b.filler),
        a.weight + b.weight,
        max(a.heaviest, b.heaviest),
        a.counts | b.counts,
    )
