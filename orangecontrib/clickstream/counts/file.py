"""Saved counts: the cells with their days and units, as one Arrow file. Loading one only ever reads data.

The file has one row, in which each column holds one array. Its metadata hold the rest, as JSON.
"""

import json
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..base.errors import ClickstreamError
from ..base.files import PathLike, replacing
from .attribute import Attribute
from .coding import code_type
from .merging import merged
from .metrics import Metric
from .table import Counts, Strata
from .targets import TARGETS

SUFFIX = ".counts"
FORMAT, VERSION = "clickstream-counts", 1
_SIDES = {"days": "datetime64[D]", "visitors": "int64", "clusters": "uint64", "input_rows": "datetime64[D]"}
"""Each side table, with the type of its labels."""


def save_counts(counts: Counts, path: PathLike) -> None:
    """Write counts whole, but for their audit, which may quote lines of the log.

    >>> save_counts(count("logs/tonight.log", goal="^/checkout"), "saved/2024-03-04.counts")
    """
    if not str(path).endswith(SUFFIX):
        raise ClickstreamError(f"Saved counts are known by their ending, so name the file {path}{SUFFIX}.")
    sides = {name: side for name in _SIDES if (side := getattr(counts, name)) is not None}
    head = {
        "format": FORMAT,
        "version": VERSION,
        "target": counts.target.record(),
        "attributes": [
            [a.name, a.kind, np.asarray(a.values, object).tolist(), a.pre_binned] for a in counts.attributes
        ],
        "sides": {name: side.name for name, side in sides.items()},
        "metrics": [metric.name for metric in counts.metrics],
        "sampled": counts.sampled,
        "rows": counts.rows,
        "preparation": dict(counts.preparation),
    }
    arrays = {name: getattr(counts, name) for name in ("trials", "positives", "squares", "outcomes")}
    arrays |= {f"codes {at}": codes for at, codes in enumerate(counts.codes)}
    for at, metric in enumerate(counts.metrics):
        arrays |= {f"metric {at} sums": metric.sums, f"metric {at} weights": metric.weights}
    for name, side in sides.items():
        arrays |= {f"{name} {part}": getattr(side, part) for part in ("cell", "group", "trials", "positives")}
        arrays[f"{name} labels"] = side.labels.astype(_SIDES[name]).view(np.int64)
    columns = {name: pa.LargeListArray.from_arrays([0, len(a)], a) for name, a in arrays.items() if a is not None}
    table = pa.table(columns, metadata={FORMAT: json.dumps(head)})
    options = pa.ipc.IpcWriteOptions(compression="zstd")
    with (
        replacing(path) as draft,
        draft.open("wb") as stream,
        pa.ipc.new_file(stream, table.schema, options=options) as file,
    ):
        file.write_table(table)


def load_counts(path: PathLike) -> Counts:
    """Read saved counts, and check all that the kernels rely on."""
    try:
        with open(path, "rb") as stream:
            table = pa.ipc.open_file(stream).read_all()
        table.validate(full=True)
        head = json.loads(table.schema.metadata[FORMAT.encode()])
        if head["version"] <= VERSION:
            return _Reader(table).counts(head)
    except (pa.ArrowException, OSError, KeyError, TypeError, ValueError, IndexError, AttributeError) as error:
        raise ClickstreamError(f"{path} is not a file of saved counts, or is damaged ({error}).") from error
    raise ClickstreamError(f"{path} was saved by a newer release; upgrade Orange3-Clickstream.")


class _Reader:
    """A reader takes the arrays out of a table, each with the length and the range that it must have."""

    def __init__(self, table: pa.Table) -> None:
        self.table = table
        self.cells = len(self._array("trials"))

    def counts(self, head: dict[str, Any]) -> Counts:
        attributes = [
            Attribute(name, kind, np.array(values, float) if kind == "numeric" else tuple(map(str, values)), pre_binned)
            for name, kind, values, pre_binned in head["attributes"]
        ]
        sizes, target, has = [len(each.values) for each in attributes], head["target"], self.table.column_names
        counts = Counts(
            tuple(attributes),
            tuple(self._codes(f"codes {at}", self.cells, -1, n).astype(code_type(n)) for at, n in enumerate(sizes)),
            self._sums("trials", self.cells),
            self._sums("positives", self.cells),
            TARGETS[target["kind"]](target["name"], target["positive"], tuple(target["values"])),
            squares=self._sums("squares", self.cells) if "squares" in has else None,
            outcomes=self._codes("outcomes", self.cells, 0, 2**20) if "outcomes" in has else None,
            sampled=bool(head["sampled"]),
            metrics=tuple(self._metric(at, name) for at, name in enumerate(head["metrics"])),
            rows=int(head["rows"]),
            preparation=dict(head["preparation"]),
            **{kind: self._side(kind, name) for kind, name in head["sides"].items()},  # type: ignore[arg-type]
        )
        return merged(counts)

    def _metric(self, at: int, name: str) -> Metric:
        weights = f"metric {at} weights"
        sums = self._sums(f"metric {at} sums", self.cells)
        return Metric(name, sums, self._sums(weights, self.cells) if weights in self.table.column_names else None)

    def _side(self, kind: str, name: str) -> Strata:
        labels, rows = (
            self._array(f"{kind} labels").astype(np.int64).view(_SIDES[kind]),
            len(self._array(f"{kind} cell")),
        )
        cell, group = (
            self._codes(f"{kind} cell", rows, 0, self.cells),
            self._codes(f"{kind} group", rows, 0, len(labels)),
        )
        return Strata(
            labels, cell, group, self._sums(f"{kind} trials", rows), self._sums(f"{kind} positives", rows), name
        )

    def _codes(self, name: str, length: int, least: int, limit: int) -> NDArray[np.int32]:
        codes = self._array(name, length)
        if codes.dtype.kind != "i" or ((codes < least) | (codes >= limit)).any():
            raise ValueError(f"its {name} are out of range")
        return codes.astype(np.int32)

    def _sums(self, name: str, length: int) -> NDArray[np.float64]:
        return self._array(name, length).astype(float)

    def _array(self, name: str, length: int | None = None) -> NDArray[Any]:
        array: NDArray[Any] = self.table[name][0].values.to_numpy()
        if length not in (None, len(array)):
            raise ValueError(f"its {name} have the wrong length")
        return array
