"""Compare Periods: why did the rate change?"""

from functools import partial

import pandas as pd
from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QHBoxLayout, QLabel, QPushButton, QVBoxLayout, QWidget
from Orange.data import Table
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output

from ..analysis.change.comparison import MIX, Cause, Comparison
from ..analysis.change.periods import Period
from ..base.errors import ClickstreamError
from ..base.text import percent
from ..bridge.frames import table_from_frame
from ..options import CompareSettings
from ..present import change as present
from ..present.tables import rate_text
from .common.controls import Text
from .common.counting import CountsInput
from .common.forms import splitter, wrapped_label
from .common.listings import rate_tick, show_listing
from .common.plots import percent_tick
from .common.reporting import ReportButton
from .common.signals import Events
from .common.tables import FrameView
from .common.trend import Trend
from .common.widget import ClickstreamWidget
from .compare_periods_parts.plots import CausePlot, PeriodPlot, Waterfall
from .compare_periods_parts.work import Tables

NO_INPUT = "Connect Log Reader or Roles and Weights, with data that have a time; or two, as Data and Earlier Data."
NO_TIME = (
    "These data have no dates. Choose their column under “Time” in Log Reader, or connect the earlier period's "
    "file as Earlier Data."
)
HINT = "Drag across the plot to pick the later period, or move a band or its edges."


class OWComparePeriods(ClickstreamWidget):
    name = "Compare Periods"
    description = "Say why the rate changed: whose own rate moved, and whose share of the traffic did."
    icon = "icons/compare_periods.svg"
    priority = 115
    keywords = "compare periods, change, why, fell, drop, root cause, waterfall, mix, week over week"
    size_hint = (1180, 660)
    graph_name = "waterfall.plotItem"
    want_control_area = False

    class Inputs:
        data = CountsInput("Data", default=True)
        earlier = Input("Earlier Data", (Table, Events))

    class Outputs:
        selected = Output("Selected Data", Table, default=True)
        causes = Output("Causes", Table, dynamic=False)

    class Warning(ClickstreamWidget.Warning):
        no_time = Msg(NO_TIME)

    before: str | None = Setting(None, schema_only=True)
    """A period as `compare` takes it. Without one, it is chosen as there."""
    after: str | None = Setting(None, schema_only=True)
    selection: list[str] = Setting([], schema_only=True)
    """The selected cause's rule and kind."""

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.earlier: Events | Table | None = None
        self.tables: Tables | None = None
        self.comparison: Comparison | None = None
        self.headline, self.answer, self.cause_title = wrapped_label(), wrapped_label(), wrapped_label()
        self.headline.setStyleSheet("font-size: 15pt; font-weight: bold")
        self.answer.setTextInteractionFlags(Qt.TextSelectableByMouse)
        self.fields = {"before": Text(), "after": Text()}
        self.usual = QPushButton("Last Full Week", autoDefault=False)
        self.page_button = ReportButton(self, "change")
        self.picker, self.period_plot = QWidget(), PeriodPlot()
        self.causes, self.waterfall, self.cause_plot = FrameView(), Waterfall(), CausePlot()
        self._lay_out()

        for field in self.fields.values():
            field.edited.connect(lambda: self.set_periods(self.fields["before"].value(), self.fields["after"].value()))
        self.usual.clicked.connect(lambda: self.set_periods(None, None))
        self.period_plot.picked.connect(self._on_picked)
        self.causes.chosen.connect(self._on_chosen)
        self.waterfall.clicked.connect(self._on_bar)
        for name in ("period_plot", "waterfall", "cause_plot"):
            getattr(self, name).focused.connect(partial(setattr, self, "graph_name", f"{name}.plotItem"))
        self.handleNewSignals()

    def _lay_out(self) -> None:
        bar, picker = QHBoxLayout(), QVBoxLayout(self.picker)
        bar.addWidget(wrapped_label(HINT, muted=True), 1)
        for side, field in self.fields.items():
            field.setFixedWidth(field.fontMetrics().horizontalAdvance("2024-03-04..2024-03-10") + 20)
            bar.addWidget(QLabel(side.capitalize()))
            bar.addWidget(field)
        bar.addWidget(self.usual)
        picker.setContentsMargins(0, 0, 0, 0)
        picker.addLayout(bar)
        picker.addWidget(self.period_plot)
        answer, top, over_time = QVBoxLayout(answer_pane := QWidget()), QHBoxLayout(), QVBoxLayout(right := QWidget())
        top.addWidget(self.headline, 1)
        top.addWidget(self.page_button)
        over_time.addWidget(self.cause_title)
        over_time.addWidget(self.cause_plot, 1)
        answer.addLayout(top)
        answer.addWidget(self.answer)
        answer.addWidget(splitter(Qt.Horizontal, {self.waterfall: 600, right: 560}), 1)
        for layout in (answer, over_time):
            layout.setContentsMargins(0, 2, 0, 0)
        self.mainArea.layout().setContentsMargins(6, 6, 6, 0)
        self.mainArea.layout().addWidget(splitter(Qt.Vertical, {self.picker: 190, answer_pane: 350, self.causes: 120}))

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data

    @Inputs.earlier
    def set_earlier(self, earlier: Events | Table | None) -> None:
        self.earlier = earlier

    def handleNewSignals(self) -> None:
        self.tables = None if self.data is None else Tables(self.data, self.earlier)
        self.Warning.clear()
        self.period_plot.set_days(None)
        self.picker.setVisible(self.earlier is None)
        self.picker.setEnabled(self.tables is not None)
        if self.tables is None:
            self.reset()
        else:
            self.cancel("rows")
            self.comparison = None
            self.run(self.tables.days, self._on_days)

    def set_periods(self, before: str | None, after: str | None) -> None:
        """Compare these periods. One that is None is chosen by the data."""
        self.before, self.after = before, after
        for field, text in zip(self.fields.values(), (before, after), strict=True):
            field.set_value(text)
        if self.tables is not None:
            self.run(partial(self.tables.compare, CompareSettings(before, after)), self._on_compared)

    def clear(self) -> None:
        self.cancel("rows")
        super().clear()
        self.comparison = None
        self.waterfall.placeholder = self.failure or NO_INPUT
        self.waterfall.set_steps([])
        self.causes.set_frame(None)
        self.cause_plot.placeholder = ""
        self.cause_plot.set_trend(None)
        self.page_button.offer(None)
        for label in (self.headline, self.answer, self.cause_title):
            label.clear()

    def send_report(self) -> None:
        if self.comparison is None:
            return
        self.report_items([(present.subject(self.comparison), present.headline(self.comparison))])
        self.report_items(list(enumerate(present.sentences(self.comparison), 1)))
        self.report_plot(self.waterfall)
        self.report_frame("Causes", self.causes.table)
        self.report_plot(self.cause_title.text(), self.cause_plot)

    def _on_days(self, days: pd.DataFrame | None) -> None:
        assert self.tables is not None
        if days is None and self.earlier is None:
            self.clear()
            self.Warning.no_time()
            self.waterfall.placeholder = NO_TIME
            self.waterfall.set_steps([])
            self.picker.setEnabled(False)
            return
        self.period_plot.set_days(days, rate_tick(self.tables.counts.target))
        self.set_periods(self.before, self.after)

    def _on_picked(self, side: str, period: Period) -> None:
        """Take over a dragged band. The earlier period follows the later one, unless the user has put it elsewhere."""
        if side == "before":
            shown = self.comparison and self.comparison.periods
            self.set_periods(str(period), self.after or (str(shown[1]) if shown else None))
            return
        try:
            keeps_before = self.before is not None and not Period.parse(self.before).overlaps(period)
        except ClickstreamError:
            keeps_before = False
        self.set_periods(self.before if keeps_before else None, str(period))

    def _on_compared(self, comparison: Comparison) -> None:
        self.comparison = comparison
        if comparison.periods is not None and self.period_plot.days is not None:
            self.period_plot.set_periods(comparison.periods)
            for field, period in zip(self.fields.values(), comparison.periods, strict=True):
                field.setPlaceholderText(str(period))
        self.headline.setText(present.headline(comparison) + present.main_cause(comparison))
        counted = f"{present.subject(comparison)}. {present.totals_sentence(comparison)}"
        self.answer.setText("\n".join([counted, *present.sentences(comparison)]))
        self.show_notes(comparison.notes)
        self.page_button.offer(partial(present.change_answer, comparison))
        listing = present.cause_listing(comparison)
        show_listing(self.causes, listing)
        same = [at for at, part in enumerate(comparison.parts) if [part.rule, part.kind] == self.selection]
        self.causes.select(same or [0])
        self.Outputs.causes.send(
            table_from_frame(listing.frame, metas=("rule", "first_day", "last_day"), name="causes")
        )
        self._show_cause()

    def _on_bar(self, part: int) -> None:
        self.causes.select([part])
        self._on_chosen()

    def _on_chosen(self) -> None:
        cause = self._cause()
        self.selection = [] if cause is None else [cause.rule, cause.kind]
        self._show_cause()

    def _cause(self) -> Cause | None:
        return self.comparison.parts[self.causes.selected[0]] if self.comparison and len(self.causes.selected) else None

    def _show_cause(self) -> None:
        """Plot the selected cause over time, and send its rows."""
        comparison, cause = self.comparison, self._cause()
        if comparison is None or self.tables is None:
            return
        conditions, target = () if cause is None else cause.conditions, comparison.target
        part = int(self.causes.selected[0]) if cause is not None and comparison.causes else None
        self.waterfall.set_steps(present.waterfall(comparison), rate_tick(target), part)
        frame, tick, text = comparison.over_time(conditions), rate_tick(target), rate_text(target)
        if cause is None or not conditions:
            title, trend = (
                "All the traffic",
                Trend(frame.assign(reference=comparison.before), "All", "Before", "low", tick, text),
            )
        elif cause.kind == MIX:
            shares = frame.assign(rate=frame["share"], reference=frame.loc[frame["period"] == "before", "share"].mean())
            title, trend = (
                f"The share of {cause.rule}",
                Trend(shares, "Its share", "Before", "low", percent_tick, percent),
            )
        else:
            title, trend = (
                cause.rule,
                Trend(frame.assign(reference=frame["rest"]), "This subgroup", "The rest", "low", tick, text),
            )
        self.cause_title.setText(title)
        self.cause_plot.periods, self.cause_plot.placeholder = comparison.periods, "The inputs have no days to plot."
        self.cause_plot.set_trend(trend)
        if conditions:
            self.run(partial(self.tables.rows, conditions), self.Outputs.selected.send, "rows")
        else:
            self.cancel("rows")
            self.Outputs.selected.send(None)
