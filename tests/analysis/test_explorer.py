import numpy as np
import pandas as pd
import pytest
from scipy import stats

from orangecontrib.clickstream import count
from orangecontrib.clickstream.analysis.explorer import Explorer, chance_limits
from orangecontrib.clickstream.discovery import find_rules
from orangecontrib.clickstream.options import Settings
from orangecontrib.clickstream.present.rules import sentence
from orangecontrib.clickstream.rules import Condition
from tests.support import simulated
from tests.support.tables import CLICKS, COUNTS, newsroom


def where(**values):
    return tuple(Condition(name, "equal", (value,)) for name, value in values.items())


@pytest.fixture(scope="module")
def explorers():
    counts = count(newsroom(), **CLICKS)
    return {m: Explorer(find_rules(counts, Settings(m)), counts) for m in ("significant", "thesis", "top", "scorecard")}


@pytest.mark.parametrize(
    ("method", "conditions", "reason", "related"),
    [
        ("significant", where(device="tablet"), "is in the model", ()),
        ("significant", where(pcat="poll", device="tv"), "too small", ()),
        ("significant", where(device="tv"), "could be chance", ()),
        ("significant", where(device="tablet", browser="Safari"), "could be chance", ()),
        ("thesis", where(device="tablet", hrs="night"), "no more than its parent", where(device="tablet")),
        ("top", where(pcat="poll"), "not among the best 100", ()),
        ("scorecard", where(browser="Safari"), "could be chance", ()),
    ],
)
def test_verdicts(explorers, method, conditions, reason, related):
    found = explorers[method].explainer.verdict(conditions)
    assert reason in found.text and found.related == related


def test_figures_agree_with_the_model_and_the_frame(explorers):
    explorer, frame = explorers["significant"], newsroom()
    for rule in explorer.model.rules:
        again = explorer.rule(rule.conditions)
        assert (
            again[:5] == rule[:5] and again.interval == pytest.approx(rule.interval, rel=1e-3) and not again.user_made
        )
        assert (again.log10_p, again.expected) == pytest.approx((rule.log10_p, rule.expected), rel=1e-3)
    weekend_news = where(pcat="nieuws", day="wkend")
    rest = frame.query("day == 'wkend' and pcat != 'nieuws'")
    assert explorer.parents(weekend_news)[0].rest_rate == pytest.approx(rest["clicks"].sum() / rest["views"].sum())
    assert explorer.refinements(where(device="tablet"))[0].child.text == "pcat=foto AND device=tablet"
    shared = frame.query("device == 'tablet' and pcat == 'sport'")["views"].sum()
    assert explorer.overlap([where(device="tablet"), where(pcat="sport")])[0].tolist() == [531_598, shared]
    assert explorer.rule(where(hrs="night")).user_made


@pytest.mark.parametrize(
    ("frame", "options"),
    [(simulated.report(0), simulated.REPORT), (simulated.spending(0), {"ratio": "cost/sales"})],
    ids=["report", "ratio"],
)
def test_what_if_rules_respect_the_rows(frame, options):
    counts = count(frame, **options)
    explorer, conditions = Explorer(find_rules(counts), counts), where(coin="heads", die="a")
    rule = explorer.rule(conditions)
    assert rule.log10_p_raw > -2 and rule.interval[1] > 1.15 * rule.interval[0]
    assert min(each.log10_p for each in explorer.parents(conditions) + explorer.refinements(conditions)) > -3
    assert explorer.rule(()).rate == pytest.approx(counts.rate)
    assert explorer.rule(where(coin="edge")).trials == 0


def test_the_sentence(explorers):
    model = explorers["significant"].model
    assert sentence(model, next(rule for rule in model if rule.text == "device=tablet")).startswith(
        "Where device is tablet, the rate of clicks is 1.14 %"
    )


def test_the_funnel_holds_about_95_percent_of_chance_rates(explorers):
    model, trials = explorers["significant"].model, np.full(4000, 5000.0)
    rates = np.random.default_rng(0).binomial(5000, model.baselines[0].rate, 4000) / 5000
    low, high = chance_limits(model, trials, corrected=False)
    assert 0.93 < np.mean((low <= rates) & (rates <= high)) < 0.97


def test_rates_by_day():
    frame = pd.DataFrame({"day": [1, 1, 2], "a": list("xyy"), "n": 100, "p": [30, 10, 5]})
    counts = count(frame, **COUNTS, time="day")
    days = Explorer(find_rules(counts), counts).over_time(where(a="y"))
    assert days[["rate", "overall"]].to_numpy().tolist() == [[0.1, 0.2], [0.05, 0.05]]


def test_the_funnel_allows_for_the_search_and_for_being_part_of_the_whole(explorers):
    model = explorers["significant"].model
    whole, tail = model.baselines[0], 0.025 / sum(model.candidates)
    half = stats.hypergeom(int(whole.trials), int(whole.positives), int(whole.trials // 2))
    low, high = chance_limits(model, np.array([whole.trials // 2]), corrected=True)
    assert (high - low) * (whole.trials // 2) == pytest.approx([2 * stats.norm.isf(tail) * half.std()], rel=1e-3)
