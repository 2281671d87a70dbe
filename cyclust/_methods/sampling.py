"""A bounded, weighted sample that stands for chunked rows while a start is sought.

Rough centres come from a uniform sample. Half of the draws then go by squared distance from those
centres, which finds small and far groups, and half are shared equally among their clusters. No
chance depends on the units.
"""

from functools import partial
from typing import Any

import numpy as np

from cyclust._bindings import blocks
from cyclust._bindings import kmeans as lloyd
from cyclust._bindings.calls import Call
from cyclust._bindings.rows import Rows
from cyclust._input.cells import Floats
from cyclust._input.chunks import Block, Chunks, Doubles, joined
from cyclust._input.table import Table

ROWS_PER_CLUSTER = 1000
FEWEST_ROWS = 2**15
MOST_CELLS = 2**23  # unless that leaves a cluster fewer rows than this:
FEWEST_PER_CLUSTER = 20
MOST_ROUNDS = 10


def seeding_sample(
    chunks: Chunks, k: int, seed: int, call: Call, *, width: int = 0, least: int = 0
) -> Table:
    """Rows in their order, whose weights add up to about that of all. Few rows are all taken.

    The fit to come keeps ``width`` numbers for each row, and needs about ``least`` rows.
    """
    size = min(max(ROWS_PER_CLUSTER * k, FEWEST_ROWS), MOST_CELLS // max(chunks.d, width))
    size = max(size, FEWEST_PER_CLUSTER * k, least)
    if chunks.n <= size:
        values, weights = _gather(chunks, _whole, k, call)
        return _table(chunks, values, None if chunks.weights is None else weights, call)
    odds: Any = None, np.array([size / chunks.total_weight]), 0.0
    values, weights = _gather(chunks, partial(_draw, odds, seed), k, call)
    accumulate = chunks.passes(lloyd.chunk_pass, lloyd.merge, k, call)
    for number in range(1, MOST_ROUNDS):
        centers = blocks.rough_centers(chunks.frame.rows(values, weights, call), k, seed, call)
        statistics = accumulate(centers.ravel(), lloyd.ERRORS_ALONE)
        masses, squares = blocks.cluster_errors(chunks.frame, k, statistics)
        by_cluster = size / 2 / np.count_nonzero(masses) / np.where(masses, masses, np.inf)
        odds = centers, by_cluster, size / 2 / (float(squares.sum()) or np.inf)
        values, weights = _gather(chunks, partial(_draw, odds, seed + number), k, call)
        # An idle centre means that the sample had fewer than k distinct rows. If there are more,
        # they lie off the centres and have just been favoured.
        if masses.all() or not squares.any():
            break
    return _table(chunks, values, weights, call)


def _table(chunks: Chunks, values: Floats, weights: Doubles | None, call: Call) -> Table:
    rows = Rows(values, chunks.metric, weights, call)
    return Table(values, None, chunks.column_names, chunks.metric, weights, rows)


def _gather(chunks: Chunks, task: Any, k: int, call: Call) -> tuple[Floats, Doubles]:
    """The blocks' rows and weights, split into copies if there are fewer than k."""
    values, weights = map(np.concatenate, zip(*chunks.reduce(task, joined, call), strict=True))
    copies = -(-k // len(values))
    if copies > 1:
        values, weights = values.repeat(copies, 0), weights.repeat(copies) / copies
    return values, weights


def _whole(block: Block, _: Call) -> list[tuple[Floats, Doubles]]:
    return [(block.values, np.ones(block.rows.n) if block.weights is None else block.weights)]


def _draw(odds: Any, seed: int, block: Block, call: Call) -> list[tuple[Floats, Doubles]]:
    centers, by_cluster, by_square = odds
    drawn, weights = blocks.draw_rows(
        block.rows, centers, by_cluster, by_square, seed, block.first, call
    )
    return [(block.values[drawn], weights)]
