"""Gain and calibration, with a curve for each learner, and one learner's rules as they held up."""

from collections.abc import Sequence
from html import escape

import numpy as np
import pandas as pd
import pyqtgraph as pg
from AnyQt.QtCore import QPointF, Qt

from ...analysis.confirmation import CONFIRMED, MOST_RULES_TESTED
from ...base.text import percent
from ...present.tables import rate_text
from ..common.listings import rate_tick
from ..common.plots import Plot, percent_tick
from ..common.theme import colour, series_colour
from .work import Held

# Lines and symbols differ too, so that colour is not the only sign.
STYLES = (Qt.SolidLine, Qt.DashLine, Qt.DashDotLine, Qt.DotLine)
SYMBOLS = ("o", "s", "t1", "d")
MOST_INTERVALS = 25
"""More would be a thicket that hides the dots."""


class LearnerPlot(Plot):
    learners: Sequence[Held] = ()

    def set_learners(self, learners: Sequence[Held]) -> None:
        self.learners = learners
        self.redraw()

    def add_diagonal(self) -> None:
        self.plotItem.addItem(pg.InfiniteLine((0, 0), 45, pg.mkPen(colour("default", 0.7))))


class GainPlot(LearnerPlot):
    """This plots the share of the positives that the trials ranked highest hold."""

    def draw(self) -> None:
        if not self.learners:
            return
        self.add_legend(offset=(-4, -8))
        self.add_diagonal()
        for at, learner in enumerate(self.learners):
            pen = pg.mkPen(series_colour(at), width=2, style=STYLES[at % len(STYLES)])
            self.plotItem.plot(
                learner.gain["coverage"].to_numpy(), learner.gain["gain"].to_numpy(), pen=pen, name=escape(learner.name)
            )
        nouns = self.learners[0].result.target.nouns
        self.set_axis("bottom", f"Share of the {nouns.trials}, the best first", percent_tick)
        self.set_axis("left", f"Their share of the {nouns.positives}", percent_tick)

    def tip(self, point: QPointF) -> str:
        share = min(max(point.x(), 0), 1)
        gains = (
            f"{each.name}: {percent(np.interp(share, each.gain['coverage'], each.gain['gain']))}"
            for each in self.learners
        )
        trials = self.learners[0].result.target.nouns.trials
        return "\n".join([f"The top {percent(share, 2)} of the {trials} hold", *gains])


class CalibrationPlot(LearnerPlot):
    """This plots held-out against predicted rates, which agree on the diagonal."""

    def draw(self) -> None:
        if not self.learners:
            return
        self.add_diagonal()
        for at, learner in enumerate(self.learners):
            x, y, low, high = (
                learner.calibration[key].to_numpy() for key in ("predicted", "rate", "rate_low", "rate_high")
            )
            ink = series_colour(at)
            self.plotItem.addItem(pg.ErrorBarItem(x=x, y=y, top=high - y, bottom=y - low, pen=ink))
            pen = pg.mkPen(series_colour(at, 0.5), style=STYLES[at % len(STYLES)])
            self.plotItem.plot(
                x, y, pen=pen, symbol=SYMBOLS[at % len(SYMBOLS)], symbolSize=7, symbolBrush=ink, symbolPen=None
            )
        target = self.learners[0].result.target
        self.set_axis("bottom", f"Predicted {target.noun}", rate_tick(target))
        self.set_axis("left", f"Held-out {target.noun}", rate_tick(target))


class HeldOutPlot(Plot):
    """Each rule is a dot. A real one lies near the diagonal, and one found by luck falls back to the overall rate."""

    learner: Held | None = None

    def set_learner(self, learner: Held | None) -> None:
        self.learner = learner
        self.redraw()

    def draw(self) -> None:
        if self.learner is None or not len(rules := self._rules()):
            return
        result, add = self.learner.result, self.plotItem.addItem
        overall = result.summary.loc["rate", "mean"]
        x, y, low, high = (
            rules[key].to_numpy() for key in ("rate", "held_out_rate", "held_out_rate_low", "held_out_rate_high")
        )
        least, most = min(x.min(), y.min(), overall), max(x.max(), y.max(), overall)
        ends = np.array([least, most]) + np.array([-0.08, 0.08]) * (most - least)
        self.add_legend(offset=(6, 2))
        add(pg.PlotDataItem(ends, ends, pen=pg.mkPen(colour("text", 0.7)), name="As it was found"))
        dashes = pg.mkPen(colour("default"), style=Qt.DashLine)
        add(pg.PlotDataItem(ends, [overall] * 2, pen=dashes, name=f"Overall {result.target.noun}"))
        if len(rules) <= MOST_INTERVALS:
            add(pg.ErrorBarItem(x=x, y=y, top=high - y, bottom=y - low, pen=colour("default", 0.6)))
        is_confirmed = (rules["verdict"] == CONFIRMED).to_numpy()
        for name, own, ink, symbol in (
            ("Confirmed", is_confirmed, "green", "o"),
            ("Not confirmed", ~is_confirmed, "amber", "x"),
        ):
            if own.any():
                add(pg.ScatterPlotItem(x[own], y[own], symbol=symbol, size=11, brush=colour(ink), pen=None, name=name))
        self.set_axis("bottom", f"{result.target.noun.capitalize()} where the rule was found", rate_tick(result.target))
        self.set_axis("left", f"Held-out {result.target.noun}", rate_tick(result.target))
        self.plotItem.setRange(xRange=ends, yRange=ends, padding=0)

    def tip(self, point: QPointF) -> str:
        if self.learner is None or not len(rules := self._rules()):
            return ""
        rule = rules.iloc[int(np.hypot(rules["rate"] - point.x(), rules["held_out_rate"] - point.y()).argmin())]
        found, held = map(rate_text(self.learner.result.target), (rule["rate"], rule["held_out_rate"]))
        return f"{rule['rule']}\nFound at {found}, held out {held}: {rule['verdict']}"

    def _rules(self) -> pd.DataFrame:
        assert self.learner is not None
        rules = self.learner.result.rules.head(MOST_RULES_TESTED)
        return rules[np.isfinite(rules["rate"]) & np.isfinite(rules["held_out_rate"])]
