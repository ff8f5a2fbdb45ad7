"""Preparing newer input as a model's own was, from what the model remembers."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from ..base.errors import ClickstreamError, NoTrials
from ..base.files import PathLike
from ..base.progress import SILENT, Progress
from ..context import add_context
from ..counts import Counts
from ..counts.dataframes import as_pandas, is_frame
from ..counts.plan import Hints
from ..events import HIDDEN, Column, Events, Inputs, read_rows, with_time
from ..events.audit import account, daily
from ..events.formats.blocks import Unreadable
from ..events.times import on_the_sites_clock
from ..options import INPUT_GROUPS, ReadSettings, Roles
from .funnel import trials_as_learned
from .in_engine import as_attribute, count_events, with_datetimes
from .preparation import PARTICULAR, WITHHELD, timeless
from .recipe import Recipe, named_inputs, overridden

Result = TypeVar("Result")
INPUT_DAYS = "input_days"
"""Under this key the audit lists the days that the input covers, whether or not they have trials."""
BUSY_SHARE = 0.5
"""A day with under this share of the median day's events may be only the edge of a log."""
_CLEANING = (
    *("visitor", "clicks", "key", "unique", "fold", "where", "drop", "since", "until", "bot_addresses"),
    *("goal", "goal_after", "any_order", "count_landings", "goal_value", "saw"),
)


@dataclass(frozen=True)
class Replay:
    """A replay derives some attributes from newer input by a stored preparation. A recipe and options override it."""

    preparation: Mapping[str, Any]
    attributes: Sequence[str]
    options: Mapping[str, Any] = field(default_factory=dict)
    recipe: PathLike | None = None
    bounds: Mapping[str, Collection[float]] = field(default_factory=dict)
    """The bounds of the rules that the counts are for."""

    def count(self, inputs: Inputs | Events | None, progress: Progress = SILENT) -> Counts:
        """Count newer input by the attributes, cleaned and derived as before."""
        hints = Hints(bounds=self.bounds)
        if isinstance(inputs, Events):
            return self._count_events(inputs, hints, progress)
        frame = as_pandas(inputs) if is_frame(inputs) else None
        options = self._merged_options(inputs if frame is None else frame)
        if frame is not None and not len(frame):  # With no rows, no column can be told to be the time.
            options |= {"since": None, "until": None}
        if options.get("key") and not options.get("clicks"):
            if self.options.get("target") is None and self.options.get("positives") is None:
                raise ClickstreamError("These rules were learned with a click log; name the new one (--clicks).")
            del options["key"]

        def counted(recipe: Recipe) -> Counts:
            if recipe.reading.by_visit and recipe.reading.goal_after:
                events = recipe.events(progress.part(0, 0.8), frame)
                return _count_with_days(events, recipe.roles, hints, progress.part(0.8, 1, "Counting"))
            return _with_days(recipe.count(progress, frame, hints))

        counts = self._in_any_format(_recipe(options), counted)
        withheld = [name for name in self.preparation.get(WITHHELD, ()) if name not in options]
        reason = "which is not stored as it holds addresses"
        return counts.with_notes(*(f"The rules were learned with the option {name!r}, {reason}." for name in withheld))

    def rows(
        self, inputs: Inputs | None, progress: Progress = SILENT
    ) -> tuple[tuple[str, ...], Iterator[tuple[pd.DataFrame, pd.DataFrame]]]:
        """Give notes for the user, and every row in order, some at a time: as it was written, and its attributes.

        Where the trials were visits, the rows are too.
        """
        if self.is_by_visit:
            return self._visit_rows(inputs, progress)
        recipe = self._without_cleaning(inputs)
        source, reading = inputs if is_frame(inputs) else recipe.inputs, progress.part(0, 0.3, "Reading")
        time, wanted = recipe.reading.time, Roles(by=tuple(self.attributes))

        def read(own: Recipe) -> Events:
            return read_rows(source, replace(own.reading, time=(), time_format=None), reading, wanted, own.context)

        events = self._in_any_format(recipe, read)
        written = {name: _as_written(events, name) for name in events.names}
        lacks_attributes = not all(name in events for name in self.attributes)
        has_time = all(name in events for name in time) if time else recipe.reading.time_format and lacks_attributes
        if has_time or self.options.get("time"):
            events = with_time(events, time, recipe.reading, progress.part(0.3, 0.3))
        if lacks_attributes:
            events = add_context(events, recipe.context, self.attributes, progress.part(0.3, 0.5, "Adding context"))
        derived = {name: as_attribute(events, name, recipe.roles) for name in self.attributes}
        return (*events.notes, *account(events)), _batches(events, written, derived, progress.part(0.5, 1, "Scoring"))

    @property
    def is_by_visit(self) -> bool:
        """Tell whether the trials were visits."""
        return bool(self.preparation.get("goal")) and self.preparation.get("per") != "view"

    def _visit_rows(
        self, inputs: Inputs | None, progress: Progress
    ) -> tuple[tuple[str, ...], Iterator[tuple[pd.DataFrame, pd.DataFrame]]]:
        """Give the first event of each visit that would be a trial. Only clean events show which that is."""
        frame = as_pandas(inputs) if is_frame(inputs) else None
        options = self._merged_options(inputs if frame is None else frame)
        recipe = _recipe(options | {"goal_value": None, "target": None, "target_kind": None})
        visits = self._in_any_format(recipe, lambda own: own.events(progress.part(0, 0.8), frame))
        written = {name: _as_written(visits, name) for name in visits.names}
        derived = {name: as_attribute(visits, name, recipe.roles) for name in self.attributes}
        return visits.notes, _batches(visits, written, derived, progress.part(0.8, 1, "Scoring"))

    def _count_events(self, events: Events, hints: Hints, progress: Progress) -> Counts:
        """Count events that are clean already. What they lack is derived as it was, on the model's clocks."""
        recipe = self._without_cleaning(None)
        roles = recipe.roles
        if self.is_by_visit:
            events = trials_as_learned(events, _recipe(self._merged_options(None)).reading, progress.part(0, 0))
        elif self.preparation.get("goal") and events.in_full is not None:
            raise ClickstreamError("These rules are about page views, and the events count visits: count page views.")
        if events.fields.outcome and not all(name in events for name in roles.outcome_columns):
            roles = Roles(by=roles.by)
        if "time_zone" not in events.preparation:
            events = on_the_sites_clock(events, recipe.reading, progress.part(0, 0))
        if lacking := [name for name in self.attributes if name not in events]:
            events = add_context(events, recipe.context, lacking, progress.part(0, 0.4, "Adding context"))
        roles = replace(roles, nominal=tuple(name for name in recipe.roles.nominal if name in events))
        return _count_with_days(events, roles, hints, progress.part(0.4, 1, "Counting"))

    def _in_any_format(self, recipe: Recipe, read: Callable[[Recipe], Result]) -> Result:
        """Read by the remembered log format. If the newer input is in another, recognise that."""
        try:
            return read(recipe)
        except Unreadable as error:
            if isinstance(error, NoTrials) or "format" not in self.preparation or self.options.get("format"):
                raise
            return read(replace(recipe, reading=replace(recipe.reading, format=None)))

    def _without_cleaning(self, inputs: Inputs | None) -> Recipe:
        return _recipe({name: value for name, value in self._merged_options(inputs).items() if name not in _CLEANING})

    def _merged_options(self, inputs: Inputs | None) -> dict[str, Any]:
        # A rule file may come from anyone, so it can name no input, engine or query.
        known = {name for group in INPUT_GROUPS for name in group.names()} - set(PARTICULAR)
        options = timeless({name: value for name, value in self.preparation.items() if name in known})
        options.setdefault("learned_zone", "UTC")  # The first release learned in UTC, and did not say so.
        if options.get("goal"):
            options["allow_unmatched"] = True  # A goal that has stopped occurring is news, and no slip of the pen.
        if not {"temperature", "conditions"} & set(self.attributes):
            options.pop("weather", None)
        if isinstance(inputs, pd.DataFrame) and set(self.attributes) <= set(inputs.columns):
            for role in ("time", "visitor"):  # A frame of attributes need not say when, or who.
                if not set(getattr(ReadSettings.from_options({role: options.get(role)}), role)) <= set(inputs.columns):
                    del options[role]
        if self.recipe is not None:
            options = overridden(options, Recipe.load(self.recipe).to_options())
        # The model remembers all of its nominal attributes, and only some may be asked for now.
        asked = (*self.attributes, options.get("target"))
        for role in ("nominal", "words"):
            options[role] = [name for name in options.get(role, ()) if name in asked]
        options = overridden(options, {**self.options, "inputs": named_inputs(inputs)})
        return options | {"by": list(self.attributes), "ignore": None}


def _count_with_days(trials: Events, roles: Roles, hints: Hints, progress: Progress) -> Counts:
    """Count events, and note their days. A funnel's step can have no trials on a day that is full of visits."""
    days = _busy_days(trials, progress.part(0, 0.1)) if trials.preparation.get("goal_after") else ()
    try:
        return _with_days(count_events(trials, roles, progress.part(0.1, 1), hints), days)
    except NoTrials as error:
        error.days = days
        raise


def _busy_days(trials: Events, progress: Progress) -> tuple[str, ...]:
    """List the days of the events that these trials were cut from."""
    from ..events.cleaning.filters import period

    events, reading = trials.in_full, ReadSettings.from_stored(trials.preparation)
    if events is None or events.fields.time is None:
        return ()
    if reading.since or reading.until:
        events = events.where(period(events, reading.since, reading.until))
    sizes = daily(events, progress)
    busy = sizes["day"][sizes["events"] >= BUSY_SHARE * sizes["events"].median()]
    return tuple(str(np.datetime64(day, "D")) for day in busy.tolist())


def _with_days(counts: Counts, others: Sequence[str] = ()) -> Counts:
    own = () if counts.days is None else map(str, counts.days.labels)
    return replace(counts, audit={**counts.audit, INPUT_DAYS: sorted({*own, *others})})


def _batches(
    events: Events, written: Mapping[str, Column], derived: dict[str, Column], progress: Progress
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    hidden = {f"{HIDDEN}written {name}": column for name, column in written.items()}
    done, total = 0, events.audit.get("kept", 0)
    unreported = replace(progress, report=SILENT.report)  # It is told by the rows, but can still cancel the query.
    for frame in events.with_columns(hidden | derived).frames([*hidden, *derived], unreported):
        rows = frame[list(hidden)].set_axis(list(written), axis=1)
        for name, column in written.items():
            if column.kind == "time":
                rows[name] = pd.to_datetime(rows[name], unit="s", utc=True).dt.tz_convert(events.time_zone)
        yield rows, with_datetimes(frame[list(derived)], derived)
        done += len(frame)
        progress(done / max(total, done))


def _as_written(events: Events, name: str) -> Column:
    column = events.column(name)
    return column if column.spelling is None else Column(column.spelling, "text")


def _recipe(options: Mapping[str, Any]) -> Recipe:
    """Make the recipe. A look-up that has moved is looked for beside the input, and in the working folder."""
    recipe = Recipe.from_options(options)
    folders = [*(folder for name in recipe.inputs for folder in (Path(name), *Path(name).parents[:2])), Path()]

    def found(name: str) -> str:
        places = [Path(name).expanduser(), *(folder / Path(name).name for folder in folders)]
        return next((str(place) for place in places if os.path.exists(place)), name)

    reading = replace(recipe.reading, bot_addresses=recipe.with_paths(found).reading.bot_addresses)
    return replace(recipe, reading=reading, context=recipe.context.with_paths(found))
