"""Controls for a `Form` that are typed into: a line of text, a file, and a list of rows of those."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from AnyQt.QtCore import Qt, Signal
from AnyQt.QtWidgets import (
    QComboBox,
    QFileDialog,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QSizePolicy,
    QStyle,
    QToolButton,
    QVBoxLayout,
    QWidget,
)


def full_path(path: str, basedir: str | None) -> str:
    """A path from a widget's settings, where it may be relative to the workflow."""
    return os.path.normpath(os.path.join(basedir or "", os.path.expanduser(path)))


def stored_path(path: str, basedir: str | None) -> str:
    """A path for a widget's settings: relative if it is in the workflow's folder, so that the two can move together."""
    if basedir and Path(path).is_relative_to(basedir):
        return Path(path).relative_to(basedir).as_posix()
    return path


class Text(QLineEdit):
    """Blank stands for `None`."""

    edited = Signal()

    def __init__(self, placeholder: str = "") -> None:
        super().__init__(placeholderText=placeholder)
        self.editingFinished.connect(self._on_finished)

    def value(self) -> str | None:
        return self.text().strip() or None

    def set_value(self, value: str | None) -> None:
        self.setText(value or "")
        self.setCursorPosition(0)

    def _on_finished(self) -> None:
        if self.isModified():
            self.setModified(False)
            self.edited.emit()


class Suggested(QComboBox):
    """Text to type, or to pick from a list."""

    edited = Signal()

    def __init__(self, suggestions: Sequence[str] = (), placeholder: str = "") -> None:
        super().__init__(editable=True, insertPolicy=QComboBox.NoInsert, minimumContentsLength=10, maxVisibleItems=20)
        self.setSizeAdjustPolicy(QComboBox.AdjustToMinimumContentsLengthWithIcon)
        self.entry = Text(placeholder)
        self.setLineEdit(self.entry)
        self.completer().setFilterMode(Qt.MatchContains)
        self.completer().setCompletionMode(self.completer().CompletionMode.PopupCompletion)
        self.set_suggestions(suggestions)
        self.entry.edited.connect(self.edited)
        self.activated.connect(self.edited)

    def set_suggestions(self, suggestions: Sequence[str]) -> None:
        typed = self.value()
        self.clear()
        self.addItems(list(suggestions))
        self.set_value(typed)

    def value(self) -> str | None:
        return self.entry.value()

    def set_value(self, value: str | None) -> None:
        self.setCurrentIndex(self.findText(value or ""))
        self.entry.set_value(value)


class FileField(QWidget):
    edited = Signal()

    def __init__(self, title: str, placeholder: str = "") -> None:
        super().__init__()
        self._title = title
        self.entry = Text(placeholder)
        browse = QToolButton(icon=self.style().standardIcon(QStyle.SP_DirOpenIcon), toolTip=title)
        layout = QHBoxLayout(self, spacing=2)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.entry)
        layout.addWidget(browse)
        self.entry.edited.connect(self.edited)
        browse.clicked.connect(self._browse)

    def value(self) -> str | None:
        return self.entry.value()

    def set_value(self, value: str | None) -> None:
        self.entry.set_value(value)
        self.entry.end(False)  # The name matters more than the folders.

    def _browse(self) -> None:
        path, _ = QFileDialog.getOpenFileName(self, self._title, self.value() or "")
        if path:
            self.set_value(path)
            self.edited.emit()


class Rows(QWidget):
    """A list that grows by a button. `fields` makes the controls of one row, each with its share of the width."""

    edited = Signal()

    def __init__(self, add_text: str, fields: Callable[[], Sequence[tuple[Any, int]]]) -> None:
        super().__init__()
        self._fields = fields
        self.rows: dict[QWidget, list[Any]] = {}
        self.add_button = QPushButton(add_text, autoDefault=False)
        self.add_button.clicked.connect(self._on_add)
        self._layout = QVBoxLayout(self, spacing=2)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.addWidget(self.add_button, alignment=Qt.AlignLeft)

    def value(self) -> list[tuple[Any, ...]]:
        return [tuple(control.value() for control in controls) for controls in self.rows.values()]

    def set_value(self, rows: Sequence[Sequence[Any]]) -> None:
        while len(self.rows) > len(rows):
            self._remove(next(reversed(self.rows)))
        while len(self.rows) < len(rows):
            self._append()
        for controls, values in zip(self.rows.values(), rows, strict=True):
            for control, value in zip(controls, values, strict=True):
                control.set_value(value)

    def _append(self) -> list[Any]:
        row, fields = QWidget(), self._fields()
        layout = QHBoxLayout(row, spacing=2)
        layout.setContentsMargins(0, 0, 0, 0)
        for control, share in fields:
            control.setSizePolicy(QSizePolicy.Ignored, QSizePolicy.Fixed)
            control.edited.connect(self.edited)
            layout.addWidget(control, share)
        remove = QToolButton(text="×", toolTip="Remove", autoRaise=True)
        remove.clicked.connect(lambda: self._on_remove(row))
        layout.addWidget(remove)
        self._layout.insertWidget(len(self.rows), row)
        self.rows[row] = [control for control, _ in fields]
        return self.rows[row]

    def _remove(self, row: QWidget) -> None:
        del self.rows[row]
        self._layout.removeWidget(row)
        row.hide()
        row.deleteLater()

    def _on_add(self) -> None:
        self._append()[0].setFocus()
        self.edited.emit()

    def _on_remove(self, row: QWidget) -> None:
        self._remove(row)
        self.edited.emit()
