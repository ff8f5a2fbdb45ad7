"""Preparing newer input as a model's own was, from what the model remembers."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from ..base.errors import ClickstreamError
from ..base.files import PathLike
from ..base.progress import SILENT, Progress
from ..context import add_context
from ..counts import Counts, Roles
from ..events import HIDDEN, Column, Events, Inputs, read_rows, with_time
from ..events.formats.blocks import Unreadable
from .counting import as_attribute, count_events, with_datetimes
from .preparation import PARTICULAR, WITHHELD
from .recipe import OPTIONS, Recipe, overridden

_CLEANING = ("visitor", "clicks", "key", "goal", "unique", "fold", "where", "drop", "bot_addresses")


def count_like(
    preparation: Mapping[str, Any],
    inputs: Inputs | Events | None,
    attributes: Sequence[str],
    *,
    recipe: PathLike | None = None,
    progress: Progress = SILENT,
    **options: Any,
) -> Counts:
    """Count newer input by these attributes, cleaned and derived as before. A recipe and options override that."""
    if isinstance(inputs, Events):
        return _count_events_like(inputs, _settings(preparation, None, attributes, recipe, options), progress)
    settings = _settings(preparation, inputs, attributes, recipe, options)
    if settings.get("key") and not settings.get("clicks"):
        if not {"target", "positives"} & {name for name, value in options.items() if value is not None}:
            raise ClickstreamError("These rules were learned with a click log; name the new one (--clicks).")
        del settings["key"]
    frame = inputs if isinstance(inputs, pd.DataFrame) else None
    withheld = [name for name in preparation.get(WITHHELD, ()) if name not in settings]
    notes = [
        f"The rules were learned with the option {name!r}, which is not stored as it holds addresses."
        for name in withheld
    ]
    try:
        counts = _recipe(settings).count(progress, frame)
    except Unreadable:
        if "format" not in preparation or options.get("format"):
            raise
        counts = _recipe({**settings, "format": None}).count(progress, frame)
    return counts.with_notes(*notes)


def stream_rows(
    preparation: Mapping[str, Any],
    inputs: Inputs | None,
    attributes: Sequence[str],
    *,
    recipe: PathLike | None = None,
    progress: Progress = SILENT,
    **options: Any,
) -> tuple[tuple[str, ...], Iterator[tuple[pd.DataFrame, pd.DataFrame]]]:
    """Notes for the user, and every input row in order, some at a time: as it was written, and its attributes."""
    settings = _settings(preparation, inputs, attributes, recipe, options)
    plan = _recipe({name: value for name, value in settings.items() if name not in _CLEANING})
    source = inputs if isinstance(inputs, pd.DataFrame) else plan.inputs
    reading, first = replace(plan.reading, time=()), progress.part(0, 0.3, "Reading")
    try:
        rows = read_rows(source, reading, first)
    except Unreadable:
        if "format" not in preparation or options.get("format"):
            raise
        rows = read_rows(source, replace(reading, format=None), first)
    written = {f"{HIDDEN}written {name}": _as_written(rows, name) for name in rows.names}
    if plan.reading.time and (options.get("time") or all(name in rows for name in plan.reading.time)):
        rows = with_time(rows, plan.reading.time, reading.day_first, progress.part(0.3, 0.3))
    events = rows
    if not all(name in rows for name in attributes):
        events = add_context(rows, plan.context, attributes, progress.part(0.3, 0.5, "Adding context"))
    derived = {name: as_attribute(events, name, name in plan.roles.nominal) for name in attributes}
    events = events.with_columns(written | derived)

    def batches() -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        done, scoring = 0, progress.part(0.5, 1, "Scoring")
        for frame in events.frames([*written, *derived], replace(progress, report=SILENT.report)):
            own = frame[list(written)].set_axis(rows.names, axis=1)
            for name in (
                name for name, column in zip(rows.names, written.values(), strict=True) if column.kind == "time"
            ):
                own[name] = pd.to_datetime(own[name], unit="s", utc=True).dt.tz_convert(rows.time_zone)
            yield own, with_datetimes(frame[list(derived)], derived)
            done += len(frame)
            scoring(done / max(rows.audit.get("kept", 0), done))

    return events.notes, batches()


def _count_events_like(events: Events, settings: Mapping[str, Any], progress: Progress) -> Counts:
    """These are clean already. What they lack is derived as it was for the model, on the model's clocks."""
    plan = _recipe({name: value for name, value in settings.items() if name not in _CLEANING})
    roles, lacking = plan.roles, [name for name in plan.roles.by or () if name not in events]
    if events.fields.outcome and not all(name in events for name in roles.outcome_columns):
        roles = Roles(by=roles.by)
    if events.time_zone == "UTC":
        events = events.in_zone(plan.reading.time_zone, progress.part(0, 0))
    if lacking:
        events = add_context(events, plan.context, lacking, progress.part(0, 0.4, "Adding context"))
    roles = replace(roles, nominal=tuple(name for name in plan.roles.nominal if name in events))
    return count_events(events, roles, progress.part(0.4, 1, "Counting"))


def _as_written(events: Events, name: str) -> Column:
    column = events.column(name)
    return column if column.spelling is None else Column(column.spelling, "text")


def _settings(
    preparation: Mapping[str, Any],
    inputs: Inputs | None,
    attributes: Sequence[str],
    recipe: PathLike | None,
    options: Mapping[str, Any],
) -> dict[str, Any]:
    """A rule file may come from anyone, so it can name no input, engine or query."""
    settings = {name: value for name, value in preparation.items() if name in OPTIONS and name not in PARTICULAR}
    if not {"temperature", "conditions"} & set(attributes):
        settings.pop("weather", None)
    if recipe is not None:
        settings = overridden(settings, Recipe.load(recipe).to_options())
    # The model remembers all of its nominal attributes, and only some may be asked for now.
    settings["nominal"] = [
        name for name in settings.get("nominal", ()) if name in (*attributes, settings.get("target"))
    ]
    given = None if isinstance(inputs, pd.DataFrame) else inputs or None
    return overridden(settings, {**options, "inputs": given}) | {"by": list(attributes), "ignore": None}


def _recipe(settings: Mapping[str, Any]) -> Recipe:
    """A look-up that has moved is looked for beside the input, and in the working folder."""
    recipe = Recipe.from_options(settings)
    folders = [*(folder for name in recipe.inputs for folder in (Path(name), *Path(name).parents[:2])), Path()]

    def found(name: str) -> str:
        places = [Path(name).expanduser(), *(folder / Path(name).name for folder in folders)]
        return next((str(place) for place in places if os.path.exists(place)), name)

    reading = replace(recipe.reading, bot_addresses=recipe.with_paths(found).reading.bot_addresses)
    return replace(recipe, reading=reading, context=recipe.context.with_paths(found))
