"""Counts as Orange tables, and any Orange table as counts.

Stock scorers ignore weights, so the usual form has no class: its trials, positives and rate are metas. What a table
cannot hold (the counts by day and visitor, the audit, the preparation) rides along in `Table.attributes`.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from Orange.data import Table, Variable
from Orange.data.util import get_unique_names

from ..base.errors import ClickstreamError
from ..counts import Counts, Roles, Strata, Target, count_frame, merged, taken
from ..counts.coding import code_nominal, code_numeric, is_numeric
from ..counts.merging import representatives
from ..counts.outcome import NO, YES, read_outcome
from .frames import frame_from_table, table_from_frame, weight_name

KEY = "clickstream"
"""In `Table.attributes`, holds the `Origin`; in a meta's `Variable.attributes`, says which figure it is."""
GROUPS_LOST = "The merged rows were changed or saved on the way, so their days and visitors are no longer known."
Rows = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Origin:
    """The counts that a table was made from, and the cell of each of its rows."""

    counts: Counts
    first_id: int
    cells: Rows
    domain: Any

    def __deepcopy__(self, memo: object) -> "Origin":
        return self  # Orange deep-copies `Table.attributes` on every slice.

    def __reduce__(self) -> tuple[Any, ...]:
        """Save Data pickles `Table.attributes`. Rows get new ids on loading, and the audit may quote the log."""
        grouped = bool(self.counts.days or self.counts.visitors)
        return dict, ({"preparation": dict(self.counts.preparation), "grouped": grouped},)

    def __repr__(self) -> str:
        return f"{self.counts.rows:,} rows merged into {len(self.counts):,}"

    def cells_of(self, table: Table) -> Rows | None:
        """Each row's cell, unless the table has rows from elsewhere."""
        rows = np.asarray(table.ids) - self.first_id
        return self.cells[rows] if ((rows >= 0) & (rows < len(self.cells))).all() else None


def counts_table(counts: Counts) -> Table:
    """A row for each cell, with its figures as metas and no class."""
    with np.errstate(invalid="ignore"):
        rate = counts.positives / counts.trials
    figures: dict[str, Any] = {"trials": counts.trials}
    if counts.target.kind == "nominal":
        figures = {"target": _outcomes(counts), **figures}
    elif counts.target.kind == "numeric":
        figures |= {"sum": counts.positives, "squares": counts.squares, "mean": rate}
    else:
        figures |= {"positives": counts.positives, "rate": rate}
    wanted = [counts.target.name if role == "target" else role for role in figures]
    names = get_unique_names(counts.names, wanted, equal_numbers=False)
    frame = counts.attribute_frame().assign(**dict(zip(names, figures.values(), strict=True)))
    table = table_from_frame(frame, metas=names, name="counts")
    for name, role in zip(names, figures, strict=True):
        table.domain[name].attributes[KEY] = role
        if role in ("trials", "positives") and (figures[role] % 1 == 0).all():
            table.domain[name].number_of_decimals = 0
    return _with_origin(table, counts, np.arange(len(counts)))


def weighted_table(counts: Counts) -> Table:
    """A row for each cell and class, with a weight: for stock learners that honour weights."""
    cells, weights = np.arange(len(counts)), counts.trials
    if counts.target.kind == "nominal":
        classes: Any = _outcomes(counts)
    elif counts.target.kind == "numeric":
        classes = counts.positives / counts.trials
    else:
        both = np.column_stack([counts.trials - counts.positives, counts.positives])
        cells, hit = np.nonzero(both > 0)
        weights, classes = both[cells, hit], pd.Categorical.from_codes(hit, class_values(counts.target))
    name = get_unique_names(counts.names, counts.target.name or "positive")
    frame = counts.attribute_frame().iloc[cells].assign(**{name: classes})
    table = table_from_frame(frame, target=name, name="weighted rows")
    with table.unlocked_reference():
        table.W = np.array(weights)
    return _with_origin(table, counts, cells)


def class_values(target: Target) -> tuple[str, str]:
    """Labels for a binary target's negatives and positives."""
    positive = target.positive or "yes"
    opposites = {"1": "0", "yes": "no", "true": "false", "True": "False"}
    return opposites.get(positive, f"not {positive}"), positive


def origin_of(table: Table) -> Origin | None:
    origin = table.attributes.get(KEY)
    return origin if isinstance(origin, Origin) else None


def figure_columns(table: Table) -> dict[str, Variable]:
    """The metas that `counts_table` added, by role; empty for any other table."""
    figures = {v.attributes[KEY]: v for v in (*table.domain.metas, *table.domain.variables) if KEY in v.attributes}
    return figures if "trials" in figures and figures.keys() & {"positives", "target", "squares"} else {}


def target_values(table: Table) -> tuple[str, ...]:
    """The values among which the user may choose the positive one: none if that is settled, or the target numeric."""
    figures, origin = figure_columns(table), origin_of(table)
    target = figures.get("target") if figures else table.domain.class_var
    settled = origin is not None and origin.counts.target.kind == "binary" and table.has_weights()
    return target.values if target is not None and target.is_discrete and not settled else ()


def usual_positive(table: Table) -> str | None:
    """Of two values the one that says yes, or else the rarer. Of more, none: each gets rules of its own."""
    values = target_values(table)
    if len(values) != 2 or figure_columns(table):
        return None
    said_yes = [value for value in values if value.strip().casefold() in YES]
    if said_yes and {value.strip().casefold() for value in values} <= YES | NO:
        return said_yes[0]
    classes, weights = table.get_column(table.domain.class_var), table.W if table.has_weights() else 1
    return values[int(np.sum((classes == 1) * weights) <= np.sum((classes == 0) * weights))]


def counts_from_table(
    table: Table,
    positive: str | None = None,
    needed: Mapping[str, Collection[float]] | None = None,
    time: str | None = None,
) -> Counts:
    """The counts in a table of counts, of weighted rows or of plain rows.

    Its features are the attributes. For plain rows, `time` names a column of dates, and `needed` the attributes that
    must not be screened out, each with the bounds that no fine bin may straddle.
    """
    origin, figures = origin_of(table), figure_columns(table)
    cells = origin.cells_of(table) if origin else None
    if positive not in (choices := target_values(table)):
        positive = usual_positive(table) if choices else None
    if origin and table.domain == origin.domain and _is_whole(table, origin):
        counts = origin.counts
    elif figures or (origin and table.has_weights()):
        counts = _recounted(table, figures, origin, cells, positive)
    else:
        counts = _counted(table, replace(_roles(table, positive), time=time), needed or {})
        counts = replace(counts, preparation=origin.counts.preparation) if origin else counts
    if isinstance(saved := table.attributes.get(KEY), dict):
        counts = replace(counts, preparation=saved["preparation"]).with_notes(*[GROUPS_LOST] * saved["grouped"])
    if positive is not None and counts.target.kind == "nominal":
        return merged(counts.for_value(positive))
    return counts


def is_fold(table: Table) -> bool:
    """Whether merged rows were sampled one by one. A filter keeps a combination's rows together; a fold parts them."""
    origin = origin_of(table)
    cells = origin.cells_of(table) if origin else None
    if origin is None or cells is None or len(np.unique(table.Y)) < 2:
        return False
    return bool((np.bincount(cells)[cells] < np.bincount(origin.cells)[cells]).any())


def _outcomes(counts: Counts) -> pd.Categorical:
    return pd.Categorical.from_codes(counts.outcomes, list(counts.target.values))


def _with_origin(table: Table, counts: Counts, cells: Rows) -> Table:
    table.attributes[KEY] = Origin(counts, int(table.ids[0]) if len(table) else 0, cells, table.domain)
    return table


def _is_whole(table: Table, origin: Origin) -> bool:
    """Whether the table is as it was made. Randomize keeps the domain and the ids, but makes the arrays anew."""
    if not np.array_equal(table.ids, origin.first_id + np.arange(len(origin.cells))):
        return False
    made = weighted_table(origin.counts) if table.has_weights() else None
    features = (
        np.append(a.values if a.kind == "numeric" else np.arange(len(a.values)), np.nan)[codes[origin.cells]]
        for a, codes in zip(origin.counts.attributes, origin.counts.codes, strict=True)
    )
    return (made is None or np.array_equal(made.Y, table.Y)) and all(
        np.array_equal(values, table.get_column(i), equal_nan=True) for i, values in enumerate(features)
    )


def _roles(table: Table, positive: str | None) -> Roles:
    if len(table.domain.class_vars) != 1:
        raise ClickstreamError(
            "The data have several targets: keep one with Select Columns."
            if table.domain.class_vars
            else "The data have no target: choose one with Roles and Weights."
        )
    target = table.domain.class_var
    if target.is_discrete:
        kind: Any = "nominal" if positive is None and len(target.values) > 2 else "binary"
        positive = positive or (target.values[-1] if target.values and kind == "binary" else None)
    else:
        values = table.get_column(target)
        kind = "binary" if np.isin(values[~np.isnan(values)], (0, 1)).all() else "numeric"
    return Roles(target.name, positive, kind, weight_name(table))


def _counted(table: Table, roles: Roles, needed: Mapping[str, Collection[float]]) -> Counts:
    frame = frame_from_table(table, [*table.domain.variables, *([table.domain[roles.time]] if roles.time else [])])
    counts = count_frame(frame, roles)
    edges = {
        a.name: np.union1d(a.numbers, [*needed[a.name]])
        for a in counts.attributes
        if a.pre_binned and needed.get(a.name)
    }
    if edges or needed.keys() - set(counts.names):
        return count_frame(frame, replace(roles, by=(*counts.names, *needed)), edges=edges)
    return counts


def _recounted(
    table: Table, figures: dict[str, Variable], origin: Origin | None, cells: Rows | None, positive: str | None
) -> Counts:
    """Counts from merged rows that other widgets have filtered or changed. Their attributes were screened before."""
    frame = frame_from_table(table, {*table.domain.variables, *figures.values()})
    name = {role: variable.name for role, variable in figures.items()}
    if "squares" in name:
        outcome = read_outcome(
            frame.assign(**{name["sum"]: frame[name["sum"]] / frame[name["trials"]]}),
            Roles(name["sum"], target_kind="numeric", weight=name["trials"]),
        )
        outcome = replace(outcome, squares=frame[name["squares"]].to_numpy(float))
    elif "target" in name:
        outcome = read_outcome(frame, Roles(name["target"], target_kind="nominal", weight=name["trials"]))
    elif name:
        outcome = read_outcome(frame, Roles(positives=name["positives"], trials=name["trials"]))
    else:
        outcome = read_outcome(frame, _roles(table, positive))
    binned = {a.name: np.asarray(a.values) for a in origin.counts.attributes if a.pre_binned} if origin else {}
    coded = [
        code_numeric(v.name, frame[v.name], outcome.trials, None if v.compute_value else binned.get(v.name))
        if is_numeric(frame[v.name])
        else code_nominal(v.name, frame[v.name])
        for v in table.domain.attributes
        if v not in figures.values()
    ]
    counts = Counts(
        attributes=tuple(attribute for attribute, _ in coded),
        codes=tuple(codes for _, codes in coded),
        trials=outcome.trials,
        positives=outcome.positives,
        target=outcome.target,
        squares=outcome.squares,
        outcomes=outcome.codes,
        rows=len(table),
    )
    if origin is not None:
        counts = _with_side_tables(counts, origin.counts, cells)
    counted = (counts.trials > 0) & (True if outcome.known is None else outcome.known)
    return merged(taken(counts, counted))


def _with_side_tables(counts: Counts, source: Counts, cells: Rows | None) -> Counts:
    """Give unmerged rows what their source knew. Days and visitors hold only if whole cells were kept."""
    counts = replace(counts, preparation=source.preparation)
    if counts.target.kind == source.target.kind != "nominal":
        counts = replace(counts, target=source.target)
    if cells is None or not all(
        np.allclose(np.bincount(cells, ours)[cells], theirs[cells])
        for ours, theirs in [(counts.trials, source.trials), (counts.positives, source.positives)]
    ):
        return counts.with_notes(GROUPS_LOST) if source.days or source.visitors else counts
    row_of, present = representatives(cells, len(source)), np.bincount(cells, minlength=len(source)) > 0

    def moved(side: Strata) -> Strata:
        kept = present[side.cell]
        rows = row_of[side.cell[kept]].astype(np.int32)
        return Strata(side.labels, rows, side.group[kept], side.trials[kept], side.positives[kept])

    return replace(counts, days=source.days and moved(source.days), visitors=source.visitors and moved(source.visitors))
