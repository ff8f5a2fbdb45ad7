"""A database's table or query becomes events, which are worked on where they are or copied to the embedded engine."""

from __future__ import annotations

import math
import os
import secrets
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from ..base.errors import ClickstreamError, listing, require_choice
from ..base.files import protect_input
from ..base.progress import Progress
from ..base.threads import available_threads
from ..counts.utc_offsets import LOCAL
from ..options.reading import ReadSettings
from . import sql
from .columns import Column
from .engines import EMBEDDED, Address, Engine, engine_at
from .engines.base import BATCH_ROWS, bracketed, is_query
from .engines.workers import watched
from .files import stored_events
from .formats.blocks import distinct_names
from .formats.limits import MOST_COLUMNS
from .formats.origins import Origins
from .formats.streams import blaming
from .formats.typed import cell_text, read_batches
from .query import Events
from .scratch import scratch_folder
from .sql import Sql, exp
from .store import store
from .times import time_columns

_SQLITE = b"SQLite format 3\0"


def is_database(source: str) -> bool:
    """Tell whether an input is a server's address or a SQLite file."""
    if "://" in source:
        return True
    if not os.path.isfile(source) or not os.access(source, os.R_OK):
        return False
    with open(source, "rb") as file:
        return file.read(len(_SQLITE)) == _SQLITE


def read_database(source: str, settings: ReadSettings, engine: Engine, progress: Progress) -> Events:
    """Read the table that the settings name. Unless the engine is that very database, its rows are copied."""
    if "://" not in source or source.startswith("sqlite://"):
        return _read_sqlite(Path(source.removeprefix("sqlite:///")).expanduser(), settings, engine, progress)
    if source.lower().startswith(("http:", "https:", "s3:", "s3a:", "gs:", "ftp:", "hdfs:")):
        raise ClickstreamError(f"Files are read from this machine only; download {Address.parse(source)} first.")
    server = engine_at(source)
    if settings.table is None:
        raise ClickstreamError(f"Name the table or the query to read in {server.name} (--table).")
    if engine.name == server.name:
        return read_table_in(server, settings.table, progress)
    if engine is not EMBEDDED:
        raise ClickstreamError(f"{engine.name} cannot read from {server.name}; make that the engine, or name none.")
    copy = read_table_in(server, settings.table, progress.part(0, 0)).moved_to(EMBEDDED, progress.part(0, 0.9))
    return replace(copy, audit={**copy.audit, "kept": copy.count(progress.part(0.9, 1))})


def read_table_in(engine: Engine, table: str, progress: Progress) -> Events:
    """Describe a table or a query as events that stay in its engine."""
    relation, found = engine.source(table, progress)
    if len(found) > MOST_COLUMNS:
        raise ClickstreamError(f"The table has more than {MOST_COLUMNS:,} columns, which is the limit.")
    events = Events.of(engine, relation, {})
    stored = {own: exp.column(own, events.relation.alias, quoted=True) for own in found}
    decimals = _decimals(events, {own: stored[own] for own in found if found[own] == "decimal"}, progress)
    columns: dict[str, Column] = {}
    for name, (own, family) in zip(distinct_names(found), found.items(), strict=True):
        value = sql.call(f"read_{family}", stored[own])
        if family == "decimal":
            columns[name] = decimals[own]
        elif family in ("instant", "clock"):
            columns |= time_columns(name, value, family == "clock", LOCAL if family == "clock" else "UTC")
        else:
            columns[name] = Column(value, family if family in ("integer", "number") else "text")  # type: ignore[arg-type]
    return replace(events.with_columns(columns), audit={"input": {"files": 0, "formats": [engine.DIALECT]}})


def _decimals(events: Events, stored: Mapping[str, Sql], progress: Progress) -> dict[str, Column]:
    """Read decimals and wide integers so that no two keys become one. One type serves for ids, sums and prices."""
    exact = {name: sql.call("exact", column) for name, column in stored.items()}
    figures = {}
    for name, column in exact.items():
        figures[f"size {name}"] = Column(sql.greatest(exp.Abs(this=sql.call("read_number", column))), "number")
        figures[f"fraction {name}"] = Column(sql.greatest(sql.flag(exp.Floor(this=column).neq(column))), "number")
    found = events.aggregate((), figures, progress).iloc[0].fillna(0) if figures else {}

    def read(name: str, column: Sql) -> Column:
        size, is_whole = found[f"size {name}"], not found[f"fraction {name}"]
        if is_whole and size < 2**63:
            return Column(sql.call("read_integer", column), "integer")
        if size < 2**53 or math.isinf(size):
            return Column(sql.call("read_number", column), "number")
        text = sql.call("read_text", column)
        return Column(sql.extract(text, r"^(-?\d+)") if is_whole else text, "text")

    return {name: read(name, column) for name, column in exact.items()}


def _as_text(cells: Sequence[object]) -> pa.Array:
    """Write a SQLite column's cells as text. Arrow does that far sooner if they are all texts or all integers."""
    if set(map(type, cells)) - {type(None)} in ({str}, {int}):
        texts = pa.array(cells).cast(pa.string())
        return pc.if_else(pc.equal(texts, ""), None, texts)
    return pa.array([None if cell in (None, "") else cell_text(cell) for cell in cells], pa.string())


def _read_sqlite(path: Path, settings: ReadSettings, engine: Engine, progress: Progress) -> Events:
    """Copy a SQLite table to the cache. Its cells have no fixed types, so they are read as a CSV file's are."""
    if not engine.reads_files:
        raise ClickstreamError(f"{engine.name} cannot read a SQLite file; leave the engine out.")

    def batches(cursor: sqlite3.Cursor) -> Iterator[pa.Table]:
        names = [column[0] for column in cursor.description]
        while rows := cursor.fetchmany(BATCH_ROWS):
            yield pa.table(list(map(_as_text, zip(*rows, strict=True))), names=names)

    def read(database: sqlite3.Connection) -> Events:
        tables = [
            name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')")
        ]
        table = settings.table or (tables[0] if len(tables) == 1 else None)
        if table is None:
            raise ClickstreamError(f"Name the table or the query to read (--table); it has {listing(tables)}.")
        if not is_query(table):
            require_choice("table", table, tables)
        relation = bracketed(table) if is_query(table) else exp.to_identifier(table, True).sql("sqlite")
        reading = read_batches("sqlite", batches(database.execute(f"SELECT * FROM {relation}")), literal=False)
        parsed = store(
            reading, reading.jobs, Origins([path.name]), scratch_folder() / secrets.token_hex(), available_threads()
        )
        return stored_events([parsed], settings, engine)

    protect_input(path)
    with blaming(path):
        try:
            address = f"{path.absolute().as_uri()}?mode=ro"
            with closing(sqlite3.connect(address, uri=True, check_same_thread=False)) as database:
                database.text_factory = lambda text: text.decode(errors="replace")
                return watched(lambda: read(database), database.interrupt, progress)
        except sqlite3.Error as error:
            raise ClickstreamError(f"SQLite stopped: {error}.") from error
