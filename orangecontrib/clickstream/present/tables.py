"""How a table of results is described, and the columns and number formats that several tables share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from ..base.text import ENDLESS_FACTOR, amount, capitalised, relative, significant
from ..counts import Target
from ..counts.nouns import column_noun


@dataclass(frozen=True)
class Column:
    """A column says how one column of a frame is shown. Plain text uses only the title and the format."""

    key: str | int
    title: str = ""
    format: Callable[..., str | None] | None = None
    tip: str = ""
    """Explains the column, on its header."""
    colour: Callable[[Any], str | None] | None = None
    """Gives a value's colour, by its name in the theme."""
    stretch: bool = False
    width: int = 0
    """In pixels; by default, what the texts need. For a stretched column, the least."""
    also: tuple[str, ...] = ()
    """Other columns of the frame, whose values `format` takes too."""


class Listing(NamedTuple):
    """A listing is a frame with the columns to show of it. Those that the frame lacks are passed over."""

    frame: pd.DataFrame
    columns: Sequence[Column]

    @property
    def shown(self) -> list[Column]:
        return [column for column in self.columns if column.key in self.frame]

    def is_numeric(self, column: Column) -> bool:
        return self.frame[column.key].dtype.kind in "iuf"

    def without(self, *keys: str) -> "Listing":
        return self._replace(columns=[column for column in self.columns if column.key not in keys])

    def texts(self) -> list[tuple[str, ...]]:
        """Write the header, and then each row."""
        return list(zip(*([column.title, *self._cells(column)] for column in self.shown), strict=True))

    def _cells(self, column: Column) -> list[str]:
        write: Callable[..., str | None] = column.format or str
        is_known = self.frame[column.key].notna().tolist()
        rows = zip(*(self.frame[key].tolist() for key in (column.key, *column.also)), strict=True)
        return [write(*row) or "" if known else "" for row, known in zip(rows, is_known, strict=True)]


def rate_text(target: Target) -> Callable[[float], str]:
    """Give the function that writes a target's rates. Means often differ only late, so they get a digit more."""
    return partial(target.format, digits=3 if target.is_share else 4)


def column_title(name: str) -> str:
    """Head one of the data's own columns: `Total_Conversion` is `Total conversions`."""
    noun = column_noun(name)
    return name if noun.lower() == name.lower() else capitalised(noun)


def rate_name(target: Target) -> str:
    """Head a column of rates or means. A ratio has a name of its own, such as `Cost per click`."""
    return capitalised(target.nouns.rate.removeprefix("the ") if ratio_sides(target) else target.noun)


def factor_text(factor: float) -> str:
    return f"×{significant(factor)}" if factor < ENDLESS_FACTOR else "×∞"


def relative_text(factor: float) -> str:
    """Write a quotient for a table: `95 % lower`, `3.2 times`."""
    return relative(factor, as_high="")


def against(factor: float, other: str) -> str:
    """Set a figure against an `other` by their quotient: `95 % lower than ...`, `3.2 times ...`."""
    text = relative_text(factor)
    link = " than" if text.endswith(("higher", "lower")) else " as" if text.endswith("same") else ""
    return f"{text}{link} {other}"


def whole_text(number: float) -> str:
    return amount(round(number))


def signed(value: float) -> str:
    """Write a difference with its sign: `+1,204`, `−0.35`."""
    text = whole_text(abs(value)) if abs(value) >= 10 else significant(abs(value), 2)
    return f"{'−' if value < 0 else '+'}{text}" if abs(value) > 1e-9 else "0"


def rate_column(target: Target, key: str = "rate", title: str = "", tip: str = "") -> Column:
    return Column(key, title or rate_name(target), rate_text(target), tip)


def ratio_sides(target: Target) -> tuple[str, str] | None:
    """Name a ratio's numerator and denominator. Other targets have none."""
    return (target.nouns.positives, target.nouns.trials) if target.kind == "ratio" else None


def size_text(target: Target, trials: float, positives: float) -> str:
    """Say how much data a rate rests on: `1,200 visits`, or for a ratio `4,310 in cost and 96 conversions`."""
    if ratio_sides(target):
        return f"{target.nouns.of_gains(positives)} and {target.nouns.of_trials(trials)}"
    return target.nouns.of_trials(trials)


def totals_text(target: Target, trials: float, positives: float) -> str:
    """Give the sums behind a rate: `600 clicks in 50,000 page views`, `20 of 957 visits`."""
    nouns = target.nouns
    if ratio_sides(target) or target.values or not target.name:
        return size_text(target, trials, positives)
    if nouns.gains == nouns.trials:
        return f"{amount(positives)} of {nouns.of_trials(trials)}"
    gains = nouns.of_gains(positives)
    return f"{gains} {'from' if ' in ' in gains else 'in'} {nouns.of_trials(trials)}"


def trials_column(target: Target, tip: str = "") -> Column:
    """Describe the column of trials under the data's own noun. For a ratio it is the denominator."""
    return Column("trials", capitalised(target.nouns.trials), amount, tip or f"How many {target.nouns.trials} it has")


def interval_column(target: Target, key: str = "rate") -> Column:
    """Describe the column of the interval whose ends are `key_low` and `key_high`."""
    write = rate_text(target)

    def both_ends(low: float, high: float) -> str:
        first, last = write(low), write(high)
        unit = last.partition(" ")[2]
        return f"{first.removesuffix(' ' + unit)} – {last}"

    return Column(
        f"{key}_low", "95 % interval", both_ends, "Where the true figure very likely lies", also=(f"{key}_high",)
    )


ARROWS = {"high": "▲", "low": "▼"}
ARROW = Column("direction", " ", ARROWS.get, "▲ higher than expected, ▼ lower", colour=str, width=22)
RULE = Column("rule", "Rule", stretch=True)
