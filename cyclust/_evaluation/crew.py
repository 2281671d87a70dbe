"""Many small jobs on many threads, with one progress report and one Ctrl-C."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager

from cyclust._bindings.calls import Call
from cyclust._input.options import Progress, running

POLL_SECONDS = 0.05
SECONDS_PER_WORKER = 4e-4


class Stopped(BaseException):
    """Carries a request to stop through code that records ordinary errors and goes on."""


class Crew:
    """Some threads, and ``poll``, which raises when their work should stop.

    Results have the same bits at any thread count, so how jobs are spread changes only the time.
    """

    def __init__(
        self, n_threads: int, poll: Callable[..., object], tally: list[int] | None = None
    ) -> None:
        self.n_threads, self.poll = n_threads, poll
        self.tally = tally or [0, 0]  # jobs done, jobs known

    def call(self) -> Call:
        return Call(self.n_threads, self.poll)

    def map[Item, Answer](
        self, work: Callable[[Item, Crew], Answer], items: Sequence[Item], side_by_side: bool
    ) -> list[Answer]:
        """``work(item, crew)`` for each item, side by side or in turn on the calling thread."""
        self.tally[1] += len(items)
        if side_by_side and min(self.n_threads, len(items)) > 1:
            return self._spread(work, items)
        answers = []
        for item in items:
            answers.append(work(item, Crew(self.n_threads, self.poll)))
            self.tally[0] += 1
            self.poll()
        return answers

    def map_brief[Item, Answer](
        self, work: Callable[[Item, Crew], Answer], items: Sequence[Item]
    ) -> list[Answer]:
        """The same for jobs that are alike and may be mostly Python, so that threads would only
        queue for its lock. The time of the first says how many to use."""
        start = time.perf_counter()
        self.tally[1] += len(items)
        first = work(items[0], Crew(1, self.poll))
        workers = min(self.n_threads, 1 + int((time.perf_counter() - start) / SECONDS_PER_WORKER))
        self.tally[0] += 1
        self.tally[1] -= len(items) - 1  # `map` counts them.
        return [first, *Crew(workers, self.poll, self.tally).map(work, items[1:], True)]

    def _spread[Item, Answer](
        self, work: Callable[[Item, Crew], Answer], items: Sequence[Item]
    ) -> list[Answer]:
        workers, before = min(self.n_threads, len(items)), self.tally[0]
        stop = threading.Event()

        def poll(*_: object) -> None:
            if stop.is_set():
                raise Stopped

        pool = ThreadPoolExecutor(workers, "cyclust")
        try:
            share = self.n_threads // workers
            futures = [pool.submit(work, item, Crew(share, poll)) for item in items]
            pending = set(futures)
            while pending:
                done, pending = wait(pending, POLL_SECONDS, FIRST_EXCEPTION)
                for future in done:
                    future.result()
                self.tally[0] = before + len(items) - len(pending)
                self.poll()
            return [future.result() for future in futures]
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)


@contextmanager
def hired(n_threads: int | None, progress: Progress, name: str) -> Iterator[Crew]:
    """The crew of a public call, whose progress is counted in jobs."""
    tally = [0, 0]

    def poll(*_: object) -> None:
        try:
            call.advance(*tally)
        except Exception as error:
            raise Stopped(error) from None

    with running(n_threads, progress, name, "job") as call:
        try:
            yield Crew(call.n_threads, poll, tally)
        except Stopped as stop:
            raise stop.args[0] from None
