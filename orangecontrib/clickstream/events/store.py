"""Parsed files are kept as Parquet in the user's private cache, so that each is split only once."""

from __future__ import annotations

import hashlib
import io
import json
import os
import secrets
import shutil
import stat
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from ..base.errors import ClickstreamError
from ..base.threads import stream_map, thread_map
from .formats._sheet import SHOWN_REJECTS
from .formats.blocks import Empty, Job, Reading, Reject, Unreadable
from .formats.evidence import Evidence, examined
from .formats.origins import Origins
from .formats.recognition import FileOptions, open_reading
from .formats.streams import HEAD_BYTES, blaming, on_disk, opened
from .scratch import cache_folder, writing_to_cache
from .sql import fingerprint_of

LAYOUT = 19
"""This is the version of the cache's contents. Raise it when a file would be split or stored differently."""
HOUR = 3600
KEPT_UNUSED = 7 * 24 * HOUR
MOST_BYTES = 20 * 2**30
_DAMAGE = (OSError, ValueError, TypeError, KeyError)
"""Loading a folder raises these if it is absent or damaged."""


@dataclass
class Parsed:
    """This is the summary of a parsed file, or of a part of one. The fields `format` to `utc` are its `Reading`'s."""

    name: str = ""
    folder: str = ""
    format: str = ""
    access_log: bool = False
    decimal: str | None = None
    day_first: bool | None = None
    utc: bool = False
    rows: int = 0
    rejected: int = 0
    totals: int = 0
    suspects: list[int] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)
    columns: dict[str, Evidence] = field(default_factory=dict)
    parts: dict[str, int] = field(default_factory=dict)
    """These Parquet files in `folder` hold the rows. Each has its checksum."""
    notes: list[str] = field(default_factory=list)
    mark: int = 0
    """Its rows have this number in the column `file`."""
    start: int = 0
    """It is the checksum of the file's first bytes, unpacked, by which a copy is known."""
    rows_by_file: list[int] = field(default_factory=list)
    """The rows in `parts` come from one file, or from those of a bundle, whose marks follow each other."""
    members: list[tuple[int, int, int]] = field(default_factory=list)
    """For each file of a bundle, this holds its first line among them all, its `lines`, and its `start`."""

    def add(self, later: Parsed) -> None:
        self.rows += later.rows
        self.rejected += later.rejected
        self.totals += later.totals
        self.suspects += later.suspects
        self.rejects = sorted([*self.rejects, *later.rejects])[:SHOWN_REJECTS]
        self.parts |= later.parts
        for name, evidence in later.columns.items():
            self.columns.setdefault(name, Evidence()).add(evidence)

    @property
    def lines(self) -> int:
        return self.rows + self.rejected + self.totals

    @property
    def paths(self) -> list[str]:
        return [os.path.join(self.folder, part) for part in self.parts]


def parse_file(
    path: Path,
    options: FileOptions,
    cache: Path,
    threads: int = 1,
    advance: Callable[[int], None] = lambda position: None,
) -> Parsed:
    """Split a file into the cache, unless it is there already, and give its summary.

    `advance` hears how many of the file's bytes have been read, and may raise to stop the reading.
    """
    with blaming(path), opened(path) as file:
        holder = on_disk(path)
        before = os.fstat(file.fileno()) if isinstance(file.raw, io.FileIO) else holder.stat()
        is_file = stat.S_ISREG(before.st_mode)
        # A pipe has nothing by which to know it again.
        identity = stamp_of(holder, before) if is_file else secrets.token_hex()
        folder = entry_in(cache, (identity, path.name, str(path.relative_to(holder)), options), file.peek(HEAD_BYTES))
        if parsed := cached(folder):
            return parsed

        def jobs(reading: Reading) -> Iterator[Job]:
            for job in reading.jobs:
                advance(before.st_size if file.closed or not file.seekable() else file.tell())
                yield job
            if is_file and (not holder.exists() or holder.stat().st_size < before.st_size):
                raise ClickstreamError("It was renamed, removed or cut short while it was being read; try again.")

        reading = open_reading(file, path.name, options)
        return store(
            reading, jobs(reading), Origins([path.name]), folder, threads, [(str(holder.absolute()), identity)]
        )


def entry_in(cache: Path, known: object, head: bytes) -> Path:
    """Name the folder for what is read from files of which this is `known`, and which start with these bytes."""
    return cache / hashlib.sha256(repr((LAYOUT, known)).encode() + head).hexdigest()[:32]


def cached(folder: Path) -> Parsed | None:
    """Give a folder's summary, unless it is absent or damaged."""
    with suppress(*_DAMAGE):
        return _load(folder)
    return None


def store(
    reading: Reading,
    jobs: Iterable[Job],
    origins: Origins,
    folder: Path,
    threads: int,
    sources: Sequence[tuple[str, str]] = (),
    completed: Callable[[Parsed], Parsed] = lambda parsed: parsed,
) -> Parsed:
    """Run the jobs and keep their rows in the folder, which appears whole or not at all.

    The `sources` are the files' paths and stamps. The summary is `completed` before it is written.
    """
    draft = folder.with_name(f"draft-{secrets.token_hex(8)}")
    told = reading.format, reading.access_log, reading.decimal, reading.day_first, reading.utc
    parsed = Parsed(origins.names[0], "", *told, mark=fingerprint_of(folder.name))
    try:
        with writing_to_cache():
            draft.mkdir(mode=0o700)
        parts = stream_map(lambda number, job: _run(job, draft / f"{number:06}", parsed, origins), jobs, threads)
        for part in parts:
            parsed.add(part)
        parsed.rows_by_file = np.sum([part.rows_by_file for part in parts], axis=0).tolist()
        parsed.notes, parsed.start = reading.notes, reading.start
        _require_rows(parsed)
        parsed = completed(parsed)
        with writing_to_cache():
            (draft / "source.json").write_text(json.dumps(sources))
            summary = asdict(parsed)
            (draft / "summary.json").write_text(json.dumps({"summary": summary, "checksum": _checksum(summary)}))
            if other := cached(folder):  # Another process was quicker.
                return other
            shutil.rmtree(folder, ignore_errors=True)
            draft.rename(folder)
            return replace(parsed, folder=str(folder))
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def tidy_cache(everything: bool = False) -> None:
    """Remove what is stale, long unused or over the budget. What was used in the last hour may be on a canvas."""
    entries = []
    for folder in cache_folder().iterdir():
        with suppress(OSError):
            entries.append((time.time() - folder.stat().st_mtime, folder))
    held = 0
    for idle, folder in sorted(entries):
        with suppress(OSError, ValueError):
            if folder.name.startswith(("scratch-", "draft-")):
                unwanted = everything or idle > KEPT_UNUSED
            else:
                held += sum(part.stat().st_size for part in folder.iterdir())
                unwanted = everything or (idle > HOUR and (idle > KEPT_UNUSED or held > MOST_BYTES or _stale(folder)))
            if unwanted:
                shutil.rmtree(folder)


def _run(job: Job, stem: Path, whole: Parsed, origins: Origins) -> Parsed:
    """Split one chunk of the `whole` file, and write each of its blocks to a Parquet file named after `stem`."""
    parsed, rows_by_file = Parsed(), np.zeros(len(origins.names), np.int64)
    for number, block in enumerate(job()):
        part = Parsed(rows=len(block.lines), rejected=block.rejected, totals=block.totals, rejects=block.rejects)
        part.suspects = block.suspects
        if part.rows:
            arrays, part.columns = examined(block, origins, whole.access_log)
            name = f"{stem.name}-{number}.parquet"
            places, lines = origins.locate(block.lines)
            rows_by_file += np.bincount(places, minlength=len(rows_by_file)) if len(rows_by_file) > 1 else part.rows
            origin = {"file": pa.array(places + whole.mark), "line": pa.array(lines)}
            part.parts = {name: _write(origin | arrays, stem.with_name(name))}
        parsed.add(part)
    return replace(parsed, rows_by_file=rows_by_file.tolist())


def _write(arrays: dict[str, pa.Array], path: Path) -> int:
    """Write one row group, and give its checksum. Coded text keeps its codes; lines and times become differences."""
    from pyarrow.parquet import write_table

    table = pa.table(
        arrays, pa.schema([pa.field(name, array.type, array.null_count > 0) for name, array in arrays.items()])
    )
    rising = [name for name in arrays if name.startswith(("file", "line", "day", "month", "zoned"))]
    coded = [name for name, array in arrays.items() if pa.types.is_dictionary(array.type)]
    with writing_to_cache():
        write_table(
            table,
            path,
            row_group_size=len(table),
            use_dictionary=coded,
            dictionary_pagesize_limit=2**26,  # More than a chunk, or Parquet would give up on the codes halfway.
            column_encoding=dict.fromkeys(rising, "DELTA_BINARY_PACKED"),
            write_batch_size=2**14,
            write_statistics=False,
            store_schema=False,
        )
        return zlib.crc32(path.read_bytes())


def _require_rows(parsed: Parsed) -> None:
    if parsed.rows:
        return
    if not parsed.rejects:
        raise Empty("It is empty but for its header: there are no rows of data.")
    line, reason, text = parsed.rejects[0]
    raise Unreadable(f"No line matches the format ({parsed.format}): line {line:,} {reason}: {text[:80]!r}.")


def _load(folder: Path) -> Parsed:
    """Give a folder's summary, once it and all of the rows have been checked."""
    stored = json.loads((folder / "summary.json").read_text())
    if _checksum(stored["summary"]) != stored["checksum"]:
        raise ValueError("The summary is damaged.")
    parsed = Parsed(**stored["summary"] | {"folder": str(folder)})
    parsed.rejects = [Reject(*reject) for reject in parsed.rejects]
    parsed.columns = {name: Evidence(**found) for name, found in parsed.columns.items()}  # type: ignore[arg-type]
    if thread_map(lambda part: zlib.crc32((folder / part).read_bytes()), parsed.parts) != list(parsed.parts.values()):
        raise ValueError("The rows are damaged.")
    os.utime(folder)  # For `tidy_cache`, it has just been used.
    return parsed


def _checksum(summary: object) -> int:
    return zlib.crc32(json.dumps(summary).encode())


def stamp_of(path: Path, status: os.stat_result) -> str:
    """Describe a file by all that changes when it is written to."""
    return f"{os.path.abspath(path)} {status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _stale(folder: Path) -> bool:
    """Tell whether a file that a folder was parsed from has changed or gone."""
    try:
        sources = json.loads((folder / "source.json").read_text())
        return any(stamp_of(Path(path), os.stat(path)) != stamp for path, stamp in sources)
    except _DAMAGE:
        return True
