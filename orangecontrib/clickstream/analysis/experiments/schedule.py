"""Whether the arms ran on the same days, and in the same shares on each."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from ...base.errors import ClickstreamError, listing
from ...base.text import plural
from ...counts import Floats, sums_by
from .arms import Arms
from .weighting import LEAST_KEPT

FEWEST_EXPECTED = 10
"""An arm that was due so many trials on a day, and has none, did not run: chance does that once in 20,000 times."""
LEVEL = 0.001
LEAST_CHANGE = 0.1
"""Daily shares that stray from their arm's usual one by less than this part of it hardly favour any arm."""


class Schedule(NamedTuple):
    """A schedule has each arm's trials on each day."""

    days: NDArray[np.datetime64]
    arms: list[str]
    trials: Floats
    """Shaped (days, arms)."""

    @classmethod
    def of(cls, arms: Arms) -> "Schedule":
        side, width = arms.counts.days, len(arms.names)
        if side is None:
            return cls(np.empty(0, "datetime64[D]"), arms.names, np.empty((0, width)))
        trials = sums_by(side.group * width + arms.codes[side.cell], side.trials, len(side.labels) * width)
        return cls(side.labels, arms.names, trials.reshape(-1, width))

    @property
    def absent(self) -> NDArray[np.bool_]:
        """Mark the days on which each arm did not run. Its due is its share on the days when it did."""
        by_day, ran = self.trials.sum(axis=1), self.trials > 0
        shares = self.trials.sum(axis=0) / np.maximum(by_day @ ran, 1e-300)
        return np.asarray(~ran & (np.outer(by_day, shares) >= FEWEST_EXPECTED))

    @property
    def common(self) -> NDArray[np.bool_]:
        """Mark the days on which every arm ran."""
        return np.asarray(~self.absent.any(axis=1))

    @property
    def split_changes(self) -> bool:
        """Tell whether the arms' shares differ among the common days, by Pearson's χ² and by enough to matter."""
        trials = self.trials[self.common & self.trials.any(axis=1)]
        if len(trials) < 2 or not trials.any(axis=0).all():
            return False
        expected = np.outer(trials.sum(axis=1), trials.sum(axis=0)) / trials.sum()
        chi2, dof = np.sum((trials - expected) ** 2 / expected), (len(trials) - 1) * (len(self.arms) - 1)
        return bool(chdtrc(dof, chi2) < LEVEL and chi2 - dof > LEAST_CHANGE**2 * trials.sum())

    def require_common_days(self) -> None:
        """Refuse arms that did not run side by side: a difference between them may be one between their days."""
        if not len(self.days) or self.trials[self.common].sum() >= LEAST_KEPT * self.trials.sum():
            return
        odd = int((self.trials.sum(axis=1) @ self.absent).argmax())
        days = self.days[self.trials[:, odd] > 0]
        when = f"on {days[0]}" if len(days) == 1 else f"on {len(days)} days from {days[0]} to {days[-1]}"
        raise ClickstreamError(
            f"Variant {self.arms[odd]!r} ran {when}, and the variants share {'few' if self.common.any() else 'no'} "
            "days, so a difference between them may be one between their days. "
            "Leave that variant out, or keep only shared days."
        )

    def describe_gaps(self) -> list[str]:
        """Say which days are left out, and why."""
        if self.common.all():
            return []
        lacking = [arm for arm, gaps in zip(self.arms, self.absent.T, strict=True) if gaps.any()]
        gaps = self.days[~self.common]
        return [
            f"Left out {plural(len(gaps), 'day')} on which {'variant' if len(lacking) == 1 else 'the variants'} "
            f"{listing(lacking, 4)} did not run ({listing(gaps, 3)}): variants are compared on the same days only."
        ]
