"""Fitting a term for each rule at once, as a generalised linear model on the target's link scale."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...counts import Counts, Floats, sums_by
from ...rules import Conjunction
from ..kernels._fits import split_patterns
from .units import Contrast

PRIOR_VARIANCE = 4.0
"""Each effect has a normal prior, wide enough for a factor of 50, which keeps a rule with no positives finite."""
LONGEST_STEP = 3.0
"""Newton's method overshoots where a rate is near 0, so no step changes a factor more than e³-fold."""
SHORT_STEP = 0.4
"""After a shorter step the information, which costs most, has changed too little to be worked out again."""
SAFE_STEP = 0.1
"""So short a step does not overshoot, and the log likelihood need not be worked out to see."""
TRACE = 1e-3
MOST_STEPS = 50
CONVERGED = 1e-3
"""The fit stops when a step promises less gain in deviance than this."""


@dataclass(frozen=True, eq=False)
class JointFit:
    """A joint fit maximises the log likelihood of an intercept and its terms, less Σ effect² / (2 × prior variance).

    Cells that meet the same terms, and have the same offset if there are any, share a *pattern*. The fit
    runs on the patterns, which are far fewer.
    """

    counts: Counts
    terms: tuple[Conjunction, ...]
    pattern_of_cell: NDArray[np.int32]
    design: Floats
    """A row for the intercept and for each term, with a 1 for each pattern that it applies to."""
    effects: Floats
    """The intercept, and then the terms' effects."""
    priors: Floats
    trials: Floats
    """By pattern."""
    positives: Floats
    offsets: Floats

    @classmethod
    def of_intercept(cls, counts: Counts) -> Self:
        """Start with the intercept alone: the overall rate, unless the counts have offsets."""
        patterns, offsets = np.zeros(len(counts), np.int32), np.zeros(1)
        if counts.offsets is not None:
            numbers, offsets = pd.factorize(counts.offsets)
            patterns = numbers.astype(np.int32)
        size, priors = len(offsets), np.array([np.inf])
        trials, positives = sums_by(patterns, counts.trials, size), sums_by(patterns, counts.positives, size)
        start = np.array([_first_intercept(counts)])
        return cls(counts, (), patterns, np.ones((1, size)), start, priors, trials, positives, offsets)._fitted()

    def with_term(self, term: Conjunction, cells: NDArray[np.bool_], prior: float = PRIOR_VARIANCE) -> Self:
        """Add a term that applies to these cells, and refit."""
        counts, is_inside = self.counts, np.ascontiguousarray(cells).view(np.uint8)
        patterns, keys, trials, positives = split_patterns(
            self.pattern_of_cell, len(self.trials), is_inside, counts.trials, counts.positives
        )
        earlier, design = keys >> 1, np.empty((len(self.design) + 1, len(keys)))
        design[:-1], design[-1] = self.design.take(earlier, axis=1), keys & 1
        wider = replace(
            self,
            terms=(*self.terms, term),
            pattern_of_cell=patterns,
            design=design,
            effects=np.append(self.effects, 0),
            priors=np.append(self.priors, prior),
            trials=trials,
            positives=counts.family.possible(trials, positives),
            offsets=self.offsets.take(earlier),
        )
        # With no effect yet, the term changes no rate. So the information only gains its row and column.
        own = design[-1] * trials * counts.family.information(wider.pattern_rates)
        information = np.empty((len(design), len(design)))
        information[:-1, :-1], information[-1] = self.information, design @ own
        information[:, -1] = information[-1]
        information[-1, -1] += wider.precision[-1]
        return wider._fitted(information)

    def without(self, term: Conjunction) -> Self:
        """Drop a term, and refit."""
        at = self.terms.index(term)
        kept = np.arange(len(self.effects)) != at + 1
        # If the log likelihood were quadratic, the other effects would move by just this. It saves a step or two.
        moves = self.covariance[at + 1] * (self.effects[at + 1] / self.covariance[at + 1, at + 1])
        length = np.abs(moves).max()
        effects = (self.effects - moves if length < LONGEST_STEP else self.effects)[kept]
        terms = self.terms[:at] + self.terms[at + 1 :]
        fewer = replace(self, terms=terms, design=self.design[kept], effects=effects, priors=self.priors[kept])
        return fewer._fitted(self.information[kept][:, kept] if length < SHORT_STEP else None)

    def on(self, counts: Counts) -> Self:
        """Fit the same terms to counts that have the same cells."""
        if counts is self.counts:
            return self._fitted()
        patterns, size = self.pattern_of_cell, len(self.trials)
        effects = np.append(_first_intercept(counts), np.zeros(len(self.terms)))
        trials, positives = sums_by(patterns, counts.trials, size), sums_by(patterns, counts.positives, size)
        if not counts.target.has_own_scale:
            # A subgroup with a cost and no conversions has no finite factor, and would drag the others along. So
            # each pattern gets a trace of the denominator that this fit, whose odds are the ratio's lift, implies.
            implied = positives / (counts.rate * np.exp(self.effects @ self.design))
            trials = (1 - TRACE) * trials + TRACE * implied
        positives = counts.family.possible(trials, positives)
        return replace(self, counts=counts, effects=effects, trials=trials, positives=positives)._fitted()

    def effect(self, term: Conjunction) -> float:
        return float(self.effects[self.terms.index(term) + 1])

    @cached_property
    def rates(self) -> Floats:
        """Give each cell's rate."""
        return self.pattern_rates.take(self.pattern_of_cell)

    @cached_property
    def pattern_rates(self) -> Floats:
        return self._rates(self.effects)

    @cached_property
    def log_likelihood(self) -> float:
        fit = self.counts.family.log_likelihood(self.trials, self.positives, self.pattern_rates).sum()
        return float(fit - self.precision @ self.effects**2 / 2)

    @cached_property
    def information(self) -> Floats:
        scaled = self.design * np.sqrt(self.trials * self.counts.family.information(self.pattern_rates))
        return scaled @ scaled.T + np.diag(self.precision)

    @cached_property
    def covariance(self) -> Floats:
        """Give the covariance of the effects among independent trials."""
        return np.asarray(np.linalg.inv(self.information), float)

    def contrast(self, term: Conjunction) -> Contrast:
        """Give what a term's indicator leaves when it is regressed on the other terms.

        The term's estimate moves with a cell's positives in proportion to this (Frisch and Waugh 1933).
        """
        at = self.terms.index(term) + 1
        values = self.covariance[at] @ self.design / self.covariance[at, at]
        return Contrast(values, self.pattern_rates, self.pattern_of_cell, self.trials)

    def rates_with_and_without(self, term: Conjunction) -> tuple[float, float]:
        """Give the fitted rate of a term's trials, and what the other terms, as they stand, would make of them."""
        at = self.terms.index(term) + 1
        weights = self.trials * self.design[at]
        weights = weights if weights.any() else self.design[at]  # A ratio's subgroup may have no denominator.
        others = np.where(np.arange(len(self.effects)) == at, 0, self.effects)
        return float(weights @ self.pattern_rates / weights.sum()), float(weights @ self._rates(others) / weights.sum())

    @cached_property
    def precision(self) -> Floats:
        """Give the inverse of the priors' variances. Effects on a mean are measured in its standard deviations."""
        family = self.counts.family
        return 1 / (self.priors * (family.dispersion if family.link_name == "mean" else 1))

    def _rates(self, effects: Floats) -> Floats:
        return self.counts.family.inverse_link(self.offsets + effects @ self.design)

    def _fitted(self, information: Floats | None = None) -> Self:
        """Maximise by Newton's method, halving any step that overshoots. The first `information` may be known."""
        family, precision, fit, length = self.counts.family, self.precision, self, 0.0
        for _ in range(MOST_STEPS):
            if information is None or length > SHORT_STEP:
                information = fit.information
            residuals = self.positives - self.trials * fit.pattern_rates
            gradient = self.design @ residuals / family.dispersion - precision * fit.effects
            step = np.linalg.solve(information, gradient)
            promised, length = gradient @ step, np.abs(step).max()
            if family.link_name != "mean" and length > LONGEST_STEP:
                step, length = step * (LONGEST_STEP / length), LONGEST_STEP
            while True:
                moved = replace(self, effects=fit.effects + step)
                if not (length > SAFE_STEP and moved.log_likelihood < fit.log_likelihood - 1e-6):
                    break
                step, length = step / 2, length / 2
            fit = moved
            if promised < CONVERGED:
                break
        return fit


def _first_intercept(counts: Counts) -> float:
    """Give an intercept to start from, which is the best one if there are no offsets."""
    usual_offset = 0.0 if counts.offsets is None else np.average(counts.offsets, weights=counts.trials)
    return float(counts.family.link(counts.rate) - usual_offset)
