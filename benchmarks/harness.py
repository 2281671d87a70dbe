"""Time cyclust and its peers on the same job, and check that the answers agree."""

import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

PAUSE = 0.15  # seconds for the previous library's idle threads to stop spinning


@dataclass(frozen=True)
class Job:
    """``ours`` and each peer take what ``data`` returns. A peer imports its library when called,
    and raises NotImplementedError for a job that is not its kind.

    ``agree(data, ours, peers)`` says whether our answer is as good as a peer's.
    """

    name: str
    data: Callable[[], Any]
    ours: Callable[[Any], Any]
    peers: dict[str, Callable[[Any], Any]] = field(default_factory=dict)
    agree: Callable[[Any, Any, Any], bool] | None = None
    target: float | None = None


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    answer: Any


def measure(function: Callable[[Any], Any], data: Any, budget: float) -> Timing:
    """The best time of the runs that fit in ``budget`` seconds, and the first run's peak memory.

    A first run under 2 s may have paid for an import, so it is never the only one.
    """
    time.sleep(PAUSE)
    before = _reset_peak()
    times: list[float] = []
    while not times or sum(times) < budget or (len(times) < 2 and times[0] < 2):
        with warnings.catch_warnings(action="ignore"):
            start = time.perf_counter()
            answer = function(data)
            times.append(time.perf_counter() - start)
        if len(times) == 1:
            megabytes = _status("VmHWM") - before
    return Timing(min(times), megabytes, answer)


def report(job: Job, budget: float, with_peers: bool = True) -> tuple[str, float | None]:
    """One row of a Markdown table, and the ratio to the fastest peer."""
    data = job.data()
    ours = measure(job.ours, data, budget)
    peers = {}
    for name, peer in job.peers.items() if with_peers else ():
        with suppress(ImportError, NotImplementedError):
            peers[name] = measure(peer, data, budget)
    row = [job.name, _show(ours), "", "", f"{job.target:g}x" if job.target else "", ""]
    ratio = None
    if peers:
        name = min(peers, key=lambda name: peers[name].seconds)
        ratio = peers[name].seconds / ours.seconds
        row[2:4] = f"{name} {_show(peers[name])}", f"{ratio:.1f}x"
        if job.agree:
            differ = [
                n for n, peer in peers.items() if not job.agree(data, ours.answer, peer.answer)
            ]
            row[5] = f"NO: {', '.join(differ)}" if differ else "yes"
    return f"| {' | '.join(row)} |", ratio


HEADER = "| job | cyclust | fastest peer | ratio | target | as good |\n" + "| --- " * 6 + "|"


def _show(timing: Timing) -> str:
    seconds = timing.seconds
    duration = f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"
    return f"{duration}, {timing.megabytes:,.0f} MB"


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
