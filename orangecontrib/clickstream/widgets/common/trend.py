"""A rate over time."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyqtgraph as pg
from AnyQt.QtCore import QPointF, Qt

from ...base.text import percent
from .plots import Plot, day_tick, percent_tick
from .theme import colour

MOST_DATES, MOST_DOTS = 6, 40


class Trend(NamedTuple):
    """A trend is a figure by day, beside a reference. `side` names its colour."""

    frame: pd.DataFrame
    """`day`, `rate` and `reference`; optionally `rate_low`, `rate_high` and `alarm`."""
    name: str
    reference: str
    side: str = "default"
    tick: Callable[[float], str] = percent_tick
    text: Callable[[float], str] = percent


class TrendPlot(Plot):
    """This plot draws a line in its interval, against a dashed reference, with a cross on each alarm."""

    trend: Trend | None = None

    def set_trend(self, trend: Trend | None) -> None:
        self.trend = trend
        self.redraw()

    def draw(self) -> None:
        if self.trend is None or not np.isfinite(self.trend.frame["rate"]).any():
            return
        frame = self.trend.frame[np.isfinite(self.trend.frame["rate"])]
        x, rate, reference = _day_numbers(frame), frame["rate"].to_numpy(), frame["reference"].to_numpy()
        ink, add = colour(self.trend.side), self.plotItem.addItem
        self.add_legend(offset=(8, 1), columns=3)
        shown = [rate, reference]
        if "rate_low" in frame:
            edges = [frame[key].to_numpy() for key in ("rate_low", "rate_high")]
            add(pg.FillBetweenItem(*(pg.PlotCurveItem(x, edge) for edge in edges), brush=colour(self.trend.side, 0.2)))
            shown += [np.median(edge[np.isfinite(edge)], keepdims=True) for edge in edges if np.isfinite(edge).any()]
        dots = {"symbol": "o", "symbolSize": 5, "symbolBrush": ink, "symbolPen": None} if len(x) <= MOST_DOTS else {}
        add(pg.PlotDataItem(x, rate, pen=pg.mkPen(ink, width=2), name=self.trend.name, **dots))
        dashes = pg.mkPen(colour("text", 0.7), style=Qt.DashLine)
        add(pg.PlotDataItem(x, reference, pen=dashes, name=self.trend.reference))
        if "alarm" in frame and (alarms := frame["alarm"].to_numpy(bool)).any():
            cross = {"symbol": "x", "size": 11, "brush": colour("text"), "pen": None}
            add(pg.ScatterPlotItem(x[alarms], rate[alarms], name="Alarm", **cross))
        self.set_axis("left", format=self.trend.tick)
        self.set_axis("bottom", format=day_tick)
        self.plotItem.getAxis("bottom").setTicks(
            [[(day, day_tick(day)) for day in x[:: math.ceil(len(x) / MOST_DATES)]]]
        )
        least, most = np.nanmin(np.concatenate([[0], *shown])), np.nanmax(np.concatenate(shown))
        self.plotItem.setYRange(least, most + 0.3 * (most - least), padding=0.03)
        self.plotItem.setXRange(x[0] - 0.5, x[-1] + 0.5, padding=0.1)

    def tip(self, point: QPointF) -> str:
        if self.trend is None:
            return ""
        row = self.trend.frame.iloc[int(np.abs(_day_numbers(self.trend.frame) - point.x()).argmin())]
        rate, reference = self.trend.text(row["rate"]), self.trend.text(row["reference"])
        return f"{pd.Timestamp(row['day']):%a %d %b %Y}\n{self.trend.name}: {rate}\n{self.trend.reference}: {reference}"


def _day_numbers(frame: pd.DataFrame) -> np.ndarray:
    return frame["day"].to_numpy("datetime64[D]").astype(float)
