"""Expressions become coded columns here. DuckDB works each out, but only for the combinations of values that occur."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import chain

import numpy as np
import pyarrow as pa

from ....base.threads import thread_map, worth_threads
from ....counts import MISSING
from ..._moves import scatter
from ...coded import Coded
from ...sql import Sql, exp
from ..base import Rows, in_batches, is_text
from ..selection import needed_joins
from .cases import listed
from .dependence import Dependence
from .inputs import inputs_of, masked

_STEPS_A_ROW = 10
_CASES = "cases"
"""A helper query knows its table by this name."""

Run = Callable[[Sql], pa.Table]
"""It runs a helper query in DuckDB. Unless that has a join, the rows keep their order."""


def evaluated(
    nodes: Sequence[Sql], dependence: Dependence, stored: Mapping[str, Coded], rows: int, run: Run
) -> list[Coded]:
    """Work out each expression for the `rows` rows of the `stored` columns.

    Every expression is traced back through its inputs to stored columns. Then, from those upwards, the expressions that
    have the same inputs are worked out in one query, on the cases of those inputs.
    """
    varied = {name for name, column in stored.items() if column.is_varied}
    inputs: dict[Sql, tuple[Sql, ...]] = {}
    waiting = list(nodes)
    while waiting:
        if (node := waiting.pop()) not in inputs and not dependence.is_stored(node):
            inputs[node] = tuple(dict.fromkeys(inputs_of(node, dependence, varied)))
            waiting += inputs[node]
    done = {exp.column(name, dependence.alias): column for name, column in stored.items()}

    def worked_out(batch: dict[Sql, tuple[Sql, ...]]) -> dict[Sql, Coded]:
        own = {each: done[each] for each in chain.from_iterable(batch.values())}
        return dict(zip(batch, _from_inputs(list(batch), own, rows, dependence.joins, run), strict=True))

    while inputs:
        batches: dict[object, dict[Sql, tuple[Sql, ...]]] = {}
        for node in [node for node, own in inputs.items() if all(each in done for each in own)]:
            own = inputs.pop(node)
            if (plain := _from_codes(node, done)) is not None:
                done[node] = plain
            else:
                is_by_row = len(own) > 1 and any(done[each].is_varied for each in own)
                batches.setdefault("by row" if is_by_row else own, {})[node] = own
        for found in thread_map(worked_out, batches.values(), worth_threads(rows * _STEPS_A_ROW)):
            done |= found
    return [done[node] for node in nodes]


def _from_codes(node: Sql, known: Mapping[Sql, Coded]) -> Coded | None:
    """Work out what asks only which rows have a value, as `IS NULL` does. Any other expression gives None."""
    if (parts := masked(node)) and all(part in known for part in parts):
        condition, column = parts
        return known[column].only_at(known[condition].numbers(pa.bool_(), False))
    test = node.this.unnest() if isinstance(node, exp.Not) else node
    if isinstance(test, exp.Is) and isinstance(test.expression, exp.Null) and test.this.unnest() in known:
        is_missing = known[test.this.unnest()].codes == MISSING
        return Coded(is_missing.view(np.int8), pa.array([False, True] if test is node else [True, False]))
    return None


def _from_inputs(
    nodes: Sequence[Sql], inputs: Mapping[Sql, Coded], rows: int, joins: Sequence[Sql], run: Run
) -> list[Coded]:
    """Work expressions out on the cases of their inputs, and spread the results over the rows."""
    places = {node: place for place, node in enumerate(inputs)}

    def given(node: Sql) -> Sql:
        return node.transform(lambda part: exp.column(f"c{places[part]}", _CASES) if part in places else part)

    outputs, columns = list(map(given, nodes)), list(inputs.values())
    joins = needed_joins(list(map(given, joins)), outputs) if _reads_others(outputs) else []
    cases, of_row = listed(columns, rows)
    # Patterns are slow, and one step after another tries the same on the same texts.
    is_kept = len(columns) == 1 and is_text(columns[0].values.type) and of_row is not None and not joins
    known = columns[0].derived if is_kept else {}
    keys = [(output, len(cases[0]) if cases else 0) for output in outputs]
    if new := [key for key in keys if key not in known]:
        known |= zip(new, _on_cases([output for output, _ in new], cases, joins, run), strict=True)
    by_case = [known[key] for key in keys]
    return by_case if of_row is None else thread_map(lambda each: each.at(of_row), by_case, worth_threads(rows))


def _on_cases(outputs: Sequence[Sql], cases: list[pa.Array], joins: Sequence[Sql], run: Run) -> list[Coded]:
    """Have DuckDB work out the expressions once for each case."""
    if is_numbered := bool(joins or not cases):
        outputs = [*outputs, exp.column(f"c{len(cases)}", _CASES)]
        cases = [*cases, pa.array(np.arange(len(cases[0]) if cases else 1, dtype=np.int32))]
    table = in_batches(pa.table(cases, [f"c{place}" for place in range(len(cases))]))
    named = [output.as_(f"r{place}") for place, output in enumerate(outputs)]
    rows = Rows(table.schema, table)
    select = exp.Select(expressions=named, joins=joins).from_(rows.relation().as_(_CASES, table=True), copy=False)
    results = run(select).columns
    rows.table = None  # Or it would live until the query's tree, which is full of cycles, is collected.
    answered = results.pop().to_numpy() if is_numbered else None

    def in_order(column: pa.ChunkedArray) -> Coded:
        found = Coded.of_results(column)
        if answered is None:
            return found
        codes = np.empty_like(found.codes)
        scatter(found.codes, answered, codes)
        return Coded(codes, found.values)

    return thread_map(in_order, results, worth_threads(len(table)))


def _reads_others(nodes: Sequence[Sql]) -> bool:
    return any(column.table != _CASES for node in nodes for column in node.find_all(exp.Column))
