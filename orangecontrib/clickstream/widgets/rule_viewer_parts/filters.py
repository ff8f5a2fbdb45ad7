"""The bar that narrows the rules on show."""

from AnyQt.QtCore import QTimer, Signal
from AnyQt.QtGui import QPalette
from AnyQt.QtWidgets import QHBoxLayout, QLineEdit, QWidget

from ...base.text import percent, plural
from ...present.catalogue import Filter
from ..common.controls import labelled
from ..common.forms import Choice
from ..common.theme import colour

COVERAGES = (0.0001, 0.001, 0.01, 0.05, 0.1, 0.25)


class FilterBar(QWidget):
    """This bar edits a `Filter`."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.text = QLineEdit(placeholderText="Filter…", clearButtonEnabled=True, toolTip="Words that a rule must hold")
        palette = QPalette()  # Orange's dark theme leaves placeholders black.
        palette.setColor(QPalette.PlaceholderText, colour("default"))
        self.text.setPalette(palette)
        self._typing = QTimer(self, singleShot=True, interval=120, timeout=self.edited)
        self.text.textChanged.connect(lambda: self._typing.start())
        self.attribute = Choice({None: "Any attribute"}, 10)
        self.direction = Choice({None: "High and low", "high": "▲ High", "low": "▼ Low"}, 10)
        self.longest = Choice({None: "Any length"} | {n: f"≤ {plural(n, 'condition')}" for n in range(1, 7)}, 10)
        self.coverage = Choice({None: "Any size"} | {share: f"≥ {percent(share, 1)} of all" for share in COVERAGES}, 10)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.text, 1)
        for choice in (self.attribute, self.direction, self.longest, self.coverage):
            choice.edited.connect(self.edited)
            layout.addWidget(choice)

    def set_attributes(self, names: list[str]) -> None:
        chosen = self.attribute.value()
        self.attribute.set_choices(labelled(names, "Any attribute"))
        self.attribute.set_value(chosen)

    def value(self) -> Filter:
        choices = (self.attribute, self.direction, self.longest, self.coverage)
        return Filter(self.text.text(), *(choice.value() for choice in choices))
