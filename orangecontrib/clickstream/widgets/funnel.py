"""Funnel shows how many visits reach each step, and who drops out on the way."""

from functools import partial
from typing import Any

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QPushButton, QVBoxLayout, QWidget
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Output
from orangewidget.utils.signals import LazyValue

from ..base.text import joined
from ..events.steps import WAYS_TO_MATCH
from ..options import ReadSettings, Settings
from ..present.funnel import (
    finding_sentence,
    funnel_answer,
    overall_sentences,
    remedy,
    rule_listing,
    stage_sentence,
    step_listing,
    why_no_rules,
)
from .common.controls import Text, Typed, labelled
from .common.entries import Rows
from .common.forms import Choice, Flag, Flags, Fold, Form, Number, declaration, splitter, wrapped_label
from .common.reporting import ReportButton
from .common.signals import Events, SubgroupModel
from .common.tables import FrameModel, FrameView
from .common.widget import ClickstreamWidget
from .funnel_parts import work
from .funnel_parts.choices import like_errors, side_choices, sight_choices
from .funnel_parts.plot import StepPlot

_DEFAULTS = {"steps": [("is", None)] * 3, "any_order": False, "alpha": Settings.alpha}
_SIDES = ("side A", "side B")
MOST_ERRORS_NAMED = 3
ANY_ORDER_SUGGESTED = "Any order was chosen for you, since many visits that finish do not keep to one order."


class OWFunnel(ClickstreamWidget):
    name = "Funnel"
    description = "See how many visits reach each step, and find who drops out."
    icon = "icons/funnel.svg"
    priority = 65
    keywords = "funnel, conversion, checkout, drop-out, abandonment, steps, events, ga4"
    graph_name = "plot.plotItem"
    size_hint = (1120, 640)

    class Inputs:
        data = Input("Events", (Events, Table))

    class Outputs:
        model = Output("Model", SubgroupModel, default=True, dynamic=False)
        visits = Output("Visits", Table, explicit=True, dynamic=False)
        counts = Output("Counts", Table, dynamic=False)
        rules = Output("Rules", Table, explicit=True, dynamic=False)

    options: dict[str, Any] = Setting({}, schema_only=True)
    """This holds what the user has set. A step is a way to match, and a text."""
    stage: int | None = Setting(None, schema_only=True)
    """The number of the bar that the user clicked. Until then, the step with the greatest loss is on show."""
    auto_apply: bool = Setting(True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Events | Table | None = None
        self.offer: work.Offer | None = None
        self.found: work.Found | None = None
        self._add_controls()
        self._add_views()
        self.options = self.form.accepted(self.options)
        self.form.set_values(self.chosen)
        self.clear()

    def _add_controls(self) -> None:
        self.controlArea.layout().addStrut(320)
        self.form = steps = Form(self.set_option)
        steps.add(
            "steps", "", Rows("Add a Step", self._step_fields), "Pick an event or a path that occurs, or type one"
        )
        steps.add("any_order", "", Flag("Count the steps in any order"), declaration(ReadSettings, "any_order").help)
        gui.vBox(self.controlArea, "Steps").layout().addWidget(steps)
        sides = Form(self.set_option, steps.controls)
        tip = "Pick a segment or a period, or type one, as device = mobile or 2024-03-01..2024-03-15"
        sides.add("side A", "A", Typed(["(no comparison)"]), tip)
        sides.add("side B", "B", Typed(["(the rest)"]), tip)
        gui.vBox(self.controlArea, "Side by side").layout().addWidget(sides)
        sights = Form(self.set_option, steps.controls)
        tip = "Do visits that met these events or pages before a step pass it less often?"
        sights.add("saw", "Saw before", Flags(empty="Nothing"), tip)
        gui.vBox(self.controlArea, "Do errors or other events matter?").layout().addWidget(sights)
        details = Form(self.set_option, steps.controls, ReadSettings)
        details.add("ignore", "Leave out", Flags(empty="No attribute"), "Attributes that no rule may use")
        details.add("event", "Event's name", Text("As read"))
        details.add("visit", "Visit's id", Text("As read"))
        details.add("visit_gap", "Visit ends after", Text("As read"))
        alpha = declaration(Settings, "alpha")
        details.add(
            "alpha",
            "Risk of a false rule",
            Number.of(alpha, 0.01),
            "The chance of any false rule, at all the steps together",
        )
        tip = "Such a step then shows 0 visits. Otherwise it is taken for a typing mistake"
        details.add("allow_unmatched", "", Flag("Allow steps that are not in the data"), tip)
        self.controlArea.layout().addWidget(Fold("Details", details))
        gui.rubber(self.controlArea)
        gui.auto_apply(self.buttonsArea, self)
        self.page_button = ReportButton(self, "funnel")
        self.buttonsArea.layout().addWidget(self.page_button)

    def _add_views(self) -> None:
        self.summary, self.step_summary = wrapped_label(), wrapped_label()
        self.plot, self.table = StepPlot(), FrameView(multiple=True)
        self.remedy_button = QPushButton(autoDefault=False, clicked=self._on_remedy)
        self.errors_button = QPushButton(autoDefault=False, clicked=self._on_errors)
        self.plot.picked.connect(self.select)
        self.table.chosen.connect(self._send_visits)
        below = QWidget()
        layout = QVBoxLayout(below)
        layout.setContentsMargins(0, 4, 0, 0)
        layout.addWidget(self.step_summary)
        layout.addWidget(self.table)
        self.mainArea.layout().setSpacing(6)
        self.mainArea.layout().addWidget(self.summary)
        for button in (self.remedy_button, self.errors_button):
            self.mainArea.layout().addWidget(button, alignment=Qt.AlignLeft)
        self.mainArea.layout().addWidget(splitter(Qt.Vertical, {self.plot: 340, below: 200}), 1)

    def _step_fields(self) -> list[tuple[Any, int]]:
        """Make the controls of one step, each with its share of the row's width."""
        text = Typed(["", *(self.offer.steps if self.offer else ())])
        text.lineEdit().setPlaceholderText("An event or a path")
        return [(Choice(labelled(WAYS_TO_MATCH)), 2), (text, 4)]

    @property
    def chosen(self) -> dict[str, Any]:
        """Give the value of every control. Until the user picks steps, they are those that most buyers take."""
        return _DEFAULTS | (self.offer.suggested if self.offer else {}) | self.options

    @Inputs.data
    def set_data(self, data: Events | Table | None) -> None:
        self.data, self.offer = data, None
        self.commit.now()

    def set_option(self, key: str, value: Any) -> None:
        earlier, self.options = self.chosen, self.options | {key: value}
        if key == "steps":  # The suggested order goes with the suggested steps, so it is the user's own from here on.
            self.options["any_order"] = earlier["any_order"]
        if key == "steps" and work.chosen_steps(earlier) == work.chosen_steps(self.options):
            return  # A row was added, and is still empty.
        if key == "steps":
            self.remedy_button.hide()  # It is about the steps as they were.
        if key in ("steps", *_SIDES):
            self.stage = None
        if key == "event":
            self.offer = None
        self.commit.deferred()

    @gui.deferred
    def commit(self) -> None:
        """Follow the steps. A new input is first looked at, for the events and paths to offer."""
        if self.data is not None and self.offer is None:
            self.run(partial(work.look_at, self.data, self.options), self._on_offer)
        elif self.offer is not None and len(work.chosen_steps(self.chosen)) > 1:
            self.run(partial(work.find, self.offer.events, self.chosen), self._show)
        else:
            self.reset()

    def select(self, stage: int) -> None:
        """Show and send this step's rules."""
        self.stage = stage
        self._show_stage()

    def clear(self) -> None:
        super().clear()
        self.found = None
        hint = (
            "Connect Log Reader, or a table of events." if self.data is None else "Pick two or more steps on the left."
        )
        self.plot.placeholder, self.table.placeholder = self.failure or hint, ""
        self.plot.set_funnel(None)
        self.table.set_frame(None)
        self.summary.clear()
        self.remedy_button.hide()
        self.errors_button.hide()
        self.page_button.offer(None)
        self.step_summary.clear()
        self.show_notes(())

    def send_report(self) -> None:
        if self.found is None:
            return
        funnel = self.found.funnel
        self.report_items({"Visits": " ".join(overall_sentences(funnel)), "Finding": finding_sentence(funnel)})
        self.report_plot()
        for title, listing in (("Steps", step_listing(funnel)), ("Rules", rule_listing(funnel.to_frame()))):
            if len(listing.frame):
                model = FrameModel()
                model.set_frame(listing.frame, listing.shown)
                self.report_frame(title, model)

    def _on_offer(self, offer: work.Offer) -> None:
        self.offer = offer
        self.form.controls["saw"].set_choices(sight_choices([*offer.steps, *(self.options.get("saw") or ())]))
        for key in _SIDES:
            self.form.controls[key].set_choices(())
        self.form.set_values(self.chosen)
        for _, text in self.form.controls["steps"].rows.values():
            text.set_choices(offer.steps)
        self.commit.now()

    def _show(self, found: work.Found) -> None:
        self.found, ignored = found, self.options.get("ignore", ())
        counted = [name for stage in found.funnel.stages if stage.counts for name in stage.counts.names]
        self.form.controls["ignore"].set_choices(labelled(sorted({*counted, *ignored})))
        self.form.controls["ignore"].set_value(ignored)
        why_any_order = [ANY_ORDER_SUGGESTED] if found.funnel.any_order and "any_order" not in self.options else []
        said = [*overall_sentences(found.funnel), *why_any_order, finding_sentence(found.funnel)]
        self.summary.setText("\n".join(said))
        errors = self._errors()
        self.errors_button.setText(f"Do errors matter? Try {joined(errors[:MOST_ERRORS_NAMED])}".replace("&", "&&"))
        self.errors_button.setVisible(bool(errors) and not self.options.get("saw"))
        self.show_notes(found.funnel.notes)
        for control in (self.form.controls[key] for key in _SIDES):
            if control.count() == 1 or not found.funnel.sides:  # Two sides know only their own values.
                control.set_choices(side_choices(found.funnel))
        self.page_button.offer(partial(funnel_answer, found.funnel, found.origin))
        self.remedy_button.setVisible((best := remedy(found.funnel)) is not None)
        if best is not None:
            text = "Count in Any Order" if best.step is None else f"Leave Out {found.funnel.stages[best.step].name}"
            self.remedy_button.setText(text.replace("&", "&&"))
        self._show_stage()

    def _errors(self) -> list[str]:
        """List what occurs with the name of an error, and is no step."""
        steps = {text for _, text in work.chosen_steps(self.chosen)}
        return [each for each in like_errors(self.offer.steps if self.offer else ()) if each not in steps]

    def _on_errors(self) -> None:
        self.errors_button.hide()
        self.set_option("saw", self._errors())
        self.form.set_values(self.chosen)

    def _on_remedy(self) -> None:
        """Change the funnel so that it counts more of the visits that have its last step."""
        if self.found is None or (best := remedy(self.found.funnel)) is None:
            return
        self.remedy_button.hide()
        if best.step is None:
            self.set_option("any_order", True)
        else:
            self.set_option("steps", [row for at, row in enumerate(work.chosen_steps(self.chosen)) if at != best.step])
        self.form.set_values(self.chosen)

    def _show_stage(self) -> None:
        if self.found is None:
            return
        funnel = self.found.funnel
        at = self.stage if self.stage is not None and 0 <= self.stage < len(funnel.stages) else funnel.weakest
        stage, model, sent = funnel.stages[at], funnel.models[at], self.found.sent[at]
        self.plot.set_funnel(funnel, at)
        self.step_summary.setText(stage_sentence(stage))
        self.table.placeholder = why_no_rules(stage, model)
        if model:
            listing = rule_listing(model.to_frame())
            self.table.set_frame(listing.frame, listing.shown)
        else:
            self.table.set_frame(None)
        for name in ("model", "counts", "rules"):
            getattr(self.Outputs, name).send(getattr(sent, name))
        self._send_visits()

    def _send_visits(self) -> None:
        if self.found is None:
            return
        stage, model = self.found.funnel.stages[self.plot.selected], self.found.funnel.models[self.plot.selected]
        if stage.counts is None:
            self.Outputs.visits.send(None)
            return
        rules = self.table.selected.tolist()
        known = {} if rules else {"length": stage.counts.rows}
        self.Outputs.visits.send(LazyValue[Table](partial(work.visits_table, stage, model, rules), **known))
