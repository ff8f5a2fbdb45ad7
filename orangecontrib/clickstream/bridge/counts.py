"""Counts become Orange tables, and any Orange table becomes counts.

Stock scorers ignore weights, so the usual form has no class: its trials, positives and rate are metas. What a table
cannot hold (the counts by unit, the metrics, the audit, the preparation) rides along in `Table.attributes`.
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
from ..base.progress import Progress
from ..counts import Counts, Floats, Strata, Target, are_whole, merged, sums_by
from ..counts.frames import code_rows, merge_rows, with_units
from ..counts.merging import representatives
from ..counts.names import column_for
from ..counts.plan import Hints
from ..counts.positives import are_yes_or_no, usual_positive
from ..counts.targets import MeanTarget, NominalTarget, RatioTarget
from ..events import Events, read_events, read_rows
from ..options import Roles
from ..pipeline import Recipe
from ..pipeline.preparation import WITHHELD
from .frames import frame_from_table, refuse_sample, table_from_frame, weight_name

KEY = "clickstream"
"""This key holds the `Origin` in `Table.attributes`; in a meta's `Variable.attributes`, it says which figure it is."""
GROUPS_LOST = "The merged rows were changed or saved on the way, so their days or other units are no longer known."
Rows = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Origin:
    """An origin holds the counts that a table was made from, and the cell of each of its rows."""

    counts: Counts
    first_id: int
    cells: Rows
    domain: Any

    def __deepcopy__(self, memo: object) -> "Origin":
        return self  # Orange deep-copies `Table.attributes` on every slice.

    def __reduce__(self) -> tuple[Any, ...]:
        """Keep little when Save Data pickles this: rows get new ids on loading, and the audit may quote the log."""
        return dict, ({"preparation": dict(self.counts.preparation), "grouped": _has_units(self.counts)},)

    def __repr__(self) -> str:
        return f"{self.counts.rows:,} rows merged into {len(self.counts):,}"

    def cells_of(self, table: Table) -> Rows | None:
        """Give each row's cell, unless the table has rows from elsewhere."""
        rows = np.asarray(table.ids) - self.first_id
        return self.cells[rows] if ((rows >= 0) & (rows < len(self.cells))).all() else None


def counts_table(counts: Counts) -> Table:
    """Make a table with a row for each cell, its figures as metas, and no class."""
    figures = dict(counts.figures())
    if not counts.target.values:
        figures[counts.target.noun] = _rates(counts)
    names = get_unique_names(counts.names, list(figures), equal_numbers=False)
    frame = counts.attribute_frame().assign(**dict(zip(names, figures.values(), strict=True)))
    table = table_from_frame(frame, metas=names, name="counts")
    for name, role in zip(names, figures, strict=True):
        variable = table.domain[name]
        variable.attributes[KEY] = "target" if variable.is_discrete else role
        if role in ("trials", "positives") and are_whole(figures[role]):
            variable.number_of_decimals = 0
    return _with_origin(table, counts, np.arange(len(counts)))


def weighted_table(counts: Counts) -> Table:
    """Make a table with a row for each cell and class, and a weight: for stock learners that honour weights."""
    cells, weights = np.arange(len(counts)), counts.trials
    if counts.target.values:
        classes: Any = pd.Categorical.from_codes(counts.outcomes, list(counts.target.values))
    elif counts.family.is_binomial:
        both = np.column_stack([counts.trials - counts.positives, counts.positives])
        cells, is_positive = np.nonzero(both > 0)
        weights, classes = both[cells, is_positive], pd.Categorical.from_codes(is_positive, class_values(counts.target))
    else:
        classes = _rates(counts)
    name = get_unique_names(counts.names, counts.target.name or "positive")
    frame = counts.attribute_frame().iloc[cells].assign(**{name: classes})
    table = table_from_frame(frame, target=name, name="weighted rows")
    with table.unlocked_reference():
        table.W = np.array(weights)
    return _with_origin(table, counts, cells)


def class_values(target: Target) -> tuple[str, str]:
    """Give labels for a binary target's negatives and positives."""
    positive = target.positive or "yes"
    opposites = {"1": "0", "yes": "no", "true": "false", "True": "False"}
    return opposites.get(positive, f"not {positive}"), positive


def origin_of(table: Table) -> Origin | None:
    origin = table.attributes.get(KEY)
    return origin if isinstance(origin, Origin) else None


def figure_columns(table: Table) -> dict[str, Variable]:
    """Find the metas that `counts_table` added, by role. Any other table has none."""
    figures = {v.attributes[KEY]: v for v in (*table.domain.metas, *table.domain.variables) if KEY in v.attributes}
    return figures if "trials" in figures and figures.keys() & {"positives", "target", "squares"} else {}


def target_values(table: Table) -> tuple[str, ...]:
    """List the values that the user may pick the positive from: none if that is settled, or the target numeric."""
    figures, origin = figure_columns(table), origin_of(table)
    target = figures.get("target") if figures else table.domain.class_var
    settled = origin is not None and not origin.counts.target.values and table.has_weights()
    return target.values if target is not None and target.is_discrete and not settled else ()


def default_positive(table: Table) -> str | None:
    """Suggest the positive value of a table's class. With more than two there is none: each gets rules of its own."""
    values = target_values(table)
    if len(values) != 2 or figure_columns(table):
        return None
    classes = table.get_column(table.domain.class_var)
    weights = np.ravel(table.W) if table.has_weights() else np.ones(len(table))
    first_is_commoner = weights[classes == 0].sum() >= weights[classes == 1].sum()
    return usual_positive(values if first_is_commoner else values[::-1])


def counts_from_table(
    table: Table, positive: str | None = None, needed: Mapping[str, Collection[float]] | None = None
) -> Counts:
    """Find the counts in a table of counts, of weighted rows or of plain rows. Its features are the attributes.

    For plain rows, `needed` names the attributes that must not be left out, each with the bounds of its rules.
    """
    refuse_sample(table)
    origin, figures = origin_of(table), figure_columns(table)
    if positive not in (choices := target_values(table)):
        positive = default_positive(table) if choices else None
    if origin and table.domain == origin.domain and _is_whole(table, origin):
        counts = origin.counts
    elif figures or (origin and table.has_weights()):
        counts = _recounted(table, figures, origin, positive)
    else:
        counts = _counted(table, _roles(table, positive), needed or {})
        counts = replace(counts, preparation=origin.counts.preparation) if origin else counts
    if isinstance(saved := table.attributes.get(KEY), dict):
        counts = replace(counts, preparation=saved["preparation"])
        counts = counts.with_notes(GROUPS_LOST) if saved["grouped"] else counts
    if positive is not None and counts.target.values:
        return merged(counts.for_value(positive))
    return counts


def events_from_table(table: Table, progress: Progress, clean: bool = False) -> Events:
    """Give a table's rows as events, with its own roles as the suggested ones. To `clean` them drops the bots."""
    refuse_sample(table)
    events = (read_events if clean else read_rows)(frame_from_table(table), progress=progress)
    figures = {role: variable.name for role, variable in figure_columns(table).items()}
    suggested: dict[str, str | None]
    if RatioTarget.noun in figures:
        suggested = {"ratio": f"{figures['positives']}/{figures['trials']}"}
    elif "positives" in figures:
        suggested = {"positives": figures["positives"], "trials": figures["trials"]}
    else:
        target = figures.get("target") or next((variable.name for variable in table.domain.class_vars), None)
        suggested = {"target": target, "weight": figures.get("trials") or weight_name(table)}
    features = {variable.name for variable in table.domain.attributes}
    attributes = tuple(name for name in events.attributes if name in features)
    origin = origin_of(table)
    preparation = origin.counts.preparation if origin else {}
    preparation = {name: value for name, value in preparation.items() if name != WITHHELD}
    return replace(events, attributes=attributes, suggested=suggested, preparation=preparation)


def is_fold(table: Table) -> bool:
    """Tell whether merged rows were sampled one by one. A filter keeps a cell's rows together; a fold parts them."""
    origin = origin_of(table)
    cells = origin.cells_of(table) if origin else None
    if origin is None or cells is None or len(np.unique(table.Y)) < 2:
        return False
    return bool((np.bincount(cells)[cells] < np.bincount(origin.cells)[cells]).any())


def _rates(counts: Counts) -> Floats:
    """Give each cell's rate. Where a ratio's denominator is zero it is missing, for Orange has no infinity."""
    return np.divide(counts.positives, counts.trials, out=np.full(len(counts), np.nan), where=counts.trials > 0)


def _has_units(counts: Counts) -> bool:
    return bool(counts.days or counts.visitors or counts.clusters or counts.input_rows)


def _preparation(table: Table) -> Mapping[str, Any]:
    """Give the options by which a table of merged rows was made, also if it has been saved since."""
    kept = table.attributes.get(KEY)
    if isinstance(kept, Origin):
        return kept.counts.preparation
    return kept["preparation"] if isinstance(kept, dict) else {}


def _with_origin(table: Table, counts: Counts, cells: Rows) -> Table:
    table.attributes[KEY] = Origin(counts, int(table.ids[0]) if len(table) else 0, cells, table.domain)
    return table


def _is_whole(table: Table, origin: Origin) -> bool:
    """Tell whether the table is as it was made. Randomize keeps the domain and the ids, but not the values."""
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
    """Give the roles that a table's domain states. Where its values would leave a doubt, the class's type decides."""
    if len(table.domain.class_vars) != 1:
        raise ClickstreamError(
            "The data have several targets: keep one with Select Columns."
            if table.domain.class_vars
            else "The data have no target: choose one with Roles and Weights."
        )
    target, kind = table.domain.class_var, None
    if not target.is_discrete:
        values = table.get_column(target)
        kind = None if np.isin(values[~np.isnan(values)], (0, 1)).all() else MeanTarget.kind
    elif positive is None and len(target.values) > 2 and not are_yes_or_no(target.values):
        kind = NominalTarget.kind
    elif positive is None and not are_yes_or_no(target.values):
        positive = target.values[-1]
    return Roles(target.name, positive, kind, weight_name(table))


def _counted(table: Table, roles: Roles, needed: Mapping[str, Collection[float]]) -> Counts:
    """Count plain rows as a frame's are counted. A meta is no attribute, but may be the time, visitor or user agent."""
    names = [meta.name for meta in table.domain.metas]
    fields = {column_for(role, names) for role in ("time", "date", "clock", "visitor", "user_agent")}
    metas = [meta for meta in table.domain.metas if meta.is_time or meta.name in {*fields, *needed}]
    frame = frame_from_table(table, [*table.domain.variables, *metas])
    roles, hints = (
        replace(roles, ignore=tuple(meta.name for meta in metas if meta.name not in needed)),
        Hints(bounds=needed),
    )
    counts = Recipe(roles=roles).count(frame=frame, hints=hints)
    if needed.keys() <= set(counts.names):
        return counts
    return Recipe(roles=replace(roles, by=(*counts.names, *needed))).count(frame=frame, hints=hints)


def _recounted(table: Table, figures: dict[str, Variable], origin: Origin | None, positive: str | None) -> Counts:
    """Count merged rows that other widgets have filtered or changed. Their attributes were screened before."""
    columns = dict(frame_from_table(table, {*table.domain.variables, *figures.values()}).items())
    name = {role: variable.name for role, variable in figures.items()}
    cells, preparation = origin.cells_of(table) if origin else None, _preparation(table)
    is_ratio = RatioTarget.noun in name or (origin is not None and isinstance(origin.counts.target, RatioTarget))
    if is_ratio and not name and origin and cells is not None:
        # A weighted row cannot hold a numerator whose denominator is zero.
        name = dict(zip(("positives", "trials"), get_unique_names(list(columns), ["positives", "trials"]), strict=True))
        columns |= {key: pd.Series(getattr(origin.counts, role)[cells]) for role, key in name.items()}
    if "squares" in name:
        columns[name["sum"]] = columns[name["sum"]] / columns[name["trials"]]
        roles = Roles(name["sum"], target_kind=MeanTarget.kind, weight=name["trials"])
    elif "target" in name:
        roles = Roles(name["target"], target_kind=NominalTarget.kind, weight=name["trials"])
    elif name:
        ratio = preparation.get("ratio", "{positives}/{trials}".format_map(name)) if is_ratio else None
        roles = Roles(positives=name["positives"], trials=name["trials"], ratio=ratio)
    else:
        roles = _roles(table, positive)
    features = [variable for variable in table.domain.attributes if variable not in figures.values()]
    unchanged = {variable.name for variable in features if variable.compute_value is None}
    earlier = origin.counts.attributes if origin else ()
    hints = Hints(edges={each.name: each.numbers for each in earlier if each.pre_binned and each.name in unchanged})
    attributes = tuple(variable.name for variable in features)
    words = tuple(each for each in preparation.get("words", ()) if each in attributes)
    rows = code_rows(columns, attributes, replace(roles, by=attributes, words=words), hints, len(table))
    rows = replace(rows, sampled="sampling_weight" in preparation)
    if "squares" in name:
        rows = replace(rows, squares=columns[name["squares"]].to_numpy(float))
    if origin is not None:
        rows = replace(rows, preparation=preparation)
        if type(rows.target) is type(origin.counts.target) and not rows.target.values:
            rows = replace(rows, target=origin.counts.target)
        if cells is not None and _are_whole_cells(rows, origin.counts, cells):
            return merge_rows(_with_side_tables(rows, origin.counts, cells), as_chosen=True)
        rows = rows.with_notes(GROUPS_LOST) if _has_units(origin.counts) else rows
    # The merged rows are now the only units that are left to test across.
    return merge_rows(with_units(rows, roles, None, None), as_chosen=True)


def _are_whole_cells(rows: Counts, source: Counts, cells: Rows) -> bool:
    """Tell whether the rows that come from each cell of the source still add up to it."""
    pairs = (rows.trials, source.trials), (rows.positives, source.positives)
    return all(np.allclose(np.bincount(cells, ours)[cells], theirs[cells]) for ours, theirs in pairs)


def _with_side_tables(rows: Counts, source: Counts, cells: Rows) -> Counts:
    """Give unmerged rows, which hold whole cells of the source, its counts by unit and its metrics."""
    row_of_cell = representatives(cells, len(source)).astype(np.int32)
    is_present = np.bincount(cells, minlength=len(source)) > 0

    def moved(side: Strata) -> Strata:
        kept = side.where(is_present[side.cell])
        return replace(kept, cell=row_of_cell[kept.cell])

    def on_one_row(by_cell: Floats) -> Floats:
        return sums_by(row_of_cell[is_present], by_cell[is_present], len(rows))

    sides = {name: getattr(source, name) for name in ("days", "visitors", "clusters", "input_rows")}
    rows = replace(rows, **sides, metrics=source.metrics).with_sides(moved).with_metrics(on_one_row)
    if isinstance(rows.target, RatioTarget) and (own := rows.input_rows):
        # A ratio's spread is that of the input's rows, not of the merged ones.
        rows = replace(rows, squares=sums_by(own.cell, (own.positives - rows.rate * own.trials) ** 2, len(rows)))
    return rows
