"""Placing banners by their own rates, which traffic tells if it says which banner was shown. A banner is an arm."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from ..base.errors import listing
from ..base.progress import Progress
from ..base.text import percent
from ..counts import Counts, Floats, merged
from ..counts.coding import distinct_values, label
from ..discovery.stats.evidence import Evidence
from ..options import Settings
from ..rules import RuleModel
from .allocation import Contracts
from .experiments.arms import Arms
from .experiments.balance import unlike_columns
from .experiments.estimates import Estimate
from .experiments.gains import Payoffs, held_out_gain
from .experiments.responses import Responses
from .experiments.weighting import adjusted
from .holdout import learned_again, learned_from, unseen_days
from .segments import Segments

TRUSTED_CLICKS = 20
"""The rules' rate for a segment weighs as much as this many of its clicks, so that a small one is not all noise."""
MOSTLY = 0.9
_NAMED_LIKE_BANNER = re.compile(r"(?i)(^|[^a-z])(banner|creative|ad|advert|variant|arm|shown)(id|name|$|[^a-z])")


def banner_column(rows: pd.DataFrame, banners: Collection[str]) -> str | None:
    """Find the column that says which banner was shown: named so and holding some of them, or holding little else.

    Banners that are called by numbers could be any column's values, so only its name can tell.
    """
    shares = {}
    for name, column in rows.items():
        codes, values = distinct_values(column)
        names = [label(value) for value in values]
        is_named = bool(_NAMED_LIKE_BANNER.search(str(name)))
        is_banner = np.array([each in banners and (is_named or not each.isdigit()) for each in names] + [False])
        if (share := is_banner[codes].sum() / max(len(codes), 1)) > (0 if is_named else MOSTLY):
            shares[str(name)] = is_named + share
    return max(shares, key=lambda name: shares[name], default=None)


def banner_arms(traffic: Counts, shown: str) -> tuple[Arms, list[str]]:
    """Take the banners for arms, with the most shown as the control. Adjust for where each was shown more."""
    arms = Arms.of(traffic, shown)
    arms, notes = replace(arms, control=int(arms.trials.argmax())), []
    if unlike := unlike_columns(arms):
        arms = adjusted(arms, unlike)
        notes.append(f"The banners were not shown alike in {listing(unlike)}, so their rates are adjusted for that.")
    if (lost := 1 - arms.counts.totals[0] / traffic.totals[0]) > 1e-9:
        notes.append(f"Left out {percent(lost, 2)} of the traffic, in which the banners cannot be compared.")
    return arms.with_rows_paired(), notes


@dataclass(frozen=True, eq=False)
class OwnRates:
    """These are each banner's rates in each segment. One that was never shown is taken to be like the average."""

    arms: Arms
    contracts: Contracts
    responses: Responses
    segments: Segments

    @classmethod
    def learn(cls, model: RuleModel, arms: Arms, evidence: Evidence, contracts: Contracts, progress: Progress) -> Self:
        """Divide the model's segments by the subgroups in which some banner does unusually well or badly."""
        responses = Responses.learn(arms, evidence, Settings(seed=model.settings.seed), progress)
        return cls(arms, contracts, responses, Segments.of(model, arms.counts).divided(responses.terms))

    @property
    def mix(self) -> Floats:
        """Say which arms each banner's rate is made of, shaped (banners, arms)."""
        arms = self.arms
        own = np.array([[name == arm for arm in arms.names] for name in self.contracts.names], float)
        return np.where(own.any(axis=1, keepdims=True), own, arms.trials / arms.trials.sum())

    @property
    def levels(self) -> Floats:
        """Give each segment's rate with the banners that it was shown, drawn towards what the rules expect."""
        segments, counts = self.segments, self.arms.counts
        expected = np.maximum(segments.rates, counts.rate / 100)  # A rule may expect no clicks at all.
        prior = expected * counts.rate / (expected @ segments.volumes)
        return (segments.sums(counts.positives) + TRUSTED_CLICKS) / (segments.trials + TRUSTED_CLICKS / prior)

    @property
    def rates(self) -> Floats:
        """Give each segment's own rate, times each banner's rate there relative to the banners that it was shown."""
        segments, counts = self.segments, self.arms.counts
        relative = self.responses.rates(counts)
        as_shown = segments.sums(relative[np.arange(len(counts)), self.arms.codes] * counts.trials) / segments.trials
        by_arm = np.column_stack([segments.sums(own * counts.trials) for own in relative.T]) / segments.trials[:, None]
        return np.minimum((self.levels / np.maximum(as_shown, counts.rate / 100))[:, None] * by_arm @ self.mix.T, 1)

    @property
    def shares(self) -> Floats:
        return self.contracts.best_shares(self.segments.volumes, self.rates)

    @property
    def overall_rates(self) -> Floats:
        return self.mix @ self.arms.likely_rates

    def gain(self, evidence: Evidence, traffic: Counts, progress: Progress) -> tuple[Estimate, str]:
        """Measure what a page view gains over the blind plan, by plans that are made so from part of the traffic.

        If the rules have seen the traffic, they too are learned again from that part.
        """
        contracts, blind = self.contracts, self.contracts.blind_shares(self.overall_rates)
        source = self.segments.model
        has_seen = learned_from(source, traffic) or unseen_days(source, traffic) is not traffic

        def learn(train: Arms, units: Evidence, part: Progress) -> Callable[[Counts], Payoffs]:
            model = source
            if has_seen and train.circumstances:
                model = learned_again(source, merged(train.counts.select(train.circumstances)), part.part(0, 0))
            own = OwnRates.learn(model, train, units, contracts, part)
            plan = own.segments.chooser(own.shares, contracts.names)

            def payoffs(test: Counts) -> Payoffs:
                change = plan.shares(test, contracts.names) - blind
                by_click = (change * contracts.per_click) @ self.mix
                return Payoffs(by_click, change @ contracts.per_view, own.expected(test))

            return payoffs

        return held_out_gain(self.arms, evidence, learn, source.settings.seed, progress)

    def expected(self, counts: Counts) -> Floats:
        """Give a rough rate of each arm in each cell of other counts."""
        return replace(self.responses, baseline=self.segments.model).rates(counts)
