"""Events are counted here. The engine sums their rows by value, and `counts.frames` makes counts of those sums.

To the engine, the target is one more column to group by. Which of its values is the positive one, as 404 is in
`status=404`, matters only afterwards, in `code_rows`.
"""

from dataclasses import replace

import pandas as pd
import pyarrow as pa

from ..base.errors import ClickstreamError
from ..base.progress import SILENT, Progress
from ..counts import VISITOR_BUCKETS, Counts, merged
from ..counts.frames import code_rows, merge_rows, with_units
from ..counts.names import named_like_code
from ..counts.plan import Hints, candidates, complete_outcome, possible_metrics, settle_roles
from ..counts.positives import are_yes_or_no
from ..counts.profile import ColumnProfile
from ..counts.units import bucket_groups, day_groups
from ..events import HIDDEN, Column, Events, sql
from ..events.formats.evidence import MISSING_NUMBER, MISSING_TEXT
from ..events.sessions import visitor_keys
from ..options import Roles
from .amounts import with_checked_amounts
from .preparation import timeless
from .profiles import narrow_columns
from .summary import require_rows, with_summary

_DAY, _BUCKET, _TRIALS = HIDDEN + "day", HIDDEN + "bucket", HIDDEN + "trials"
MOST_SORTED_CELLS = 500_000
MOST_FETCHED_ROWS = 5_000_000
"""A longer table of counts is summed in the engine, and its rows then are those sums."""
ONE_PASS_ROWS = 10_000_000
"""Up to this many rows, grouping by day and visitor at once is quicker than going through them twice."""


def count_events(events: Events, roles: Roles, progress: Progress = SILENT, hints: Hints | None = None) -> Counts:
    """Merge clean events into counts."""
    roles = _settled(events, roles)
    rows = events.audit["kept"] if "kept" in events.audit else events.count(progress.part(0, 0.05))
    require_rows(rows, events.audit, events.notes)
    events = with_checked_amounts(events, roles, progress.part(0.05, 0.1))
    hints = replace(hints or Hints(), keys=_cleaning_keys(events))
    # The rows of a report or of a weighted sample come back unsummed, because tests need to see how they vary.
    keeps_rows = bool(roles.trials or roles.sampling_weight) and rows <= MOST_FETCHED_ROWS
    numbers = [name for name in events.attributes if keeps_rows and events.column(name).kind in ("integer", "number")]
    names = [*candidates(roles, events.attributes), *possible_metrics(roles, numbers)]
    columns = {name: as_attribute(events, name, roles) for name in names}
    profiles: dict[str, ColumnProfile] = {}
    if not keeps_rows:
        columns, profiles = narrow_columns(events, columns, roles, hints, rows, progress.part(0.1, 0.3))
    columns |= {name: as_attribute(events, name, roles) for name in (roles.target, roles.unit) if name}

    sums, own_rows = _sum_groups(events, columns, roles, rows, keeps_rows, progress.part(0.3, 0.9))
    notes = list(events.notes)
    if not roles.trials_column and (counted := int(sums[_TRIALS][:own_rows].sum())) != rows:
        notes.append(f"The table changed while it was read: the audit has {rows:,} rows, and the counts {counted:,}.")
    if roles.sampling_weight and not keeps_rows:
        raise ClickstreamError(f"A sampling weight takes at most {MOST_FETCHED_ROWS:,} rows; these are {rows:,}.")
    # Each sum stands for as many trials as it has rows, unless a column gives the trials.
    summed_roles = roles if roles.trials_column else replace(roles, weight=_TRIALS)
    hints = replace(hints, has_time=_DAY in sums)
    cells = code_rows(dict(sums.items()), names, summed_roles, hints, len(sums), profiles, own_rows)
    days = day_groups(sums[_DAY]) if _DAY in sums else None
    buckets = bucket_groups(sums[_BUCKET]) if _BUCKET in sums else None
    del sums
    pa.default_memory_pool().release_unused()  # From here on it is NumPy that needs the room.
    cells = with_units(cells, roles, days, buckets)
    counts = in_value_order(merge_rows(cells, roles.by is not None, own_rows))
    progress(1)
    counts = replace(counts, rows=rows, notes=(*notes, *counts.notes))
    return with_summary(counts, roles, events.audit, timeless(events.preparation, events.fields.time))


def in_value_order(counts: Counts) -> Counts:
    """Sort the cells, unless they are very many: engines return groups in any order, and files should repeat."""
    return merged(counts, ranked=True) if len(counts) <= MOST_SORTED_CELLS else counts


def as_attribute(events: Events, name: str, roles: Roles) -> Column:
    """Give a column as a model sees it. Codes, and the dates that the user chose, are text as the file spells it."""
    column = events.column(name)
    if column.kind == "time":
        as_written = roles.by is not None or name == roles.target
    else:
        # An id stays a number, because one file's 7.0 is the next one's 7.
        as_written = name in (*roles.nominal, *roles.words) and not (column.kind == "integer" and named_like_code(name))
    if column.spelling is None or not as_written:
        return column
    return Column(sql.case((~column.spelling.isin(*MISSING_TEXT), column.spelling)), "text")


def with_datetimes(frame: pd.DataFrame, columns: dict[str, Column]) -> pd.DataFrame:
    """Turn the columns of times, which engines give as seconds, into datetimes."""
    times = [name for name, column in columns.items() if column.kind == "time"]
    return frame.assign(**{name: pd.to_datetime(frame[name], unit="s") for name in times}) if times else frame


def _settled(events: Events, roles: Roles) -> Roles:
    """Complete the roles by what reading has found. Without a target, it is what the click log or the goal added."""
    if events.fields.value and (roles.target == events.fields.value or not roles.has_outcome):
        roles = replace(roles, target=events.fields.value, target_kind="numeric")
    if not roles.has_outcome and events.fields.outcome:
        roles = replace(roles, target=events.fields.outcome, positive=roles.positive or "1")
    if events.access_log and "status" in events:  # A status is a label, although it is written as a number.
        roles = replace(roles, nominal=(*roles.nominal, "status"))
    roles = complete_outcome(roles, events.names)
    for name in (*roles.outcome_columns, *(roles.by or ())):
        events.column(name)  # The events may know why a column is absent.
    return settle_roles(roles, events.names)


def _cleaning_keys(events: Events) -> list[str]:
    keys = [key for option in ("unique", "key", "fold") for key in events.preparation.get(option, ())]
    return [key.partition("=")[0] for key in keys]


def _sum_groups(
    events: Events, keys: dict[str, Column], roles: Roles, rows: int, keeps_rows: bool, progress: Progress
) -> tuple[pd.DataFrame, int | None]:
    """Sum the rows by these keys, by day and by visitor bucket; or, if it `keeps_rows`, fetch them as they are.

    Very many rows are summed twice, by day and then by bucket, and the two tables are joined end to end. The length of
    the first then comes back too, as the `own_rows` of `code_rows`. Otherwise None does.
    """
    amounts = {name: sql.cast(events[name], "number") for name in (roles.trials_column, roles.positives) if name}
    figures = {name: Column(amount if keeps_rows else sql.total(amount), "number") for name, amount in amounts.items()}
    figures = figures or {_TRIALS: Column(sql.rows(), "number")}
    day = {_DAY: Column(events.local_day(progress.part(0, 0)), "integer")} if events.fields.time else {}
    bucket = {_BUCKET: Column(_visitor_bucket(events), "integer")} if events.fields.visitor else {}

    def summed(by: dict[str, Column], part: Progress) -> pd.DataFrame:
        if keeps_rows:
            columns = keys | by | figures
            frame = with_datetimes(events.with_columns(columns).some(rows, list(columns), part), keys)
        else:
            frame = with_datetimes(events.aggregate(keys | by, figures, part, unmerged=True), keys)
        if roles.target is not None and not events.literal:
            frame[roles.target] = _without_marks(frame[roles.target])
        pa.default_memory_pool().release_unused()
        return frame

    if keeps_rows or not (day and bucket) or rows <= ONE_PASS_ROWS:
        return summed(day | bucket, progress), None
    parts = [summed(day, progress.part(0, 0.5)), summed(bucket, progress.part(0.5, 1))]
    for name in parts[0].select_dtypes("category"):  # Unless they agree, joining them would make objects of them.
        values = parts[0][name].cat.categories.union(parts[1][name].cat.categories, sort=False)
        for part in parts:
            part[name] = part[name].cat.set_categories(values)
    return pd.concat(parts, ignore_index=True), len(parts[0])


def _visitor_bucket(events: Events) -> sql.Sql:
    first, *others = visitor_keys(events)
    # Each key is reduced by itself first, so that their combinations are few. A missing key is -1.
    parts = sum(((key + 1) % VISITOR_BUCKETS for key in others), first % VISITOR_BUCKETS)
    return sql.case((first >= 0, parts % VISITOR_BUCKETS))


def _without_marks(target: pd.Series) -> pd.Series:
    """Take marks such as `NA` out of a file's target: among yeses and noes, they can only mean missing."""
    if not isinstance(target.dtype, pd.CategoricalDtype):
        return target
    values = set(target.cat.categories)
    marks = values & set(MISSING_NUMBER)
    return target.cat.remove_categories(marks) if marks and are_yes_or_no(values - marks) else target
