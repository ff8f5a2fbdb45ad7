"""Services such as CloudFront deliver a log as thousands of small files. Those are parsed and cached in bundles.

A bundle's files are joined end to end and read as one. Each still gets a summary of its own, so that a copy or a stray
file is passed over as it is anywhere. Whatever does not plainly fit is left to be parsed alone.
"""

import codecs
import io
import os
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby
from pathlib import Path

import numpy as np

from ..base.errors import ClickstreamError
from .formats import streams
from .formats._sheet import scan_lines
from .formats.blocks import Reject
from .formats.origins import Origins
from .formats.recognition import FileOptions, open_reading
from .store import Parsed, cached, entry_in, stamp_of, store

Bundle = tuple[Path, ...]

SHORTEST_SERIES = 20
"""Fewer files than this are parsed soon enough one by one."""
USUAL_FILES, USUAL_BYTES = 256, 16 * 2**20
"""A bundle ends, on average, after so many files or so many unpacked bytes."""
LARGEST_MEMBER, MOST_BYTES = 4 * 2**20, 128 * 2**20
"""A file that unpacks to more is parsed alone, and so are those that would make their bundle larger than this."""
_USUAL_PACKING = 10
_GLANCE_BYTES = 4096
_PACKED = (".gz", ".bz2", ".xz", ".zst")
_TABLE = re.compile(r"(?i)\.(csv|tsv|tab|xlsx?|ods|parquet)(\.\w+)?$")
_KEY = re.compile(rb'"([^"]*)"\s*:')
_NUMBER_OR_ID = re.compile(r"(?<=[._])[a-zA-Z\d]{8}(?=\.)|(?<![a-zA-Z])[a-f\d][a-f\d-]{15,}|\d+")
"""CloudFront and ALB end a name with eight random letters and digits, and Firehose with a UUID."""


def bundled(paths: Sequence[Path], options: FileOptions) -> list[Bundle]:
    """Group neighbouring small files whose paths differ only in numbers and ids. Any other file stays by itself."""
    sizes = {path: _likely_size(path) for path in paths}

    def series(path: Path) -> str | None:
        may_join = sizes[path] < LARGEST_MEMBER and not (_TABLE.search(path.name) or options.encoding)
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
        glances = list(map(_glance, bundle))
        folder = entry_in(cache, ([stamp for stamp, _ in glances], options), b"".join(head for _, head in glances))
        sources = [(os.path.abspath(path), stamp) for path, (stamp, _) in zip(bundle, glances, strict=True)]
        whole = cached(folder) or _stored(bundle, options, folder, threads, sources)
    except (ClickstreamError, *streams.DAMAGE):  # The file at fault will say so when it is parsed alone.
        whole = None
    return _members(whole, bundle) if whole else [None] * len(bundle)


def _likely_size(path: Path) -> int:
    """Guess a file's size once it is unpacked. A pipe or a member of an archive counts as large."""
    if not os.path.isfile(path):
        return LARGEST_MEMBER
    return os.path.getsize(path) * (_USUAL_PACKING if path.name.endswith(_PACKED) else 1)


def _cut(files: list[Path], sizes: dict[Path, int]) -> Iterator[Bundle]:
    """Let each file's own name and size decide whether it ends a bundle. Then a new file changes no other bundle."""
    start = 0
    for end, path in enumerate(files, 1):
        lot = zlib.crc32(os.fsencode(path.name)) / 2**32
        if end == len(files) or lot < max(1 / USUAL_FILES, sizes[path] / USUAL_BYTES):
            yield tuple(files[start:end])
            start = end


def _glance(path: Path) -> tuple[str, bytes]:
    """Give a file's stamp and its first bytes, by which it is known again."""
    with io.FileIO(path) as file:
        return stamp_of(path, os.fstat(file.fileno())), file.read(_GLANCE_BYTES)


def _stored(
    bundle: Bundle, options: FileOptions, folder: Path, threads: int, sources: list[tuple[str, str]]
) -> Parsed | None:
    """Parse the files as one, if they are a log or JSON Lines: a table has a header and totals of its own."""
    texts, room = [], MOST_BYTES
    for path in bundle:
        texts.append(_plain_text(path, min(room, LARGEST_MEMBER)))
        room -= len(texts[-1])
    first_lines = list(accumulate((scan_lines(text, len(text))[0] if text else 0 for text in texts), initial=1))
    origins = Origins([path.name for path in bundle], first_lines[:-1])
    reading = open_reading(io.BufferedReader(io.BytesIO(b"".join(texts))), bundle[0].name, options)  # type: ignore[type-var]
    if not (reading.access_log or (reading.format == "json" and _have_like_keys(texts))):
        return None

    def with_members(whole: Parsed) -> Parsed:
        lines = list(map(_data_lines, texts)) if whole.rejected else whole.rows_by_file
        if sum(lines) != whole.lines:
            raise ClickstreamError("The rejected lines cannot be traced to their files.")
        starts = [zlib.crc32(text[: streams.HEAD_BYTES]) for text in texts]
        return replace(whole, members=list(zip(origins.first_lines, lines, starts, strict=True)))

    return store(reading, reading.jobs, origins, folder, threads, sources, with_members)


def _plain_text(path: Path, most: int) -> bytes:
    """Give a file's whole lines; or nothing if it is too long, or would need more than unpacking."""
    text = streams.unpacked_start(path, most + 1)
    head = text[: streams.HEAD_BYTES]
    if len(text) > most or b"\0" in head or b"\n" not in head:
        return b""
    text = text.removeprefix(codecs.BOM_UTF8)
    return text if text.endswith(b"\n") else text + b"\n"


def _have_like_keys(texts: Sequence[bytes]) -> bool:
    """Tell whether files of JSON Lines are plainly one table: each starts with most of the keys that the first does."""
    first, *others = (set(_KEY.findall(text, 0, text.find(b"\n"))) for text in texts if text)
    return all(2 * len(first & keys) > min(len(first), len(keys)) for keys in others if keys and first)


def _data_lines(text: bytes) -> int:
    """Count the lines that are neither empty nor comments."""
    letters = np.frombuffer(b"\n" + text, np.uint8)
    firsts = letters[1:][letters[:-1] == ord("\n")].tobytes()
    return len(firsts.translate(None, b"#\r\n"))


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
