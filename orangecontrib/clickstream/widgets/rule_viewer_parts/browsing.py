"""The Rule Viewer's catalogue of rules, joined to Orange's tables. It is made, and used, off the GUI thread."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from Orange.data import Table
from Orange.widgets.utils.annotated_data import create_annotated_table

from ...base.errors import ClickstreamError
from ...base.progress import Progress
from ...bridge.model import SubgroupModel, rules_table
from ...counts import Counts
from ...discovery import find_rules
from ...options import Settings
from ...present.catalogue import Catalogue, Explanation, Filter, Focus, Positions
from .findings import REST_VERDICT, Findings


class Selection(NamedTuple):
    """A selection holds the widget's outputs, by their names."""

    model: SubgroupModel | None
    rules: Table | None
    covered: Table | None
    annotated: Table | None


class Browsing(Catalogue):
    """This catalogue also knows the rows of data that its rules cover."""

    def __init__(self, model: SubgroupModel, data: Table | None, own_rules: Sequence[Focus]) -> None:
        counts = model.source.counts if model.source else _counts_of(model, data)
        super().__init__(model.rules, counts, own_rules)
        self.data = model.source.table if data is None and model.source else data
        self.model = model.with_rules(self.rules, self.data) if len(self.rules) > len(model.rules) else model
        self.findings = Findings(self.rules, self.frame)
        self.unseen_notes = _unseen_notes(model, data)

    def rules_among(self, rows: Positions) -> Positions:
        """Leave the rests out of some rows of the findings."""
        return rows[rows < len(self.rules)]

    def rows_passing(self, wanted: Filter) -> NDArray[np.bool_]:
        """Filter the rows of the findings. A rest is what all the rules leave, so it shows only with all of them."""
        passes = self.passing(wanted)
        return np.append(passes, np.full(len(self.findings.rests), passes.all()))

    def focus_of_row(self, row: int) -> Focus:
        rule = self.findings.row(row)
        return Focus(rule.conditions, rule.value)

    def explain(self, focus: Focus) -> Explanation | None:
        """Explain a rest as what it is. Judged as one more rule, it would be called chance: the rules imply it."""
        explanation, findings = super().explain(focus), self.findings
        rests = {self.focus_of_row(row).key: row for row in range(len(self.rules), len(findings.frame))}
        if explanation is None or not focus.conditions or focus.key not in rests:
            return explanation
        return replace(explanation, sentence=findings.sentence(rests[focus.key]), verdict=REST_VERDICT)

    def select(self, positions: Positions, progress: Progress) -> Selection:
        chosen = self.model.with_rules(self.rules.with_rules(self.rules.rules[at] for at in np.sort(positions)))
        model, rules = (chosen, rules_table(chosen.rules)) if len(positions) else (None, None)
        if self.data is None:
            return Selection(model, rules, None, None)
        progress(0.3)
        rows = np.flatnonzero(chosen.covers(self.data))
        progress(0.7)
        covered = self.data[rows] if len(rows) else None
        return Selection(model, rules, covered, create_annotated_table(self._annotated, rows))

    @cached_property
    def _annotated(self) -> Table:
        return self.model.annotated(self.data)


def searched_again(model: SubgroupModel, changes: Mapping[str, Any], progress: Progress) -> SubgroupModel:
    """Find rules in a model's own counts, with some changes to its settings. None restores a default."""
    assert model.source is not None
    options = {name: value for name, value in {**model.rules.changed, **changes}.items() if value is not None}
    return SubgroupModel(find_rules(model.source.counts, Settings.from_options(options), progress), model.source)


def _unseen_notes(model: SubgroupModel, data: Table | None) -> list[str]:
    """Describe the data's unseen values. Data that lack a column get their error when they are annotated."""
    try:
        return [] if data is None else model.unseen_notes(data)
    except ClickstreamError:
        return []


def _counts_of(model: SubgroupModel, data: Table | None) -> Counts | None:
    """Count the data if they can explain the rules. Those with no target, or another one, can still be annotated."""
    try:
        counts = None if data is None else model.counts_of(data)
    except ClickstreamError:
        return None
    own = model.rules.target
    if counts is None or (counts.target.kind, counts.target.values) != (own.kind, own.values):
        return None
    return counts if own.values or counts.family.can_vary(counts.rate) else None
