"""What the monitor saw."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import pandas as pd

from ...counts import Target

HOLDS, UNSURE, FADED, REVERSED = "holds", "too little data", "faded", "reversed"
SHIFT, NEW, BLANK, MISSING_DAY, COLLAPSE = (
    "site shift",
    "new subgroup",
    "blank column",
    "missing day",
    "traffic collapse",
)
WHOLE = "all"
"""The name of the one period of data that have no time."""


class Alarm(NamedTuple):
    """An alarm says that a rule, the site or a subgroup has changed, or that the data themselves are amiss."""

    kind: str
    rule: str
    """The rule, the subgroup or the blank column. Empty if it is about the whole site."""
    period: str
    """The first in which it was raised."""
    text: str
    log10_p: float
    """Corrected. NaN where there is nothing to test."""
    continuing: bool = False
    """Whether it was raised before the latest period, or by an earlier run."""
    over: bool = False
    """Whether the latest period is clearly back to what is expected."""

    @property
    def key(self) -> tuple[str, str]:
        """Give what tells this alarm from another one, from run to run."""
        return self.kind, self.period if self.kind == MISSING_DAY else self.rule


@dataclass(frozen=True, eq=False, repr=False)
class Monitoring:
    """This is what the monitor saw, period by period."""

    periods: pd.DataFrame
    """By `period`: the site's `trials`, `positives`, `rate`, `learned_rate`, `expected_rate` for this traffic,
    `weighted_bias` and `status`."""
    rules: pd.DataFrame
    """By `period` and `rule`: its rate with an interval, lift and coverage beside those learned, and its `status`."""
    new_subgroups: pd.DataFrame
    """Subgroups that depart from the model; an `alarm` if they do so by more than the training data can have."""
    mix: pd.DataFrame
    """Subgroups whose share of the traffic has moved the overall rate. They raise no alarm."""
    alarms: tuple[Alarm, ...]
    """The new ones first."""
    notes: tuple[str, ...]
    target: Target
    is_training_data: bool = False
    days: tuple[str, str] | None = None
    """The first and the last day that were watched, if they are known."""

    @property
    def drift(self) -> bool:
        return bool(self.alarms)

    @property
    def has_too_little_data(self) -> bool:
        """Tell whether even a halving of the whole site's rate could have gone unseen."""
        return bool(self.periods["status"].iloc[-1] == UNSURE)

    def summary(self) -> pd.DataFrame:
        """Give a row for each rule, over all periods, with its worst `status` and `since` when."""
        keys = ["rule", "direction", "learned_rate", "learned_lift", "learned_coverage"]
        sums = {"trials": "sum", "positives": "sum", "status": "last"}
        frame = self.rules.groupby(keys, sort=False, dropna=False).agg(sums).reset_index()
        trials, positives = self.periods[["trials", "positives"]].sum()
        latest = frame.pop("status")
        frame["rate"] = frame["positives"] / frame["trials"]
        raised = {alarm.rule: alarm for alarm in self.alarms if alarm.kind in (FADED, REVERSED)}
        return frame.assign(
            lift=frame["rate"] * trials / positives,
            coverage=frame["trials"] / trials,
            status=[
                raised[rule].kind if rule in raised else own for rule, own in zip(frame["rule"], latest, strict=True)
            ],
            since=[raised[rule].period if rule in raised else "" for rule in frame["rule"]],
        )

    def to_frame(self) -> pd.DataFrame:
        """Give a row for each alarm."""
        return pd.DataFrame(self.alarms, columns=Alarm._fields)

    def after(self, known: Collection[tuple[str, str]]) -> Self:
        """Mark as continuing just the alarms whose `key` an earlier run had, and put the new ones first."""
        alarms = [alarm._replace(continuing=alarm.key in known) for alarm in self.alarms]
        return replace(self, alarms=tuple(sorted(alarms, key=lambda alarm: (alarm.continuing, alarm.period))))
