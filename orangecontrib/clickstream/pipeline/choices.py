"""On the canvas, roles are chosen one at a time. This module suggests them, and counts by what is chosen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from ..base.progress import Progress
from ..counts import Counts
from ..counts.coding import label
from ..counts.names import column_for
from ..counts.plan import complete_outcome
from ..counts.positives import usual_positive
from ..events import HIDDEN, Column, Events, sql, with_other_time, with_visitor
from ..options import ContextSettings, Roles
from .in_engine import count_events
from .outcomes import Outcome
from .preparation import LEARNED
from .recipe import Recipe

MOST_OFFERED_VALUES = 200
MOST_LISTED_VALUES = 10_000
"""A target with this many values is an amount, so none is offered as the positive one."""
_OF_A_REPORT = ("counted", "is_ratio", "positives", "trials")


@dataclass(frozen=True)
class Choices:
    """Choices hold both ways of giving the outcome, so that the user can switch between them and lose neither."""

    counted: bool = False
    """Whether the rows are counts already, with `positives` and `trials`, rather than events with a `target`."""
    target: str | None = None
    positive: str | None = None
    weight: str | None = None
    positives: str | None = None
    trials: str | None = None
    is_ratio: bool = False
    """Whether `positives` and `trials` are the two sides of a ratio, such as cost and conversions."""
    is_sample: bool = False
    """Whether the `weight` is a sampling weight."""
    time: str | None = None
    visitor: str | None = None
    unit: str | None = None
    nominal: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    """Attributes that the user wants although they would be left out."""

    @property
    def roles(self) -> Roles | None:
        """Give the roles, once the outcome is chosen."""
        roles: dict[str, Any] = {"ignore": self.ignore, "nominal": self.nominal, "words": self.words, "unit": self.unit}
        if not self.counted:
            roles["sampling_weight" if self.is_sample else "weight"] = self.weight
            return Roles(self.target, self.positive, **roles) if self.target else None
        if not (self.positives and self.trials):
            return None
        ratio = f"{self.positives}/{self.trials}" if self.is_ratio else None
        return Roles(positives=self.positives, trials=self.trials, ratio=ratio, **roles)

    def are_for(self, outcome: Outcome) -> bool:
        return all(getattr(self, name) == value for name, value in outcome.choices.items())


def with_usual_context(events: Events, progress: Progress) -> Events:
    """Add the context that the command would add, such as a log's devices and hours, unless some was chosen before."""
    from ..context import add_context

    if ContextSettings.from_stored(events.preparation).to_options():
        return events
    return add_context(events, ContextSettings.from_stored(events.suggested), progress=progress)


def with_choice(chosen: Mapping[str, Any], name: str, value: Any) -> dict[str, Any]:
    """Add a choice to the user's others. Another target makes the positive value stale."""
    changed = {**chosen, name: value}
    if name == "target":
        changed.pop("positive", None)
    return changed


def complete_choices(
    events: Events, chosen: Mapping[str, Any], outcomes: Sequence[Outcome], progress: Progress
) -> tuple[Choices, list[str]]:
    """Take the user's choices where they fit these events, and suggestions elsewhere. Give the target's values too."""
    fitting = {name: chosen[name] for name in ("counted", "is_ratio", "is_sample", "positive") if name in chosen}
    for role in ("target", "weight", "positives", "trials", "time", "visitor", "unit"):
        if role in chosen and (chosen[role] is None or chosen[role] in events):
            fitting[role] = chosen[role]
    if any(chosen.get(role) and role not in fitting for role in ("positives", "trials")):
        # They were chosen for another report, and half of that outcome would be nonsense here.
        fitting = {name: value for name, value in fitting.items() if name not in _OF_A_REPORT}
    for role in ("nominal", "words", "ignore", "added"):
        fitting[role] = tuple(name for name in chosen.get(role, events.suggested.get(role, ())) if name in events)
    choices = replace(_suggested(events, outcomes), **fitting)
    values = [] if choices.counted else common_values(events, choices.target, progress)
    wants_no_positive = "positive" in chosen and chosen["positive"] is None and len(values) > 2
    if choices.positive not in values and not wants_no_positive:
        choices = replace(choices, positive=usual_positive(values))
    return choices, values


def common_values(events: Events, name: str | None, progress: Progress) -> list[str]:
    """List the values of a column to choose the positive one from, commonest first."""
    if name is None or events.column(name).kind == "time":
        return []
    rows = HIDDEN + "rows"
    tally = events.grouped([name], {rows: Column(sql.rows(), "integer")})
    frame: pd.DataFrame = tally.some(MOST_LISTED_VALUES, [name, rows], progress)
    if len(frame) == MOST_LISTED_VALUES:
        return []
    commonest = frame.dropna().sort_values([rows, name], ascending=[False, True])[name]
    return [label(value) for value in commonest[:MOST_OFFERED_VALUES]]


def count_chosen(events: Events, choices: Choices, roles: Roles, progress: Progress) -> tuple[Counts, Recipe]:
    """Count the events, and give the recipe by which the command would count them so."""
    if choices.time is not None and choices.time != events.fields.time:
        events = with_other_time(events, choices.time, progress.part(0, 0))
        events = replace(events, preparation={**events.preparation, "time": [choices.time]})
    options = dict(events.preparation)
    if choices.visitor is not None:
        events = with_visitor(events, [choices.visitor])
        options["visitor"] = [choices.visitor]
    events = replace(events, preparation=options)
    usable = [name for name in events.names if name not in roles.outcome_columns]
    added = [name for name in choices.added if name in usable]
    if suggested := [name for name in events.suggested.get("by", ()) if name in usable]:
        roles = replace(roles, by=(*suggested, *added))
    elif added:
        # The usual attributes are screened for ids and give-aways, and those that the user added are not.
        usual = as_counted(roles, count_events(events, roles, progress.part(0, 0.5)), events)
        wanted = tuple(name for name in usable if name in (*(usual.by or ()), *added))
        roles, progress = replace(usual, by=wanted), progress.part(0.5, 1)
    counts = count_events(events, roles, progress)
    recipe = Recipe.from_options(options | dict.fromkeys(LEARNED))  # A recipe works these out afresh.
    return counts, replace(recipe, roles=as_counted(roles, counts, events))


def as_counted(roles: Roles, counts: Counts, events: Events) -> Roles:
    """Name the attributes that counting chose, and say which it took for codes or words: `by` alone would not."""
    kinds = {attribute.name: attribute.kind for attribute in counts.attributes}
    codes = [name for name, kind in kinds.items() if kind == "nominal" and events.column(name).kind == "integer"]
    words = tuple(name for name, kind in kinds.items() if kind == "words")
    return replace(
        roles, by=tuple(kinds), ignore=(), nominal=tuple(dict.fromkeys([*roles.nominal, *codes])), words=words
    )


def _suggested(events: Events, outcomes: Sequence[Outcome]) -> Choices:
    """Suggest the outcome that a recipe, a table's own roles or cleaning has given; or else go by the names."""
    given = events.suggested
    outcome = Roles(ratio=given["ratio"]) if given.get("ratio") else Roles(given.get("target"), given.get("positive"))
    hinted = complete_outcome(outcome, events.names)
    choices = Choices(
        target=hinted.target or events.fields.value or events.fields.outcome,
        positive=hinted.positive,
        weight=given.get("weight") or given.get("sampling_weight"),
        positives=hinted.positives or given.get("positives"),
        trials=hinted.trials or given.get("trials"),
        is_ratio=hinted.ratio is not None,
        is_sample=bool(given.get("sampling_weight")),
    )
    if choices == Choices():
        numbers = [name for name, kind in events.kinds.items() if kind in ("integer", "number")]
        choices = Choices(
            target=column_for("target", events.names),
            positives=column_for("positives", numbers),
            trials=column_for("trials", numbers),
        )
        if not (choices.positives and choices.trials) and outcomes and outcomes[0].choices["counted"]:
            choices = replace(choices, **outcomes[0].choices)
    return replace(choices, counted=bool(choices.positives and choices.trials), unit=given.get("unit"))
