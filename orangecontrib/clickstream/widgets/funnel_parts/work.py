"""The work behind Funnel: from its input and its controls to the steps, their rules, and what is sent on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from Orange.data import Table

from ...analysis.funnel import FunnelResult, find_funnel
from ...base.progress import Progress
from ...bridge.counts import counts_table, events_from_table
from ...bridge.frames import events_table, with_metas
from ...bridge.model import Source, rules_table
from ...events import Events
from ...events.steps import SAW, common_steps, written_step
from ...options import FunnelSettings, Settings
from ...pipeline.funnel import StepCounts, cut_events, ready_for_steps, visit_frame
from ...present.funnel import funnel_origin
from ...present.origin import Origin
from ...rules import RuleModel
from ..common.signals import SubgroupModel
from .usual_steps import suggested_funnel

READING = ("event", "visit", "visit_gap", "allow_unmatched")
"""These controls are options of reading, and take the place of those that the events were read with."""


@dataclass(frozen=True)
class Sent:
    """These are one step's outputs."""

    counts: Table | None = None
    model: SubgroupModel | None = None
    rules: Table | None = None


@dataclass(frozen=True)
class Found:
    """This is all that the widget shows and sends."""

    funnel: FunnelResult
    sent: list[Sent]
    origin: Origin


@dataclass(frozen=True)
class Offer:
    """An offer is the input as events, with the names and paths in them that steps can be made of."""

    events: Events
    steps: list[str]
    suggested: dict[str, Any]
    """The controls' values until the user picks steps."""


def look_at(data: Events | Table, options: Mapping[str, Any], progress: Progress) -> Offer:
    """Take the input as events, and list what occurs in them."""
    events = events_from_table(data, progress.part(0, 0.5), clean=True) if isinstance(data, Table) else data
    ready = ready_for_steps(events, options.get("event"), None, progress.part(0.5, 0.5))
    occurring = common_steps(ready, progress.part(0.5, 0.6))
    if "steps" in options:
        return Offer(events, occurring, {})
    return Offer(events, occurring, suggested_funnel(events, occurring, _reading(options), progress.part(0.6, 1)))


def _reading(options: Mapping[str, Any]) -> dict[str, Any]:
    return {key: options[key] for key in READING if options.get(key)}


def chosen_steps(options: Mapping[str, Any]) -> list[tuple[str, str]]:
    """List the rows that have been filled in, each as how it matches and what."""
    return [(how, text) for how, text in options.get("steps", ()) if text]


def find(events: Events, options: Mapping[str, Any], progress: Progress) -> Found:
    """Follow the steps that the controls describe."""
    rows = chosen_steps(options)
    steps = [written_step(how, text) for how, text in rows]
    sides = [options[key] for key in ("side A", "side B") if options.get(key)]
    settings = FunnelSettings(steps=tuple(steps), side_by_side=tuple(sides))
    reading = _reading(options) | {"any_order": bool(options.get("any_order"))}
    if options.get("saw"):
        reading["saw"] = tuple(written_step("is", text) for text in options["saw"])
    cut = cut_events(events, steps, reading, progress.part(0, 0.6))
    search, labels = Settings.from_options(options), dict(zip(steps, map(_label, rows), strict=True))
    sights = [SAW + step for step in cut.reading.saw]
    left_out = [name for name in options.get("ignore", ()) if name in cut.visits or name in sights]
    cut = replace(cut, roles=replace(cut.roles, ignore=(*cut.roles.ignore, *left_out)))
    funnel = _relabelled(find_funnel(cut, settings, search, progress.part(0.6, 1)), labels)
    sent = [_outputs(stage, model) for stage, model in zip(funnel.stages, funnel.models, strict=True)]
    return Found(funnel, sent, funnel_origin(funnel, settings, search))


def visits_table(stage: StepCounts, model: RuleModel | None, rules: Sequence[int]) -> Table:
    """Make a table of the visits that were at the step before; of those that meet these `rules`, if there are any."""
    frame = visit_frame(stage)
    if model is not None and len(rules):
        meets = model.with_rules(model.rules[at] for at in rules).predict(frame)["segment"] != "default"
        frame = frame[meets].reset_index(drop=True)
    ids = [name for name in frame if stage.counts and name not in (*stage.counts.names, "goal")]
    table = with_metas(events_table(frame.drop(columns=ids), "goal"), frame[ids])
    table.name = "visits"
    return table if model is None else with_metas(table, model.predict(frame)[["segment", "rule"]])


def _label(row: tuple[str, str]) -> str:
    how, text = row
    return {"starts with": f"{text}…", "contains": f"…{text}…"}.get(how, text)


def _relabelled(funnel: FunnelResult, labels: Mapping[str, str]) -> FunnelResult:
    """Name the steps as the user chose them, and not by the patterns that they became."""
    stages = [
        replace(stage, name=labels[stage.name], before=stage.before and labels[stage.before]) for stage in funnel.stages
    ]
    return replace(funnel, stages=tuple(stages))


def _outputs(stage: StepCounts, rules: RuleModel | None) -> Sent:
    if stage.counts is None:
        return Sent()
    table = counts_table(stage.counts)
    if rules is None:
        return Sent(table)
    model = SubgroupModel(rules, Source(table, stage.counts))
    model.name = f"From {stage.before} to {stage.name}"
    return Sent(table, model, rules_table(rules))
