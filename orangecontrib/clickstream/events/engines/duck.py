"""DuckDB, the embedded engine."""

from __future__ import annotations

import os
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import pyarrow as pa

from ...base.errors import ClickstreamError
from ...base.progress import Progress
from ...base.threads import available_threads
from ..scratch import scratch_folder
from ..sql import Sql, value
from .base import BATCH_ROWS, Engine, Rows, fresh_alias, watched

MEMORY_PER_THREAD_MB = 250
LEAST_MEMORY_MB = 1000


class DuckDB(Engine):
    name = "DuckDB"
    DIALECT = "duckdb"
    FUNCTIONS: ClassVar[Mapping[str, str]] = {
        **Engine.FUNCTIONS,
        "matches": "REGEXP_MATCHES({0}, {1})",
        "extract": "REGEXP_EXTRACT({0}, {1}, 1)",
        "fingerprint": "TRY_CAST('0x' || LEFT(MD5({0}), 15) AS BIGINT)",
    }
    joins_on_fingerprints = False
    keeps_results = True

    def batches(self, query: Sql, progress: Progress) -> Iterator[pa.Table]:
        with self._cursor() as cursor:
            text = self._spelt(cursor, query)
            reader = _watched(cursor, lambda: cursor.sql(text).to_arrow_reader(BATCH_ROWS), progress)
            while (batch := _watched(cursor, lambda: next(reader, None), progress)) is not None:
                yield pa.Table.from_batches([batch])

    def kept(self, query: Sql, schema: pa.Schema, progress: Progress) -> Sql:
        file = scratch_folder() / f"{fresh_alias()}.parquet"
        rows = Rows(schema, files=[str(file)])
        weakref.finalize(rows, file.unlink, missing_ok=True)
        with self._cursor() as cursor:
            text = f"COPY ({self._spelt(cursor, query)}) TO {self.text(value(str(file)))} (FORMAT parquet)"
            _watched(cursor, lambda: cursor.execute(text), progress)
        return rows.relation()

    def _spelt(self, cursor: Any, query: Sql) -> str:
        def relation(rows: Rows) -> str:
            if rows.table is None:
                return f"read_parquet([{', '.join(self.text(value(file)) for file in rows.files)}])"
            cursor.register(name := fresh_alias(), rows.table)
            return name

        return self.spell(query, relation)

    @contextmanager
    def _cursor(self) -> Iterator[Any]:
        import duckdb

        try:
            with _database(scratch_folder()).cursor() as cursor:
                cursor.execute("SET enable_progress_bar_print = false; SET enable_progress_bar = true")
                yield cursor
        except (duckdb.Error, OSError) as error:
            raise ClickstreamError(f"DuckDB stopped: {str(error).splitlines()[0]}") from error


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
