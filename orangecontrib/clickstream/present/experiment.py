"""An experiment's three answers as tables and in words."""

import math
from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from ..analysis.experiments.reading import Reading
from ..base.text import ENDLESS_FACTOR, amount, capitalised, joined, p_value, percent, plural, relative, significant
from ..counts import Target
from .charts import MOST_BARS, Bar, Bars
from .origin import Origin
from .sections import Answer, Section
from .tables import ARROWS, Column, Listing, rate_column, relative_text, trials_column

MOST_NAMED = 3
_ARM = Column("arm", "Variant")
_VERDICT_COLOURS = {"higher": "high", "lower": "low"}
_READING = (
    "Each variant of the test is compared with the control. A verdict of higher or lower is beyond chance; "
    "alike means that any difference is too small to matter; otherwise the data cannot tell yet.",
    "A subgroup is listed only if a variant does clearly better or worse there than elsewhere. What it gains to "
    "give subgroups their own variants is measured on data that it was not made from.",
)


def sections(reading: Reading) -> list[Section]:
    """Give the three answers in order."""
    return [
        Section("Which variant wins?", [*verdict(reading), *runner_up(reading), method(reading)], arm_listing(reading)),
        Section("For whom?", [for_whom(reading)], subgroup_listing(reading)),
        Section("What to do?", [recommendation(reading), *gain_on_control(reading)], policy_listing(reading)),
    ]


def experiment_answer(reading: Reading, origin: Origin) -> Answer:
    """Lay out the whole answer: what to ship, and then the three questions with their pictures."""
    winner, whom, policy = sections(reading)
    rows, target = forest_frame(reading), reading.target
    rates = [
        Bar(str(arm), 0, row["rate"], target.format(row["rate"]), _VERDICT_COLOURS.get(row["verdict"], "default"))
        for arm, row in reading.arms.iterrows()
    ]
    by_arm = [
        Bars(capitalised(outcome_name(target)), rates, target.is_share),
        _forest(reading, rows[rows["subgroup"] < 0]),
    ]
    if "Measure" in origin.facts:
        origin = replace(origin, facts={**origin.facts, "Measure": capitalised(outcome_name(target))})
    by_subgroup = [_forest(reading, rows)] if len(reading.subgroups) else []
    return Answer(
        f"Which variant is best for {outcome_name(target)}",
        [decision(reading), *exception(reading), *split_check(reading)],
        [winner._replace(charts=by_arm), whom._replace(charts=by_subgroup), policy],
        origin,
        reading.notes,
        reading.warnings,
        _READING,
    )


def decision(reading: Reading) -> str:
    """Say which arm to ship, or that it is too early to say."""
    arms, advice, control = reading.arms, reading.advice, reading.control
    if advice is None:
        return f"{_winner(reading)}. The tables say by how much."
    best, verdicts = advice.best_arm, arms["verdict"]
    if advice.gain.interval()[0] > 0 and len(advice.policy.lines) > 1:
        return f"Give each subgroup its own variant, as listed below: that does better than {best} for everyone."
    if reading.settings.cost:
        return f"After costs, {best} did best. The table says which differences are beyond chance, before costs."
    if best != control and verdicts[best] in _VERDICT_COLOURS:
        if (lead := reading.lead) is None or lead.best != best:
            return f"Ship {best}: it clearly beats {control}."
        if lead.is_clear:
            return f"Ship {best}: it clearly beats {_named(arms.index.drop(best))}."
        rival = "Another variant" if lead.runner_up == control else lead.runner_up
        return f"Ship {best}: it clearly beats {control}. {rival} may be as good."
    if best == control and verdicts.iloc[1:].isin(list(_VERDICT_COLOURS)).all():
        return f"Keep {control}: it clearly beats {_named(arms.index[1:])}."
    if (verdicts == "cannot tell").any():
        return f"There is no winner yet. Keep {control} for now, or let the test run on."
    return f"No variant is better by enough to matter, so keep {control}."


def exception(reading: Reading) -> list[str]:
    """Name the subgroup in which the best variant clearly loses, if there is one. Of several, take the worst.

    A variant can lose to the control within a subgroup or outside it. The control can lose to any variant.
    """
    if reading.advice is None:
        return []
    best, control, losses = reading.advice.best_arm, reading.control, []
    must_be_higher = ((reading.settings.value or 1) > 0) == (best == control)
    for row in reading.subgroups.to_dict("records"):
        for place, key in (("where", "ratio"), ("outside", "ratio_elsewhere")):
            is_clear = row[f"{key}_low"] > 1 if must_be_higher else row[f"{key}_high"] < 1
            if is_clear and best in (control, row["arm"]):
                losses.append((abs(row[key] - 1), row["arm"], f"{place} {row['rule']} ({_signed_change(row[key])})"))
    if not losses:
        return []
    _, arm, whom = max(losses)
    return [f"But {arm} beats {control} {whom}." if best == control else f"But {best} loses to {control} {whom}."]


def split_check(reading: Reading) -> list[str]:
    """Say that the split was checked, if it passed. One that failed has a warning."""
    due = "as intended" if reading.settings.split else "even"
    return [f"The split was checked, and looks {due}."] if reading.is_split_sound else []


def runner_up(reading: Reading) -> list[str]:
    """Say whether the best variant clearly beats the next best, unless one of the two is the control."""
    if (lead := reading.lead) is None or reading.control in (lead.best, lead.runner_up):
        return []
    test = f"corrected p {_p_text(lead.p)}, which allows for having picked these two"
    if not lead.is_clear:
        return [f"{lead.best} did best, but the data cannot tell it from {lead.runner_up} ({test})."]
    size = f": {relative(lead.ratio)}" if math.isfinite(lead.ratio) else ""
    return [f"{lead.best} also clearly beats the runner-up, {lead.runner_up}{size} ({test})."]


def gain_on_control(reading: Reading) -> list[str]:
    """Say what it gains to give everyone the best variant in place of the control."""
    advice, settings, control = reading.advice, reading.settings, reading.control
    if advice is None or advice.best_arm == control:
        return []
    row = reading.arms.loc[advice.best_arm]
    extra_cost = settings.cost.get(advice.best_arm, 0) - settings.cost.get(control, 0)
    gains = (row[["difference", "difference_low", "difference_high"]] * (settings.value or 1) - extra_cost).tolist()
    gain, least, most = _gain_texts(reading, gains[0], *sorted(gains[1:]))
    interval = f" (interval: {least} to {most})" if all(map(math.isfinite, gains)) else ""
    return [f"Against {control} for everyone, {advice.best_arm} for everyone gains {gain}{interval}."]


def _gain_texts(reading: Reading, gain: float, low: float, high: float) -> tuple[str, str, str]:
    """Write what one trial gains as `6.8 orders per 1,000 visits`, and its interval's ends on the same scale."""
    target, settings = reading.target, reading.settings
    is_money = settings.value is not None or bool(settings.cost)
    what = "" if is_money else f" {'' if target.is_share else 'in '}{target.nouns.positives}"
    size, per = (1000, target.nouns.of_trials(1000)) if target.has_own_scale else (1, f"unit of {target.nouns.trials}")
    is_in_points = _yes_column(target) is not None and not is_money
    size = 100 if is_in_points else size
    amounts = [significant(size * each).replace("-", "−") if math.isfinite(each) else "∞" for each in (gain, low, high)]
    return amounts[0] + (" percentage points" if is_in_points else f"{what} per {per}"), amounts[1], amounts[2]


def _forest(reading: Reading, rows: pd.DataFrame) -> Bars:
    bars = [
        Bar(
            f"{row.arm}: {row.rule}",
            row.ratio - 1,
            row.ratio - 1,
            _signed_change(row.ratio),
            row.direction,
            (row.ratio_low - 1, row.ratio_high - 1),
        )
        for row in rows.head(MOST_BARS).itertuples()
    ]
    caption = "Thin lines are intervals. One that crosses the dashed line could be no difference at all."
    return Bars(f"Against {reading.control}", bars, True, caption, (0, "no difference"))


def headline(reading: Reading) -> str:
    """Give the plain answer in a few words, where it fails, the policy's gain if that is clear, and the split."""
    advice, sentences = reading.advice, [f"{_winner(reading)}.", *exception(reading)]
    if advice is not None and advice.gain.interval()[0] > 0 and advice.best_worth:
        low, high = (percent(end / abs(advice.best_worth), 2) for end in advice.gain.interval())
        sentences.append(f"Subgroups differ: giving each its best variant adds another {low} to {high}.")
    return " ".join([*sentences, *split_check(reading)]).removesuffix(".")


def _winner(reading: Reading) -> str:
    arms = reading.arms
    is_better = (reading.settings.value or 1) > 0
    better, worse = (arms[arms["verdict"] == way] for way in ("higher", "lower")[:: 1 if is_better else -1])
    if reading.advice is None and (len(better) or len(worse)):
        return "The variants differ"  # A ratio may be better high or low.
    if len(better):
        best = better["rate"].idxmax() if is_better else better["rate"].idxmin()
        ratio = better["ratio"][best]
        beats = f"{best} beats {reading.control}" + (f" ({_signed_change(ratio)})" if 0 < ratio < math.inf else "")
        if (lead := reading.lead) is None or lead.best != best or lead.runner_up == reading.control:
            return beats
        also = f" and the runner-up, {lead.runner_up}" if lead.is_clear else f"; {lead.runner_up} may be as good"
        return f"{beats}{also}"
    if len(worse) == len(arms) - 1:
        return f"{reading.control} wins"
    return "No winner yet" if (arms["verdict"] == "cannot tell").any() else "No variant is better overall"


def verdict(reading: Reading) -> list[str]:
    """Say which arms differ from the control and by how much, and what it would take to tell of the others."""
    arms, noun, sentences = reading.arms, outcome_name(reading.target), []
    clear = arms[arms["verdict"].isin(list(_VERDICT_COLOURS))]
    for arm, row in clear.sort_values("p", kind="stable").head(MOST_NAMED).iterrows():
        if math.isfinite(row["ratio"]) and math.isfinite(row["ratio_high"]):
            change = percent(abs(row["ratio"] - 1), 2)
        else:
            change = _difference_text(reading)(row["difference"])[1:].replace(" pt", " percentage points")
        sentences.append(f"With {arm}, {noun} is {change} {row['verdict']} than with {reading.control}.")
    if len(clear) > MOST_NAMED:
        sentences.append(f"{plural(len(clear) - MOST_NAMED, 'more variant')} can be told from it too.")
    if len(alike := arms.index[arms["verdict"] == "alike"]):
        lift = _round_percent(reading.settings.lift)
        sentences.append(f"With {_named(alike)}, {noun} is within {lift} of that with {reading.control}.")
    if len(unsure := arms[arms["verdict"] == "cannot tell"]):
        sentences.append(f"The data cannot tell {_named(unsure.index)} from {reading.control} yet.{_needed(reading)}")
    return sentences


def method(reading: Reading) -> str:
    """Say what the intervals are."""
    comparisons, level = len(reading.arms) - 1, _round_percent(1 - reading.settings.alpha)
    shared = {1: "", 2: ", for both comparisons together"}.get(comparisons, f", for all {comparisons} together")
    across = f", and hold across {' and '.join(reading.units)}" if reading.units else ""
    return f"Intervals are {level}{shared}{across}."


def for_whom(reading: Reading) -> str:
    """Say for whom the clearest subgroup's arm works, or that there is none."""
    found = reading.subgroups
    if found.empty:
        return "No subgroup was found in which a variant does better or worse, against the control, than elsewhere."
    row = found.loc[found["p"].idxmin()]
    others = f" That is the clearest of {len(found)} subgroups." if len(found) > 1 else ""
    here = relative(row["ratio"])
    link = "than" if here.endswith(("higher", "lower")) else "as"
    return (
        f"Where {row['rule']}, {outcome_name(reading.target)} is {here} with {row['arm']} {link} with "
        f"{reading.control}. Elsewhere it is {relative(row['ratio_elsewhere'])}.{others}"
    )


def recommendation(reading: Reading) -> str:
    """Say what the policy is worth against the best single arm."""
    advice, settings = reading.advice, reading.settings
    if advice is None:
        return "A ratio may be better high or low. For advice, give it a value: 1 if higher is better, −1 if lower."
    best = advice.best_arm
    held_out = reading.target.nouns.trials if advice.held_out == "trials" else advice.held_out
    if len(advice.policy.lines) == 1:
        verdicts = reading.arms["verdict"]
        rivals = verdicts.drop(best) if best == reading.control else verdicts[[best]]
        doubt = "" if rivals.isin(list(_VERDICT_COLOURS)).all() or settings.cost else " But its lead could be chance."
        tried = f" Giving subgroups other variants gained nothing on held-out {held_out}." if advice.held_out else ""
        return f"{best} for everyone did best{', after costs' if settings.cost else ''}.{doubt}{tried}"
    low, high = advice.gain.interval()
    share = f" That is {percent(advice.gain.value / abs(advice.best_worth), 2)} more." if advice.best_worth else ""
    doubt = "" if low > 0 else f" That could be chance, so {best} for everyone may do as well."
    gain, least, most = _gain_texts(reading, advice.gain.value, low, high)
    return (
        f"Against {best} for everyone, choosing by subgroup gains {gain} "
        f"(95 % interval: {least} to {most}, on held-out {held_out}).{share}{doubt}"
    )


def outcome_name(target: Target) -> str:
    """Name what is compared: `the click rate`, `the rate of signed_up`, `the mean of revenue`."""
    column = _yes_column(target)
    return target.nouns.rate if column is None else f"the rate of {column}"


def _yes_column(target: Target) -> str | None:
    """Give `signed_up` for "rows with signed_up": the outcome's column, where nothing says what a row is."""
    column = target.nouns.positives.removeprefix("rows with ")
    return column if target.is_share and column != target.nouns.positives else None


def arm_listing(reading: Reading) -> Listing:
    """List the arms against the control."""
    target, difference = reading.target, _difference_text(reading)
    columns = [
        _ARM,
        Column("verdict", "Verdict", colour=_VERDICT_COLOURS.get),
        trials_column(target),
        Column("positives", _yes_column(target) or capitalised(target.nouns.positives), amount),
        rate_column(target),
        Column("difference", "Difference", difference, "From the control; for a rate, in percentage points"),
        _interval_column("difference", difference),
        Column("ratio", "Relative", relative_text, "To the control"),
        _interval_column("ratio", _signed_change),
        Column("p", "Corrected p", _p_text, "Corrected for the number of variants"),
    ]
    return Listing(reading.arms.reset_index(), columns)


def subgroup_listing(reading: Reading) -> Listing:
    """List the subgroups in which an arm's ratio to the control is unusual."""
    target = reading.target
    columns = [
        Column("direction", " ", ARROWS.get, "▲ a higher ratio than elsewhere, ▼ a lower one", colour=str, width=22),
        _ARM,
        Column("rule", "Subgroup", stretch=True),
        trials_column(target, "In this variant and the control"),
        rate_column(target, tip="With this variant"),
        rate_column(target, "control_rate", "Control", "With the control"),
        Column("ratio", "Relative", relative_text, "The variant's to the control's, in the subgroup"),
        _interval_column("ratio", _signed_change),
        Column("ratio_elsewhere", "Elsewhere", relative_text, "The same ratio outside the subgroup"),
        Column("p", "p against elsewhere", _p_text, "That the two ratios differ, corrected for search and variants"),
    ]
    return Listing(reading.subgroups, columns)


def policy_frame(reading: Reading) -> pd.DataFrame:
    """Give a row for each line of the policy: its `rule`, its `arm`, and the `share` of the trials that it decides."""
    advice = reading.advice
    if advice is None:
        return pd.DataFrame({"rule": [], "arm": [], "share": []})
    arms = [next(iter(line.shares)) for line in advice.policy.lines]
    return pd.DataFrame({"rule": advice.policy.texts, "arm": arms, "share": advice.shares})


def policy_listing(reading: Reading) -> Listing:
    """List the policy's lines, of which the first that a visitor meets decides."""
    whom = Column("rule", "To (the first line that fits)", stretch=True)
    return Listing(policy_frame(reading), [Column("arm", "Give"), whom, Column("share", "Share", percent)])


def forest_frame(reading: Reading) -> pd.DataFrame:
    """Give a forest plot's rows: each arm's ratio for everyone, and then in each of its numbered `subgroup`s."""
    whole = reading.arms.iloc[1:].reset_index().assign(rule="everyone", subgroup=-1)
    whole["direction"] = whole["verdict"].map(_VERDICT_COLOURS).fillna("default")
    parts = reading.subgroups.assign(subgroup=range(len(reading.subgroups)))
    rows = pd.concat([whole, parts] if len(parts) else [whole], ignore_index=True)
    order = rows["arm"].map({arm: at for at, arm in enumerate(whole["arm"])}).argsort(kind="stable")
    names = ["arm", "rule", "subgroup", "direction", "ratio", "ratio_low", "ratio_high"]
    return rows.iloc[order][names].reset_index(drop=True)


def _needed(reading: Reading) -> str:
    """Say how much more data would settle the arm that is nearest to being settled."""
    arms = reading.arms
    if arms["more_data"].isna().all():
        return " That needs more days, or more rows of each variant."
    arm = arms["more_data"].idxmin()
    more = arms["more_data"][arm] - 1
    if reading.visitors is not None:
        size = plural(_rounded(more * reading.visitors), "more visitor")
    elif reading.target.has_own_scale:
        size = f"{amount(_rounded(more * arms['trials'].sum()))} more {reading.target.nouns.trials}"
    else:
        size = f"{significant(more + 1, 2)} times the data"
    seen = abs(arms["ratio"][arm] - 1)
    sought = f"a difference of {_round_percent(reading.settings.lift)}"
    if not seen < reading.settings.lift:
        sought = f"the difference seen with {arm}"
    return f" It takes about {size} to have an 80 % chance of showing {sought}."


def _rounded(number: float) -> int:
    return math.ceil(float(f"{number:.2g}"))


def _named(arms: pd.Index) -> str:
    names = list(map(str, arms))
    return joined(names if len(names) <= MOST_NAMED + 1 else [*names[:MOST_NAMED], f"{len(names) - MOST_NAMED} more"])


def _round_percent(share: float) -> str:
    return f"{100 * share:.4g} %"


def _difference_text(reading: Reading) -> Callable[[float], str]:
    """Give the function that writes differences, all with the decimals that show the surest interval to two digits."""
    scale, unit = (100, " pt") if reading.target.is_share else (1, "")
    width = scale * (reading.arms["difference_high"] - reading.arms["difference_low"]).min()
    decimals = max(1 - math.floor(math.log10(width / 2)), 0) if 0 < width < math.inf else 2

    def write(difference: float) -> str:
        size = f"{abs(difference) * scale:,.{decimals}f}" if math.isfinite(difference) else "∞"
        return f"{'−' if difference < 0 else '+'}{size}{unit}"

    return write


def _interval_column(key: str, write: Callable[[float], str]) -> Column:
    def both_ends(low: float, high: float) -> str:
        return f"{write(low).removesuffix(' pt')} to {write(high).removesuffix(' pt')}"

    return Column(f"{key}_low", "Interval", both_ends, also=(f"{key}_high",))


def _signed_change(ratio: float) -> str:
    """Write a ratio as a change, which is short enough for the end of an interval: `+12 %`."""
    if not ratio < ENDLESS_FACTOR:
        return "+∞"
    return f"{100 * (ratio - 1):+z,.{1 if abs(ratio - 1) < 0.0995 else 0}f} %".replace("-", "−")


def _p_text(p: float) -> str:
    return p_value(math.log10(p) if p > 0 else -math.inf)
