"""Roles and Weights lets the user say what each column is for, and merges identical rows into counts."""

from typing import Any, get_type_hints

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QFileDialog
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output
from orangewidget.utils.signals import LazyValue

from ..base.errors import ClickstreamError
from ..base.progress import Progress
from ..bridge.counts import counts_table, events_from_table, weighted_table
from ..options import Roles
from ..pipeline.choices import Choices, with_choice
from ..pipeline.merged import Merged, describe_counts, figure_titles, merge_chosen, why_no_rules
from ..present.tables import Column
from .common.controls import labelled
from .common.following import NextButtons
from .common.forms import Choice, Flag, Form, declaration, splitter, wrapped_label
from .common.signals import Events
from .common.stored import fits
from .common.tables import FrameView
from .common.widget import ClickstreamWidget
from .roles_and_weights_parts.columns import ATTRIBUTE, NOMINAL, WORDS, ColumnList, ColumnPane

SHOWN_ATTRIBUTES = 40


class OWRolesAndWeights(ClickstreamWidget):
    name = "Roles and Weights"
    description = "Choose the outcome to explain, such as clicks of impressions, and the columns that rules may use."
    icon = "icons/roles_and_weights.svg"
    priority = 40
    keywords = "roles and weights, outcome, ctr, cpa, columns, target, trials, merge, counts, aggregate, recipe"

    class Inputs:
        data = Input("Data", (Events, Table))

    class Outputs:
        counts = Output("Counts", Table, default=True)
        weighted = Output("Weighted Data", Table)

    class Warning(ClickstreamWidget.Warning):
        no_outcome = Msg("{}")
        constant = Msg("{}")

    options: dict[str, Any] = Setting({}, schema_only=True)
    """These are the fields of `Choices` that the user has set. One that does not fit the input waits for another."""
    auto_apply: bool = Setting(True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Events | Table | None = None
        self.merged: Merged | None = None
        types = get_type_hints(Choices)
        self.options = {key: value for key, value in self.options.items() if key in types and fits(value, types[key])}

        self.outcomes = Choice(width=26)
        self.outcomes.setToolTip("What the rules are to explain")
        self.outcomes.edited.connect(self._on_outcome)
        self.form = outcome = Form(self.set_option, group=Roles)
        outcome.rows.addRow(self.outcomes)
        outcome.rows.addRow(wrapped_label("Or put the outcome together yourself:", muted=True))
        outcome.add(
            "counted", "Rows are", Choice({False: "Single events or visits", True: "Totals, as in a report"}, 18)
        )
        outcome.add("target", "Column", Choice(), "The column that says what happened")
        outcome.add("positive", "Counts as yes", Choice(), "The value whose rate is explained")
        outcome.add("weight", "Weight", Choice(), "How many events or visits each row stands for")
        outcome.add("is_sample", "", Flag("It is a sampling weight"), declaration(Roles, "sampling_weight").help)
        outcome.add("positives", "Count", Choice(), "Such as clicks, orders or cost")
        outcome.add("trials", "Out of", Choice(), "Such as impressions, visits or conversions")
        outcome.add("is_ratio", "", Flag("A ratio, such as cost per sale"), declaration(Roles, "ratio").help)
        gui.vBox(self.controlArea, "Outcome").layout().addWidget(outcome)
        groups = Form(self.set_option, outcome.controls)
        groups.add("time", "Time", Choice())
        groups.add("visitor", "Visitor", Choice())
        groups.add("unit", "Other unit", Choice(), "What rows come in, such as the campaign")
        box = gui.vBox(self.controlArea, "Units")
        box.layout().addWidget(groups)
        box.layout().addWidget(
            wrapped_label("A rule must hold across days and visitors, where these are known.", muted=True)
        )
        self.summary = wrapped_label()
        gui.vBox(self.controlArea, "Counted").layout().addWidget(self.summary)
        gui.rubber(self.controlArea)
        self.next_buttons = NextButtons(self)
        self.controlArea.layout().addWidget(self.next_buttons)
        self.save_button = gui.button(self.controlArea, self, "Save Recipe…", self._save_recipe, autoDefault=False)
        self.save_button.setToolTip(
            "Save the settings of the widgets up to here, so that a scheduled job can repeat them"
        )
        gui.auto_apply(self.buttonsArea, self)

        self.columns = ColumnList(self._on_ticks)
        self.pane = ColumnPane(self.columns)
        self.view = FrameView(placeholder="The largest counts show here.")
        self.mainArea.layout().addWidget(splitter(Qt.Vertical, {self.pane: 360, self.view: 220}))
        self.set_data(None)

    @Inputs.data
    def set_data(self, data: Events | Table | None) -> None:
        self.data, self.merged = data, None
        if data is None:
            self.reset()
            self.columns.clear()
            self.outcomes.set_choices({})
            self.form.set_values(vars(Choices()))
            self._show_rows()
            for key, control in self.form.controls.items():
                if key != "counted" and isinstance(control, Choice):
                    control.set_choices({})
        self.commit.now()

    def set_option(self, key: str, value: Any) -> None:
        self.options = with_choice(self.options, key, value)
        self._show_rows()
        self.commit.deferred()

    @gui.deferred
    def commit(self) -> None:
        """Count the input by the roles that are chosen now."""
        if self.data is None:
            return
        data, chosen = self.merged.events if self.merged else self.data, self.options

        def work(progress: Progress) -> tuple[Merged, Table | None]:
            events = events_from_table(data, progress.part(0, 0), clean=True) if isinstance(data, Table) else data
            merged = merge_chosen(events, chosen, progress)
            return merged, None if merged.counts is None else counts_table(merged.counts)

        self.run(work, lambda result: self._show(*result))

    def clear(self) -> None:
        super().clear()
        self.next_buttons.offer({})
        self.view.set_frame(None)
        self.summary.setText("Nothing yet.")
        self.save_button.setEnabled(False)
        self.Warning.clear()
        self.show_notes(())

    def save_recipe(self, path: str) -> None:
        try:
            if self.merged is not None and self.merged.recipe is not None:
                self.merged.recipe.save(path)
        except ClickstreamError as problem:
            self.Error.failed(str(problem))

    def send_report(self) -> None:
        merged = self.merged
        if merged is None or merged.counts is None or merged.recipe is None:
            return
        roles, fields = merged.recipe.roles, merged.events.fields
        self.report_items(
            {
                "Outcome": roles.target,
                "Counts as yes": merged.counts.target.positive,
                "Weight": roles.weight,
                "Sampling weight": roles.sampling_weight,
                **({"Ratio": roles.ratio} if roles.ratio else {"Count": roles.positives, "Out of": roles.trials}),
                "Time": merged.choices.time or fields.time,
                "Visitor": merged.choices.visitor or ", ".join(fields.visitor) or None,
                "Unit": roles.unit,
                "Attributes": ", ".join(merged.counts.names),
                "Words of": ", ".join(roles.words) or None,
                "Metrics": ", ".join(metric.name for metric in merged.counts.metrics) or None,
                "Counted": " ".join(describe_counts(merged.counts)),
            }
        )

    def _show(self, merged: Merged, table: Table | None) -> None:
        self.merged = merged
        self._show_choices(merged)
        self.columns.show_columns(merged)
        if merged.problem:
            self.fail(merged.problem)
            return
        if (counts := merged.counts) is None or merged.largest is None:
            self.clear()
            self.Warning.no_outcome(merged.what_to_choose("at the top left"))
            return
        self.Warning.clear()
        if reason := why_no_rules(counts):
            self.Warning.constant(reason)
        self.summary.setText("\n".join(describe_counts(counts)))
        attributes, figures = merged.largest.columns[: len(counts.names)], merged.largest.columns[len(counts.names) :]
        titles = figure_titles(counts)
        columns = [Column(name, titles.get(name, "")) for name in (*figures, *attributes[:SHOWN_ATTRIBUTES])]
        self.view.set_frame(merged.largest, columns)
        self.show_notes(note for note in counts.notes if note not in merged.events.notes)
        self.save_button.setEnabled(True)
        by_period = {"Compare Periods": "Why did it change?"} if counts.days else {}
        self.next_buttons.offer(
            {"Subgroup Discovery": "Find rules", "Attribute Inspector": "Break it down"} | by_period
        )
        self.Outputs.counts.send(table)
        self.Outputs.weighted.send(LazyValue[Table](lambda: weighted_table(counts)))

    def _show_choices(self, merged: Merged) -> None:
        events, numbers = merged.events, merged.numbers
        offered = {
            "target": labelled(events.names, "(choose)"),
            "positive": labelled(merged.values, "(its mean)" if merged.choices.target in numbers else "(each value)"),
            "weight": labelled(numbers, "(none)"),
            "positives": labelled(numbers, "(choose)"),
            "trials": labelled(numbers, "(choose)"),
            "time": labelled(events.names, f"({events.fields.time or 'none'})"),
            "visitor": labelled(events.names, f"({', '.join(events.fields.visitor) or 'none'})"),
            "unit": labelled(events.names, "(automatic)"),
        }
        for key, choices in offered.items():
            self.form.controls[key].set_choices(choices)
        self.form.set_values(vars(merged.choices))
        titles: dict[int | None, str] = {at: outcome.title for at, outcome in enumerate(merged.outcomes)}
        chosen = next((at for at, outcome in enumerate(merged.outcomes) if merged.choices.are_for(outcome)), None)
        if chosen is None:
            titles = {None: "(choose)" if merged.choices.roles is None else "(as put together below)"} | titles
        self.outcomes.set_choices(titles)
        self.outcomes.set_value(chosen)
        self._show_rows()

    def _show_rows(self) -> None:
        """Show the controls for the chosen kind of rows."""
        form = self.form
        counted, is_ratio, weight = (form.controls[key].value() for key in ("counted", "is_ratio", "weight"))
        for key in ("target", "positive", "weight"):
            form.show_row(key, not counted)
        form.show_row("is_sample", not counted and weight is not None)
        for key in ("positives", "trials", "is_ratio"):
            form.show_row(key, counted)
        for key, of_ratio, of_share in (("positives", "Amount", "Count"), ("trials", "Per", "Out of")):
            form.rows.labelForField(form.controls[key]).setText(of_ratio if is_ratio else of_share)

    def _on_outcome(self) -> None:
        if self.merged is not None and (at := self.outcomes.value()) is not None:
            for key, value in self.merged.outcomes[at].choices.items():
                self.options = with_choice(self.options, key, value)
            self.commit.deferred()

    def _on_ticks(self, names: list[str], box: int, ticked: bool) -> None:
        if (merged := self.merged) is not None:
            change = {ATTRIBUTE: merged.with_attribute, NOMINAL: merged.with_nominal, WORDS: merged.with_words}[box]
            for name in names:
                self.options = change(self.options, name, ticked)
            self.commit.deferred()

    def _save_recipe(self) -> None:
        folder = self.save_folder
        path, _ = QFileDialog.getSaveFileName(self, "Save Recipe", f"{folder}/recipe.toml", "Recipes (*.toml)")
        if path:
            self.save_recipe(path)
