"""The map of which attribute matters within which."""

import math
from collections.abc import Sequence

from AnyQt.QtCore import Signal

from ...analysis.inspection import CONTEXTUAL, PRIMARY, Inspection
from ...base.text import p_clause
from ...present.inspection import KIND_COLOURS, table_title
from ...rules import Conjunction
from ..common.heat_map import Cell, HeatMap

MOST_MAPPED = 14


class ContextMap(HeatMap):
    """Each row is an attribute. The first column is all the data, and the others are the attributes of contexts."""

    picked = Signal(str, object)
    """The user has clicked this attribute in this context."""
    names: Sequence[str] = ()

    def __init__(self) -> None:
        super().__init__()
        self._contexts: dict[tuple[int, int], Conjunction] = {}
        self.clicked.connect(lambda row, column: self.picked.emit(self.names[row], self._contexts[row, column]))

    def set_inspection(self, inspection: Inspection) -> None:
        self.names = list(inspection.findings)[:MOST_MAPPED]
        cells = {}
        for row, name in enumerate(self.names):
            self._contexts[row, 0] = ()
            cells[row, 0] = _cell(inspection, name, (), inspection.findings[name].log10_p_corrected)
            for column, other in enumerate(self.names, 1):
                if context := inspection.within.get((name, other)):
                    self._contexts[row, column] = context.conditions
                    cells[row, column] = _cell(inspection, name, *context)
        numbers = [str(row + 1) for row in range(len(self.names))]
        rows = [f"{name}  {number}" for name, number in zip(self.names, numbers, strict=True)]
        self.set_cells(cells, rows, ["all", *numbers], "Matters within a value of")

    def mark(self, name: str, context: Conjunction) -> None:
        """Outline the cell of an attribute in a context, or its whole row if the context has no column."""
        if name not in self.names:
            self.outline(None)
        elif len(context) == 1 and context[0].attribute in self.names:
            self.outline((self.names.index(name), self.names.index(context[0].attribute) + 1))
        else:
            self.outline((self.names.index(name), None if context else 0))


def _cell(inspection: Inspection, name: str, context: Conjunction, log10_p: float) -> Cell:
    """Colour a cell more deeply for a smaller p, from 0.1 down to 1e-100."""
    tip = f"{table_title(name, context)}\ncorrected {p_clause(log10_p)}"
    if not inspection.is_significant(log10_p):
        return Cell("default", 0.12, tip)
    opacity = round(min(0.4 + 0.3 * math.log10(max(-log10_p, 1)), 1), 2)
    if inspection.findings[name].kind == PRIMARY:
        return Cell(KIND_COLOURS[PRIMARY], opacity, tip)
    return Cell(KIND_COLOURS[CONTEXTUAL], opacity, tip, "o")
