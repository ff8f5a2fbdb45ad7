"""Log Reader opens files of saved counts too. They are cleaned and counted already, so only their days are chosen."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from Orange.data import Table

from ...base.progress import Progress
from ...bridge.counts import counts_table
from ...counts import Counts, sums_by
from ...pipeline import Recipe
from ...pipeline.saved import count_saved


class Saved(NamedTuple):
    """These are saved counts, with their table and their traffic by day."""

    counts: Counts
    table: Table
    days: pd.DataFrame | None


def open_saved(recipe: Recipe, progress: Progress) -> Saved:
    """Add up the saved counts that a recipe names."""
    counts = count_saved(recipe.inputs, {"since": recipe.reading.since, "until": recipe.reading.until}, progress)
    return Saved(counts, counts_table(counts), _daily(counts))


def _daily(counts: Counts) -> pd.DataFrame | None:
    if (side := counts.days) is None:
        return None
    days = pd.DataFrame({"day": side.labels.astype(np.int64)})
    days["events"] = sums_by(side.group, side.trials, len(days))
    if counts.family.is_binomial and not counts.target.values:
        days["positives"] = sums_by(side.group, side.positives, len(days))
    return days[days["events"] > 0]
