"""The mean of a number, such as the revenue of a visit."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from ...base.errors import ClickstreamError
from ...base.text import significant
from ...options import Roles
from ..amounts import Columns, read_numbers
from ..arrays import MISSING, Floats
from ..binning import code_numbers, fine_bins
from ..nouns import Nouns, column_noun, trial_noun
from ..profile import ColumnProfile, profile_column
from .base import Z_95, Family, Outcome, Target

# A variance is a difference of two sums, so below this share of the squared mean it is rounding error.
_ROUNDING = 1e-14


class Normal(Family):
    """Each trial varies about its mean by the same variance, the `dispersion`, and effects add to the mean."""

    link_name = "mean"

    def __init__(self, dispersion: float, centre: float) -> None:
        self.dispersion = dispersion
        self.centre = centre

    def variance(self, rate: Any) -> Any:
        return np.full(np.shape(rate), self.dispersion)[()]

    def own_variance(self, sums: Floats) -> Any:
        trials, positives, squares = sums.T
        return squares / trials - (positives / trials) ** 2

    def link(self, rate: Any) -> Any:
        return rate

    def inverse_link(self, linear: Any) -> Any:
        return linear

    def log_likelihood(self, trials: Any, positives: Any, rate: Any) -> Any:
        """Give (sum × rate − n × rate² / 2) / φ, measured from the overall mean so that large means lose no digits."""
        shift = rate - self.centre
        return ((positives - trials * self.centre) * shift - trials * shift**2 / 2) / self.dispersion

    def interval(self, trials: Any, positives: Any, squares: Any = None) -> tuple[Floats, Floats]:
        """Give the mean ± z s / √n, where s² is the sample variance."""
        with np.errstate(divide="ignore", invalid="ignore"):
            mean = np.divide(positives, trials)
            variance = self.dispersion if squares is None else np.maximum(np.divide(squares, trials) - mean**2, 0)
            half = Z_95 * np.sqrt(variance / np.maximum(trials - 1, 1))
        return mean - half, mean + half

    def chance_limits(self, rate: float, spread: Floats) -> tuple[Floats, Floats]:
        half = spread * np.sqrt(self.dispersion)
        return rate - half, rate + half

    def can_vary(self, rate: float) -> bool:
        return self.dispersion > 0

    def typical_size(self, rate: float) -> float:
        """Give the size of the mean or the standard deviation, whichever is less and not zero."""
        deviation = self.dispersion**0.5
        return min(abs(rate) or deviation, deviation)


@dataclass(frozen=True)
class MeanTarget(Target):
    """This target sums a number, and its squares. Each cell holds one fine bin of the number, so outliers stay seen."""

    kind = "numeric"
    noun = "mean"
    sum_noun = "sum"
    is_share = False
    effect_noun = "effect"
    effect_verb = "adds"

    @classmethod
    def suits(cls, roles: Roles, column: ColumnProfile | None) -> bool:
        if column is None or roles.positive is not None:
            return False
        return column.is_numeric and column.name not in roles.nominal and len(column.values) > 2

    @classmethod
    def of(cls, roles: Roles, column: ColumnProfile | None) -> tuple[Self, list[str]]:
        return cls(roles.target or ""), []

    def find_nouns(self, preparation: Mapping[str, Any]) -> Nouns:
        name = column_noun(str(preparation.get("goal_value") or self.name))
        return Nouns(trial_noun(preparation), name, name, f"the {self.noun} of {name}")

    def read(self, columns: Columns, roles: Roles, column: ColumnProfile | None, trials: Floats) -> Outcome:
        assert column is not None
        if not column.is_numeric:
            numbers = pd.Series(read_numbers(self.name, columns[self.name]))
            column = profile_column(self.name, numbers, column.row_trials)
        amounts = np.append(column.values, 0)[column.codes]  # The 0 is for MISSING.
        if (infinite := np.isinf(amounts)).any():
            raise ClickstreamError(f"Row {infinite.argmax() + 1}: target {self.name!r} is infinite.")
        _, bins = code_numbers(column, fine_bins(column))
        return Outcome(trials * amounts, trials * amounts**2, bins, known=bins != MISSING)

    def figures(self, trials: Floats, outcome: Outcome) -> Mapping[str, Any]:
        return {"trials": trials, "sum": outcome.positives, "squares": outcome.squares}

    def family(self, trials: float, positives: float, squares: float) -> Family:
        if not trials:
            return Normal(0.0, 0.0)
        mean = positives / trials
        variance = squares / trials - mean**2
        return Normal(variance if variance > _ROUNDING * mean**2 else 0.0, mean)

    def why_constant(self, rate: float) -> str:
        return f"Target {self.name!r} is constant to seven digits (subtract its usual value if it is not)"

    def format(self, rate: float, digits: int = 3) -> str:
        return significant(rate, digits)

    def shown_effect(self, effect: Any) -> Any:
        return effect

    def format_effect(self, effect: float) -> str:
        return f"{'+' if effect > 0 else ''}{significant(effect)}"
