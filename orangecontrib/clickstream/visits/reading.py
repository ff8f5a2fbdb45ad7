"""The one way in: visits from a file of paths or sequences, or from anything that events are read from."""

from dataclasses import fields, replace
from typing import Any

import pandas as pd

from ..base.errors import ClickstreamError
from ..base.files import PathLike
from ..base.progress import SILENT, Progress
from ..context import add_context
from ..events import Inputs, read_events
from ..events.options import from_options
from ..pipeline import Recipe
from .cutting import VisitSettings, cut_visits
from .files import kind_of, read_visit_file
from .table import Rejected, Visits

_OWN_OPTIONS = {own.name for own in fields(VisitSettings)}


def read_visits(
    inputs: Inputs | None = None,
    *,
    users: PathLike | None = None,
    recipe: PathLike | None = None,
    progress: Progress = SILENT,
    **options: Any,
) -> Visits:
    """The options are those of `VisitSettings`, and those of `count` that read, clean and add context."""
    frame = inputs if isinstance(inputs, pd.DataFrame) else None
    shared = {name: value for name, value in options.items() if name not in _OWN_OPTIONS}
    plan = Recipe.load(recipe) if recipe is not None else Recipe()
    plan = plan.updated(shared if frame is not None else {**shared, "inputs": inputs or None})
    if frame is None and any(map(kind_of, plan.inputs)):
        if len(plan.inputs) > 1:
            raise ClickstreamError("Paths and sequences are read from one file; give later visits as the test.")
        return read_visit_file(plan.inputs[0], users, plan.reading.time_zone, progress)
    if users is not None:
        raise ClickstreamError("A table of users goes with a table of paths; add columns to events with a look-up.")

    events = read_events(plan.inputs if frame is None else frame, plan.reading, progress.part(0, 0.5))
    settings = from_options(VisitSettings, {"gap": plan.reading.visit_gap} | {k: v for k, v in options.items() if v})
    wanted = [settings.category or "", *(settings.attributes or ())]
    events = add_context(events, plan.context, wanted, progress.part(0.5, 0.6))
    visits = cut_visits(events, settings, progress.part(0.6, 1))
    audit = {name: lines for name, lines in events.audit.items() if isinstance(lines, int)}
    return replace(
        visits, audit=audit, rejects=tuple(Rejected(**line) for line in events.audit.get("first_rejected", ()))
    )
