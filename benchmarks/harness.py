"""Time cyclust and its peers on the same job, and check that the answers agree."""

import sys
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

GLANCE = 0.01  # seconds in which idle threads would show that they still spin


@dataclass(frozen=True)
class Job:
    """``ours`` and each peer take what ``data`` returns. A peer imports its library when called,
    and raises NotImplementedError for a job that is not its kind.

    ``agree(data, ours, peers)`` says whether our answer is as good as a peer's, or gives None
    if the two did not do the same job. The ratios of one ``kind`` are summarised together.
    """

    name: str
    data: Callable[[], Any]
    ours: Callable[[Any], Any]
    peers: dict[str, Callable[[Any], Any]] = field(default_factory=dict)
    agree: Callable[[Any, Any, Any], bool | None] | None = None
    target: float | None = None
    kind: str = ""


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    answer: Any

    def __str__(self) -> str:
        seconds = self.seconds
        duration = f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"
        return f"{duration}, {self.megabytes:,.0f} MB"


def measure(function: Callable[[Any], Any], data: Any, budget: float) -> Timing:
    """The best time of the runs that fit in ``budget`` seconds, and the first run's peak memory.

    A first run that imported something, or took under 2 s, is never the only one.
    """
    _let_threads_rest()
    before = _reset_peak()
    times: list[float] = []
    modules, least_runs = len(sys.modules), 1
    while len(times) < least_runs or sum(times) < budget:
        with warnings.catch_warnings(action="ignore"):
            start = time.perf_counter()
            answer = function(data)
            times.append(time.perf_counter() - start)
        if len(times) == 1:
            megabytes = max(_status("VmHWM") - before, 0)
            least_runs += times[0] < 2 or len(sys.modules) > modules
    return Timing(min(times), megabytes, answer)


@dataclass(frozen=True)
class Outcome:
    """``differ`` names the peers whose answer is better, and is None if none was compared."""

    job: Job
    ours: str
    peer: str = ""
    ratio: float | None = None
    differ: list[str] | None = None

    def row(self) -> str:
        ratio = f"{self.ratio:.1f}x" if self.ratio else ""
        target = f"{self.job.target:g}x" if self.job.target else ""
        good = f"NO: {', '.join(self.differ)}" if self.differ else "yes" * (self.differ is not None)
        return f"| {' | '.join([self.job.name, self.ours, self.peer, ratio, target, good])} |"


def run(job: Job, budget: float, with_peers: bool = True) -> Outcome:
    with warnings.catch_warnings(action="ignore"):
        data = job.data()
    ours = measure(job.ours, data, budget)
    peers = {}
    for name, peer in job.peers.items() if with_peers else ():
        try:
            peers[name] = measure(peer, data, budget)
        except ImportError, NotImplementedError:
            pass
        except ValueError as error:
            print(f"{name} fails at {job.name}: {error!s:.80}", file=sys.stderr)
    if not peers:
        return Outcome(job, str(ours), "" if job.peers else "none")
    verdicts = {
        name: verdict
        for name, peer in peers.items()
        if job.agree and (verdict := job.agree(data, ours.answer, peer.answer)) is not None
    }
    fastest = min(peers, key=lambda name: peers[name].seconds)
    return Outcome(
        job,
        str(ours),
        f"{fastest} {peers[fastest]}",
        peers[fastest].seconds / ours.seconds,
        [name for name, good in verdicts.items() if not good] if verdicts else None,
    )


def header(*titles: str) -> str:
    return f"| {' | '.join(titles)} |\n{'| --- ' * len(titles)}|"


def _let_threads_rest() -> None:
    """Wait for the previous library's idle threads to stop spinning."""
    for _ in range(30):
        before = time.process_time()
        time.sleep(GLANCE)
        if time.process_time() - before < GLANCE / 10:
            return


def _status(key: str) -> float:
    with suppress(OSError):
        for line in Path("/proc/self/status").read_text().splitlines():
            if line.startswith(key):
                return int(line.split()[1]) / 1000
    return float("nan")


def _reset_peak() -> float:
    with suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")
    return _status("VmRSS")
