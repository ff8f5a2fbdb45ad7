"""Turning a data frame's column into small integer codes and a list of distinct values."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike, NDArray
from pandas.api import types

from ..base.errors import ClickstreamError
from ..base.text import exact, natural_order
from ._cells import occurrences, recode, small_offsets
from .arrays import MISSING, Codes, Floats
from .attribute import Attribute

# Natural order costs a regex a label, and nobody reads through more labels than this.
MOST_NATURALLY_SORTED = 20_000
LARGEST_EXACT_INTEGER = 2**53
"""Beyond this, floats cannot tell neighbouring integers apart."""
_GLANCE_ROWS, _NEARLY_ALL = 100_000, 0.8
_DIGIT = re.compile("[0-9]")


def label(value: Any) -> str:
    """Write a value as nominal text. The code 7 is `7` even where a missing value has made its column a float."""
    return exact(float(value)) if isinstance(value, float | np.floating) else str(value)


def is_numeric(column: pd.Series) -> bool:
    """Tell whether a column holds numbers. Booleans and categories do not count."""
    return column.dtype.kind in "iuf"


def distinct_values(column: pd.Series) -> tuple[Codes, list[Any]]:
    """Code a column: give each row's index into the distinct values, and those values, in no particular order."""
    if isinstance(array := column.array, pd.Categorical):
        return np.ascontiguousarray(array.codes), array.dtype.categories.tolist()
    if is_numeric(column) and not exceeds_floats(column):
        codes, numbers = distinct_numbers(column)
        return codes, numbers.tolist()
    try:
        codes, values = pd.factorize(column)
    except (TypeError, NotImplementedError) as error:
        raise ClickstreamError(f"Column {column.name!r} holds lists or the like; give one value a row.") from error
    return narrowest(codes, len(values)), values.tolist()


def distinct_numbers(column: pd.Series) -> tuple[Codes, Floats]:
    """Code a column of numbers: give each row's index into the ascending distinct numbers, and those numbers."""
    is_plain_integer = isinstance(column.dtype, np.dtype) and column.dtype.kind == "i"
    if is_plain_integer and not exceeds_floats(column) and (close := close_integers(column.to_numpy())):
        return close[0], close[1].astype(float)
    # Adding 0 makes one value of -0.0 and 0.0.
    codes, values = _ranked(column.to_numpy(dtype=float, na_value=np.nan) + 0.0)
    if types.is_float_dtype(column) and column.dtype.itemsize < 8:
        values = values.astype(np.float32).astype(str).astype(float)  # 0.1 as it was typed, not 0.10000000149.
    return narrowest(codes, len(values)), values


def _ranked(numbers: Floats) -> tuple[Codes, Floats]:
    """Code numbers in ascending order. Where hardly any repeat, hashing them first would only slow the sorting down."""
    glance = numbers[:: len(numbers) // _GLANCE_ROWS + 1]
    if len(numbers) < _GLANCE_ROWS or len(np.unique(glance)) < _NEARLY_ALL * len(glance):
        return pd.factorize(numbers, sort=True)  # type: ignore[no-any-return]
    values, codes = np.unique(numbers, return_inverse=True)
    if np.isnan(values[-1]):
        return np.where(codes == len(values) - 1, MISSING, codes), values[:-1]
    return codes, values


def close_integers(numbers: NDArray[np.integer[Any]]) -> tuple[Codes, NDArray[np.int64]] | None:
    """Code integers without hashing them, if they lie close together as hours and flags do."""
    found = small_offsets(np.ascontiguousarray(numbers, np.int64))
    if found is None:
        return None
    offsets, least, occurs = found
    values = np.flatnonzero(occurs) + least
    return recoded(offsets, np.cumsum(occurs) - 1, dtype=code_type(len(values))), values


def exceeds_floats(column: pd.Series) -> bool:
    """Tell whether a column has integers too long to tell apart as floats, which can only be codes."""
    if column.dtype.kind not in "iu" or column.dtype.itemsize < 8 or not column.count():
        return False
    return max(int(column.max()), -int(column.min())) > LARGEST_EXACT_INTEGER


def code_nominal(name: str, column: pd.Series) -> tuple[Attribute, Codes]:
    """Code a column as a nominal attribute, or as an ordered one if it is an ordered categorical."""
    return code_labels(name, *distinct_values(column), ordered=getattr(column.dtype, "ordered", False))


def code_labels(name: str, codes: Codes, values: Sequence[Any], ordered: bool = False) -> tuple[Attribute, Codes]:
    """Make an attribute of a coded column's values. Unless they are `ordered` already, its labels are sorted."""
    labels = [value if type(value) is str else label(value) for value in values]
    distinct = list(dict.fromkeys(labels))
    if not ordered:
        has_numbers = len(distinct) <= MOST_NATURALLY_SORTED and _DIGIT.search("".join(distinct))
        distinct.sort(key=natural_order if has_numbers else None)
    if distinct != labels:
        position = {text: code for code, text in enumerate(distinct)}
        codes = recoded(codes, np.array([position[text] for text in labels]))
    return Attribute(name, "ordered" if ordered else "nominal", tuple(distinct)), codes


def recoded(codes: Codes, new_codes: Codes, missing: int = MISSING, dtype: DTypeLike | None = None) -> Codes:
    """Replace each code `i` by `new_codes[i]`. The result is as wide as `codes`, unless it is given a `dtype`."""
    table = np.empty(len(new_codes) + 1, np.int32)
    table[0], table[1:] = missing, new_codes
    result = np.empty(len(codes), dtype or codes.dtype)
    recode(codes, table, result)
    return result


def without_unused(codes: Codes, values: int) -> tuple[Codes, NDArray[np.bool_]]:
    """Number anew just those of so many values that occur. Give the new codes, and which values those are."""
    occurs = occurrences(codes, values)[1:] > 0
    if occurs.all():
        return codes, occurs
    return recoded(codes, np.cumsum(occurs, dtype=np.int32) - 1), occurs


def code_type(values: int) -> type[np.signedinteger[Any]]:
    """Choose the narrowest integer type that can number so many values."""
    if values < 2**7:
        return np.int8
    return np.int16 if values < 2**15 else np.int32


def narrowest(codes: Codes, values: int) -> Codes:
    """Store the codes of so many values in the narrowest type."""
    return codes.astype(code_type(values), copy=False)
