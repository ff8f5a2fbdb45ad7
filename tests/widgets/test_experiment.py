import pytest
from AnyQt.QtCore import QPointF, Qt
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QFileDialog

from orangecontrib.clickstream import count, experiment
from orangecontrib.clickstream.bridge.counts import counts_table
from orangecontrib.clickstream.bridge.frames import frame_from_table, table_from_frame
from orangecontrib.clickstream.widgets.experiment import OWExperiment
from tests.support import experiments as simulated


@pytest.fixture(scope="module")
def rows():
    frame = simulated.planted(0, 30_000, rate=0.1).drop(columns="age")
    return frame.assign(arm=frame["arm"].replace("B", "<b>B</b>"))


@pytest.fixture
def widget(bench, rows):
    widget = bench.create(OWExperiment, options={"control": "A"})
    bench.send(widget.Inputs.data, table_from_frame(rows, target="y"))
    return widget


def test_it_gives_what_the_function_gives(bench, widget, rows):
    test = experiment(rows, **simulated.AB)
    assert (
        repr(widget.test) == repr(test)
        and "Subgroups differ: giving each its best variant adds another" in widget.headline.text()
    )
    widget.page_button.click()
    assert "Which variant wins?" in widget.page_button.dialog.page.html
    widget.page_button.dialog.close()
    assert frame_from_table(bench.output(widget.Outputs.data))["policy"].tolist() == test.predict(rows)["arm"].tolist()
    assert len(bench.output(widget.Outputs.arms)) == 3
    assert "&lt;b&gt;B" in (report := bench.report(widget)) and "<b>B</b>" not in report


def test_a_click_on_the_forest_or_the_table_sends_the_subgroups_rows(bench, widget, rows):
    widget.tabs.setCurrentIndex(1)
    bench.picture(widget)
    at = widget.forest.rows["rule"].tolist().index("device=mobile")
    point = widget.forest.mapFromScene(widget.forest.plotItem.vb.mapViewToScene(QPointF(0, at)))
    QTest.mouseClick(widget.forest.viewport(), Qt.LeftButton, Qt.NoModifier, point)
    assert len(bench.output(widget.Outputs.selected)) == (rows["device"] == "mobile").sum()
    email = widget.test.to_frame()["rule"].tolist().index("source=email")
    bench.click_row(widget.subgroups, email)
    assert widget.forest.selected == email
    assert len(bench.output(widget.Outputs.selected)) == (rows["source"] == "email").sum()


def test_costs_change_the_policy_and_it_is_exported(bench, widget, tmp_path, monkeypatch):
    costs = widget.form.controls["cost"]
    costs.item(costs.arms.index("C"), 1).setText("1")
    assert "C" not in set(bench.settle(widget).test.policy["arm"])
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "policy.py"), ""))
    widget.export_button.menu().actions()[0].trigger()
    bench.settle(widget)
    exec((tmp_path / "policy.py").read_text(), module := {})
    assert module["predict"]({"device": "mobile", "source": "search", "returning": "no", "section": "x"}) == "<b>B</b>"


def test_a_bad_choice_is_named_and_can_be_taken_back(bench, widget):
    widget.set_option("value", "ten")
    assert "'value' must be a number" in bench.settle(widget).failure and bench.output(widget.Outputs.arms) is None
    widget.set_option("value", "10")
    assert not bench.settle(widget).failure and widget.test.settings.value == 10


def test_it_reads_reports_and_counts_and_asks_for_what_it_lacks(bench):
    widget, report = (
        bench.create(OWExperiment, options={"adjust": 3, "later": 1}),
        simulated.daily_report(0, factor=1.2),
    )
    for data in (table_from_frame(report), counts_table(count(report, positives="clicks", trials="views"))):
        bench.send(widget.Inputs.data, data)
        assert widget.headline.text().startswith("B beats A (+")
    bench.send(widget.Inputs.data, table_from_frame(report.rename(columns={"arm": "colour"})))
    assert widget.answers[0].view.placeholder.startswith("Choose the column")
    bench.choose(widget.form.controls["treatment"], "colour")
    assert widget.headline.text().startswith("B beats A (+")
