import numpy as np
import pandas as pd
import pytest

from orangecontrib.clickstream import count, discover
from orangecontrib.clickstream.bridge.frames import table_from_frame
from orangecontrib.clickstream.bridge.model import SubgroupModel
from orangecontrib.clickstream.events import read_events
from orangecontrib.clickstream.widgets.rule_monitor import OWRuleMonitor
from tests.support.shop import shop_events
from tests.support.shops import SHARES, ads


@pytest.fixture
def monitor(bench, shop_model):
    widget = bench.create(OWRuleMonitor)
    bench.send(widget.Inputs.model, shop_model)
    return widget


def test_steady_data_raise_no_alarm(bench, monitor, make_shop):
    bench.send(monitor.Inputs.data, make_shop(seed=1, start="2024-04-01"))
    assert "No drift" in monitor.verdict.text() and not len(bench.output(monitor.Outputs.alarms))
    assert len(bench.output(monitor.Outputs.rules)) == 3 * 28
    bench.choose(monitor.period_choice, "week")
    assert len(bench.output(monitor.Outputs.periods)) == len(monitor.site_plot.trend.frame) == 4
    monitor.page_button.click()
    assert "No drift in 4 periods" in monitor.page_button.dialog.page.html
    monitor.page_button.dialog.close()


def test_a_faded_rule_is_flagged_and_plotted(bench, monitor, make_shop):
    bench.send(monitor.Inputs.data, make_shop(seed=1, start="2024-04-01", tablet=1.1))
    assert ("faded", "device=tablet") in [
        (str(row["kind"]), str(row["rule"])) for row in bench.output(monitor.Outputs.alarms)
    ]
    assert monitor.rule_title.text() == "device=tablet" and monitor.rule_plot.trend.frame["alarm"].any()
    bench.click_row(monitor.rules, monitor.rules.table.frame["rule"].tolist().index("section=sport"))
    bench.choose(monitor.rule_figure, "coverage")
    assert monitor.rule_plot.trend.frame["rate"].mean() == pytest.approx(0.2, abs=0.01)
    bench.choose(monitor.site_figure, "weighted_bias")
    assert (monitor.site_plot.trend.frame["rate"] > 0).all()
    bench.click_row(monitor.alarms, monitor.watched.alarms["rule"].tolist().index("device=tablet"))
    assert monitor.rule_title.text() == "device=tablet" and "has faded" in bench.report(monitor)


def test_raw_rows_and_events_are_counted_by_day(bench):

    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {"time": pd.date_range("2024-04-01", periods=2880, freq="5min"), "zone": rng.choice(["top", "side"], 2880)}
    )
    rows["click"] = (rng.random(2880) < np.where(rows.zone == "top", 0.3, 0.1)).astype(int)
    monitor = bench.create(OWRuleMonitor)
    bench.send(monitor.Inputs.model, SubgroupModel(discover(count(rows[:1440], target="click", time="time"))))
    for newer in (table_from_frame(rows[1440:], target="click"), read_events(rows[1440:])):
        bench.send(monitor.Inputs.data, newer)
        assert not bench.messages(monitor)
        assert bench.output(monitor.Outputs.periods).get_column("trials").tolist() == [288] * 5


def test_rules_about_a_ratio_are_followed(bench):
    monitor = bench.create(OWRuleMonitor)
    bench.send(monitor.Inputs.model, SubgroupModel(discover(ads(0, 28), ratio="cost/orders", by=list(SHARES))))
    nights = ads(1, 3, "2024-04-01", rates={"at == 2": 0})
    for newer in (read_events(nights), table_from_frame(nights)):
        bench.send(monitor.Inputs.data, newer)
        assert bench.output(monitor.Outputs.alarms).get_column("text")[0].startswith("The whole site has shifted up")
        assert len(monitor.site_plot.trend.frame) == 3 and "shifted up" in bench.report(monitor)


def test_a_step_that_no_visit_reaches_is_an_alarm(bench):
    events, monitor = shop_events(visits=4000, days=7), bench.create(OWRuleMonitor)
    bench.send(monitor.Inputs.model, SubgroupModel(discover(events, goal="payment", goal_after="cart")))
    bench.send(monitor.Inputs.data, read_events(events[events["event"] != "cart"]))
    assert "1 new alarm" in monitor.verdict.text() and "collapsed" in bench.report(monitor)
    bench.click_row(monitor.alarms, 0)
    assert bench.output(monitor.Outputs.periods).get_column("trials").tolist() == [0]
