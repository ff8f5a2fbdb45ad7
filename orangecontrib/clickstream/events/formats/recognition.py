"""How to read a file is chosen here, from its content unless the user says."""

import codecs
import io
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain

from ...base.addresses import line_without_addresses
from ...base.errors import ClickstreamError, require_choice
from . import layouts, logs, streams, tables, typed, workbooks
from .blocks import Empty, Reading, Unreadable
from .layouts import FORMAT_NAMES
from .parts import TableChoice
from .streams import Chunk

NAMED_LIKE_A_TABLE = re.compile(r"(?i)\.(csv|tsv|tab)(\.\w+)?$")
_SEPARATORS = {"csv": "\t;,|", "tsv": "\t", "spaces": " "}
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_CONTROL_CHARACTER = re.compile(rb"[\0-\x08\x0e-\x1a]")
_STARTS_LIKE_A_LOG = re.compile(rb'(?:(?:#.*|\r?)\n)*.*(?:\[\d\d/\w{3}/\d{4}:|\w[:=]"?(?:GET|POST)\b|"(?:GET|POST) /)')
"""A first line with a server's time or a request is no table's header, even if its format is not known."""
_MOST_CONTROL_CHARACTERS = 0.04
"""Text has hardly any, whereas they are 9% of random bytes."""


@dataclass(frozen=True)
class FileOptions:
    """These options are all that changes how a file is split. Nothing else makes it be read again."""

    format: str | None = None
    """It is one of FORMAT_NAMES, or the server's own format string."""
    encoding: str | None = None
    choice: TableChoice = field(default_factory=TableChoice)

    def __post_init__(self) -> None:
        if self.format is not None and not re.search(r"[%$]", self.format):
            require_choice("format", self.format, FORMAT_NAMES)
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding or "utf-8")
        except LookupError:
            raise ClickstreamError(f"There is no encoding {self.encoding!r}; try utf-8 or cp1252.") from None


def open_reading(file: io.BufferedReader, name: str, options: FileOptions) -> Reading:
    """Unpack a file, recognise its format, and give the jobs that split it."""
    stream = streams.decompressed(file)
    start = zlib.crc32(stream.peek(streams.HEAD_BYTES)[: streams.HEAD_BYTES])
    packed = stream is not file or not isinstance(file.raw, io.FileIO)
    return replace(_read_unpacked(stream, packed, name, options), start=start)


def separators_of(format: str | None) -> str:
    """Give the separators that a table in this format may have."""
    return _SEPARATORS.get(format or "", "".join(tables.SEPARATORS))


def _read_unpacked(stream: io.BufferedReader, packed: bool, name: str, options: FileOptions) -> Reading:
    """Try the formats in turn: Parquet, a workbook, a log or JSON Lines, and last a table such as CSV."""
    start, wanted = stream.peek(8)[:8], options.format
    if wanted == "parquet" or (wanted is None and start.startswith(b"PAR1") and not start.isalnum()):
        return logs.as_w3c_if_so_named(typed.read_parquet(streams.whole(stream, packed)))
    if wanted == "xlsx" or (wanted is None and start.startswith(_WORKBOOKS)):
        return workbooks.read_workbook(streams.whole(stream, packed), options.choice)
    encoding = options.encoding and codecs.lookup(options.encoding).name
    rest = streams.chunks(stream, encoding)
    first = next(rest, None)
    if first is None or first.data.isspace() or not first.data:
        raise Empty("It is empty.")
    chunks = chain([first], rest)
    head = Chunk(b"".join(first.first_lines(logs.SAMPLE_LINES)), 1)
    if wanted not in _SEPARATORS and (log := _read_unless_table(wanted, head, first, chunks)):
        return log
    surely_a_table = wanted is not None or NAMED_LIKE_A_TABLE.search(name) is not None
    if not surely_a_table and (faint := logs.faint_format(first.sample(logs.SAMPLE_LINES))):
        raise Unreadable(f"Hardly any of its lines are requests; to read those, give the format {faint}.")
    if not (surely_a_table or options.choice.columns) and _STARTS_LIKE_A_LOG.match(head.data):
        raise _unknown(head)
    notes: list[str] = []
    reading = tables.read_delimited(
        chunks if encoding else streams.as_utf8(chunks, notes), separators_of(wanted), surely_a_table, options.choice
    )
    if reading is None:
        raise _unknown(head)
    notes += reading.notes
    reading = replace(reading, notes=notes)
    return logs.as_w3c_if_so_named(reading) if re.search(rb"(?i)cs.uri.stem", head.data) else reading


def _read_unless_table(wanted: str | None, head: Chunk, first: Chunk, chunks: Iterator[Chunk]) -> Reading | None:
    """Read a log or JSON Lines. None leaves the file, with its chunks untouched, to be tried as a table.

    `wanted` is the format that the user gave, if any. `head` is the first lines of the `first` of all the `chunks`.
    """
    if wanted in ("w3c", "cloudfront") or (wanted is None and re.search(rb"(?m)^#Fields:", head.data)):
        return logs.read_w3c(head, chunks)
    if wanted is not None and wanted not in FORMAT_NAMES:
        wanted = layouts.format_string(wanted)
    sample = first.sample(logs.SAMPLE_LINES)
    if log := logs.read_json_log(wanted, sample, chunks) or logs.read_wrapped(wanted, sample, chunks):
        return log
    if logs.is_json(wanted) or (wanted is None and _is_json_lines(head)):
        return logs.read_json(chunks)
    start = head.data[:1000]
    if wanted is None and len(_CONTROL_CHARACTER.findall(start)) > _MOST_CONTROL_CHARACTERS * len(start):
        raise Unreadable(
            "It is not text, a workbook or Parquet; files may be packed with gzip, bzip2, xz, zstd or zip."
        )
    return logs.read_log(wanted, sample, chunks, insist=True)


def _is_json_lines(head: Chunk) -> bool:
    if re.match(rb"\s*(\[\s*\{|\{\s*\n)", head.data):
        raise Unreadable("It is one JSON document, but JSON Lines are needed: one object on each line.")
    lines = [line.strip() for line in head.data.split(b"\n") if line.strip()]
    return 2 * sum(re.match(rb'\{\s*"', line) is not None for line in lines) >= len(lines)


def _unknown(sample: Chunk) -> Unreadable:
    line = line_without_addresses(sample.data.strip()[:400].split(b"\n")[0].decode(errors="replace"))[:80]
    return Unreadable(
        f"No line matches a known log format, and it is not a table; it starts {line!r}. "
        "Give the server's LogFormat or log_format as the format."
    )
