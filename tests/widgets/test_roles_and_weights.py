import pandas as pd
import pytest
from AnyQt.QtCore import Qt
from Orange.data import Table

from orangecontrib.clickstream import count, discover
from orangecontrib.clickstream.bridge.counts import counts_from_table
from orangecontrib.clickstream.bridge.learner import SubgroupLearner
from orangecontrib.clickstream.events import read_events
from orangecontrib.clickstream.options import ReadSettings
from orangecontrib.clickstream.widgets.roles_and_weights import OWRolesAndWeights
from orangecontrib.clickstream.widgets.roles_and_weights_parts.columns import ATTRIBUTE, NOMINAL, ROLE, WORDS


@pytest.fixture
def widget(bench):
    return bench.create(OWRolesAndWeights)


@pytest.fixture
def views(tmp_path):
    rows = range(60)
    frame = {"id": [f"v{i}" for i in rows], "slot": [i % 3 for i in rows], "page": ["a", "b"] * 30}
    pd.DataFrame({**frame, "bought": [int(i % 6 == 0) for i in rows]}).to_csv(tmp_path / "views.csv", index=False)
    return tmp_path / "views.csv"


def counts_of(bench, widget):
    return counts_from_table(bench.output(widget.Outputs.counts))


def tick(bench, widget, name, column, state):
    widget.columns.findItems(name, Qt.MatchExactly)[0].setCheckState(column, Qt.Checked if state else Qt.Unchecked)
    bench.settle(widget)


def test_a_table_brings_its_own_roles(bench, widget):
    bench.send(widget.Inputs.data, Table("titanic"))
    counts = counts_of(bench, widget)
    assert (len(counts), counts.trials.sum(), counts.positives.sum()) == (14, 2201, 711)
    assert widget.summary.text().splitlines()[:2] == ["2,201 rows, merged into 14.", "Rows: 2,201"]
    assert bench.output(widget.Outputs.weighted).W.sum() == 2201
    bench.choose(widget.form.controls["positive"], "no")
    assert counts_of(bench, widget).positives.sum() == 1490


def test_roles_are_chosen_and_outlast_the_input_and_the_workflow(bench, widget, views):
    events = read_events(views)
    bench.send(widget.Inputs.data, events)
    assert "Choose the outcome" in bench.messages(widget, "Warning")[0] and bench.output(widget.Outputs.counts) is None
    bench.choose(widget.form.controls["target"], "bought")
    assert counts_of(bench, widget).names == ["slot", "page"]
    tick(bench, widget, "slot", NOMINAL, True)
    tick(bench, widget, "page", ATTRIBUTE, False)
    tick(bench, widget, "id", ATTRIBUTE, True)
    for other in (None, Table("titanic")):
        bench.send(widget.Inputs.data, other)
    for each in (widget, bench.reopen(widget)):
        bench.send(each.Inputs.data, events)
        assert [(a.name, a.kind) for a in counts_of(bench, each).attributes] == [("id", "nominal"), ("slot", "nominal")]


def test_an_ad_report_is_taken_as_counts_and_impossible_counts_are_refused(bench, widget):
    report = pd.DataFrame({"ad": ["a", "b"], "Impressions": [100, 50], "Clicks": [30, 5]})
    bench.send(widget.Inputs.data, read_events(report))
    assert counts_of(bench, widget).rate == 35 / 150
    bench.send(widget.Inputs.data, read_events(report.assign(Clicks=[130, 51])))
    assert "larger than what it is out of" in bench.messages(widget, "Error")[0]


def test_the_saved_recipe_gives_the_command_the_same_counts(bench, widget, views, tmp_path):
    bench.send(widget.Inputs.data, read_events(views, ReadSettings(drop="slot = 2")))
    bench.choose(widget.form.controls["target"], "bought")
    tick(bench, widget, "slot", NOMINAL, True)
    widget.save_recipe(str(tmp_path / "site.toml"))
    assert str(tmp_path) not in (tmp_path / "site.toml").read_text()
    pd.testing.assert_frame_equal(count(recipe=tmp_path / "site.toml").to_frame(), counts_of(bench, widget).to_frame())


def roles_shown(widget):
    items = map(widget.columns.topLevelItem, range(widget.columns.topLevelItemCount()))
    return {item.text(ATTRIBUTE): item.text(ROLE) for item in items}


def assert_rules_of_python(bench, widget, rows, **options):
    found, expected = SubgroupLearner()(bench.output(widget.Outputs.counts)).rules, discover(rows, **options)
    assert len(expected) and found.units == expected.units
    pd.testing.assert_frame_equal(found.to_frame(), expected.to_frame())


def test_metrics_words_a_ratio_and_a_unit(bench, widget, ad_report):
    events, controls = read_events(ad_report), widget.form.controls
    bench.send(widget.Inputs.data, events)
    assert [roles_shown(widget)[name] for name in ("Query", "Cost", "Sales")] == ["left out", "metric", "metric"]
    tick(bench, widget, "Query", WORDS, True)
    assert_rules_of_python(bench, widget, ad_report, positives="Clicks", trials="Impressions", words="Query")

    controls["is_ratio"].click()
    for role, name in {"positives": "Cost", "trials": "Sales", "unit": "Region"}.items():
        bench.choose(controls[role], name)
    reopened = bench.reopen(widget)
    bench.send(reopened.Inputs.data, events)
    assert list(roles_shown(reopened).values()) == [
        "words", "category", "unit", "metric", "metric", "outcome", "per"
    ]  # fmt: skip
    assert_rules_of_python(bench, reopened, ad_report, ratio="Cost/Sales", words="Query", unit="Region")
    assert "Cost/Sales" in bench.report(reopened)


def test_a_sampling_weight(bench, widget, ad_report):
    rows = ad_report[["Device", "Impressions"]].assign(often=ad_report.Clicks > 0.03 * ad_report.Impressions)
    bench.send(widget.Inputs.data, read_events(rows))
    assert widget.form.controls["is_sample"].isHidden()
    bench.choose(widget.form.controls["target"], "often")
    bench.choose(widget.form.controls["weight"], "Impressions")
    widget.form.controls["is_sample"].click()
    assert_rules_of_python(bench, widget, rows, target="often", sampling_weight="Impressions")


def test_a_saved_recipe_keeps_the_codes_that_were_recognised(bench, widget, ad_report, tmp_path):
    codes = [[2, 7, 10, 15, 16, 27, 63, 64, 100, 101, 107, 114][at % 12] for at in range(len(ad_report))]
    ad_report.assign(interest=codes).to_csv(tmp_path / "ads.csv", index=False)
    bench.send(widget.Inputs.data, read_events(tmp_path / "ads.csv"))
    widget.save_recipe(str(tmp_path / "ads.toml"))
    for counts in (counts_of(bench, widget), count(recipe=tmp_path / "ads.toml")):
        assert counts.attributes[counts.index("interest")].kind == "nominal"


def test_a_reports_outcome_is_guessed_and_chosen_from_a_list(bench, widget, ad_report):
    bench.send(widget.Inputs.data, read_events(ad_report))
    assert widget.outcomes.currentText() == "Clicks of Impressions"
    assert counts_of(bench, widget).positives.sum() == ad_report.Clicks.sum()
    bench.choose(widget.outcomes, widget.outcomes.findText("Cost per Sales"))
    assert counts_of(bench, widget).rate == pytest.approx(ad_report.Cost.sum() / ad_report.Sales.sum())
    bench.send(widget.Inputs.data, read_events(pd.DataFrame({"shop": ["a", "b"], "visits": [9, 8], "orders": [1, 2]})))
    assert widget.outcomes.currentText() == "orders of visits" and counts_of(bench, widget).trials.sum() == 17


def test_many_columns_are_changed_at_once(bench, widget):
    frame = pd.DataFrame({name: ["x", "y"] * 20 for name in ("page", "device", *(f"Affinity {at}" for at in range(8)))})
    bench.send(widget.Inputs.data, read_events(frame.assign(click=[0, 0, 0, 1] * 10)))
    widget.pane.filter.setText("affin")
    widget.pane.untick.click()
    assert counts_of(bench, widget).names == ["page", "device"]
    widget.pane.filter.clear()
    for item in widget.columns.rows[2:5]:
        item.setSelected(True)
    tick(bench, widget, "Affinity 1", ATTRIBUTE, True)
    assert counts_of(bench, widget).names == ["page", "device", "Affinity 0", "Affinity 1", "Affinity 2"]
