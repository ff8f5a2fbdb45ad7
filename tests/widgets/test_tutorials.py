"""Each tutorial runs to its end without a warning, and shows what its lesson says that it does."""

from xml.etree import ElementTree

import pytest
from Orange.evaluation import AUC

from scripts.workflows import ROOT, TUTORIALS, Workflow, messages, raising_crashes, registry


def texts(discovery):
    return {rule.text for rule in discovery.rules}


def aucs(evaluation):
    return evaluation.headlines.table.frame.set_index("learner")["auc"]


def kinds(inspector):
    return {name: finding.kind for name, finding in inspector.inspected.inspection.findings.items()}


def from_logs_to_rules(flow):
    assert {"device=tablet", "section=sport"} <= texts(flow["Subgroup Discovery"])
    tablet = flow["Rule Viewer"].panel.explanation
    assert 1.7 < tablet.rule.rate / flow["Subgroup Discovery"].rules.baselines[0].rate < 2.4
    assert tablet.days["days"].sum() == 70 and (tablet.days["rate_low"] > tablet.days["overall"]).all()
    assert flow["Rule Viewer"].near_misses.table.rowCount()
    assert kinds(flow["Attribute Inspector"])["device"] == "primary"


def your_own_table(flow):
    women = flow["Rule Viewer"].panel.explanation
    assert round(women.rule.rate, 2) == 0.73
    refined = {each.condition.text: each.child for each in women.refinements}
    third = refined["status=third"]
    assert (round(third.rate, 2), third.direction, third.user_made) == (0.46, "low", False) and third.expected > 0.8
    assert refined["age=child"].user_made


def primary_and_contextual(flow):
    assert kinds(flow["Figure 22"]) == {"photo": "primary", "video": "contextual"}
    assert kinds(flow["Figure 23"]) == {"day": "primary", "hrs": "contextual"}
    assert kinds(flow["Figure 3"]) == {"A": "primary", "B": "contextual"}


def filter_and_covering(flow):
    found, filtered, covering = (flow[name] for name in ("Search only", "With the filter", "With covering too"))
    assert 85_000 < len(found.rules) < 115_000 and 200 < len(filtered.rules) < 1000 and 20 < len(covering.rules) < 70
    assert {"device=tablet", "os=iOS"} <= texts(filtered) and "os=iOS" not in texts(covering)
    viewer = flow["Filtered rules"]
    tablet, ios = (viewer.browsing.frame["rule"].tolist().index(text) for text in ("device=tablet", "os=iOS"))
    assert viewer.overlap.shares[ios, tablet] > 0.5


def rules_from_noise(flow):
    assert len(flow["Uncorrected"].rules) > 70 and len(flow["Corrected"].rules) == 0
    assert aucs(flow["Evaluate Rules"])["Uncorrected"] == pytest.approx(0.5, abs=0.01)
    high = flow["Evaluate Rules"].rules.table.frame.query("direction == 'high'")
    overall = flow["Uncorrected"].rules.baselines[0].rate
    assert high["rate"].median() > 1.4 * overall and high["held_out_rate"].median() == pytest.approx(overall, rel=0.2)


def xor(flow):
    about_colours = {text for text in texts(flow["Subgroup Discovery"]) if "banner" in text or "page" in text}
    assert about_colours == {"banner=dark AND page=dark", "banner=light AND page=light"}
    rules, tree = aucs(flow["Evaluate Rules"])
    assert rules > tree + 0.05 and kinds(flow["Attribute Inspector"])["banner"] == "contextual"


def merged_rows(flow):
    raw, merged = (
        AUC(*(slot.results.value for slot in flow[name].learners.values()))[0] for name in ("Raw rows", "Merged rows")
    )
    assert merged < 0.5 and raw == pytest.approx(0.71, abs=0.01)
    assert aucs(flow["Evaluate Rules"])["Naive Bayes"] == pytest.approx(raw, abs=0.01)


def revenue_and_drift(flow):
    placement = flow["Banner Placement"].placement
    assert placement.gain_interval[0] > 0 and placement.banners["impressions"][0] == pytest.approx(200_000)
    assert flow["Rule Monitor"].watched.monitoring.alarms[0][:2] == ("faded", "device=tablet")
    assert "tablet" in flow["Export Rules"].text


def predicting_visits(flow):
    assert flow["Visit Predictor"].view.table.rowCount() >= 4
    assert [slot.results.success for slot in flow["Test and Score"].learners.values()] == [True] * 3


def scorecard(flow):
    rules = flow["Rule Scorecard"].rules.to_frame().set_index("rule")
    assert rules.factor["device=mobile AND conditions=rain"] == pytest.approx(1.8, rel=0.1)
    assert rules.lift["device=mobile AND conditions=rain"] > 2.2
    errors = flow["Evaluate Rules"].headlines.table.frame.set_index("learner")["calibration_error"]
    assert errors["Naive Bayes"] > 5 * errors["Rule Scorecard"]


def who_drops_out(flow):
    widget = flow["Funnel"]
    rules = widget.found.funnel.to_frame()
    assert dict(zip(rules["step"], rules["rule"], strict=True)) == {
        "cart": "source=social",
        "payment": "device=mobile AND browser=Safari",
    }
    assert flow["Rule Viewer"].browsing.frame["rule"].tolist() == ["source=social"]
    widget.set_option("side A", "2024-03-04..2024-03-24")
    flow.settle()
    assert "differ most on the way to purchase" in widget.summary.text()


def which_banner_wins(flow):
    test, placement = flow["Experiment"].test, flow["Banner Placement"].placement
    assert test.arms["p"].min() > 0.05 and test.gain_interval[0] > 0
    assert test.policy[["arm", "rule"]].to_numpy().tolist() == [
        ["B", "device=tablet"],
        ["C", "daypart=evening"],
        ["A", "everyone else"],
    ]
    assert placement.shown == "banner" and placement.gain_interval[0] > 0
    assert placement.banners["impressions"][1] == pytest.approx(200_000)


def why_did_it_fall(flow):
    widget = flow["Compare Periods"]
    assert [(cause.rule, cause.kind) for cause in widget.comparison.causes] == [
        ("device=desktop AND browser=Chrome", "rate")
    ]
    assert "from Tuesday 17 July on" in widget.answer.text() and not widget.comparison.is_unusual
    widget.set_periods(None, "2012-07-09..2012-07-15")
    flow.settle()
    assert "within the usual swing" in widget.answer.text()


@pytest.mark.filterwarnings("ignore:decorate OW")
@pytest.mark.parametrize("path", TUTORIALS, ids=lambda path: path.stem)
def test_tutorial(path):
    assert (ROOT / "doc" / "lessons" / f"{path.stem}.md").is_file()
    with raising_crashes(), Workflow(path) as flow:
        assert len(flow.scheme.annotations) > 2
        assert not {title: said for title, widget in flow.widgets.items() if (said := messages(widget))}
        globals()[path.stem[3:].replace("-", "_")](flow)


def test_together_they_use_every_widget():
    used = {node.get("name") for path in TUTORIALS for node in ElementTree.parse(path).iter("node")}
    assert len(TUTORIALS) >= 9 and {widget.name for widget in registry().widgets("Clickstream")} <= used
