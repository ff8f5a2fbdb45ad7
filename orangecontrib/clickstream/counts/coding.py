"""Turning a column of a data frame into an attribute and its codes."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike, NDArray
from pandas.api import types

from ..base.errors import ClickstreamError
from ..base.text import exact, natural_order
from ._cells import occurrences, recode, small_offsets
from .binning import MOST_EXACT_VALUES, fine_edges
from .table import MISSING, Attribute, Codes, Floats, sums_by

# Natural order costs a regex a label, and nobody reads through more labels than this.
MOST_NATURALLY_SORTED = 20_000
_DIGIT = re.compile("[0-9]")


def label(value: Any) -> str:
    """A value as nominal text. The code 7 is `7` even where a missing value has made its column a float."""
    return exact(float(value)) if isinstance(value, float | np.floating) else str(value)


def is_numeric(column: pd.Series) -> bool:
    dtype = column.dtype
    if isinstance(dtype, np.dtype | pd.CategoricalDtype):  # The usual two, for which pandas' own test is slow.
        return dtype.kind in "iufc"
    return types.is_numeric_dtype(dtype) and not types.is_bool_dtype(dtype)


def distinct_values(column: pd.Series) -> tuple[Codes, list[Any]]:
    """Each row's index into the column's distinct values, in no particular order."""
    if isinstance(array := column.array, pd.Categorical):
        return np.ascontiguousarray(array.codes), array.dtype.categories.tolist()
    if _is_single_precision(column):
        codes, numbers = distinct_numbers(column)
        return codes, numbers.tolist()
    if integers := _distinct_integers(column):
        return integers[0], integers[1].tolist()
    try:
        codes, values = pd.factorize(column)
    except TypeError as error:
        raise ClickstreamError(f"Column {column.name!r} holds lists or the like; give one value a row.") from error
    return narrowest(codes, len(values)), values.tolist()


def code_nominal(name: str, column: pd.Series) -> tuple[Attribute, Codes]:
    return code_labels(name, *distinct_values(column), ordered=getattr(column.dtype, "ordered", False))


def code_labels(name: str, codes: Codes, values: list[Any], ordered: bool = False) -> tuple[Attribute, Codes]:
    labels = [value if type(value) is str else label(value) for value in values]
    distinct = dict.fromkeys(labels)
    if ordered:
        attribute = Attribute(name, "ordered", tuple(distinct))
    else:
        numbered = len(distinct) <= MOST_NATURALLY_SORTED and _DIGIT.search("".join(distinct))
        attribute = Attribute(name, "nominal", tuple(sorted(distinct, key=natural_order if numbered else None)))
    if list(attribute.values) != labels:
        position = {text: code for code, text in enumerate(attribute.values)}
        codes = recoded(codes, np.array([position[text] for text in labels]))
    return attribute, codes


def distinct_numbers(column: pd.Series) -> tuple[Codes, Floats]:
    """Each row's index into the column's ascending distinct numbers."""
    if (integers := _distinct_integers(column)) and np.abs(integers[1][[0, -1]].astype(float)).max() < 2**53:
        return integers[0], integers[1].astype(float)
    # Adding 0 makes one value of -0.0 and 0.0.
    codes, values = pd.factorize(column.to_numpy(dtype=float, na_value=np.nan) + 0.0, sort=True)
    if _is_single_precision(column):
        values = values.astype(np.float32).astype(str).astype(float)  # 0.1 as it was typed, not 0.10000000149.
    return narrowest(codes, len(values)), values


def _distinct_integers(column: pd.Series) -> tuple[Codes, NDArray[np.int64]] | None:
    plain = isinstance(column.dtype, np.dtype) and column.dtype.kind == "i"
    return close_integers(column.to_numpy()) if plain else None


def close_integers(numbers: NDArray[np.integer[Any]]) -> tuple[Codes, NDArray[np.int64]] | None:
    """Codes and ascending values without hashing, if the numbers lie close together as hours and flags do."""
    if (found := small_offsets(np.ascontiguousarray(numbers, np.int64))) is None:
        return None
    offsets, least, occurs = found
    values = np.flatnonzero(occurs) + least
    return recoded(offsets, np.cumsum(occurs) - 1, dtype=code_type(len(values))), values


def code_numeric(name: str, column: pd.Series, trials: Floats, edges: Floats | None = None) -> tuple[Attribute, Codes]:
    codes, values = distinct_numbers(column)
    if edges is None and len(values) <= MOST_EXACT_VALUES and np.isfinite(values).all():
        return Attribute(name, "numeric", values), codes
    if edges is None:
        finite = _with_finite_ends(values)
        edges = finite if len(values) <= MOST_EXACT_VALUES else fine_edges(finite, sums_by(codes + 1, trials)[1:])
    bins = np.maximum(np.searchsorted(edges, values, "right") - 1, 0)
    return Attribute(name, "numeric", np.asarray(edges, float), True), recoded(codes, bins, dtype=code_type(len(edges)))


def _with_finite_ends(values: Floats) -> Floats:
    """No rule can name infinity, so it is binned beyond a round number past the others."""
    beyond = 10 ** np.floor(np.log10(np.abs(values[np.isfinite(values)]).max(initial=1)) + 1).clip(max=308)
    return np.nan_to_num(values, posinf=beyond, neginf=-beyond)


def _is_single_precision(column: pd.Series) -> bool:
    return types.is_float_dtype(column) and column.dtype.itemsize < 8


def exceeds_floats(column: pd.Series) -> bool:
    """Whether it has integers too long to tell apart as floats, which can only be codes."""
    return (
        types.is_integer_dtype(column) and column.notna().any() and max(int(column.max()), -int(column.min())) > 2**53
    )


def recoded(codes: Codes, new_codes: Codes, missing: int = MISSING, dtype: DTypeLike | None = None) -> Codes:
    """Codes translated by a table; as wide as they were, unless given a type."""
    table, result = np.empty(len(new_codes) + 1, np.int32), np.empty(len(codes), dtype or codes.dtype)
    table[0], table[1:] = missing, new_codes
    recode(codes, table, result)
    return result


def without_unused(codes: Codes, values: int) -> tuple[Codes, NDArray[np.bool_]]:
    """The codes among just the values that occur, and which those are."""
    occurs = occurrences(codes, values)[1:] > 0
    return codes if occurs.all() else recoded(codes, np.cumsum(occurs, dtype=np.int32) - 1), occurs


def code_type(values: int) -> type[np.signedinteger[Any]]:
    return np.int8 if values < 2**7 else np.int16 if values < 2**15 else np.int32


def narrowest(codes: Codes, values: int) -> Codes:
    return codes.astype(code_type(values), copy=False)
