"""The options that add context to events."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from ..base.errors import ClickstreamError, require_choice
from .declaration import OptionGroup, option
from .specs import Extraction, Lookup
from .topics import CONTEXT

BUILT_IN = {
    "client": ("device", "os", "browser"),
    "page": ("section", "depth", "utm_source", "utm_medium", "utm_campaign"),
    "referrer": ("referrer_type",),
    "calendar": ("hour", "daypart", "weekday", "day_type", "month", "season"),
}
"""The attributes that need no other file, by what they are derived from."""
DEFAULT_CONTEXT = (*BUILT_IN["client"], "section", *BUILT_IN["referrer"], *BUILT_IN["calendar"])
DAYPARTS = ("night=0", "morning=7", "work_hours=9", "lunch=12", "work_hours=13", "evening=18")


@dataclass(frozen=True)
class ContextSettings(OptionGroup):
    """Context."""

    TOPIC = CONTEXT

    context: tuple[str, ...] | None = option(
        None,
        "Add these attributes, such as device,section,daypart. By default a log gets the usual ones, and a table none.",
        "NAMES",
    )
    agent_column: str | None = option(None, "This column holds the user agent. Name it if it is not found.", "COL")
    url_column: str | None = option(None, "This column holds the page's URL. Name it if it is not found.", "COL")
    referrer_column: str | None = option(None, "This column holds the referrer. Name it if it is not found.", "COL")
    own_hosts: tuple[str, ...] | None = option(
        None, "Referrers from these hosts count as internal. By default they are worked out.", "HOSTS"
    )
    extract: tuple[str, ...] = option(
        (),
        "Add an attribute that holds what the pattern captures in the URL, or in the column COL.",
        "NAME[@COL]=REGEX",
        repeated=True,
    )
    dayparts: tuple[str, ...] = option(
        DAYPARTS, "Each part of the day starts at the time that is given for it.", "NAME=HH:MM,..."
    )
    holidays: str | None = option(
        None, "Mark the public holidays of this country or region, such as NL or US-CA, in day_type.", "COUNTRY"
    )
    southern: bool = option(False, "Use the seasons of the southern hemisphere.")
    weather: tuple[str, ...] = option(
        (), "Add the temperature and the conditions from this file of weather readings.", "FILE", repeated=True
    )
    weather_columns: tuple[str, ...] = option(
        (),
        "Name the weather file's columns if they are not found, as in time=Observed,temperature=Out.",
        "ROLE=COL,...",
    )
    weather_unit: str | None = option(None, "Temperatures are in this unit. Give it if the file does not say.", "C|F|K")
    weather_zone: str | None = option(
        None, "The weather readings are in this time zone. The default is the site's.", "ZONE"
    )
    weather_place: str | None = option(
        None, "This column says where each event took place, for a weather file that covers several places.", "COL"
    )
    weather_stale: str | None = option(
        None,
        "A weather reading holds for this long. The default is 3h, or its whole day if it has only a date.",
        "DURATION",
    )
    temperature_bands: tuple[str, ...] = option(
        ("ten-degree",),
        "Temperatures are grouped at these bounds in °C, as in 0,10,20 or cold,5,mild,20,warm, or by the preset "
        "thesis-winter.",
        "BANDS",
    )
    condition_classes: tuple[str, ...] = option(
        ("standard",),
        "Weather whose description matches the pattern gets this name. The presets are thesis-summer and "
        "thesis-winter.",
        "NAME=REGEX",
        repeated=True,
    )
    join: tuple[str, ...] = option(
        (),
        "Add the columns of another table, matching its rows by keys (A,OURS=THEIRS) or by dates (FROM..TO).",
        "FILE:KEY",
        repeated=True,
    )
    tables: Mapping[str, Mapping[str, list[Any]]] = option(
        {}, "These tables are given column by column, and weather and join can name them in place of files.", flags=()
    )
    rare: float = option(0.0, "Added values that are rarer than this share are grouped as 'other'.", "SHARE")
    rare_kept: Mapping[str, list[str]] = option(
        {}, "A rule file notes here which values were not rare when its rules were learned.", flags=()
    )

    def check(self) -> None:
        for name in self.context or ():
            require_choice("context attribute", name, [name for names in BUILT_IN.values() for name in names])
        if not 0 <= self.rare < 1:
            raise ClickstreamError(f"The share below which values are rare must be from 0 to 1, not {self.rare}.")

    def with_paths(self, change: Callable[[str], str]) -> Self:
        """Change the path of each weather file and look-up."""

        def changed(source: str) -> str:
            return source if source in self.tables else str(change(source))

        join = tuple(str(replace(lookup, source=changed(lookup.source))) for lookup in self.lookups)
        return replace(self, weather=tuple(map(changed, self.weather)), join=join)

    @property
    def lookups(self) -> list[Lookup]:
        return [Lookup.parse(text) for text in self.join]

    @property
    def extractions(self) -> list[Extraction]:
        return [Extraction.parse(text) for text in self.extract]
