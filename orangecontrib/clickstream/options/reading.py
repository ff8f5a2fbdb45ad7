"""The options of reading and cleaning."""

from dataclasses import dataclass

from ..base.errors import ClickstreamError
from .declaration import OptionGroup, option
from .times import parse_duration, zone_named
from .topics import ATTRIBUTES, CLEANING, CLICKS, OUTCOME, READING, VISITS

NO_WINDOW = "none"
NO_COLUMN = "none"
"""As the event or the visit id, this says that there is none, whatever the columns are called."""


@dataclass(frozen=True)
class ReadSettings(OptionGroup):
    """Reading and cleaning."""

    TOPIC = READING

    format: str | None = option(
        None,
        "Give a format's name, or paste the server's LogFormat or log_format. By default the format is recognised.",
        "FORMAT",
    )
    encoding: str | None = option(
        None, "The text has this encoding, such as cp1250. UTF-8, UTF-16 and Windows-1252 need not be named.", "NAME"
    )
    sheet: str | None = option(None, "Read this sheet of a workbook, or this one of a file's several tables.", "NAME|N")
    columns: tuple[str, ...] = option(
        (), "These are the names of the columns, for a table that has no header.", "NAMES"
    )
    decimal: str | None = option(
        None, "Numbers have this decimal mark. Give it if they do not show it themselves.", choices=(".", ",")
    )
    table: str | None = option(
        None,
        "Read this table or query from a database, or this one of a file's several tables.",
        "NAME|SELECT",
        flags=("--table", "--query"),
    )
    engine: str | None = option(
        None, "Count the rows where they are stored, as with spark://local[2] or postgresql://host/database.", "URL"
    )
    time: tuple[str, ...] = option(
        (), "This column holds the time, or these two the date and the time of day. By default it is found.", "COLS"
    )
    time_format: str | None = option(
        None, "Times are written in this format, such as %y%m%d%H. Give it if they are not recognised.", "FORMAT"
    )
    time_zone: str | None = option(
        None,
        "Hours and days are those of this time zone. The default is the offset that the times have, or UTC.",
        "ZONE",
    )
    day_first: bool | None = option(
        None,
        "Say whether the day or the month comes first in a date such as 03/04/2024.",
        flags=("--day-first/--month-first",),
    )
    learned_zone: str | None = option(
        None, "A rule file notes here which zone the times showed when its rules were learned.", flags=()
    )
    learned_returning: bool = option(
        False, "A rule file notes here that who returns was known only from the input's earlier visits.", flags=()
    )
    learned_decimal: str | None = option(
        None,
        "A rule file notes here which decimal mark the numbers had when its rules were learned.",
        choices=(".", ","),
        flags=(),
    )
    visitor: tuple[str, ...] = option(
        (),
        "These columns tell one visitor from another. In a log the default is client,user_agent.",
        "COLS",
        topic=VISITS,
    )
    keep_bots: bool = option(False, "Keep the requests of crawlers, monitors and scripts.", topic=CLEANING)
    keep_agents: tuple[str, ...] = option(
        (),
        "A user agent that holds this text is not taken for a bot.",
        "TEXT",
        flags=("--keep-agent",),
        repeated=True,
        topic=CLEANING,
    )
    bot_addresses: tuple[str, ...] = option(
        (),
        "Drop requests from these addresses or networks, or from those listed in these files.",
        "LIST",
        topic=CLEANING,
    )
    keep_assets: bool = option(
        False, "Keep an access log's requests for images, scripts, styles and fonts.", topic=CLEANING
    )
    since: str | None = option(None, "Keep only the events from this day or time on.", "TIME", topic=CLEANING)
    until: str | None = option(
        None, "Keep only the events to the end of this day, or before this time.", "TIME", topic=CLEANING
    )
    where: str | None = option(
        None, 'Keep only the rows that meet this condition, such as "status < 400".', "CONDITION", topic=CLEANING
    )
    drop: str | None = option(
        None, 'Drop the rows that meet this condition, such as "banner_id = 0".', "CONDITION", topic=CLEANING
    )
    unique: tuple[str, ...] = option(
        (), "Of the rows that agree in these columns, keep only the earliest.", "COLS", topic=CLEANING
    )
    clicks: tuple[str, ...] = option(
        (),
        "Read the clicks from this log, or from this table of the same database.",
        "FILE",
        repeated=True,
        topic=CLICKS,
    )
    click_time: tuple[str, ...] = option(
        (), "This column holds the time in the click log. By default it is found.", "COL", topic=CLICKS
    )
    key: tuple[str, ...] = option(
        (),
        "A click and its impression agree in these columns, as in cb, or cb=click_cb,ip where the names differ.",
        "COLS",
        topic=CLICKS,
    )
    window: str | None = option(
        None,
        "A click counts if it comes within this time, or at any time if this is none. The default is 2h.",
        "DURATION",
        topic=CLICKS,
    )
    fold: tuple[str, ...] = option(
        (), "Impressions that agree in these columns count as one page view.", "COLS", topic=CLICKS
    )
    goal: str | None = option(
        None,
        "Explain which visits reach this event, or a path that this pattern matches, such as ^/checkout.",
        "EVENT|REGEX",
        topic=OUTCOME,
    )
    per: str = option(
        "visit",
        "With a goal, count visits, or count each page view before the goal.",
        choices=("visit", "view"),
        topic=OUTCOME,
    )
    goal_after: tuple[str, ...] = option(
        (),
        "Count only the visits that passed these steps, in this order, on the way to the goal.",
        "STEPS",
        topic=OUTCOME,
    )
    any_order: bool = option(
        False,
        "A visit reaches a step if it has that step and all the earlier ones, in whatever order it took them.",
        topic=OUTCOME,
    )
    count_landings: bool = option(
        False,
        "Count the visits that begin at the goal too. What describes the first page is then no attribute.",
        topic=OUTCOME,
    )
    goal_value: str | None = option(
        None,
        "This column says what the goal's event is worth. The rules are then about the mean worth of a visit.",
        "COL",
        topic=OUTCOME,
    )
    saw: tuple[str, ...] = option(
        (),
        "Add attributes that say whether the visit saw each of these paths or events before the goal.",
        "STEPS",
        topic=ATTRIBUTES,
    )
    allow_unmatched: bool = option(
        False, "A goal or step that matches nothing gives a rate of zero, and not an error.", topic=VISITS
    )
    event: str | None = option(
        None,
        "This column holds the event's name; say none if there is none. By default it is found.",
        "COL",
        topic=VISITS,
    )
    visit: str | None = option(
        None,
        "This column holds the visit's id; say none to cut visits at pauses. By default it is found.",
        "COL",
        topic=VISITS,
    )
    visit_gap: str = option("30m", "A pause of this length ends a visit.", "DURATION", topic=VISITS)

    def check(self) -> None:
        zone_named(self.time_zone or "UTC")
        if self.time_format is not None and "%" not in self.time_format:
            raise ClickstreamError(
                f"Write the time format with % codes, as in %d.%m.%Y %H:%M, not {self.time_format!r}."
            )
        parse_duration(self.visit_gap)
        if self.window is not None and self.window != NO_WINDOW:
            parse_duration(self.window)
        if not all(map(str.strip, self.keep_agents)):
            raise ClickstreamError("An agent to keep needs some of its text; to keep all, use --keep-bots.")
        if self.clicks and not self.key:
            raise ClickstreamError("A click log needs a key: name the column that it shares with the impressions.")
        if self.key and not self.clicks:
            raise ClickstreamError("A key is for matching clicks: name the click log too (--clicks).")
        if self.clicks and self.goal:
            raise ClickstreamError("Give either a click log or a goal, not both.")
        for name in ("goal_after", "count_landings", "goal_value", "saw"):
            if getattr(self, name) and not self.by_visit:
                raise ClickstreamError(f"The option {name!r} needs a goal, that is counted per visit.")
        if not all(map(str.strip, (*self.goal_after, *self.saw))):
            raise ClickstreamError("A step cannot be empty: give an event's name, or a pattern for a path.")

    @property
    def by_visit(self) -> bool:
        """Tell whether there is a goal whose trials are visits."""
        return bool(self.goal) and self.per == "visit"

    @property
    def by_view(self) -> bool:
        """Tell whether there is a goal whose trials are page views."""
        return bool(self.goal) and self.per == "view"

    @property
    def has_landings(self) -> bool:
        """Tell whether visits that begin at the goal are trials. After earlier steps, none can begin there."""
        return self.count_landings and self.by_visit and not self.goal_after

    @property
    def steps(self) -> tuple[str, ...]:
        """List the steps up to and with the goal."""
        return (*self.goal_after, self.goal) if self.goal else ()
