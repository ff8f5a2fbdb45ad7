"""A view is a SELECT that is worked out on codes, a column at a time: its conditions, its look-ups and its windows.

DuckDB would sort all the rows again for each window, and carry every column along. Here groups are small integers, and
a column is fetched only for the rows that are left in the end.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ....counts import Codes
from ...coded import Coded
from ...sql import Sql, exp, fresh_alias
from ..base import Rows
from .dependence import Dependence
from .expressions import Run, evaluated
from .parts import InMemory, Part, Subset
from .segments import held_segment, row_count
from .windows import FUNCTIONS, Window, worked_out

_CLAUSES = {"expressions", "from", "from_", "joins", "where"}


class View(Part):
    """These are the rows that a SELECT gives of its `source`."""

    most_remembered = None

    def __init__(self, select: Sql, source: Part) -> None:
        super().__init__()
        self.outputs = {output.alias: output.this for output in select.expressions}
        self.dependence = Dependence(relation_of(select), select.args.get("joins") or ())
        where = select.args["where"].this.unnest() if select.args.get("where") else None
        self.conditions = [] if where is None else list(where.flatten()) if isinstance(where, exp.And) else [where]
        self.source = source
        self._meeting: Part | None = None
        self.orders: dict[Any, Any] = source.orders if isinstance(source, View) else {}
        """The latest window's groups and orders are kept here, since the next one mostly has the same."""

    def size(self, run: Run) -> int:
        return self._rows(run).size(run)

    def make(self, names: Sequence[str], run: Run) -> list[Coded]:
        windows: dict[Window, str] = {}

        def as_column(node: Sql) -> Sql:
            window = Window.of(node)
            return exp.column(windows.setdefault(window, fresh_alias()), self.dependence.alias) if window else node

        rows, nodes = self._rows(run), [self.outputs[name].transform(as_column) for name in names]
        columns = self._windows(windows, rows, run) if windows else {}
        columns |= rows.columns([name for name in self.dependence.columns(nodes) if name not in columns], run)
        return evaluated(nodes, self.dependence, columns, rows.size(run), run)

    def columns_at(self, names: Sequence[str], rows: Codes, run: Run) -> dict[str, Coded]:
        late = [name for name in names if name not in self.remembered and not self.outputs[name].find(exp.Window)]
        found = Subset(self._rows(run), rows).values([self.outputs[name] for name in late], self.dependence, run)
        others = super().columns_at([name for name in names if name not in late], rows, run)
        return dict(zip(late, found, strict=True)) | others

    def _rows(self, run: Run) -> Part:
        if self._meeting is None:
            self._meeting = self.source.where(self.conditions, self.dependence, run)
        return self._meeting

    def _windows(self, windows: dict[Window, str], rows: Part, run: Run) -> dict[str, Coded]:
        parts = list(
            dict.fromkeys(node for each in windows for node in (*each.arguments, *each.partition, *each.order))
        )
        columns = dict(zip(parts, rows.values(parts, self.dependence, run), strict=True))
        return {name: worked_out(window, columns, rows.size(run), self.orders) for window, name in windows.items()}


class Union(Part):
    """These are the rows of one view, and then those of another."""

    most_remembered = None

    def __init__(self, first: View, second: View) -> None:
        super().__init__()
        self.first, self.second = first, second
        self.counterparts = dict(zip(first.outputs, second.outputs, strict=True))

    def size(self, run: Run) -> int:
        return self.first.size(run) + self.second.size(run)

    def make(self, names: Sequence[str], run: Run) -> list[Coded]:
        firsts = self.first.columns(names, run)
        seconds = self.second.columns([self.counterparts[name] for name in names], run)
        return [Coded.end_to_end([firsts[name], seconds[self.counterparts[name]]]) for name in names]


def relation_of(select: Sql) -> Sql:
    return next(part.this for part in select.iter_expressions() if isinstance(part, exp.From))


def view_of(select: Sql) -> View | None:
    """Make a view of a SELECT, unless it has what a view cannot do, or its rows do not fit in memory."""
    source = _part_of(relation_of(select)) if is_plain(select) else None
    return View(select, source) if source else None


def is_plain(select: Sql) -> bool:
    """Tell whether a SELECT has no more than conditions, look-ups and the windows that we know."""
    if not {clause for clause, given in select.args.items() if given} <= _CLAUSES:
        return False
    if not all(join.side and "rows" in join.this.meta for join in select.args.get("joins") or ()):
        return False
    found = (node for output in select.expressions for node in output.walk(prune=Window.of))  # type: ignore[arg-type]
    return all(
        window.function in FUNCTIONS if (window := Window.of(node)) else not isinstance(node, exp.AggFunc)
        for node in found
    )


def held(rows: Rows) -> Part | None:
    """Give stored rows as one part, if they fit in memory."""
    return held_segment(rows) if rows.files else in_memory(rows)


def in_memory(rows: Rows) -> Part:
    """Give rows that are a view or a table as a part, which is the same each time."""
    part: Part = rows.view or rows.known.setdefault("part", InMemory(rows.table))
    return part


def most_rows(query: Sql) -> int:
    """Give the size of the largest input that a query's rows come from. Look-ups do not count."""
    found = [source.this.meta["rows"] for source in query.find_all(exp.From) if "rows" in source.this.meta]
    return max(map(row_count, found), default=0)


def _part_of(relation: Sql) -> Part | None:
    if "rows" in relation.meta:
        return held(relation.meta["rows"])
    if isinstance(relation.this, exp.Union):
        first, second = view_of(relation.this.this), view_of(relation.this.expression)
        return Union(first, second) if first and second else None
    return view_of(relation.this) if isinstance(relation.this, exp.Select) else None
