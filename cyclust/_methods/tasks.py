"""What a fitted model says of rows, as tasks for `each_row`. They may run in other processes."""

from functools import partial
from typing import Any

from cyclust._bindings import fuzzy, kmeans, mixture
from cyclust._bindings.calls import Call
from cyclust._bindings.rows import Rows
from cyclust._input.chunks import Doubles, RowTask

Fields = dict[str, Any]  # those of a result, by name

LABELS, LOG_DENSITIES, MEMBERSHIPS = range(3)  # a mixture's verdicts


def nearest(centers: Doubles) -> RowTask:
    """The label of each row's nearest centre."""
    return partial(kmeans.assign, centers=centers)


def shares(centers: Doubles, m: float) -> RowTask:
    """Each row's fuzzy memberships."""
    return partial(fuzzy.memberships, centers=centers, m=m)


def verdict(fields: Fields, which: int) -> RowTask:
    """One of a mixture's verdicts. Nothing of the fitted rows goes with the task."""
    rowwise = ("labels", "memberships", "row_names")
    return partial(_verdict, {key: fields[key] for key in fields if key not in rowwise}, which)


def _verdict(fields: Fields, which: int, rows: Rows, call: Call) -> Any:
    if fields.get("metric", "euclidean") != "euclidean":  # It was fitted to normalised rows.
        rows = Rows(rows.working(), "euclidean", None, call)
    return mixture.evaluate(rows, fields, which == MEMBERSHIPS, call)[which]
