"""A funnel as tables and in plain words."""

from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from ..analysis.funnel import FunnelResult, gained
from ..base.text import amount, p_value, percent, plural
from ..counts.nouns import step_name
from ..options import OptionGroup
from ..pipeline.funnel import StepCounts
from ..rules import RuleModel
from .charts import MOST_BARS, Bar, Bars
from .origin import Origin
from .rules import near_miss_sentence
from .sections import Answer, Section
from .tables import ARROW, ARROWS, RULE, Column, Listing, signed

MOST_UNCOUNTED = 0.2
"""A funnel misleads if it misses more than this share of the visits that have its last step."""
MOST_OTHER_LOSSES = 2
_GO_ON = "The share of the visits at the step before that go on to this one"
_STEP = Column("step", "Step", stretch=True)
_READING = (
    "A visit reaches a step only if it also has the earlier ones: in order, unless the summary says otherwise. Each "
    "step's subgroups are sought among the visits that reached the step before, and must differ by more than chance "
    "allows for all that were tried.",
    "Expected is the share that would go on without the rule. Subgroups may overlap, so their visits do not add up.",
)


def funnel_answer(funnel: FunnelResult, origin: Origin) -> Answer:
    """Lay the whole result out: the largest leak, each step, and who goes on unusually often or seldom."""
    rules, names = funnel.to_frame(), [step_name(stage.name) for stage in funnel.stages]
    weightiest = rules.loc[rules["gained"].abs().sort_values(ascending=False, kind="stable").index[:MOST_BARS]]
    gains = [
        Bar(
            f"{row['rule']} → {row['step']}{_side_text(row)}", 0, row["gained"], signed(row["gained"]), row["direction"]
        )
        for _, row in weightiest.sort_values("gained", kind="stable").iterrows()
    ]
    caption = "How many more, or fewer, visits go on to the step than would be expected."
    charts = [Bars("Visits gained or lost", gains, False, caption, (0, ""))] if gains else []
    lead, sections = overall_sentences(funnel), [Section("Steps", (), step_listing(funnel), [_step_bars(funnel)])]
    if funnel.is_searched:
        lead += finding_sentence(funnel).split("\n")
        sections.append(Section("Who goes on unusually often (▲) or seldom (▼)", (), rule_listing(rules), charts))
    return Answer(
        f"Where visits drop out between {names[0]} and {names[-1]}",
        lead,
        sections,
        origin,
        funnel.notes,
        reading=_READING,
    )


def funnel_origin(funnel: FunnelResult, *settings: OptionGroup) -> Origin:
    """Describe the visits that entered a funnel."""
    counts = next((stage.counts for stage in funnel.stages if stage.counts is not None), None)
    if counts is None:
        return Origin()
    origin, entered = Origin.of_counts(counts, *settings), [stage for stage in funnel.stages if stage.before is None]
    counted = f"{plural(sum(stage.visits for stage in entered), 'visit')} at {step_name(entered[0].name)}"
    measure = f"The visits that reach each step, in {'any order' if funnel.any_order else 'order'}"
    return replace(origin, facts={**origin.facts, "Measure": measure, "Counted": counted})


def _step_bars(funnel: FunnelResult) -> Bars:
    bars = []
    for _, row in funnel.steps.iterrows():
        text = amount(row["visits"]) + (f" ({percent(row['rate'])})" if pd.notna(row["rate"]) else "")
        bars.append(Bar(f"{row['step']}{_side_text(row)}", 0, row["visits"], text, "low"))
    return Bars("Visits at each step", bars, False, "In brackets is the share of the visits at the step before.")


def _side_text(row: pd.Series) -> str:
    return f" ({row['side']})" if "side" in row else ""


def step_listing(funnel: FunnelResult) -> Listing:
    """List the steps. Two sides have their columns next to each other, and then the difference of their rates."""
    steps = funnel.steps
    if not funnel.sides:
        share, lost = (
            Column("share", "Of the first", percent),
            Column("lost", "Drop out", lambda n: amount(n) if n else ""),
        )
        visits, rate = Column("visits", "Visits", amount), Column("rate", "Of the step before", percent, _GO_ON)
        return Listing(steps, [_STEP, visits, rate, lost, share])
    first, second = (steps[steps["side"] == side].reset_index(drop=True) for side in funnel.sides)
    frame = (
        first.add_suffix(" A")
        .join(second.add_suffix(" B"))
        .assign(step=first["step"], change=second["rate"] - first["rate"])
    )
    columns = [_STEP]
    for letter in "AB":
        columns += [
            Column(f"visits {letter}", f"Visits {letter}", amount),
            Column(f"rate {letter}", f"Go on {letter}", percent, _GO_ON),
        ]
    return Listing(frame, [*columns, Column("change", "B − A", points)])


def rule_listing(rules: pd.DataFrame) -> Listing:
    """List the rules of a funnel's `to_frame`, or those of one step's model."""
    return Listing(
        rules.assign(gained=gained(rules)),
        [
            Column("side", "Side"),
            Column("step", "Step"),
            ARROW,
            RULE,
            Column("trials", "Visits", amount, "The subgroup's visits at the step before"),
            Column("rate", "Go on", percent, _GO_ON),
            Column("expected", "Expected", percent, "The share that would go on without this rule"),
            Column("gained", "Visits gained", signed, "How many more go on than expected"),
            Column("log10_p", "Corrected p", p_value, "Corrected for all the subgroups that were tried at this step"),
        ],
    )


def points(difference: float) -> str:
    """Write a difference of two shares: `−12.0 points`."""
    return f"{100 * difference:+z.1f} points".replace("-", "−")


def overall_sentences(funnel: FunnelResult) -> list[str]:
    """Say how many visits get from the first step to the last, on each side."""
    sentences, order = [], ", taking the steps in any order" if funnel.any_order else ""
    for letter, side in zip("AB", dict.fromkeys(stage.side for stage in funnel.stages), strict=False):
        first, *_, last = (stage for stage in funnel.stages if stage.side == side)
        lead = "Of" if side is None else f"{letter}, {side}: of"
        share = f" ({percent(last.visits / first.visits)})" if first.visits else ""
        sentences.append(
            f"{lead} {plural(first.visits, 'visit')} at {step_name(first.name)}, "
            f"{last.visits:,}{share} reach {step_name(last.name)}{order}."
        )
    return [*sentences, uncounted_sentence(funnel), *_widest_gap(funnel), *_worst_leak(funnel)]


class Remedy(NamedTuple):
    """A remedy is the one change to a funnel that counts the most of the visits that its last step misses."""

    visits: int
    """So many took the steps in another order, or skipped the step."""
    step: int | None
    """The number of the step to leave out. Without one, the steps are to be counted in any order."""


def remedy(funnel: FunnelResult) -> Remedy | None:
    """Choose between counting the steps in any order and leaving one out. Two steps must remain."""
    missed = [stage.uncounted for stage in funnel.stages if stage.uncounted.visits]
    skipped = [sum(sides) for sides in zip(*(each.skipped for each in missed), strict=True)]
    remedies = [Remedy(sum(each.out_of_order for each in missed), None)]
    remedies += [Remedy(visits, step) for step, visits in enumerate(skipped) if len(skipped) > 2]
    best = max(remedies, key=lambda each: each.visits)
    return best if best.visits else None


def uncounted_sentence(funnel: FunnelResult) -> str:
    """Say how many visits got to the last step without being counted there, why, and what to do."""
    last, best = funnel.stages[-1], remedy(funnel)
    missed, name = sum(stage.uncounted.visits for stage in funnel.stages), step_name(last.name)
    if not missed:
        return f"No other visit{' of either side' if funnel.sides else ''} reaches {name}."
    every = missed + sum(stage.visits for stage in funnel.stages if stage.uncounted.skipped)
    text = f"{missed:,} of the {plural(every, 'visit')} with {name} {'is' if missed == 1 else 'are'} not counted there"
    if missed > MOST_UNCOUNTED * every:
        text = f"Take care: {text}, so this funnel overstates the drop-out"
    if best is None:
        return f"{text}. They skipped {step_name(funnel.stages[0].name)}; start from a step that more visits take."
    if best.step is None:
        return f"{text}. {best.visits:,} took the steps in another order; count the steps in any order to include them."
    skipped = step_name(funnel.stages[best.step].name)
    return f"{text}. {best.visits:,} skipped {skipped}; leave that step out if it is optional."


def _worst_leak(funnel: FunnelResult) -> list[str]:
    """Name the step that the largest share of visits fail to reach, if there are several to choose from."""
    stage, step = funnel.stages[funnel.leakiest], funnel.steps.iloc[funnel.leakiest]
    if funnel.sides or len(funnel.stages) < 3 or not step["lost"] > 0:
        return []
    lost = f"{percent(1 - step['rate'])} drop out there, which is {plural(step['lost'], 'visit')}"
    text = f"The funnel leaks most {_between(stage)}: {lost}."
    most_lost = funnel.steps["lost"].idxmax()
    if most_lost != funnel.leakiest:
        text += f" In number, the most are lost {_between(funnel.stages[most_lost])}: {funnel.steps['lost'].max():,}."
    return [text]


def _between(stage: StepCounts) -> str:
    return f"between {step_name(stage.before or '')} and {step_name(stage.name)}"


def finding_sentence(funnel: FunnelResult) -> str:
    """Name the subgroup that gains or loses the most visits, and then the greatest losses among the others."""
    rules = funnel.to_frame()
    if rules.empty:
        return "No subgroup passes any step more or less often than chance would explain."
    weightiest = rules["gained"].abs().idxmax()
    others = rules.drop(weightiest).query("gained < 0").nsmallest(MOST_OTHER_LOSSES, "gained")
    losses = [
        f" With {rule['rule']}{_side_text(rule)}, about {plural(round(-rule['gained']), 'visit')} too few go on to "
        f"{step_name(rule['step'])}."
        for _, rule in others.iterrows()
    ]
    return f"The subgroup that matters most is {_rule_text(rules.loc[weightiest])}{''.join(losses)}{_displaced(funnel)}"


def _displaced(funnel: FunnelResult) -> str:
    """Name the weightiest segment whose rule gave way to one on what visits saw."""
    gone = funnel.displaced
    if gone.empty:
        return ""
    rule = gone.loc[gone["gained"].abs().idxmax()]
    return f"\nLeaving aside what visits saw, this segment stands out: {_rule_text(rule)}"


def _rule_text(rule: pd.Series) -> str:
    change = f"{'loses' if rule['gained'] < 0 else 'gains'} about {plural(round(abs(rule['gained'])), 'visit')}"
    return (
        f"{rule['rule']}{_side_text(rule)}: {percent(rule['rate'])} go on to {step_name(rule['step'])}, where "
        f"{percent(rule['expected'])} would be expected, which {change}."
    )


def stage_sentence(stage: StepCounts) -> str:
    """Say how many visits pass one step."""
    lead = "" if stage.side is None else f"In {stage.side}: "
    if stage.before is None:
        return f"{lead}The funnel begins with the {plural(stage.visits, 'visit')} at {stage.name}."
    if stage.counts is None:
        return f"{lead}No visit gets as far as {stage.before}."
    return (
        f"{lead}{amount(stage.visits)} of the {plural(stage.counts.totals[0], 'visit')} at {stage.before} go on to "
        f"{stage.name} ({percent(stage.counts.rate)})."
    )


def bar_text(stage: StepCounts, model: RuleModel | None) -> str:
    """Label a step's bar: `2,434 visits · 70.5 % of the step before · ▼ 1 rule`."""
    parts = [plural(stage.visits, "visit")]
    if stage.counts is not None:
        parts.append(f"{percent(stage.counts.rate)} of the step before")
    for direction, arrow in ARROWS.items():
        if rules := sum(rule.direction == direction for rule in model or ()):
            parts.append(f"{arrow} {plural(rules, 'rule')}")
    return "  ·  ".join(parts)


def why_no_rules(stage: StepCounts, model: RuleModel | None) -> str:
    """Say why a step has no rules, with its nearest miss."""
    if stage.before is None:
        return "Rules say who goes on from one step to the next: choose a later step."
    if model is None:
        is_mixed = stage.counts is not None and 0 < stage.counts.rate < 1
        return "Nothing describes the visits." if is_mixed else "All visits do alike here, so no subgroup stands out."
    lines = ["No subgroup passes this step more or less often than chance would explain."]
    needed = f"The steps share the risk of a false rule, so a corrected p must be under {model.settings.alpha:.2g}."
    lines += [f"The nearest miss: {near_miss_sentence(model, miss)} {needed}" for miss in model.near_misses[:1]]
    return "\n\n".join(lines)


def _widest_gap(funnel: FunnelResult) -> list[str]:
    """Name the step at which the rates of two sides lie furthest apart."""
    steps = step_listing(funnel).frame
    if not funnel.sides or not steps["change"].abs().max() > 0:
        return []
    widest = steps.loc[steps["change"].abs().idxmax()]
    rates = f"{percent(widest['rate A'])} go on in A, and {percent(widest['rate B'])} in B"
    return [f"They differ most on the way to {widest['step']}: {rates}."]
