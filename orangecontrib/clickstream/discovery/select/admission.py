"""The tests that a rule must pass to join a joint model. Each gives its reason when the rule fails it."""

import math
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from ...base.text import amount, p_clause
from ...counts import Floats
from ...rules import Conjunction, wording
from ...rules.cell_sets import cell_weights
from ..stats.correction import Correction
from ..stats.evidence import UnitTest
from ..stats.regression import JointFit
from ..stats.significance import LOG_10, log_p_of_gain, log_p_values, z_of_log_p
from ..stats.units import Spread
from ..task import Task


class Fault(Enum):
    """These are the ways in which a rule can fall short."""

    SMALL = auto()
    CHANCE = auto()
    DIRECTION = auto()
    UNITS = auto()
    PARENT = auto()
    WEAK = auto()
    REVERSED = auto()


class Refusal(NamedTuple):
    """A refusal says why a rule is not admitted."""

    fault: Fault
    reason: str
    """A clause, such as "it could be chance"."""
    related: Conjunction = ()
    """The parent that the reason names."""
    more_data: float | None = None
    """With about so many times the data, a difference of this size would pass."""


class Assessment(NamedTuple):
    """An assessment says how much a rule adds to a model."""

    conditions: Conjunction
    fit: JointFit
    """The model with the rule."""
    gain: float
    """In log likelihood."""
    log_p_alone: float
    """If the trials were independent."""
    across: UnitTest | None
    """None if the rule was too weak to be worth testing across units."""

    @property
    def log_p(self) -> float:
        return self.log_p_alone if self.across is None else self.across.log_p

    @property
    def effect(self) -> float:
        return self.fit.effect(self.conditions)


class Admission:
    """Admission tests rules against a joint fit, on the task's evidence."""

    def __init__(self, task: Task, correction: Correction) -> None:
        self.task = task
        self.correction = correction
        self.covers = task.space.covers
        self.real_covers = task.real_covers

    def cost(self, conditions: Conjunction) -> float:
        """Give what the correction for the search adds to a rule's log p-value."""
        return float(self.costs([conditions])[0])

    def costs(self, rules: list[Conjunction]) -> Floats:
        lengths = np.array([len(rule) for rule in rules], np.uint8)
        return self.correction.costs(lengths, np.array([sum(each.cost for each in rule) for rule in rules], float))

    def critical(self, conditions: Conjunction) -> float:
        """Give the log p-value that a rule must reach."""
        return self.correction.critical - self.cost(conditions)

    def assess(
        self, without: JointFit, conditions: Conjunction, critical: float = 0.0, fit: JointFit | None = None
    ) -> Assessment:
        """Test what a rule adds to the fit `without` it. `fit` is the fit with the rule, if there is one already.

        The likelihood ratio test, which takes the trials as independent, comes first. Only if its log p-value is at
        most `critical`, as by default any is, does the slower test across units follow.
        """
        fit = fit or without.with_term(conditions, self.covers.cells(conditions))
        gain = fit.log_likelihood - without.log_likelihood
        log_p = float(log_p_of_gain(gain))
        if not fit.counts.family.is_binomial:
            log_p = max(log_p, self._log_p_despite_outliers(without, conditions))
        if log_p > critical:
            return Assessment(conditions, fit, gain, log_p, None)
        evidence, across = self.task.evidence, UnitTest(log_p, Spread(), None)
        if evidence.units:
            z, effect = float(z_of_log_p(log_p)), fit.effect(conditions)
            across = evidence.test(z, effect, fit.contrast(conditions), self.own_units(conditions))
        return Assessment(conditions, fit, gain, log_p, across)

    def own_units(self, conditions: Conjunction) -> list[str]:
        """List the attributes whose single values a rule names. It cannot be tested across those."""
        return [condition.attribute for condition in conditions if condition.kind != "word"]

    def refusal(self, without: JointFit, assessment: Assessment) -> Refusal | None:
        """Give the first reason not to admit an assessed rule, if there is one."""
        return (
            self._too_small(assessment.conditions)
            or self._by_chance(assessment)
            or self._unwanted(assessment)
            or self._not_across_units(assessment)
            or self._like_parent(without, assessment.conditions)
        )

    def too_weak(self, fit: JointFit, conditions: Conjunction) -> Refusal | None:
        """Refuse a term of a fit to the real counts that is too near what the other terms expect."""
        settings, show = self.task.settings, fit.counts.target.format
        rate, expected = fit.rates_with_and_without(conditions)
        size = min(fit.counts.family.typical_size(rate), fit.counts.family.typical_size(expected))
        least = max((settings.min_effect or 0) * size, settings.min_bias or 0)
        if abs(rate - expected) >= least:
            return None
        figures = "{} where {} is expected".format(*self._shown_rates(fit, conditions))
        return Refusal(Fault.WEAK, f"it is too weak: {figures}, and a rule needs a gap of {show(least, 2)}")

    def _shown_rates(self, real: JointFit, conditions: Conjunction) -> tuple[str, str]:
        """Write a rule's own rate, and that which the other terms of a fit to the real counts expect of it."""
        trials, positives, _ = self.real_covers.sums_of(conditions)
        show = real.counts.target.format
        return show(positives / trials if trials else math.inf), show(real.rates_with_and_without(conditions)[1])

    def _too_small(self, conditions: Conjunction) -> Refusal | None:
        least = self.task.least_real_trials
        trials = self.real_covers.sums_of(conditions)[0]
        if trials >= least * (1 - 1e-9):
            return None
        size = self.task.evidence.real.target.nouns.of_trials(trials)
        return Refusal(
            Fault.SMALL,
            f"it is too small: it has {size}, and a rule needs {amount(least)}",
        )

    def _by_chance(self, assessment: Assessment) -> Refusal | None:
        critical, log_p = self.critical(assessment.conditions), assessment.log_p_alone
        if log_p <= critical:
            return None
        corrected = float(self.correction.corrected(np.array(log_p + self.cost(assessment.conditions))))
        tried = amount(round(self.correction.candidates.sum()))
        reason = f"it could be chance, since {tried} subgroups were tried (corrected {p_clause(corrected / LOG_10)})"
        return Refusal(Fault.CHANCE, reason, more_data=_more_data(assessment.log_p, critical))

    def _unwanted(self, assessment: Assessment) -> Refusal | None:
        direction, wanted = "high" if assessment.effect > 0 else "low", self.task.settings.direction
        if wanted in ("both", direction):
            return None
        return Refusal(Fault.DIRECTION, f"it is a {direction} rule, and only {wanted} rules were asked for")

    def _not_across_units(self, assessment: Assessment) -> Refusal | None:
        critical, across = self.critical(assessment.conditions), assessment.across
        if across is None or across.unit is None or across.log_p <= critical:
            return None
        if across.unit.is_time:
            reason = "it is no larger than the usual ups and downs between days"
        else:
            reason = f"it may come from just a few {across.unit.name}"
        z = float(z_of_log_p(assessment.log_p_alone))
        return Refusal(Fault.UNITS, reason, more_data=_more_units(across.spread, z, critical))

    def _like_parent(self, without: JointFit, conditions: Conjunction) -> Refusal | None:
        """Refuse a rule unless each condition matters: the rule must still tell with that parent in the model.

        The condition could have been on any attribute, so alpha is shared among those.
        """
        critical = math.log(self.task.settings.alpha / max(len(self.task.space.dimensions), 1))
        for parent in parents(conditions, self.task.settings.require):
            if parent not in without.terms:
                with_parent = without.with_term(parent, self.covers.cells(parent))
                if self.assess(with_parent, conditions, critical).log_p > critical:
                    return Refusal(Fault.PARENT, f"it stands out no more than its parent {wording(parent)}", parent)
        return None

    def _log_p_despite_outliers(self, without: JointFit, conditions: Conjunction) -> float:
        """Do Welch's test on a mean's residuals. Least squares trusts one variance for all, which outliers break."""
        counts, rates = without.counts, without.rates
        squares = self.covers.weights[:, 2] - 2 * rates * counts.positives + counts.trials * rates**2
        residuals = cell_weights(counts, squares)
        residuals[:, 1] -= counts.trials * rates
        sums = self.covers.tally(self.covers.rows([conditions, ()]), weights=residuals)
        return float(log_p_values(sums[:1], sums[1:], counts.family)[0])


def parents(conditions: Conjunction, required: tuple[str, ...]) -> list[Conjunction]:
    """List the rules that have one condition less, and still use every required attribute. Earlier columns first."""
    optional = [condition for condition in reversed(conditions) if condition.attribute not in required]
    return [tuple(other for other in conditions if other != dropped) for dropped in optional if len(conditions) > 1]


def _more_data(log_p: float, critical: float) -> float | None:
    """Estimate by how much the data must grow for a difference to pass: z grows with their root."""
    z = float(z_of_log_p(log_p))
    return float(z_of_log_p(critical) / z) ** 2 if z > 1 else None


def _more_units(spread: Spread, z: float, critical: float) -> float | None:
    """Estimate by how much the number of units must grow. Their degrees of freedom grow too."""
    for times in np.geomspace(1.1, 100, 48):
        if Spread(spread.effect, (spread.dof + 1) * times - 1).log_p(z * math.sqrt(times)) <= critical:
            return float(times) if spread.dof else None
    return None
