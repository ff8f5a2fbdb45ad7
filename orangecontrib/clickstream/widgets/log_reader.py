"""Log Reader turns logs, reports, tables and databases into clean events, with an audit of every line."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from AnyQt.QtCore import Qt
from AnyQt.QtGui import QDragEnterEvent, QDropEvent
from AnyQt.QtWidgets import QFileDialog, QTabWidget
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Output

from ..base.addresses import line_without_addresses
from ..base.errors import ClickstreamError
from ..base.progress import Progress
from ..base.text import percent, plural
from ..bridge.frames import sample_table
from ..events.addresses import is_listed_inline
from ..events.audit import ledger
from ..events.engines.address import without_password
from ..events.formats.parts import SeveralTables
from ..options import INPUT_GROUPS
from ..pipeline.preview import Preview, make_preview
from ..pipeline.reading_choices import choices_of, recipe_of
from ..pipeline.saved import holds_saved_counts
from .common.entries import full_path, rebased_path, stored_path
from .common.following import NextButtons
from .common.forms import splitter
from .common.rows import TOO_MANY_ROWS, all_rows, size_of
from .common.signals import Events, Recipe
from .common.tables import Column, FrameView
from .common.widget import ClickstreamWidget
from .log_reader_parts.days import DayPlot
from .log_reader_parts.panel import NO_INPUT, Panel
from .log_reader_parts.passwords import Passwords
from .log_reader_parts.recognised import format_title, landing_warning, next_widgets, outcome_sentence, row_noun
from .log_reader_parts.saved import Saved, open_saved

PREVIEWED_COLUMNS = 40
LONGEST_CELL = 300
_PATHS = ("inputs", "clicks", "bot_addresses")
_TABS = ("Preview", "Rejected lines", "Bots")
_LEDGER = [Column("what", " ", stretch=True), Column("lines", "Number"), Column("share", "Share", percent)]
_BOTS = [Column("lines", "Lines"), Column("agent", "User agent", stretch=True)]
_REJECTS = [
    Column("file", "File"),
    Column("line", "Line"),
    Column("reason", "Why"),
    Column("text", "Text", stretch=True),
]


class OWLogReader(ClickstreamWidget):
    name = "Log Reader"
    description = "Read access logs, ad and analytics reports (CSV, Excel), event tables, saved counts or a database."
    icon = "icons/log_reader.svg"
    priority = 20
    keywords = (
        "log reader, file, open, import, report, export, google ads, meta, facebook, ga4, analytics, search console, "
        "csv, excel, xlsx, json, events, goal, apache, nginx, iis, counts, sql, database, spark, bots, clicks"
    )
    graph_name = "traffic.plotItem"
    size_hint = (1120, 600)

    class Inputs:
        recipe = Input("Recipe", Recipe)

    class Outputs:
        events = Output("Events", (Events, Table), default=True, dynamic=False)  # Saved counts are sent as a table.
        data = Output("Data", Table)
        sample = Output("Sample", Table, explicit=True)

    state: dict[str, Any] = Setting({}, schema_only=True)
    """These are the reading choices. Paths inside the workflow's folder are relative, and no password is among them."""
    overrides: dict[str, Any] = Setting({}, schema_only=True)
    """The user has changed these choices of the recipe on the input."""
    auto_apply: bool = Setting(True)

    def __init__(self) -> None:
        super().__init__()
        self._given: dict[str, Any] | None = None
        """These are the choices of the recipe on the input."""
        self._passwords = Passwords()
        self._latest: Preview | None = None
        self.events: Events | None = None

        self.next_buttons = NextButtons(self)
        self.panel = Panel(self.set_option, self.next_buttons)
        self.controlArea.layout().addWidget(self.panel)
        buttons = gui.hBox(self.controlArea)
        gui.button(buttons, self, "Open Recipe…", self._open_recipe, autoDefault=False)
        self.reload_button = gui.button(buttons, self, "Reload", self._reload_or_cancel, autoDefault=False)
        gui.auto_apply(self.buttonsArea, self)
        self._add_views()
        self.setAcceptDrops(True)
        self.state, self.overrides = self._accepted(self.state), self._accepted(self.overrides)
        self.commit.now()

    def _add_views(self) -> None:
        self.ledger = FrameView(placeholder="What became of each line shows here.")
        self.traffic, self.rates = (
            DayPlot(placeholder="The traffic by day shows here, if the rows have a time."),
            DayPlot(rates=True),
        )
        self.preview, self.rejects = FrameView(), FrameView(placeholder="No line was rejected.")
        self.bots = FrameView(placeholder="No agent was dropped as a bot.")
        self.tabs = QTabWidget()
        for view, title in zip((self.preview, self.rejects, self.bots), _TABS, strict=True):
            self.tabs.addTab(view, title)
        plots = splitter(Qt.Vertical, {self.traffic: 140, self.rates: 140})
        top = splitter(Qt.Horizontal, {self.ledger: 320, plots: 430})
        self.mainArea.layout().addWidget(splitter(Qt.Vertical, {top: 280, self.tabs: 280}))
        self.rates.hide()

    @property
    def has_input(self) -> bool:
        return self._given is not None or any(self.state.get(key) for key in ("inputs", "address", "table"))

    @Inputs.recipe
    def set_recipe(self, recipe: Recipe | None) -> None:
        self._given = None if recipe is None else choices_of(recipe)
        self._latest = None
        self.commit.now()

    def set_option(self, key: str, value: Any) -> None:
        if key == "password":
            self._passwords.keep(self._choices().get("address") or "", value)
        elif key == "goal":
            self._store({"goal": value, "outcome": "goal" if value else None})
        else:
            self._store({key: self._passwords.take_out(value)})
        self._show_choices()
        self.commit.deferred()

    @gui.deferred
    def commit(self) -> None:
        """Read and clean the input as it is chosen now."""
        self._show_choices()
        try:
            recipe = recipe_of(self._choices(), self._password())
        except ClickstreamError as problem:
            self.reset()
            self.fail(problem)
            return
        if recipe is None:
            self.reset()
            self.panel.found.setText(NO_INPUT)
            self._on_steps([])
            return
        folder, earlier = Path(self.basedir or ""), self._latest
        located = recipe.with_paths(lambda name: str(folder / Path(name).expanduser()), folder)
        if any(map(holds_saved_counts, located.inputs)):
            self.run(partial(open_saved, located), self._show_saved)
        else:
            self.run(partial(_read, located, earlier), self._on_read)
        self.reload_button.setText("Cancel")

    def open_files(self, paths: Sequence[str]) -> None:
        self._store({"source": "files", "inputs": list(paths)})
        self.commit.now()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        urls = event.mimeData().urls()
        event.setAccepted(bool(urls) and all(url.isLocalFile() for url in urls))

    def dropEvent(self, event: QDropEvent) -> None:
        self.open_files([url.toLocalFile() for url in event.mimeData().urls()])

    def open_recipe(self, path: str) -> None:
        """Replace all the choices by those of a recipe's file."""
        try:
            loaded = choices_of(Recipe.load(os.path.abspath(path)))
        except ClickstreamError as problem:
            self.Error.failed(str(problem))
            return
        self._store(dict.fromkeys(self._choices()) | loaded)
        self.commit.now()

    def clear(self) -> None:
        super().clear()
        self.events = None
        self.reload_button.setText("Reload")
        self.show_notes(())
        self.panel.show_recognised(None)
        self.panel.hint.clear()
        self.panel.left_out.clear()
        self.next_buttons.offer({})
        for place, title in enumerate(_TABS):
            self.tabs.setTabText(place, title)
        for view in (self.ledger, self.preview, self.rejects, self.bots):
            view.set_frame(None)
        self.traffic.set_days(None)
        self.rates.hide()

    def send_report(self) -> None:
        if self.events is None or self._latest is None:
            return
        recipe = self._latest.recipe
        shown = {
            "Input": ", ".join(Path(without_password(name)).name for name in recipe.inputs),
            "Format": format_title(self.events),
            "Time zone": self.events.time_zone,
            "Keep only": line_without_addresses(recipe.reading.where or ""),
            "Drop": line_without_addresses(recipe.reading.drop or ""),
            "Goal": line_without_addresses(recipe.reading.goal or ""),
            "Duplicates by": ", ".join(recipe.reading.unique),
            "Folded by": ", ".join(recipe.reading.fold),
        }
        self.report_items({title: text for title, text in shown.items() if text})
        self.report_frame("Audit", self.ledger.table)
        self.report_plot(self.traffic.plotItem)
        self.report_plot(self.rates.plotItem)

    def workflowEnvChanged(self, key: str, value: Any, oldvalue: Any) -> None:
        """Keep the paths right when the workflow is saved in another folder."""

        def rebased(name: str) -> str:
            is_pattern = "*" in name and not is_listed_inline(name)
            is_path = is_pattern or os.path.exists(full_path(name, oldvalue))  # It may be an address, or a table.
            return rebased_path(name, oldvalue, value) if is_path else name

        if key == "basedir":
            self.state, self.overrides = _with_paths(self.state, rebased), _with_paths(self.overrides, rebased)

    def _on_read(self, result: tuple[Preview, Table | None, Any] | SeveralTables) -> None:
        if isinstance(result, SeveralTables):
            self.fail(f"The file holds {plural(len(result.tables), 'table')}. Choose one under “Table”.")
            self.panel.offer_tables(result.tables)
        else:
            self._show(*result)

    def _show(self, preview: Preview, sample: Table | None, rows: Any) -> None:
        self._latest = preview
        self.run(preview.steps, self._on_steps, "steps")
        self.panel.columns = preview.rows.names
        bots = preview.events.audit.get("bot_agents", []) if preview.events else []
        self.panel.bots = [bot["agent"] for bot in bots]
        self._show_choices()
        if preview.events is None or preview.sample is None:
            self.fail(preview.problem)
            return
        self.events = replace(preview.events, suggested=self._choices().get("suggested") or {})
        audit = self.events.audit
        self.reload_button.setText("Reload")
        self.ledger.set_frame(pd.DataFrame(ledger(audit), columns=["what", "lines", "share"]), _LEDGER)
        self._show_rows(preview.sample, preview.days, row_noun(self.events))
        self.panel.hint.setText(outcome_sentence(self.events, preview.days))
        self.panel.left_out.setText(landing_warning(self.events, preview.days))
        self.next_buttons.offer(next_widgets(self.events))
        self.panel.show_recognised(self.events)
        self.rejects.set_frame(pd.DataFrame(audit.get("first_rejected", [])), _REJECTS)
        self.bots.set_frame(pd.DataFrame(bots), _BOTS)
        self.tabs.setTabText(2, f"Bots ({audit['bots']:,})")
        self.tabs.setTabText(0, f"Preview of {plural(len(preview.sample), row_noun(self.events))}")
        self.tabs.setTabText(1, f"Rejected lines ({audit['rejected']:,})")
        self.show_notes([*self.events.notes, *([TOO_MANY_ROWS] if rows is None else [])])
        self.Outputs.events.send(self.events)
        self.Outputs.data.send(rows)
        self.Outputs.sample.send(sample)

    def _show_saved(self, saved: Saved) -> None:
        self.cancel("steps")
        self.clear()
        self._latest = None
        self._on_steps([])
        self.panel.found.setText(f"These are saved counts of {plural(saved.counts.rows, 'row')}.")
        self.panel.hint.setText("Next, link this widget to Compare Periods, Rule Monitor or Subgroup Discovery.")
        self._show_rows(saved.counts.to_frame(), saved.days)
        self.show_notes(saved.counts.notes)
        self.Outputs.events.send(saved.table)
        self.Outputs.data.send(saved.table)

    def _show_rows(self, rows: pd.DataFrame, days: pd.DataFrame | None, noun: str = "row") -> None:
        self.traffic.set_days(days, noun)
        self.rates.set_days(days, noun)
        self.rates.setVisible(not self.rates.days.empty)
        self.preview.set_frame(rows, [Column(name, format=_cell_text) for name in rows.columns[:PREVIEWED_COLUMNS]])

    def _on_steps(self, steps: list[str]) -> None:
        self.panel.offer_steps(steps)
        self._show_choices()

    def _show_choices(self) -> None:
        self.panel.show_choices(self._choices() | {"password": self._password()})

    def _reload_or_cancel(self) -> None:
        if self.busy:
            self.reset()
        else:
            self._latest = None
            self.commit.now()

    def _open_recipe(self) -> None:
        path, _ = QFileDialog.getOpenFileName(self, "Open Recipe", self.basedir or "", "Recipes (*.toml)")
        if path:
            self.open_recipe(path)

    def _choices(self) -> dict[str, Any]:
        return self.state if self._given is None else self._given | self.overrides

    def _password(self) -> str | None:
        choices = self._choices()
        return self._passwords.get(choices.get("address") or "") if choices.get("source") == "database" else None

    def _store(self, changes: dict[str, Any]) -> None:
        changes = _with_paths(changes, lambda name: stored_path(name, self.basedir))
        if changes.keys() & {"inputs", "source"} and len(self.panel.tables.choices) > 1:
            self.panel.offer_tables(())
            changes = {"sheet": None} | changes  # It was a table of the former file.
        if self._given is None:
            self.state = {key: value for key, value in (self.state | changes).items() if value is not None}
        else:
            self.overrides = self.overrides | changes

    def _accepted(self, stored: dict[str, Any]) -> dict[str, Any]:
        """Keep the stored choices that a control could hold, and the valid options for later widgets."""
        cleared = {key: None for key in self.panel.controls if key in stored and stored[key] is None}
        accepted = cleared | self.panel.form.accepted(stored)
        if isinstance(suggested := stored.get("suggested"), dict):
            valid = (group.from_stored(suggested).to_options() for group in INPUT_GROUPS)
            accepted["suggested"] = {name: value for options in valid for name, value in options.items()}
        return accepted


def _read(
    recipe: Recipe, earlier: Preview | None, progress: Progress
) -> tuple[Preview, Table | None, Any] | SeveralTables:
    """Give the preview, the sample as a table, and the promise of all rows; or else the tables to choose from."""
    try:
        preview = make_preview(recipe, earlier, progress)
    except SeveralTables as doubt:
        return doubt
    if (events := preview.events) is None or preview.sample is None:
        return preview, None, None
    rows = size_of(events, progress.part(1, 1))
    return preview, sample_table(preview.sample, events.fields.outcome, rows), all_rows(events, rows)


def _with_paths(choices: dict[str, Any], change: Callable[[str], str]) -> dict[str, Any]:
    return choices | {key: [change(name) for name in choices[key]] for key in _PATHS if choices.get(key)}


def _cell_text(value: Any) -> str:
    return f"{value:%Y-%m-%d %H:%M:%S}" if isinstance(value, pd.Timestamp) else str(value)[:LONGEST_CELL]
