"""The monitor as a nightly job, on a simulated shop."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from orangecontrib.clickstream import ClickstreamError, compare, discover, load_rules, monitor
from tests.support.shops import ORDERS, SAFARI, shop

WEEKENDS = {"swing": 0.03, "weekend": 1.4}


@pytest.fixture(scope="module")
def rules():
    return discover(shop(0, 28), **ORDERS)


def april(days=1, seed=1, first="2024-04-01", **site):
    return shop(seed, days, first, **site)


def kinds(result):
    return {(alarm.kind, alarm.rule) for alarm in result.alarms}


def test_one_night_is_judged_by_how_the_training_days_swung(rules):
    night = april(rates={"at >= 0": 0.75})
    assert kinds(monitor(rules, night)) == {("site shift", "")}
    assert not monitor(discover(shop(0, 28, swing=0.25), **ORDERS), night).drift


def test_a_sure_shift_of_under_a_tenth_is_tolerated():
    assert not monitor(discover(shop(0, 28, visits=2e6), **ORDERS), april(visits=2e6, rates={"at >= 0": 0.93})).drift


def test_a_rule_may_lose_a_little_of_its_effect_and_is_tolerated():
    rules = discover(shop(0, 28, visits=2e7), **ORDERS)
    drifts = [monitor(rules, april(visits=2e7, rates={"channel == 'email'": factor})).drift for factor in (0.97, 0.85)]
    assert drifts == [False, True]


def test_what_was_learned_from_few_trials_is_not_held_to_the_letter():
    def faded(seed):
        result = monitor(discover(shop(seed, 28, visits=500), **ORDERS), april(3, visits=2e6))
        return "faded" in result.to_frame()["kind"].tolist()

    assert sum(map(faded, range(12))) <= 1


def test_a_rule_is_not_blamed_for_a_break_among_the_rest(rules):
    result = monitor(rules, april(5, rates={"device == 'desktop' and browser == 'Chrome'": 0}))
    assert {kind for kind, _ in kinds(result)} == {"new subgroup", "site shift"}


def test_a_saturday_is_held_against_saturdays():
    rules = discover(shop(0, 28, **WEEKENDS), **ORDERS)
    assert not monitor(rules, april(first="2024-04-06", **WEEKENDS)).drift
    assert ("site shift", "") in kinds(monitor(rules, april(first="2024-04-06")))


def test_a_broken_segment_that_no_rule_mentions_is_named_and_no_rule_blamed(rules):
    result = monitor(rules, april(5, rates={f"{SAFARI} and at >= 3": 0}))
    assert kinds(result) - {("site shift", "")} == {("new subgroup", "device=mobile AND browser=Safari")}
    assert [alarm.period for alarm in result.alarms if alarm.rule] == ["2024-04-04"]


def test_a_channel_that_always_swings_raises_no_alarm():
    site = {"channel_swing": 0.3, "visits": 200_000}
    rules = discover(shop(0, 28, **site), **ORDERS)
    assert sum(monitor(rules, april(2, seed, **site)).drift for seed in range(1, 11)) <= 1


def test_a_low_rule_may_grow_stronger_but_not_break(rules):
    assert not monitor(rules, april(7, rates={"channel == 'social'": 0.6})).drift
    assert kinds(monitor(rules, april(7, rates={"channel == 'social'": 0}))) == {("new subgroup", "channel=social")}


@pytest.mark.parametrize("version", [1, 2])
def test_a_change_of_mix_is_told_as_mix(rules, version):
    result = monitor(
        rules if version == 2 else replace(rules, history=None), april(7, traffic={"channel == 'social'": 4})
    )
    assert not result.drift and result.mix["rule"].tolist() == ["channel=social"]
    assert result.mix.iloc[0, 1:].tolist() == pytest.approx([-0.0076, 0.2, 0.5], rel=0.1)


def test_a_new_campaign_with_a_poor_rate_is_mix(rules):
    nights = april(3, traffic={"channel == 'email'": 6}, rates={"channel == 'email'": 0.1}).replace("email", "display")
    result = monitor(rules, nights)
    assert not result.drift and "channel=display" in result.mix["rule"].tolist()


@pytest.mark.parametrize("method", ["top", "thesis", "scorecard"])
def test_other_methods_are_quiet_and_see_a_break(method):
    rules = discover(shop(0, 28), **ORDERS, method=method)
    assert not monitor(rules, april(7)).drift and monitor(rules, april(7, rates={SAFARI: 0})).drift


@pytest.mark.parametrize("method", ["top", "thesis"])
def test_what_a_rough_model_misses_is_not_new(method):
    site = {"rates": {"browser == 'Firefox'": 0.3, "country == 'BE'": 2}, "visits": 100_000}
    rules = discover(shop(0, 28, **site), **ORDERS, method=method, top=3)
    result = monitor(rules, april(7, **site))
    assert len(result.new_subgroups) and not result.drift


@pytest.mark.parametrize("has_history", [True, False])
def test_a_small_poor_subgroup_that_the_best_rules_left_out_is_not_new(has_history):
    site = {"rates": {"device == 'tablet'": 0.05}}
    rules = discover(shop(0, 28, **site), **ORDERS, method="top", top=5)
    rules = rules if has_history else replace(rules, history=None)
    runs = [monitor(rules, april(3, seed, **site)) for seed in range(1, 21)]
    assert "device=tablet" in runs[0].new_subgroups["rule"].tolist() and sum(run.drift for run in runs) <= 1


def test_what_the_rules_were_told_to_leave_out_is_not_new():
    assert not monitor(discover(shop(0, 28), **ORDERS, direction="high"), april(7)).drift


def test_a_blank_column_is_an_alarm_and_an_absent_one_an_error(rules):
    nights = april(4)
    result = monitor(rules, nights.assign(device=nights["device"].where(nights["date"] < "2024-04-03")))
    assert [alarm[:3] for alarm in result.alarms] == [("blank column", "device", "2024-04-03")]
    assert kinds(monitor(rules, nights.assign(channel=nights["channel"].str.upper()))) == {("blank column", "channel")}
    with pytest.raises(ClickstreamError, match="device"):
        monitor(rules, nights.drop(columns="device"))


def test_a_column_that_whole_days_always_lacked_has_not_gone_blank():
    days = shop(0, 28).assign(note=np.nan, site="main")
    rules = discover(days.assign(holiday=days["date"].dt.day.map({29: "Good Friday"})), **ORDERS)
    nights = april(2).assign(note=np.nan, holiday=None)
    assert not monitor(rules, nights.assign(site="main")).drift
    assert kinds(monitor(rules, nights.assign(site=None))) == {("blank column", "site")}


def test_a_missing_day_and_a_collapse_in_traffic(rules):
    assert [(a.kind, a.period, a.log10_p, a.over) for a in monitor(rules, april(4, traffic={"at == 1": 0})).alarms] == [
        ("missing day", "2024-04-02", pytest.approx(np.nan, nan_ok=True), True)
    ]
    assert "no data on 2024-04-03" in monitor(rules, april(2), until="2024-04-03").alarms[0].text
    assert kinds(monitor(rules, april(4, traffic={"at == 3": 0.2}))) == {("traffic collapse", "")}


def test_a_shop_that_shuts_on_sundays_misses_no_day():
    shut = {"traffic": {"at % 7 == 6": 0}}
    assert not monitor(discover(shop(0, 28, **shut), **ORDERS), april(14, **shut)).drift


def test_holds_never_means_cannot_tell():
    result = monitor(discover(shop(0, 700, visits=200), **ORDERS), april(visits=200))
    assert not result.drift and result.has_too_little_data and "Too little data" in str(result)
    assert "holds" not in set(result.summary()["status"])


def test_it_notices_its_training_data_or_a_part_of_them(rules):
    for data in (shop(0, 28), shop(0, 28).query("date >= '2024-03-25'")):
        result = monitor(rules, data)
        assert result.is_training_data and not result.drift and "No drift" not in str(result)


def test_new_alarms_stand_out_from_continuing_ones(rules, tmp_path):
    nights = april(3, rates={"channel == 'email'": 0.4}, traffic={"at == 2": 0.2})
    assert [(a.kind, a.continuing) for a in monitor(rules, nights).alarms if a.kind != "site shift"] == [
        ("traffic collapse", False),
        ("reversed", True),
    ]
    state = tmp_path / "alarms.json"
    runs = [monitor(rules, april(seed=seed, rates={"at >= 0": 0.5}), state=state) for seed in (1, 2)]
    assert [run.alarms[0].continuing for run in runs] == [False, True] and "<li>Continuing" in runs[1].report()
    state.write_text("my notes")
    with pytest.raises(ClickstreamError, match="own file"):
        monitor(rules, nights, state=state)


@pytest.mark.parametrize(
    "fault",
    [
        {"rates": {"at in (1, 2)": 0.3}},
        {"rates": {"at in (1, 2) and device == 'mobile' and browser == 'Safari'": 0.05}},
        {"traffic": {"at in (1, 2)": 0.2}},
    ],
)
def test_an_outage_that_has_ended_is_called_over(rules, fault):
    result = monitor(rules, april(8, **fault))
    assert result.alarms and all(alarm.over for alarm in result.alarms)
    assert "Over: " in str(result) and "ontinuing" not in str(result)
    assert not any(alarm.over for alarm in monitor(rules, april(3, **fault)).alarms)


def test_a_file_of_version_1_is_monitored_with_a_note(rules, tmp_path):
    rules.save(path := tmp_path / "rules.json")
    document = json.loads(path.read_text())
    assert load_rules(path).history == rules.history and len(json.dumps(document["history"])) < 2500
    del document["history"]
    path.write_text(json.dumps(document | {"version": 1}))
    quiet, outage = (monitor(load_rules(path), april(7, rates={"2 <= at <= 4": factor})) for factor in (1, 0.3))
    assert not quiet.drift and "does not say how its days swung" in " ".join(quiet.notes)
    assert "from 2024-04-03 to 2024-04-05" in outage.alarms[0].text


@pytest.mark.parametrize("nights", [1, 3])
def test_without_a_history_subgroups_are_taken_to_swing_as_they_usually_do(nights):
    site = {"swing": 0.1, "channel_swing": 0.15, "visits": 100_000}
    rules = replace(discover(shop(0, 28, **site), **ORDERS, method="top"), history=None)
    assert sum(monitor(rules, april(nights, seed, **site)).drift for seed in range(1, 21)) <= 1
    assert monitor(rules, april(nights, rates={SAFARI: 0}, **site)).drift


def test_weeks_are_told_by_their_own_days(rules):
    result = monitor(rules, april(17, first="2024-04-03", rates={"at < 12": 0.5}), period="week")
    assert "from 2024-04-03 to 2024-04-14" in result.alarms[0].text and "2024-04-03 to 2024-04-19," in str(result)


def test_users_text_stays_text():
    def named(frame):
        return frame.replace("email", "<script>")

    result = monitor(discover(named(shop(0, 28)), **ORDERS), named(april(3, rates={"channel == 'email'": 0.4})))
    for page in (result._repr_html_(), result.report()):
        assert "&lt;script&gt;" in page and "<script" not in page


def test_days_after_a_recovery_are_not_marked_as_shifted(rules):
    result = monitor(rules, april(7, rates={"at >= 2 and at <= 3": 0.4}))
    assert kinds(result) == kinds(monitor(rules, april(rates={"at >= 0": 0.4})))
    assert list(result.periods["status"] == "site shift") == [False, False, True, True, False, False, False]


def with_regulars(seed, first, days, factor=1):
    """Half of each day's 4,000 visits are by 20,000 regulars, who buy three times as often."""
    rng, size = np.random.default_rng(seed), 4000 * days
    is_regular = rng.random(size) < 0.5
    user = np.where(is_regular, rng.integers(20_000, size=size), 20_000 + np.arange(size))
    time = pd.Timestamp(first) + pd.to_timedelta(rng.integers(days * 86_400 - 60, size=size), "s")
    starts = pd.DataFrame({"time": time, "user_id": user, "session_id": range(size), "event": "view"})
    buyers = starts[rng.random(size) < factor * np.where(is_regular, 0.3, 0.1)]
    return pd.concat([starts, buyers.assign(time=buyers["time"] + pd.Timedelta(seconds=30), event="buy")])


def test_one_nights_log_does_not_take_returning_visitors_for_new():
    rules = discover(with_regulars(0, "2024-03-04", 28), goal="buy")
    quiet, broken = (monitor(rules, with_regulars(1, "2024-04-01", 1, factor)) for factor in (1, 0.6))
    assert "returning" in rules.used_attributes and "Left out 'returning'" in " ".join(quiet.notes)
    assert not quiet.drift and quiet.mix.empty and kinds(broken) == {("site shift", "")}
    assert quiet.periods["expected_rate"][0] == pytest.approx(0.2, rel=0.03)


def test_visitors_who_become_known_as_the_data_run_on_are_no_change():
    events = with_regulars(2, "2024-03-04", 14)
    change = compare(events, goal="buy")
    assert [cause.kind for cause in change.causes] == [] and "Left out 'returning'" in str(change)
    assert not compare(before=events, after=with_regulars(3, "2024-03-18", 3), goal="buy").causes
    assert not monitor(discover(events, goal="buy", until="2024-03-10"), events, since="2024-03-11").drift


def test_a_count_of_each_visitors_visits_is_compared_and_watched():
    events = with_regulars(4, "2024-03-04", 14)
    events["ga_session_number"] = np.where(events["user_id"] < 20_000, 5, 1)
    is_lost = (events["event"] == "buy") & (events["user_id"] >= 20_000) & (events["time"] >= "2024-03-11")
    options = {"goal": "buy", "by": "returning"}
    assert compare(events[~is_lost], **options).causes[0].rule == "returning=no"
    watched = monitor(discover(events, **options, until="2024-03-10"), events[~is_lost], since="2024-03-11")
    assert watched.drift and "Left out" not in " ".join(watched.notes)
