"""Parquet files are read as coded columns, as many rows at a time as fit in memory."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ....base.errors import ClickstreamError
from ....base.threads import available_threads, thread_map
from ...coded import Coded, seldom_recur
from ..base import Rows
from .expressions import Run
from .parts import Part

SEGMENT_ROWS = 12_000_000
SEGMENT_BYTES = 400_000_000
"""With SEGMENT_ROWS, this keeps a tally's memory well below DuckDB's own gigabyte."""
MOST_HELD_BYTES = 1_000_000_000
"""A view needs its rows in one segment, whichever columns it will read. Together they may take so many bytes."""


@dataclass(frozen=True, eq=False)
class RowGroup:
    """A row group is the part of a Parquet file that is read at once."""

    file: str
    metadata: Any
    number: int
    rows: int
    sizes: dict[str, int]
    """It holds the bytes of each column that the group has."""

    def read(self, name: str) -> pa.ChunkedArray:
        from pyarrow.parquet import ParquetFile

        with ParquetFile(self.file, metadata=self.metadata, read_dictionary=[name], pre_buffer=False) as file:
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

    def _read(self, name: str, threads: int) -> Coded:
        present = [group for group in self.groups if name in group.sizes]
        first = present[0].read(name) if present else pa.chunked_array([], self.schema.field(name).type)

        def read(group: RowGroup) -> pa.ChunkedArray:
            if name not in group.sizes:
                return pa.chunked_array([pa.nulls(group.rows, first.type)])
            return first if group is present[0] else group.read(name)

        if seldom_recur(first):
            return Coded.end_to_end(thread_map(lambda group: Coded.of_runs(read(group)), self.groups, threads))
        parts = thread_map(lambda group: read(group).dictionary_encode(), self.groups, threads)
        coded_type = (parts[0] if parts else first.dictionary_encode()).type
        return Coded.of(pa.chunked_array([chunk for part in parts for chunk in part.chunks], coded_type))


def row_count(rows: Rows) -> int:
    """Count stored rows. Those of a view are counted as its input's are."""
    if rows.view is not None:
        return int(rows.known["input rows"])
    return len(rows.table) if rows.table is not None else sum(group.rows for group in _row_groups(rows))


def held_segment(rows: Rows) -> Segment | None:
    """Give all of the rows as one segment, which is the same each time, unless they are too many."""
    size = sum(sum(group.sizes.values()) for group in _row_groups(rows))
    return _whole(rows) if row_count(rows) <= SEGMENT_ROWS and size <= MOST_HELD_BYTES else None


def segments(rows: Rows, names: Collection[str]) -> list[Segment]:
    """Cut the rows into segments, so that these columns of each fit in memory."""
    runs: list[list[RowGroup]] = [[]]
    held_rows = held_bytes = 0
    for group in _row_groups(rows):
        size = sum(group.sizes.get(name, 0) + 2 * group.rows for name in names)  # A code takes some two bytes.
        if held_rows and (held_rows + group.rows > SEGMENT_ROWS or held_bytes + size > SEGMENT_BYTES):
            runs.append([])
            held_rows = held_bytes = 0
        runs[-1].append(group)
        held_rows, held_bytes = held_rows + group.rows, held_bytes + size
    return [Segment(rows.schema, groups) for groups in runs] if len(runs) > 1 else [_whole(rows)]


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
        columns = map(group.column, range(group.num_columns))
        sizes = {column.path_in_schema: column.total_uncompressed_size for column in columns}
        yield RowGroup(file, metadata, number, group.num_rows, sizes)
