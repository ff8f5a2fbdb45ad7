"""What was counted, before any question is asked of it."""

import numpy as np
import pandas as pd

from ..base.text import amount, capitalised, full_stop, plural
from ..counts import Counts, sums_by
from ..counts.coding import label
from .charts import MOST_BARS, Bar, Bars, Chart, Lines
from .dates import day_text
from .origin import Origin
from .sections import Answer, Section
from .tables import Column, Listing, totals_text

MOST_EXAMPLES = 4


def counts_sentence(counts: Counts) -> str:
    """Say how many rows became how many, and what they hold."""
    target = counts.target
    text = f"{plural(counts.rows, 'row')} merged into {amount(len(counts))}: {totals_text(target, *counts.totals)}"
    text = full_stop(text)
    if not target.name or target.values:
        return text
    return f"{text} {capitalised(target.nouns.rate)} is {target.format(counts.rate)}."


def counts_answer(counts: Counts) -> Answer:
    """Describe counts by their totals and their attributes."""
    rows = []
    for attribute, margin in zip(counts.attributes, counts.margins, strict=True):
        occurring = np.count_nonzero(margin[1:].any(axis=1))
        commonest = np.argsort(-margin[1:, 0], kind="stable")[: min(occurring, MOST_EXAMPLES)]
        examples = ", ".join(label(attribute.values[code]) for code in commonest)
        rows.append((attribute.name, occurring, examples))
    frame = pd.DataFrame(rows, columns=["attribute", "values", "examples"])
    columns = [
        Column("attribute", "Attribute"),
        Column("values", "Values", amount),
        Column("examples", "The commonest"),
    ]
    section = Section("Attributes", (), Listing(frame, columns), _charts(counts, frame))
    return Answer("What was counted", [counts_sentence(counts)], [section], Origin.of_counts(counts), counts.notes)


def _charts(counts: Counts, attributes: pd.DataFrame) -> list[Chart]:
    """Draw the traffic and the rate by day or, without days, the number of each attribute's values."""
    side, target = counts.days, counts.target
    if side is None or not len(side.group):
        bars = [
            Bar(name, 0, size, amount(size)) for name, size, _ in attributes.head(MOST_BARS).itertuples(index=False)
        ]
        return [Bars("Values of each attribute", bars, False)]
    trials, positives = (sums_by(side.group, each, len(side.labels)) for each in (side.trials, side.positives))
    days, trials, positives = (each[trials > 0] for each in (side.labels, trials, positives))
    places, labels = days.astype("datetime64[D]").astype(float), [day_text(day) for day in days]
    charts: list[Chart] = [Lines(f"{capitalised(target.nouns.trials)} by day", places, labels, {"": trials}, False)]
    if target.name and not target.values:
        title = f"{capitalised(target.nouns.rate)}, by day"
        charts.append(Lines(title, places, labels, {"": positives / trials}, target.is_share))
    return charts
