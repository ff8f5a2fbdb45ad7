"""Merging cells that have the same values."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from ..base.threads import thread_map, worth_threads
from . import _cells
from ._cells import number_rows, row_keys, sum_by_pairs
from .arrays import Codes, Floats, sums_by
from .table import Counts, Strata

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
    """Sort rows of 32-bit words stably, last word first, as `np.lexsort` does.

    It is several times quicker to sort plain 64-bit numbers, each a word above the row's place in the order so far.
    """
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
    """Order the cells by their values alone, so that random draws do not depend on the order of the input."""
    sizes = [len(attribute.values) for attribute in counts.attributes]
    return _sorting_order(row_keys(counts.codes, sizes, len(counts)))


def representatives(groups: Codes, count: int) -> Indices:
    """Pick one row of each of so many groups. An empty group gets the first row of all."""
    return _cells.representatives(np.ascontiguousarray(groups), count)


def merged(counts: Counts, ranked: bool = False) -> Counts:
    """Merge identical cells. If `ranked`, the result's order depends on the values alone."""
    columns, sizes = list(counts.codes), [len(attribute.values) for attribute in counts.attributes]
    if counts.outcomes is not None:
        columns.append(counts.outcomes)
        sizes.append(int(counts.outcomes.max(initial=0)) + 1)
    groups, cells = group_rows(columns, sizes, len(counts), ranked)
    if cells == len(counts) and not (ranked or counts.days or counts.visitors or counts.clusters):
        return counts
    return _summed(counts, groups, _values_of(counts, groups, cells))


def each_value(counts: Counts) -> Iterator[tuple[str | None, Counts]]:
    """Give `Counts.per_value` one by one, with the cells merged that differed only in the target's value."""
    if not counts.target.values:
        yield None, counts
        return
    groups, cells = group_rows(counts.codes, [len(each.values) for each in counts.attributes], len(counts))
    values = _values_of(replace(counts, outcomes=None), groups, cells)
    for value in counts.target.values:
        yield value, _summed(counts.for_value(value), groups, values)


class _Values(NamedTuple):
    """These are the codes of so many merged cells."""

    cells: int
    codes: tuple[Codes, ...]
    outcomes: Codes | None


def _values_of(counts: Counts, groups: Indices, cells: int) -> _Values:
    rows = representatives(groups, cells)
    codes = thread_map(lambda codes: codes.take(rows), counts.codes, worth_threads(len(counts)))
    return _Values(cells, tuple(codes), None if counts.outcomes is None else counts.outcomes[rows])


def _summed(counts: Counts, groups: Indices, values: _Values) -> Counts:
    """Sum the cells of each group, in the side tables too."""

    def summed(weights: Floats) -> Floats:
        return sums_by(groups, weights, values.cells)

    def regrouped(side: Strata | None) -> Strata | None:
        if side is None:
            return None
        moved = replace(side, cell=new_cell[side.cell])
        return moved if side is counts.input_rows else summed_strata(moved)

    new_cell = groups.astype(np.int32)
    sides = counts.days, counts.visitors, counts.clusters, counts.input_rows
    days, visitors, clusters, input_rows = thread_map(regrouped, sides, worth_threads(len(counts)))
    return replace(
        counts,
        codes=values.codes,
        trials=summed(counts.trials),
        positives=summed(counts.positives),
        squares=None if counts.squares is None else summed(counts.squares),
        outcomes=values.outcomes,
        days=days,
        visitors=visitors,
        clusters=clusters,
        input_rows=input_rows,
        known_margins=None,
    ).with_metrics(summed)


def taken(counts: Counts, wanted: NDArray[np.bool_]) -> Counts:
    """Keep only the wanted cells."""
    new_cell = (np.cumsum(wanted) - 1).astype(np.int32)

    def part(side: Strata) -> Strata:
        kept = side.where(wanted[side.cell])
        return replace(kept, cell=new_cell[kept.cell])

    fewer = replace(
        counts,
        codes=tuple(codes[wanted] for codes in counts.codes),
        trials=counts.trials[wanted],
        positives=counts.positives[wanted],
        squares=None if counts.squares is None else counts.squares[wanted],
        outcomes=None if counts.outcomes is None else counts.outcomes[wanted],
        known_margins=None,
    )
    return fewer.with_sides(part).with_metrics(lambda sums: sums[wanted])


def summed_strata(side: Strata) -> Strata:
    """Sum a side table's rows by (cell, group), leaving out those with no group or nothing in them."""
    cells, groups = np.ascontiguousarray(side.cell, np.int32), np.ascontiguousarray(side.group, np.int32)
    cell_count = int(cells.max(initial=0)) + 1
    summed = sum_by_pairs(cells, groups, cell_count, len(side.labels), side.trials, side.positives)
    return Strata(side.labels, summed[0], summed[1], summed[2], summed[3], side.name)
