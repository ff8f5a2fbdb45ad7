"""What the Decision Table and DTNB widgets share."""

from __future__ import annotations

from html import escape
from typing import TYPE_CHECKING, Any

import pandas as pd
from Orange.base import Learner, Model
from Orange.data import Table
from Orange.preprocess import Preprocess
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Output

from ...base.progress import Progress
from ...base.text import percent, plural, significant
from ...bridge.frames import refuse_sample
from ...options.visits import BINNINGS, MEASURES, DecisionTableSettings
from ..common.controls import Text
from ..common.forms import Choice, Form, wrapped_label
from ..common.tables import FrameView
from ..common.widget import ClickstreamWidget

if TYPE_CHECKING:  # Orange imports every widget at start-up, so the rest is imported on use.
    from ...bridge.decision_table import DecisionTableLearner, DecisionTableModel

_TITLES = {"measure": "Attributes chosen by", "binning": "Bins for numbers"}


def learn(learner: DecisionTableLearner, data: Table, progress: Progress) -> tuple[DecisionTableModel, pd.DataFrame]:
    """Fit a model, and lay out its table for the view."""
    refuse_sample(data)
    model = learner.learn(data, progress)
    return model, model.to_frame()


class TableLearnerWidget(ClickstreamWidget, openclass=True):  # type: ignore[call-arg]
    """This widget sends a learner, and shows the table that it learns from the data."""

    size_hint = (820, 420)

    class Inputs:
        data = Input("Data", Table)
        preprocessor = Input("Preprocessor", Preprocess)

    class Outputs:
        learner = Output("Learner", Learner, dynamic=False)
        model = Output("Model", Model, dynamic=False)

    options: dict[str, Any] = Setting({})

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.preprocessor: Preprocess | None = None
        self.options = DecisionTableSettings.from_stored(self.options).to_options()
        self.form = Form(self.set_option, group=DecisionTableSettings)
        self.form.add("name", "Name", Text(self.name))
        self.form.add("measure", "Choose by", Choice(MEASURES))
        self.form.add("binning", "Bin numbers", Choice(BINNINGS, 20))
        gui.vBox(self.controlArea, "Learner").layout().addWidget(self.form)
        gui.rubber(self.controlArea)
        self.summary = wrapped_label()
        self.view = FrameView(placeholder="Connect data with a categorical target to see the table.")
        self.mainArea.layout().addWidget(self.summary)
        self.mainArea.layout().addWidget(self.view, 1)
        self.form.set_values(self.options)
        self.handleNewSignals()

    def learner_type(self) -> type[DecisionTableLearner]:
        raise NotImplementedError

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data

    @Inputs.preprocessor
    def set_preprocessor(self, preprocessor: Preprocess | None) -> None:
        self.preprocessor = preprocessor

    def set_option(self, key: str, value: Any) -> None:
        self.options = self.options | {key: value}
        self.handleNewSignals()

    def handleNewSignals(self) -> None:
        chosen = DecisionTableSettings.from_options(self.options)
        preprocessors = None if self.preprocessor is None else [self.preprocessor]
        learner = self.learner_type()(chosen.measure, chosen.binning, preprocessors)
        learner.name = chosen.name or self.name
        self.Outputs.learner.send(learner)
        if (data := self.data) is None:
            self.reset()
        else:
            self.run(lambda progress: learn(learner, data, progress), self._show)

    def clear(self) -> None:
        """Withdraw the model. The learner stays, as it needs no data."""
        self.Outputs.model.send(None)
        self.summary.clear()
        self.view.set_frame(None)

    def send_report(self) -> None:
        self.report_items({title: self.form.controls[key].currentText() for key, title in _TITLES.items()})
        if self.summary.text():
            self.report_paragraph(escape(self.summary.text()))
            self.report_frame("Table", self.view.table)

    def _show(self, learned: tuple[DecisionTableModel, pd.DataFrame]) -> None:
        model, frame = learned
        merit, by_accuracy = model.table.merit, self.form.controls["measure"].value() == "accuracy"
        measured = f"accuracy is {percent(merit)}" if by_accuracy else f"log loss is {significant(merit)}"
        sentences = [f"A table of {plural(len(frame), 'cell')} on {', '.join(model.in_table) or 'no attribute'}."]
        if model.in_naive_bayes:
            sentences.append(f"Naive Bayes on {', '.join(model.in_naive_bayes)}.")
        sentences.append(f"Leaving one out, {measured}.")
        self.summary.setText(" ".join(sentences))
        self.view.set_frame(frame)
        self.Outputs.model.send(model)
