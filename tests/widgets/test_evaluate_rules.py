import pytest
from AnyQt.QtCore import QPointF
from Orange.classification import NaiveBayesLearner
from Orange.data import Table
from Orange.modelling import KNNLearner, TreeLearner

from orangecontrib.clickstream import count
from orangecontrib.clickstream.bridge.counts import counts_table
from orangecontrib.clickstream.bridge.learner import SubgroupLearner
from orangecontrib.clickstream.options import Settings
from orangecontrib.clickstream.widgets.evaluate_rules import OWEvaluateRules
from tests.support import simulated


def evaluating(bench, data, *learners, **options):
    widget = bench.create(OWEvaluateRules, options={"folds": 3, "repeats": 1, **options})
    for at, learner in enumerate(learners):
        bench.send(widget.Inputs.learners, learner, key=at, index=at)
    bench.send(widget.Inputs.data, data)
    return widget


def scores(bench, widget, figure="auc"):
    table = bench.output(widget.Outputs.scores)
    return {str(row["learner"]): float(row["mean"]) for row in table if row["figure"] == figure}


def test_learners_side_by_side(bench, shop):
    widget = evaluating(bench, shop, SubgroupLearner(), SubgroupLearner(Settings(top=1)), NaiveBayesLearner())
    full, one_rule, bayes = scores(bench, widget).values()
    assert full > one_rule > 0.53 and bayes == pytest.approx(full, abs=0.02)
    assert len(widget.gain.learners) == 3 and len(bench.output(widget.Outputs.folds)) == 9
    assert "device=tablet" in widget.rules.table.frame["rule"].tolist()
    matrix = widget.confusion.table.frame
    assert matrix[["negatives", "positives"]].to_numpy().sum() == pytest.approx(shop.get_column("trials").sum())
    assert "Held out" in bench.report(widget)
    bench.click_row(widget.headlines, 2)
    assert not widget.rules.table.rowCount()


def test_schemes(bench, make_shop):
    widget = evaluating(bench, make_shop(start="2024-03-18"))
    kind = widget.form.controls["scheme"]
    bench.choose(kind, "future")
    assert str(bench.output(widget.Outputs.folds)[0]["test"]) == "from 2024-04-07"
    bench.choose(kind, "months")
    assert widget.months.table.texts([])[0] == ["Learned from", "Tested on 2024-03", "Tested on 2024-04"]
    bench.choose(widget.month_figure, "auc")
    assert widget.months.table.text(0, 2).startswith("0.6")
    bench.choose(kind, "visitors")
    assert "visitor" in bench.messages(widget)[0] and bench.output(widget.Outputs.scores) is None
    bench.choose(kind, "test")
    bench.send(widget.Inputs.test, make_shop(seed=1, tablet=1.0))
    rules = widget.rules.table.frame.set_index("rule")
    dot = QPointF(*rules.loc["device=tablet", ["rate", "held_out_rate"]])
    assert widget.held_out.tip(dot).startswith("device=tablet\nFound at") and widget.held_out.plotItem.items
    assert rules.held_out_rate["device=tablet"] == pytest.approx(rules.rate["device=tablet"] / 2, rel=0.1)


def test_a_learner_that_ignores_weights_gets_rows_or_a_refusal(bench, shop):
    assert min(scores(bench, evaluating(bench, Table("iris"), TreeLearner())).values()) > 0.8
    assert min(scores(bench, evaluating(bench, Table("titanic"), TreeLearner())).values()) > 0.74
    assert "ignores weights" in bench.messages(evaluating(bench, shop, KNNLearner()))[0]


def test_a_numeric_target(bench):
    widget = evaluating(
        bench, Table("housing")[:, [5, 12, 13]], SubgroupLearner(Settings("scorecard", depth=1)), TreeLearner()
    )
    assert max(scores(bench, widget, "rmse").values()) < 7


def test_a_ratio_with_rules_and_with_a_classifier(bench):
    ads = counts_table(count(simulated.spending(0, factor=3), ratio="cost/sales"))
    widget = evaluating(bench, ads, SubgroupLearner(), NaiveBayesLearner())
    bench.picture(widget)
    assert min(scores(bench, widget).values()) > 0.55 and "whole rows" in widget.explanation.text()
    for learner in widget.calibration.learners:
        assert learner.calibration["predicted"].between(15, 200).all()


def test_stopping_and_starting_again(bench, shop):
    widget = evaluating(bench, None)
    bench.send(widget.Inputs.data, shop, wait=False)
    widget.stop_button.click()
    assert not widget.busy and bench.output(widget.Outputs.scores) is None
    widget.stop_button.click()
    assert list(scores(bench, widget)) == ["Subgroup Discovery"]
