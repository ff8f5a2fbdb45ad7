"""Traffic and rate are drawn by day, so that a missing day stands out."""

import numpy as np
import pandas as pd
import pyqtgraph as pg
from AnyQt.QtCore import QPointF

from ...base.text import percent, plural
from ..common.plots import Plot, day_tick, percent_tick
from ..common.theme import colour


class DayPlot(Plot):
    """This plot has a bar for each day's events or, with `rates`, a line for its rate. Missing days are shaded."""

    def __init__(self, rates: bool = False, placeholder: str = "") -> None:
        super().__init__(placeholder=placeholder)
        self.rates = rates
        self.days, self.noun = pd.DataFrame(), "row"

    def set_days(self, days: pd.DataFrame | None, noun: str = "row") -> None:
        """Draw a frame of `day`, `events` and, if they have an outcome, `positives`. `noun` names an event."""
        if days is None or (self.rates and "positives" not in days):
            days = pd.DataFrame()
        self.days, self.noun = days, noun
        self.redraw()

    def draw(self) -> None:
        if self.days.empty:
            return
        day, events = self.days["day"].to_numpy(), self.days["events"].to_numpy()
        heights = self.days["positives"].to_numpy() / events if self.rates else events
        top = max(heights.max(), 1e-3) * 1.1
        gap = np.diff(day) > 1
        if gap.any():
            ends = {"x0": day[:-1][gap] + 0.5, "x1": day[1:][gap] - 0.5}
            self.plotItem.addItem(pg.BarGraphItem(**ends, height=top, brush=colour("high", 0.35), pen=None))
        if self.rates:
            dots = {"symbol": "o", "symbolSize": 4, "symbolBrush": colour("text"), "symbolPen": None}
            line = pg.PlotDataItem(day, heights, connect=np.append(~gap, False), pen=colour("text"), **dots)
            self.plotItem.addItem(line)
            self.set_axis("left", "Rate", percent_tick)
        else:
            bars = pg.BarGraphItem(x=day, height=heights, width=0.8, brush=colour("low", 0.75), pen=None)
            self.plotItem.addItem(bars)
            self.set_axis("left", f"{self.noun.capitalize()}s")
        self.set_axis("bottom")
        ticks = range(day[0], day[-1] + 1, (day[-1] - day[0]) // 5 + 1)
        self.plotItem.getAxis("bottom").setTicks([[(tick, day_tick(tick)) for tick in ticks]])
        self.plotItem.setXRange(day[0] - 0.6, day[-1] + 0.6, padding=0.04)
        self.plotItem.setYRange(0, top, padding=0)

    def tip(self, point: QPointF) -> str:
        day = round(point.x())
        if not self.days["day"].iloc[0] <= day <= self.days["day"].iloc[-1]:
            return ""
        row = self.days[self.days["day"] == day].sum()
        rate = f", rate {percent(row['positives'] / row['events'])}" if row["events"] and "positives" in row else ""
        return f"{np.datetime64(day, 'D').item():%a %d %b %Y}\n{plural(row['events'], self.noun)}{rate}"
