"""The quality measures of Kliger (2012), section 3.1.6, with lift and χ². Their formulas are in the kernels."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..counts import Floats
from .kernels import _measures

MEASURES = {
    "bias": "The rule's rate less the overall rate",
    "wracc": "Weighted relative accuracy: coverage × bias",
    "binomial": "Coverage × bias²",
    "length": "The fewest conditions",
    "coverage": "The share of all trials",
    "support": "The rule's own class, as a share of all trials",
    "confidence": "The rule's own class, as a share of its trials",
    "precision": "Hits less misses, each miss at a cost",
    "significance": "The likelihood ratio",
    "sensitivity": "The share of its own class that the rule holds",
    "false_alarm": "The least share of the other class",
    "interest": "The mean information gain of the rule's attributes",
    "lift": "Confidence over the overall share of the rule's class",
    "chi2": "Pearson's χ² against the rest",
}
# The printed novelty lacks its divisions; with them it is WRAcc.
SYNONYMS = {"novelty": "wracc", "unusualness": "wracc"}
MINIMISED = ("length", "false_alarm")
NUMERIC_MEASURES = ("bias", "wracc", "binomial", "length", "coverage", "significance", "chi2")
RESIDUAL = "residual"
"""The scorecard's own: the log likelihood ratio of observed against expected positives, less the rule's score."""

Directions = NDArray[np.int8]
"""1 for high, -1 for low, 0 for neither."""


@dataclass(frozen=True)
class Scoring:
    """What makes a rule wanted, and how wanted rules rank. Sums are rows of (trials, positives, extra)."""

    measure: str
    trials: float
    positives: float
    variance: float = 0.0
    """A numeric target's; zero for a binary one."""
    min_coverage: float = 0.0
    min_bias: float = 0.0
    direction: str = "both"
    precision_cost: float = 1.0

    @cached_property
    def least_trials(self) -> float:
        """The minimum coverage, less what rounding may take from a sum of fractional weights."""
        return max(self.min_coverage - 1e-13 * self.trials, 1e-13 * self.trials)

    @property
    def prunes(self) -> bool:
        """Whether the measure has an optimistic estimate."""
        return self.measure == "length" or not (self.variance or self.measure in ("interest", RESIDUAL))

    def directions(self, sums: Floats) -> Directions:
        return _measures.directions(self.for_kernel, sums)

    def merits(self, sums: Floats, directions: Directions, lengths: NDArray[np.uint8], scores: Floats) -> Floats:
        """Qualities, negated if the measure is minimised so that more is always better."""
        return _measures.merits(self.for_kernel, sums, directions, lengths, scores)

    def qualities(self, merits: Floats) -> Floats:
        return 0.0 - merits if self.measure in MINIMISED else merits

    @cached_property
    def for_kernel(self) -> dict[str, Any]:
        return vars(self) | {
            "measure": [*MEASURES, RESIDUAL].index(self.measure),
            "min_coverage": self.least_trials,
            "high": self.direction != "low",
            "low": self.direction != "high",
        }


def best_first(merits: Floats, lengths: NDArray[np.uint8], trials: Floats) -> NDArray[np.intp]:
    """The order of rules: by merit, then the shorter, then the larger, then as given."""
    by_trials, by_merit = -_rounded(np.array([trials, merits]))
    return np.lexsort((by_trials, lengths, by_merit))


def _rounded(values: Floats) -> Floats:
    """To 40 bits, so that the order of summing does not break a tie."""
    mantissas, exponents = np.frexp(values)
    return np.ldexp(np.rint(mantissas * 2.0**40), exponents - 40)
