"""Access logs are read here: lines that follow a layout or a W3C `#Fields` line, and JSON Lines."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain

import numpy as np

from ...base.errors import ClickstreamError, listing
from ...counts.names import column_for
from ...counts.positives import are_yes_or_no
from . import limits, requests
from ._delimited import Delimited
from ._json import JsonLines
from ._lines import LogLines
from .blocks import Block, Job, Reading, distinct_names, split, strings
from .layouts import FORMATS, LINE_FORMATS, Layout, compile_layout, named_layout, numbered_directives
from .parameters import with_json_parameters
from .streams import Chunk

SAMPLE_LINES = 200
_BY_CHANCE = 1 / 20
"""This share of a file's lines may fit a format without the file being a log."""
_TRIED_KEYS = 3
"""A wrapped line is among its wrapper's longest texts."""
_FIELDS_LINE = re.compile(rb"#Fields:(?<![^\n]#Fields:)(.*)\n?")
"""It starts a line. Looking behind for that is far quicker than trying `^` at each byte."""
_W3C_URL = re.compile(r"(?i)cs.uri.stem")
_PREFIX_NOTE = "The text before each request, as syslog or a container writes it, was taken off."


def read_log(format: str | None, sample: Chunk, chunks: Iterator[Chunk], insist: bool = False) -> Reading | None:
    """Choose the layout of a log's lines, and give the jobs that will split them by it.

    The `format` is a name such as `combined`, a server's own format string, or None to try all that we know. Layouts
    are tried in two `rounds`: as they stand, and then after a prefix such as syslog's. Give None if none fits the
    sample, unless we are to `insist` on the given format.
    """
    if format is None or format in LINE_FORMATS:
        names = LINE_FORMATS[format] if format else FORMATS
        rounds = [[named_layout(name, prefixed, len(names) > 1) for name in names] for prefixed in (False, True)]
    else:
        pasted = compile_layout(format)
        rounds = [[pasted], [replace(pasted, prefixed=True)]]
    main = _best_layout(rounds, sample, (sample.data.count(b"\n") + 1) * _BY_CHANCE)
    if main is None and (format is None or not insist):
        return None
    main = main or rounds[0][0]
    notes = [_PREFIX_NOTE] if main.prefixed else []
    if main.own_variables:
        notes.append(
            f"nginx has no {listing(main.own_variables)} of its own; read as a column that the server defines."
        )
    jobs = (partial(_split_by_layouts, main, rounds, chunk) for chunk in chunks)
    return Reading(main.name, jobs, access_log=True, day_first=main.day_first, notes=notes)


def faint_format(sample: Chunk) -> str | None:
    """Name the format of a file's requests, however few of its lines they are."""
    layout = _best_layout([[named_layout(name, True, True) for name in FORMATS]], sample, 0)
    return layout.name if layout else None


def read_w3c(head: Chunk, chunks: Iterator[Chunk]) -> Reading:
    """Read a log whose columns are named by a `#Fields` line, of which there may be a new one anywhere."""

    def job(names: list[str], chunk: Chunk) -> Iterator[Block]:
        separator = "\t" if b"\t" in chunk.data else " "
        blocks = split(lambda: Delimited(len(names), separator, comments=True), lambda _: names, chunk)
        return map(requests.of_named_fields, blocks)

    def jobs() -> Iterator[Job]:
        names, written = None, None
        for chunk in chunks:
            changes = []  # A line that names the same fields again, as in files that were joined, is a mere comment.
            for fields in _FIELDS_LINE.finditer(chunk.data) if b"#" in chunk.data else ():
                if fields[1] != written:
                    changes.append(fields)
                    written = fields[1]
            start, line = 0, chunk.line
            for end, header in [*((header.start(), header) for header in changes), (len(chunk.data), None)]:
                part = Chunk(chunk.data[start:end], line)
                if names is not None:
                    yield partial(job, names, part)
                elif re.search(rb"(?m)^[^#\s]", part.data):
                    raise ClickstreamError("It has requests before any #Fields line names their columns.")
                if header is not None:
                    start, line = end, line + part.data.count(b"\n")
                    names = distinct_names(header[1].decode(errors="replace").split())
                    if len(names) > limits.MOST_COLUMNS:
                        raise limits.refusal("columns", line)

    return Reading("w3c", jobs(), access_log=True, utc=b"time-local" not in head.data)


def as_w3c_if_so_named(table: Reading) -> Reading:
    """Read a table as an access log if its columns have W3C's names, as CloudFront's Parquet has."""
    jobs = iter(table.jobs)
    first = list(next(jobs, list)())
    table = replace(table, jobs=chain([lambda: first], jobs))
    if not any(_W3C_URL.fullmatch(name) for block in first for name in block.columns):
        return table
    return replace(_then(table, requests.of_named_fields), access_log=True, utc=True)


def read_json(chunks: Iterator[Chunk], prefixed: bool = False) -> Reading:
    """Read JSON Lines as a table."""
    return _then(Reading("json", (partial(_split_json, chunk, prefixed) for chunk in chunks)), with_json_parameters)


def read_json_log(format: str | None, sample: Chunk, chunks: Iterator[Chunk]) -> Reading | None:
    """Read JSON Lines that have a time, a status and a URL, by their keys or by the pasted format. Or give None."""
    if format and not is_json(format):
        return None
    columns = _json_sample(sample).columns
    described = _described_keys(format or "") or _nested_keys(columns)
    keys = {role: described.get(role) or column_for(role, columns) or "" for role in requests.ROLES}
    found = {role: columns[key] for role, key in keys.items() if key in columns}
    # A shop's orders have a status too, but not one of three digits.
    has_status = "status" in found and found["status"].matching(r"^\d{3}$").any()
    if not ("time" in found and has_status and found.keys() & {"url", "request"}):
        return None
    outcome = columns.get(column_for("target", columns) or "")
    if not format and outcome is not None and are_yes_or_no(outcome.values.to_pylist()):
        return None  # Rows with an outcome of their own are a table of events.
    reading = _then(read_json(chunks, prefixed=True), partial(requests.of_named_fields, described=described))
    return replace(reading, access_log=True, utc=bool(_W3C_URL.fullmatch(keys["url"])))


def read_wrapped(format: str | None, sample: Chunk, chunks: Iterator[Chunk]) -> Reading | None:
    """Read a log whose lines are each a text in a JSON object, as Docker and journald keep them. Or give None."""
    block = _json_sample(sample)
    sizes = {key: column.decoded().nbytes for key, column in block.columns.items() if column.matching(r'[\s"]').any()}
    for key in sorted(sizes, key=sizes.__getitem__, reverse=True)[:_TRIED_KEYS]:
        inner = _unwrapped(key, sample), map(partial(_unwrapped, key), chunks)
        reading = read_json_log(format, *inner) or (None if is_json(format) else read_log(format, *inner))
        if reading:
            return replace(reading, notes=[f"Each line was taken out of the JSON key {key!r}.", *reading.notes])
    return None


def _split_by_layouts(layout: Layout, rounds: Sequence[Sequence[Layout]], chunk: Chunk) -> Iterator[Block]:
    """Split a chunk by a layout, and the lines that are left by whichever fits them, since a format may change."""
    blocks = list(split(partial(LogLines, layout), lambda _: layout.columns, chunk))
    rest = cache(lambda: chunk.without(np.concatenate([block.lines for block in blocks])))
    unsplit = [line for block in blocks for line in block.unsplit]
    # Blocks keep only their first few unsplit lines. If those are all, the chunk need not be searched for the rest.
    has_all_unsplit = len(unsplit) == sum(block.rejected for block in blocks)
    sample = Chunk(b"\n".join(unsplit), 1) if has_all_unsplit else rest().sample(SAMPLE_LINES)
    following = _best_layout(rounds, sample, 0, leftovers=layout) if unsplit else None
    for block in blocks:
        yield requests.of_layout(replace(block, rejected=0, rejects=[]) if following else block, layout)
    if following:
        yield from _split_by_layouts(following, rounds, rest())


def _best_layout(
    rounds: Sequence[Sequence[Layout]], sample: Chunk, chance: float, leftovers: Layout | None = None
) -> Layout | None:
    """Give the layout that fits the most lines, and more than `chance`, from the first round that has one."""

    def fitting(layout: Layout) -> int:
        sheet = LogLines(layout)
        sheet.split(sample.data)
        lines = len(sheet.line_numbers())
        # A line that was cut off before its referrer looks like one of the common format.
        return 0 if lines == 1 and layout.closed and leftovers and not leftovers.closed else lines

    bests = (max(layouts, key=fitting) for layouts in rounds)
    return next((layout for layout in bests if fitting(layout) > chance), None)


def _then(reading: Reading, change: Callable[[Block], Block]) -> Reading:
    return replace(reading, jobs=(partial(lambda job: map(change, job()), job) for job in reading.jobs))


def _split_json(chunk: Chunk, prefixed: bool) -> Iterator[Block]:
    sheet = partial(JsonLines, limits.MOST_COLUMNS, limits.DEEPEST_NESTING, prefixed)
    return split(sheet, lambda read: distinct_names(strings(*read.names()).to_pylist()), chunk)


def _json_sample(sample: Chunk) -> Block:
    """Split the sample as JSON, with or without a prefix. It has no columns if hardly any line is an object."""
    nothing = Block({}, np.zeros(0, np.int64))
    if b"{" not in sample.data:
        return nothing
    try:
        block = next(_split_json(sample, prefixed=True), nothing)
    except ClickstreamError:  # Past a limit. Reading the file itself will tell at which line.
        return nothing
    return block if len(block.lines) > block.rejected * _BY_CHANCE else nothing


def _unwrapped(key: str, chunk: Chunk) -> Chunk:
    """Put the text of this key in each line's place. A line without one stays, to be rejected."""
    lines = chunk.data.split(b"\n")
    for block in _split_json(chunk, prefixed=True):
        texts = block.columns[key].decoded().cast("binary").to_pylist() if key in block.columns else []
        for line, text in zip(block.lines.tolist(), texts, strict=False):
            if text is not None:
                lines[line - chunk.line] = text.strip().replace(b"\n", b" ")
    return Chunk(b"\n".join(lines), chunk.line)


def is_json(format: str | None) -> bool:
    """Tell whether a format, named or pasted, is one of JSON Lines."""
    return format is not None and (format == "json" or format.startswith("{"))


def _nested_keys(keys: Collection[str]) -> Mapping[str, str]:
    """Give each role's key if a collector has put the server's whole object under one of its own, such as `log`."""
    for parent in () if column_for("status", keys) else dict.fromkeys(key.rpartition(".")[0] for key in keys):
        inner = [key.removeprefix(f"{parent}.") for key in keys if key.startswith(f"{parent}.")]
        found = {role: f"{parent}.{name}" for role in requests.ROLES if (name := column_for(role, inner))}
        if "status" in found and found.keys() & {"url", "request"}:
            return found
    return {}


def _described_keys(format: str) -> Mapping[str, str]:
    """Give the key that a server's JSON format fills with each role."""
    example, names = numbered_directives(format)
    described: dict[str, str] = {}
    for key, column in _json_sample(Chunk(example.encode(), 1)).columns.items():
        inside = [names[int(number)] for number in re.findall(r"0\.(\d+)\.0", "".join(column.values.to_pylist()))]
        # Of several, as in `$scheme://$host$request_uri`, only a URL is whole.
        for name in inside if len(inside) == 1 else {"url", "uri"}.intersection(inside):
            described.setdefault(name, key)
    if "uri" in described:
        described.setdefault("url", described["uri"])
    return {role: key for role, key in described.items() if role in requests.ROLES}
