"""These controls for a `Form` take typed text: a line, a drop-down that can be typed in, and paths."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any
from zoneinfo import available_timezones

from AnyQt.QtCore import Qt, Signal
from AnyQt.QtGui import QFocusEvent
from AnyQt.QtWidgets import QComboBox, QFileDialog, QHBoxLayout, QLineEdit, QMenu, QStyle, QToolButton, QWidget

from .stored import fits

PATH_SEPARATOR = "; "


class Text(QLineEdit):
    """This line holds a text, or a list with commas. Blank stands for `None`."""

    edited = Signal()

    def __init__(self, placeholder: str = "", secret: bool = False) -> None:
        super().__init__(placeholderText=placeholder, maxLength=1_000_000)
        self.setEchoMode(QLineEdit.Password if secret else QLineEdit.Normal)
        self.editingFinished.connect(self._on_finished)

    def value(self) -> str | None:
        is_secret = self.echoMode() == QLineEdit.Password
        text = self.text() if is_secret else self.text().strip()
        return text or None

    def set_value(self, value: str | Iterable[str] | None) -> None:
        text = value if isinstance(value, str) else ", ".join(value or ())
        if text != self.text() and not self.isModified():
            self.setText(text)
            self.setCursorPosition(0)

    def accepts(self, value: Any) -> bool:
        return fits(value, str | list[str] | None)

    def _on_finished(self) -> None:
        if self.isModified():
            self.setModified(False)
            self.edited.emit()


class Typed(QComboBox):
    """This drop-down also takes any text. Its first choice stands for `None`; `slow_choices` come on first use."""

    edited = Signal()

    def __init__(self, choices: Iterable[str], slow_choices: Callable[[], list[str]] = list) -> None:
        super().__init__(editable=True, minimumContentsLength=12, maxVisibleItems=20, insertPolicy=QComboBox.NoInsert)
        self.setSizeAdjustPolicy(QComboBox.AdjustToMinimumContentsLengthWithIcon)
        self.addItems(list(choices))
        self._slow_choices = slow_choices
        self.completer().setFilterMode(Qt.MatchContains)
        self.completer().setCompletionMode(self.completer().CompletionMode.PopupCompletion)
        self._settled = self.value()
        self.activated.connect(self._on_finished)
        self.lineEdit().editingFinished.connect(self._on_finished)

    def set_choices(self, choices: Iterable[str]) -> None:
        """Offer these after the first choice, and keep the value."""
        value, first = self.value(), self.itemText(0)
        self.clear()
        self.addItems([first, *choices])
        self.set_value(value)

    def name_first(self, text: str) -> None:
        """Rename the choice that stands for `None`, and keep the value."""
        value = self.value()
        if text != self.itemText(0):
            self.setItemText(0, text)
            self.set_value(value)

    def value(self) -> str | None:
        text = self.currentText().strip()
        return text if text not in ("", self.itemText(0)) else None

    def set_value(self, value: str | None) -> None:
        if not self.lineEdit().isModified():
            self.setCurrentIndex(max(self.findText(value or ""), 0))
            self.setEditText(value or self.itemText(0))
            self.lineEdit().setCursorPosition(0)
            self._settled = self.value()

    def accepts(self, value: Any) -> bool:
        return fits(value, str | None)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 24, 640))
        super().showPopup()

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.addItems(self._slow_choices())
        self._slow_choices = list
        super().focusInEvent(event)

    def _on_finished(self) -> None:
        self.lineEdit().setModified(False)
        if self.value() != self._settled:
            self._settled = self.value()
            self.edited.emit()


class Paths(QWidget):
    """This line holds files, folders or patterns, which are typed or picked."""

    edited = Signal()

    def __init__(self, placeholder: str = "") -> None:
        super().__init__()
        self.text = Text(placeholder)
        self.text.edited.connect(self.edited)
        self.text.setAcceptDrops(False)  # A dropped file would be typed in as a URL.
        button = QToolButton(icon=self.style().standardIcon(QStyle.SP_DirOpenIcon), popupMode=QToolButton.InstantPopup)
        button.setToolTip("Choose files or a folder")
        button.setMenu(menu := QMenu(button))
        menu.addAction("Files…", lambda: self._pick(QFileDialog.getOpenFileNames(self, "Open", self._folder())[0]))
        menu.addAction("Folder…", lambda: self._pick([QFileDialog.getExistingDirectory(self, "Open", self._folder())]))
        row = QHBoxLayout(self, spacing=2)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self.text)
        row.addWidget(button)

    def value(self) -> list[str] | None:
        return [part.strip() for part in (self.text.value() or "").split(PATH_SEPARATOR) if part.strip()] or None

    def set_value(self, value: Iterable[str] | None) -> None:
        self.text.set_value(PATH_SEPARATOR.join(value or ()))
        self.text.end(False)  # The file's name tells more than its folders do.

    def accepts(self, value: Any) -> bool:
        return fits(value, list[str] | None)

    def _folder(self) -> str:
        paths = self.value()
        return str(Path(paths[0]).expanduser().parent if paths else Path.home())

    def _pick(self, paths: list[str]) -> None:
        if any(paths):
            self.set_value(paths)
            self.edited.emit()


def labelled(names: Iterable[str], blank: str | None = None) -> Mapping[Any, str]:
    """Make choices that are their own labels. With `blank`, a first choice of that label stands for `None`."""
    first = {} if blank is None else {None: blank}
    return first | {name: name for name in names}


def time_zones() -> list[str]:
    """List the zones that are named after a place."""
    return sorted(zone for zone in available_timezones() if "/" in zone)
