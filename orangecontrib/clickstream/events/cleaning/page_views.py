"""A page's impressions are folded into one page view, which is clicked if any of them was."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from ...base.errors import ClickstreamError, listing
from ...base.progress import Progress
from ...counts.positives import YES, are_yes_or_no, says_yes
from ...options import Roles
from .. import sql
from ..columns import HIDDEN, Column
from ..event_tables import event_column
from ..query import PRIME, Events, odd_step
from .clicks import OUTCOME
from .keys import key_names, lacks_key, order, partition

SURVEYED_ROWS = 50_000
"""About so many rows are fetched to see what each column is like."""
MOSTLY_CONSTANT = 0.1
"""A page's column may vary in this share of page views, since some share a key by accident, as two tabs can."""
FOLDED = HIDDEN + "folded "
"""Put before a column's name, this names the hidden column that carries it through folding."""
_RANK = HIDDEN + "rank"
_YES_FOR = {"no": "yes", "n": "y", "false": "true", "f": "t", "0": "1"}


@dataclass(frozen=True)
class Folding:
    """It says what becomes of the columns. Those that it does not list keep the earliest impression's value."""

    varying: list[str]
    """These describe the impression, as its banner does, and mean nothing for the page view."""
    summed: list[str]
    """These are amounts, which are added up."""
    preferred: dict[str, str]
    """Each of these text columns takes this value if any impression has it."""
    greatest: list[str]
    """These hold 0 and 1, and are 1 if any impression is."""


def plan_folding(events: Events, named: Collection[str], roles: Roles | None, progress: Progress) -> Folding:
    """Decide what becomes of each column, judged on whole page views that are drawn by their `named` key."""
    if roles is not None and (roles.weight or roles.trials):
        raise ClickstreamError("Rows that are folded must be single impressions, not weights or counts.")
    keys = key_names(events, "fold")
    lots = [events[key] if events.column(key).kind == "integer" else sql.fingerprint(events.text(key)) for key in keys]
    if events.fields.time in named:  # It draws as well alone, and spares hashing the text of every row.
        lots = [events.exact_time()]
    lot = sum((each % PRIME for each in lots[1:]), lots[0] % PRIME)
    drawn = events.where((lot % odd_step(math.ceil(events.audit["kept"] / SURVEYED_ROWS))).eq(0))
    sample = drawn.some(10 * SURVEYED_ROWS, [*keys, *events.names], progress)
    views = sample[sample.duplicated(keys, keep=False)].groupby(keys, observed=True)
    target = roles and roles.target
    plan = Folding([], [], {}, [])
    for name in events.names:
        kind, values = events.column(name).kind, sample[name].dropna().unique().tolist()
        varies = views.ngroups and (views[name].nunique(dropna=False) > 1).mean() > MOSTLY_CONSTANT
        if name == target and roles and roles.positive is not None:
            plan.preferred[name] = roles.positive
        elif kind == "integer" and values and set(values) <= {0, 1} and (name == target or not _is_code(views[name])):
            plan.greatest.append(name)
        elif kind == "text" and values and are_yes_or_no(values):
            plan.preferred[name] = _yes_among(values)
        elif name == target and kind != "text":
            plan.summed.append(name)
        elif name == event_column(events):  # One purchase in a thousand visits is no accident to be passed over.
            plan.varying.extend([name] if _ever_varies(events, name, progress) else [])
        elif varies and name != events.fields.time:
            plan.varying.append(name)
    return plan


def with_fold_inputs(events: Events, plan: Folding) -> Events:
    """Add what `fold` reads, as hidden columns, so that the rest of each row need not be sorted."""
    inputs = {name: events.column(name) for name in (*plan.summed, *plan.greatest)}
    for name, value in plan.preferred.items():
        wanted = sorted(YES) if says_yes(value) else [value.lower()]
        inputs[name] = Column(sql.flag(sql.lower(events.text(name)).isin(*wanted)), "integer")
    return events.with_columns({FOLDED + name: replace(column, spelling=None) for name, column in inputs.items()})


def fold(events: Events, plan: Folding) -> Events:
    """Keep each page view's earliest impression, with the outcome of them all."""
    by, alone = partition(events, "fold"), lacks_key(events, "fold")
    columns = {_RANK: Column(sql.case((alone, 1), otherwise=sql.rank(by, order(events))), "integer")}
    carried = [FOLDED + name for name in (*plan.summed, *plan.preferred, *plan.greatest)]
    for name in [*carried, OUTCOME] if OUTCOME in events else carried:
        combined = (sql.total if name.removeprefix(FOLDED) in plan.summed else sql.greatest)(events[name])
        value = sql.case((alone, events[name]), otherwise=sql.over(combined, by))
        columns[name] = Column(value, events.column(name).kind)
    ranked = events.with_columns(columns).nested()
    return ranked.where(ranked[_RANK].eq(1)).without(_RANK)


def as_page_views(events: Events, plan: Folding) -> Events:
    """Put the folded values in place, and take away the columns that have none."""
    columns = {name: events.column(FOLDED + name) for name in (*plan.summed, *plan.greatest)}
    for name, value in plan.preferred.items():
        columns[name] = Column(sql.case((events[FOLDED + name].eq(1), value), otherwise=events.text(name)), "text")
    event = event_column(events)
    events = events.with_columns(columns, attribute=False).without(*plan.varying)
    if not plan.varying:
        return events
    reason = "differs between the impressions of a page view; to use it, do not fold them."
    absent = {**events.absent, **{name: f"Column {name!r} {reason}" for name in plan.varying}}
    if event is not None and event in plan.varying:
        absent[event] += " To ask what happens in a visit, give a goal, and what it saw before (--goal, --saw)."
    fields = {role: None for role, name in vars(events.fields).items() if name in plan.varying}
    events = replace(events, absent=absent, fields=replace(events.fields, **fields))  # type: ignore[arg-type]
    return events.with_notes(f"Left out {listing(plan.varying)}: they differ between the impressions of a page view.")


def _ever_varies(events: Events, name: str, progress: Progress) -> bool:
    """Tell whether any two rows that would be folded into one differ in this column."""
    keyed = events.where(~lacks_key(events, "fold"))
    views = keyed.grouped(key_names(events, "fold"), {name: Column(sql.distinct_count(events[name]), "integer")})
    return not views.where(views[name] > 1).some(1, [name], progress).empty


def _is_code(by_view: Any) -> bool:
    """Tell whether 0 and 1 number a page's two banners: then, of more than a few page views, nearly all have both."""
    return by_view.ngroups > 20 and bool((by_view.nunique() > 1).mean() > 0.95)


def _yes_among(values: list[str]) -> str:
    """Give a yes/no column's word for yes, even if only its word for no has been seen."""
    seen = sorted(filter(says_yes, values))
    return seen[0] if seen else _YES_FOR.get(values[0].lower(), "1")
