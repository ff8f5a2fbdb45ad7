"""Whether a difference holds across days and across visitors, whose trials are not independent.

The evidence of the ordinary test is divided by a design effect: how much more the difference varies from group to
group than independent trials would make it.
"""

import math
from typing import Any

import numpy as np
from scipy.special import log_ndtr, ndtri_exp, stdtr, xlogy

from ..counts import Floats, Strata
from .covers import Bits, Covers

DAYS, VISITORS = "days", "visitors"
REASONS = {
    DAYS: "it cannot be told apart from the swings between days",
    VISITORS: "it rests on too few visitors",
}


def skewed_z(seen: Any, due: Any, variance: Any) -> Any:
    """A count's z by Poisson's deviance, which holds where few are expected, rescaled to the count's own variance."""
    deviance = 2 * np.maximum(xlogy(seen, seen / due) - seen + due, 0)
    return np.sign(seen - due) * np.sqrt(deviance * due / variance)


class ClusterTest:
    def __init__(self, covers: Covers, variance: float) -> None:
        """`variance` is a numeric target's, and zero for a binary one."""
        self.covers = covers
        self.variance = variance
        counts = covers.counts
        self.signed = bool((counts.positives < 0).any())
        sides = {DAYS: counts.days, VISITORS: counts.visitors}
        self.totals = {name: covers.by_group(covers.everything, side) for name, side in sides.items() if side}
        # One day, or one visitor, offers nothing to compare across.
        self.sides: dict[str, Strata] = {
            name: side for name, side in sides.items() if side and np.count_nonzero(self.totals[name][:, 0]) > 1
        }

    def failure(
        self, cover: Bits, log_p: float, critical: float, parent: Bits | None = None, rates: Floats | None = None
    ) -> str | None:
        """Across what the covered cells fail to differ from the rest of the parent, given the ordinary test's result.

        With each cell's expected `rates`, it is their departure from those that must differ.
        """
        for name, side in self.sides.items():
            inside = self.covers.by_group(cover, side)
            whole = self.totals[name] if parent is None else self.covers.by_group(parent, side)
            if rates is not None:
                expected = side.trials * rates[side.cell]
                due = [self.covers.by_group(cells, side, expected)[:, 1] for cells in (cover, self.covers.everything)]
                typical = due[0].sum() / max(inside[:, 0].sum(), 1e-300)
                inside, whole = (self._standardised(*pair, typical) for pair in zip((inside, whole), due, strict=True))
            if self.log_p(name, inside, whole - inside, log_p) > critical:
                return name
        return None

    def _standardised(self, groups: Floats, expected: Floats, typical: float) -> Floats:
        """The groups as they would be if every cell's expected rate were the typical one."""
        trials, positives = groups.T
        if self.variance:
            return np.column_stack([trials, positives - expected + typical * trials])
        return np.column_stack([expected / max(typical, 1e-300), positives])

    def log_p(self, name: str, inside: Floats, outside: Floats, log_p: float) -> float:
        """From each group's (trials, positives) inside and outside of a subgroup."""
        outside = np.where(outside[:, :1] > 1e-9 * inside[:, :1], outside, 0)
        if not inside[:, 0].any() or not outside[:, 0].any():
            return log_p  # Only trials with no known day or visitor are left to compare.
        across = self.across(inside, outside, log_p)
        # A few days leave no degrees of freedom, but a subgroup that shares its days with the rest is immune to them.
        return min(across, self._within(inside, outside)) if name == DAYS else across

    def _spread(self, rate: Floats | float) -> Floats | float:
        """The variance of one trial."""
        return self.variance or np.maximum(rate * (1 - rate), 1e-300)

    def across(self, inside: Floats, outside: Floats, log_p: float) -> float:
        """A t-test with a cluster-robust variance, and degrees of freedom from the groups that each side touches."""
        influence, independent, groups = np.zeros(len(inside)), 0.0, math.inf
        for sign, (trials, positives) in ((1, inside.T), (-1, outside.T)):
            total, share = trials.sum(), trials / trials.sum()
            groups = min(groups, 1 / np.sum(share**2))
            rate = positives.sum() / total
            smoothed = rate if self.variance else (positives.sum() + 0.5) / (total + 1)
            # On the log scale, a swing that multiplies both sides' rates cancels.
            scale = 1.0 if self.signed or smoothed <= 0 else smoothed if self.variance else self._spread(smoothed)
            influence += sign * (positives - trials * rate) / (total * scale * np.sqrt(np.maximum(1 - share, 1e-9)))
            independent += self._spread(smoothed) / (total * scale**2)
        if groups < 1.5:
            return 0.0
        z = -ndtri_exp(log_p - math.log(2))
        t = z / math.sqrt(max(1.0, np.sum(influence**2) / independent))
        return math.log(max(2 * stdtr(groups - 1, -t), 1e-300))

    def _within(self, inside: Floats, outside: Floats) -> float:
        """Mantel and Haenszel's comparison inside each day, discounted by how much the days disagree."""
        shift = inside[:, 1].sum() / inside[:, 0].sum() - outside[:, 1].sum() / outside[:, 0].sum()
        shared = (inside[:, 0] > 0) & (outside[:, 0] > 0)
        (trials, observed), (all_trials, all_positives) = inside[shared].T, (inside + outside)[shared].T
        expected = trials * all_positives / all_trials
        variances = trials * (1 - trials / all_trials) * self._spread(all_positives / all_trials)
        excess, variance = float(np.sum(observed - expected)), float(variances.sum())
        if variance <= 0 or excess * shift <= 0 or variances.max() > 0.99 * variance:
            return 0.0
        share = variances / variance
        disagreement = np.sum((observed - expected - share * excess) ** 2 / (1 - share)) / variance
        z2 = excess**2 / variance
        if not self.variance:
            rare = (observed, expected) if expected.sum() < trials.sum() / 2 else (trials - observed, trials - expected)
            seen, due = (max(float(side.sum()), 1e-300) for side in rare)
            z2 = skewed_z(seen, due, variance) ** 2
            disagreement /= max(seen, 1) / due  # The days vary about the observed rate, not the expected one.
        return float(math.log(2) + log_ndtr(-math.sqrt(max(z2, 0) / max(1.0, disagreement))))
