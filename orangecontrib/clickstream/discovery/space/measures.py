"""Scoring subgroups by a quality measure. `kernels/_measures.pxd` and `doc/reference/methods.md` have the formulas."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ...counts import Counts, Family, Floats
from ...options import Settings
from ...options.discovery import MEASURES
from ..kernels import _measures

MINIMISED = ("length", "false_alarm")
MEASURES_OF_MEANS = ("bias", "wracc", "binomial", "length", "coverage", "significance", "chi2")
"""The others count hits and misses, which only a rate has."""
RESIDUAL = "residual"
"""A joint model's own measure: the log likelihood ratio of observed against expected positives, less a cost."""
_ROUNDING = 1e-13
"""A sum of fractional weights may be off by this share of the total."""

Directions = NDArray[np.int8]
"""1 for high, -1 for low, 0 for neither."""


@dataclass(frozen=True)
class Scoring:
    """A scoring says which rules are wanted, and how those rank.

    A rule's *sums* are its trials, its positives, and a third figure: the squares of a numeric target or, for the
    measure `RESIDUAL`, the positives that a model expects. Its *merit* is its quality, signed so that more is better.
    """

    measure: str
    trials: float
    positives: float
    family: Family
    min_coverage: float = 0.0
    min_bias: float = 0.0
    direction: str = "both"
    precision_cost: float = 1.0

    @classmethod
    def of(cls, counts: Counts, settings: Settings) -> Self:
        return cls(
            settings.measure,
            *counts.totals,
            counts.family,
            settings.min_coverage or 0.0,
            settings.min_bias or 0.0,
            settings.direction,
            settings.precision_cost,
        )

    @cached_property
    def least_trials(self) -> float:
        """Give the minimum coverage, less what rounding may take from a sum."""
        return max(self.min_coverage - _ROUNDING * self.trials, _ROUNDING * self.trials)

    @property
    def prunes(self) -> bool:
        """Tell whether the measure has an optimistic estimate: a bound on the merit of a rule's refinements."""
        return self.measure == "length" or (self.family.is_binomial and self.measure not in ("interest", RESIDUAL))

    def directions(self, sums: Floats) -> Directions:
        """Tell high rules from low ones. Those with too little bias, or in an unwanted direction, get 0."""
        return _measures.directions(self.for_kernel, sums)

    def merits(self, sums: Floats, directions: Directions, lengths: NDArray[np.uint8], scores: Floats) -> Floats:
        """Work out rules' merits. `scores` are the sums of what `Space.scores` gives their conditions."""
        return _measures.merits(self.for_kernel, sums, directions, lengths, scores)

    def qualities(self, merits: Floats) -> Floats:
        """Turn merits back into the measure's own values."""
        return 0.0 - merits if self.measure in MINIMISED else merits

    @cached_property
    def for_kernel(self) -> dict[str, Any]:
        """Give the fields of the kernels' struct `Scoring`."""
        return {
            "measure": [*MEASURES, RESIDUAL].index(self.measure),
            "trials": self.trials,
            "positives": self.positives,
            "variance": 0.0 if self.family.is_binomial else self.family.variance(self.positives / self.trials),
            "precision_cost": self.precision_cost,
            "min_coverage": self.least_trials,
            "min_bias": self.min_bias,
            "high": self.direction != "low",
            "low": self.direction != "high",
        }


def best_first(merits: Floats, lengths: NDArray[np.uint8], trials: Floats) -> NDArray[np.intp]:
    """Order rules by merit, then the shorter first, then the larger, and then as given."""
    return np.lexsort((-_rounded(trials), lengths, -_rounded(merits)))


def _rounded(values: Floats) -> Floats:
    """Round to 40 bits, so that the order of summing does not break a tie."""
    mantissas, exponents = np.frexp(values)
    return np.ldexp(np.rint(mantissas * 2.0**40), exponents - 40)
