"""The rate of a yes-or-no outcome, such as a click."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ...base.errors import listing
from ...base.text import capitalised, exact, natural_order, percent, significant
from ...options import Roles
from ..amounts import Columns, read_counts
from ..arrays import MISSING, Floats
from ..coding import label
from ..positives import is_ticked, positive_values
from ..profile import ColumnProfile
from .base import Z_95, Family, Outcome, Target

_TINY = np.finfo(float).tiny


class Binomial(Family):
    """Each trial succeeds with the chance `rate`, and effects multiply the odds."""

    is_binomial = True
    link_name = "odds"

    def variance(self, rate: Any) -> Any:
        return np.maximum(rate * (1 - rate), 0)

    def possible(self, trials: Any, positives: Any) -> Any:
        """Count no more positives than trials, as some rows of an ad report have."""
        return np.minimum(positives, trials)

    def link(self, rate: Any) -> Any:
        return np.log(rate / np.maximum(1 - rate, 0))

    def inverse_link(self, linear: Any) -> Any:
        with np.errstate(over="ignore"):
            return 1 / (1 + np.exp(-linear))

    def log_likelihood(self, trials: Any, positives: Any, rate: Any) -> Any:
        """Give p log(rate) + (n − p) log(1 − rate), where 0 log 0 is 0."""
        positives, rate = self.possible(trials, positives), np.minimum(rate, 1)
        return positives * np.log(np.maximum(rate, _TINY)) + (trials - positives) * np.log(np.maximum(1 - rate, _TINY))

    def interval(self, trials: Any, positives: Any, squares: Any = None) -> tuple[Floats, Floats]:
        """Give Wilson's (1927) interval: (r + z²/2n ± z √(r(1 − r)/n + z²/4n²)) / (1 + z²/n)."""
        with np.errstate(divide="ignore", invalid="ignore"):
            rate, pull = np.divide(self.possible(trials, positives), trials), np.divide(Z_95**2, trials)
            half = Z_95 * np.sqrt((self.variance(rate) + pull / 4) / trials)
            low = (rate + pull / 2 - half) / (1 + pull)
            high = (rate + pull / 2 + half) / (1 + pull)
            excess = np.fmax(np.divide(positives, trials), 1)  # Beyond 100 %, the interval grows with the rate.
        return np.where(rate == 0, 0, low) * excess, np.where(rate == 1, 1, high) * excess

    def chance_limits(self, rate: float, spread: Floats) -> tuple[Floats, Floats]:
        """Use the scale of arcsin √rate, on which one trial's standard deviation is ½ whatever the rate."""
        angle = np.arcsin(np.sqrt(rate))
        return np.sin(np.maximum(angle - spread / 2, 0)) ** 2, np.sin(np.minimum(angle + spread / 2, np.pi / 2)) ** 2

    def can_vary(self, rate: float) -> bool:
        return 0 < rate < 1

    def typical_size(self, rate: float) -> float:
        """Give the share of the rarer class."""
        return min(rate, 1 - rate)


@dataclass(frozen=True)
class RateTarget(Target):
    """This target counts positives: rows with a certain value, or a report's column of clicks."""

    kind = "binary"
    noun = "rate"
    sum_noun = "positives"
    is_share = True
    effect_noun = "factor"
    effect_verb = "multiplies the odds by"

    @classmethod
    def suits(cls, roles: Roles, column: ColumnProfile | None) -> bool:
        return True  # It is the last of the `TARGETS`, and takes whatever the others leave.

    @classmethod
    def of(cls, roles: Roles, column: ColumnProfile | None) -> tuple[Self, list[str]]:
        if column is None:
            return cls(roles.positives or ""), []
        values, asked = labels_of(column), _asked(roles, column)
        if positives := positive_values(column.name, values, asked):
            has_blanks = is_ticked(values) and (column.codes == MISSING).any()
            return cls(column.name, positives[0]), [f"Took a blank {column.name!r} for no."] if has_blanks else []
        return cls(column.name, asked), [f"No row has {column.name} = {asked or 'yes'}; it has {listing(values)}."]

    def read(self, columns: Columns, roles: Roles, column: ColumnProfile | None, trials: Floats) -> Outcome:
        """Give each row's positives: all of its trials if the target `column` has the positive value, and else none.

        Without a target column, they are the numbers in the column `roles.positives`.
        """
        if column is not None:
            labels = [label(value) for value in column.values]
            positives = set(positive_values(self.name, labels, self.positive))
            is_positive = np.array([text in positives for text in labels] + [False])  # The last is for MISSING.
            known = None if is_ticked(labels) else column.codes != MISSING
            return Outcome(np.where(is_positive[column.codes], trials, 0.0), known=known)
        if roles.positives is None:
            return Outcome(np.zeros(len(trials)))
        return Outcome(read_counts(roles.positives, columns[roles.positives]))

    def figures(self, trials: Floats, outcome: Outcome) -> Mapping[str, Any]:
        return {"trials": trials, "positives": outcome.positives}

    def family(self, trials: float, positives: float, squares: float) -> Family:
        return Binomial()

    def why_constant(self, rate: float) -> str:
        return f"{capitalised(self.nouns.rate)} is {'100 %' if rate else '0 %'} throughout"

    def format(self, rate: float, digits: int = 3) -> str:
        return percent(rate, digits)

    def shown_effect(self, effect: Any) -> Any:
        return np.exp(effect)

    def format_effect(self, effect: float) -> str:
        return f"×{significant(self.shown_effect(effect))}"


def labels_of(column: ColumnProfile) -> list[str]:
    """List the values that occur in a target column as text, in the order in which a nominal attribute has them."""
    if column.ordered:
        return [label(column.values[code]) for code in np.unique(column.codes) if code != MISSING]
    return sorted({label(value) for value in column.values}, key=natural_order)


def _asked(roles: Roles, column: ColumnProfile) -> str | None:
    """Give the positive value that the user named. Among numbers, `404.0` is `404`."""
    if roles.positive is None or not column.is_numeric:
        return roles.positive
    try:
        return exact(float(roles.positive))
    except ValueError:
        return roles.positive
