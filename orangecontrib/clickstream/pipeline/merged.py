"""On the canvas, events are merged into counts by the user's choices, with an account of each column's use."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import pandas as pd

from ..base.errors import ClickstreamError
from ..base.progress import Progress
from ..base.text import amount, capitalised, plural
from ..counts import Counts
from ..counts.coding import label
from ..events import Events
from ..events.event_tables import event_column
from ..options import ContextSettings
from .choices import Choices, complete_choices, count_chosen, with_usual_context
from .outcomes import Outcome, usual_outcomes
from .recipe import Recipe

MOST_SHOWN_CELLS = 1000
WEEKDAY = "weekday"
ROWS_LOOKED_AT, MOST_EXAMPLES, LONGEST_EXAMPLE = 5000, 5, 40
_METRIC_NOTE = "A result, not a circumstance: it is shown beside the rules. Tick it to let rules use it."
_ATTRIBUTE_KINDS = {"text": "nominal", "integer": "numeric", "number": "numeric", "time": "time"}


class ColumnUse(NamedTuple):
    """A column's use says what it has become, and why."""

    role: str
    """This is a role such as `target`, `visitor` or `metric`, an attribute's kind, `left out`, or empty."""
    is_attribute: bool
    is_outcome: bool
    note: str


@dataclass(frozen=True)
class Merged:
    """This result has counts once the choices name an outcome, unless counting met a `problem`."""

    events: Events
    choices: Choices
    values: list[str]
    """The target has these values, commonest first."""
    examples: dict[str, str]
    outcomes: list[Outcome]
    """These are offered as a list."""
    problem: str = ""
    counts: Counts | None = None
    recipe: Recipe | None = None
    """By this recipe the command repeats what the widgets so far have done."""
    largest: pd.DataFrame | None = None
    """These cells have the most trials."""

    @property
    def numbers(self) -> list[str]:
        """List the columns that hold numbers."""
        return [name for name, kind in self.events.kinds.items() if _ATTRIBUTE_KINDS[kind] == "numeric"]

    @property
    def outcome_roles(self) -> dict[str, str]:
        """Name the role of each column that gives the outcome."""
        choices = self.choices
        if not choices.counted:
            roles = {choices.weight: "sampling weight" if choices.is_sample else "weight", choices.target: "target"}
        elif choices.is_ratio:
            roles = {choices.trials: "denominator", choices.positives: "numerator"}
        else:
            roles = {choices.trials: "trials", choices.positives: "positives"}
        return {name: role for name, role in roles.items() if name is not None}

    def what_to_choose(self, where: str) -> str:
        """Say how to give these events an outcome. `where` names the place in which columns are chosen."""
        if self.events.access_log or event_column(self.events):
            return f"Pick a page or an event as the Goal in Log Reader, or choose the outcome's column {where}."
        return f"Choose the outcome {where}."

    def use_of(self, name: str) -> ColumnUse:
        """Say what a column has become or, while there are no counts, what it would become."""
        events, choices = self.events, self.choices
        if role := self.outcome_roles.get(name, ""):
            return ColumnUse(role, is_attribute=False, is_outcome=True, note="")
        if name == (choices.time or events.fields.time):
            role = "time"
        elif name in ([choices.visitor] if choices.visitor else events.fields.visitor):
            role = "visitor"
        elif name == choices.unit:
            role = "unit"
        elif self.counts is not None and name in (metric.name for metric in self.counts.metrics):
            return ColumnUse("metric", is_attribute=False, is_outcome=False, note=_METRIC_NOTE)

        if self.counts is None:
            is_wanted = name in (*events.attributes, *choices.added) and name not in choices.ignore
            kind, note = _ATTRIBUTE_KINDS[events.column(name).kind] if is_wanted and not role else "", ""
        else:
            kind = next((each.kind for each in self.counts.attributes if each.name == name), "")
            note = next((note for note in self.counts.notes if f"{name!r}:" in note), "")
        return ColumnUse(kind or role or ("left out" if note else ""), bool(kind), is_outcome=False, note=note)

    def with_attribute(self, chosen: Mapping[str, Any], name: str, wanted: bool) -> dict[str, Any]:
        """Change the user's choices so that a column is an attribute, or is not."""
        only_ignored = name in self.events.attributes and name in self.choices.ignore
        chosen = self._with_listed(chosen, "ignore", name, not wanted)
        return self._with_listed(chosen, "added", name, wanted and not only_ignored)

    def with_nominal(self, chosen: Mapping[str, Any], name: str, wanted: bool) -> dict[str, Any]:
        """Change the user's choices so that a column's numbers are codes, or are amounts."""
        return self._with_listed(chosen, "nominal", name, wanted)

    def with_words(self, chosen: Mapping[str, Any], name: str, wanted: bool) -> dict[str, Any]:
        """Change the user's choices so that rules test a text's words, or its whole value."""
        chosen = self._with_listed(chosen, "ignore", name, False) if wanted else chosen
        return self._with_listed(chosen, "words", name, wanted)

    def _with_listed(self, chosen: Mapping[str, Any], key: str, name: str, listed: bool) -> dict[str, Any]:
        others = [other for other in chosen.get(key, getattr(self.choices, key)) if other != name]
        return {**chosen, key: [*others, name] if listed else others}


def merge_chosen(events: Events, chosen: Mapping[str, Any], progress: Progress) -> Merged:
    """Complete the user's choices, and count the events if they name an outcome."""
    from ..context import add_context, available_context  # On use, because Orange imports this module at start-up.

    events = with_usual_context(events, progress.part(0, 0.05))
    outcomes = usual_outcomes(events, progress.part(0.05, 0.05))
    choices, values = complete_choices(events, chosen, outcomes, progress.part(0.05, 0.1))
    merged = Merged(events, choices, values, _examples(events, progress.part(0.1, 0.1)), outcomes)
    if (roles := choices.roles) is None:
        return merged
    try:
        counts, recipe = count_chosen(events, choices, roles, progress.part(0.1, 0.95, "Counting"))
    except ClickstreamError as problem:
        return replace(merged, problem=str(problem))
    if not counts.attributes and not chosen.get("ignore") and WEEKDAY in available_context(events, ContextSettings()):
        # A report by date has nothing else that rules could be about.
        return merge_chosen(add_context(events, ContextSettings(context=(WEEKDAY,))), chosen, progress.part(0.95, 1))
    return replace(merged, counts=counts, recipe=recipe, largest=counts.to_frame().nlargest(MOST_SHOWN_CELLS, "trials"))


def figure_titles(counts: Counts) -> dict[str, str]:
    """Title the counts' trials and positives in the data's own nouns."""
    nouns = {"trials": counts.target.nouns.trials, "positives": counts.target.nouns.positives}
    return {figure: capitalised(noun) for figure, noun in nouns.items()}


def describe_counts(counts: Counts) -> list[str]:
    """Say, in a few short lines, what was counted and how far the rows merged."""
    target, titles = counts.target, figure_titles(counts)
    lines = [f"{plural(counts.rows, 'row')}, merged into {amount(len(counts))}."]
    lines.append(f"{titles['trials']}: {amount(counts.trials.sum())}")
    if not target.values:  # Otherwise each value has a rate of its own.
        lines.append(f"{titles['positives']}: {amount(counts.positives.sum())}")
        lines.append(f"Overall {target.noun}: {target.format(counts.rate)}")
    return lines


def why_no_rules(counts: Counts) -> str:
    """Say why no subgroup of these counts can differ from the rest, or nothing if one can."""
    if counts.target.values or not counts.trials.any() or counts.family.can_vary(counts.rate):
        return ""
    return f"{counts.target.why_constant(counts.rate)}."


def _examples(events: Events, progress: Progress) -> dict[str, str]:
    """Give a few values of each column, as one text."""
    rows = events.some(ROWS_LOOKED_AT, progress=progress) if events.names else pd.DataFrame()

    def spell(name: str, value: Any) -> str:
        if events.column(name).kind == "time":
            return f"{pd.Timestamp(value, unit='s', tz=events.time_zone):%Y-%m-%d %H:%M}"
        return label(value)[:LONGEST_EXAMPLE]

    def some_of(name: str) -> str:
        values = rows[name].dropna().unique()
        may_have_more = len(values) > MOST_EXAMPLES or len(rows) == ROWS_LOOKED_AT
        return ", ".join([*(spell(name, each) for each in values[:MOST_EXAMPLES]), *["…"] * may_have_more])

    return {name: some_of(name) for name in rows}
