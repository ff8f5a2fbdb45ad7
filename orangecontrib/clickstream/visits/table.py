"""Visits: who came when, and the path that they took."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ..base.errors import ClickstreamError
from ..base.text import natural_order
from ..context.calendar import WEEKDAYS
from ..counts.clocks import wall_clock
from ..counts.coding import recoded, without_unused
from ..events.zones import DAY
from ..options import PredictionSettings
from ..options.times import zone_named
from .paths import PLACES, RANGES, Paths

VISITOR, START, WEEKDAY, HOUR, ABSENCE = "visitor", "start", "weekday", "hour", "days since last visit"
ENTRY, EXIT, DURATION, LENGTH = "entry page", "exit page", "duration", "length"
CATEGORY_COLUMNS = tuple(f"category {place + 1}" for place in range(PLACES))
RANGE_COLUMNS = tuple(f"range {place + 1}" for place in range(PLACES))
AT_START, AFTER_FIRST_PAGE, AT_END = "at the start", "after the first page", "at the end"

_OUTCOMES = (*CATEGORY_COLUMNS, *RANGE_COLUMNS, LENGTH, "page views", DURATION, "bounce", ENTRY, EXIT)
_OWN = (VISITOR, START, WEEKDAY, HOUR, ABSENCE, *_OUTCOMES)


@dataclass(frozen=True)
class Rejected:
    """This is a malformed line, with why it was left out."""

    file: str
    line: int
    reason: str
    text: str


@dataclass(frozen=True, eq=False)
class Visits:
    """Visits are in order of their start where that is known, and otherwise as they were given."""

    categories: tuple[str, ...]
    paths: Paths
    facts: pd.DataFrame
    """A row for each visit, with those columns that its source has and that its path does not tell."""
    attributes: tuple[str, ...] = ()
    """The columns of `facts` that describe the visitor or the circumstances, and are known at the start."""
    audit: Mapping[str, int] = field(default_factory=dict)
    rejects: tuple[Rejected, ...] = ()
    """The first of the malformed lines."""
    notes: tuple[str, ...] = ()

    @staticmethod
    def of(
        categories: Sequence[str],
        paths: Paths,
        facts: Mapping[str, ArrayLike],
        attributes: pd.DataFrame | None = None,
        time_zone: str = "UTC",
    ) -> Visits:
        """Put visits in order, and derive the calendar. In `facts`, `start` is in epoch seconds."""
        frame = pd.DataFrame(dict(facts), pd.RangeIndex(len(paths)))
        described = {
            f"{name} (given)" if name in _OWN else str(name): values.array
            for name, values in ({} if attributes is None else attributes).items()
        }
        frame = frame.assign(**described)
        for name in {VISITOR, ENTRY, EXIT} & set(frame):
            frame[name] = in_natural_order(frame[name])
        names = sorted(categories, key=natural_order)
        visits = Visits(tuple(names), paths.recoded(pd.Index(names).get_indexer(categories)), frame, tuple(described))
        if START not in frame:
            return visits
        ties = [frame[VISITOR].cat.codes] if VISITOR in frame else []
        visits = visits.take(np.lexsort([*ties, frame[START]]))
        return replace(visits, facts=_with_calendar(visits.facts, time_zone))

    def __len__(self) -> int:
        return len(self.paths)

    def take(self, rows: NDArray[np.intp]) -> Visits:
        return replace(self, paths=self.paths.take(rows), facts=self.facts.iloc[rows].reset_index(drop=True))

    def split(self, later: float = PredictionSettings.later) -> tuple[Visits, Visits]:
        """Split into the earlier visits, and about this share of later ones."""
        if not 0 < later < 1:
            raise ClickstreamError(f"The share of visits to test on must be between 0 and 1, not {later}.")
        cut = min(round(len(self) * (1 - later)), len(self) - 1)
        if START in self.facts and cut > 0:
            return self.split_at(self.facts[START].iloc[cut])
        return self.take(np.arange(max(cut, 0))), self.take(np.arange(max(cut, 0), len(self)))

    def split_at(self, moment: pd.Timestamp) -> tuple[Visits, Visits]:
        """Split into the visits that were over by then, and those that start from then on, without any under way."""
        start = self.facts[START]
        end = start + pd.to_timedelta(self.facts[DURATION], unit="s") if DURATION in self.facts else start
        return self.take(np.flatnonzero(end < moment)), self.take(np.flatnonzero(start >= moment))

    def to_frame(self) -> pd.DataFrame:
        """Give a row for each visit. `known(column)` tells when each column becomes known."""
        paths, frame = self.paths, self.facts.copy(deep=False)
        for place in range(PLACES):
            frame[CATEGORY_COLUMNS[place]] = pd.Categorical.from_codes(paths.categories_at(place), self.categories)
            frame[RANGE_COLUMNS[place]] = pd.Categorical.from_codes(paths.ranges_at(place), RANGES, ordered=True)
        frame[LENGTH] = pd.Categorical.from_codes(paths.long.astype(int), ["short", "long"])
        frame["page views"] = paths.page_views
        frame["bounce"] = pd.Categorical.from_codes((frame["page views"] == 1).astype(int), ["no", "yes"])
        order = [VISITOR, START, WEEKDAY, HOUR, ABSENCE, *self.attributes, *_OUTCOMES]
        return frame[[name for name in order if name in frame]]


def known(column: str) -> str:
    """Tell when a column of `Visits.to_frame` becomes known."""
    if column in (CATEGORY_COLUMNS[0], ENTRY):
        return AFTER_FIRST_PAGE
    return AT_END if column in _OUTCOMES else AT_START


def in_natural_order(values: pd.Series) -> pd.Series:
    """Turn values into categories whose order does not depend on the order of the rows."""
    coded = values.astype("category").cat
    codes, occurs = without_unused(coded.codes.to_numpy(), len(coded.categories))
    labels = coded.categories[occurs].astype(str)
    # Short before long puts 2 before 10, for a fraction of what sorting a million ids naturally costs.
    order = np.lexsort([labels.argsort().argsort(), labels.str.len()])
    ordered = pd.Categorical.from_codes(recoded(codes, order.argsort()), labels[order])
    return pd.Series(ordered, values.index, name=values.name)


def _with_calendar(facts: pd.DataFrame, time_zone: str) -> pd.DataFrame:
    """Turn the starts into local times, and add the weekday, the hour and the days since the last visit."""
    seconds = facts[START].astype(np.int64)
    start = pd.Series(seconds.to_numpy().astype("datetime64[s]")).dt.tz_localize("UTC")
    start = start.dt.tz_convert(zone_named(time_zone))
    local = wall_clock(start)
    weekday = pd.Categorical.from_codes(local.dt.day_of_week, WEEKDAYS, ordered=True)
    facts = facts.assign(**{START: start, WEEKDAY: weekday, HOUR: local.dt.hour})
    if VISITOR in facts:
        facts[ABSENCE] = seconds.groupby(facts[VISITOR], observed=True).diff() / DAY
    return facts
