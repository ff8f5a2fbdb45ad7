"""Services such as CloudFront deliver a log as thousands of small files. Those are parsed and cached in bundles.

A bundle's files are joined end to end and read as one. Each still gets a summary of its own, so that a copy or a stray
file is passed over as it is anywhere. Whatever does not plainly fit is left to be parsed alone.
"""

import os
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np

from ..base.errors import ClickstreamError
from .formats import streams
from .formats.blocks import Reject
from .formats.origins import Origins
from .formats.recognition import FileOptions
from .formats.series import LARGEST_MEMBER, Joined, joined
from .store import Parsed, cached, entry_in, stamp_of, store

Bundle = tuple[Path, ...]

SHORTEST_SERIES = 20
"""Fewer files than this are parsed soon enough one by one."""
USUAL_FILES, USUAL_BYTES = 256, 16 * 2**20
"""A bundle ends, on average, after so many files or so many unpacked bytes."""
_USUAL_PACKING = 10
_GLANCE_BYTES = 4096
"""A file is known again by its stamp and by so many of its first bytes."""
_PACKED = (".gz", ".bz2", ".xz", ".zst", ".parquet")
_NEVER_JOINED = re.compile(r"(?i)\.(xlsx?|ods)(\.\w+)?$|\.parquet\.\w+$")
_NUMBER_OR_ID = re.compile(r"(?<=[._])[a-zA-Z\d]{8}(?=\.)|(?<![a-zA-Z])[a-f\d][a-f\d-]{15,}|\d+")
"""CloudFront and ALB end a name with eight random letters and digits, and Firehose with a UUID."""


def bundled(paths: Sequence[Path], options: FileOptions) -> list[Bundle]:
    """Group neighbouring small files whose paths differ only in numbers and ids. Any other file stays by itself."""
    with streams.Opener() as opener:
        sizes = {path: _likely_size(path, opener) for path in paths}

    def series(path: Path) -> str | None:
        may_join = sizes[path] < LARGEST_MEMBER and not (_NEVER_JOINED.search(path.name) or options.encoding)
        return _NUMBER_OR_ID.sub("0", str(path)) if may_join else None

    bundles: list[Bundle] = []
    for pattern, run in groupby(paths, series):
        files = list(run)
        if pattern is None or len(files) < SHORTEST_SERIES:
            bundles += [(path,) for path in files]
        else:
            bundles += _cut(files, sizes)
    return bundles


def parse_bundle(bundle: Bundle, options: FileOptions, cache: Path, threads: int = 1) -> list[Parsed | None]:
    """Split a bundle into the cache, unless it is there already. Give each file's summary, or None if it is not in."""
    try:
        with streams.Opener() as opener:
            sources = list(map(_source, bundle))
            known = [stamp for _, stamp in sources], list(map(os.path.abspath, bundle)), options
            folder = entry_in(cache, known, b"".join(_contents(bundle, opener, _GLANCE_BYTES)))
            whole = cached(folder)
            if not whole and (files := joined([path.name for path in bundle], _contents(bundle, opener), options)):
                whole = _stored(files, folder, threads, sources)
    except (ClickstreamError, *streams.DAMAGE):  # The file at fault will say so when it is parsed alone.
        whole = None
    return _members(whole, bundle) if whole else [None] * len(bundle)


def _likely_size(path: Path, opener: streams.Opener) -> int:
    """Guess a file's size once it is unpacked. A pipe counts as large."""
    with streams.blaming(path):
        size = opener.size(path)
    return LARGEST_MEMBER if size is None else size * (_USUAL_PACKING if path.name.endswith(_PACKED) else 1)


def _cut(files: list[Path], sizes: dict[Path, int]) -> Iterator[Bundle]:
    """Let each file's own name and size decide whether it ends a bundle. Then a new file changes no other bundle."""
    start = 0
    for end, path in enumerate(files, 1):
        lot = zlib.crc32(os.fsencode(path.name)) / 2**32
        if end == len(files) or lot < max(1 / USUAL_FILES, sizes[path] / USUAL_BYTES):
            yield tuple(files[start:end])
            start = end


def _source(path: Path) -> tuple[str, str]:
    """Give the path and the stamp of the file that holds this one."""
    holder = streams.on_disk(path)
    return os.path.abspath(holder), stamp_of(holder, holder.stat())


def _contents(bundle: Bundle, opener: streams.Opener, most: int = -1) -> Iterator[bytes]:
    for path in bundle:
        with opener.open(path) as file:
            yield file.read(most)


def _stored(files: Joined, folder: Path, threads: int, sources: list[tuple[str, str]]) -> Parsed:
    """Parse joined files into the cache, and note what each of them gave."""

    def with_members(whole: Parsed) -> Parsed:
        lines = files.count_lines() if whole.rejected else whole.rows_by_file
        if sum(lines) != whole.lines or whole.totals or whole.suspects:
            raise ClickstreamError("The lines that are no data cannot be traced to their files.")
        return replace(whole, members=list(zip(files.origins.first_lines, lines, files.starts, strict=True)))

    return store(files.reading, files.reading.jobs, files.origins, folder, threads, sources, with_members)


def _members(whole: Parsed, bundle: Bundle) -> list[Parsed | None]:
    """Share a bundle's summary out among its files. One of which most lines were rejected may be of another kind."""
    origins = Origins([path.name for path in bundle], [first_line for first_line, _, _ in whole.members])
    rejects: list[list[Reject]] = [[] for _ in bundle]
    for reject in whole.rejects:
        (place,), (line,) = origins.locate(np.array([reject.line]))
        rejects[place].append(reject._replace(line=int(line)))

    def member(place: int) -> Parsed | None:
        rows, (_, lines, start) = whole.rows_by_file[place], whole.members[place]
        if 2 * rows <= lines:
            return None
        own = {"rows": rows, "rejected": lines - rows, "rejects": rejects[place], "start": start}
        notes = whole.notes if place == 0 else []
        return replace(whole, name=origins.names[place], mark=whole.mark + place, notes=notes, **own)  # type: ignore[arg-type]

    return list(map(member, range(len(bundle))))
