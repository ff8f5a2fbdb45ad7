"""Which banner to show in which circumstances, and what that is worth (Kliger 2012, section 4.1)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ..base.errors import ClickstreamError, listing
from ..base.progress import SILENT, Progress
from ..base.text import amount, percent, plural, significant
from ..counts import Counts, Floats, merged
from ..counts.targets import Z_95
from ..rules import RuleModel
from ..rules.chooser import Chooser
from .allocation import Contracts
from .banner_rates import OwnRates, banner_arms
from .banners import Banner, require_banners
from .experiments.arms import Arms
from .holdout import held_out, require_same_target
from .segments import Segments

FEWEST_GROUPS_TO_CLUSTER = 8
"""Fewer days, or buckets of visitors, say too little of how much they differ."""
ALIKE = "The banners are taken to be clicked alike, as {}. Where they are not, this plan can lose."


@dataclass(frozen=True, eq=False)
class Placement:
    """A placement gives segments to banners. Its figures are for `views` page views, with one banner on each."""

    views: float
    segments: pd.DataFrame
    """`segment`, its page `views` and its expected `rate` over all banners, from the highest rate down."""
    shares: pd.DataFrame
    """Segments by banners: the share of each segment that each banner gets. What is left stays unsold."""
    rates: pd.DataFrame
    """Segments by banners: the rate that is expected of each banner in each segment."""
    chooser: Chooser
    """The plan as the exporters take it."""
    shown: str | None
    """The column that told the banners' own rates. Without one, they were taken to be alike."""
    banners: pd.DataFrame
    """Each `banner`'s `impressions`, and its expected `clicks` and `revenue`."""
    blind_revenue: float
    """Measured, for the best placement that ignores context."""
    gain: float
    """Measured on data that the rules were not learned from."""
    gain_interval: tuple[float, float]
    """95 %."""
    test_views: float
    """What an A/B test needs in both arms together (5 % two-sided, 80 % power); infinite if there is no gain."""
    test_days: float
    """NaN if the traffic's days are not known."""
    notes: tuple[str, ...]

    @property
    def revenue(self) -> float:
        return self.blind_revenue + self.gain

    def summary(self) -> dict[str, float]:
        """Give the single figures by name."""
        names = ("views", "revenue", "blind_revenue", "gain", "test_views", "test_days")
        low, high = self.gain_interval
        return {name: getattr(self, name) for name in names} | {"gain_low": low, "gain_high": high}

    def conclusion(self) -> str:
        """Say what placing by context gains, and what it would take to confirm that."""
        low, high = (significant(bound) for bound in self.gain_interval)
        share = f", or {percent(self.gain / self.blind_revenue, 2)}," if self.blind_revenue > 0 else ""
        text = (
            f"On {amount(self.views)} page views, placing by context gains {significant(self.gain)} in revenue{share} "
            f"over placing blindly (95 % interval: {low} to {high})."
        )
        if self.shown is None:
            text += " That takes all banners to be clicked alike."
        if math.isinf(self.test_views):
            return f"{text} There is no gain for an A/B test to confirm."
        days = "" if math.isnan(self.test_days) else f", or {plural(self.test_days, 'day')} of this traffic"
        return f"{text} An A/B test needs {amount(self.test_views)} page views to confirm it{days}."

    def to_frame(self) -> pd.DataFrame:
        """Give a row for each segment and each banner that gets some of it, with that banner's `rate` there."""
        rows, columns = np.nonzero(self.shares.to_numpy())
        frame = self.segments.iloc[rows].reset_index(drop=True).assign(rate=self.rates.to_numpy()[rows, columns])
        share = self.shares.to_numpy()[rows, columns]
        return frame.assign(banner=self.shares.columns[columns], share=share, impressions=share * frame["views"])


class _Plan(NamedTuple):
    """A plan is an allocation, with what it was measured to earn on one page view."""

    segments: Segments
    levels: Floats
    """Each segment's rate over all banners."""
    rates: Floats
    shares: Floats
    blind_revenue: float
    gain: float
    gain_interval: tuple[float, float]
    test_views: float
    notes: list[str]


def place_banners(
    model: RuleModel,
    traffic: Counts,
    banners: Sequence[Banner],
    views: float | None = None,
    progress: Progress = SILENT,
    shown: str | None = None,
) -> Placement:
    """Allocate segments to banners for the most revenue, and measure the gain on traffic that the plan has not seen.

    `views` is how many page views the banners' bounds refer to; by default, as many as the traffic has. `shown` is the
    attribute that says which banner was shown, if there is one.
    """
    if model.target.values or not model.family.is_binomial:
        raise ClickstreamError("Banner placement needs rules about clicks, that is, a binary target.")
    require_same_target(model, traffic)
    require_banners(banners)
    views = float(traffic.trials.sum() if views is None else views)
    if not 0 < views < math.inf:
        raise ClickstreamError(f"The number of page views must be more than 0, not {views}.")
    contracts = Contracts.of(banners, views)
    arms, notes = _banners_shown(traffic, shown, contracts)
    # Rules about a banner describe no page view that is yet to get one.
    usable = [rule for rule in model.rules if all(each.attribute != shown for each in rule.conditions)]
    segmenting = model if len(usable) == len(model) else model.with_rules(usable)
    if arms is None:
        plan = _plan_of_like_banners(segmenting, traffic, shown, contracts, progress)
    else:
        plan = _plan_by_own_rates(segmenting, traffic, arms, contracts, progress)
    notes += segmenting.unseen_notes(traffic)
    return _placement(plan, contracts, views, traffic, None if arms is None else shown, notes)


def _banners_shown(traffic: Counts, shown: str | None, contracts: Contracts) -> tuple[Arms | None, list[str]]:
    """Take the banners that were shown for arms, or else say why they cannot be told apart."""
    if shown is None:
        return None, [ALIKE.format("the traffic does not say which was shown")]
    values = list(traffic.attributes[traffic.index(shown)].codes)
    if not set(values) & set(contracts.names):
        raise ClickstreamError(
            f"Column {shown!r} has {listing(values)}, but the banners are {listing(contracts.names)}."
        )
    if not traffic.family.can_vary(traffic.rate):
        return None, [ALIKE.format("the traffic's clicks cannot tell them apart")]
    try:
        arms, notes = banner_arms(traffic, shown)
    except ClickstreamError as problem:
        return None, [ALIKE.format(f"{shown!r} cannot tell them apart"), str(problem)]
    if unseen := [name for name in contracts.names if name not in arms.names]:
        notes.append(f"The traffic never showed {listing(unseen)}, so that is taken to be clicked like the average.")
    return arms, [f"Each banner has its own rates, by the column {shown!r}.", *notes]


def _plan_by_own_rates(
    model: RuleModel, traffic: Counts, arms: Arms, contracts: Contracts, progress: Progress
) -> _Plan:
    evidence = arms.evidence()
    own = OwnRates.learn(model, arms, evidence, contracts, progress.part(0, 0.2, "Comparing the banners"))
    gain, held = own.gain(evidence, traffic, progress.part(0.2, 1, "Holding data out"))
    segments, rates, shares = own.segments, own.rates, own.shares
    blind = contracts.blind_shares(own.overall_rates)
    return _Plan(
        segments,
        own.levels,
        rates,
        shares,
        contracts.moments(np.ones(1), own.overall_rates[None], blind)[0],
        gain.value,
        gain.interval(),
        contracts.ab_test_views(gain.value, segments.volumes, rates, shares, blind),
        [f"The gain is that of plans made from part of the traffic, measured on the {held} that were held out."],
    )


def _plan_of_like_banners(
    model: RuleModel, traffic: Counts, shown: str | None, contracts: Contracts, progress: Progress
) -> _Plan:
    """Allocate by the model's rates and the traffic's volumes, never from that traffic's clicks."""
    if shown is not None:
        traffic = merged(traffic.select([name for name in traffic.names if name != shown]))

    def allocated(segments: Segments) -> tuple[Floats, Floats]:
        rates = np.tile(segments.rates[:, None], len(contracts.names))
        return rates, contracts.best_shares(segments.volumes, rates)

    segments = Segments.of(model, traffic)
    rates, shares = allocated(segments)
    test = held_out(model, traffic, progress.part(0, 0.9, "Holding data out"))
    measured = segments if test.counts is traffic else Segments.of(test.model, test.counts)
    tested = shares if measured is segments else allocated(measured)[1]
    # Only the blind placement is told the traffic's own overall rate, so that a new mix is no gain of context.
    blind = contracts.blind_shares(np.full(len(contracts.names), test.counts.rate))
    gain, half_width = _gain(measured, tested - blind, contracts)
    observed = (measured.sums(test.counts.positives) / measured.trials)[:, None]
    blind_revenue = contracts.moments(measured.volumes, observed, blind)[0]
    needed = contracts.ab_test_views(gain, measured.volumes, observed, tested, blind)
    notes = [test.note]
    if not model.rules:
        notes.append("The model has no rules, so every page view is placed alike.")
    elif not contracts.per_click.any():
        notes.append("No banner is paid per click, so context cannot change the revenue.")
    interval = gain - half_width, gain + half_width
    return _Plan(segments, segments.rates, rates, shares, blind_revenue, gain, interval, needed, notes)


def _gain(segments: Segments, change: Floats, contracts: Contracts) -> tuple[float, float]:
    """Give what one page view gains by this change of shares, and half the width of its 95 % interval.

    With g the gain of a click in a segment, independent trials give the variance Σ g² n p (1 − p) / N², where p has
    half a click added. Days, and visitors, give the cluster-robust variance G / (G − 1) Σ e² / N² over their G
    residuals e (Liang and Zeger 1986), with Student's t. The widest of these intervals is taken.
    """
    traffic, by_click, by_view = segments.traffic, change @ contracts.per_click, change @ contracts.per_view
    trials, clicks, total = segments.trials, segments.sums(traffic.positives), traffic.totals[0]
    gain = float(by_click @ clicks + by_view @ trials) / total
    smoothed = (clicks + 0.5) / (trials + 1)
    half_width = Z_95 * math.sqrt(np.sum(by_click**2 * trials * smoothed * (1 - smoothed))) / total
    for side in (traffic.days, traffic.visitors):
        if side is None or (groups := len(np.unique(side.group))) < FEWEST_GROUPS_TO_CLUSTER:
            continue
        segment = segments.of_cell[side.cell]
        gained = by_click[segment] * side.positives + by_view[segment] * side.trials
        residuals = np.bincount(side.group, gained - gain * side.trials)
        error = math.sqrt(np.sum(residuals**2) * groups / (groups - 1)) / total
        half_width = max(half_width, stdtrit(groups - 1, 0.975) * error)
    return gain, half_width


def _placement(
    plan: _Plan, contracts: Contracts, views: float, traffic: Counts, shown: str | None, notes: list[str]
) -> Placement:
    """Scale a plan to so many page views, and put its segments in order."""
    segments, order = plan.segments, np.argsort(-plan.levels, kind="stable")
    impressions = plan.shares * segments.volumes[:, None] * views
    clicks, sold = (plan.rates * impressions).sum(axis=0), impressions.sum(axis=0)
    revenue = clicks * contracts.per_click + sold * contracts.per_view
    days = len(np.unique(traffic.days.group)) if traffic.days and len(traffic.days.group) else math.nan
    listed = pd.DataFrame({"segment": segments.names, "views": segments.volumes * views, "rate": plan.levels})
    names = pd.Index(segments.names, name="segment")
    return Placement(
        views=views,
        segments=listed.iloc[order].reset_index(drop=True),
        shares=pd.DataFrame(plan.shares, names, contracts.names).iloc[order],
        rates=pd.DataFrame(plan.rates, names, contracts.names).iloc[order],
        chooser=segments.chooser(plan.shares, contracts.names),
        shown=shown,
        banners=pd.DataFrame({"banner": contracts.names, "impressions": sold, "clicks": clicks, "revenue": revenue}),
        blind_revenue=plan.blind_revenue * views,
        gain=plan.gain * views,
        gain_interval=(plan.gain_interval[0] * views, plan.gain_interval[1] * views),
        test_views=plan.test_views,
        test_days=float(np.ceil(plan.test_views / traffic.trials.sum() * days)),
        notes=(*plan.notes, *notes),
    )
