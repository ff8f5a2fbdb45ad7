"""The work behind Roles and Weights: from the user's choices, and defaults for the rest, to counts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
from Orange.data import Table

from ...base.errors import ClickstreamError
from ...base.progress import Progress
from ...bridge.counts import counts_table, figure_columns, origin_of
from ...bridge.frames import frame_from_table, weight_name
from ...counts import Counts, Roles
from ...counts.coding import label
from ...counts.outcome import NO, YES
from ...events import Column, Events, read_rows, sql
from ...events.formats.names import column_for
from ...pipeline import Recipe, count_events
from ...pipeline.outcome import split_target

COLUMN_ROLES = ("target", "weight", "positives", "trials", "time", "visitor")
MOST_OFFERED_VALUES = 200
MOST_SHOWN_CELLS = 1000


@dataclass(frozen=True)
class Merged:
    events: Events
    choices: dict[str, Any]
    """Every control's value, whether the user's or a default."""
    values: list[str]
    """The target's, commonest first."""
    examples: dict[str, str]
    problem: str = ""
    roles: Roles | None = None
    counts: Counts | None = None
    table: Table | None = None
    shown: pd.DataFrame | None = None

    def recipe(self) -> Recipe:
        """What the widgets so far have done, for the command to do again."""
        assert self.roles is not None
        recipe = Recipe.from_options(self.events.preparation).updated(
            {"time": self.roles.time, "visitor": self.roles.visitor}
        )
        by = tuple(self.counts.names) if self.counts is not None else self.roles.by
        return replace(recipe, roles=replace(self.roles, time=None, visitor=None, by=by, ignore=()))


def events_of(data: Events | Table, progress: Progress) -> Events:
    """A table's own roles become the suggestions."""
    if isinstance(data, Events):
        return data
    events = read_rows(frame_from_table(data), progress=progress)
    figures = {role: variable.name for role, variable in figure_columns(data).items()}
    if "positives" in figures:
        suggested = {role: figures[role] for role in ("positives", "trials")}
    else:
        target = figures.get("target") or next((variable.name for variable in data.domain.class_vars), None)
        suggested = {"target": target, "weight": figures.get("trials") or weight_name(data)}
    features = {variable.name for variable in data.domain.attributes}
    attributes = tuple(name for name in events.attributes if name in features)
    origin = origin_of(data)
    preparation = origin.counts.preparation if origin else {}
    preparation = {name: value for name, value in preparation.items() if name != "withheld"}
    return replace(events, attributes=attributes, suggested=suggested, preparation=preparation)


def merge(events: Events, options: Mapping[str, Any], progress: Progress) -> Merged:
    choices = _choices(events, options)
    values = _values(events, choices, progress.part(0, 0.1))
    if choices["positive"] not in values and (options.get("positive", "") is not None or len(values) < 3):
        choices["positive"] = _usual_positive(values)
    glance = events.some(200, progress=progress.part(0.1, 0.1)) if events.names else pd.DataFrame()
    examples = {
        name: _examples(glance[name], events.time_zone if events.column(name).kind == "time" else None)
        for name in glance
    }
    merged = Merged(events, choices, values, examples)
    outcome = ("positives", "trials") if choices["counted"] else ("target", "positive", "weight")
    if not (choices["positives"] and choices["trials"] if choices["counted"] else choices["target"]):
        return merged
    try:
        given = {role: choices[role] for role in (*outcome, "time", "visitor")}
        roles = Roles(**given, ignore=tuple(choices["ignore"]), nominal=tuple(choices["nominal"]))
        counts = _count(events, roles, choices["added"], progress.part(0.1, 0.95, "Counting"))
    except ClickstreamError as problem:
        return replace(merged, problem=str(problem))
    frame = counts.to_frame()
    shown = frame.nlargest(MOST_SHOWN_CELLS, "trials")
    return replace(merged, roles=roles, counts=counts, table=counts_table(counts), shown=shown)


def _count(events: Events, roles: Roles, added: list[str], progress: Progress) -> Counts:
    """The default attributes are screened for ids and give-aways; those that the user has ticked are not."""
    added = [name for name in added if name not in roles.outcome_columns]
    if suggested := [
        name for name in events.suggested.get("by", ()) if name in events and name not in roles.outcome_columns
    ]:
        return count_events(events, replace(roles, by=(*suggested, *added)), progress)
    if not added:
        return count_events(events, roles, progress)
    usual = count_events(events, roles, progress.part(0, 0.5)).names
    by = tuple(name for name in events.names if name in (*usual, *added))
    return count_events(events, replace(roles, by=by), progress.part(0.5, 1))


def _choices(events: Events, options: Mapping[str, Any]) -> dict[str, Any]:
    """The user's choices where they fit these events; else what the recipe, the table or the names suggest."""
    suggested = dict(events.suggested)
    hinted = split_target(Roles(target=suggested.get("target"), positive=suggested.get("positive")), events)
    defaults = {role: suggested.get(role) for role in ("weight", "positives", "trials")}
    defaults |= {"target": hinted.target or events.fields.outcome, "positive": hinted.positive}
    if not any(defaults.values()):
        numbers = [name for name in events.names if events.column(name).kind in ("integer", "number")]
        defaults |= {role: column_for(role, numbers) for role in ("positives", "trials")}
        defaults["target"] = column_for("target", events.names)
    choices: dict[str, Any] = {}
    for role in COLUMN_ROLES:
        fits = role in options and (options[role] is None or options[role] in events)
        choices[role] = options[role] if fits else defaults.get(role)
    choices["positive"] = options.get("positive", defaults["positive"])
    counted = bool(defaults["positives"] and defaults["trials"])
    choices["counted"] = options.get("counted", counted)
    lists = {"nominal": suggested.get("nominal", ()), "ignore": suggested.get("ignore", ()), "added": ()}
    return choices | {key: [name for name in options.get(key, usual) if name in events] for key, usual in lists.items()}


def _values(events: Events, choices: Mapping[str, Any], progress: Progress) -> list[str]:
    target = choices["target"]
    if choices["counted"] or target is None or events.column(target).kind == "time":
        return []
    tally = events.grouped([target], {" rows": Column(sql.rows(), "integer")}).some(10_000, progress=progress).dropna()
    commonest = tally.sort_values([" rows", target], ascending=[False, True])[target][:MOST_OFFERED_VALUES]
    return [label(value) for value in commonest] if len(tally) < 9_999 else []


def _usual_positive(values: list[str]) -> str | None:
    """Of two values the one that says yes, or else the rarer."""
    if {value.lower() for value in values} <= YES | NO:
        return next((value for value in values if value.lower() in YES), None)
    return values[1] if len(values) == 2 else None


def _examples(values: pd.Series, zone: str | None) -> str:
    """`zone` is given for times."""
    first = values.dropna().unique()[:5]
    return ", ".join(
        f"{pd.Timestamp(value, unit='s', tz=zone):%Y-%m-%d %H:%M}" if zone else label(value)[:40] for value in first
    )
