import pickle
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from AnyQt.QtCore import QPoint, QPointF, Qt
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QApplication
from Orange.data import DiscreteVariable, Domain, Table

from orangecontrib.clickstream import count
from orangecontrib.clickstream.bridge.counts import counts_table
from orangecontrib.clickstream.bridge.learner import SubgroupLearner
from orangecontrib.clickstream.options import Settings
from orangecontrib.clickstream.present.catalogue import Focus
from orangecontrib.clickstream.present.rules import REST
from orangecontrib.clickstream.rules import Condition, Rule
from orangecontrib.clickstream.widgets.rule_viewer import OWRuleViewer

TABLET, SPORT, PHONES = "device=tablet", "section=sport", "device=mobile AND section=front"


def viewing(bench, model, **settings):
    widget = bench.create(OWRuleViewer, **settings)
    bench.send(widget.Inputs.model, model)
    bench.picture(widget)
    return widget


@pytest.fixture
def viewer(bench, shop_model):
    return viewing(bench, shop_model)


def shown(view, column="rule"):
    """List a column of the rows on show, but for the row of what meets no rule."""
    rows = view.table.frame.iloc[view.table.rows]
    return rows[rows["rule"] != REST][column].tolist() if "rule" in rows else rows[column].tolist()


def click(bench, viewer, text, modifier=Qt.NoModifier):
    bench.click_row(viewer.table, shown(viewer.table).index(text), modifier)


def selected(bench, viewer):
    model = bench.output(viewer.Outputs.model)
    return {rule.text for rule in model.rules} if model else set()


def compose(bench, viewer, **values):
    editor = viewer.panel.editor
    while editor.rows:
        editor.rows[0].remove.click()
    for name, value in values.items():
        bench.choose(editor.adder, name)
        bench.choose(editor.rows[-1].first, value)
    bench.settle(viewer)


def test_outputs_hold_the_rows_that_any_selected_rule_covers(bench, viewer, shop):
    assert bench.output(viewer.Outputs.covered) is None
    click(bench, viewer, TABLET)
    click(bench, viewer, SPORT, Qt.ControlModifier)
    expected = np.array([row["device"] == "tablet" or row["section"] == "sport" for row in shop])
    assert selected(bench, viewer) == {TABLET, SPORT} and len(bench.output(viewer.Outputs.rules)) == 2
    np.testing.assert_array_equal(bench.output(viewer.Outputs.covered).ids, shop.ids[expected])
    annotated = bench.output(viewer.Outputs.annotated)
    np.testing.assert_array_equal(annotated.get_column("Selected"), expected)
    assert {str(row["segment"]) for row in annotated if row["rule"] == SPORT} == {"low"}

    reopened = bench.reopen(viewer)
    bench.send(reopened.Inputs.model, viewer.model)
    assert selected(bench, reopened) == {TABLET, SPORT}


def test_sentences_wrap_and_sort_by_what_is_gained(bench, viewer):
    table = viewer.table
    bench.choose(viewer.order_choice, "loss")
    assert shown(table) == [SPORT, PHONES, TABLET] and bench.reopen(viewer).order == "loss"
    assert table.table.text(0, 1).startswith("Where section is sport, the rate of clicks is 0.")
    viewer.resize(900, 600)
    bench.wait_until(lambda: table.rowHeight(0) > 1.5 * table.verticalHeader().defaultSectionSize(), 5)


def test_the_rest_is_named_when_it_is_the_best_segment(bench):
    rows = pd.DataFrame(product(["F", "M"], ["young", "old"]), columns=["sex", "age"]).assign(views=100_000)
    rows["clicks"] = 4000 * np.where(rows.sex == "M", 0.5, 1) * np.where(rows.age == "young", 0.5, 1)
    counts = count(rows, positives="clicks", trials="views")
    viewer = viewing(bench, SubgroupLearner(Settings(direction="low", depth=1))(counts_table(counts)), order="highest")
    assert "highest where sex is F and age is old" in viewer.headline.text()
    assert viewer.table.table.text(0, 1).startswith("Everything else (where sex is F and age is old) has 4.00 %")
    bench.click_row(viewer.table, 0)
    assert viewer.panel.explanation.rule.rate == 0.04 and not selected(bench, viewer)
    assert "meets no rule" in viewer.panel.verdict.text()


def test_no_rules_come_with_a_step_to_try(bench, shop):
    viewer = viewing(bench, SubgroupLearner(Settings(min_bias=0.5))(shop))
    assert viewer.no_rules.isVisible() and not viewer.table.isVisible() and "No rules" in bench.report(viewer)
    viewer.no_rules.button.click()
    assert set(shown(bench.settle(viewer).table)) == {TABLET, SPORT, PHONES} and "tried here" in viewer.headline.text()
    viewer.undo_button.click()
    assert bench.settle(viewer).no_rules.isVisible()


def test_filters_and_copying(bench, viewer):
    filters = viewer.filters
    for choice, value, expected in [
        (filters.direction, "low", {SPORT}),
        (filters.attribute, "device", {TABLET, PHONES}),
        (filters.longest, 1, {TABLET, SPORT}),
        (filters.coverage, 0.05, {TABLET, SPORT}),
    ]:
        bench.choose(choice, value)
        assert set(shown(viewer.table)) == expected and len(viewer.funnel.shown) == len(expected)
        bench.choose(choice, None)
    QTest.keyClicks(filters.text, "FRONT mob")
    bench.wait_until(lambda: shown(viewer.table) == [PHONES])
    assert viewer.tally.text() == "1 of 3 rules"
    viewer.figures_flag.click()
    viewer.activateWindow()
    viewer.table.setFocus()
    bench.wait_until(viewer.table.hasFocus)
    QTest.keyClick(viewer.table, Qt.Key_C, Qt.ControlModifier)
    _, line = QApplication.clipboard().text().split("\n")
    assert line.startswith(f"▲\t{PHONES}\t1.") and " – " in line


def pixel(plot, x, y):
    return plot.mapFromScene(plot.plotItem.vb.mapViewToScene(QPointF(x, y)))


@pytest.mark.parametrize("name", ["funnel", "roc"])
def test_points_and_table_select_each_other(bench, viewer, name):
    plot = getattr(viewer, name)
    viewer.tabs.setCurrentWidget(plot)
    bench.picture(viewer)
    at = shown(viewer.table).index(TABLET)
    (x,), (y,) = plot.points(np.array([at]))
    QTest.mouseClick(plot.viewport(), Qt.LeftButton, pos=pixel(plot, x, y))
    assert selected(bench, viewer) == {TABLET} and viewer.table.selectionModel().isRowSelected(at)
    assert plot.tip(QPointF(x, y)).startswith(TABLET)
    QTest.mousePress(plot.viewport(), Qt.LeftButton, pos=QPoint(1, 1))
    QTest.mouseRelease(plot.viewport(), Qt.LeftButton, pos=plot.viewport().rect().bottomRight())
    assert len(selected(bench, viewer)) == 3
    click(bench, viewer, SPORT)
    assert plot.selected.tolist() == [shown(viewer.table).index(SPORT)]


def test_regions_and_overlap_select(bench, viewer, shop_model):
    viewer.tabs.setCurrentWidget(viewer.regions)
    bench.picture(viewer)
    QTest.mouseClick(viewer.regions.viewport(), Qt.LeftButton, pos=pixel(viewer.regions, 0.35, 0.007))
    assert selected(bench, viewer) == {SPORT}
    viewer.tabs.setCurrentWidget(viewer.overlap)
    bench.picture(viewer)
    tablet, sport = (shown(viewer.table).index(text) for text in (TABLET, SPORT))
    assert viewer.overlap.shares[tablet, sport] == pytest.approx(1 / 5, abs=0.01)
    QTest.mouseClick(viewer.overlap.viewport(), Qt.LeftButton, pos=pixel(viewer.overlap, sport, tablet))
    assert selected(bench, viewer) == {TABLET, SPORT}


def test_clicking_through_parents_and_refinements(bench, viewer):
    panel = viewer.panel
    click(bench, viewer, PHONES)
    assert "device is mobile and section is front" in panel.sentence.text()
    assert panel.verdict.text().endswith("in the model. Corrected p &lt; 0.001.")
    assert panel.trend.trend.frame["days"].sum() == 28
    bench.click_row(panel.parents, shown(panel.parents, "condition").index("section=front"))
    assert panel.explanation.rule.text == "device=mobile" and "User-made" in panel.verdict.text()
    bench.click_row(panel.refinements, shown(panel.refinements, "condition").index("section=sport"))
    assert panel.explanation.rule.text == "device=mobile AND section=sport"
    for _ in range(2):
        panel.back.click()
    assert selected(bench, viewer) == {PHONES} and panel.explanation.rule.text == PHONES
    assert "Over time" in bench.report(viewer)


def test_what_if_says_why_a_rule_is_not_in_the_model(bench, shop):
    viewer = viewing(bench, SubgroupLearner(Settings(min_coverage=20_000))(shop))
    for conditions, reason in [
        ({"browser": "Firefox"}, "could be chance"),
        ({"device": "tablet", "section": "news"}, "could be chance"),
        ({"device": "mobile", "section": "news", "browser": "Chrome", "age": "50"}, "too small"),
        ({"device": "tablet"}, "is in the model"),
    ]:
        compose(bench, viewer, **conditions)
        assert reason in viewer.panel.verdict.text()


def test_every_kind_of_condition_can_be_composed(bench, viewer):
    def text():
        return bench.settle(viewer).panel.explanation.rule.text

    compose(bench, viewer, age="30")
    row = viewer.panel.editor.rows[0]
    for test, expected in [
        ("<", "age < 30"),
        ("from", "30 ≤ age < 50"),
        ("≠", "age≠30"),
        ("missing", "age is missing"),
    ]:
        bench.choose(row.test, test)
        assert text() == expected
    bench.choose(row.attribute, "section")
    bench.choose(row.test, "in")
    row.several.items["news"].trigger()
    assert text() == "section in {culture, news}"


def test_a_users_rule_is_marked_saved_and_removed(bench, viewer, shop_model):
    compose(bench, viewer, browser="Firefox")
    viewer.panel.keep.click()
    assert selected(bench, viewer) == {"browser=Firefox"} and "✎ browser=Firefox" in shown(viewer.table)
    assert bench.output(viewer.Outputs.model).rules.rules[0].user_made
    assert str(bench.output(viewer.Outputs.rules)[0]["user_made"]) == "True"
    reopened = bench.reopen(viewer)
    bench.send(reopened.Inputs.model, shop_model)
    assert selected(bench, reopened) == {"browser=Firefox"}
    assert reopened.panel.keep.text() == "Remove from the table"
    reopened.panel.keep.click()
    assert len(shown(bench.settle(reopened).table)) == 3


def test_a_saved_model_is_explained_once_data_are_connected(bench, shop_model, shop):
    viewer = viewing(bench, pickle.loads(pickle.dumps(shop_model)))
    click(bench, viewer, TABLET)
    assert "device is tablet" in viewer.panel.sentence.text() and "Connect the data" in viewer.panel.verdict.text()
    bench.send(viewer.Inputs.data, shop)
    assert len(shown(viewer.panel.refinements, "condition")) and len(bench.output(viewer.Outputs.covered))
    bench.send(viewer.Inputs.data, shop.transform(Domain([shop.domain["age"]])))
    assert "which the data lack" in bench.messages(viewer)[0] and len(shown(viewer.table)) == 3


@pytest.mark.parametrize(
    "name, method", [("iris", "significant"), ("housing", "significant"), ("housing", "scorecard")]
)
def test_other_kinds_of_target_and_model(bench, name, method):
    viewer = viewing(bench, SubgroupLearner(Settings(method, depth=2))(Table(name)))
    bench.click_row(viewer.table, len(viewer.browsing.rules) - 1)
    rule = viewer.browsing.rules.rules[-1]
    assert viewer.panel.explanation.rule.rate == pytest.approx(rule.rate)
    assert len(bench.output(viewer.Outputs.covered)) == rule.trials
    for tab in range(len(viewer.plots)):
        viewer.tabs.setCurrentIndex(tab)
        assert ("<img" in bench.report(viewer)) == (name == "iris" or viewer.shown_plot is not viewer.roc)


def test_other_wordings(bench):
    viewer = viewing(bench, SubgroupLearner(positive="Iris-setosa")(Table("iris")))
    bench.click_row(viewer.table, 0)
    viewer.panel.tabs.setCurrentWidget(viewer.panel.wordings)
    bench.click_row(viewer.panel.wordings, 0)
    assert "another wording" in viewer.panel.verdict.text()
    viewer.panel.verdict.linkActivated.emit("related")
    assert bench.settle(viewer).panel.explanation.rule == viewer.browsing.rules.rules[0]


def test_a_hundred_thousand_rules(bench, shop_model):
    rng = np.random.default_rng(0)
    ages = [Condition("age", "interval", low=float(age)) for age in range(20_000)]
    sections = [Condition("section", "equal", (name,)) for name in ("culture", "front", "money", "news", "sport")]
    trials = rng.integers(100, 100_000, 100_000)
    figures = zip(product(sections, ages), trials.tolist(), rng.binomial(trials, 0.02).tolist(), strict=True)
    rules = tuple(Rule(conditions, "high", *sums) for conditions, *sums in figures)
    viewer = viewing(bench, pickle.loads(pickle.dumps(shop_model)).with_rules(replace(shop_model.rules, rules=rules)))
    rate = [column.key for column in viewer.table.table.columns].index("rate")
    viewer.table.horizontalHeader().sectionClicked.emit(rate)
    bench.click_row(viewer.table, 0)
    assert bench.output(viewer.Outputs.model).rules.rules[0].rate == max(rule.rate for rule in rules)
    assert sum(len(item.data) for item in viewer.funnel.plotItem.items if hasattr(item, "points")) < 10_000
    viewer.table.select(np.arange(0, 3000, 2))
    viewer.copy_button.click()
    bench.settle(viewer)
    assert QApplication.clipboard().text().count("\n") == 1500


@pytest.fixture(scope="module")
def report_model(ad_report):
    return SubgroupLearner()(counts_table(count(ad_report, positives="Clicks", trials="Impressions", words="Query")))


def test_a_report_shows_expected_rates_metrics_and_near_misses(bench, report_model, ad_report):
    viewer = viewing(bench, report_model, all_figures=True, plot_tab=4)
    assert {"Expected", "Against expected", "Cost", "Sales"} <= {column.title for column in viewer.table.table.columns}
    click(bench, viewer, 'Query has "free"')
    assert "expected without this rule" in viewer.panel.sentence.text()
    bench.click_row(viewer.near_misses, shown(viewer.near_misses).index("Region=east"))
    assert "A near miss" in viewer.panel.verdict.text() and "could be chance" in bench.report(viewer)

    compose(bench, viewer, Query="red")
    viewer.panel.keep.click()
    assert selected(bench, viewer) == {'Query has "red"'}
    assert shown(viewer.table, "Cost")[-1] == pytest.approx(ad_report.Cost[ad_report.Query.str.startswith("red")].sum())


def test_a_rule_lies_outside_its_chance_limits_just_if_its_p_is_small(bench, report_model):
    own = [([("Region", "equal", (name,), None, None)], None) for name in ("east", "north", "south", "west")]
    catalogue = viewing(bench, report_model, own_rules=own).browsing
    frame, chance = catalogue.frame, catalogue.chance
    for p, (low, high) in ((frame["p_raw"], chance.one_test), (frame["p"], chance.whole_search)):
        assert set(p < 0.05) == {True, False}
        assert ((frame["rate"] < low) | (frame["rate"] > high)).tolist() == (p < 0.05).tolist()


@pytest.mark.parametrize("method", ["significant", "top"])
def test_a_ratio_that_is_infinite_somewhere(bench, ad_report, method):
    rows = ad_report.assign(Sales=ad_report.Sales.where(ad_report.Region != "west", 0))
    viewer = viewing(bench, SubgroupLearner(Settings(method, depth=1))(counts_table(count(rows, ratio="Cost/Sales"))))
    viewer.panel.focused.emit(Focus((Condition("Region", "equal", ("west",)),)))
    assert "cost per sale is ∞" in bench.settle(viewer).panel.sentence.text()
    assert "trials" not in viewer.panel.sentence.text()
    viewer.panel.keep.click()
    for tab in range(viewer.tabs.count()):
        viewer.tabs.setCurrentIndex(tab)
        assert "∞" in bench.report(viewer)


def test_data_that_spell_a_value_in_another_case_get_a_note(bench, viewer, shop):
    device = shop.domain["device"]
    shouted = DiscreteVariable("device", [value.upper() for value in device.values])
    domain = Domain([shouted if each is device else each for each in shop.domain.attributes], shop.domain.class_var)
    bench.send(viewer.Inputs.data, Table.from_numpy(domain, shop.X, shop.Y))
    assert "In 100 % of the data, 'device'" in str(viewer.Information.notes)
    bench.send(viewer.Inputs.data, shop)
    assert not viewer.Information.notes.is_shown()
