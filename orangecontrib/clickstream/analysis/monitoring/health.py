"""Are the data themselves whole? A column can go blank, a day can be missing, and the traffic can collapse."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ...base.errors import listing
from ...base.text import amount, percent
from ...counts import Counts, Floats
from ...discovery.stats.significance import LOG_10
from ...discovery.stats.swings import USUAL_DOF, Days, Swing, log_ratio, spread_of_change, weekdays, z_of_count
from ...rules import Condition, RuleModel
from ...rules.spellings import in_any_spelling
from .periods import Periods, labels_of
from .result import BLANK, COLLAPSE, MISSING_DAY, Alarm
from .scales import learned_traffic, traffic_scale

FEWEST_TRIALS = 20
"""A day that usually has fewer may well have none, and shows no column to be blank."""
BLANK_LEFT = 0.5
"""A full column is blank when this share of it is left. One that was half empty must lose more: a quarter is left."""
NEARLY_ALL = 0.95
COLLAPSED = 0.5
USUAL_TRAFFIC_SWING = 0.25


def common_levels(model: RuleModel, counts: Counts, name: str) -> NDArray[np.intp]:
    """Give each cell's place among the values of an attribute that were common in training. Others come last."""
    assert model.history is not None
    at, values = counts.index(name), model.history.values[name]
    place = np.full(len(counts.attributes[at].values) + 1, len(values))
    for number, value in enumerate(values):
        condition = in_any_spelling(Condition(name, "equal", (value.label,)), model.spellings)
        place[condition.members(counts.attributes[at])] = number
    return place[counts.codes[at].astype(np.intp) + 1]


def blank_columns(model: RuleModel, counts: Counts, periods: Periods) -> Iterator[tuple[Alarm, NDArray[np.bool_]]]:
    """Find the attributes that have lost their values, or have only unknown ones. Give each with its days."""
    history, side, scale = model.history, periods.days, traffic_scale(model)
    traffic = scale.exposure(side.trials, side.positives)
    trials = periods.by_day(traffic)

    def shares(cells: NDArray[np.bool_]) -> Floats:
        """Give the share by day. A day with few trials takes that of all the days."""
        own = periods.by_day(traffic * cells[side.cell])
        overall = own.sum() / trials.sum() if trials.sum() >= FEWEST_TRIALS else 0.0
        return np.where(trials >= FEWEST_TRIALS, own / np.maximum(trials, FEWEST_TRIALS), overall)

    for name in counts.names:
        if history is not None and name not in history.missing:
            continue
        now = shares(counts.codes[counts.index(name)] < 0)
        if history is not None:
            usual = history.missing[name]
            # Of a column that was mostly empty anyway, a day must lack many values that it would have had.
            is_telling = not usual or (1 - usual) * trials.mean() >= FEWEST_TRIALS
            is_blank = (1 - now <= BLANK_LEFT * (1 - usual) ** 2) & is_telling
            then = f", against {percent(usual, 2)} when the rules were learned"
        else:
            is_blank, then = (now >= NEARLY_ALL) & (name in model.used_attributes), ""
        problem = (
            f"has gone blank{{}}: it is missing in {percent(now[is_blank].max(initial=0), 2)} of the traffic{then}"
        )
        if not is_blank.any() and history and (values := history.values.get(name)):
            known = sum(scale.exposure(value.trials, value.positives) for value in values)
            were_all = known >= NEARLY_ALL * learned_traffic(model)
            is_unknown = shares(common_levels(model, counts, name) == len(values)) >= NEARLY_ALL
            is_blank = is_unknown & were_all & (name in model.used_attributes)
            problem = "has lost the values that the rules know{}"
        if is_blank.any():
            first = periods.of_day[is_blank.argmax()]
            # A day with few trials cannot show that the column is whole again.
            is_over = bool(not is_blank[-1] and trials[-1] >= FEWEST_TRIALS)
            last = periods.of_day[is_blank].max() if is_over else len(periods) - 1
            text = f"The column {name!r} {problem.format(periods.span(first, last))}."
            yield Alarm(BLANK, name, str(periods.labels[first]), text, math.nan, over=is_over), is_blank


class Traffic:
    """Traffic knows how many trials a day usually has, by its weekday. Of a ratio, it follows the denser side."""

    def __init__(self, model: RuleModel) -> None:
        self.scale, nouns = traffic_scale(model), model.target.nouns
        self.counted = nouns.of_gains if self.scale.is_inverse else nouns.of_trials
        self.swing, self.usual, self.weekdays = Swing(USUAL_TRAFFIC_SWING**2, USUAL_DOF), 0.0, np.arange(7)
        if model.history is not None and model.history.days:
            days = np.array([day.date for day in model.history.days], "datetime64[D]")
            trials = np.array([self.scale.exposure(day.trials, day.positives) for day in model.history.days])
            self.usual = float(trials.mean())
            self.swing = Swing.of_site(days, trials, np.full(len(days), self.usual)) or self.swing
            # A weekday that was absent time and again, as a shop's Sunday is, is not missed.
            absent = np.bincount(weekdays(np.setdiff1d(np.arange(days[0], days[-1]), days)), minlength=7)
            self.weekdays = np.flatnonzero(absent < np.bincount(weekdays(days), minlength=7) / 2 + 0.25)
        elif model.period is not None:
            self.usual = learned_traffic(model) / len(
                np.arange(*np.array(model.period, "datetime64[D]") + np.arange(2))
            )

    def missing_days(self, days: Days, first: np.datetime64, last: np.datetime64) -> Iterator[Alarm]:
        """Raise an alarm for each run from `first` to `last` that should have had trials, and is not among the days."""
        absent = self._usually_open(np.setdiff1d(np.arange(first, last + 1), days))
        absent = absent[self._expected(absent) >= FEWEST_TRIALS]
        if len(absent) > len(days) and len(days) > 1 and np.diff(days).astype(int).min() >= 7:
            return  # A report by week.
        for run in np.split(absent, np.flatnonzero(np.diff(absent).astype(int) > 1) + 1) if len(absent) else ():
            when = f"on {run[0]}" if len(run) == 1 else f"from {run[0]} to {run[-1]}"
            yield Alarm(
                MISSING_DAY, "", str(run[0]), f"There are no data {when}.", math.nan, over=bool(run[-1] < days[-1])
            )

    def collapse(self, counts: Counts, periods: Periods, idle: Days, alpha: float) -> Iterator[Alarm]:
        """Raise an alarm if some days have under half of their usual trials, and fewer than swings explain.

        The input covers the `idle` days too, and they have no trials.
        """
        side = periods.days
        days = np.union1d(side.labels, self._usually_open(idle))
        seen, is_whole, own = np.zeros(len(days)), np.ones(len(days), bool), np.searchsorted(days, side.labels)
        seen[own] = periods.by_day(self.scale.exposure(side.trials, side.positives))
        is_whole[own] = _whole_days(counts, periods)
        expected, log_ps = self._expected(days), np.zeros(len(days))
        doubts = self.swing.level_variances[self.swing.groups[weekdays(days)]]
        for day in np.flatnonzero((seen < COLLAPSED * expected) & is_whole):
            log_ps[day] = self._log_p_of_fall(seen[day], expected[day], doubts[day]) + math.log(len(days))
        low = np.flatnonzero(log_ps <= math.log(alpha))
        if len(low):
            text = self._collapse_text(days[low], seen[low].mean(), expected[low].mean())
            period, is_over = str(labels_of(days, periods.length)[low[0]]), bool(seen[-1] >= COLLAPSED * expected[-1])
            yield Alarm(COLLAPSE, "", period, text, log_ps.min() / LOG_10, over=is_over)

    def standstill(self, days: Days, period: str, alpha: float) -> Iterator[Alarm]:
        """Raise an alarm for an input with no trials at all, unless its days may well have none.

        If they are not known, it is taken for one usual day.
        """
        if not self.usual:
            yield Alarm(COLLAPSE, "", period, f"The traffic has collapsed to {self.counted(0)}.", math.nan)
            return
        open_days = self._usually_open(days)
        expected = self._expected(open_days) if len(days) else np.array([self.usual])
        if len(expected) and (log_p := self._log_p_of_fall(0, expected.sum(), 0)) <= math.log(alpha):
            yield Alarm(COLLAPSE, "", period, self._collapse_text(open_days, 0, expected.mean()), log_p / LOG_10)

    def _log_p_of_fall(self, seen: float, expected: float, doubt: float) -> float:
        """Test, on one side, whether so few trials are fewer than swings and the `doubt` about their level explain."""
        z = float(z_of_count(seen, expected))
        spread = spread_of_change(log_ratio(seen, expected), z, self.swing.variance + doubt, self.swing.dof)
        return spread.log_p(z) - math.log(2)

    def _collapse_text(self, days: Days, seen: float, expected: float) -> str:
        when = f" on {listing(days.astype(str), 3)}".replace("'", "") if len(days) else ""
        figures = f"{self.counted(round(seen))} a day, where {amount(round(expected))} are usual"
        return f"The traffic has collapsed{when}: {figures}."

    def _usually_open(self, days: Days) -> Days:
        return days[np.isin(weekdays(days), self.weekdays)]

    def _expected(self, days: Days) -> Floats:
        return self.usual * self.swing.factors(days)


def _whole_days(counts: Counts, periods: Periods) -> NDArray[np.bool_]:
    """Mark the days that the input covers. A log may begin within a day, and then is cut within its last one too."""
    side, is_whole = periods.days, np.ones(len(periods.days.labels), bool)
    if counts.input_rows is not None or len(is_whole) < 2:
        return is_whole
    if "hour" not in counts.names:
        is_whole[0] = False
        return is_whole
    at = counts.index("hour")
    hours = np.append(counts.attributes[at].numbers, np.nan)[counts.codes[at][side.cell]]
    if not (hours[side.group == 0] <= 1).any():
        is_whole[[0, -1]] = False
    return is_whole
