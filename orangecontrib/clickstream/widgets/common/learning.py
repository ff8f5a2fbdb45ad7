"""Subgroup Discovery and Rule Scorecard share this base, which goes from a table to a learner, a model and rules."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from html import escape
from typing import Any

import pandas as pd
from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QLineEdit, QPushButton, QVBoxLayout, QWidget
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Msg, Output

from ...base.errors import ClickstreamError
from ...base.progress import Progress
from ...bridge.counts import counts_from_table, is_fold
from ...bridge.model import Source, rules_table
from ...counts import Counts
from ...discovery import SearchTooLarge, find_rules
from ...discovery.methods import METHODS
from ...options import Settings
from ...present.no_rules import other_notes
from ...present.summaries import describe_model, why_no_rules
from ...rules import RuleModel
from .controls import labelled
from .counting import CountsInput
from .following import NextButtons
from .forms import Choice, Flags, Fold, Form, Number, Slider, declaration, round_numbers, wrapped_label
from .no_rules import LEADS, NoRulesPanel
from .positive import PositiveBox
from .rule_table import RuleTable, rule_frame
from .signals import SubgroupLearner, SubgroupModel
from .widget import ClickstreamWidget
from .wrapping import unbroken

CONDITIONS = {
    "equal": "Values: device=tablet",
    "interval": "Intervals: 20 ≤ temperature < 30",
    "set": "Sets: app in {19, 35}",
    "not": "Negations: os≠iOS",
    "missing": "Missing values: referrer is missing",
}


@dataclass(frozen=True)
class Learned:
    """A model comes with its rules as a frame to show, and as a table to send."""

    model: SubgroupModel
    frame: pd.DataFrame
    table: Table


def learn(source: Source, settings: Settings, progress: Progress) -> Learned | SearchTooLarge:
    """Find the rules, or give the refusal of a search that is too large, for which the widget offers a way out."""
    try:
        rules = find_rules(source.counts, settings, progress)
    except SearchTooLarge as refusal:
        return refusal
    return Learned(SubgroupModel(rules, source), rule_frame(rules), rules_table(rules))


def number_for(name: str, step: float = 1, blank: str = "") -> Number:
    """Make the spin box for one of discovery's options."""
    return Number.of(declaration(Settings, name), step, blank)


def choices_for(name: str, labels: dict[str, str] | None = None) -> dict[Any, str]:
    """Label the choices of one of discovery's options. A choice that is not among the `labels` is capitalised."""
    return {choice: (labels or {}).get(choice, choice.capitalize()) for choice in declaration(Settings, name).choices}


class LearningWidget(ClickstreamWidget, openclass=True):  # type: ignore[call-arg]
    """Subclasses lay out their controls with the `add_` methods, and show a model in `show_rules`."""

    class Inputs:
        data = CountsInput("Data")

    class Outputs:
        learner = Output("Learner", SubgroupLearner, dynamic=False)
        model = Output("Model", SubgroupModel, default=True, dynamic=False)
        rules = Output("Rules", Table, explicit=True, dynamic=False)

    class Warning(ClickstreamWidget.Warning):
        sampled = Msg("These merged rows were sampled one by one, which distorts their rates. Use Evaluate Rules.")

    options: dict[str, Any] = Setting({}, schema_only=True)
    """These options of `Settings` differ from its defaults. A new widget does not inherit them: it starts safe."""
    positive: str | None = Setting(None, schema_only=True)
    learner_name: str = Setting("", schema_only=True)
    auto_apply: bool = Setting(True)

    def __init__(self) -> None:
        super().__init__()
        self.options = Settings.from_stored(self.options).to_options()
        self.data: Table | None = None
        self.source: Source | None = None
        self.rules: RuleModel | None = None
        self.controlArea.layout().addStrut(262)

        self.positive_choice = PositiveBox(self.controlArea, self._on_positive)
        self.form = Form(self.set_option, group=Settings)
        self.details = Form(self.set_option, self.form.controls, Settings)
        self.fold = Fold("For experts", self.details)
        self.name_edit = QLineEdit(self.learner_name or self.name)
        self.name_edit.editingFinished.connect(self._on_renamed)
        self.details.rows.addRow("Name", self.name_edit)

        self.next_buttons = NextButtons(self)
        self.summary = wrapped_label()
        self.table = RuleTable()
        self.beam_button = QPushButton("Use the beam search", autoDefault=False, visible=False)
        self.beam_button.clicked.connect(self._on_beam)
        self.options_before: dict[str, Any] | None = None
        """What the user had set, while a next step is being tried."""
        self.undo_button = QPushButton("Back to my settings", autoDefault=False, visible=False)
        self.undo_button.clicked.connect(self._undo)
        self.no_rules = NoRulesPanel()
        self.no_rules.tried.connect(self._try)
        self.no_rules.hide()
        self.results = QWidget()
        """Subclasses add the table, and what else shows the rules, to its layout."""
        QVBoxLayout(self.results).setContentsMargins(0, 0, 0, 0)
        layout = self.mainArea.layout()
        layout.setSpacing(6)
        layout.addWidget(self.summary)
        for button in (self.beam_button, self.undo_button):
            layout.addWidget(button, 0, Qt.AlignLeft)
        for part in (self.no_rules, self.results):
            layout.addWidget(part, 1)

    def add_size_sliders(self) -> None:
        self.form.add("depth", "", Slider("Most conditions", range(1, 11), number_for("depth")))
        self.form.add("min_coverage", "", Slider("Smallest size", round_numbers(1, 1e5), number_for("min_coverage")))

    def add_search_details(self) -> None:
        add = self.details.add
        add("conditions", "Conditions", Flags(CONDITIONS, "Auto"), "The kinds of condition that rules may use")
        add("bins", "Bins", number_for("bins", blank="Auto"))
        add("require", "Always use", Flags())
        add("search", "Search", Choice(choices_for("search")), "A beam may miss rules")
        add("beam_width", "Beam width", number_for("beam_width", 10))
        add("alpha", "Alpha", number_for("alpha", 0.01))

    def finish_controls(self) -> None:
        gui.vBox(self.controlArea, "Limits").layout().addWidget(self.form)
        self.controlArea.layout().addWidget(self.fold)
        gui.rubber(self.controlArea)
        self.controlArea.layout().addWidget(self.next_buttons)
        gui.auto_apply(self.buttonsArea, self)
        self.commit.now()

    def show_rules(self, learned: Learned) -> None:
        raise NotImplementedError

    def show_options(self, settings: Settings) -> None:
        self.form.set_values(asdict(settings))
        self.details.show_row("beam_width", settings.search == "beam")

    def settings(self) -> Settings:
        """Give the chosen settings. A required attribute stays stored while the data lack it, but does not apply."""
        known = self.form.controls["require"].items
        required = [name for name in self.options.get("require", ()) if self.data is None or name in known]
        return replace(Settings.from_options(self.options), require=tuple(required))

    def set_option(self, key: str, value: Any) -> None:
        self.set_options(self.options | {key: None if value == () else value})

    def set_options(self, options: dict[str, Any]) -> None:
        """Store these options even if they do not go together yet, and apply them."""
        self.options = {key: value for key, value in options.items() if value not in (None, getattr(Settings, key))}
        self.options_before = None
        with suppress(ClickstreamError):  # Applying them will say what is wrong.
            self.show_options(self.settings())
        self.commit.deferred()

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data, self.source = data, None
        self.positive_choice.set_table(data, self.positive)
        names = [] if data is None else [variable.name for variable in data.domain.attributes]
        self.form.controls["require"].set_choices(labelled(names))
        self.Warning.sampled(shown=data is not None and is_fold(data))
        self.commit.now()

    @gui.deferred
    def commit(self) -> None:
        """Send the learner, and find the rules. New data are first counted, once for all later settings."""
        self.beam_button.hide()
        self.undo_button.setVisible(self.options_before is not None)
        try:
            settings = self.settings()
        except ClickstreamError as error:
            self.fail(error)
            self.Outputs.learner.send(None)
            return
        self.show_options(settings)
        data, source, positive = self.data, self.source, self.positive_choice.value()
        learner = SubgroupLearner(settings, positive)
        learner.name = self.learner_name or self.name
        self.Outputs.learner.send(learner)
        if data is None:
            self.reset()
        elif source is None:
            self.run(lambda progress: Source(data, counts_from_table(data, positive)), self._on_counted)
        else:
            self.run(lambda progress: learn(source, settings, progress), self._on_learned)

    def fit_sliders(self, counts: Counts) -> None:
        """Give the sliders stops that suit these counts."""
        stops = [stop for stop in round_numbers(1, max(counts.trials.sum() / 2, 10)) if stop % 1 == 0]
        self.form.controls["min_coverage"].set_stops(stops)

    def clear(self) -> None:
        """Withdraw the model. The learner stays: Evaluate Rules may have use for it where these data give none."""
        self.rules = None
        self.Outputs.model.send(None)
        self.Outputs.rules.send(None)
        self.Information.notes.clear()
        self.summary.clear()
        self.next_buttons.offer({})
        self.no_rules.hide()
        self.results.show()
        self.table.placeholder = self.failure or "Connect counts from Roles and Weights, or any table with a target."
        self.table.set_frame(None)

    def send_report(self) -> None:
        if self.rules is None:
            return
        self.report_paragraph(escape(self.summary.text() if len(self.rules) else why_no_rules(self.rules)))
        chosen = asdict(self.rules.settings)
        used = [key for key, control in self.form.controls.items() if not control.isHidden()]
        shown = {key: chosen[key] for key in ("method", *used) if chosen[key] not in (None, ())}
        self.report_items("Settings", {k: ", ".join(v) if isinstance(v, tuple) else str(v) for k, v in shown.items()})
        self.report_plot()
        self.report_frame("Rules", self.table.table)
        self.report_items([("Note", note) for note in other_notes(self.rules)])

    def _on_positive(self) -> None:
        self.positive, self.source = self.positive_choice.value(), None
        self.cancel()  # Counting by the former value may be under way.
        self.commit.deferred()

    def _on_renamed(self) -> None:
        if self.name_edit.text() != (self.learner_name or self.name):
            self.learner_name = self.name_edit.text()
            self.commit.deferred()

    def _try(self, changes: Mapping[str, Any]) -> None:
        """Take the next step that was offered, at once even if changes usually wait."""
        before = self.options
        unused = METHODS[changes["method"]].unused_options if "method" in changes else ()
        self.set_options({**before, **dict.fromkeys(unused), **changes})
        self.options_before = before
        self.commit.now()

    def _undo(self) -> None:
        self.set_options(self.options_before or {})
        self.commit.now()

    def _on_beam(self) -> None:
        self.options = self.options | {"search": "beam"}
        self.commit.now()

    def _on_counted(self, source: Source) -> None:
        self.source = source
        self.fit_sliders(source.counts)
        self.commit.now()

    def _on_learned(self, learned: Learned | SearchTooLarge) -> None:
        if isinstance(learned, SearchTooLarge):
            self.fail(learned)
            self.beam_button.show()
            return
        rules = self.rules = learned.model.rules
        learned.model.name = self.learner_name or self.name
        for key, control in self.form.controls.items():
            if isinstance(control, Slider) and control.value() is None:
                control.show_chosen(getattr(rules.settings, key))
        self.form.controls["conditions"].set_value(rules.settings.conditions)
        are_leads = self.options_before is not None and rules.settings.method == "top"
        self.summary.setText(unbroken(f"{LEADS} {describe_model(rules)}" if are_leads else describe_model(rules)))
        self.summary.setVisible(bool(len(rules)))
        self.results.setVisible(bool(len(rules)))
        self.no_rules.setVisible(not len(rules))
        if not len(rules):
            self.no_rules.explain(rules)
        self.show_notes(other_notes(rules))
        self.next_buttons.offer({"Rule Viewer": "Read in words", "Export Rules": "Make a report"})
        self.show_rules(learned)
        self.Outputs.model.send(learned.model)
        self.Outputs.rules.send(learned.table)
