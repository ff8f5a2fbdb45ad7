"""Context is added to events in steps: built-in attributes, patterns, look-ups, the weather, and rare values."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..base.errors import ClickstreamError, listing
from ..base.progress import SILENT, Progress
from ..events import Events
from ..events.cleaning.landings import describes_page, without_giveaways
from ..options.context import BUILT_IN, DAYPARTS, DEFAULT_CONTEXT, ContextSettings
from ..options.reading import ReadSettings
from .calendar import add_calendar
from .client import add_client
from .lookups import add_lookup
from .page import add_page, extracted
from .rates import common_values, with_rare_grouped
from .referrers import add_referrer_type, find_own_hosts
from .source import SOURCE, SOURCE_PARTS, add_source
from .weather import add_weather

_SOURCES = {"client": "user agent", "page": "URL", "referrer": "referrer", "calendar": "time"}


def add_context(
    events: Events, settings: ContextSettings, wanted: Collection[str] | None = None, progress: Progress = SILENT
) -> Events:
    """Add context to events, and put the settings that will repeat it on other events in their `preparation`.

    `wanted` names the columns that will be used. Built-in attributes among them are added, and no others unless
    the settings ask for them. A column that the events already have is never replaced.
    """
    before = events
    keys = [ours for lookup in settings.lookups for ours, _ in lookup.keys] + [settings.weather_place or ""]
    asked = _asked(events, settings, wanted)
    needed = [*asked, *keys, *(extraction.column or "" for extraction in settings.extractions)]
    adds_source = events.in_full is not None and SOURCE not in events and (wanted is None or SOURCE in wanted)
    needed += SOURCE_PARTS if adds_source else ()
    extracted_names = [extraction.name for extraction in settings.extractions]
    built_in = set(needed) - set(extracted_names)
    events, settings = _add_built_in(events, settings, built_in, progress.part(0, 0.6, "Adding context"))
    derived = tuple(name for name in events.names if name not in before and name in asked)
    events = _add_extractions(events, settings)
    only_keys = {name for name in needed if name not in asked and name not in before}
    if adds_source:
        events = add_source(events)
    # A look-up may give the place of the weather, so the weather comes after.
    of_page = _of_the_page(events, settings)
    for lookup in settings.lookups:
        known = events.names
        events = add_lookup(events, lookup, settings, progress.part(0.6, 0.8, "Joining look-ups"))
        if any(ours in of_page for ours, _ in lookup.keys):
            of_page |= set(events.names) - set(known)
    if settings.weather:
        events = add_weather(events, settings, progress.part(0.8, 0.9, "Joining the weather"))
    # Tables can bring a column under the name of a built-in attribute, so only now is it sure to be missing.
    _require_sources(events, settings, settings.context or () if wanted is None else wanted)

    events = replace(events, attributes=tuple(name for name in events.attributes if name not in only_keys))
    if events.in_full is not None and ReadSettings.from_stored(events.preparation).has_landings:
        events = without_giveaways(events, of_page)
    added = [name for name in events.attributes if name not in before and (wanted is None or name in wanted)]
    events, settings = _group_rare(events, settings, added, progress.part(0.9, 1, "Grouping rare values"))
    # Recorded, because a table's own column may have the name of a built-in attribute.
    settings = replace(settings, context=derived or settings.context)
    return replace(events, preparation=_extended(events.preparation, settings.to_options()))


def _of_the_page(events: Events, settings: ContextSettings) -> set[str]:
    """Name the columns that say which page a row is, and those that were extracted from them."""
    names = {name for name in events.names if describes_page(events, name) or name == settings.url_column}
    return names | {each.name for each in settings.extractions if each.column is None or each.column in names}


def _extended(preparation: Mapping[str, Any], options: Mapping[str, Any]) -> dict[str, Any]:
    """Add options to a preparation. Context can be added more than once, so lists and tables are merged."""
    both = preparation.keys() & options.keys()
    lists = {
        name: list(dict.fromkeys([*preparation[name], *options[name]]))
        for name in both & {"context", "extract", "join"}
    }
    tables = {name: {**preparation[name], **options[name]} for name in both & {"tables", "rare_kept"}}
    return {**preparation, **options, **lists, **tables}


def available_context(events: Events, settings: ContextSettings) -> list[str]:
    """List the built-in attributes that these events have a source for, and lack."""
    columns = _source_columns(events, settings)
    return [name for group, names in BUILT_IN.items() if columns[group] for name in names if name not in events]


def _source_columns(events: Events, settings: ContextSettings) -> dict[str, str | None]:
    """Name the column that each group of built-in attributes comes from, if there is one."""
    return {
        "client": settings.agent_column or events.fields.user_agent,
        "page": settings.url_column or events.fields.url,
        "referrer": settings.referrer_column or events.fields.referrer,
        "calendar": events.fields.time,
    }


def _asked(events: Events, settings: ContextSettings, wanted: Collection[str] | None) -> list[str]:
    """List the attributes that are asked for: by name, by default for a log, or by a setting that implies one."""
    if wanted is not None:
        return list(wanted)
    if settings.context is not None:
        return list(settings.context)
    if events.access_log:
        return list(DEFAULT_CONTEXT)
    implied = {"day_type": settings.holidays, "daypart": settings.dayparts != DAYPARTS, "season": settings.southern}
    if any(implied.values()):
        events.time("The calendar")
    return [name for name, given in implied.items() if given]


def _require_sources(events: Events, settings: ContextSettings, names: Collection[str]) -> None:
    """Refuse a built-in attribute that the events neither have nor have a source for."""
    columns = _source_columns(events, settings)
    for group, members in BUILT_IN.items():
        lacking = [name for name in members if name in names and name not in events]
        if columns[group] or not lacking:
            continue
        if lacking[0] in map(str.lower, events.names):
            events.column(lacking[0])  # This raises the usual error, which suggests the column's own spelling.
        if group == "calendar":
            events.time(f"The attribute {lacking[0]!r}")  # This raises the usual error for a missing time.
        origin = f"The attribute {lacking[0]!r} comes from the {_SOURCES[group]}"
        if events.access_log:
            raise ClickstreamError(f"{origin}, which this log's format lacks.")
        raise ClickstreamError(f"{origin}; say which of {listing(events.names)} holds that.")


def _add_built_in(
    events: Events, settings: ContextSettings, needed: Collection[str], progress: Progress
) -> tuple[Events, ContextSettings]:
    """Add the needed attributes that have a source. The settings come back with the site's hosts, if found here."""
    possible = available_context(events, settings)
    names = {group: [name for name in BUILT_IN[group] if name in needed and name in possible] for group in BUILT_IN}
    agent, url, referrer, _ = _source_columns(events, settings).values()
    if agent and names["client"]:
        events = add_client(events, agent, names["client"], progress.part(0, 0.5))
    if url and names["page"]:
        events = add_page(events, url, names["page"], progress.part(0.5, 0.6))
    if referrer and names["referrer"]:
        every = _all_events(events, url, referrer)
        if settings.own_hosts is None and (found := find_own_hosts(every, url, referrer, progress.part(0.6, 0.8))):
            settings = replace(settings, own_hosts=tuple(found))
            events = events.with_notes(f"Referrers from {listing(found)} count as internal.")
        events = add_referrer_type(events, referrer, settings.own_hosts or (), progress.part(0.8, 0.9))
    if names["calendar"]:
        events = add_calendar(events, names["calendar"], settings, progress.part(0.9, 1))
    return events, settings


def _all_events(events: Events, *columns: str | None) -> Events:
    """Give all the events of visits, if they have these columns: a visit's first seldom shows the site's own host."""
    in_full = events.in_full
    return in_full if in_full and all(name in in_full for name in columns if name) else events


def _add_extractions(events: Events, settings: ContextSettings) -> Events:
    for extraction in settings.extractions:
        column = extraction.column or _source_columns(events, settings)["page"]
        if column is None:
            raise ClickstreamError(f"There is no URL to take {extraction.name!r} from; write NAME@COLUMN=REGEX.")
        if extraction.name in events:
            raise ClickstreamError(f"There is a column {extraction.name!r} already; give the pattern another name.")
        events = events.with_column(extraction.name, extracted(events.text(column), extraction.pattern), "text")
    return events


def _group_rare(
    events: Events, settings: ContextSettings, added: Sequence[str], progress: Progress
) -> tuple[Events, ContextSettings]:
    """Group the rare values of added attributes. The settings come back with the values that were kept."""
    kept = dict(settings.rare_kept)
    for name in added:
        column = events.column(name)
        if column.kind != "text" or column.order:
            continue
        if settings.rare and name not in kept:
            kept[name] = common_values(events, name, settings.rare, progress)
        if name in kept:
            events = with_rare_grouped(events, name, kept[name])
    return events, replace(settings, rare_kept=kept)
