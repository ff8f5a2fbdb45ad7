"""What every kind of target can do.

A `Target` reads its outcome from rows, and has the words for it. Its `Family` holds the statistics, as a family of a
generalised linear model does (McCullagh and Nelder 1989, chapter 2).
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ...options import Roles
from ..amounts import Columns
from ..arrays import Codes, Floats
from ..nouns import Nouns, rate_nouns
from ..profile import ColumnProfile

Z_95 = 1.959963984540054
"""95 % of a normal distribution lie within so many standard deviations of its mean."""


class Outcome(NamedTuple):
    """What each row, or each cell, adds to the counts besides its trials."""

    positives: Floats
    """For a numeric target, its sum."""
    squares: Floats | None = None
    """A numeric target's sum of squares."""
    codes: Codes | None = None
    """Rows with different codes must not merge: they differ in a nominal target's value, or a numeric one's bin."""
    known: NDArray[np.bool_] | None = None
    """Which rows have a target at all. None if all do."""


class Family(ABC):
    """A family says how a target varies by chance, and on which scale effects add up.

    Arguments are numbers or arrays. `rate` is the mean outcome of one trial, and `linear` the same on the link scale.
    """

    is_binomial: ClassVar[bool] = False
    """Whether each trial is a success or a failure, which exact tests, permutations and most measures need."""
    link_name: ClassVar[str]
    """What the sum of effects is, as the exports know it: the log of the `odds`, or the `mean` itself."""
    dispersion: float = 1.0
    """φ in `variance = φ V(rate)`. It is known to be 1 for a rate, and estimated for other targets."""

    @abstractmethod
    def variance(self, rate: Any) -> Any:
        """Give the variance of one trial."""

    @abstractmethod
    def link(self, rate: Any) -> Any:
        """Go from a rate to the scale on which effects add up."""

    @abstractmethod
    def inverse_link(self, linear: Any) -> Any:
        """Go from the scale on which effects add up to a rate."""

    @abstractmethod
    def log_likelihood(self, trials: Any, positives: Any, rate: Any) -> Any:
        """Give the log likelihood of so many positives at a rate, less a term that does not depend on the rate."""

    @abstractmethod
    def interval(self, trials: Any, positives: Any, squares: Any = None) -> tuple[Floats, Floats]:
        """Give the 95 % interval of the rate of independent trials. Without `squares`, they vary as all trials do."""

    @abstractmethod
    def chance_limits(self, rate: float, spread: Floats) -> tuple[Floats, Floats]:
        """Give the rates that lie `spread` standard deviations of one trial below and above a rate."""

    @abstractmethod
    def can_vary(self, rate: float) -> bool:
        """Tell whether subgroups can differ at all, in data with this overall rate."""

    @abstractmethod
    def typical_size(self, rate: float) -> float:
        """Give the size against which a difference from this overall rate is large or small."""

    def possible(self, trials: Any, positives: Any) -> Any:
        """Give the positives as far as a model of these trials can explain them."""
        return positives

    def slope(self, rate: Any) -> Any:
        """Give how fast the rate changes along the link scale. For these canonical links that is V(rate)."""
        return self.variance(rate) / self.dispersion

    def information(self, rate: Any) -> Any:
        """Give Fisher's information that one trial holds about its value on the link scale: V(rate) / φ."""
        return self.slope(rate) / self.dispersion

    def deviance(self, trials: Any, positives: Any, rate: Any) -> Any:
        """Give twice the log likelihood ratio of the trials' own rate against this one."""
        own_rate = positives / np.maximum(trials, np.finfo(float).tiny)
        gain = self.log_likelihood(trials, positives, own_rate) - self.log_likelihood(trials, positives, rate)
        return 2 * np.maximum(gain, 0)

    def own_variance(self, sums: Floats) -> Any:
        """Give the variance of one trial within each group, from its row of (trials, positives, squares)."""
        return self.variance(sums.T[1] / sums.T[0])


@dataclass(frozen=True)
class Target(ABC):
    """A target is the outcome that rules are about. Each kind is a subclass."""

    name: str
    """Empty if the counts have no outcome."""
    positive: str | None = None
    """The value that counts as a positive, if one was picked from the target's values."""
    values: tuple[str, ...] = ()
    """The values that each get rules of their own. Only a nominal target has any."""
    nouns: Nouns = field(default=Nouns(), compare=False, repr=False)
    """The data's own words for it. Counts and models fill these in, by `named`."""

    kind: ClassVar[str]
    """The kind's name in options and rule files."""
    noun: ClassVar[str]
    """What positives per trial are called: `rate` or `mean`."""
    sum_noun: ClassVar[str]
    """What the positives are called together."""
    is_share: ClassVar[bool]
    """Whether its rates lie between 0 and 1, and are shown in per cent."""
    effect_noun: ClassVar[str]
    """What a rule's term in a joint model is called: a `factor` multiplies, and an `effect` adds."""
    effect_verb: ClassVar[str]
    """What a rule does with its `shown_effect`, as in "it multiplies the odds by 1.8"."""

    has_own_scale: ClassVar[bool] = True
    """Whether a trial is one observation. If not, only the spread between rows tells how much is known."""

    @classmethod
    def settle(cls, roles: Roles, columns: Collection[str]) -> dict[str, Any]:
        """Give the roles that follow from this kind's own options, in a table with these columns."""
        return {}

    def named(self, preparation: Mapping[str, Any]) -> Self:
        """Give the target the nouns that follow from how its data were prepared."""
        if not preparation and self.nouns != Nouns():
            return self
        nouns = self.find_nouns(preparation)
        return self if nouns == self.nouns else replace(self, nouns=nouns)

    def find_nouns(self, preparation: Mapping[str, Any]) -> Nouns:
        """Work out the words for this kind of target."""
        return rate_nouns(self.name, self.positive, preparation)

    def record(self) -> dict[str, Any]:
        """Give what a file stores of the target."""
        return {"kind": self.kind, "name": self.name, "positive": self.positive, "values": self.values}

    def tested_as(self, trials: Floats, positives: Floats, overall: float) -> tuple["Target", Floats, Floats]:
        """Give the target, trials and positives on which subgroups are searched and tested: usually the same."""
        return self, trials, positives

    @classmethod
    @abstractmethod
    def suits(cls, roles: Roles, column: ColumnProfile | None) -> bool:
        """Tell whether the roles, and the profile of the target column if there is one, call for this kind."""

    @classmethod
    @abstractmethod
    def of(cls, roles: Roles, column: ColumnProfile | None) -> tuple[Self, list[str]]:
        """Describe the target, and give any notes for the user."""

    @abstractmethod
    def read(self, columns: Columns, roles: Roles, column: ColumnProfile | None, trials: Floats) -> Outcome:
        """Read each row's outcome."""

    @abstractmethod
    def figures(self, trials: Floats, outcome: Outcome) -> Mapping[str, Any]:
        """Name the columns that follow the attributes in a table of counts."""

    @abstractmethod
    def family(self, trials: float, positives: float, squares: float) -> Family:
        """Give the statistics of this target, in data with these totals."""

    @abstractmethod
    def why_constant(self, rate: float) -> str:
        """Say, in a clause, why no subgroup can differ in data with this overall rate."""

    @abstractmethod
    def format(self, rate: float, digits: int = 3) -> str:
        """Write a rate for people."""

    @abstractmethod
    def shown_effect(self, effect: Any) -> Any:
        """Turn a term on the link scale into the factor or effect that people are shown."""

    @abstractmethod
    def format_effect(self, effect: float) -> str:
        """Write a term on the link scale for people: `×1.80`, or `+2.40`."""
