"""This is the one way in, from files, a database or a data frame to clean events.

The readers and the cleaning are imported on use, because Orange imports this module at start-up.
"""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import pandas as pd

from ..base.errors import ClickstreamError
from ..base.files import PathLike
from ..base.progress import SILENT, Progress
from ..counts.dataframes import Frame, as_pandas, is_frame
from ..counts.names import column_for
from ..options import ContextSettings, Roles
from ..options.reading import ReadSettings
from . import sql
from .arrow import recurring_texts
from .audit import account
from .columns import MICROSECOND, WALL_CLOCK, Column, Fields
from .engines import EMBEDDED, Engine, engine_at
from .engines.address import without_password
from .engines.base import is_query
from .event_tables import flat_ga4, with_event_fields, without_ga4_details
from .fields import text_column, visitor_column
from .frame_times import frame_zone
from .query import ROW, Events
from .times import with_time

Inputs: TypeAlias = PathLike | Sequence[PathLike] | Frame
_FILE_NAME = re.compile(r"(?i)\.(csv|tsv|txt|jsonl?|xlsx?|ods|parquet|gz|bz2|xz|zst|zip)$")
ROW_SETTINGS = (
    *("format", "encoding", "sheet", "columns", "decimal", "learned_decimal", "table", "engine"),
    *("time", "time_format", "time_zone", "learned_zone", "day_first"),
)
"""`read_rows` depends on these settings; the others are for `cleaned`."""


def read_events(
    inputs: Inputs,
    settings: ReadSettings | None = None,
    progress: Progress = SILENT,
    roles: Roles | None = None,
    context: ContextSettings | None = None,
) -> Events:
    """Read the inputs and clean them. The events have an outcome if there is a click log or a goal.

    `roles`, if they are known already, tell which of a file's tables is meant, and tell folding what the target is.
    `context` may name the columns of agents and URLs, which cleaning needs too, and files that are no input.
    """
    settings = settings or ReadSettings()
    rows = read_rows(inputs, settings, progress.part(0, 0.5, "Reading"), roles, context)
    return cleaned(rows, inputs, settings, progress.part(0.5, 1), roles)


def cleaned(
    rows: Events, inputs: Inputs, settings: ReadSettings, progress: Progress = SILENT, roles: Roles | None = None
) -> Events:
    """Clean the rows that `read_rows` gave, by `clean_events`. For a goal per visit, then make a row of each visit.

    With a goal, the rows that are left are its trials.
    """
    from .cleaning.trials import as_trials
    from .cleaning.visits import as_visits

    if not settings.by_visit:
        return clean_events(rows, inputs, settings, progress, roles)
    events = clean_events(rows, inputs, settings, progress.part(0, 0.2), roles)
    return as_trials(as_visits(events, settings, progress.part(0.2, 1)), settings, progress.part(1, 1))


def clean_events(
    rows: Events, inputs: Inputs, settings: ReadSettings, progress: Progress = SILENT, roles: Roles | None = None
) -> Events:
    """Find the visitor, read any click log, and clean the rows, but do not yet make visits of them."""
    from .cleaning import clean

    if settings.goal or settings.event or settings.visit:
        rows = with_event_fields(rows, settings.event, settings.visit, progress.part(0, 0))
    if settings.visitor:
        events = with_visitor(rows, settings.visitor)
    else:
        events = with_visitor_found(rows, settings.goal is not None, progress.part(0, 0))
    events = replace(events, preparation={**events.preparation, **_options(inputs, settings)})
    clicks = None
    if settings.clicks:
        clicks = _read_clicks(inputs, events, settings, progress.part(0, 0.1, "Reading clicks"))
    events = clean(events, settings, clicks, roles, progress.part(0.1, 1))
    if clicks is not None:
        events = events.with_notes(*(f"Click log: {note}" for note in clicks.notes))
        if unmatched := events.audit["unmatched_clicks"]:
            is_narrowed = settings.since or settings.until or settings.where or settings.drop
            which = " among the rows that you kept" if is_narrowed else ""
            events = events.with_notes(
                f"{unmatched:,} of {events.audit['clicks']:,} clicks match no impression{which}."
            )
    return events.with_notes(*account(events))


def read_rows(
    inputs: Inputs,
    settings: ReadSettings | None = None,
    progress: Progress = SILENT,
    roles: Roles | None = None,
    context: ContextSettings | None = None,
) -> Events:
    """Give the rows before they are cleaned, and find which columns are their time, URL and other `Fields`."""
    settings, context = settings or ReadSettings(), context or ContextSettings()
    others = (*settings.clicks, *settings.bot_addresses, *context.weather, *(each.source for each in context.lookups))
    events = _source(inputs, settings, engine_at(settings.engine), progress.part(0, 0.95), roles, others)
    told = {name: value for name, value in settings.to_options().items() if name in ("day_first", "time_zone")}
    events = replace(events, preparation={**events.preparation, **told})
    return with_fields(with_time(events, settings.time, settings, progress.part(0.95, 1)), context)


def read_table(path: PathLike, text: Collection[str] = (), day_first: bool | None = None) -> pd.DataFrame:
    """Read a small table, whole. Numbers are numbers; times, and the `text` columns, are spelt as in the file."""
    from .files import read_files

    events = read_files([path], ReadSettings(day_first=day_first), EMBEDDED, SILENT)
    if rejects := events.audit["first_rejected"]:
        raise ClickstreamError(f"{path}: line {rejects[0]['line']:,} {rejects[0]['reason']}.")
    spelt = [name for name in events.names if name in text or events.column(name).kind == "time"]
    events = events.with_columns({name: Column(events.text(name), "text") for name in spelt})
    frame = events.head(events.audit["kept"])
    return frame.astype(dict.fromkeys(frame.select_dtypes("category"), object))


def with_visitor(events: Events, names: Sequence[str], guess: bool = False) -> Events:
    """Make these columns the visitor. If there are none, `guess` looks for the best that there is."""
    if guess and not names:
        return with_visitor_found(events, needed=True)
    for name in names:
        events.column(name)
    attributes = tuple(name for name in events.attributes if name not in names)
    return replace(events, fields=replace(events.fields, visitor=tuple(names)), attributes=attributes)


def with_visitor_found(events: Events, needed: bool, progress: Progress = SILENT) -> Events:
    """Take a cookie for the visitor. In an access log, or if one is `needed`, address and agent will do."""

    def count_distinct(name: str) -> int:
        return events.aggregate((), {name: Column(sql.distinct_count(events[name]), "integer")}, progress).iloc[0, 0]

    if not events.access_log:
        cookie = column_for("visitor", events.names) if needed else visitor_column(events.kinds, count_distinct)
        if cookie:
            return with_visitor(events, [cookie])
    fields = events.fields
    if fields.client is None or not (needed or events.access_log):
        return events
    visitor = (fields.client, fields.user_agent) if fields.user_agent else (fields.client,)
    return replace(events, fields=replace(fields, visitor=visitor))


def frame_events(given: Frame, engine: Engine = EMBEDDED) -> Events:
    """Take a frame as events, with the hidden columns that a file's rows and times would have."""
    frame = flat_ga4(as_pandas(given).reset_index(drop=True))
    hidden = {ROW: pd.Series(range(1, len(frame) + 1), dtype="int64")}
    datetimes = frame.select_dtypes(["datetime", "datetimetz"])
    for name, times in datetimes.items():
        hidden[f"{MICROSECOND}{name}"] = times.dt.microsecond.astype("Int64")
        if times.dt.tz is None:
            hidden[f"{WALL_CLOCK}{name}"] = times
    events = Events.of_frame(frame.assign(**hidden), engine, recurring_texts(frame))
    zoned = {name: replace(events.column(name), written_zone=frame_zone(times)) for name, times in datetimes.items()}
    return replace(events.with_columns(zoned), literal=True, audit={"kept": len(frame)})


def is_table_file(name: str) -> bool:
    """Tell whether an input is named like a file, in which `table` picks one of several, and not like a database."""
    return _FILE_NAME.search(name) is not None


def _source(
    inputs: Inputs,
    settings: ReadSettings,
    engine: Engine,
    progress: Progress,
    roles: Roles | None = None,
    others: Sequence[str] = (),
) -> Events:
    """Read the inputs as what they are: a frame, a database, a table in the engine, or files."""
    from .databases import is_database, read_database, read_table_in
    from .files import read_files

    if is_frame(inputs):
        return frame_events(inputs, engine)
    named = _listed(inputs)
    if len(named) > 1 and any("://" in name for name in named):
        raise ClickstreamError("A database is read on its own: give its address as the only input, and use --table.")
    if len(named) == 1 and is_database(named[0]):
        return read_database(named[0], settings, engine, progress)
    names_a_table = len(named) == 1 and _is_table(named[0], engine)
    if engine is not EMBEDDED and (names_a_table or (settings.table and not any(map(is_table_file, named)))):
        return read_table_in(engine, settings.table or named[0], progress)
    if not named:
        raise ClickstreamError("There is nothing to read: name a file, a folder, a database or a recipe.")
    if settings.table and not all(map(is_table_file, named)):
        raise ClickstreamError("A table is read from a database: give its address, or a SQLite file, as the input.")
    if not engine.reads_files:
        raise ClickstreamError(f"{engine.name} works on its own tables: name one, or leave the engine out for files.")
    return read_files(named, settings, engine, progress, roles, others)


def _read_clicks(inputs: Inputs, events: Events, settings: ReadSettings, progress: Progress) -> Events:
    """Read the click log, which may be empty."""
    from .formats.blocks import Empty

    try:
        return _click_log(inputs, events, settings, progress)
    except Empty:  # A day without clicks.
        keys = {key.split("=")[-1]: pd.Series(dtype=object) for key in settings.key}
        nothing = frame_events(pd.DataFrame({**keys, " time": pd.Series(dtype="datetime64[s]")}), events.engine)
        return replace(nothing, fields=Fields(time=" time")).with_notes("It is empty.")


def _click_log(inputs: Inputs, events: Events, settings: ReadSettings, progress: Progress) -> Events:
    """Read the clicks from a table beside the impressions' or from files, with their time, into the events' engine."""
    from .databases import is_database, read_database
    from .files import read_files

    engine, source = events.engine, settings.clicks
    own = ReadSettings(encoding=settings.encoding, decimal=settings.decimal, day_first=settings.day_first)
    named = [] if is_frame(inputs) else _listed(inputs)
    if len(named) == 1 and is_database(named[0]) and _is_table(source[0], engine):
        clicks = read_database(named[0], replace(own, table=source[0]), engine, progress)
    elif engine.reads_files or _is_table(source[0], engine):
        pasted_format = settings.format if "%" in (settings.format or "") else None
        clicks = _source(source, replace(own, format=pasted_format), engine, progress, others=named)
    else:
        clicks = read_files(source, own, EMBEDDED, progress)
    named_time = settings.click_time or (settings.time if all(name in clicks for name in settings.time) else ())
    time_format = settings.time_format if named_time == settings.time else None
    own = replace(own, time_zone=events.time_zone, time_format=time_format)
    clicks = with_time(clicks, named_time, own, progress.part(1, 1))
    return clicks if clicks.engine is engine else clicks.moved_to(engine, progress.part(1, 1))


def with_fields(events: Events, context: ContextSettings) -> Events:
    """Find the client, the URL, the referrer and the agent, unless the user has named their columns."""
    kinds = events.kinds

    def text(role: str, named: str | None) -> str | None:
        return named if kinds.get(named or "") == "text" else text_column(role, kinds)

    fields = Fields(
        time=events.fields.time,
        client=column_for("client", [name for name, kind in kinds.items() if kind != "time"]),
        url=text("url", context.url_column),
        referrer=text("referrer", context.referrer_column),
        user_agent=text("user_agent", context.agent_column),
    )
    return without_ga4_details(replace(events, fields=fields))


def _options(inputs: Inputs, settings: ReadSettings) -> dict[str, Any]:
    """Give the options that would read these events again, with no password."""
    options = settings.to_options()
    if not is_frame(inputs):
        options["inputs"] = list(map(without_password, _listed(inputs)))
    return options | ({"engine": without_password(settings.engine)} if settings.engine else {})


def _listed(inputs: Any) -> list[str]:
    return [os.fspath(each) for each in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)]


def _is_table(name: str, engine: Engine) -> bool:
    """Tell whether a name is meant as a table or a query.

    A folder of that name counts only if the engine could read it.
    """
    on_disk = os.path.exists(name) if engine.reads_files else os.path.isfile(name)
    return is_query(name) or not (on_disk or any(mark in name for mark in "/\\*") or _FILE_NAME.search(name))
