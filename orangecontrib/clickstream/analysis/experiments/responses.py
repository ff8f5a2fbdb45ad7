"""For whom an arm works: the subgroups in which its ratio to the control differs, and the rates that follow."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from ...base.progress import SILENT, Progress
from ...counts import Counts, Floats, merged
from ...counts.merging import summed_strata
from ...discovery import find_rules
from ...discovery.stats.evidence import Cells, Evidence
from ...options import Settings
from ...rules import Conjunction, Covers, Rule, RuleModel
from .arms import Arms
from .comparison import compare_arm
from .duels import duel

LEAST_EFFECT = 0.04
"""Between two arms of like size, a share of the positives that is 4 % off is a ratio that is 8 % off."""
MOST_SUBGROUPS = 10
"""For each arm."""
COLUMNS = (
    *("rule", "arm", "direction", "trials", "rate", "control_rate", "difference", "difference_low", "difference_high"),
    *("ratio", "ratio_low", "ratio_high", "ratio_elsewhere", "ratio_elsewhere_low", "ratio_elsewhere_high"),
    *("factor", "p"),
)


@dataclass(frozen=True, eq=False)
class Responses:
    """Responses give every arm a rate in any circumstances, from the data that they were learned on."""

    arms: Arms
    duels: dict[int, RuleModel]
    """For each arm that could be searched, the rules on its ratio to the control."""
    baseline: RuleModel | None = None
    """Rules on the rate of all arms together. They cannot change which arm has the highest rate."""

    @classmethod
    def learn(cls, arms: Arms, evidence: Evidence, settings: Settings, progress: Progress = SILENT) -> Self:
        """Search each arm's duel with the control. The arms share alpha."""
        challengers, duels = arms.challengers, {}
        shared = replace(settings, alpha=settings.alpha / len(challengers), min_effect=LEAST_EFFECT, top=MOST_SUBGROUPS)
        for done, arm in enumerate(challengers if arms.circumstances and arms.rates[arms.control] > 0 else ()):
            part = progress.part(done / len(challengers), (done + 1) / len(challengers))
            if (counts := duel(arms, evidence, arm)) is not None:
                duels[arm] = find_rules(counts, shared, part)
        return cls(arms, duels)

    def with_baseline(self, settings: Settings, progress: Progress = SILENT) -> Self:
        """Learn also where people respond more whatever the arm, which decides where a costly arm pays."""
        counts = merged(self.arms.counts.select(self.arms.circumstances))
        if not (counts.attributes and counts.family.can_vary(counts.rate) and (self.arms.rates > 0).all()):
            return self
        if counts.input_rows is not None:  # Rows that were paired across the arms are now in one cell.
            counts = replace(counts, input_rows=summed_strata(counts.input_rows))
        return replace(self, baseline=find_rules(counts, replace(settings, top=2 * MOST_SUBGROUPS), progress))

    @property
    def findings(self) -> list[tuple[int, Rule]]:
        """List each subgroup with its arm."""
        return [(arm, rule) for arm, model in self.duels.items() for rule in model.rules]

    @property
    def terms(self) -> list[Conjunction]:
        """List the subgroups on which the rates depend."""
        rules = [*(rule for _, rule in self.findings), *(self.baseline or ())]
        return list(dict.fromkeys(rule.conditions for rule in rules))

    def subgroups(self) -> list[Cells]:
        """Mark each finding's cells, and those of them that have its arm."""
        covers = Covers(self.arms.counts)
        cells = [(covers.cells(rule.conditions), self.arms.codes == arm) for arm, rule in self.findings]
        return [each for inside, is_own in cells for each in (inside, inside & is_own)]

    def rates(self, counts: Counts) -> Floats:
        """Give every arm's rate in each cell of any counts that have the attributes, shaped (cells, arms)."""
        arms, covers = self.arms, Covers(counts)
        rates = np.tile(arms.likely_rates, (len(counts), 1))
        for arm, model in self.duels.items():
            if model.rules:
                effects = sum((rule.effect or 0.0) * covers.cells(rule.conditions) for rule in model.rules)
                ratios = np.exp((model.baselines[0].intercept or 0.0) + effects)
                rates[:, arm] = arms.likely_rates[arms.control] * ratios
        if self.baseline is not None:
            together = np.maximum(self.baseline.predictions(counts)[0].rate, 0)
            rates *= (together / np.maximum(rates @ arms.trials / arms.trials.sum(), 1e-300))[:, None]
        return np.minimum(rates, 1) if counts.target.is_share else rates

    def table(self, evidence: Evidence) -> pd.DataFrame:
        """Give a row for each finding, with the arm's effect in the subgroup and elsewhere."""
        arms, covers, rows = self.arms, Covers(self.arms.counts), []
        for arm, rule in self.findings:
            cells = covers.cells(rule.conditions)
            inside, outside = (compare_arm(arms, evidence, arm, within) for within in (cells, ~cells))
            trials = arms.sums(arms.counts.trials * cells)[[arm, arms.control]].sum()
            rates = inside.rate, inside.control_rate
            difference = inside.rate - inside.control_rate, *inside.difference.interval()
            ratios = inside.ratio, *inside.ratio_interval(), outside.ratio, *outside.ratio_interval()
            factor, p = math.exp(rule.effect or 0.0), min(10**rule.log10_p * len(arms.challengers), 1.0)
            rows.append((rule.text, arms.names[arm], rule.direction, trials, *rates, *difference, *ratios, factor, p))
        return pd.DataFrame(rows, columns=COLUMNS).astype(dict.fromkeys(COLUMNS[3:], float))
