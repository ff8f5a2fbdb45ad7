"""The goal is picked from the paths and events that occur, or is typed or pasted."""

import re
from typing import Any

from AnyQt.QtCore import Signal
from AnyQt.QtWidgets import QVBoxLayout, QWidget

from ...events.steps import WAYS_TO_MATCH, written_step
from ..common.controls import Typed
from ..common.forms import Choice
from ..common.stored import fits

_WAYS = dict(zip(WAYS_TO_MATCH, ("is exactly", "starts with", "contains", "matches the pattern"), strict=True))


class Goal(QWidget):
    """This control shows a way to match and a text. Its value is the two as one step, as the option `goal` has it."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.how, self.text = Choice(_WAYS), Typed([""])
        self.text.lineEdit().setPlaceholderText("Pick a page or an event")
        column = QVBoxLayout(self, spacing=4)
        column.setContentsMargins(0, 0, 0, 0)
        for control in (self.how, self.text):
            column.addWidget(control)
            control.edited.connect(self._on_edited)

    def value(self) -> str | None:
        text = self.text.value()
        return written_step(self.how.value(), text) if text else None

    def set_value(self, step: str | None) -> None:
        if step != self.value():
            how, text = _as_chosen(step) if step else (self.how.value(), None)
            self.how.set_value(how)
            self.text.set_value(text)

    def accepts(self, value: Any) -> bool:
        return fits(value, str | None)

    def _on_edited(self) -> None:
        text = self.text.value() or ""
        if text.startswith(("^", "(?i)")):
            self.how.set_value("matches")
        elif "://" in text and self.how.value() == "matches":
            self.how.set_value("is")
        self.edited.emit()


def _as_chosen(step: str) -> tuple[str, str]:
    """Find the plainest way to match, and the text, that would be written as this step."""
    text = re.sub(r"\\(.)", r"\1", re.sub(r"^\^(\.\*)?|(?<!\\)\$$", "", step))
    return next(((how, text) for how in WAYS_TO_MATCH[:-1] if written_step(how, text) == step), ("matches", step))
