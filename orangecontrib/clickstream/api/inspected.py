"""What `inspect_attributes` gives: a data frame that also shows its notes, and has pictures and a report."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from ..analysis.inspection import Inspection
from ..base.files import PathLike
from ..export.report import notes_html
from ..options import InspectionSettings
from ..present.attribute_answer import attribute_answer, inspection_notes
from ..present.plain import bullets
from ..present.sections import Answer
from ..rules import Conjunction
from ..rules.parser import parse_context
from .shown import Shown


@dataclass(frozen=True, repr=False)
class _Findings(Shown):
    inspection: Inspection
    settings: InspectionSettings
    within: Conjunction

    def answer(self) -> Answer:
        return attribute_answer(self.inspection, self.settings, self.within)


class _Plots(pd.plotting.PlotAccessor):
    """Called bare, this draws the findings. Any other use, such as `plot.bar(...)`, is that of pandas."""

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return super().__call__(*arguments, **options) if arguments or options else self._parent._findings.plot()


class Inspected(pd.DataFrame):
    """This frame has a row for each attribute, with its `kind` and its test. Frames made from it are plain ones."""

    _findings: _Findings

    @classmethod
    def of(cls, inspection: Inspection, settings: InspectionSettings, within: Conjunction) -> Self:
        frame = cls(inspection.to_frame())
        frame.attrs.update(units=inspection.units, notes=inspection_notes(inspection))
        object.__setattr__(frame, "_findings", _Findings(inspection, settings, within))
        return frame

    @property
    def plot(self) -> Any:
        """Draw the strongest attributes' values with their rates, as `plot()`. With arguments it is pandas' `plot`."""
        return _Plots(self)

    def breakdown(self, within: str | Mapping[str, Any] | None = None, value: str | None = None) -> pd.DataFrame:
        """Give a row for each value of each attribute, with its rate and interval, the strongest attribute first.

        `within` drills into a part of the data. For a nominal target, `value` says whose rate is given.

        >>> inspect_attributes(frame, target="clicked").breakdown(within={"device": "tablet"})
        """
        inspection = self._findings.inspection
        return inspection.breakdown(parse_context(inspection.tables.counts, within), value).to_frame()

    def answer(self) -> Answer:
        """Give the words, tables and charts from which the pictures and the report are made."""
        return self._findings.answer()

    def report(self, path: PathLike | None = None, title: str | None = None) -> str:
        """Give the report as one HTML page, and write it to `path` if that is given."""
        return self._findings.report(path, title)

    def __repr__(self) -> str:
        notes = self.attrs.get("notes", ())
        return "\n".join([super().__repr__(), *(["", "Notes", *bullets(notes)] if notes else [])])

    def _repr_html_(self) -> str | None:
        table = super()._repr_html_()
        return table and table + notes_html(self.attrs.get("notes", ()))

    def __reduce_ex__(self, protocol: Any) -> Any:
        """Pickle as a plain frame, which opens without this package."""
        return pd.DataFrame.copy, (self.copy(),)
