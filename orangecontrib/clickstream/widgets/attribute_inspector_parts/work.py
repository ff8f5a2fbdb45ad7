"""The Attribute Inspector's work on Orange's tables, which runs off the GUI thread."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import pandas as pd
from Orange.data import Domain, Table

from ...analysis.breakdown import DIFFERS, Breakdown
from ...analysis.inspection import Inspection, inspect_tables
from ...analysis.offers import Offer, offers_of
from ...analysis.tables import Tables
from ...base.progress import Progress
from ...bridge.counts import counts_table, figure_columns, origin_of, weighted_table
from ...bridge.frames import table_from_frame
from ...counts import Target, merged
from ...options import InspectionSettings
from ...present.inspection import (
    breakdown_listing,
    breakdown_sentence,
    chi2_sentence,
    correction_sentence,
    split_heading,
    table_title,
    trail_steps,
    value_listing,
)
from ...present.tables import Listing
from ...rules import Conjunction

USUAL_VALUES = 8
"""A breakdown first shows so many of an attribute's values."""


class ShownAttribute(NamedTuple):
    name: str
    heading: str
    differs: bool
    values: Listing


class BrokenDown(NamedTuple):
    """This is what the view of a breakdown shows."""

    within: Conjunction
    steps: Sequence[str]
    sentence: str
    rate: float
    attributes: Sequence[ShownAttribute]

    @classmethod
    def of(cls, breakdown: Breakdown, most_values: Mapping[str, int]) -> "BrokenDown":
        attributes = [
            ShownAttribute(
                name,
                split_heading(breakdown, name),
                split.verdict == DIFFERS,
                breakdown_listing(breakdown, name, most_values.get(name, USUAL_VALUES)),
            )
            for name, split in breakdown.splits.items()
        ]
        within = breakdown.within
        return cls(within, trail_steps(within), breakdown_sentence(breakdown), breakdown.whole["rate"], attributes)


class Tested(NamedTuple):
    """This is what a pane shows of an attribute, in the whole data or in a context."""

    title: str
    test: str
    values: Listing
    target: Target


@dataclass(frozen=True, eq=False)
class Inspected:
    """This keeps an inspection with the data that it is of."""

    data: Table
    inspection: Inspection
    frame: pd.DataFrame
    results: Table
    offers: dict[str, Offer]

    @classmethod
    def of(cls, data: Table, tables: Tables, settings: InspectionSettings, progress: Progress) -> Self:
        inspection = inspect_tables(tables, settings, progress)
        frame = inspection.to_frame()
        results = table_from_frame(frame, metas=("attribute", "context", "note"), name="attributes")
        return cls(data, inspection, frame, results, offers_of(tables.counts))

    def tested(self, name: str, context: Conjunction, value: str | None) -> Tested:
        table = self.inspection.tables.table(name, context)
        test = f"{chi2_sentence(table)}\n{correction_sentence(self.inspection, name, context)}"
        return Tested(table_title(name, context), test, value_listing(table, value), table.target)

    def reduced(self, names: Collection[str]) -> Table | None:
        """Keep only these attributes, in the form in which the data came. Merged rows are merged again."""
        domain, counts = self.data.domain, self.inspection.tables.counts
        kept = [variable.name for variable in domain.attributes if variable.name in names]
        if not kept:
            return None
        if figure_columns(self.data):
            return counts_table(merged(counts.select(kept)))
        if origin_of(self.data) and self.data.has_weights():
            return weighted_table(merged(counts.select(kept)))
        return self.data.transform(Domain(kept, domain.class_vars, domain.metas, source=domain))
