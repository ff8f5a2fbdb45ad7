import sqlite3
import threading

import pytest
from AnyQt.QtCore import Qt
from AnyQt.QtTest import QTest

from orangecontrib.clickstream.base.errors import ClickstreamError
from orangecontrib.clickstream.pipeline import Recipe, preview
from orangecontrib.clickstream.widgets.log_reader import OWLogReader

AGENT = "Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:109.0) Gecko/20100101 Firefox/115.0"


@pytest.fixture
def log(tmp_path):
    def line(day, minute, url, agent=AGENT):
        return f'203.0.113.9 - - [{day:02}/Mar/2024:10:{minute:02}:00 +0000] "GET {url} HTTP/1.1" 200 5 "-" "{agent}"\n'

    lines = [line(day, *request) for day in (1, 2, 4) for request in enumerate(["/news", "/a.png", "/checkout"])]
    path = tmp_path / "access.log"
    path.write_text("".join([*lines, line(1, 9, "/", "Googlebot/2.1"), "203.0.113.9 - - [01/Mar\n"]))
    return path


def enter(bench, widget, key, text):
    control = widget.panel.controls[key]
    edit = getattr(control, "text", control)
    edit = control if callable(edit) else edit
    edit = edit.lineEdit() if key == "goal" else edit
    edit.selectAll()
    QTest.keyClicks(edit, text)
    QTest.keyClick(edit, Qt.Key_Return)
    bench.settle(widget)


def audit(widget):
    return {row[0]: row[1] for row in widget.ledger.table.texts(range(widget.ledger.table.rowCount()))[1:]}


def test_a_log_is_read_and_every_line_accounted_for(bench, log):
    widget = bench.create(OWLogReader)
    enter(bench, widget, "inputs", str(log))
    assert audit(widget) == {
        "Lines read": "11",
        "Rejected": "1",
        "Bots": "1",
        "Images, scripts and styles": "3",
        "Kept": "6",
    }
    assert bench.output(widget.Outputs.events).count() == len(bench.output(widget.Outputs.sample)) == 6
    assert widget.rejects.table.texts([0])[1][:2] == ["access.log", "11"]
    assert widget.traffic.days["day"].diff().tolist()[1:] == [1, 2]
    report = bench.report(widget)
    assert "access.log" in report and "203.0.113" not in report and str(log.parent) not in report

    widget.panel.controls["keep_bots"].click()
    assert bench.output(widget.Outputs.events).audit["kept"] == 7
    assert bench.output(bench.reopen(widget).Outputs.events).audit["kept"] == 7


def test_a_bot_is_listed_and_can_be_let_back_in(bench, log):
    widget = bench.create(OWLogReader, state={"inputs": [str(log)]})
    assert widget.bots.table.texts([0])[1] == ["1", "Googlebot/2.1"]
    assert "1 as bots (Googlebot)" in bench.messages(widget, "Information")[0]
    widget.panel.controls["keep_agents"].items["Googlebot/2.1"].trigger()
    assert bench.output(widget.Outputs.events).audit["kept"] == 7
    assert bench.output(bench.reopen(widget).Outputs.events).audit["kept"] == 7


def test_a_recipes_column_of_agents_serves_the_bot_filter(bench, tmp_path):
    (path := tmp_path / "views.csv").write_text(f"slot,by\na,{AGENT}\na,Googlebot/2.1\n")
    widget = bench.create(OWLogReader)
    widget.set_recipe(Recipe.from_options({"inputs": [str(path)], "agent_column": "by"}))
    assert bench.output(widget.Outputs.events).audit["bots"] == 1


def test_the_user_says_which_table_its_names_its_time_and_the_period(bench, tmp_path):
    rows = ["a,b", "x,1", "y,2", "", "t,n", *(f"24100{day}09,1" for day in range(1, 6))]
    (tmp_path / "two.csv").write_text("\n".join(rows))
    widget = bench.create(OWLogReader)
    said = {"inputs": str(tmp_path / "two.csv"), "sheet": "2", "columns": "stamp, views", "time_format": "%y%m%d%H"}
    for key, text in (said | {"since": "2024-10-02", "until": "2024-10-04"}).items():
        enter(bench, widget, key, text)
    events = bench.output(widget.Outputs.events)
    assert (events.names, events.fields.time, events.count()) == (["stamp", "views"], "stamp", 3)


def test_a_goal_gives_an_outcome_and_a_rate_by_day(bench, log):
    widget = bench.create(OWLogReader, state={"inputs": [str(log)]})
    bench.choose(widget.panel.controls["outcome"], "goal")
    enter(bench, widget, "goal", "^/checkout")
    sample = bench.output(widget.Outputs.sample)
    assert sample.domain.class_var.name == "goal" and sample.Y.tolist() == [1] * 3
    assert widget.rates.days["positives"].tolist() == [1, 1, 1]
    bench.picture(widget)


def test_bad_cleaning_is_named_and_the_columns_stay_on_offer(bench, log):
    widget = bench.create(OWLogReader, state={"inputs": [str(log)], "where": "statsu = 200"})
    assert "did you mean 'status'" in bench.messages(widget, "Error")[0]
    assert bench.output(widget.Outputs.events) is None and "url" in widget.panel.controls["unique"].items
    enter(bench, widget, "where", "url = '/news'")
    assert audit(widget)["Kept"] == "3" and not bench.messages(widget, "Error")


def test_a_recipe_on_the_input_can_be_adjusted_and_passes_its_other_options_on(bench, log):
    widget = bench.create(OWLogReader)
    recipe = Recipe.from_options({"inputs": log, "keep_assets": True, "by": "section"})
    bench.send(widget.Inputs.recipe, recipe)
    assert bench.output(widget.Outputs.events).suggested == {"by": ["section"]} and audit(widget)["Kept"] == "9"
    widget.panel.controls["keep_assets"].click()
    bench.send(widget.Inputs.recipe, None)
    assert bench.output(widget.Outputs.events) is None
    bench.send(widget.Inputs.recipe, recipe)
    assert audit(widget)["Kept"] == "6" and str(log) not in repr(widget.settingsHandler.pack_data(widget))


def test_paths_follow_the_workflow(bench, log, monkeypatch):
    widget = bench.create(OWLogReader, state={"inputs": [str(log)]})
    monkeypatch.setattr(widget, "workflowEnv", lambda: {"basedir": str(log.parent)})
    widget.workflowEnvChanged("basedir", str(log.parent), None)
    assert widget.state["inputs"] == ["access.log"]
    widget.reload_button.click()
    assert bench.output(widget.Outputs.events).audit["kept"] == 6


def test_a_sqlite_table_is_read(bench, tmp_path):
    with sqlite3.connect(tmp_path / "site.db") as database:
        database.executescript("CREATE TABLE views (page, clicked); INSERT INTO views VALUES ('a', 1), ('b', 0)")
    widget = bench.create(OWLogReader)
    bench.choose(widget.panel.controls["source"], "database")
    enter(bench, widget, "address", str(tmp_path / "site.db"))
    assert bench.output(widget.Outputs.events).names == ["page", "clicked"]


def test_a_password_reaches_the_engine_and_nothing_that_is_saved(bench, monkeypatch):
    asked = []

    def refuse(inputs, *rest):
        asked.append(inputs[0])
        raise ClickstreamError("No such server.")

    monkeypatch.setattr(preview, "read_rows", refuse)
    widget = bench.create(OWLogReader, state={"source": "database", "table": "views"})
    enter(bench, widget, "address", "postgresql://ann:s3cret@127.0.0.1/site")
    assert "s3cret" not in repr(widget.settingsHandler.pack_data(widget)) + bench.report(widget)
    assert widget.panel.controls["address"].text() == "postgresql://ann@127.0.0.1/site"
    bench.reopen(widget)
    assert asked == ["postgresql://ann:s3cret@127.0.0.1/site"] * 2


def test_cancel_stops_the_reading(bench, log, monkeypatch):
    started, stopped = threading.Event(), threading.Event()

    def endless(inputs, settings, progress):
        started.set()
        try:
            while not stopped.wait(0.01):
                progress(0)
        finally:
            stopped.set()

    monkeypatch.setattr(preview, "read_rows", endless)
    widget = bench.create(OWLogReader, wait=False, state={"inputs": [str(log)]})
    assert started.wait(10) and widget.reload_button.text() == "Cancel"
    widget.reload_button.click()
    assert stopped.wait(10) and widget.reload_button.text() == "Reload"


def test_addresses_are_no_paths_when_the_workflow_moves(bench, log):
    widget = bench.create(OWLogReader, state={"bot_addresses": ["66.249.*", "10.0.0.7"]})
    widget.workflowEnvChanged("basedir", str(log.parent / "elsewhere"), str(log.parent))
    assert widget.state["bot_addresses"] == ["66.249.*", "10.0.0.7"]
