"""From counts to a rule model. The searches are imported on use, because Orange imports this module at start-up."""

from __future__ import annotations

from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING

from ..base.errors import ClickstreamError
from ..base.progress import SILENT, Progress
from ..base.text import amount, plural, significant
from ..counts import Counts, are_whole
from .covers import Covers
from .limits import SearchTooLarge
from .model import RuleModel, Step
from .rules import Baseline, Rule
from .settings import Settings
from .spellings import spellings_of
from .steps import ADVICE
from .taming import tamed

if TYPE_CHECKING:
    from .task import Selection, Task


def find_rules(counts: Counts, settings: Settings | None = None, progress: Progress = SILENT) -> RuleModel:
    settings = settings or Settings()
    require_variation(counts)
    values = counts.target.values or (None,)
    tasks, selections, baselines, rules = [], [], [], []
    for at, value in enumerate(values):
        own = counts if value is None else counts.for_value(value)
        task, selection = _select(own, settings, len(values), progress.part(at / len(values), (at + 1) / len(values)))
        tasks.append(task)
        selections.append(selection)
        least = task.scoring.min_bias
        baselines.append(replace(Baseline.of(own), value=value, min_bias=least, intercept=selection.intercept))
        found = selection.rules if task.space.counts is own else _recounted(selection.rules, own)
        rules += found if value is None else [rule._replace(value=value) for rule in found]
    used = tasks[0].settings if len(values) == 1 else replace(tasks[0].settings, min_bias=settings.min_bias)
    model = RuleModel(
        rules=tuple(rules),
        target=counts.target,
        baselines=tuple(baselines),
        settings=used.with_checked(depth=selections[0].depth or used.depth, threads=None),
        attributes={attribute.name: attribute.kind for attribute in counts.attributes},
        steps=tuple(
            Step(steps[0].name, sum(step.rules for step in steps))
            for steps in zip(*(selection.steps for selection in selections), strict=True)
        ),
        candidates=tuple(selections[0].correction.candidates.tolist()),
        exhaustive=tasks[0].search.exhaustive,
        withheld=tuple(
            each._replace(rule=each.rule._replace(value=value))
            for value, selection in zip(values, selections, strict=True)
            for each in selection.withheld
        ),
        preparation=counts.preparation,
        spellings=spellings_of(counts),
        period=_period(counts),
    )
    return replace(model, notes=(*counts.notes, *_notes(model, tasks[0], settings)))


def require_outcome(counts: Counts) -> None:
    if not counts.target.name:
        raise ClickstreamError("There is no outcome: name a target, or the columns of positives and trials.")


def require_variation(counts: Counts) -> None:
    """Refuse counts in which no subgroup could differ from another."""
    target = counts.target
    require_outcome(counts)
    if not len(counts):
        raise ClickstreamError(" ".join(["There are no trials to learn from.", *counts.notes]))
    if not counts.attributes:
        raise ClickstreamError(" ".join(["There are no attributes to make rules of.", *counts.notes]))
    baseline = Baseline.of(counts)
    if target.kind == "binary" and not 0 < baseline.positives < baseline.trials:
        what = "There are no positives" if baseline.positives == 0 else "Every trial is a positive"
        raise ClickstreamError(" ".join([f"{what} in {target.name!r}, so no subgroup can stand out.", *counts.notes]))
    if (target.kind == "numeric" and not baseline.variance) or (target.kind == "nominal" and len(target.values) < 2):
        nearly = " to seven digits (subtract its usual value if it is not)" * (target.kind == "numeric")
        raise ClickstreamError(f"Target {target.name!r} is constant{nearly}, so no subgroup can stand out.")


def _select(counts: Counts, settings: Settings, families: int, progress: Progress) -> tuple[Task, Selection]:
    from .task import Task

    if settings.method == "significant":
        counts = tamed(counts)
    task, select = Task.of(counts, settings, families), import_module(f"{__package__}.methods.{settings.method}").select
    while True:
        try:
            return task, select(task, progress)
        except SearchTooLarge:
            # The size was an estimate. A depth that the user did not ask for gives way.
            if settings.depth is not None or (task.settings.depth or 1) == 1:
                raise
            task = Task.of(counts, replace(settings, depth=(task.settings.depth or 1) - 1), families)


def _recounted(rules: list[Rule], counts: Counts) -> list[Rule]:
    """Rules found on a tamed target, with the real one's figures; those that the extremes turn round are dropped."""
    sums = Covers(counts).sums([rule.conditions for rule in rules]).tolist()
    rules = [rule._replace(positives=own[1], squares=own[2]) for rule, own in zip(rules, sums, strict=True)]
    return [rule for rule in rules if (rule.rate > counts.rate) == (rule.direction == "high")]


def _period(counts: Counts) -> tuple[str, str] | None:
    if counts.days is None or not len(counts.days.group):
        return None
    return str(counts.days.labels[counts.days.group.min()]), str(counts.days.labels[counts.days.group.max()])


def _notes(model: RuleModel, task: Task, asked: Settings) -> list[str]:
    from .task import DEFAULT_DEPTHS

    notes = []
    space, depth = task.space, model.settings.depth or 1
    usual = min(DEFAULT_DEPTHS[asked.method][0], len(space.dimensions) - space.required)
    if not model.exhaustive:
        notes.append("The beam search is not exhaustive: it may have missed rules.")
    elif asked.depth is None and depth < usual and asked.method != "scorecard":
        notes.append(f"Searched to depth {depth}, as deep as is quick on these data; set the depth to go further.")
    if not (space.counts.is_whole or are_whole(space.counts.trials)):
        notes.append("Some weights are fractional. The tests take a weight of 1 for one independent trial.")
    if model.withheld:
        first = model.withheld[0]
        others = f" and {plural(len(model.withheld) - 1, 'other rule')}" if len(model.withheld) > 1 else ""
        notes.append(f"Withheld {first.rule.text}{others}: {first.reason}.")
    kinds = set(model.settings.conditions or ())
    if not space.items and "equal" not in kinds:
        notes.append(f"No subgroup can be made of {' and '.join(sorted(kinds))} conditions alone; add 'equal'.")
    elif not model.rules and not model.withheld:
        emptied = next((step.name for step in model.steps if not step.rules), "")
        figures = {
            "min_coverage": amount(task.scoring.min_coverage),
            "min_bias": significant(task.scoring.min_bias, 2),
            "candidates": amount(round(sum(model.candidates))),
        }
        notes.append(ADVICE.get(emptied, "No rule holds up.").format(**figures))
    return notes
