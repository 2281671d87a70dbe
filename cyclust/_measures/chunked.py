"""The measures that scale, over chunks. Each takes two passes."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cyclust._bindings import tallies
from cyclust._bindings.calls import Call
from cyclust._bindings.rows import Frame
from cyclust._input.cells import Floats
from cyclust._input.chunks import Block, Chunks, Doubles, added, joined
from cyclust._input.labels import Labels

Indices = NDArray[np.intp]

SCORED_ROWS = 2000


def scatter(
    chunks: Chunks, labels: Labels, wanted: Collection[str], call: Call
) -> dict[str, float]:
    """The clusters' sums, then their errors about the means. Those of no weight are left out."""
    records = chunks.reduce(partial(_sums, labels.k, None), added, call, [labels.codes])
    means, used = tallies.means_of(chunks.frame, records), records[:, 0] > 0
    errors = chunks.reduce(partial(_sums, labels.k, means), added, call, [labels.codes])
    return tallies.scatter(chunks.frame, records[used], means[used], errors[used], wanted, call)


def silhouettes(
    chunks: Chunks, labellings: Sequence[Labels], draw: Callable[[int], Indices], call: Call
) -> tuple[Doubles, Doubles]:
    """The widths of some rows against all, under each labelling, and the weights of those rows.

    ``draw(count)`` picks them, in ascending order, from the count of rows that have any weight.
    """
    codes, ks = [each.codes for each in labellings], np.array([e.k for e in labellings], np.intp)
    before = np.cumsum([0, *chunks.counts.values()])
    drawn = draw(int(before[-1]))
    parts = np.split(drawn, np.searchsorted(drawn, before[1:-1]))
    places = {
        f: part - b
        for f, part, b in zip(chunks.counts, parts, before[:-1], strict=True)
        if part.size
    }
    picked = chunks.reduce(partial(_pick, places), joined, call, codes)
    values, weights, labels = map(np.concatenate, zip(*picked, strict=True))
    sums = chunks.reduce(partial(_distances, chunks.frame, values, ks), added, call, codes)
    scored = chunks.frame.rows(values, weights, call)
    return tallies.silhouettes(scored, labels.T.copy(), ks, sums), weights


def _sums(k: int, means: Doubles | None, block: Block, call: Call) -> Doubles:
    return tallies.sums_by_label(block.rows, block.labels[0], k, means, call)


def _pick(places: dict[int, Indices], block: Block, _: Call) -> list[tuple[Any, ...]]:
    if block.first not in places:
        return []
    weights = np.ones(block.rows.n) if block.weights is None else block.weights
    rows = np.flatnonzero(weights)[places[block.first]]
    return [
        (block.values[rows], weights[rows], np.transpose([each[rows] for each in block.labels]))
    ]


def _distances(frame: Frame, values: Floats, ks: Indices, block: Block, call: Call) -> Doubles:
    scored = frame.rows(values, None, call)
    return tallies.distance_sums(scored, block.rows, np.stack(block.labels), ks, call)
