"""Whether a file's column holds numbers, times or text is decided here, on the evidence from all of the files."""

import re
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from ..base.errors import ClickstreamError
from ..counts.names import column_for
from ..counts.utc_offsets import written_zone
from ..options import Roles
from ..options.reading import ReadSettings
from . import sql
from .columns import Column
from .fields import NAMED_LIKE_TIME
from .formats.evidence import DIGITS, MISSING_TEXT, Evidence, stored_name
from .query import Events
from .sql import Sql
from .store import Parsed
from .times import date_order, time_columns

LEAST_SHARE_OF_TIMES = 0.9
"""Among this share of times, one other value, such as `(not set)`, is a mark for a missing one.

Several are that only in a column that is named like a time: elsewhere they are labels, and must not become one.
"""
NEARLY_NUMBERS = 0.75
"""If this share of a text column's values are numbers, and at least three, a note names a value that is not."""
_CODE = re.compile(r"\d+(\.\d+|[eE]\d+)?")
_CENTS = re.compile(r"\d+\.0\d+")
"""Amounts are written `3.00` and `3.05`, and versions never are."""


class KindChooser:
    """It picks, for each column, the one stored reading that all of its values allow."""

    def __init__(
        self, stored: Events, whole: Parsed, files: Sequence[Parsed], settings: ReadSettings, roles: Roles
    ) -> None:
        self.stored, self.whole = stored, whole
        self.notes: list[str] = []
        self.unsettled: dict[str, str] = {}
        """These columns hold dates that cannot be read, each for this reason."""
        self.settled: dict[str, Any] = {}
        """These options follow from the files, and are recorded because next week's may not show them."""
        self.day_first = settings.day_first if settings.day_first is not None else files[0].day_first
        self.amounts = {*roles.outcome_columns, *(side.strip() for side in (roles.ratio or "").split("/"))}
        """The user counts with these columns, so their numbers are no codes."""
        if roles.positive is not None or roles.target_kind == "nominal" or roles.target in roles.nominal:
            self.amounts.discard(roles.target or "")
        trials = roles.trials or column_for("trials", whole.columns) or ""
        shown = _mark_shown(whole) or settings.learned_decimal or _mark_of_counts(whole.columns.get(trials))
        self.decimal = settings.decimal or shown or files[0].decimal
        if shown and shown != files[0].decimal:
            self.settled["learned_decimal"] = shown

    def columns(self, name: str) -> dict[str, Column]:
        """Give the column of this name, with its hidden companions if it is a time."""
        found = self.whole.columns.get(name, Evidence())
        text = self._stored(name, "text") if "text" in found.stored else None
        if name not in self.amounts and (codes := _codes_alike(found.spellings)):
            self.notes.append(f"Column {name!r} is read as text, because it has both {codes[0]} and {codes[1]}.")
        elif marks := _decimal_marks(found):
            return {name: self._number(name, found, marks, text)}
        elif _holds_times(name, found):
            try:
                return self._time(name, found, text)
            except ClickstreamError as problem:
                if text is None:
                    raise
                self.unsettled[name] = str(problem)
        elif found.not_number and max(found.point, found.comma) >= max(NEARLY_NUMBERS * found.values, 3):
            self.notes.append(f"Column {name!r} is read as text, because of {found.not_number}.")
        if text is None:
            return {name: Column(sql.null("text"), "text")}
        if missing := [mark for mark in found.marks if mark in MISSING_TEXT]:
            return {name: Column(sql.case((~text.isin(*missing), text)), "text", spelling=text)}
        return {name: Column(text, "text")}

    def _number(self, name: str, found: Evidence, marks: str, text: Sql) -> Column:
        if len(marks) == 2 and found.either_number and self.decimal is None:
            raise ClickstreamError(
                f"Column {name!r} has {found.either_number}, which may hold thousands or decimals; "
                "give the decimal mark (--decimal . or --decimal ,)."
            )
        comma = marks == "," or (len(marks) == 2 and self.decimal == ",")
        number = self._stored(name, "comma", "point", DIGITS) if comma else self._stored(name, "point", DIGITS)
        if found.comma_fractions if comma else found.point_fractions:
            return Column(number, "number", spelling=text)
        return Column(sql.cast(number, "integer"), "integer", spelling=text)

    def _time(self, name: str, found: Evidence, text: Sql) -> dict[str, Column]:
        day_first = date_order(
            name, found.times - found.day, found.times - found.month, found.either_date, self.day_first
        )
        exact = self._stored(name, "day") if day_first else self._stored(name, "month", "day")
        if found.day != found.month:
            self.settled["day_first"] = day_first
        if found.not_time:
            self.notes.append(f"Column {name!r} is missing where it holds no time, as in {found.not_time}.")
        naive: Sql = found.zoned < found.times and not self.whole.utc
        if naive and found.zoned:
            naive = sql.is_null(self._stored(name, "zoned"))
        zone = written_zone(found.day_samples if day_first else found.month_samples)
        return time_columns(name, exact, naive, "UTC" if self.whole.utc else zone, text)

    def _stored(self, name: str, *readings: str) -> Sql:
        """Give the first of these readings that a row has."""
        present = [
            sql.cast(sql.digits(self._stored(name, "text")), "number")
            if reading == DIGITS
            else self.stored[stored_name(reading, name)]
            for reading in readings
            if reading in self.whole.columns[name].stored
        ]
        return sql.coalesce(*present) if len(present) > 1 else present[0]


def _holds_times(name: str, found: Evidence) -> bool:
    rest_is_missing = len(found.not_times) < 2 or NAMED_LIKE_TIME.search(name) is not None
    return 0 < LEAST_SHARE_OF_TIMES * found.values <= found.times and rest_is_missing


def _codes_alike(spellings: list[str]) -> list[str]:
    """Find codes that would become one number, such as `2.1` and `2.10`. `3` and `3.0` are one anyway."""
    if not all(map(_CODE.fullmatch, spellings)):
        return []
    by_number = defaultdict(list)
    for text in spellings:
        by_number[float(text)].append(text)
    are_amounts = any(map(_CENTS.fullmatch, spellings))
    for number, texts in by_number.items():
        is_one_amount = (are_amounts or number.is_integer()) and "e" not in "".join(texts).lower()
        if len(texts) > 1 and not (is_one_amount and len(set(map(Decimal, texts))) == 1):
            return texts
    return []


def _mark_shown(whole: Parsed) -> str | None:
    """Give the decimal mark of those columns that allow only one, if they agree."""
    shown = {marks for found in whole.columns.values() if len(marks := _decimal_marks(found)) == 1}
    return shown.pop() if len(shown) == 1 else None


def _mark_of_counts(found: Evidence | None) -> str | None:
    """Give the decimal mark with which a column of counts, such as `12.500`, is whole."""
    if found is None or not found.either_number or _decimal_marks(found) != ".,":
        return None
    if bool(found.point_fractions) != bool(found.comma_fractions):
        return "," if found.point_fractions else "."
    return "," if "." in found.either_number.split("'")[1] else "."  # Either way, `12.000` is whole.


def _decimal_marks(found: Evidence) -> str:
    """Give the decimal marks with which every value is a number."""
    numbers = {".": found.point, ",": found.comma}
    return "".join(mark for mark in numbers if 0 < numbers[mark] == found.values)
