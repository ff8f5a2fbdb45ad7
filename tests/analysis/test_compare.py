import numpy as np
import pandas as pd
import pytest
from scipy import stats

from orangecontrib.clickstream import ClickstreamError, compare, count
from orangecontrib.clickstream.analysis.change.own_rates import spread_across_days
from orangecontrib.clickstream.analysis.change.pairs import Pairs, _across_cells
from orangecontrib.clickstream.analysis.change.periods import choose_periods
from orangecontrib.clickstream.analysis.change.timeline import Timeline
from orangecontrib.clickstream.discovery.stats.evidence import Evidence
from orangecontrib.clickstream.discovery.terms import Term
from orangecontrib.clickstream.present.change import cause_listing
from orangecontrib.clickstream.rules import Condition
from tests.support.shops import ORDERS, SAFARI, SHARES, incident, shop

BROKEN, SOCIAL = {f"{SAFARI} and at >= 8": 0.25}, {"channel == 'social' and at >= 7": 4}
FEW_CELLS = {name: SHARES[name] for name in ("channel", "device", "browser")}
MOBILE_SAFARI = ("rate", "device=mobile AND browser=Safari")


def causes(change):
    return [(cause.kind, cause.rule) for cause in change.causes]


def runs_with_a_cause(runs=12, **site):
    return sum(bool(compare(shop(seed, **site), **ORDERS).causes) for seed in range(runs))


def weeks(frame):
    is_later = frame["date"] >= "2024-03-11"
    return {"before": frame[~is_later].drop(columns="date"), "after": frame[is_later].drop(columns="date")}


def visits(seed, rows=60_000, device=1.0, **columns):
    """Raw visits over two weeks. In the second, phones spend `device` times as much."""
    rng = np.random.default_rng(seed)
    day = rng.integers(14, size=rows)
    frame = pd.DataFrame({"date": pd.Timestamp("2024-03-04") + pd.to_timedelta(day, "D")})
    frame["device"] = rng.choice(["phone", "desktop", "tablet"], rows, p=[0.3, 0.6, 0.1])
    for name, values in columns.items():
        frame[name] = rng.integers(values, size=rows).astype(str)
    return frame, np.where((frame["device"] == "phone") & (day >= 7), device, 1), rng


def test_a_cause_leads_with_its_rate_on_the_days_that_are_named():
    frame = shop(0, rates={f"{SAFARI} and at >= 10": 0.25})
    broken = frame.query(f"{SAFARI} and date >= '2024-03-14'")
    change = compare(frame, **ORDERS)
    rate = change.target.format(broken["orders"].sum() / broken["visits"].sum())
    assert f"to {rate}, from Thursday 14 March on" in change.answer().lead[0]


def test_a_change_of_mix_and_a_broken_segment_are_both_named_and_add_up():
    frame = shop(0, rates=BROKEN, traffic=SOCIAL)
    change = compare(frame, **ORDERS)
    table, sums = change.to_frame(), frame.groupby(frame["date"] >= "2024-03-11")[["orders", "visits"]].sum()
    assert causes(change) == [("mix", "channel=social"), MOBILE_SAFARI] and table["kind"].iloc[-1] == "rest"
    assert [change.before, change.after] == pytest.approx(list(sums["orders"] / sums["visits"]))
    assert table["contribution"].sum() == pytest.approx(change.after - change.before, abs=1e-15)
    others = (0.45 + 0.25 + 0.1 * 1.6) / 0.8
    at_half = 0.03 * (0.5 * 0.3 + 0.5 * others) / (0.2 * 0.3 + 0.8 * others)
    lost = at_half * 0.7 / (1.7 * 3) * 0.75 * 6 / 7
    assert table["contribution"][:2].tolist() == pytest.approx([at_half - 0.03, -lost], rel=0.15)
    assert "grew from 20 % to 50 % of visits" in str(change) and "from Tuesday 12 March on" in str(change)


@pytest.mark.parametrize(
    "site",
    [{"swing": 0.2, "weekend": 1.3}, {"channel_swing": 0.25, "visits": 200_000}, {"mix_swing": 0.5, "visits": 200_000}],
    ids=["days", "a channel's rate", "the mix"],
)
def test_what_swings_from_day_to_day_is_no_cause(site):
    assert runs_with_a_cause(**site) <= 1


def test_within_the_swing_it_says_so():
    change = compare(shop(0, swing=0.1), **ORDERS)
    assert "within the usual swing" in str(change) and change.to_frame()["kind"].tolist() == ["rest"]


def test_like_weekdays_are_compared():
    periods = {"before": "2024-03-25..2024-03-29", "after": "2024-03-30..2024-03-31"}
    assert not compare(shop(0, 28, weekend=1.5), **periods, **ORDERS).causes
    fallen = compare(shop(0, 28, weekend=1.5, rates={"at >= 26": 1 / 1.5}), **periods, **ORDERS)
    assert causes(fallen) == [("overall", "everywhere")] and fallen.causes[0].contribution < 0


def test_an_outage_is_dated():
    change = compare(shop(0, rates={"9 <= at <= 10": 0.1}), **ORDERS)
    assert change.to_frame().iloc[0][["kind", "first_day", "last_day"]].tolist() == [
        "overall",
        "2024-03-13",
        "2024-03-14",
    ]


def test_the_side_that_moved_is_named_even_if_it_is_the_larger():
    assert causes(compare(shop(0, rates={"device != 'tablet' and at >= 7": 0.5}), **ORDERS)) == [
        ("rate", "device≠tablet")
    ]


def test_a_rare_value_is_not_blamed_beside_the_one_that_moved():
    shares = SHARES | {"device": {"desktop": 0.35, "mobile": 0.648, "tablet": 0.002}}
    for seed in range(8):
        fallen = shop(seed, rates={"device == 'mobile' and at >= 7": 0.5}, shares=shares)
        assert causes(compare(fallen, **ORDERS)) == [("rate", "device=mobile")]


def test_a_broken_segment_of_few_cells_is_not_taken_for_cells_that_differ():
    assert causes(compare(shop(0, rates=BROKEN, shares=FEW_CELLS), **ORDERS)) == [MOBILE_SAFARI]


def test_cells_whose_rates_wander_give_no_cause_and_hide_none():
    def first_rise(seed, factor):
        before, after, truth = incident(seed, factor)
        found = [c.rule for c in compare(before=before, after=after, **ORDERS).causes if c.kind == "rate"]
        return found and set(found[0].split(" AND ")) == truth, bool(found)

    assert sum(first_rise(seed, 1)[1] for seed in range(30)) <= 2
    assert sum(bool(first_rise(seed, 6)[0]) for seed in range(20)) >= 15


def test_cells_that_wander_far_move_neither_a_subgroup_nor_the_whole():
    reports = [incident(seed, 1, wander=0.4)[:2] for seed in range(20)]
    assert sum(bool(compare(before=before, after=after, **ORDERS).causes) for before, after in reports) <= 4


def test_a_few_large_cells_give_students_t_few_degrees_of_freedom():
    cells = count(shop(0, 1), **ORDERS)
    sizes = np.where(np.arange(len(cells)) < 12, 1e6, 1e-3)
    evidence = Evidence.of(Pairs.of(cells, sizes, sizes).counts)
    term = _across_cells(Term((), np.log(2 * stats.norm.sf(5)), 0.0), evidence)
    assert term.log_p == pytest.approx(np.log(2 * stats.t.sf(5, 12)), rel=0.01)


def test_a_small_subgroup_takes_the_swing_of_its_conditions():
    timeline = Timeline.within(count(shop(0, 56, channel_swing=0.3), **ORDERS))
    small = [Condition(*each) for each in [("device", "equal", ("tablet",)), ("country", "equal", ("BE",))]]
    for channel in SHARES["channel"]:
        own = (Condition("channel", "equal", (channel,)),)
        effects = [spread_across_days(timeline, conditions, 1.0, 20.0).effect for conditions in (own, (*own, *small))]
        assert effects[1] >= 0.9 * effects[0] > 5


def test_a_slight_change_in_a_subgroup_is_trivia():
    assert MOBILE_SAFARI not in causes(compare(shop(0, visits=5e6, rates={f"{SAFARI} and at >= 7": 0.95}), **ORDERS))


def test_a_new_campaign_with_a_poor_rate_is_mix():
    frame = shop(0, traffic={"channel == 'social' and at < 7": 0})
    change = compare(frame, **ORDERS)
    assert causes(change) == [("mix", "channel=social")] and "channel=social is new" in str(change)


def test_cells_too_thin_to_pair_take_their_offsets_from_a_model():
    frame, factor, rng = visits(0, 20_000, 0.6, a=15, b=15, c=15, d=15)
    frame["bought"] = rng.random(len(frame)) < 0.2 * factor
    assert causes(compare(frame, target="bought")) == [("rate", "device=phone")]


def test_a_rate_near_one_is_judged_by_its_failures():
    frame = shop(0, rate=0.005, rates={f"{SAFARI} and at >= 7": 4})
    change = compare(frame.assign(orders=frame["visits"] - frame["orders"]), **ORDERS)
    assert causes(change) == [MOBILE_SAFARI] and change.causes[0].contribution == pytest.approx(-0.002, rel=0.2)


@pytest.mark.parametrize("less", [0, 30])
def test_a_mean_even_a_negative_one(less):
    frame, factor, rng = visits(0, device=0.6)
    change = compare(frame.assign(profit=rng.exponential(20 * factor) - less), target="profit")
    assert causes(change) == [("rate", "device=phone")]
    assert change.causes[0].contribution == pytest.approx(-8 * 0.3, rel=0.1)


@pytest.mark.parametrize("phones", [1, 0.6])
def test_one_huge_sale_is_no_cause_and_hides_none(phones):
    frame, factor, rng = visits(0, device=phones)
    frame["revenue"] = rng.exponential(20 * factor)
    frame.loc[frame.query("device == 'tablet'")["date"].idxmax(), "revenue"] = 1e6
    assert causes(compare(frame, target="revenue")) == ([] if phones == 1 else [("rate", "device=phone")])


@pytest.mark.parametrize("currency", [0.001, 1000])
@pytest.mark.parametrize("ratio", ["cost/orders", "orders/cost"])
def test_a_ratio_whichever_way_up_and_in_any_currency(ratio, currency):
    def ads(**change):
        return shop(0, **change).assign(cost=lambda rows: rows["visits"] * currency).drop(columns="visits")

    change = compare(ads(rates=BROKEN), ratio=ratio)
    assert causes(change) == [MOBILE_SAFARI] and not compare(ads(), ratio=ratio).causes
    assert change.causes[0].contribution == pytest.approx(change.after - change.before, rel=0.3)


def test_rows_that_differ_within_a_few_cells_are_allowed_for():
    def report(seed):
        rng = np.random.default_rng(seed)
        rows = pd.DataFrame({"match": rng.choice(["exact", "broad", "phrase"], 90), "visits": 20_000})
        return rows.assign(orders=rng.binomial(20_000, 0.03 * rng.lognormal(0, 0.5, 90)))

    found = [compare(before=report(seed), after=report(seed + 99), **ORDERS).causes for seed in range(10)]
    assert sum(map(bool, found)) <= 1


def test_heavy_visitors_are_allowed_for():
    def views(seed):
        rng = np.random.default_rng(seed)
        who = rng.integers(150, size=30_000)
        rows = pd.DataFrame(
            {"visitor_id": [f"v{seed}-{each}" for each in who], "device": np.array(list("abc"))[who % 3]}
        )
        return rows.assign(clicked=rng.random(30_000) < rng.beta(0.5, 5, 150)[who])

    assert sum(bool(compare(before=views(s), after=views(s + 99), target="clicked").causes) for s in range(8)) <= 1


def test_two_inputs_give_what_one_does_and_a_column_that_tells_them_apart_is_left_out():
    frame = shop(0, rates=BROKEN, traffic=SOCIAL)
    one, later = compare(frame, **ORDERS), frame["date"] >= "2024-03-11"
    two = compare(before=frame[~later], after=frame[later], **ORDERS)
    pd.testing.assert_frame_equal(one.to_frame(), two.to_frame())
    dateless = compare(**weeks(frame.assign(week=np.where(later, "this", "last"))), **ORDERS)
    assert causes(dateless) == causes(one) and dateless.periods is None and "'week'" in " ".join(dateless.notes)
    assert causes(compare(**{side: count(rows, **ORDERS) for side, rows in weeks(frame).items()})) == causes(one)


def test_a_column_that_went_blank_does_not_turn_a_fall_into_mix():
    frame = shop(0, rates={"at >= 7": 0.6})
    change = compare(frame.assign(device=frame["device"].where(frame["date"] < "2024-03-11")), **ORDERS)
    assert causes(change) == [("overall", "everywhere")] and "'device': it is blank" in " ".join(change.notes)


def test_a_goal_that_has_stopped_altogether():
    change = compare(shop(0, rates={"at >= 7": 0}), **ORDERS)
    assert change.after == 0 and causes(change) == [("overall", "everywhere")]
    assert not compare(shop(0, rate=0), **ORDERS).causes


def test_a_funnels_step():
    frame, factor, rng = visits(0, 6000, 0.4)
    frame = frame.rename(columns={"date": "time"}).assign(session_id=np.arange(6000))
    paid = frame[rng.random(6000) < 0.8 * factor].assign(
        event="purchase", time=lambda r: r["time"] + pd.Timedelta("1min")
    )
    events = pd.concat([frame.assign(event="payment"), paid])
    change = compare(events, goal="purchase", goal_after="payment")
    assert causes(change) == [("rate", "device=phone")] and " to purchase" in str(change)


@pytest.mark.parametrize(
    ("last", "given", "periods"),
    [
        ("2024-03-27", {}, "2024-03-11..2024-03-17 2024-03-18..2024-03-24"),
        ("2024-03-14", {}, "2024-03-01..2024-03-07 2024-03-08..2024-03-14"),
        ("2024-03-09", {}, "2024-03-01..2024-03-02 2024-03-08..2024-03-09"),
        ("2024-03-02", {}, "2024-03-01 2024-03-02"),
        ("2024-03-27", {"after": "2024-03-20"}, "2024-03-13 2024-03-20"),
        ("2024-04-27", {"before": "2024-03", "after": "2024-04"}, "2024-03-01..2024-03-31 2024-04-01..2024-04-30"),
    ],
)
def test_the_periods(last, given, periods):
    days = np.arange(np.datetime64("2024-03-01"), np.datetime64(last) + 1)
    assert " ".join(map(str, choose_periods(days, **given))) == periods


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"after": "last week"}, "Cannot read the period"),
        ({"after": "2024-03-17..2024-03-11"}, "ends before"),
        ({"after": "2025-01"}, "they run from 2024-03-04 to 2024-03-17"),
        ({"before": "2024-03-04..2024-03-11", "after": "2024-03-11"}, "overlap"),
        ({"before": pd.DataFrame()}, "either one input"),
    ],
)
def test_bad_periods_are_refused(options, message):
    with pytest.raises(ClickstreamError, match=message):
        compare(shop(0), **ORDERS, **options)


def test_users_text_stays_text():
    change = compare(shop(0, rates=BROKEN).replace("Safari", "<script>x</script>"), **ORDERS)
    for page in (change._repr_html_(), change.report()):
        assert "&lt;script&gt;" in page and "<script" not in page


def test_overlapping_causes_that_pull_opposite_ways_do_not_blow_each_other_up():
    rates = {"device == 'mobile' and at >= 7": 5, f"{SAFARI} and at >= 7": 0.04}
    change = compare(shop(0, rates=rates), **ORDERS)
    mobile, safari = change.causes
    assert (mobile.rule, set(safari.rule.split(" AND "))) == ("device=mobile", {"device=mobile", "browser=Safari"})
    # Applied after the fivefold rise, the fall would take away nearly five times what that segment ever had.
    row = change.to_frame().iloc[1]
    assert 0 < -safari.contribution < 2 * row["rate_before"] * row["share_after"]
    assert abs(change.parts[-1].contribution) < 0.05 * abs(change.after - change.before)


def test_the_answer_gives_each_periods_totals_and_no_loss_for_more_traffic():
    frame = shop(0, traffic={"channel == 'social' and at >= 7": 4})
    change, later = compare(frame, **ORDERS), frame[frame["date"] >= "2024-03-11"]
    assert f"After: {later['orders'].sum():,} orders in {later['visits'].sum():,} visits." in repr(change)
    listing = cause_listing(change).frame
    assert listing["kind"][0] == "mix" and np.isnan(listing["gained"][0])
