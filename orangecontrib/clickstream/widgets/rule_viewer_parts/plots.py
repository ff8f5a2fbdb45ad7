"""Plots of many rules, in which a click or a dragged box selects some."""

import numpy as np
import pandas as pd
import pyqtgraph as pg
from AnyQt.QtCore import QPoint, QPointF, QRect, QRectF, Qt, QTimer, Signal
from AnyQt.QtGui import QColor, QMouseEvent, QTransform
from AnyQt.QtWidgets import QRubberBand
from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols

from ...base.text import percent, plural
from ...counts import Floats
from ...present.catalogue import Positions
from ...present.chance import Chance
from ...present.rules import overall_rates
from ...present.tables import rate_name, rate_text, size_text
from ...rules import RuleModel
from ..common.listings import rate_tick
from ..common.plots import Plot, percent_tick
from ..common.theme import colour

NONE: Positions = np.empty(0, np.intp)
_DOWN = QTransform.fromScale(1, -1).map(Symbols["t1"])  # Orange turns pyqtgraph's own "t" upwards.
MOST_BARS = 150
MOST_NAMED = 4
"""The names of more rules than this would cover each other."""
REACH = 6
"""How many pixels a click may miss a rule by."""


class RulePlot(Plot):
    """`shown` and `selected` are positions in the frame. A plot draws itself after the table, or when it is shown."""

    picked = Signal(object, bool)
    """The positions clicked, and whether they add to the selection."""
    rules: RuleModel | None = None
    shown = selected = NONE
    _stale = False

    def __init__(self, placeholder: str = "No rules to show.") -> None:
        super().__init__(placeholder=placeholder)
        self.frame = pd.DataFrame()
        self._band = QRubberBand(QRubberBand.Rectangle, self.viewport())
        self._soon = QTimer(self, singleShot=True, interval=0, timeout=self.refresh)
        self._pressed: QPoint | None = None

    def set_rules(self, rules: RuleModel | None, frame: pd.DataFrame, shown: Positions, selected: Positions) -> None:
        self.rules, self.frame, self.shown, self.selected = rules, frame, shown, selected
        self._stale = True
        if self.isVisible():
            self._soon.start()

    def refresh(self) -> None:
        if self._stale:
            self._stale = False
            self.redraw()

    def within(self, box: QRectF) -> Positions:
        """Find the rules that touch a box in the data's coordinates, the nearest to its centre first."""
        raise NotImplementedError

    def column(self, name: str, positions: Positions) -> Floats:
        return self.frame[name].to_numpy()[positions]

    def finite(self, positions: Positions) -> Positions:
        """Leave out the rules whose ratio is infinite, which no axis can hold."""
        return positions[np.isfinite(self.column("rate", positions))] if len(positions) else positions

    def describe(self, position: int) -> str:
        assert self.rules is not None
        rule, target = self.rules.rules[position], self.rules.target
        text = f"{rule.text}\n{rate_text(target)(rule.rate)} in {size_text(target, rule.trials, rule.positives)}"
        return text if rule.expected is None else f"{text}\n{rate_text(target)(rule.expected)} expected"

    def tip(self, point: QPointF) -> str:
        near = self._near(point)
        others = f"\nand {plural(len(near) - 1, 'other rule')} here" if len(near) > 1 else ""
        return self.describe(near[0]) + others if len(near) else ""

    def showEvent(self, event: object) -> None:
        super().showEvent(event)
        self.refresh()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = event.pos() if event.button() == Qt.LeftButton and self.plotItem.items else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed is not None:
            self._band.setGeometry(QRect(self._pressed, event.pos()).normalized())
            self._band.show()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        start, self._pressed = self._pressed, None
        self._band.hide()
        if start is None:
            return
        first, last = (self.plotItem.vb.mapSceneToView(self.mapToScene(point)) for point in (start, event.pos()))
        dragged = (event.pos() - start).manhattanLength() > REACH
        found = self.within(QRectF(first, last).normalized()) if dragged else self.clicked(last)
        self.picked.emit(found, bool(event.modifiers() & (Qt.ControlModifier | Qt.ShiftModifier)))

    def clicked(self, point: QPointF) -> Positions:
        return self._near(point)[:1]

    def _near(self, point: QPointF) -> Positions:
        width, height = (REACH * size for size in self.plotItem.vb.viewPixelSize())
        return self.within(QRectF(point.x() - width, point.y() - height, 2 * width, 2 * height))

    def _set_rate_axis(self) -> None:
        assert self.rules is not None
        self.set_axis("left", rate_name(self.rules.target), rate_tick(self.rules.target))


class _AlikePoints(pg.ScatterPlotItem):
    """These points share one style, which pyqtgraph would otherwise look up for each."""

    def updateSpots(self, dataSet: object = None) -> None:
        super().updateSpots(self.data[:1])
        self.data["sourceRect"] = self.data["sourceRect"][:1]


class ScatterPlot(RulePlot):
    """High rules point up and low ones down, so colour is never the only sign."""

    def points(self, positions: Positions) -> tuple[Floats, Floats]:
        raise NotImplementedError

    def add_points(self) -> None:
        size = 11 if len(self.shown) < 300 else 7
        selected = self.selected[np.isin(self.selected, self.shown)]
        self._add_triangles(self.shown, 0.55 if len(selected) else 0.8, size, pen=None)
        self._add_triangles(selected, 1, size + 3, pen=pg.mkPen(colour("text"), width=1.5))

    def _add_triangles(self, positions: Positions, opacity: float, size: int, pen: object) -> None:
        high = self.column("direction", positions) == "high"
        for direction, symbol, own in (("high", "t1", positions[high]), ("low", _DOWN, positions[~high])):
            x, y = _thinned(*self.points(own))
            brush = colour(direction, opacity)
            self.plotItem.addItem(_AlikePoints(x, y, symbol=symbol, size=size, brush=brush, pen=pen))

    def within(self, box: QRectF) -> Positions:
        x, y = self.points(self.shown)
        with np.errstate(divide="ignore", invalid="ignore"):
            distance = np.maximum(abs(x - box.center().x()) / box.width(), abs(y - box.center().y()) / box.height())
        inside = np.flatnonzero(distance <= 0.5)
        return self.shown[inside[np.argsort(distance[inside], kind="stable")]]


def _thinned(x: Floats, y: Floats, cells: int = 48) -> tuple[Floats, Floats]:
    """Keep one point for each cell of a grid, where there are too many to tell apart or to draw quickly."""
    finite = np.isfinite(x) & np.isfinite(y)
    x, y = x[finite], y[finite]
    if len(x) <= 1000:
        return x, y
    across, up = (((v - v.min()) / (np.ptp(v) or 1) * n).astype(int) for v, n in ((x, 2 * cells), (y, cells)))
    last_in_cell = np.full((2 * cells + 1, cells + 1), -1)
    last_in_cell[across, up] = np.arange(len(x))
    kept = last_in_cell[last_in_cell >= 0]
    return x[kept], y[kept]


class FunnelPlot(ScatterPlot):
    """This plots rate against coverage, over the rates that chance allows."""

    chance: Chance | None = None

    def points(self, positions: Positions) -> tuple[Floats, Floats]:
        return np.log10(np.maximum(self.column("coverage", positions), 1e-12)), self.column("rate", positions)

    def draw(self) -> None:
        if self.rules is None or not len(shown := self.finite(self.shown)):
            return
        x, y = self.points(shown)
        overall, expected = overall_rates(self.frame, self.rules)[shown], self.column("expected", shown)
        if self.chance is not None:
            self._add_chance(self.chance, self.rules.baselines[0].trials, shown[:MOST_BARS])
        for rate in pd.unique(overall.round(12)):
            self.add_baseline(rate)
        self.add_points()
        self._set_rate_axis()
        title = f"Each triangle is a rule, at its share of all {self.rules.target.nouns.trials}"
        self.set_axis("bottom", title, percent_tick, log=True)
        self._name_points(shown, x, y)
        least, most = np.nanmin([y, overall, expected]), np.nanmax([y, overall, expected])
        self.plotItem.setXRange(min(x.min() - 0.25, -1), 0, padding=0.02)
        self.plotItem.setYRange(0 if 0 < least < most / 2 else least, most, padding=0.08)

    def _name_points(self, shown: Positions, x: Floats, y: Floats) -> None:
        if len(shown) > MOST_NAMED:
            return
        for text, across, up in zip(self.column("rule", shown), x, y, strict=True):
            label = pg.TextItem(self.fontMetrics().elidedText(text, Qt.ElideRight, 200) + "  ", colour("text"))
            label.setAnchor((1, 0.5))
            label.setPos(across, up)
            self.plotItem.addItem(label, ignoreBounds=True)

    def _add_chance(self, chance: Chance, trials: float, shown: Positions) -> None:
        """Draw one funnel, or for each rule a bar from its expected rate towards it, and a line all the way."""
        wanted = shown if chance.is_by_rule else slice(None)
        x, legend = np.log10(chance.trials[wanted] / trials), self.add_legend()
        expected, rates = self.column("expected", shown), self.column("rate", shown)
        for name, band, opacity in (
            ("Chance reaches this far in so large a search", chance.whole_search, 0.16),
            ("Chance reaches this far in a single test", chance.one_test, 0.34),
        ):
            if chance.is_by_rule:
                pen = pg.mkPen(colour("default", opacity), width=9)
                pen.setCapStyle(Qt.FlatCap)
                self._add_uprights(x, expected, np.where(rates < expected, band[0][shown], band[1][shown]), pen)
            else:
                edges = [pg.PlotCurveItem(x, edge) for edge in band]
                self.plotItem.addItem(pg.FillBetweenItem(*edges, brush=colour("default", opacity)))
            legend.addItem(pg.ScatterPlotItem(symbol="s", size=11, brush=colour("default", opacity), pen=None), name)
        if chance.is_by_rule:
            self._add_uprights(x, expected, rates, colour("default", 0.7))

    def _add_uprights(self, x: Floats, start: Floats, end: Floats, pen: object) -> None:
        ends = np.column_stack([start, end]).ravel()
        self.plotItem.addItem(pg.PlotCurveItem(x.repeat(2), ends, connect="pairs", pen=pen), ignoreBounds=True)


class RocPlot(ScatterPlot):
    """This plots each rule's share of the positives against its share of the negatives."""

    def points(self, positions: Positions) -> tuple[Floats, Floats]:
        trials, positives = self.column("trials", positions), self.column("positives", positions)
        everything = trials / self.column("coverage", positions)
        all_positives = everything * (self.column("rate", positions) - self.column("bias", positions))
        return (trials - positives) / (everything - all_positives), positives / all_positives

    def draw(self) -> None:
        if self.rules is None or not len(self.shown) or not self.rules.family.is_binomial:
            return
        self.plotItem.addItem(pg.InfiniteLine((0, 0), 45, pg.mkPen(colour("default"), style=Qt.DashLine)))
        self.add_points()
        nouns = self.rules.target.nouns
        self.set_axis("bottom", f"Share of the other {nouns.trials} (false positive rate)", percent_tick)
        self.set_axis("left", "True positive rate", percent_tick)
        most = min(1.1 * np.nanmax(self.points(self.shown), initial=1e-6), 1)
        self.plotItem.setRange(xRange=(0, most), yRange=(0, most), padding=0.04)


class RegionPlot(RulePlot):
    """Each rule is a bar from the overall rate, as wide as its coverage (Kliger 2012, figure 12)."""

    def _bars(self) -> tuple[Positions, Floats, Floats, Floats]:
        """Give the rules from the highest rate down, the bars' edges, and their feet and heads."""
        first = self.finite(self.shown)[:MOST_BARS]
        order = first[np.argsort(-self.column("bias", first), kind="stable")]
        rates = self.column("rate", order)
        return order, np.append(0, np.cumsum(self.column("coverage", order))), rates - self.column("bias", order), rates

    def draw(self) -> None:
        if self.rules is None or not len(self.finite(self.shown)):
            return
        order, edges, feet, heads = self._bars()
        chosen, sides = np.isin(order, self.selected), np.where(heads > feet, "high", "low")
        opacities = np.where(chosen, 1, 0.4 if chosen.any() else 0.7)
        brushes = list(map(colour, sides, opacities))
        pens = [pg.mkPen(colour("text") if on else colour(side)) for side, on in zip(sides, chosen, strict=True)]
        self.plotItem.addItem(
            pg.BarGraphItem(x0=edges[:-1], x1=edges[1:], y0=feet, y1=heads, brushes=brushes, pens=pens)
        )
        self.add_baseline(feet[0])
        self._set_rate_axis()
        which = f"the first {MOST_BARS} rules" if len(self.shown) > MOST_BARS else "the rules"
        self.set_axis(
            "bottom", f"Share of all {self.rules.target.nouns.trials}, with {which} side by side", percent_tick
        )

    def within(self, box: QRectF) -> Positions:
        order, edges, feet, heads = self._bars()
        across = (edges[1:] >= box.left()) & (edges[:-1] <= box.right())
        touching = np.flatnonzero(
            across & (np.maximum(feet, heads) >= box.top()) & (np.minimum(feet, heads) <= box.bottom())
        )
        gap = np.maximum(edges[:-1] - box.center().x(), box.center().x() - edges[1:])
        return order[touching[np.argsort(gap[touching], kind="stable")]]


class OverlapPlot(RulePlot):
    """Each cell is the share of its row's trials that its column's rule covers too."""

    compared = NONE
    shares: Floats = np.empty((0, 0))

    def set_overlap(self, compared: Positions, shares: Floats) -> None:
        self.compared, self.shares = compared, shares
        self.set_rules(self.rules, self.frame, self.shown, self.selected)

    def draw(self) -> None:
        count = len(self.compared)
        if self.rules is None or not count:
            return
        rows, columns = np.nonzero(self.shares > 0)
        rules = [self.rules.rules[position] for position in self.compared]
        brushes: list[QColor] = [
            colour("default", 0.25) if row == column else colour("green", 0.1 + 0.9 * min(self.shares[row, column], 1))
            for row, column in zip(rows, columns, strict=True)
        ]
        self.plotItem.addItem(pg.BarGraphItem(x=columns, y=rows, width=0.94, height=0.9, brushes=brushes, pen=None))
        if len(chosen := np.flatnonzero(np.isin(self.compared, self.selected))):
            outline = {"brush": colour("text", 0), "pen": colour("text")}
            self.plotItem.addItem(pg.BarGraphItem(x0=-0.5, x1=count - 0.5, y=chosen, height=1, **outline))
        texts = [self.fontMetrics().elidedText(rule.text, Qt.ElideRight, 250) for rule in rules]
        self.set_axis("left", labels=[f"{text}  {number}" for number, text in enumerate(texts, 1)])
        title = f"Share of the row's {self.rules.target.nouns.trials} that each rule covers"
        self.set_axis("bottom", title, labels=[str(number + 1) for number in range(count)])
        self.plotItem.invertY(True)
        self.plotItem.setRange(xRange=(-0.55, count - 0.45), yRange=(-0.55, count - 0.45), padding=0)

    def within(self, box: QRectF) -> Positions:
        rows = np.arange(len(self.compared))
        return self.compared[(rows >= box.top() - 0.5) & (rows <= box.bottom() + 0.5)]

    def clicked(self, point: QPointF) -> Positions:
        return pd.unique(self.compared[self._cell(point)])

    def tip(self, point: QPointF) -> str:
        if self.rules is None or not (cell := self._cell(point)):
            return ""
        row, column = (self.rules.rules[position].text for position in self.compared[cell])
        share = percent(self.shares[cell[0], cell[1]])
        return f"{share} of the {self.rules.target.nouns.trials} of\n{row}\nalso meet\n{column}"

    def _cell(self, point: QPointF) -> list[int]:
        cell = [round(point.y()), round(point.x())]
        return cell if min(cell) >= 0 and max(cell) < len(self.compared) else []
