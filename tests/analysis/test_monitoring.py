import numpy as np
import pandas as pd
import pytest

from orangecontrib.clickstream import discover, monitor
from tests.support.tables import COUNTS


def site(seed, days=30, change=None, first="2024-03-04"):
    """100,000 simulated page views a day, with swings of 20 %. `change` gives each cell a factor."""
    rng = np.random.default_rng(seed)
    levels = {
        "at": range(days),
        "device": ["tablet", "other"],
        "page": ["sport", "news", "front"],
        "browser": list("abcd"),
    }
    frame = pd.MultiIndex.from_product(levels.values(), names=list(levels)).to_frame(index=False)
    frame["day"] = pd.Timestamp(first) + pd.to_timedelta(frame["at"], "D")
    frame["weekend"] = frame["day"].dt.day_of_week > 4
    tablet, sport = frame["device"] == "tablet", frame["page"] == "sport"
    frame["n"] = (25_000 * np.where(tablet, 0.08, 0.92) * np.where(sport, 0.1, 0.45)).astype(int)
    rate = 0.005 * np.where(tablet, 2.2, 1) * np.where(sport, 0.3, 1) * np.where(frame["weekend"], 1.5, 1)
    rate *= rng.gamma(25, 1 / 25, days)[frame["at"]] * (change(frame) if change else 1)
    return frame.assign(p=rng.binomial(frame["n"], rate)).drop(columns="at")


@pytest.fixture(scope="module")
def model():
    return discover(site(0, 70, first="2023-01-02"), **COUNTS, time="day", method="scorecard")


def from_day_15(factor, query="at >= 0"):
    return lambda frame: np.where((frame["at"] >= 15) & frame.eval(query), factor, 1)


def kinds(result):
    return {(alarm.kind, alarm.rule) for alarm in result.alarms}


def test_months_without_drift_are_quiet(model):
    assert sum(monitor(model, site(seed)).drift for seed in range(1, 31)) <= 1


def test_a_halving_is_flagged_within_three_days(model):
    runs = (monitor(model, site(seed, change=from_day_15(0.5, "device == 'tablet'"))).alarms for seed in range(20))
    assert sum(any("device" in a.rule and "2024-03-19" <= a.period <= "2024-03-21" for a in run) for run in runs) >= 18


def test_a_reversal_a_site_shift_and_a_new_subgroup_are_told_apart(model):
    assert kinds(monitor(model, site(1, change=from_day_15(6, "page == 'sport'")))) >= {("reversed", "page=sport")}
    assert kinds(monitor(model, site(1, change=from_day_15(0.5)))) == {("site shift", "")}
    assert ("new subgroup", "browser=a") in kinds(monitor(model, site(1, change=from_day_15(6, "browser == 'a'"))))


def test_a_rule_that_fills_whole_days_can_fade(model):
    result = monitor(model, site(1, 60, lambda frame: np.where(frame["weekend"], 0.55, 1)))
    assert any(rule.startswith("weekend") for _, rule in kinds(result))


def test_the_tables(model):
    frame = site(1)
    result = monitor(model, frame, period="week")
    assert result.periods["period"].tolist()[:2] == ["2024-03-04", "2024-03-11"]
    assert result.periods["trials"].sum() == frame["n"].sum()
    sport = result.summary().set_index("rule").loc["page=sport"]
    assert sport["positives"] == frame.query("page == 'sport'")["p"].sum()
    assert (sport["coverage"], sport["status"]) == (pytest.approx(0.1), "holds")
    assert monitor(model, frame.drop(columns="day")).periods["period"].tolist() == ["all"]


def test_the_training_days_are_left_out(model):
    both = pd.concat([site(0, 70, first="2023-01-02"), site(1, 5)])
    assert len(monitor(model, both).periods) == 5


def test_a_numeric_target():
    def revenue(seed, tablets):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame({"day": rng.integers(10, size=40_000), "tablet": rng.random(40_000) < 0.2})
        return frame.assign(revenue=rng.exponential(np.where(frame["tablet"], tablets, 1)))

    model = discover(revenue(0, 2), target="revenue", time="day", direction="high")
    assert not monitor(model, revenue(1, 2)).drift
    assert kinds(monitor(model, revenue(1, 1.2))) == {("faded", "tablet=True"), ("site shift", "")}
