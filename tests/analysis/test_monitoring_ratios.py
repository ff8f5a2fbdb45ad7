"""The monitor on rules about a ratio, with a simulated report of advertising."""

from dataclasses import replace

import numpy as np
import pytest

from orangecontrib.clickstream import compare, discover, load_rules, monitor
from tests.support.shops import SAFARI, SHARES, ads

NEW_SAFARI = ("new subgroup", "device=mobile AND browser=Safari")


def learned(ratio, frame=None):
    return discover(ads(0, 28) if frame is None else frame, ratio=ratio, by=list(SHARES))


def april(days=1, seed=1, **site):
    return ads(seed, days, "2024-04-01", **site)


def kinds(result):
    return {(alarm.kind, alarm.rule) for alarm in result.alarms}


def with_free_traffic(frame):
    return frame.assign(cost=frame["cost"].where(frame["channel"] != "direct", 0))


@pytest.mark.parametrize("ratio", ["cost/orders", "cost/visits"])
def test_quiet_weeks_raise_no_alarm(ratio):
    rules = learned(ratio)
    assert sum(monitor(rules, april(7, seed)).drift for seed in range(1, 21)) <= 1


@pytest.mark.parametrize(("ratio", "way", "factor"), [("cost/orders", "up", 1 / 0.6), ("orders/cost", "down", 0.6)])
def test_a_shift_is_told_in_the_ratios_own_terms(ratio, way, factor):
    night = april(rates={"at >= 0": 0.6})
    result = monitor(learned(ratio), night)
    (alarm,), day = result.alarms, result.periods.iloc[0]
    numerator, denominator = night[ratio.split("/")].sum()
    assert f"has shifted {way}" in alarm.text
    assert [day["positives"], day["trials"], day["rate"]] == pytest.approx(
        [numerator, denominator, numerator / denominator]
    )
    assert day["rate"] / day["expected_rate"] == pytest.approx(factor, rel=0.1)


def test_a_subgroup_whose_price_or_orders_moved_is_named():
    dearer = monitor(learned("cost/visits"), april(prices={SAFARI: 2}))
    assert NEW_SAFARI in kinds(dearer) and "browser=Safari has risen" in str(dearer)
    broken = monitor(learned("cost/orders"), april(rates={SAFARI: 0.2}))
    assert NEW_SAFARI in kinds(broken) and "browser=Safari has risen" in str(broken)


def test_a_cheap_rule_can_fade_and_a_dear_one_break():
    rules = learned("cost/orders")
    assert kinds(monitor(rules, april(7, rates={"channel == 'email'": 0.6}))) == {("faded", "channel=email")}
    assert kinds(monitor(rules, april(7, rates={"channel == 'social'": 0}))) == {("new subgroup", "channel=social")}


def test_a_change_of_mix_is_told_as_mix():
    week = april(7, traffic={"channel == 'social'": 4})
    rules = learned("cost/orders")
    result = monitor(rules, week)
    assert not result.drift and result.mix["rule"].tolist() == ["channel=social"]
    change = week["cost"].sum() / week["orders"].sum() - rules.baselines[0].rate
    assert result.mix["contribution"][0] == pytest.approx(change, rel=0.15)


def test_a_night_with_a_cost_and_no_orders_is_a_shift_and_one_without_a_cost_a_collapse():
    rules = learned("cost/orders")
    for nights in (april(rates={"at == 0": 0}), april(3, rates={"at == 2": 0})):
        result = monitor(rules, nights)
        assert kinds(result) == {("site shift", "")} and result.periods["rate"].iloc[-1] == np.inf
        assert "shifted up: ∞" in result.report()
    for nights in (april(prices={"at == 0": 0}), april(3, prices={"at == 2": 0})):
        result = monitor(rules, nights)
        assert kinds(result) == {("traffic collapse", "")} and result.periods["status"].iloc[-1] != "holds"


@pytest.mark.parametrize("ratio", ["cost/orders", "cost/visits"])
def test_traffic_that_is_always_free_is_no_news(ratio):
    rules = learned(ratio, with_free_traffic(ads(0, 28)))
    assert not any(monitor(rules, with_free_traffic(april(7, seed))).drift for seed in range(1, 6))


def test_free_traffic_does_not_make_lost_orders_pass_for_mix():
    frame = with_free_traffic(ads(0, 35, rates={"channel == 'email' and at >= 28": 0.2}))
    cause = compare(frame, ratio="cost/orders", by=list(SHARES)).causes[0]
    assert (cause.rule, cause.kind) == ("channel=email", "rate")
    assert "channel=email" in monitor(learned("cost/orders", frame[frame["date"] < "2024-04"]), frame).alarms[0].text


def test_the_rule_file_keeps_the_scale_and_one_without_it_is_monitored(tmp_path):
    rules = learned("cost/orders")
    rules.save(tmp_path / "rules.json")
    assert load_rules(tmp_path / "rules.json").history.ratio == (True, pytest.approx(1.1, abs=0.1))
    older = replace(rules, history=None)
    assert [monitor(older, april(7, rates={"at >= 0": factor})).drift for factor in (1, 0.5)] == [False, True]
    assert monitor(rules, ads(0, 28)).is_training_data


def test_both_tell_a_change_of_mix_in_shares_of_the_cost():
    frame = ads(0, 35, traffic={"channel == 'social' and at >= 28": 4})
    week = frame[frame["date"] >= "2024-04"]
    share = week["cost"][week["channel"] == "social"].sum() / week["cost"].sum()
    change = compare(frame, ratio="cost/orders", by=list(SHARES))
    assert change.to_frame()["share_after"][0] == pytest.approx(share) and "% of cost. Its cost per order" in str(
        change
    )
    assert monitor(learned("cost/orders"), week).mix["coverage"][0] == pytest.approx(share)
