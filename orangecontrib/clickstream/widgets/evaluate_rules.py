"""Evaluate Rules: how learners do on counts that they did not learn from."""

from dataclasses import asdict
from functools import partial
from typing import Any

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QHBoxLayout, QPushButton, QTabWidget, QVBoxLayout, QWidget
from Orange.base import Learner
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, MultiInput, Output

from ..analysis.schemes import Scheme
from ..options.analysis import SCHEMES
from ..present import evaluation as present
from .common.counting import CountsInput
from .common.forms import Choice, Form, Number, splitter, wrapped_label
from .common.listings import show_listing
from .common.positive import PositiveBox
from .common.signals import Events, SubgroupLearner
from .common.tables import FrameView
from .common.widget import ClickstreamWidget
from .common.wrapping import WrappingView
from .evaluate_rules_parts.plots import CalibrationPlot, GainPlot, HeldOutPlot
from .evaluate_rules_parts.work import Evaluated, Held, evaluate

EXPLANATIONS = {
    "folds": "The folds hold out whole days, visitors, rows or clusters, where the data come in such units.",
    "trials": "Single page views or visits are dealt out. This flatters rules where days or rows differ.",
    "visitors": "All of a visitor's data stay in one fold. It needs a column with the role of visitor.",
    "future": "The sternest test, and the nearest to real use. It needs a column with the role of time.",
    "months": "Rules from each month are tested on every other, and on their own by cross-validation.",
    "test": "Learns from Data, and tests on Test Data.",
}
USED_BY = {
    "folds": ("folds", "trials", "visitors", "months"),
    "repeats": ("folds", "trials", "visitors"),
    "train_share": ("future",),
}
"""The schemes to which each option applies."""
NO_DATA = "Connect counts or a table with a target, and the learners to compare."


class OWEvaluateRules(ClickstreamWidget):
    name = "Evaluate Rules"
    description = "Test rules, and other learners, on counts that they did not learn from."
    icon = "icons/evaluate_rules.svg"
    priority = 90
    keywords = "evaluate rules, cross-validation, test and score, gain, lift, calibration, auc"
    size_hint = (1180, 680)
    graph_name = "gain.plotItem"

    class Inputs:
        data = CountsInput("Data", default=True)
        test = Input("Test Data", (Table, Events))
        learners = MultiInput("Learner", Learner, filter_none=True)

    class Outputs:
        scores = Output("Scores", Table, default=True, dynamic=False)
        folds = Output("Folds", Table, dynamic=False)
        rules = Output("Held-out Rules", Table, dynamic=False)

    class Information(ClickstreamWidget.Information):
        default_learner = Msg("No learner is connected, so Subgroup Discovery is evaluated with its defaults.")
        test_unused = Msg("Test Data are used only by the scheme 'A separate test set'.")

    options: dict[str, Any] = Setting({}, schema_only=True)
    """The fields of `Scheme`."""
    positive: str | None = Setting(None, schema_only=True)
    tab: int = Setting(0, schema_only=True)

    @classmethod
    def migrate_settings(cls, settings: dict[str, Any], version: int | None) -> None:
        options = settings.get("options")
        if (version or 1) < 2 and isinstance(options, dict) and "kind" in options:
            options["scheme"] = options.pop("kind")

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.test: Events | Table | None = None
        self.learners: list[Learner] = []
        self.evaluated: Evaluated | None = None
        self._add_controls()
        self.headlines = FrameView(placeholder=NO_DATA)
        self.gain, self.calibration = GainPlot(), CalibrationPlot()
        self.figures, self.confusion = FrameView(), FrameView()
        self.rules = WrappingView(placeholder="The selected learner has no rules.")
        self.held_out = HeldOutPlot()
        self.months = FrameView(placeholder="Choose the scheme 'Month by month'.")
        self.month_figure = Choice(present.FIGURES)
        self.month_figure.set_value("weighted_bias")
        self.tabs = QTabWidget()
        self._lay_out()
        self.headlines.chosen.connect(self._show_learner)
        self.month_figure.edited.connect(self._show_learner)
        self.tabs.currentChanged.connect(partial(setattr, self, "tab"))
        for name in ("gain", "calibration", "held_out"):
            getattr(self, name).focused.connect(partial(setattr, self, "graph_name", f"{name}.plotItem"))
        self.handleNewSignals()

    def _add_controls(self) -> None:
        self.controlArea.layout().addStrut(276)
        self.positive_box = PositiveBox(self.controlArea, self._on_positive)
        self.form = Form(self._on_option)
        self.form.add("scheme", "", Choice(SCHEMES))
        self.explanation = wrapped_label(muted=True)
        self.form.rows.addRow(self.explanation)
        self.form.add("folds", "Folds", Number(2, 64))
        self.form.add("repeats", "Repeats", Number(1, 100))
        share = self.form.add("train_share", "Learn from", Number(5, 95, 5, whole=False), "The share of the days")
        share.scale = 100
        share.setSuffix(" % of days")
        gui.vBox(self.controlArea, "Scheme").layout().addWidget(self.form)
        self.stop_button = QPushButton("Stop", autoDefault=False, clicked=self._on_stop)
        self.controlArea.layout().addWidget(self.stop_button)
        gui.rubber(self.controlArea)

    def _lay_out(self) -> None:
        plots, months = QWidget(), QWidget()
        for layout, parts in (
            (QHBoxLayout(plots), (self.gain, self.calibration)),
            (QVBoxLayout(months), (self.month_figure, self.months)),
        ):
            layout.setContentsMargins(0, 0, 0, 0)
            for part in parts:
                layout.addWidget(part)
        self.tabs.addTab(plots, "Gain and calibration")
        self.tabs.addTab(self.figures, "All figures")
        self.tabs.addTab(self.confusion, "Confusion matrix")
        self.tabs.addTab(splitter(Qt.Vertical, {self.held_out: 290, self.rules: 170}), "Rules, held out")
        self.tabs.addTab(months, "Month by month")
        self.tabs.setCurrentIndex(self.tab)
        self.mainArea.layout().addWidget(splitter(Qt.Vertical, {self.headlines: 140, self.tabs: 460}))

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data
        self.positive_box.set_table(data, self.positive)

    @Inputs.test
    def set_test(self, test: Events | Table | None) -> None:
        self.test = test

    @Inputs.learners
    def set_learner(self, index: int, learner: Learner) -> None:
        self.learners[index] = learner

    @Inputs.learners.insert
    def insert_learner(self, index: int, learner: Learner) -> None:
        self.learners.insert(index, learner)

    @Inputs.learners.remove
    def remove_learner(self, index: int) -> None:
        del self.learners[index]

    def handleNewSignals(self) -> None:
        scheme = Scheme.from_stored(self.options)
        self.form.set_values(asdict(scheme))
        self.explanation.setText(EXPLANATIONS[scheme.scheme])
        for key, kinds in USED_BY.items():
            self.form.show_row(key, scheme.scheme in kinds)
        if self.data is None:
            self.reset()
            return
        self.Information.default_learner(shown=not self.learners)
        self.Information.test_unused(shown=self.test is not None and scheme.scheme != "test")
        learners = list(self.learners) or [SubgroupLearner()]
        self.run(
            partial(evaluate, self.data, self.test, self.positive_box.value(), learners, scheme), self._on_evaluated
        )
        self._show_running(True)

    def clear(self) -> None:
        super().clear()
        self.evaluated = None
        self._show_running(False)
        self.headlines.placeholder = self.failure or NO_DATA
        for view in (self.headlines, self.figures, self.confusion, self.rules, self.months):
            view.set_frame(None)
        for plot in (self.gain, self.calibration):
            plot.set_learners(())
        self.held_out.set_learner(None)

    def send_report(self) -> None:
        if self.evaluated is None:
            return
        scheme = self.evaluated.evaluation.scheme
        used = {
            key.replace("_", " ").capitalize(): getattr(scheme, key)
            for key, kinds in USED_BY.items()
            if scheme.scheme in kinds
        }
        self.report_items(SCHEMES[scheme.scheme], used | {"Unit": self.evaluated.evaluation.unit})
        self.report_frame("Mean ± standard deviation over the folds", self.figures.table)
        self.report_plot("Gain", self.gain)
        self.report_plot("Calibration", self.calibration)
        self.report_plot(f"Rules as found and held out: {self._learner().name}", self.held_out)
        months = f"{self.month_figure.currentText()} by month"
        for title, view in (("Confusion matrix", self.confusion), ("Rules", self.rules), (months, self.months)):
            if view.table.rowCount():
                self.report_frame(f"{title}: {self._learner().name}", view.table)

    def _show_running(self, running: bool) -> None:
        self.stop_button.setText("Stop" if running else "Evaluate")
        self.stop_button.setEnabled(running or (self.data is not None and self.evaluated is None))

    def _on_stop(self) -> None:
        if self.busy:
            self.cancel()
            self.clear()
        else:
            self.handleNewSignals()

    def _on_option(self, key: str, value: Any) -> None:
        self.options = self.options | {key: value}
        self.handleNewSignals()

    def _on_positive(self) -> None:
        self.positive = self.positive_box.value()
        self.handleNewSignals()

    def _on_evaluated(self, evaluated: Evaluated) -> None:
        self.evaluated = evaluated
        self._show_running(False)
        self.show_notes(evaluated.notes)
        self.explanation.setText(evaluated.evaluation.held_out or self.explanation.text())
        show_listing(self.headlines, present.headline_listing(evaluated.evaluation))
        self.headlines.select([0])
        show_listing(self.figures, present.figure_listing(evaluated.evaluation))
        for plot in (self.gain, self.calibration):
            plot.set_learners(evaluated.learners)
        self._show_learner()
        for name, table in evaluated.outputs.items():
            getattr(self.Outputs, name).send(table)

    def _learner(self) -> Held:
        assert self.evaluated is not None
        return self.evaluated.learners[next(iter(self.headlines.selected), 0)]

    def _show_learner(self) -> None:
        if self.evaluated is None:
            return
        result = self._learner().result
        self.held_out.set_learner(self._learner())
        show_listing(self.confusion, present.confusion_listing(result))
        show_listing(self.rules, present.held_out_listing(result).without("held_out_trials"))
        if self.evaluated.evaluation.scheme.scheme == "months":
            show_listing(self.months, present.month_listing(result, self.month_figure.value()))
        else:
            self.months.set_frame(None)
