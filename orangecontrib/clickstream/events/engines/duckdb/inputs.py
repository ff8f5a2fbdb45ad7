"""An expression is taken apart here into the inputs that it is worked out from, so that it has few cases."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from ...sql import PORTABLE, Sql, exp
from .dependence import Dependence, has_value, is_costly


def inputs_of(node: Sql, dependence: Dependence, varied: Collection[str]) -> Iterator[Sql]:
    """Give the parts that an expression is worked out from.

    An expression of several columns comes from its largest parts that have just one, for those have few values where
    their columns have many. Mere sums and products of a `varied` column would have as many, so they are no inputs.
    Nor is such a column sent through DuckDB only to be `masked`. A look-up comes from its key;
    and any other expression from its coarse parts, or else its column.
    """
    needs = dependence.needs(node)
    if (parts := masked(node)) and (len(needs) > 1 or needs <= set(varied)):
        yield from parts
    elif len(needs) > 1:
        for part in _parts_of_one_column(node, dependence, with_look_ups=True):
            is_test = isinstance(part.unnest(), exp.Predicate | exp.Connector | exp.Not)
            is_cheap = not (is_test or is_costly(part) or dependence.looked_up(part) or _is_source(part))
            yield from _sources(part) if is_cheap and dependence.needs(part) <= set(varied) else [part]
    elif dependence.looked_up(node):
        yield from _parts_of_one_column(node, dependence, with_look_ups=False)
    else:
        yield from _sources(node)


def masked(node: Sql) -> tuple[Sql, Sql] | None:
    """Give the condition and the column of `CASE WHEN condition THEN column END`. Any other expression gives None."""
    if not isinstance(node, exp.Case) or node.this or node.args.get("default") or len(node.args["ifs"]) > 1:
        return None
    (branch,) = node.args["ifs"]
    return (branch.this, branch.args["true"]) if isinstance(branch.args["true"], exp.Column) else None


def _sources(node: Sql) -> Iterator[Sql]:
    """Give the coarse parts within an expression, and the columns outside those."""

    def is_source(part: Sql) -> bool:
        return _is_source(part) and (part is not node or isinstance(part, exp.Column))

    return filter(is_source, node.walk(prune=is_source))


def _is_source(node: Sql) -> bool:
    return isinstance(node, exp.Column) or (isinstance(node, exp.Anonymous) and node.name == PORTABLE + "coarse")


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
