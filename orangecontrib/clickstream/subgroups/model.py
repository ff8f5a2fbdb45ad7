"""The result of discovery: rules, what they were learned from, and how."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import repeat
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..base.files import PathLike
from ..counts import Counts, Roles, Target
from .conditions import Condition, wording
from .prediction import Decision, Predictions, frame_columns, predict_values
from .rules import Baseline, Rule, distinct_conditions, rate_intervals
from .settings import Settings


class Step(NamedTuple):
    name: str
    rules: int
    """How many rules are left after it."""


class Withheld(NamedTuple):
    """A rule that would be in the model, had it held across days and visitors."""

    rule: Rule
    reason: str


@dataclass(frozen=True, repr=False)
class RuleModel:
    rules: tuple[Rule, ...]
    target: Target
    baselines: tuple[Baseline, ...]
    """One, or one for each value of a nominal target."""
    settings: Settings
    """With every default filled in."""
    attributes: Mapping[str, str]
    """The kind of each attribute that was searched: nominal, ordered or numeric."""
    steps: tuple[Step, ...] = ()
    candidates: tuple[float, ...] = ()
    """How many rules of each length, from 1, the correction counts."""
    exhaustive: bool = True
    notes: tuple[str, ...] = ()
    """What the user should know; if there are no rules, why, and what to try."""
    withheld: tuple[Withheld, ...] = ()
    preparation: Mapping[str, Any] = field(default_factory=dict)
    """How the attributes were derived from raw input."""
    spellings: Mapping[str, str] = field(default_factory=dict)
    """The nominal attributes that hold integers or flags, which match however they are spelt."""
    period: tuple[str, str] | None = None
    """The first and last day that it was learned from, if known."""

    def __len__(self) -> int:
        return len(self.rules)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules)

    def __repr__(self) -> str:
        return f"<RuleModel: {len(self)} rules on {self.target.name!r} by method {self.settings.method!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles hold the versioned rule file, so they keep opening when these classes change."""
        from .rulefile import from_json, to_json

        return from_json, (to_json(self),)

    @property
    def is_scorecard(self) -> bool:
        return self.baselines[0].intercept is not None

    @property
    def used_attributes(self) -> list[str]:
        """Those that some rule tests, which is all that predicting needs."""
        used = {condition.attribute for condition in self.conditions}
        return [name for name in self.attributes if name in used]

    @cached_property
    def conditions(self) -> list[Condition]:
        """Those that the rules use, each once."""
        return distinct_conditions(self.rules)[0]

    def baseline(self, value: str | None = None) -> Baseline:
        """The totals for a rule's `value`."""
        return next((each for each in self.baselines if each.value == value), self.baselines[0])

    def with_rules(self, rules: Iterable[Rule]) -> "RuleModel":
        return replace(self, rules=tuple(rules), steps=(), withheld=())

    def per_value(self) -> list["RuleModel"]:
        """A model with a binary target for each value of a nominal one; any other model is itself."""
        if self.target.kind != "nominal":
            return [self]
        return [
            replace(
                self,
                rules=tuple(rule for rule in self.rules if rule.value == baseline.value),
                withheld=tuple(each for each in self.withheld if each.rule.value == baseline.value),
                target=Target(self.target.name, "binary", baseline.value),
                baselines=(baseline,),
            )
            for baseline in self.baselines
        ]

    def decisions(self) -> list[Decision]:
        """How the rules decide, for each of `per_value`."""
        numeric = self.target.kind == "numeric"
        decisions = [Decision.of(part.rules, part.baselines[0], part.settings, numeric) for part in self.per_value()]
        return [replace(decision, spellings=self.spellings) for decision in decisions]

    def predict(self, data: Any, **options: Any) -> pd.DataFrame:
        """`segment` (high, low or default), `rate` and `rule` for each row of a frame or cell of counts.

        For a nominal target these describe the likeliest `value`, and `rate:V` is the rate of each value V. Files, and
        frames that lack derived attributes, are prepared as the rules' own data were; they come back with their rows.
        """
        if options or not self._has_attributes(data):
            from .applying import scored_rows

            rows = pd.concat(scored_rows(self, data, **options)[1], ignore_index=True)
            return rows.set_axis(data.index) if isinstance(data, pd.DataFrame) else rows
        index = data.index if isinstance(data, pd.DataFrame) else pd.RangeIndex(len(data))
        decisions = self.decisions()
        return predict_values(decisions, self._predictions(decisions, data), self.target.values, index)

    def _has_attributes(self, data: Any) -> bool:
        """Or lacks some that cannot be derived, which is an error of its own."""
        if not isinstance(data, pd.DataFrame):
            return isinstance(data, Counts)
        derives = self.preparation.keys() - {role.name for role in fields(Roles)}
        return not derives or {*self.used_attributes} <= {*map(str, data.columns)}

    def predictions(self, data: pd.DataFrame | Counts) -> list[Predictions]:
        """As arrays, for each of `per_value`."""
        return self._predictions(self.decisions(), data)

    def _predictions(self, decisions: list[Decision], data: pd.DataFrame | Counts) -> list[Predictions]:
        columns = frame_columns(data, {name: self.attributes[name] for name in self.used_attributes}, self.conditions)
        return [decision.predict(columns, len(data)) for decision in decisions]

    def to_frame(self) -> pd.DataFrame:
        """A row for each rule. `p` is corrected for the search; `log10_p` holds it even when it is tiny."""

        def each(name: str) -> list[Any]:
            return list(map(attrgetter(name), self.rules))

        def numbers(name: str) -> np.ndarray:
            return np.array(each(name), dtype=float)

        def texts(values: list[str]) -> pd.Series:
            return pd.Series(np.fromiter(values, object, len(values)), dtype=object)

        conjunctions, log10_p = each("conditions"), numbers("log10_p")
        trials, positives = numbers("trials"), numbers("positives")
        rates = {baseline.value: baseline.rate for baseline in self.baselines}
        overall = np.array(list(map(rates.get, each("value"), repeat(self.baselines[0].rate))), dtype=float)
        low, high = rate_intervals(trials, positives, numbers("squares") if self.target.kind == "numeric" else None)
        with np.errstate(divide="ignore", invalid="ignore"):
            rate = positives / trials
            lift = np.where(overall != 0, rate / overall, np.nan)
        columns: dict[str, Any] = {
            "rule": texts([wording(conditions) for conditions in conjunctions]),
            "direction": texts(each("direction")),
            "length": np.fromiter(map(len, conjunctions), int, len(self)),
            "trials": trials,
            "positives": positives,
            "rate": rate,
            "lift": lift,
            "quality": numbers("quality"),
            "p": 10**log10_p,
            "log10_p": log10_p,
            "p_raw": 10 ** numbers("log10_p_raw"),
            "rate_low": low,
            "rate_high": high,
            "coverage": trials / self.baselines[0].trials,
            "bias": rate - overall,
            "excess": positives - trials * overall,
            "wordings": texts([" | ".join(map(wording, others)) if others else "" for others in each("wordings")]),
        }
        if self.target.kind == "nominal":
            columns["value"] = each("value")
        if self.is_scorecard and self.target.kind == "numeric":
            columns["effect"] = numbers("effect")
        elif self.is_scorecard:
            columns["factor"] = np.exp(numbers("effect"))
        return pd.DataFrame(columns)

    def save(self, path: PathLike) -> None:
        from .rulefile import save_rules

        save_rules(self, path)
