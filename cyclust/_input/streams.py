"""The driver for memory maps and very large arrays: threads take the blocks in turn."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cyclust._bindings.calls import Call, require_memory
from cyclust._input.chunks import Block, Chunks, Merge, RowTask

BLOCK_CELLS = 2**22
FEWEST_ROWS = 256  # or merging the statistics of wide rows would cost more than summing them


@dataclass(frozen=True, eq=False)
class Stream(Chunks):
    """A NumPy array of any numeric type. Only a block at a time is converted, if any is."""

    width: int = 8  # a row counts as at least so many cells, for what a task makes of it

    def reduce[Value](
        self,
        task: Callable[[Block, Call], Value],
        merge: Merge[Value],
        call: Call,
        labels: Sequence[Any] = (),
    ) -> Value:
        merged: list[Value] = []

        def take(first: int, value: Value) -> None:
            merged[:] = [merge(merged[0], value, first) if merged else value]

        self._run(task, take, call, [self.weights, *map(np.asarray, labels)])
        return merged[0]

    def map(self, task: RowTask, call: Call, dtype: Any, width: int | None = None) -> Any:
        if width is None:
            return self.gather(task, call, dtype, ())
        return OnDemand(replace(self, width=width), task, call.n_threads, np.dtype(dtype), width)

    def gather(self, task: RowTask, call: Call, dtype: Any, shape: tuple[int, ...]) -> NDArray[Any]:
        require_memory(self.n * np.prod(shape) * np.dtype(dtype).itemsize)
        found = np.empty((self.n, *shape), dtype)

        def fill(block: Block, call: Call) -> None:
            found[block.first : block.first + block.rows.n] = task(block.rows, call=call)

        self._run(fill, lambda *_: None, call, [])
        return found

    def _run[Value](
        self,
        task: Callable[[Block, Call], Value],
        take: Callable[[int, Value], None],
        call: Call,
        columns: Sequence[Any],
    ) -> None:
        """Hand each block's value to ``take``, in order. Few blocks are under way at any time."""
        step = max(BLOCK_CELLS // max(self.d, self.width), FEWEST_ROWS)
        starts, job, stop = range(0, self.n, step), self.job(task), threading.Event()
        workers = max(1, min(call.n_threads, len(starts)))

        def poll(*_: object) -> None:
            if stop.is_set():
                raise CancelledError

        def work(first: int) -> Any:
            parts = [a if a is None else a[first : first + step] for a in (self.values, *columns)]
            return job.run(Call(call.n_threads // workers, poll), first, *parts)

        pool = ThreadPoolExecutor(workers, "cyclust")
        try:
            futures = _ahead((pool.submit(work, first) for first in starts), 2 * workers)
            for first, future in zip(starts, futures, strict=True):
                take(first, future.result())
                call.poll()
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)


def _ahead[Value](futures: Iterator[Future[Value]], count: int) -> Iterator[Future[Value]]:
    """The same futures, each started ``count`` turns before it is handed over."""
    started: deque[Future[Value]] = deque()
    for future in futures:
        started.append(future)
        if len(started) > count:
            yield started.popleft()
    yield from started


class OnDemand:
    """An n x k array, such as memberships, that is computed from streamed rows when it is read.

    Indexing computes only the rows asked for, and keeps only the columns. ``np.asarray`` and
    pickling compute all of it.
    """

    ndim = 2

    def __init__(
        self, stream: Stream, task: RowTask, n_threads: int, dtype: np.dtype[Any], width: int
    ) -> None:
        self._stream, self._task, self._n_threads = stream, task, n_threads
        self.dtype, self.shape = dtype, (stream.n, width)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> Any:
        rows, columns = (*key, slice(None))[:2] if isinstance(key, tuple) else (key, slice(None))
        rows = slice(None) if rows is ... else rows
        if isinstance(rows, slice):
            return self._compute(rows, lambda part: part[:, columns])
        rows = np.asarray(rows)
        if rows.dtype == bool and rows.shape == self.shape[:1] or not rows.size:
            rows = np.flatnonzero(rows)
        found = self._compute(rows.ravel(), lambda part: part)
        return found[np.arange(rows.size).reshape(rows.shape), columns]

    def max(self, axis: int) -> NDArray[Any]:
        """The largest entry of each row."""
        if axis not in (1, -1):
            raise ValueError("axis must be 1; take np.asarray of the array for any other")
        return self._compute(slice(None), lambda part: part.max(1))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self[:], dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        return np.asarray, (self[:],)

    def __repr__(self) -> str:
        return f"<{self.shape[0]:,} x {self.shape[1]} {self.dtype}, computed on demand>"

    def _compute(self, rows: Any, keep: Callable[[NDArray[Any]], NDArray[Any]]) -> NDArray[Any]:
        shape = keep(np.zeros((1, self.shape[1]))).shape[1:]
        return replace(self._stream, values=self._stream.values[rows]).gather(
            lambda rows, call: keep(self._task(rows, call=call)),
            Call(self._n_threads),
            self.dtype,
            shape,
        )
