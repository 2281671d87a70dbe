"""Why a tree cannot be built: some pairs of rows have no distance.

The rows to drop are a vertex cover of those pairs. The search for the smallest is exponential at
worst, so it has a budget, and the message claims "fewest" only when that was proved.
"""

import numpy as np

from cyclust._bindings.agglomerative import unmeasured_pairs
from cyclust._bindings.calls import Call, require_memory
from cyclust._input.names import name_some
from cyclust._input.table import Table

# Each row's partners, as the bits of an integer.
Graph = dict[int, int]
SEARCH_BUDGET = 500_000  # rows looked at


def unmeasured_error(table: Table, call: Call) -> ValueError:
    """The error to raise when the core reports "no distance". Its ``rows`` are those to drop."""
    require_memory(table.n**2 / 8)
    bits = unmeasured_pairs(table.rows, call)
    graph = {int(i): int.from_bytes(bits[i], "little") for i in np.flatnonzero(bits.any(1))}
    first = min(graph)
    pair = name_some([first, _lowest(graph[first])], table.row_names)
    others = sum(partners.bit_count() for partners in graph.values()) // 2 - 1
    more = f" Nor {'has' if others == 1 else 'have'} {others:,} more pair{'s' * (others > 1)}."
    rows, fewest = _smallest_cover(graph, _greedy_cover(bits))
    error = ValueError(
        f"X has no distance between {pair}: {_reason(table.metric)}.{more if others else ''} "
        f"A tree needs every distance, so fill in the missing values or drop "
        f"{name_some(rows, table.row_names)}{', the fewest that will do' if fewest else ''} "
        "(this error's .rows has their positions)"
    )
    error.rows = np.array(rows)  # type: ignore[attr-defined]
    return error


def _reason(metric: str) -> str:
    if metric == "precomputed":
        return "it is given as missing"
    if metric == "cosine":
        return "they share no observed column, or one is all zero in those that they share"
    if metric in ("correlation", "absolute_correlation", "spearman"):
        return "they share fewer than 3 observed columns, or one is constant in those"
    return "they share no observed column"


def _lowest(partners: int) -> int:
    return (partners & -partners).bit_length() - 1


def _greedy_cover(bits: np.ndarray) -> list[int]:
    """Drop the row with the most partners left, until there are none."""
    degrees = np.array([int.from_bytes(row).bit_count() for row in bits])
    cover = []
    while degrees[row := int(degrees.argmax())] > 0:
        cover.append(row)
        degrees -= np.unpackbits(bits[row], count=len(bits), bitorder="little")
        degrees[row] = 0
    return cover


def _matching_size(graph: Graph, kept: int) -> int:
    """Pairs with no row in common: a cover needs a row for each."""
    size = 0
    for row, partners in graph.items():
        if kept >> row & 1 and partners & kept:
            kept &= ~(1 << row | 1 << _lowest(partners & kept))
            size += 1
    return size


def _smallest_cover(graph: Graph, cover: list[int]) -> tuple[list[int], bool]:
    """Improve a cover by branch and bound, and say whether the result is proved smallest."""
    everyone = sum(1 << row for row in graph)
    best = sum(1 << row for row in cover)
    trials, budget = [0], SEARCH_BUDGET
    while trials and budget > 0:
        budget -= len(graph) * (1 + everyone.bit_length() // 2000)
        dropped = trials.pop()
        kept = everyone & ~dropped
        if dropped.bit_count() + _matching_size(graph, kept) >= best.bit_count():
            continue
        left = {row: p & kept for row, p in graph.items() if kept >> row & 1 and p & kept}
        if not left:
            best = dropped
        elif leaves := [row for row, partners in left.items() if partners.bit_count() == 1]:
            for row in leaves:  # dropping a row's only partner is never worse than dropping the row
                dropped |= 0 if dropped >> row & 1 else left[row]
            trials.append(dropped)
        else:
            row = max(left, key=lambda row: left[row].bit_count())
            trials += dropped | left[row], dropped | 1 << row
    return [row for row in graph if best >> row & 1], not trials
