"""Silence the warnings of one thread's fits, which the evaluation sums up by itself.

``warnings.catch_warnings`` would swap the filters of every thread. This is one lasting filter,
whose category takes in `ClusteringWarning` only on a thread that has asked for it.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from cyclust._warnings import ClusteringWarning

_muted = ContextVar("muted", default=False)


class _WhileMuted(type):
    def __subclasscheck__(cls, category: type) -> bool:
        return _muted.get() and issubclass(category, ClusteringWarning)


class Muted(Warning, metaclass=_WhileMuted):
    """Never raised."""


@contextmanager
def muted() -> Iterator[None]:
    if not warnings.filters or warnings.filters[0][2] is not Muted:
        warnings.simplefilter("ignore", Muted)
    token = _muted.set(True)
    try:
        yield
    finally:
        _muted.reset(token)
