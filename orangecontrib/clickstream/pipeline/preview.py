"""A preview reads and cleans a recipe's input, and takes a first look: a sample, and the traffic by day."""

from dataclasses import dataclass

import pandas as pd

from ..base.errors import ClickstreamError
from ..base.progress import Progress
from ..events import Events, cleaned, read_rows
from ..events.audit import daily
from ..events.event_tables import with_event_fields
from ..events.reading import ROW_SETTINGS, with_fields
from ..events.steps import common_steps
from ..options.reading import NO_COLUMN
from .recipe import Recipe

MOST_SAMPLED_ROWS = 10_000
MOST_SAMPLED_CELLS = 200_000


@dataclass(frozen=True)
class Preview:
    """A preview has clean events, or else the `problem` that cleaning met."""

    recipe: Recipe
    rows: Events
    """These are not yet cleaned, so that other cleaning can be tried without reading them again."""
    problem: str = ""
    events: Events | None = None
    sample: pd.DataFrame | None = None
    days: pd.DataFrame | None = None

    def steps(self, progress: Progress) -> list[str]:
        """List the commonest events and paths, also where cleaning failed, as it does for a goal that never occurs."""
        try:
            events = self.events or with_fields(self.rows, self.recipe.context)
            return common_steps(
                with_event_fields(events.in_full or events, self.recipe.reading.event, NO_COLUMN), progress
            )
        except ClickstreamError:  # The `problem` tells of it.
            return []

    def has_rows_of(self, recipe: Recipe) -> bool:
        """Tell whether another recipe reads the same rows, and differs in cleaning at most."""
        reads_alike = all(getattr(recipe.reading, name) == getattr(self.recipe.reading, name) for name in ROW_SETTINGS)
        return reads_alike and recipe.inputs == self.recipe.inputs


def make_preview(recipe: Recipe, earlier: Preview | None, progress: Progress) -> Preview:
    """Read, clean and sample the input. The rows of an earlier preview are used if they are the same."""
    if earlier is not None and earlier.has_rows_of(recipe):
        rows = earlier.rows
    else:
        rows = read_rows(recipe.inputs, recipe.reading, progress.part(0, 0.5, "Reading"))
    try:
        events = cleaned(with_fields(rows, recipe.context), recipe.inputs, recipe.reading, progress.part(0.5, 0.9))
    except ClickstreamError as problem:
        return Preview(recipe, rows, str(problem))
    size = min(MOST_SAMPLED_ROWS, MOST_SAMPLED_CELLS // max(len(events.names), 1))
    sample = events.sample(size, progress=progress.part(0.9, 0.95, "Drawing a sample"))
    return Preview(recipe, rows, events=events, sample=sample, days=daily(events, progress.part(0.95, 1)))
