"""The breakdown: each attribute with its values' rates, where a click drills into a value."""

from collections.abc import Sequence
from html import escape

import numpy as np
import pandas as pd
from AnyQt.QtCore import QModelIndex, QPointF, QRectF, Qt, Signal
from AnyQt.QtGui import QKeyEvent, QPainter, QPen
from AnyQt.QtWidgets import (
    QHeaderView,
    QLabel,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from ...present.tables import Listing
from ...rules import Conjunction
from ..common.forms import wrapped_label
from ..common.theme import colour
from .work import BrokenDown

BAR_KEY = "bar"
_BAR, _CONDITION, _POOLED = (Qt.UserRole + step for step in range(3))
ROWS_IN_VIEW = 20
"""Attributes that do not clearly differ are unfolded only while they start within so many rows."""
WIDEST_VALUE, NARROWEST_BAR = 340, 170
SIZEABLE_SHARE = 0.02

Scale = tuple[float, float]
"""The rates at the two ends of the bars' column."""


class BreakdownView(QWidget):
    """This view has the trail of values drilled into, a sentence on their rate, and the attributes within them."""

    moved = Signal(object)
    """The user wants the breakdown within these conditions."""
    widened = Signal(str)
    """The user wants more values of this attribute."""

    def __init__(self) -> None:
        super().__init__()
        self.within: Conjunction = ()
        self.trail = QLabel(textFormat=Qt.RichText, wordWrap=True)
        self.trail.setTextInteractionFlags(Qt.LinksAccessibleByMouse | Qt.LinksAccessibleByKeyboard)
        self.sentence = wrapped_label()
        self.tree = _Tree()
        layout = QVBoxLayout(self)
        for part in (self.trail, self.sentence):
            layout.addWidget(part)
        layout.addWidget(self.tree, 1)
        self.trail.linkActivated.connect(lambda steps: self.moved.emit(self.within[: int(steps)]))
        self.tree.itemClicked.connect(self._on_picked)
        self.tree.returned.connect(self._on_picked)

    def clear(self, reason: str) -> None:
        self.within = ()
        self.trail.clear()
        self.sentence.setText(reason)
        self.tree.clear()
        self.tree.setHeaderHidden(True)

    def show_breakdown(self, shown: BrokenDown) -> None:
        is_same_place = shown.within == self.within and self.tree.topLevelItemCount() == len(shown.attributes)
        was_open = [self.tree.topLevelItem(at).isExpanded() for at in range(self.tree.topLevelItemCount())]
        scrolled = self.tree.verticalScrollBar().value() if is_same_place else 0
        self.within = shown.within
        self.trail.setText(_trail_html(shown.steps))
        self.sentence.setText(shown.sentence)
        self.tree.clear()
        self.tree.setHeaderHidden(not shown.attributes)
        rows_above, scale = 0, _common_scale([each.values.frame for each in shown.attributes], shown.rate)
        for at, (name, heading, differs, values) in enumerate(shown.attributes):
            item = QTreeWidgetItem(self.tree, [heading])
            item.setFirstColumnSpanned(True)
            font = item.font(0)
            font.setBold(differs)
            item.setFont(0, font)
            self._add_values(item, name, values, shown.rate, scale)
            item.setExpanded(was_open[at] if is_same_place else differs or rows_above < ROWS_IN_VIEW)
            rows_above += 1 + item.childCount()
        if shown.attributes:
            self.tree.set_columns(shown.attributes[0].values)
        self.tree.doItemsLayout()
        self.tree.verticalScrollBar().setValue(scrolled)

    def _add_values(self, parent: QTreeWidgetItem, name: str, values: Listing, overall: float, scale: Scale) -> None:
        frame, keys = values.frame, [column.key for column in values.shown]
        bars = _across_the_cell(frame[["rate", "rate_low", "rate_high"]].to_numpy(float), overall, scale)
        for texts, row, bar in zip(values.texts()[1:], frame.to_dict("records"), bars, strict=True):
            item = QTreeWidgetItem(parent, texts)
            item.setData(keys.index(BAR_KEY), _BAR, (row["direction"], *bar))
            item.setData(0, _CONDITION, row["condition"])
            item.setData(0, _POOLED, name if row["values"] > 1 else None)
            action = "Click to look inside." if row["condition"] else "Click to list more." * (row["values"] > 1)
            for column, key in enumerate(keys):
                item.setToolTip(column, f"<qt>{escape(texts[0])}<br>{action}</qt>")
                if column:
                    item.setTextAlignment(column, Qt.AlignRight | Qt.AlignVCenter)
                if key == "difference":
                    item.setForeground(column, colour(row["direction"]))

    def _on_picked(self, item: QTreeWidgetItem) -> None:
        if item.parent() is None:
            item.setExpanded(not item.isExpanded())
        elif condition := item.data(0, _CONDITION):
            self.moved.emit((*self.within, condition))
        elif name := item.data(0, _POOLED):
            self.widened.emit(name)


class _Tree(QTreeWidget):
    returned = Signal(QTreeWidgetItem)

    def __init__(self) -> None:
        super().__init__(uniformRowHeights=True, alternatingRowColors=True, expandsOnDoubleClick=False)
        self.setSelectionMode(QTreeWidget.NoSelection)
        self.setItemDelegate(_BarDelegate(self))
        self.viewport().setCursor(Qt.PointingHandCursor)
        self.header().setStretchLastSection(False)
        self.setStyleSheet("QTreeView::item { padding: 2px 6px }")
        self._bar_column = 0

    def set_columns(self, values: Listing) -> None:
        self.setColumnCount(len(values.shown))
        for at, column in enumerate(values.shown):
            self.headerItem().setText(at, column.title)
            self.headerItem().setToolTip(at, column.tip)
            self.headerItem().setTextAlignment(at, (Qt.AlignRight if at else Qt.AlignLeft) | Qt.AlignVCenter)
            self.header().setSectionResizeMode(at, QHeaderView.Interactive)
            self.setColumnWidth(at, min(self._needed_width(at), WIDEST_VALUE))
        self._bar_column = [column.key for column in values.shown].index(BAR_KEY)
        self._stretch_bars()

    def resizeEvent(self, event: object) -> None:
        super().resizeEvent(event)
        self._stretch_bars()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key_Return, Qt.Key_Enter) and self.currentItem():
            self.returned.emit(self.currentItem())
        else:
            super().keyPressEvent(event)

    def _needed_width(self, column: int) -> int:
        """Measure the folded rows too, which Qt would pass over."""
        parents = [self.topLevelItem(at) for at in range(self.topLevelItemCount())]
        items = [self.headerItem(), *(each.child(at) for each in parents for at in range(each.childCount()))]
        widest = max(self.fontMetrics().horizontalAdvance(item.text(column)) for item in items)
        return widest + 22 + (0 if column else 2 * self.indentation())

    def _stretch_bars(self) -> None:
        spare = self.viewport().width() - self.header().length() + self.columnWidth(self._bar_column)
        self.setColumnWidth(self._bar_column, max(spare, NARROWEST_BAR))


class _BarDelegate(QStyledItemDelegate):
    """This draws a value's rate as a bar with its interval, against a dashed line for all the values."""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex) -> None:
        super().paint(painter, option, index)
        if (bar := index.data(_BAR)) is None:
            return
        box = option.rect.adjusted(10, 0, -6, 0)
        rate, low, high, zero, overall = (box.left() + box.width() * share for share in bar[1:])
        y = box.center().y() + 0.5
        painter.save()
        if not np.isnan(rate):
            painter.fillRect(QRectF(zero, box.top() + 3, rate - zero, box.height() - 6), colour(bar[0], 0.6))
        if not np.isnan(low + high):
            painter.setPen(QPen(colour("text"), 1))
            painter.drawLine(QPointF(low, y), QPointF(high, y))
        painter.setPen(QPen(colour("default"), 1, Qt.DashLine))
        painter.drawLine(QPointF(overall, box.top()), QPointF(overall, box.bottom()))
        painter.restore()


def _common_scale(frames: Sequence[pd.DataFrame], overall: float) -> Scale:
    """Choose one scale for all attributes, so that their bars can be compared.

    It holds every value that is sizeable or clearly differs. One lucky visit must not squeeze the others.
    """
    rates = [0, 1.4 * overall]
    for frame in frames:
        is_sizeable = frame["trials"] >= SIZEABLE_SHARE * frame["trials"].sum()
        rates += frame["rate"][is_sizeable | frame["direction"].isin(["high", "low"])].tolist()
    finite = np.nan_to_num(rates, posinf=0)
    return 1.15 * finite.min(), 1.15 * finite.max()


def _across_the_cell(figures: np.ndarray, overall: float, scale: Scale) -> list[list[float]]:
    """Place each row's rate and interval, zero and the overall rate between 0 and 1. What lies beyond is cut off."""
    least, most = scale
    marks = np.column_stack([figures, np.zeros(len(figures)), np.full(len(figures), np.nan_to_num(overall, posinf=0))])
    return np.clip((marks - least) / (most - least or 1), 0, 1).tolist()


def _trail_html(steps: Sequence[str]) -> str:
    *before, here = map(escape, steps)
    style = f"color: {colour('low').name()}"
    links = [f'<a href="{at}" style="{style}">{step}</a>' for at, step in enumerate(before)]
    return " &nbsp;›&nbsp; ".join([*links, f"<b>{here}</b>"])
