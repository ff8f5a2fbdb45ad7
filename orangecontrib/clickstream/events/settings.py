"""The settings of reading and cleaning, which are also options of the command, of `count` and of a recipe."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..base.errors import ClickstreamError, require_choice
from .options import from_options, parse_duration
from .zones import zone_named

NO_WINDOW = "none"


@dataclass(frozen=True)
class ReadSettings:
    format: str | None = None
    """A format's name, or the server's `LogFormat` or `log_format`. By default each file's is recognised."""
    encoding: str | None = None
    sheet: str | None = None
    decimal: str | None = None
    """`.` or `,`, for numbers that could have either as their decimal mark."""
    table: str | None = None
    """A database's table, or a SELECT."""
    engine: str | None = None
    time: tuple[str, ...] = ()
    """The time column, or a date and a time of day. By default it is found."""
    time_zone: str = "UTC"
    """The site's zone: that of hours and days, and of times written without an offset."""
    day_first: bool | None = None
    visitor: tuple[str, ...] = ()
    keep_bots: bool = False
    bot_addresses: tuple[str, ...] = ()
    """Addresses, networks, and files that list them."""
    keep_assets: bool = False
    where: str | None = None
    """A condition that rows must meet."""
    drop: str | None = None
    """A condition that rows must not meet."""
    unique: tuple[str, ...] = ()
    """Of rows that agree in these columns, the earliest is kept."""
    clicks: tuple[str, ...] = ()
    """The click log: files, or a table in the same database."""
    click_time: tuple[str, ...] = ()
    key: tuple[str, ...] = ()
    """The columns on which clicks match impressions, as `NAME` or `OURS=THEIRS`."""
    window: str | None = None
    """How long after its impression a click may come: 2 hours unless given, or `none`."""
    fold: tuple[str, ...] = ()
    """Impressions that agree in these columns are one page view."""
    goal: str | None = None
    """A regular expression. A page view is positive if a path that matches is requested later in its visit."""
    visit_gap: str = "30m"

    def __post_init__(self) -> None:
        zone_named(self.time_zone)
        parse_duration(self.visit_gap)
        if self.window not in (None, NO_WINDOW):
            parse_duration(self.window or "")
        if self.decimal is not None:
            require_choice("decimal mark", self.decimal, (".", ","))
        if self.clicks and not self.key:
            raise ClickstreamError("A click log needs a key: name the column that it shares with the impressions.")
        if self.key and not self.clicks:
            raise ClickstreamError("A key is for matching clicks: name the click log too (--clicks).")
        if self.clicks and self.goal:
            raise ClickstreamError("Give either a click log or a goal, not both.")

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> ReadSettings:
        return from_options(cls, options, never_split=("clicks",))
