"""A form edits a dictionary of options, in which `None` leaves the choice to the method and the data.

Every control of a form has `value`, `set_value`, `accepts`, which tells whether it could hold a stored value, and the
signal `edited`, which only the user's own changes emit.
"""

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
    QScrollArea,
    QSizePolicy,
    QSlider,
    QSplitter,
    QTabWidget,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from ...options import Option, OptionGroup
from .stored import fits

DECIMALS = 10
GREATEST_WHOLE, GREATEST_NUMBER = 10**9, 1e15
"""A spin box needs a limit even where an option has none."""


def declaration(group: type[OptionGroup], name: str) -> Option:
    """Look up what a group declares about one of its options."""
    return next(option for option in group.declared() if option.name == name)


def splitter(orientation: Qt.Orientation, sizes: Mapping[QWidget, int]) -> QSplitter:
    """Put panes side by side or one over another, each with its first size in pixels."""
    panes = QSplitter(orientation, childrenCollapsible=False)
    for pane in sizes:
        panes.addWidget(pane)
    panes.setSizes(list(sizes.values()))
    return panes


def round_numbers(least: float, most: float) -> list[float]:
    """List those of 1, 1.5, 2, 3, 5, 7, 10, 15... that lie between the two."""
    decades = range(int(np.floor(np.log10(least))), int(np.ceil(np.log10(max(most, least)))) + 1)
    numbers = (float(f"{step}e{decade}") for decade in decades for step in (1, 1.5, 2, 3, 5, 7))
    return [number for number in numbers if least <= number <= most]


def wrapped_label(text: str = "", muted: bool = False) -> QLabel:
    """Make a label of plain text that wraps to its column, and never widens it."""
    label = QLabel(text, wordWrap=True, textFormat=Qt.PlainText)
    policy = QSizePolicy(QSizePolicy.Ignored, QSizePolicy.Preferred)
    policy.setHeightForWidth(True)
    label.setSizePolicy(policy)
    if muted:
        font = label.font()
        font.setPointSizeF(font.pointSizeF() * 0.9)
        label.setFont(font)
    return label


class _WheelNeedsFocus:
    """Scrolling a panel must not change the control that passes under the mouse."""

    def wheelEvent(self: Any, event: QWheelEvent) -> None:
        if self.hasFocus():
            super().wheelEvent(event)  # type: ignore[misc]
        else:
            event.ignore()


class Choice(_WheelNeedsFocus, QComboBox):
    """This drop-down offers values, each under its label. `width` is in letters."""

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

    def accepts(self, value: Any) -> bool:
        """Accept any text while the choices, such as the input's columns, are not yet known."""
        return value in self.choices if self.choices else fits(value, str | None)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 24, 480))
        super().showPopup()


class Flag(QCheckBox):
    """This check box edits a yes or no."""

    edited = Signal()

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.clicked.connect(self.edited)

    def value(self) -> bool:
        return self.isChecked()

    def set_value(self, value: Any) -> None:
        self.setChecked(bool(value))

    def accepts(self, value: Any) -> bool:
        return fits(value, bool | None)


class Flags(QPushButton):
    """This button has a menu in which several choices can be ticked. With none, it shows the text `empty`."""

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

    def name_empty(self, text: str) -> None:
        """Change the text that shows while nothing is ticked."""
        self._empty = text
        self.set_value(self.value())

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

    def accepts(self, value: Any) -> bool:
        return fits(value, list[str] | None)

    def _on_triggered(self) -> None:
        self.set_value(self.value())
        self.edited.emit()


class Number(_WheelNeedsFocus, QDoubleSpinBox):
    """This spin box shows `scale` times its value. With `blank`, a step below `least` shows that text for `None`."""

    edited = Signal()

    def __init__(self, least: float, most: float, step: float = 1, blank: str = "", whole: bool = True) -> None:
        super().__init__(keyboardTracking=False, alignment=Qt.AlignRight, specialValueText=blank)
        self.scale = 1.0
        self.setFocusPolicy(Qt.StrongFocus)
        self.setLocale(QLocale(QLocale.English))
        self.setDecimals(0 if whole else DECIMALS)
        self.setSingleStep(step)
        self.setRange(least - step if blank else least, most)
        self.valueChanged.connect(self.edited)

    @classmethod
    def of(cls, option: Option, step: float = 1, blank: str = "") -> "Number":
        """Make the spin box for a declared option, with that option's range."""
        if option.kind is int:
            return cls(option.least, min(option.most, GREATEST_WHOLE), step, blank)
        least = max(option.least, 10**-DECIMALS) if option.least > 0 else option.least
        return cls(least, min(option.most, GREATEST_NUMBER), step, blank, whole=False)

    def sizeHint(self) -> QSize:
        """Ask for a usual width. Qt would make room for the longest number in the range."""
        return QSize(88, super().sizeHint().height())

    minimumSizeHint = sizeHint

    def textFromValue(self, value: float) -> str:
        return f"{value:,.{DECIMALS}f}".rstrip("0").rstrip(".")

    def value(self) -> Any:
        shown = super().value()
        if self.specialValueText() and shown == self.minimum():
            return None
        return float(f"{shown / self.scale:.12g}") if self.decimals() else int(shown)

    def set_value(self, value: float | None) -> None:
        with QSignalBlocker(self):
            self.setValue(self.minimum() if value is None else value * self.scale)

    def accepts(self, value: Any) -> bool:
        if value is None:
            return bool(self.specialValueText())
        return fits(value, float if self.decimals() else int) and self.minimum() <= value * self.scale <= self.maximum()


class Slider(QWidget):
    """This number is typed, or dragged from stop to stop. While it is automatic, it shows what was chosen."""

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
        grid.addWidget(QLabel(title), 0, 0)
        grid.addWidget(number, 0, 1)
        grid.addWidget(self.slider, 1, 0)
        grid.addWidget(self.automatic, 1, 1)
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

    def accepts(self, value: Any) -> bool:
        return value is None or self.number.accepts(value)

    def show_chosen(self, value: float | None) -> None:
        """Show a number, and the stop nearest to it, without changing whether it is automatic."""
        if value is not None:
            self.number.set_value(value)
            with QSignalBlocker(self.slider):
                self.slider.setValue(int(np.abs(np.subtract(self.stops, value)).argmin()))

    def _on_edited(self, value: float) -> None:
        self.set_value(value)
        self.edited.emit()


class Form(QWidget):
    """A form has a row for each key, and calls `on_edit(key, value)`.

    Forms may share their `controls`, so that any one of them speaks for all. A key that is an option of `group` has
    that option's help as its tooltip, unless it is given another.
    """

    def __init__(
        self,
        on_edit: Callable[[str, Any], None],
        controls: dict[str, Any] | None = None,
        group: type[OptionGroup] = OptionGroup,
    ) -> None:
        super().__init__()
        self._on_edit = on_edit
        self._help = {option.name: option.help for option in group.declared()}
        self.controls = {} if controls is None else controls
        self.rows = QFormLayout(self, fieldGrowthPolicy=QFormLayout.AllNonFixedFieldsGrow, verticalSpacing=4)
        self.rows.setContentsMargins(0, 0, 0, 0)

    def add(self, key: str, title: str, control: Any, tip: str = "") -> Any:
        """Add a row, and give its control back. Without a title, the control takes the whole width."""
        self.controls[key] = control
        control.setToolTip(tip or self._help.get(key, ""))
        control.edited.connect(lambda: self._on_edit(key, control.value()))
        if title:
            self.rows.addRow(title, control)
        else:
            self.rows.addRow(control)
        return control

    def accepted(self, stored: Mapping[str, Any]) -> dict[str, Any]:
        """Keep those stored values that have a control which could hold them."""
        return {
            key: value for key, value in stored.items() if key in self.controls and self.controls[key].accepts(value)
        }

    def set_values(self, values: Mapping[str, Any]) -> None:
        for key, control in self.controls.items():
            if key in values:
                control.set_value(values[key])

    def show_row(self, key: str, shown: bool) -> None:
        control = self.controls[key]
        control.setVisible(shown)
        if title := control.parentWidget().rows.labelForField(control):
            title.setVisible(shown)


class FormTabs(QTabWidget):
    """These tabs each hold a form that scrolls. `form` speaks for all of them."""

    def __init__(self, on_edit: Callable[[str, Any], None], group: type[OptionGroup]) -> None:
        super().__init__()
        self._on_edit, self._group = on_edit, group
        self.controls: dict[str, Any] = {}
        self.setFixedWidth(360)

    def add_page(self, title: str) -> Form:
        self.form = Form(self._on_edit, self.controls, self._group)
        self.form.rows.setContentsMargins(8, 8, 8, 8)
        area = QScrollArea(widgetResizable=True, horizontalScrollBarPolicy=Qt.ScrollBarAlwaysOff)
        area.setFrameShape(QScrollArea.NoFrame)
        area.setWidget(self.form)
        self.addTab(area, title)
        return self.form


class Fold(QWidget):
    """A fold is a heading that shows or hides its content when it is clicked."""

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
