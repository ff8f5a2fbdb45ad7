"""Rows are grouped and ordered by these keys, so that no result depends on the input's order or on the engine."""

from collections.abc import Collection, Sequence

from .. import sql
from ..columns import HIDDEN, Column
from ..formats.evidence import MISSING_NUMBER
from ..query import ROW, Events
from ..sql import Sql

INSTANT = HIDDEN + "instant"
"""This column holds the time in microseconds or, without one, the place in the file."""
_LONGEST_MARK = max(map(len, MISSING_NUMBER))


def key_column(events: Events, name: str, as_text: bool = False) -> Column:
    """Give a column as a key. Rows that merely all say `-` or `NULL` have nothing in common."""
    kind = events.column(name).kind
    if name == events.fields.time:
        return Column(events.exact_time(), "integer")
    if kind != "text":
        plain = events.with_column(name, events[name], kind)  # 7.0 in one file is 7 in another.
        return Column(plain.text(name), "text") if as_text else Column(events[name], kind)
    is_mark = (sql.length(events[name]) <= _LONGEST_MARK) & events[name].isin("", *MISSING_NUMBER)
    return Column(sql.case((~is_mark, events[name])), "text")


def with_keys(events: Events, purpose: str, keys: Sequence[Column]) -> Events:
    """Add the keys as hidden columns, which `key_names` finds again by their purpose."""
    return events.with_columns({f"{HIDDEN}{purpose} {i}": key for i, key in enumerate(keys)})


def key_names(events: Events, purpose: str) -> list[str]:
    return [name for name in events.columns if name.startswith(f"{HIDDEN}{purpose} ")]


def lacks_key(events: Events, purpose: str) -> Sql:
    return sql.any_of(sql.is_null(events[name]) for name in key_names(events, purpose))


def partition(events: Events, purpose: str) -> list[Sql]:
    """Give what a window is partitioned by: the key. Rows that lack it are spread out, lest one worker get them all."""
    spread = sql.case((lacks_key(events, purpose), events[INSTANT]))
    return [*(events[name] for name in key_names(events, purpose)), spread]


def with_order(events: Events, alike: Collection[str] = ()) -> Events:
    """Add INSTANT, and the columns that break its ties by content. Rows that will be compared agree in `alike`."""
    if events.fields.time is None and ROW in events:
        return events.with_column(INSTANT, events[ROW], "integer")
    names = sorted(name for name in events.names if name not in (events.fields.time, *events.empty, *alike))
    numbers = [name for name in names if events.column(name).kind == "number"]
    prints = [
        events[name] if events.column(name).kind != "text" else sql.fingerprint(events[name])
        for name in names
        if name not in numbers
    ]
    # One number stands for all of these. Each is weighted by its place, and kept below a prime so that, with as many
    # columns as are allowed, the sum still fits 64 bits.
    terms = [sql.coalesce(each, 0) % (2**40 - 87) * (2 * i + 1) for i, each in enumerate(prints)]
    ties = [Column(_sum_by_halves(terms), "integer")] if terms else []
    ties += [Column(events[name], "number") for name in numbers]
    instant = events.exact_time() if events.fields.time else sql.cast(sql.value(0), "integer")
    return with_keys(events.with_column(INSTANT, instant, "integer"), "tie", ties)


def order(events: Events) -> list[Sql]:
    """Give what a window is ordered by, once `with_order` has added it."""
    return [events[name] for name in (INSTANT, *key_names(events, "tie"))]


def _sum_by_halves(terms: Sequence[Sql]) -> Sql:
    """Add the terms as a shallow tree, since a chain of thousands would be too deep for SQLGlot's recursion."""
    half = len(terms) // 2
    return _sum_by_halves(terms[:half]) + _sum_by_halves(terms[half:]) if half else terms[0]
