"""Controls that edit a dictionary of options, in which `None` leaves the choice to the method and the data."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np
from AnyQt.QtCore import QLocale, QSignalBlocker, QSize, Qt, Signal
from AnyQt.QtGui import QWheelEvent
from AnyQt.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QGridLayout,
    QLabel,
    QMenu,
    QPushButton,
    QSizePolicy,
    QSlider,
    QToolButton,
    QVBoxLayout,
    QWidget,
)


def round_numbers(least: float, most: float) -> list[float]:
    """1, 1.5, 2, 3, 5, 7, 10, 15... between the two."""
    decades = range(int(np.floor(np.log10(least))), int(np.ceil(np.log10(max(most, least)))) + 1)
    numbers = (float(f"{step}e{decade}") for decade in decades for step in (1, 1.5, 2, 3, 5, 7))
    return [number for number in numbers if least <= number <= most]


def wrapped_label(text: str = "", muted: bool = False) -> QLabel:
    """Plain text that wraps to its column, and never widens it."""
    label = QLabel(text, wordWrap=True, textFormat=Qt.PlainText)
    policy = QSizePolicy(QSizePolicy.Ignored, QSizePolicy.Preferred)
    policy.setHeightForWidth(True)
    label.setSizePolicy(policy)
    if muted:
        font = label.font()
        font.setPointSizeF(font.pointSizeF() * 0.9)
        label.setFont(font)
    return label


class _Steady:
    """Scrolling a panel must not change the control that passes under the mouse."""

    def wheelEvent(self: Any, event: QWheelEvent) -> None:
        if self.hasFocus():
            super().wheelEvent(event)  # type: ignore[misc]
        else:
            event.ignore()


class Choice(_Steady, QComboBox):
    """Each control here has `value`, `set_value` and `edited`, which only the user's own changes emit."""

    edited = Signal()

    def __init__(self, choices: Mapping[Any, str] | None = None, width: int = 12) -> None:
        super().__init__(minimumContentsLength=width, maxVisibleItems=20, focusPolicy=Qt.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.AdjustToMinimumContentsLengthWithIcon)
        self.set_choices(choices or {})
        self.activated.connect(self.edited)

    def set_choices(self, choices: Mapping[Any, str]) -> None:
        self.choices = list(choices)
        self.clear()
        self.addItems(list(choices.values()))

    def value(self) -> Any:
        return self.choices[self.currentIndex()] if self.choices else None

    def set_value(self, value: Any) -> None:
        self.setCurrentIndex(self.choices.index(value) if value in self.choices else 0)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 24, 480))
        super().showPopup()


class Flag(QCheckBox):
    edited = Signal()

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.clicked.connect(self.edited)

    def value(self) -> bool:
        return self.isChecked()

    def set_value(self, value: Any) -> None:
        self.setChecked(bool(value))


class Flags(QPushButton):
    """Several choices behind one button."""

    edited = Signal()

    def __init__(self, choices: Mapping[str, str] | None = None, empty: str = "None") -> None:
        super().__init__(autoDefault=False)
        self.setSizePolicy(QSizePolicy.Ignored, QSizePolicy.Fixed)
        self.setMinimumWidth(110)
        self._empty = empty
        self._menu = QMenu(self, styleSheet="QMenu { menu-scrollable: 1 }")
        self._menu.triggered.connect(self._on_triggered)
        self.setMenu(self._menu)
        self.set_choices(choices or {})

    def set_choices(self, choices: Mapping[str, str]) -> None:
        self._menu.clear()
        self.items = {key: self._menu.addAction(text.replace("&", "&&")) for key, text in choices.items()}
        for action in self.items.values():
            action.setCheckable(True)
        self.set_value(())

    def value(self) -> tuple[str, ...]:
        return tuple(key for key, action in self.items.items() if action.isChecked())

    def set_value(self, value: Collection[str] | None) -> None:
        for key, action in self.items.items():
            action.setChecked(key in (value or ()))
        chosen = self.value()
        summary = self.items[chosen[0]].text() if len(chosen) == 1 else f"{len(chosen)} of {len(self.items)}"
        self.setText(self.fontMetrics().elidedText(summary, Qt.ElideRight, 100) if chosen else self._empty)

    def _on_triggered(self) -> None:
        self.set_value(self.value())
        self.edited.emit()


class Number(_Steady, QDoubleSpinBox):
    """With `blank`, the step below `least` shows that text and stands for `None`. It shows `scale` times its value."""

    edited = Signal()

    def __init__(self, least: float, most: float, step: float = 1, blank: str = "", whole: bool = True) -> None:
        super().__init__(keyboardTracking=False, alignment=Qt.AlignRight, specialValueText=blank)
        self.scale = 1.0
        self.setFocusPolicy(Qt.StrongFocus)
        self.setLocale(QLocale(QLocale.English))
        self.setDecimals(0 if whole else 10)
        self.setSingleStep(step)
        self.setRange(least - step * bool(blank), most)
        self.valueChanged.connect(self.edited)

    def sizeHint(self) -> QSize:
        """Qt would make room for the longest number in the range."""
        return QSize(88, super().sizeHint().height())

    minimumSizeHint = sizeHint

    def textFromValue(self, value: float) -> str:
        return f"{value:,.10f}".rstrip("0").rstrip(".")

    def value(self) -> Any:
        shown = super().value()
        if self.specialValueText() and shown == self.minimum():
            return None
        return float(f"{shown / self.scale:.12g}") if self.decimals() else int(shown)

    def set_value(self, value: float | None) -> None:
        with QSignalBlocker(self):
            self.setValue(self.minimum() if value is None else value * self.scale)


class Slider(QWidget):
    """A number to drag or type. While it is automatic, it shows what was chosen."""

    edited = Signal()

    def __init__(self, title: str, stops: Sequence[float], number: Number) -> None:
        super().__init__()
        self.stops, self.number = list(stops), number
        self.slider = QSlider(Qt.Horizontal, maximum=len(stops) - 1, pageStep=1)
        self.automatic = QCheckBox("Auto", toolTip="Leave it to the method and the data")
        number.setButtonSymbols(QDoubleSpinBox.NoButtons)
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 2)
        grid.setVerticalSpacing(0)
        grid.setColumnStretch(0, 1)
        grid.setColumnMinimumWidth(1, 88)
        for at, part in enumerate([QLabel(title), number, self.slider, self.automatic]):
            grid.addWidget(part, *divmod(at, 2))
        self.slider.valueChanged.connect(lambda at: self._on_edited(self.stops[at]))
        number.edited.connect(lambda: self._on_edited(number.value()))
        self.automatic.clicked.connect(self.edited)

    def set_stops(self, stops: Sequence[float]) -> None:
        self.stops = list(stops)
        with QSignalBlocker(self.slider):
            self.slider.setMaximum(len(stops) - 1)

    def value(self) -> float | None:
        return None if self.automatic.isChecked() else self.number.value()

    def set_value(self, value: float | None) -> None:
        self.automatic.setChecked(value is None)
        self.show_chosen(value)

    def show_chosen(self, value: float | None) -> None:
        if value is not None:
            self.number.set_value(value)
            with QSignalBlocker(self.slider):
                self.slider.setValue(int(np.abs(np.subtract(self.stops, value)).argmin()))

    def _on_edited(self, value: float) -> None:
        self.set_value(value)
        self.edited.emit()


class Form(QWidget):
    """Rows of controls by key. Forms may share `controls`, so that one of them speaks for all."""

    def __init__(self, on_edit: Callable[[str, Any], None], controls: dict[str, Any] | None = None) -> None:
        super().__init__()
        self._on_edit = on_edit
        self.controls = {} if controls is None else controls
        self.rows = QFormLayout(self, fieldGrowthPolicy=QFormLayout.AllNonFixedFieldsGrow, verticalSpacing=4)
        self.rows.setContentsMargins(0, 0, 0, 0)

    def add(self, key: str, title: str, control: Any, tip: str = "") -> Any:
        self.controls[key] = control
        control.setToolTip(tip)
        control.edited.connect(lambda: self._on_edit(key, control.value()))
        self.rows.addRow(*([title] if title else []), control)
        return control

    def set_values(self, values: Mapping[str, Any]) -> None:
        for key, control in self.controls.items():
            if key in values:
                control.set_value(values[key])

    def show_row(self, key: str, shown: bool) -> None:
        for part in (self.controls[key], self.rows.labelForField(self.controls[key])):
            if part is not None:
                part.setVisible(shown)


class Fold(QWidget):
    """A heading that shows or hides its content."""

    def __init__(self, title: str, content: QWidget) -> None:
        super().__init__()
        self.button = QToolButton(text=title, autoRaise=True, toolButtonStyle=Qt.ToolButtonTextBesideIcon)
        self.content = content
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 2, 4, 2)
        layout.addWidget(self.button)
        layout.addWidget(content)
        self.button.clicked.connect(lambda: self._show(content.isHidden()))
        self._show(False)

    def _show(self, shown: bool) -> None:
        self.button.setArrowType(Qt.DownArrow if shown else Qt.RightArrow)
        self.content.setVisible(shown)
