"""Where a result comes from: what was counted, from which files, and with which settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PureWindowsPath
from typing import Any, Self

import pandas as pd

from ..base.text import capitalised, exact, joined
from ..counts import Counts, Target
from ..options import INPUT_GROUPS, ContextSettings, OptionGroup
from ..options.signatures import options_of
from ..rules import RuleModel
from .dates import period_text
from .tables import Column, Listing, totals_text

MOST_NAMED_ATTRIBUTES = 30
_OUTCOME = ("target", "positive", "target_kind", "positives", "trials", "ratio", "goal", "goal_after")
_WORKED_OUT = ("nominal", "words", "context", "own_hosts", "event", "visit")
"""A preparation has these whether or not the user gave them."""


@dataclass(frozen=True)
class Origin:
    """An origin holds only what may be passed around: no folder, password or visitor's address."""

    facts: Mapping[str, str] = field(default_factory=dict)
    """What was counted and from where, by the label that each fact has in the report."""
    settings: tuple[tuple[str, str, str], ...] = ()
    """The name, the value and the meaning of each setting that is not at its default."""

    @classmethod
    def of_counts(cls, counts: Counts, *settings: OptionGroup, sources: Sequence[str] = ()) -> Self:
        """Describe the counts that a question was asked of, with that question's own settings."""
        constant = counts.constant_names
        names = [name for name in counts.names if name not in constant]
        facts = _facts(counts.target, counts.totals, sources or counts.sources, counts.period, names)
        return cls(facts, _changed(counts.preparation, settings))

    @classmethod
    def of_model(cls, model: RuleModel) -> Self:
        """Describe what a model was learned from."""
        whole, names = model.baselines[0], [name for name in model.attributes if name not in model.constant]
        facts = _facts(model.target, (whole.trials, whole.positives), model.sources, model.period, names)
        return cls(facts, _changed(model.preparation, [model.settings.from_options(model.changed)]))

    def setting_listing(self) -> Listing:
        frame = pd.DataFrame(self.settings, columns=["Setting", "Value", "What it does"])
        return Listing(frame, [Column(key, key) for key in frame])


def _facts(
    target: Target,
    totals: tuple[float, float],
    sources: Sequence[str],
    period: tuple[str, str] | None,
    attributes: list[str],
) -> dict[str, str]:
    if len(attributes) > MOST_NAMED_ATTRIBUTES:
        attributes = [*attributes[:MOST_NAMED_ATTRIBUTES], f"{len(attributes) - MOST_NAMED_ATTRIBUTES:,} more"]
    facts = {
        "Measure": capitalised(target.nouns.rate) if target.name else "",
        "Counted": totals_text(target, *totals),
        "Period": period_text(period) if period else "",
        "Read from": joined(sources),
        "Broken down by": joined(attributes),
    }
    return {label: text for label, text in facts.items() if text}


def _changed(preparation: Mapping[str, Any], settings: Sequence[OptionGroup]) -> tuple[tuple[str, str, str], ...]:
    values = {name: value for name, value in preparation.items() if name not in (*_OUTCOME, *_WORKED_OUT)}
    paths = ContextSettings.from_stored(values).with_paths(_file_name).to_options()
    values |= paths | {"bot_addresses": [_file_name(path) for path in values.get("bot_addresses", ())] or None}
    for group in settings:
        values |= group.to_options()
    declared = options_of([*map(type, settings), *INPUT_GROUPS])
    return tuple(
        (option.name, _value_text(values[option.name]), option.help)
        for option in declared
        if values.get(option.name) is not None and option.flags != () and option.name != "threads"
    )


def _file_name(path: str) -> str:
    return PureWindowsPath(path).name  # It knows both kinds of slash.


def _value_text(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, Mapping):
        return ", ".join(f"{key}={_value_text(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(_value_text, value))
    return exact(value) if isinstance(value, float) else str(value)
