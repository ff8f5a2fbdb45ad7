"""Log Reader's controls hold the choices that `pipeline.reading_choices` describes."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from AnyQt.QtWidgets import QWidget

from ...events import Events
from ...events.columns import Fields, visible
from ...events.event_tables import event_column
from ...events.formats.layouts import FORMAT_NAMES
from ...options import ReadSettings
from ...pipeline.reading_choices import LOCAL_SPARK, ONLY_WITH, unused_choices
from ..common.controls import Paths, Text, Typed, labelled, time_zones
from ..common.forms import Choice, Flag, Flags, Form, FormTabs, wrapped_label
from .goal import Goal
from .recognised import format_title, recognised

AUTOMATIC = "Automatic"
NO_INPUT = "Choose a log, a report or a table of events, or drop it on this window."
SOURCES = {"files": "Files", "database": "A database"}
ENGINES = {None: "DuckDB (built in)", "database": "The database itself", "spark": "Apache Spark"}
OUTCOMES = {None: "A column, chosen later", "clicks": "A separate click log", "goal": "A goal: a path or an event"}
ENCODINGS = ("utf-8", "utf-16", "cp1250", "cp1251", "cp1252", "cp932")
COLUMN_LISTS = ("time", "visitor", "unique", "fold")


class DropFlag(Flag):
    """This check box is ticked to drop rows, and stands for an option that keeps them."""

    def value(self) -> bool:
        return not self.isChecked()

    def set_value(self, keep: Any) -> None:
        self.setChecked(not keep)


class Panel(FormTabs):
    """The panel has a tab each for the input and its goal, its format, the cleaning, and the outcome's details."""

    def __init__(self, on_edit: Callable[[str, Any], None], next_buttons: QWidget) -> None:
        super().__init__(on_edit, ReadSettings)
        self.columns: Sequence[str] = ()
        """The input has these columns to choose from."""
        self.bots: Sequence[str] = ()
        """These agents were dropped as bots, and may be let back in."""
        self.steps: Sequence[str] = ()
        """These paths and events occur, and may be the goal."""
        self.found, self.hint = wrapped_label(NO_INPUT), wrapped_label()
        start = self.add_page("Start")
        _add_source(start)
        self.tables = Choice()
        """This offers the tables of a file that has several."""
        self.tables.edited.connect(lambda: on_edit("sheet", self.tables.value()))
        start.rows.addRow("Table", self.tables)
        self._start = start
        self.offer_tables(())
        start.rows.addRow(self.found)
        start.add("goal", "Goal", Goal(), "A visit counts as a success if it reaches this page or event")
        start.rows.addRow(self.hint)
        self.left_out = wrapped_label()
        self.left_out.setStyleSheet("font-weight: bold")
        start.rows.addRow(self.left_out)
        start.add("count_landings", "", Flag("Count visits that begin at the goal too"))
        start.rows.addRow(next_buttons)
        start.rows.setVerticalSpacing(10)
        _add_format(self.add_page("Format"))
        _add_cleaning(self.add_page("Cleaning"))
        _add_outcome(self.add_page("Outcome"))

    def show_choices(self, choices: Mapping[str, Any]) -> None:
        """Set every control, and hide those that do not apply."""
        for key, found in {**dict.fromkeys(COLUMN_LISTS, self.columns), "keep_agents": self.bots}.items():
            offered = labelled([*found, *(choices.get(key) or ())])
            if list(offered) != list(self.controls[key].items):
                self.controls[key].set_choices(offered)
        self.tables.set_value(choices.get("sheet"))
        unused = unused_choices(choices)
        outcome = choices.get("outcome")
        goal = choices.get("goal") if outcome else None
        self.form.set_values({key: choices.get(key) for key in self.controls} | {"goal": goal})
        for keys in ONLY_WITH.values():
            for key in keys:
                self.form.show_row(key, key not in unused)
        self.form.show_row("goal", outcome == "goal" or (outcome is None and bool(self.steps)))
        self.controls["runs_on"].model().item(list(ENGINES).index("database")).setEnabled("address" not in unused)

    def offer_tables(self, tables: Sequence[str]) -> None:
        numbered = {str(number): f"{number}. {text}" for number, text in enumerate(tables, 1)}
        self.tables.set_choices({None: "Choose one of the file's tables", **numbered})
        for part in (self.tables, self._start.rows.labelForField(self.tables)):
            part.setVisible(bool(tables))

    def offer_steps(self, steps: Sequence[str]) -> None:
        if steps != self.steps:
            self.steps = steps
            self.controls["goal"].text.set_choices(steps)

    def show_recognised(self, events: Events | None) -> None:
        """Say what the input was taken for, also in each control that is left to be worked out."""
        self.found.setText(recognised(events) if events else "")
        fields = (events.in_full or events).fields if events else Fields()
        self.controls["format"].name_first(_found(format_title(events) if events else None))
        self.controls["time"].name_empty(_found(fields.time))
        self.controls["visitor"].name_empty(_found(", ".join(visible(fields.visitor))))
        self.controls["visit"].setPlaceholderText(_found(fields.visit))
        self.controls["event"].setPlaceholderText(_found(event_column(events.in_full or events) if events else None))


def _found(text: str | None) -> str:
    return f"{text} (found)" if text else AUTOMATIC


def _add_source(form: Form) -> None:
    form.add("source", "Read from", Choice(SOURCES))
    form.add("inputs", "Files", Paths("Files, a folder or logs/*.gz"), "Separate several with a semicolon and a space")
    form.add("address", "Address", Text("postgresql://user@host/database"), "Or mysql://, clickhouse://, a SQLite file")
    form.add("password", "Password", Text("Kept in the system's keyring", secret=True))
    form.add("table", "Table", Text("A name, or SELECT …"))


def _add_format(form: Form) -> None:
    form.add("format", "Format", Typed([AUTOMATIC, *FORMAT_NAMES]))
    form.add("encoding", "Encoding", Typed([AUTOMATIC, *ENCODINGS]))
    form.add("sheet", "Sheet or table", Text("A name or a number"), "If the file has several")
    form.add("columns", "Columns", Text("As in the header"), "Names for a table without a header: id, slot, click")
    form.add("decimal", "Decimal mark", Choice({None: AUTOMATIC, ".": "Point: 1,234.5", ",": "Comma: 1.234,5"}))
    form.add("time", "Time", Flags(empty=AUTOMATIC))
    form.add("time_format", "Time format", Text(AUTOMATIC), "Such as %y%m%d%H or %d.%m.%Y %H:%M")
    form.add("day_first", "Dates", Choice({None: AUTOMATIC, True: "Day first: 31/12", False: "Month first: 12/31"}))
    form.add("time_zone", "Site's zone", Typed(["As written", "UTC"], time_zones))
    form.add("runs_on", "Engine", Choice(ENGINES), "Where the rows are cleaned and counted")
    form.add("spark", "Spark", Text(LOCAL_SPARK), "spark://local[2], spark://master:7077 or sc://host:15002")


def _add_cleaning(form: Form) -> None:
    form.add("keep_bots", "", DropFlag("Drop bots"), "Crawlers, monitors and scripts, by their user agent")
    form.add("keep_agents", "But keep", Flags(empty="None of them"), "Tick the agents that are no bots")
    form.add("bot_addresses", "Also drop", Paths("66.249.64.0/19; 10.0.0.7; a file"))
    form.add("since", "Since", Text("2024-03-01"))
    form.add("until", "Until", Text("2024-03-31"), "To the end of this day, or before this time")
    form.add("where", "Keep only", Text("status < 400"))
    form.add("drop", "Drop", Text("banner_id = 0"))
    form.add("keep_assets", "", DropFlag("Drop images, scripts and styles"), "From an access log")
    form.add("unique", "Duplicates", Flags(empty="Keep all"))
    form.add("fold", "Fold by", Flags(empty="Do not fold"))
    form.rows.addRow(wrapped_label("Each line is dropped for the first of these that applies to it.", muted=True))


def _add_outcome(form: Form) -> None:
    form.add("outcome", "Given by", Choice(OUTCOMES))
    form.add("clicks", "Click log", Paths("Files, or a table"))
    form.add("key", "Match on", Text("cb, ip   or   cb=click_cb"))
    form.add("window", "Within", Text("2h"))
    form.add("click_time", "Clicks' time", Text(AUTOMATIC))
    form.add("per", "Count", Choice({None: "Visits", "view": "Page views"}))
    form.add("goal_after", "Earlier steps", Text("None: count all visits"))
    form.add("any_order", "", Flag("Count the steps in any order"))
    form.add("goal_value", "Goal's value", Text("None"))
    form.add("saw", "Saw before", Text("Pages or events to ask about"))
    form.add("allow_unmatched", "", Flag("A goal that never occurs is a rate of zero"))
    form.add("visit_gap", "Visit ends after", Text(ReadSettings.visit_gap))
    form.add("visitor", "Visitor", Flags(empty=AUTOMATIC))
    form.add("visit", "Visit's id", Text(AUTOMATIC))
    form.add("event", "Event's name", Text(AUTOMATIC))
