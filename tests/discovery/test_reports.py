"""What a report holds beside its outcome: metrics, codes and words. And ratios as the outcome."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from orangecontrib.clickstream import ClickstreamError, count, discover
from orangecontrib.clickstream.base.progress import SILENT
from orangecontrib.clickstream.counts.metrics import Metric
from orangecontrib.clickstream.events import read_events
from orangecontrib.clickstream.options import ReadSettings
from orangecontrib.clickstream.pipeline.merged import merge_chosen
from tests.support import simulated
from tests.support.simulated import REPORT
from tests.support.tables import COUNTS, texts


def ad_report(seed=0):
    """The names say nothing, as in a language that we do not know."""
    frame, rng = simulated.report(seed, factor=2), np.random.default_rng(seed)
    return frame.assign(
        a=(frame["clicks"] / frame["views"]).round(4),
        b=(frame["clicks"] * rng.uniform(0.2, 0.9, len(frame))).round(2),
        c=rng.binomial(frame["clicks"], 0.02),
        d=rng.uniform(1, 30, len(frame)).round(1),
        e=rng.integers(24, size=len(frame)),
    )


def test_metrics_are_shown_beside_the_rules_and_never_in_them():
    frame = ad_report()
    model = discover(frame, **REPORT)
    assert texts(model) == ["suit=spade"] and model.metrics == ("a (mean)", "b", "c", "d (mean)")
    assert {"e", "rank"} <= set(model.attributes)
    spades, shown = frame[frame["suit"] == "spade"], model.to_frame().iloc[0]
    assert shown[["b", "c"]].tolist() == pytest.approx(spades[["b", "c"]].sum().tolist())
    assert shown[["a (mean)", "d (mean)"]].tolist() == pytest.approx(
        np.average(spades[["a", "d"]], 0, spades["views"]), 1e-3
    )


def test_the_user_can_make_a_metric_an_attribute():
    assert count(ad_report(), **REPORT, by="suit,d").names == ["suit", "d"]


def test_a_report_with_one_other_number_is_broken_down_by_it_unless_it_has_days():
    frame = pd.DataFrame({"bid": np.linspace(0.1, 2, 20), "n": 1000, "p": [50] * 10 + [150] * 10})
    assert count(frame, **COUNTS).names == ["bid"]
    assert count(frame.assign(date=pd.date_range("2024-01-01", periods=20)), **COUNTS).names == []


def kind_of_x(frame, **options):
    counts = count(frame, **options)
    return counts.attributes[counts.index("x")].kind


def test_whole_numbers_with_holes_between_them_are_codes_in_a_report():
    frame = simulated.report(0).drop(columns="page")
    codes = np.resize([2, 7, 10, 15, 16, 18, 19, 20, 63, 64, 100, 107, 113], len(frame))
    assert kind_of_x(frame.assign(x=codes), **REPORT) == "nominal"
    assert kind_of_x(frame.assign(x=np.resize(np.arange(20, 90, 5), len(frame))), **REPORT) == "numeric"


@pytest.mark.parametrize(
    ("chances", "share_of_zero", "kind"),
    [
        (np.tile([0.05, 0.3], 16), 0, "nominal"),
        (np.linspace(0.05, 0.3, 32), 0, "numeric"),
        (np.tile([0.05, 0.3], 16), 0.8, "numeric"),
    ],
)
def test_whole_numbers_whose_neighbours_are_unlike_are_codes_in_raw_rows(chances, share_of_zero, kind):
    rng = np.random.default_rng(0)
    numbers = np.where(rng.random(30_000) < share_of_zero, 0, rng.integers(32, size=30_000))
    assert kind_of_x(pd.DataFrame({"x": numbers, "y": rng.random(30_000) < chances[numbers]}), target="y") == kind


def test_numbered_browsers_are_codes_by_their_name():
    frame = pd.DataFrame({"Browser": [1, 2, 3, 4] * 5, "y": [0, 1] * 10})
    assert count(frame, target="y").attributes[0].kind == "nominal"


def orders():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"device": rng.choice(["phone", "desktop"], 5000), "bought": rng.random(5000) < 0.1})
    frame["revenue"] = (frame["bought"] * rng.lognormal(3, 1, 5000)).round(2)
    frame.loc[frame["bought"].idxmax(), "revenue"] = 0
    return frame


def test_one_free_order_does_not_hide_that_revenue_gives_the_target_away():
    assert count(orders(), target="bought").names == ["device"]


def test_what_gives_a_numeric_target_away_is_left_out():
    frame = orders().assign(with_tax=lambda frame: frame["revenue"] * 1.21, bought=lambda frame: frame["revenue"] > 0)
    assert count(frame, target="revenue").names == ["device"]


def queries(seed, factor):
    rng = np.random.default_rng(seed)
    words = ["free", "shoes", "red", "cheap", "near", "boots", "sale", "kids", "best", "running"]
    text = [f"{' '.join(rng.choice(words, 2, replace=False))}-{row}" for row in range(600)]
    frame = simulated.report(seed, 600)[["views", "clicks"]].assign(Query=text)
    has_free = frame["Query"].str.contains("free")
    frame["Query"] = frame["Query"].where(rng.random(600) < 0.7, frame["Query"].str.upper())
    return frame.assign(clicks=np.where(has_free, rng.binomial(frame["clicks"], factor), frame["clicks"])), has_free


@pytest.mark.parametrize("words", [(), "Query"])
def test_a_report_by_query_gets_rules_on_words(words):
    frame, has_free = queries(0, 0.5)
    model = discover(frame, **REPORT, words=words)
    assert texts(model) == ['Query has "free"'] and model.rules[0].trials == frame["views"][has_free].sum()
    fresh = pd.DataFrame({"Query": ["Free!", "freedom", "/buy/free-shoes?x", None]})
    assert model.predict(fresh)["segment"].tolist() == ["low", "default", "low", "default"]


def test_words_without_an_effect_make_no_rules():
    assert sum(bool(discover(queries(seed, 1)[0], **REPORT).rules) for seed in range(12)) <= 1


def test_a_ratio_is_that_of_two_sums_with_zeros_on_either_side():
    frame = simulated.spending(0, factor=3)
    frame.loc[(frame["sales"] > 0).idxmax(), "cost"] = 0
    model = discover(frame, ratio="cost/sales")
    spades = frame[frame["suit"] == "spade"]
    assert (spades["sales"] == 0).any() and texts(model) == ["suit=spade"]
    assert model.rules[0].rate == pytest.approx(spades["cost"].sum() / spades["sales"].sum())
    assert model.baselines[0].rate == pytest.approx(frame["cost"].sum() / frame["sales"].sum())
    assert model.predict(spades)["rate"].tolist() == pytest.approx([model.rules[0].rate] * len(spades), rel=0.02)


def test_a_ratio_has_the_same_rules_in_any_currency_and_either_way_up():
    frame = simulated.spending(1, factor=2.5)
    (usual,) = discover(frame, ratio="cost/sales")
    (in_cents,) = discover(frame.assign(cost=100 * frame["cost"]), ratio="cost/sales")
    (inverse,) = discover(frame, ratio="sales/cost")
    assert (in_cents.log10_p, inverse.log10_p) == pytest.approx((usual.log10_p, usual.log10_p), rel=1e-3)
    assert (usual.direction, inverse.direction) == ("high", "low")


def test_noise_in_a_ratio_makes_no_rules():
    assert sum(bool(discover(simulated.spending(seed), ratio="cost/sales").rules) for seed in range(20)) <= 1


def test_a_ratio_names_the_column_that_it_lacks():
    with pytest.raises(ClickstreamError, match="sale"):
        discover(simulated.spending(0), ratio="cost/sale")


def test_a_subgroup_with_a_cost_and_no_sales_leaves_the_other_factors_right():
    rng = np.random.default_rng(1)
    ads = pd.DataFrame({"age": rng.choice(list("abcd"), 600), "channel": rng.choice(list("uvwxyz"), 600)})
    ads["cost"] = rng.gamma(4, 25, 600)
    ads["sales"] = rng.poisson(ads["cost"] / np.where(ads["age"] == "a", 60, 20) * (ads["channel"] != "z"))
    model = discover(ads, ratio="cost/sales")
    rates = model.predict(pd.DataFrame({"age": list("abb"), "channel": list("uuz")}))["rate"]
    assert rates[:2].tolist() == pytest.approx([60, 20], rel=0.1) and 1e4 < rates[2] < np.inf


def test_in_a_sparse_report_names_tell_the_totals_from_the_averages():
    rng = np.random.default_rng(0)
    frame = simulated.random_columns(rng, 3000).assign(views=rng.geometric(0.3, 3000))
    frame["clicks"] = rng.binomial(frame["views"], 0.05)
    frame["Cost"] = frame["clicks"] * rng.uniform(1, 3, 3000).round(2)
    frame["Avg. CPC"] = (frame["Cost"] / frame["clicks"]).fillna(0)
    frame["Posição"] = rng.integers(10, 300, 3000) / 10
    frame["Discount %"] = rng.choice([5, 10, 25], 3000)
    counts = count(frame, **REPORT)
    is_total = {metric.name: metric.weights is None for metric in counts.metrics}
    assert is_total == {"Cost": True, "Avg. CPC": False, "Posição": False} and "Discount %" in counts.names


def test_a_constant_column_does_not_keep_the_words_from_being_tried():
    assert texts(discover(queries(0, 0.5)[0].assign(Currency="EUR"), **REPORT)) == ['Query has "free"']


def test_a_quotient_of_two_totals_is_that_of_their_sums():
    frame = ad_report()
    frame["cost per sale"] = (frame["b"] / frame["c"]).replace(np.inf, 0).round(2)
    frame["cpm"] = (1000 * frame["b"] / frame["views"]).round(2)
    sums, shown = frame[frame["suit"] == "spade"].sum(numeric_only=True), discover(frame, **REPORT).to_frame().iloc[0]
    wanted = [sums["b"] / sums["c"], 1000 * sums["b"] / sums["views"]]
    assert shown[["cost per sale (mean)", "cpm (mean)"]].tolist() == pytest.approx(wanted)


def test_the_ads_that_differ_are_named_if_they_are_the_only_attribute():
    rng = np.random.default_rng(0)
    chances = np.append(0.05, 0.01 * rng.lognormal(0, 0.6, 39))
    ads = pd.DataFrame({"ad": np.repeat([f"ad{each}" for each in range(40)], 3), "n": 20_000})
    assert "ad=ad0" in texts(discover(ads.assign(p=rng.binomial(20_000, np.repeat(chances, 3))), **COUNTS, top=5))


def test_a_label_that_only_rows_with_a_sale_have_gives_the_ratio_away():
    frame = simulated.spending(1)
    frame.loc[:20, "cost"] = 0
    frame["kind of sale"] = np.where(frame["sales"] > 0, "order", None)
    counts = count(frame, ratio="cost/sales")
    assert "kind of sale" not in counts.names and "suit" in counts.names


def test_a_report_by_date_alone_is_broken_down_by_weekday():
    days = pd.date_range("2024-01-01", periods=84)
    clicks = np.random.default_rng(0).binomial(5000, np.where(days.day_of_week == 6, 0.04, 0.02))
    frame = pd.DataFrame({"Date": days, "Impressions": 5000, "Clicks": clicks})
    on_the_canvas = merge_chosen(read_events(frame, ReadSettings()), {}, SILENT).counts
    assert texts(discover(on_the_canvas)) == ["weekday=Sunday"]
    with pytest.raises(ClickstreamError, match=r"context.* weekday"):
        discover(frame, positives="Clicks", trials="Impressions")


def test_a_quotient_is_blank_where_a_rule_has_none_of_its_denominator():
    counts = count(ad_report(), **REPORT)
    is_spade = counts.attribute_frame()["suit"].eq("spade").to_numpy()
    per_sale = Metric("cost per sale", counts.trials, np.where(is_spade, 0.0, 1.0))
    (rule,) = discover(replace(counts, metrics=(per_sale,))).rules
    assert np.isnan(rule.metrics[0])
