"""The result of discovery: rules, what they were learned from, and how."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..counts import Counts, Family, Target
from ..counts.targets import RateTarget
from ..options.discovery import Settings
from .columns import Columns, frame_columns
from .conditions import Condition
from .frame import rule_frame
from .history import History
from .prediction import Decision, Predictions, predict_values
from .rule import Baseline, Rule, distinct_conditions
from .segments import Segment
from .unseen import UnseenValues


class Step(NamedTuple):
    """A step of selection is listed with the number of rules that it left."""

    name: str
    rules: int


class NearMiss(NamedTuple):
    """A near miss is a rule that fell short, with the reason."""

    rule: Rule
    reason: str
    more_data: float | None = None
    """With about so many times the data, a difference of this size would pass."""
    is_withheld: bool = False
    """Whether it would be in the model, had it held across the units."""


@dataclass(frozen=True, repr=False)
class RuleModel:
    """A model holds the rules that were found, and all that is needed to apply them and to judge them."""

    rules: tuple[Rule, ...]
    target: Target
    baselines: tuple[Baseline, ...]
    """One, or one for each value of a nominal target."""
    settings: Settings
    """With every default filled in."""
    attributes: Mapping[str, str]
    """The kind of each attribute that was searched: nominal, ordered, numeric or words."""
    steps: tuple[Step, ...] = ()
    candidates: tuple[float, ...] = ()
    """How many rules of each length, from 1, the correction counts."""
    exhaustive: bool = True
    notes: tuple[str, ...] = ()
    """What the user should know; if there are no rules, why."""
    near_misses: tuple[NearMiss, ...] = ()
    units: tuple[str, ...] = ()
    """What the rules were tested across, such as `days` and `rows`. With none, each trial was a unit."""
    metrics: tuple[str, ...] = ()
    """The names of a report's other figures, which each rule has beside its own."""
    preparation: Mapping[str, Any] = field(default_factory=dict)
    """How the attributes were derived from raw input."""
    spellings: Mapping[str, str] = field(default_factory=dict)
    """The nominal attributes that hold integers or flags, which match however they are spelt."""
    seen: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    """Checksums of the labels that it was learned from, for those attributes of its rules that have few."""
    period: tuple[str, str] | None = None
    """The first and last day that it was learned from, if known."""
    history: History | None = None
    """What the monitor holds newer data against."""
    rest: tuple[Rule, ...] = ()
    """What meets no rule, as a rule without conditions; for a nominal target, one for each value that has rules."""
    why_none: str = ""
    """If there are no rules, the reason. It is among the notes too."""
    sources: tuple[str, ...] = ()
    """The names of the files that it was learned from, without their folders."""
    changed: Mapping[str, Any] = field(default_factory=dict)
    """Those of the settings that the user chose."""
    segments: tuple[Segment, ...] = ()
    """For a ratio, the parts without overlap that the rules cut the data into."""
    constant: tuple[str, ...] = ()
    """Those of the attributes that had the same value in every row."""
    began_at_goal: int = 0
    """So many visits were left out because they began at the goal."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "target", self.target.named(self.preparation))

    def __len__(self) -> int:
        return len(self.rules)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules)

    def __repr__(self) -> str:
        return f"<RuleModel: {len(self)} rules on {self.target.name!r} by method {self.settings.method!r}>"

    @property
    def is_joint(self) -> bool:
        """Tell whether the rules were fitted together, so that every rule that a row meets adds to its rate."""
        return self.baselines[0].intercept is not None

    @property
    def is_scorecard(self) -> bool:
        return self.settings.method == "scorecard"

    @property
    def withheld(self) -> tuple[NearMiss, ...]:
        """List the near misses that failed only across the units."""
        return tuple(each for each in self.near_misses if each.is_withheld)

    @property
    def used_attributes(self) -> list[str]:
        """List the attributes that some rule tests, which is all that predicting needs."""
        used = {condition.attribute for condition in self.conditions}
        return [name for name in self.attributes if name in used]

    @cached_property
    def conditions(self) -> list[Condition]:
        """List the conditions that the rules use, each once."""
        return distinct_conditions(self.rules)[0]

    @cached_property
    def bounds(self) -> dict[str, set[float]]:
        """Collect, by attribute, the numbers at which the rules' intervals end."""
        bounds: dict[str, set[float]] = {}
        for each in self.conditions:
            if self.attributes[each.attribute] == "numeric":
                bounds.setdefault(each.attribute, set()).update(end for end in (each.low, each.high) if end is not None)
        return bounds

    @cached_property
    def family(self) -> Family:
        """Give the statistics of the target, in the data that the model was learned from."""
        return self.target.family(*self.baselines[0].sums)

    def has_learned(self, conditions: Iterable[Condition]) -> bool:
        """Tell whether the model has this rule, in any order of its conditions, and not from the user."""
        return _key(conditions) in self._learned_keys

    @cached_property
    def _learned_keys(self) -> set[str]:
        return {_key(rule.conditions) for rule in self.rules if not rule.user_made}

    def baseline(self, value: str | None = None) -> Baseline:
        """Give the totals for a rule's `value`."""
        return next((each for each in self.baselines if each.value == value), self.baselines[0])

    def with_rules(self, rules: Iterable[Rule]) -> "RuleModel":
        return replace(self, rules=tuple(rules), steps=(), near_misses=(), rest=(), segments=())

    def per_value(self) -> list["RuleModel"]:
        """Split the model of a nominal target into one for each value. Any other model stays whole."""
        if not self.target.values:
            return [self]
        return [
            replace(
                self,
                rules=tuple(rule for rule in self.rules if rule.value == baseline.value),
                near_misses=tuple(each for each in self.near_misses if each.rule.value == baseline.value),
                rest=tuple(each for each in self.rest if each.value == baseline.value),
                target=RateTarget(self.target.name, baseline.value),
                baselines=(baseline,),
            )
            for baseline in self.baselines
        ]

    def decisions(self) -> list[Decision]:
        """Say how the rules decide, for each model of `per_value`."""
        decisions = [
            Decision.of(part.rules, part.baselines[0], part.settings, self.family) for part in self.per_value()
        ]
        return [replace(decision, spellings=self.spellings) for decision in decisions]

    def predict(self, data: Any) -> pd.DataFrame:
        """Give the `segment`, `rate` and `rule` of each cell of counts, or row of a frame that has the attributes."""
        return self.predict_noting(data, None)

    def predict_noting(self, data: pd.DataFrame | Counts, unseen: UnseenValues | None) -> pd.DataFrame:
        """Predict, and add the data's values to those that are `unseen`."""
        index = data.index if isinstance(data, pd.DataFrame) else pd.RangeIndex(len(data))
        decisions, columns = self.decisions(), self._columns(data, unseen)
        predictions = [decision.predict(columns, len(data)) for decision in decisions]
        return predict_values(decisions, predictions, self.target.values, index)

    def predictions(self, data: pd.DataFrame | Counts) -> list[Predictions]:
        """Predict as arrays, for each model of `per_value`."""
        columns = self._columns(data, None)
        return [decision.predict(columns, len(data)) for decision in self.decisions()]

    def unseen_values(self) -> UnseenValues:
        """Start a tally of the values that these rules were not learned from."""
        return UnseenValues(self.seen, self.conditions)

    def unseen_notes(self, data: pd.DataFrame | Counts) -> list[str]:
        """Say which share of the data have values that these rules were not learned from, if that matters."""
        self._columns(data, unseen := self.unseen_values())
        return unseen.notes()

    def _columns(self, data: pd.DataFrame | Counts, unseen: UnseenValues | None) -> Columns:
        columns = frame_columns(data, {name: self.attributes[name] for name in self.used_attributes}, self.conditions)
        if unseen is not None:
            unseen.add(columns, data.trials if isinstance(data, Counts) else None)
        return columns

    def to_frame(self) -> pd.DataFrame:
        """Give a row for each rule. `p` is corrected for the search; `log10_p` holds it even when it is tiny."""
        return rule_frame(self.rules, self.target, self.baselines, self.metrics)

    def near_miss_frame(self) -> pd.DataFrame:
        """Give a row for each near miss: a rule's columns, its `reason`, and how many times `more_data` it needs."""
        frame = rule_frame([each.rule for each in self.near_misses], self.target, self.baselines, ())
        more_data = np.array([each.more_data for each in self.near_misses], float)
        return frame.assign(reason=[each.reason for each in self.near_misses], more_data=more_data)


def _key(conditions: Iterable[Condition]) -> str:
    return "\0".join(sorted([condition.text for condition in conditions]))
