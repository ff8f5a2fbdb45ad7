"""Evidence says what a column's values could be.

Blocks are split apart, so each stores every reading that holds for it, and the choice among them waits until all the
files have been seen: see `kinds`.
"""

import hashlib
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ...counts.utc_offsets import samples
from ..coded import Coded
from ._values import NO_TIME, read_numbers
from .blocks import Block
from .dates import read_dates
from .origins import Origins

MISSING_TEXT = ("?", "--", "\\N", "N/A", "#N/A", "n/a", "NULL")
"""These mark a missing value in any column. `NA` and `None` do not: they are also a country and an answer."""
MISSING_NUMBER = (*MISSING_TEXT, "-", "–", "—", ".", "NA", "na", "null", "None", "nan", "NaN", "#DIV/0!", "#VALUE!")
"""These mark a missing value among numbers or times."""
READINGS = {
    "text": pa.string(),
    "point": pa.float64(),
    "comma": pa.float64(),
    "day": pa.int64(),
    "month": pa.int64(),
    "zoned": pa.int64(),
}
"""A column is read as text, as numbers with a decimal `point` or `comma`, and as times with `day` or `month` first.

`zoned` marks the times that have an offset. `comma` is stored only where it differs from `point`, and `month` only
where it differs from `day`.
"""
DIGITS = "digits"
"""This reading stands in for `point` where coded text is bare digits. It takes no room: the engine casts the text."""
MOST_CODES = 300
"""A column with more numbers than this holds amounts, however they are spelt."""
_WORTH_CODING = 0.5
"""With more values to a row than this, codes save little room, and cost much time."""


@dataclass
class Evidence:
    """It counts a column's distinct values, and those that allow each of the READINGS, summed over blocks."""

    values: int = 0
    point: int = 0
    comma: int = 0
    times: int = 0
    day: int = 0
    month: int = 0
    zoned: int = 0
    point_fractions: int = 0
    comma_fractions: int = 0
    """These two count the numbers that cannot be held as integers."""
    marks: list[str] = field(default_factory=list)
    """These marks for a missing value occur. They are not counted as values."""
    stored: list[str] = field(default_factory=list)
    """These readings are in the cache."""
    spellings: list[str] = field(default_factory=list)
    """These are its numbers as written, where they are few and not all digits, so that two may be one number."""
    not_times: list[str] = field(default_factory=list)
    """These are up to two values a block that are no time, where others are."""
    day_samples: list[str] = field(default_factory=list)
    month_samples: list[str] = field(default_factory=list)
    """These two show the times' offsets, with the day and with the month first: see `offsets.samples`."""
    either_number: str = ""
    """This and the next three hold the first example, with its line, of a value that is ambiguous or does not fit."""
    either_date: str = ""
    not_number: str = ""
    not_time: str = ""

    @property
    def is_mixed(self) -> bool:
        """Tell whether the counts will be weighed against each other, so that no value may be counted twice."""
        return 0 < max(self.point, self.comma, self.times) < self.values

    def add(self, other: "Evidence") -> None:
        for name in (each.name for each in fields(self)):
            mine, theirs = getattr(self, name), getattr(other, name)
            if isinstance(mine, list):
                setattr(self, name, sorted({*mine, *theirs}))
            elif isinstance(mine, str):
                setattr(self, name, mine or theirs)
            else:
                setattr(self, name, mine + theirs)


def stored_name(reading: str, column: str) -> str:
    """Name a reading's column in the cache, in letters that every engine accepts."""
    return f"{reading}_{hashlib.sha256(column.encode()).hexdigest()[:16]}"


def examined(block: Block, origins: Origins, access_log: bool) -> tuple[dict[str, pa.Array], dict[str, Evidence]]:
    """Give the block's columns in each reading, under their stored names, and the evidence on each."""
    arrays: dict[str, pa.Array] = {}
    found = {}
    for name, column in block.columns.items():
        if not len(column.values):
            found[name] = Evidence()
            continue
        readings, evidence = _readings(column, block.lines, origins, access_log, name)
        if evidence.is_mixed and len((distinct := column.distinct()).values) < len(column.values):
            readings, evidence = _readings(distinct, block.lines, origins, access_log, name)
        found[name] = evidence
        evidence.stored = sorted(readings)
        arrays |= {stored_name(reading, name): array for reading, array in readings.items() if reading != DIGITS}
    return arrays, found


def _readings(
    column: Coded, lines: NDArray[np.int64], origins: Origins, access_log: bool, name: str
) -> tuple[dict[str, pa.Array], Evidence]:
    """Read a column in every way that holds. An access log's time is `surely_time`, and needs no text kept."""

    def example(chosen: NDArray[np.bool_]) -> str:
        if not chosen.any():
            return ""
        code = int(chosen.argmax())
        return f"{column.values[code].as_py()[:40]!r} ({origins.describe(lines[(column.codes == code).argmax()])})"

    def spread(per_value: NDArray[Any], known: NDArray[np.bool_]) -> pa.Array:
        return pa.array(per_value, mask=None if known.all() else ~known).take(indices)

    indices, surely_time = column.indices(), access_log and name == "time"
    readings, evidence = {}, Evidence()
    stays_coded = len(column.values) < _WORTH_CODING * len(indices)
    if not surely_time:
        coded = pa.DictionaryArray.from_arrays(indices, column.values, safe=False)
        readings["text"] = coded if stays_coded else column.decoded()
    marks = np.zeros(len(column.values), bool) if column.literal else column.among(MISSING_NUMBER)
    evidence.marks, evidence.values = column.values.filter(marks).unique().to_pylist(), int((~marks).sum())
    if not column.literal:
        point, comma = read_numbers(*column.buffers())
        is_point, is_comma = ~np.isnan(point), ~np.isnan(comma)
        evidence.point, evidence.comma = int(is_point.sum()), int(is_comma.sum())
        evidence.point_fractions, evidence.comma_fractions = _fractions(point[is_point]), _fractions(comma[is_comma])
        evidence.either_number = example(is_point & is_comma & (point != comma))
        evidence.not_number = example(~marks & ~(is_point if evidence.point >= evidence.comma else is_comma))
        if evidence.point == evidence.values and stays_coded and column.is_all_digits():
            readings[DIGITS] = readings["text"]
        elif evidence.point == evidence.values:
            readings["point"] = spread(point, is_point)
            if evidence.values <= MOST_CODES and any(map(column.has_character, ".eE")):
                evidence.spellings = sorted(set(column.values.filter(is_point).to_pylist()))
        if evidence.comma == evidence.values and (evidence.either_number or evidence.point < evidence.values):
            readings["comma"] = spread(comma, is_comma)
    if 0 < evidence.point == evidence.values or (access_log and column.literal and not surely_time):
        evidence.not_time = example(~marks)
        return readings, evidence
    day, month, offsets = times = read_dates(column, surely_time)
    is_day, is_month = day != NO_TIME, month != NO_TIME
    is_time = is_day | is_month
    evidence.not_time = example(~marks & ~is_time)
    if is_time.any():
        evidence.times, evidence.day, evidence.month = int(is_time.sum()), int(is_day.sum()), int(is_month.sum())
        zoned = times.zoned & is_time
        evidence.zoned = int(zoned.sum())
        evidence.not_times = column.values.take(np.flatnonzero(~marks & ~is_time)[:2]).to_pylist()
        evidence.either_date = example(is_day & is_month & (day != month))
        readings["day"] = spread(day, is_day)
        evidence.day_samples = evidence.month_samples = samples(day[zoned & is_day], offsets[zoned & is_day])
        if (is_month & (day != month)).any():
            readings["month"] = spread(month, is_month)
            evidence.month_samples = samples(month[zoned & is_month], offsets[zoned & is_month])
        if evidence.zoned:
            readings["zoned"] = spread(np.ones(len(zoned), np.int64), zoned)
    return readings, evidence


def _fractions(numbers: NDArray[np.float64]) -> int:
    """Count the numbers that are not whole, or are too large for a float to hold exactly."""
    return int(((numbers != np.rint(numbers)) | (np.abs(numbers) >= 2**53)).sum())
