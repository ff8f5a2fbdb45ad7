"""Merging cells that have the same values."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ._cells import append_digit
from .table import Codes, Counts, Floats, Margins, Strata, sums_by

Indices = NDArray[np.intp]


def group_rows(columns: Sequence[Codes], sizes: Sequence[int], rows: int, ranked: bool = False) -> tuple[Indices, int]:
    """Number the distinct rows of coded columns: by first occurrence or, if `ranked`, in lexicographic order."""
    keys, span = np.zeros(rows, np.int64), 1
    for codes, size in zip(columns, sizes, strict=True):
        if span * (size + 1) >= 2**63:
            keys, span = _renumbered(keys, ranked)
            if span == rows:
                return keys, span
        append_digit(keys, codes, size + 1)
        span *= size + 1
    return _renumbered(keys, ranked)


def _renumbered(keys: NDArray[np.int64], ranked: bool) -> tuple[NDArray[np.int64], int]:
    numbers, distinct = pd.factorize(keys, sort=ranked)
    return numbers.astype(np.int64, copy=False), len(distinct)


def value_order(counts: Counts) -> Indices:
    """The cells in an order that depends on their values alone, for drawing at random whatever the rows' order."""
    sizes = [len(attribute.values) for attribute in counts.attributes]
    return np.argsort(group_rows(counts.codes, sizes, len(counts), ranked=True)[0], kind="stable")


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
    rows = representatives(groups, cells)

    def summed(weights: Floats) -> Floats:
        return sums_by(groups, weights, cells)

    days, visitors = (
        side and strata(side.labels, groups[side.cell], side.group, side.trials, side.positives)
        for side in (counts.days, counts.visitors)
    )
    result = replace(
        counts,
        codes=tuple(codes.take(rows) for codes in counts.codes),
        trials=summed(counts.trials),
        positives=summed(counts.positives),
        squares=None if counts.squares is None else summed(counts.squares),
        outcomes=None if counts.outcomes is None else counts.outcomes[rows],
        days=days,
        visitors=visitors,
    )
    known = counts.known_margins
    # Merging changes no margin; and the old arrays must not be kept alive.
    valid = known is not None and known.are_of(counts)
    margins = Margins(result.codes, result.trials, result.positives, counts.margins) if valid else None
    return replace(result, known_margins=margins)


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
    if not (rows := (group >= 0) & (trials > 0)).all():
        cell, group, trials, positives = cell[rows], group[rows], trials[rows], positives[rows]
    groups = max(len(labels), 1)
    pairs = cell.astype(np.int64) * groups + group
    span = (int(cell.max(initial=0)) + 1) * groups
    if span <= 8 * len(pairs):  # Dense enough to sum without sorting.
        keys = np.flatnonzero(all_trials := sums_by(pairs, trials))
        sums = all_trials[keys], sums_by(pairs, positives)[keys]
    else:
        keys, pairs = np.unique(pairs, return_inverse=True)
        sums = sums_by(pairs, trials), sums_by(pairs, positives)
    cells, codes = np.divmod(keys, groups)
    return Strata(labels, cells.astype(np.int32), codes.astype(np.int32), *sums)
