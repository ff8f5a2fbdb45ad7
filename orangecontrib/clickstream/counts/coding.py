"""Turning a column of a data frame into an attribute and its codes."""

import re
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from ..base.text import exact, natural_order
from ._cells import recode
from .binning import MOST_EXACT_VALUES, fine_edges
from .table import MISSING, Attribute, Codes, Floats, sums_by

# Natural order costs a regex a label, and nobody reads through more labels than this.
MOST_NATURALLY_SORTED = 20_000
_DIGIT = re.compile("[0-9]")


def label(value: Any) -> str:
    """A value as nominal text. The code 7 is `7` even where a missing value has made its column a float."""
    return exact(float(value)) if isinstance(value, float | np.floating) else str(value)


def is_numeric(column: pd.Series) -> bool:
    return types.is_numeric_dtype(column) and not types.is_bool_dtype(column)


def distinct_values(column: pd.Series) -> tuple[Codes, list[Any]]:
    """Each row's index into the column's distinct values, in no particular order."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return np.ascontiguousarray(column.array.codes), column.dtype.categories.tolist()
    codes, values = pd.factorize(column)
    return narrowest(codes, len(values)), values.tolist()


def code_nominal(name: str, column: pd.Series) -> tuple[Attribute, Codes]:
    codes, values = distinct_values(column)
    labels = [value if type(value) is str else label(value) for value in values]
    distinct = dict.fromkeys(labels)
    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered:
        attribute = Attribute(name, "ordered", tuple(distinct))
    else:
        numbered = len(distinct) <= MOST_NATURALLY_SORTED and _DIGIT.search("".join(distinct))
        attribute = Attribute(name, "nominal", tuple(sorted(distinct, key=natural_order if numbered else None)))
    if list(attribute.values) != labels:
        position = {text: code for code, text in enumerate(attribute.values)}
        codes = recoded(codes, np.array([position[text] for text in labels]))
    return attribute, codes


def code_numeric(name: str, column: pd.Series, trials: Floats, edges: Floats | None = None) -> tuple[Attribute, Codes]:
    numbers = column.to_numpy(dtype=float, na_value=np.nan)
    codes, values = pd.factorize(numbers + 0.0, sort=True)  # Adding 0 makes one value of -0.0 and 0.0.
    if edges is None and len(values) <= MOST_EXACT_VALUES:
        return Attribute(name, "numeric", values), narrowest(codes, len(values))
    if edges is None:
        edges = fine_edges(values, sums_by(codes + 1, trials)[1:])
    bins = np.maximum(np.searchsorted(edges, values, "right") - 1, 0)
    return Attribute(name, "numeric", np.asarray(edges, float), True), narrowest(recoded(codes, bins), len(edges))


def recoded(codes: Codes, new_codes: Codes, missing: int = MISSING) -> Codes:
    """Codes translated by a table that is no wider than they are."""
    result = np.empty_like(codes)
    recode(codes, np.concatenate([[missing], new_codes]).astype(np.int32), result)
    return result


def narrowest(codes: Codes, values: int) -> Codes:
    return codes.astype(np.int8 if values < 2**7 else np.int16 if values < 2**15 else np.int32, copy=False)
