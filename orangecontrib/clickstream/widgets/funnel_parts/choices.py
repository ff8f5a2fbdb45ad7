"""What Funnel's lists offer: segments and periods to set side by side, and what a visit may have seen."""

import re
from collections.abc import Sequence

import pandas as pd

from ...analysis.funnel import FunnelResult
from ...events.steps import SAW

MOST_VALUES = 20
"""An attribute with more values would bury the others in the list."""
MOST_PERIODS = 12
_TROUBLE = re.compile(r"error|fail|bug|declin|denied|invalid|exception|crash|time.?out", re.IGNORECASE)


def side_choices(funnel: FunnelResult) -> list[str]:
    """List the segments of the visits that enter a funnel, and then their latest months and weeks."""
    choices = []
    for stage in funnel.stages:
        if stage.before != funnel.stages[0].name or stage.counts is None or stage.trials is None:
            continue
        for attribute in stage.counts.attributes:
            is_text = stage.trials.kinds.get(attribute.name) == "text" and not attribute.name.startswith(SAW)
            if is_text and 1 < len(attribute.values) <= MOST_VALUES:
                choices += [_segment(attribute.name, str(value)) for value in attribute.values]
        if stage.counts.period:
            for length in "MW":
                periods = pd.period_range(*stage.counts.period, freq=length)[-MOST_PERIODS:]
                choices += [
                    f"{each.start_time:%Y-%m-%d}..{each.end_time:%Y-%m-%d}" for each in periods if periods.size > 1
                ]
    return list(dict.fromkeys(choices))


def sight_choices(occurring: Sequence[str]) -> dict[str, str]:
    """Label the events and paths that occur. Those named like errors come first, as the likeliest to stop a visit."""
    errors = {step: f"⚠ {step}" for step in like_errors(occurring)}
    return errors | {step: step for step in occurring if step not in errors}


def like_errors(occurring: Sequence[str]) -> list[str]:
    """Pick the events and paths that are named like errors."""
    return [step for step in occurring if _TROUBLE.search(step)]


def _segment(name: str, value: str) -> str:
    """Write a filter in which the name and the value stay text, whatever they hold."""
    return "\"{}\" = '{}'".format(name.replace('"', '""'), value.replace("'", "''"))
