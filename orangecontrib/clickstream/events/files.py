"""Files become events here: each is parsed, those that belong together are chosen, and their columns get kinds."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from ..base.addresses import without_addresses
from ..base.errors import ClickstreamError
from ..base.files import PathLike
from ..base.progress import Progress
from ..options import Roles
from ..options.reading import ReadSettings
from . import sql
from .audit import NAMED_FILES, totals_note
from .belonging import belonging_together
from .bundles import Bundle, bundled, parse_bundle
from .columns import HIDDEN, Column
from .engines import Engine, Rows
from .formats import requests
from .formats._sheet import SHOWN_REJECTS
from .formats.blocks import Unreadable
from .formats.evidence import READINGS, stored_name
from .formats.limits import MOST_COLUMNS
from .formats.parts import SeveralTables, TableChoice
from .formats.recognition import FileOptions
from .grand_totals import without_grand_totals
from .kinds import KindChooser
from .paths import find_files, unmoved
from .query import LINES_PER_FILE, ROW, Events
from .scratch import cache_folder
from .store import Parsed, parse_file, tidy_cache


def read_files(
    inputs: Sequence[PathLike],
    settings: ReadSettings,
    engine: Engine,
    progress: Progress,
    roles: Roles | None = None,
    others: Sequence[PathLike] = (),
) -> Events:
    """Read files, folders and patterns as one table of events. Unreadable lines and rows of totals are dropped.

    `others` have another role, as a click log has, and are left out of the folders and patterns.
    """
    paths, wanted = find_files(inputs, others), roles.named_columns if roles else ()
    options = FileOptions(
        settings.format, settings.encoding, TableChoice(settings.sheet, settings.table, settings.columns)
    )
    work = partial(_parse_each, options, wanted, cache_folder())
    with unmoved(paths):
        tidy_cache()
        parsed = engine.parse(bundled(paths, options), work, progress)
    results = dict(zip(paths, chain.from_iterable(parsed), strict=True))
    files, passed_over = belonging_together(results, {Path(given).expanduser() for given in inputs}, wanted)
    return stored_events(files, settings, engine, roles).with_notes(*passed_over)


def stored_events(
    files: Sequence[Parsed], settings: ReadSettings, engine: Engine, roles: Roles | None = None
) -> Events:
    """Describe parsed files, whose rows are in the cache, as events with an audit of their lines."""
    whole = Parsed(access_log=files[0].access_log, utc=any(file.utc for file in files))
    entries: dict[str, Parsed] = {}
    for file in files:  # Those of a bundle share an entry of the cache, and its evidence.
        whole.add(replace(file, columns={}, parts={}) if file.folder in entries else file)
        entries.setdefault(file.folder, file)
    if len(whole.columns) > MOST_COLUMNS:
        raise ClickstreamError(f"The input has more than {MOST_COLUMNS:,} columns, which is the limit.")
    types = {
        stored_name(reading, name): kind
        for name, found in whole.columns.items()
        for reading, kind in READINGS.items()
        if reading in found.stored
    }
    schema = pa.schema({"file": pa.int64(), "line": pa.int64(), **types})
    relation = Rows(schema, files=[path for entry in entries.values() for path in entry.paths]).relation()
    stored = Events.of(engine, relation, {name: (name, "text") for name in schema.names})
    row = stored["line"]
    holds_others = whole.rows < sum(sum(entry.rows_by_file) for entry in entries.values())
    if len(files) > 1 or holds_others:
        places = pd.DataFrame({"mark": [file.mark for file in files], HIDDEN: range(len(files))})
        stored = stored.join(places, {"mark": stored["file"]})
        row = stored[HIDDEN] * LINES_PER_FILE + row
    if holds_others:  # A file of a bundle was passed over, or parsed again by itself.
        stored = stored.where(sql.not_null(stored[HIDDEN]))
    chooser = KindChooser(stored, whole, files, settings, roles or Roles())
    names = dict.fromkeys([*(requests.COLUMNS if whole.access_log else ()), *whole.columns])
    columns = {name: column for each in names for name, column in chooser.columns(each).items()}
    notes = [f"{file.name}: {note}" for file in files[:3] for note in file.notes] + chooser.notes
    events = replace(
        stored,
        columns={**columns, ROW: Column(row, "integer")},
        attributes=() if whole.access_log else tuple(name for name in names if name not in chooser.unsettled),
        access_log=whole.access_log,
        empty=frozenset(name for name in names if name not in whole.columns),
        time_problem=without_addresses(next(iter(chooser.unsettled.values()), "")),
        audit=_audit(files, whole),
        notes=tuple(map(without_addresses, notes + _on_rejects(files, whole))),
        preparation=chooser.settled,
        files=tuple(file.name for file in files),
    )
    events = without_grand_totals(events, files)
    totals = events.audit["totals"]
    return events.with_notes(totals_note(totals)) if totals else events


def _parse_each(
    options: FileOptions,
    wanted: tuple[str, ...],
    cache: Path,
    bundle: Bundle,
    threads: int = 1,
    advance: Callable[[int], None] = lambda position: None,
) -> list[Parsed | Unreadable]:
    """Parse a bundle's files, together as far as they allow. `Engine.parse` gives the last three arguments."""
    members = parse_bundle(bundle, options, cache, threads) if len(bundle) > 1 else [None]
    return [
        member or _parse_or_complain(options, wanted, cache, path, threads, advance)
        for path, member in zip(bundle, members, strict=True)
    ]


def _parse_or_complain(
    options: FileOptions, wanted: tuple[str, ...], cache: Path, path: Path, *how: Any
) -> Parsed | Unreadable:
    """Parse a file. If it is unreadable, return the error, since the other files decide whether that matters."""
    try:
        # The options are part of the cache's key. So the `wanted` columns go into them only if they must pick a
        # table or a sheet; otherwise each new choice of columns would have every file parsed again.
        with suppress(SeveralTables):
            parsed = parse_file(path, options, cache, *how)
            if parsed.format != "xlsx" or not parsed.notes or parsed.columns.keys() >= set(wanted):
                return parsed
        return parse_file(path, replace(options, choice=replace(options.choice, wanted=wanted)), cache, *how)
    except Unreadable as complaint:
        return complaint


def _audit(files: Sequence[Parsed], whole: Parsed) -> dict[str, Any]:
    rejects = [
        {"file": file.name, "line": line, "reason": reason, "text": text}
        for file in files
        for line, reason, text in file.rejects
    ]
    return {
        "lines": whole.lines,
        "kept": whole.rows,
        "rejected": whole.rejected,
        "totals": whole.totals,
        "first_rejected": rejects[:SHOWN_REJECTS],
        "input": {
            "files": len(files),
            "formats": sorted({file.format for file in files}),
            "names": [without_addresses(Path(file.name).name) for file in files[:NAMED_FILES]],
        },
    }


def _on_rejects(files: Sequence[Parsed], whole: Parsed) -> list[str]:
    """Give a note on the rejected lines, if there are any."""
    file = next((file for file in files if file.rejects), None)
    if file is None:
        return []
    first = f"line {file.rejects[0].line:,} of {file.name} {file.rejects[0].reason}"
    return [f"Rejected {whole.rejected:,} of {whole.lines:,} lines; {first}."]
