"""DuckDB runs inside this process, on the Parquet files of the cache.

It and its short cuts are imported on use, because Orange imports this module at start-up.
"""

from __future__ import annotations

import glob
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, ClassVar

import pyarrow as pa

from ....base.errors import ClickstreamError
from ....base.progress import Progress
from ....base.threads import available_threads
from ...scratch import scratch_folder, writing_to_cache
from ...sql import Kind, Sql, exp, fresh_alias, value
from ..base import BATCH_ROWS, Engine, Rows, in_batches, is_text, typed
from ..selection import Selection
from ..workers import watched

_log = logging.getLogger(__name__)
MEMORY_PER_THREAD_MB = 250
LEAST_MEMORY_MB = 1000
FEWEST_ROWS_FOR_SHORT_CUTS = 100_000
"""With fewer rows, the plain query is done before a short cut's helper queries would be."""
MOST_LOOKED_UP_VALUES = 1_000_000
"""A look-up is held in memory, so it may not be larger than this."""
MOST_ENUM_LABELS = 255
_WITH_PROGRESS = "SET enable_progress_bar = true"
_CLEARED = "The parsed rows have been cleared from the cache; read the input again."
_ADVICE = {
    "No space left": "Free some space, or set CLICKSTREAM_CACHE to another folder.",
    "Out of Memory": "Count by fewer attributes, or allow more with CLICKSTREAM_MEMORY=4GB.",
    "No files found": _CLEARED,
    "Failed to open local file": _CLEARED,
}


class DuckDB(Engine):
    name = "DuckDB"
    DIALECT = "duckdb"
    FUNCTIONS: ClassVar[Mapping[str, str]] = {
        **Engine.FUNCTIONS,
        "matches": "REGEXP_MATCHES({0}, {1})",
        "extract": "REGEXP_EXTRACT({0}, {1}, 1)",
        "fingerprint": "TRY_CAST('0x' || LEFT(SHA256({0}), 15) AS BIGINT)",
    }
    joins_on_fingerprints = False
    reads_files = True
    keeps_results = True

    def batches(self, query: Sql, progress: Progress) -> Iterator[pa.Table]:
        with self._cursor() as cursor:
            text = self._spelt(cursor, query, progress)
            reader = _watched(cursor, lambda: cursor.sql(text).to_arrow_reader(BATCH_ROWS), progress)
            while (batch := _watched(cursor, lambda: next(reader, None), progress)) is not None:
                yield pa.Table.from_batches([batch])

    def grouped(
        self, selection: Selection, kinds: Sequence[Kind], progress: Progress, unmerged: bool = False
    ) -> pa.Table:
        """Tally the selection on codes where that is possible, and run it as SQL otherwise."""
        from duckdb import DataError

        from .tally import Tally

        tally = Tally(selection)
        with self._explained():
            obstacle = tally.obstacle(FEWEST_ROWS_FOR_SHORT_CUTS)
            if obstacle is None:
                _log.debug("Tallying on codes.")
                try:
                    return typed(tally.result(partial(self._run, progress), progress, unmerged), kinds)
                except DataError:  # The value may be in none of the rows that count. Then the plain query succeeds.
                    obstacle = "a value could not be converted"
        _log.debug("Grouping in SQL, because %s.", obstacle)
        return super().grouped(selection, kinds, progress)

    def taken_in(self, batches: Iterable[pa.Table], schema: pa.Schema) -> Rows:
        from pyarrow.parquet import ParquetWriter

        rows = Rows.in_scratch(schema)
        with writing_to_cache(), ParquetWriter(rows.files[0], schema) as writer:
            for batch in batches:
                writer.write_table(batch)
        return rows

    def kept(self, query: Sql, schema: pa.Schema, progress: Progress) -> Sql:
        """Make a view of the query if its rows fit in memory. Otherwise write them to files: in pieces, or by SQL."""
        from duckdb import DataError

        from .pieces import Lopsided, can_be_cut, written_in_pieces
        from .views import most_rows, view_of

        if (size := most_rows(query)) >= FEWEST_ROWS_FOR_SHORT_CUTS:
            if view := view_of(query):
                return Rows(schema, view=view, known={"input rows": size, "query": query}).relation()
            if can_be_cut(query):
                with self._explained(), suppress(Lopsided, DataError):
                    return written_in_pieces(query, schema, self._run, progress).relation()
        rows = Rows.in_scratch(schema)
        with self._cursor() as cursor:
            text = (
                f"COPY ({self._spelt(cursor, query, progress)}) TO {self.text(value(rows.files[0]))} (FORMAT parquet)"
            )
            _watched(cursor, lambda: cursor.execute(text), progress)
        return rows.relation()

    def reads_columns_late(self, relation: Sql) -> bool:
        from .views import most_rows, view_of

        query = exp.Select().from_(relation)
        return most_rows(query) >= FEWEST_ROWS_FOR_SHORT_CUTS and view_of(query) is not None

    def _named(self, cursor: Any, progress: Progress, query: Sql, rows: Rows) -> str:
        """Spell the way to these rows of a query: their files, or a name under which the cursor gets their table."""
        if rows.view is not None:
            return self._worked_out(cursor, progress, query, rows)
        if rows.table is None:
            files = ", ".join(self.text(value(glob.escape(file))) for file in rows.files)
            return f"read_parquet([{files}], union_by_name = true, hive_partitioning = false)"
        cursor.register(name := fresh_alias(), rows.table)
        enums = [
            f"CAST({column} AS ENUM({', '.join(self.text(value(label)) for label in labels)})) AS {column}"
            for column, labels in _few_labels(rows.table).items()
        ]
        return f"(SELECT * REPLACE ({', '.join(enums)}) FROM {name})" if enums else name

    def _worked_out(self, cursor: Any, progress: Progress, query: Sql, rows: Rows) -> str:
        """Hand DuckDB those columns of a view that a query reads."""
        from duckdb import DataError

        used = {column.name for column in query.find_all(exp.Column)}
        names = [name for name in rows.schema.names if name in used] or rows.schema.names[:1]
        try:
            columns = rows.view.columns(names, partial(self._run, progress))
        except DataError:  # The value may be in none of the rows that count. Then the plain query succeeds.
            return f"({self._spelt(cursor, rows.known['query'], progress)})"
        arrays = {
            name: each.to_arrow() if is_text(each.values.type) else each.decoded() for name, each in columns.items()
        }
        cursor.register(name := fresh_alias(), in_batches(pa.table(arrays)))
        return name

    def _run(self, progress: Progress, helper: Sql) -> pa.Table:
        """Run a helper query, whose rows keep their order. Any thread may."""
        with _new_cursor("SET SESSION preserve_insertion_order = true") as cursor:
            return _whole(cursor, self.spell(helper, partial(self._named, cursor, progress, helper)), progress)

    def _spelt(self, cursor: Any, query: Sql, progress: Progress) -> str:
        """Give the query's text. Unless it stops after a few rows, its costly parts become look-ups first."""
        from .lookups import with_lookups

        if not query.args.get("limit"):
            query = with_lookups(query, partial(self._distinct, cursor, progress), partial(self._run, progress))
        return self.spell(query, partial(self._named, cursor, progress, query))

    def _distinct(self, cursor: Any, progress: Progress, rows: Rows, column: str) -> pa.Table | None:
        """Fetch a column's distinct values, once. Give None if a look-up by them would not pay."""
        from .segments import row_count

        known = rows.known.setdefault("distinct", {})
        if column not in known and row_count(rows) >= FEWEST_ROWS_FOR_SHORT_CUTS:
            known[column] = None
            whole = f"SELECT {column} FROM {self._named(cursor, progress, None, rows)}"
            first = _whole(cursor, f"SELECT DISTINCT * FROM ({whole} LIMIT {FEWEST_ROWS_FOR_SHORT_CUTS})", progress)
            if len(first) < FEWEST_ROWS_FOR_SHORT_CUTS / 2:
                every = _whole(cursor, f"SELECT DISTINCT * FROM ({whole}) LIMIT {MOST_LOOKED_UP_VALUES}", progress)
                known[column] = every if len(every) < MOST_LOOKED_UP_VALUES else None
        if known.get(column) is None:
            _log.debug("Working out %s row by row, because it has few rows or its values seldom repeat.", column)
        return known.get(column)

    @contextmanager
    def _cursor(self) -> Iterator[Any]:
        with self._explained(), _new_cursor(_WITH_PROGRESS) as cursor:
            yield cursor

    @contextmanager
    def _explained(self) -> Iterator[None]:
        import duckdb

        try:
            yield
        except (duckdb.Error, OSError) as error:
            cause = str(error).splitlines()[0].rstrip(".")
            advice = next((advice for sign, advice in _ADVICE.items() if sign in cause), "")
            raise ClickstreamError(f"DuckDB stopped: {cause}. {advice}".strip()) from error


def _new_cursor(settings: str) -> Any:
    cursor = _database(scratch_folder()).cursor()
    cursor.execute(f"SET enable_progress_bar_print = false; {settings}")
    return cursor


def _few_labels(table: pa.Table) -> dict[str, list[str]]:
    """Find the coded columns that fit an ENUM, which is grouped and returned as a byte rather than as text."""
    few = {}
    for name in table.column_names:
        if pa.types.is_dictionary(table[name].type):
            labels = table[name].combine_chunks().dictionary
            if 0 < len(labels) <= MOST_ENUM_LABELS and not any("\0" in label for label in labels.to_pylist()):
                few[name] = sorted(labels.to_pylist())
    return few


def _whole(cursor: Any, text: str, progress: Progress) -> pa.Table:
    """Fetch a helper query's result. It can be cancelled, but does not move the bar."""
    return _watched(cursor, lambda: cursor.sql(text).to_arrow_table(), progress.part(0, 0))


def _watched(cursor: Any, work: Callable[[], Any], progress: Progress) -> Any:
    return watched(work, cursor.interrupt, progress, lambda: max(cursor.query_progress(), 0) / 100)


@cache
def _database(scratch: Path) -> Any:
    import duckdb

    threads = available_threads()
    memory = os.environ.get("CLICKSTREAM_MEMORY") or f"{max(LEAST_MEMORY_MB, MEMORY_PER_THREAD_MB * threads)}MB"
    return duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "memory_limit": memory,
            "preserve_insertion_order": False,
            "temp_directory": str(scratch / "spill"),
            "threads": threads,
        }
    )
