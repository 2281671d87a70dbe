"""Dask unpacks arrays in place, at whatever address they have in a message."""

from dataclasses import replace
from functools import partial

import numpy as np

from cyclust import fuzzy_cmeans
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


def test_centres_of_any_layout_serve_for_new_rows():
    X = [[0, 0], [1, 2], [8, 5], [9, 9]]
    fit = fuzzy_cmeans(X, 2, rng=0)
    for centers in misaligned(fit.centers).reshape(2, 2), np.asfortranarray(fit.centers):
        moved = replace(fit, centers=centers)
        np.testing.assert_array_equal(moved.predict(X), fit.labels)
        np.testing.assert_array_equal(moved.predict_memberships(X), fit.memberships)


def test_statistics_are_aligned_before_a_merge():
    def merge(into, later, offset):
        return into.flags.aligned, later.flags.aligned, (into + later).tolist()

    assert _fold(merge, (0, misaligned([1])), (5, misaligned([2]))) == (0, (True, True, [3]))
