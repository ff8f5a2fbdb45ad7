import pandas as pd
import pytest
from AnyQt.QtCore import Qt
from AnyQt.QtTest import QTest

from orangecontrib.clickstream.bridge.frames import frame_from_table, table_from_frame
from orangecontrib.clickstream.widgets.context_joiner import OWContextJoiner

TIMES = pd.to_datetime(["2024-12-24 23:30", "2024-12-25 08:00", "2024-12-27 12:00", "2024-12-27 13:00"])


@pytest.fixture
def views():
    urls = ["/news/1", "/news/2", "/<b>/1", "/<b>/9"]
    return table_from_frame(pd.DataFrame({"time": TIMES, "url": urls, "y": ["yes", "no", "no", "no"]}), target="y")


@pytest.fixture
def joiner(bench, views):
    widget = bench.create(OWContextJoiner)
    bench.send(widget.Inputs.data, views)
    return widget


def type_in(bench, line, text):
    line.selectAll()
    QTest.keyClicks(line, text)
    QTest.keyClick(line, Qt.Key_Return)
    bench.settle(line.window())


def column(bench, widget, name):
    values = frame_from_table(bench.output(widget.Outputs.data))[name]
    return [None if pd.isna(value) else value for value in values]


def test_a_table_gets_every_attribute_that_it_has_a_source_for(bench, joiner):
    table = bench.output(joiner.Outputs.data)
    added = ["section", "hour", "daypart", "weekday", "day_type", "month", "season"]
    assert [variable.name for variable in table.domain.attributes] == ["time", "url", *added]
    assert table.domain.class_var.name == "y"
    assert not joiner.panel.controls["context"].boxes["device"].isEnabled()
    shown = joiner.view.table.frame.set_index(["attribute", "value"])
    assert shown.loc["section", "news"][["share", "rate"]].tolist() == [0.5, 0.5]
    assert "&lt;b&gt;" in bench.report(joiner)


def test_choices_outlast_the_input_and_the_workflow(bench, joiner, views):
    joiner.panel.controls["context"].boxes["hour"].click()
    type_in(bench, joiner.panel.controls["holidays"].lineEdit(), "PL")
    bench.send(joiner.Inputs.data, None)
    assert bench.output(joiner.Outputs.events) is None
    for widget in (joiner, bench.reopen(joiner)):
        bench.send(widget.Inputs.data, views)
        assert column(bench, widget, "day_type")[1:] == ["holiday", "workday", "workday"]
        assert "hour" not in bench.output(widget.Outputs.events)


def test_editing_the_parts_of_the_day(bench, joiner):
    name, start = list(joiner.panel.controls["dayparts"].rows.values())[2]
    type_in(bench, start, "7:45")
    type_in(bench, name, "commute")
    assert column(bench, joiner, "daypart") == ["evening", "commute", "lunch", "work_hours"]
    type_in(bench, start, "late")
    assert "0:00 to 23:59" in str(joiner.Error.failed)
    assert bench.output(joiner.Outputs.events) is None


def test_a_pattern_gives_the_key_of_a_look_up(bench, joiner):
    pages = table_from_frame(pd.DataFrame({"page": [1, 2], "photo": ["yes", "no"]}), name="pages")
    bench.send(joiner.Inputs.lookups, pages, key=1, index=0)
    assert "shares none of 'page', 'photo'" in str(joiner.Error.failed)
    patterns = joiner.panel.controls["extract"]
    patterns.add_button.click()
    ((name, pattern, _),) = patterns.rows.values()
    type_in(bench, name, "page")
    type_in(bench, pattern, r"/(\d+)")
    assert column(bench, joiner, "photo") == ["yes", "no", "yes", None]
    assert "pages 75.0 %" in joiner.matched.text()


def test_weather_from_the_input_and_its_bands(bench, joiner):
    bench.send(joiner.Inputs.weather, table_from_frame(pd.DataFrame({"time": TIMES[:1], "out": [41.0]})))
    assert "no temperature or conditions" in str(joiner.Error.failed)
    bench.choose(joiner.panel.controls["weather temperature"], "out")
    bench.choose(joiner.panel.controls["weather_unit"], "F")
    type_in(bench, joiner.panel.controls["temperature_bands"].lineEdit(), "cold, 8, mild")
    assert column(bench, joiner, "temperature") == ["cold", None, None, None]
    assert joiner.Warning.unmatched.is_shown()


def test_a_file_beside_the_workflow_is_stored_by_its_name(bench, joiner, tmp_path):
    (tmp_path / "sales.csv").write_text("start,end,sale\n2024-12-25,2024-12-26,xmas\n")
    joiner.workflowEnv = lambda: {"basedir": str(tmp_path)}
    files = joiner.panel.controls["join"]
    files.add_button.click()
    type_in(bench, next(iter(files.rows.values()))[0].text, str(tmp_path / "sales.csv"))
    assert column(bench, joiner, "sale") == [None, "xmas", None, None]
    assert joiner.options["join"] == [(["sales.csv"], None)]


def test_the_rate_of_another_column(bench, joiner):
    bench.choose(joiner.column_choice, "url")
    bench.choose(joiner.value_choice, "/<b>/9")
    assert joiner.rates.by_attribute["section"].set_index("value").rate.to_dict() == {"<b>": 0.5, "news": 0}
