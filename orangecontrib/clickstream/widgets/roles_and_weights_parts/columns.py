"""Roles and Weights lists the columns, with a tick for each attribute, each column of codes and each text of words."""

from collections.abc import Callable
from html import escape

from AnyQt.QtCore import QEvent, QItemSelectionModel, QModelIndex, QSignalBlocker, Qt
from AnyQt.QtGui import QMouseEvent
from AnyQt.QtWidgets import (
    QHBoxLayout,
    QHeaderView,
    QLineEdit,
    QPushButton,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from ...pipeline.merged import Merged
from ..common.wording import for_canvas

ATTRIBUTE, ROLE, NOMINAL, WORDS, EXAMPLES = range(5)
_ROLES = {
    **dict.fromkeys(("target", "positives", "numerator"), "outcome"),
    "trials": "out of",
    "denominator": "per",
    "nominal": "category",
    "numeric": "number",
}


class ColumnList(QTreeWidget):
    """This list calls `on_ticks` with columns' names, which of their boxes was changed, and whether it is ticked."""

    def __init__(self, on_ticks: Callable[[list[str], int, bool], None]) -> None:
        super().__init__(rootIsDecorated=False, alternatingRowColors=True, uniformRowHeights=True)
        self._on_ticks, self._filter = on_ticks, ""
        self.setHeaderLabels(["Attribute", "Role", "Numbers\nare labels", "Split into\nwords", "Examples"])
        self.headerItem().setToolTip(ATTRIBUTE, "Tick the columns that rules may use")
        self.headerItem().setToolTip(
            NOMINAL, "Tick numbers that name things, as a campaign's id does, and are no amounts"
        )
        self.headerItem().setToolTip(WORDS, "Tick texts, such as a query or a title, whose words rules may test")
        self.setStyleSheet("QTreeView::item { padding: 2px 6px 2px 0 }")
        self.setSelectionMode(QTreeWidget.ExtendedSelection)
        for column in (ATTRIBUTE, ROLE, NOMINAL, WORDS):
            self.header().setSectionResizeMode(column, QHeaderView.ResizeToContents)
        self.itemChanged.connect(self._on_changed)

    @property
    def rows(self) -> list[QTreeWidgetItem]:
        return [self.topLevelItem(row) for row in range(self.topLevelItemCount())]

    def show_only(self, text: str) -> None:
        """Hide the columns whose names lack this text."""
        self._filter = text
        for item in self.rows:
            item.setHidden(text.strip().casefold() not in item.text(ATTRIBUTE).casefold())

    def tick_shown(self, ticked: bool) -> None:
        """Make all the columns on show attributes, or none of them."""
        state = Qt.Checked if ticked else Qt.Unchecked
        self._change([item for item in self.rows if item.checkState(ATTRIBUTE) != state], ATTRIBUTE, state)

    def show_columns(self, merged: Merged) -> None:
        """Show each column's use. Rows are changed in place, so that the list does not jump under the mouse."""
        names, numbers = merged.events.names, merged.numbers
        with QSignalBlocker(self):
            if [item.text(ATTRIBUTE) for item in self.rows] != names:
                self.clear()
                self.addTopLevelItems([QTreeWidgetItem([name]) for name in names])
            for row, name in enumerate(names):
                item, use = self.topLevelItem(row), merged.use_of(name)
                item.setCheckState(ATTRIBUTE, Qt.Checked if use.is_attribute else Qt.Unchecked)
                item.setDisabled(use.is_outcome)
                item.setText(ROLE, _ROLES.get(use.role, use.role))
                item.setToolTip(ROLE, f"<qt>{escape(for_canvas(use.note))}</qt>" if use.note else "")
                item.setData(NOMINAL, Qt.CheckStateRole, None)
                if use.is_attribute and name in numbers:
                    item.setCheckState(NOMINAL, Qt.Checked if use.role == "nominal" else Qt.Unchecked)
                item.setData(WORDS, Qt.CheckStateRole, None)
                if merged.events.column(name).kind == "text" and not use.is_outcome:
                    item.setCheckState(WORDS, Qt.Checked if use.role == "words" else Qt.Unchecked)
                item.setText(EXAMPLES, merged.examples.get(name, ""))
        self.show_only(self._filter)

    def selectionCommand(self, index: QModelIndex, event: QEvent | None = None) -> QItemSelectionModel.SelectionFlag:
        """Keep the selection when one of its rows is clicked, so that a tick there can reach them all."""
        is_plain_click = isinstance(event, QMouseEvent) and not event.modifiers()
        if is_plain_click and self.selectionModel().isSelected(index):
            return QItemSelectionModel.NoUpdate
        return super().selectionCommand(index, event)

    def _on_changed(self, item: QTreeWidgetItem, box: int) -> None:
        self._change(self.selectedItems() if item.isSelected() else [item], box, item.checkState(box))

    def _change(self, items: list[QTreeWidgetItem], box: int, state: Qt.CheckState) -> None:
        """Set a box in those of these rows that have it, and are on show."""
        with_box = [item for item in items if item.data(box, Qt.CheckStateRole) is not None]
        usable = [item for item in with_box if not item.isHidden() and not item.isDisabled()]
        with QSignalBlocker(self):
            for item in usable:
                item.setCheckState(box, state)
        self._on_ticks([item.text(ATTRIBUTE) for item in usable], box, state == Qt.Checked)


class ColumnPane(QWidget):
    """This pane puts a filter over the list, and buttons that change all the columns which pass it."""

    def __init__(self, columns: ColumnList) -> None:
        super().__init__()
        self.filter = QLineEdit(placeholderText="Filter the columns by name", clearButtonEnabled=True)
        self.filter.textChanged.connect(columns.show_only)
        self.tick, self.untick = (QPushButton(f"{verb} All Shown", autoDefault=False) for verb in ("Tick", "Untick"))
        self.tick.clicked.connect(lambda: columns.tick_shown(True))
        self.untick.clicked.connect(lambda: columns.tick_shown(False))
        layout, bar = QVBoxLayout(self, spacing=4), QHBoxLayout()
        layout.setContentsMargins(0, 0, 0, 0)
        for part in (self.filter, self.tick, self.untick):
            bar.addWidget(part)
        layout.addLayout(bar)
        layout.addWidget(columns)
