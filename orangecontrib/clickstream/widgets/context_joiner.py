"""Context Joiner adds the client, the page, the calendar, the weather and look-ups to events."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QHBoxLayout, QLabel
from Orange.data import Table
from Orange.data.util import get_unique_names_duplicates
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, MultiInput, Output

from ..base.progress import Progress
from ..base.text import amount, percent
from ..bridge.context import join_tables
from ..context.choices import LEAST_MATCHED, WEATHER_INPUT, Joined, choices_of
from ..context.value_overview import Overview, make_overview
from .common.controls import labelled
from .common.entries import full_path, rebased_path, stored_path
from .common.forms import Choice, splitter, wrapped_label
from .common.plots import RatePlot
from .common.rows import all_rows, size_of
from .common.signals import Events
from .common.tables import Column, FrameView
from .common.widget import ClickstreamWidget
from .context_joiner_parts.panel import Panel

MOST_PLOTTED_VALUES = 24
_RATES = "rates"
_VALUES = [
    Column("attribute", "Attribute"),
    Column("value", "Value", stretch=True),
    Column("share", "Share", percent),
    Column("rate", "Rate", percent),
]


class OWContextJoiner(ClickstreamWidget):
    name = "Context Joiner"
    description = "Add device, page, calendar, weather and look-up attributes to events."
    icon = "icons/context_joiner.svg"
    priority = 30
    keywords = "context joiner, device, browser, section, holidays, weather, look-up, join, campaign, referrer"
    graph_name = "plot.plotItem"
    size_hint = (1120, 560)

    class Inputs:
        data = Input("Events", (Events, Table), default=True)
        weather = Input("Weather", Table)
        lookups = MultiInput("Look-up", Table, filter_none=True)

    class Outputs:
        events = Output("Events", Events, default=True)
        data = Output("Data", Table)

    class Warning(ClickstreamWidget.Warning):
        unmatched = Msg("Under half of the events find a row in {}.")

    options: dict[str, Any] = Setting({}, schema_only=True)
    """These are only the choices that the user has made, as the controls hold them."""
    outcome: tuple[str | None, str | None] = Setting((None, None), schema_only=True)
    """The rate of this column's value is shown."""
    attribute: str = Setting("", schema_only=True)
    """This attribute is plotted."""
    auto_apply: bool = Setting(True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Events | Table | None = None
        self.weather: Table | None = None
        self.lookups: list[Table] = []
        self.joined: Joined | None = None
        self.rates: Overview | None = None
        self.panel = Panel(self.set_option)
        self.controlArea.layout().addWidget(self.panel)
        gui.auto_apply(self.buttonsArea, self)
        self.options = self.panel.form.accepted(self.options)

        self.column_choice, self.value_choice, self.matched = Choice(), Choice(width=8), wrapped_label()
        self.column_choice.edited.connect(lambda: self._set_outcome(None))
        self.value_choice.edited.connect(lambda: self._set_outcome(self.value_choice.value()))
        row = QHBoxLayout(spacing=6)
        for part in (QLabel("Rate of"), self.column_choice, QLabel("="), self.value_choice):
            row.addWidget(part)
        row.addStretch()
        self.view, self.plot = FrameView(), RatePlot()
        self.view.chosen.connect(self._on_row)
        self.mainArea.layout().addLayout(row)
        self.mainArea.layout().addWidget(splitter(Qt.Horizontal, {self.view: 400, self.plot: 340}), 1)
        self.mainArea.layout().addWidget(self.matched)
        self.handleNewSignals()

    @Inputs.data
    def set_data(self, data: Events | Table | None) -> None:
        self.data = data

    @Inputs.weather
    def set_weather(self, weather: Table | None) -> None:
        self.weather = weather

    @Inputs.lookups
    def set_lookup(self, index: int, table: Table) -> None:
        self.lookups[index] = table

    @Inputs.lookups.insert
    def insert_lookup(self, index: int, table: Table) -> None:
        self.lookups.insert(index, table)

    @Inputs.lookups.remove
    def remove_lookup(self, index: int) -> None:
        del self.lookups[index]

    def handleNewSignals(self) -> None:
        self.panel.controls["input_keys"].set_tables(self._named_lookups())
        self.panel.form.set_values(choices_of({}) | self.options)
        self.commit.now()

    def set_option(self, key: str, value: Any) -> None:
        self.options = self.options | _with_paths({key: value}, lambda path: stored_path(path, self.basedir))
        self.commit.deferred()

    @gui.deferred
    def commit(self) -> None:
        """Add the context that is chosen now."""
        if self.data is None:
            self.reset()
            return
        self.cancel(_RATES)
        tables = self._named_lookups()
        if self.weather is not None:
            tables[WEATHER_INPUT] = self.weather
        chosen = _with_paths(self.options, lambda path: full_path(path, self.basedir))
        data = self.data

        def work(progress: Progress) -> tuple[Joined, Any]:
            joined, table = join_tables(data, chosen, tables, progress)
            if isinstance(data, Events) and joined.events is not None:
                return joined, all_rows(joined.events, size_of(joined.events, progress.part(1, 1)))
            return joined, table

        self.run(work, lambda result: self._show(*result))

    def clear(self) -> None:
        super().clear()
        self.cancel(_RATES)
        self.joined = self.rates = None
        self.Warning.clear()
        self.show_notes(())
        self.matched.clear()
        self.view.placeholder = "Connect events from Log Reader, or any table." if self.data is None else ""
        self.view.set_frame(None)
        self.plot.set_rates([], [], 0)

    def workflowEnvChanged(self, key: str, value: Any, oldvalue: Any) -> None:
        if key == "basedir":
            self.options = _with_paths(self.options, lambda path: rebased_path(path, oldvalue, value))

    def send_report(self) -> None:
        if self.joined is not None and self.joined.events is not None:
            zone, added = self.joined.events.time_zone, ", ".join(self.joined.added)
            self.report_items({"Added": added, "Time zone": zone, "Joins": self.matched.text() or None})
            self.report_frame("Values", self.view.table)

    def _named_lookups(self) -> dict[str, Table]:
        names = get_unique_names_duplicates([table.name or "look-up" for table in self.lookups])
        return dict(zip(names, self.lookups, strict=True))

    def _show(self, joined: Joined, table: Table | None) -> None:
        self.panel.offer(joined)
        stored_paths = {key: self.options[key] for key in ("weather", "join") if key in self.options}
        self.panel.form.set_values(joined.choices | stored_paths)
        self.panel.show_hints(joined, has_weather_input=self.weather is not None)
        if joined.events is None:
            self.fail(joined.problem)
            return
        self.joined = joined
        matched = ", ".join(f"{name} {percent(share)}" for name, share in joined.matched.items())
        self.matched.setText(f"Events that found a row: {matched}." if matched else "")
        poor = ", ".join(name for name, share in joined.matched.items() if share < LEAST_MATCHED)
        self.Warning.unmatched(poor, shown=bool(poor))
        earlier = self.data.notes if isinstance(self.data, Events) else ()
        self.show_notes(note for note in joined.events.notes if note not in earlier)
        self.Outputs.events.send(joined.events)
        self.Outputs.data.send(table)
        self._start_rates()

    def _set_outcome(self, value: str | None) -> None:
        self.outcome = (self.column_choice.value(), value)
        self._start_rates()

    def _start_rates(self) -> None:
        if self.joined is not None and self.joined.events is not None:
            self.run(
                partial(make_overview, self.joined.events, self.joined.added, *self.outcome), self._show_rates, _RATES
            )

    def _show_rates(self, found: Overview) -> None:
        assert self.joined is not None
        self.rates = found
        self.column_choice.set_choices(labelled(self.joined.before.names, None if found.column else "(choose)"))
        self.column_choice.set_value(found.column)
        self.value_choice.set_choices(labelled(found.values))
        self.value_choice.set_value(found.value)
        parts = [frame.assign(attribute=name) for name, frame in found.by_attribute.items()]
        self.view.placeholder = "Nothing is added yet: tick attributes, or give a weather or look-up table."
        self.view.set_frame(pd.concat(parts, ignore_index=True) if parts else None, _VALUES)
        self._draw()

    def _on_row(self) -> None:
        if len(self.view.selected):
            self.attribute = self.view.table.frame["attribute"].iloc[self.view.selected[0]]
            self._draw()

    def _draw(self) -> None:
        frames = self.rates.by_attribute if self.rates else {}
        name = self.attribute if self.attribute in frames else next(iter(frames), "")
        if not name or frames[name].empty:
            self.plot.set_rates([], [], 0)
            return
        shown = frames[name][:MOST_PLOTTED_VALUES]
        labels = list(shown["value"])
        tips = [f"{row.value}: {amount(row.trials)} in all" for row in shown.itertuples()]
        if shown["rate"].isna().all():
            self.plot.set_rates(labels, shown["share"], 0, title=f"Share by {name}", tips=tips)
        else:
            overall, interval = shown["overall"].iloc[0], (shown["low"], shown["high"])
            self.plot.set_rates(labels, shown["rate"], overall, interval, title=f"Rate by {name}", tips=tips)


def _with_paths(options: dict[str, Any], change: Callable[[str], str]) -> dict[str, Any]:
    """Change the path of each weather file and look-up file."""
    changed = dict(options)
    if options.get("weather"):
        changed["weather"] = [change(path) for path in options["weather"]]
    if "join" in options:
        changed["join"] = [(files and [change(path) for path in files], keys) for files, keys in options["join"]]
    return changed
