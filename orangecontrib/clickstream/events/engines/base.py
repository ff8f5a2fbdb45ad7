"""Every engine spells a query in its dialect, runs it, and stops when asked."""

from __future__ import annotations

import re
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import pyarrow as pa

from ...base.errors import ClickstreamError
from ...base.progress import Progress
from ..scratch import scratch_folder
from ..sql import PORTABLE, Kind, Sql, exp, fresh_alias, value
from .selection import Selection
from .workers import Result, on_this_machine

ARROW_TYPES: Mapping[Kind, pa.DataType] = {
    "text": pa.large_string(),
    "integer": pa.int64(),
    "number": pa.float64(),
    "time": pa.int64(),
}
BATCH_ROWS = 100_000


@dataclass(eq=False)
class Rows:
    """These rows are a table in memory or Parquet files, not in a database. A query of them keeps them alive."""

    schema: pa.Schema
    table: pa.Table | None = None
    files: Sequence[str] = ()
    """Each may lack some of the schema's columns."""
    view: Any = None
    """Rows that are in neither form are worked out by the embedded engine as they are needed: see `duckdb.views`."""
    known: dict[str, Any] = field(default_factory=dict)
    """The engine keeps here what it has found out about the rows, to save asking again."""

    def __deepcopy__(self, memo: Any) -> Rows:
        return self

    @staticmethod
    def in_scratch(schema: pa.Schema, count: int = 1) -> Rows:
        """Make rows in so many new files, which go when no query reads them any more."""
        files = [scratch_folder() / f"{fresh_alias()}.parquet" for _ in range(count)]
        rows = Rows(schema, files=list(map(str, files)))
        for file in files:
            weakref.finalize(rows, file.unlink, missing_ok=True)
        return rows

    def relation(self) -> Sql:
        """Give a table for use in queries, which `Engine.spell` replaces by the engine's own way to these rows."""
        node = exp.Table(this=exp.to_identifier("rows"))
        node.meta["rows"] = self
        return node


class Engine(ABC):
    """An engine is a database that events can stay in. A new one needs a dialect, its FUNCTIONS, and `batches`."""

    name: str
    """It is shown in messages, so it holds no password."""
    DIALECT: ClassVar[str]
    FUNCTIONS: ClassVar[Mapping[str, str]] = {
        "integer": "CAST({0} AS BIGINT)",
        "number": "CAST({0} AS DOUBLE PRECISION)",
        "text": "CAST({0} AS TEXT)",
        "floor_divide": "CAST(FLOOR(CAST({0} AS DOUBLE PRECISION) / {1}) AS BIGINT)",
        "coarse": "({0})",
        "lower": "LOWER({0})",
        "length": "LENGTH({0})",
        "replace": "REPLACE({0}, {1}, {2})",
        "concat": "({0} || {1})",
        "exact": "{0}",  # A decimal as it is stored.
        "ascending": "{0}",  # With missing values last.
        "previous": "LAG({0}){1}",
        "following": "LEAD({0}){1}",
    }
    """These are the templates of the calls that `sql` makes, with the arguments as {0}, {1} and so on."""
    joins_on_fingerprints = True
    """If set, text keys travel to the engine as fingerprints, which are short and have no collation."""
    reads_files = False
    keeps_results = False
    """It is set if `kept` saves work. A read-only user has nowhere to put a result."""

    @abstractmethod
    def batches(self, query: Sql, progress: Progress) -> Iterator[pa.Table]:
        """Fetch the query's rows, some at a time."""

    def parse(
        self, bundles: Sequence[tuple[Path, ...]], work: Callable[..., Result], progress: Progress
    ) -> list[Result]:
        """Call `work(bundle, threads, advance)` for each bundle of files, wherever this engine does its work."""
        return on_this_machine(bundles, work, progress)

    def source(self, table: str, progress: Progress) -> tuple[Sql, dict[str, str]]:
        """Give a table or a SELECT as a relation, and the family of each column's type.

        FUNCTIONS has a `read_<family>` for each. The families `instant` and `clock` (a time with no zone) are read as
        microseconds; `integer` and `number` as they are; and any other as text. `bytes` that are not UTF-8, or hold
        a control character, are read as hexadecimal digits. A `decimal`, which is any exact number that may not fit an
        integer, has no function: its values decide how it is read.
        """
        raise ClickstreamError(f"{self.name} has no table {table!r}.")

    def fetch(self, query: Sql, kinds: Sequence[Kind], progress: Progress) -> pa.Table:
        """Fetch all of the query's rows, as columns of these kinds."""
        tables = [typed(batch, kinds) for batch in self.batches(query, progress)]
        return pa.concat_tables(tables) if tables else schema_of(kinds).empty_table()

    def grouped(
        self, selection: Selection, kinds: Sequence[Kind], progress: Progress, unmerged: bool = False
    ) -> pa.Table:
        """Fetch a selection of aggregates. With `unmerged`, a group may come in parts."""
        return self.fetch(selection.to_sql(), kinds, progress)

    def taken_in(self, batches: Iterable[pa.Table], schema: pa.Schema) -> Rows:
        """Keep rows from elsewhere, in a form that this engine's queries can read."""
        return Rows(schema, pa.concat_tables([schema.empty_table(), *batches]))

    def kept(self, query: Sql, schema: pa.Schema, progress: Progress) -> Sql:
        """Give a relation with the query's rows, computed now if the engine can hold on to them."""
        return exp.Subquery(this=query)

    def reads_columns_late(self, relation: Sql) -> bool:
        """Tell whether what is `kept` of this relation costs nothing for the columns that are carried along."""
        return False

    def spell(self, query: Sql, relation: Callable[[Rows], str]) -> str:
        """Give the query's text. `relation` says how this engine names or inlines rows that are not in a database."""
        query = query.copy()
        for node in reversed(list(query.walk())):  # Arguments before the calls that hold them.
            if isinstance(node, exp.Anonymous) and node.name.startswith(PORTABLE):
                node.replace(exp.Var(this=self.function(node.name.removeprefix(PORTABLE), node.expressions)))
            elif isinstance(node, exp.Table) and "rows" in node.meta:
                node.set("this", exp.Var(this=relation(node.meta["rows"])))
        return self.text(query)

    def function(self, name: str, arguments: Sequence[Sql]) -> str:
        """Spell one of the calls that `sql` makes."""
        if name in ("matches", "extract"):
            # Engines differ on how a group is named, and we only ever take the first.
            pattern = re.sub(r"\(\?P?<\w+>", "(", arguments[1].name)
            arguments = [arguments[0], value(pattern), value(self.pattern(pattern))]
        return self.template(name).format(*map(self.text, arguments))

    def template(self, name: str) -> str:
        return self.FUNCTIONS[name]

    def pattern(self, pattern: str) -> str:
        """Write a regular expression in this engine's own way, which its FUNCTIONS get as a third argument."""
        return pattern

    def relation_named(self, table: str) -> Sql:
        """Make a relation of a user's SELECT, or of a table's name with its schema perhaps."""
        return exp.Table(this=exp.Var(this=bracketed(table) if is_query(table) else self.quoted_name(table)))

    def quoted_name(self, table: str, unquoted: Callable[[str], str] = str) -> str:
        """Quote each part of a table's name. Those that the user left `unquoted` pass through that function."""
        parts = re.findall(r'"[^"]+"|`[^`]+`|[^.]+', table.strip())
        names = [part.strip('"`') if part[0] in '"`' else unquoted(part) for part in parts]
        return ".".join(self.text(exp.to_identifier(name, quoted=True)) for name in names)

    def text(self, sql: Sql) -> str:
        return str(sql.sql(self.DIALECT, comments=False))


def is_query(table: str) -> bool:
    return re.match(r"(?i)(\s|\(|--.*\n)*(select|with)\s", table) is not None


def bracketed(query: str) -> str:
    """Write a user's SELECT as a subquery, whatever comment or semicolon it ends in."""
    return "(" + query.rstrip("; \r\n\t") + "\n)"


def is_text(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def in_batches(table: pa.Table) -> pa.Table:
    """Cut a table into batches, which an engine can share out among its threads."""
    return pa.Table.from_batches(table.to_batches(BATCH_ROWS), table.schema)


def schema_of(kinds: Sequence[Kind]) -> pa.Schema:
    return pa.schema([(f"c{i}", ARROW_TYPES[kind]) for i, kind in enumerate(kinds)])


def typed(table: pa.Table, kinds: Sequence[Kind]) -> pa.Table:
    """Cast a result to these kinds, since engines differ in what a sum returns. Text is coded, to take less room."""
    columns = [_cast(column, kind) for column, kind in zip(table.columns, kinds, strict=True)]
    return pa.table(columns, names=schema_of(kinds).names)


def _cast(column: pa.ChunkedArray, kind: Kind) -> pa.ChunkedArray:
    wanted = ARROW_TYPES[kind]
    if not pa.types.is_dictionary(column.type):
        column = column.cast(wanted, safe=False)
    elif kind != "text" or not is_text(column.type):  # Arrow would decode first, and then cast every row.
        parts = [part.dictionary.cast(wanted, safe=False).take(part.indices) for part in column.chunks]
        column = pa.chunked_array(parts, wanted)
    return column.dictionary_encode() if kind == "text" else column
