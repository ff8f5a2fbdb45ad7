"""What each row counts for, in SQL: the checks that summing would hide, and the figures to sum."""

from dataclasses import replace

import pandas as pd

from ..base.errors import ClickstreamError
from ..base.progress import Progress
from ..counts import Roles
from ..counts.coding import label
from ..events import HIDDEN, ROW, Column, Events, sql
from ..events.query import LINES_PER_FILE
from ..events.sql import Sql

_LARGEST = 1e300


def split_target(roles: Roles, events: Events | None = None) -> Roles:
    """`status=404` is a column and its positive value, unless a column has that very name."""
    target = roles.target
    if target is None or "=" not in target or roles.positive is not None or (events is not None and target in events):
        return roles
    cuts = [i for i, letter in enumerate(target) if letter == "="]
    cut = next((i for i in cuts if events is not None and target[:i].strip() in events), cuts[0])
    return replace(roles, target=target[:cut].strip(), positive=target[cut + 1 :].strip())


def with_outcome(events: Events, roles: Roles) -> Roles:
    """The roles with the target settled. Without one, it is what the click log or the goal has added."""
    roles = split_target(roles, events)
    if not roles.has_outcome and events.fields.outcome:
        return replace(roles, target=events.fields.outcome, positive=roles.positive or "1")
    if (
        roles.target
        and roles.positive
        and events.column(roles.target).kind != "text"
        and roles.target not in roles.nominal
    ):
        number = pd.to_numeric(roles.positive, errors="coerce")
        return replace(roles, positive=roles.positive if pd.isna(number) else label(number))
    return roles


def with_checked_amounts(events: Events, roles: Roles, progress: Progress) -> Events:
    """With weights, trials and positives as numbers, or an error that names the first row in which one is wrong."""
    names = [name for name in (roles.weight, roles.trials, roles.positives) if name is not None]
    if roles.target and roles.positive is None and events.column(roles.target).kind == "number":
        endless = events.where(
            (events[roles.target] > sql.value(_LARGEST)) | (events[roles.target] < sql.value(-_LARGEST))
        )
        if len(first := endless.head(1, [ROW if ROW in events else roles.target], progress)):
            place = _place(events, int(first.iloc[0, 0]), progress) if ROW in events else "A row"
            raise ClickstreamError(f"{place}: target {roles.target!r} is infinite.")
    if not names:
        return events
    written = {name: Column(events.text(name), "text") for name in names}
    for name in names:
        events = _as_number(events, name, progress)
    faults = [sql.flag((events[name] >= 0) & (events[name] < _LARGEST)).eq(0) for name in names]
    faults += [events[roles.positives] > events[roles.trials]] if roles.positives and roles.trials else []
    fault = sql.case(*((condition, i) for i, condition in enumerate(faults)))
    faulty = events.with_columns({**written, HIDDEN + "fault": Column(fault, "integer")}).where(sql.any_of(faults))
    found = faulty.head(1, [*names, HIDDEN + "fault", *([ROW] if ROW in events else [])], progress)
    if found.empty:
        return events
    row, which = found.iloc[0], int(found.iloc[0, len(names)])
    place = _place(events, int(row[ROW]), progress) if ROW in events else "A row"
    if which == len(names):
        figures = f"{roles.positives} is {row[roles.positives]} and {roles.trials} is {row[roles.trials]}"
        raise ClickstreamError(f"{place} has more positives than trials: {figures}.")
    value = "missing" if pd.isna(row[names[which]]) else repr(row[names[which]])
    raise ClickstreamError(f"{place}: {names[which]!r} is {value}, but a count must be a finite number, not negative.")


def trials_of(events: Events, roles: Roles) -> Sql:
    """The aggregate that gives a group's trials."""
    name = roles.weight or roles.trials
    return sql.rows() if name is None else sql.total(sql.cast(events[name], "number"))


def _as_number(events: Events, name: str, progress: Progress) -> Events:
    if events.column(name).kind != "text":
        return events

    def numbers(texts: list[str]) -> pd.DataFrame:
        return pd.DataFrame({name: pd.to_numeric(pd.Series(texts, dtype=object), errors="coerce").astype(float)})

    return events.mapped(events[name], numbers, progress, attribute=False)


def _place(events: Events, row: int, progress: Progress) -> str:
    if not events.files:
        return f"Row {row:,}"
    file, line = divmod(row, LINES_PER_FILE)
    above = replace(events, conditions=()).where((events[ROW] >= row - line) & (events[ROW] <= row)).count(progress)
    return f"Row {above} ({events.files[file]}, line {line})"
