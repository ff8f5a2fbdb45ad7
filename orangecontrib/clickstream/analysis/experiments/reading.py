"""From counts to all that an experiment says: the arms, the subgroups and the policy."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...base.errors import ClickstreamError, listing
from ...base.progress import SILENT, Progress
from ...base.text import percent
from ...counts import Counts, Target
from ...counts.folds import within_groups
from ...discovery.finder import require_outcome
from ...discovery.stats.evidence import Evidence
from ...options import ExperimentSettings, Settings
from ...rules.chooser import Chooser, Line
from .arms import Arms
from .balance import Visitors, check_split, unlike_columns
from .comparison import Lead, arm_table, lead_of_best
from .estimates import Estimate
from .gains import Payoffs, held_out_gain
from .policy import Stakes, make_policy
from .responses import Responses
from .schedule import Schedule
from .weighting import adjusted, by_propensity

DAY = "day of the test"
"""Counts have this attribute if their arms' shares change from day to day, so that each day can be weighed."""


@dataclass(frozen=True, eq=False)
class Advice:
    """Advice is a policy, with what it is worth."""

    policy: Chooser
    shares: list[float]
    """The share of the trials that each line decides."""
    best_arm: str
    """The arm that earns most if everyone gets it."""
    best_worth: float
    """What a trial then earns."""
    gain: Estimate
    """What a trial earns more by the policy, on held-out units."""
    held_out: str
    """Those units, or nothing if there was only that one arm to try."""


@dataclass(frozen=True, eq=False, repr=False)
class Reading:
    """A reading holds the three answers of an experiment, and what the user should know of them."""

    settings: ExperimentSettings
    target: Target
    arms: pd.DataFrame
    """By arm, the control first: `trials`, `rate`, and the `difference` and `ratio` to the control, with `p`."""
    subgroups: pd.DataFrame
    members: Chooser
    """A line for each subgroup, by which its rows can be found in other data."""
    advice: Advice | None
    """There is none for a ratio without a value, which could be better high or low."""
    lead: Lead | None
    """How the best of three or more arms compares with the next best."""
    visitors: int | None
    """How many there are, if they were counted."""
    units: tuple[str, ...]
    warnings: tuple[str, ...]
    """What may make the result wrong."""
    notes: tuple[str, ...]
    is_split_sound: bool = False
    """Whether the arms' sizes were tested against the intended split, and passed."""

    @property
    def control(self) -> str:
        return str(self.arms.index[0])

    def to_frame(self) -> pd.DataFrame:
        """Give a row for each subgroup in which an arm's ratio to the control is unlike its ratio elsewhere."""
        return self.subgroups.copy()


def read_experiment(
    counts: Counts, settings: ExperimentSettings, visitors: Visitors | None = None, progress: Progress = SILENT
) -> Reading:
    """Compare the arms, find for whom they differ, and make a policy."""
    arms, warnings, notes, is_split_sound = _comparable_arms(counts, settings, visitors)
    stakes = Stakes(1.0 if settings.value is None else settings.value, arms.by_arm(settings.cost, "cost"))
    search = Settings(alpha=settings.alpha, depth=settings.depth, seed=settings.seed)
    evidence = arms.evidence()
    responses = Responses.learn(arms, evidence, search, progress.part(0, 0.2, "Looking for subgroups"))
    if evidence.correlation and responses.findings:
        evidence = arms.evidence(responses.subgroups())
    advice, lead = None, None
    if counts.target.has_own_scale or settings.value is not None:
        advice = _advise(responses, evidence, stakes, search, progress.part(0.2, 1, "Testing the advice"))
        lead = lead_of_best(arms, evidence, settings.alpha, stakes.value > 0) if len(arms.names) > 2 else None
    found = [Line(rule.conditions, {arms.names[arm]: 1.0}) for arm, rule in responses.findings]
    return Reading(
        settings=settings,
        target=counts.target,
        arms=arm_table(arms, evidence, settings.alpha, settings.lift),
        subgroups=responses.table(evidence),
        members=Chooser.on(arms.counts, "arm", [*found, Line((), {})]),
        advice=advice,
        lead=lead,
        visitors=visitors.total if visitors else None,
        units=evidence.unit_names,
        warnings=tuple(warnings),
        notes=(*counts.notes, *notes, *evidence.notes, *_limits(responses)),
        is_split_sound=is_split_sound,
    )


def require_treatment(settings: ExperimentSettings) -> str:
    """Give the column of the arms, or refuse settings that have none."""
    if settings.treatment is None:
        raise ClickstreamError("Name the treatment: the column that says which variant was shown.")
    return settings.treatment


def _require_comparable_outcome(arms: Arms) -> None:
    counts, target = arms.counts, arms.counts.target
    require_outcome(counts)
    if empty := [name for name, trials in zip(arms.names, arms.trials, strict=True) if not trials]:
        raise ClickstreamError(
            f"In variant {listing(empty)} the denominator of {target.name} is 0. Turn the ratio over, or leave "
            "the variant out."
        )
    if target.values:
        raise ClickstreamError(f"Say which value of {target.name!r} counts; it has {listing(target.values)}.")
    if not counts.family.can_vary(counts.rate):
        raise ClickstreamError(f"{target.why_constant(counts.rate)}, so no variant can differ from another.")


def _comparable_arms(
    counts: Counts, settings: ExperimentSettings, visitors: Visitors | None
) -> tuple[Arms, list[str], list[str], bool]:
    """Check how the arms were dealt, and weigh or leave out what would bias them.

    Give warnings and notes too, and whether the split was found sound.
    """
    arms = Arms.of(counts, require_treatment(settings), settings.control)
    _require_comparable_outcome(arms)
    warnings, notes, is_split_sound = [], [], False
    if settings.control is None:
        notes.append(f"Took {arms.names[arms.control]!r} for the control.")
    if (lost := _share_lost(counts, arms)) > 0:
        warnings.append(f"Left out {percent(lost, 2)} of the data, for which {arms.treatment!r} names no variant.")
    if settings.propensity is not None:
        arms = by_propensity(arms, settings.propensity)
        notes.append(f"Rows are weighed by {settings.propensity!r}: the result is as true as those chances are.")
    else:
        arms, of_dealing, is_split_sound = _checked_dealing(arms, settings, visitors)
        warnings += of_dealing
    if unlike := [name for name in unlike_columns(arms) if name not in settings.adjust]:
        arms = arms.without(unlike)
        notes.append(
            f"No subgroup uses {listing(unlike)}, which the variants seem to have changed, as they often do. Only if "
            "such a column was known before the test, name it under `adjust`."
        )
    return arms.with_rows_paired(), warnings, notes, is_split_sound


def _checked_dealing(
    arms: Arms, settings: ExperimentSettings, visitors: Visitors | None
) -> tuple[Arms, list[str], bool]:
    """Keep the days that the arms share, check their split, and adjust for the days and for what the user names."""
    schedule = Schedule.of(arms)
    schedule.require_common_days()
    warnings, of_split = schedule.describe_gaps(), None
    if warnings and arms.counts.days is not None:
        arms = arms.on(within_groups(arms.counts, arms.counts.days, schedule.common))
    if settings.adjust:
        warnings.append(
            f"This is no experiment: the variants are made alike in {listing(settings.adjust)} only. Anything else "
            "that decided who got which variant may be the cause of their differences."
        )
    else:
        warnings += visitors.describe() if visitors else []
        of_split = check_split(arms, arms.by_arm(settings.split, "split"), visitors)
        warnings += of_split or []
    by_day = [DAY] if DAY in arms.counts.names else []
    if schedule.split_changes:
        remedy = (
            "each day is weighed alike in all variants" if by_day else "give the rows, not counts, to allow for that"
        )
        warnings.append(f"The variants' shares change from day to day; {remedy}.")
    if settings.adjust or by_day:
        before, arms = arms.counts, adjusted(arms, [*settings.adjust, *by_day]).without(by_day)
        if (lost := _share_lost(before, arms)) > 0:
            warnings.append(f"Left out {percent(lost, 2)} of the data, in whose circumstances some variant never ran.")
    return arms, warnings, of_split == []


def _share_lost(before: Counts, arms: Arms) -> float:
    return round(1 - arms.counts.totals[0] / before.totals[0], 9)


def _advise(responses: Responses, evidence: Evidence, stakes: Stakes, search: Settings, progress: Progress) -> Advice:
    """Make the policy from all the data. Its gain is that of policies made in the same way from part of them.

    If those gain nothing, the policy is the best single arm.
    """
    arms = responses.arms
    worths = stakes.worth(arms.likely_rates)
    best = int(worths.argmax())

    def completed(own: Responses) -> Responses:
        return own.with_baseline(search) if np.ptp(stakes.costs) else own

    def learn(train: Arms, units: Evidence, part: Progress) -> Callable[[Counts], Payoffs]:
        own = completed(Responses.learn(train, units, search, part))
        own_policy = make_policy(own, stakes)

        def payoffs(test: Counts) -> Payoffs:
            change = own_policy.shares(test, arms.names) - (np.arange(len(worths)) == best)
            return Payoffs(stakes.value * change, -change @ stakes.costs, own.rates(test))

        return payoffs

    policy = make_policy(completed(responses), stakes)
    gain, held_out = Estimate(0.0, 0.0), ""
    if len(policy.lines) > 1:
        gain, held_out = held_out_gain(arms, evidence, learn, search.seed, progress)
    if not gain.value > 0:
        policy, gain = replace(policy, lines=(Line((), {arms.names[best]: 1.0}),)), Estimate(0.0, 0.0)
    shares = np.bincount(policy.deciding_lines(arms.counts), arms.counts.trials, len(policy.lines)) / arms.trials.sum()
    return Advice(policy, shares.tolist(), arms.names[best], float(stakes.worth(arms.rates)[best]), gain, held_out)


def _limits(responses: Responses) -> list[str]:
    """Say where subgroups could not be sought."""
    arms, notes = responses.arms, []
    if not arms.circumstances:
        return ["There are no attributes to make subgroups of."]
    if arms.rates[arms.control] <= 0:
        return [f"Subgroups are about ratios to the control, which need its {arms.counts.target.noun} to be above 0."]
    if unsearched := [arms.names[arm] for arm in arms.challengers if arm not in responses.duels]:
        notes.append(f"There is too little to go on to look for subgroups of {listing(unsearched, 4)}.")
    if (arms.counts.positives < 0).any():
        notes.append("Subgroups are sought in the amounts above zero; their figures are those of all amounts.")
    return notes
