"""Apache Spark runs on this machine, on a cluster's master, or through Spark Connect."""

import os
import pickle
import re
import secrets
import socket
import sys
import threading
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar

import pyarrow as pa

from ...base.errors import ClickstreamError
from ...base.progress import Progress
from ...base.threads import available_threads
from ..sql import Kind, Sql
from .base import BATCH_ROWS, Engine, Rows, typed
from .regexes import with_less_backtracking
from .server import CONNECT_SECONDS, Server, kind_of
from .workers import Result, watched

_TYPES = {"integer": "BIGINT", "number": "DOUBLE", "text": "STRING"}
_FAMILIES = {
    **dict.fromkeys(("byte", "short", "integer", "long"), "integer"),
    **{"float": "number", "double": "number", "decimal": "decimal", "binary": "bytes"},
    **{"timestamp": "instant", "timestamp_ntz": "clock", "date": "clock"},
}
# Set only while a query is being planned, since the session may be the user's own.
_WHILE_PLANNING = {"spark.sql.variable.substitute": "false", "spark.sql.session.timeZone": "UTC"}
_CONNECT_PORT = 15002
_planning = threading.Lock()


class Spark(Server):
    TITLE, EXTRA, DIALECT = "Spark", "spark", "spark"
    FUNCTIONS: ClassVar[Mapping[str, str]] = {
        **Engine.FUNCTIONS,
        **{kind: f"CAST({{0}} AS {type})" for kind, type in _TYPES.items()},
        "floor_divide": "FLOOR(CAST({0} AS DOUBLE) / {1})",
        "ascending": "{0} NULLS LAST",
        "matches": "({0} RLIKE {2})",
        "extract": "REGEXP_EXTRACT({0}, {2}, 1)",
        "fingerprint": "CAST(CONV(LEFT(SHA2({0}, 256), 15), 16, 10) AS BIGINT)",
        "read_integer": "CAST({0} AS BIGINT)",
        "read_number": "NANVL(CAST(CAST({0} AS STRING) AS DOUBLE), CAST(NULL AS DOUBLE))",
        "read_text": "NULLIF(CAST({0} AS STRING), '')",
        "read_bytes": "NULLIF(CASE WHEN IS_VALID_UTF8(CAST({0} AS STRING)) AND NOT HEX({0}) RLIKE '^(..)*?[01]' "
        "THEN CAST({0} AS STRING) ELSE LOWER(HEX({0})) END, '')",
        "read_instant": "UNIX_MICROS({0})",
        "read_clock": "UNIX_MICROS(CAST({0} AS TIMESTAMP))",
    }
    joins_on_fingerprints = False
    reads_files = True
    keeps_results = True

    @cached_property
    def session(self) -> Any:
        builder = self.driver("pyspark.sql").SparkSession.builder
        with self.explaining(self._not_started):
            if self._is_remote:
                host, _, port = re.split("[/?,]", self.address.location)[0].rpartition(":")
                # Left to itself, Spark retries for minutes.
                socket.create_connection((host or port, int(port) if host else _CONNECT_PORT), CONNECT_SECONDS).close()
            if self.address.scheme == "sc":
                secret = "".join(f";{name}={setting}" for name, setting in self.address.secrets)
                session = builder.remote(f"sc://{self.address.location}{secret}").getOrCreate()
                session.client.set_retry_policies(
                    [self.driver("pyspark.sql.connect.client.retries").DefaultPolicy(max_retries=5)]
                )
                return session
            return self._classic_session(builder)

    def pattern(self, pattern: str) -> str:
        """Have Java ignore the case of letters beyond ASCII too, and spare it minutes of backtracking."""
        return re.sub(r"^\(\?i\)", "(?iu)", with_less_backtracking(pattern))

    def parse(
        self, bundles: Sequence[tuple[Path, ...]], work: Callable[..., Result], progress: Progress
    ) -> list[Result]:
        """Parse the files. On a cluster each bundle is a task, which leaves its rows in the cache that all share."""
        if not self._is_remote:
            return super().parse(bundles, work, progress)
        places = [tuple(path.absolute() for path in bundle) for bundle in bundles]

        def parse_some(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for place in (place for batch in batches for place in batch[0].to_pylist()):
                try:
                    result: Any = work(places[place])
                except ClickstreamError as error:
                    result = error
                yield pa.record_batch({"place": [place], "result": [pickle.dumps(result)]})

        def run() -> pa.Table:
            tasks = self.session.range(len(places), numPartitions=len(places))
            return tasks.mapInArrow(parse_some, "place BIGINT, result BINARY").toArrow()

        results = [pickle.loads(result) for result in self._run(run, progress).sort_by("place")["result"].to_pylist()]
        for result in results:
            if isinstance(result, ClickstreamError):
                raise ClickstreamError(f"On a Spark worker: {result}")
        return results

    def source(self, table: str, progress: Progress) -> tuple[Sql, dict[str, str]]:
        relation = self.relation_named(table)
        schema = self._run(lambda: self._frame(f"SELECT * FROM {self.text(relation)}").schema, progress)
        return relation, {field.name: _FAMILIES.get(field.dataType.typeName(), "text") for field in schema}

    def fetch(self, query: Sql, kinds: Sequence[Kind], progress: Progress) -> pa.Table:
        return typed(self._run(lambda: self._frame(self.spell(query, self._view)).toArrow(), progress), kinds)

    def batches(self, query: Sql, progress: Progress) -> Iterator[pa.Table]:
        rows = self._run(lambda: self._frame(self.spell(query, self._view)).toLocalIterator(True), progress)
        while batch := self._run(lambda: list(islice(rows, BATCH_ROWS)), progress):
            yield pa.table({f"c{i}": values for i, values in enumerate(zip(*batch, strict=True))})

    def kept(self, query: Sql, schema: pa.Schema, progress: Progress) -> Sql:
        """Cache the rows. They are not checkpointed, so that Spark can make again what a lost worker held."""
        rows = Rows(schema, known={"made from": query})

        def keep() -> None:
            frame = self._frame(self.spell(query, self._view)).persist()
            self._named(rows, frame)
            frame.count()

        self._run(keep, progress)
        return rows.relation()

    @property
    def _is_remote(self) -> bool:
        return self.address.scheme == "sc" or self._master.startswith("spark://")

    @property
    def _master(self) -> str:
        master = self.address.location.partition("?")[0].rstrip("/") or "local[*]"
        if re.fullmatch(r"local(\[.*\])?|yarn|k8s:.*", master):
            return master
        return f"spark://{master}" if ":" in master else f"spark://{master}:7077"

    def _classic_session(self, builder: Any) -> Any:
        running = self.driver("pyspark").SparkContext._active_spark_context
        if running is not None:
            both_local = running.master.startswith("local") and self._master.startswith("local")
            if running.master != self._master and not both_local:
                raise ClickstreamError(
                    f"This program already uses Spark at {running.master}; restart it to use another."
                )
            return builder.getOrCreate()
        variables = {"PYSPARK_PYTHON": sys.executable}
        options = {"spark.ui.showConsoleProgress": "false", "spark.log.level": "OFF"}
        options["spark.sql.constraintPropagation.enabled"] = "false"  # Its time explodes with derived columns.
        if self._master.startswith(("local", "spark://127.", "spark://localhost")):
            variables["SPARK_LOCAL_IP"] = "127.0.0.1"
            options |= {"spark.ui.enabled": "false", "spark.sql.shuffle.partitions": str(2 * available_threads())}
        builder = builder.master(self._master).appName("Orange3-Clickstream")
        with _by_default(variables):
            return builder.config(map=options | self.address.options).getOrCreate()

    def _frame(self, text: str) -> Any:
        with _planning, _configured(self.session.conf, _WHILE_PLANNING):
            frame = self.session.sql(text)
            frame.schema  # noqa: B018  Spark Connect plans only when it is asked.
            return frame

    def _view(self, rows: Rows) -> str:
        """Name the rows as a temporary view, which is made on first use."""
        if "view" not in rows.known:
            schema = ", ".join(f"{field.name} {_TYPES[kind_of(field.type)]}" for field in rows.schema)
            if rows.table is None:
                paths = ["file:" + re.sub(r"[][{}*?]", r"\\\g<0>", Path(file).as_posix()) for file in rows.files]
                self._named(rows, self.session.read.schema(schema).parquet(*paths))
            else:
                plain = [
                    column.cast(pa.string()) if kind_of(column.type) == "text" else column
                    for column in rows.table.columns
                ]
                self._named(rows, self.session.createDataFrame(pa.table(plain, names=rows.schema.names), schema))
        return str(rows.known["view"])

    def _named(self, rows: Rows, frame: Any) -> None:
        rows.known["view"] = name = f"clickstream_{secrets.token_hex(8)}"
        frame.createOrReplaceTempView(name)
        weakref.finalize(rows, _unwanted.append, name)

    def _run(self, work: Callable[[], Result], progress: Progress) -> Result:
        """Do work under a tag of its own, by which it can be cancelled."""
        session, tag = watched(lambda: self.session, None, progress), secrets.token_hex(8)
        if self.address.scheme == "sc":
            mark, unmark, interrupt = session.addTag, session.removeTag, session.interruptTag
        else:  # A classic session's own tags can be interrupted only from the thread that set them.
            context = session.sparkContext
            mark, unmark, interrupt = context.addJobTag, context.removeJobTag, context.cancelJobsWithTag

        def tagged() -> Result:
            while _unwanted:
                session.catalog.dropTempView(_unwanted.pop())
            mark(tag)
            try:
                return work()
            finally:
                unmark(tag)

        def stop() -> None:
            with suppress(Exception):
                interrupt(tag)

        with self.explaining(self._explained):
            return watched(tagged, stop, progress, lambda: _share_done(session))

    def _not_started(self, error: Exception) -> ClickstreamError:
        if "JAVA_GATEWAY" in str(error):
            return ClickstreamError("Spark could not start Java: install Java 17 or later, or set JAVA_HOME.")
        if isinstance(error, ImportError):
            return ClickstreamError(f'Spark lacks a package ({error}): pip install "Orange3-Clickstream[spark]".')
        return ClickstreamError(
            f"Cannot connect to {self.name}: {self.address.censored(error)}. Check that it is running."
        )

    def _explained(self, error: Exception) -> ClickstreamError:
        text = str(error)
        if "No module named" in text:
            return ClickstreamError("To read files, Spark's workers need Orange3-Clickstream in their PYSPARK_PYTHON.")
        if "FILE_NOT_EXIST" in text or "PATH_NOT_FOUND" in text:
            return ClickstreamError(
                "Spark cannot see the parsed rows: set CLICKSTREAM_CACHE to a folder on all its machines."
            )
        lost = re.search(
            "UNAVAILABLE|RETRIES_EXCEEDED|Connection refused|SparkContext was shut down|stopped SparkContext", text
        )
        if lost:
            return self.stopped("it does not answer", lost=True)
        return self.stopped(re.sub(r"^An error occurred while calling.*\n: ", "", text), lost=False)


_unwanted: list[str] = []
"""No query reads these views any more. They are dropped with the next query, never from the garbage collector."""


@contextmanager
def _by_default(variables: Mapping[str, str]) -> Iterator[None]:
    """Set the environment variables that the user has not, just while Spark starts: other add-ons share the process."""
    added = {name: setting for name, setting in variables.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)


@contextmanager
def _configured(conf: Any, settings: Mapping[str, str]) -> Iterator[None]:
    before = {name: conf.get(name) for name in settings}
    try:
        for name, setting in settings.items():
            conf.set(name, setting)
        yield
    finally:
        for name, setting in before.items():
            conf.set(name, setting)


def _share_done(session: Any) -> float:
    """Give the finished share of the running stages' tasks. Spark Connect does not tell."""
    try:
        tracker = session.sparkContext.statusTracker()
        stages = list(filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds())))
    except Exception:
        return 0.0
    return float(sum(stage.numCompletedTasks for stage in stages) / max(sum(stage.numTasks for stage in stages), 1))
