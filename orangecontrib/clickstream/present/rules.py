"""Rules as tables and in plain words."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from ..base.text import amount, capitalised, exact, full_stop, joined, p_value, percent, plural, significant
from ..counts import Floats, Target
from ..counts.nouns import Nouns
from ..counts.targets import RateTarget
from ..rules import Baseline, Condition, Conjunction, NearMiss, Rule, RuleModel
from ..rules.frame import rule_frame
from .landings import landing_sentences
from .tables import (
    ARROW,
    RULE,
    Column,
    Listing,
    against,
    column_title,
    factor_text,
    interval_column,
    rate_column,
    ratio_sides,
    relative_text,
    signed,
    size_text,
    totals_text,
    trials_column,
    whole_text,
)

REST = "Everything else"
BY_VIEW = "A page view leads to the goal if the goal comes later in its visit, so one visit can have several that do."
METHOD_SENTENCES = {
    "significant": "Every rule passed a test that allows for the number of subgroups tried. It tells something that "
    "the other rules do not, and each of its conditions makes a difference of its own.",
    "thesis": "The rules follow Kliger (2012), which does not allow for the number of subgroups tried: a rule whose "
    "corrected p is large may be chance.",
    "top": "These are the best subgroups by one measure, unfiltered: they overlap, and one whose corrected p is large "
    "may be chance.",
    "scorecard": "The rules form a scorecard: each that applies changes the prediction, other things being equal.",
}
MOST_IN_A_SENTENCE = 4
"""A larger set of values is clearer in braces."""
A_LITTLE_MORE = 1.15
_NARROW_RULE = replace(RULE, width=190)
"""A report's metrics may be many, and must not squeeze the rule."""
_SIGNS_IN_WORDS = {"=": " is ", "≠": " is not ", " in ": " is one of ", " < ": " is under ", " ≥ ": " is at least "}


def with_gains(frame: pd.DataFrame) -> pd.DataFrame:
    """Add to a model's `to_frame` what each rule has `gained`, and its rate `relative` to what is expected.

    The gain is in positives, against what the rule's trials would have had without it. A loss is negative.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        quotient = np.where(frame["expected"] > 0, frame["rate"] / frame["expected"], np.nan)
    return frame.assign(gained=frame["positives"] - frame["trials"] * frame["expected"], relative=quotient)


def rest_frame(model: RuleModel) -> pd.DataFrame:
    """Give what meets no rule as a row like those of `with_gains`. It is no finding, so it has no test and no gain."""
    frame = with_gains(rule_frame(model.rest, model.target, model.baselines, model.metrics))
    untested = ["expected", "relative", "gained", "factor", "effect", "rate_low", "rate_high", "p", "log10_p", "p_raw"]
    return frame.assign(rule=REST, direction="default", **{name: np.nan for name in untested if name in frame})


def rule_listing(model: RuleModel, frame: pd.DataFrame, narrow: bool = False) -> Listing:
    """List the rules of a model's `to_frame`, with what each gains. A `narrow` listing leaves room for other panes."""
    target, nouns = model.target, model.target.nouns
    basis = "expected" if model.is_joint else "overall"
    share = f"Share of {nouns.trials}" if ratio_sides(target) else "Share"  # A ratio has two sums to be a share of.
    return Listing(
        frame if "gained" in frame else with_gains(frame),
        [
            ARROW,
            _value(target),
            _NARROW_RULE if narrow else RULE,
            rate_column(target, tip=capitalised(nouns.rate)),
            replace(interval_column(target), width=104),
            *([_expected(target)] if model.is_joint else ()),
            Column("relative", f"Against {basis}", relative_text, f"The rule's {target.noun} against the {basis} one"),
            *([_effect(target)] if model.is_scorecard else ()),
            replace(gained_column(target), title=f"{_outcomes(target)} vs {basis}"),
            *(
                [Column("positives", capitalised(nouns.gains), amount, "The rule's sum of it")]
                if ratio_sides(target)
                else ()
            ),
            trials_column(target),
            Column("coverage", share, percent, f"The rule's share of all {nouns.trials}"),
            Column("log10_p", "Corrected p", p_value, "Corrected for all the subgroups that were tried"),
            *metric_columns(model, frame),
        ],
    )


def gained_column(target: Target) -> Column:
    """Describe the column `gained` of `with_gains`. More of a ratio's numerator may be a cost, so that is no gain."""
    nouns = target.nouns
    title = f"Extra {nouns.gains}" if ratio_sides(target) else f"{capitalised(nouns.gains)} gained"
    return Column("gained", title, signed, f"How far the rule is above or below what is expected, in {nouns.positives}")


def overall_rates(frame: pd.DataFrame, model: RuleModel) -> Floats:
    """Give, for each rule of a model's `to_frame`, the overall rate that it stands against."""
    if not model.target.values:
        return np.full(len(frame), model.baselines[0].rate)
    return frame["value"].map({each.value: each.rate for each in model.baselines}).to_numpy(float)


def metric_columns(model: RuleModel, frame: pd.DataFrame) -> list[Column]:
    """Describe the columns of a report's other figures in a model's `to_frame`."""
    tip = "A metric of the report, over the rule's rows"
    return [
        Column(f"{name} (metric)" if f"{name} (metric)" in frame else name, column_title(name), amount, tip)
        for name in model.metrics
    ]


def near_miss_listing(model: RuleModel) -> Listing:
    """List the rules that fell short, each with its reason."""
    target, frame = model.target, model.near_miss_frame()
    more_data = Column("more_data", "Needs", more_data_text, "With so much data, a difference of this size would pass")
    figures = rate_column(target), _expected(target), trials_column(target), more_data
    return Listing(
        frame, [_value(target), Column("rule", "Near miss"), *figures, Column("reason", "Why not", stretch=True)]
    )


def near_miss_sentence(model: RuleModel, miss: NearMiss) -> str:
    """Say why a rule fell short, and how much more data it needs."""
    rule, target = miss.rule, model.target
    name = rule.text if rule.value is None else f"{rule.text} (for {rule.value})"
    size = size_text(target, rule.trials, rule.positives)
    expected = "" if rule.expected is None else f", where {target.format(rule.expected)} is expected"
    text = f"{name} has {target.format(rule.rate)} in {size}{expected}. But {miss.reason}."
    needed = more_data_text(miss.more_data)
    return f"{text} If the difference is real, {needed} would show it." if needed else text


def sentence(model: RuleModel, rule: Rule, baseline: Baseline | None = None) -> str:
    """Put a rule in plain words, with what it gains. Give a `baseline` if it was counted on other data."""
    whole = baseline or model.baseline(rule.value)
    if math.isnan(rule.rate):
        nothing = "rows" if ratio_sides(model.target) else model.target.nouns.trials
        return f"There are no {nothing} {where(rule.conditions)}."
    return f"{rate_sentence(model, rule, whole)} {gain_sentence(model, rule, whole)}"


def rate_sentence(model: RuleModel, rule: Rule, whole: Baseline | None = None) -> str:
    """Set a rule's rate against what is expected without it."""
    target, whole = model.target, whole or model.baseline(rule.value)
    text = f"{capitalised(where(rule.conditions))}, {_nouns(model, rule).rate} is {target.format(rule.rate)}"
    if not rule.conditions:
        return f"{text}."
    expected, basis = _basis(model, rule, whole)
    if expected > 0 and 0 < rule.rate < math.inf:
        return f"{text}, which is {against(rule.rate / expected, f'the {target.format(expected)} {basis}')}."
    return f"{text}, against {target.format(expected)} {basis}."


def gain_sentence(model: RuleModel, rule: Rule, whole: Baseline | None = None) -> str:
    """Say how large a rule is, and what it gains or costs."""
    target, nouns, whole = model.target, _nouns(model, rule), whole or model.baseline(rule.value)
    if not rule.conditions:
        return full_stop(f"That is {size_text(target, rule.trials, rule.positives)}")
    share = percent(rule.trials / whole.trials, 2)
    if ratio_sides(target):
        of_numerator = percent(rule.positives / whole.positives if whole.positives else math.nan, 2)
        return full_stop(f"It has {of_numerator} of all {nouns.positives} and {share} of all {nouns.trials}")
    gained = rule.positives - rule.trials * _basis(model, rule, whole)[0]
    size = whole_text(abs(gained)) if abs(gained) >= 10 or target.is_share else significant(abs(gained), 2)
    what = nouns.positives if target.is_share else f"in {nouns.positives}"
    if target.is_share and size in ("0", "1"):
        what = f"of the {nouns.positives}"  # The noun is in the plural.
    verb, about = "gains" if gained > 0 else "loses", "less than 1" if size == "0" else f"about {size}"
    return full_stop(f"With {nouns.of_trials(rule.trials)} ({share} of all), it {verb} {about} {what}")


def rest_sentence(model: RuleModel, value: str | None = None) -> str:
    """Describe what meets no rule. It is empty if nothing does, or if that is not known."""
    rest = next((each for each in model.rest if each.value == value), None)
    if rest is None:
        return ""
    target, share = model.target, percent(rest.trials / model.baseline(value).trials, 2)
    place = f"{where(rest.wordings[0])}, so that no rule applies" if rest.wordings else "where no rule applies"
    return (
        f"{capitalised(place)}, {_nouns(model, rest).rate} is {target.format(rest.rate)}. "
        f"That is {target.nouns.of_trials(rest.trials)} ({share} of all)."
    )


def overall_sentence(model: RuleModel) -> str:
    """Say what the rules stand against: `Overall, the click rate is 1.2 %: 600 clicks in 50,000 page views.`"""
    target, nouns, whole = model.target, model.target.nouns, model.baselines[0]
    if target.values:
        shares = joined([f"{each.value} in {target.format(each.rate)}" for each in model.baselines])
        return f"Overall, {target.name} is {shares} of {nouns.of_trials(whole.trials)}."
    totals = totals_text(target, whole.trials, whole.positives)
    text = full_stop(f"Overall, {nouns.rate} is {target.format(whole.rate)}: {totals}")
    if model.preparation.get("goal") and model.preparation.get("per") == "view":
        return f"{text} {BY_VIEW}"
    return " ".join([text, *landing_sentences(target, model.began_at_goal, whole.positives)])


def unit_sentence(model: RuleModel) -> str:
    """Say what was taken as independent. Rules that were stored without their units get no sentence."""
    if not model.units:
        is_known = model.is_joint and model.steps and model.target.has_own_scale
        return f"The {model.target.nouns.trials} were taken as independent of each other." if is_known else ""
    return f"Rules were tested {joined([f'across {unit}' for unit in model.units])}."


def search_sentence(model: RuleModel) -> str:
    """Say how the rules were searched for, and how many each step left."""
    settings = model.settings
    limits = f"up to {plural(settings.depth or 1, 'condition')}"
    if settings.min_coverage or model.target.has_own_scale:
        limits += f", at least {model.target.nouns.of_trials(settings.min_coverage or 1)}"
    if settings.min_bias:
        limits += f", a difference of at least {model.target.format(settings.min_bias, 2)}"
    if settings.min_effect:
        limits += f", a relative difference of at least {percent(settings.min_effect, 2)}"
    steps = " → ".join(f"{step.name} {step.rules:,}" for step in model.steps)
    return f"{'Exhaustive' if model.exhaustive else 'Beam'} search by method {settings.method}: {limits}. {steps}"


def more_data_text(times: float | None) -> str:
    """Say how much data would be enough: `2.3 times the data`. It is empty if that is not known."""
    if times is None or not math.isfinite(times):
        return ""
    return "a little more data" if times < A_LITTLE_MORE else f"{significant(times, 2)} times the data"


def where(conditions: Conjunction) -> str:
    """Put conditions in words: `where device is phone and hour is under 7`."""
    return f"where {' and '.join(map(_in_words, conditions))}" if conditions else "overall"


def _nouns(model: RuleModel, rule: Rule) -> Nouns:
    """Give the nouns of a rule, which for a nominal target name its own value."""
    if not model.target.values:
        return model.target.nouns
    return RateTarget(model.target.name, rule.value).find_nouns(model.preparation)


def _basis(model: RuleModel, rule: Rule, whole: Baseline) -> tuple[float, str]:
    """Give the rate that a rule stands against, and the words that follow that figure."""
    if rule.expected is None and rule.effect is None:
        return whole.rate, "overall"
    expected = rule.expected
    if expected is None:  # A rule file of version 1 has only the effect.
        expected = float(rule_frame([rule], model.target, model.baselines, ())["expected"].iloc[0])
    others = whole.trials - rule.trials
    is_plain = others > 0 and math.isclose(expected, (whole.positives - rule.positives) / others, rel_tol=0.005)
    return expected, "elsewhere" if is_plain else "expected without this rule"


def _outcomes(target: Target) -> str:
    """Head the positives briefly. Where they are some of the trials, the trials' noun would be taken for traffic."""
    nouns = target.nouns
    if nouns.gains != nouns.trials:
        return capitalised(nouns.gains)
    return "Goals reached" if target.name == "goal" else "Outcomes"


def _value(target: Target) -> Column:
    return Column("value", target.name, tip="The value of the target that the rule is about")


def _expected(target: Target) -> Column:
    tip = f"The {target.noun} that the same {target.nouns.trials} would have without this rule, given the other rules"
    return rate_column(target, "expected", "Expected", tip)


def _effect(target: Target) -> Column:
    write = factor_text if target.effect_noun == "factor" else target.format_effect
    tip = f"Other things being equal, the rule {target.effect_verb} this"
    return Column(target.effect_noun, target.effect_noun.capitalize(), write, tip)


def _in_words(condition: Condition) -> str:
    name, text = condition.attribute, condition.text
    if condition.kind == "interval" and condition.values:
        return f"{name} is from {condition.values[0]} to {condition.values[-1]}"
    if condition.kind == "set" and 1 < len(condition.values) <= MOST_IN_A_SENTENCE:
        *others, last = (value if isinstance(value, str) else exact(value) for value in condition.values)
        return f"{name} is {', '.join(others)} or {last}"
    if condition.low is not None and condition.high is not None:
        return f"{name} is from {exact(condition.low)} to under {exact(condition.high)}"
    for sign, words in _SIGNS_IN_WORDS.items():
        if text.startswith(name + sign):
            return name + words + text.removeprefix(name + sign)
    return text
