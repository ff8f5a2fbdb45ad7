"""Data frames are converted here to and from the Arrow tables that engines take and give."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api import types

from ..counts.coding import code_nominal, is_numeric
from .coded import Coded
from .sql import Kind

LONG_FRAME = 100_000
_GLANCE_ROWS = 20_000


def to_arrow(
    frame: pd.DataFrame, coded: Collection[str] = ()
) -> tuple[pa.Table, list[Kind], dict[str, tuple[str, ...]]]:
    """Give the frame under made-up column names, each column's kind, and the values of those that are ordered.

    Text that is `coded` stays so, which makes it cheaper to group by.
    """
    arrays, kinds, orders = [], list[Kind](), {}
    for name, column in frame.items():
        if types.is_datetime64_any_dtype(column):
            arrays.append(pa.array(column.dt.as_unit("s")).cast(pa.int64()))
            kinds.append("time")
        elif types.is_integer_dtype(column) and not (column > np.iinfo(np.int64).max).any():
            arrays.append(pa.array(column, pa.int64()))
            kinds.append("integer")
        elif is_numeric(column) and not types.is_integer_dtype(column):
            arrays.append(pa.array(column.to_numpy(float, na_value=np.nan), from_pandas=True))
            kinds.append("number")
        elif name not in coded and types.infer_dtype(column) == "string":
            arrays.append(pa.array(column.to_numpy(object, na_value=None), pa.large_string()))
            kinds.append("text")
        else:
            attribute, codes = code_nominal(str(name), column)
            labels = pa.array(attribute.values, pa.large_string())
            texts = Coded(codes, labels)
            arrays.append(texts.to_arrow() if name in coded else texts.decoded())
            kinds.append("text")
            if attribute.kind == "ordered":
                orders[str(name)] = tuple(attribute.values)
    return pa.table(arrays, names=[f"c{i}" for i in range(len(arrays))]), kinds, orders


def recurring_texts(frame: pd.DataFrame) -> list[str]:
    """Name the columns of a long frame that had better stay coded: its categories, and text with few values."""
    if len(frame) < LONG_FRAME:
        return []
    glance = frame.iloc[:: len(frame) // _GLANCE_ROWS + 1]
    return [
        str(name)
        for name, column in glance.items()
        if types.infer_dtype(column) in ("string", "categorical", "boolean") and column.nunique() <= len(glance) / 2
    ]


def to_series(values: pa.ChunkedArray, order: Sequence[str] = ()) -> pd.Series:
    """Convert a query's column. Text becomes categorical, and integers stay integers when some are missing."""
    if pa.types.is_integer(values.type):
        return values.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get if values.null_count else None)
    if pa.types.is_floating(values.type):
        return values.to_pandas()
    coded = Coded.of(values).trimmed()
    series = pd.Series(pd.Categorical.from_codes(coded.codes, coded.values.to_pandas(), validate=False), copy=False)
    if not order:
        return series
    others = sorted(set(series.cat.categories) - set(order))
    return series.cat.set_categories([*order, *others], ordered=True)
