"""Visits from events. The engine cuts them and merges their runs, and only the runs come back."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..base.errors import ClickstreamError, listing
from ..base.progress import SILENT, Progress
from ..base.text import plural
from ..context import ContextSettings, add_context, available_context
from ..counts.merging import group_rows
from ..events import HIDDEN, ROW, Column, Events, sql, with_visitor
from ..events.event_tables import with_event_fields
from ..events.sessions import VISIT, WHO, is_in_a_visit, visit_keys, with_visit_keys, with_visits
from ..options import VisitSettings
from ..options.times import parse_duration
from .paths import Paths
from .table import DURATION, ENTRY, EXIT, START, VISITOR, Visits, in_natural_order

NO_CATEGORY = "(none)"
USUAL_ATTRIBUTES = ("device", "os", "browser", "referrer_type")
_INSTANT, _CATEGORY, _PAGE, _STEP, _STAYS, _RUN, _LAST = (
    HIDDEN + name for name in ("instant", "category", "page", "step", "stays", "run", "last")
)


def completed(settings: VisitSettings, events: Events) -> VisitSettings:
    """Fill in what the settings leave open, from the columns' names."""
    columns = [*events.names, *available_context(events, ContextSettings())]

    def called(*patterns: str) -> str | None:
        """Find the first column whose name matches, trying the patterns in turn."""
        return next((name for pattern in patterns for name in columns if re.fullmatch(pattern, name, re.I)), None)

    category = settings.category or called("category", "section", r".*\bcategory\b.*|.*_category")
    if category is None:
        raise ClickstreamError(f"Say which of {listing(events.names, 16)} holds each page's category.")
    timeless = events.fields.time is None
    usual = [name for name in USUAL_ATTRIBUTES if name in columns]
    attributes = usual if settings.attributes is None else settings.attributes
    return replace(
        settings,
        category=category,
        visit=settings.visit or events.preparation.get("visit") or with_event_fields(events, None, None).fields.visit,
        order=settings.order or (called("order|step|sequence") if timeless else None),
        attributes=tuple(name for name in attributes if name != category),
    )


def cut_visits(events: Events, settings: VisitSettings | None = None, progress: Progress = SILENT) -> Visits:
    """Cut page views into visits.

    The result does not depend on the order of the rows, unless neither a time nor `order` says what came first.
    """
    events = events.in_full or events
    if not events.fields.visitor:
        events = with_visitor(events, (), guess=True)
    settings, progress = completed(settings or VisitSettings(), events), progress.part(0, 1, "Cutting visits")
    category, attributes = str(settings.category), settings.attributes or ()
    events = add_context(events, ContextSettings(), [category, *attributes], progress.part(0, 0.2))

    events = with_event_fields(events, None, settings.visit)
    steps = _steps(events, settings, category, attributes)
    runs = _runs(steps, settings, attributes, progress.part(0.2, 0.9))
    if runs.empty:
        raise ClickstreamError("There are no page views to make visits of.")
    visits = _assembled(runs, steps, attributes)
    used, total = int(runs["views"].sum()), events.count(progress.part(0.9, 1))
    notes = [f"Left out {plural(total - used, 'page view')} with no visit, visitor or time."] if used < total else []
    return replace(visits, notes=(*events.notes, *notes))


def _steps(events: Events, settings: VisitSettings, category: str, attributes: Sequence[str]) -> Events:
    """Keep just the columns that visits need, and give each page view its visit."""
    added = {_CATEGORY: sql.coalesce(events.text(category), NO_CATEGORY)}
    if settings.page or events.fields.url:
        added[_PAGE] = events.text(settings.page) if settings.page else sql.path(events.text(str(events.fields.url)))
    columns = {name: Column(text, "text") for name, text in added.items()}
    keyed = with_visit_keys(events, legible=True)
    columns |= {name: keyed.column(name) for name in (WHO, VISIT) if name in keyed}

    time = [events.fields.time] if events.fields.time else []
    if time:
        columns[_INSTANT] = Column(events.exact_time(), "integer")
    order = [settings.order] if settings.order else []
    if ROW in events:
        order.append(ROW)
    kept = {name: replace(events.column(name), spelling=None) for name in [*time, *order, *attributes]}
    steps = replace(events, columns=kept | columns)
    return with_visits(steps.where(is_in_a_visit(steps)).nested(), parse_duration(settings.gap))


def _runs(steps: Events, settings: VisitSettings, attributes: Sequence[str], progress: Progress) -> pd.DataFrame:
    """Merge a visit's consecutive page views of one category, and fetch a row for each such run."""
    keys = [name for name in (WHO, VISIT) if name in steps]
    time = steps.fields.time
    if time or settings.order:
        # Ties are broken by content, never by the position in the file.
        order = [name for name in (settings.order, _INSTANT) if name and name in steps]
        ties = [name for name in (_CATEGORY, _PAGE, *attributes) if name in steps]
    elif ROW in steps:
        order, ties = [ROW], []
    else:
        raise ClickstreamError("Name the column with the time, or with the order of the page views in a visit.")

    def tie(name: str) -> sql.Sql:
        # Engines sort text and missing values differently.
        return sql.coalesce(sql.fingerprint(steps.text(name)), -1)

    window = visit_keys(steps), [*(steps[name] for name in order), *map(tie, ties)]
    marks = {
        _STEP: sql.rank(*window),
        _STAYS: sql.flag(steps[_CATEGORY].eq(sql.previous(steps[_CATEGORY], *window))),
        _LAST: sql.flag(sql.is_null(sql.following(steps[_CATEGORY], *window))),
    }
    steps = steps.with_columns({name: Column(mark, "integer") for name, mark in marks.items()}).nested()
    # No two steps tie, so the sum needs no frame, and can then be worked out on codes.
    moves = sql.over(sql.total(1 - steps[_STAYS]), visit_keys(steps), [steps[_STEP]])
    steps = steps.with_column(_RUN, moves, "integer").nested().kept(progress.part(0, 0.5))

    def on(condition: sql.Sql, name: str) -> Column:
        """Pick a column's value on the one page view of a run that meets the condition."""
        return replace(steps.column(name), sql=sql.greatest(sql.case((condition, steps[name]))))

    figures = {"views": Column(sql.rows(), "integer")}
    figures |= {HIDDEN + name: on(steps[_STEP].eq(1), name) for name in attributes}
    if _PAGE in steps:
        figures |= {ENTRY: on(steps[_STEP].eq(1), _PAGE), EXIT: on(steps[_LAST].eq(1), _PAGE)}
    if time:
        figures |= {"from": Column(sql.least(steps[time]), "time"), "to": Column(sql.greatest(steps[time]), "time")}
    return steps.aggregate([*keys, _RUN, _CATEGORY], figures, progress.part(0.5, 1))


def _assembled(runs: pd.DataFrame, steps: Events, attributes: Sequence[str]) -> Visits:
    """Put the runs in order, and take each visit's facts from its first and last."""
    # Without a time, visits go in the order of their ids, which usually rise.
    keys = [in_natural_order(runs[name]).cat for name in (VISIT, WHO) if name in runs]
    visit, _ = group_rows([k.codes.to_numpy() for k in keys], [len(k.categories) for k in keys], len(runs), ranked=True)
    order = np.lexsort([runs[_RUN], visit])
    runs, category = runs.iloc[order].reset_index(drop=True), runs[_CATEGORY].array[order]
    paths = Paths.of_steps(visit[order], category.codes, runs["views"])
    edges = np.flatnonzero(np.diff(visit[order], prepend=-1, append=-1))
    first, last = (runs.iloc[rows].reset_index(drop=True) for rows in (edges[:-1], edges[1:] - 1))

    facts = {}
    if WHO in runs:
        hashed = steps.column(WHO).kind == "integer"
        facts[VISITOR] = first[WHO].astype("category").cat.rename_categories("{:015x}".format if hashed else str)
    if "from" in runs:
        start = np.minimum.reduceat(runs["from"].to_numpy(), edges[:-1])
        facts |= {START: start, DURATION: np.maximum.reduceat(runs["to"].to_numpy(), edges[:-1]) - start}
    if ENTRY in runs:
        facts |= {ENTRY: first[ENTRY], EXIT: last[EXIT]}
    described = pd.DataFrame({name: _described(first[HIDDEN + name]) for name in attributes})
    return Visits.of(list(category.categories), paths, facts, described, steps.time_zone)


def _described(values: pd.Series) -> pd.Series:
    is_nominal = isinstance(values.dtype, pd.CategoricalDtype) and not values.cat.ordered
    return in_natural_order(values) if is_nominal else values
