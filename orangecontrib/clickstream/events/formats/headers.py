"""A table's separator and header are found in its first rows, below any titles, comments and settings."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import dropwhile, pairwise
from typing import NamedTuple

from . import limits
from .blocks import distinct_names
from .evidence import MISSING_NUMBER

SAMPLE_ROWS = 300
SAMPLE_BYTES = 2**18
MOST_TITLE_LINES = 10
"""So many lines of one cell are taken for titles, and do not argue for a table of one column."""
MOST_SETTING_LINES = 12
"""A report's settings, such as its period, take at most so many rows above its table."""
LEAST_AGREEMENT = 0.7
"""In a file that may be anything, more than this share of the rows must fit the header."""
FIGURE = re.compile(r"[-+(]?[$€£]?[\d.,]*\d[\d.,]*([eE][-+]?\d+)?[%)]?|\d+[-/.]\d+[-/.]\d+([ T]\d.*)?")
"""It matches a number or a date: what a column holds, and its name hardly ever is."""


class Record(NamedTuple):
    """A row of the sample runs from the line `start` to just before the line `end`, counted from 0."""

    start: int
    end: int
    cells: list[str]


@dataclass(frozen=True)
class Header:
    """It is one way to read a table's start, with how well the sample fits it."""

    separator: str
    names: list[str]
    line: int
    """So many lines are above the first row of data."""
    lines: int
    """The header takes so many of those, or 0 if there is none."""
    agreement: float
    """This share of the sampled rows fit it."""
    rows: int
    over_figures: bool = False
    """It is set if the names stand over figures, and so cannot be data."""
    narrower: int = 0
    """If there is no header, but a row of names with fewer fields stands right above the data, it has so many."""

    @property
    def is_convincing(self) -> bool:
        return len(self.names) > 1 and self.lines > 0 and self.agreement > LEAST_AGREEMENT


def choose_header(data: bytes, separators: str) -> Header | None:
    """Try each separator on a file's first bytes, and give the header that the most rows fit."""
    end = data.find(b"\n", SAMPLE_BYTES) + 1 or len(data)
    sample = data[:end].decode(errors="replace").split("\n")[:SAMPLE_ROWS]
    absent = [separator for separator in separators if separator != " " and ord(separator) not in data[:end]]
    tried = [separator for separator in separators if separator not in absent[1:]]  # Those all give one column.
    headers = [header for separator in tried if separator != " " and (header := _find_header(sample, separator))]
    # Spaces and single columns would fit any text, so they come last.
    if delimited := [header for header in headers if len(header.names) > 1]:
        return max(delimited, key=lambda header: header.rows)
    if " " in tried and (spaced := _find_header(sample, " ")):
        headers.append(spaced)
    single = [header for header in headers if len(header.names) == 1]
    if single:
        for header in headers:
            fits_with_spaces = header.separator == " " and header.agreement == 1 and header.rows > 1
            if fits_with_spaces and any(map(FIGURE.fullmatch, sample[header.line].split())):
                return header
    return max(single or headers, key=lambda header: header.rows, default=None)


def _find_header(sample: list[str], separator: str) -> Header | None:
    """Find the first row that is as wide as the table and is no title, comment or setting."""
    records = list(records_of(sample, separator))
    rows = [record.cells for record in records]
    if not rows:
        return None
    typical = _of_usual_width([row for row in rows if not row[0].startswith("#")] or rows)
    width, fullest = max(map(_reach, typical)), max(map(_filled, typical))
    for i, (start, end, row) in enumerate(records):
        below = rows[i + 1 :]
        if len(row) < width or _is_title(row, fullest) or _is_comment(row, below):
            continue
        cells = row[: max(width, _reach(row))]
        if len(cells) > limits.MOST_COLUMNS:
            raise limits.refusal("columns", start + 1)
        fit = sum(_reach(other) <= len(cells) <= len(other) for other in below)
        agreement = fit / len(below) if below else 1.0
        if _is_data(row, below):
            above = rows[i - 1] if i and records[i - 1].end == start else []
            narrower = len(above) if 1 < _filled(above) == len(above) < len(cells) and _are_names(above) else 0
            return Header(separator, distinct_names([""] * len(cells)), start, 0, agreement, fit, narrower=narrower)
        names = distinct_names([cells[0].lstrip("# ") or cells[0], *cells[1:]])
        return Header(separator, names, end, end - start, agreement, fit + 1, bool(_figure_columns(below)))
    return None


def _of_usual_width(rows: list[list[str]]) -> list[list[str]]:
    """Keep the rows that have the commonest number of cells."""
    votes = Counter(map(len, rows))
    if 1 in votes:
        votes[1] = max(votes[1] - MOST_TITLE_LINES, 1)
    usual = max(votes, key=lambda width: (votes[width], width))
    return [row for row in rows if len(row) == usual]


def _is_title(row: list[str], fullest: int) -> bool:
    """Tell whether a row is emptier than the fullest, and either ends by its second cell or is at most half as full."""
    return _filled(row) < fullest and (_reach(row) <= 2 or _filled(row) <= fullest / 2)


def _is_comment(row: list[str], below: list[list[str]]) -> bool:
    """Tell whether a row is Excel's `sep=`, or starts with `#`. Right above data, `# a,b,c` is the header instead."""
    if not row[0].startswith("#"):
        return row[0].lower().startswith("sep=")
    return not below or below[0][0].startswith("#") or not _is_data(below[0], below[1:])


def is_setting(rows: list[list[str]]) -> bool:
    """Tell whether the rows above a table are its titles and settings, in pairs of key and value, and no table."""
    rows = [row[: _reach(row)] for row in rows if _filled(row) > 1 and not row[0].startswith("#")]
    if len(rows) > MOST_SETTING_LINES:
        return False
    body = [row for row in rows[1:] if len(row) == len(rows[0])]
    has_figures = any(all(map(FIGURE.fullmatch, cells)) for cells in zip(*body, strict=True))
    return not (has_figures and (len(body) > 1 or len(rows[0]) > 2))


def records_of(sample: list[str], separator: str) -> Iterator[Record]:
    """Give the rows that are not empty, each with the lines that it starts and ends on."""
    # The csv module refuses very long cells, and their first 200 characters tell as much.
    shortened = (re.sub(r'([^"\t;,|]{200})[^"\t;,|]+', r"\1", line) if len(line) > 10**5 else line for line in sample)
    reader = csv.reader(
        (line.replace("\r", "") + "\n" for line in shortened), delimiter=separator, skipinitialspace=True
    )
    start = 0
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield Record(start, reader.line_num, cells)
            start = reader.line_num
    except csv.Error:
        return


def _filled(row: list[str]) -> int:
    return len(row) - row.count("")


def _reach(row: list[str]) -> int:
    """Count the cells up to the last that is filled."""
    reach = len(row)
    while reach and not row[reach - 1]:
        reach -= 1
    return reach


def _figure_columns(rows: list[list[str]]) -> list[int]:
    """Find the columns in which most of the first rows have a figure."""
    columns = enumerate(zip(*rows[:20], strict=False))
    return [i for i, cells in columns if 2 * sum(bool(FIGURE.fullmatch(cell)) for cell in cells) > len(cells)]


def _is_data(row: list[str], below: list[list[str]]) -> bool:
    """Tell whether a row has figures wherever the rows below do."""
    figures = _figure_columns([other for other in below if len(other) == len(row)] or [row])
    cells = [row[i] for i in figures if row[i]]
    return bool(cells) and all(map(FIGURE.fullmatch, cells))


def _are_names(cells: list[str]) -> bool:
    is_name = (re.search(r"[^\W\d]", cell) and not FIGURE.fullmatch(cell) for cell in cells)
    return all(is_name) and not set(cells) & set(MISSING_NUMBER) and not any(cell.startswith("#") for cell in cells[:1])


def table_starts(records: list[Record]) -> list[int]:
    """List the lines at which a further table starts: after an empty line, and perhaps a title, it has a header.

    That is a row of names below a comment, or else a new row of names over columns of figures.
    """
    gaps = [i for i in range(1, len(records)) if records[i].start > records[i - 1].end]
    starts, seen = [], [record.cells for record in records[: gaps[0] if gaps else 0][:SAMPLE_ROWS]]
    for first, end in pairwise([*gaps, len(records)]):
        rows = [record.cells for record in records[first : min(end, first + SAMPLE_ROWS)]]
        rest = [row for row in rows if not row[0].startswith("#")]
        header, *body = list(dropwhile(lambda row: _filled(row) < 2, rest)) or [[]]
        figures = _figure_columns([row for row in body if len(row) >= len(header) and _filled(row) > 1])
        names = [cell for i, cell in enumerate(header) if i in figures or (cell and not figures)]
        is_new = bool(figures) and header not in seen
        if names and _are_names(names) and (is_new or rows[0][0].startswith("#")):
            starts.append(records[first].start)
            seen.append(header)
    return starts
