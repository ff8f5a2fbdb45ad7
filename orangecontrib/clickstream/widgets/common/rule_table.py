"""The table of rules, with each rate's interval drawn against the overall rate."""

import numpy as np
import pandas as pd
from AnyQt.QtCore import QModelIndex, QPointF, Qt
from AnyQt.QtGui import QPainter, QPen
from AnyQt.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from ...present.rules import metric_columns, overall_rates, rule_listing
from ...rules import RuleModel
from .listings import show_listing
from .theme import colour
from .wrapping import WrappingView

_INTERVAL = "rate_low"
_MARKS = ["mark_low", "mark_rate", "mark_high", "mark_overall"]


def rule_frame(rules: RuleModel) -> pd.DataFrame:
    """Make the frame that a `RuleTable` shows. Call it off the GUI thread."""
    return with_marks(rules.to_frame(), rules)


def with_marks(frame: pd.DataFrame, rules: RuleModel) -> pd.DataFrame:
    """Add where each rule's rate and interval, and the overall rate, lie across their cell, from 0 to 1."""
    overall = overall_rates(frame, rules)
    low, high = (frame[key].fillna(frame["rate"]) for key in ("rate_low", "rate_high"))
    marks = np.stack([low, frame["rate"], high, overall])
    with np.errstate(divide="ignore", invalid="ignore"):
        # Where effects multiply, half the overall rate lies as far from it as twice.
        multiplies = rules.target.effect_noun == "factor"
        marks = np.nan_to_num(np.log(np.clip(marks / overall, 0.1, 100)) if multiplies else marks - overall)
    least, most = marks[1].min(initial=0), marks[1].max(initial=0)
    margin = 0.12 * (most - least) or 1
    marks = np.clip((marks - least + margin) / (most - least + 2 * margin), 0, 1)
    return frame.assign(**dict(zip(_MARKS, marks, strict=True)))


class RuleTable(WrappingView):
    """This table lists rules, and draws their intervals."""

    def __init__(self, parent: QWidget | None = None, *, placeholder: str = "", multiple: bool = False) -> None:
        super().__init__(parent, placeholder=placeholder, multiple=multiple)
        self.horizontalHeader().setMinimumSectionSize(20)
        self._intervals = _IntervalDelegate(self)

    def assign_delegates(self) -> None:
        super().assign_delegates()
        for place, column in enumerate(self.table.columns):
            if column.key == _INTERVAL:
                self.setItemDelegateForColumn(place, self._intervals)

    def set_rules(self, rules: RuleModel, frame: pd.DataFrame) -> None:
        """Show a model's `rule_frame` in brief. The sums, the p-values and the metrics are left to the viewer."""
        hidden = ["trials", "positives", "log10_p", *(str(column.key) for column in metric_columns(rules, frame))]
        hidden += ["relative", "gained"] if rules.is_scorecard else []  # Its factors take their place.
        show_listing(self, rule_listing(rules, frame, narrow=True).without(*hidden))


class _IntervalDelegate(QStyledItemDelegate):
    """This draws an interval in place of its text, which stays for tips, copies and reports."""

    def initStyleOption(self, option: QStyleOptionViewItem, index: QModelIndex) -> None:
        super().initStyleOption(option, index)
        option.text = ""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex) -> None:
        super().paint(painter, option, index)
        model = index.model()
        box, row = option.rect.adjusted(10, 0, -6, 0), model.rows[index.row()]
        low, rate, high, overall = (box.left() + box.width() * model.frame[key].array[row] for key in _MARKS)
        selected = bool(option.state & QStyle.State_Selected)
        highlighted = option.palette.highlightedText().color()
        ink = highlighted if selected else colour(model.frame["direction"].array[row])
        y = box.center().y() + 1
        painter.save()
        painter.setPen(QPen(highlighted if selected else colour("default"), 1, Qt.DashLine))
        painter.drawLine(QPointF(overall, box.top()), QPointF(overall, box.bottom()))
        painter.setRenderHint(QPainter.Antialiasing)
        painter.setPen(QPen(ink, 2, Qt.SolidLine, Qt.RoundCap))
        painter.drawLine(QPointF(low, y), QPointF(high, y))
        painter.setBrush(ink)
        painter.drawEllipse(QPointF(rate, y), 2.2, 2.2)
        painter.restore()
