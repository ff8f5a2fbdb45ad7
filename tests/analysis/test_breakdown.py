import numpy as np
import pandas as pd
import pytest

from orangecontrib.clickstream import count, inspect_attributes
from orangecontrib.clickstream.analysis.inspection import inspect_counts

REPORT = {"trials": "views", "positives": "clicks"}


def inspected(views):
    """Inspect a table in which tablets click three times as often, and the browser does not matter."""
    values = {"browser": ["Chrome", "Safari"], "device": ["desktop", "tablet", None], "age": [20, 30, 40]}
    rows = pd.MultiIndex.from_product(values.values(), names=list(values)).to_frame(index=False)
    rows = rows.assign(views=views, clicks=np.where(rows.device == "tablet", 0.06, 0.02) * views)
    return inspect_counts(count(rows, **REPORT))


def test_the_strongest_attribute_comes_first_and_every_trial_is_in_a_row():
    frame = inspected(10_000).breakdown().to_frame()
    assert frame[["attribute", "value", "direction"]].head(3).to_numpy().tolist() == [
        ["device", "tablet", "high"],
        ["device", "desktop", "low"],
        ["device", "(missing)", "default"],
    ]
    assert frame["rate"].head(3).tolist() == pytest.approx([0.06, 0.02, 0.02])
    assert set(frame.groupby("attribute")["trials"].sum()) == {180_000}


def test_drilling_keeps_only_a_values_rows():
    whole = inspected(10_000).breakdown()
    tablets = whole.drill(whole.values("device")["condition"][0])
    assert set(tablets.splits) == {"browser", "age"} and tablets.whole["trials"] == 60_000
    assert tablets.to_frame()["rate"].tolist() == pytest.approx([0.06] * 5)


@pytest.mark.parametrize("views, verdict", [(10_000, "alike"), (100, "cannot tell")])
def test_too_few_data_cannot_show_that_values_are_alike(views, verdict):
    inspection = inspected(views)
    assert inspection.breakdown().splits["browser"].verdict == verdict
    browser = inspection.to_frame().set_index("attribute").loc["browser"]
    assert browser["kind"] == "irrelevant" and browser["can_tell"] == (verdict == "alike")


def test_intervals_widen_where_days_swing():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"day": pd.date_range("2024-03-04", periods=40), "sky": ["rain", "sun"] * 20, "views": 50_000})
    rows["clicks"] = rng.binomial(rows.views, 0.02 * rng.lognormal(0, 0.3, 40))
    by_day, pooled = (
        inspect_counts(counts).breakdown().values("sky")
        for counts in (
            count(rows, **REPORT, time="day", by=["sky"]),
            count(rows.groupby("sky", as_index=False)[["views", "clicks"]].sum(), **REPORT, by=["sky"]),
        )
    )
    assert ((by_day.rate_high - by_day.rate_low) > 5 * (pooled.rate_high - pooled.rate_low)).all()


def test_a_small_unusual_value_is_not_pooled_with_the_others():
    rows = pd.DataFrame(
        {"page": [f"p{at}" for at in range(30)], "views": [1000] * 29 + [200], "clicks": [20] * 29 + [60]}
    )
    frame = inspect_counts(count(rows, **REPORT, by=["page"])).breakdown().values("page", most=4)
    assert frame["value"].iloc[[0, -1]].tolist() == ["p29", "26 other values"] and frame["trials"].sum() == 29_200


def test_a_text_is_broken_down_by_its_telling_words():
    texts = [
        f"{first} {second} {at}" for first in ("free", "red", "big") for second in ("hat", "cap") for at in range(20)
    ]
    rows = pd.DataFrame({"query": texts, "views": 1000})
    rows["clicks"] = np.where(rows["query"].str.startswith("free"), 60, 20)
    whole = inspect_counts(count(rows, **REPORT, words="query")).breakdown()
    first = whole.values("query").iloc[0]
    assert (first["value"], first["direction"], first["rate"]) == ('has "free"', "high", 0.06)
    assert whole.drill(first["condition"]).whole["trials"] == 40_000


def test_python_reaches_the_breakdown_from_the_result():
    rows = pd.DataFrame({"os": list("aabb"), "slot": list("xyxy"), "views": 1000, "clicks": [10, 80, 20, 20]})
    frame = inspect_attributes(rows, **REPORT).breakdown(within={"os": "a"})
    assert frame[["attribute", "value", "rate"]].to_numpy().tolist() == [["slot", "y", 0.08], ["slot", "x", 0.01]]
