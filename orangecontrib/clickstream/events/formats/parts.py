"""A file may hold several tables, one below the other, and a workbook several sheets. One of them is chosen here."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile
from typing import NamedTuple

from ...base.errors import ClickstreamError, listing
from ...base.text import plural
from .headers import SAMPLE_ROWS, choose_header, is_setting, records_of, table_starts
from .streams import Chunk

LONGEST_SEARCHED = 2**21
"""A file of up to so many bytes, or one that starts with a comment as GA4's do, is searched to its end for tables."""
GAP = re.compile(rb'\n[,;\t| "]*\r?\n[,;\t| "\r\n]*[^,;\t| "\r\n]')
"""It finds an empty row with more rows below it."""
_MOST_LISTED = 20


@dataclass(frozen=True)
class TableChoice:
    """It says which part of a file is meant, and what its columns are called."""

    sheet: str | None = None
    table: str | None = None
    columns: tuple[str, ...] = ()
    wanted: tuple[str, ...] = ()
    """The user has named these columns, so the part that has them is meant."""


class Part(NamedTuple):
    """A table among others is known by its `columns`."""

    columns: list[str]
    chunk: Chunk


class SeveralTables(ClickstreamError):
    """A file has several tables, and nothing says which is meant."""

    tables: Sequence[str] = ()
    """Each of them in a few words, in the file's order."""


def tables_in(chunk: Chunk, separator: str) -> list[Part]:
    """Cut a file wherever a new header follows an empty line. A report's settings are no table."""
    if not GAP.search(chunk.data):
        return []
    lines = chunk.data.split(b"\n")
    records = list(records_of([line.decode(errors="replace") for line in lines], separator))
    parts: list[Part] = []
    for start, end in pairwise([0, *table_starts(records), len(lines)]):
        header = choose_header(b"\n".join(lines[start : min(end, start + SAMPLE_ROWS)]), separator)
        rows = [record.cells for record in records[:SAMPLE_ROWS] if start <= record.start < end]
        is_announced = lines[start].lstrip(b'"').startswith(b"#") and header and header.over_figures
        may_be_setting = not parts and end < len(lines) and not is_announced
        if header and not (may_be_setting and is_setting(rows)):
            parts.append(Part(header.names, Chunk(b"\n".join(lines[start:end]), chunk.line + start)))
    return parts


def chosen_table(parts: Sequence[Part], asked: str | None, wanted: Collection[str]) -> int:
    """Find the table that the user has asked for, by its number or a column, or else that has the `wanted` columns."""
    if asked is not None and asked.isdecimal() and 0 < int(asked) <= len(parts):
        return int(asked) - 1
    best = having_most([part.columns for part in parts], wanted if asked is None else [asked])
    if len(best) == 1 or (len(parts) == 1 and asked is None):
        return best[0] if best else 0
    listed = best or range(len(parts))
    shown = [f"{place + 1}. {_described(parts[place])}" for place in listed[:_MOST_LISTED]]
    doubt = SeveralTables(
        f"It holds {plural(len(parts), 'table')}{f', of which {len(best)} fit' if best else ''}; say which by its "
        f"number or one of its columns (--table): {'; '.join(shown)}{'; ...' * (len(listed) > _MOST_LISTED)}."
    )
    doubt.tables = [_described(part) for part in parts]
    raise doubt


def _described(part: Part) -> str:
    """Name a table's first columns, and the comments right above it, which may give its period."""
    comments = takewhile(lambda line: line.startswith(b"#"), part.chunk.data[:2000].splitlines())
    about = ", ".join([line.decode(errors="replace").strip("#-, ")[:40] for line in comments][-2:]).strip(", ")
    return listing(part.columns, 3) + (f" ({about!r})" if about else "")


def having_most(headers: Sequence[Collection[str]], wanted: Collection[str]) -> list[int]:
    """List the places of the headers that have the most of the wanted columns, if any has one."""
    scores = [len(set(header) & set(wanted)) for header in headers]
    return [place for place, score in enumerate(scores) if 0 < score == max(scores)]
