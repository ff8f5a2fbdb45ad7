import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from orangecontrib.clickstream import Banner, ClickstreamError, discover, place
from tests.support import experiments, simulated
from tests.support.tables import COUNTS

SITE = pd.DataFrame(
    {"device": ["tablet", "phone", "desktop"], "n": [100_000, 300_000, 600_000], "p": [2000, 3000, 2400]}
)
FRESH = SITE.assign(p=[2100, 2900, 2450])
BANNERS = [Banner("clicks", "click", 1.0), Banner("views", "thousand", 8.0)]


@pytest.fixture(scope="module")
def model():
    return discover(SITE, **COUNTS)


def test_clicks_are_sold_where_they_are_likely(model):
    placement = place(model, FRESH, BANNERS)
    assert placement.shares["clicks"].to_dict() == {"default": 1, "device=phone": 1, "device=desktop": 0}
    assert placement.blind_revenue == pytest.approx(8000)
    assert placement.gain == pytest.approx(2100 + 2900 - 400 * 8)
    assert np.diff(placement.gain_interval)[0] / 2 == pytest.approx(
        1.96 * math.sqrt(2100 * 0.979 + 2900 * 0.99), rel=0.01
    )
    assert placement.test_views == pytest.approx(2 * 2.8016**2 * 0.00494 / 0.0018**2, rel=0.02)


def test_bounds_are_kept(model):
    banners = pd.DataFrame(
        {"Name": ["clicks", "views"], "Pay": ["CPC", "CPM"], "Price": [1, 8], "Max": [250_000, None]}
    )
    assert place(model, FRESH, banners).shares["clicks"].tolist() == pytest.approx([1, 0.5, 0])
    owed = place(model, FRESH, [*BANNERS, Banner("owed", "thousand", 1, least=70_000)], views=100_000)
    assert owed.banners["impressions"].tolist() == pytest.approx([30_000, 0, 70_000])


def test_impossible_bounds_are_named(model):
    with pytest.raises(ClickstreamError, match=r"1,100,000 \(a 600,000, b 500,000\).*only 1,000,000"):
        place(model, FRESH, [Banner("a", "click", 1, least=600_000), Banner("b", "click", 1, least=500_000)])
    with pytest.raises(ClickstreamError, match="'a' has at least 5 impressions but at most 2"):
        Banner("a", "click", 1, 5, 2)


def test_rules_from_noise_show_no_gain_even_on_their_own_data():
    rng = np.random.default_rng(0)
    noise = pd.DataFrame({"page": [f"p{n}" for n in range(300)], "n": 3000, "p": rng.binomial(3000, 0.008, 300)})
    placement = place(discover(noise, **COUNTS, method="top", top=300), noise, BANNERS)
    assert placement.gain_interval[0] < 0 < placement.gain_interval[1]
    assert "learned again from half" in placement.notes[0]


def test_the_interval_holds_the_true_gain_despite_swings(model):
    days = SITE.loc[np.tile(SITE.index, 20)].assign(day=np.arange(20).repeat(3))
    model, held = discover(SITE.assign(day=0), **COUNTS, time="day"), 0
    for seed in range(100):
        rng = np.random.default_rng(seed)
        chances = days["p"] / days["n"] * rng.gamma(25, 1 / 25, 20)[days["day"]]
        low, high = place(model, days.assign(p=rng.binomial(days["n"], chances)), BANNERS, views=1e6).gain_interval
        held += low <= 5000 - 3200 <= high
    assert 89 <= held < 100


def test_a_scorecard_is_placed_by_bands_of_rate():
    placement = place(discover(SITE, **COUNTS, method="scorecard"), FRESH, BANNERS)
    assert placement.shares["clicks"].tolist() == [1, 1, 0]


def test_overlapping_rules_are_placed_by_their_joint_rate():
    site = pd.DataFrame({"a": list("xxyy"), "b": list("uvuv"), "n": 1_000_000, "p": [3000, 6000, 7000, 14_000]})
    placement = place(discover(site, **COUNTS), site.assign(p=site["p"] + 1), BANNERS)
    assert placement.shares["clicks"].tolist() == [1, 0, 0, 0]
    assert sorted(name.count("=") for name in placement.shares.index) == [0, 1, 1, 2]


def test_a_ratio_is_refused_by_placement():
    ads = simulated.spending(0, factor=2)
    model = discover(ads, ratio="cost/sales")
    with pytest.raises(ClickstreamError, match="rules about clicks"):
        place(model, ads, BANNERS)


def test_a_new_mix_of_traffic_is_no_gain_of_context(model):
    assert place(model, FRESH[:1], BANNERS).gain == pytest.approx(0)


def test_the_interval_is_students_over_the_days_gains():
    model = discover(SITE.assign(day=0), **COUNTS, time="day")
    swings = np.array([0.7, 1.2, 0.9, 1.3, 1.0, 0.8, 1.1, 1.0])
    days = pd.concat([SITE.assign(day=at + 1, p=(SITE["p"] * swing).round()) for at, swing in enumerate(swings)])
    gains = 5000 * swings - 3200
    expected = stats.t.interval(0.95, len(gains) - 1, gains.mean(), stats.sem(gains))
    assert place(model, days, BANNERS, views=1e6).gain_interval == pytest.approx(expected)


def test_the_rules_own_days_are_split_into_alternate_ones():
    days = pd.concat([SITE.assign(day=day, p=SITE["p"] + [100 * (day % 2), 0, 0]) for day in range(16)])
    model = discover(days, **COUNTS, time="day")
    assert place(model, days, BANNERS, views=1e6).gain == pytest.approx(2100 + 3000 - 3200)


@pytest.fixture(scope="module")
def unlike_banners():
    earlier, traffic = experiments.planted(1, 60_000), experiments.planted(2, 150_000)
    return discover(earlier.drop(columns="arm"), target="y"), traffic, experiments.banners(len(traffic))


def assert_earns_nearly_all(placement, traffic):
    gain, possible = experiments.true_placement_gain(traffic, placement.chooser.shares(traffic, list("ABC")))
    assert gain > 0.9 * possible
    assert 0 < placement.gain_interval[0] < gain * placement.views < placement.gain_interval[1]


def test_banners_that_differ_by_segment_get_their_own_rates(unlike_banners, tmp_path):
    rules, traffic, banners = unlike_banners
    traffic.rename(columns={"arm": "what"}).to_csv(tmp_path / "traffic.csv", index=False)
    placement = place(rules, tmp_path / "traffic.csv", banners)
    assert placement.shown == "what" and "alike" not in placement.conclusion()
    assert_earns_nearly_all(placement, traffic)
    assert placement.banners["impressions"].max() <= 0.5 * len(traffic) + 1


def test_without_their_column_banners_are_said_to_be_taken_alike(unlike_banners):
    rules, traffic, banners = unlike_banners
    placement = place(rules, traffic.drop(columns="arm"), banners)
    assert placement.shown is None and "takes all banners to be clicked alike" in placement.conclusion()
    with pytest.raises(ClickstreamError, match=r"'device' has 'desktop'.*but the banners are 'A', 'B', 'C'"):
        place(rules, traffic, banners, shown="device")


def test_rules_about_the_banner_from_the_same_traffic_serve_too(unlike_banners):
    _, traffic, banners = unlike_banners
    placement = place(discover(traffic, target="y"), traffic, [*banners, Banner("new", "click", 0.1)])
    assert "arm" not in placement.chooser.used_attributes and "never showed 'new'" in " ".join(placement.notes)
    assert_earns_nearly_all(placement, traffic)


def test_a_banner_that_was_shown_to_likelier_clickers_is_not_the_better_one():
    traffic = experiments.targeted(0, 60_000).drop(columns="chance")
    rules = discover(experiments.targeted(1).drop(columns=["chance", "arm"]), target="y")
    placement = place(rules, traffic, [Banner("A", "click", 1.15), Banner("B", "click", 1)])
    assert placement.banners["impressions"].tolist() == pytest.approx([len(traffic), 0])
