"""Funnels find the shop's drop-outs, and show them in Python and on the command line."""

import json

import pandas as pd
import pytest
from click.testing import CliRunner

from orangecontrib.clickstream import ClickstreamError, count, funnel
from orangecontrib.clickstream.cli import cli
from orangecontrib.clickstream.options import Shop
from orangecontrib.clickstream.simulation.shop_files import write_shop
from tests.support.shop import EVENT_STEPS, PATH_STEPS, PLANTED, named_drop_outs, shop_events

OWN = {"cart": "source=social", "payment": "device=mobile AND browser=Safari"}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return write_shop(tmp_path_factory.mktemp("shop"), Shop(visits=10_000))


@pytest.fixture(scope="module")
def found(files):
    return funnel(files[0], steps=EVENT_STEPS)


def visit(*events, seconds=None):
    times = pd.Timestamp("2024-03-01") + pd.to_timedelta(seconds or range(len(events)), "s")
    return pd.DataFrame({"session_id": 1, "time": times, "url": events})


def reached(events, *steps):
    return funnel(events, steps=steps).steps["visits"].tolist()


def test_a_planted_drop_out_is_named_at_its_own_step_alone():
    assert [named_drop_outs(seed, planted=True) for seed in range(3)] == [[PLANTED]] * 3


def test_nothing_planted_gives_no_rule():
    assert [named_drop_outs(seed, planted=False) for seed in range(3)] == [[]] * 3


def test_alpha_is_shared_among_the_steps(found):
    assert {found.rules(step).settings.alpha for step in EVENT_STEPS[1:]} == {0.05 / 4}


def test_the_log_and_the_event_table_tell_the_same(files, found):
    from_log = funnel(files[1], steps=PATH_STEPS)
    pd.testing.assert_frame_equal(from_log.steps.drop(columns="step"), found.steps.drop(columns="step"))
    assert from_log.to_frame()["rule"].tolist() == list(OWN.values())


def test_the_frames(found):
    steps, rules = found.steps, found.to_frame()
    assert list(steps)[:3] == ["step", "visits", "rate"] and steps["step"].tolist() == EVENT_STEPS
    assert steps["rate"][2] == steps["visits"][2] / steps["visits"][1]
    assert list(rules)[:2] == ["step", "rule"] and dict(zip(rules["step"], rules["rule"], strict=True)) == OWN
    assert (rules["gained"] < -50).all()
    assert list(funnel(visit("/a", "/b"), steps="/a,/b").to_frame()) == list(rules)


def test_a_steps_rules_remember_their_step(files, found):
    rules = found.rules("payment")
    options = {name: rules.preparation[name] for name in ("goal", "goal_after")}
    assert count(files[0], **options).totals == tuple(found.steps["visits"][2:4])
    with pytest.raises(ClickstreamError, match="There is no later step 'product'"):
        found.rules("product")


def test_a_step_may_share_its_instant_but_not_its_event_with_the_step_before():
    assert reached(visit("/b", "/a", seconds=[5, 5]), "/a", "/b") == [1, 1]
    assert reached(visit("/b", "/a"), "/a", "/b") == [1, 0]
    assert reached(visit("/a", "/a"), "/a", "/a", "/a") == [1, 1, 0]
    assert reached(visit("/shop/cart"), "^/shop", "^/shop/cart") == [1, 0]
    assert reached(visit("/shop/cart", "/shop", seconds=[5, 5]), "^/shop", "^/shop/cart") == [1, 1]


def test_visits_that_skip_a_step_are_noted():
    assert "1 took the steps in another order" in funnel(visit("/b", "/a"), steps="/a,/b").answer().lead[1]


def test_a_pattern_keeps_its_comma():
    assert funnel(visit("/p/12", "/b"), steps=r"^/p/\d{1,3}$,/b").steps["visits"].tolist() == [1, 1]


def test_two_periods_stand_side_by_side_and_an_outage_is_a_rate_of_zero():
    events = shop_events(visits=3000, days=14, null=True, drop_outs=["payment::0@7"])
    found = funnel(events, steps=EVENT_STEPS[2:], side_by_side=["..2024-03-10", "2024-03-11..2024-03-17"])
    before, after = (steps for _, steps in found.steps.groupby("side", sort=False))
    assert before["rate"].iloc[1] > 0.6 and after["visits"].tolist()[1:] == [0, 0] and after["rate"].iloc[1] == 0
    assert before["visits"].iloc[0] + after["visits"].iloc[0] == (events["event"] == "shipping").sum()
    assert "They differ most on the way to payment" in repr(found)


def test_a_segment_stands_beside_the_rest(files, found):
    sides = funnel(files[0], steps=EVENT_STEPS, side_by_side="device = mobile")
    assert sides.sides == ["device = mobile", "the rest"]
    assert sides.steps.groupby("step", sort=False)["visits"].sum().tolist() == found.steps["visits"].tolist()
    assert [rule.text for rule in sides.rules("payment", "device = mobile")] == ["browser=Safari"]
    assert not sides.rules("payment", "the rest") and sides.rules("cart", "the rest").settings.alpha == 0.05 / 8


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"steps": "/a"}, "at least two steps"),
        ({"steps": ["/a", " "]}, "cannot be empty"),
        ({"steps": "/a,/c"}, "No path matches '/c'"),
        ({"steps": "/a,^(b"}, "regular expression"),
        ({"steps": ["/a"] * 21}, "at most 20"),
        ({"steps": "/a,/b", "goal": "/b"}, "'goal' is no option"),
        ({"steps": "/a,/b", "side_by_side": "2031-01-01.."}, "No visit is in '2031"),
        ({"steps": "/a,/b", "side_by_side": "colour = 'red'"}, "no column 'colour'"),
    ],
)
def test_bad_input_is_named(options, said):
    with pytest.raises(ClickstreamError, match=said):
        funnel(visit("/a", "/b"), **options)


def test_it_prints_well_and_users_text_stays_text(found):
    assert "device=mobile AND browser=Safari" in repr(found) and "go on to cart, where" in str(found)
    page = funnel(visit("/<b>", "/<i>"), steps="/<b>,/<i>")._repr_html_()
    assert "<table" in page and "/&lt;b&gt;" in page and "<b>" not in page and "<i>" not in page


def test_the_command(files, found):
    def run(*more):
        return CliRunner().invoke(cli, ["funnel", str(files[0]), "--steps", ",".join(EVENT_STEPS), *more]).stdout

    assert {record["step"]: record["rule"] for record in json.loads(run("--json"))} == OWN
    assert [record["visits"] for record in json.loads(run("--json", "--no-rules"))] == found.steps["visits"].tolist()
    assert f"{found.steps['visits'][0]:,}" in (text := run()) and "source=social" in text


def test_without_rules_nothing_is_searched(files, found, monkeypatch):
    monkeypatch.delattr("orangecontrib.clickstream.analysis.funnel.find_rules")
    told = CliRunner().invoke(cli, ["funnel", str(files[0]), "--steps", ",".join(EVENT_STEPS), "--no-rules"])
    assert told.exit_code == 0 and f"{found.steps['visits'][0]:,}" in told.stdout and "subgroup" not in told.stdout
    with pytest.raises(ClickstreamError, match="No rules were looked for"):
        funnel(files[0], steps=EVENT_STEPS, no_rules=True).rules("cart")


def test_a_segment_is_still_named_when_its_error_takes_its_place():
    kinds = {"home cart purchase": 162, "home cart": 18, "ad cart purchase": 81, "ad cart": 9, "ad cart bug": 90}
    paths = [[f"/{page}" for page in pages.split()] for pages, visits in kinds.items() for _ in range(visits)]
    events = pd.concat(visit(*pages).assign(session_id=number) for number, pages in enumerate(paths))
    seen, plain = (funnel(events, steps="/cart,/purchase", **more) for more in ({"saw": "/bug"}, {}))
    assert seen.to_frame()["rule"].tolist() == ["saw /bug=yes"] and plain.displaced.empty
    pd.testing.assert_frame_equal(seen.displaced, plain.to_frame())
    assert "this segment stands out: landing page=" in str(seen)


def test_simulating_a_shop_replaces_only_an_earlier_one(tmp_path):
    def simulate(*more):
        return CliRunner().invoke(cli, ["simulate", str(tmp_path), "--shop", "50", *more])

    assert simulate().exit_code == simulate("--drop-out", "cart:device=tablet:0.5@3").exit_code == 0
    assert "device = tablet" in (tmp_path / "drop-outs.csv").read_text()
    assert "There is no device 'tv'" in simulate("--drop-out", "cart:device=tv:0.5").stderr
    (tmp_path / "access.log").write_text("mine")
    assert simulate().exit_code == 1 and (tmp_path / "access.log").read_text() == "mine"
