"""From counts to a rule model: run the method for each value of the target, and put the results together."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ..base.errors import ClickstreamError, listing
from ..base.progress import SILENT, Progress
from ..base.text import plural
from ..counts import Counts, are_whole
from ..counts.merging import each_value
from ..options import Settings
from ..rules import Baseline, RuleModel, Step
from ..rules.metrics import metric_names, with_metrics
from ..rules.rest import rest_of
from ..rules.segments import segments_of
from ..rules.spellings import spellings_of
from ..rules.unseen import seen_values
from .search.limits import SearchTooLarge

if TYPE_CHECKING:
    from .methods import Method
    from .task import Selection, Task


def find_rules(
    counts: Counts, settings: Settings | None = None, progress: Progress = SILENT, *, bare: bool = False
) -> RuleModel:
    """Find the subgroups with an unusual rate, by the method that the settings name.

    A `bare` model has the same rules and predictions, but not what only people and the monitor need: near misses,
    notes and history. It is for analyses that learn many models and show none.
    """
    from .history import history_of  # On use, because Orange imports this module at start-up.
    from .methods import METHODS

    settings = settings or Settings()
    require_variation(counts)
    method = METHODS[settings.method]
    runs = len(counts.target.values) or 1  # Only a nominal target has values. Any other needs a single run.
    baselines, rules, near_misses, rest, steps = [], [], [], [], []
    units: list[str] = []
    for done, (value, own) in enumerate(each_value(counts)):
        selection = _select(method, own, settings, runs, progress.part(done / runs, (done + 1) / runs))
        task = selection.task
        least_bias = task.settings.min_bias or 0.0
        baselines.append(replace(Baseline.of(own), value=value, min_bias=least_bias, intercept=selection.intercept))
        rules += selection.rules if value is None else [rule._replace(value=value) for rule in selection.rules]
        if not bare:
            near_misses += [each._replace(rule=each.rule._replace(value=value)) for each in selection.near_misses()]
            rest += rest_of(selection.rules, task.real_covers, value)
        steps.append(selection.steps)
        units += task.evidence.unit_names
        if done + 1 < runs:
            del selection, task  # They are several times as large as the counts, and the next run makes its own.
    model = RuleModel(
        rules=tuple(with_metrics(rules, counts)),
        target=counts.target,
        baselines=tuple(baselines),
        settings=replace(task.settings, depth=selection.depth or task.settings.depth, threads=None),
        attributes={attribute.name: attribute.kind for attribute in counts.attributes},
        steps=_summed_steps(steps),
        candidates=tuple(selection.correction.candidates.tolist()),
        exhaustive=task.search.exhaustive,
        near_misses=tuple(sorted(near_misses, key=lambda miss: not miss.is_withheld)),
        units=tuple(dict.fromkeys(units)),
        metrics=metric_names(counts),
        preparation=counts.preparation,
        spellings=spellings_of(counts),
        period=counts.period,
        rest=tuple(rest),
        sources=counts.sources,
        began_at_goal=counts.audit.get("began_at_goal", 0),
        changed=replace(settings, threads=None).to_options(),
    )
    if bare:
        return model
    seen = seen_values(counts, model.used_attributes, model.spellings)
    why_none = "" if rules else _why_none(model, task, selection.advice)
    notes = tuple(filter(None, [*counts.notes, *_notes(model, method, task), why_none]))
    if model.is_joint and counts.target.kind == "ratio":
        model = replace(model, segments=tuple(segments_of(model.rules, counts)))
    model = replace(model, constant=counts.constant_names)
    return replace(model, seen=seen, notes=notes, why_none=why_none, history=history_of(model, counts))


def require_outcome(counts: Counts) -> None:
    """Refuse counts that have trials only."""
    if not counts.target.name:
        raise ClickstreamError(
            "There is no outcome. Say what to explain: a page or an event to reach (`goal`), a column (`target`), "
            "two columns such as clicks and views (`positives` and `trials`), or a `ratio` of two."
        )


def require_variation(counts: Counts) -> None:
    """Refuse counts in which no subgroup could differ from another."""
    require_outcome(counts)
    target = counts.target
    if not len(counts):
        problem = "There are no rows to learn from."
    elif not counts.attributes:
        problem = "There are no attributes to make rules of."
        if counts.days is not None:
            problem += " The rows differ only in their dates; --context weekday compares the days of the week."
    elif len(target.values) > 1 or counts.family.can_vary(counts.rate):
        return
    else:
        problem = f"{target.why_constant(counts.rate)}, so no subgroup can stand out."
    raise ClickstreamError(" ".join([problem, *counts.notes]))


def _select(method: Method, counts: Counts, settings: Settings, runs: int, progress: Progress) -> Selection:
    """Run a method once. `runs` is the number of such runs that share alpha."""
    task = method.prepare(counts, settings, runs)
    while True:
        try:
            return method.select(task, progress)
        except SearchTooLarge:
            # The size was an estimate. A depth that the user did not ask for gives way.
            depth = task.settings.depth or 1
            if settings.depth is not None or depth == 1:
                raise
            task = method.prepare_with(task.evidence, replace(settings, depth=depth - 1), runs)


def _summed_steps(by_value: list[list[Step]]) -> tuple[Step, ...]:
    by_step = zip(*by_value, strict=True)
    return tuple(Step(steps[0].name, sum(step.rules for step in steps)) for steps in by_step)


def _notes(model: RuleModel, method: Method, task: Task) -> list[str]:
    notes, counts, space = task.evidence.describe(), task.evidence.real, task.space
    if unused := [name for name in task.asked.to_options() if name in method.unused_options]:
        notes.append(f"The method {task.asked.method!r} has no use for {listing(unused)}.")
    depth = model.settings.depth or 1
    if not model.exhaustive:
        notes.append("The beam search is not exhaustive: it may have missed rules.")
    elif depth < min(task.asked.depth or method.usual_depth, len(space.dimensions) - space.required):
        notes.append(
            f"Rules have at most {plural(depth, 'condition')}, as more would be slow here; `depth` allows more."
        )
    if counts.target.has_own_scale and not counts.sampled and not are_whole(counts.trials):
        notes.append(
            "Some weights are fractional. The tests take a weight of 1 for one independent observation; "
            "if the rows are a sample, give the weight as `sampling_weight`."
        )
    has_units = counts.days or counts.visitors or counts.clusters or counts.input_rows
    if has_units and not model.is_joint:
        notes.append(
            f"The p-values and intervals of the method {task.asked.method!r} take the {model.target.nouns.trials} as "
            "independent of each other."
        )
    if model.rules and (withheld := model.withheld):
        others = f" The near misses have {len(withheld) - 1} more of this kind." if len(withheld) > 1 else ""
        notes.append(f"Withheld {withheld[0].rule.text}: {withheld[0].reason}.{others}")
    return notes


def _why_none(model: RuleModel, task: Task, advice: str) -> str:
    kinds = set(model.settings.conditions or ())
    if not task.space.items and "equal" not in kinds:
        return f"No subgroup can be made of {' and '.join(sorted(kinds))} conditions alone; add 'equal'."
    if withheld := model.withheld:
        return f"No subgroup stands out reliably. {withheld[0].rule.text} comes nearest, but {withheld[0].reason}."
    return advice or "No rule holds up."
