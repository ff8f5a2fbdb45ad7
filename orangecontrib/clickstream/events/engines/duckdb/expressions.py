"""Expressions become coded columns here. DuckDB works each out, but only for the combinations of values that occur."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa

from ....base.threads import thread_map, worth_threads
from ....counts import Codes
from ..._moves import scatter
from ...coded import Coded
from ...sql import PORTABLE, Sql, exp, fresh_alias
from ..base import Rows, in_batches
from ..selection import needed_joins
from .cases import listed
from .dependence import Dependence, has_value

_STEPS_A_ROW = 10

Run = Callable[[Sql], pa.Table]
"""It runs a helper query in DuckDB. Unless that has a join, the rows keep their order."""


def evaluated(
    nodes: Sequence[Sql], dependence: Dependence, stored: Mapping[str, Coded], rows: int, run: Run
) -> list[Coded]:
    """Work out each expression for the `rows` rows of the `stored` columns.

    Every expression is traced back through its inputs to stored columns. Then, from those upwards, the expressions that
    have the same inputs are worked out in one query, on the cases of those inputs.
    """
    inputs: dict[Sql, tuple[Sql, ...]] = {}
    waiting = list(nodes)
    while waiting:
        if (node := waiting.pop()) not in inputs and not dependence.is_stored(node):
            inputs[node] = tuple(dict.fromkeys(_inputs(node, dependence)))
            waiting += inputs[node]
    done = {exp.column(name, dependence.alias): column for name, column in stored.items()}

    def worked_out(batch: tuple[tuple[Sql, ...], list[Sql]]) -> dict[Sql, Coded]:
        own, alike = batch
        cases, of_row = listed([done[each] for each in own], rows)
        return dict(zip(alike, _on_cases(alike, own, cases, of_row, dependence.joins, run), strict=True))

    while inputs:
        ready: dict[tuple[Sql, ...], list[Sql]] = {}
        for node in [node for node, own in inputs.items() if all(each in done for each in own)]:
            ready.setdefault(inputs.pop(node), []).append(node)
        for found in thread_map(worked_out, ready.items(), worth_threads(rows * _STEPS_A_ROW)):
            done |= found
    return [done[node] for node in nodes]


def _inputs(node: Sql, dependence: Dependence) -> Iterator[Sql]:
    """Give the parts that an expression is worked out from.

    An expression of several columns comes from its largest parts that have just one, for those have few values where
    their columns have many. A look-up comes from its key; and any other from its coarse parts, or else its column.
    """

    def is_source(part: Sql) -> bool:
        is_coarse = isinstance(part, exp.Anonymous) and part.name == PORTABLE + "coarse"
        return isinstance(part, exp.Column) or (is_coarse and part is not node)

    several = len(dependence.needs(node)) > 1
    if several or dependence.looked_up(node):
        return _parts_of_one_column(node, dependence, with_look_ups=several)
    return filter(is_source, node.walk(prune=is_source))


def _parts_of_one_column(node: Sql, dependence: Dependence, with_look_ups: bool, inside: str = "") -> Iterator[Sql]:
    """Give the largest parts of an expression that one stored column decides.

    A joined column that is within no such part stands for the parts of its join's condition. While that condition is
    searched, `inside` names the joined table, whose own columns are passed over.
    """
    tables = dependence.looked_up(node)
    if has_value(node) and inside not in tables and (with_look_ups or not tables) and len(dependence.needs(node)) == 1:
        yield node
    elif not isinstance(node, exp.Column):
        for child in node.iter_expressions():
            yield from _parts_of_one_column(child, dependence, with_look_ups, inside)
    elif node.table != inside:
        join = next(join for join in dependence.joins if join.this.alias == node.table)
        yield from _parts_of_one_column(join.args["on"], dependence, with_look_ups, node.table)


def _on_cases(
    nodes: Sequence[Sql],
    inputs: Sequence[Sql],
    cases: list[pa.Array],
    of_row: Codes | None,
    joins: Sequence[Sql],
    run: Run,
) -> list[Coded]:
    """Have DuckDB work out the expressions once for each case of their inputs, and spread the results over the rows."""
    alias, places = fresh_alias(), {node: place for place, node in enumerate(inputs)}

    def given(node: Sql) -> Sql:
        return node.transform(lambda part: exp.column(f"c{places[part]}", alias) if part in places else part)

    outputs = list(map(given, nodes))
    joins = needed_joins(list(map(given, joins)), outputs) if _reads_others(outputs, alias) else []
    if is_numbered := bool(joins or not cases):
        outputs.append(exp.column(f"c{len(cases)}", alias))
        cases = [*cases, pa.array(np.arange(len(cases[0]) if cases else 1, dtype=np.int32))]
    table = in_batches(pa.table(cases, [f"c{place}" for place in range(len(cases))]))
    named = [output.as_(f"r{place}", copy=False) for place, output in enumerate(outputs)]
    rows = Rows(table.schema, table)
    select = exp.Select(expressions=named, joins=joins).from_(rows.relation().as_(alias, table=True), copy=False)
    results = run(select).columns
    rows.table = None  # Or it would live until the query's tree, which is full of cycles, is collected.
    answered = results.pop().to_numpy() if is_numbered else None

    def spread(column: pa.ChunkedArray) -> Coded:
        by_case = Coded.of_results(column)
        if answered is not None:
            codes = np.empty_like(by_case.codes)
            scatter(by_case.codes, answered, codes)
            by_case = Coded(codes, by_case.values)
        return by_case if of_row is None else by_case.at(of_row)

    return thread_map(spread, results, worth_threads(len(table if of_row is None else of_row)))


def _reads_others(nodes: Sequence[Sql], alias: str) -> bool:
    return any(column.table != alias for node in nodes for column in node.find_all(exp.Column))
