"""Cases are the combinations of values that some coded columns have."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ....counts import Codes
from ....counts.coding import code_type, recoded
from ....counts.merging import group_rows, representatives
from ...coded import Coded

_MOST_LISTED_CASES = 2**15 - 1
"""Up to this many combinations fit two bytes, and listing them all is quicker than finding those that occur."""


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
            of_row, count = group_rows([column.codes for column in columns], sizes, rows)
            first_rows = representatives(of_row, count)
            return Cases(of_row, count, [column.at(first_rows) for column in columns])
        # List every combination: a row's case is its place in a grid with an axis for each column.
        of_row = np.zeros(rows, code_type(count))
        for column, length in zip(columns, shape, strict=True):
            of_row *= length
            of_row += column.codes
            of_row += 1
        grid = np.indices(shape, np.int32).reshape(len(shape), count) - 1
        return Cases(of_row, count, [Coded(codes, column.values) for codes, column in zip(grid, columns, strict=True)])

    @staticmethod
    def quickest(columns: Sequence[Coded], rows: int) -> Cases:
        """Give cases to work an expression out on. Where hardly any rows would share one, each row is its own."""
        if len(columns) > 1 and max(len(column.values) for column in columns) > max(rows / 4, _MOST_LISTED_CASES):
            return Cases(np.arange(rows, dtype=np.int32), rows, list(columns))
        return Cases.of(columns, rows)

    def spread(self, results: Coded, answered: Codes) -> Coded:
        """Turn results for each case, in the order that they were `answered`, into results for each row."""
        by_case = np.empty(self.size, results.codes.dtype)
        by_case[answered] = results.codes
        return Coded(recoded(self.of_row, by_case, dtype=by_case.dtype), results.values)
