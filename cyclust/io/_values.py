"""Single values that JSON lacks, as ``{kind: description}`` and back.

A file can only choose among the functions of `READERS`; it never names one to import.
"""

import datetime as dt
import math
from collections.abc import Callable
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np

from cyclust._input.cells import is_instance
from cyclust._optional import require

PLAIN_KINDS = "biufcMmSU"  # The dtypes that hold no pointers.


def describe(value: Any) -> Any:
    """A value as JSON. Raises TypeError if it is of no known kind."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, np.generic) and value.dtype.kind in PLAIN_KINDS.replace("S", ""):
        return {"numpy": [value.dtype.str, value.tobytes().hex()]}
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else {"float": repr(value)}
    if type(value).__module__.startswith("pandas"):
        return _describe_pandas(value)
    for kind, (cls, write) in _WRITERS.items():
        if isinstance(value, cls):
            return {kind: write(value)}
    raise _refusal(value)


def _refusal(value: Any) -> TypeError:
    return TypeError(
        f"a {type(value).__name__} ({value!r:.60}) cannot be saved. Files hold cyclust's own "
        "results, whose names are text, numbers, dates, times or tuples of them"
    )


def _describe_pandas(value: Any) -> Any:
    if is_instance(value, "pandas", "Timestamp"):
        return {"timestamp": [describe(value.asm8), _zone_of(value)]}
    if is_instance(value, "pandas", "Timedelta"):
        return {"duration": describe(value.asm8)}
    if is_instance(value, "pandas", "Period"):
        return {"period": [value.ordinal, value.freqstr]}
    if is_instance(value, "pandas", "Interval"):
        return {"interval": [describe(value.left), describe(value.right), value.closed]}
    if type(value).__name__ in ("NAType", "NaTType"):
        return {"missing": type(value).__name__.removesuffix("Type")}
    raise _refusal(value)


def _zone_of(moment: dt.datetime) -> str | float | None:
    """The zone's name if it has one, or else its offset in seconds."""
    offset = moment.utcoffset()
    name = getattr(moment.tzinfo, "key", None) or getattr(moment.tzinfo, "zone", None)
    return None if offset is None else name or offset.total_seconds()


def _zone(zone: str | float) -> dt.tzinfo:
    from zoneinfo import ZoneInfo  # It would slow `import cyclust`.

    return ZoneInfo(zone) if isinstance(zone, str) else dt.timezone(dt.timedelta(seconds=zone))


def _numpy(description: list[str]) -> Any:
    dtype = np.dtype(description[0])
    if dtype.kind not in PLAIN_KINDS:
        raise ValueError(f"{dtype} is no plain dtype")
    return np.frombuffer(bytes.fromhex(description[1]), dtype)[0]


def _datetime(description: list[Any]) -> dt.datetime:
    text, zone, fold = description
    moment = dt.datetime.fromisoformat(text).replace(fold=fold)
    return moment if zone is None else moment.astimezone(_zone(zone))


def _timestamp(description: list[Any]) -> Any:
    moment, zone = require("pandas").Timestamp(restore(description[0])), description[1]
    return moment if zone is None else moment.tz_localize(dt.UTC).tz_convert(_zone(zone))


_WRITERS: dict[str, tuple[type, Callable[[Any], Any]]] = {
    "bytes": (bytes, bytes.hex),
    "decimal": (Decimal, str),
    "uuid": (UUID, str),
    "datetime": (dt.datetime, lambda moment: [moment.isoformat(), _zone_of(moment), moment.fold]),
    "date": (dt.date, dt.date.isoformat),
    "time": (dt.time, dt.time.isoformat),
    "timedelta": (dt.timedelta, lambda span: [span.days, span.seconds, span.microseconds]),
}
READERS: dict[str, Callable[[Any], Any]] = {
    "float": float,
    "numpy": _numpy,
    "bytes": bytes.fromhex,
    "decimal": Decimal,
    "uuid": UUID,
    "datetime": _datetime,
    "date": dt.date.fromisoformat,
    "time": dt.time.fromisoformat,
    "timedelta": lambda parts: dt.timedelta(*parts),
    "timestamp": _timestamp,
    "duration": lambda span: require("pandas").Timedelta(restore(span)),
    "period": lambda parts: require("pandas").Period(ordinal=parts[0], freq=parts[1]),
    "interval": lambda parts: require("pandas").Interval(*map(restore, parts)),
    "missing": lambda name: require("pandas").NaT if name == "NaT" else require("pandas").NA,
}


def restore(description: Any) -> Any:
    """The value that `describe` described."""
    if not isinstance(description, dict):
        return description
    [(kind, content)] = description.items()
    return READERS[kind](content)
