"""Merging cells that have the same values."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from ..base.threads import thread_map, worth_threads
from ._cells import number_rows, row_keys, sum_by_pairs
from .table import Codes, Counts, Floats, Strata, sums_by

Indices = NDArray[np.intp]


def group_rows(columns: Sequence[Codes], sizes: Sequence[int], rows: int, ranked: bool = False) -> tuple[Indices, int]:
    """Number the distinct rows of coded columns: by first occurrence or, if `ranked`, in lexicographic order."""
    groups, keys = number_rows([np.ascontiguousarray(codes) for codes in columns], sizes, rows)
    if not ranked:
        return groups, len(keys)
    ranks = np.empty(len(keys), np.intp)
    ranks[_sorting_order(keys)] = np.arange(len(keys))
    return ranks.take(groups), len(keys)


def _sorting_order(keys: NDArray[np.uint32]) -> Indices:
    """Stable. Sorting a word with its place below it is several times quicker than `lexsort`."""
    order = None
    for word in keys.T[::-1]:
        placed = (word if order is None else word.take(order)).astype(np.uint64)
        placed <<= np.uint64(32)
        placed |= np.arange(len(keys), dtype=np.uint32)
        placed.sort()
        placed &= np.uint64(2**32 - 1)
        order = placed.view(np.intp) if order is None else order.take(placed.view(np.intp))
    return cast(Indices, order)


def value_order(counts: Counts) -> Indices:
    """The cells in an order that depends on their values alone, for drawing at random whatever the rows' order."""
    sizes = [len(attribute.values) for attribute in counts.attributes]
    return _sorting_order(row_keys(counts.codes, sizes, len(counts)))


def representatives(groups: Indices, count: int) -> Indices:
    """One row of each group."""
    rows = np.empty(count, np.intp)
    rows[groups] = np.arange(len(groups))
    return rows


def merged(counts: Counts, ranked: bool = False) -> Counts:
    """Identical cells merged; if `ranked`, in an order that depends on the values alone."""
    columns, sizes = list(counts.codes), [len(attribute.values) for attribute in counts.attributes]
    if counts.outcomes is not None:
        columns.append(counts.outcomes)
        sizes.append(int(counts.outcomes.max(initial=0)) + 1)
    groups, cells = group_rows(columns, sizes, len(counts), ranked)
    if cells == len(counts) and not (ranked or counts.days or counts.visitors):
        return counts
    rows, threads = representatives(groups, cells), worth_threads(len(counts))

    def summed(weights: Floats) -> Floats:
        return sums_by(groups, weights, cells)

    def regrouped(side: Strata | None) -> Strata | None:
        return side and strata(side.labels, narrow_groups[side.cell], side.group, side.trials, side.positives)

    narrow_groups = groups.astype(np.int32)
    days, visitors = thread_map(regrouped, (counts.days, counts.visitors), threads)
    return replace(
        counts,
        codes=tuple(thread_map(lambda codes: codes.take(rows), counts.codes, threads)),
        trials=summed(counts.trials),
        positives=summed(counts.positives),
        squares=None if counts.squares is None else summed(counts.squares),
        outcomes=None if counts.outcomes is None else counts.outcomes[rows],
        days=days,
        visitors=visitors,
        known_margins=None,
    )


def taken(counts: Counts, wanted: NDArray[np.bool_]) -> Counts:
    """Only the wanted cells."""
    new_cell = (np.cumsum(wanted) - 1).astype(np.int32)

    def part(side: Strata) -> Strata:
        rows = wanted[side.cell]
        return Strata(side.labels, new_cell[side.cell[rows]], side.group[rows], side.trials[rows], side.positives[rows])

    return replace(
        counts,
        codes=tuple(codes[wanted] for codes in counts.codes),
        trials=counts.trials[wanted],
        positives=counts.positives[wanted],
        squares=None if counts.squares is None else counts.squares[wanted],
        outcomes=None if counts.outcomes is None else counts.outcomes[wanted],
        days=counts.days and part(counts.days),
        visitors=counts.visitors and part(counts.visitors),
        known_margins=None,
    )


def strata(labels: NDArray[Any], cell: Codes, group: Codes, trials: Floats, positives: Floats) -> Strata:
    """Sum rows by (cell, group), leaving out those with no group or no trials."""
    cells, groups = np.ascontiguousarray(cell, np.int32), np.ascontiguousarray(group, np.int32)
    return Strata(labels, *sum_by_pairs(cells, groups, int(cell.max(initial=0)) + 1, len(labels), trials, positives))
