"""The one warning class."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType

_muted = ContextVar("muted", default=False)


class ClusteringWarning(UserWarning):
    """A fit is unconverged or degenerate, or a file's layout had to be guessed."""


def warn(message: str) -> None:
    """Warn from the first line outside cyclust."""
    if _muted.get():
        return
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__", "").startswith("cyclust."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, ClusteringWarning, stacklevel=level)


@contextmanager
def muted() -> Iterator[None]:
    """Silence `warn` on this thread alone, which ``warnings.catch_warnings`` cannot do."""
    token = _muted.set(True)
    try:
        yield
    finally:
        _muted.reset(token)
