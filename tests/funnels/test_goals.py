"""Visits as the trials of a goal: which visits count, and what describes them."""

import json

import numpy as np
import pandas as pd
import pytest

from orangecontrib.clickstream import ClickstreamError, count, discover, load_rules, monitor
from orangecontrib.clickstream.api.inputs import replay_of
from orangecontrib.clickstream.base.progress import SILENT
from orangecontrib.clickstream.pipeline.funnel import cut_events
from orangecontrib.clickstream.visits import read_visits
from tests.support.reading import DESKTOP, TABLET, line, read, tally
from tests.support.shop import shop_events


def table(*visits, **columns):
    """Make events a minute apart from texts such as `u1 s1 view cart`: the visitor, the visit and its events."""
    rows = [
        (None if user == "-" else user, visit, event, pd.Timestamp("2024-03-01") + pd.Timedelta(hours=hour, minutes=at))
        for hour, (user, visit, *events) in enumerate(map(str.split, visits))
        for at, event in enumerate(events)
    ]
    return pd.DataFrame(rows, columns=["user_id", "session_id", "event", "time"]).assign(**columns)


def log(tmp_path, *requests):
    """Write requests, each a time of day, a path and perhaps a referrer."""
    lines = [
        line(url, f"01/Mar/2024:{time} +0000").replace('"-"', f'"{"".join(referrer) or "-"}"')
        for time, url, *referrer in map(str.split, requests)
    ]
    (path := tmp_path / f"{len(list(tmp_path.iterdir()))}.log").write_text("\n".join(lines) + "\n")
    return path


def test_long_visits_do_not_turn_the_truth_around(tmp_path):
    """Tablets convert at 4 % and desktops at 6 %, but a tablet that converts sees many more pages."""
    lines = []
    for visit in range(8000):
        is_tablet, who = visit % 2, {"client": f"10.0.{visit // 256}.{visit % 256}"}
        converts = visit // 2 % 100 < (4 if is_tablet else 6)
        urls = ["/a"] * (12 if converts and is_tablet else 2) + ["/checkout"] * converts
        who["agent"] = TABLET if is_tablet else DESKTOP
        lines += [line(url, f"01/Mar/2024:10:{at:02}:00 +0000", **who) for at, url in enumerate(urls)]
    (path := tmp_path / "a.log").write_text("\n".join(lines))
    assert tally(path, goal="^/checkout", by="device") == {"desktop": (240, 4000), "tablet": (160, 4000)}
    by_view = tally(path, goal="^/checkout", by="device", per="view")
    assert by_view == {"desktop": (480, 8000), "tablet": (1920, 9600)}


def test_a_visit_has_its_first_events_attributes_its_landing_page_and_its_source(tmp_path):
    path = log(
        tmp_path,
        *("10:00:00 /a/1?utm_source=mail https://www.google.com/", "10:01:00 /b https://site.example/a/1"),
        *("10:02:00 /checkout https://site.example/b", "12:00:00 /b https://www.google.com/", "14:00:00 /c"),
    )
    assert tally(path, goal="^/checkout", by="section,landing page,source,returning") == {
        ("a", "/a/1", "mail", "no"): (1, 1),
        ("b", "/b", "search", "yes"): (0, 1),
        ("c", "/c", "direct", "yes"): (0, 1),
    }
    assert {"landing page", "source", "returning", "device"} <= set(count(path, goal="^/checkout").names)


@pytest.mark.parametrize("loaded", ["/api/1", "/api/2", "/api/3", "/api/4"])
def test_a_page_comes_before_what_it_loads_in_the_same_second(tmp_path, loaded):
    requests = [f"10:00:00 {loaded} https://site.example/", "10:00:00 / https://www.google.com/", "10:01:00 /checkout"]
    for ordered in (requests, requests[::-1]):
        assert tally(log(tmp_path, *ordered), goal="^/checkout", by="landing page") == {"/": (1, 1)}


def test_a_visit_that_begins_at_the_goal_is_no_trial(tmp_path):
    path = log(tmp_path, "10:00:00 /checkout", "10:00:00 /thanks", "10:05:00 /checkout", "12:00:00 /a")
    events = read(path, goal="^/checkout")
    assert [events.audit[key] for key in ("kept", "later_events", "other_visits")] == [1, 2, 1]
    assert "Left out 1 visit that began at the goal; `count_landings` counts them too." in events.notes


def test_landings_can_count_and_then_nothing_of_the_first_page_is_an_attribute(tmp_path):
    path = log(tmp_path, "08:00:00 /checkout", "10:00:00 /a", "10:05:00 /checkout", "12:00:00 /b", "14:00:00 /checkout")
    assert "leaves out 2 of the 3 visits that saw the goal" in str(discover(path, goal="^/checkout"))
    options = {"goal": "^/checkout", "count_landings": True, "extract": ["first=^/(.)"]}
    counts = count(path, **options)
    assert counts.totals == (4, 3)
    assert not {"landing page", "section", "first"} & set(counts.names)
    discover(path, **options).save(tmp_path / "rules.json")
    stored = load_rules(tmp_path / "rules.json")
    assert stored.preparation["count_landings"] and "leaves out" not in str(stored)


def test_a_funnel_keeps_the_landing_page_of_events_that_count_landings(tmp_path):
    path = log(tmp_path, "08:00:00 /checkout", "10:00:00 /a", "10:05:00 /checkout", "12:00:00 /b", "12:01:00 /a")
    cut = cut_events(read(path, goal="^/checkout", count_landings=True), ["^/a", "^/checkout"], {}, SILENT)
    assert {"landing page", "section"} <= set(cut.visits.attributes)


def test_a_column_that_only_the_goals_event_fills_is_no_attribute_when_landings_count():
    events = table(*(f"u{at} s{at} {('buy', 'view', 'view buy')[at % 3]}" for at in range(60)))
    events["paid_by"] = np.where(events["event"] == "buy", "card", None)
    events["device"] = np.where(events["time"].dt.hour % 2, "phone", "desktop")
    counts = count(events, goal="buy", count_landings=True)
    assert counts.totals == (60, 40)
    assert "device" in counts.names and not {"paid_by", "first event"} & set(counts.names)


def test_a_page_in_the_goals_own_second_does_not_lead_to_it(tmp_path):
    path = log(tmp_path, "10:00:00 /a", "10:00:30 /checkout", "10:00:30 /thanks")
    assert tally(path, goal="^/checkout", per="view", by="section") == {"a": (1, 1), "thanks": (0, 1)}


def test_a_goal_counts_even_as_an_image_or_filtered_out_but_a_filter_applies_to_steps(tmp_path):
    path = log(tmp_path, "10:00:00 /a", "10:01:00 /done.gif")
    assert tally(path, goal="^/done", by="section", drop="url ~ 'done'") == {"a": (1, 1)}
    assert tally(path, goal=r"^/done\.gif", goal_after="^/a", by="section") == {"a": (1, 1)}
    step = {"goal_after": "^/a", "by": "section", "allow_unmatched": True}
    assert tally(path, goal=r"^/done\.gif", drop="url ~ 'done'", **step) == {"a": (0, 1)}
    assert tally(path, goal="^/done", **step) == {"a": (0, 1)}


def test_a_visit_belongs_whole_to_the_period_in_which_it_begins():
    events = table("u1 s1 view", "u1 s2 view cart buy")
    assert tally(events, goal="buy", by="returning", until="2024-03-01 01:01") == {"no": (0, 1), "yes": (1, 1)}
    assert tally(events, goal="buy", by="returning", since="2024-03-01 00:30") == {"yes": (1, 1)}


def test_a_shared_visit_id_is_told_apart_by_visitor():
    assert count(table("u1 1 view", "u2 1 view buy", "u2 2 view"), goal="buy").totals == (3, 1)


def test_logging_in_does_not_cut_a_visit_in_two():
    events = table("- s1 view cart", "u1 s1 buy", "- s2 view")
    assert count(events, goal="buy").totals == (2, 1)
    assert len(read_visits(events, category="event")) == 2


def test_events_without_a_visit_are_left_out_and_counted():
    events = table("u1 s1 view buy", "u2 s2 view view").replace({"s2": None})
    assert read(events, goal="buy").audit["no_visit"] == 2


def test_a_yes_or_no_column_called_visit_is_no_id():
    events = table("u1 s1 view buy", "u1 s2 view", visit="yes").drop(columns="session_id")
    assert count(events, goal="buy").totals == (2, 1)
    assert count(events.assign(visit="first"), goal="buy").totals == (1, 1)
    assert count(events.assign(visit="first"), goal="buy", visit="none").totals == (2, 1)


def test_an_empty_column_of_ids_is_passed_over():
    assert count(table("u1 s1 view buy", "u1 s2 view", session_id=None), goal="buy").totals == (2, 1)


def test_columns_with_other_names_are_named():
    events = table("u1 s1 view buy", "u1 s2 view").set_axis(["who", "trip", "did", "at"], axis=1)
    assert count(events, goal="buy", event="did", visit="trip").totals == (2, 1)
    with pytest.raises(ClickstreamError, match="no column is called url or event"):
        count(events, goal="buy", visit="trip")


def test_without_a_time_the_rows_give_the_order():
    counts = count(table("u1 s1 view buy", "u2 s2 buy view").drop(columns="time"), goal="buy")
    assert counts.totals == (1, 1) and "in the order of the rows" in " ".join(counts.notes)


def test_a_goal_is_an_events_whole_name():
    assert count(table("u1 s1 view buy_later", "u2 s2 view buy"), goal="buy").totals == (2, 1)
    assert count(table("u1 s1 view buy_later", "u2 s2 view buy"), goal="^buy").totals == (2, 2)


def test_saw_looks_only_before_the_goal():
    events = table("u1 s1 view help buy", "u2 s2 view buy help", "u3 s3 view help", "u4 s4 view")
    assert tally(events, goal="buy", saw="help", by="saw help") == {"no": (1, 2), "yes": (1, 2)}
    events.loc[5, "time"] = events.loc[4, "time"]
    assert tally(events, goal="buy", saw="help", by="saw help") == {"no": (1, 2), "yes": (1, 2)}


def test_a_goals_value_is_summed_over_its_events_alone():
    events = table("u1 s1 view buy buy", "u2 s2 view", price=[99, 10, 2.5, 99])
    counts = count(events, goal="buy", goal_value="price")
    assert (counts.target.name, counts.totals) == ("price", (2, 12.5)) and "price" not in counts.names
    with pytest.raises(ClickstreamError, match="column of numbers"):
        count(events, goal="buy", goal_value="event")


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"goal": "by"}, "No event matches 'by'; the nearest events are 'buy'"),
        ({"goal": "buy", "goal_after": "crat"}, "nearest events are 'cart'"),
        ({"goal": "buy", "saw": "zzz"}, "the commonest are 'view'"),
        ({"goal": "https://shop.example/chekout"}, "nearest paths are '/checkout'. A path is given without its host"),
        ({"goal": "^/Checkout", "per": "view"}, "nearest paths are '/checkout'"),
        ({"saw": "cart"}, "needs a goal"),
    ],
)
def test_what_matches_nothing_is_refused_with_what_occurs(options, said):
    with pytest.raises(ClickstreamError, match=said):
        count(table("u1 s1 view view cart buy", url=["/", "/", "/", "/checkout"]), **options)


def test_folding_never_hides_the_events_of_a_visit():
    events = table(*(f"u{i} s{i} view view" for i in range(40)), "u s view buy")
    with pytest.raises(ClickstreamError, match="give a goal"):
        count(events, fold="session_id", extract="bought@event=(buy)", by="bought")
    assert tally(events[:4].assign(y=1), fold="session_id", target="y", by="event") == {"view": (2, 2)}


@pytest.fixture(scope="module")
def shop():
    return shop_events(visits=6000, days=14)


def test_the_predictors_cut_the_same_visits(shop):
    for visit in (None, "none"):
        assert len(read_visits(shop, visit=visit)) == count(shop, goal="purchase", visit=visit).totals[0] == 6000


def test_saved_rules_take_an_outage_as_a_rate_of_zero(shop, tmp_path):
    discover(shop, goal="payment", goal_after="shipping").save(path := tmp_path / "rules.json")
    rules = load_rules(path)
    assert rules.preparation["goal_after"] == ["shipping"] and "allow_unmatched" not in rules.preparation
    assert monitor(rules, shop[shop["event"] != "payment"]).alarms


def test_an_outage_may_take_the_goals_value_with_it(shop):
    rules = discover(shop, goal="purchase", goal_value="revenue")
    outage = shop[shop["event"] != "purchase"]
    for events in (outage.drop(columns="revenue"), outage.assign(revenue=None)):
        assert replay_of(rules).count(events).totals == (6000, 0)


def test_clean_events_are_cut_by_the_rules_own_goal(shop):
    rules = discover(shop, goal="payment", goal_after="shipping")
    for events in (read(shop), read(shop, goal="cart")):
        assert replay_of(rules).count(events).totals == tuple(shop["event"].value_counts()[["shipping", "payment"]])
    with pytest.raises(ClickstreamError, match="about visits"):
        replay_of(rules).count(read(shop, goal="cart", per="view"))
    with pytest.raises(ClickstreamError, match="about page views"):
        replay_of(discover(shop, goal="cart", per="view", by="device")).count(read(shop, goal="cart"))


def test_rules_about_visits_predict_a_row_for_each_visit(shop, tmp_path):
    rules = discover(shop, goal="cart", goal_after="product", saw="/blog")
    shop.to_csv(path := tmp_path / "events.csv", index=False)
    for scored in (rules.predict(shop), rules.predict(path)):
        assert len(scored) == scored["session_id"].nunique() == (shop["event"] == "product").sum()
        np.testing.assert_array_equal(scored["segment"] == "low", scored["source"] == "social")
    assert rules.predict(pd.DataFrame({"source": ["social", "direct"]}))["segment"].tolist() == ["low", "default"]


def test_a_goal_in_a_rule_file_of_version_1_still_means_page_views(shop, tmp_path):
    options = {"goal": "thanks", "per": "view", "event": "none", "visit": "none", "by": "device"}
    discover(shop, **options).save(path := tmp_path / "rules.json")
    stored = json.loads(path.read_text())
    stored["preparation"] = {name: stored["preparation"][name] for name in ("goal", "target", "positive")}
    path.write_text(json.dumps(stored | {"version": 1}))
    rules = load_rules(path)
    assert rules.preparation.items() >= {"per": "view", "event": "none", "visit": "none"}.items()
    assert len(rules.predict(shop)) == len(shop)
