"""Rule Monitor: do the rules still hold on newer data?"""

from functools import partial
from typing import Any, NamedTuple

import pandas as pd
from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QGridLayout, QHBoxLayout, QLabel, QSplitter, QTabWidget, QWidget
from Orange.data import Table
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Output

from ..analysis.monitoring import (
    FADED,
    HOLDS,
    PERIODS,
    REVERSED,
    SHIFT,
    Alarm,
    Monitoring,
    MonitorSettings,
    monitor_rules,
)
from ..base.progress import Progress
from ..base.text import amount, p_value, percent, plural
from ..bridge.frames import table_from_frame
from .common.applying import ApplyingWidget, Traffic
from .common.forms import Choice, Number, wrapped_label
from .common.plots import number_tick, percent_tick
from .common.rule_table import ARROWS, factor_text, rate_name, rate_text, signed
from .common.tables import Column, FrameView
from .common.trend import Trend, TrendPlot

STATUS_SIGNS = {HOLDS: "✓ holds", FADED: "⚠ faded", REVERSED: "⚠ reversed", SHIFT: "⚠ site shift"}
STATUS = Column("status", "Status", STATUS_SIGNS.get, colour=lambda status: "green" if status == HOLDS else "purple")
DIRECTION, RULE = Column("direction", " ", ARROWS.get, colour=str, width=22), Column("rule", "Rule", stretch=True)
TRIALS = Column("trials", "Trials", amount)
NO_INPUT = "Connect a model, and newer events or counts."
NO_TIME = "To see this, give a column the role of time."


class Watched(NamedTuple):
    monitoring: Monitoring
    summary: pd.DataFrame
    alarms: pd.DataFrame
    outputs: dict[str, Table]


def watch(traffic: Traffic, settings: MonitorSettings, progress: Progress) -> Watched:
    counts = traffic.counts(progress.part(0, 0.7))
    monitoring = monitor_rules(traffic.model.rules, counts, settings, progress.part(0.7, 1))
    alarms = pd.DataFrame(monitoring.alarms, columns=Alarm._fields)
    frames = {
        "rules": monitoring.rules,
        "periods": monitoring.periods,
        "alarms": alarms,
        "new": monitoring.new_subgroups,
    }
    outputs = {name: table_from_frame(frame, metas=("rule", "text"), name=name) for name, frame in frames.items()}
    return Watched(monitoring, monitoring.summary(), alarms, outputs)


def dated(periods: pd.DataFrame, **columns: Any) -> pd.DataFrame:
    """As a `Trend` takes it. Data with no time have one period, which is no date."""
    days = pd.to_datetime(periods["period"], format="ISO8601", errors="coerce")
    return pd.DataFrame({"day": days, **columns})[days.notna()]


class OWRuleMonitor(ApplyingWidget):
    name = "Rule Monitor"
    description = "Follow rules on newer data, and flag those that have faded or reversed."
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

    period: str = Setting("day", schema_only=True)
    alpha: float = Setting(0.05, schema_only=True)

    def __init__(self) -> None:
        super().__init__()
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
        self.site_figure = Choice({"rate": "Rate", "weighted_bias": "Weighted bias"})
        self.rule_plot, self.site_plot = TrendPlot(), TrendPlot()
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
        for part in (QLabel("Period"), self.period_choice, QLabel("Alpha"), self.alpha_box):
            bar.addWidget(part)
        self.alarms.horizontalHeader().hide()
        self.tabs.addTab(self.rules, "Rules")
        self.tabs.addTab(self.rule_periods, "Selected rule, by period")
        self.tabs.addTab(self.site_periods, "Site, by period")
        self.tabs.addTab(self.new, "New subgroups")
        plots = QWidget()
        grid = QGridLayout(plots)
        grid.setContentsMargins(0, 4, 0, 0)
        for at, parts in enumerate(
            [
                (self.rule_title, self.rule_figure, self.rule_plot),
                (QLabel("The whole site"), self.site_figure, self.site_plot),
            ]
        ):
            grid.addWidget(parts[0], 0, 2 * at)
            grid.addWidget(parts[1], 0, 2 * at + 1)
            grid.addWidget(parts[2], 1, 2 * at, 1, 2)
            grid.setColumnStretch(2 * at, 1)
        splitter = QSplitter(Qt.Vertical)
        splitter.addWidget(self.tabs)
        splitter.addWidget(plots)
        splitter.setSizes([260, 280])
        self.mainArea.layout().addLayout(bar)
        self.mainArea.layout().addWidget(self.alarms)
        self.mainArea.layout().addWidget(splitter, 1)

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
        assert self.model is not None
        self.watched, monitoring, target = watched, watched.monitoring, self.model.rules.target
        self._rate, self._tick = rate_text(target), number_tick if target.kind == "numeric" else percent_tick
        rate = Column("rate", rate_name(target), self._rate)
        alarms, periods = len(monitoring.alarms), plural(len(monitoring.periods), "period")
        self.verdict.setText(
            f"<b>⚠ {plural(alarms, 'alarm')}</b> in {periods}." if alarms else f"<b>✓ No drift</b> in {periods}."
        )
        self.show_notes([*(alarm.text for alarm in monitoring.alarms), *monitoring.notes])
        self.alarms.set_frame(watched.alarms, [Column("text", "Alarm", stretch=True)])
        self.alarms.setFixedHeight(min(alarms, 3) * self.alarms.verticalHeader().defaultSectionSize() + 4)
        self.alarms.setVisible(bool(alarms))

        compared = [
            column
            for key, title, write in (
                ("rate", rate.title, self._rate),
                ("lift", "Lift", factor_text),
                ("coverage", "Coverage", percent),
            )
            for column in (
                Column(key, title, write),
                Column(f"learned_{key}", "Learned", lambda value, write=write: f"({write(value)})"),
            )
        ]
        self.rules.placeholder = "The model has no rules."
        self.rules.set_frame(watched.summary, [DIRECTION, RULE, STATUS, Column("since", "Since"), *compared])
        self.rules.select(
            watched.summary["status"].ne(HOLDS).to_numpy().argmax(keepdims=True) if len(watched.summary) else []
        )
        period = Column("period", "Period")
        self._rule_columns = [
            period,
            STATUS,
            TRIALS,
            *compared,
            Column("log10_p", "p", p_value, "Of fading, corrected"),
        ]
        self.site_periods.set_frame(
            monitoring.periods, [period, STATUS, TRIALS, rate, Column("weighted_bias", "Weighted bias", signed)]
        )
        missed = Column("missed", "Missed", percent, "The share of its trials that the model puts in another segment")
        expected = Column("predicted_rate", "Model expects", self._rate)
        is_new = Column(
            "alarm", "New?", lambda alarm: "⚠ new" if alarm else "perhaps not", "Would the training data have shown it?"
        )
        self.new.set_frame(monitoring.new_subgroups, [DIRECTION, RULE, TRIALS, rate, expected, missed, is_new])
        self.tabs.setTabText(3, f"New subgroups ({len(monitoring.new_subgroups)})")
        self.rule_plot.placeholder, self.site_plot.placeholder = NO_TIME * bool(len(watched.summary)), NO_TIME
        self._show_rule()
        self._show_site()
        for name, table in watched.outputs.items():
            getattr(self.Outputs, name).send(table)

    def _on_alarm(self) -> None:
        if self.watched is None or not len(self.alarms.selected):
            return
        alarm = self.watched.monitoring.alarms[self.alarms.selected[0]]
        view = {FADED: self.rules, REVERSED: self.rules, SHIFT: self.site_periods}.get(alarm.kind, self.new)
        key, value = ("period", alarm.period) if alarm.kind == SHIFT else ("rule", alarm.rule)
        view.select(view.table.frame[key].eq(value).to_numpy().nonzero()[0])
        self.tabs.setCurrentWidget(view)
        self._show_rule()

    def _show_rule(self) -> None:
        if self.watched is None or not len(self.rules.selected):
            self.rule_title.clear()
            self.rule_periods.set_frame(None)
            self.rule_plot.set_trend(None)
            return
        rule, figure = self.watched.summary.iloc[self.rules.selected[0]], self.rule_figure.value()
        own = self.watched.monitoring.rules[self.watched.monitoring.rules["rule"] == rule["rule"]]
        self.rule_title.setText(rule["rule"])
        self.rule_periods.set_frame(own, self._rule_columns)
        interval = {key: own[key] for key in ("rate_low", "rate_high") if figure == "rate"}
        frame = dated(
            own, rate=own[figure], reference=own[f"learned_{figure}"], alarm=own["status"] != HOLDS, **interval
        )
        tick, text = {
            "rate": (self._tick, self._rate),
            "lift": (number_tick, factor_text),
            "coverage": (percent_tick, percent),
        }[figure]
        self.rule_plot.set_trend(Trend(frame, "Now", "As learned", rule["direction"], "", tick, text))

    def _show_site(self) -> None:
        if self.watched is None:
            return
        site = self.watched.monitoring.periods
        if self.site_figure.value() == "rate":
            frame = dated(site, rate=site["rate"], reference=site["learned_rate"], alarm=site["status"] != HOLDS)
            self.site_plot.set_trend(Trend(frame, "Now", "As learned", "green", "", self._tick, self._rate))
        else:
            frame = dated(site, rate=site["weighted_bias"], reference=0.0)
            self.site_plot.set_trend(Trend(frame, "Weighted bias", "No use", "green", "", number_tick, signed))
