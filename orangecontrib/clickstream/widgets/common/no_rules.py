"""What stands in place of an empty table of rules: the reason, the nearest misses, and what to try."""

from dataclasses import replace

from AnyQt.QtCore import Qt, Signal
from AnyQt.QtWidgets import QPushButton, QVBoxLayout, QWidget

from ...present.no_rules import NoRules, no_rules
from ...present.rules import overall_sentence
from ...present.tables import Listing
from ...rules import RuleModel
from .forms import wrapped_label
from .wording import for_canvas
from .wrapping import WrappingView, unbroken

LEADS = (
    "These are leads, not findings: they are merely the largest differences, and may be chance. Their intervals and "
    "p-values do not allow for days, visitors or rows that differ among themselves."
)
"""This goes with unfiltered rules that are shown because no rule passed the tests."""


class NoRulesPanel(QWidget):
    """This panel says why a model has no rules, and offers the next step."""

    tried = Signal(object)
    """The user wants to try these changes to the settings."""

    def __init__(self) -> None:
        super().__init__()
        self.why: NoRules | None = None
        self.heading = wrapped_label("No rules")
        font = self.heading.font()
        font.setPointSizeF(1.5 * font.pointSizeF())
        self.heading.setFont(font)
        self.reason, self.advice = wrapped_label(), wrapped_label()
        self.caption = wrapped_label("These came nearest, but are not findings:")
        self.near_misses = WrappingView()
        self.near_misses.fade()
        self.button = QPushButton(autoDefault=False)
        self.button.clicked.connect(lambda: self.why and self.tried.emit(self.why.next_step.options))
        layout = QVBoxLayout(self, spacing=8)
        layout.setContentsMargins(4, 4, 4, 4)
        for part in (self.heading, self.reason, self.advice):
            layout.addWidget(part)
        layout.addWidget(self.button, 0, Qt.AlignLeft)
        layout.addWidget(self.caption)
        layout.addWidget(self.near_misses, 100)
        layout.addStretch(1)

    def explain(self, model: RuleModel) -> None:
        why = self.why = no_rules(model)
        self.reason.setText(unbroken(f"{for_canvas(why.reason)} {overall_sentence(model)}"))
        self.advice.setText(why.next_step.text)
        self.button.setText(why.next_step.button)
        self.button.setVisible(bool(why.next_step.button))
        show_near_misses(self.near_misses, why.listing)
        for part in (self.caption, self.near_misses):
            part.setVisible(bool(why.near_misses))


def show_near_misses(view: WrappingView, listing: Listing) -> None:
    """Show a listing of near misses, in which the rule wraps as well as the reason."""
    columns = [replace(each, stretch=True) if each.key == "rule" else each for each in listing.columns]
    view.set_frame(listing.frame, columns)
