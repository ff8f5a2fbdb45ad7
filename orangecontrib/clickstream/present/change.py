"""Why the rate changed, as sentences, a table and the steps of a waterfall."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from ..analysis.change.comparison import MIX, OVERALL, RATE, REST, Cause, Comparison
from ..base.text import amount, capitalised, percent, significant
from ..counts import Target
from ..counts.nouns import Nouns
from ..options import CompareSettings
from .charts import Bar, Bars, Lines
from .dates import day_text, period_text
from .origin import Origin
from .rules import gained_column
from .sections import Answer, Section
from .tables import Column, Listing, rate_name, rate_text, ratio_sides, totals_text

KIND_NAMES = {RATE: "its own rate", MIX: "its share", OVERALL: "all alike", REST: ""}
SIZEABLE_REST = 0.15
"""The rest gets a sentence if it is this large beside the weightiest cause."""
MOST_PLOTTED = 4
_READING = (
    "A subgroup can change the overall figure in two ways: its own figure moves, or its share of the traffic does. "
    "The contributions add up to the change exactly. For a rate they are in percentage points.",
    "A cause is named only if it is more than chance and the usual ups and downs between days explain, allowing for "
    "all the subgroups that were tried. It says where the change is, not why.",
)


class Step(NamedTuple):
    """A step is one bar of the waterfall."""

    label: str
    start: float
    end: float
    text: str
    side: str
    """`high` for a rise, `low` for a fall, and `default` for the two rates and the rest."""
    part: int | None
    """Its row of the comparison's frame. The two rates have none."""


def nouns_of(comparison: Comparison) -> Nouns:
    return comparison.target.nouns


def difference_text(target: Target, difference: float) -> str:
    """Write a difference of rates: `−0.71 points`, or for a mean `+1.25`."""
    size = abs(difference) * (100 if target.is_share else 1)
    digits = significant(size, 2 if size < 1 else 3) if size > 1e-9 else "0"
    return f"{'−' if difference < 0 else '+'}{digits}{' points' if target.is_share else ''}"


def headline(comparison: Comparison) -> str:
    """Write the two rates: `3.36 % → 2.40 %`."""
    show = rate_text(comparison.target)
    return f"{show(comparison.before)} → {show(comparison.after)}"


def main_cause(comparison: Comparison) -> str:
    """Write what follows the headline: `. Main cause: device=mobile`. Without a cause, it is empty."""
    if not comparison.causes:
        return ""
    cause = comparison.causes[0]
    what = {MIX: f"the share of {cause.rule}", RATE: cause.rule, OVERALL: "a change everywhere"}[cause.kind]
    is_against = cause.contribution * (comparison.after - comparison.before) < 0
    return f". {'Pulling the other way' if is_against else 'Main cause'}: {what}"


def subject(comparison: Comparison) -> str:
    """Say what is compared, and when."""
    rate = capitalised(nouns_of(comparison).rate)
    if comparison.periods is None:
        return f"{rate}, in the later input against the earlier one"
    before, after = map(period_text, comparison.periods)
    return f"{rate}, {after} against {before}"


def totals_sentence(comparison: Comparison) -> str:
    """Give the sums behind the two rates. A rate can fall while the positives rise."""
    before, after = (totals_text(comparison.target, *sums) for sums in comparison.totals)
    return f"Before: {before}. After: {after}."


def sentences(comparison: Comparison) -> list[str]:
    """Give the answer: a sentence for each cause, or why there is none."""
    frame, target = comparison.to_frame(), comparison.target
    whole = difference_text(target, comparison.after - comparison.before)
    usual = "the usual swing" if comparison.periods else "what chance gives"
    if not comparison.causes:
        if comparison.is_unusual:
            return [
                f"The change of {whole} is more than {usual}, but it is spread too thinly to name a cause. "
                "Look for something that affects everyone."
            ]
        return [f"The change of {whole} is within {usual}, so no cause is named."]
    rows = frame.iloc[:-1].itertuples()
    lines = [_cause_sentence(comparison, cause, row) for cause, row in zip(comparison.causes, rows, strict=True)]
    rest = frame["contribution"].iloc[-1]
    if abs(rest) > SIZEABLE_REST * frame["contribution"].abs().iloc[0]:
        lines.append(f"The rest, {difference_text(target, rest)}, has no clear cause.")
    if not comparison.is_unusual and OVERALL not in set(frame["kind"]):
        real = "This cause is" if len(comparison.causes) == 1 else "These causes are"
        lines.append(f"{real} real, though the overall change of {whole} is too small to show it.")
    return lines


def cause_listing(comparison: Comparison) -> Listing:
    """List the parts of the change."""
    target, show, nouns = comparison.target, rate_text(comparison.target), nouns_of(comparison)

    def rates(before: float, after: float) -> str:
        return f"{show(before)} → {show(after)}"

    def shares(before: float, after: float) -> str:
        return f"{percent(before, 2)} → {percent(after, 2)}" if before < 1 else ""

    frame = comparison.to_frame()
    # More traffic with a poor rate lowers the overall rate, but loses nothing.
    frame["gained"] = frame["gained"].where(frame["kind"] != MIX)
    columns = [
        Column("rule", "Cause", stretch=True),
        Column("kind", "What moved", KIND_NAMES.get),
        Column(
            "contribution", "Contribution", lambda part: difference_text(target, part), "These add up to the change"
        ),
        replace(gained_column(target), tip=f"What a change of its own {target.noun} makes in {nouns.positives}"),
        Column(
            "rate_before",
            f"{rate_name(target)}, all days",
            rates,
            "Over all the days of each period",
            also=("rate_after",),
        ),
        Column("share_before", "Share", shares, f"Of {_traffic(comparison)}", also=("share_after",)),
    ]
    return Listing(frame, columns)


def waterfall(comparison: Comparison) -> list[Step]:
    """Lay out the way from the earlier rate to the later one."""
    target, show, level = comparison.target, rate_text(comparison.target), comparison.before
    steps = [Step("Before", level, level, show(level), "default", None)]
    for at, part in enumerate(comparison.parts):
        side = "default" if part.kind == REST else "high" if part.contribution > 0 else "low"
        label = {MIX: f"share of {part.rule}", RATE: part.rule}.get(part.kind, part.rule.capitalize())
        label = label if comparison.causes else "No clear cause"
        steps.append(
            Step(label, level, level + part.contribution, difference_text(target, part.contribution), side, at)
        )
        level += part.contribution
    return [*steps, Step("After", comparison.after, comparison.after, show(comparison.after), "default", None)]


def change_answer(
    comparison: Comparison, settings: CompareSettings | None = None, sources: Sequence[str] = ()
) -> Answer:
    """Lay out the whole answer. `sources` name the files of two inputs, which their joint counts do not know."""
    target, show = comparison.target, rate_text(comparison.target)
    verb = "rose" if comparison.after > comparison.before else "fell"
    moved = f"{verb} from {show(comparison.before)} to" if comparison.after != comparison.before else "stayed at"
    overall, said = f"Overall, it {moved} {show(comparison.after)}.", sentences(comparison)
    first = len(comparison.causes)
    lead = [*said[:first], f"{overall} {totals_sentence(comparison)}", *said[first:]]
    sections = []
    if comparison.causes:
        bars = [Bar(step.label, step.start, step.end, step.text, step.side) for step in waterfall(comparison)]
        chart = Bars("From before to after", bars, target.is_share)
        sections.append(Section("The parts of the change", (), cause_listing(comparison), [chart]))
    if comparison.periods is not None:
        causes = [cause for cause in comparison.causes if cause.conditions][:MOST_PLOTTED]
        sections.append(Section("Day by day", (), None, [_by_day(comparison, cause) for cause in (None, *causes)]))
    own = [] if settings is None else [replace(settings, before=None, after=None)]  # The title has the periods.
    origin = Origin.of_counts(comparison.timeline.counts, *own, sources=sources)
    return Answer(subject(comparison), lead, sections, origin, comparison.notes, reading=_READING)


def _by_day(comparison: Comparison, cause: Cause | None) -> Lines:
    """Follow a cause, or else the whole, through the days."""
    frame, is_share = comparison.over_time(cause.conditions if cause else ()), comparison.target.is_share
    places = frame["day"].to_numpy("datetime64[D]").astype(float)
    if cause is None:
        title, lines = capitalised(nouns_of(comparison).rate), {"rate": "All"}
    elif cause.kind == MIX:
        title, lines, is_share = cause.rule, {"share": "Its share"}, True
    else:
        title, lines = cause.rule, {"rate": "This subgroup", "rest": "The rest"}
    spans = [(name, own[0], own[-1]) for name in ("before", "after") if len(own := places[frame["period"] == name])]
    series = {name: frame[key].to_numpy() for key, name in lines.items()}
    return Lines(
        title, places, [day_text(day) for day in frame["day"].to_numpy("datetime64[D]")], series, is_share, spans=spans
    )


def _cause_sentence(comparison: Comparison, cause: Cause, row: Any) -> str:
    nouns, show = nouns_of(comparison), rate_text(comparison.target)
    part, traffic = difference_text(comparison.target, row.contribution), _traffic(comparison)
    name = nouns.rate.removeprefix("the ") if ratio_sides(comparison.target) else comparison.target.noun
    if row.kind == MIX:
        before, after = percent(row.share_before, 2), percent(row.share_after, 2)
        if not row.share_before:
            return f"{row.rule} is new, with {after} of {traffic} at {show(row.rate_after)}: {part}."
        if not row.share_after:
            return f"{row.rule} is gone, after {before} of {traffic} at {show(row.rate_before)}: {part}."
        own = f"Its {name} is {show(row.rate_after)}, so that alone makes {part}."
        verb = "grew" if row.share_after > row.share_before else "shrank"
        return f"{row.rule} {verb} from {before} to {after} of {traffic}. {own}"
    verb, when = "rose" if row.contribution > 0 else "fell", _when(comparison, row.first_day, row.last_day)
    what = nouns.positives if comparison.target.is_share else f"in {nouns.positives}"
    size = f"{part}, or about {amount(float(f'{abs(row.gained):.2g}'))} {what}"
    if row.kind == OVERALL:
        where = "everywhere else" if any(cause.kind == RATE for cause in comparison.causes) else "everywhere alike"
        return f"The {name} {verb} {where}{when}: {size}."
    rate = comparison.rate_while(cause)
    if (rate > row.rate_before) != (row.contribution > 0):
        verb = f"{'gained on' if row.contribution > 0 else 'fell behind'} the rest, going"
    text = f"{row.rule} {verb} from {show(row.rate_before)} to {show(rate)}{when}"
    return f"{text}. Over the whole period that makes {size}." if when else f"{text}: {size}."


def _traffic(comparison: Comparison) -> str:
    """Name what a subgroup has a share of: the trials, or a ratio's denser side."""
    nouns = nouns_of(comparison)
    return nouns.positives if comparison.timeline.scale.is_inverse else nouns.trials


def _when(comparison: Comparison, first: str | None, last: str | None) -> str:
    if pd.isna(first) or comparison.periods is None:
        return ""
    if last == str(comparison.periods[1].last):
        return f", from {day_text(first, weekday=True)} on"
    if first == last:
        return f", on {day_text(first, weekday=True)}"
    return f", from {day_text(first, weekday=True)} to {day_text(last, weekday=True)}"
