"""Rows that are too many for one view are worked out in pieces, each a view of its own.

A piece must hold whole partitions of its windows. So the rows are first dealt out by their partition's key, into files
that each fit in memory.
"""

from __future__ import annotations

import math
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from threading import Event, Lock
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ....base.hashing import GOLDEN_MULTIPLIER
from ....base.progress import Progress
from ....base.threads import available_threads, thread_map
from ...coded import Coded
from ...formats._sheet import text_keys
from ...scratch import scratch_folder, writing_to_cache
from ...sql import Sql, exp
from ..base import BATCH_ROWS, Rows, is_text
from ..workers import watched
from . import segments
from ._order import sorted_rows
from .dependence import Dependence
from .expressions import Run
from .parts import InMemory, Part
from .views import View, is_plain, most_rows, relation_of
from .windows import Window, windows_in

PIECE_ROWS = 1_000_000
"""A thread takes about 350 MB to work out a piece of so many rows."""
MOST_AT_ONCE = 8

Piece = Callable[[], Part]
"""It makes a part afresh, so that nothing of it stays in memory afterwards."""
Job = Callable[[Run], None]
Each = Callable[[Sequence[Job]], None]
"""It does jobs side by side."""


class Lopsided(Exception):
    """One key has so many of the rows that their piece would not fit in memory."""


class Pieces(NamedTuple):
    """Together these pieces hold a relation's rows."""

    pieces: list[Piece]
    key: frozenset[str] | None = None
    """Rows that agree in these columns are in one piece."""


def can_be_cut(select: Sql) -> bool:
    """Tell whether a SELECT has windows, and is one that can be worked out in pieces."""
    selects = list(select.find_all(exp.Select))
    has_files = all(rows.files for rows in _stored(select, exp.From))
    has_small_joins = all(segments.row_count(rows) <= PIECE_ROWS for rows in _stored(select, exp.Join))  # Read by each.
    have_keys = all(_shared_key(each) for each in selects if windows_in(each))
    return any(map(windows_in, selects)) and all(map(is_plain, selects)) and has_files and has_small_joins and have_keys


def _stored(select: Sql, clause: type) -> list[Rows]:
    return [part.this.meta["rows"] for part in select.find_all(clause) if "rows" in part.this.meta]


def written_in_pieces(
    select: Sql, schema: pa.Schema, run: Callable[[Progress, Sql], pa.Table], progress: Progress
) -> Rows:
    """Work a SELECT out into files, a piece on each thread. `run` runs a helper query that can be cancelled."""
    stopped, done = Event(), []

    def each(jobs: Sequence[Job]) -> None:
        def one(job: Job) -> None:
            job(partial(run, Progress(cancelled=stopped.is_set)))
            done.append(job)

        thread_map(one, jobs, min(available_threads(), MOST_AT_ONCE), lambda error: stopped.set())

    def work() -> Rows:
        with ExitStack() as stack:
            pieces = _cut(select, each, stack).pieces
            rows = Rows.in_scratch(schema, len(pieces))
            each([partial(_write, piece, file, schema) for piece, file in zip(pieces, rows.files, strict=True)])
        pa.default_memory_pool().release_unused()  # DuckDB may need the room next.
        return rows

    usual_jobs = 2 * math.ceil(most_rows(select) / PIECE_ROWS)  # Each row is dealt out once, and then worked out.
    return watched(work, stopped.set, progress, lambda: min(len(done) / usual_jobs, 1))


def _cut(select: Sql, each: Each, stack: ExitStack) -> Pieces:
    """Cut a SELECT into pieces. Their files last as long as the `stack`."""
    relation = relation_of(select)
    source, shared = _of_relation(relation, each, stack), _shared_key(select)
    columns = frozenset(node.name for node in shared if isinstance(node, exp.Column))
    if shared and not (source.key and source.key <= columns):
        source = Pieces(_dealt(source.pieces, select, each, stack), columns if len(columns) == len(shared) else None)
    renamed = {out.this.name: out.alias for out in select.expressions if isinstance(out.this, exp.Column)}
    key = frozenset(map(renamed.__getitem__, source.key)) if source.key and source.key <= renamed.keys() else None
    return Pieces([partial(lambda piece: View(select, piece()), piece) for piece in source.pieces], key)


def _table_of(part: Part, names: Sequence[str], run: Run, rows: NDArray[np.int32] | None = None) -> pa.Table:
    """Give these columns of a part, decoded: of all its rows, or of these."""
    columns = part.columns(names, run)
    chosen = columns if rows is None else {name: column.at(rows) for name, column in columns.items()}
    return pa.table({name: column.decoded_at_any_size() for name, column in chosen.items()})


def _write(piece: Piece, file: str, schema: pa.Schema, run: Run) -> None:
    """Work a piece out, and write it as Parquet."""
    from pyarrow.parquet import write_table

    table = _table_of(piece(), schema.names, run).cast(schema, safe=False)
    with writing_to_cache():
        write_table(
            table,
            file,
            BATCH_ROWS,
            use_dictionary=False,
            compression="none",
            write_statistics=False,
            store_schema=False,
        )


def _of_relation(relation: Sql, each: Each, stack: ExitStack) -> Pieces:
    if "rows" in relation.meta:
        rows = relation.meta["rows"]
        return Pieces([partial(segments.Segment, rows.schema, run) for run in segments.runs(rows, (), PIECE_ROWS)])
    if not isinstance(relation.this, exp.Union):
        return _cut(relation.this, each, stack)
    first, second = relation.this.this, relation.this.expression.copy()
    for ours, theirs in zip(first.expressions, second.expressions, strict=True):
        theirs.set("alias", exp.to_identifier(ours.alias))
    return Pieces([piece for select in (first, second) for piece in _cut(select, each, stack).pieces])


def _shared_key(select: Sql) -> list[Sql]:
    """Give the expressions by which all of a SELECT's windows are partitioned."""
    windows: list[Window] = windows_in(select)
    return [node for node in windows[0].partition if all(node in each.partition for each in windows)] if windows else []


def _dealt(pieces: Sequence[Piece], select: Sql, each: Each, stack: ExitStack) -> list[Piece]:
    """Deal the rows that a SELECT reads out into new pieces, by its windows' key."""
    relation = relation_of(select)
    dependence, key = Dependence(relation, select.args.get("joins") or ()), _shared_key(select)
    names = sorted({column.name for column in select.find_all(exp.Column) if column.table == relation.alias})
    folder = stack.enter_context(tempfile.TemporaryDirectory(dir=scratch_folder()))
    piles = [_Pile(Path(folder, str(number))) for number in range(math.ceil(most_rows(select) / PIECE_ROWS))]

    def deal(piece: Piece, run: Run) -> None:
        part = piece()
        part.columns(names, run)  # All at once, so that they share the work.
        lots = _lots(part.values(key, dependence, run), len(piles))
        order, ends, _ = sorted_rows(lots, len(piles), np.zeros((0, len(lots)), np.int64))
        table = _table_of(part, names, run, order)
        for pile, start, end in zip(piles, [0, *ends], ends, strict=False):
            pile.add(table[start:end])

    each([partial(deal, piece) for piece in pieces])
    filled = [pile.part for pile in piles if pile.rows]
    return filled or list(pieces[:1])  # With no rows at all, any piece will do.


def _lots(columns: Sequence[Coded], count: int) -> NDArray[np.int32]:
    """Draw one of so many lots for each row, which depends on its values alone."""
    mixed = np.zeros(len(columns[0].codes), np.uint64)
    for column in columns:
        if is_text(column.values.type):
            keys = text_keys(*Coded(column.codes, column.values.cast(pa.string())).buffers())
        else:  # Equal numbers must draw alike, whatever their type. Adding zero turns -0.0 into 0.0.
            keys = (column.values.cast(pa.float64(), safe=False).to_numpy() + 0.0).view(np.uint64)
        mixed += column.per_row(keys, np.uint64(0))
        mixed ^= mixed >> np.uint64(32)
        mixed *= np.uint64(GOLDEN_MULTIPLIER)
    return (((mixed >> np.uint64(32)) * np.uint64(count)) >> np.uint64(32)).astype(np.int32)


class _Pile:
    """It collects rows in a file, as tables one after another, whose types may differ as their values allow."""

    def __init__(self, file: Path) -> None:
        self.file, self.rows, self.tables, self.lock = file, 0, 0, Lock()

    def add(self, table: pa.Table) -> None:
        if not len(table):
            return
        with self.lock, writing_to_cache(), pa.OSFile(str(self.file), "ab") as file:
            self.rows, self.tables = self.rows + len(table), self.tables + 1
            if self.rows > segments.MOST_HELD_ROWS:
                raise Lopsided
            with pa.ipc.new_stream(file, table.schema) as writer:
                writer.write_table(table)

    def part(self) -> Part:
        with pa.OSFile(str(self.file)) as file:
            tables = [pa.ipc.open_stream(file).read_all() for _ in range(self.tables)]
        self.file.unlink()
        return InMemory(pa.concat_tables(tables, promote_options="permissive"))
