"""Counting and summing by groups, on codes: what is left for each row is to look up small integers and count them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ...base.progress import Progress
from ...base.threads import thread_map, worth_threads
from ...counts import Floats, occurrences, sums_by
from ..sql import Sql, exp
from .base import Rows
from .dependence import ROW_BY_ROW, Dependence
from .evaluating import Run, evaluated
from .segments import Segment, segments
from .vectors import Cases, Vector

MOST_REMEMBERED = 16
_CLAUSES = {"expressions", "from", "from_", "joins", "where", "group"}
_GLANCE_ROWS = 200_000


class Groups(NamedTuple):
    size: int
    keys: list[Vector]
    rows: Floats | None
    """None while each group is one row."""
    sums: list[Floats]
    """Two for each term: its sum, and how many rows have one."""

    def merged(self) -> Groups:
        cases = Cases.of(self.keys, self.size)
        if self.rows is None:
            rows = occurrences(cases.of_row, cases.size)[1:].astype(float)
        else:
            rows = sums_by(cases.of_row, self.rows, cases.size)
        found = np.flatnonzero(rows)
        sums = [sums_by(cases.of_row, each, cases.size)[found] for each in self.sums]
        return Groups(len(found), [key.at(found) for key in cases.vectors], rows[found], sums)

    def seldom_merge(self) -> bool:
        """Judged by the first rows. A wrong guess only costs time."""
        if self.size <= _GLANCE_ROWS:
            return False
        glance = [Vector(key.codes[:_GLANCE_ROWS], key.values) for key in self.keys]
        return Cases.of(glance, _GLANCE_ROWS).size > _GLANCE_ROWS / 3

    @staticmethod
    def joined(parts: Sequence[Groups]) -> Groups:
        keys = [Vector.joined(each) for each in zip(*(part.keys for part in parts), strict=True)]
        rows, *sums = map(np.concatenate, zip(*((part.rows, *part.sums) for part in parts), strict=True))
        return Groups(len(rows), keys, rows, sums)


class Tally:
    """A SELECT of keys, `COUNT(*)` and sums, from Parquet files with look-ups. Sums are made as floats."""

    def __init__(self, select: Sql) -> None:
        self.dependence = Dependence(select)
        outputs = [each.unalias() for each in select.expressions]
        keys = len(select.args["group"].expressions) if select.args.get("group") else 0
        self.keys, self.figures = outputs[:keys], outputs[keys:]
        self.terms = [figure.this for figure in self.figures if isinstance(figure, exp.Sum)]
        where = select.args["where"].this.unnest() if select.args.get("where") else None
        self.conditions = list(where.flatten()) if isinstance(where, exp.And) else [where] if where else []

    @staticmethod
    def of(query: Sql) -> Tally | None:
        """None for any other kind of query."""
        if not isinstance(query, exp.Select) or any(query.args[name] for name in query.args.keys() - _CLAUSES):
            return None
        tally = Tally(query)
        if not tally.dependence.reads_files or any(ROW_BY_ROW & needs for needs in tally.dependence.sources.values()):
            return None
        counts = [each for each in tally.figures if isinstance(each, exp.Count) and isinstance(each.this, exp.Star)]
        simple = len(counts) + len(tally.terms) == len(tally.figures) and ROW_BY_ROW.isdisjoint(tally.needed)
        return tally if simple and tally.needed else None

    @cached_property
    def needed(self) -> list[str]:
        return self.columns([*self.keys, *self.terms, *self.conditions])

    def columns(self, nodes: Sequence[Sql]) -> list[str]:
        return sorted({name for node in nodes for name in self.dependence.needs(node)})

    def result(self, rows: Rows, run: Run, progress: Progress, unmerged: bool) -> pa.Table:
        """With `unmerged`, rows that would hardly merge may come back one by one."""
        parts = segments(rows, self.needed)
        if len(parts) == 1:
            # Each step of a pipeline mostly asks about the columns and conditions of those before it, until the last.
            remembered = rows.known.pop("remembered", {})
            groups = self._rows_of(parts[0], remembered, run, progress)
            if not unmerged:
                rows.known["remembered"] = dict(list(remembered.items())[-MOST_REMEMBERED:])
            return self._as_table(groups if unmerged and groups.seldom_merge() else groups.merged())
        found: list[Groups] = []
        for at, segment in enumerate(parts):
            step = progress.part(at / len(parts), (at + 1) / len(parts))
            found.append(self._rows_of(segment, {}, run, step).merged())
            # Merging only once as many groups again have come in keeps the work linear.
            if segment is parts[-1] or sum(each.size for each in found) > 2 * found[0].size:
                found = [Groups.joined(found).merged()]
        return self._as_table(found[0])

    def _rows_of(self, segment: Segment, remembered: dict[Any, Any], run: Run, progress: Progress) -> Groups:
        """`remembered` holds vectors by their column's name, and which rows meet a condition by its expression."""

        def stored(nodes: Sequence[Sql]) -> dict[str, Vector]:
            progress(0)
            found = {name: remembered.pop(name, None) for name in self.columns(nodes)}
            unread = [name for name, vector in found.items() if vector is None]
            found |= zip(unread, segment.read(unread), strict=True)
            remembered.update(found)
            return found

        for condition in self.conditions:
            if condition not in remembered:
                (holds,) = evaluated([condition], self.dependence, stored([condition]), segment.rows, run)
                remembered[condition] = holds.per_row(pa.bool_(), False)
        columns, size = stored([*self.keys, *self.terms]), segment.rows
        if self.conditions:
            wanted = np.flatnonzero(reduce(np.logical_and, (remembered[condition] for condition in self.conditions)))
            size, few = len(wanted), len(wanted) < size / 4

            def narrowed(vector: Vector) -> Vector:
                return vector.at(wanted).trimmed() if few else vector.at(wanted)

            columns = dict(zip(columns, thread_map(narrowed, columns.values(), worth_threads(size)), strict=True))
        progress(0.5)
        vectors = evaluated([*self.keys, *self.terms], self.dependence, columns, size, run)
        keys, terms = vectors[: len(self.keys)], vectors[len(self.keys) :]
        sums = [each for term in terms for each in (term.per_row(pa.float64(), 0.0), (term.codes >= 0).astype(float))]
        return Groups(size, keys, None, sums)

    def _as_table(self, groups: Groups) -> pa.Table:
        if not self.keys and not groups.size:  # Without keys, even no rows make one group.
            groups = Groups(1, [], np.zeros(1), [np.zeros(1)] * len(groups.sums))
        rows = pa.array(np.ones(groups.size) if groups.rows is None else groups.rows)
        pairs = zip(groups.sums[::2], groups.sums[1::2], strict=True)
        sums = (pa.array(total, mask=known == 0) for total, known in pairs)
        figures = [next(sums) if isinstance(figure, exp.Sum) else rows for figure in self.figures]
        columns = [key.to_arrow() for key in groups.keys] + figures
        return pa.table(columns, names=[f"c{place}" for place in range(len(columns))])
