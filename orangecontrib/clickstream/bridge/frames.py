"""Orange tables become data frames, and back, with no guessing and no loss of weights."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table, TimeVariable, Variable
from Orange.data.util import get_unique_names
from pandas.api import types

from ..base.errors import ClickstreamError
from ..counts import are_whole
from ..counts.clocks import wall_clock
from ..counts.coding import LARGEST_EXACT_INTEGER, code_nominal

ORDERED = "ordered"
"""This key in `Variable.attributes` marks a categorical variable's values as ordered."""
MOST_CATEGORIES = 1000
"""Text with more distinct values than this becomes a string meta."""
SAMPLED_FROM = "sampled from"
"""This key in `Table.attributes` marks a sample, with the number of rows that it was drawn from."""


def variables_of(table: Table) -> tuple[Variable, ...]:
    return (*table.domain.variables, *table.domain.metas)


def weight_name(table: Table) -> str | None:
    """Name the column that `frame_from_table` gives the table's weights, if it has any."""
    return get_unique_names(table.domain, "weight") if table.has_weights() else None


def frame_from_table(table: Table, variables: Iterable[Variable] | None = None) -> pd.DataFrame:
    """Make a frame with a column for each variable (by default all, metas too), and one for any weights."""
    columns = {v.name: column_of(table, v) for v in (variables_of(table) if variables is None else variables)}
    if (weight := weight_name(table)) is not None:
        columns[weight] = np.ravel(table.W)
    return pd.DataFrame(columns, index=pd.RangeIndex(len(table)), copy=False)


def column_of(table: Table, variable: Variable) -> Any:
    """Give a variable's values in the type that pandas has for them."""
    values = table.get_column(variable)
    if variable.is_string:
        return pd.Series(values, dtype=object).mask(values == StringVariable.Unknown, None)
    if variable.is_discrete:
        codes = np.nan_to_num(values, nan=-1).astype(np.int32)
        return pd.Categorical.from_codes(codes, variable.values, ordered=bool(variable.attributes.get(ORDERED)))
    if variable.is_time and variable.have_date:
        return np.rint(values * 1e6).astype("datetime64[us]")
    # Orange holds every number as a float, and engines spell and compare integers better.
    is_whole = are_whole(np.ascontiguousarray(values, float)) and np.abs(values).max(initial=0) < LARGEST_EXACT_INTEGER
    return values.astype(np.int64) if is_whole else values


def table_from_frame(
    frame: pd.DataFrame, *, target: str | None = None, metas: Sequence[str] = (), name: str = ""
) -> Table:
    """Make a table. Columns become features, but for the `target`, the `metas`, and text with very many values."""
    variables, values = {}, {}
    for column in frame.columns:
        key = str(column)
        variables[key], values[key] = variable_for(key, frame[column], key in metas)
    aside = [key for key, variable in variables.items() if key in metas or variable.is_string]
    features = [key for key in variables if key not in aside and key != target]
    classes = [] if target is None else [target]
    table = Table.from_numpy(
        Domain(*([variables[key] for key in part] for part in (features, classes, aside))),
        _stacked([values[key] for key in features], len(frame)),
        _stacked([values[key] for key in classes], len(frame)),
        _as_metas([values[key] for key in aside], len(frame)),
    )
    table.name = name or table.name
    return table


def events_table(rows: pd.DataFrame, outcome: str | None) -> Table:
    """Make a table of events. Their outcome is its class, and free text such as URLs becomes metas."""
    free_text = [name for name in rows.select_dtypes("category") if rows[name].nunique() > MOST_CATEGORIES]
    kinds: dict[str, Any] = dict.fromkeys(free_text, object)
    if outcome:
        kinds[outcome] = pd.CategoricalDtype([0, 1])
    return table_from_frame(rows.astype(kinds), target=outcome, name="events")


def sample_table(sample: pd.DataFrame, outcome: str | None, rows: int) -> Table:
    """Make a table of a sample of so many `rows`, which is marked as one unless it holds them all."""
    table = events_table(sample, outcome)
    table.name = "Sample"
    if len(sample) < rows:
        table.attributes[SAMPLED_FROM] = rows
    return table


def refuse_sample(table: Table) -> None:
    """Refuse Log Reader's sample, also after other widgets have changed it: its counts would pass for the data's."""
    if rows := table.attributes.get(SAMPLED_FROM):
        raise ClickstreamError(
            f"These rows are only a sample of {rows:,}. Double-click the link that leaves Log Reader, and connect "
            "its Events or its Data in place of its Sample."
        )


def with_metas(table: Table, frame: pd.DataFrame) -> Table:
    """Add the frame's columns to a table as metas, renamed where a name is taken."""
    names = get_unique_names(table.domain, [str(key) for key in frame.columns], equal_numbers=False)
    added = [variable_for(name, frame[key], True) for name, key in zip(names, frame.columns, strict=True)]
    old = table.domain
    domain = Domain(old.attributes, old.class_vars, (*old.metas, *(variable for variable, _ in added)))
    metas = _as_metas([*(table.get_column(meta) for meta in old.metas), *(values for _, values in added)], len(table))
    result = Table.from_numpy(domain, table.X, table.Y, metas, table.W, dict(table.attributes), table.ids)
    result.name = table.name
    return result


def variable_for(name: str, column: pd.Series, is_meta: bool = False) -> tuple[Variable, np.ndarray]:
    """Give the Orange variable for a column, and its values as Orange stores them."""
    if types.is_datetime64_any_dtype(column):
        times = wall_clock(column)
        timed = bool((times.dropna() != times.dropna().dt.normalize()).any())
        seconds = (times - pd.Timestamp(0)).dt.total_seconds().to_numpy(dtype=float, na_value=np.nan)
        return TimeVariable(name, have_date=True, have_time=timed), seconds
    if types.is_numeric_dtype(column) and not types.is_bool_dtype(column):
        variable = ContinuousVariable(name, 0 if types.is_integer_dtype(column) else None)
        return variable, column.to_numpy(dtype=float, na_value=np.nan)
    if not isinstance(column.dtype, pd.CategoricalDtype) and (is_meta or column.nunique() > MOST_CATEGORIES):
        return StringVariable(name), column.astype("string").to_numpy(dtype=object, na_value=StringVariable.Unknown)
    categorical = isinstance(column.dtype, pd.CategoricalDtype)
    attribute, codes = code_nominal(name, column.cat.as_ordered() if categorical else column)  # Keeps its order.
    variable = DiscreteVariable(name, attribute.values)
    if categorical and column.cat.ordered:
        variable.attributes[ORDERED] = True
    return variable, np.where(codes < 0, np.nan, codes)


def _as_metas(columns: Sequence[np.ndarray], rows: int) -> np.ndarray:
    """Stack columns as objects, as Orange holds metas. Equal values share one, which saves time and memory."""
    metas = np.empty((rows, len(columns)), object)
    for place, values in enumerate(columns):
        if values.dtype != object:
            codes, distinct = pd.factorize(values, use_na_sentinel=False)
            values = distinct.astype(object).take(codes)
        metas[:, place] = values
    return metas


def _stacked(columns: Sequence[np.ndarray], rows: int) -> np.ndarray:
    return np.column_stack(columns) if columns else np.empty((rows, 0))
