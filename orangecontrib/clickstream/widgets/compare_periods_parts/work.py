"""The work behind Compare Periods, off the GUI thread."""

from functools import cached_property

import numpy as np
import pandas as pd
from Orange.data import Table

from ...analysis.change.comparison import Comparison, compare_counts, compare_periods, require_one_rate
from ...base.progress import Progress
from ...bridge.counts import counts_from_table
from ...bridge.frames import frame_from_table
from ...counts import Counts, sums_by
from ...events import Events
from ...options import CompareSettings
from ...rules import Conjunction
from ...rules.columns import frame_columns
from ..common.counting import counted_like


class Tables:
    """These are the widget's inputs. They are counted once, however often the periods change."""

    def __init__(self, data: Table, earlier: Events | Table | None) -> None:
        self.data, self.earlier = data, earlier

    @cached_property
    def counts(self) -> Counts:
        counts = counts_from_table(self.data)
        require_one_rate(counts)
        return counts

    def days(self, progress: Progress) -> pd.DataFrame | None:
        """Give the overall `rate` by `day`, if the periods are to be picked from the data's own days."""
        side = self.counts.days
        if side is None or self.earlier is not None:
            return None
        trials, positives = (sums_by(side.group, each, len(side.labels)) for each in (side.trials, side.positives))
        return pd.DataFrame({"day": side.labels[trials > 0], "rate": positives[trials > 0] / trials[trials > 0]})

    def compare(self, settings: CompareSettings, progress: Progress) -> Comparison:
        if self.earlier is None:
            return compare_periods(self.counts, settings, progress)
        if isinstance(self.earlier, Events):
            earlier = counted_like(self.counts, self.earlier, progress.part(0, 0.5))
            return compare_counts(earlier, self.counts, settings, progress.part(0.5, 1))
        needed = dict.fromkeys((name for name in self.counts.names if name in self.earlier.domain), ())
        earlier = counts_from_table(self.earlier, self.counts.target.positive, needed)
        return compare_counts(earlier, self.counts, settings, progress)

    def rows(self, conditions: Conjunction, progress: Progress) -> Table:
        """Give the rows of the data that meet some conditions."""
        kinds = {c.attribute: self.counts.attributes[self.counts.index(c.attribute)].kind for c in conditions}
        frame = frame_from_table(self.data, [self.data.domain[name] for name in kinds])
        columns, meets = frame_columns(frame, kinds, conditions), np.ones(len(self.data), bool)
        for condition in conditions:
            attribute, codes = columns[condition.attribute]
            meets &= condition.members(attribute)[codes.astype(np.intp) + 1]
        return self.data[meets]
