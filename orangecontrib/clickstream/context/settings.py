"""The settings of context, which are also options of the command, of `count` and of a recipe."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar

from ..base.errors import ClickstreamError, require_choice
from ..events.options import from_options, to_options
from .specs import Extraction, Lookup

BUILT_IN = {
    "client": ("device", "os", "browser"),
    "page": ("section", "depth", "utm_source", "utm_medium", "utm_campaign"),
    "referrer": ("referrer_type",),
    "calendar": ("hour", "daypart", "weekday", "day_type", "month", "season"),
}
"""The attributes that need no other file, by what they are derived from."""
DEFAULT_CONTEXT = (*BUILT_IN["client"], "section", *BUILT_IN["referrer"], *BUILT_IN["calendar"])
DAYPARTS = ("night=0", "morning=7", "work_hours=9", "lunch=12", "work_hours=13", "evening=18")

# In these a comma can be part of one item.
_NEVER_SPLIT = ("extract", "join", "weather", "condition_classes")


@dataclass(frozen=True)
class ContextSettings:
    context: tuple[str, ...] | None = None
    """Built-in attributes to add. By default `DEFAULT_CONTEXT` for an access log, and none for a table."""
    agent_column: str | None = None
    url_column: str | None = None
    referrer_column: str | None = None
    own_hosts: tuple[str, ...] | None = None
    """The site's host names, which tell internal referrers. By default they are worked out from the events."""
    extract: tuple[str, ...] = ()
    """`NAME=REGEX` on the URL, or `NAME@COLUMN=REGEX`."""
    dayparts: tuple[str, ...] = DAYPARTS
    """`NAME=HH[:MM]`, the time at which each part of the day starts."""
    holidays: str | None = None
    """A country, or a country and region: `NL`, `US-CA`."""
    southern: bool = False
    """Seasons of the southern hemisphere."""
    weather: tuple[str, ...] = ()
    weather_columns: tuple[str, ...] = ()
    """`ROLE=COLUMN`, where the names do not speak for themselves."""
    weather_unit: str | None = None
    weather_zone: str | None = None
    """The zone of readings whose file does not tell; by default the site's."""
    weather_place: str | None = None
    """The events' column that holds the place, where there are several."""
    weather_stale: str | None = None
    """How long a reading holds: by default 3 hours, or its day if it has only a date."""
    temperature_bands: tuple[str, ...] = ("ten-degree",)
    """A preset, the bounds in °C (`0, 10, 20`), or names between bounds (`cold, 5, mild, 20, warm`)."""
    condition_classes: tuple[str, ...] = ("standard",)
    """A preset, or `NAME=REGEX` on the reading's description; the first that matches decides."""
    join: tuple[str, ...] = ()
    """`FILE:KEY,...`, where a key is `COLUMN`, `OURS=THEIRS`, or the range of dates `FROM..TO`."""
    tables: Mapping[str, Mapping[str, list[Any]]] = field(default_factory=dict)
    """Tables given column by column, which `weather` and `join` can name in place of files."""
    rare: float = 0.0
    """Values of added attributes with less than this share of the events become `other`."""
    rare_kept: Mapping[str, list[str]] = field(default_factory=dict)
    """The values that were not rare when a model was learned."""

    OPTIONS: ClassVar[tuple[str, ...]]

    def __post_init__(self) -> None:
        for name in self.context or ():
            require_choice("context attribute", name, [name for names in BUILT_IN.values() for name in names])
        if not 0 <= self.rare < 1:
            raise ClickstreamError(f"The share below which values are rare must be from 0 to 1, not {self.rare}.")

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> ContextSettings:
        """From a recipe's, a command's or a call's options. Those that are not about context are ignored."""
        return from_options(cls, options, _NEVER_SPLIT)

    def to_options(self) -> dict[str, Any]:
        return to_options(self)

    def with_paths(self, change: Callable[[str], str]) -> ContextSettings:
        def path(source: str) -> str:
            return source if source in self.tables else str(change(source))

        join = tuple(str(replace(lookup, source=path(lookup.source))) for lookup in self.lookups)
        return replace(self, weather=tuple(map(path, self.weather)), join=join)

    @property
    def lookups(self) -> list[Lookup]:
        return [Lookup.parse(text) for text in self.join]

    @property
    def extractions(self) -> list[Extraction]:
        return [Extraction.parse(text) for text in self.extract]


ContextSettings.OPTIONS = tuple(own.name for own in fields(ContextSettings))
