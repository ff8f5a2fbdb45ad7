"""Events are rows that stay in their engine, as an immutable query that is run only for a summary or a sample."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

import pandas as pd
import pyarrow as pa

from ..base.errors import ClickstreamError, require_choice
from ..base.progress import SILENT, Progress
from ..options.times import zone_named
from . import sql, zones
from .arrow import to_arrow, to_series
from .columns import HIDDEN, MICROSECOND, WALL_CLOCK, Column, Fields, visible
from .engines import EMBEDDED, Engine, Rows
from .engines.base import ARROW_TYPES, typed
from .engines.selection import Selection
from .sql import Kind, Sql, exp, fresh_alias

ROW = HIDDEN + "row"
"""This column holds a number that rises through the input. Database tables have none."""
LINES_PER_FILE = 2**40
"""In files, ROW is the file's place in the input times this, plus the line."""
PRIME = 2**31 - 1
"""It serves to draw lots in SQL, where the product of two remainders must still fit 64 bits."""
MOST_INLINE_OFFSETS = 8
"""With more changes of the clock than these four years' worth, local time is worked out in a subquery."""


@dataclass(frozen=True, eq=False)
class Events:
    """Events are the rows of a `relation` and its `joins` that meet all the `conditions`.

    Each of the `columns` is an expression over those tables, and `events[name]` gives it. A method either derives new
    events, which only builds SQL, or runs a query in the `engine` and returns a small frame.
    """

    engine: Engine
    relation: Sql
    columns: Mapping[str, Column]
    joins: tuple[Sql, ...] = ()
    conditions: tuple[Sql, ...] = ()
    fields: Fields = field(default_factory=Fields)
    attributes: tuple[str, ...] = ()
    """These columns are counted by unless the user chooses: a table's own, and whatever has been added as one."""
    access_log: bool = False
    literal: bool = False
    """It is set if the rows are a frame's, in which no text is a mark for a missing value."""
    time_zone: str = "UTC"
    time_problem: str = ""
    """It says why there is no time, if a column came close."""
    absent: Mapping[str, str] = field(default_factory=dict)
    """It says, by column, why one that the input has cannot be used."""
    empty: frozenset[str] = frozenset()
    """Every access log has these columns here, but this one's format lacks them, as a common log the user agent."""
    files: tuple[str, ...] = ()
    """These are the names of the files that the rows came from."""
    audit: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    preparation: Mapping[str, Any] = field(default_factory=dict)
    """These settings made the events. They are named as the options of `count`."""
    suggested: Mapping[str, Any] = field(default_factory=dict)
    """On the canvas, the widgets further on take these options of a recipe as their defaults."""
    in_full: Events | None = None
    """Where each row stands for a visit, these are all of the visits' events."""
    _spans: dict[tuple[str | None, str], tuple[int, int] | None] = field(default_factory=dict, repr=False)
    """It remembers `time_range`, by time column and zone."""

    @staticmethod
    def of(engine: Engine, relation: Sql, columns: Mapping[str, tuple[str, Kind]]) -> Events:
        """Make events over a table or subquery, given each column's name there and its kind."""
        relation = _aliased(relation)
        found = {name: Column(exp.column(own, relation.alias), kind) for name, (own, kind) in columns.items()}
        return Events(engine, relation, found, attributes=tuple(visible(found)))

    @staticmethod
    def of_frame(frame: pd.DataFrame, engine: Engine = EMBEDDED, coded: Collection[str] = ()) -> Events:
        """Take a frame's columns as they are. `read_events` also finds the time and the other fields."""
        table, kinds, orders = to_arrow(frame, coded)
        named = {str(name): (table.column_names[i], kinds[i]) for i, name in enumerate(frame.columns)}
        events = Events.of(engine, Rows(table.schema, table).relation(), named)
        ordered = {name: replace(events.columns[name], order=order) for name, order in orders.items()}
        return replace(events, columns={**events.columns, **ordered})

    # Looking at the columns.

    @property
    def names(self) -> list[str]:
        return visible(self.columns)

    @property
    def kinds(self) -> dict[str, Kind]:
        """Give the kind of each column that the input really has."""
        return {name: self.columns[name].kind for name in self.names if name not in self.empty}

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def __getitem__(self, name: str) -> Sql:
        return self.column(name).sql.copy()

    def column(self, name: str) -> Column:
        if name not in self.columns:
            if name in self.absent:
                raise ClickstreamError(self.absent[name])
            require_choice("column", name, self.names)
        return self.columns[name]

    def text(self, name: str) -> Sql:
        """Give a column as text, spelt as in the file if it came from one."""
        column = self.column(name)
        if column.kind == "text":
            return self[name]
        if column.spelling is not None:
            return sql.case((sql.not_null(column.sql), column.spelling))
        if column.kind == "number":  # Engines write 7.0 differently, and a key of 7.0 is meant as 7.
            whole = exp.Floor(this=self[name]).eq(self[name]) & (exp.Abs(this=self[name]) < 2**62)
            digits = sql.cast(sql.cast(column.sql, "integer"), "text")
            return sql.case((whole, digits), otherwise=sql.cast(column.sql, "text"))
        return sql.cast(column.sql, "text")

    @property
    def sorts_narrow(self) -> bool:
        """Tell whether windows had better run on just the columns that they need, with the rest joined back by ROW."""
        return ROW in self and self.engine.keeps_results and not self.engine.reads_columns_late(self.relation)

    def time(self, needed_for: str = "This") -> Sql:
        """Give the time in seconds since 1970. Without one, raise an error that says what it is `needed_for`."""
        if self.fields.time is None:
            raise ClickstreamError(self.time_problem or f"{needed_for} needs the events' time: name the time column.")
        return self[self.fields.time]

    def exact_time(self) -> Sql:
        """Give microseconds since 1970, to put the events of one second in order."""
        whole, part = self.time() * 1_000_000, f"{MICROSECOND}{self.fields.time}"
        return whole + self[part] if part in self else whole

    def local_minute(self, progress: Progress = SILENT) -> Sql:
        """Give minutes since 1970 on the clocks of `time_zone`."""
        time = self.time()
        if self.time_zone != "UTC":
            time = zones.to_wall_clock(time, self.time_zone, self.time_range(progress) or (0, 0))
        return sql.coarse(sql.floor_divide(time, 60))

    def local_day(self, progress: Progress = SILENT) -> Sql:
        """Give days since 1970 on the clocks of `time_zone`."""
        return sql.floor_divide(self.local_minute(progress), zones.DAY // 60)

    # Deriving new events. None of these reads a row, unless it takes `progress`.

    def with_column(
        self, name: str, expression: Sql, kind: Kind, *, order: Sequence[str] = (), attribute: bool = True
    ) -> Events:
        """Add or replace a column. After one that holds a window, call `nested`."""
        return self.with_columns({name: Column(expression, kind, tuple(order))}, attribute=attribute)

    def with_columns(self, columns: Mapping[str, Column], *, attribute: bool = True) -> Events:
        attributes = tuple(dict.fromkeys([*self.attributes, *(visible(columns) if attribute else ())]))
        return replace(self, columns={**self.columns, **columns}, attributes=attributes)

    def only(self, names: Iterable[str]) -> Events:
        columns = {name: self.column(name) for name in names}
        return replace(self, columns=columns, attributes=tuple(name for name in self.attributes if name in columns))

    def without(self, *names: str) -> Events:
        return self.only(name for name in self.columns if name not in names)

    def where(self, condition: Sql) -> Events:
        return replace(self, conditions=(*self.conditions, condition))

    def thinned(self, most: int) -> Events:
        """Keep about this many events from all over the period, the same on every engine.

        Without times, all of them.
        """
        step = self.audit.get("kept", 0) // most
        if step < 2 or self.fields.time is None:
            return self
        return self.where((self.time() % odd_step(step)).eq(0))

    def with_notes(self, *notes: str) -> Events:
        return replace(self, notes=(*self.notes, *notes))

    def in_zone(self, zone: str, progress: Progress = SILENT) -> Events:
        """Count days in this zone, and take times that were written without an offset to be in it."""
        zone_named(zone)
        moved = replace(self, time_zone=zone)
        name = self.fields.time
        if zone == self.time_zone or name is None or WALL_CLOCK + name not in self:
            return moved
        span = self.time_range(progress) or (0, 0)
        instant = zones.from_wall_clock(self[WALL_CLOCK + name], zone, span)
        column = replace(self.column(name), sql=sql.coalesce(instant, self.time()))
        moved = replace(moved, columns={**self.columns, name: column})
        # Local time repeats this expression once for each of its own branches, which over many years is too often.
        return moved.nested() if len(zones.offsets(zone, *span)) > MOST_INLINE_OFFSETS else moved

    def join(
        self,
        table: pd.DataFrame,
        on: Mapping[str, Sql],
        *,
        between: tuple[Sql, str, str] | None = None,
        attribute: bool = True,
    ) -> Events:
        """Add the other columns of a small table, missing where it has no row. It costs nothing until one is used.

        `on` pairs the table's key columns with expressions of the same kind. `between` is an expression and the two
        columns that bound it, the upper excluded. The caller sees to it that at most one row can match.
        """
        table, on = table.dropna(subset=list(on)), dict(on)
        for key in on:
            if self.engine.joins_on_fingerprints and not pd.api.types.is_numeric_dtype(table[key]):
                prints = pd.array([sql.fingerprint_of(str(text)) for text in table[key]], dtype="Int64")
                table, on[key] = table.assign(**{key: prints}), sql.fingerprint(on[key])
        other = Events.of_frame(table, self.engine, coded=[name for name in table if name not in on])
        conditions = [expression.eq(other[key]) for key, expression in on.items()]
        added = other.without(*on)
        if between is not None:
            value, low, high = between
            conditions += [value >= other[low], value < other[high]]
            added = added.without(low, high)
        return self.joined(added, sql.all_of(conditions), attribute=attribute)

    def joined(self, other: Events, condition: Sql, *, inner: bool = False, attribute: bool = True) -> Events:
        """Add the columns of other events, which are a bare relation (see `nested`) with at most one matching row."""
        join = exp.Join(this=other.relation, on=condition, **({"kind": "INNER"} if inner else {"side": "LEFT"}))
        return replace(self, joins=(*self.joins, join), _spans=dict(self._spans)).with_columns(
            other.columns, attribute=attribute
        )

    def rejoined(self, some: Events, names: Sequence[str]) -> Events:
        """Keep `some` of these rows, known by ROW, and add their columns of these names. They met the conditions."""
        return replace(self, conditions=()).joined(some.only(names), self[ROW].eq(some[ROW]), inner=True)

    def mapped(
        self,
        text: Sql,
        describe: Callable[[list[str]], pd.DataFrame],
        progress: Progress = SILENT,
        *,
        attribute: bool = True,
    ) -> Events:
        """Add columns computed in Python, once per distinct text: `describe` returns a row for each, in order."""
        key = HIDDEN + "key"
        # Describing a few texts too many is cheaper than working out the conditions once more.
        unfiltered = replace(self, conditions=())
        distinct = unfiltered.aggregate({key: Column(text, "text")}, {}, progress)[key].dropna().tolist()
        table = describe(distinct).reset_index(drop=True)
        table = table.assign(**{key: pd.Series(distinct, dtype=object)})[table.notna().any(axis=1)]
        return self.join(table, {key: text}, attribute=attribute)

    def nested(self) -> Events:
        """Give the same events as a subquery, so that windows can be filtered on and used in other windows."""
        return self._reselected(_subquery, share=True)

    def kept(self, progress: Progress = SILENT) -> Events:
        """Give the same events, computed once now if the engine can hold on to them."""
        return self._reselected(lambda query, schema: self.engine.kept(query, schema, progress), share=True)

    def moved_to(self, engine: Engine, progress: Progress = SILENT) -> Events:
        """Give the same events, copied to another engine."""

        def copy(query: Sql, schema: pa.Schema) -> Sql:
            batches = (
                batch.rename_columns(schema.names).cast(schema, safe=False)
                for batch in self.engine.batches(query, progress)
            )
            return engine.taken_in(batches, schema).relation()

        return replace(self._reselected(copy), engine=engine)

    def grouped(self, by: Sequence[str], figures: Mapping[str, Column]) -> Events:
        """Derive events with a row for each combination of `by`, and these aggregates. No query is run."""
        keys = {name: replace(self.column(name), spelling=None) for name in by}
        return replace(self, columns={**keys, **figures}, fields=Fields())._reselected(_subquery, groups=len(keys))

    def followed_by(self, other: Events) -> Events:
        """Append the other's rows, which are missing in the columns that it lacks."""

        def union(query: Sql, schema: pa.Schema) -> Sql:
            theirs = [other[name] if name in other else sql.null(column.kind) for name, column in self.columns.items()]
            theirs += [sql.null("text")] * (len(schema) - len(theirs))
            return exp.Subquery(this=exp.Union(this=query, expression=other.select(theirs), distinct=False))

        return replace(self, _spans={})._reselected(union)

    # Running the query.

    def aggregate(
        self,
        by: Sequence[str] | Mapping[str, Column],
        figures: Mapping[str, Column],
        progress: Progress = SILENT,
        *,
        unmerged: bool = False,
    ) -> pd.DataFrame:
        """Fetch the `figures`, such as counts and sums, for each combination of `by`, in no order.

        Text is categorical, and times are integers. A caller that will merge the rows anyway can allow them to come
        `unmerged`, where that is quicker.
        """
        keys = by if isinstance(by, Mapping) else {name: self.column(name) for name in by}
        columns = {**keys, **figures}
        outputs = [column.sql for column in columns.values()]
        selection = Selection(self.relation, self.joins, self.conditions, outputs[: len(keys)], outputs[len(keys) :])
        kinds = [column.kind for column in columns.values()]
        return _frame(self.engine.grouped(selection, kinds, progress, unmerged), columns)

    def distinct(self, *names: str, progress: Progress = SILENT) -> pd.DataFrame:
        """Fetch the columns' combinations of values, and last, as `rows`, how often each occurs."""
        return self.aggregate(names, {"rows": Column(sql.rows(), "integer")}, progress)

    def count(self, progress: Progress = SILENT) -> int:
        return int(self.distinct(progress=progress).iloc[0, 0])

    def time_range(self, progress: Progress = SILENT) -> tuple[int, int] | None:
        """Give two instants that enclose all the events, or None if no row has a time."""
        key = (self.fields.time, self.time_zone)
        if key not in self._spans:
            ends = {"first": Column(sql.least(self.time()), "time"), "last": Column(sql.greatest(self.time()), "time")}
            first, last = replace(self, conditions=()).aggregate((), ends, progress).iloc[0]
            self._spans[key] = None if pd.isna(first) else (int(first), int(last))
        return self._spans[key]

    def head(self, most: int, names: Sequence[str] | None = None, progress: Progress = SILENT) -> pd.DataFrame:
        """Fetch the first rows, with times as datetimes in `time_zone`."""
        return self._with_datetimes(self._first(most, [ROW] if ROW in self else [], names, progress))

    def some(self, most: int, names: Sequence[str] | None = None, progress: Progress = SILENT) -> pd.DataFrame:
        """Fetch whichever rows come quickest. Times are integers."""
        return self._first(most, [], names, progress)

    def sample(self, most: int, names: Sequence[str] | None = None, progress: Progress = SILENT) -> pd.DataFrame:
        """Fetch rows from all over the input, the same each time. A database table gives its first rows."""
        if ROW not in self:
            return self.head(most, names, progress)
        # A step of Lehmer's generator, squared so that the lots of neighbouring rows show no pattern.
        mixed = (self[ROW] % PRIME * 48_271 + 11) % PRIME
        shuffled = self.with_column(HIDDEN + "lot", mixed * mixed % PRIME, "integer")
        frame = shuffled._first(most, [HIDDEN + "lot", ROW], [*(names or self.names), ROW], progress)
        return self._with_datetimes(frame.sort_values(ROW, ignore_index=True).drop(columns=ROW))

    def frames(self, names: Sequence[str] | None = None, progress: Progress = SILENT) -> Iterator[pd.DataFrame]:
        """Fetch every row, some at a time, in the input's order if it has one. Times are integers."""
        columns = {name: self.column(name) for name in names or self.names}
        query = self._ordered(columns, [ROW] if ROW in self else [])
        for batch in self.engine.batches(query, progress):
            yield _frame(typed(batch, [column.kind for column in columns.values()]), columns)

    def select(self, expressions: Sequence[Sql], groups: int = 0, names: Sequence[str] = ()) -> Sql:
        """Build the SELECT of these expressions, grouped by the first few, with just the joins that it needs."""
        return Selection(self.relation, self.joins, self.conditions, expressions[:groups], expressions[groups:]).to_sql(
            names
        )

    def _reselected(self, relation_of: Callable[[Sql, pa.Schema], Sql], groups: int = 0, share: bool = False) -> Events:
        """Select these columns, make a relation of that query, and give the events that read them from it.

        The first `groups` columns are grouped by. With `share`, columns that are alike are selected once.
        """
        spelt = [name for name, column in self.columns.items() if column.spelling is not None]
        wanted = [(column.sql, column.kind) for column in self.columns.values()]
        wanted += [(self.columns[name].spelling, "text") for name in spelt]
        selected = list(dict.fromkeys(wanted)) if share else wanted
        prefix = fresh_alias()
        schema = pa.schema([(f"{prefix}_{i}", ARROW_TYPES[kind]) for i, (_, kind) in enumerate(selected)])
        relation = _aliased(relation_of(self.select([part for part, _ in selected], groups, schema.names), schema))
        own = [exp.column(name, relation.alias) for name in schema.names]
        if share:
            own_by_part = dict(zip(selected, own, strict=True))
            own = [own_by_part[part].copy() for part in wanted]
        spellings = dict(zip(spelt, own[len(self.columns) :], strict=True))
        columns = {
            name: replace(column, sql=own[i], spelling=spellings.get(name))
            for i, (name, column) in enumerate(self.columns.items())
        }
        attributes = tuple(name for name in self.attributes if name in columns)
        return replace(self, relation=relation, columns=columns, joins=(), conditions=(), attributes=attributes)

    def _ordered(self, columns: Mapping[str, Column], order: Sequence[str]) -> Sql:
        inner = self.only([*columns, *order]).nested()
        query = inner.select([inner[name] for name in columns])
        return query.order_by(*(inner[name] for name in order), copy=False) if order else query

    def _first(self, most: int, order: Sequence[str], names: Sequence[str] | None, progress: Progress) -> pd.DataFrame:
        columns = {name: self.column(name) for name in names or self.names}
        query = self._ordered(columns, order).limit(most, copy=False)
        return _frame(self.engine.fetch(query, [column.kind for column in columns.values()], progress), columns)

    def _with_datetimes(self, frame: pd.DataFrame) -> pd.DataFrame:
        for name in frame.columns:
            if self.columns[name].kind == "time":
                instants = pd.Series(pa.array(frame[name], pa.int64()).cast(pa.timestamp("s", "UTC")).to_pandas())
                frame[name] = instants.dt.tz_convert(self.time_zone) if name == self.fields.time else instants
        return frame


def odd_step(least: int) -> int:
    """Choose a step for taking every so many values, which shares no rhythm with clocks or round numbers."""
    return next(step for step in count(least) if all(step % prime for prime in (2, 3, 5)))


def _subquery(query: Sql, schema: pa.Schema) -> Sql:
    return exp.Subquery(this=query)


def _aliased(relation: Sql) -> Sql:
    relation.set("alias", exp.TableAlias(this=exp.to_identifier(fresh_alias())))
    return relation


def _frame(table: pa.Table, columns: Mapping[str, Column]) -> pd.DataFrame:
    series = {name: to_series(values, columns[name].order) for name, values in zip(columns, table.columns, strict=True)}
    return pd.DataFrame(series, copy=False)
