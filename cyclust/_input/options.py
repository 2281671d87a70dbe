"""Checks of scalar options, the seed, and the threads and progress bar of a call."""

import math
import os
from collections.abc import Callable, Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from cyclust._bindings.calls import Call
from cyclust._optional import require

Rng = int | np.random.Generator | np.random.SeedSequence | np.random.BitGenerator | None
Progress = bool | Callable[[float, float], object]


def whole_number(argument: str, value: Any, least: int, most: int = 2**62) -> int:
    if type(value) is not int and (isinstance(value, bool) or not isinstance(value, Integral)):
        raise TypeError(f"{argument} must be a whole number, not {value!r}")
    if not least <= int(value) <= most:
        limit = f"at least {least}" if int(value) < least else f"at most {most:,}"
        raise ValueError(f"{argument} must be {limit}, not {value}")
    return int(value)


def real_number(argument: str, value: Any, least: float, most: float = math.inf) -> float:
    if type(value) is not float and (isinstance(value, bool) or not isinstance(value, Real)):
        raise TypeError(f"{argument} must be a number, not {value!r}")
    if not (least <= float(value) <= most and math.isfinite(value)):
        limit = f"of at least {least}" if most == math.inf else f"from {least} to {most}"
        raise ValueError(f"{argument} must be a finite number {limit}, not {value}")
    return float(value)


def true_or_false(argument: str, value: Any) -> bool:
    if not isinstance(value, Integral | np.bool_) or value not in (0, 1):
        raise TypeError(f"{argument} must be True or False, not {value!r}")
    return bool(value)


def one_of(argument: str, value: Any, names: Collection[str]) -> str:
    if not isinstance(value, str) or value not in names:
        raise ValueError(f"{argument} must be one of {', '.join(map(repr, names))}; not {value!r}")
    return value


def cluster_count(k: Any, n: int, argument: str = "k") -> int:
    k = whole_number(argument, k, 1, 2**23)
    if k > n:
        raise ValueError(f"{argument} is {k}, but X has only {n} row{'s' * (n != 1)}")
    return k


def seed_from(rng: Rng) -> int:
    """The number that, passed as ``rng``, repeats this call."""
    if rng is None:
        return int.from_bytes(os.urandom(8)) >> 1
    if isinstance(rng, Integral) and 0 <= int(rng) < 2**63:
        return int(rng)
    try:
        return int(np.random.default_rng(rng).integers(2**63))
    except (TypeError, ValueError) as error:
        message = f"rng must be None, a whole number of at least 0 or a Generator, not {rng!r}"
        raise type(error)(message) from error


class running:
    """Gives the Call for the core, and shows its progress while the block lasts.

    ``progress`` is a Boolean, for a tqdm bar, or a function ``(done, total)`` that may raise to
    stop the call. ``total`` is 0 when it is not known.
    """

    def __init__(
        self, n_threads: int | None, progress: Progress = False, name: str = "", unit: str = "it"
    ) -> None:
        self.n_threads = 0 if n_threads is None else whole_number("n_threads", n_threads, 1)
        self.report = progress if callable(progress) else None
        self.bar = None
        if progress and not callable(progress):
            self.bar = require("tqdm.auto").tqdm(desc=name, unit=unit)
            self.report = self.draw

    def draw(self, done: float, total: float) -> None:
        assert self.bar is not None
        self.bar.total = int(total) or None
        self.bar.update(int(done) - self.bar.n)

    def __enter__(self) -> Call:
        self.call = Call(min(self.n_threads, 2**20), self.report)
        return self.call

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if self.report and error is None:
            self.report(*self.call.finished())
        if self.bar is not None:
            self.bar.close()
