import pickle

import numpy as np
import pandas as pd
import pytest

from orangecontrib.clickstream import ClickstreamError, discover
from orangecontrib.clickstream.base.errors import Cancelled
from orangecontrib.clickstream.base.progress import Progress
from orangecontrib.clickstream.discovery import SearchTooLarge
from orangecontrib.clickstream.options.discovery import METHODS
from tests.support.naive import mask_of
from tests.support.tables import CLICKS, COUNTS, as_raw_rows, newsroom, texts

PHONES = pd.DataFrame({"device": ["phone", "desktop"], "n": 100, "p": [30, 10]})


def rows(size=20_000, seed=0, **values):
    rng = np.random.default_rng(seed)
    columns = {name: own(rng, size) if callable(own) else rng.choice(own, size) for name, own in values.items()}
    return pd.DataFrame(columns), rng


def test_the_thesis_method_on_the_newsroom():
    model = discover(newsroom(), **CLICKS, method="thesis")
    assert model.candidates == (50, 750, 5417, 21751, 52835, 81392, 81369)
    assert [step.rules for step in model.steps] == [243_564, 92_341, 702, 53]
    assert texts(model)[:3] == ["device=tablet", "pcat=sport", "pcat=foto"]
    assert (model.rules[0].positives, model.rules[0].trials) == (6053, 531_598)


def test_the_top_100_of_the_newsroom():
    quality = discover(newsroom(), **CLICKS, method="top", direction="high", depth=7, min_coverage=2000).to_frame()[
        "quality"
    ]
    assert quality[[0, 99]].tolist() == pytest.approx([0.00044581, 0.00022920], abs=1e-8)


def test_figures_of_a_rule():
    rule = discover(PHONES, **COUNTS).to_frame().set_index("rule").loc["device=phone"]
    assert rule[["rate", "lift", "quality", "excess"]].tolist() == pytest.approx([0.3, 1.5, 0.05, 10])
    assert rule[["rate_low", "rate_high"]].tolist() == pytest.approx([0.2189, 0.3958], abs=1e-4)
    assert rule["p"] == pytest.approx(2 * rule["p_raw"])


def test_more_rules_asked_for_than_exist():
    assert len(discover(PHONES, **COUNTS, method="top", top=1000)) == 2


@pytest.mark.parametrize("method", METHODS)
def test_xor(method):
    frame = pd.DataFrame({"a": list("0011"), "b": list("0101"), "n": 5000, "p": [500, 100, 100, 500]})
    predicted = discover(frame, **COUNTS, method=method).predict(frame)
    assert predicted["rate"].tolist() == pytest.approx([0.1, 0.02, 0.02, 0.1], rel=0.02)


def test_a_copied_column_is_another_wording():
    model = discover(PHONES.assign(copy=["p", "d"], constant="x"), **COUNTS, direction="high")
    assert model.to_frame()[["rule", "wordings"]].to_numpy().tolist() == [["device=phone", "copy=p"]]


def test_a_broad_low_rule_does_not_hide_a_sharp_high_one():
    cells = {"device": list("1112"), "app": list("abcb"), "n": [50, 60_000, 30_000, 5000], "p": [27, 60, 30, 100]}
    predicted = discover(frame := pd.DataFrame(cells), **COUNTS).predict(frame)
    assert predicted["rate"].tolist() == pytest.approx([0.54, 0.001, 0.001, 0.02], rel=0.1)


def test_a_broad_weak_rule_does_not_cut_the_main_finding_to_pieces():
    frame = pd.MultiIndex.from_product(
        [["tablet", "other"], ["front", "news", "sport"]], names=["device", "page"]
    ).to_frame()
    frame["n"] = np.where(frame["device"] == "tablet", 10_000, 90_000)
    frame["p"] = frame["n"] * 0.02 * np.repeat([2.2, 1], 3) * np.tile([1.2, 1, 1 / 3], 2)
    assert "device=tablet" in texts(discover(frame, **COUNTS))


def test_an_interval_with_readable_bounds():
    frame, rng = rows(temperature=lambda rng, size: rng.uniform(-5, 37, size), other=list("abc"))
    frame["y"] = rng.random(len(frame)) < np.where(frame["temperature"].between(20, 30), 0.3, 0.05)
    assert texts(discover(frame, target="y", direction="high")) == ["20 ≤ temperature < 30"]


def test_an_interval_of_an_ordered_attribute():
    sizes = pd.Categorical(["XS", "S", "M", "L", "XL"], ["XS", "S", "M", "L", "XL"], ordered=True)
    frame = pd.DataFrame({"size": sizes, "n": 1000, "p": [50, 200, 200, 50, 50]})
    assert texts(discover(frame, **COUNTS, direction="high")) == ["S ≤ size ≤ M"]


@pytest.mark.parametrize("size", [3000, 20_000])
def test_tiny_bounds_select_the_rows_that_were_counted(size):
    frame, rng = rows(size, x=lambda rng, size: rng.uniform(1e-6, 4e-6, size).round(13 if size > 3000 else 8))
    frame["y"] = rng.random(size) < np.where(frame["x"] > 2.25e-6, 0.5, 0.1)
    model = discover(frame, target="y")
    assert [mask_of(frame, rule.conditions).sum() for rule in model] == [rule.trials for rule in model]
    assert [len(frame.query(rule.text.replace("≥", ">=").replace("≤", "<="))) for rule in model] == [
        r.trials for r in model
    ]


def test_a_set_among_thousands_of_values():
    frame, rng = rows(200_000, app=np.arange(3000))
    frame["y"] = rng.random(len(frame)) < np.where(frame["app"].isin([19, 35, 1700]), 0.5, 0.01)
    model = discover(frame, target="y", nominal="app", conditions="equal,set", direction="high")
    assert texts(model) == ["app in {19, 35, 1700}"]


def test_a_missing_value_meets_no_negation():
    frame = pd.DataFrame({"a": ["x", "y", "z", None], "n": 1000, "p": [10, 200, 200, 200]})
    model = discover(frame, **COUNTS, conditions="not,missing", direction="high")
    assert {rule.text: rule.trials for rule in model} == {"a≠x": 2000, "a is missing": 1000}


def test_rules_for_each_banner():
    frame, rng = rows(60_000, banner=list("AB"), device=["phone", "tablet", "desktop"])
    frame["y"] = rng.random(len(frame)) < np.where((frame["banner"] == "A") & (frame["device"] == "tablet"), 0.2, 0.05)
    for method in METHODS:
        model = discover(frame, target="y", require="banner", method=method)
        assert "banner=A AND device=tablet" in texts(model)
        assert all(text.startswith("banner=") for text in texts(model))


@pytest.mark.parametrize("method", METHODS)
def test_a_nominal_target_has_rules_for_each_value(method):
    counts = {
        "a": list("xxxyyyzzz"),
        "y": ["red", "green", "blue"] * 3,
        "w": np.array([8, 1, 1, 1, 8, 1, 1, 1, 8]) * 1000,
    }
    model = discover(frame := pd.DataFrame(counts), target="y", weight="w", method=method)
    assert {rule.value for rule in model} == {"red", "green", "blue"}
    assert model.predict(frame)["value"][::3].tolist() == ["red", "green", "blue"]
    assert model.predict(frame)["rate:red"][0] == pytest.approx(0.8, abs=0.01)


@pytest.mark.parametrize("method", ["significant", "scorecard", "top"])
def test_a_numeric_target_with_heavy_tails(method):
    frame, rng = rows(100_000, device=["phone", "tablet", "desktop"], page=list("abcdefgh"))
    buys = rng.random(len(frame)) < np.where(frame["device"] == "tablet", 0.15, 0.05)
    frame["revenue"] = buys * rng.lognormal(2, 1.5, len(frame))
    rule = discover(frame, target="revenue", method=method, direction="high").rules[0]
    assert rule.text == "device=tablet"
    assert rule.rate == pytest.approx(frame.loc[frame["device"] == "tablet", "revenue"].mean())


def test_one_huge_sale_neither_makes_nor_hides_a_rule():
    frame, rng = rows(device=["phone", "tablet"], page=list("abcdefgh"))
    frame["revenue"] = rng.exponential(np.where(frame["device"] == "tablet", 2, 1))
    frame.loc[(frame["device"] == "tablet").idxmax(), "revenue"] = 1e7
    assert texts(discover(frame, target="revenue", min_bias=0.2)) in (["device=phone"], ["device=tablet"])


def wide_table():
    frame, rng = rows(5000, **{f"a{at}": list("xyz") for at in range(200)})
    rate = np.where((frame["a7"] == "x") & (frame["a150"] == "y"), 0.5, 0.1)
    return frame.astype("category").assign(key=[f"k{row}" for row in range(5000)], y=rng.random(5000) < rate)


@pytest.mark.parametrize("method", METHODS)
def test_defaults_cope_with_200_attributes_and_an_id(method):
    model = discover(wide_table(), target="y", method=method, min_coverage=100 if method == "thesis" else None)
    assert "a7=x AND a150=y" in texts(model)
    assert model.exhaustive and "key" not in model.attributes


def test_a_search_that_is_too_large_is_refused_and_the_beam_offered():
    with pytest.raises(SearchTooLarge, match="beam search, a depth of 3"):
        discover(wide_table(), target="y", depth=6)
    model = discover(wide_table(), target="y", depth=4, search="beam", beam_width=10)
    assert texts(model)[0] == "a7=x AND a150=y"
    assert not model.exhaustive and "not exhaustive" in model.notes[-1]


@pytest.mark.parametrize("method", ["thesis", "top", "scorecard"])
def test_a_wide_beam_finds_what_the_exhaustive_search_does(method):
    frame = newsroom().drop(columns=["os", "browser", "temp", "cond", "video", "photo"])
    beam, exact = (
        discover(frame, **CLICKS, method=method, depth=2, top=8, search=way) for way in ("beam", "exhaustive")
    )
    assert texts(beam) == texts(exact)


@pytest.mark.parametrize("threads", [1, 3])
def test_progress_and_cancelling(threads):
    shares = []
    discover(newsroom(), **CLICKS, threads=threads, progress=Progress(lambda share, stage: shares.append(share)))
    assert len(shares) > 3 and 0 <= min(shares) < max(shares) <= 1
    with pytest.raises(Cancelled):
        discover(newsroom(), **CLICKS, threads=threads, progress=Progress(cancelled=lambda: True))


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (PHONES.assign(p=0), {}, "is 0 % throughout"),
        (PHONES.assign(p=100), {}, "is 100 % throughout"),
        (PHONES.iloc[:0], {}, "no rows"),
        (PHONES[["n", "p"]], {}, "no attributes"),
        (PHONES, {"depth": 0}, "'depth' must be"),
        (PHONES, {"min_bias": float("nan")}, "'min_bias' must be"),
        (PHONES, {"method": "thesys"}, "did you mean 'thesis'"),
        (PHONES, {"require": "banner"}, "no attribute 'banner'"),
        (PHONES, {"permutations": 5}, "fewer than 19"),
    ],
)
def test_plain_messages(frame, options, message):
    with pytest.raises(ClickstreamError, match=message):
        discover(frame, **COUNTS, **options)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("search", ["exhaustive", "beam"])
@pytest.mark.parametrize("values", ["same", None])
def test_an_empty_result_says_why(method, search, values):
    model = discover(PHONES.assign(device=values), **COUNTS, method=method, search=search)
    assert model.to_frame().empty and "No subgroup" in model.notes[-1]
    assert model.predict(PHONES).to_dict("list")["segment"] == ["default"] * 2


def test_predicting_needs_the_attributes_and_keeps_the_index():
    model = discover(as_raw_rows(PHONES), target="y")
    fresh = pd.DataFrame({"device": ["tv", "phone", None]}, index=[7, 7, 3])
    assert model.predict(fresh)["rate"].to_dict() == pytest.approx({7: 0.3, 3: 0.1}, abs=0.005)
    with pytest.raises(ClickstreamError, match="need 'device'"):
        model.predict(fresh.rename(columns={"device": "other"}))


def test_codes_and_flags_match_however_they_are_spelt():
    learned = pd.DataFrame(
        {"app": ["7", "7", "8", "8"], "new": ["TRUE", "FALSE"] * 2, "n": 1000, "p": [300, 50, 50, 50]}
    )
    model = discover(learned, **COUNTS, direction="high")
    for app, new in ((7, True), (7.0, 1), ("7.0", "true")):
        assert model.predict(pd.DataFrame({"app": [app], "new": [new]}))["rate"][0] == pytest.approx(0.3, abs=0.001)


def test_a_model_pickles_whole():
    model = discover(newsroom(), **CLICKS, depth=2)
    assert pickle.loads(pickle.dumps(model)) == model
