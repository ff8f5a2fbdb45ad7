"""What the monitor saw, as sentences and tables."""

from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd

from ..analysis.monitoring import FADED, HOLDS, REVERSED, SHIFT, UNSURE, Alarm, Monitoring
from ..base.text import capitalised, joined, p_value, percent, plural
from ..counts import Target
from .change import difference_text
from .charts import Lines
from .origin import Origin
from .sections import Answer, Section
from .tables import (
    ARROW,
    RULE,
    Column,
    Listing,
    rate_column,
    rate_name,
    rate_text,
    relative_text,
    signed,
    trials_column,
)

STATUS_SIGNS = {
    HOLDS: "✓ holds",
    UNSURE: "? cannot tell",
    FADED: "⚠ faded",
    REVERSED: "⚠ reversed",
    SHIFT: "⚠ site shift",
}
_COLOURS = {HOLDS: "green", UNSURE: "default"}
_STATUS = Column("status", "Status", STATUS_SIGNS.get, colour=lambda status: _COLOURS.get(status, "purple"))
_PERIOD = Column("period", "Period")
_READING = (
    "The saved rules say what to expect of newer data. An alarm is raised if a rule has faded or reversed, if the "
    "whole site or a new subgroup has moved by more than the usual ups and downs, or if data are missing.",
    "Figures in brackets are those from when the rules were learned. A change in the mix of traffic raises no alarm.",
)


def verdict(monitoring: Monitoring) -> str:
    """Say in one sentence what was found."""
    periods, alarms = plural(len(monitoring.periods), "period"), monitoring.alarms
    if monitoring.is_training_data:
        return "These are the data that the rules were learned from; drift can show only in newer ones."
    if alarms:
        states = Counter(_state(alarm) for alarm in alarms)
        parts = [plural(states[state], f"{state} alarm") for state in ("new", "continuing") if states[state]]
        if over := states["over"]:
            parts.append(f"{plural(over, 'alarm')} that {'is' if over == 1 else 'are'} over")
        return f"{joined(parts)} in {periods}."
    if monitoring.has_too_little_data:
        return f"Too little data to tell, in {periods}."
    unsure = int((monitoring.summary()["status"] == UNSURE).sum())
    return f"No drift in {periods}" + (f"; too little data to tell for {plural(unsure, 'rule')}." if unsure else ".")


def subject(monitoring: Monitoring) -> str:
    """Say what was watched, and when."""
    when = f", {' to '.join(dict.fromkeys(monitoring.days))}" if monitoring.days else ""
    return f"{capitalised(monitoring.target.nouns.rate)}{when}, against the saved rules."


def alarm_line(alarm: Alarm) -> str:
    """Write an alarm so that a new one stands out."""
    label = {"new": "NEW, and already over" if alarm.over else "NEW", "continuing": "Continuing", "over": "Over"}
    return f"{label[_state(alarm)]}: {alarm.text}"


def _state(alarm: Alarm) -> str:
    return "new" if not alarm.continuing else "over" if alarm.over else "continuing"


def mix_sentences(monitoring: Monitoring) -> list[str]:
    """Tell each change of mix, which is no alarm."""
    return [
        f"The mix has changed: {row.rule} went from {percent(row.learned_coverage, 2)} to {percent(row.coverage, 2)} "
        f"of the traffic, which makes {difference_text(monitoring.target, row.contribution)}."
        for row in monitoring.mix.itertuples()
    ]


def findings(monitoring: Monitoring) -> Section:
    """Give the verdict, with the alarms and the mix under it."""
    return Section(verdict(monitoring), [*map(alarm_line, monitoring.alarms), *mix_sentences(monitoring)])


def monitor_answer(monitoring: Monitoring, origin: Origin) -> Answer:
    """Lay out the whole answer: the verdict, the alarms with the new ones first, and then the tables."""
    target, periods = monitoring.target, monitoring.periods
    series = {"Seen": periods["rate"].to_numpy(float), "Expected": periods["expected_rate"].to_numpy(float)}
    title, places = capitalised(target.nouns.rate), np.arange(len(periods), dtype=float)
    chart = Lines(title, places, periods["period"].tolist(), series, target.is_share)
    sections = [
        Section("Alarms", [alarm_line(alarm) for alarm in monitoring.alarms]),
        Section("The mix of traffic", mix_sentences(monitoring)),
        Section("Period by period", (), None, [chart]),
        *tables(monitoring),
    ]
    return Answer(
        subject(monitoring).rstrip("."), [verdict(monitoring)], sections, origin, monitoring.notes, reading=_READING
    )


def tables(monitoring: Monitoring) -> list[Section]:
    """Give those of the tables that have rows."""
    listings = {
        "The whole site": site_period_listing(monitoring, monitoring.target),
        "The rules, over all periods": summary_listing(monitoring, monitoring.target),
        "Subgroups that depart from the model": new_subgroup_listing(monitoring, monitoring.target),
    }
    return [Section(title, (), listing) for title, listing in listings.items() if len(listing.frame)]


def summary_listing(monitoring: Monitoring, target: Target) -> Listing:
    """List the rules, over all periods."""
    return Listing(monitoring.summary(), [ARROW, RULE, _STATUS, Column("since", "Since"), *_now_and_learned(target)])


def rule_period_listing(monitoring: Monitoring, target: Target, rule: str) -> Listing:
    """List the periods of one rule."""
    frame: pd.DataFrame = monitoring.rules[monitoring.rules["rule"] == rule]
    p = Column("log10_p", "Corrected p", p_value, "That the rule has faded, corrected for the rules and periods")
    return Listing(frame, [_PERIOD, _STATUS, trials_column(target), *_now_and_learned(target), p])


def site_period_listing(monitoring: Monitoring, target: Target) -> Listing:
    """List the periods of the whole site."""
    gains = f"{capitalised(target.nouns.gains)} gained by the rules"
    bias = Column("weighted_bias", gains, signed, "What the high rules have above the overall rate, and the low below")
    expected = rate_column(target, "expected_rate", "Expected", "By the rules, for this traffic and these weekdays")
    return Listing(monitoring.periods, [_PERIOD, _STATUS, trials_column(target), rate_column(target), expected, bias])


def new_subgroup_listing(monitoring: Monitoring, target: Target) -> Listing:
    """List the subgroups that depart from the model."""
    columns = [
        ARROW,
        RULE,
        trials_column(target),
        rate_column(target),
        rate_column(target, "predicted_rate", "Model expects"),
        Column("alarm", "Alarm", {True: "⚠ yes", False: "no"}.get, "Is it large, and absent from the training data?"),
    ]
    return Listing(monitoring.new_subgroups, columns)


def _now_and_learned(target: Target) -> list[Column]:
    def pair(key: str, title: str, write: Callable[[float], str]) -> list[Column]:
        return [Column(key, title, write), Column(f"learned_{key}", "Learned", lambda value: f"({write(value)})")]

    rates = pair("rate", rate_name(target), rate_text(target))
    return rates + pair("lift", "Against overall", relative_text) + pair("coverage", "Share", percent)
