"""Nights that leave the monitor nothing to count."""

import json

import pytest
from click.testing import CliRunner

from orangecontrib.clickstream import ClickstreamError, count, discover, monitor, save_counts
from orangecontrib.clickstream.cli import cli
from tests.support.shop import shop_events
from tests.support.shops import ORDERS, shop

COLLAPSE = ["traffic collapse"]


@pytest.fixture(scope="module")
def events():
    frame = shop_events(visits=12_000, days=21)
    start = frame.groupby("session_id")["time"].transform("min")
    return frame.assign(at=(start - start.min().normalize()).dt.days)


@pytest.fixture(scope="module")
def step(events):
    return discover(days(events, "at < 18"), goal="payment", goal_after="cart")


@pytest.fixture(scope="module")
def report():
    return discover(shop(0, 28), **ORDERS)


def days(events, query):
    return events.query(query).drop(columns="at")


def kinds(result):
    return [alarm.kind for alarm in result.alarms]


def test_a_night_on_which_no_visit_reaches_the_step_before(events, step, tmp_path):
    assert not monitor(step, days(events, "at == 18")).drift
    step.save(tmp_path / "rules.json")
    days(events, "at == 18 and event != 'cart'").to_csv(tmp_path / "night.csv", index=False)
    line = ["monitor", str(tmp_path / "rules.json"), str(tmp_path / "night.csv")]
    told = CliRunner().invoke(cli, [*line, "--report", str(tmp_path / "mail.html"), "--out", str(tmp_path / "o.csv")])
    assert told.exit_code == 3 and "collapsed on 2024-03-22: 0 visits a day" in told.stdout
    assert "got to cart" in told.output and "collapsed" in (tmp_path / "mail.html").read_text("utf-8")
    line += ["--json", "--state", str(tmp_path / "state.json")]
    runs = [json.loads(CliRunner().invoke(cli, line).stdout)["alarms"][0] for _ in range(2)]
    assert [(run["kind"], run["continuing"]) for run in runs] == [(*COLLAPSE, False), (*COLLAPSE, True)]


@pytest.mark.parametrize(("first", "broken"), [(18, 18), (18, 19), (18, 20), (0, 20)])
def test_such_a_night_among_others(events, step, first, broken):
    result = monitor(step, days(events, f"at >= {first} and not (at == {broken} and event == 'cart')"))
    assert [(a.kind, a.period, a.over) for a in result.alarms] == [(*COLLAPSE, f"2024-03-{broken + 4}", broken < 20)]
    assert "no events" not in str(result)


def test_such_a_night_after_the_training_days(events, step):
    result = monitor(step, days(events, "at < 18 or (at == 18 and event != 'cart')"))
    assert kinds(result) == COLLAPSE and not result.is_training_data


def test_days_that_were_not_asked_for_have_not_collapsed(events, step):
    assert not monitor(step, days(events, "at >= 0"), since="2024-03-22", until="2024-03-23").drift


@pytest.mark.parametrize("content", ["", "date,channel,device,browser,country,visits,orders\n"])
def test_an_empty_export(report, tmp_path, content):
    (tmp_path / "night.csv").write_text(content)
    result = monitor(report, tmp_path / "night.csv")
    assert kinds(result) == COLLAPSE and "It is empty" in str(result)
    assert set(result.summary()["status"]) == {"too little data"}


def test_a_report_without_rows_or_without_visits(report):
    nights = shop(1, 3, "2024-04-01")
    is_kept = nights["date"] < "2024-04-03"
    last_is_zero = nights.assign(visits=nights["visits"] * is_kept, orders=nights["orders"] * is_kept)
    for data in (nights[:0], last_is_zero, last_is_zero[~is_kept]):
        assert kinds(monitor(report, data)) == COLLAPSE
    assert monitor(report, last_is_zero).alarms[0].period == "2024-04-03"


def test_the_days_asked_for_have_not_come(report, tmp_path):
    nights = shop(1, 3, "2024-04-01")
    save_counts(count(nights, **ORDERS), tmp_path / "a.counts")
    for data in (nights, tmp_path / "a.counts"):
        assert "collapsed on 2024-04-04:" in monitor(report, data, since="2024-04-04").alarms[0].text
    assert kinds(monitor(report, shop(0, 28), until="2024-04-01")) == COLLAPSE


def test_only_bots_or_no_outcomes(events):
    agents = {"user_agent": "Mozilla/5.0 (X11; Linux x86_64; rv:120.0) Gecko/20100101 Firefox/120.0"}
    rows = events[["time", "device", "at"]].assign(clicked=(events["event"] == "cart") * 1.0, **agents)
    rules, night = discover(days(rows, "at < 18"), target="clicked"), days(rows, "at == 19")
    bots = monitor(rules, night.assign(user_agent="Googlebot/2.1"))
    assert kinds(bots) == COLLAPSE and "as bots" in str(bots)
    assert kinds(monitor(rules, night.assign(clicked=float("nan")))) == COLLAPSE


def test_a_night_that_may_well_have_no_trials_is_no_alarm():
    nothing = shop(1)[:0]
    tiny = monitor(discover(shop(0, 400, visits=2, rate=0.3), **ORDERS), nothing)
    assert not tiny.drift and tiny.has_too_little_data
    shut = discover(shop(0, 28, traffic={"at % 7 == 6": 0}), **ORDERS)
    assert [monitor(shut, nothing, until=day).drift for day in ("2024-04-06", "2024-04-07")] == [True, False]


def test_misuse_is_still_an_error(events, step, report, tmp_path):
    (tmp_path / "notes.txt").write_text("Dear all,\nthe export is late.\n")
    broken = days(events, "at == 18 and event != 'cart'")
    for rules, data in [
        (step, broken.drop(columns="device")),
        (step, shop(1)),
        (report, shop(1)[:0].drop(columns="orders")),
        (report, shop(1).assign(visits=0, orders=0).drop(columns="channel")),
        (report, tmp_path / "notes.txt"),
        (report, tmp_path / "absent.csv"),
    ]:
        with pytest.raises(ClickstreamError):
            monitor(rules, data)
