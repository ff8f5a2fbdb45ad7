"""One attribute against the target: the contingency table, and its χ² test."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import chdtrc, gammaln

from ..counts import Codes, Family, Floats, Target
from ..discovery.stats.evidence import Evidence
from ..discovery.stats.significance import LOG_10, log_p_of_z, log_p_values, z_of_log_p
from ..rules import Condition
from ..rules.cell_sets import cell_weights

TINY = 1e-300
"""Stands in for zero in a divisor or a logarithm."""
SMALL_EXPECTED = 5
"""Cochran's (1954) rule: χ² is not trusted where fewer than this are expected in a cell."""
CONTINUITY = 0.5
"""Yates's (1934) correction: a whole count stands for all numbers within a half of it."""
_UNDERFLOW = 1e-290


def chi2_log_p(statistic: Floats, dof: NDArray[np.integer]) -> Floats:
    """Give the natural log of χ²'s upper tail.

    Where the tail would underflow, it is x^(k−1) e^(−x) / Γ(k) / (1 − (k − 1)/x), with x = χ²/2 and k = dof/2. That is
    the asymptotic series of Abramowitz and Stegun (1964, 6.5.32), summed as if it were geometric.
    """
    x, k = np.maximum(statistic, TINY) / 2, np.asarray(dof) / 2
    with np.errstate(divide="ignore", invalid="ignore"):
        tail = chdtrc(dof, statistic)
        far_tail = (k - 1) * np.log(x) - x - gammaln(k) - np.log1p(-(k - 1) / x)
        return np.where(tail > _UNDERFLOW, np.log(tail), far_tail)


def cautious_terms(parts: Floats, wholes: Floats, family: Family) -> Floats:
    """Give each value's term of a statistic that χ² bounds even where few positives are expected.

    Both arrays hold rows of (trials, positives, squares). For yes-or-no trials a term is that of the G-test,
    2 Σ O log(O / E), with O moved half a count towards E. Otherwise it is (O − E)² / (n s²), where s² is the greater
    of the value's own variance and the whole's.
    """
    trials, observed, _ = parts.T
    rates = wholes.T[1] / wholes.T[0]
    excess = observed - trials * rates
    if family.is_binomial:
        return family.deviance(trials, observed - np.clip(excess, -CONTINUITY, CONTINUITY), rates)
    variances = np.maximum(family.own_variance(parts), family.own_variance(wholes))
    return excess**2 / (trials * np.maximum(variances, TINY))


@dataclass(frozen=True, eq=False)
class Contingency:
    """A contingency table has a row for each value of an attribute that occurs. Missing values are left out."""

    attribute: str
    conditions: Sequence[Condition]
    """One for each row."""
    target: Target
    layers: Sequence[Evidence]
    """With a cell for each row. A nominal target has a layer for each of its values, and any other just one."""
    kept: Floats
    """The share of its term of χ² that each row keeps across the units, shaped (layers, rows)."""
    row_of_cell: Codes
    """For each cell of the counts, its row here, or −1."""
    tried: int = 1
    """From so many tables, one for each word, this one was chosen."""

    @cached_property
    def sums(self) -> Floats:
        """Give the effective trials, positives and squares, on which the tests run, shaped (layers, rows, 3)."""
        return np.array([cell_weights(layer.counts)[:, :3] for layer in self.layers])

    @property
    def trials(self) -> Floats:
        return self.sums[0, :, 0]

    @property
    def rate(self) -> float:
        return self.sums[0, :, 1].sum() / max(self.trials.sum(), TINY)

    @property
    def family(self) -> Family:
        return self.layers[0].counts.family

    @property
    def units(self) -> tuple[str, ...]:
        """Name what the test goes across."""
        return tuple(dict.fromkeys(name for layer in self.layers for name in layer.unit_names))

    @property
    def observed(self) -> Floats:
        """Give each row's count of each class: the values of a nominal target, or else positives and negatives."""
        if self.target.values:
            return self.sums[:, :, 1].T
        positives = self.sums[0, :, 1]
        return np.column_stack([positives, self.trials - positives])

    @property
    def expected(self) -> Floats:
        """Give what `observed` would be if the attribute made no difference."""
        trials = self.sums[:, :, 0].T
        return trials * self.observed.sum(axis=0) / np.maximum(trials.sum(axis=0), TINY)

    @property
    def dof(self) -> int:
        """Give the degrees of freedom, which are zero if the attribute or the target does not vary."""
        of_rows = max(len(self.conditions) - 1, 0)
        if not self.family.is_binomial:
            return of_rows if self.family.can_vary(self.rate) else 0
        classes = int(np.count_nonzero(self.observed.sum(axis=0) > 0))
        return of_rows * max(classes - 1, 0)

    @property
    def chi2(self) -> float:
        """Give Pearson's Σ (O − E)² / E, with Yates's correction on a 2 × 2 table, as R's `chisq.test` has it.

        Where trials are not yes or no, it is Σ (O − E)² / (n V), with V the variance of one trial. The counts are
        effective ones, and each row's term is multiplied by what it has `kept` across the units.
        """
        if not self.dof:
            return 0.0
        expected = self.expected
        gaps = np.abs(self.observed - expected)
        if not self.family.is_binomial:
            return float(np.sum(self.kept[0] * gaps[:, 0] ** 2 / self.trials) / self.family.variance(self.rate))
        if self.dof == 1:
            gaps = np.maximum(gaps - CONTINUITY, 0)
        return float(np.sum((self.kept.T * gaps**2)[expected > 0] / expected[expected > 0]))

    @property
    def log10_p(self) -> float:
        return float(chi2_log_p(np.array(self.chi2), np.array(self.dof))) / LOG_10 if self.dof else 0.0

    @property
    def effect_size(self) -> float:
        """Give Cramér's V = √(χ² / (n (min(rows, classes) − 1))). For a mean, that is the correlation ratio.

        It measures the difference and not the evidence, so nothing is taken off χ² for the units.
        """
        if not self.dof:
            return 0.0
        of_rows, whole = len(self.conditions) - 1, replace(self, kept=np.ones_like(self.kept))
        return math.sqrt(whole.chi2 / (self.trials.sum() * min(of_rows, self.dof // of_rows)))

    @property
    def sparse(self) -> bool:
        """Tell whether some expected counts are too small for χ² to be trusted."""
        expected = self.expected
        return bool(self.dof and self.family.is_binomial and (expected[expected > 0] < SMALL_EXPECTED).any())

    @property
    def safe_log10_p(self) -> float:
        """Give the p-value that decides: χ²'s where that can be trusted, and else that of `_cautious_log_p`.

        The values of a nominal target are then tested one by one, with Bonferroni's correction, and so are words.
        """
        if not self.dof or (self.family.is_binomial and not self.sparse):
            return min(self.log10_p + math.log10(self.tried), 0)
        least = min(_cautious_log_p(rows, kept, self.family) for rows, kept in zip(self.sums, self.kept, strict=True))
        return min(least + math.log(len(self.sums) * self.tried), 0) / LOG_10

    @cached_property
    def labels(self) -> list[str]:
        return [each.text.removeprefix(f"{each.attribute}=") for each in self.conditions]

    def layer_of(self, value: str | None) -> int:
        """Find the layer for a value of a nominal target. By default, and for any other target, it is the first."""
        return self.target.values.index(value) if value in self.target.values else 0

    def residuals(self, value: str | None = None) -> Floats:
        """Give Haberman's (1973) adjusted residuals, (O − E) / √(n (1 − n/N) V), which are about normal by chance.

        They are in effective counts, and times the root of what is `kept`.
        """
        trials, positives, _ = self.sums[self.layer_of(value)].T
        total = max(trials.sum(), TINY)
        rate = positives.sum() / total
        variance = trials * (1 - trials / total) * self.family.variance(rate)
        residuals = (positives - trials * rate) / np.sqrt(np.where(variance > 0, variance, np.inf))
        return residuals * np.sqrt(self.kept[self.layer_of(value)])

    def to_frame(self, value: str | None = None) -> pd.DataFrame:
        """Give the table's rows, in real counts. With a nominal target, they are of its `value`."""
        evidence = self.layers[self.layer_of(value)]
        real = evidence.real
        if evidence.units or real.sampled:
            low, high = np.reshape(
                [evidence.interval(np.arange(len(real)) == at) for at in range(len(real))], (-1, 2)
            ).T
        else:
            low, high = real.family.interval(real.trials, real.positives, real.squares)
        with np.errstate(divide="ignore"):
            rates = real.positives / real.trials
        return pd.DataFrame(
            {
                "value": self.labels,
                "trials": real.trials,
                "positives": real.positives,
                "rate": rates,
                "rate_low": low,
                "rate_high": high,
                "expected": real.trials * real.rate,
                "residual": self.residuals(value),
            }
        )


def _cautious_log_p(rows: Floats, kept: Floats, family: Family) -> float:
    """Test a table in two ways that hold for small counts, and take the better one at half the level.

    One tests each row against the rest, with Bonferroni's correction; two rows need only this, and only once. The other
    sums `cautious_terms`, after pooling the rows that expect less than one trial of the rarer class.
    """
    whole = rows.sum(axis=0)
    clearest_row = float(log_p_of_z(np.max(z_of_log_p(log_p_values(rows, whole, family)) * np.sqrt(kept))))
    if len(rows) == 2:
        return clearest_row
    clearest_row += math.log(len(rows))
    small = rows[:, 0] * family.typical_size(whole[1] / whole[0]) < 1
    if family.is_binomial and small.any():
        rows = np.vstack([rows[~small], rows[small].sum(axis=0)])
        kept = np.append(kept[~small], kept[small].min())
    statistic = np.sum(kept * cautious_terms(rows, whole, family))
    all_rows = float(chi2_log_p(np.array(statistic), np.array(len(rows) - 1))) if len(rows) > 1 else 0.0
    return min(clearest_row, all_rows) + math.log(2)
