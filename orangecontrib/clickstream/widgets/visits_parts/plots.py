"""The pictures of visits. A click on a bar or a box picks the visits in it."""

import math
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QPointF, QRectF, Qt, Signal
from AnyQt.QtGui import QColor, QMouseEvent, QPainterPath, QPen
from AnyQt.QtWidgets import QGraphicsPathItem
from numpy.typing import NDArray

from ...base.text import amount, percent, plural
from ...visits.pictures import FREQUENCY, LEAVES, OTHERS, Picture
from ...visits.table import HOUR, WEEKDAY
from ..common.plots import Plot
from ..common.theme import colour, series_colour

PLACE_NAMES = ("First", "Second", "Third", "Fourth")
# A box's width, where places are 1 apart; the gap between boxes and their least height, where all visits are 1 high.
_BOX, _GAP, _THINNEST = 0.07, 0.03, 0.004
_MOST_TICKS = 8


class PickingPlot(Plot):
    """This plot shows a `Picture`, and reports the group that the user clicks on."""

    picked = Signal(str, str, bool)
    """The grouping's key, the label, and whether it adds to the selection. A click on nothing has no key."""
    picture: Picture | None = None
    selection: Mapping[str, Collection[str]] = {}

    def show_picture(self, picture: Picture | None, selection: Mapping[str, Collection[str]]) -> None:
        self.picture, self.selection = picture, selection
        self.redraw()

    def group_at(self, point: QPointF) -> tuple[str, str] | None:
        """Find the grouping's key and the label of the group at this point."""
        raise NotImplementedError

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.picture is not None and event.button() == Qt.LeftButton:
            found = self.group_at(self.plotItem.vb.mapSceneToView(self.mapToScene(event.pos())))
            self.picked.emit(*(found or ("", "")), bool(event.modifiers() & (Qt.ControlModifier | Qt.ShiftModifier)))


class Bars(PickingPlot):
    """This plot has a bar for each group of the groupings with these keys, which have the same labels."""

    def __init__(self, keys: Sequence[str], title: str, unit: str, lacking: str = "", upright: bool = True) -> None:
        super().__init__(placeholder=lacking)
        self.keys, self.title, self.unit, self.upright = keys, title, unit, upright
        self.labels: Sequence[str] = ()
        self.plotItem.invertY(not upright)

    def draw(self) -> None:
        if self.picture is None or self.keys[0] not in self.picture.groupings:
            return
        self.labels = [label for label in self.picture.groupings[self.keys[0]].labels if label != LEAVES]
        rows, width = np.arange(len(self.labels)), 0.8 / len(self.keys)
        if len(self.keys) > 1:
            self.add_legend(offset=(-4, -4))
        for series, key in enumerate(self.keys):
            sizes, chosen = self.picture.sizes[key][: len(rows)], self.selection.get(key, self.labels)
            brushes = [series_colour(series, 0.85 if label in chosen else 0.25) for label in self.labels]
            across = rows - 0.4 + width * (series + 0.5)
            upright = {"x": across, "height": sizes, "width": width}
            shape = upright if self.upright else {"y": across, "x0": 0, "x1": sizes, "height": width}
            name = PLACE_NAMES[series] if len(self.keys) > 1 else None
            self.plotItem.addItem(
                pg.BarGraphItem(brush=series_colour(series), brushes=brushes, pen=None, name=name, **shape)
            )
        names, figures = ("bottom", "left") if self.upright else ("left", "bottom")
        step = math.ceil(len(rows) / _MOST_TICKS) if self.upright else 1
        short = [label[:3] if label.endswith("day") else label[:14] for label in self.labels]
        self.set_axis(names, self.title, labels=["" if at % step else text for at, text in enumerate(short)])
        self.set_axis(figures, f"{self.unit.capitalize()}s")

    def group_at(self, point: QPointF) -> tuple[str, str] | None:
        across = point.x() if self.upright else point.y()
        row = round(across)
        if not (self.plotItem.items and 0 <= row < len(self.labels) and abs(across - row) < 0.4):
            return None
        return self.keys[int((across - row + 0.4) / 0.8 * len(self.keys))], self.labels[row]

    def tip(self, point: QPointF) -> str:
        if self.picture is None or (found := self.group_at(point)) is None:
            return ""
        return f"{found[1]}: {plural(round(self.picture.sizes[found[0]][self.labels.index(found[1])]), self.unit)}"


class Flow(PickingPlot):
    """This plot has boxes for the categories at each place, and bands for the visits between them."""

    boxes: Mapping[tuple[str, str], QRectF] = {}

    def redraw(self) -> None:
        super().redraw()
        self.plotItem.hideAxis("left")

    def draw(self) -> None:
        self.boxes = boxes = {}
        if self.picture is None or not (total := self.picture.visits):
            return
        keys = self.picture.places
        labels = self.picture.groupings[keys[0]].labels
        tops = [self._tops(self.picture.sizes[key] / total) for key in keys]
        for place, key in enumerate(keys):
            for group in np.flatnonzero(self.picture.sizes[key]).tolist():
                height = max(self.picture.sizes[key][group] / total, _THINNEST)
                boxes[key, labels[group]] = box = QRectF(place - _BOX / 2, tops[place][group], _BOX, height)
                faint = bool(self.selection) and labels[group] not in self.selection.get(key, ())
                path = QPainterPath()
                path.addRect(box)
                self._fill(path, self._ink(labels, group, 0.35 if faint else 1))
                name = self.fontMetrics().elidedText(labels[group], Qt.ElideRight, 110)
                text = pg.TextItem(name, colour("text"), anchor=(1 if place == 0 else 0, 0.5))
                text.setPos(box.left() if place == 0 else box.right(), box.center().y())
                text.setZValue(1)
                self.plotItem.addItem(text)
        for place, (every, chosen) in enumerate(zip(self.picture.flows, self.picture.chosen_flows, strict=True)):
            starts = tops[place][:, None] + (every.cumsum(axis=1) - every) / total
            ends = tops[place + 1] + (every.cumsum(axis=0) - every) / total
            for sizes, opacity in [(every, 0.08), (chosen, 0.6)] if self.selection else [(every, 0.3)]:
                for source in range(len(labels)):
                    path = QPainterPath()
                    for target in np.flatnonzero(sizes[source]):
                        _band(path, place, starts[source, target], ends[source, target], sizes[source, target] / total)
                    self._fill(path, self._ink(labels, source, opacity))
        self.set_axis("bottom", labels=[f"{name} category" for name in PLACE_NAMES[: len(keys)]])
        self.plotItem.invertY(True)
        bottom = max(box.bottom() for box in boxes.values())
        self.plotItem.setRange(xRange=(-0.6, len(keys) - 0.4), yRange=(-0.03, bottom + 0.03), padding=0)

    def group_at(self, point: QPointF) -> tuple[str, str] | None:
        near = (key for key, box in self.boxes.items() if box.adjusted(-0.2, -_GAP / 2, 0.2, _GAP / 2).contains(point))
        return next(near, None)

    def tip(self, point: QPointF) -> str:
        if self.picture is None or (found := self.group_at(point)) is None:
            return ""
        size = self.picture.sizes[found[0]][self.picture.groupings[found[0]].labels.index(found[1])]
        return f"{found[1]}: {amount(size)} of the visits ({percent(size / self.picture.visits)})"

    @staticmethod
    def _tops(shares: NDArray[np.float64]) -> NDArray[np.float64]:
        """Place the boxes' upper edges, so that each has room for its name however thin it is."""
        room = np.where(shares > 0, np.maximum(shares + _GAP / 2, 1.6 * _GAP), 0)
        return room.cumsum() - (room + shares) / 2

    @staticmethod
    def _ink(labels: Sequence[str], group: int, opacity: float) -> QColor:
        return colour("default", opacity) if labels[group] in (OTHERS, LEAVES) else series_colour(group % 6, opacity)

    def _fill(self, path: QPainterPath, ink: QColor) -> None:
        path.setFillRule(Qt.WindingFill)
        item = QGraphicsPathItem(path)
        item.setBrush(ink)
        item.setPen(QPen(Qt.NoPen))
        self.plotItem.addItem(item)


def _band(path: QPainterPath, place: int, start: float, end: float, height: float) -> None:
    """Add a curved band from this place to the next, whose upper edge goes from `start` to `end`."""
    left, middle, right = place + _BOX / 2, place + 0.5, place + 1 - _BOX / 2
    path.moveTo(left, start)
    path.cubicTo(middle, start, middle, end, right, end)
    path.lineTo(right, end + height)
    path.cubicTo(middle, end + height, middle, start + height, left, start + height)
    path.closeSubpath()


def overview_bars() -> list[Bars]:
    return [
        Bars([FREQUENCY], "Visits a visitor", "visitor", "Visitors are not known."),
        Bars([WEEKDAY], "Weekday", "visit", "Times are not known."),
        Bars([HOUR], "Hour", "visit", "Times are not known."),
        Bars(Picture.places[:3], "", "visit", upright=False),
    ]
