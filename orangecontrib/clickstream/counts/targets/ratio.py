"""The ratio of two sums, such as the cost of a conversion or the return on spend."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ...base.errors import ClickstreamError
from ...base.text import significant
from ...options import Roles
from ..amounts import Columns, read_counts
from ..arrays import Floats
from ..nouns import Nouns, column_noun, singular
from ..profile import ColumnProfile
from .base import Z_95, Family, Outcome, Target
from .rate import RateTarget

_TINY = np.finfo(float).tiny


class QuasiPoisson(Family):
    """The numerator has the variance φ × its mean, the denominator is its exposure, and effects multiply the ratio."""

    link_name = "log"

    def __init__(self, dispersion: float) -> None:
        self.dispersion = dispersion

    def variance(self, rate: Any) -> Any:
        return self.dispersion * rate

    def link(self, rate: Any) -> Any:
        return np.log(rate)

    def inverse_link(self, linear: Any) -> Any:
        return np.exp(linear)

    def log_likelihood(self, trials: Any, positives: Any, rate: Any) -> Any:
        """Give Wedderburn's (1974) quasi-likelihood, (numerator × log ratio − denominator × ratio) / φ."""
        return (positives * np.log(np.maximum(rate, _TINY)) - trials * rate) / self.dispersion

    def interval(self, trials: Any, positives: Any, squares: Any = None) -> tuple[Floats, Floats]:
        """Give the ratio × exp(± z √(φ / numerator))."""
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            ratio, factor = np.divide(positives, trials), np.exp(Z_95 * np.sqrt(np.divide(self.dispersion, positives)))
            return ratio / factor, np.where(ratio == 0, np.divide(Z_95**2 * self.dispersion, trials), ratio * factor)

    def chance_limits(self, rate: float, spread: Floats) -> tuple[Floats, Floats]:
        factor = np.exp(spread * np.sqrt(self.dispersion / rate))
        return rate / factor, rate * factor

    def can_vary(self, rate: float) -> bool:
        return 0 < rate < np.inf and self.dispersion > 0

    def typical_size(self, rate: float) -> float:
        return rate


@dataclass(frozen=True)
class RatioTarget(Target):
    """This target takes a numerator for the positives and a denominator for the trials. Either may be zero in a row."""

    kind = "ratio"
    noun = "ratio"
    sum_noun = "sum"
    is_share = False
    effect_noun = "factor"
    effect_verb = "multiplies the ratio by"
    has_own_scale = False

    @classmethod
    def suits(cls, roles: Roles, column: ColumnProfile | None) -> bool:
        return roles.ratio is not None

    @classmethod
    def of(cls, roles: Roles, column: ColumnProfile | None) -> tuple[Self, list[str]]:
        if roles.ratio is None:
            raise ClickstreamError("A ratio is given as its two columns, as in ratio='Cost/Conversions'.")
        return cls(roles.ratio), []

    @classmethod
    def settle(cls, roles: Roles, columns: Collection[str]) -> dict[str, Any]:
        """Name the ratio's two columns as the positives and the trials. Their own names may hold slashes."""
        if roles.ratio is None:
            return {}
        slashes = [at for at, letter in enumerate(roles.ratio) if letter == "/"]
        pairs = [(roles.ratio[:at].strip(), roles.ratio[at + 1 :].strip()) for at in slashes]
        if not pairs:
            raise ClickstreamError(f"Write the ratio as two columns, such as Cost/Conversions, not {roles.ratio!r}.")
        numerator, denominator = max(pairs, key=lambda pair: sum(name in columns for name in pair))
        return {"positives": numerator, "trials": denominator}

    def find_nouns(self, preparation: Mapping[str, Any]) -> Nouns:
        numerator, *rest = map(str.strip, self.name.split("/"))
        if len(rest) != 1:  # A column's own name holds a slash, so the ratio's does not tell where the two part.
            return Nouns("denominator", "numerator", "numerator", f"the ratio {self.name}")
        above, below = column_noun(numerator), column_noun(rest[0])
        return Nouns(below, above, above, f"{above} per {singular(below)}")

    def read(self, columns: Columns, roles: Roles, column: ColumnProfile | None, trials: Floats) -> Outcome:
        """Read the numerator. Its `squares` are those of each row's distance from the overall ratio."""
        assert roles.positives is not None
        numerator = read_counts(roles.positives, columns[roles.positives])
        overall = numerator.sum() / trials.sum() if trials.any() else 0.0
        return Outcome(numerator, (numerator - overall * trials) ** 2)

    def figures(self, trials: Floats, outcome: Outcome) -> Mapping[str, Any]:
        return {"trials": trials, "positives": outcome.positives}

    def family(self, trials: float, positives: float, squares: float) -> Family:
        """Estimate φ as Σ (numerator − ratio × denominator)² / Σ numerator, which needs no row to have either."""
        return QuasiPoisson(squares / positives if positives else 0.0)

    def tested_as(self, trials: Floats, positives: Floats, overall: float) -> tuple[Target, Floats, Floats]:
        """Give the numerator's share of both sides, scaled to be a half overall. Its odds are the ratio's lift.

        Two sums are compared so by conditioning on their total. A zero on either side then needs no special case, and
        Cost/Conversions gives the same rules as Conversions/Cost.
        """
        scaled = positives / overall
        return RateTarget(self.name), trials + scaled, scaled

    def why_constant(self, rate: float) -> str:
        return f"The ratio {self.name} is {'the same in every row' if 0 < rate < np.inf else 'zero on one side'}"

    def format(self, rate: float, digits: int = 3) -> str:
        return "∞" if rate == np.inf else significant(rate, digits)

    def shown_effect(self, effect: Any) -> Any:
        return np.exp(effect)

    def format_effect(self, effect: float) -> str:
        return f"×{significant(self.shown_effect(effect))}"
