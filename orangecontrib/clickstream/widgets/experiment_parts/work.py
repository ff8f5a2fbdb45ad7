"""The work behind Experiment: from its input and options to the answers and the tables that it sends."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from Orange.data import DiscreteVariable, Table
from Orange.data.util import get_unique_names

from ...analysis.experiments.arms import likeliest_treatment
from ...api.experiments import Experiment, experiment, experiment_on
from ...base.errors import ClickstreamError
from ...base.progress import Progress
from ...bridge.counts import counts_from_table, events_from_table, figure_columns
from ...bridge.frames import frame_from_table
from ...events import Events
from ...options import ExperimentSettings
from ...pipeline.choices import common_values, complete_choices, with_usual_context
from ...pipeline.outcomes import usual_outcomes

NO_TREATMENT = "Choose the column that says which variant was shown."
NO_TARGET = "Choose the outcome's column. For a report or a ratio, put Roles and Weights before this widget."


@dataclass(frozen=True)
class Read:
    """This holds what the controls may offer, the options as they were used, and the answers or what kept them."""

    columns: list[str]
    options: dict[str, Any]
    arms: list[str]
    values: list[str]
    """The target's values."""
    given_outcome: str
    """The outcome, if the rows are counts and so need no target."""
    events: Events | None = None
    """The input as it was read, which need not be done again."""
    test: Experiment | None = None
    advice: str = ""
    """What is still to be chosen."""
    problem: str = ""


def read(data: Events | Table, chosen: Mapping[str, Any], progress: Progress) -> Read:
    """Take the user's choices where they fit the input, and suggestions elsewhere; then read the experiment."""
    is_merged = isinstance(data, Table) and bool(figure_columns(data))
    events = data if isinstance(data, Events) else events_from_table(data, progress.part(0, 0), clean=not is_merged)
    events = with_usual_context(events, progress.part(0, 0))
    columns = list(events.attributes if is_merged else events.names)
    options = {name: chosen.get(name) for name in ("control", "value")}
    options |= {name: chosen[name] if chosen.get(name) in columns else None for name in ("treatment", "propensity")}
    options["treatment"] = options["treatment"] or likeliest_treatment(columns)
    options["adjust"] = [name for name in chosen.get("adjust") or () if name in columns]
    arms = sorted(common_values(events, options["treatment"], progress.part(0, 0)))
    options["control"] = options["control"] if options["control"] in arms else None
    for name in ("split", "cost"):
        options[name] = {arm: number for arm, number in chosen.get(name, {}).items() if arm in arms}
    outcome = {} if is_merged else {name: chosen[name] for name in ("target", "positive") if name in chosen}
    if outcome.get("target") in events.names:
        outcome["counted"] = False
    choices, values = complete_choices(
        events, outcome, usual_outcomes(events, progress.part(0, 0)), progress.part(0, 0)
    )
    given = "as counted" if is_merged else f"{choices.positives} of {choices.trials}" if choices.counted else ""
    target = {"target": None if given else choices.target, "positive": choices.positive}
    result = Read(columns, options | target, arms, [] if given else values, given, None if is_merged else events)
    if options["treatment"] is None or choices.roles is None:
        return replace(result, advice=NO_TARGET if options["treatment"] else NO_TREATMENT)
    try:
        options["value"] = _number(options["value"])
        if isinstance(data, Table) and is_merged:
            return replace(result, test=experiment(counts_from_table(data), progress=progress, **options))
        roles = replace(choices.roles, by=events.suggested.get("by"))
        return replace(result, test=experiment_on(events, roles, ExperimentSettings.from_options(options), progress))
    except ClickstreamError as problem:
        return replace(result, problem=str(problem))


def _number(text: Any) -> Any:
    """Read a typed number. What is none is passed on, for the option to refuse."""
    try:
        return float(text.replace("−", "-"))
    except (AttributeError, ValueError):
        return text


def with_arms(data: Table, test: Experiment) -> Table:
    """Add the arm that the policy gives each row, as a meta."""
    arms = list(test.arms.index)
    codes = test.predict(frame_from_table(data))["arm"].map(arms.index).to_numpy(float)
    return data.add_column(DiscreteVariable(get_unique_names(data.domain, "policy"), arms), codes, to_metas=True)


def in_subgroup(data: Table, test: Experiment, subgroup: int) -> Table:
    """Keep the rows that are in one of the subgroups."""
    return data[np.flatnonzero(test.in_subgroup(frame_from_table(data), subgroup))]
