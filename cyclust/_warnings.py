"""The one warning class."""

import sys
import warnings
from types import FrameType


class ClusteringWarning(UserWarning):
    """A fit is unconverged or degenerate, or a file's layout had to be guessed."""


def warn(message: str) -> None:
    """Warn from the first line outside cyclust."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__", "").startswith("cyclust."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, ClusteringWarning, stacklevel=level)
