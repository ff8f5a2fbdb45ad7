"""The whole answer of a search for rules: the findings in words, their table and their pictures."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..base.text import capitalised, plural
from ..context.derivations import AS_IT_IS, derivations
from ..counts import Target
from ..rules import RuleModel
from .budget import budget_sections, budget_sentences
from .charts import MOST_BARS, Bar, Bars
from .no_rules import no_rules, other_notes
from .origin import Origin
from .rules import (
    METHOD_SENTENCES,
    gained_column,
    metric_columns,
    near_miss_sentence,
    overall_sentence,
    rest_frame,
    rest_sentence,
    rule_listing,
    sentence,
    unit_sentence,
    with_gains,
)
from .sections import Answer, Section
from .tables import RULE, Listing, ratio_sides, signed

MOST_IN_WORDS = 5
FURTHEST_INTERVAL = 3
"""A ratio's interval is drawn up to so many times the highest ratio, or it would squeeze the bars into a corner."""
Spelling = Callable[[Mapping[str, Any]], str]
"""A spelling says how some options are set in one interface."""


def rule_answer(model: RuleModel, near_misses: bool = False, spelling: Spelling | None = None) -> Answer:
    """Say what a model holds. Its `near_misses` are listed if they are asked for, or if it has no rules."""
    target, sections = model.target, []
    if model.rules:
        lead = [f"{overall_sentence(model)} {_count_sentence(model)}", *budget_sentences(model)]
        sections = budget_sections(model)
        sections += [section for own in model.per_value() for section in _findings(own, bool(target.values))]
    else:
        lead = [f"No rules. {no_rules(model).reason}", overall_sentence(model)]
    if near_misses or not model.rules:
        nearest = [near_miss_sentence(model, miss) for miss in model.near_misses]
        sections.append(Section("Near misses", nearest or ["No subgroup came near."] * near_misses))
    if not model.rules:
        step = no_rules(model).next_step
        how = f" {spelling(step.options)}" if spelling and step.options else ""
        sections.append(Section("What to try", [step.text + how]))
    derived = derivations(model.preparation, model.used_attributes)
    return Answer(
        f"Where {target.nouns.rate} is unusually high or low",
        lead,
        sections,
        Origin.of_model(model),
        notes=_notes(model),
        reading=_reading(model),
        glossary={name: text for name, text in derived.items() if text != AS_IT_IS},
    )


def rate_bars(frame: pd.DataFrame, target: Target, overall: float, title: str) -> Bars:
    """Draw each row of a frame of rules from the overall rate to its own. An infinite ratio has no place there."""
    rows = frame[np.isfinite(frame["rate"])].sort_values("rate", ascending=False, kind="stable")
    furthest = FURTHEST_INTERVAL * max(rows["rate"].max(), overall) if ratio_sides(target) else math.inf
    bars = [
        Bar(row.rule, overall, row.rate, target.format(row.rate), row.direction, (row.rate_low, high))
        for row, high in zip(rows.itertuples(), rows["rate_high"].clip(upper=furthest), strict=True)
    ]
    return Bars(
        title, bars, target.is_share, "Thin lines are 95 % intervals.", (overall, f"overall {target.format(overall)}")
    )


def _notes(model: RuleModel) -> list[str]:
    notes, units = other_notes(model), unit_sentence(model)
    is_told = not model.units and any("as independent" in note for note in notes)
    return notes if is_told or not units else [*notes, units]


def _count_sentence(model: RuleModel) -> str:
    if not model.is_joint:
        return f"The method {model.settings.method!r} lists {plural(len(model), 'subgroup')}; some may be chance."
    return "One subgroup stands out." if len(model) == 1 else f"There are {len(model):,} subgroups that stand out."


def _findings(model: RuleModel, names_value: bool) -> list[Section]:
    """Put the weightiest rules in words, and list all. The model is about one value of the target."""
    if not model.rules:
        return []
    target, value = model.target, model.baselines[0].value
    frame, rest = with_gains(model.to_frame()), rest_frame(model)
    weightiest = frame["gained"].abs().sort_values(ascending=False, kind="stable").index
    sentences = [sentence(model, model.rules[at]) for at in weightiest[:MOST_IN_WORDS]]
    whole = pd.concat([frame, rest], ignore_index=True) if len(rest) else frame
    metrics, about = metric_columns(model, frame), f" for {target.name} = {value}" if names_value else ""
    listing = rule_listing(model, whole).without("coverage", *(str(column.key) for column in metrics))
    drawn = frame.loc[weightiest[:MOST_BARS]]
    some = f", for the {MOST_BARS} weightiest rules" if len(frame) > MOST_BARS else ""
    rates = rate_bars(
        whole.loc[[*drawn.index, *whole.index[len(frame) :]]],
        target,
        model.baselines[0].rate,
        f"{capitalised(target.nouns.rate)}{some}",
    )
    # A ratio's bars of extra cost would read as advice on where to spend more.
    charts = [rates, *([_gain_bars(drawn, target)] if len(drawn) > 1 and not ratio_sides(target) else [])]
    first = f"The {MOST_IN_WORDS} weightiest findings" if len(frame) > MOST_IN_WORDS else "Findings"
    sections = [
        Section(first + about, list(filter(None, [*sentences, rest_sentence(model, value)])), None, charts),
        Section(f"All rules{about}", (), listing),
    ]
    if metrics:
        sections.append(Section("The report's other figures", (), Listing(whole, [RULE, *metrics])))
    return sections


def _gain_bars(frame: pd.DataFrame, target: Target) -> Bars:
    column, rows = gained_column(target), frame.sort_values("gained", ascending=False, kind="stable")
    bars = [Bar(row.rule, 0, row.gained, signed(row.gained), row.direction) for row in rows.itertuples()]
    return Bars(column.title, bars, False, f"{column.tip}. Rules may overlap, so these do not add up.", (0, ""))


def _reading(model: RuleModel) -> list[str]:
    noun, nouns = model.target.noun, model.target.nouns
    search = "Every combination" if model.exhaustive else "A selection of the combinations"
    basis = f"the overall {noun}"
    if model.is_joint:
        basis = f"Expected, a cautious estimate for the same {nouns.trials} without the rule, given the other rules"
    return [
        f"A rule describes a subgroup by its conditions. {search} of up to "
        f"{plural(model.settings.depth or 1, 'condition')} was tried. {METHOD_SENTENCES[model.settings.method]}",
        f"A rule's {noun} is set against {basis}. The interval is where the true {noun} very likely lies. "
        "The corrected p is how often chance alone would give so clear a difference somewhere in the search.",
        f"A rule shows where the {noun} differs, not why. An A/B test tells whether acting on it pays.",
    ]
