"""CSV and TSV are read as spreadsheets and ad platforms export them, with titles above and totals below."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from itertools import chain

from ...base.errors import ClickstreamError
from . import limits
from ._delimited import Delimited, whole_records
from .blocks import Block, Job, Reading, distinct_names, split
from .headers import Header, choose_header
from .parts import LONGEST_SEARCHED, Part, TableChoice, chosen_table, tables_in
from .streams import Chunk
from .totals import has_rare_blanks, without_totals

SEPARATORS = {"\t": "tsv", ";": "csv", ",": "csv", "|": "csv", " ": "spaces"}
SHORTEST_CHUNK = 2**16
_REWRITES: list[tuple[str, str, Callable[[str], str | None]]] = [
    ("'", r"^'\s*[=+@-]", lambda text: text[1:]),
    ("\xa0", "\xa0", lambda text: text.replace("\xa0", " ").strip() or None),
]
"""Each has a byte that must occur, a pattern, and what becomes of the cells that match."""
SETTINGS_BYTES = 2**14
"""In a long file, further tables are looked for in so much of its start."""


def read_delimited(
    chunks: Iterator[Chunk], separators: str, surely_a_table: bool, choice: TableChoice
) -> Reading | None:
    """Read a table with one of these separators. Give None if it has no header, or none that convinces."""
    first, notes = next(chunks), []
    header = choose_header(first.data, separators)
    if header is None or not (surely_a_table or choice.columns or header.is_convincing or _tables(first, header)):
        return None
    parts = _tables(first, header) or [Part(header.names, first)]
    place = chosen_table(parts, choice.table or choice.sheet, choice.wanted)
    if parts[place].chunk is not first:
        first = parts[place].chunk
        header = choose_header(first.data, header.separator) or header
    if len(parts) > 1:
        notes.append(f"Read table {place + 1} of {len(parts)}; see --table.")
        chunks = chunks if place == len(parts) - 1 else iter(())
    header = _named(header, choice.columns, first.line)
    if not (header.lines or choice.columns):
        notes.append("The first row looks like data, so the columns are numbered; name them with --columns.")
    lines = first.first_lines(header.line)
    written = lines[-1].rstrip(b"\r\n") if header.lines == 1 else b""
    body = chain([first.after(sum(map(len, lines)))], chunks)

    opens_with_totals = Future[bool]()  # The first job starts first, so the others can wait for its answer.

    def job(chunk: Chunk, is_first: bool, last: bool) -> Iterator[Block]:
        sheet = partial(Delimited, len(header.names), header.separator, written)
        blocks: list[Block] = []
        try:
            blocks = [_as_typed(block, chunk) for block in split(sheet, lambda _: header.names, chunk)]
            if is_first or last or any(map(has_rare_blanks, blocks)) or opens_with_totals.result():
                blocks = [without_totals(block, cut=not (is_first and last and len(blocks) == 1)) for block in blocks]
        finally:
            if is_first:
                opens_with_totals.set_result(any(block.totals for block in blocks))
        return iter(blocks)

    def jobs() -> Iterator[Job]:
        """Hold each chunk back until the next has come, to know the last, and to pass on a record cut in quotes."""
        waiting, is_first = next(body), True
        for chunk in body:
            whole = whole_records(waiting.data, header.separator)
            open_record = waiting.after(whole) if whole < len(waiting.data) else None
            if open_record and len(open_record.data) > limits.LONGEST_LINE:
                raise limits.refusal("quote", open_record.line)
            if len(chunk.data) < SHORTEST_CHUNK:  # It may be no more than the last of the totals.
                waiting = Chunk(waiting.data + chunk.data, waiting.line)
                continue
            yield partial(job, Chunk(waiting.data[:whole], waiting.line), is_first, False)
            is_first = False
            waiting = Chunk(open_record.data + chunk.data, open_record.line) if open_record else chunk
        yield partial(job, Chunk(waiting.data.rstrip(b"\r\n"), waiting.line), is_first, True)

    return Reading(SEPARATORS[header.separator], jobs(), decimal=None if header.separator == ";" else ".", notes=notes)


def _tables(first: Chunk, header: Header) -> list[Part]:
    is_searched = len(first.data) <= LONGEST_SEARCHED or first.data.startswith(b"#")
    start = first if is_searched else Chunk(first.data[: first.data.find(b"\n", SETTINGS_BYTES)], first.line)
    parts = tables_in(start, header.separator)
    if parts and not is_searched:
        last = parts.pop()
        parts.append(Part(last.columns, first.after(len(start.data) - len(last.chunk.data))))
    return parts


def _named(header: Header, columns: tuple[str, ...], first_line: int) -> Header:
    """Give a table the user's names. They replace a header, unless it has most of them already."""
    width = len(header.names)
    if not columns:
        if header.narrower:
            raise ClickstreamError(
                f"Line {first_line + header.line:,} has {width} fields, but the header above it has {header.narrower} "
                "names; name all of the columns (--columns)."
            )
        return header
    if header.lines and 2 * len(set(columns) & set(header.names)) > width:
        return header
    if len(columns) != width:
        raise ClickstreamError(f"Its rows have {width} fields, but {len(columns)} columns are named (--columns).")
    lines = header.lines if header.over_figures else 0  # Among texts alone, the first row may as well be data.
    return replace(header, names=distinct_names(columns), line=header.line - header.lines + lines, lines=lines)


def _as_typed(block: Block, chunk: Chunk) -> Block:
    """Make no-break spaces plain, and drop the apostrophe that guards text such as `'=1+1` from a spreadsheet."""
    columns = dict(block.columns)
    for mark, pattern, rewrite in _REWRITES:
        for name in columns if ord(mark) in chunk.data else ():
            if columns[name].has_character(mark):
                columns[name] = columns[name].rewritten(pattern, rewrite)
    return replace(block, columns=columns)
