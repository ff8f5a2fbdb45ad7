"""CSV that is safe to open in a spreadsheet."""

import re

import pandas as pd
from pandas.api import types

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_HARMLESS = re.compile(r"[-+]?[\d.,]+(?:[eE][-+]?\d+)?%?|-+")


def as_text(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula. Our own reader takes it off again."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell) else cell


def csv_text(frame: pd.DataFrame, header: bool = True) -> str:
    safe = frame.copy(deep=False)
    for place, (_, column) in enumerate(frame.items()):
        if not (types.is_numeric_dtype(column) or types.is_datetime64_any_dtype(column)):
            safe.isetitem(place, column.astype("category").map(as_text, na_action="ignore"))
    names = [str(as_text(name)) for name in frame.columns]
    return str(safe.to_csv(index=False, header=names if header else False, lineterminator="\n"))
