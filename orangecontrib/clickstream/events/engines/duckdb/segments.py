"""Parquet files are read as coded columns, as many rows at a time as fit in memory."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ....base.errors import ClickstreamError
from ....base.threads import available_threads, thread_map
from ....counts import Codes
from ...coded import Coded
from ..base import Rows, is_text
from .expressions import Run
from .parts import Part

SEGMENT_ROWS = 12_000_000
SEGMENT_BYTES = 400_000_000
"""With SEGMENT_ROWS, this keeps a tally's memory well below DuckDB's own gigabyte."""
MOST_HELD_ROWS = 10_000_000
MOST_HELD_BYTES = 250_000_000
"""A view holds all of its rows at once, with whichever columns it reads, so these limits keep it under 2 GB."""
_FEW_VALUES = 100_000


@dataclass(frozen=True, eq=False)
class RowGroup:
    """A row group is the part of a Parquet file that is read at once."""

    file: str
    metadata: Any
    number: int
    rows: int
    sizes: dict[str, int]
    """It holds the bytes of each column that the group has."""
    coded: frozenset[str]
    """These columns are stored with a dictionary."""

    def read(self, name: str) -> pa.ChunkedArray:
        from pyarrow.parquet import ParquetFile

        coded = [name] if name in self.coded else None
        with ParquetFile(self.file, metadata=self.metadata, read_dictionary=coded, pre_buffer=False) as file:
            column = file.read_row_group(self.number, [name], use_threads=False).column(0)
        # Arrow takes codes from the file as they are, and the kernels index by them unchecked.
        for chunk in column.chunks if pa.types.is_dictionary(column.type) else ():
            if (pc.max(chunk.indices.view(pa.uint32())).as_py() or 0) >= max(len(chunk.dictionary), 1):
                raise ClickstreamError("The cache was damaged while it was in use; read the input again.")
        return column


class Segment(Part):
    """A segment is a run of row groups that are counted together."""

    def __init__(self, schema: pa.Schema, groups: Sequence[RowGroup]) -> None:
        super().__init__()
        self.schema, self.groups = schema, groups

    def size(self, run: Run) -> int:
        return sum(group.rows for group in self.groups)

    def make(self, names: Sequence[str], run: Run) -> list[Coded]:
        return self.read(names)

    def read(self, names: Sequence[str]) -> list[Coded]:
        threads = available_threads()
        return thread_map(lambda name: self._read(name, max(threads // len(names), 1)), names, threads)

    def columns_at(self, names: Sequence[str], rows: Codes, run: Run) -> dict[str, Coded]:
        """Numbers are coded only as they are read, so it pays to pick a few rows first."""
        unread = [name for name in names if name not in self.remembered] if len(rows) < self.size(run) / 4 else []
        numbers = [name for name in unread if not is_text(self.schema.field(name).type)]

        def picked(name: str) -> Coded:
            starts = np.cumsum([0, *(group.rows for group in self.groups)])
            shares = zip(self.groups, starts, np.split(rows, np.searchsorted(rows, starts[1:-1])), strict=False)
            parts = [self._of_group(group, name).take(own - start) for group, start, own in shares]
            return Coded.of_results(pa.chunked_array([chunk for part in parts for chunk in part.chunks], parts[0].type))

        found = dict(zip(numbers, thread_map(picked, numbers), strict=True))
        return found | super().columns_at([name for name in names if name not in found], rows, run)

    def _read(self, name: str, threads: int) -> Coded:
        if not self.groups:
            return Coded.of(pa.chunked_array([], self.schema.field(name).type))
        parts = thread_map(lambda group: Coded.of_results(self._of_group(group, name)), self.groups, threads)
        # Where most values are new, as with times and ids, hashing them all would save little.
        values, rows = sum(len(part.values) for part in parts), sum(len(part.codes) for part in parts)
        return Coded.end_to_end(parts, distinct=values <= max(rows / 4, _FEW_VALUES))

    def _of_group(self, group: RowGroup, name: str) -> pa.ChunkedArray:
        if name in group.sizes:
            return group.read(name)
        return pa.chunked_array([pa.nulls(group.rows, self.schema.field(name).type)])


def row_count(rows: Rows) -> int:
    """Count stored rows. Those of a view are counted as its input's are."""
    if rows.view is not None:
        return int(rows.known["input rows"])
    return len(rows.table) if rows.table is not None else sum(group.rows for group in _row_groups(rows))


def held_segment(rows: Rows) -> Segment | None:
    """Give all of the rows as one segment, which is the same each time, unless they are too many."""
    size = sum(sum(group.sizes.values()) for group in _row_groups(rows))
    return _whole(rows) if row_count(rows) <= MOST_HELD_ROWS and size <= MOST_HELD_BYTES else None


def segments(rows: Rows, names: Collection[str]) -> list[Segment]:
    """Cut the rows into segments, so that these columns of each fit in memory."""
    found = runs(rows, names, SEGMENT_ROWS)
    return [Segment(rows.schema, groups) for groups in found] if len(found) > 1 else [_whole(rows)]


def runs(rows: Rows, names: Collection[str], most_rows: int) -> list[list[RowGroup]]:
    """Cut the row groups into runs of at most so many rows, in which these columns fit in memory."""
    found: list[list[RowGroup]] = [[]]
    held_rows = held_bytes = 0
    for group in _row_groups(rows):
        size = sum(group.sizes.get(name, 0) + 2 * group.rows for name in names)  # A code takes some two bytes.
        if held_rows and (held_rows + group.rows > most_rows or held_bytes + size > SEGMENT_BYTES):
            found.append([])
            held_rows = held_bytes = 0
        found[-1].append(group)
        held_rows, held_bytes = held_rows + group.rows, held_bytes + size
    return found


def _whole(rows: Rows) -> Segment:
    """Each step of a pipeline mostly asks about the columns of those before it, so their one segment is kept."""
    segment: Segment = rows.known.setdefault("segment", Segment(rows.schema, _row_groups(rows)))
    return segment


def _row_groups(rows: Rows) -> Sequence[RowGroup]:
    if "row groups" not in rows.known:
        rows.known["row groups"] = [group for file in rows.files for group in _row_groups_of(file)]
    return rows.known["row groups"]


def _row_groups_of(file: str) -> Iterator[RowGroup]:
    from pyarrow.parquet import read_metadata

    metadata = read_metadata(file)
    for number in range(metadata.num_row_groups):
        group = metadata.row_group(number)
        columns = list(map(group.column, range(group.num_columns)))
        sizes = {column.path_in_schema: column.total_uncompressed_size for column in columns}
        coded = frozenset(column.path_in_schema for column in columns if column.has_dictionary_page)
        yield RowGroup(file, metadata, number, group.num_rows, sizes, coded)
