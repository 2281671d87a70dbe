"""Dask unpacks arrays in place, at whatever address they have in a message."""

from functools import partial

import numpy as np

from cyclust._input.chunks import Job
from cyclust._input.dask_arrays import _attempt, _fold
from cyclust._input.labels import as_labels


def misaligned(values):
    array = np.frombuffer(bytearray(b"x" + np.array(values, float).tobytes()), offset=1)
    assert not array.flags.aligned
    return array


def test_a_model_is_aligned_before_a_pass():
    def task(model, block, call, fields):
        return model.flags.aligned, fields["centers"].flags.aligned, model.tolist()

    held = partial(task, misaligned([1, 2]), fields={"centers": misaligned([3])})
    assert _attempt(Job(held, "euclidean", None, None), 1, 0, np.eye(2)) == (
        0,
        (True, True, [1, 2]),
    )


def test_computed_labels_are_aligned():
    labels = np.frombuffer(b"x" + np.int32([0, 1, 0]).tobytes(), np.int32, offset=1)
    assert as_labels(labels).codes.flags.aligned


def test_statistics_are_aligned_before_a_merge():
    def merge(into, later, offset):
        return into.flags.aligned, later.flags.aligned, (into + later).tolist()

    assert _fold(merge, (0, misaligned([1])), (5, misaligned([2]))) == (0, (True, True, [3]))
