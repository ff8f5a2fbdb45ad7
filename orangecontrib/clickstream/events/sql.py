"""These pieces of SQL mean the same on every engine.

SQLGlot's own operators (`a + 1`, `a < b`, `a.eq(b)`, `a.isin(...)`, `a & b`) translate as they are. What does not is a
named call here, which each engine spells in its `FUNCTIONS`.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence
from importlib import import_module
from itertools import count
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

if TYPE_CHECKING:
    from sqlglot import exp
else:

    class _OnFirstUse:
        """It imports SQLGlot on first use, which takes longer than the add-on may add to Orange's start-up."""

        def __getattr__(self, name: str) -> Any:
            return vars(self).setdefault(name, getattr(import_module("sqlglot.expressions"), name))

    exp = _OnFirstUse()

Sql: TypeAlias = Any
"""This stands for a SQLGlot expression."""
Kind = Literal["text", "integer", "number", "time"]
"""A time is held as whole seconds since 1970, in UTC."""
PORTABLE = "portable_"
"""It starts the name of a call that each engine spells in its own way."""
_aliases = count()


def fresh_alias() -> str:
    """Make up a name. Queries use no others, so that no engine's rules on case, length or quoting touch the user's."""
    return f"t{next(_aliases)}"


def value(constant: Any) -> Sql:
    """Write a Python constant as a literal; an expression stays as it is."""
    if isinstance(constant, float):
        return cast(exp.Literal.string(repr(float(constant))), "number")  # Unquoted, some engines read a decimal.
    if hasattr(constant, "dtype"):
        return value(constant.item())
    if isinstance(constant, int) and abs(constant) >= 2**31:  # Some engines would take it as unsigned.
        return cast(exp.Literal.number(constant), "integer")
    return exp.convert(constant, copy=True)


def call(name: str, *arguments: Any) -> Sql:
    """Call one of the engines' `FUNCTIONS`."""
    return exp.Anonymous(this=PORTABLE + name, expressions=[value(argument) for argument in arguments])


def cast(sql: Sql, kind: Kind) -> Sql:
    """Convert between kinds that always convert: whole numbers to text or integers, and integers to numbers."""
    return call("integer" if kind == "time" else kind, sql)


def digits(text: Sql) -> Sql:
    """Read digits as an integer; missing if they are none. Only the engines that read files know this."""
    return exp.TryCast(this=text.copy(), to=exp.DataType.build("BIGINT"))


def null(kind: Kind) -> Sql:
    return cast(exp.Null(), kind)


def is_null(sql: Sql) -> Sql:
    return exp.Paren(this=sql.copy()).is_(exp.Null())


def not_null(sql: Sql) -> Sql:
    return exp.not_(is_null(sql))


def any_of(conditions: Iterable[Sql]) -> Sql:
    conditions = list(conditions)
    return exp.Paren(this=exp.or_(*conditions)) if conditions else value(1).eq(0)


def all_of(conditions: Iterable[Sql]) -> Sql:
    conditions = list(conditions)
    return exp.Paren(this=exp.and_(*conditions)) if conditions else value(1).eq(1)


def case(*branches: tuple[Sql, Any], otherwise: Any = None) -> Sql:
    """Give the result of the first (condition, result) that holds."""
    if not branches:
        return value(otherwise)
    ifs = [exp.If(this=condition.copy(), true=value(result)) for condition, result in branches]
    return exp.Case(ifs=ifs, default=None if otherwise is None else value(otherwise))


def stepwise(number: Sql, bounds: Sequence[Any], results: Sequence[Any]) -> Sql:
    """Give the result after the last of the ascending bounds that the number reaches, by a binary search in SQL."""
    if not bounds:
        return value(results[0])
    half = len(bounds) // 2
    below = stepwise(number, bounds[:half], results[: half + 1])
    above = stepwise(number, bounds[half + 1 :], results[half + 1 :])
    return exp.Case(ifs=[exp.If(this=number < value(bounds[half]), true=below)], default=above)


def flag(condition: Sql) -> Sql:
    """Give 1 where the condition holds, else 0."""
    return case((condition, 1), otherwise=0)


def coalesce(first: Sql, *others: Any) -> Sql:
    return exp.Coalesce(this=first.copy(), expressions=[value(other) for other in others])


def floor_divide(sql: Sql, divisor: int) -> Sql:
    return call("floor_divide", sql, divisor)


def coarse(sql: Sql) -> Sql:
    """Mark a value as one of few, such as a minute, so that an engine can work out what follows once for each."""
    return call("coarse", sql)


def lower(text: Sql) -> Sql:
    return call("lower", text)


def length(text: Sql) -> Sql:
    return call("length", text)


def replace(text: Sql, old: str, new: str) -> Sql:
    return call("replace", text, old, new)


def concat(*texts: Any) -> Sql:
    """Join texts. The result is missing if any part is."""
    joined = value(texts[0])
    for text in texts[1:]:
        joined = call("concat", joined, text)
    return joined


def matches(text: Sql, pattern: str) -> Sql:
    """Test whether the regular expression is found anywhere in the text. A leading `(?i)` ignores case."""
    return call("matches", text, pattern)


def extract(text: Sql, pattern: str) -> Sql:
    """Give what the pattern's first group captures; missing if that is nothing."""
    return exp.Nullif(this=call("extract", text, pattern), expression=value(""))


def path(url: Sql) -> Sql:
    """Give a URL without its scheme, host, query and fragment."""
    return extract(url, r"^(?:[A-Za-z][A-Za-z0-9+.-]*://[^/?#]*)?([^?#]*)")


def fingerprint(text: Sql) -> Sql:
    """Give 60 bits of the text's SHA-256, as an integer that is never negative. MySQL no longer has MD5."""
    return call("fingerprint", text)


def fingerprint_of(text: str) -> int:
    """Work out in Python what `fingerprint` gives in an engine."""
    return int(hashlib.sha256(text.encode()).hexdigest()[:15], 16)


def rows() -> Sql:
    return exp.Count(this=exp.Star())


def distinct_count(sql: Sql) -> Sql:
    return exp.Count(this=exp.Distinct(expressions=[sql.copy()]))


def total(sql: Sql) -> Sql:
    return exp.Sum(this=sql.copy())


def least(sql: Sql) -> Sql:
    return exp.Min(this=sql.copy())


def greatest(sql: Sql) -> Sql:
    return exp.Max(this=sql.copy())


def over(
    aggregate: Sql, partition: Sequence[Sql], order: Sequence[Sql] = (), frame: tuple[int | None, int] | None = None
) -> Sql:
    """Aggregate over a window. `frame` counts rows from the current one: (None, 0) is all so far, (1, 1) the next."""
    spec = None
    if frame is not None:
        (start, start_side), (end, end_side) = (_frame_bound(offset) for offset in frame)
        spec = exp.WindowSpec(kind="ROWS", start=start, start_side=start_side, end=end, end_side=end_side)
    ordered = [call("ascending", sql) for sql in order]
    return exp.Window(
        this=aggregate.copy(),
        partition_by=[sql.copy() for sql in partition],
        order=exp.Order(expressions=ordered) if ordered else None,
        spec=spec,
        over="OVER",
    )


def rank(partition: Sequence[Sql], order: Sequence[Sql]) -> Sql:
    """Number the rows of each partition from 1."""
    return over(exp.RowNumber(), partition, order)


def previous(sql: Sql, partition: Sequence[Sql], order: Sequence[Sql]) -> Sql:
    return call("previous", sql, _window_of(partition, order))


def following(sql: Sql, partition: Sequence[Sql], order: Sequence[Sql]) -> Sql:
    return call("following", sql, _window_of(partition, order))


def _window_of(partition: Sequence[Sql], order: Sequence[Sql]) -> Sql:
    """Build just the `OVER (...)`."""
    return over(exp.Var(this=""), partition, order)


def _frame_bound(offset: int | None) -> tuple[Any, str | None]:
    if offset is None:
        return "UNBOUNDED", "PRECEDING"
    return (value(abs(offset)), "PRECEDING" if offset < 0 else "FOLLOWING") if offset else ("CURRENT ROW", None)
