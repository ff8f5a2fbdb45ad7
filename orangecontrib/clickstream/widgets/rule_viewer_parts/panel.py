"""The panel about one rule: its conditions to edit, its figures in words, and its relatives."""

from html import escape

import pandas as pd
from AnyQt.QtCore import QModelIndex, Qt, Signal
from AnyQt.QtWidgets import QHBoxLayout, QLabel, QPushButton, QTabWidget, QToolButton, QVBoxLayout, QWidget

from ...base.text import p_clause, plural
from ...counts import Target
from ...present.catalogue import Catalogue, Explanation, Focus
from ...present.tables import rate_text
from ...rules import Conjunction, wording
from ..common.controls import labelled
from ..common.forms import Choice, wrapped_label
from ..common.listings import rate_tick, show_listing
from ..common.rule_editor import RuleEditor
from ..common.tables import FrameView
from ..common.trend import Trend, TrendPlot
from ..common.wrapping import WrappingView, unbroken
from .findings import REST_VERDICT

HINT = "Click a rule to read more about it. Or add a condition above, to try a rule of your own."
MOST_PARENTS_IN_VIEW = 4


class RulePanel(QWidget):
    """This panel shows one rule, and lets the user move on to another."""

    focused = Signal(object)
    """The user has moved to another `Focus`."""

    def __init__(self) -> None:
        super().__init__()
        self.explanation: Explanation | None = None
        self.back = QToolButton(arrowType=Qt.LeftArrow, autoRaise=True, toolTip="Back to the rule before")
        self.value = Choice()
        self.keep = QPushButton(autoDefault=False)
        self.editor = RuleEditor("What if… add a condition")
        self.sentence, self.verdict = wrapped_label(), wrapped_label()
        self.sentence.setTextInteractionFlags(Qt.TextSelectableByMouse)
        self.verdict.setTextFormat(Qt.RichText)
        self.parents = FrameView()
        self.refinements = WrappingView()
        self.trend = TrendPlot(placeholder="To see this, give a column the role of time in Roles and Weights.")
        self.holding = wrapped_label()
        self.wordings = WrappingView(placeholder="No other conditions were found that select the same rows.")
        self._lay_out()

        self.editor.edited.connect(lambda: self._go(self.editor.value()))
        self.value.edited.connect(lambda: self._go(self.editor.value()))
        self.verdict.linkActivated.connect(lambda: self.explanation and self._go(self.explanation.verdict.related))
        for view in (self.parents, self.refinements, self.wordings):
            view.setCursor(Qt.PointingHandCursor)
            view.clicked.connect(self._on_relative)
            view.returned.connect(self._on_relative)
        self.set_catalogue(None)

    def _lay_out(self) -> None:
        relatives = QWidget()
        column = QVBoxLayout(relatives)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(2)
        column.addWidget(self.parents)
        column.addWidget(self.refinements, 1)
        over_time = QWidget()
        column = QVBoxLayout(over_time)
        column.addWidget(self.holding)
        column.addWidget(self.trend, 1)
        self.tabs = QTabWidget()
        self.tabs.addTab(relatives, "Wider and narrower")
        self.tabs.addTab(over_time, "Over time")
        self.tabs.addTab(self.wordings, "Wordings")
        heading = QHBoxLayout()
        for part, stretch in ((self.back, 0), (QLabel("<b>Rule</b>"), 1), (self.value, 0), (self.keep, 0)):
            heading.addWidget(part, stretch)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 0, 0, 0)
        layout.addLayout(heading)
        for part in (self.editor, self.sentence, self.verdict):
            layout.addWidget(part)
        layout.addWidget(self.tabs, 1)

    def set_catalogue(self, catalogue: Catalogue | None) -> None:
        self._target = None if catalogue is None else catalogue.rules.target
        values = self._target.values if self._target else ()
        self.editor.set_offers({} if catalogue is None else catalogue.offers)
        self.value.set_choices(labelled(values))
        self.value.setVisible(bool(values))
        self.refinements.placeholder = "No condition splits it further." if catalogue and catalogue.offers else ""
        self.setEnabled(catalogue is not None)
        self.show_explanation(None)

    def show_focus(self, focus: Focus) -> None:
        self.value.set_value(focus.value)
        if focus.conditions != self.editor.value():
            self.editor.set_value(focus.conditions)

    def show_explanation(self, explanation: Explanation | None) -> None:
        """Show what is said of a rule. Of all the data, only the refinements and the days are shown."""
        self.explanation = explanation
        rule = explanation.rule if explanation and explanation.rule.conditions else None
        self.sentence.setText(unbroken(explanation.sentence) if explanation and rule else HINT)
        self.verdict.setText(_verdict_html(explanation) if explanation and rule else "")
        self.verdict.setVisible(rule is not None)
        is_kept = explanation and explanation.is_listed and explanation.rule.user_made
        self.keep.setText("Remove from the table" if is_kept else "Add to the table")
        self.keep.setEnabled(bool(rule and rule.user_made and (rule.trials or rule.positives)))
        self.tabs.setTabText(2, f"Wordings ({len(rule.wordings)})" if rule and rule.wordings else "Wordings")
        self.parents.setVisible(bool(explanation and explanation.parents))
        self.trend.set_trend(None)
        self.holding.clear()
        if explanation is None or self._target is None:
            for view in (self.parents, self.refinements, self.wordings):
                view.set_frame(None)
            return
        show_listing(self.parents, explanation.parent_listing(self._target))
        show_listing(self.refinements, explanation.refinement_listing(self._target))
        show_listing(self.wordings, explanation.wording_listing())
        rows = min(len(explanation.parents), MOST_PARENTS_IN_VIEW) * self.parents.verticalHeader().defaultSectionSize()
        self.parents.setFixedHeight(rows + self.parents.horizontalHeader().sizeHint().height() + 4)
        if explanation.days is not None:
            days = explanation.days.rename(columns={"overall": "reference"})
            side = rule.direction if rule else "default"
            tick, text = rate_tick(self._target), rate_text(self._target)
            self.trend.set_trend(Trend(days, "This rule", "Overall", side, tick, text))
            self.holding.setText(_holding_sentence(explanation.days, self._target, rule is not None))

    def _on_relative(self, index: QModelIndex) -> None:
        model = index.model()
        self._go(model.frame["conditions"].iloc[model.rows[index.row()]])

    def _go(self, conditions: Conjunction) -> None:
        self.focused.emit(Focus(conditions, self.value.value()))


def _holding_sentence(periods: pd.DataFrame, target: Target, is_rule: bool) -> str:
    """Say how long the periods are and, of a rule, in how many of them it keeps to its usual side."""
    if not len(periods):
        return ""
    days = int(periods["days"].iloc[0])
    text = "Each point is a day." if days == 1 else f"Each point is the {days} days from that date."
    if not is_rule:
        return text
    is_above = (periods["positives"] - periods["trials"] * periods["overall"]).sum() > 0
    kept = (periods["rate"] > periods["overall"] if is_above else periods["rate"] < periods["overall"]).sum()
    side, of_all = "above" if is_above else "below", plural(len(periods), "day" if days == 1 else "period")
    return f"The rule is {side} the overall {target.noun} in {kept} of {of_all}. {text}"


def _verdict_html(explanation: Explanation) -> str:
    text, related, in_model = explanation.verdict
    html = escape(text)
    if explanation.verdict == REST_VERDICT:
        return html
    if related:
        name = escape(wording(related))
        html = html.replace(name, f'<a href="related">{name}</a>', 1)
    figure = escape(f"Corrected {p_clause(explanation.rule.log10_p)}.")
    heading = "A near miss" if explanation.is_near_miss else "✎ User-made"
    return f"{html} {figure}" if in_model else f"<b>{heading}, not in the model.</b> {html}"
