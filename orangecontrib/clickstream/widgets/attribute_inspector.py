"""Attribute Inspector: which attributes matter, and in which contexts."""

from dataclasses import replace
from functools import partial
from html import escape
from typing import Any

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QHBoxLayout, QLabel, QPushButton, QTabWidget, QVBoxLayout, QWidget
from Orange.data import Table
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Output

from ..analysis.breakdown import Breakdown
from ..analysis.inspection import CONTEXTUAL, PRIMARY, Inspection, tables_to_inspect
from ..base.progress import Progress
from ..bridge.counts import counts_from_table, default_positive, target_values
from ..options import InspectionSettings
from ..present.inspection import attribute_listing
from ..rules import Conjunction
from .attribute_inspector_parts.breakdown_view import BreakdownView
from .attribute_inspector_parts.context_map import ContextMap
from .attribute_inspector_parts.pane import ValuePane
from .attribute_inspector_parts.work import USUAL_VALUES, BrokenDown, Inspected, Tested
from .common.controls import labelled
from .common.counting import CountsInput
from .common.forms import Choice, Number, splitter, wrapped_label
from .common.listings import show_listing
from .common.rule_editor import RuleEditor
from .common.tables import FrameModel, FrameView
from .common.widget import ClickstreamWidget

RELEVANT = (PRIMARY, CONTEXTUAL)
KEEP = {"relevant": "Primary and contextual", "primary": "Primary", "selected": "Selected"}
NO_DATA = "Connect counts from Roles and Weights, or any table with a target."
MORE_VALUES = 5
"""A click on the pooled values lists so many times as many."""


class OWAttributeInspector(ClickstreamWidget):
    name = "Attribute Inspector"
    description = "Break the rate down by every attribute, drill into a value, and test the attributes with χ²."
    icon = "icons/attribute_inspector.svg"
    priority = 80
    keywords = "attribute inspector, breakdown, drill down, influencers, chi-square, chi2, contingency, simpson"
    want_control_area = False
    size_hint = (1300, 680)
    graph_name = "last_plot.plotItem"

    class Inputs:
        data = CountsInput("Data")

    class Outputs:
        reduced = Output("Reduced Data", Table, default=True, dynamic=False)
        results = Output("Results", Table, dynamic=False)

    options: dict[str, Any] = Setting({}, schema_only=True)
    """The fields of `InspectionSettings`."""
    keep: str = Setting("relevant", schema_only=True)
    positive: str | None = Setting(None, schema_only=True)
    selection: list[str] = Setting([], schema_only=True)
    tab: int = Setting(0, schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.inspected: Inspected | None = None
        self.breakdown: Breakdown | None = None
        self.broken_down: BrokenDown | None = None
        self.most_values: dict[str, int] = {}
        self.attribute: str | None = None
        self.tabs, self.breakdown_view = QTabWidget(), BreakdownView()
        self.value_choice, self.keep_choice = Choice(), Choice(KEEP, 18)
        self.value_label = QLabel("Rate of")
        self.numbers = {
            "alpha": Number(1e-10, 1, 0.01, whole=False),
            "depth": Number(0, 5, blank="Auto"),
            "bins": Number(2, 256, blank="Auto"),
        }
        self.table = FrameView(multiple=True)
        self.map = ContextMap()
        self.notice = wrapped_label()
        self.notice.setTextFormat(Qt.RichText)
        self.editor = RuleEditor("Pick a context…")
        self.best_button = QPushButton(
            "Best context", autoDefault=False, toolTip="Go back to the context that the search found"
        )
        self.whole, self.within = ValuePane(), ValuePane("Pick a context above, or click the map.")
        self.last_plot = self.whole.plot
        """The one to save: that which was clicked last."""
        self._lay_out()

        self.keep_choice.set_value(self.keep)
        self.keep_choice.edited.connect(self._on_keep)
        self.value_choice.edited.connect(self._on_value)
        for key, number in self.numbers.items():
            number.set_value(getattr(InspectionSettings.from_stored(self.options), key))
            number.edited.connect(self._on_options)
        self.tabs.currentChanged.connect(partial(setattr, self, "tab"))
        self.breakdown_view.moved.connect(self._drill)
        self.breakdown_view.widened.connect(self._widen)
        self.table.chosen.connect(self._on_chosen)
        self.map.picked.connect(self._go_to)
        self.editor.edited.connect(lambda: self._show(self.attribute, self.editor.value()))
        self.best_button.clicked.connect(lambda: self._show(self.attribute))
        self.notice.linkActivated.connect(self._on_reversal)
        for plot in (self.map, self.whole.plot, self.within.plot):
            plot.focused.connect(lambda plot=plot: setattr(self, "last_plot", plot))
        self.set_data(None)

    def _lay_out(self) -> None:
        corner = QWidget()
        row = QHBoxLayout(corner)
        row.setContentsMargins(0, 0, 0, 2)
        row.addWidget(self.value_label)
        row.addWidget(self.value_choice)
        self.tabs.setCornerWidget(corner)
        self.tabs.addTab(self.breakdown_view, "Breakdown")
        self.tabs.addTab(self._tests_page(), "Tests and contexts")
        self.tabs.setCurrentIndex(self.tab)
        self.mainArea.layout().setContentsMargins(6, 6, 6, 0)
        self.mainArea.layout().addWidget(self.tabs)

    def _tests_page(self) -> QWidget:
        bar = QHBoxLayout()
        for title, number in zip(("Alpha", "Conditions in a context", "Bins"), self.numbers.values(), strict=True):
            bar.addWidget(QLabel(title))
            bar.addWidget(number)
            bar.addSpacing(10)
        bar.addStretch(1)
        bar.addWidget(QLabel("Attributes to output"))
        bar.addWidget(self.keep_choice)
        left = splitter(Qt.Vertical, {self.table: 300, self.map: 290})
        context, panes = QHBoxLayout(), QHBoxLayout()
        context.addWidget(self.editor, 1)
        context.addWidget(self.best_button, 0, Qt.AlignBottom)
        panes.addWidget(self.whole, 1)
        panes.addWidget(self.within, 1)
        right = QWidget()
        column = QVBoxLayout(right)
        column.setContentsMargins(4, 0, 0, 0)
        column.addWidget(self.notice)
        column.addLayout(context)
        column.addLayout(panes, 1)
        page = QWidget()
        layout = QVBoxLayout(page)
        layout.addLayout(bar)
        layout.addWidget(splitter(Qt.Horizontal, {left: 480, right: 790}), 1)
        return page

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data
        values = () if data is None else target_values(data)
        self.value_choice.set_choices(labelled(values))
        self.value_choice.set_value(
            self.positive if self.positive in values or data is None else default_positive(data)
        )
        self.value_choice.setVisible(bool(values))
        self.value_label.setVisible(bool(values))
        self._inspect()

    def clear(self) -> None:
        super().clear()
        self.cancel("tables")
        self.cancel("breakdown")
        self.inspected = self.attribute = self.breakdown = self.broken_down = None
        self.breakdown_view.clear(self.failure or NO_DATA)
        self.table.placeholder = self.failure or NO_DATA
        self.table.set_frame(None)
        self.map.set_cells({})
        self.notice.hide()
        self.editor.set_offers({})
        self.best_button.setEnabled(False)
        self.whole.clear()
        self.within.clear()

    def send_report(self) -> None:
        if self.inspected is None or self.broken_down is None:
            return
        if self.tabs.currentWidget() is self.breakdown_view:
            self._report_breakdown(self.broken_down)
            return
        self.report_frame("Attributes", self.table.table)
        self.report_plot("Which attribute matters within which", self.map)
        self.report_items([("Reversal", reversal.text) for reversal in self.inspected.inspection.reversals[:10]])
        for pane in (self.whole, self.within):
            if pane.plot.plotItem.items:
                self.report_paragraph(escape(pane.title.text()), escape(pane.test.text()).replace("\n", "<br>"))
                self.report_plot(pane.plot)
                self.report_frame("", pane.table.table)

    def _report_breakdown(self, shown: BrokenDown) -> None:
        self.report_paragraph(escape(" › ".join(shown.steps)), escape(shown.sentence))
        for attribute in shown.attributes:
            model = FrameModel()
            model.set_frame(*attribute.values.without("bar"))
            self.report_frame(attribute.heading, model)

    def _inspect(self) -> None:
        data, settings = self.data, InspectionSettings.from_stored(self.options)
        if data is None:
            self.reset()
            return
        # Of more than two values, all are tested together, and the choice only says which rate is shown.
        positive = self.value_choice.value() if len(self.value_choice.choices) == 2 else None
        value = self.value_choice.value()
        self.inspected = self.breakdown = None
        self.most_values = {}
        self.cancel("tables")
        self.cancel("breakdown")

        def break_down(progress: Progress) -> tuple[Breakdown, BrokenDown]:
            tables = tables_to_inspect(counts_from_table(data, positive), settings, progress)
            breakdown = Breakdown(tables, settings.alpha, value=value)
            return breakdown, BrokenDown.of(breakdown, {})

        def go_on_to_tests(first: tuple[Breakdown, BrokenDown]) -> None:
            self.breakdown, shown = first
            self._on_broken_down(shown)
            self.table.placeholder = "The tests are running."
            self.run(partial(Inspected.of, data, self.breakdown.tables, settings), self._on_inspected)

        self.run(break_down, go_on_to_tests)

    def _drill(self, within: Conjunction) -> None:
        if self.breakdown is not None:
            self.breakdown, self.most_values = replace(self.breakdown, within=within), {}
            self._break_down(self.breakdown)

    def _widen(self, name: str) -> None:
        if self.breakdown is not None:
            self.most_values = self.most_values | {name: MORE_VALUES * self.most_values.get(name, USUAL_VALUES)}
            self._break_down(self.breakdown)

    def _break_down(self, breakdown: Breakdown) -> None:
        most_values = self.most_values
        self.run(lambda _: BrokenDown.of(breakdown, most_values), self._on_broken_down, "breakdown")

    def _on_broken_down(self, shown: BrokenDown) -> None:
        self.broken_down = shown
        self.breakdown_view.show_breakdown(shown)

    def _on_inspected(self, inspected: Inspected) -> None:
        self.inspected = inspected
        names = list(inspected.inspection.findings)
        show_listing(self.table, attribute_listing(inspected.frame, narrow=True))
        self.table.select([names.index(name) for name in self.selection if name in names] or [0])
        self.map.set_inspection(inspected.inspection)
        self.Outputs.results.send(inspected.results)
        self._show(names[self.table.selected[-1]])
        self._commit()

    def _on_options(self) -> None:
        self.options = {key: number.value() for key, number in self.numbers.items()}
        self._inspect()

    def _on_value(self) -> None:
        self.positive = self.value_choice.value()
        self._inspect()

    def _on_keep(self) -> None:
        self.keep = self.keep_choice.value()
        self._commit()

    def _on_chosen(self, context: Conjunction | None = None) -> None:
        if self.inspected is None:
            return
        self.selection = self.inspected.frame["attribute"].iloc[self.table.selected].tolist()
        self._show(self.selection[-1] if self.selection else self.attribute, context)
        if self.keep == "selected":
            self._commit()

    def _go_to(self, name: str, context: Conjunction) -> None:
        if self.inspected is not None:
            self.table.select([list(self.inspected.inspection.findings).index(name)])
            self._on_chosen(context)

    def _on_reversal(self, link: str) -> None:
        if self.inspected is not None:
            reversal = self.inspected.inspection.reversals[int(link)]
            self._go_to(reversal.value.attribute, (reversal.context,))

    def _show(self, name: str | None, context: Conjunction | None = None) -> None:
        """Show an attribute in all the data, and within a context: by default its best one."""
        inspected, value = self.inspected, self.value_choice.value()
        if inspected is None or name is None:
            return
        best = inspected.inspection.best_context(name)
        shown = best if context is None else context
        if name != self.attribute or context is None or shown != self.editor.value():
            self.editor.set_offers({other: offer for other, offer in inspected.offers.items() if other != name})
            self.editor.set_value(shown)
        self.attribute = name
        self.best_button.setEnabled(shown != best)
        self.map.mark(name, shown)
        self._show_notices(inspected.inspection, name)
        contexts = [(), shown] if shown else [()]
        self.run(lambda _: [inspected.tested(name, each, value) for each in contexts], self._show_tests, "tables")

    def _show_notices(self, inspection: Inspection, name: str) -> None:
        notes = list(inspection.tables.counts.notes)
        if note := inspection.findings[name].note:
            notes.append(f"{name}: {note}")
        self.show_notes(notes)
        reversal = inspection.reversal_to_tell(name)
        self.notice.setVisible(reversal is not None)
        if reversal is not None:
            title = "Simpson's paradox" if reversal.everywhere else "A context reverses the effect"
            link = f'<a href="{inspection.reversals.index(reversal)}">Show</a>'
            self.notice.setText(f"<b>⚠ {title}.</b> {escape(reversal.text)} {link}")

    def _show_tests(self, tests: list[Tested]) -> None:
        self.whole.show_tested(tests[0])
        if len(tests) == 1:
            self.within.clear()
        else:
            self.within.show_tested(tests[1])
            self.whole.plot.share_scale(self.within.plot)

    def _commit(self) -> None:
        inspected = self.inspected
        if inspected is None:
            return
        if self.keep == "selected":
            names = set(inspected.frame["attribute"].iloc[self.table.selected])
        else:
            names = inspected.inspection.attributes_of_kinds([PRIMARY] if self.keep == "primary" else RELEVANT)
        self.run(lambda progress: inspected.reduced(names), self.Outputs.reduced.send)
