"""A plain breakdown: every attribute's values with their rates and intervals, in all the data or in a part of it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..counts import Counts, Floats
from ..discovery.stats.evidence import Cells, Evidence
from ..rules import Condition, Conjunction
from .contingency import Contingency
from .corrections import holm
from .tables import Tables

DIFFERS, ALIKE, CANNOT_TELL = "differs", "alike", "cannot tell"
CLEAR_RESIDUAL = 2
"""By chance, about one residual in twenty lies beyond this."""
MARGIN, BULK = 0.25, 0.8
"""Values are called alike only if those with this bulk of the trials are known to lie within this margin of all."""
MOST_VALUES = 100
"""Each value's interval is a pass over the units, so further values are pooled."""
Row = dict[str, Any]


class Split(NamedTuple):
    """A split is one attribute's part of a breakdown."""

    table: Contingency
    verdict: str
    """`DIFFERS`, `ALIKE`, or `CANNOT_TELL` if the data are too few for either."""
    log10_p: float
    """Across the units, and corrected across the attributes by Holm's method."""


@dataclass(frozen=True, eq=False)
class Breakdown:
    """A breakdown splits the cells `within` some conditions by each attribute in turn."""

    tables: Tables
    alpha: float
    within: Conjunction = ()
    value: str | None = None
    """The value of a nominal target whose rate is given; by default the first."""

    def drill(self, condition: Condition) -> "Breakdown":
        """Break down only the part that also meets this condition."""
        return Breakdown(self.tables, self.alpha, (*self.within, condition), self.value)

    @cached_property
    def splits(self) -> dict[str, Split]:
        """Give each attribute that has several values here, the strongest first."""
        tables = [self.tables.table(name, self.within) for name in self.tables.counts.names]
        corrected = holm(np.array([table.safe_log10_p for table in tables]), sum(table.dof > 0 for table in tables))
        splits = []
        for table, log10_p in zip(tables, corrected.tolist(), strict=True):
            if len(table.conditions) + self._missing(table.attribute).any() > 1:
                differs = log10_p <= math.log10(self.alpha)
                splits.append(
                    Split(table, DIFFERS if differs else ALIKE if shows_likeness(table) else CANNOT_TELL, log10_p)
                )
        return {split.table.attribute: split for split in sorted(splits, key=_rank)}

    @property
    def counts(self) -> Counts:
        """Give all the counts, with one rate even for a nominal target."""
        return self._evidence.real

    @cached_property
    def whole(self) -> dict[str, float]:
        """Give the trials, positives, rate, interval and metrics of all that is broken down."""
        return self._figures(self._evidence, self._cells, self._cells)

    def values(self, attribute: str, most: int = MOST_VALUES) -> pd.DataFrame:
        """Give a row for each of an attribute's values: labels from the highest rate down, and bins in their order.

        Beyond `most` values, the largest and the most unusual stay, and one more row pools the others. A text has a row
        for each of its most telling words, which overlap. `direction` is `high` or `low` where a value clearly
        differs, and `condition` is what to `drill` into.
        """
        split, kind = self.splits[attribute], self._kind(attribute)
        rows, others = (self._words(split, most), []) if kind == "words" else self._values(split, most)
        if kind in ("nominal", "words"):
            rows.sort(key=lambda row: -np.nan_to_num(row["rate"]))
        if (missing := self._missing(attribute)).any():
            figures = self._figures(self._evidence, missing, missing)
            others.append(self._row("(missing)", Condition(attribute, "missing"), figures))
        return pd.DataFrame([*rows, *others])

    def to_frame(self, most: int = MOST_VALUES) -> pd.DataFrame:
        """Give the `values` of all attributes in one frame, each with its attribute's `verdict`."""
        frames = [
            self.values(name, most).assign(attribute=name, verdict=split.verdict) for name, split in self.splits.items()
        ]
        first = ["attribute", "verdict", "value", "direction"]
        frame = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()
        return frame.reindex(columns=[*first, *self.whole])

    @property
    def metric_keys(self) -> Mapping[str, str]:
        """Give the column that holds each of a report's other figures, by the figure's name."""
        return {metric.name: f"{metric.name} (metric)" for metric in self.counts.metrics}

    @property
    def _layer(self) -> int:
        values = self.tables.counts.target.values
        return values.index(self.value) if self.value in values else 0

    @property
    def _evidence(self) -> Evidence:
        return self.tables.layers[self._layer]

    @cached_property
    def _cells(self) -> Cells:
        return self.tables.covers.cells(self.within) if self.within else np.ones(len(self.counts), bool)

    def _missing(self, attribute: str) -> Cells:
        is_missing = self.counts.codes[self.counts.index(attribute)] < 0
        return self._cells & is_missing & (self._kind(attribute) != "words")  # A missing text merely lacks each word.

    def _kind(self, attribute: str) -> str:
        return self.counts.attributes[self.counts.index(attribute)].kind

    def _values(self, split: Split, most: int) -> tuple[list[Row], list[Row]]:
        """Give the rows of the most telling values, and the row that pools any others."""
        table = split.table
        pooled, residuals = table.layers[self._layer], table.residuals(self.value)
        places, shown = np.arange(len(residuals)), _most_telling(pooled.real, residuals, most)
        rows = []
        for at in shown:
            figures = self._figures(pooled, places == at, table.row_of_cell == at)
            is_clear = split.verdict == DIFFERS and abs(residuals[at]) >= CLEAR_RESIDUAL
            rows.append(self._row(table.labels[at], table.conditions[at], figures, is_clear))
        if not len(others := np.setdiff1d(places, shown)):
            return rows, []
        figures = self._figures(pooled, np.isin(places, others), np.isin(table.row_of_cell, others))
        return rows, [self._row(f"{len(others):,} other values", None, figures) | {"values": len(others)}]

    def _words(self, split: Split, most: int) -> list[Row]:
        """Give a row for each of the most telling words. Whether one is clear allows for all the words tried."""
        rows = []
        for word in self.tables.telling_words(split.table.attribute, self._cells)[:most] or split.table.conditions[:1]:
            cells = self._cells & self.tables.covers.cells([word])
            pooled, is_word = self._evidence.pooled(np.where(self._cells, cells, -1), 2), np.array([False, True])
            is_clear = pooled.compare(is_word)[1] <= math.log(self.alpha / split.table.tried)
            figures = self._figures(pooled, is_word, cells)
            rows.append(self._row(f'has "{word.values[0]}"', word, figures, split.verdict == DIFFERS and is_clear))
        return rows

    def _row(self, label: str, condition: Condition | None, figures: Row, is_clear: bool = False) -> Row:
        """Make a value's row. It gets a direction only if its interval, too, is clear of the overall rate."""
        overall = self.whole["rate"]
        side = "high" if figures["rate_low"] > overall else "low" if figures["rate_high"] < overall else "default"
        return {
            "value": label,
            "direction": side if is_clear else "default",
            "condition": condition,
            "values": 1,
            **figures,
        }

    def _figures(self, evidence: Evidence, own: Cells, cells: Cells) -> dict[str, float]:
        """Measure the `own` cells of some evidence, which may be pooled. `cells` are the same ones before pooling."""
        trials, positives = evidence.real.trials[own].sum(), evidence.real.positives[own].sum()
        low, high = evidence.interval(own)
        with np.errstate(divide="ignore", invalid="ignore"):
            figures = {"trials": trials, "positives": positives, "rate": positives / trials}
            metrics = {
                self.metric_keys[name]: sums[cells].sum() / (1 if weights is None else weights[cells].sum())
                for name, sums, weights in self.counts.metrics
            }
        return figures | {"rate_low": low, "rate_high": high} | metrics


def shows_likeness(table: Contingency) -> bool:
    """Tell whether the data show that an attribute's values are alike, which a test that fails does not.

    The intervals of its commonest values, at least two, must all lie close to the overall rate.
    """
    if not table.dof:
        return False
    for evidence in table.layers:
        real = evidence.real
        commonest = np.argsort(-real.trials, kind="stable")
        needed = np.searchsorted(real.trials[commonest].cumsum(), BULK * real.totals[0]) + 1
        margin = MARGIN * real.family.typical_size(real.rate)
        for at in commonest[: max(needed, 2)]:
            low, high = evidence.interval(np.arange(len(real)) == at)
            if not real.rate - margin <= low <= high <= real.rate + margin:
                return False
    return True


def _rank(split: Split) -> tuple[bool, float]:
    """Put clear attributes first, by χ² for each degree of freedom, so that hundreds of ids do not win by number."""
    table = split.table
    return (False, -table.chi2 / table.dof) if split.verdict == DIFFERS else (True, table.safe_log10_p)


def _most_telling(values: Counts, residuals: Floats, most: int) -> NDArray[np.intp]:
    """Give half of the places to clearly unusual values that gain or lose most, and the rest to the largest."""
    trials = values.trials
    if len(trials) <= most + 1:  # A row that pools one value would save nothing.
        return np.arange(len(trials))
    weightiest = np.argsort(-np.abs(values.positives - trials * values.rate), kind="stable")
    clear = weightiest[np.abs(residuals[weightiest]) >= CLEAR_RESIDUAL][: most // 2]
    return np.sort(pd.unique(np.concatenate([clear, np.argsort(-trials, kind="stable")]))[:most])
