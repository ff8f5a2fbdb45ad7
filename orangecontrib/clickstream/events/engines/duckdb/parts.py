"""A part is some rows that fit in memory. Its columns are coded, and each is made only once it is asked for."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa

from ....base.threads import thread_map, worth_threads
from ....counts import Codes
from ..._moves import marked_rows
from ...coded import Coded, Plain, gathered
from ...sql import Sql
from .dependence import Dependence
from .expressions import Run, evaluated

MOST_REMEMBERED = 16
"""So many columns and conditions of a part stay in memory for the next query."""


class Part(ABC):
    """Its methods take `run`, by which DuckDB works out the expressions that the columns need."""

    most_remembered: int | None = MOST_REMEMBERED

    def __init__(self) -> None:
        self.remembered: dict[Any, Any] = {}
        """It holds coded columns by their name, and which rows meet a condition by its expression."""

    @abstractmethod
    def size(self, run: Run) -> int:
        """Count the rows."""

    @abstractmethod
    def make(self, names: Sequence[str], run: Run) -> list[Coded]:
        """Read these columns, or work them out."""

    def columns(self, names: Sequence[str], run: Run) -> dict[str, Coded]:
        found = {name: self.remembered.get(name) for name in names}
        if absent := [name for name, column in found.items() if column is None]:
            found |= zip(absent, self.make(absent, run), strict=True)
        self._remember(found)
        return found  # type: ignore[return-value]

    def columns_at(self, names: Sequence[str], rows: Codes, run: Run) -> dict[str, Coded]:
        """Give columns for the rows with these ascending numbers, without making them for all if that can be helped."""
        are_few = len(rows) < self.size(run) / 4

        def narrowed(column: Coded) -> Coded:
            if not (are_few or len(column.values) > 2 * len(rows)):
                return column.at(rows)
            return Plain(column.at(rows).decoded()) if column.is_varied else column.at(rows).trimmed()

        columns = self.columns(names, run)
        return dict(zip(columns, thread_map(narrowed, columns.values(), worth_threads(len(rows))), strict=True))

    def values(self, nodes: Sequence[Sql], dependence: Dependence, run: Run) -> list[Coded]:
        """Work out expressions of the columns."""
        return evaluated(nodes, dependence, self.columns(dependence.columns(nodes), run), self.size(run), run)

    def where(self, conditions: Sequence[Sql], dependence: Dependence, run: Run) -> Part:
        """Keep the rows that meet all the conditions."""
        meeting: dict[Sql, Any] = {
            condition: self.remembered.get(condition) for condition in (each.unnest() for each in conditions)
        }
        new = [condition for condition, rows in meeting.items() if rows is None]
        for condition, holds in zip(new, self.values(new, dependence, run), strict=True):
            meeting[condition] = holds.numbers(pa.bool_(), False)
        self._remember(meeting)
        wanted: Any = reduce(np.logical_and, meeting.values(), np.True_)
        return self if wanted.all() else Subset(self, marked_rows(wanted))

    def _remember(self, found: dict[Any, Any]) -> None:
        older = [entry for entry in self.remembered.items() if entry[0] not in found]
        entries = [*older, *found.items()]
        self.remembered = dict(entries[-self.most_remembered :] if self.most_remembered else entries)


class Subset(Part):
    """These are the rows of another part that have these numbers."""

    most_remembered = 2

    def __init__(self, whole: Part, rows: Codes) -> None:
        super().__init__()
        self.whole, self.rows = whole, rows

    def size(self, run: Run) -> int:
        return len(self.rows)

    def make(self, names: Sequence[str], run: Run) -> list[Coded]:
        return list(map(self.whole.columns_at(names, self.rows, run).__getitem__, names))

    def columns_at(self, names: Sequence[str], rows: Codes, run: Run) -> dict[str, Coded]:
        return self.whole.columns_at(names, gathered(self.rows, rows), run) if names else {}


class InMemory(Part):
    """These are the rows of an Arrow table."""

    def __init__(self, table: pa.Table) -> None:
        super().__init__()
        self.table = table

    def size(self, run: Run) -> int:
        return len(self.table)

    def make(self, names: Sequence[str], run: Run) -> list[Coded]:
        return thread_map(lambda name: Coded.of_results(self.table[name]), names, worth_threads(len(self.table)))
