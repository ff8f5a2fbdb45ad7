import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from orangecontrib.clickstream import ClickstreamError, discover, evaluate
from orangecontrib.clickstream.analysis.scores import f_measure
from orangecontrib.clickstream.base.errors import Cancelled
from orangecontrib.clickstream.base.progress import Progress
from tests.support.tables import COUNTS, as_raw_rows, random_table

TRAIN = pd.DataFrame({"a": list("hld"), "n": 10_000, "p": [3000, 1000, 2000]})
TEST = pd.DataFrame({"a": list("hld"), "n": [100, 200, 700], "p": [40, 10, 150]})


def test_every_figure_by_hand():
    result = evaluate(TRAIN, **COUNTS, test=TEST)
    assert result.confusion.to_numpy().tolist() == [[190, 10], [60, 40], [550, 150]]
    rows = as_raw_rows(TEST)
    rates = discover(TRAIN, **COUNTS).predict(rows)["rate"]
    precision = 40 / (40 + 60 * 200 / 800)
    expected = {
        "rate": 0.2, "rate_high": 0.4, "rate_low": 0.05, "rate_default": 150 / 700,
        "coverage_high": 0.1, "coverage_low": 0.2, "coverage_default": 0.7,
        "weighted_bias": 200 * (0.2 - 0.05) + 100 * (0.4 - 0.2),
        "rules": 2, "mean_length": 1, "weighted_length": 1, "redundancy": 1,
        "precision_high": precision, "recall_high": 0.2, "f1_high": 2 * precision * 0.2 / (precision + 0.2),
        "precision_low": 47.5 / 57.5, "recall_low": 190 / 800,
        "auc": metrics.roc_auc_score(rows["y"], rates), "log_loss": metrics.log_loss(rows["y"], rates),

    }  # fmt: skip
    assert result.summary["mean"][list(expected)].to_dict() == pytest.approx(expected)
    assert result.summary["mean"]["calibration_error"] == pytest.approx((10 + 10 + 10) / 1000, rel=0.02)
    assert result.rules.set_index("rule").loc["a=h", ["rate", "held_out_rate"]].tolist() == [0.3, 0.4]
    assert np.interp([0.1, 0.8], *result.gain.to_numpy().T) == pytest.approx([0.2, 0.95])


def test_the_thesis_f_measure():
    assert f_measure(81.28, 19.63, 0.5) == pytest.approx(39.7, abs=0.05)


def test_folds_do_not_depend_on_merging_or_threads():
    frame = random_table(3, rows=300, numeric=1)
    merged = evaluate(frame, **COUNTS, folds=3, repeats=2, threads=1, scheme="trials")
    pd.testing.assert_frame_equal(
        evaluate(as_raw_rows(frame), target="y", folds=3, repeats=2, threads=3).summary, merged.summary
    )
    assert merged.confusion.sum().tolist() == pytest.approx([(frame["n"] - frame["p"]).sum(), frame["p"].sum()])
    assert merged.summary.loc["weighted_bias", "mean"] == pytest.approx(merged.folds["weighted_bias"].sum() / 2)


def test_bounds_picked_from_noise_gain_nothing_on_held_out_rows():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((3000, 5))).assign(y=rng.random(3000) < 0.3)
    options = {"method": "top", "measure": "significance", "conditions": "interval", "depth": 2, "top": 30}
    rules = evaluate(frame, target="y", folds=5, repeats=1, direction="high", **options).rules
    assert rules["rate"].mean() > 0.38
    assert rules["held_out_positives"].sum() / rules["held_out_trials"].sum() == pytest.approx(0.3, abs=0.05)


def test_the_luckiest_rules_of_noise_fall_back_when_held_out():
    rng = np.random.default_rng(0)
    noise = pd.DataFrame({"page": [f"p{n}" for n in range(500)], "n": 3000, "p": rng.binomial(3000, 0.02, 500)})
    best = evaluate(noise, **COUNTS, method="top", direction="high", repeats=1).rules[:10]
    assert best["rate"].mean() > 0.026 and best["held_out_rate"].mean() == pytest.approx(0.02, abs=0.003)


def test_folds_by_visitor_expose_rules_that_only_know_the_visitor():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"who": [f"v{n}" for n in range(300)], "n": 200, "p": rng.binomial(200, rng.beta(1, 3, 300))})
    options = {**COUNTS, "visitor": "who", "by": "who", "clustered": False, "folds": 3, "repeats": 1}
    schemes = ("trials", "visitors", "folds")
    aucs = [evaluate(frame, **options, scheme=scheme).summary.loc["auc", "mean"] for scheme in schemes]
    assert aucs[0] > 0.65 and aucs[1:] == pytest.approx([0.5, 0.5])


def seasons():
    days = pd.date_range("2024-01-01", "2024-02-29").repeat(2)
    frame = pd.DataFrame({"day": days, "a": ["x", "y"] * 60, "n": 1000})
    return frame.assign(p=np.where((frame["a"] == "x") == (days.month == 1), 200, 100))


def test_the_future_and_the_months_show_a_rule_that_turned():
    future = evaluate(seasons(), **COUNTS, time="day", scheme="future", train_share=31 / 60)
    assert future.folds["test"].tolist() == ["from 2024-02-01"]
    assert future.summary.loc[["rate_high", "rate_default"], "mean"].tolist() == [0.1, 0.2]
    assert future.rules["verdict"].tolist() == ["reversed"]
    matrix = evaluate(seasons(), **COUNTS, time="day", scheme="months", method="thesis").matrix()
    np.testing.assert_allclose(matrix, [[3100, -2900], [-3100, 2900]], rtol=0.02)


def test_learners_side_by_side_and_other_targets():
    def constant(train):
        return lambda test: np.full(len(test), train.rate)

    assert evaluate(TRAIN, **COUNTS, learners={"flat": constant}, repeats=1).summary.loc["auc", "mean"] == 0.5
    assert list(evaluate(TRAIN, **COUNTS, method="thesis,scorecard", folds=2).results) == ["thesis", "scorecard"]
    frame = random_table(1, numeric=1, rows=400)
    assert len(evaluate(frame, target="a0", target_kind="nominal", folds=2, repeats=1).results) == frame["a0"].nunique()
    assert evaluate(frame, target="x0", folds=4).summary.loc["rmse", "mean"] == pytest.approx(
        frame["x0"].std(), rel=0.05
    )


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (TRAIN, {"scheme": "future"}, "time"),
        (TRAIN, {"scheme": "visitors"}, "visitor"),
        (TRAIN, {"folds": 1}, "at least 2"),
        (TRAIN.assign(p=[1, 0, 0]), {}, "Learning from other folds: The rate of p is 0 %"),
    ],
)
def test_plain_messages(frame, options, message):
    with pytest.raises(ClickstreamError, match=message):
        evaluate(frame, **COUNTS, **options)


def test_cancelling():
    with pytest.raises(Cancelled):
        evaluate(TRAIN, **COUNTS, progress=Progress(cancelled=lambda: True))


def test_repeats_do_not_narrow_the_calibrations_intervals():
    first = evaluate(TRAIN, **COUNTS, learners={"flat": lambda train: lambda test: np.full(len(test), 0.2)}).calibration
    expected = stats.binomtest(6000, 30_000).proportion_ci(method="wilson")
    assert first.loc[0, ["rate_low", "rate_high"]].tolist() == pytest.approx(expected)


def test_single_rules_are_judged_on_a_third_held_out():
    rules = evaluate(TRAIN, **COUNTS, repeats=1).rules
    assert rules["held_out_trials"].mean() == pytest.approx(10_000 / 3, rel=0.05)


def test_a_prediction_of_zero_costs_as_much_as_half_a_positive():
    result = evaluate(TRAIN, **COUNTS, test=TEST, learners={"never": lambda train: lambda test: np.zeros(len(test))})
    expected = metrics.log_loss(as_raw_rows(TEST)["y"], np.full(1000, 0.5 / 1001))
    assert result.summary.loc["log_loss", "mean"] == pytest.approx(expected)
