"""A table's usual outcomes, such as "Clicks of Impressions", are offered as a list with the likeliest first."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from ..base.progress import Progress
from ..counts.coding import label
from ..counts.names import COST_NAME, column_for, named_like_average
from ..counts.positives import are_yes_or_no
from ..events import Column, Events, sql

ROWS_LOOKED_AT = 200
MOST_OF_A_KIND = 3
_FIGURES = {
    "cost": COST_NAME,
    "revenue": r"revenue|\b(value|valor|valeur)\b|wert|umsatz|receita|ingresos",
    "conversions": r"convers|orders|purchases|transactions|^(sales|results|leads|key events|sign ?ups)$|compras|käufe",
    "clicks": r"\b(clicks?|cliques|clics|klicks)\b|interactions|interaktionen|^engaged sessions|^bounces$",
    "impressions": r"\bimpr(\.|ess\w+|esiones)?$|^trials$",
    "visits": r"^(nb )?(sessions|visits|besuche|sessões|sesiones|visites)$",
    "views": r"^(page ?)?views$",
    "visitors": r"^(total |active |unique )?(users|visitors)$",
}
"""These patterns know a report's figures by their names. A name belongs to the first kind that it fits."""
_SHARES = (
    ("clicks", "impressions"),
    ("conversions", "visits"),
    ("clicks", "views"),
    ("clicks", "visits"),
    ("conversions", "visitors"),
    ("conversions", "clicks"),
    ("conversions", "views"),
    ("conversions", "impressions"),
)
_RATIOS = (
    ("cost", "conversions"),
    ("cost", "clicks"),
    ("revenue", "cost"),
    ("revenue", "visits"),
    ("revenue", "clicks"),
    ("views", "visits"),
    ("views", "visitors"),
)


class Outcome(NamedTuple):
    """An outcome has a title for the list, and the `Choices` that it stands for."""

    title: str
    choices: dict[str, Any]

    @classmethod
    def of_figures(cls, part: str, whole: str, is_ratio: bool) -> "Outcome":
        choices = {"counted": True, "positives": part, "trials": whole, "is_ratio": is_ratio}
        return cls(f"{part} {'per' if is_ratio else 'of'} {whole}", choices)

    @classmethod
    def of_column(cls, title: str, name: str) -> "Outcome":
        return cls(title, {"counted": False, "target": name})


def usual_outcomes(events: Events, progress: Progress) -> list[Outcome]:
    """List what the table's owner may want to explain: its shares and ratios, or else its columns of yes and no."""
    if events.access_log or events.fields.outcome:
        return [Outcome.of_column(title, name) for title, name in _given_by_cleaning(events).items() if name]
    numbers = [name for name, kind in events.kinds.items() if kind in ("integer", "number")]
    figures = _by_kind(numbers)
    shares, ratios = (list(_pairs(figures, kinds)) for kinds in (_SHARES, _RATIOS))
    # A click stays a share of its impressions, although a report may book the two on different days.
    exceeding = _exceeding(events, [pair for pair in shares if pair[0] not in figures["clicks"]], progress)
    of_report = [Outcome.of_figures(*pair, is_ratio=pair in exceeding) for pair in shares]
    of_report += [Outcome.of_figures(*pair, is_ratio=True) for pair in ratios]
    if shares:
        return of_report
    flags = _flags(events, progress)
    amounts = [name for name in (*figures["revenue"], *figures["cost"]) if name not in flags]
    of_rows = [Outcome.of_column(f"Share of rows with {name}", name) for name in flags]
    return [*of_rows, *of_report, *(Outcome.of_column(f"Average {name}", name) for name in amounts)]


def _given_by_cleaning(events: Events) -> dict[str, str | None]:
    title = "Reaching the goal" if events.preparation.get("goal") else "Being clicked"
    return {"The goal's average value": events.fields.value, title: events.fields.outcome}


def _by_kind(numbers: Iterable[str]) -> dict[str, list[str]]:
    """Sort the figures that add up by what they count. Of a kind, the shortest name is the likeliest."""
    figures: dict[str, list[str]] = {kind: [] for kind in _FIGURES}
    for name in sorted(numbers, key=len):
        words = name.replace("_", " ").strip().lower()
        kind = next((kind for kind, pattern in _FIGURES.items() if re.search(pattern, words)), None)
        if kind is not None and not named_like_average(name):
            figures[kind].append(name)
    return figures


def _pairs(figures: dict[str, list[str]], kinds: Iterable[tuple[str, str]]) -> Iterable[tuple[str, str]]:
    for upper, lower in kinds:
        yield from ((a, b) for a in figures[upper][:MOST_OF_A_KIND] for b in figures[lower][:MOST_OF_A_KIND])


def _exceeding(events: Events, pairs: list[tuple[str, str]], progress: Progress) -> set[tuple[str, str]]:
    """Find the pairs whose first figure is above the second in some row, and so is no share of it."""
    if not pairs:
        return set()
    tests = {str(at): sql.flag(events[part] > events[whole]) for at, (part, whole) in enumerate(pairs)}
    figures = {key: Column(sql.total(test), "integer") for key, test in tests.items()}
    rows = events.aggregate((), figures, progress).iloc[0].fillna(0)
    return {pair for pair, exceeds in zip(pairs, rows, strict=True) if exceeds}


def _flags(events: Events, progress: Progress) -> list[str]:
    """List the columns that start with nothing but yes and no; first the one that is named as outcomes are."""
    rows = events.some(ROWS_LOOKED_AT, progress=progress) if events.names else {}
    values = {name: [label(value) for value in rows[name].dropna().unique()] for name in rows}
    flags = [name for name, own in values.items() if own and are_yes_or_no(own) and events.kinds.get(name) != "number"]
    return sorted(flags, key=lambda name: name != column_for("target", flags))
