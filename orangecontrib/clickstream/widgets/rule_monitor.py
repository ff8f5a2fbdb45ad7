"""Rule Monitor: do the rules still hold on newer data?"""

import math
from functools import partial
from typing import Any, NamedTuple

import pandas as pd
from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QGridLayout, QHBoxLayout, QLabel, QTabWidget, QWidget
from Orange.data import Table
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Output

from ..analysis.monitoring import FADED, HOLDS, NEW, REVERSED, UNSURE, Monitoring, count_and_monitor
from ..base.progress import Progress
from ..base.text import percent
from ..bridge.frames import table_from_frame
from ..counts import Target
from ..options.analysis import PERIODS, MonitorSettings
from ..present import monitoring as present
from ..present.origin import Origin
from ..present.tables import Listing, factor_text, rate_text, signed
from .common.applying import ApplyingWidget, Traffic
from .common.forms import Choice, Number, splitter, wrapped_label
from .common.listings import rate_tick, show_listing
from .common.plots import number_tick, percent_tick
from .common.reporting import ReportButton
from .common.tables import Column, FrameView
from .common.trend import Trend, TrendPlot

NO_INPUT = "Connect the rules from Subgroup Discovery, and newer data from another Log Reader."
NO_TIME = "These data have no time. Choose its column under “Time” in Log Reader."


class Watched(NamedTuple):
    monitoring: Monitoring
    target: Target
    summary: Listing
    alarms: pd.DataFrame
    outputs: dict[str, Table]
    origin: Origin


def watch(traffic: Traffic, settings: MonitorSettings, progress: Progress) -> Watched:
    """Do the widget's work, off the GUI thread."""
    count = partial(traffic.counts, progress.part(0, 0.7))
    monitoring, counts = count_and_monitor(traffic.model.rules, count, settings, progress.part(0.7, 1))
    alarms = monitoring.to_frame()
    frames = {
        "rules": monitoring.rules,
        "periods": monitoring.periods,
        "alarms": alarms,
        "new": monitoring.new_subgroups,
    }
    frames = {
        name: frame.replace([math.inf, -math.inf], math.nan) for name, frame in frames.items()
    }  # Orange has none.
    outputs = {name: table_from_frame(frame, metas=("rule", "text"), name=name) for name, frame in frames.items()}
    target = traffic.model.rules.target
    summary = present.summary_listing(monitoring, target)
    origin = Origin() if counts is None else Origin.of_counts(counts, settings)
    return Watched(monitoring, target, summary, alarms, outputs, origin)


def dated(periods: pd.DataFrame, **columns: Any) -> pd.DataFrame:
    """Make the frame of a `Trend`. Data with no time have one period, which is no date and is left out."""
    days = pd.to_datetime(periods["period"], format="ISO8601", errors="coerce")
    return pd.DataFrame({"day": days, **columns})[days.notna()]


def _has_alarm(frame: pd.DataFrame) -> pd.Series:
    return ~frame["status"].isin([HOLDS, UNSURE])


class OWRuleMonitor(ApplyingWidget):
    name = "Rule Monitor"
    description = "Follow rules on newer data: flag faded rules, broken segments and gaps in the data."
    icon = "icons/rule_monitor.svg"
    priority = 120
    keywords = "rule monitor, drift, alarm, faded, over time"
    size_hint = (1180, 660)
    graph_name = "rule_plot.plotItem"

    class Outputs:
        rules = Output("Rules by Period", Table, default=True, dynamic=False)
        periods = Output("Periods", Table, dynamic=False)
        alarms = Output("Alarms", Table, dynamic=False)
        new = Output("New Subgroups", Table, dynamic=False)

    period: str = Setting(MonitorSettings.period, schema_only=True)
    alpha: float = Setting(MonitorSettings.alpha, schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        valid = MonitorSettings.from_stored({"period": self.period, "alpha": self.alpha})
        self.period, self.alpha = valid.period, valid.alpha
        self.watched: Watched | None = None
        self.verdict = wrapped_label()
        self.verdict.setTextFormat(Qt.RichText)
        self.period_choice = Choice({name: name.capitalize() for name in PERIODS}, 6)
        self.period_choice.set_value(self.period)
        self.alpha_box = Number(1e-10, 1, 0.01, whole=False)
        self.alpha_box.setToolTip("The chance of any alarm when nothing has changed")
        self.alpha_box.set_value(self.alpha)
        self.alarms, self.rules = FrameView(), FrameView(placeholder=NO_INPUT)
        self.rule_periods, self.site_periods = FrameView(), FrameView()
        self.new = FrameView(placeholder="The newer data have no subgroup that the model misses.")
        self.tabs = QTabWidget()
        self.rule_title = wrapped_label()
        self.rule_title.setWordWrap(False)
        self.rule_figure = Choice({"rate": "Rate", "lift": "Lift", "coverage": "Coverage"})
        self.site_figure = Choice({"rate": "Rate", "weighted_bias": "Gained by the rules"})
        self.rule_plot, self.site_plot = TrendPlot(), TrendPlot()
        self.page_button = ReportButton(self, "monitor")
        self._lay_out()

        self.period_choice.edited.connect(self._on_options)
        self.alpha_box.edited.connect(self._on_options)
        self.alarms.chosen.connect(self._on_alarm)
        for signal in (self.rules.chosen, self.rule_figure.edited):
            signal.connect(self._show_rule)
        self.site_figure.edited.connect(self._show_site)
        for name in ("rule_plot", "site_plot"):
            getattr(self, name).focused.connect(partial(setattr, self, "graph_name", f"{name}.plotItem"))
        self.clear()

    def _lay_out(self) -> None:
        bar = QHBoxLayout()
        bar.addWidget(self.verdict, 1)
        for part in (QLabel("Period"), self.period_choice, QLabel("Risk of a false alarm"), self.alpha_box):
            bar.addWidget(part)
        bar.addWidget(self.page_button)
        self.alarms.horizontalHeader().hide()
        self.tabs.addTab(self.rules, "Rules")
        self.tabs.addTab(self.rule_periods, "Selected rule, by period")
        self.tabs.addTab(self.site_periods, "Site, by period")
        self.tabs.addTab(self.new, "New subgroups")
        plots = QWidget()
        grid = QGridLayout(plots)
        grid.setContentsMargins(0, 4, 0, 0)
        rule_parts = self.rule_title, self.rule_figure, self.rule_plot
        site_parts = QLabel("The whole site"), self.site_figure, self.site_plot
        for column, (title, choice, plot) in ((0, rule_parts), (2, site_parts)):
            grid.addWidget(title, 0, column)
            grid.addWidget(choice, 0, column + 1)
            grid.addWidget(plot, 1, column, 1, 2)
            grid.setColumnStretch(column, 1)
        self.mainArea.layout().addLayout(bar)
        self.mainArea.layout().addWidget(self.alarms)
        self.mainArea.layout().addWidget(splitter(Qt.Vertical, {self.tabs: 260, plots: 280}), 1)

    def apply(self, traffic: Traffic) -> None:
        self.run(partial(watch, traffic, MonitorSettings(self.period, self.alpha)), self._on_watched)

    def clear(self) -> None:
        super().clear()
        self.watched = None
        self.rules.placeholder = self.failure or NO_INPUT
        for view in (self.alarms, self.rules, self.rule_periods, self.site_periods, self.new):
            view.set_frame(None)
        for plot in (self.rule_plot, self.site_plot):
            plot.placeholder = ""
            plot.set_trend(None)
        self.alarms.hide()
        self.verdict.clear()
        self.page_button.offer(None)
        self.rule_title.clear()

    def send_report(self) -> None:
        if self.watched is None:
            return
        self.report_paragraph(self.verdict.text())
        for title, view in (("Alarms", self.alarms), ("Rules", self.rules), ("New subgroups", self.new)):
            if view.table.rowCount():
                self.report_frame(title, view.table)
        for title, plot in ((self.rule_title.text(), self.rule_plot), ("The whole site", self.site_plot)):
            if plot.plotItem.items:
                self.report_items([("Plot", title)])
                self.report_plot(plot)

    def _on_options(self) -> None:
        self.period, self.alpha = self.period_choice.value(), self.alpha_box.value()
        self.handleNewSignals()

    def _on_watched(self, watched: Watched) -> None:
        self.watched, monitoring = watched, watched.monitoring
        sign = (
            "⚠ " if monitoring.drift else "" if monitoring.is_training_data or monitoring.has_too_little_data else "✓ "
        )
        verdict, lines, *_ = present.findings(monitoring)
        self.verdict.setText(f"<b>{sign}{verdict}</b>")
        self.page_button.offer(partial(present.monitor_answer, monitoring, watched.origin))
        self.show_notes([*lines, *monitoring.notes])
        self.alarms.set_frame(pd.DataFrame({"text": lines}), [Column("text", "Alarm", stretch=True)])
        self.alarms.setFixedHeight(min(len(lines), 4) * self.alarms.verticalHeader().defaultSectionSize() + 4)
        self.alarms.setVisible(bool(lines))

        self.rules.placeholder = "The model has no rules."
        show_listing(self.rules, watched.summary)
        has_drifted = _has_alarm(watched.summary.frame)
        self.rules.select([has_drifted.argmax()] if len(has_drifted) else [])
        show_listing(self.site_periods, present.site_period_listing(monitoring, watched.target))
        show_listing(self.new, present.new_subgroup_listing(monitoring, watched.target))
        self.tabs.setTabText(3, f"New subgroups ({len(monitoring.new_subgroups)})")
        self.rule_plot.placeholder, self.site_plot.placeholder = NO_TIME if len(has_drifted) else "", NO_TIME
        self._show_rule()
        self._show_site()
        for name, table in watched.outputs.items():
            getattr(self.Outputs, name).send(table)

    def _on_alarm(self) -> None:
        # The last lines are about the mix.
        if self.watched is None or not (self.alarms.selected < len(self.watched.alarms)).any():
            return
        alarm = self.watched.monitoring.alarms[self.alarms.selected[0]]
        view = {FADED: self.rules, REVERSED: self.rules, NEW: self.new}.get(alarm.kind, self.site_periods)
        key, value = ("period", alarm.period) if view is self.site_periods else ("rule", alarm.rule)
        view.select(view.table.frame[key].eq(value).to_numpy().nonzero()[0])
        self.tabs.setCurrentWidget(view)
        self._show_rule()

    def _show_rule(self) -> None:
        if self.watched is None or not len(self.rules.selected):
            self.rule_title.clear()
            self.rule_periods.set_frame(None)
            self.rule_plot.set_trend(None)
            return
        monitoring, target, figure = self.watched.monitoring, self.watched.target, self.rule_figure.value()
        rule = self.watched.summary.frame.iloc[self.rules.selected[0]]
        listing = present.rule_period_listing(monitoring, target, rule["rule"])
        self.rule_title.setText(rule["rule"])
        show_listing(self.rule_periods, listing)
        own = listing.frame
        interval = {key: own[key] for key in ("rate_low", "rate_high") if figure == "rate"}
        frame = dated(own, rate=own[figure], reference=own[f"learned_{figure}"], alarm=_has_alarm(own), **interval)
        tick, text = {
            "rate": (rate_tick(target), rate_text(target)),
            "lift": (number_tick, factor_text),
            "coverage": (percent_tick, percent),
        }[figure]
        self.rule_plot.set_trend(Trend(frame, "Now", "As learned", rule["direction"], tick, text))

    def _show_site(self) -> None:
        if self.watched is None:
            return
        site, target = self.watched.monitoring.periods, self.watched.target
        if self.site_figure.value() == "rate":
            frame = dated(site, rate=site["rate"], reference=site["expected_rate"], alarm=_has_alarm(site))
            self.site_plot.set_trend(Trend(frame, "Now", "Expected", "green", rate_tick(target), rate_text(target)))
        else:
            frame = dated(site, rate=site["weighted_bias"], reference=0.0)
            self.site_plot.set_trend(Trend(frame, "Gained by the rules", "No use", "green", number_tick, signed))
