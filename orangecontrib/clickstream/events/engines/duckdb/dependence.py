"""The short cuts need to know which stored columns decide the value of each part of a SELECT."""

from __future__ import annotations

from collections.abc import Sequence

from ...sql import PORTABLE, Sql, exp
from ..base import Rows

_COSTLY = {PORTABLE + name for name in ("matches", "extract", "fingerprint")}
ROW_BY_ROW = frozenset({""})
"""A part needs this if no set of stored columns decides it, as with a window."""


class Dependence:
    """A left join to stored rows is a look-up: the columns that decide its key also decide what it adds."""

    def __init__(self, relation: Sql, joins: Sequence[Sql]) -> None:
        self.alias: str = relation.alias
        self.rows: Rows | None = relation.meta.get("rows")
        self.joins = list(joins)
        self.sources: dict[str, frozenset[str]] = {}
        """It holds, for each joined table, the stored columns that decide its row."""
        for join in self.joins:
            is_look_up = join.side and "rows" in join.this.meta
            self.sources[join.this.alias] = self.needs(join.args["on"], join.this.alias) if is_look_up else ROW_BY_ROW

    @property
    def reads_files(self) -> bool:
        return self.rows is not None and bool(self.rows.files)

    def needs(self, node: Sql, own: str = "") -> frozenset[str]:
        """Give the stored columns that decide an expression, leaving aside its columns of the table called `own`."""
        needed: set[str] = set()
        for part in node.find_all(exp.Column, exp.AggFunc, exp.Window):
            if not isinstance(part, exp.Column):
                return ROW_BY_ROW
            if part.table != own:
                needed |= {part.name} if part.table == self.alias else self.sources[part.table]
        return frozenset(needed)

    def columns(self, nodes: Sequence[Sql]) -> list[str]:
        """List the stored columns that these expressions need."""
        return sorted({name for node in nodes for name in self.needs(node)})

    def is_stored(self, node: Sql) -> bool:
        return isinstance(node, exp.Column) and node.table == self.alias

    def looked_up(self, node: Sql) -> set[str]:
        """Give the joined tables that an expression reads."""
        return {column.table for column in node.find_all(exp.Column)} - {self.alias}


def has_value(node: Sql) -> bool:
    """Tell whether a part could be selected by itself, as a branch of a CASE could not."""
    return isinstance(node, exp.Condition | exp.Paren) and not isinstance(node, exp.If)


def is_costly(node: Sql) -> bool:
    """Tell whether an expression tries a pattern or hashes text."""
    return any(call.name in _COSTLY for call in node.find_all(exp.Anonymous))
