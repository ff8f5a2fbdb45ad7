"""A control of a `Form` in which a number can be typed for each arm."""

from collections.abc import Mapping
from typing import Any

from AnyQt.QtCore import QSignalBlocker, Qt, Signal
from AnyQt.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from ..common.stored import fits

ROWS_SHOWN = 3


class ByArm(QTableWidget):
    """This table has a row for each arm. Its value maps the arms that are not blank to what was typed."""

    edited = Signal()

    def __init__(self, title: str) -> None:
        super().__init__(0, 2, editTriggers=QTableWidget.AllEditTriggers, selectionMode=QTableWidget.NoSelection)
        self.setHorizontalHeaderLabels(["Variant", title])
        self.setWordWrap(False)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.Stretch)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(row := self.fontMetrics().height() + 6)
        self.setFixedHeight(self.horizontalHeader().sizeHint().height() + ROWS_SHOWN * row + 2 * self.frameWidth())
        self.arms: list[str] = []
        self.itemChanged.connect(self.edited)

    def set_choices(self, arms: Mapping[str, str]) -> None:
        if list(arms) == self.arms:
            return  # The user may be typing in the next cell.
        self.arms = list(arms)
        with QSignalBlocker(self):
            self.setRowCount(len(arms))
            for row, arm in enumerate(arms):
                name, number = QTableWidgetItem(arm), QTableWidgetItem()
                name.setFlags(Qt.ItemIsEnabled)
                number.setTextAlignment(Qt.AlignRight | Qt.AlignVCenter)
                self.setItem(row, 0, name)
                self.setItem(row, 1, number)

    def value(self) -> dict[str, str]:
        typed = {arm: self.item(row, 1).text().strip() for row, arm in enumerate(self.arms)}
        return {arm: text for arm, text in typed.items() if text}

    def set_value(self, value: Mapping[str, str] | None) -> None:
        with QSignalBlocker(self):
            for row, arm in enumerate(self.arms):
                self.item(row, 1).setText((value or {}).get(arm, ""))

    def accepts(self, value: Any) -> bool:
        return fits(value, dict[str, str])
