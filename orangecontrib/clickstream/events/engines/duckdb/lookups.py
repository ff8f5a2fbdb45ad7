"""What depends on one text column is worked out once per distinct value, instead of once per row.

A log has millions of rows but thousands of user agents and URLs. The patterns, hashes and look-ups on such a column are
run over its distinct values, and the query is left with one join to the results. A query that only counts and sums does
without even that: see `tally`.
"""

import logging
from collections.abc import Callable

import pyarrow as pa

from ...sql import Sql, exp, fresh_alias
from ..base import Rows, is_text
from ..selection import needed_joins
from .dependence import ROW_BY_ROW, Dependence, has_value, is_costly

_log = logging.getLogger(__name__)

Values = Callable[[Rows, str], pa.Table | None]
"""It fetches a column's distinct values, unless they are too many to be worth it."""


def with_lookups(query: Sql, values: Values, run: Callable[[Sql], pa.Table]) -> Sql:
    """Copy a query, with the costly parts of each SELECT from files replaced by look-ups."""
    query = query.copy()
    for select in list(query.find_all(exp.Select)):
        dependence = Dependence(select.find(exp.From).this, select.args.get("joins") or ())
        if dependence.rows is not None and dependence.reads_files:
            _add_lookups(select, dependence, dependence.rows, values, run)
    return query


def _add_lookups(
    select: Sql, dependence: Dependence, rows: Rows, values: Values, run: Callable[[Sql], pa.Table]
) -> None:
    """Give one SELECT a look-up for each text column that has costly parts, and drop the joins that it replaces."""
    alias, joins, sources = dependence.alias, dependence.joins, dependence.sources
    parts: dict[str, list[Sql]] = {}

    def holds_text(column: str) -> bool:
        return column in rows.schema.names and is_text(rows.schema.field(column).type)

    def collect(node: Sql) -> None:
        """File the largest parts that one column of text decides under that column."""
        needed = dependence.needs(node)
        if needed and ROW_BY_ROW.isdisjoint(needed) and not any(map(holds_text, needed)):
            return
        if len(needed) == 1 and needed != ROW_BY_ROW and has_value(node):
            (column,) = needed
            if not dependence.is_stored(node):
                parts.setdefault(column, []).append(node)
        else:
            for child in node.iter_expressions():
                collect(child)

    roots = [*select.expressions, *filter(None, [select.args.get("where")])]
    for root in roots:
        collect(root)
    for column, nodes in parts.items():
        pays = any(is_costly(node) or dependence.looked_up(node) for node in nodes)
        distinct = values(rows, column) if pays else None
        if distinct is None:
            continue
        _log.debug("Working out %s once for each of its %d values.", column, len(distinct))
        different = list(dict.fromkeys(nodes))
        keys = Rows(distinct.schema, distinct).relation().as_(alias, table=True)
        own_joins = [join.copy() for join in joins if sources[join.this.alias] == {column}]
        outputs = [exp.column(column, alias), *(node.copy() for node in different)]
        table = run(exp.Select(expressions=outputs, joins=own_joins).from_(keys, copy=False))
        results = [part.dictionary_encode() if is_text(part.type) else part for part in table.columns[1:]]
        table = pa.table([table.column(0), *results], names=[f"c{i}" for i in range(table.num_columns)])
        name = fresh_alias()
        for node, place in [(node, different.index(node)) for node in nodes]:
            node.replace(exp.column(f"c{place + 1}", name))
        on = exp.NullSafeEQ(this=exp.column(column, alias), expression=exp.column("c0", name))
        joins.append(exp.Join(this=Rows(table.schema, table).relation().as_(name, table=True), on=on, side="LEFT"))
        sources[name] = ROW_BY_ROW
    select.set("joins", needed_joins(joins, roots))
