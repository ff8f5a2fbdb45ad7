"""Cases are the combinations of values that some coded columns have."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ....base.threads import thread_map, worth_threads
from ....counts import Codes
from ....counts.coding import code_type
from ....counts.merging import group_rows, representatives
from ..._moves import marked_rows
from ...coded import Coded, Plain, gathered

_MOST_LISTED_CASES = 2**15 - 1
"""Up to this many combinations fit two bytes, and listing them all is quicker than finding those that occur."""
_GLANCE_ROWS = 200_000


class Cases(NamedTuple):
    """These are the combinations of some columns' values: those that occur, and perhaps others."""

    of_row: Codes
    """It holds each row's case."""
    size: int
    columns: list[Coded]
    """These are the same columns, with a row for each case."""

    @staticmethod
    def of(columns: Sequence[Coded], rows: int) -> Cases:
        """Number the combinations in these columns of so many rows."""
        sizes = [len(column.values) for column in columns]
        if len(columns) == 1 and not columns[0].has_missing:
            return Cases(columns[0].codes, sizes[0], [Coded(np.arange(sizes[0], dtype=np.int32), columns[0].values)])
        shape = [size + 1 for size in sizes]  # A missing value is one more.
        count = math.prod(shape)
        if len(columns) > 1 and count > _MOST_LISTED_CASES:
            of_row, examples = _numbered(columns, rows)
            return Cases(of_row, len(examples), [column.at(examples) for column in columns])
        # List every combination: a row's case is its place in a grid with an axis for each column.
        of_row = np.zeros(rows, code_type(count))
        for column, length in zip(columns, shape, strict=True):
            of_row *= length
            of_row += column.codes
            of_row += 1
        grid = np.indices(shape, np.int32).reshape(len(shape), count) - 1
        return Cases(of_row, count, [Coded(codes, column.values) for codes, column in zip(grid, columns, strict=True)])


def _numbered(columns: Sequence[Coded], rows: int) -> tuple[Codes, Codes]:
    """Give each row's case, and a row of each case.

    A column with many values mostly decides the others, as a visit does its visitor. Then its codes will do, and only
    the rows that break that rule are hashed.
    """
    lead = max(columns, key=lambda column: len(column.values))
    if len(lead.values) <= _MOST_LISTED_CASES:
        return _hashed(columns, rows)
    of_row = np.add(lead.codes, 1, dtype=np.int32)  # A missing value is one more.
    examples = representatives(of_row, len(lead.values) + 1)
    differs = np.zeros(rows, bool)
    for codes in (column.codes for column in columns if column is not lead):
        differs |= gathered(gathered(codes, examples), of_row) != codes
    others = marked_rows(differs)
    of_other, other_examples = _hashed([column.at(others) for column in columns], len(others))
    of_row[others] = of_other + len(examples)
    return of_row, np.concatenate([examples, others[other_examples]])


def _hashed(columns: Sequence[Coded], rows: int) -> tuple[Codes, Codes]:
    of_row, count = group_rows([column.codes for column in columns], [len(column.values) for column in columns], rows)
    return of_row, representatives(of_row, count)


def seldom_merge(columns: Sequence[Coded], rows: int) -> bool:
    """Guess from the first rows whether there are over a third as many cases as rows. A wrong guess only costs time."""
    if rows <= _GLANCE_ROWS:
        return False
    glance = [Coded(column.codes[:_GLANCE_ROWS], column.values) for column in columns]
    return len(_hashed(glance, _GLANCE_ROWS)[1]) > _GLANCE_ROWS / 3


def listed(columns: Sequence[Coded], rows: int) -> tuple[list[pa.Array], Codes | None]:
    """List the cases to work an expression out on, as arrays, and give each row's case, where -1 is the last.

    Where hardly any rows would share a case, each row is its own, and None says so.
    """
    if len(columns) == 1:
        (column,) = columns
        if isinstance(column, Plain) or len(column.values) > rows:
            return [column.decoded_at_any_size()], None
        values = column.values
        has_null = column.has_missing or not len(values)
        return [pa.concat_arrays([values, pa.nulls(1, values.type)]) if has_null else values], column.codes
    if any(column.is_varied for column in columns) or seldom_merge(columns, rows):
        return thread_map(Coded.decoded_at_any_size, columns, worth_threads(rows)), None
    cases = Cases.of(columns, rows)
    return [column.decoded_at_any_size() for column in cases.columns], cases.of_row
