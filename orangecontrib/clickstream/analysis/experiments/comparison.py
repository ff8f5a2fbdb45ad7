"""The plain answer: each arm against the control."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ...counts import Counts, Floats
from ...discovery.stats.evidence import Cells, Evidence
from .arms import Arms
from .estimates import Estimate, across_units, observed_rows, own_variance

POWER = 0.8
"""The customary chance that a test shows a difference that is real."""
FEWEST_FOR_OWN_VARIANCE = 30
"""An arm with fewer amounts that are not zero may just have missed the large ones, and seem to vary too little."""


class Comparison(NamedTuple):
    """A comparison sets an arm's rate against the control's, in all cells or in some."""

    rate: float
    control_rate: float
    difference: Estimate
    """For a rate, its value is drawn a little towards no difference, as its interval and test need."""
    log_ratio: Estimate

    @property
    def ratio(self) -> float:
        if self.rate < 0 or self.control_rate < 0 or not (self.rate or self.control_rate):
            return math.nan
        return self.rate / self.control_rate if self.control_rate else math.inf

    def ratio_interval(self, alpha: float = 0.05) -> tuple[float, float]:
        if math.isnan(self.ratio):
            return math.nan, math.nan
        with np.errstate(over="ignore"):
            low, high = np.exp(self.log_ratio.interval(alpha)).tolist()
        return min(low, self.ratio), max(high, self.ratio)


def compare_arm(arms: Arms, evidence: Evidence, arm: int, within: Cells | None = None) -> Comparison:
    """Compare an arm with the control.

    The difference has the sum of the two variances, with Welch's (1947) degrees of freedom. The log of the ratio has
    Σ variance / rate², by the delta method. Both are multiplied by the design effect of the difference.
    """
    counts = arms.counts
    weights = arms.weights if within is None else arms.weights * within
    own, control = (np.where(arms.codes == each, weights, 0.0) for each in (arm, arms.control))
    if not (own @ counts.trials and control @ counts.trials):
        unknown = Estimate(math.nan, math.nan, 0)
        return Comparison(math.nan, math.nan, unknown, unknown)
    own, control = own / (own @ counts.trials), control / (control @ counts.trials)
    rate, control_rate = float(own @ counts.positives), float(control @ counts.positives)
    rates = np.select([own > 0, control > 0], [rate, control_rate], arms.rates[arms.codes])
    spread = across_units(evidence, rates, own - control)
    first, second = (_mean_of(counts, side, spread.effect) for side in (own, control))
    variance = first.variance + second.variance
    dof = min(_welch_dof(first, second), spread.dof)
    log_ratio = Estimate(math.nan, math.nan, 0)
    if first.value > 0 and second.value > 0:
        relative = first.variance / first.value**2 + second.variance / second.value**2
        log_ratio = Estimate(math.log(first.value / second.value), relative, dof)
    return Comparison(rate, control_rate, Estimate(first.value - second.value, variance, dof), log_ratio)


def arm_table(arms: Arms, evidence: Evidence, alpha: float, lift: float) -> pd.DataFrame:
    """Give a row for each arm, the control first. Intervals and `p` share alpha among the others (Bonferroni)."""
    comparisons = len(arms.challengers)
    rows = {arms.control: {"verdict": "control"}}
    rows |= {arm: _figures(compare_arm(arms, evidence, arm), alpha, comparisons, lift) for arm in arms.challengers}
    order = list(rows)
    own = {"trials": arms.trials, "positives": arms.sums(arms.counts.positives), "rate": arms.rates}
    frame = pd.DataFrame({name: figures[order] for name, figures in own.items()}).join(pd.DataFrame(rows.values()))
    frame["verdict"] = frame.pop("verdict")
    return frame.set_axis(pd.Index([arms.names[arm] for arm in order], name="arm"))


class Lead(NamedTuple):
    """A lead sets the arm with the best rate against the one that is hardest to tell from it."""

    best: str
    runner_up: str
    ratio: float
    p: float
    """Corrected for every pair of arms (Bonferroni), since the data chose this pair."""
    is_clear: bool
    """Whether the best arm beats the runner-up, and so every other arm, by more than chance."""


def lead_of_best(arms: Arms, evidence: Evidence, alpha: float, is_higher_better: bool) -> Lead:
    """Compare the arm with the best rate with each of the others, and keep the least clear of those comparisons."""
    best, count = int(arms.rates.argmax() if is_higher_better else arms.rates.argmin()), len(arms.names)
    duels = {arm: compare_arm(replace(arms, control=arm), evidence, best) for arm in range(count) if arm != best}
    rival = max(duels, key=lambda arm: duels[arm].difference.p)
    p = min(duels[rival].difference.p * math.comb(count, 2), 1.0)
    return Lead(arms.names[best], arms.names[rival], duels[rival].ratio, p, p <= alpha)


def _figures(comparison: Comparison, alpha: float, comparisons: int, lift: float) -> dict:
    level = alpha / comparisons
    difference = comparison.rate - comparison.control_rate
    low, high = comparison.difference.interval(level)
    ratio_low, ratio_high = comparison.ratio_interval(level)
    least = lift * abs(comparison.control_rate)
    if low > 0 or high < 0:
        verdict = "higher" if low > 0 else "lower"
    else:
        verdict = "alike" if -least < low and high < least else "cannot tell"
    sought = max(abs(comparison.difference.value), least)
    return {
        "difference": difference,
        "difference_low": low,
        "difference_high": high,
        "ratio": comparison.ratio,
        "ratio_low": ratio_low,
        "ratio_high": ratio_high,
        "p": min(comparison.difference.p * comparisons, 1.0),
        "p_raw": comparison.difference.p,
        "more_data": _more_data(comparison.difference, sought, level) if verdict == "cannot tell" else math.nan,
        "verdict": verdict,
    }


def _more_data(difference: Estimate, sought: float, level: float) -> float:
    """Give how many times the data would show a difference of this size: ((t + z_power) × error / size)²."""
    if not (difference.is_known and difference.variance and sought):
        return math.nan
    critical = difference.interval(level)[1] - difference.value
    return float(((critical + ndtri(POWER) * math.sqrt(difference.variance)) / sought) ** 2)


def _mean_of(counts: Counts, contrast: Floats, design_effect: float) -> Estimate:
    """Estimate the rate Σ contrast × positives of one arm, whose Σ contrast × trials is 1.

    A rate gets one more positive and one more negative among its effective trials (Agresti and Caffo 2000), so that an
    arm without a click is not certain of that. Kish's (1965) 1 / Σ c² counts the weighted observations.
    """
    rate = float(contrast @ counts.positives)
    variance = own_variance(counts, np.full(len(counts), rate), contrast)
    if rows := observed_rows(counts):
        size = 1 / float(np.sum((contrast[rows.cell] * rows.trials) ** 2))
        amounts = float(np.count_nonzero(contrast[rows.cell] * rows.positives))
    else:
        size = 1 / float(contrast**2 @ counts.trials)
        amounts = float(counts.trials @ (contrast * counts.positives != 0))
    if counts.family.is_binomial:
        trials = rate * (1 - rate) / variance if 0 < rate < 1 and variance else size
        trials = (min(trials, size) if amounts < FEWEST_FOR_OWN_VARIANCE else trials) / design_effect
        drawn = (rate * trials + 1) / (trials + 2)
        return Estimate(drawn, drawn * (1 - drawn) / (trials + 2))
    if size <= 1 + 1e-9:
        return Estimate(rate, math.inf, 0)
    variance *= size / (size - 1)
    if amounts < FEWEST_FOR_OWN_VARIANCE:
        variance = max(variance, float(counts.family.variance(counts.rate) * (contrast**2 @ counts.trials)))
    return Estimate(rate, variance * design_effect, size - 1)


def _welch_dof(first: Estimate, second: Estimate) -> float:
    """Give (v₁ + v₂)² / (v₁² / dof₁ + v₂² / dof₂)."""
    if not (first.dof and second.dof):
        return 0.0
    doubt = first.variance**2 / first.dof + second.variance**2 / second.dof
    return (first.variance + second.variance) ** 2 / doubt if doubt else math.inf
