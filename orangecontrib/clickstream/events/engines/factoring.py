"""Working out what depends on one text column once per distinct value, instead of once per row.

A log has millions of rows but thousands of user agents and URLs. The patterns, hashes and look-ups on such a column
are run over its distinct values, and the query is left with one join to the results.
"""

from collections.abc import Callable

import pyarrow as pa

from ..sql import PORTABLE, Sql, exp
from .base import Rows, fresh_alias

_COSTLY = {PORTABLE + name for name in ("matches", "extract", "fingerprint")}
_ROW_BY_ROW = frozenset({""})

Values = Callable[[Rows, str], pa.Table | None]
"""A column's distinct values, unless they are too many to be worth it."""


def factored(query: Sql, values: Values, run: Callable[[Sql], pa.Table]) -> Sql:
    query = query.copy()
    for select in list(query.find_all(exp.Select)):
        source = select.find(exp.From).this
        rows = source.meta.get("rows")
        if rows is not None and rows.files:
            _factor(select, source.alias, rows, values, run)
    return query


def _factor(select: Sql, alias: str, rows: Rows, values: Values, run: Callable[[Sql], pa.Table]) -> None:
    joins = list(select.args.get("joins") or ())
    sources: dict[str, frozenset[str]] = {}  # For each joined table, the columns that decide its row.

    def needs(node: Sql, own: str = "") -> frozenset[str]:
        if node.find(exp.AggFunc, exp.Window):
            return _ROW_BY_ROW
        columns = [column for column in node.find_all(exp.Column) if column.table != own]
        return frozenset().union(*({c.name} if c.table == alias else sources[c.table] for c in columns))

    for join in joins:
        small = join.side and getattr(join.this.meta.get("rows"), "table", None) is not None
        sources[join.this.alias] = needs(join.args["on"], join.this.alias) if small else _ROW_BY_ROW

    parts: dict[str, list[Sql]] = {}

    def is_text(column: str) -> bool:
        return column in rows.schema.names and "string" in str(rows.schema.field(column).type)

    def collect(node: Sql) -> None:
        column, *others = needs(node) or ("", "")
        if not any(map(is_text, (column, *others))) and column and "" not in others:
            return
        if is_text(column) and not others and isinstance(node, exp.Condition) and not isinstance(node, exp.If):
            if not (isinstance(node, exp.Column) and node.table == alias):
                parts.setdefault(column, []).append(node)
        else:
            for child in node.iter_expressions():
                collect(child)

    roots = [*select.expressions, *filter(None, [select.args.get("where")])]
    only, *others = frozenset().union(*map(needs, [*roots, *(join for join in joins if not join.side)])) or ("", "")
    if select.args.get("group") and not others and is_text(only) and (distinct := values(rows, only)) is not None:
        # It asks only which values occur.
        select.from_(Rows(distinct.schema, distinct).relation().as_(alias, table=True), copy=False)
        return
    for root in roots:
        collect(root)
    for column, nodes in parts.items():
        distinct = values(rows, column) if any(_is_costly(node, alias) for node in nodes) else None
        if distinct is None:
            continue
        different = list(dict.fromkeys(nodes))
        keys = Rows(distinct.schema, distinct).relation().as_(alias, table=True)
        own_joins = [join.copy() for join in joins if sources[join.this.alias] == {column}]
        outputs = [exp.column(column, alias), *(node.copy() for node in different)]
        table = run(exp.Select(expressions=outputs, joins=own_joins).from_(keys, copy=False))
        results = [part.dictionary_encode() if "string" in str(part.type) else part for part in table.columns[1:]]
        table = pa.table([table.column(0), *results], names=[f"c{i}" for i in range(table.num_columns)])
        name = fresh_alias()
        for node, place in [(node, different.index(node)) for node in nodes]:
            node.replace(exp.column(f"c{place + 1}", name))
        on = exp.NullSafeEQ(this=exp.column(column, alias), expression=exp.column("c0", name))
        joins.append(exp.Join(this=Rows(table.schema, table).relation().as_(name, table=True), on=on, side="LEFT"))
        sources[name] = _ROW_BY_ROW
    select.set("joins", needed_joins(joins, roots))


def needed_joins(joins: list[Sql] | tuple[Sql, ...], expressions: list[Sql]) -> list[Sql]:
    """A left join never adds or drops a row, so one whose columns are not used can go."""
    used = {column.table for part in expressions for column in part.find_all(exp.Column)}
    needed: list[Sql] = []
    for join in reversed(joins):
        if join.this.alias in used or not join.side:
            needed.insert(0, join)
            used |= {column.table for column in join.args["on"].find_all(exp.Column)}
    return needed


def _is_costly(node: Sql, alias: str) -> bool:
    looks_up = any(column.table != alias for column in node.find_all(exp.Column))
    return looks_up or any(call.name in _COSTLY for call in node.find_all(exp.Anonymous))
