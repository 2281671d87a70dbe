"""The driver for Dask arrays: one task a chunk of rows, on whichever scheduler is current."""

import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import accumulate
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from cyclust._bindings.calls import Call
from cyclust._input.cells import Cells, for_core, is_instance, is_lazy, refuse_columns
from cyclust._input.chunks import Block, Chunks, Job, Merge, RowTask, on_rows
from cyclust._optional import require

FAN_IN = 32  # values merged by one task


def as_dask_array(X: Any) -> Cells:
    """A Dask array, frame or series, or an xarray around one, as an array of known shape."""
    names = None
    if hasattr(X, "to_dask_array"):
        if X.ndim == 2:
            names = X.columns.to_numpy()
            refuse_columns([t.kind not in "biuf" and t != "category" for t in X.dtypes], names, "X")
        plain = X.ndim == 1 or all(isinstance(dtype, np.dtype) for dtype in X.dtypes)
        X = (X if plain else X.astype(float)).to_dask_array()
    elif not is_instance(X, "dask.array", "Array"):
        X = X.data
    if np.isnan(X.shape).any():
        X = X.copy().compute_chunk_sizes()
    return Cells(X, None, names)


@dataclass(frozen=True, eq=False)
class DaskRows(Chunks):
    """A Dask array. Its rows stay where they are: models go to them, and statistics come back."""

    def aligned(self) -> Self:
        """With whole rows in each chunk, no chunk empty, and the weights cut alike."""
        values = self.values.rechunk((tuple(filter(None, self.values.chunks[0])), self.d))
        return replace(self, values=values, weights=_beside(values, self.weights))

    def reduce[Value](
        self,
        task: Callable[[Block, Call], Value],
        merge: Merge[Value],
        call: Call,
        labels: Sequence[Any] = (),
    ) -> Value:
        dask, name = require("dask"), uuid.uuid4().hex
        graph, inputs = self._graph_with(labels) if labels else self._graph
        get = dask.base.get_scheduler(collections=[self.values])
        # A worker runs a task on each of its threads. Only local threads are ours to share out.
        options, n_threads = {}, 1
        if get is require("dask.threaded").get:
            workers = min(call.n_threads, dask.config.get("num_workers", None) or call.n_threads)
            options, n_threads = {"num_workers": workers}, max(1, workers // len(inputs))
        job, graph = self.job(task), dict(graph)
        level: list[Any] = []
        for first, keys in zip(accumulate(self.values.chunks[0], initial=0), inputs, strict=False):
            key = f"cyclust-pass-{name}", first
            level.append(key)
            graph[key] = _task(key, partial(_attempt, job, n_threads, first), keys)
        while len(level) > FAN_IN:
            groups = [level[i : i + FAN_IN] for i in range(0, len(level), FAN_IN)]
            level = [(f"cyclust-merge-{name}", len(groups), i) for i in range(len(groups))]
            for key, group in zip(level, groups, strict=True):
                graph[key] = _task(key, partial(_fold, merge), group)
        value = _fold(merge, *get(graph, level, **options))[1]
        if isinstance(value, Exception):
            raise value
        call.poll()
        return value

    def map(self, task: RowTask, call: Call, dtype: Any, width: int | None = None) -> Any:
        return self.values.map_blocks(
            partial(_lazily, self.job(partial(on_rows, task))),
            name=f"cyclust-rows-{uuid.uuid4().hex}",
            chunks=(self.values.chunks[0], *([] if width is None else [(width,)])),
            drop_axis=1 if width is None else [],
            meta=np.empty((0,) * (1 if width is None else 2), dtype),
        )

    @cached_property
    def _graph(self) -> tuple[dict[Any, Any], list[tuple[Any, ...]]]:
        return self._graph_with([])

    def _graph_with(self, labels: Sequence[Any]) -> tuple[dict[Any, Any], list[tuple[Any, ...]]]:
        """The tasks that make the blocks, and the keys of each block's arguments.

        They are optimised together, so that labels computed from the rows do not read them again.
        """
        arrays = [self.values, self.weights, *(_beside(self.values, each) for each in labels)]
        count, flatten = self.values.numblocks[0], require("dask.core").flatten
        keys = [[None] * count if a is None else list(flatten(a.__dask_keys__())) for a in arrays]
        present = [a for a in arrays if a is not None]
        merged = require("dask.highlevelgraph").HighLevelGraph.merge(
            *(a.__dask_graph__() for a in present)
        )
        graph = self.values.__dask_optimize__(merged, [a.__dask_keys__() for a in present])
        return dict(graph), list(zip(*keys, strict=True))


def _task(key: Any, function: Callable[..., Any], inputs: Sequence[Any]) -> Any:
    spec = require("dask.task_spec")
    return spec.Task(key, function, *(each and spec.TaskRef(each) for each in inputs))


def _beside(values: Any, column: Any) -> Any:
    """A value for each row, cut like the rows. Those in local memory go to the workers once."""
    if column is None:
        return None
    if is_lazy(column):
        return column.rechunk(values.chunks[:1])
    return require("dask.array").from_array(column, values.chunks[:1], name=False).persist()


def _attempt(job: Job, n_threads: int, first: int, *parts: Any) -> tuple[int, Any]:
    """Bad input is returned, so that the same rows are named whichever task ends first."""
    try:
        return first, for_core(job).run(Call(n_threads), first, *parts)
    except (TypeError, ValueError) as error:
        return first, error


def _fold(merge: Merge[Any], *found: tuple[int, Any]) -> tuple[int, Any]:
    found = for_core(found)
    start, merged = found[0]
    for _, value in found:
        if isinstance(value, Exception):
            return start, value
    for first, value in found[1:]:
        merged = merge(merged, value, first - start)
    return start, merged


def _lazily(job: Job, values: Any, block_info: Any = None) -> NDArray[Any]:
    return for_core(job).run(Call(1), block_info[0]["array-location"][0][0], values)
