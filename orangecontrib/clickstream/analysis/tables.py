"""Making an attribute's contingency table, and weighing it across the data's units."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..counts import Codes, Counts, Floats, sums_by
from ..discovery.space.dimensions import Dimension, dimension, word_dimensions
from ..discovery.space.measures import Scoring
from ..discovery.stats.evidence import Evidence
from ..discovery.stats.significance import log_p_values, z_of_log_p
from ..rules import Condition, Conjunction, Covers
from ..rules.cell_sets import cell_weights
from .contingency import TINY, Contingency
from .evidence import evidence_by_value

MOST_VALUES_TESTED = 24
"""So many of a table's clearest values are tested across the units. The others keep the median of what those do."""
OTHER_TEXTS = "all other texts"


class _Rows(NamedTuple):
    """These are the rows that a table may have."""

    conditions: Sequence[Condition]
    of_cell: Codes
    """Each cell's row, or −1."""
    tried: int = 1
    """From so many ways to make the rows, this one was chosen."""


class Tables:
    """This makes any attribute's contingency table, within any context. Numbers are cut into `bins`."""

    def __init__(
        self, counts: Counts, bins: int | None = None, evidence: Mapping[str | None, Evidence] | None = None
    ) -> None:
        self.counts = counts
        self.covers = Covers(counts)
        self.layers = list((evidence or evidence_by_value(counts)).values())
        """The evidence for each value of a nominal target, or else just one."""
        self._dimensions: list[list[Dimension]] = []
        scoring = Scoring("wracc", max(counts.totals[0], TINY), 0.0, counts.family)
        for index, (attribute, margin) in enumerate(zip(counts.attributes, counts.margins, strict=True)):
            if attribute.kind == "words":
                self._dimensions.append(word_dimensions(index, attribute, margin, scoring))
            else:
                self._dimensions.append([dimension(index, attribute, margin, ("equal",), bins, scoring)])

    def table(self, attribute: str, context: Conjunction = ()) -> Contingency:
        """Count the attribute's values among the cells that meet the context."""
        at = self.counts.index(attribute)
        has_words = self.counts.attributes[at].kind == "words"
        inside = self.covers.cells(context) if context else np.ones(len(self.counts), bool)
        rows = self._clearest_word(at, inside) if has_words else self._values(self._dimensions[at][0])
        of_cell, size = np.where(inside, rows.of_cell, -1), len(rows.conditions)
        occurring = np.flatnonzero(np.bincount(of_cell + 1, minlength=size + 1)[1:])
        new_row = np.full(size + 1, -1, np.int32)  # The last is for −1.
        new_row[occurring] = np.arange(len(occurring))
        layers = self.layers if has_words else [self._about_values(each, at) for each in self.layers]
        row_of_cell = new_row[of_cell]
        pooled = [each.pooled(row_of_cell, len(occurring)) for each in layers]
        kept = np.array([kept_across_units(each) for each in pooled])
        conditions = [rows.conditions[row] for row in occurring.tolist()]
        return Contingency(attribute, conditions, self.counts.target, pooled, kept, row_of_cell, rows.tried)

    def _values(self, own: Dimension) -> _Rows:
        row_of_level = np.full(own.levels, -1)
        row_of_level[[ranges[0][0] for ranges in own.ranges]] = np.arange(len(own.ranges))
        return _Rows(own.conditions, row_of_level[own.levels_of(self.counts.codes[own.attribute])])

    def telling_words(self, attribute: str, inside: np.ndarray) -> list[Condition]:
        """List the words of a text attribute by how clearly each splits these cells, the clearest first."""
        at = self.counts.index(attribute)
        log_p = self._word_log_p(at, inside)
        return [
            self._dimensions[at][word].conditions[0] for word in np.argsort(log_p, kind="stable") if log_p[word] < 0
        ]

    def _word_log_p(self, at: int, inside: np.ndarray) -> Floats:
        words, codes = self._dimensions[at], self.counts.codes[at].astype(np.intp) + 1
        has_word = [np.flatnonzero(word.level_of_code == 0) for word in words]
        log_p = np.zeros(len(words))
        for layer in self.layers if words else ():
            texts = len(words[0].level_of_code)
            by_text = np.column_stack([sums_by(codes, each * inside, texts) for each in cell_weights(layer.counts).T])
            parts = np.array([by_text[own].sum(axis=0) for own in has_word])
            log_p = np.minimum(log_p, log_p_values(parts, by_text.sum(axis=0), layer.counts.family))
        return log_p

    def _clearest_word(self, at: int, inside: np.ndarray) -> _Rows:
        """Set the texts that have the most telling word against the others. Words overlap, so no table holds all."""
        words, codes = self._dimensions[at], self.counts.codes[at].astype(np.intp) + 1
        if not words:
            return _Rows([], np.full(len(codes), -1))
        best = words[int(self._word_log_p(at, inside).argmin())]
        others = Condition(self.counts.names[at], "equal", (OTHER_TEXTS,))
        return _Rows([best.conditions[0], others], best.level_of_code[codes], len(words))

    def _about_values(self, evidence: Evidence, at: int) -> Evidence:
        """Leave out the units that are an attribute's values or lie within them, for it asks whether those differ."""
        rows, attribute = self.counts.input_rows, self.counts.attributes[at]
        if evidence.correlation and rows and attribute.kind == "nominal" and len(attribute.values) == len(rows.cell):
            return Evidence.independent(evidence.real)
        if any(unit.attribute == attribute.name for unit in evidence.units):
            others = [evidence.counts.days, evidence.counts.visitors]
            if self.counts.sampled or not self.counts.target.has_own_scale:
                others.append(evidence.counts.input_rows)  # Nothing else tells how much one value's trials are worth.
            return replace(evidence, units=tuple(unit for unit in evidence.units if unit.side in others))
        return evidence


def kept_across_units(table: Evidence) -> Floats:
    """Give the share of its term of χ² that each cell keeps: (z across the units / z among independent trials)².

    Both z are normal equivalents of the cell's test against all others. So each term is divided by its own design
    effect, in the manner of Rao and Scott (1981), and shrinks further where the units are few.
    """
    counts, kept = table.counts, np.ones(len(table.counts))
    if not table.units or len(counts) < 2:
        return kept
    clearness = np.abs(counts.positives - counts.trials * counts.rate) / np.sqrt(np.maximum(counts.trials, TINY))
    clearest = np.argsort(-clearness, kind="stable")[: MOST_VALUES_TESTED if len(counts) > 2 else 1]
    alone, across = z_of_log_p(np.array([table.compare(np.arange(len(counts)) == at) for at in clearest])).T
    shares = np.divide(across, alone, out=np.ones(len(clearest)), where=alone > 0) ** 2
    kept[:] = np.median(shares)
    kept[clearest] = shares
    return kept
