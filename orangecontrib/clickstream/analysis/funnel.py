"""A funnel says how many visits reach each step, and which subgroups pass a step unusually often or seldom."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..base.progress import Progress
from ..counts import Counts, merged
from ..counts.targets import RateTarget
from ..discovery import find_rules
from ..events.event_tables import FIRST_EVENT, LANDING_PAGE
from ..events.steps import SAW, is_step
from ..options import FunnelSettings, Settings
from ..pipeline.funnel import Cut, StepCounts, count_steps
from ..rules import Baseline, RuleModel
from ..rules.frame import rule_frame


@dataclass(frozen=True, eq=False, repr=False)
class FunnelResult:
    """The result has a stage for each step, or for each step of each side."""

    stages: tuple[StepCounts, ...]
    models: tuple[RuleModel | None, ...]
    """Each stage's rules. There is no model where all visits go on, or none, or where nothing describes them."""
    notes: tuple[str, ...]
    any_order: bool = False
    """Whether a visit may take the steps in any order."""
    without_sights: tuple[RuleModel | None, ...] = ()
    """For each stage whose rules ask what visits saw, the rules that it has if they may not."""
    is_searched: bool = True
    """Whether rules were looked for."""

    @property
    def sides(self) -> list[str]:
        """List the periods or segments that stand side by side, if any."""
        return list(dict.fromkeys(stage.side for stage in self.stages if stage.side is not None))

    @property
    def weakest(self) -> int:
        """Give the number of the stage with the rule that loses the most visits; without any, the `leakiest`."""
        losses = {at: gained(model.to_frame()).min() for at, model in enumerate(self.models) if model}
        return min(losses, key=losses.__getitem__, default=self.leakiest)

    @property
    def leakiest(self) -> int:
        """Give the number of the stage that the smallest share of the visits before it reach."""
        return int(self.steps["rate"].fillna(2).iloc[1:].argmin()) + 1

    @property
    def steps(self) -> pd.DataFrame:
        """Give a row for each step: the `visits` that reach it, and their `rate` among those at the step before.

        `share` is of those at the first step, `lost` counts those that did not go on, and `rules` the step's rules.
        """
        frame = pd.DataFrame(
            [(each.side, each.name, each.visits) for each in self.stages], columns=["side", "step", "visits"]
        )
        by_side = frame["visits"].groupby(frame["side"].fillna(""))
        before = by_side.shift()
        frame = frame.assign(
            rate=frame["visits"] / before,
            share=frame["visits"] / by_side.transform("first"),
            lost=(before - frame["visits"]).fillna(0).astype(np.int64),
            rules=[len(model or ()) for model in self.models],
        )
        return frame if self.sides else frame.drop(columns="side")

    def to_frame(self) -> pd.DataFrame:
        """Give a row for each rule: the `step` that is reached, and then the rule's own columns.

        `gained` is how many more of its visits go on than are `expected` to, and is negative for a drop-out.
        """
        return self._rule_frame(self.models)

    @property
    def displaced(self) -> pd.DataFrame:
        """List, as `to_frame` does, the rules that gave way to ones on what visits saw. They say who meets an error."""
        models = [
            plain.with_rules(rule for rule in plain if not model.has_learned(rule.conditions))
            if plain and model
            else None
            for plain, model in zip(self.without_sights, self.models, strict=False)
        ]
        return self._rule_frame(models)

    def _rule_frame(self, models: Sequence[RuleModel | None]) -> pd.DataFrame:
        parts = [(stage, model.to_frame()) for stage, model in zip(self.stages, models, strict=False) if model]
        no_rules = rule_frame((), RateTarget("goal", "1"), [Baseline(1, 0)], ())
        frame = pd.concat([rules for _, rules in parts] or [no_rules], ignore_index=True)
        stages = [stage for stage, rules in parts for _ in range(len(rules))]
        frame.insert(0, "step", pd.Series([stage.name for stage in stages], dtype=object))
        if self.sides:
            frame.insert(0, "side", pd.Series([stage.side for stage in stages], dtype=object))
        return frame.assign(gained=gained(frame))


def gained(rules: pd.DataFrame) -> pd.Series:
    """Work out how many more of each rule's visits go on than the step's other rules lead one to expect."""
    return rules["positives"] - rules["trials"] * rules["expected"]


def find_funnel(cut: Cut, funnel: FunnelSettings, settings: Settings, progress: Progress) -> FunnelResult:
    """Count the steps, and find each one's rules among the visits that reached the step before.

    `alpha` is shared equally among the steps and sides (Bonferroni), so it bounds the chance of any false rule at all.
    """
    stages = count_steps(cut, funnel, progress.part(0, 0.6))
    shared = replace(settings, alpha=settings.alpha / sum(stage.before is not None for stage in stages))
    models, without_sights = [], []
    for done, stage in enumerate(stages):
        part = progress.part(0.6 + 0.4 * done / len(stages), 0.6 + 0.4 * (done + 1) / len(stages), "Finding rules")
        model = None if funnel.no_rules else _step_rules(stage, stage.counts, shared, part.part(0, 0.7))
        models.append(model)
        without_sights.append(_rules_without_sights(stage, model, shared, part.part(0.7, 1)))
    notes = [*cut.visits.notes, *_on_columns(stages)]
    if any(stage.uncounted.out_of_order for stage in stages):
        notes.append("To count visits that take the steps in another order, use `any_order`.")
    any_order, is_searched = cut.reading.any_order, not funnel.no_rules
    return FunnelResult(tuple(stages), tuple(models), tuple(notes), any_order, tuple(without_sights), is_searched)


def _step_rules(stage: StepCounts, counts: Counts | None, settings: Settings, progress: Progress) -> RuleModel | None:
    if not (counts and _can_differ(counts)):
        return None
    return _without_starts_at_step(find_rules(counts, settings, progress), stage)


def _rules_without_sights(
    stage: StepCounts, model: RuleModel | None, settings: Settings, progress: Progress
) -> RuleModel | None:
    """Search a step's counts again without what visits saw, if its rules ask that."""
    if model is None or stage.counts is None or not any(name.startswith(SAW) for name in model.used_attributes):
        return None
    others = [name for name in stage.counts.names if not name.startswith(SAW)]
    settings = replace(settings, require=tuple(name for name in settings.require if name in others))
    return _step_rules(stage, merged(stage.counts.select(others)), settings, progress)


def _without_starts_at_step(model: RuleModel, stage: StepCounts) -> RuleModel:
    """Drop the rules that single out visits which begin at the step to be reached: they only show how steps count."""
    trials, starts = stage.trials, set()
    assert trials is not None
    for name in {FIRST_EVENT, LANDING_PAGE}.intersection(model.used_attributes):
        starts |= {(name, value) for value in trials.where(is_step(trials, stage.name)).distinct(name)[name]}
    kept = [
        rule
        for rule in model.rules
        if not any((each.attribute, value) in starts for each in rule.conditions for value in each.values)
    ]
    return model if len(kept) == len(model) else model.with_rules(kept)


def _can_differ(counts: Counts) -> bool:
    return bool(counts.attributes) and 0 < counts.rate < 1


def _on_columns(stages: Sequence[StepCounts]) -> list[str]:
    """Give the notes that counting added at the first step with rules, such as on the columns that it left out."""
    stage = stages[1]
    if stage.counts is None or stage.trials is None:
        return []
    notes = [note for note in stage.counts.notes if note not in stage.trials.notes]
    return notes if stage.counts.attributes else [*notes, "Nothing describes the visits, so there can be no rules."]
