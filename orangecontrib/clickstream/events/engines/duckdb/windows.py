"""The windows that `sql` makes are worked out here on coded columns, with groups that are small integers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ....counts import MISSING, Codes, occurrences
from ....counts.coding import recoded
from ..._moves import gather, marked_rows, scatter
from ...coded import Coded, gathered
from ...sql import PORTABLE, Sql, exp
from ._order import running_totals, sorted_rows
from .cases import Cases

_INTEGERS = np.iinfo(np.int64)


class Window(NamedTuple):
    """This is a window in its parts. Its `function` is one of FUNCTIONS, unless we cannot work it out."""

    function: str
    arguments: tuple[Sql, ...]
    partition: tuple[Sql, ...]
    order: tuple[Sql, ...]

    @staticmethod
    def of(node: Sql) -> Window | None:
        """Take an expression apart, if it is a window."""
        if isinstance(node, exp.Anonymous) and node.name in (PORTABLE + "previous", PORTABLE + "following"):
            function, (*arguments, over) = node.name.removeprefix(PORTABLE), node.expressions
        elif isinstance(node, exp.Window):
            function, arguments, over = node.this.key, list(node.this.iter_expressions()), node
            if frame := node.args.get("spec"):
                function += f" over {frame.args['start']} to {frame.args['end']}".lower()
            elif node.args.get("order"):
                function += " in order"
        else:
            return None
        order = [key.expressions[0] for key in over.args["order"].expressions] if over.args.get("order") else []
        return Window(function, tuple(arguments), tuple(over.args["partition_by"]), tuple(order))


def windows_in(select: Sql) -> list[Window]:
    """List the windows among a SELECT's own outputs."""
    nodes = (node for output in select.expressions for node in output.walk(prune=Window.of))
    return list(filter(None, map(Window.of, nodes)))


class Partition:
    """It holds the group of each row."""

    def __init__(self, columns: Sequence[Coded], rows: int) -> None:
        telling = [column.distinct() for column in columns if len(column.values)]
        self.groups, self.count, _ = Cases.of(telling, rows)

    def least(self, column: Coded) -> Coded:
        return self._extreme(column, np.minimum, _INTEGERS.max)

    def greatest(self, column: Coded) -> Coded:
        return self._extreme(column, np.maximum, _INTEGERS.min)

    def total(self, column: Coded) -> Coded:
        groups, codes = self._filled(column)
        amounts = _amounts(column)
        sums = np.zeros(self.count, amounts.dtype)
        np.add.at(sums, groups, gathered(amounts, codes))
        return self._spread(groups, lambda filled: pa.array(sums[filled]))

    def _extreme(self, column: Coded, choose: np.ufunc, start: int) -> Coded:
        groups, codes = self._filled(column)
        keys, values_of = _sortable(column.values)
        best = np.full(self.count, start)
        choose.at(best, groups, gathered(keys, codes))
        return self._spread(groups, lambda filled: values_of(best[filled]))

    def _filled(self, column: Coded) -> tuple[Codes, Codes]:
        """Give the group and the code of the rows that have a value."""
        if not column.has_missing:
            return self.groups, column.codes
        rows = marked_rows(column.codes != MISSING)
        return gathered(self.groups, rows), gathered(column.codes, rows)

    def _spread(self, groups: Codes, results: Callable[[NDArray[np.bool_]], pa.Array]) -> Coded:
        """Give each row its group's result. Only these `groups` have one."""
        filled = occurrences(groups, self.count)[1:] > 0
        codes = np.where(filled, np.cumsum(filled) - 1, MISSING)
        return Coded(recoded(self.groups, codes, dtype=np.int32), results(filled))


class Sequences:
    """It holds the rows of each group in order. An array that is `in_order` has an entry for each of those places."""

    def __init__(self, partition: Partition, order: Sequence[Coded]) -> None:
        keys = np.empty((len(order), len(partition.groups)), np.int64)
        for own, column in zip(keys, order, strict=True):
            gather(np.append(_sortable(column.values)[0], _INTEGERS.max), column.codes, own)  # Missing comes last.
        groups = partition.groups.astype(np.int32, copy=False)
        self.rows, self.ends, self.is_tied = sorted_rows(groups, partition.count, keys)
        sizes = np.diff(self.ends, prepend=0)
        self.sizes, self.starts = sizes[sizes > 0], (self.ends - sizes)[sizes > 0]

    def rank(self) -> Coded:
        ranks = np.arange(len(self.rows), dtype=np.int32) - self.starts.astype(np.int32).repeat(self.sizes)
        return Coded(self._by_row(ranks), pa.array(np.arange(self.sizes.max(initial=0)) + 1))

    def previous(self, column: Coded) -> Coded:
        in_order = np.roll(gathered(column.codes, self.rows), 1)
        in_order[self.starts] = MISSING
        return Coded(self._by_row(in_order), column.values)

    def following(self, column: Coded) -> Coded:
        in_order = np.roll(gathered(column.codes, self.rows), -1)
        in_order[self.starts - 1] = MISSING
        return Coded(self._by_row(in_order), column.values)

    def total_so_far(self, column: Coded) -> Coded:
        """Sum whole numbers up to each row, and over those that tie with it."""
        sequence = self.rows, self.ends, self.is_tied
        sums = running_totals(*sequence, column.per_row(_amounts(column), 0))
        filled = running_totals(*sequence, (column.codes != MISSING).astype(np.int64)) if column.has_missing else None
        return Coded.of_results(pa.chunked_array([pa.array(sums, mask=None if filled is None else filled == 0)]))

    def greatest_so_far(self, column: Coded) -> Coded:
        ascending = column.distinct().ranked()
        # Each group is lifted above all those before it, so that one running maximum serves them all.
        lift = (np.arange(len(self.sizes)) * (len(ascending.values) + 1)).repeat(self.sizes)
        in_order = np.maximum.accumulate(gathered(ascending.codes, self.rows) + lift) - lift
        return Coded(self._by_row(in_order.astype(np.int32)), ascending.values)

    def _by_row(self, in_order: NDArray[Any]) -> NDArray[Any]:
        by_row = np.empty(len(in_order), in_order.dtype)
        scatter(in_order, self.rows, by_row)
        return by_row


FUNCTIONS: dict[str, Callable[..., Coded]] = {
    "min": Partition.least,
    "max": Partition.greatest,
    "sum": Partition.total,
    "rownumber in order": Sequences.rank,
    "previous": Sequences.previous,
    "following": Sequences.following,
    "sum in order": Sequences.total_so_far,
    "max over unbounded to current row": Sequences.greatest_so_far,
}


def worked_out(window: Window, columns: dict[Sql, Coded], rows: int, known: dict[Any, Any]) -> Coded:
    """Work a window out from the `columns` of its parts. Groups and orders are kept in `known`, for the next one."""
    by, order = (tuple(columns[node] for node in nodes) for nodes in (window.partition, window.order))
    partition = known.get(by) or Partition(by, rows)
    over = (known.get((by, order)) or Sequences(partition, order)) if order else partition
    if by not in known:
        known.clear()
    known |= {by: partition, (by, order): over}
    return FUNCTIONS[window.function](over, *(columns[node] for node in window.arguments))


def _sortable(values: pa.Array) -> tuple[NDArray[np.int64], Callable[[NDArray[np.int64]], pa.Array]]:
    """Give integers that sort as the values do, and the way back from them."""
    if pa.types.is_integer(values.type):
        return values.cast(pa.int64()).to_numpy(), pa.array
    ascending = Coded(np.arange(len(values), dtype=np.int32), values).distinct().ranked()
    return ascending.codes.astype(np.int64), ascending.values.take


def _amounts(column: Coded) -> NDArray[Any]:
    return pc.cast(column.values, pa.float64() if pa.types.is_floating(column.values.type) else pa.int64()).to_numpy()
