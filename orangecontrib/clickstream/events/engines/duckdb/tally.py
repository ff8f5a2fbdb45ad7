"""A tally counts and sums by groups on codes, so that all it does for a row is to look up small integers."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ....base.progress import Progress
from ....counts import Floats, occurrences, sums_by
from ... import sql
from ...coded import Coded
from ...sql import exp
from ..base import is_text
from ..selection import Selection
from .cases import Cases, seldom_merge
from .dependence import ROW_BY_ROW, Dependence
from .expressions import Run
from .parts import Part
from .segments import row_count, segments
from .views import in_memory


class Groups(NamedTuple):
    """These are groups of rows, with a row in each of the `keys` for every group."""

    size: int
    keys: list[Coded]
    rows: Floats | None
    """It counts each group's rows, and is None while each group is one row."""
    sums: list[Floats]
    """There are two for each term: its sum, and how many rows have one."""

    def merged(self) -> Groups:
        """Merge the groups that have the same keys."""
        cases = Cases.of(self.keys, self.size)
        if self.rows is None:
            rows = occurrences(cases.of_row, cases.size)[1:].astype(float)
        else:
            rows = sums_by(cases.of_row, self.rows, cases.size)
        found = np.flatnonzero(rows)
        sums = [sums_by(cases.of_row, each, cases.size)[found] for each in self.sums]
        return Groups(len(found), [key.at(found) for key in cases.columns], rows[found], sums)

    @staticmethod
    def joined(parts: Sequence[Groups]) -> Groups:
        keys = [Coded.end_to_end(each, distinct=True) for each in zip(*(part.keys for part in parts), strict=True)]
        rows, *sums = map(np.concatenate, zip(*((part.rows, *part.sums) for part in parts), strict=True))
        return Groups(len(rows), keys, rows, sums)


class Tally:
    """It answers a selection of keys, `COUNT(*)` and sums from files, a table or a view. Sums are floats."""

    def __init__(self, selection: Selection) -> None:
        self.dependence = Dependence(selection.relation, selection.needed_joins())
        self.keys, self.figures, self.conditions = selection.keys, selection.figures, selection.conditions
        self.terms = [figure.this for figure in self.figures if isinstance(figure, exp.Sum)]

    def obstacle(self, fewest_rows: int) -> str | None:
        """Say why the selection cannot be tallied, or is not worth it. None means that it can, and is."""
        rows = self.dependence.rows
        if rows is None:
            return "its rows come from a subquery"
        if any(ROW_BY_ROW & needs for needs in self.dependence.sources.values()):
            return "it has a join that is no look-up"
        if not all(isinstance(figure, exp.Sum) or figure == sql.rows() for figure in self.figures):
            return "it has a figure that is neither a count nor a sum"
        if not (self.needed or rows.view) or ROW_BY_ROW.intersection(self.needed):
            return "it reads no column, or has a window"
        if not (rows.view or self.keys or any(is_text(rows.schema.field(name).type) for name in self.needed)):
            return "it only counts numbers, which codes would not speed up"
        return "it has few rows" if row_count(rows) < fewest_rows else None

    @cached_property
    def needed(self) -> list[str]:
        """List the stored columns that must be read."""
        return self.dependence.columns([*self.keys, *self.terms, *self.conditions])

    def result(self, run: Run, progress: Progress, unmerged: bool) -> pa.Table:
        """Count segment by segment. With `unmerged`, rows that would hardly merge may come back one by one."""
        rows = self.dependence.rows
        assert rows is not None
        parts: Sequence[Part] = segments(rows, self.needed) if rows.files else [in_memory(rows)]
        if len(parts) == 1:
            groups = self._rows_of(parts[0], run, progress)
            if unmerged and not rows.view:  # This is a pipeline's last step, and the counts need the room.
                parts[0].remembered = {}
            return self._as_table(groups if unmerged and seldom_merge(groups.keys, groups.size) else groups.merged())
        found: list[Groups] = []
        for at, segment in enumerate(parts):
            step = progress.part(at / len(parts), (at + 1) / len(parts))
            found.append(self._rows_of(segment, run, step).merged())
            segment.remembered = {}
            # Merging only once as many groups again have come in keeps the work linear.
            if segment is parts[-1] or sum(each.size for each in found) > 2 * found[0].size:
                found = [Groups.joined(found).merged()]
        return self._as_table(found[0])

    def _rows_of(self, part: Part, run: Run, progress: Progress) -> Groups:
        """Give the keys and terms of a part's rows that meet the conditions, each row as a group."""
        progress(0)
        part = part.where(self.conditions, self.dependence, run)
        progress(0.5)
        results = part.values([*self.keys, *self.terms], self.dependence, run)
        keys, terms = results[: len(self.keys)], results[len(self.keys) :]
        sums = [each for term in terms for each in (term.numbers(pa.float64(), 0.0), (term.codes >= 0).astype(float))]
        return Groups(part.size(run), [key.distinct() for key in keys], None, sums)

    def _as_table(self, groups: Groups) -> pa.Table:
        if not self.keys and not groups.size:  # Without keys, even no rows make one group.
            groups = Groups(1, [], np.zeros(1), [np.zeros(1)] * len(groups.sums))
        rows = pa.array(np.ones(groups.size) if groups.rows is None else groups.rows)
        pairs = zip(groups.sums[::2], groups.sums[1::2], strict=True)
        sums = (pa.array(total, mask=known == 0) for total, known in pairs)
        figures = [next(sums) if isinstance(figure, exp.Sum) else rows for figure in self.figures]
        columns = [key.to_arrow() for key in groups.keys] + figures
        return pa.table(columns, names=[f"c{place}" for place in range(len(columns))])
