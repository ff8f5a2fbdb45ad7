"""From a data frame of rows, weighted rows or counts, to `Counts`."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from pandas.api import types

from ..base.errors import ClickstreamError
from ..base.text import plural
from ..base.threads import thread_map, worth_threads
from ._cells import occurrences
from .coding import code_labels, code_numeric, distinct_values, exceeds_floats, is_numeric
from .grouping import Groups, buckets_of, days_of
from .merging import merged, taken
from .outcome import read_outcome
from .roles import Roles
from .screening import holds_addresses, looks_like_id, named_like_code, screened
from .table import Attribute, Codes, Counts, Floats, Strata

_ID = "Left out {!r}: it looks like an id, with about one trial a value."


def count_frame(
    frame: pd.DataFrame,
    roles: Roles,
    *,
    by_visitor: pd.DataFrame | None = None,
    edges: Mapping[str, Floats] | None = None,
) -> Counts:
    """Merge a frame's rows into counts.

    An engine that has grouped the rows itself passes them grouped by day as `frame`, and again, grouped by visitor
    bucket, as `by_visitor`; `edges` names the numeric columns that it has replaced by the lower edges of fine bins.
    """
    frame = with_text_names(frame)
    rows = len(frame)
    if by_visitor is not None:
        frame = pd.concat([frame, by_visitor], ignore_index=True)
    names = roles.attributes(list(frame.columns))
    outcome = read_outcome(frame, roles)

    def once(weights: Floats) -> Floats:
        # The rows of `by_visitor` repeat the others, so they count in their side table alone.
        return weights if by_visitor is None else weights * (np.arange(len(frame)) < rows)

    trials = once(outcome.trials)
    notes = list(outcome.notes)

    columns = {name: frame[name] for name in names}

    def code(name: str) -> tuple[Attribute, Codes] | str:
        return _code_column(name, columns[name], roles, trials, (edges or {}).get(name))

    slow_columns = sum(not isinstance(column.dtype, pd.CategoricalDtype) for column in columns.values())
    results = thread_map(code, names, worth_threads(len(frame) * slow_columns))
    notes += [result for result in results if isinstance(result, str)]
    coded = [result for result in results if not isinstance(result, str)]

    def side_table(groups: Groups) -> Strata:
        cell = np.arange(len(frame), dtype=np.int32)
        return Strata(groups[0], cell, groups[1], outcome.trials, outcome.positives)

    counts = Counts(
        attributes=tuple(attribute for attribute, _ in coded),
        codes=tuple(codes for _, codes in coded),
        trials=trials,
        positives=once(outcome.positives),
        target=outcome.target,
        squares=None if outcome.squares is None else once(outcome.squares),
        outcomes=outcome.codes,
        days=None if roles.time is None else side_table(days_of(roles.time, frame[roles.time])),
        visitors=None if roles.visitor is None else side_table(buckets_of(frame[roles.visitor])),
        rows=rows,
    )
    counted = outcome.trials > 0
    if outcome.known is not None and not outcome.known.all():
        notes.append(f"Dropped {plural(trials[~outcome.known].sum(), 'row')} with no value of {roles.target!r}.")
        counted &= outcome.known
    if not counted.all():
        counts = taken(counts, counted)
    counts = merged(counts)
    keep, suspicions = screened(counts, chosen=roles.by is not None)
    if len(keep) < len(coded):
        counts = merged(counts.select(keep))
    return counts.with_notes(*notes, *suspicions)


def with_text_names(frame: pd.DataFrame) -> pd.DataFrame:
    if not all(isinstance(name, str) for name in frame.columns):
        frame = frame.rename(columns=str)
    if frame.columns.has_duplicates:
        raise ClickstreamError(f"Two columns are called {frame.columns[frame.columns.duplicated()][0]!r}.")
    return frame


def _code_column(
    name: str, column: pd.Series, roles: Roles, trials: Floats, edges: Floats | None
) -> tuple[Attribute, Codes] | str:
    """The coded column, or why it is left out."""
    screens, dtype = roles.by is None, column.dtype
    coded = distinct_values(column) if isinstance(dtype, pd.CategoricalDtype) else None
    if screens and name not in roles.nominal:
        if dtype.kind == "M":
            return f"Left out {name!r}: it holds times, which are better given the role of time."
        if holds_addresses(name, coded[1] if coded else column.array[:20]):
            return f"Left out {name!r}: it holds client addresses."
    if not coded and name not in roles.nominal and _holds_amounts(name, column, edges):
        is_serial = screens and _is_serial_number(column, trials)
        return _ID.format(name) if is_serial else code_numeric(name, column, trials, edges)
    # Ids are looked for before labelling, which would word millions of values in vain.
    codes, values = coded or distinct_values(column)
    if screens and _has_ids(codes, len(values), trials):
        return _ID.format(name)
    return code_labels(name, codes, values, getattr(dtype, "ordered", False))


def _holds_amounts(name: str, column: pd.Series, edges: Floats | None) -> bool:
    """Rather than codes."""
    if not is_numeric(column) or exceeds_floats(column):
        return False
    return edges is not None or not (named_like_code(name) and (column.dropna() % 1 == 0).all())


def _has_ids(codes: Codes, values: int, trials: Floats) -> bool:
    first = slice(4 * values)  # These mostly have too many trials already.
    if not looks_like_id(values, 0) or not looks_like_id(values, trials[first][codes[first] >= 0].sum()):
        return False
    known = (codes >= 0) & (trials > 0)
    return looks_like_id(int(np.count_nonzero(occurrences(codes[known], values))), trials[known].sum())


def _is_serial_number(column: pd.Series, trials: Floats) -> bool:
    """Amounts can be all different too, but then they have gaps, and few enough digits to be exact as floats."""
    if not types.is_integer_dtype(column) or not column.notna().any():
        return False
    span, total = int(column.max()) - int(column.min()) + 1, float(trials.sum())
    if not looks_like_id(span, total) or 1.1 * total < span < 1e12:
        return False
    return looks_like_id(column.nunique(), total)
