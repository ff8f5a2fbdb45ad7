import numpy as np
import pandas as pd
from AnyQt.QtCore import Qt
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QPushButton
from Orange.data import Table
from Orange.widgets.evaluate.owpredictions import OWPredictions

from orangecontrib.clickstream import count
from orangecontrib.clickstream.base.text import percent
from orangecontrib.clickstream.bridge.counts import counts_from_table, counts_table, weighted_table
from orangecontrib.clickstream.widgets.rule_scorecard import OWRuleScorecard
from orangecontrib.clickstream.widgets.subgroup_discovery import PRESETS, OWSubgroupDiscovery


def started(bench, data, kind=OWSubgroupDiscovery, **settings):
    widget = bench.create(kind, **settings)
    bench.send(widget.Inputs.data, data)
    return widget


def rules_of(bench, widget):
    return bench.output(widget.Outputs.model).rules


def test_finds_the_planted_rules_and_shows_the_funnel(bench, shop):
    widget = started(bench, shop)
    rules = rules_of(bench, widget)
    assert {"section=sport", "device=mobile AND section=front"} <= {rule.text for rule in rules}
    assert len(bench.output(widget.Outputs.rules)) == widget.table.table.rowCount() == len(rules)
    assert widget.funnel.steps[-1].rules == len(rules)
    assert widget.form.controls["min_coverage"].number.value() == rules.settings.min_coverage
    assert "section=sport" in bench.report(widget)


def test_every_preset_gives_rules_and_is_remembered(bench, shop):
    widget = started(bench, shop)
    for name, preset in PRESETS.items():
        bench.choose(widget.preset, name)
        assert len(rules_of(bench, widget))
        assert bench.output(widget.Outputs.learner).settings == preset.settings
        assert bench.reopen(widget).preset.value() == name


def test_results_follow_the_sliders(bench, shop):
    widget = started(bench, shop)
    depth, bias = (widget.form.controls[key] for key in ("depth", "min_bias"))
    QTest.keyClick(depth.slider, Qt.Key_Home)
    assert {len(rule.conditions) for rule in rules_of(bench, widget)} == {1}
    assert widget.preset.value() == "Custom" and not depth.automatic.isChecked()
    depth.automatic.click()
    assert max(len(rule.conditions) for rule in rules_of(bench, widget)) > 1
    assert widget.preset.value() == "Rules that hold up"

    bias.number.selectAll()
    QTest.keyClicks(bias.number, "5")
    QTest.keyClick(bias.number, Qt.Key_Return)
    assert rules_of(bench, widget).settings.min_bias == 0.05
    assert not len(rules_of(bench, widget)) and "without the smallest difference" in widget.no_rules.advice.text()


def test_details(bench, shop):
    widget = started(bench, shop)
    assert widget.details.isHidden()
    widget.fold.button.click()
    assert not widget.details.isHidden()
    widget.form.controls["require"].items["browser"].trigger()
    bench.choose(widget.form.controls["direction"], "low")
    assert {(rule.direction, "browser=" in rule.text) for rule in rules_of(bench, widget)} == {("low", True)}
    bench.send(widget.Inputs.data, Table("titanic"))
    assert rules_of(bench, widget).settings.require == ()
    widget.form.controls["permutations"].setValue(5)
    assert bench.output(widget.Outputs.learner) is None and "permutations" in bench.messages(widget)[0]
    bench.choose(widget.form.controls["method"], "top")
    assert len(rules_of(bench, widget)) and not bench.messages(widget)


def test_the_positive_value_and_stock_predictions(bench):
    titanic = Table("titanic")
    widget = started(bench, titanic)
    assert rules_of(bench, widget).target.positive == "yes"
    bench.choose(widget.positive_choice, "no")
    assert rules_of(bench, widget).baselines[0].positives == 1490
    predictions = bench.create(OWPredictions)
    bench.send(predictions.Inputs.data, titanic)
    bench.send(predictions.Inputs.predictors, bench.output(widget.Outputs.model), key=0, index=0)
    assert not bench.messages(predictions)
    assert np.mean(predictions.predictors[0].results.predicted == titanic.Y) > 0.75


def test_a_search_too_large_offers_the_beam(bench):
    widget = started(bench, Table("brown-selected"), options={"depth": 9, "min_coverage": 2}, positive="Proteas")
    assert "too large" in bench.messages(widget)[0]
    widget.options |= {"depth": 2, "beam_width": 3}
    widget.beam_button.click()
    assert not rules_of(bench, widget).exhaustive and "not exhaustive" in widget.summary.text()


def test_sampled_merged_rows_are_warned_of(bench, shop):
    assert "Evaluate Rules" in bench.messages(started(bench, weighted_table(counts_from_table(shop))[::3]))[0]


def test_the_scorecard_multiplies_the_selected_factors(bench, shop):
    widget = started(bench, shop, OWRuleScorecard)
    rules = rules_of(bench, widget)
    factors = rules.to_frame().set_index("rule")["factor"]
    assert rules.is_scorecard and 1.9 < factors["device=tablet"] < 2.1
    assert len(widget.plot.rules) == len(rules)
    bench.click_row(widget.table, factors.index.get_loc("device=tablet"))
    tablet = rules.predict(pd.DataFrame([{"device": "tablet", "section": "news", "browser": "Chrome", "age": 20}]))
    assert f"(×{factors['device=tablet']:.2f}), {percent(tablet.rate[0])}." in widget.sum.text()
    assert "Factor" in bench.report(widget)


def test_without_automatic_applying_the_rules_wait_for_the_button(bench, shop):
    widget = started(bench, shop, auto_apply=False)
    bench.choose(widget.form.controls["direction"], "low")
    assert widget.preset.value() == "Custom" and "high" in {rule.direction for rule in rules_of(bench, widget)}
    next(button for button in widget.findChildren(QPushButton) if button.text() == "Apply").click()
    assert {rule.direction for rule in rules_of(bench, widget)} == {"low"}


def test_only_the_methods_own_controls_show(bench, shop):
    widget = started(bench, shop)
    controls = widget.form.controls

    def shown():
        return {key for key in ("min_effect", "clustered", "covering", "prediction") if not controls[key].isHidden()}

    assert shown() == {"min_effect", "clustered"} and "tested across days" in widget.summary.text()
    QTest.keyClick(controls["min_effect"].slider, Qt.Key_End)
    assert rules_of(bench, widget).settings.min_effect == 1
    assert "device=mobile AND section=front" not in {rule.text for rule in rules_of(bench, widget)}
    bench.choose(controls["method"], "thesis")
    assert shown() == {"covering", "prediction"} and widget.options == {"method": "thesis"}


def test_no_rules_come_with_near_misses_and_a_step_that_can_be_undone(bench):
    rows = pd.DataFrame({"device": ["desktop", "phone", "tablet"], "views": 1000, "clicks": [20, 22, 34]})
    widget = started(bench, counts_table(count(rows, trials="views", positives="clicks")), auto_apply=False)
    bench.picture(widget)
    assert "chance" in widget.no_rules.reason.text() and not widget.table.isVisible()
    assert widget.no_rules.near_misses.table.frame["rule"][0] == "device=tablet"
    widget.no_rules.button.click()
    assert len(rules_of(bench, widget)) and "may be chance" in widget.summary.text() and widget.table.isVisible()
    widget.undo_button.click()
    assert not len(rules_of(bench, widget)) and widget.options == {} and not widget.undo_button.isVisible()
