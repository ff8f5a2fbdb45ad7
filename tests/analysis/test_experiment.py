"""The three answers of an experiment, and its messages."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

from orangecontrib.clickstream import ClickstreamError, count, experiment
from orangecontrib.clickstream.cli import cli
from orangecontrib.clickstream.present.experiment import headline
from tests.support import experiments as simulated
from tests.support.experiments import AB, true_gain

REPORT = {"treatment": "arm", "positives": "clicks", "trials": "views"}


def report(**arms):
    return pd.DataFrame([(arm, *figures) for arm, figures in arms.items()], columns=["arm", "clicks", "views"])


def said(test):
    return " ".join([*test.warnings, *test.notes])


def found(test):
    return sorted(zip(test.to_frame()["arm"], test.to_frame()["rule"], strict=True))


@pytest.fixture(scope="module")
def planted():
    frame = simulated.planted(0, 120_000)
    return frame, experiment(frame, **AB)


def test_a_rate_has_agresti_and_caffos_interval_with_alpha_shared_among_the_arms():
    arms = experiment(report(A=(30, 1000), B=(55, 1000), C=(0, 1000)), **REPORT).arms
    for arm, clicks in (("B", 55), ("C", 0)):
        own, control = (clicks + 1) / 1002, 31 / 1002
        error = np.sqrt((own * (1 - own) + control * (1 - control)) / 1002)
        row = arms.loc[arm]
        assert row["difference"] == pytest.approx((clicks - 30) / 1000)
        assert row[["difference_low", "difference_high"]].tolist() == pytest.approx(
            stats.norm.interval(0.975, own - control, error)
        )
        assert row["p"] == pytest.approx(2 * 2 * stats.norm.sf(abs(own - control) / error))
    assert arms["verdict"].tolist() == ["control", "higher", "lower"]
    katz = stats.contingency.relative_risk(56, 1002, 31, 1002).confidence_interval(0.975)
    assert arms.loc["B", ["ratio_low", "ratio_high"]].tolist() == pytest.approx(katz)


def test_the_best_is_tested_against_the_runner_up_with_alpha_shared_among_all_pairs():
    close, clear = (experiment(report(A=(30, 1000), B=(70, 1000), C=(c, 1000)), **REPORT) for c in (95, 130))
    rates = np.array([96, 71]) / 1002
    p = 2 * stats.norm.sf((rates[0] - rates[1]) / np.sqrt(rates @ (1 - rates) / 1002))
    assert p < 0.05 and close.lead.p == pytest.approx(3 * p)
    assert close.answer().lead[0] == "Ship C: it clearly beats A. B may be as good."
    assert clear.answer().lead[0] == "Ship C: it clearly beats A and B."
    assert "C for everyone gains 100 clicks per 1,000 views" in str(clear)


def test_a_mean_has_welchs_test():
    frame = simulated.with_revenue(simulated.alike_everywhere(0, 5000), 0)
    welch = stats.ttest_ind(*(frame["y"][frame["arm"] == arm] for arm in "BA"), equal_var=False)
    row = experiment(frame, **AB).arms.loc["B"]
    assert row[["p", "difference_low", "difference_high"]].tolist() == pytest.approx(
        [welch.pvalue, *welch.confidence_interval()]
    )


def test_a_small_arm_that_has_no_sale_yet_is_not_worse():
    frame = pd.DataFrame({"arm": ["A"] * 9000 + ["B"] * 1000, "y": [*range(40, 60), *[0] * 9980]})
    assert experiment(frame, **AB, split="A=9,B=1").arms["verdict"]["B"] == "cannot tell"


def test_a_ratio_is_of_two_sums_and_varies_as_its_rows_do():
    ads = simulated.spending(0, factor=1.3)
    test = experiment(ads, treatment="arm", ratio="cost/sales")
    sums = ads.groupby("arm")[["cost", "sales"]].sum()
    ratios = sums["cost"] / sums["sales"]
    errors = (ads["cost"] - ads["arm"].map(ratios) * ads["sales"]) / ads["arm"].map(sums["sales"])
    assert test.arms["rate"].tolist() == pytest.approx(ratios.tolist())
    row = test.arms.loc["B"]
    assert 1 <= (row["difference_high"] - row["difference"]) / (1.96 * np.sqrt(np.sum(errors**2))) < 1.15
    with pytest.raises(ClickstreamError, match="needs a value"):
        test.predict(ads)
    assert experiment(ads, treatment="arm", ratio="cost/sales", value=-1).best_arm == "A"


def test_a_visitor_who_is_seen_many_times_is_one():
    frame = simulated.alike_everywhere(1, 4000, (1, 1.2))[["arm", "y"]].assign(visitor_id=range(4000))
    once, often = (experiment(rows, **AB).arms.loc["B"] for rows in (frame, frame.loc[frame.index.repeat(20)]))
    widths = [row["difference_high"] - row["difference_low"] for row in (once, often)]
    assert widths[1] == pytest.approx(widths[0], rel=0.25)


def test_it_says_how_many_more_visitors_it_needs():
    test = experiment(report(A=(500, 10_000), B=(540, 10_000)), **REPORT)
    by_the_book = (1.96 + 0.8416) ** 2 * (0.05 * 0.95 + 0.054 * 0.946) / 0.004**2
    assert test.arms["more_data"]["B"] * 10_000 == pytest.approx(by_the_book, rel=0.01)
    assert "77,000 more views" in repr(test)
    assert "more visitors" in repr(experiment(simulated.heavy_visitors(0), **AB))
    assert experiment(report(A=(50_000, 10**6), B=(50_100, 10**6)), **REPORT).arms["verdict"]["B"] == "alike"


def test_an_uneven_split_is_told_unless_it_was_intended():
    frame = report(A=(500, 10_000), B=(480, 9400))
    assert "The split is not even: variant 'A' has 51.5 %" in said(experiment(frame, **REPORT))
    assert not experiment(frame, **REPORT, split={"A": 52, "B": 48}).warnings
    assert "not as intended" in said(experiment(frame, **REPORT, split="A=90,B=10"))


def test_a_split_that_passed_is_told_too():
    uneven = report(A=(900, 9000), B=(100, 1000))
    options = {"treatment": "arm", "control": "A", "positives": "clicks", "trials": "views"}
    assert "was checked" not in str(experiment(uneven, **options))
    assert "The split was checked, and looks as intended." in str(experiment(uneven, **options, split="A=90,B=10"))
    frame = simulated.alike_everywhere(0)
    assert headline(experiment(frame, **AB)).endswith("The split was checked, and looks even")
    assert "was checked" not in str(experiment(frame, **AB, adjust="device"))


@pytest.mark.parametrize(
    ("tablets", "others", "value", "exception"),
    [
        (0.5, 1.5, 1, "But B loses to A where device=tablet (−"),
        (1.5, 0.5, 1, "But B beats A where device=tablet (+"),
        (1.5, 0.5, -1, "But B loses to A where device=tablet (+"),
        (1.05, 2, 1, None),
    ],
)
def test_the_headline_names_a_subgroup_in_which_the_winner_loses(tablets, others, value, exception):
    rng = np.random.default_rng(0)
    frame = simulated.circumstances(rng, 60_000)
    factors = np.where(frame["device"] == "tablet", tablets, others)
    test = experiment(simulated.dealt(rng, frame, 0.1 * np.column_stack([factors**0, factors])), **AB, value=value)
    for text in (headline(test), " ".join(test.answer().lead)):
        assert exception in text if exception else "But " not in text


def test_a_yes_or_no_column_and_a_ratio_are_called_by_their_names():
    frame = simulated.alike_everywhere(0).rename(columns={"y": "signed_up"})
    test = experiment(frame, **AB | {"target": "signed_up"})
    assert "rows with" not in f"{test}{test.report()}".lower() and "the rate of signed_up is" in str(test)
    assert f"gains {100 * test.arms['difference']['B']:.2f} percentage points" in str(test)
    costs = frame.assign(cost=frame.pop("age"), orders=frame.pop("signed_up"))
    assert "  Cost per order  " in str(experiment(costs, treatment="arm", ratio="cost/orders"))


def test_heavy_visitors_are_no_uneven_split_and_make_no_column_differ():
    frame = simulated.heavy_visitors(0)
    assert abs((frame["arm"] == "A").mean() - 0.5) > 0.04
    for data, options in ((frame, AB), (count(frame, target="y"), {"treatment": "arm", "control": "A"})):
        assert not said(experiment(data, **options))


def test_the_planted_subgroups_are_found_and_the_policy_earns_the_gain(planted):
    frame, test = planted
    assert found(test) == [("B", "device=mobile"), ("C", "section=sport AND age < 50"), ("C", "source=email")]
    mobile = frame[frame["device"] == "mobile"].groupby("arm")["y"].mean()
    assert test.to_frame()["ratio"][0] == pytest.approx(mobile["B"] / mobile["A"])
    gain, possible = true_gain(frame, test.predict(frame)["arm"])
    assert gain > 0.95 * possible and len(test.policy) <= 5
    low, high = test.gain_interval
    assert 0 < low < gain < high < 1.6 * gain


@pytest.mark.parametrize("is_revenue", [False, True])
def test_an_arm_that_is_better_by_one_factor_for_everyone_has_no_subgroup(is_revenue):
    frame = simulated.alike_everywhere(2, 60_000, (1, 2), rate=0.07)
    test = experiment(simulated.with_revenue(frame, 2) if is_revenue else frame, **AB)
    assert not found(test) and test.policy["arm"].tolist() == ["B"] and test.gain == 0


def test_subgroups_are_found_in_revenue_in_reports_and_in_ratios():
    revenue = experiment(simulated.with_revenue(simulated.planted(1, 200_000), 1), **AB)
    daily = experiment(simulated.daily_report(0, on_mobiles=1.2), **REPORT)
    ads = experiment(simulated.spending(0, 2000, on_mobiles=2), treatment="arm", ratio="cost/sales")
    assert all(("B", "device=mobile") in found(test) for test in (revenue, daily, ads))


def test_a_reports_rows_are_paired_across_the_arms():
    row = experiment(simulated.daily_report(0, spread=0.4, factor=1.05), **REPORT).arms.loc["B"]
    assert 1 < row["ratio_low"] < 1.05 < row["ratio_high"] < 1.1


def test_exposures_that_differ_by_segment_are_no_subgroup():
    frame = simulated.daily_report(0, spread=0)
    frame.loc[(frame["arm"] == "B") & (frame["device"] == "mobile"), ["views", "clicks"]] *= 3
    ratio = experiment(frame, treatment="arm", ratio="clicks/views")
    assert not found(ratio) and not found(experiment(frame, **REPORT, adjust="device"))


def test_the_arms_share_alpha_in_the_search():
    def with_arms(names):
        rows = [(arm, side, 1000, 20_000) for arm in names for side in "xy"]
        frame = pd.DataFrame(rows, columns=["arm", "side", "clicks", "views"])
        frame.loc[2, "clicks"] = 1180
        return found(experiment(frame, **REPORT))

    assert with_arms("AB") and not with_arms("ABCDEFGHIJKL")


def test_a_costly_arm_goes_only_to_those_who_respond_enough():
    frame, costs = simulated.alike_everywhere(0, 100_000), np.array([0, 0.3])
    test = experiment(frame, **AB, value=10, cost={"B": 0.3})
    gain, possible = true_gain(frame, test.predict(frame)["arm"], 10, costs)
    assert gain > 0.85 * possible and test.gain_interval[0] < gain < test.gain_interval[1]


def test_a_policy_that_follows_noise_shows_no_gain():
    frame = simulated.alike_everywhere(3, 30_000, (1, 1))
    noise = np.random.default_rng(3).integers(12, size=(len(frame), 2)).astype(str)
    frame[["u", "v"]] = np.char.add("x", noise)
    # Every tenth of a subgroup passes here, so only held-out units can tell.
    test = experiment(frame, **AB, alpha=1, depth=1)
    assert test.gain_interval[0] <= 0


def test_a_result_of_the_test_is_left_out():
    frame = simulated.alike_everywhere(0, 40_000)
    opened = np.random.default_rng(9).random(len(frame)) < np.where(frame["arm"] == "B", 0.5, 0.2)
    test = experiment(frame.assign(opened=opened), **AB)
    assert "No subgroup uses 'opened'" in said(test) and "`adjust`" in said(test) and not found(test)


@pytest.mark.parametrize("options", [{"propensity": "chance"}, {"adjust": "returning", "ignore": "chance"}])
def test_arms_that_were_targeted_are_weighed(options):
    frame = simulated.targeted(0, 60_000)
    assert experiment(frame, **AB).arms["verdict"]["B"] == "higher"
    test = experiment(frame, **AB, **options)
    weighted = frame.assign(w=1 / frame["chance"], wy=frame["y"] / frame["chance"]).groupby("arm")[["w", "wy"]].sum()
    assert test.arms["rate"].tolist() == pytest.approx((weighted["wy"] / weighted["w"]).tolist(), rel=0.01)
    assert test.arms["p"]["B"] > 0.05 and not found(test) and "differs between" not in said(test)
    assert ("This is no experiment" in said(test)) == ("adjust" in options)


def test_weights_widen_the_interval_and_may_all_differ():
    rng = np.random.default_rng(0)
    of_b = rng.uniform(0.02, 0.98, 20_000)
    is_b = rng.random(len(of_b)) < of_b
    frame = pd.DataFrame({"arm": np.where(is_b, "B", "A"), "y": rng.random(len(of_b)) < of_b / 2})
    weights = 1 / np.where(is_b, of_b, 1 - of_b)
    rates = {arm: np.average(frame["y"], weights=weights * (frame["arm"] == arm)) for arm in "AB"}
    errors = weights * (frame["y"] - frame["arm"].map(rates)) / len(frame)
    row = experiment(frame.assign(chance=1 / weights), **AB, propensity="chance").arms.loc["B"]
    assert row["rate"] == pytest.approx(rates["B"], rel=0.002)
    assert 0.97 < (row["difference_high"] - row["difference_low"]) / (3.92 * np.sqrt(np.sum(errors**2))) < 1.25


def test_many_attributes_are_adjusted_for_one_by_one():
    frame = simulated.targeted(1, 20_000).drop(columns="chance")
    test = experiment(frame, **AB, adjust="returning,device,source,section,age")
    assert test.arms["trials"].sum() == len(frame) and test.arms["p"]["B"] > 0.05


def by_days(shares_of_b, rates, rows=4000):
    rng = np.random.default_rng(0)
    day = np.repeat(np.arange(len(rates)), rows)
    is_b = rng.random(len(day)) < np.array(shares_of_b)[day]
    frame = {"date": pd.Timestamp("2024-03-01") + pd.to_timedelta(day, "D"), "arm": np.where(is_b, "B", "A")}
    return pd.DataFrame(frame).assign(y=rng.random(len(day)) < np.array(rates)[day])


def test_arms_are_compared_on_the_same_days_and_with_each_day_weighed_alike():
    late = experiment(by_days([0, 0, 0.5, 0.5], [0.1, 0.1, 0.3, 0.3]), **AB)
    assert "Left out 2 days on which variant 'B' did not run" in said(late)
    ramped = experiment(by_days([0.1, 0.1, 0.5, 0.5], [0.1, 0.1, 0.3, 0.3]), **AB)
    assert "change from day to day" in said(ramped)
    assert all(abs(test.arms["difference"]["B"]) < 0.04 for test in (late, ramped))


def test_a_visitor_in_two_arms_is_named():
    frame = simulated.heavy_visitors(0, 500)
    twice = frame["visitor_id"][frame["visitor_id"].duplicated()].index[0]
    frame.loc[twice, "arm"] = "A" if frame["arm"][twice] == "B" else "B"
    expected = f"1 of 500 visitors, such as {frame['visitor_id'][twice]!r}, was in more than one variant"
    assert expected in said(experiment(frame, **AB))


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (by_days([0, 0], [0.1, 0.1]), {}, "only one variant, 'A'"),
        (by_days([0.5], [0.1]), {"control": "Z"}, "no variant to take for the control, called 'Z'; there are 'A', 'B'"),
        (by_days([0, 0, 1], [0.1] * 3), {}, "Variant 'B' ran on 2024-03-03, and the variants share no days"),
        (by_days([0.5], [0.1]), {"treatment": "arms"}, "'arms'; did you mean 'arm'"),
        (by_days([0.5], [0.1]), {"treatment": None}, "Name the treatment"),
        (by_days([0.5], [0.1]), {"treatment": "y"}, "'y' gives the outcome"),
        (by_days([0.5], [0.1]), {"cost": {"C": 1}}, "no variant for the cost, called 'C'"),
        (by_days([0.5], [0.1]), {"cost": "B"}, "must give numbers by variant"),
        (by_days([0.5], [0.1]), {"split": "A=1"}, "The split lacks the variant 'B'"),
        (by_days([0.5], [0]), {}, "no variant can differ"),
        (by_days([0.5], [0.1]).assign(p=0.0), {"propensity": "p"}, "are over 0 and up to 1, but 'p' has 0"),
        (by_days([0.5], [0.1]).assign(arm=range(4000)), {}, "4,000 values.*the most variants are 200"),
        (by_days([0.5], [0.1]).assign(c=lambda rows: rows["arm"] + "x"), {"adjust": "c"}, "hardly ever shown"),
    ],
)
def test_bad_input_is_named(frame, options, message):
    with pytest.raises(ClickstreamError, match=message):
        experiment(frame, **AB | options)


def test_dozens_of_arms_may_be_numbers_with_a_row_each():
    frame = pd.DataFrame({"arm": range(40), "views": 20_000, "clicks": [400 + at % 7 for at in range(39)] + [600]})
    test = experiment(frame, **REPORT, control=3)
    assert test.control == "3" and list(test.arms.index[test.arms["verdict"] == "higher"]) == ["39"]


def test_an_arm_of_a_few_lucky_trials_is_not_the_best():
    test = experiment(report(A=(500, 10_000), B=(600, 10_000), C=(1, 3)), **REPORT)
    assert test.best_arm == "B"


def test_a_sample_of_the_negatives_keeps_most_of_the_precision():
    frame = simulated.alike_everywhere(0, 40_000)[["arm", "y"]]
    sample = frame[(frame["y"] == 1) | (frame.index % 10 == 0)].assign(w=lambda rows: np.where(rows["y"], 1, 10))
    whole, part = experiment(frame, **AB).arms.loc["B"], experiment(sample, **AB, sampling_weight="w").arms.loc["B"]
    assert 1.1 < (part["ratio_high"] / part["ratio_low"] - 1) / (whole["ratio_high"] / whole["ratio_low"] - 1) < 1.5


def test_a_ratios_subgroups_are_found_beside_an_attribute_too_fine_to_pair():
    ads = simulated.spending(0, 2000, on_mobiles=2).assign(bid=np.arange(2000) % 701 / 7)
    options = {"treatment": "arm", "ratio": "cost/sales", "by": "device,source,bid"}
    assert found(experiment(ads, **options)) == [("B", "device=mobile")]
    with pytest.raises(ClickstreamError, match="In variant 'B' the denominator of cost/sales is 0"):
        experiment(ads.assign(sales=ads["sales"] * (ads["arm"] == "A")), **options)


def test_users_text_stays_text_in_a_notebook():
    page = experiment(report(**{"A": (30, 1000), "<script>": (90, 1000)}), **REPORT, control="A")._repr_html_()
    assert "&lt;script&gt;" in page and "<script>" not in page


def test_the_command_prints_the_answers_or_json(tmp_path):
    frame = simulated.planted(0, 30_000, rate=0.1).drop(columns="age")
    test = experiment(frame, **AB)
    frame.to_csv(path := tmp_path / "rows.csv", index=False)

    def run(*more):
        result = CliRunner().invoke(cli, ["experiment", str(path), "--treatment", "arm", "--target", "y", *more])
        assert result.exit_code == 0, result.output
        return result.stdout

    assert all(part in run("--cost", "B=0.001") for part in ("Which variant wins?", "device=mobile", "everyone else"))
    pd.testing.assert_frame_equal(pd.DataFrame(json.loads(run("--json"))), test.to_frame())
    assert [row["arm"] for row in json.loads(run("--json", "--show", "arms"))] == ["A", "B", "C"]


def test_one_huge_sale_hides_no_subgroup():
    frame = simulated.with_revenue(simulated.planted(1, 100_000).drop(columns="age"), 1)
    frame.loc[frame.query("arm == 'A' and device == 'mobile' and y > 0").index[0], "y"] = 1e6
    assert ("B", "device=mobile") in found(experiment(frame, **AB))


def test_amounts_that_come_in_few_large_pieces_make_no_subgroup():
    frame = simulated.with_revenue(simulated.alike_everywhere(0, 30_000, (1, 1)), 0)
    frame["y"] *= np.where((frame["device"] == "tablet") & (frame["source"] == "direct"), 200, 1)
    assert not found(experiment(frame, **AB))


def test_the_gains_interval_is_across_visitors():
    frame = simulated.planted(0, 30_000, rate=0.1).drop(columns="age").assign(visitor_id=range(30_000))
    once, often = (experiment(rows, **AB) for rows in (frame, frame.loc[frame.index.repeat(5)]))
    assert often.advice.held_out == "visitors"
    assert np.ptp(often.gain_interval) == pytest.approx(np.ptp(once.gain_interval), rel=0.35)
