"""Experiment: which arm of an A/B test wins, for whom, and whom to give which."""

from __future__ import annotations

from functools import partial
from html import escape
from typing import TYPE_CHECKING, Any

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QTabWidget, QVBoxLayout, QWidget
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output
from orangewidget.utils.signals import LazyValue

from ..bridge.frames import table_from_frame
from ..options import ExperimentSettings
from ..pipeline.choices import with_choice
from .common.controls import Text, labelled
from .common.exporting import ExportButton
from .common.forms import Choice, Flags, Fold, Form, splitter, wrapped_label
from .common.listings import show_listing
from .common.reporting import ReportButton
from .common.signals import Events
from .common.tables import FrameView
from .common.widget import ClickstreamWidget
from .common.wording import for_canvas
from .experiment_parts.by_arm import ByArm
from .experiment_parts.forest import ForestPlot

if TYPE_CHECKING:  # Orange imports every widget at start-up, so the rest is imported on use.
    from ..api.experiments import Experiment
    from ..present.sections import Section
    from .experiment_parts.work import Read

NO_INPUT = "Connect the rows, the report or the log of an A/B test."
CONTROLS_WIDTH = 250
TITLES = ("Which variant wins?", "For whom?", "What to do?")


class Answer(QWidget):
    """An answer is some sentences over a table, and perhaps a plot."""

    def __init__(self, plot: ForestPlot | None = None) -> None:
        super().__init__()
        self.text, self.view = wrapped_label(), FrameView()
        self.text.setTextInteractionFlags(Qt.TextSelectableByMouse)
        column = QVBoxLayout(self)
        column.addWidget(self.text)
        column.addWidget(self.view if plot is None else splitter(Qt.Vertical, {self.view: 150, plot: 260}), 1)

    def show_section(self, section: Section | None) -> None:
        self.text.setText(" ".join(section.sentences) if section else "")
        if section and section.listing:
            show_listing(self.view, section.listing)
        else:
            self.view.set_frame(None)


class OWExperiment(ClickstreamWidget):
    name = "Experiment"
    description = "Read an A/B test: which variant wins, for whom, and whom to give which."
    icon = "icons/experiment.svg"
    priority = 105
    keywords = "experiment, a/b test, ab test, variant, treatment, uplift, policy, forest plot, banner"
    size_hint = (1290, 620)
    graph_name = "forest.plotItem"

    class Inputs:
        data = Input("Data", (Events, Table))

    class Outputs:
        data = Output("Data", Table, default=True, dynamic=False)
        selected = Output("Selected Data", Table, dynamic=False)
        arms = Output("Variants", Table, dynamic=False)
        subgroups = Output("Subgroups", Table, dynamic=False)

    class Warning(ClickstreamWidget.Warning):
        doubts = Msg("{}")

    options: dict[str, Any] = Setting({}, schema_only=True)
    """These are what the user has chosen. A choice that does not fit the input waits for another."""

    def __init__(self) -> None:
        super().__init__()
        self.data: Events | Table | None = None
        self.read: Read | None = None
        self.form = arms = self._add_form("Variants", {})
        arms.add("treatment", "Column", Choice(width=16))
        arms.add("control", "Control", Choice())
        arms.add("split", "", ByArm("Intended share"), "Such as 90 and 10. Left blank, the split is to be even")
        outcome = self._add_form("Outcome", arms.controls)
        outcome.add("target", "Column", Choice(), "What the variants are compared by")
        outcome.add("positive", "Counts as yes", Choice(), "The value whose rate is compared")
        policy = self._add_form("Money (optional)", arms.controls)
        policy.add("value", "Value", Text("1 for each success"))
        policy.add("cost", "", ByArm("Cost"), "What it costs to show the variant once")
        dealing = Form(self.set_option, arms.controls, ExperimentSettings)
        dealing.add("propensity", "Chance of variant", Choice(width=6))
        dealing.add("adjust", "Adjust for", Flags(empty="Nothing"))
        self.controlArea.layout().addWidget(Fold("Not an ordinary A/B test?", dealing))
        gui.rubber(self.controlArea)
        self.export_button = ExportButton(self, "advice", lambda: self.test)
        self.page_button = ReportButton(self, "experiment")
        self.buttonsArea.layout().addWidget(self.page_button)
        self.buttonsArea.layout().addWidget(self.export_button)

        self.headline, self.notes = wrapped_label(), wrapped_label(muted=True)
        font = self.headline.font()
        font.setPointSizeF(1.7 * font.pointSizeF())
        self.headline.setFont(font)
        self.overall, self.forest = ForestPlot(), ForestPlot()
        self.answers = Answer(self.overall), Answer(self.forest), Answer()
        self.tabs = QTabWidget()
        for title, answer in zip(TITLES, self.answers, strict=True):
            self.tabs.addTab(answer, title)
        self.mainArea.layout().setSpacing(6)
        for part, stretch in ((self.headline, 0), (self.tabs, 1), (self.notes, 0)):
            self.mainArea.layout().addWidget(part, stretch)
        self.subgroups = self.answers[1].view
        self.subgroups.chosen.connect(lambda: self.select(int(next(iter(self.subgroups.selected), -1))))
        self.forest.picked.connect(self.select)
        self.options = self.form.accepted(self.options)
        self.form.set_values(self.options)
        self.clear()

    @property
    def test(self) -> Experiment | None:
        return None if self.read is None else self.read.test

    @Inputs.data
    def set_data(self, data: Events | Table | None) -> None:
        self.data, self.read = data, None
        self.reset()
        self.start()

    def set_option(self, key: str, value: Any) -> None:
        self.options = with_choice(self.options, key, value)
        self.start()

    def start(self) -> None:
        from .experiment_parts.work import read

        if self.data is not None:
            known = self.read.events if self.read else None
            self.run(partial(read, self.data if known is None else known, self.options), self._show)

    def select(self, subgroup: int) -> None:
        """Mark a subgroup in the table and the plot, and send its rows. A negative number selects none."""
        from .experiment_parts.work import in_subgroup

        self.subgroups.select([subgroup] if subgroup >= 0 else [])
        self.forest.select(subgroup)
        data, test = self.data, self.test
        if subgroup >= 0 and test is not None and isinstance(data, Table):
            self.run(lambda progress: in_subgroup(data, test, subgroup), self.Outputs.selected.send, "selection")
        else:
            self.cancel("selection")
            self.Outputs.selected.send(None)

    def clear(self) -> None:
        super().clear()
        self.cancel("selection")
        self.Warning.clear()
        self.export_button.setEnabled(False)
        self.page_button.offer(None)
        for label in (self.headline, self.notes):
            label.clear()
        for answer in self.answers:
            answer.view.placeholder = self.failure or (self.read.advice if self.read else NO_INPUT)
            answer.show_section(None)
        for plot in (self.overall, self.forest):
            plot.set_rows(None)

    def send_report(self) -> None:
        if self.headline.text():
            for title, answer in zip(TITLES, self.answers, strict=True):
                self.report_paragraph(title, escape(answer.text.text()))
                if answer.view.table.rowCount():
                    self.report_frame("", answer.view.table)
            self.report_plot()
            self.report_paragraph(escape(self.notes.text()))

    def _add_form(self, title: str, controls: dict[str, Any]) -> Form:
        form = Form(self.set_option, controls, ExperimentSettings)
        form.setFixedWidth(CONTROLS_WIDTH)
        gui.vBox(self.controlArea, title).layout().addWidget(form)
        return form

    def _show(self, read: Read) -> None:
        self.read = read
        self._show_choices(read)
        if read.problem:
            self.fail(read.problem)
            return
        self.clear()
        if read.test is not None:
            self._show_answers(read.test)

    def _show_choices(self, read: Read) -> None:
        offered = {
            "treatment": labelled(read.columns, None if read.options["treatment"] else "(choose)"),
            "control": labelled(read.arms, f"({read.test.control if read.test else 'automatic'})"),
            "target": labelled(read.columns if read.events else (), f"({read.given_outcome or 'choose'})"),
            "positive": labelled(read.values, "(its mean)" if len(read.values) != 2 else None),
            "split": labelled(read.arms),
            "cost": labelled(read.arms),
            "propensity": labelled(read.columns, "(none)"),
            "adjust": labelled(name for name in read.columns if name != read.options["treatment"]),
        }
        for key, choices in offered.items():
            self.form.controls[key].set_choices(choices)
        self.form.set_values({key: read.options[key] for key in offered})
        self.form.show_row("positive", bool(read.values))

    def _show_answers(self, test: Experiment) -> None:
        from ..present.experiment import forest_frame, headline, sections
        from .experiment_parts.work import with_arms

        self.headline.setText(headline(test))
        self.notes.setText(for_canvas("\n".join([*test.warnings, *test.notes])))
        self.Warning.doubts(for_canvas("\n".join(test.warnings)), shown=bool(test.warnings))
        for answer, section in zip(self.answers, sections(test), strict=True):
            answer.show_section(section)
        rows = forest_frame(test)
        self.overall.set_rows(rows[rows["subgroup"] < 0].reset_index(drop=True), test.control)
        self.forest.set_rows(rows, test.control)
        self.page_button.offer(test.answer)
        self.export_button.setEnabled(test.advice is not None)
        self.Outputs.arms.send(table_from_frame(test.arms.reset_index(), metas=("arm",), name="variants"))
        self.Outputs.subgroups.send(table_from_frame(test.to_frame(), metas=("rule",), name="subgroups"))
        if isinstance(data := self.data, Table) and test.advice is not None:
            self.Outputs.data.send(LazyValue[Table](lambda: with_arms(data, test)))
